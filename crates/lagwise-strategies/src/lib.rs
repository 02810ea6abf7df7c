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

mod defaults;
mod ensemble;
mod importance;
mod job;
mod learner;
mod model;

mod plan;
mod recipe;
mod rows;
mod sample;
mod tables;
mod tabular;
mod train;
mod training_set;
mod trim;

pub use ensemble::{Ensemble, EnsembleModel};
pub use importance::Importance;
pub use lagwise_prepare::Mask;
pub use learner::{AnyPredictor, register_predictor};
pub use model::TabularModel;
use plan::Plan;
pub use recipe::{Scope, Strategy};
pub use rows::Rows;
pub use tabular::{DirRec, Direct, MultiOutput, Pooled, Recursive, Tabular};
use training_set::TrainingSet;

/// What lagwise's other crates share. It may change in any release.
#[doc(hidden)]
pub mod internal {
    pub use crate::defaults::{features_with_no_baseline, rows_for_width};
    pub use crate::ensemble::Weighted;
    pub use crate::importance::pooled_shares;
    pub use crate::learner::lift;

    pub use crate::recipe::Recipe;

    pub use crate::trim::trimmed_mean;
}

/// Registers this crate's models, stages around any model, and the linear learner for model files.
#[inline] // so that only the crate that calls it compiles the decoders
pub fn register_models() {
    lagwise_core::register_model::<TabularModel>("tabular");
    lagwise_core::register_model::<EnsembleModel>("ensemble");
    lagwise_prepare::register_models();
    register_predictor::<lagwise_regress::LinearModel>("linear");
}
