//! Where intervals hold, and where they do not.

use std::collections::BTreeMap;
use std::iter;

use lagwise_core::internal::Sort;
use lagwise_core::{Clock, Unit};

use crate::metric::Tally;
use crate::table::figure;
use crate::{Evaluation, Metric, Row, ScoreTable};

/// The most rows of a table by step or by phase. Neighbours share one where there are more.
const MOST_ROWS: usize = 12;
/// The forecasts are parted by their size into so many equal shares.
const SHARES: usize = 5;

impl Evaluation {
    /// The coverage of its intervals by step, by the phase of the shortest season, and by the level
    /// of the forecast. There is no table if it has no quantiles, and none with only one row.
    pub fn coverage(&self) -> Vec<ScoreTable> {
        if self.levels().is_empty() {
            return Vec::new();
        }
        let tables = [self.coverage_by_step(), self.coverage_by_phase(), self.coverage_by_level()];
        tables.into_iter().filter(|table| table.rows.len() > 1).collect()
    }

    /// For each group of rows, the share of actual values inside the widest and the narrowest
    /// central interval, and at or below the outermost quantiles. `group` gives a row's key, by
    /// which the groups are ordered, and `label` names a key.
    pub fn coverage_by<K: Ord>(
        &self,
        name: &str,
        group: impl Fn(&Row<'_>) -> K,
        label: impl Fn(&K) -> String,
    ) -> ScoreTable {
        let levels = self.levels();
        let metrics = ends(Metric::intervals(levels).map(Metric::Coverage).collect());
        let places = ends((0..levels.len()).collect());
        let mut groups: BTreeMap<K, (usize, [Tally; 2], [usize; 2])> = BTreeMap::new();
        for row in self.rows().filter(|row| !row.actual.is_nan()) {
            let (count, inside, below) = groups.entry(group(&row)).or_default();
            *count += 1;
            inside
                .iter_mut()
                .zip(&metrics)
                .for_each(|(tally, metric)| *tally += metric.tally(iter::once(row)));
            below.iter_mut().zip(&places).for_each(|(count, &place)| {
                *count += usize::from(row.actual <= row.quantiles[place])
            });
        }
        let row = |(key, (count, inside, below)): (K, (usize, [Tally; 2], [usize; 2]))| {
            let inside =
                metrics.iter().zip(inside).map(|(metric, tally)| metric.finish(tally).value);
            let below =
                below[..places.len()].iter().map(|&below| Some(below as f64 / count as f64));
            [label(&key), count.to_string()]
                .into_iter()
                .chain(inside.chain(below).map(figure))
                .collect()
        };
        let names = metrics
            .iter()
            .map(Metric::to_string)
            .chain(places.iter().map(|&place| format!("up to q{}", levels[place])));
        let header = [name.to_owned(), "values".into()].into_iter().chain(names).collect();
        ScoreTable { header, rows: groups.into_iter().map(row).collect(), notes: Vec::new() }
    }

    fn coverage_by_step(&self) -> ScoreTable {
        let steps = || self.rows().map(|row| row.step);
        let (first, last) = (steps().min().unwrap_or(0), steps().max().unwrap_or(0));
        // The first step, then two, then four: errors change fastest at the start.
        let band = |row: &Row<'_>| (row.step + 1 - first).ilog2();
        self.coverage_by("step", band, |band| {
            span(first + (1 << band) - 1, last.min(first + (2 << band) - 2))
        })
    }

    fn coverage_by_phase(&self) -> ScoreTable {
        let (clock, period) = (self.folds[0].forecast().clock(), self.folds[0].period());
        let phase = |tick: i64| clock.wall_tick(tick).div_euclid(clock.stride()).rem_euclid(period);
        // A day has eight parts of three hours.
        let parts = if period % 24 == 0 { 8 } else { period.min(MOST_ROWS as i64) };
        let part = |tick: i64| i128::from(phase(tick)) * i128::from(parts) / i128::from(period);
        let mut examples: BTreeMap<i128, [(i64, i64); 2]> = BTreeMap::new();
        for tick in self.rows().map(|row| row.tick) {
            let own = (phase(tick), tick);
            let [first, last] = examples.entry(part(tick)).or_insert([own; 2]);
            (*first, *last) = (own.min(*first), own.max(*last));
        }
        self.coverage_by(
            "phase",
            |row| part(row.tick),
            |part| {
                let [first, last] =
                    examples[part].map(|(phase, tick)| phase_name(clock, period, phase, tick));
                span(first, last)
            },
        )
    }

    fn coverage_by_level(&self) -> ScoreTable {
        let mut sorted: Vec<f64> = self.rows().map(|row| row.forecast).collect();
        sorted.order();
        let edges: Vec<f64> =
            (0..=SHARES).map(|share| sorted[share * (sorted.len() - 1) / SHARES]).collect();
        let share = |row: &Row<'_>| edges[1..SHARES].partition_point(|&edge| edge < row.forecast);
        self.coverage_by("forecast", share, |&share| {
            span(figure(Some(edges[share])), figure(Some(edges[share + 1])))
        })
    }
}

/// The first and the last, if they differ.
fn ends<T>(mut all: Vec<T>) -> Vec<T> {
    if all.len() > 2 {
        all.drain(1..all.len() - 1);
    }
    all
}

fn span<T: PartialEq + std::fmt::Display>(first: T, last: T) -> String {
    if first == last { first.to_string() } else { format!("{first} to {last}") }
}

/// The time of day, weekday or month at a tick if the season is a day, week or year, and else the phase's number.
fn phase_name(clock: &Clock, period: i64, phase: i64, tick: i64) -> String {
    const DAY: i64 = 86_400_000_000;
    let format = match (clock.unit(), period.saturating_mul(clock.stride())) {
        (Unit::Microsecond, DAY) => Some("%H:%M"),
        (Unit::Open, _) if clock.counts_durations() => Some("%H:%M"),
        (Unit::Day, 7) | (Unit::Open, 2..=7) => Some("%a"),
        (Unit::Month { .. }, 12) => Some("%b"),
        _ => None,
    };
    format
        .zip(clock.wall(tick))
        .map_or(phase.to_string(), |(format, time)| time.strftime(format).to_string())
}
