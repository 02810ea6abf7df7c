//! Sizes past which lagwise refuses a job, before it allocates for it.

use crate::{Error, Result};

/// The most steps in one forecast.
pub const HORIZON: usize = 100_000;

/// The most values in a panel once its gaps are filled, in a forecast, in its paths, or in a lag table.
pub const CELLS: usize = 1_000_000_000;

/// The most columns in a file or a lag table.
pub const COLUMNS: usize = 100_000;

/// The most series in the sample that a [global model learns from](crate::Learning::Sample).
pub const SAMPLE_SERIES: usize = 10_000;

/// That sample takes no further series once it has so many values, those of covariates included.
pub const SAMPLE_VALUES: usize = 16_000_000;

/// An [`Error::Limit`] if `size` is over `limit`.
#[doc(hidden)]
pub fn check(what: &str, size: usize, limit: usize) -> Result<()> {
    if size <= limit { Ok(()) } else { Err(Error::Limit { what: what.to_owned(), size, limit }) }
}

/// An error unless `count` paths of so many series and steps are at least one, and within [`CELLS`].
#[doc(hidden)]
pub fn check_paths(series: usize, steps: usize, count: usize) -> Result<()> {
    Error::require(count > 0, "paths", count, "at least 1")?;
    check(
        "the number of the paths' values",
        series.saturating_mul(steps).saturating_mul(count),
        CELLS,
    )
}
