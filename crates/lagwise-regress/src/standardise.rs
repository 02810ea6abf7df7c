//! Turning a table into finite columns of mean 0 and standard deviation 1.

use ndarray::{Array1, Array2, ArrayView1, Zip, s};
use serde::{Deserialize, Serialize};

use crate::sample::{SHARD, Sample, reduce};
use crate::sort::Sort;
use crate::{Error, Matrix, Result, Table};

/// The most columns. The work grows with their square, and that of a linear fit with their cube.
const MAX_COLUMNS: usize = 4096;

/// About how many rows the stand-ins are chosen on.
const STAND_IN_ROWS: usize = 1024;

/// Every pair of columns is compared, so in a wider table a stand-in is sought among so many neighbours.
const COMPARED_COLUMNS: usize = 384;

/// Each column's weighted mean and spread, over its finite cells.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Scaling {
    pub(crate) means: Vec<f64>,
    /// One over the standard deviation; 0 for a column that is constant, or is to be ignored.
    pub(crate) factors: Vec<f64>,
}

impl Scaling {
    pub(crate) fn new(matrix: Matrix<'_>, sample: &Sample) -> Self {
        let bounds = fold_columns(
            matrix,
            sample,
            [f64::INFINITY, f64::NEG_INFINITY],
            |_, value, _| [value, value],
            |[low, high], [other_low, other_high]| [low.min(other_low), high.max(other_high)],
        );
        // Sums are taken within the range, so that they neither overflow nor cancel.
        let frames: Vec<(f64, f64)> = bounds
            .iter()
            .map(|[low, high]| (low / 2.0 + high / 2.0, (high / 2.0 - low / 2.0).recip()))
            .collect();
        let moments = |column: usize, value: f64, weight: f64| {
            let inside = (value - frames[column].0) * frames[column].1;
            [weight, weight * inside, weight * inside * inside]
        };
        let add = |left: [f64; 3], right: [f64; 3]| std::array::from_fn(|at| left[at] + right[at]);
        let sums = fold_columns(matrix, sample, [0.0; 3], moments, add);
        let rounding = match matrix {
            Matrix::F32(_) => f32::EPSILON.into(),
            Matrix::F64(_) => 4.0 * f64::EPSILON,
        };
        let scale = |(&(middle, shrink), [weight, sum, squares]): (&(f64, f64), [f64; 3])| {
            let mean = sum / weight;
            let factor = shrink / (squares / weight - mean * mean).sqrt();
            if factor.is_finite() && shrink * middle.abs() * rounding < 1.0 {
                (middle + mean / shrink, factor)
            } else {
                (if middle.is_finite() { middle } else { 0.0 }, 0.0)
            }
        };
        let (means, factors) = frames.iter().zip(sums).map(scale).unzip();
        Self { means, factors }
    }

    /// Writes one standardised row to the start of `cells`. What was not finite stays so.
    #[inline]
    fn read_row(&self, matrix: Matrix<'_>, row: usize, cells: &mut [f64]) {
        copy_row(matrix, row, cells);
        for ((cell, mean), factor) in cells.iter_mut().zip(&self.means).zip(&self.factors) {
            *cell = (*cell - mean) * factor;
        }
    }

    /// Some rows, standardised.
    pub(crate) fn read(&self, matrix: Matrix<'_>, rows: &[usize]) -> Array2<f64> {
        fill_rows(rows, self.means.len(), |row, cells| self.read_row(matrix, row, cells))
    }
}

/// How a missing cell is estimated: by a line through the column that goes with it best.
///
/// In a lag table that is a nearby lag of the same series, which is far closer than the mean of
/// all series.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
struct StandIn {
    column: usize,
    /// A column that is filled in earlier; with none, the cell gets `offset`.
    source: Option<usize>,
    slope: f64,
    offset: f64,
}

/// Standardises numeric columns and fills in their NaN and infinite cells. The others become 0.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Standardiser {
    pub(crate) scaling: Scaling,
    /// One for each column that varies, the least often missing first.
    stand_ins: Vec<StandIn>,
}

impl Standardiser {
    pub(crate) fn new(table: &Table<'_>, sample: &Sample) -> Result<Self> {
        let columns = table.matrix.columns();
        let limit = format!("at most {MAX_COLUMNS}");
        Error::require(columns <= MAX_COLUMNS, "columns", columns, &limit)?;
        let mut scaling = Scaling::new(table.matrix, sample);
        table.categorical.iter().for_each(|&column| scaling.factors[column] = 0.0);
        // A step of the golden ratio spreads the rows evenly, and never falls in with a season.
        let spread = |draw: usize| {
            let share = (draw as f64 * 0.618_033_988_749_895).fract();
            sample.rows[(share * sample.len() as f64) as usize]
        };
        let rows = match sample.len() {
            0..=STAND_IN_ROWS => sample.rows.clone(),
            _ => (0..STAND_IN_ROWS).map(spread).collect(),
        };
        let block = scaling.read(table.matrix, &rows);
        let of_group = |first: usize| {
            let group = first..columns.min(first + COMPARED_COLUMNS);
            let varying = (0..group.len()).filter(|&column| scaling.factors[first + column] > 0.0);
            let varying = varying.collect();
            stand_ins(&block.slice(s![.., group]).to_owned(), varying).into_iter().map(move |own| {
                StandIn {
                    column: first + own.column,
                    source: own.source.map(|source| first + source),
                    ..own
                }
            })
        };
        let stand_ins = (0..columns).step_by(COMPARED_COLUMNS).flat_map(of_group).collect();
        Ok(Self { stand_ins, scaling })
    }

