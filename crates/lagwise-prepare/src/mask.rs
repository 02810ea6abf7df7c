//! Times that count as missing.

use lagwise_core::jiff::civil::Date;
use lagwise_core::{Error, Panel, Result, Role, Series, Task};
use serde::{Deserialize, Serialize};

use crate::{Prepared, Stage};

/// Times whose values say nothing about the series, such as stock-outs. They count as missing,
/// both as targets and as inputs.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
#[non_exhaustive]
pub enum Mask {
    /// Wherever this numeric covariate is not zero.
    Column(String),
    /// These days, in every series.
    Days {
        /// The first day.
        from: Date,
        /// The last day.
        to: Date,
    },
}

impl Stage for Mask {
    fn prepare(&self, history: &Panel, _: &Task) -> Result<Prepared<'_>> {
        let mask = |is_masked: &(dyn Fn(Series<'_>, usize) -> bool + Sync)| {
            Prepared::new(history.map_target(|series, values| {
                let masked = values.iter_mut().enumerate().filter(|(at, _)| is_masked(series, *at));
                masked.for_each(|(_, value)| *value = f64::NAN);
            }))
        };
        match self {
            Self::Column(name) => {
                let column = history.covariate(name)?;
                let is_usable = column.levels().is_none()
                    && matches!(column.role(), Role::Known | Role::Observed);
                Error::require(is_usable, "mask", name, "a known or observed numeric covariate")?;
                Ok(mask(&|series, at| series.covariate(column)[at].abs() > 0.0))
            }
            Self::Days { from, to } => {
                let (clock, rule) = (history.clock(), "a column where times are step numbers");
                Error::require(clock.wall(0).is_some(), "mask", "a range of days", rule)?;
                Ok(mask(&|series, at| {
                    clock
                        .wall(series.tick(at))
                        .is_some_and(|wall| (*from..=*to).contains(&wall.date()))
                }))
            }
        }
    }
}
