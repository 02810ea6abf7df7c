//! Trees on a plain table of named columns.

mod columns;
mod loss;

use std::ops::ControlFlow;

use serde::{Deserialize, Serialize};

use self::columns::Inputs;
pub use self::loss::LossName;
use super::settings::{self, joined_by, typed};
use crate::io::{Frame, Input, Reader};
use crate::regress::{self, Matrix, Predictor, Regressor, Table, Targets};
use crate::trees::{ExtraTrees, ForestModel, Gbm, GbmModel, RandomForest};
use crate::{Error, Result};

/// The kinds of tree learner.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum TreeKind {
    /// [`Gbm`].
    #[default]
    Gbm,
    /// [`ExtraTrees`].
    ExtraTrees,
    /// [`RandomForest`].
    Forest,
}

/// How to fit trees to a frame. Every column with no other part is an input, and text is a category.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct TreeSpec {
    /// The column to predict.
    pub target: String,
    /// The column of weights.
    pub weight: Option<String>,
    /// Columns of numbers that are codes of categories.
    pub categorical: Vec<String>,
    /// Columns to leave out.
    pub ignore: Vec<String>,
    /// The learner.
    pub kind: TreeKind,
    /// The loss.
    pub loss: Option<LossName>,
    /// The columns drawn: a fraction up to 1, or a number of them above that.
    pub max_features: Option<f64>,
    /// The seed of every random choice.
    pub seed: u64,
    /// The learner's other settings, by their names, such as `trees` or `learning_rate`.
    pub learner: toml::Table,
}

impl TreeSpec {
    /// Takes the learner's settings from a TOML document.
    pub fn learner_from_toml(self, text: &str) -> Result<Self> {
        Ok(Self { learner: joined_by("_", &settings::parse(text)?)?, ..self })
    }

    /// Reads a table to fit on.
    pub fn read(&self, reader: &Reader, input: impl Into<Input>) -> Result<Frame> {
        Ok(reader.clone().categorical(&self.categorical).read_frame(input)?)
    }

    /// Fits a model. `monitor` is told the trees done and planned, and may cancel the fit.
    pub fn fit(
        &self,
        frame: &Frame,
        monitor: &(dyn Fn(usize, usize) -> ControlFlow<()> + Sync),
    ) -> Result<TreeModel> {
        let values = frame.numbers(&self.target)?;
        let weights = self.weight.as_ref().map(|name| frame.numbers(name)).transpose()?;
        let mut targets = Targets::new(&values).monitor(monitor);
        targets.weights = weights.as_deref();
        let inputs = Inputs::choose(frame, self)?;
        let (matrix, categorical) = (inputs.matrix(frame)?, inputs.categorical());
        let table = Table::new(&matrix).categorical(&categorical);
        let trees = self.learn(table, targets, |error| self.locate(error, frame))?;
        Ok(TreeModel { inputs, trees })
    }

    /// Fits a model to a bare matrix, for [`TreeModel::predict_matrix`]. No column name plays a part.
    pub fn fit_matrix(&self, table: Table<'_>, targets: Targets<'_>) -> Result<TreeModel> {
        self.learn(table, targets, Error::other).map(TreeModel::unnamed)
    }

    fn learn(
        &self,
        table: Table<'_>,
        targets: Targets<'_>,
        explain: impl FnOnce(regress::Error) -> Error,
    ) -> Result<Trees> {
        let values = targets.values.as_slice().unwrap_or_default();
        let settings = self.settings(values, table.matrix.columns())?;
        let targets = targets.seed(self.seed);
        let trees = match self.kind {
            TreeKind::Gbm => typed::<Gbm>(settings, "gbm")?.fit(table, &targets).map(Trees::Gbm),
            TreeKind::ExtraTrees => typed::<ExtraTrees>(settings, "extra-trees")?
                .fit(table, &targets)
                .map(Trees::Forest),
            TreeKind::Forest => {
                typed::<RandomForest>(settings, "forest")?.fit(table, &targets).map(Trees::Forest)
            }
        };
        trees.map_err(explain)
    }

    fn settings(&self, targets: &[f64], columns: usize) -> Result<toml::Table> {
        let mut settings = joined_by("_", &self.learner)?;
        if let Some(loss) = self.loss {
            let loss = toml::Value::try_from(loss.for_targets(targets)).map_err(Error::other)?;
            settings.insert("loss".into(), loss);
        }
        if let Some(amount) = self.max_features {
            let is_count = amount > 1.0 && amount <= columns as f64 && amount.fract() == 0.0;
            let rule = format!("a fraction up to 1, or a whole number of columns up to {columns}");
            Error::require(
                is_count || (amount > 0.0 && amount <= 1.0),
                "max-features",
                amount,
                &rule,
            )?;
            let fraction = if is_count { amount / columns as f64 } else { amount };
            settings.insert("max_features".into(), fraction.into());
        }
        Ok(settings)
    }

    /// A learner's error, with the file's line and column in place of a row's number.
    fn locate(&self, error: regress::Error, frame: &Frame) -> Error {
        match error {
            regress::Error::Value { what, row, value, rule } => {
                let column =
                    self.weight.as_ref().filter(|_| what == "weight").unwrap_or(&self.target);
                let value = if value.is_nan() { "missing".into() } else { value.to_string() };
                frame
                    .error(row, column, format!("the {what} is {value}, but must be {rule}"))
                    .into()
            }
            regress::Error::Cancelled => Error::Cancelled,
            other => Error::other(other),
        }
    }
}

/// Fitted trees, with the names and categories of their columns. It can be [saved](super::Save).
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct TreeModel {
    inputs: Inputs,
    pub(super) trees: Trees,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Trees {
    Gbm(GbmModel),
    Forest(ForestModel),
}

impl TreeModel {
    pub(super) fn unnamed(trees: Trees) -> Self {
        Self { inputs: Inputs::numbered(trees.gain_importance().len()), trees }
    }
    /// Each input's name, and whether it is categorical.
    pub fn columns(&self) -> impl Iterator<Item = (&str, bool)> {
        self.inputs.columns()
    }

    /// Reads a table to predict, with a row for each of the file's, and categories as they are spelled.
    pub fn read(&self, reader: &Reader, input: impl Into<Input>) -> Result<Frame> {
        let categorical = self.columns().filter(|column| column.1).map(|column| column.0);
        Ok(reader.clone().categorical(categorical).keep_empty_rows(true).read_frame(input)?)
    }

    /// Predicts each row. Columns are matched by name, and others are ignored.
    pub fn predict(&self, frame: &Frame) -> Result<Vec<f64>> {
        self.predict_matrix((&self.inputs.matrix(frame)?).into())
    }

    /// Predicts each row of a matrix that has the model's [columns](Self::columns) in order.
    pub fn predict_matrix(&self, matrix: Matrix<'_>) -> Result<Vec<f64>> {
        let predictions = match &self.trees {
            Trees::Gbm(model) => model.predict(matrix),
            Trees::Forest(model) => model.predict(matrix),
        };
        predictions.map_err(Error::other)
    }

    /// The gain of the splits on each column.
    pub fn gain_importance(&self) -> Vec<f64> {
        self.trees.gain_importance()
    }
}

impl Trees {
    fn gain_importance(&self) -> Vec<f64> {
        match self {
            Self::Gbm(model) => model.gain_importance(),
            Self::Forest(model) => model.gain_importance(),
        }
    }
}
