//! The settings of a table-based forecaster, other than its learner.

use std::fmt;

use lagwise_core::limits::SAMPLE_SERIES;
use lagwise_core::{Error, Learning, Panel, Result, Role, Series};
use lagwise_prepare::{AnyStage, Mask, Stages, Transform};
use lagwise_window::{Feature, Scale};
use serde::{Deserialize, Serialize};

use crate::Rows;
use crate::plan::USUAL_ROWS;

/// How a learner of one value is made to forecast many steps.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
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
    /// Direct, which suits a linear learner, unless the features are the default ones and values
    /// times steps exceed a million: then recursive, which has one table and not one a step.
    DirectOrRecursive,
}

impl fmt::Display for Strategy {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Recursive => "recursive",
            Self::Direct => "direct",
            Self::Pooled => "pooled",
            Self::MultiOutput => "multi-output",
            Self::DirRec => "dirrec",
            Self::DirectOrRecursive => "direct-or-recursive",
        })
    }
}

/// Which series share a model.
#[derive(Debug, Clone, PartialEq, Eq, Default, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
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

/// Every setting of a [`Tabular`](crate::Tabular) forecaster but its learner, as a file holds them.
/// That type's methods describe each one.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(default, rename_all = "kebab-case", deny_unknown_fields)]
pub struct Recipe {
    pub(crate) strategy: Strategy,
    pub(crate) stages: Stages,
    pub(crate) transforms: Vec<Transform>,
    pub(crate) scope: Scope,
    pub(crate) weights: Option<String>,
    pub(crate) half_life: Option<f64>,
    pub(crate) weigh_by_scale: Option<f64>,
    pub(crate) early_stopping: Option<f64>,
    pub(crate) rows: Rows,
    /// The features, unless they are the default ones.
    pub features: Option<Vec<Feature>>,
    /// Features on top of those.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub extra_features: Vec<Feature>,
}

impl Default for Recipe {
    fn default() -> Self {
        Self {
            strategy: Strategy::default(),
            stages: Stages::standard(),
            transforms: Vec::new(),
            scope: Scope::default(),
            weights: None,
            half_life: None,
            weigh_by_scale: None,
            early_stopping: None,
            rows: Rows::default(),
            features: None,
            extra_features: Vec::new(),
        }
    }
}

impl Recipe {
    pub(crate) fn check(&self) -> Result<()> {
        let half_life = self.half_life.unwrap_or(1.0);
        Error::require(half_life > 0.0, "half-life", half_life, "a positive number of steps")?;
        let power = self.weigh_by_scale.unwrap_or(0.0);
        Error::require((0.0..=2.0).contains(&power), "weigh-by-scale", power, "from 0 to 2")?;
        let share = self.early_stopping.unwrap_or(0.5);
        Error::require(share > 0.0 && share < 1.0, "early-stopping", share, "between 0 and 1")?;
        Error::require(self.rows.max != Some(0), "max-rows", 0, "at least 1")
    }

    /// A table with more rows than usual draws them from as many more series.
    pub(crate) fn learning(&self) -> Learning {
        let mut features = self.features.iter().flatten().chain(&self.extra_features);
        if self.scope != Scope::Global || features.any(Feature::needs_all_series) {
            return Learning::Whole;
        }
        let series = self.rows.max.unwrap_or(0) / (USUAL_ROWS / SAMPLE_SERIES);
        Learning::Sample(series).max(Learning::SAMPLE)
    }

    /// Whether a covariate steers the fit, and so is no default feature.
    pub(crate) fn reserves(&self, name: &str) -> bool {
        let mask = Mask::Column(name.to_owned());
        self.weights.as_deref() == Some(name)
            || self.stages.iter().any(|stage| stage.downcast_ref() == Some(&mask))
    }

    /// The transforms of whole series, and the scaling at each origin if one was chosen.
    pub(crate) fn split_transforms(&self) -> (&[Transform], Option<Scale>) {
        match self.transforms.split_last() {
            None => (&[], None),
            Some((Transform::Scale(scale), earlier)) => (earlier, Some(*scale)),
            Some(_) => (&self.transforms, Some(Scale::None)),
        }
    }

    /// The stages, and then the transforms of whole series.
    pub(crate) fn chain(&self) -> Stages {
        let transforms = self.split_transforms().0.iter().copied().map(AnyStage::from);
        let features = self.features.iter().flatten().chain(&self.extra_features);
        self.stages.clone().with_events_of(features).iter().cloned().chain(transforms).collect()
    }

    pub(crate) fn reach(&self, horizon: usize) -> usize {
        if self.strategy == Strategy::Recursive { 1 } else { horizon }
    }
}
