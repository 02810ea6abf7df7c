//! The settings of the default forecaster.

use lagwise_classical::{Ets, Theta};
use lagwise_core::{AnyModel, Forecaster, Panel, Result, Task};
use lagwise_strategies::{Ensemble, Pooled, Tabular};
use lagwise_window::Feature;
use serde::{Deserialize, Serialize};

use crate::Boosting;

/// How much work is spent on accuracy.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Effort {
    /// Fewer members, rows and trees.
    Fast,
    /// The default.
    #[default]
    Normal,
    /// More members, rows and trees.
    Best,
}

/// The default forecaster.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "kebab-case", deny_unknown_fields)]
pub struct Auto {
    effort: Effort,
    allow_negative: bool,
    extra_features: Vec<Feature>,
}

impl Auto {
    /// Sets how much work is spent on accuracy.
    pub fn effort(self, effort: Effort) -> Self {
        Self { effort, ..self }
    }

    /// Lets a series that was never negative get a negative forecast or bound.
    pub fn allow_negative(self) -> Self {
        Self { allow_negative: true, ..self }
    }

    /// Adds a feature to every member that has a table.
    pub fn feature(mut self, feature: Feature) -> Self {
        self.extra_features.push(feature);
        self
    }
}

impl Forecaster for Auto {
    type Model = AnyModel;

    fn name(&self) -> String {
        "auto".into()
    }

    fn learn(&self, history: &Panel, task: &Task) -> Result<AnyModel> {
        let trees = self
            .extra_features
            .iter()
            .cloned()
            .fold(Pooled::new(Boosting::default()), Tabular::feature);
        let blend = Ensemble::default()
            .with(2.0, trees)
            .with(1.0, Theta::default())
            .with(1.0, Ets::default());
        blend.learn(history, task).map(AnyModel::new)
    }
}
