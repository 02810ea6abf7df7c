//! Splitting a series into trend, seasons and remainder.

mod classical;
mod loess;
mod stl;

pub(crate) use classical::{fill_gaps, phase_means, seasonal_indices, seasonally_adjusted};
pub use stl::{Decomposition, Stl};
