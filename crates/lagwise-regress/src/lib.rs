//! Regression on a table: the [`Regressor`] trait, the data it is fitted to, and linear learners.
//!
//! ```
//! use lagwise_regress::{Linear, Predictor, Regressor, Table, Targets};
//! use ndarray::array;
//!
//! // A price, and the code of a shop.
//! let rows = array![[1.0, 7.0], [2.0, 7.0], [3.0, 7.0], [1.0, 9.0], [2.0, 9.0], [4.0, 9.0]];
//! let sales = [18.0, 16.0, 14.0, 28.0, 26.0, 22.0];
//! let model = Linear::default().fit(Table::new(&rows).categorical(&[1]), &Targets::new(&sales))?;
//!
//! assert!((model.coefficients(0)[0] + 2.0).abs() < 1e-6);
//! assert!((model.predict(&array![[5.0, 9.0]])?[0] - 20.0).abs() < 1e-6);
//! # Ok::<(), lagwise_regress::Error>(())
//! ```
//!
//! | feature | adds |
//! |---|---|
//! | `linear` (default) | `Linear`, in pure Rust |
//! | `lapack` | the system's OpenBLAS behind `Linear` |
//! | `smartcore` | `Smartcore`, an adapter for that crate's regressors; `KMeans` and `Clustered` |

mod average;
#[cfg(feature = "smartcore")]
mod clustered;
mod encoding;
mod error;
#[cfg(feature = "smartcore")]
mod foreign;
#[doc(hidden)]
pub mod hash;
#[cfg(feature = "smartcore")]
mod kmeans;
#[cfg(feature = "linear")]
mod levels;
#[cfg(feature = "linear")]
#[doc(hidden)] // for the other lagwise crates
pub mod linalg;
#[cfg(feature = "linear")]
mod linear;
mod nearby;
#[doc(hidden)]
pub mod parallel;
mod regressor;
#[cfg(feature = "linear")]
mod sample;
#[doc(hidden)]
pub mod sort;
#[cfg(feature = "linear")]
mod standardise;
mod table;
mod targets;

pub use average::{Average, AverageModel};
pub use encoding::GroupMeans;
pub use error::{Error, Result};
#[cfg(feature = "linear")]
pub use linear::{Linear, LinearModel};
pub use nearby::NearbyMeans;
pub use regressor::{Predictor, Prepared, Regressor};
pub use table::{Matrix, Table};
pub use targets::{Goal, Targets, Validation};
#[cfg(feature = "smartcore")]
pub use {
    clustered::{Clustered, ClusteredModel},
    foreign::{Smartcore, SmartcoreModel},
    kmeans::{Clusters, KMeans},
    smartcore,
};
