//! SVG plots, and an HTML report of a forecast or a backtest.
//!
//! A [`Plot`], a [`Grid`] and a [`Report`] each display as the text of their file.
//!
//! ```
//! use lagwise_core::{Forecast, Panel};
//! use lagwise_report::{Plot, Report};
//!
//! let history = Panel::from_values([3.0, 5.0, 4.0, 6.0])?;
//! let forecast = Forecast::from_points(&history, 2, vec![5.5, 6.0])?;
//!
//! let svg = Plot::forecast(history.series(0), &forecast).to_string();
//! assert!(svg.starts_with("<svg"));
//! let html = Report::new(&history).forecast(&forecast).to_string();
//! assert!(html.starts_with("<!doctype html>"));
//! # Ok::<(), lagwise_core::Error>(())
//! ```

mod charts;
mod plot;
mod report;
mod text;

pub use plot::{Grid, Plot};
pub use report::{AlarmReport, Judged, Report};