    pub(crate) fn columns(&self) -> usize {
        self.scaling.means.len()
    }

    /// Whether its parts agree, as they may not after loading.
    pub(crate) fn is_valid(&self) -> bool {
        let Scaling { means, factors } = &self.scaling;
        let is_sound = |stand_in: &StandIn| {
            stand_in.column.max(stand_in.source.unwrap_or(0)) < means.len()
                && (stand_in.slope + stand_in.offset).is_finite()
        };
        means.len() == factors.len()
            && means.iter().chain(factors).all(|value| value.is_finite())
            && self.stand_ins.iter().all(is_sound)
    }

    /// Writes one row to the start of `cells`, and tells whether nothing had to be filled in.
    #[inline]
    pub(crate) fn read_row(&self, matrix: Matrix<'_>, row: usize, cells: &mut [f64]) -> bool {
        self.scaling.read_row(matrix, row, cells);
        // Unlike `all`, a fold has no branch, and is vectorised.
        if cells.iter().fold(true, |finite, cell| finite & cell.is_finite()) {
            return true;
        }
        let mut is_complete = true;
        for &StandIn { column, source, slope, offset } in &self.stand_ins {
            if !cells[column].is_finite() {
                cells[column] = offset + source.map_or(0.0, |source| slope * cells[source]);
                is_complete = false;
            }
        }
        cells.iter_mut().filter(|cell| !cell.is_finite()).for_each(|cell| *cell = 0.0);
        is_complete
    }
}

/// A matrix with one row for each of `rows`, which `fill` writes over zeros.
pub(crate) fn fill_rows(
    rows: &[usize],
    columns: usize,
    mut fill: impl FnMut(usize, &mut [f64]),
) -> Array2<f64> {
    let mut cells = vec![0.0; rows.len() * columns];
    rows.iter().zip(cells.chunks_mut(columns.max(1))).for_each(|(&row, cells)| fill(row, cells));
    Array2::from_shape_vec((rows.len(), columns), cells).expect("the shape was allocated")
}

#[inline]
fn copy_row(matrix: Matrix<'_>, row: usize, cells: &mut [f64]) {
    fn widen<T: Copy + Into<f64>>(values: ArrayView1<'_, T>, cells: &mut [f64]) {
        Zip::from(&mut cells[..values.len()]).and(values).for_each(|cell, &value| {
            *cell = value.into();
        });
    }
    match matrix {
        Matrix::F32(view) => widen(view.row(row), cells),
        Matrix::F64(view) => widen(view.row(row), cells),
    }
}

/// For each column, merges what `term` makes of the column, value and weight of each finite cell.
fn fold_columns<T: Copy + Send + Sync>(
    matrix: Matrix<'_>,
    sample: &Sample,
    empty: T,
    term: impl Fn(usize, f64, f64) -> T + Sync,
    merge: impl Fn(T, T) -> T + Sync,
) -> Vec<T> {
    let fold = |span: std::ops::Range<usize>| {
        let (mut totals, mut cells) = (vec![empty; matrix.columns()], vec![0.0; matrix.columns()]);
        for (&row, &weight) in sample.rows[span.clone()].iter().zip(&sample.weights[span]) {
            copy_row(matrix, row, &mut cells);
            for (column, (total, &cell)) in totals.iter_mut().zip(&cells).enumerate() {
                if cell.is_finite() {
                    *total = merge(*total, term(column, cell, weight));
                }
            }
        }
        totals
    };
    reduce(0..sample.len(), SHARD, &fold, &|left: Vec<T>, right| {
        left.into_iter().zip(right).map(|(left, right)| merge(left, right)).collect()
    })
}

/// Chooses a stand-in for each of `columns`, on the rows where both columns have a value.
fn stand_ins(block: &Array2<f64>, mut columns: Vec<usize>) -> Vec<StandIn> {
    let present = block.mapv(|cell| f64::from(cell.is_finite()));
    let values = block.mapv(|cell| if cell.is_finite() { cell } else { 0.0 });
    let counts = present.t().dot(&present);
    let means = values.t().dot(&present) / &counts;
    let variances = values.pow2().t().dot(&present) / &counts - means.pow2();
    let covariances = values.t().dot(&values) / &counts - &means * &means.t();
    let filled: Array1<f64> = counts.diag().to_owned();
    columns.order_by(|&left, &right| filled[right].total_cmp(&filled[left]));
    let choose = |(rank, &column): (usize, &usize)| {
        let mut best = (0.0, StandIn { column, source: None, slope: 0.0, offset: 0.0 });
        for &source in &columns[..rank] {
            let (pair, mirrored) = ([column, source], [source, column]);
            let slope = covariances[pair] / variances[mirrored];
            // The squared correlation, less what chance gives on so few rows.
            let merit = slope * covariances[pair] / variances[pair] - 4.0 / counts[pair];
            // The columns have a variance of 1 overall, so less than this is rounding.
            if merit > best.0 && variances[pair].min(variances[mirrored]) > 1e-10 {
                let offset = means[pair] - slope * means[mirrored];
                best = (merit, StandIn { column, source: Some(source), slope, offset });
            }
        }
        best.1
    };
    columns.iter().enumerate().map(choose).collect()
}
