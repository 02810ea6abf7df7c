//! A sample of the table as runs of rows, along which a column may be a window of the target.

use std::collections::BTreeMap;

use lagwise_core::{Covariate, Panel, Role, Series};

use crate::numbers::{Map, Precision, mean, spread};

/// About how many rows are sampled, and the most from one series.
const ROWS: usize = 40_000;
const SERIES_ROWS: usize = 20_000;

/// The most series in the sample, and the most runs that they are cut into.
const RUNS: usize = 200;

/// The longest season over which the future is checked for being a copy of the past.
pub(crate) const LONGEST_SEASON: usize = 800;

/// Which rows follow one another.
#[derive(Clone, Copy)]
pub(crate) enum Rows<'a> {
    /// Every step.
    All,
    /// Those with a target, as in a data frame whose gaps were never filled.
    Present,
    /// Those a season apart.
    Period(usize),
    /// Those with the same value in this column.
    Alike(&'a Covariate),
}

pub(crate) struct Run<'a> {
    pub(crate) series: Series<'a>,
    positions: Vec<usize>,
    /// The target under each of the view's maps.
    pub(crate) targets: Vec<Vec<f64>>,
    /// The typical rounding error in each of those.
    pub(crate) errors: Vec<f64>,
}

pub(crate) struct View<'a> {
    pub(crate) rows: Rows<'a>,
    pub(crate) runs: Vec<Run<'a>>,
    /// Those of [`Map::INNER`] that the target allows, of which the first leaves it as it is.
    pub(crate) maps: Vec<Map>,
    pub(crate) horizon: usize,
    /// The least shift along a run that is no leak.
    pub(crate) safe: isize,
}

/// A column's cells along each run of a view.
pub(crate) struct Cells {
    pub(crate) runs: Vec<Vec<f64>>,
    pub(crate) precision: Precision,
    /// How many are not missing.
    pub(crate) count: usize,
}

/// Series from all over the panel whose target varies, since the others can show nothing.
pub(crate) fn sample(panel: &Panel) -> Vec<Series<'_>> {
    let varies = |series: &Series<'_>| {
        let mut known = series.values().iter().filter(|value| !value.is_nan());
        known.next().is_some_and(|first| known.any(|value| value != first))
    };
    let varying: Vec<Series<'_>> = panel.iter().filter(varies).collect();
    let length = mean(varying.iter().map(|series| series.len() as f64));
    spread(&varying, ((ROWS as f64 / length) as usize).clamp(3, RUNS)).copied().collect()
}

/// A column's cell at a position, whatever its role.
#[inline]
pub(crate) fn cell(series: Series<'_>, column: &Covariate, position: usize) -> f64 {
    let position = if column.role() == Role::Static { 0 } else { position };
    series.covariate(column).get(position).copied().unwrap_or(f64::NAN)
}

impl<'a> View<'a> {
    pub(crate) fn new(sample: &[Series<'a>], rows: Rows<'a>, horizon: usize) -> Self {
        let values = || sample.iter().flat_map(|series| series.values()).copied();
        let (least, precision) = (values().fold(f64::INFINITY, f64::min), Precision::of(values()));
        let maps: Vec<Map> =
            Map::INNER.into_iter().filter(|map| map.apply(least).is_finite()).collect();
        let run = |(series, positions): &(Series<'a>, Vec<usize>)| {
            let values = || positions.iter().map(|&position| series.values()[position]);
            let error =
                |map: &Map| mean(values().map(|value| map.error(value, precision.slack(value))));
            let mapped = |map: &Map| values().map(|value| map.apply(value)).collect();
            Run {
                series: *series,
                positions: positions.clone(),
                targets: maps.iter().map(mapped).collect(),
                errors: maps.iter().map(error).collect(),
            }
        };
        let cut = |&series: &Series<'a>| rows.cut(series).map(move |positions| (series, positions));
        let runs = spread(&Vec::from_iter(sample.iter().flat_map(cut)), RUNS).map(run).collect();
        let safe = match rows {
            Rows::All | Rows::Present => horizon,
            Rows::Period(period) => horizon.div_ceil(period),
            // Such rows may be any distance apart, so only the target's own is sure to leak.
            Rows::Alike(_) => 1,
        };
        Self { rows, runs, maps, horizon, safe: safe as isize }
    }

    pub(crate) fn cells(&self, column: &Covariate) -> Cells {
        let along = |run: &Run<'_>| {
            Vec::from_iter(run.positions.iter().map(|&at| cell(run.series, column, at)))
        };
        Cells::new(self.runs.iter().map(along).collect())
    }

    /// The least safe shift, or the length of the longest run if that is less.
    pub(crate) fn reach(&self) -> isize {
        self.safe.min(self.longest() as isize)
    }

    /// The length of the longest run.
    pub(crate) fn longest(&self) -> usize {
        self.runs.iter().map(|run| run.positions.len()).max().unwrap_or(0)
    }
}

impl Cells {
    pub(crate) fn new(runs: Vec<Vec<f64>>) -> Self {
        let count = runs.iter().flatten().filter(|cell| !cell.is_nan()).count();
        Self { precision: Precision::of(runs.iter().flatten().copied()), count, runs }
    }

    /// Each (run, row) whose cell differs from the one before.
    pub(crate) fn moves(&self) -> Vec<(usize, usize)> {
        let of_run = |(run, values): (usize, &Vec<f64>)| {
            let rows = (1..values.len()).filter(|&row| (values[row] - values[row - 1]).abs() > 0.0);
            Vec::from_iter(rows.map(|row| (run, row)))
        };
        self.runs.iter().enumerate().flat_map(of_run).collect()
    }
}

impl Rows<'_> {
    /// Whether a run is a whole series.
    pub(crate) fn are_consecutive(self) -> bool {
        matches!(self, Self::All | Self::Present)
    }

    /// The positions of each run in a series.
    fn cut(self, series: Series<'_>) -> impl Iterator<Item = Vec<usize>> + use<> {
        let mut runs: BTreeMap<u64, Vec<usize>> = BTreeMap::new();
        for (position, value) in series.values().iter().enumerate().take(SERIES_ROWS) {
            let key = match self {
                Self::Present | Self::Alike(_) if value.is_nan() => continue,
                Self::All | Self::Present => 0,
                Self::Period(period) => (position % period) as u64,
                Self::Alike(column) => cell(series, column, position).to_bits(),
            };
            runs.entry(key).or_default().push(position);
        }
        runs.into_values()
    }
}
