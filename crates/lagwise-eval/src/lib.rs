//! Metrics, backtests, tuning and calibrated intervals for any forecaster.
//!
//! ```
//! use lagwise_classical::Drift;
//! use lagwise_core::{Panel, Task};
//! use lagwise_eval::{Backtest, Metric};
//!
//! let panel = Panel::from_values((0..40).map(f64::from).collect::<Vec<_>>())?;
//! let scores = Backtest::rolling(4).run(&Drift, &panel, &Task::horizon(3))?;
//! println!("{scores}");
//!
//! let [naive, _] = scores.benchmarks();
//! assert_eq!(naive.score(Metric::Mae).value, Some(2.0));
//! assert_eq!(scores.score(Metric::Mae).value, Some(0.0));
//! # Ok::<(), lagwise_core::Error>(())
//! ```

mod backtest;
mod comparison;
mod conformal;
mod coverage;
mod evaluation;
mod fold;
mod metric;
pub mod metrics;
pub mod properties;
mod search;
mod significance;
mod split;
mod table;
mod tuned;

pub use backtest::Backtest;
pub use comparison::Comparison;
pub use conformal::{Conformal, ConformalModel};
pub use evaluation::Evaluation;
pub use fold::{Fold, Row};
#[doc(hidden)]
pub use metric::Tally;
pub use metric::{CustomMetric, Metric, Score};
pub use search::Pick;
pub use significance::DieboldMariano;
pub use split::Split;
pub use table::ScoreTable;
pub use tuned::{Trial, Tuned, TunedModel};

/// Lets this crate's models be saved and loaded. The models that they wrap must be registered too.
#[inline] // so that only the crate that calls it compiles the decoders
pub fn register_models() {
    lagwise_core::register_model::<ConformalModel>("conformal");
    lagwise_core::register_model::<TunedModel>("tuned");
}
