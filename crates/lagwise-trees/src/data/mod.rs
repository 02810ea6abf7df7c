//! From the caller's table to the small whole numbers that trees are grown on.

mod binned;
mod cuts;
mod levels;
mod partition;

use std::ops::Range;

pub(crate) use binned::{Binned, Binning, Codes, Coding};
pub(crate) use cuts::Cuts;
use lagwise_regress::{Error, Matrix, Result};
pub(crate) use levels::Levels;
use ndarray::{ArrayView2, Axis, Zip};
pub(crate) use partition::partition;

use crate::simd;

/// In bytes.
const CACHE_LINE: usize = 64;
/// The most rows in a table: a count and a sum of gradients must share 64 bits.
const MAX_ROWS: usize = 1 << 28;

/// The rows that take part in a fit: those of positive weight.
pub(crate) fn active_rows(matrix: Matrix<'_>, weights: Option<&[f64]>) -> Result<Vec<u32>> {
    let rows = matrix.rows();
    Error::require(rows <= MAX_ROWS, "rows", rows, &format!("at most {MAX_ROWS}"))?;
    let is_active = |&row: &u32| weights.is_none_or(|weights| weights[row as usize] > 0.0);
    Ok((0..rows as u32).filter(is_active).collect())
}

/// The entries of `values` at `rows`.
pub(crate) fn gather<T: Copy>(values: &[T], rows: &[u32]) -> Vec<T> {
    rows.iter().map(|&row| values[row as usize]).collect()
}

/// Fills `values` from one column of `matrix`, at `rows`.
#[inline]
pub(crate) fn read_column<'a>(
    matrix: Matrix<'_>,
    column: usize,
    rows: impl IntoIterator<Item = usize>,
    values: impl IntoIterator<Item = &'a mut f64>,
) {
    #[inline]
    fn read<'a, T: Copy + Into<f64>>(
        view: ArrayView2<'_, T>,
        column: usize,
        pairs: impl Iterator<Item = (usize, &'a mut f64)>,
    ) {
        let column = view.column(column);
        pairs.for_each(|(row, value)| *value = column[row].into());
    }
    let pairs = rows.into_iter().zip(values);
    match matrix {
        Matrix::F32(view) => read(view, column, pairs),
        Matrix::F64(view) => read(view, column, pairs),
    }
}

/// Fills `values` from one column of `matrix`, from the row `first` on.
#[inline(always)]
pub(crate) fn read_stretch(matrix: Matrix<'_>, column: usize, first: usize, values: &mut [f64]) {
    #[inline(always)]
    fn read<T: Copy + Into<f64>>(
        view: ArrayView2<'_, T>,
        column: usize,
        first: usize,
        values: &mut [f64],
    ) {
        let stretch =
            view.column(column).slice_axis_move(Axis(0), (first..first + values.len()).into());
        Zip::from(values).and(stretch).for_each(|value, &cell| *value = cell.into());
    }
    match matrix {
        Matrix::F32(view) => read(view, column, first, values),
        Matrix::F64(view) => read(view, column, first, values),
    }
}

/// Fetches one `part` of so many `parts` of these `rows`, if `matrix` is stored by row and each part
/// is small. The processor does not foresee reading such a table by column.
#[inline(always)]
pub(crate) fn prefetch_rows(matrix: Matrix<'_>, rows: Range<usize>, part: usize, parts: usize) {
    #[inline(always)]
    fn fetch<T>(view: ArrayView2<'_, T>, rows: Range<usize>, part: usize, parts: usize) {
        let line = CACHE_LINE / size_of::<T>();
        let lines = (rows.len() * view.ncols()).div_ceil(line * parts);
        if let Some(cells) = view.to_slice().filter(|_| lines <= rows.len()) {
            let first = rows.start * view.ncols() + part * lines * line;
            (0..lines).for_each(|at| simd::prefetch(cells, first + at * line));
        }
    }
    match matrix {
        Matrix::F32(view) => fetch(view, rows, part, parts),
        Matrix::F64(view) => fetch(view, rows, part, parts),
    }
}

/// Fills the start of `into` with what `look_up` finds for each of `rows`.
#[inline(always)]
pub(crate) fn gather_into<T>(rows: &[u32], into: &mut [T], look_up: impl Fn(usize) -> T) {
    // The compiler does not unroll a loop that checks bounds.
    let (groups, rest) = rows.as_chunks::<8>();
    let (into_groups, into_rest) = into[..rows.len()].as_chunks_mut::<8>();
    for (into, rows) in into_groups.iter_mut().zip(groups) {
        into.iter_mut().zip(rows).for_each(|(into, &row)| *into = look_up(row as usize));
    }
    into_rest.iter_mut().zip(rest).for_each(|(into, &row)| *into = look_up(row as usize));
}
