//! Making the forecasts of a hierarchy add up.
//!
//! A [`Hierarchy`] says which series are sums of which. A [`Reconciler`] adjusts a finished
//! forecast to fit it, and [`Reconciled`] does so for any forecaster.
//!
//! ```
//! use lagwise_core::{Forecast, Panel};
//! use lagwise_reconcile::{Hierarchy, Method, Reconciler};
//!
//! let hierarchy = Hierarchy::from_parents([("north", "total"), ("south", "total")])?;
//! let history = hierarchy.aggregate(&Panel::from_series([("north", [52.0]), ("south", [47.0])])?)?;
//! let base = Forecast::from_points(&history, 1, vec![55.0, 51.0, 100.0])?;
//!
//! let coherent = Reconciler::new(Method::Ols).reconcile(&base, &hierarchy, None, &[])?;
//! assert_eq!(coherent.ids(), ["north", "south", "total"]);
//! assert_eq!(coherent.points(), [53.0, 49.0, 102.0]);
//! # Ok::<(), lagwise_core::Error>(())
//! ```

mod aggregate;
mod base;
mod columns;
mod covariance;
mod hierarchy;
mod mint;
mod reconciler;
mod residuals;
mod sparse;
mod split;
mod wrapper;

pub use hierarchy::Hierarchy;
pub use reconciler::{Method, Reconciler};
pub use residuals::Residual;
pub use split::Proportions;
pub use wrapper::{Reconciled, ReconciledModel};

/// Lets this crate's models be saved and loaded. The wrapped model's type must be registered too.
#[inline] // so that only the crate that calls it compiles the decoders
pub fn register_models() {
    lagwise_core::register_model::<ReconciledModel>("reconciled");
}
