//! Forecasting that cannot see the future: from a table of series to backtested forecasts with intervals.
//!
//! ```no_run
//! use lagwise::prelude::*;
//!
//! let sales = read_panel("sales.csv")?;
//! let model = Direct::new(Gbm::default().loss(Loss::Tweedie(1.2)))
//!     .features([lookback(28), rolling_mean(7), day_of_week()])
//!     .transform(Scale::recent_mean(28));
//! let task = Task::horizon(28).quantiles([0.1, 0.9]);
//! let scores = Backtest::rolling(4).run(&model, &sales, &task)?;
//! let forecast = model.fit(&sales, &task)?.predict()?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! With no model in mind, take the default one:
//!
//! ```
//! use lagwise::prelude::*;
//!
//! let panel = Panel::from_values([12.0, 14.0, 13.0, 15.0, 17.0, 16.0, 18.0, 20.0, 19.0, 21.0])?;
//! let forecast = Auto::default().fit(&panel, &Task::horizon(3))?.predict()?;
//! assert_eq!(forecast.points().len(), 3);
//! # Ok::<(), lagwise::Error>(())
//! ```
//!
//! Panels, tasks and the forecaster traits are at the root. Each module is a cargo feature of the
//! same name, and all are on by default. For a shorter build, turn the defaults off and name those
//! that you use, such as `auto` and `io`. These features are off by default:
//!
//! | feature | adds |
//! |---|---|
//! | `arrow` | Arrow record batches as tables |
//! | `ipc` | Arrow's IPC formats, in and out, which is the way to Polars |
//! | `parquet` | Parquet files and folders of them, in and out |
//! | `xlsx` | Excel workbooks, in |
//! | `chrono`, `time` | the dates and times of those crates |
//! | `smartcore` | smartcore's regressors and k-means |
//! | `lapack` | the system's OpenBLAS for linear algebra |

pub mod prelude;
#[cfg(feature = "auto")]
mod quick;
#[cfg(feature = "save")]
pub mod save;
#[cfg(feature = "workflow")]
pub mod workflow;

#[cfg(feature = "audit")]
#[doc(inline)]
pub use lagwise_audit as audit;
#[cfg(feature = "auto")]
#[doc(inline)]
pub use lagwise_auto as auto;
#[cfg(feature = "classical")]
#[doc(inline)]
pub use lagwise_classical as classical;
pub use lagwise_core::*;
#[cfg(feature = "eval")]
#[doc(inline)]
pub use lagwise_eval as eval;
#[cfg(feature = "holidays")]
#[doc(inline)]
pub use lagwise_holidays as holidays;
#[cfg(feature = "io")]
#[doc(inline)]
pub use lagwise_io as io;
#[cfg(feature = "monitor")]
#[doc(inline)]
pub use lagwise_monitor as monitor;
#[cfg(feature = "prepare")]
#[doc(inline)]
pub use lagwise_prepare as prepare;
#[cfg(feature = "reconcile")]
#[doc(inline)]
pub use lagwise_reconcile as reconcile;
#[cfg(feature = "regress")]
#[doc(inline)]
pub use lagwise_regress as regress;
#[cfg(feature = "report")]
#[doc(inline)]
pub use lagwise_report as report;
#[cfg(feature = "strategies")]
#[doc(inline)]
pub use lagwise_strategies as strategies;
#[cfg(feature = "trees")]
#[doc(inline)]
pub use lagwise_trees as trees;
pub use ndarray;
#[cfg(feature = "auto")]
pub use quick::forecast;

/// Lag tables that cannot see the future, and the audit of tables made elsewhere.
#[cfg(feature = "window")]
pub mod window {
    #[doc(inline)]
    pub use lagwise_window::*;

    #[cfg(feature = "audit")]
    pub use crate::audit;
    #[cfg(feature = "prepare")]
    pub use crate::prepare::{Transform, Transformed};
}
