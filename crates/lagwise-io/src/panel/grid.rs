//! Laying a column's rows out on the steps of each series.

use lagwise_core::internal::{Sort, parallel};
use lagwise_core::limits::{CELLS, check};
use lagwise_core::{Panel, Ragged};

use super::Purpose;
use super::outline::Outline;
use crate::limits::{FREE_STEPS, STEPS_PER_ROW};
use crate::rows::Rows;
use crate::{Gaps, Result};

/// The steps that one series covers.
#[derive(Debug, Clone, Copy)]
pub(super) struct Span {
    pub(super) start: i64,
    /// The steps up to its origin.
    pub(super) history: usize,
    /// The steps up to its origin or its last row, whichever is later.
    pub(super) extent: usize,
    /// The first step at which an absent row means zero.
    zeros_from: usize,
}

/// How the values of several rows in one step become one. They come sorted, and none is missing.
pub(super) type Combine = fn(&[f64]) -> f64;

/// Sorted rows, and the steps that they fall on.
pub(super) struct Grid {
    pub(super) rows: Rows,
    pub(super) spans: Vec<Span>,
}

impl Grid {
    /// Each series runs from its first value to its last. Where absent rows are zeros, it runs on to
    /// the table's end, and back to the end of its part in `history`.
    pub(super) fn new(
        rows: Rows,
        target: Option<&[f64]>,
        gaps: Gaps,
        purpose: Purpose<'_>,
        columns: usize,
    ) -> Result<Self> {
        let (stride, history) = (rows.clock.stride(), purpose.history());
        let has_value = |&row: &u32| target.is_some_and(|target| !target[row as usize].is_nan());
        let last_value = |series: usize| {
            Some(rows.ticks[series][rows.order[series].iter().rposition(has_value)?])
        };
        let ends = (0..rows.ids.len())
            .filter_map(last_value)
            .chain(purpose.outline().and_then(Outline::end));
        let zeros_until = ends.max().filter(|_| gaps == Gaps::Zero);

        let is_first_table = history.is_none_or(Panel::is_empty);
        let span = |series: usize| {
            let ticks = &rows.ticks[series];
            let skipped = rows.order[series].iter().position(has_value).filter(|_| is_first_table);
            let origin = history
                .and_then(|history| history.get(&rows.ids[series]))
                .map(|past| past.origin());
            let first = ticks
                .get(skipped.unwrap_or(0))
                .copied()
                .or(origin.map(|origin| origin + stride))
                .unwrap_or(0);
            let start = match origin.zip(zeros_until) {
                Some((origin, _)) => first - ((first - origin - 1) / stride).max(0) * stride,
                None => first,
            };
            let steps_until = |tick: i64| ((tick - start).div_euclid(stride) + 1).max(0) as usize;
            let mut len = last_value(series).map_or(0, steps_until);
            if let Some(end) = zeros_until.filter(|_| len > 0 || origin.is_some()) {
                let is_absent = |&steps: &usize| {
                    ticks.binary_search(&(start + (steps as i64 - 1) * stride)).is_err()
                };
                len = (len + 1..=steps_until(end)).rev().find(is_absent).unwrap_or(len);
            }
            let extent = ticks.last().map_or(0, |&last| steps_until(last)).max(len);
            let zeros_from =
                if zeros_until.is_some() { origin.map_or(0, steps_until) } else { usize::MAX };
            Span { start, history: len, extent, zeros_from }
        };
        let spans: Vec<Span> = parallel::map(0..rows.ids.len(), span);

        let steps = spans.iter().fold(0, |steps, span| span.extent.saturating_add(steps));
        let what = format!("with gaps filled ({}), the number of", rows.clock);
        check(
            &format!("{what} steps"),
            steps,
            FREE_STEPS + STEPS_PER_ROW * rows.order.values().len(),
        )?;
        check(&format!("{what} values"), steps.saturating_mul(columns), CELLS)?;
        Ok(Self { rows, spans })
    }

    /// The target's history.
    pub(super) fn target(&self, values: Vec<f64>, combine: Combine) -> Result<Ragged<f64>> {
        self.lay_out(values, combine, |span| (span.history, span.zeros_from))
    }

    /// The first `steps` of a covariate in each series.
    pub(super) fn covariate(
        &self,
        values: Vec<f64>,
        combine: Combine,
        steps: fn(&Span) -> usize,
    ) -> Result<Ragged<f64>> {
        self.lay_out(values, combine, |span| (steps(span), usize::MAX))
    }

    /// A series' rows up to its origin, and those after it.
    pub(super) fn past_and_future(&self, series: usize) -> (&[u32], &[u32]) {
        let span = &self.spans[series];
        let first_future = span.start + span.history as i64 * self.rows.clock.stride();
        self.rows.order[series]
            .split_at(self.rows.ticks[series].partition_point(|&tick| tick < first_future))
    }

    /// The steps of all histories that have no row.
    pub(super) fn absent_steps(&self) -> usize {
        let absent = |(series, span): (usize, &Span)| {
            let past = &self.rows.ticks[series][..self.past_and_future(series).0.len()];
            let past = &past[past.partition_point(|&tick| tick < span.start)..];
            span.history
                - if self.rows.is_in_file_order {
                    past.len()
                } else {
                    past.chunk_by(i64::eq).count()
                }
        };
        parallel::map(self.spans.iter().enumerate(), absent).into_iter().sum()
    }

    /// `shape` gives a series' number of steps, and the first at which an absent row is zero.
    fn lay_out(
        &self,
        values: Vec<f64>,
        combine: Combine,
        shape: impl Fn(&Span) -> (usize, usize) + Sync,
    ) -> Result<Ragged<f64>> {
        let stride = self.rows.clock.stride();
        let has_a_row_a_step = |(span, ticks): (&Span, &[i64])| {
            shape(span).0 == ticks.len()
                && span.extent == ticks.len()
                && ticks.first() == Some(&span.start)
        };
        if self.rows.is_in_file_order
            && self.spans.iter().zip(self.rows.ticks.iter()).all(has_a_row_a_step)
        {
            return Ok(self.rows.ticks.with_values(values)?);
        }
        let mut column = Ragged::blank(self.spans.iter().map(|span| shape(span).0));
        parallel::map(column.iter_mut().zip(&self.spans).enumerate(), |(series, (cells, span))| {
            let missing = shape(span).1.min(cells.len());
            cells[..missing].fill(f64::NAN);
            let mut rows = self.rows.order[series].iter().map(|&row| values[row as usize]);
            let mut together = Vec::new();
            for same in self.rows.ticks[series].chunk_by(i64::eq) {
                let value = if same.len() == 1 {
                    rows.next().unwrap_or(f64::NAN)
                } else {
                    // Sorted, so that rounding cannot depend on the order of the rows.
                    together.clear();
                    together.extend(rows.by_ref().take(same.len()).filter(|value| !value.is_nan()));
                    together.order();
                    if together.is_empty() { f64::NAN } else { combine(&together) }
                };
                let position = usize::try_from((same[0] - span.start) / stride).ok();
                if let Some(cell) = position.and_then(|position| cells.get_mut(position)) {
                    *cell = value;
                }
            }
        });
        Ok(column)
    }
}

pub(super) fn sum(values: &[f64]) -> f64 {
    values.iter().sum()
}

pub(super) fn mean(values: &[f64]) -> f64 {
    sum(values) / values.len() as f64
}

pub(super) fn commonest(values: &[f64]) -> f64 {
    values.chunk_by(f64::eq).max_by_key(|same| same.len()).map_or(f64::NAN, |same| same[0])
}
