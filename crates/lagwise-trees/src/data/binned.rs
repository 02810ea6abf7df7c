//! A table as bin numbers, stored by column.

use std::sync::Arc;

use lagwise_regress::{Matrix, Prepared, Result, Table, Targets};

use super::{Cuts, Levels, gather, read_column};
use crate::model::Reading;
use crate::parallel;
use crate::random::Random;

/// Rows read at a time, few enough that a row-major table's neighbouring columns stay in the cache.
const TILE: usize = 128;

/// How a column's values become bins. Bin 0 is for missing values.
pub(crate) enum Coding {
    Numbers(Cuts),
    Categories(Levels),
}

impl Coding {
    pub(crate) fn bins(&self) -> usize {
        match self {
            Self::Numbers(cuts) => cuts.bins(),
            Self::Categories(levels) => levels.count(),
        }
    }

    pub(crate) fn reading(&self) -> Reading {
        match self {
            Self::Numbers(_) => Reading::Number,
            Self::Categories(levels) => Reading::Category(levels.clone()),
        }
    }

    fn encode(&self, values: &[f64], bins: &mut [u32]) {
        match self {
            Self::Numbers(cuts) => cuts.encode(values, bins),
            Self::Categories(levels) => {
                bins.iter_mut()
                    .zip(values)
                    .for_each(|(bin, &code)| *bin = levels.level(code).into());
            }
        }
    }
}

/// One column's bins, in the narrowest type that holds them.
pub(crate) enum Codes {
    Narrow(Vec<u8>),
    Wide(Vec<u16>),
}

impl Codes {
    fn with_capacity(bins: usize, rows: usize) -> Self {
        if bins <= 256 {
            Self::Narrow(Vec::with_capacity(rows))
        } else {
            Self::Wide(Vec::with_capacity(rows))
        }
    }

    fn extend(&mut self, bins: &[u32]) {
        match self {
            Self::Narrow(codes) => codes.extend(bins.iter().map(|&bin| bin as u8)),
            Self::Wide(codes) => codes.extend(bins.iter().map(|&bin| bin as u16)),
        }
    }

    /// The bins at these places.
    pub(crate) fn at(&self, places: &[u32]) -> Self {
        match self {
            Self::Narrow(codes) => Self::Narrow(gather(codes, places)),
            Self::Wide(codes) => Self::Wide(gather(codes, places)),
        }
    }

    pub(crate) fn for_each(&self, mut visit: impl FnMut(usize)) {
        match self {
            Self::Narrow(codes) => codes.iter().for_each(|&code| visit(code.into())),
            Self::Wide(codes) => codes.iter().for_each(|&code| visit(code.into())),
        }
    }

    /// Whether the rows differ at all.
    pub(crate) fn varies(&self) -> bool {
        match self {
            Self::Narrow(codes) => codes.iter().any(|&code| code != codes[0]),
            Self::Wide(codes) => codes.iter().any(|&code| code != codes[0]),
        }
    }
}

/// The limits on a table's bins.
#[derive(Clone, Copy)]
pub(crate) struct Binning {
    pub(crate) max_bins: usize,
    /// See [`Levels::learn`].
    pub(crate) min_level_rows: usize,
}

/// Some rows of a table, binned.
pub(crate) struct Binned {
    pub(crate) codings: Arc<[Coding]>,
    pub(crate) columns: Vec<Codes>,
    /// The table's row behind each of these.
    pub(crate) rows: Vec<u32>,
}

impl Binned {
    /// Learns bins from `rows` of `table`, and applies them.
    pub(crate) fn learn(table: Table<'_>, rows: Vec<u32>, binning: Binning) -> Result<Self> {
        let sample =
            sample(&rows, (rows.len() / 2).clamp(20_000, 100_000).max(16 * binning.max_bins));
        let codings = by_column_group(table.matrix, sample.len(), 8, |group| {
            let mut samples = vec![Vec::with_capacity(sample.len()); group.len()];
            read_tiles(table.matrix, group, &sample, |slot, tile| {
                samples[slot].extend_from_slice(tile)
            });
            let learn = |(column, sample): (&usize, Vec<f64>)| {
                if !table.categorical.contains(column) {
                    return Ok(Coding::Numbers(Cuts::learn(&sample, binning.max_bins)));
                }
                Levels::learn(table.matrix, *column, &rows, binning.min_level_rows)
                    .map(Coding::Categories)
            };
            group.iter().zip(samples).map(learn).collect()
        });
        Ok(Self::apply(codings.into_iter().collect::<Result<_>>()?, table.matrix, rows))
    }

