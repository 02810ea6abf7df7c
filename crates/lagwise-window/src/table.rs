//! A lag table for use on its own.

use lagwise_core::{Panel, Result, Series, Task, limits};
use ndarray::{Array2, ArrayView1};
use rayon::prelude::*;

use crate::{Feature, Frame, Layout, Row, Scale, Survey};

/// Rows are shared out among threads in runs of at least this many.
const RUN: usize = 16_384;

/// Where a row of a [`LagTable`] comes from.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RowKey {
    /// The series' place in the panel.
    pub series: usize,
    /// The tick of the last step that its features may read.
    pub origin: i64,
    /// The tick of its target.
    pub tick: i64,
}

/// Named feature columns and a target, one row a series and target time.
#[derive(Debug, Clone)]
pub struct LagTable {
    /// The columns' names.
    pub names: Vec<String>,
    /// For each column of category codes, what they stand for.
    pub levels: Vec<Option<Vec<String>>>,
    /// Rows by columns; NaN is missing.
    pub values: Array2<f64>,
    /// Each row's target.
    pub target: Vec<f64>,
    /// Each row's series and times.
    pub keys: Vec<RowKey>,
}

impl LagTable {
    /// The table for forecasting `horizon` steps ahead: a row for every value that has enough
    /// history before its origin to fill every window.
    pub fn build(
        panel: &Panel,
        features: impl IntoIterator<Item = Feature>,
        horizon: usize,
    ) -> Result<Self> {
        Task::horizon(horizon).check(0)?;
        // Features name their own periods, so none need be detected.
        let survey = Survey::of(&panel.clone().with_seasons([]));
        let layout = Layout::new(features.into_iter().collect(), Scale::None, horizon, &survey)?;
        let (binding, width, reach) =
            (layout.bind(panel)?, layout.width(), layout.reach(horizon).max(1));

        let runs: Vec<(Series<'_>, usize, usize)> = panel
            .iter()
            .flat_map(|series| runs(series, reach.saturating_add(horizon - 1)))
            .collect();
        let targets = |series: Series<'_>, from: usize, to: usize| {
            series.values()[from..to].iter().filter(|value| !value.is_nan()).count()
        };
        let sizes: Vec<usize> =
            runs.iter().map(|&(series, from, to)| targets(series, from, to)).collect();
        let rows: usize = sizes.iter().sum();
        limits::check(
            "the number of cells in the lag table",
            rows.saturating_mul(width),
            limits::CELLS,
        )?;

        let (mut cells, mut target) = (vec![0.0; rows * width], vec![0.0; rows]);
        let mut keys = vec![RowKey { series: 0, origin: 0, tick: 0 }; rows];
        let parts = (
            &runs,
            split(&mut cells, &sizes, width),
            split(&mut target, &sizes, 1),
            split(&mut keys, &sizes, 1),
        );
        parts.into_par_iter().for_each(|(&(series, from, to), cells, target, keys)| {
            let observed = (from..to).filter(|&position| !series.values()[position].is_nan());
            let rows: Vec<Row> = observed
                .map(|position| Row { seen: position + 1 - horizon, step: horizon })
                .collect();
            binding.walker(series).fill(
                &rows,
                cells,
                width,
                &mut vec![Frame::IDENTITY; rows.len()],
            );
            for ((row, target), key) in rows.iter().zip(target).zip(keys) {
                *target = series.values()[row.target()];
                *key = RowKey {
                    series: series.index(),
                    origin: series.tick(row.seen - 1),
                    tick: series.tick(row.target()),
                };
            }
        });
        Ok(Self {
            names: layout.names().map(str::to_owned).collect(),
            levels: (0..width)
                .map(|column| layout.levels(column).map(<[String]>::to_vec))
                .collect(),
            values: Array2::from_shape_vec((rows, width), cells)
                .map_err(lagwise_core::Error::other)?,
            target,
            keys,
        })
    }

    /// The column with this name.
    pub fn column(&self, name: &str) -> Option<ArrayView1<'_, f64>> {
        self.names.iter().position(|other| other == name).map(|column| self.values.column(column))
    }
}

/// The length of the runs into which `rows` rows of one series are cut. Each run starts its
/// expanding windows afresh, so their number is bounded.
pub fn run_length(rows: usize) -> usize {
    RUN.max(rows / 16)
}

/// Cuts a series' target positions from `first` into runs.
fn runs(series: Series<'_>, first: usize) -> impl Iterator<Item = (Series<'_>, usize, usize)> {
    let length = run_length(series.len());
    (first..series.len())
        .step_by(length)
        .map(move |from| (series, from, series.len().min(from + length)))
}

/// Cuts a buffer of rows of `width` cells into consecutive parts of these numbers of rows.
pub fn split<'a, T>(mut buffer: &'a mut [T], sizes: &[usize], width: usize) -> Vec<&'a mut [T]> {
    sizes.iter().map_while(|size| buffer.split_off_mut(..size * width)).collect()
}
