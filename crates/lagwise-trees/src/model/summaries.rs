//! What every model offers beside its predictions.

use super::{Ensemble, Split};

/// The methods that every model with an `ensemble` offers.
macro_rules! summaries {
    () => {
        /// The number of trees, over all outputs.
        pub fn trees(&self) -> usize {
            self.ensemble.trees().len()
        }

        /// Each row's probability of each class, as rows by classes; an error unless the model is
        /// a classifier.
        pub fn predict_probabilities<'a>(
            &self,
            matrix: impl Into<Matrix<'a>>,
        ) -> Result<Array2<f64>> {
            let rule = "logistic or softmax to predict probabilities";
            $crate::Error::require(self.classes().is_some(), "loss", "for regression", rule)?;
            self.predict_outputs(matrix.into()).map($crate::classes::probabilities)
        }

        /// For each column, the total gain of the splits on it: under L2, the fall in squared error.
        pub fn gain_importance(&self) -> Vec<f64> {
            self.ensemble.importance(|split| split.gain)
        }

        /// For each column, the number of splits on it.
        pub fn split_importance(&self) -> Vec<usize> {
            self.ensemble.importance(|_| 1)
        }
    };
}
pub(crate) use summaries;

impl Ensemble {
    /// For each column, the sum of `measure` over the splits on it.
    pub(crate) fn importance<T: Clone + Default + std::ops::AddAssign>(
        &self,
        measure: impl Fn(&Split) -> T,
    ) -> Vec<T> {
        let mut totals = vec![T::default(); self.columns()];
        for split in self.trees.iter().flat_map(|tree| &tree.splits) {
            totals[self.readings.column(split.column as usize)] += measure(split);
        }
        totals
    }
}
