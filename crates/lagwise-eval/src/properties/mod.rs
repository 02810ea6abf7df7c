//! The seven properties that every forecaster must have, as a suite to run on your own.
//!
//! ```
//! use lagwise_core::{Forecast, Forecaster, Model, Panel, Result, Task};
//! use lagwise_eval::properties::{Properties, Property};
//!
//! /// Forecasts 1, whatever the unit of the data.
//! struct One;
//!
//! impl Forecaster for One {
//!     type Model = One;
//!     fn name(&self) -> String {
//!         "one".into()
//!     }
//!     fn learn(&self, _: &Panel, _: &Task) -> Result<One> {
//!         Ok(One)
//!     }
//! }
//!
//! impl Model for One {
//!     fn forecast(&self, history: &Panel, task: &Task) -> Result<Forecast> {
//!         Forecast::from_points(history, task.horizon, vec![1.0; history.len() * task.horizon])
//!     }
//! }
//!
//! let failure = Properties::default().skip(Property::Saving).check(&One).unwrap_err();
//! assert_eq!(failure.property, Property::Scale);
//! ```

mod checks;
mod sample;

use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};

use lagwise_core::{Forecaster, Panel, Task};

use checks::{Trial, Verdict};

/// Checks a forecaster with the default [`Properties`].
pub fn check(forecaster: &impl Forecaster) -> Result<(), Failure> {
    Properties::default().check(forecaster)
}

/// One of the seven properties.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Property {
    /// Nothing after an origin, other than known covariates, changes a forecast made at it.
    NoLeak,
    /// The number of threads changes no bit. Row and series order cannot: a panel sorts them.
    Determinism,
    /// A backtest fold equals fitting by hand, and `update` equals running over the longer history.
    Replay,
    /// A saved and loaded model predicts the same bits. Its type must be
    /// [registered](lagwise_core::register_model).
    Saving,
    /// Multiplying the target by 2^30 or 2^-30 multiplies the forecast likewise.
    Scale,
    /// Asking for fewer steps or series changes none of those that are left.
    Prefix,
    /// Finite input gives finite output, or an error that names the series, and never a panic.
    /// One awkward series does not sink a panel.
    Finite,
}

impl fmt::Display for Property {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::NoLeak => "the future changes no forecast",
            Self::Determinism => "threads change no bit",
            Self::Replay => "backtests and updates equal the same done by hand",
            Self::Saving => "a loaded model predicts the same",
            Self::Scale => "the forecast scales with the target",
            Self::Prefix => "asking for less changes nothing",
            Self::Finite => "finite input gives finite output or a clear error",
        })
    }
}

/// The first property that a forecaster was found to lack.
#[derive(Debug, Clone, thiserror::Error)]
#[error("{forecaster} breaks the property that {property}: {detail}")]
pub struct Failure {
    /// The forecaster's name.
    pub forecaster: String,
    /// The property.
    pub property: Property,
    /// What was tried, and the series, time and values where it showed.
    pub detail: String,
}

/// The settings of the suite. It takes about ten fits to a panel of some 400 values.
///
/// That panel is daily, with trends, a weekly season, gaps and mixed lengths, and with a short, a
/// constant, an intermittent and an all-zero series. Its covariates are `group` (static categories),
/// `size` (static), `price` (known), `promo` (known categories), `weather` (observed) and `outlook` (issued).
#[derive(Debug, Clone)]
#[must_use]
pub struct Properties {
    task: Task,
    panel: Option<Panel>,
    seed: u64,
    tolerance: f64,
    sign: sample::Sign,
    skipped: Vec<Property>,
}

impl Default for Properties {
    fn default() -> Self {
        Self {
            task: Task::horizon(4).quantiles([0.1, 0.5, 0.9]),
            panel: None,
            seed: 0,
            tolerance: 1e-6,
            sign: sample::Sign::Any,
            skipped: Vec::new(),
        }
    }
}

impl Properties {
    /// Sets the task; by default 4 steps with the quantiles 0.1, 0.5 and 0.9.
    pub fn task(self, task: Task) -> Self {
        Self { task, ..self }
    }

    /// Uses this panel, for a forecaster that needs other columns or longer series. Its last two
    /// horizons serve as the future.
    pub fn panel(self, panel: Panel) -> Self {
        Self { panel: Some(panel), ..self }
    }

    /// Sets the seed of the generated values.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Sets the relative tolerance of [`Property::Scale`]: 1e-6 by default, and 1e-2 suits a logarithm.
    pub fn tolerance(self, tolerance: f64) -> Self {
        Self { tolerance, ..self }
    }

    /// Generates no value below zero.
    pub fn non_negative(self) -> Self {
        Self { sign: sample::Sign::NonNegative, ..self }
    }

    /// Generates only values above zero.
    pub fn positive(self) -> Self {
        Self { sign: sample::Sign::Positive, ..self }
    }

    /// Leaves a property out.
    pub fn skip(mut self, property: Property) -> Self {
        self.skipped.push(property);
        self
    }

    /// Runs the suite.
    pub fn check<F: Forecaster>(&self, forecaster: &F) -> Result<(), Failure> {
        let fail = |property, detail| Failure { forecaster: forecaster.name(), property, detail };
        let trial = unwound(|| Trial::new(self, forecaster))
            .map_err(|detail| fail(Property::Finite, detail))?;
        let checks: [(Property, &dyn Fn() -> Verdict); 7] = [
            (Property::Determinism, &|| trial.determinism()),
            (Property::NoLeak, &|| trial.no_leak()),
            (Property::Replay, &|| trial.replay()),
            (Property::Saving, &|| trial.saving()),
            (Property::Scale, &|| trial.scale()),
            (Property::Prefix, &|| trial.prefix()),
            (Property::Finite, &|| trial.finite()),
        ];
        checks.into_iter().filter(|(property, _)| !self.skipped.contains(property)).try_for_each(
            |(property, check)| unwound(check).map_err(|detail| fail(property, detail)),
        )
    }
}

/// Runs `work`, and gives its error or panic as text.
fn unwound<T>(work: impl FnOnce() -> Verdict<T>) -> Result<T, String> {
    let outcome = catch_unwind(AssertUnwindSafe(work)).map_err(|panic| {
        let literal = panic.downcast_ref::<&str>().copied();
        let message = literal.or(panic.downcast_ref::<String>().map(String::as_str));
        format!("it panicked: {}", message.unwrap_or("no message"))
    })?;
    outcome.map_err(|error| error.to_string())
}
