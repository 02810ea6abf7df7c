//! The default forecaster: a blend of boosted trees, a linear model and classical models.
//!
//! [`Auto`] reads the panel, picks the members that suit it, backtests them inside the history, and
//! weighs them by the result. The same backtests calibrate its quantiles.
//!
//! ```
//! use lagwise_auto::Auto;
//! use lagwise_core::{Forecaster, Model, Panel, Task};
//!
//! let quarters: Vec<f64> = (0..40).map(|time| f64::from(100 + time + [8, -3, 0, -5][time as usize % 4])).collect();
//! let panel = Panel::from_values(quarters)?.with_seasons([4]);
//! let fitted = Auto::default().fit(&panel, &Task::horizon(4).quantiles([0.1, 0.9]))?;
//! assert!((fitted.predict()?.points()[0] - 148.0).abs() < 1.0);
//! for member in fitted.model().explain().members {
//!     println!("{}: {:.0}%", member.name, 100.0 * member.weight);
//! }
//! # Ok::<(), lagwise_core::Error>(())
//! ```

mod auto;
mod backtest;
mod boosting;
mod members;
mod model;
mod profile;
mod weights;

pub use auto::{Auto, Effort};
pub use boosting::Boosting;
pub use members::Candidate;
pub use model::AutoModel;
pub use profile::{ProfileAr, ProfileArModel};

/// Registers the default forecaster's model and all its members' for model files.
#[inline] // so that only the crate that calls it compiles the decoders
pub fn register_models() {
    lagwise_classical::register_models();
    lagwise_strategies::register_models();
    lagwise_strategies::register_predictor::<lagwise_trees::GbmModel>("gbm");
    lagwise_core::register_model::<ProfileArModel>("profile-ar");
    lagwise_core::register_model::<AutoModel>("auto-blend");
}
