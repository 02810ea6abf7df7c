//! A lag table for use on its own.

use std::ops::Range;

use lagwise_core::internal::parallel;
use lagwise_core::{Error, Panel, Ragged, Result, Series, Task, limits};
use ndarray::{Array2, ArrayView1};

use crate::{Feature, Layout, RowId, RowKey, RowKeys, Scale, Scaling, Survey, Walker};

/// The cells that are computed at a time on their way into columns, so that they stay in the cache.
const TILE: usize = 8192;

/// Named feature columns and a target, one row a series and target time.
#[derive(Debug, Clone)]
pub struct LagTable<Values = Array2<f64>> {
    /// The columns' names.
    pub names: Vec<String>,
    /// For each column of category codes, what they stand for.
    pub levels: Vec<Option<Vec<String>>>,
    /// Rows by columns, or a list of columns; NaN is missing.
    pub values: Values,
    /// Each row's target.
    pub target: Vec<f64>,
    /// Each row's series and times.
    pub keys: RowKeys,
}

impl LagTable {
    /// The table for forecasting `horizon` steps ahead: a row for every value that has enough
    /// history before its origin to fill every window.
    pub fn build(
        panel: &Panel,
        features: impl IntoIterator<Item = Feature>,
        horizon: usize,
    ) -> Result<Self> {
        let outline = Outline::new(panel, features.into_iter().collect(), horizon)?;
        let (binding, width) = (outline.layout.bind(panel)?, outline.layout.width());
        let mut cells = outline.blank(width);
        parallel::map(outline.runs.iter().zip(cells.iter_mut()), |(run, cells)| {
            let rows = run.rows(horizon);
            binding.walker(run.series).fill(
                &rows,
                cells,
                width,
                &mut vec![Scaling::IDENTITY; rows.len()],
            );
        });
        let values = Array2::from_shape_vec((outline.rows(), width), cells.into_values());
        Ok(outline.table(values.map_err(Error::other)?))
    }

    /// The same table with a vector for each column, as a data frame holds it.
    pub fn by_column(
        panel: &Panel,
        features: impl IntoIterator<Item = Feature>,
        horizon: usize,
    ) -> Result<LagTable<Vec<Vec<f64>>>> {
        let outline = Outline::new(panel, features.into_iter().collect(), horizon)?;
        let (binding, width) = (outline.layout.bind(panel)?, outline.layout.width().max(1));
        let mut columns: Vec<Vec<f64>> =
            outline.layout.names().map(|_| vec![0.0; outline.rows()]).collect();
        let mut rest: Vec<&mut [f64]> = columns.iter_mut().map(Vec::as_mut_slice).collect();
        let mut take = |rows: usize| -> Vec<&mut [f64]> {
            rest.iter_mut().filter_map(|column| column.split_off_mut(..rows)).collect()
        };
        let size = |runs: &[Run<'_>]| runs.iter().map(|run| run.len).sum();
        let groups = outline.runs.chunks(outline.runs.len() / 256 + 1);
        let groups: Vec<_> = groups.map(|runs| (runs, take(size(runs)))).collect();
        parallel::map(groups, |(runs, mut columns)| {
            let height = TILE.div_ceil(width);
            let (mut cells, mut scalings) =
                (vec![0.0; height * width], vec![Scaling::IDENTITY; height]);
            let mut first = 0;
            for run in runs {
                let mut walker = binding.walker(run.series);
                for rows in run.rows(horizon).chunks(height) {
                    let cells = &mut cells[..rows.len() * width];
                    walker.fill(rows, cells, width, &mut scalings[..rows.len()]);
                    for (index, column) in columns.iter_mut().enumerate() {
                        let pairs = column[first..].iter_mut().zip(cells.chunks_exact(width));
                        pairs.for_each(|(cell, row)| *cell = row[index]);
                    }
                    first += rows.len();
                }
            }
        });
        Ok(outline.table(columns))
    }

    /// The column with this name.
    pub fn column(&self, name: &str) -> Option<ArrayView1<'_, f64>> {
        self.names.iter().position(|other| other == name).map(|column| self.values.column(column))
    }
}

/// A table's columns and rows, before any cell is computed.
struct Outline<'a> {
    layout: Layout,
    horizon: usize,
    runs: Vec<Run<'a>>,
}

/// Consecutive target positions of one series, for one thread.
struct Run<'a> {
    series: Series<'a>,
    positions: Range<usize>,
    /// How many of them have a value, and so a row.
    len: usize,
}

impl<'a> Outline<'a> {
    fn new(panel: &'a Panel, features: Vec<Feature>, horizon: usize) -> Result<Self> {
        Task::horizon(horizon).check(0)?;
        // Features name their own periods, so none need be detected.
        let survey = Survey::of(&panel.clone().with_seasons([]));
        let layout = Layout::new(features, Scale::None, horizon, &survey)?;
        let first = layout.reach(horizon).max(1).saturating_add(horizon - 1);
        let runs = panel
            .par_map(|series| Vec::from_iter(Run::all(series, first)))
            .into_iter()
            .flatten()
            .collect();
        let outline = Self { layout, horizon, runs };
        let cells = outline.rows().saturating_mul(outline.layout.width());
        limits::check("the number of cells in the lag table", cells, limits::CELLS)?;
        Ok(outline)
    }

    fn rows(&self) -> usize {
        self.runs.iter().map(|run| run.len).sum()
    }

    /// For each run, room for `width` cells a row.
    fn blank(&self, width: usize) -> Ragged<f64> {
        Ragged::blank(self.runs.iter().map(|run| run.len * width))
    }

    fn table<Values>(&self, values: Values) -> LagTable<Values> {
        let mut target = self.blank(1);
        let keys = parallel::map(self.runs.iter().zip(target.iter_mut()), |(run, target)| {
            let series = run.series;
            let key = |(position, target): (usize, &mut f64)| {
                *target = series.values()[position];
                let [origin, tick] = [position - self.horizon, position].map(|at| series.tick(at));
                RowKey { series: series.index(), origin, tick }
            };
            run.present().zip(target).map(key).collect()
        });
        let keys = RowKeys::concat(keys);
        let levels = |column| self.layout.levels(column).map(<[String]>::to_vec);
        LagTable {
            names: self.layout.names().map(str::to_owned).collect(),
            levels: (0..self.layout.width()).map(levels).collect(),
            values,
            target: target.into_values(),
            keys,
        }
    }
}

impl<'a> Run<'a> {
    /// The runs of a series from the position `first`.
    fn all(series: Series<'a>, first: usize) -> impl Iterator<Item = Self> {
        let length = Walker::run_length(series.len());
        (first..series.len()).step_by(length).map(move |from| {
            let run = Self { series, positions: from..series.len().min(from + length), len: 0 };
            Self { len: run.present().count(), ..run }
        })
    }

    fn present(&self) -> impl Iterator<Item = usize> {
        let values = self.series.values();
        self.positions.clone().filter(|&position| !values[position].is_nan())
    }

    fn rows(&self, horizon: usize) -> Vec<RowId> {
        let mut rows = Vec::with_capacity(self.len);
        rows.extend(
            self.present().map(|position| RowId { seen: position + 1 - horizon, step: horizon }),
        );
        rows
    }
}
