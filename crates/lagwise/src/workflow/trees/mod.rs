//! Trees on a plain table of named columns.

mod columns;
mod labels;
mod loss;
mod model;

use std::ops::ControlFlow;

use serde::{Deserialize, Serialize};

use self::columns::Inputs;
pub use self::labels::ClassWeights;
pub use self::loss::LossName;
pub use self::model::TreeModel;

use super::settings::{self, joined_by, typed};
use crate::io::{Column, Frame, Input, Reader};
use crate::regress::{self, Regressor, Table, Targets, Validation};
use crate::save::trees::Trees;
use crate::trees::{ExtraTrees, Gbm, Loss, Monotone, RandomForest};
use crate::{Error, Result};

/// The kinds of tree learner.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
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
    /// The loss. Under `logistic` or `softmax`, the target's cells are the labels of classes.
    pub loss: Option<LossName>,
    /// The weights of classes.
    pub class_weight: Option<ClassWeights>,
    /// Inputs with which the prediction may only rise.
    pub increasing: Vec<String>,
    /// Inputs with which the prediction may only fall.
    pub decreasing: Vec<String>,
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
        let labels = self.has_classes().then_some(&self.target);
        Ok(reader.clone().categorical(self.categorical.iter().chain(labels)).read_frame(input)?)
    }

    /// Reads a table to validate on, with categories wherever `training` has them.
    pub fn read_like(
        &self,
        training: &Frame,
        reader: &Reader,
        input: impl Into<Input>,
    ) -> Result<Frame> {
        let ignored: Vec<_> = self.ignore.iter().map(|name| training.find(name)).collect();
        let columns = training.names().iter().zip(training.columns());
        let texts = columns.filter(|(name, column)| {
            matches!(column, Column::Text(_)) && !ignored.contains(&training.find(name))
        });
        Ok(reader.clone().categorical(texts.map(|text| text.0)).read_frame(input)?)
    }

    /// Fits a model. `monitor` is told the trees done and planned, and may cancel the fit.
    pub fn fit(
        &self,
        frame: &Frame,
        monitor: &(dyn Fn(usize, usize) -> ControlFlow<()> + Sync),
    ) -> Result<TreeModel> {
        self.fit_with(frame, None, None, monitor)
    }

    /// As [`fit`](Self::fit). Boosting stops early on a `validation` table, and adds its trees to
    /// those of an `earlier` model, whose inputs and classes it keeps.
    pub fn fit_with(
        &self,
        frame: &Frame,
        validation: Option<&Frame>,
        earlier: Option<&TreeModel>,
        monitor: &(dyn Fn(usize, usize) -> ControlFlow<()> + Sync),
    ) -> Result<TreeModel> {
        let labels = self.labels(frame, earlier)?;
        let (values, weights) = self.targets(frame, &labels)?;
        let inputs = match earlier {
            Some(model) => model.inputs.clone().extended(frame)?,
            None => Inputs::choose(frame, self)?,
        };
        let (matrix, categorical) = (inputs.matrix(frame)?, inputs.categorical());
        let read =
            |frame| -> Result<_> { Ok((inputs.matrix(frame)?, self.targets(frame, &labels)?)) };
        let held_out = validation.map(read).transpose()?;

        let mut targets = Targets::new(&values).monitor(monitor);
        targets.weights = weights.as_deref();
        targets.validation = held_out.as_ref().map(|(matrix, (values, weights))| Validation {
            weights: weights.as_deref(),
            ..Validation::new(matrix, values)
        });
        let mut monotone: Vec<(usize, Monotone)> = Vec::new();
        for (setting, names, direction) in [
            ("increasing", &self.increasing, Monotone::Increasing),
            ("decreasing", &self.decreasing, Monotone::Decreasing),
        ] {
            for name in names {
                let place = inputs.ordered(frame, setting, name)?;
                let is_agreed =
                    monotone.iter().all(|&other| other == (place, direction) || other.0 != place);
                Error::require(is_agreed, setting, name, "given one direction")?;
                monotone.push((place, direction));
            }
        }
        let table = Table::new(&matrix).categorical(&categorical);
        let trees = self.learn(table, targets, &monotone, earlier, |error| {
            // A learner checks the training rows first, and does not say which table it means.
            let is_at_fault = |values: &[f64], weights: Option<&[f64]>| match error {
                regress::Error::Value { what, row, value, .. } => {
                    let cells = if what == "weight" { weights.unwrap_or_default() } else { values };
                    cells.get(row).is_some_and(|cell| cell.to_bits() == value.to_bits())
                }
                _ => true,
            };
            let frame =
                validation.filter(|_| !is_at_fault(&values, weights.as_deref())).unwrap_or(frame);
            self.locate(error, frame)
        })?;
        Ok(TreeModel { inputs, trees, labels })
    }

    /// Fits a model to a bare matrix, for [`TreeModel::predict_matrix`]. No column name or label
    /// plays a part: classes are numbered from 0.
    pub fn fit_matrix(
        &self,
        table: Table<'_>,
        targets: Targets<'_>,
        earlier: Option<&TreeModel>,
    ) -> Result<TreeModel> {
        self.learn(table, targets, &[], earlier, Error::other).map(TreeModel::unnamed)
    }

    fn has_classes(&self) -> bool {
        self.loss.is_some_and(LossName::is_for_classes)
    }

    /// The labels of the classes; nothing in regression.
    fn labels(&self, frame: &Frame, earlier: Option<&TreeModel>) -> Result<Vec<String>> {
        let labels = match earlier {
            Some(model) => model.classes(),
            None if self.has_classes() => labels::labels(frame, &self.target)?,
            None => Vec::new(),
        };
        let name = self.loss.map_or("l2".into(), String::from);
        let require = |holds: bool, rule: &str| Error::require(holds, "loss", &name, rule);
        require(
            self.has_classes() != labels.is_empty(),
            "of the earlier model's kind: for classes, or not",
        )?;
        let is_logistic = self.loss.is_some_and(|loss| loss.for_targets(&[]) == Loss::Logistic);
        require(
            !is_logistic || labels.len() == 2,
            &format!("softmax for {} classes", labels.len()),
        )?;
        require(
            self.has_classes() || self.class_weight.is_none(),
            "logistic or softmax with class weights",
        )?;
        Ok(labels)
    }

    /// Each row's value or class, and its weight.
    fn targets(&self, frame: &Frame, labels: &[String]) -> Result<(Vec<f64>, Option<Vec<f64>>)> {
        let values = match labels {
            [] => frame.numbers(&self.target)?.into_owned(),
            _ => labels::classes(frame, &self.target, labels)?,
        };
        let weights = self.weight.as_ref().map(|name| frame.numbers(name)).transpose()?;
        let Some(class_weight) = &self.class_weight else {
            return Ok((values, weights.map(Into::into)));
        };
        let weights = class_weight.apply(labels, &values, weights.as_deref());
        Ok((values, Some(weights.map_err(|error| self.locate(error, frame))?)))
    }

    fn learn(
        &self,
        table: Table<'_>,
        targets: Targets<'_>,
        monotone: &[(usize, Monotone)],
        earlier: Option<&TreeModel>,
        explain: impl FnOnce(regress::Error) -> Error,
    ) -> Result<Trees> {
        let values = targets.values.as_slice().unwrap_or_default();
        let mut settings = self.settings(values, table.matrix.columns())?;
        let targets = targets.seed(self.seed);
        for (is_given, what) in [
            (!monotone.is_empty(), "monotone constraints"),
            (targets.validation.is_some(), "a validation set"),
            (earlier.is_some(), "an earlier model"),
        ] {
            let is_usable = !is_given || self.kind == TreeKind::Gbm;
            Error::require(is_usable, "kind", "a forest", &format!("gbm with {what}"))?;
        }
        if !monotone.is_empty() {
            let by_name = toml::Value::try_from(monotone).map_err(Error::other)?;
            let is_alone = settings.insert("monotone".into(), by_name).is_none();
            Error::require(
                is_alone,
                "monotone",
                "set",
                "left out if columns are named as increasing or decreasing",
            )?;
        }
        let trees = match self.kind {
            TreeKind::Gbm => {
                let gbm = typed::<Gbm>(settings, "gbm")?;
                let model = match earlier {
                    Some(model) => gbm.fit_from(model.boosted()?, table, &targets),
                    None => gbm.fit(table, &targets),
                };
                model.map(Trees::Gbm)
            }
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
            // Boosting rounds a fraction of the columns to the nearest, and a forest rounds it down.
            let fraction =
                if is_count { ((amount + 0.25) / columns as f64).min(1.0) } else { amount };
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
