//! Finding features that see the future, in code and in a finished table.
//!
//! [`code`] proves a leak by changing the future and watching a feature move. [`table`] has only
//! the numbers, and works out which function of the target each column is.
//!
//! ```
//! use lagwise_core::{Clock, NewSeries, Panel, Role};
//!
//! let sales: Vec<f64> = (0..60).map(|day| f64::from(day * day * day % 101)).collect();
//! let mean_of_3 = |end: usize| sales[end.saturating_sub(3)..end].iter().sum::<f64>() / 3.0;
//! let series = NewSeries::new("shop", 1, sales.clone())
//!     .numbers("before", Role::Observed, Vec::from_iter((0..60).map(mean_of_3)))
//!     .numbers("recent", Role::Observed, Vec::from_iter((1..61).map(mean_of_3)));
//!
//! let findings = lagwise_audit::table(&Panel::new(Clock::steps(), [series])?, 1)?;
//! assert_eq!(findings.len(), 1);
//! assert_eq!(findings[0].to_string(), "recent: rolling mean of 3 that includes the target");
//! # Ok::<(), lagwise_core::Error>(())
//! ```

mod columns;
mod dropped;
mod encoding;
mod expanding_median;
mod filter;
mod finding;
mod mixes;
mod numbers;
mod perturb;
mod running;
mod scaling;
mod screen;
mod shape;
mod verify;
mod view;

pub use columns::table;
pub use finding::Finding;
pub use perturb::code;
