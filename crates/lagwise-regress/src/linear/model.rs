//! A fitted linear model.

use ndarray::{Array2, aview1};
use serde::{Deserialize, Serialize};

use super::design::Design;
use super::design::for_each_row;
use crate::levels::Levels;

use crate::standardise::{Scaling, Standardiser};
use crate::{Error, Matrix, Predictor, Result};

/// What [`Linear`](super::Linear) learns.
///
/// A column's [importance](Predictor::importance) is the standard deviation of its term over the
/// training rows, averaged over the outputs.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Parts")]
pub struct LinearModel(Parts);

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
struct Parts {
    standardiser: Standardiser,
    levels: Levels,
    outputs: Vec<Output>,
    importance: Vec<f64>,
}

/// One output's parameters, in its own units.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
struct Output {
    /// The prediction at the columns' means, for unseen levels.
    centre: f64,
    /// One for each standardised column.
    slopes: Vec<f64>,
    /// One for each level; those of a column average 0 over the training rows.
    effects: Vec<f64>,
}

impl TryFrom<Parts> for LinearModel {
    type Error = Error;

    fn try_from(parts: Parts) -> Result<Self> {
        let columns = parts.standardiser.columns();
        let is_sound = |Output { centre, slopes, effects }: &Output| {
            (slopes.len(), effects.len()) == (columns, parts.levels.len())
                && slopes.iter().chain(effects).chain([centre]).all(|value| value.is_finite())
        };
        let is_valid = parts.standardiser.is_valid()
            && parts.levels.fit_in(columns)
            && parts.importance.len() == columns
            && !parts.outputs.is_empty()
            && parts.outputs.iter().all(is_sound);
        let fault = "the linear model's parameters are not finite, or do not fit together";
        if is_valid { Ok(Self(parts)) } else { Err(Error::Learner(fault.into())) }
    }
}

impl LinearModel {
    /// The model of a solution for targets that `scaling` had standardised.
    pub(super) fn new(
        design: &Design<'_>,
        solution: &Array2<f64>,
        scaling: &Scaling,
    ) -> Result<Self> {
        let mut shares = vec![0.0; design.levels.len()];
        for (index, weight) in design.sample.weights.iter().enumerate() {
            let share = weight / design.sample.len() as f64;
            design.levels_at(index).for_each(|level| shares[level] += share);
        }
        let mut importance = vec![0.0; design.intercept()];
        let mut outputs = Vec::new();
        for (output, (&mean, &factor)) in scaling.means.iter().zip(&scaling.factors).enumerate() {
            let spread = if factor > 0.0 { factor.recip() } else { 0.0 };
            let mut slopes = solution.column(output).to_vec();
            let mut effects = slopes.split_off(design.intercept());
            let mut centre = effects.remove(0);
            let mut sizes: Vec<f64> = slopes.iter().map(|slope| slope.abs()).collect();
            for (column, levels) in design.levels.columns() {
                let (effects, shares) = (&mut effects[levels.clone()], aview1(&shares[levels]));
                let average = aview1(effects).dot(&shares);
                effects.iter_mut().for_each(|effect| *effect -= average);
                centre += average;
                sizes[column] = aview1(effects).pow2().dot(&shares).sqrt();
            }
            for (total, size) in importance.iter_mut().zip(sizes) {
                *total += size * spread / solution.ncols() as f64;
            }
            slopes.iter_mut().chain(&mut effects).for_each(|value| *value *= spread);
            outputs.push(Output { centre: mean + centre * spread, slopes, effects });
        }
        let (standardiser, levels) = (design.standardiser.clone(), design.levels.clone());
        Parts { standardiser, levels, outputs, importance }.try_into()
    }

    /// One output's coefficient for each column, in the table's own units. That of a constant or
    /// categorical column is 0.
    ///
    /// # Panics
    /// If there is no such output.
    pub fn coefficients(&self, output: usize) -> Vec<f64> {
        let factors = &self.0.standardiser.scaling.factors;
        self.0.outputs[output]
            .slopes
            .iter()
            .zip(factors)
            .map(|(slope, factor)| slope * factor)
            .collect()
    }

    /// One output's prediction where every number is 0 and every category is unseen.
    ///
    /// # Panics
    /// If there is no such output.
    pub fn intercept(&self, output: usize) -> f64 {
        let means = aview1(&self.0.standardiser.scaling.means);
        self.0.outputs[output].centre - means.dot(&aview1(&self.coefficients(output)))
    }
}

impl Predictor for LinearModel {
    fn predict_outputs(&self, matrix: Matrix<'_>) -> Result<Array2<f64>> {
        let Parts { standardiser, levels, outputs, .. } = &self.0;
        Error::same_size("columns", standardiser.columns(), matrix.columns())?;
        let mut predicted = vec![0.0; matrix.rows() * outputs.len()];
        for_each_row(&mut predicted, outputs.len(), matrix.columns(), |row, cells, predicted| {
            standardiser.read_row(matrix, row, cells);
            for (value, output) in predicted.iter_mut().zip(outputs) {
                *value = output.centre + aview1(&output.slopes).dot(&aview1(cells));
            }
            for level in levels.of_row(matrix, row) {
                for (value, output) in predicted.iter_mut().zip(outputs) {
                    *value += output.effects[level];
                }
            }
        });
        Ok(Array2::from_shape_vec((matrix.rows(), outputs.len()), predicted)
            .expect("the shape was allocated"))
    }

    fn importance(&self) -> Option<Vec<f64>> {
        Some(self.0.importance.clone())
    }
}
