//! `lagwise trees fit`, `predict`, `score` and `export`

use std::path::PathBuf;

use clap::{Args, Subcommand};
use lagwise::io::Frame;
use lagwise::workflow::{ClassWeights, Load, LossName, Save, TreeKind, TreeModel, TreeSpec};
use lagwise::{Progress, Result};

use crate::files;
use crate::options::{Format, Output, named, one_of};
use crate::session::{Session, Stage, show_progress, tell};

const TABLE_HELP: &str = "A table: CSV (also .gz, or - for standard input), Parquet or .xlsx";

/// Regression and classification by trees on any table, with no time in it
#[derive(Subcommand)]
#[command(after_help = "Examples:
  lagwise trees fit houses.csv --target price --output price.model
  lagwise trees predict price.model new-houses.csv")]
pub(crate) enum Trees {
    Fit(Box<Fit>),
    Predict(Predict),
    Score(Score),
    Export(Export),
}

impl Trees {
    pub(super) fn run(&self, session: &mut Session) -> Result<()> {
        match self {
            Self::Fit(command) => command.run(session),
            Self::Predict(command) => command.run(session),
            Self::Score(command) => command.run(session),
            Self::Export(command) => command.run(session),
        }
    }
}

/// Fit trees that predict one column from the others. Text columns are categories
#[derive(Args)]
#[command(after_help = "Example:
  lagwise trees fit houses.csv --target price --loss l1 --trees 500 --categorical zip --output price.model")]
pub(crate) struct Fit {
    #[arg(help = TABLE_HELP)]
    data: PathBuf,
    /// The column to predict
    #[arg(long, value_name = "COL")]
    target: String,
    /// The model file, written whole or not at all
    #[arg(short, long, value_name = "MODEL")]
    output: PathBuf,
    /// The learner
    #[arg(long, default_value = "gbm", value_parser = one_of::<TreeKind>(&["gbm", "extra-trees", "forest"]))]
    kind: TreeKind,
    /// l2, l1 or quantile:LEVEL; for gbm also huber:DISTANCE, poisson or tweedie:POWER; for classes, logistic (two) or softmax [default: l2]
    #[arg(long)]
    loss: Option<LossName>,
    /// The number of trees [default: 100]
    #[arg(long, value_name = "N")]
    trees: Option<u32>,
    /// The most leaves in a tree [default: 31 for gbm, else no limit]
    #[arg(long, value_name = "N")]
    leaves: Option<u32>,
    /// What each of gbm's trees is multiplied by [default: 0.1]
    #[arg(long, value_name = "X")]
    learning_rate: Option<f64>,
    /// The fewest rows in a leaf [default: 20 for gbm, else 1]
    #[arg(long, value_name = "N")]
    min_leaf: Option<u32>,
    /// The fraction of the columns drawn for each tree of gbm, or each split of a forest; above 1, their number [default: 1; for a forest of classes, the square root of their number]
    #[arg(long, value_name = "X")]
    max_features: Option<f64>,
    /// Columns whose numbers are codes of categories
    #[arg(long, value_name = "COLS", value_delimiter = ',')]
    categorical: Vec<String>,
    /// The column of each row's weight
    #[arg(long, value_name = "COL")]
    weight: Option<String>,
    /// What weights are multiplied by in each class: balanced, or such as yes=5,no=1
    #[arg(long, value_name = "WEIGHTS")]
    class_weight: Option<ClassWeights>,
    /// Columns with which gbm's prediction may only rise
    #[arg(long, value_name = "COLS", value_delimiter = ',')]
    increasing: Vec<String>,
    /// Columns with which gbm's prediction may only fall
    #[arg(long, value_name = "COLS", value_delimiter = ',')]
    decreasing: Vec<String>,
    /// A table on which gbm stops once 20 trees in a row bring no gain
    #[arg(long, value_name = "FILE")]
    validation: Option<PathBuf>,
    /// A gbm model to add the trees to. Its inputs and classes are kept
    #[arg(long, value_name = "MODEL")]
    from: Option<PathBuf>,
    /// Columns to leave out
    #[arg(long, value_name = "COLS", value_delimiter = ',')]
    ignore: Vec<String>,
    /// Any other settings of the learner, in TOML, such as max_depth = 6
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    #[command(flatten)]
    format: Format,
}

impl Fit {
    fn run(&self, session: &mut Session) -> Result<()> {
        let inputs =
            [Some(&self.data), self.config.as_ref(), self.validation.as_ref(), self.from.as_ref()];
        files::check(&inputs, &[Some(&self.output)])?;
        let (mut spec, reader) =
            (self.spec(session.seed.unwrap_or_default())?, self.format.reader());
        let earlier = self.from.as_ref().map(TreeModel::load).transpose()?;
        let known = earlier.iter().flat_map(TreeModel::columns).filter(|column| column.1);
        spec.categorical.extend(known.map(|column| column.0.to_owned()));
        let table = session.time(Stage::Read, || spec.read(&reader, &self.data))?;
        let read = |path| session.time(Stage::Read, || spec.read_like(&table, &reader, path));
        let held_out = self.validation.as_ref().map(read).transpose()?;
        let monitor = |done, total| show_progress(Progress { stage: "trees", done, total });
        let model = session.time(Stage::Fit, || {
            spec.fit_with(&table, held_out.as_ref(), earlier.as_ref(), &monitor)
        })?;
        let categorical = model.columns().filter(|column| column.1).count();
        let (file, rows, inputs) = (self.data.display(), table.len(), model.columns().count());
        tell(format_args!("{file}: {rows} rows\n  inputs: {inputs} ({categorical} categorical)"));
        if let classes @ 1.. = model.classes().len() {
            tell(format_args!("  classes: {classes}"));
        }
        if let Some(held_out) = &held_out {
            let scores = model.score(held_out, &self.target)?;
            let scores = scores.iter().map(|(name, value)| format!(", {name} {value:.4}"));
            tell(format_args!(
                "  validation: {} trees kept{}",
                model.rounds(),
                scores.collect::<String>()
            ));
        }
        session.time(Stage::Write, || model.save(&self.output))
    }

