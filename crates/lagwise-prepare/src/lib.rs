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
mod cleaning;
mod cold_start;
mod covariates;
mod mask;
mod stage;
mod staged;
mod transform;

pub use any::{AnyStage, register_stage};
pub use bounds::{Clamp, Floor};
pub use chain::Stages;
pub use cleaning::{Shifts, Spikes};
pub use cold_start::ColdStart;
pub use covariates::NetOfKnown;
pub use mask::Mask;
pub use stage::{LearnRest, Prepared, Stage};
pub use staged::{Staged, StagedModel, Transformed, WithStage};
#[doc(hidden)]
pub use transform::FittedTransform;
pub use transform::Transform;
