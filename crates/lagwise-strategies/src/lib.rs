//! Any regressor as a forecaster of many steps.
//!
//! [`Recursive`], [`Direct`], [`Pooled`], [`MultiOutput`] and [`DirRec`] each wrap a learner in a
//! [`Tabular`] forecaster. With no further settings, it picks features for the panel and scales
//! each row at its origin, so that even trees follow a trend.
//!
//! ```
//! use lagwise_core::{Forecaster, Panel, Task};
//! use lagwise_regress::Linear;
//! use lagwise_strategies::Direct;
//! use lagwise_window::features::lookback;
//!
//! let rising: Vec<f64> = (1..=40).map(|time| 2.0 * f64::from(time)).collect();
//! let model = Direct::new(Linear::default()).features([lookback(3)]);
//! let forecast = model.fit(&Panel::from_values(rising)?, &Task::horizon(2))?.predict()?;
//! assert!((forecast.points()[1] - 84.0).abs() < 1e-6);
//! # Ok::<(), lagwise_core::Error>(())
//! ```

mod cleaning;
mod cold_start;
mod defaults;
mod determined;
mod ensemble;
mod guard;
mod importance;
mod job;
mod learner;
mod model;

mod plan;
mod recipe;
mod rows;
mod sample;
mod tabular;
mod train;

pub use cleaning::{cleaned, with_shifts_closed, without_outliers};
pub use cold_start::with_borrowed_history;
pub use defaults::{default_features, default_scale, rows_for_width};
pub use determined::{NetOfKnown, NetOfKnownModel};
pub use ensemble::{Ensemble, EnsembleModel};
pub use guard::floored;
pub use importance::{Importance, pooled_importance};
pub use learner::{AnyPredictor, AnyRegressor, register_predictor};
pub use model::TabularModel;
pub use plan::Plan;
pub use recipe::{Mask, Recipe, Scope, Strategy};
pub use rows::Rows;
pub use tabular::{DirRec, Direct, MultiOutput, Pooled, Recursive, Tabular};

/// Registers this crate's models and the linear learner for model files.
pub fn register_models() {
    lagwise_core::register_model::<TabularModel>("tabular");
    lagwise_core::register_model::<guard::Guarded>("guarded");
    lagwise_core::register_model::<NetOfKnownModel>("net-of-known");
    lagwise_core::register_model::<EnsembleModel>("ensemble");
    lagwise_core::register_model::<lagwise_window::TransformedModel>("transformed");
    register_predictor::<lagwise_regress::LinearModel>("linear");
}
