//! Panels of time series, and the traits that forecast them.
//!
//! A [`Panel`] holds series on one regular [`Clock`]. A [`Forecaster`] is settings; it learns a
//! [`Model`], which is parameters; and a [`Fitted`] pairs that model with a history, to predict,
//! update and save. A forecaster of your own needs two small implementations:
//!
//! ```
//! use lagwise_core::{Forecast, Forecaster, Model, Panel, Result, Task};
//!
//! /// Forecasts each series' highest value.
//! struct Peak;
//!
//! impl Forecaster for Peak {
//!     type Model = Peak;
//!     fn name(&self) -> String {
//!         "peak".into()
//!     }
//!     fn learn(&self, _: &Panel, _: &Task) -> Result<Peak> {
//!         Ok(Peak)
//!     }
//! }
//!
//! impl Model for Peak {
//!     fn forecast(&self, history: &Panel, task: &Task) -> Result<Forecast> {
//!         Forecast::per_series(history, task, |series, slots| {
//!             slots.point.fill(series.values().iter().copied().fold(f64::NAN, f64::max));
//!             Ok(())
//!         })
//!     }
//! }
//!
//! let panel = Panel::from_values([3.0, 9.0, 4.0])?;
//! assert_eq!(Peak.fit(&panel, &Task::horizon(2))?.predict()?.points(), [9.0, 9.0]);
//! # Ok::<(), lagwise_core::Error>(())
//! ```

mod calibration;
mod clock;
mod closed;
mod description;
mod erased;
mod error;
mod fitted;
mod forecast;
mod forecaster;
mod future;
pub mod limits;
mod live;
mod note;
mod number;
mod output;
mod panel;
mod parts;
mod ragged;
mod registry;
pub mod season;
mod shape;
mod stats;
mod task;
mod time;
mod zone;

pub use self::time::{Time, TimeLike};
pub use calibration::{Calibration, Paths};
pub use clock::{Clock, Unit};
pub use description::Description;
pub use erased::{AnyForecaster, AnyModel, register_model};
pub use error::{Error, ErrorKind, Result};
pub use fitted::Fitted;
pub use forecast::{Forecast, ForecastRow, SeriesForecast, Slots};
pub use forecaster::{Bounds, Explanation, Forecaster, Learning, Member, Model};
pub use future::Future;
pub use jiff;
pub use note::{Note, NoteKind};
pub use number::Number;
pub use panel::{Alignment, Covariate, NewSeries, Panel, Role, Series, Version};
pub use parts::Parts;
pub use ragged::Ragged;
pub use task::{Point, Progress, Task};
pub use zone::Zone;

/// What lagwise's other crates share. It may change in any release.
#[doc(hidden)]
pub mod internal {
    pub use lagwise_regress::parallel;
    pub use lagwise_regress::sort::Sort;

    pub use crate::calibration::Holdout;
    pub use crate::closed::closed_phases;
    pub use crate::erased::register_migration;
    pub use crate::fitted::Whole;
    pub use crate::forecast::quantile_at;
    pub use crate::forecaster::Benchmark;
    pub use crate::live::{Cut, usual_max_gap};
    pub use crate::note::Digest;
    pub use crate::output::{discard_drafts, write_whole};
    pub use crate::panel::{Checkpoint, Draw};
    pub use crate::registry::{Codec, Registry};
    pub use crate::shape::Shape;
    pub use crate::stats::{mean, slope, trimmed_mean};
}
