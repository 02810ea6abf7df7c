//! A fitted forest.

use lagwise_regress::{Error, Matrix, Predictor, Result};
use ndarray::Array2;
use serde::{Deserialize, Serialize};

use crate::loss::check_levels;
use crate::model::{Ensemble, Tree, summaries};
use crate::quantile::quantile;

/// A fitted [`ExtraTrees`](crate::ExtraTrees) or [`RandomForest`](crate::RandomForest).
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(try_from = "Unchecked")]
pub struct ForestModel {
    pub(crate) ensemble: Ensemble,
    /// The quantiles to predict; the mean if there are none.
    pub(crate) levels: Vec<f64>,
    pub(super) kept: Option<Kept>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(super) is_classifier: bool,
}

/// The training targets, and which of them are in which leaf.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Kept {
    /// Rows by outputs.
    pub(super) targets: Vec<f64>,
    /// One a tree.
    pub(super) members: Vec<Members>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Members {
    /// Where each leaf starts in the other two lists, and where the last ends.
    pub(super) bounds: Vec<u32>,
    pub(super) places: Vec<u32>,
    /// Each row's part of its leaf's weight, out of [`WHOLE`](Self::WHOLE).
    pub(super) shares: Vec<u32>,
}

impl Members {
    /// Divisible by every number up to 22, so that shares of small leaves are exact.
    pub(super) const WHOLE: f64 = 3_724_680_960.0;
}

impl ForestModel {
    /// Predicts one row of a one-output model.
    pub fn predict_row<T: Copy + Into<f64>>(&self, row: &[T]) -> Result<f64> {
        Ok(self
            .predict(&Array2::from_shape_fn((1, row.len()), |(_, column)| row[column].into()))?[0])
    }

    /// Quantiles of the training targets that share a row's leaves (Meinshausen, 2006). A row has
    /// every level of its first target, then of its second, and so on.
    ///
    /// The forest must have been fitted for a median or quantiles, or with `keep_targets`.
    pub fn predict_quantiles<'a>(
        &self,
        matrix: impl Into<Matrix<'a>>,
        levels: &[f64],
    ) -> Result<Array2<f64>> {
        self.quantiles(matrix.into(), levels)
    }

    fn quantiles(&self, matrix: Matrix<'_>, levels: &[f64]) -> Result<Array2<f64>> {
        check_levels(levels)?;
        let Some(Kept { targets, members }) = &self.kept else {
            return Err(Error::Setting {
                name: "keep_targets",
                value: false.to_string(),
                rule: "true to predict quantiles".to_owned(),
            });
        };
        let outputs = self.ensemble.outputs();
        let width = outputs * levels.len();
        self.ensemble.map_rows(matrix, width, 200 * members.len(), |rows, results| {
            let (mut neighbours, mut values) = (Vec::new(), Vec::new());
            for (row, results) in rows.zip(results.chunks_mut(width)) {
                neighbours.clear();
                self.ensemble.visit_leaves(
                    |column| matrix.get(row, column),
                    |tree, leaf| {
                        let Members { bounds, places, shares } = &members[tree];
                        neighbours.extend(
                            (bounds[leaf] as usize..bounds[leaf + 1] as usize)
                                .map(|at| (places[at] as usize, u64::from(shares[at]))),
                        );
                    },
                );
                for (output, results) in results.chunks_mut(levels.len()).enumerate() {
                    values.clear();
                    values.extend(
                        neighbours
                            .iter()
                            .map(|&(place, share)| (targets[place * outputs + output], share)),
                    );
                    results
                        .iter_mut()
                        .zip(levels)
                        .for_each(|(result, &level)| *result = quantile(&mut values, level));
                }
            }
        })
    }

    summaries!();

    /// The number of classes, if the model is a classifier.
    pub fn classes(&self) -> Option<usize> {
        self.is_classifier.then(|| self.ensemble.outputs().max(2))
    }

    /// Exact SHAP values of the predicted mean or probabilities, laid out as in [`GbmModel::shap`](crate::GbmModel::shap).
    pub fn shap<'a>(&self, matrix: impl Into<Matrix<'a>>) -> Result<Array2<f64>> {
        Ok(self.ensemble.shap(matrix.into())? / self.trees() as f64)
    }
}

impl Predictor for ForestModel {
    fn predict_outputs(&self, matrix: Matrix<'_>) -> Result<Array2<f64>> {
        if !self.levels.is_empty() {
            return self.quantiles(matrix, &self.levels);
        }
        // Rounding can put a leaf's share of a class just outside the range.
        let (least, most) =
            if self.is_classifier { (0.0, 1.0) } else { (f64::NEG_INFINITY, f64::INFINITY) };
        let mean = |sum: &mut f64| *sum = (*sum / self.trees() as f64).clamp(least, most);
        self.ensemble.sum(matrix, &|sums| sums.iter_mut().for_each(mean))
    }

    fn importance(&self) -> Option<Vec<f64>> {
        Some(self.gain_importance())
    }
}

#[derive(Deserialize)]
struct Unchecked {
    ensemble: Ensemble,
    levels: Vec<f64>,
    kept: Option<Kept>,
    #[serde(default)]
    is_classifier: bool,
}

impl TryFrom<Unchecked> for ForestModel {
    type Error = &'static str;

    fn try_from(
        Unchecked { ensemble, levels, kept, is_classifier }: Unchecked,
    ) -> Result<Self, Self::Error> {
        let trees = ensemble.trees();
        let is_sound = |Kept { targets, members }: &Kept| {
            let fits = |(Members { bounds, places, shares }, tree): (&Members, &Tree)| {
                bounds.len() == tree.leaves() + 1
                    && bounds.is_sorted_by(|start, end| start < end)
                    && [places.len(), shares.len()] == [bounds[tree.leaves()] as usize; 2]
                    && places
                        .iter()
                        .all(|&place| (place as usize) < targets.len() / ensemble.outputs())
            };
            members.len() == trees.len() && members.iter().zip(trees).all(fits)
        };
        if trees.is_empty()
            || is_classifier && !levels.is_empty()
            || !kept.as_ref().map_or(levels.is_empty(), is_sound)
        {
            return Err("the forest is damaged");
        }
        Ok(Self { ensemble, levels, kept, is_classifier })
    }
}
