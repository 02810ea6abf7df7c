//! Series that arrive point by point: anomalies, changes, and forecasts that are always current.
//!
//! A [`Monitor`] judges each value from the earlier ones of its series. It needs no history to
//! start, or can follow any fitted forecaster. For a history that is already whole, there is [`changes`].
//!
//! ```
//! use lagwise_core::Clock;
//! use lagwise_monitor::{Monitor, Status};
//!
//! let monitor = Monitor::builder().seasons([7]).rate(0.001).build(Clock::steps())?;
//! let usual = |day: i64| [50.0, 52.0, 51.0, 55.0, 60.0, 80.0, 75.0][day as usize % 7] + (day * day % 5) as f64;
//! for day in 0..100 {
//!     monitor.push("orders", day, usual(day))?;
//! }
//! let verdict = monitor.push("orders", 100, 140.0)?;
//! assert!(verdict.status == Status::Spike && verdict.high < 70.0);
//! assert!((monitor.forecast("orders", 1)?.points()[0] - usual(101)).abs() < 5.0);
//! # Ok::<(), lagwise_core::Error>(())
//! ```

mod cursor;
mod follower;
mod judge;
mod monitor;
mod past;
mod saved;
mod settings;
mod smoother;
mod track;
mod verdict;

pub use monitor::Monitor;
pub use past::{Change, ChangeKind, changes};
pub use settings::Settings;
pub use verdict::{Status, Verdict};