    /// Applies known bins to `rows` of `matrix`.
    pub(crate) fn apply(codings: Arc<[Coding]>, matrix: Matrix<'_>, rows: Vec<u32>) -> Self {
        let columns = by_column_group(matrix, rows.len(), 32, |group| {
            let empty = |&column: &usize| Codes::with_capacity(codings[column].bins(), rows.len());
            let mut columns: Vec<Codes> = group.iter().map(empty).collect();
            let mut bins = [0; TILE];
            read_tiles(matrix, group, &rows, |slot, tile| {
                codings[group[slot]].encode(tile, &mut bins);
                columns[slot].extend(&bins[..tile.len()]);
            });
            columns
        });
        Self { codings, columns, rows }
    }

    /// Keeps these bins of `table` for many calls of `fit`, each on the rows that have weight.
    pub(crate) fn prepared<'a, M>(
        self,
        table: Table<'a>,
        fit: impl Fn(&Self, &Targets<'_>) -> Result<M> + Send + Sync + 'a,
    ) -> Prepared<'a, M> {
        Prepared::new(move |targets| {
            targets.check(&table)?;
            let subset = targets.weights.and_then(|weights| self.without_weightless(weights));
            fit(subset.as_ref().unwrap_or(&self), targets)
        })
    }

    /// The rows of positive weight, or `None` if that is all of them.
    fn without_weightless(&self, weights: &[f64]) -> Option<Self> {
        let has_weight = |&at: &u32| weights[self.rows[at as usize] as usize] > 0.0;
        let kept: Vec<u32> = (0..self.rows.len() as u32).filter(has_weight).collect();
        (kept.len() < self.rows.len()).then(|| Self {
            codings: self.codings.clone(),
            columns: self.columns.iter().map(|codes| codes.at(&kept)).collect(),
            rows: gather(&self.rows, &kept),
        })
    }
}

/// One random row from each of `size` equal stretches: a fixed stride could fall in with a season.
fn sample(rows: &[u32], size: usize) -> Vec<u32> {
    let size = size.min(rows.len()) as u64;
    let mut random = Random::new(0);
    let start = |stretch: u64| (stretch * rows.len() as u64 / size) as usize;
    (0..size).map(|at| rows[start(at) + random.below(start(at + 1) - start(at))]).collect()
}

/// One result a column, computed in parallel for groups of up to `most` neighbouring columns.
fn by_column_group<R: Send>(
    matrix: Matrix<'_>,
    rows: usize,
    most: usize,
    work: impl Fn(&[usize]) -> Vec<R> + Sync,
) -> Vec<R> {
    let columns: Vec<usize> = (0..matrix.columns()).collect();
    let groups = columns.len().div_ceil(most).next_multiple_of(rayon::current_num_threads());
    let start = |group: usize| group * columns.len() / groups;
    let cycles = rows.saturating_mul(columns.len());
    let results =
        parallel::map(groups, cycles, |group| work(&columns[start(group)..start(group + 1)]));
    results.into_iter().flatten().collect()
}

/// Passes `visit` each column's place in `columns`, and its values, a tile of `rows` at a time.
fn read_tiles(
    matrix: Matrix<'_>,
    columns: &[usize],
    rows: &[u32],
    mut visit: impl FnMut(usize, &[f64]),
) {
    let mut values = [0.0; TILE];
    for tile in rows.chunks(TILE) {
        for (slot, &column) in columns.iter().enumerate() {
            read_column(matrix, column, tile.iter().map(|&row| row as usize), &mut values);
            visit(slot, &values[..tile.len()]);
        }
    }
}
