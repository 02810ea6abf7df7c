//! What a model minimises.

use std::fmt::Debug;
use std::sync::Arc;

use lagwise_regress::{Error, Goal, Result};
use ndarray::ArrayView2;
use serde::{Deserialize, Serialize};

use crate::classes::{CLASS_RULE, is_class};

/// The loss, which decides what a prediction estimates.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Loss {
    /// Squared error: the mean.
    L2,
    /// Absolute error: the median.
    L1,
    /// Squared error up to this distance, in the target's units, and linear beyond it.
    Huber(f64),
    /// Pinball loss: the quantile at this level.
    Quantile(f64),
    /// One output for each of these rising levels. The predictions never cross.
    Quantiles(Vec<f64>),
    /// The mean of counts, through a logarithm.
    Poisson,
    /// The mean of amounts with exact zeros, through a logarithm. The variance power is at least 1
    /// (which is Poisson) and below 2.
    Tweedie(f64),
    /// The probability of class 1, from targets that are 0 or 1, or shares between them.
    Logistic,
    /// One probability for each class, from targets that number the classes from 0.
    Softmax,
    /// See [`Loss::custom`]. Settings that hold one cannot be serialised; their models can.
    #[serde(skip)]
    Custom(Arc<dyn Objective>),
}

/// A loss of your own, for boosting. Weights are applied for you.
///
/// Under a forecasting strategy, targets and predictions are centred and scaled at each origin, so
/// they may be negative. For a loss in the data's own units, choose `Scale::None` there.
pub trait Objective: Debug + Send + Sync {
    /// The loss of one row, which early stopping averages.
    fn loss(&self, target: f64, prediction: f64) -> f64;

    /// The loss's first and second derivative in the prediction. The second's sign is ignored.
    /// For a loss with no curvature, such as absolute error, return 1 in its place.
    fn derivatives(&self, target: f64, prediction: f64) -> (f64, f64);

    /// The prediction before any tree; by default, the mean.
    fn start(&self, targets: &[f64], weights: Option<&[f64]>) -> f64 {
        crate::math::mean(targets, weights)
    }
}

impl PartialEq for dyn Objective {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::addr_eq(self, other)
    }
}

impl Loss {
    /// A loss of your own.
    pub fn custom(objective: impl Objective + 'static) -> Self {
        Self::Custom(Arc::new(objective))
    }

    /// The loss that was set, or else the one that estimates `goal`.
    pub(crate) fn or_goal(loss: &Option<Self>, goal: Goal) -> &Self {
        loss.as_ref().unwrap_or(if goal == Goal::Median { &Self::L1 } else { &Self::L2 })
    }

    /// The levels of a loss that estimates quantiles; empty for the others.
    pub(crate) fn levels(&self) -> &[f64] {
        match self {
            Self::L1 => &[0.5],
            Self::Quantile(level) => std::slice::from_ref(level),
            Self::Quantiles(levels) => levels,
            _ => &[],
        }
    }

    pub(crate) fn has_log_link(&self) -> bool {
        matches!(self, Self::Poisson | Self::Tweedie(_))
    }

    pub(crate) fn is_for_classes(&self) -> bool {
        matches!(self, Self::Logistic | Self::Softmax)
    }

    /// Refuses a target of positive weight for which the loss is not defined.
    pub(crate) fn check_targets(
        &self,
        values: ArrayView2<'_, f64>,
        weights: Option<&[f64]>,
    ) -> Result<()> {
        if self.is_for_classes() {
            Error::same_size("target a row for classes", 1, values.ncols())?;
        }
        let (is_allowed, rule): (fn(f64) -> bool, _) = match self {
            Self::Poisson | Self::Tweedie(_) => {
                (|value| value >= 0.0, "zero or more under a Poisson or Tweedie loss")
            }
            Self::Logistic => {
                (|value| (0.0..=1.0).contains(&value), "from 0 to 1 under a logistic loss")
            }
            Self::Softmax => (is_class, CLASS_RULE),
            _ => return Ok(()),
        };
        let is_refused = |&((row, _), &value): &((usize, usize), &f64)| {
            !is_allowed(value) && weights.is_none_or(|weights| weights[row] > 0.0)
        };
        values.indexed_iter().find(is_refused).map_or(Ok(()), |((row, _), &value)| {
            Err(Error::Value { what: "target", row, value, rule })
        })
    }

    pub(crate) fn check(&self) -> Result<()> {
        match *self {
            Self::Huber(distance) => Error::require(distance > 0.0, "huber", distance, "above 0"),
            Self::Tweedie(power) => {
                let rule = "at least 1 and below 2";
                Error::require((1.0..2.0).contains(&power), "tweedie", power, rule)
            }
            Self::Quantile(_) | Self::Quantiles(_) => check_levels(self.levels()),
            _ => Ok(()),
        }
    }
}

pub(crate) fn check_levels(levels: &[f64]) -> Result<()> {
    let valid = !levels.is_empty()
        && levels.is_sorted_by(|lower, higher| lower < higher)
        && levels.iter().all(|&level| level > 0.0 && level < 1.0);
    Error::require(valid, "quantiles", format_args!("{levels:?}"), "rising levels between 0 and 1")
}
