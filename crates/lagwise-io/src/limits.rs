//! Sizes past which a table is refused, beside those of [`lagwise_core::limits`].

/// The most bytes in one row of a text file.
pub(crate) const ROW_BYTES: usize = 16 << 20;

/// The steps, gaps included, that a panel may have however few rows it is read from.
pub(crate) const FREE_STEPS: usize = 20_000_000;

/// The further steps that a panel may have for each row that it is read from.
pub(crate) const STEPS_PER_ROW: usize = 1000;

/// An error if a table of this shape is too large.
pub(crate) fn check_shape(rows: usize, columns: usize) -> crate::Result<()> {
    use lagwise_core::limits::{CELLS, COLUMNS, check};
    check("the number of columns", columns, COLUMNS)?;
    Ok(check("the number of cells", rows.saturating_mul(columns), CELLS)?)
}
