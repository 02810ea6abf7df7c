//! Public holidays by country and region, from a table inside the crate.
//!
//! ```
//! use jiff::civil::date;
//! use lagwise_holidays::Calendar;
//!
//! let england = Calendar::new("GB-ENG")?;
//! let days = england.between(date(2022, 12, 1), date(2022, 12, 31))?;
//! let days: Vec<_> = days.iter().map(|day| (day.date.day(), day.name, day.observed)).collect();
//! assert_eq!(days, [(25, "Christmas Day", false), (26, "Boxing Day", false), (27, "Christmas Day", true)]);
//! # Ok::<(), lagwise_holidays::Error>(())
//! ```
//!
//! The table is generated from Python's [holidays](https://github.com/vacanza/holidays) package.

mod calendar;
mod error;
mod rule;
mod table;

pub use calendar::{Calendar, Holiday, countries};
pub use error::Error;
