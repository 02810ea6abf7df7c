//! Fitted trees that know their columns by name.

use ndarray::Array2;
use serde::{Deserialize, Serialize};

use super::columns::Inputs;
use super::labels;
use crate::io::{Column, Frame, Input, Reader};
use crate::regress::{Matrix, Predictor};
use crate::save::trees::Trees;
use crate::trees::GbmModel;
use crate::trees::classes::{auc, likeliest, log_loss};
use crate::{Error, Result};

/// Fitted trees, with the names and categories of their columns. It can be [saved](crate::workflow::Save).
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct TreeModel {
    /// A file of bare trees has none.
    #[serde(default)]
    pub(super) inputs: Inputs,
    pub(in crate::workflow) trees: Trees,
    /// Of a classifier that was fitted to a frame.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(super) labels: Vec<String>,
}

/// Calls a method that both kinds of trees have.
macro_rules! either {
    ($trees:expr, $($call:tt)*) => {
        match &$trees {
            Trees::Gbm(model) => model.$($call)*,
            Trees::Forest(model) => model.$($call)*,
        }
    };
}

impl TreeModel {
    pub(in crate::workflow) fn unnamed(trees: Trees) -> Self {
        let inputs = Inputs::numbered(either!(trees, gain_importance()).len());
        Self { inputs, trees, labels: Vec::new() }
    }

    /// Each input's name, and whether it is categorical.
    pub fn columns(&self) -> impl Iterator<Item = (&str, bool)> {
        self.inputs.columns()
    }

    /// With these names for its first inputs.
    #[must_use]
    pub fn renamed(mut self, names: impl IntoIterator<Item = String>) -> Self {
        self.inputs.rename(names);
        self
    }

    /// A classifier's labels, sorted; nothing for a regressor.
    pub fn classes(&self) -> Vec<String> {
        let label =
            |class: usize| self.labels.get(class).cloned().unwrap_or_else(|| class.to_string());
        (0..either!(self.trees, classes()).unwrap_or(0)).map(label).collect()
    }

    /// The trees that each output or class has.
    pub fn rounds(&self) -> usize {
        match &self.trees {
            Trees::Gbm(model) => model.rounds(),
            Trees::Forest(model) => model.trees(),
        }
    }

    /// A boosted model as it was after so many `rounds`.
    pub fn first(&self, rounds: usize) -> Result<Self> {
        let trees = Trees::Gbm(self.boosted()?.first(rounds));
        Ok(Self { inputs: self.inputs.clone(), trees, labels: self.labels.clone() })
    }

    pub(super) fn boosted(&self) -> Result<&GbmModel> {
        match &self.trees {
            Trees::Gbm(model) => Ok(model),
            Trees::Forest(_) => Err(Error::Data(
                "the model is a forest, whose trees do not build on each other".into(),
            )),
        }
    }

    /// Reads a table to predict, with a row for each of the file's, and categories as they are spelled.
    pub fn read(&self, reader: &Reader, input: impl Into<Input>) -> Result<Frame> {
        Ok(reader
            .clone()
            .categorical(self.categorical())
            .keep_empty_rows(true)
            .read_frame(input)?)
    }

    /// Reads a table to [score](Self::score) against its column `target`.
    pub fn read_labelled(
        &self,
        reader: &Reader,
        input: impl Into<Input>,
        target: &str,
    ) -> Result<Frame> {
        let labels = either!(self.trees, classes()).map(|_| target);
        Ok(reader.clone().categorical(self.categorical().chain(labels)).read_frame(input)?)
    }

    fn categorical(&self) -> impl Iterator<Item = &str> {
        self.columns().filter(|column| column.1).map(|column| column.0)
    }

    /// Predicts each row: a value, or the place of the likeliest of the [classes](Self::classes).
    /// Columns are matched by name, and others are ignored.
    pub fn predict(&self, frame: &Frame) -> Result<Vec<f64>> {
        let matrix = self.inputs.matrix(frame)?;
        if self.classes().is_empty() {
            return either!(self.trees, predict(&matrix)).map_err(Error::other);
        }
        let probabilities = self.predict_matrix((&matrix).into())?;
        Ok(likeliest(probabilities.view()).into_iter().map(|class| class as f64).collect())
    }

