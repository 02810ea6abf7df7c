//! The default forecaster.

mod auto;
mod boosting;

pub use auto::{Auto, Effort};
pub use boosting::Boosting;

/// Registers the default forecaster's model and all its members' for model files.
pub fn register_models() {
    lagwise_classical::register_models();
    lagwise_strategies::register_models();
    lagwise_strategies::register_predictor::<lagwise_trees::GbmModel>("gbm");
}
