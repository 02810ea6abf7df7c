//! Regression on a table: the [`Regressor`] trait and the data it is fitted to.

mod error;
#[cfg(feature = "linear")]
pub mod linalg;
mod regressor;
mod table;
mod targets;

pub use error::{Error, Result};
pub use regressor::{Predictor, Prepared, Regressor};
pub use table::{Matrix, Table};
pub use targets::{Goal, Targets, Validation};
