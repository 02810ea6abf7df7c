//! A fitted boosting model.

use std::fmt;

use lagwise_regress::{Matrix, Predictor, Result};
use ndarray::Array2;
use serde::{Deserialize, Serialize};

use crate::model::{Ensemble, summaries};
use crate::{Loss, math};

/// What turns a sum of trees into a prediction.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Link {
    Identity,
    Exp,
    /// LightGBM's `reg_sqrt`.
    SignedSquare,
    /// Sorts the outputs, so that quantiles never cross.
    Sorted,
    Logistic,
    Softmax,
}

impl fmt::Display for Link {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Identity => "a plain sum of trees",
            Self::Exp => "a mean through a logarithm, as Poisson and Tweedie do",
            Self::SignedSquare => "a square root",
            Self::Sorted => "several quantiles",
            Self::Logistic => "a logistic probability",
            Self::Softmax => "softmax probabilities",
        })
    }
}

impl Link {
    pub(super) fn of(loss: &Loss) -> Self {
        match loss {
            Loss::Quantiles(_) => Self::Sorted,
            Loss::Logistic => Self::Logistic,
            Loss::Softmax => Self::Softmax,
            _ if loss.has_log_link() => Self::Exp,
            _ => Self::Identity,
        }
    }

    #[inline]
    fn apply(self, sums: &mut [f64]) {
        match self {
            Self::Identity => {}
            Self::Exp => sums
                .iter_mut()
                .for_each(|sum| *sum = if *sum > -708.0 { math::exp(*sum) } else { 0.0 }),
            Self::SignedSquare => sums.iter_mut().for_each(|sum| *sum *= sum.abs()),
            Self::Sorted => sums.sort_unstable_by(f64::total_cmp),
            Self::Logistic => sums.iter_mut().for_each(|sum| *sum = math::logistic(*sum)),
            Self::Softmax => {
                let top = sums.iter().copied().fold(f64::MIN, f64::max);
                sums.iter_mut().for_each(|sum| *sum = math::exp(*sum - top));
                let total: f64 = sums.iter().sum();
                sums.iter_mut().for_each(|sum| *sum /= total);
            }
        }
    }
}

/// A fitted [`Gbm`](crate::Gbm), or a model imported from LightGBM.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct GbmModel {
    pub(crate) ensemble: Ensemble,
    pub(crate) link: Link,
}

impl GbmModel {
    /// Predicts one row of a one-output model, without allocating.
    pub fn predict_row<T: Copy + Into<f64>>(&self, row: &[T]) -> Result<f64> {
        let mut output = [0.0];
        self.predict_row_into(row, &mut output).map(|()| output[0])
    }

    /// Predicts every output of one row, without allocating.
    pub fn predict_row_into<T: Copy + Into<f64>>(
        &self,
        row: &[T],
        outputs: &mut [f64],
    ) -> Result<()> {
        self.ensemble.sum_row(row, outputs).map(|()| self.link.apply(outputs))
    }

    summaries!();

    /// The number of classes, if the model is a classifier.
    pub fn classes(&self) -> Option<usize> {
        matches!(self.link, Link::Logistic | Link::Softmax).then(|| self.ensemble.outputs().max(2))
    }

    /// The most trees that any one output or class has.
    pub fn rounds(&self) -> usize {
        self.ensemble.trees_by_output().iter().map(Vec::len).max().unwrap_or(0)
    }

    /// The model as it was after so many `rounds`: the first trees of each output or class.
    pub fn first(&self, rounds: usize) -> Self {
        Self { ensemble: self.ensemble.first(rounds), link: self.link }
    }

    /// Exact SHAP values. For each output, a row has every column's contribution and then the
    /// expected value. They add up to the prediction: to its logarithm under Poisson or Tweedie,
    /// to the log-odds of class 1 under a logistic loss, to each class's score under softmax, and to
    /// its value before sorting for several quantiles. Linear leaves are refused.
    pub fn shap<'a>(&self, matrix: impl Into<Matrix<'a>>) -> Result<Array2<f64>> {
        self.ensemble.shap(matrix.into())
    }
}

impl Predictor for GbmModel {
    fn predict_outputs(&self, matrix: Matrix<'_>) -> Result<Array2<f64>> {
        self.ensemble.sum(matrix, &|sums| self.link.apply(sums))
    }

    fn importance(&self) -> Option<Vec<f64>> {
        Some(self.gain_importance())
    }
}
