//! A weighted average of two regressors.

use ndarray::Array2;
use serde::{Deserialize, Deserializer, Serialize};

use crate::{Error, Matrix, Predictor, Prepared, Regressor, Result, Table, Targets};

/// Fits two regressors to the same rows, and averages their predictions. Nest it for more.
///
/// ```
/// use lagwise_regress::{Average, Linear};
///
/// let pair = Average::new(Linear::ridge(1.0), Linear::ridge(100.0));
/// let three_alike = Average::new(pair, Linear::default().quantile(0.5)).weight(2.0 / 3.0);
/// ```
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[must_use]
pub struct Average<A, B> {
    first: A,
    second: B,
    #[serde(default = "half")]
    weight: f64,
}

fn half() -> f64 {
    0.5
}

fn check_weight(weight: f64) -> Result<()> {
    Error::require((0.0..=1.0).contains(&weight), "weight", weight, "from 0 to 1")
}

impl<A, B> Average<A, B> {
    /// The plain average.
    pub fn new(first: A, second: B) -> Self {
        Self { first, second, weight: half() }
    }

    /// Sets the first regressor's share, from 0 to 1. The second has the rest.
    pub fn weight(self, weight: f64) -> Self {
        Self { weight, ..self }
    }
}

impl<A: Default, B: Default> Default for Average<A, B> {
    fn default() -> Self {
        Self::new(A::default(), B::default())
    }
}

impl<A: Regressor, B: Regressor> Regressor for Average<A, B> {
    type Model = AverageModel<A::Model, B::Model>;

    fn name(&self) -> String {
        format!("{}+{}", self.first.name(), self.second.name())
    }

    fn fit(&self, table: Table<'_>, targets: &Targets<'_>) -> Result<Self::Model> {
        self.prepare(table)?.fit(targets)
    }

    fn prepare<'a>(&'a self, table: Table<'a>) -> Result<Prepared<'a, Self::Model>> {
        check_weight(self.weight)?;
        let (first, second) = (self.first.prepare(table)?, self.second.prepare(table)?);
        Ok(Prepared::new(move |targets| {
            let (first, second) = (first.fit(targets)?, second.fit(targets)?);
            Ok(AverageModel { first, second, weight: self.weight })
        }))
    }

    fn is_multi_output(&self) -> bool {
        self.first.is_multi_output() && self.second.is_multi_output()
    }

    fn needs_non_negative_targets(&self) -> bool {
        self.first.needs_non_negative_targets() || self.second.needs_non_negative_targets()
    }
}

/// What [`Average`] learns. Its importance is the average of its members' shares of theirs.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct AverageModel<A, B> {
    first: A,
    second: B,
    #[serde(deserialize_with = "checked_weight")]
    weight: f64,
}

fn checked_weight<'de, D: Deserializer<'de>>(deserializer: D) -> Result<f64, D::Error> {
    let weight = f64::deserialize(deserializer)?;
    check_weight(weight).map(|()| weight).map_err(serde::de::Error::custom)
}

impl<A: Predictor, B: Predictor> Predictor for AverageModel<A, B> {
    fn predict_outputs(&self, matrix: Matrix<'_>) -> Result<Array2<f64>> {
        let (first, second) =
            (self.first.predict_outputs(matrix)?, self.second.predict_outputs(matrix)?);
        Error::same_size("outputs", first.ncols(), second.ncols())?;
        Ok(first * self.weight + second * (1.0 - self.weight))
    }

    fn importance(&self) -> Option<Vec<f64>> {
        let shares = |importance: Vec<f64>, weight: f64| {
            let total: f64 = importance.iter().sum();
            importance
                .into_iter()
                .map(move |part| if total > 0.0 { weight * part / total } else { 0.0 })
        };
        let first = shares(self.first.importance()?, self.weight);
        let second = shares(self.second.importance()?, 1.0 - self.weight);
        Some(first.zip(second).map(|(first, second)| first + second).collect())
    }
}