    fn spec(&self, seed: u64) -> Result<TreeSpec> {
        let mut spec = TreeSpec {
            target: self.target.clone(),
            weight: self.weight.clone(),
            categorical: named(&self.categorical),
            ignore: named(&self.ignore),
            kind: self.kind,
            loss: self.loss,
            class_weight: self.class_weight.clone(),
            increasing: named(&self.increasing),
            decreasing: named(&self.decreasing),
            max_features: self.max_features,
            seed,
            ..TreeSpec::default()
        };
        if let Some(path) = &self.config {
            spec = files::parse(path, |text| spec.learner_from_toml(text))?;
        }
        let settings = [
            ("trees", self.trees.map(Into::into)),
            ("leaves", self.leaves.map(Into::into)),
            ("min_leaf", self.min_leaf.map(Into::into)),
            ("learning_rate", self.learning_rate.map(Into::into)),
        ];
        spec.learner
            .extend(settings.into_iter().filter_map(|(key, value)| Some((key.into(), value?))));
        Ok(spec)
    }
}

/// A model file, and how much of it to use.
#[derive(Args)]
struct Saved {
    /// A file that `lagwise trees fit` wrote
    model: PathBuf,
    /// Use only the first N of gbm's trees, for each class
    #[arg(long, value_name = "N")]
    first: Option<usize>,
}

impl Saved {
    fn load(&self, session: &mut Session) -> Result<TreeModel> {
        let model = session.time(Stage::Read, || TreeModel::load(&self.model))?;
        match self.first {
            Some(rounds) => model.first(rounds),
            None => Ok(model),
        }
    }
}

/// Predict each row of a table, as a column named prediction, and then each class's probability. Columns are matched by name
#[derive(Args)]
#[command(after_help = "Example:
  lagwise trees predict price.model new-houses.csv --output prices.csv")]
pub(crate) struct Predict {
    #[command(flatten)]
    saved: Saved,
    #[arg(help = TABLE_HELP)]
    data: PathBuf,
    /// Also write each row's SHAP values
    #[arg(long, value_name = "FILE")]
    shap: Option<PathBuf>,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    format: Format,
}

impl Predict {
    fn run(&self, session: &mut Session) -> Result<()> {
        let outputs = [Some(&self.output.path), self.shap.as_ref()];
        files::check(&[Some(&self.saved.model), Some(&self.data)], &outputs)?;
        let model = self.saved.load(session)?;
        let table = session.time(Stage::Read, || model.read(&self.format.reader(), &self.data))?;
        let result = session.time(Stage::Predict, || model.predict_frame(&table))?;
        if let Some(path) = &self.shap {
            let values = session.time(Stage::Predict, || model.shap(&table))?;
            session.time(Stage::Write, || values.write(path))?;
        }
        Ok(session.time(Stage::Write, || result.write(&self.output.path))?)
    }
}

/// Score a model on a table: a classifier by log loss, AUC and accuracy, and else by RMSE and MAE
#[derive(Args)]
#[command(after_help = "Example:
  lagwise trees score churn.model recent.csv --target churned")]
pub(crate) struct Score {
    #[command(flatten)]
    saved: Saved,
    #[arg(help = TABLE_HELP)]
    data: PathBuf,
    /// The column of actual values
    #[arg(long, value_name = "COL")]
    target: String,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    format: Format,
}

impl Score {
    fn run(&self, session: &mut Session) -> Result<()> {
        files::check(&[Some(&self.saved.model), Some(&self.data)], &[Some(&self.output.path)])?;
        let model = self.saved.load(session)?;
        let table = session.time(Stage::Read, || {
            model.read_labelled(&self.format.reader(), &self.data, &self.target)
        })?;
        let scores = session.time(Stage::Predict, || model.score(&table, &self.target))?;
        let result =
            Frame::new(scores.into_iter().map(|(name, value)| (name, vec![value].into())))?;
        Ok(result.write(&self.output.path)?)
    }
}

/// Write a model in another library's format
#[derive(Args)]
#[command(after_help = "Example:
  lagwise trees export price.model --format lightgbm --output price.txt")]
pub(crate) struct Export {
    #[command(flatten)]
    saved: Saved,
    /// The format
    #[arg(long, default_value = "lightgbm", value_parser = ["lightgbm"])]
    format: String,
    /// The file, written whole or not at all; - is standard output
    #[arg(short, long, value_name = "FILE", default_value = "-")]
    output: PathBuf,
}

impl Export {
    fn run(&self, session: &mut Session) -> Result<()> {
        files::check(&[Some(&self.saved.model)], &[Some(&self.output)])?;
        let model = self.saved.load(session)?;
        files::write_text(&self.output, model.to_lightgbm()?)?;
        if let labels @ [_, ..] = &model.classes()[..] {
            tell(format_args!("LightGBM numbers the classes from 0, in this order: {labels:?}"));
        }
        Ok(())
    }
}
