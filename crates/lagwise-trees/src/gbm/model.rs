//! A fitted boosting model.

use lagwise_regress::{Matrix, Predictor, Result};
use ndarray::Array2;
use serde::{Deserialize, Serialize};

use crate::math;
use crate::model::{Ensemble, summaries};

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
}

impl Link {
    #[inline]
    fn apply(self, sums: &mut [f64]) {
        match self {
            Self::Identity => {}
            Self::Exp => sums
                .iter_mut()
                .for_each(|sum| *sum = if *sum > -708.0 { math::exp(*sum) } else { 0.0 }),
            Self::SignedSquare => sums.iter_mut().for_each(|sum| *sum *= sum.abs()),
            Self::Sorted => sums.sort_unstable_by(f64::total_cmp),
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

    /// Exact SHAP values. For each output, a row has every column's contribution and then the
    /// expected value. They add up to the prediction: to its logarithm under Poisson or Tweedie,
    /// and to its value before sorting for several quantiles. Linear leaves are refused.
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
