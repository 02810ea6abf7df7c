//! Stages: what is done to a history before a model sees it, and undone on the forecast.
//!
//! A [`Stage`] wraps any forecaster. It learns inside `fit`, and leaves a note where it acts.
//!
//! ```
//! use lagwise_classical::Drift;
//! use lagwise_core::{Forecaster, NoteKind, Panel, Task};
//! use lagwise_prepare::{Floor, WithStage};
//!
//! let falling = Panel::from_values([9.0, 6.0, 3.0])?;
//! let forecast = Drift.with(Floor).fit(&falling, &Task::horizon(2))?.predict()?;
//! assert_eq!(forecast.points(), [0.0, 0.0]);
//! assert_eq!(forecast.notes()[0].kind, NoteKind::Bounded);
//! # Ok::<(), lagwise_core::Error>(())
//! ```

mod any;
mod bounds;
mod chain;
mod cold_start;
mod course;
mod covariates;
mod directions;
mod effect;
mod extra_season;
mod interventions;
mod limits;
mod mask;
mod observed;
mod response;
mod robust;
mod special_days;
mod stage;
mod staged;
mod transform;
mod trend;

pub use any::{AnyStage, register_stage};
pub use bounds::{Clamp, Floor};
pub use chain::Stages;
pub use cold_start::ColdStart;
pub use covariates::NetOfKnown;
pub use directions::Directions;
pub use extra_season::ExtraSeason;
pub use interventions::{Interventions, Verdict};
pub use limits::Limits;
pub use mask::Mask;
pub use observed::ObservedLimits;
pub use response::ResponseCurves;
pub use special_days::SpecialDays;
pub use stage::{LearnRest, Prepared, Stage};
pub use staged::{Staged, StagedModel, Transformed, WithStage};
#[doc(hidden)]
pub use transform::FittedTransform;
pub use transform::Transform;
pub use trend::Trend;

/// Lets a model with stages be saved and loaded.
#[inline] // so that only the crate that calls it compiles the decoders
pub fn register_models() {
    lagwise_core::register_model::<StagedModel>("staged");
}
