//! Computing a layout's columns along one series.

use lagwise_core::Series;
use lagwise_core::jiff::civil::DateTime;

use super::state::{Batch, States};
use super::track::Track;
use super::{Layout, RowId};
use crate::scale::Scaler;
use crate::{Scale, Scaling};

/// Rows are computed a column at a time, in batches whose cells stay in the cache.
const BATCH: usize = 128;

/// A number that a table can hold.
pub trait Cell: Copy + Default + Send + Sync {
    /// The nearest such number.
    fn nearest(value: f64) -> Self;
}

impl Cell for f64 {
    #[inline]
    fn nearest(value: f64) -> Self {
        value
    }
}

impl Cell for f32 {
    #[inline]
    fn nearest(value: f64) -> Self {
        value as f32
    }
}

/// Computes rows of one series. It is fastest when their origins come in order, and gives the same
/// cells in any order.
pub struct Walker<'a> {
    layout: &'a Layout,
    series: Series<'a>,
    tracks: Vec<Track<'a>>,
    states: States,
    scalers: Vec<Scaler>,
    scalings: Vec<Scaling>,
    walls: Vec<Option<DateTime>>,
}

impl<'a> Walker<'a> {
    pub(super) fn new(layout: &'a Layout, series: Series<'a>, tracks: Vec<Track<'a>>) -> Self {
        let states = States::new(&layout.columns.list);
        let scalers = layout
            .columns
            .references
            .iter()
            .map(|&(_, reference)| Scaler::new(reference))
            .collect();
        Self { layout, series, tracks, states, scalers, scalings: Vec::new(), walls: Vec::new() }
    }

    /// How many of a series' `rows` are worth a walker, and so a thread, of their own. Each walker
    /// starts its expanding windows afresh, so a series has at most 17.
    pub fn run_length(rows: usize) -> usize {
        (rows / 16).max(16_384)
    }

    /// Its series.
    pub fn series(&self) -> Series<'a> {
        self.series
    }

    /// The steps of the target that it holds, forecasts included.
    pub fn seen(&self) -> usize {
        self.tracks[0].len()
    }

    /// The target's scaling at the end of its history, with no baseline.
    pub fn last_scaling(&mut self) -> Scaling {
        let row = RowId { seen: self.series.len(), step: 1 };
        self.scalers[0].at(self.tracks[0].past(row), row.seen)
    }

    pub(super) fn push(&mut self, source: usize, value: f64) {
        self.tracks[source].push(value);
    }

    /// Writes each row's features at the start of its own `stride` cells, and the scaling of its
    /// target into `scalings`.
    ///
    /// # Panics
    /// Unless there are `stride` cells and one scaling for each row, and the columns fit in `stride`.
    pub fn fill<T: Cell>(
        &mut self,
        rows: &[RowId],
        cells: &mut [T],
        stride: usize,
        scalings: &mut [Scaling],
    ) {
        assert!(
            cells.len() == rows.len() * stride
                && scalings.len() == rows.len()
                && stride >= self.layout.width()
        );
        let (mut values, has_baseline) = ([0.0; BATCH], self.layout.has_baseline());
        let is_raw = |reference: usize| {
            reference == 0 && self.layout.scale() == Scale::None && !has_baseline
        };
        for ((rows, cells), scalings) in
            rows.chunks(BATCH).zip(cells.chunks_mut(BATCH * stride)).zip(scalings.chunks_mut(BATCH))
        {
            self.begin_batch(rows);
            scalings.copy_from_slice(&self.scalings[..rows.len()]);
            let values = &mut values[..rows.len()];
            let mut states = self.states.in_order();
            for (index, column) in self.layout.columns.list.iter().enumerate() {
                states.compute(
                    column,
                    &mut self.tracks,
                    &Batch { series: self.series, rows, walls: &self.walls },
                    values,
                );
                let is_baseline = index == 0 && has_baseline;
                if is_baseline {
                    // Where the baseline is missing, the recent level stands in.
                    let divides_by_level = matches!(self.layout.scale(), Scale::RecentMean(_));
                    for (value, scaling) in values.iter_mut().zip(&mut *scalings) {
                        let level = if divides_by_level { scaling.spread } else { scaling.centre };
                        scaling.centre = if value.is_finite() { *value } else { level };
                        *value = scaling.centre;
                    }
                }
                if let (Some(reference), Some(centres)) =
                    (column.reference, column.operation.centres())
                    && !is_raw(reference)
                {
                    let is_about_target =
                        reference == 0 && !is_baseline && column.operation.depends_on_step();
                    let scalings = if is_about_target {
                        &*scalings
                    } else {
                        &self.scalings[reference * rows.len()..]
                    };
                    for (value, scaling) in values.iter_mut().zip(scalings) {
                        *value = (*value - centres * scaling.centre) / scaling.spread;
                    }
                }
                for (row, &value) in cells.chunks_exact_mut(stride).zip(&*values) {
                    row[index] = T::nearest(value);
                }
            }
        }
    }

    /// Works out what the columns share: each row's scalings and its target's wall-clock time.
    fn begin_batch(&mut self, rows: &[RowId]) {
        let columns = &self.layout.columns;
        self.scalings.clear();
        for (scaler, &(source, _)) in self.scalers.iter_mut().zip(&columns.references) {
            for origin in rows.chunk_by(|left, right| left.seen == right.seen) {
                let scaling = scaler.at(self.tracks[source].past(origin[0]), self.series.len());
                self.scalings.extend(std::iter::repeat_n(scaling, origin.len()));
            }
        }
        if columns.list.iter().any(|column| column.operation.needs_wall_time()) {
            let clock = self.series.panel().clock();
            self.walls.clear();
            self.walls.extend(rows.iter().map(|row| clock.wall(self.series.tick(row.target()))));
        }
    }
}
