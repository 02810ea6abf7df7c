//! Limits that are declared.

use lagwise_core::{Bounds, Error, Panel, Result, Series, Task};
use serde::{Deserialize, Serialize};

use crate::bounds::bounded;
use crate::{Prepared, Stage};

/// Keeps points and quantiles within fixed limits, in the target's own units.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Limits {
    /// The least value.
    pub min: Option<f64>,
    /// The greatest value.
    pub max: Option<f64>,
}

impl Limits {
    /// No forecast below `min`.
    pub fn at_least(min: f64) -> Self {
        Self { min: Some(min), max: None }
    }

    /// No forecast above `max`.
    pub fn at_most(max: f64) -> Self {
        Self { min: None, max: Some(max) }
    }

    /// No forecast outside this range.
    pub fn between(min: f64, max: f64) -> Self {
        Self { min: Some(min), max: Some(max) }
    }

    /// An error unless the limits are finite and in order.
    pub fn check(self) -> Result<()> {
        for (name, limit) in [("min", self.min), ("max", self.max)] {
            limit.map_or(Ok(()), |limit| {
                Error::require(limit.is_finite(), name, limit, "a finite number")
            })?;
        }
        let Some((min, max)) = self.min.zip(self.max) else { return Ok(()) };
        Error::require(min <= max, "min", min, &format!("at most `max`, which is {max}"))
    }
}

impl Stage for Limits {
    fn prepare(&self, history: &Panel, task: &Task) -> Result<Prepared<'_>> {
        self.check()?;
        Ok(bounded(self, history, task, "its forecast was kept within the limits given"))
    }

    fn bounds(&self, _: Series<'_>, steps: &mut [Bounds]) {
        let limits = Bounds {
            min: self.min.unwrap_or(f64::NEG_INFINITY),
            max: self.max.unwrap_or(f64::INFINITY),
        };
        steps.iter_mut().for_each(|step| *step = step.within(limits));
    }
}
