//! The settings of a table-based forecaster, other than its learner.

use std::fmt;

use lagwise_core::jiff::civil::Date;
use lagwise_core::{Error, Panel, Result, Role, Series};
use lagwise_window::{Feature, Transform};
use serde::{Deserialize, Serialize};

/// How a learner of one value is made to forecast many steps.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Strategy {
    /// One model of the next step, fed its own forecasts.
    Recursive,
    /// One model for each step.
    Direct,
    /// One model for all steps, with the step as a feature.
    #[default]
    Pooled,

    /// One model with an output for each step.
    MultiOutput,
    /// One model for each step, fed the forecasts of the steps before it.
    #[serde(rename = "dirrec")]
    DirRec,
}

impl fmt::Display for Strategy {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Recursive => "recursive",
            Self::Direct => "direct",
            Self::Pooled => "pooled",

            Self::MultiOutput => "multi-output",
            Self::DirRec => "dirrec",
        })
    }
}

/// Which series share a model.
#[derive(Debug, Clone, PartialEq, Eq, Default, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Scope {
    /// All of them.
    #[default]
    Global,
    /// Those with the same value of this static covariate.
    Group(String),
    /// None: each has its own.
    Series,
}

impl Scope {
    /// The panel's series by the name of their model, in the order of those names.
    pub(crate) fn partition<'a>(&self, panel: &'a Panel) -> Result<Vec<(String, Vec<Series<'a>>)>> {
        let column = match self {
            Self::Global => return Ok(vec![(String::new(), panel.iter().collect())]),
            Self::Group(name) => Some(panel.covariate(name)?),
            Self::Series => None,
        };
        if let Some(column) = column {
            Error::require(
                column.role() == Role::Static,
                "group",
                column.name(),
                "a static covariate",
            )?;
        }
        let mut parts = std::collections::BTreeMap::<_, Vec<_>>::new();
        for series in panel.iter() {
            let name = column.map_or_else(
                || series.id().to_owned(),
                |column| series.label(column).unwrap_or_default(),
            );
            parts.entry(name).or_default().push(series);
        }
        Ok(parts.into_iter().collect())
    }
}

/// Times whose values say nothing about the series, such as stock-outs. They count as missing,
/// both as targets and as inputs.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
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

impl Mask {
    pub(crate) fn apply(&self, panel: &Panel) -> Result<Panel> {
        match self {
            Self::Column(name) => {
                let column = stepwise_numbers(panel, "mask", name)?;
                Ok(panel.map_target(|series, values| {
                    let flagged = values
                        .iter_mut()
                        .zip(series.covariate(column))
                        .filter(|(_, flag)| flag.abs() > 0.0);
                    flagged.for_each(|(value, _)| *value = f64::NAN);
                }))
            }
            Self::Days { from, to } => {
                Error::require(
                    panel.clock().wall(0).is_some(),
                    "mask",
                    "a range of days",
                    "a column where times are step numbers",
                )?;
                Ok(panel.map_target(|series, values| {
                    let is_masked = |position| {
                        panel
                            .clock()
                            .wall(series.tick(position))
                            .is_some_and(|wall| (from..=to).contains(&&wall.date()))
                    };
                    values
                        .iter_mut()
                        .enumerate()
                        .filter(|(position, _)| is_masked(*position))
                        .for_each(|(_, value)| *value = f64::NAN);
                }))
            }
        }
    }
}

fn stepwise_numbers<'a>(
    panel: &'a Panel,
    setting: &'static str,
    name: &str,
) -> Result<&'a lagwise_core::Covariate> {
    let column = panel.covariate(name)?;
    let is_usable =
        column.levels().is_none() && matches!(column.role(), Role::Known | Role::Observed);
    Error::require(is_usable, setting, name, "a known or observed numeric covariate")
        .map(|()| column)
}

/// Every setting of a [`Tabular`](crate::Tabular) forecaster but its learner, as a file can hold them.
/// That type's methods describe each one.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "kebab-case", deny_unknown_fields)]
#[non_exhaustive]
pub struct Recipe {
    /// How many steps are reached.
    pub strategy: Strategy,
    /// The features; if absent, [`default_features`](crate::default_features).
    pub features: Option<Vec<Feature>>,
    /// Features on top of those.
    pub extra_features: Vec<Feature>,
    /// The target's transforms in order; if there are none, [`default_scale`](crate::default_scale).
    pub transforms: Vec<Transform>,
    /// Which series share a model.
    pub scope: Scope,
    /// The covariate that holds each target's weight.
    pub weights: Option<String>,
    /// The age in steps at which a target's weight is halved.
    pub half_life: Option<f64>,
    /// The power of its origin's scale by which each row is weighed.
    pub weigh_by_scale: Option<f64>,
    /// Times to treat as missing.
    pub masks: Vec<Mask>,
    /// The share of time that is held out for early stopping.
    pub early_stopping: Option<f64>,
    /// About how many rows a table may have.
    pub max_rows: Option<usize>,
    /// The least history that a training row has.
    pub min_history: Option<usize>,
    /// Whether a series that was never negative may get a negative forecast.
    pub allow_negative: bool,
    /// Whether wild values and level shifts stay in the history.
    pub keep_extremes: bool,
}

impl Recipe {
    pub(crate) fn check(&self) -> Result<()> {
        let half_life = self.half_life.unwrap_or(1.0);
        Error::require(half_life > 0.0, "half-life", half_life, "a positive number of steps")?;
        let power = self.weigh_by_scale.unwrap_or(0.0);
        Error::require((0.0..=2.0).contains(&power), "weigh-by-scale", power, "from 0 to 2")?;
        let share = self.early_stopping.unwrap_or(0.5);
        Error::require(share > 0.0 && share < 1.0, "early-stopping", share, "between 0 and 1")?;
        Error::require(self.max_rows != Some(0), "max-rows", 0, "at least 1")
    }

    /// Whether a covariate steers the fit, and so is no default feature.
    pub(crate) fn reserves(&self, name: &str) -> bool {
        self.weights.as_deref() == Some(name)
            || self.masks.iter().any(|mask| matches!(mask, Mask::Column(column) if column == name))
    }
}
