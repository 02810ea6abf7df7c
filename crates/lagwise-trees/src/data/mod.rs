//! From the caller's table to the small whole numbers that trees are grown on.

mod binned;
mod cuts;
mod levels;

pub(crate) use binned::{Binned, Binning, Codes, Coding};
pub(crate) use cuts::Cuts;
use lagwise_regress::{Error, Matrix, Result};
pub(crate) use levels::Levels;
use ndarray::ArrayView2;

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

/// Moves the rows that go left to the front, keeping each side's order, and counts them.
#[inline]
pub(crate) fn partition(
    rows: &mut [u32],
    spare: &mut [u32],
    goes_left: impl Fn(u32) -> bool,
) -> usize {
    let mut left = 0;
    for at in 0..rows.len() {
        // Writing to both sides is cheaper than a branch that cannot be predicted.
        let row = rows[at];
        rows[left] = row;
        spare[at - left] = row;
        left += usize::from(goes_left(row));
    }
    let right = rows.len() - left;
    rows[left..].copy_from_slice(&spare[..right]);
    left
}
