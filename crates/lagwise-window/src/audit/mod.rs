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
//! let findings = lagwise_window::audit::table(&Panel::new(Clock::steps(), [series])?, 1)?;
//! assert_eq!(findings.len(), 1);
//! assert_eq!(findings[0].to_string(), "recent: rolling mean of 3 that includes the target");
//! # Ok::<(), lagwise_core::Error>(())
//! ```

mod columns;
mod dropped;
mod encoding;
mod filter;
mod mixes;
mod numbers;
mod perturb;
mod pull;
mod running;
mod scaling;
mod screen;
mod shape;
mod verify;
mod view;

use std::fmt;

pub use columns::table;
pub use perturb::code;

/// A column that sees the future. It displays as `column: cause`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Finding {
    /// The column's name.
    pub column: String,
    /// How it does, such as `"rolling mean of 7 that includes the target"`.
    pub cause: String,
}

impl fmt::Display for Finding {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}: {}", self.column, self.cause)
    }
}

fn steps(count: impl Into<i128>) -> String {
    match count.into() {
        1 => "1 step".into(),
        count => format!("{count} steps"),
    }
}