    /// Predicts each row, in the column `prediction`. A classifier puts the likeliest label there,
    /// and adds `probability_LABEL` for each class.
    pub fn predict_frame(&self, frame: &Frame) -> Result<Frame> {
        let labels = self.classes();
        if labels.is_empty() {
            return Ok(Frame::new([("prediction", self.predict(frame)?.into())])?);
        }
        let probabilities = self.predict_matrix((&self.inputs.matrix(frame)?).into())?;
        let best =
            Column::text(likeliest(probabilities.view()).into_iter().map(|class| &labels[class]));
        let names = labels.iter().map(|label| format!("probability_{label}"));
        let columns = names.zip(columns_of(&probabilities));
        Ok(Frame::new([("prediction".into(), best)].into_iter().chain(columns))?)
    }

    /// Predicts a matrix that has the model's [columns](Self::columns) in order, as rows by outputs,
    /// or as rows by the probabilities of classes.
    pub fn predict_matrix(&self, matrix: Matrix<'_>) -> Result<Array2<f64>> {
        let outputs = match either!(self.trees, classes()) {
            Some(_) => either!(self.trees, predict_probabilities(matrix)),
            None => either!(self.trees, predict_outputs(matrix)),
        };
        outputs.map_err(Error::other)
    }

    /// Scores the predictions against the column `target`: a classifier by `log_loss`, `auc` and
    /// `accuracy`, and a regressor by `rmse` and `mae`. Every row counts alike.
    pub fn score(&self, frame: &Frame, target: &str) -> Result<Vec<(&'static str, f64)>> {
        let (labels, rows) = (self.classes(), frame.len() as f64);
        if frame.is_empty() {
            return Err(Error::Data("the table has no row to score".into()));
        } else if labels.is_empty() {
            let (actual, predicted) = (frame.finite_numbers(target)?, self.predict(frame)?);
            let errors =
                actual.iter().zip(&predicted).map(|(actual, predicted)| actual - predicted);
            let mean = |of: fn(f64) -> f64| errors.clone().map(of).sum::<f64>() / rows;
            return Ok(vec![("rmse", mean(|error| error * error).sqrt()), ("mae", mean(f64::abs))]);
        }
        let actual = labels::classes(frame, target, &labels)?;
        let probabilities = self.predict_matrix((&self.inputs.matrix(frame)?).into())?;
        let pairs = likeliest(probabilities.view()).into_iter().zip(&actual);
        Ok(vec![
            ("log_loss", log_loss(&actual, probabilities.view(), None).map_err(Error::other)?),
            ("auc", auc(&actual, probabilities.view(), None).map_err(Error::other)?),
            ("accuracy", pairs.filter(|pair| pair.0 as f64 == *pair.1).count() as f64 / rows),
        ])
    }

    /// Each row's [SHAP values](GbmModel::shap): `shap_NAME` for each input, and then `expected`.
    /// With an output for each class, the same follows for each, with `_LABEL` after the names.
    pub fn shap(&self, frame: &Frame) -> Result<Frame> {
        let values = self.shap_matrix((&self.inputs.matrix(frame)?).into())?;
        let mut names: Vec<String> =
            self.columns().map(|column| format!("shap_{}", column.0)).collect();
        names.push("expected".into());
        if values.ncols() > names.len() {
            let of = |label| names.iter().map(move |name| format!("{name}_{label}"));
            let labels =
                self.classes().into_iter().chain((0..).map(|output: usize| output.to_string()));
            names = labels.flat_map(of).take(values.ncols()).collect();
        }
        Ok(Frame::new(names.into_iter().zip(columns_of(&values)))?)
    }

    /// The [SHAP values](GbmModel::shap) of a matrix that has the model's columns in order.
    pub fn shap_matrix(&self, matrix: Matrix<'_>) -> Result<Array2<f64>> {
        either!(self.trees, shap(matrix)).map_err(Error::other)
    }

    /// The gain of the splits on each column.
    pub fn gain_importance(&self) -> Vec<f64> {
        either!(self.trees, gain_importance())
    }

    /// The model in [LightGBM's text format](GbmModel::to_lightgbm). A split on dates is refused.
    pub fn to_lightgbm(&self) -> Result<String> {
        let splits = either!(self.trees, split_importance());
        let is_used = |date: &(usize, &str)| splits.get(date.0).is_some_and(|&count| count > 0);
        if let Some((_, name)) = self.inputs.dates().find(is_used) {
            return Err(Error::Data(format!(
                "LightGBM's format cannot hold the dates of the column {name:?}; give them as numbers"
            )));
        }
        either!(self.trees, to_lightgbm(&self.inputs.vocabularies())).map_err(Error::other)
    }
}

fn columns_of(matrix: &Array2<f64>) -> impl Iterator<Item = Column> {
    matrix.columns().into_iter().map(|column| column.to_vec().into())
}
