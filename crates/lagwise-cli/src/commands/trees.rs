//! `lagwise trees fit` and `lagwise trees predict`

use std::path::PathBuf;

use clap::{Args, Subcommand};
use lagwise::io::Frame;
use lagwise::workflow::{Load, LossName, Save, TreeKind, TreeModel, TreeSpec};
use lagwise::{Progress, Result};

use crate::files;
use crate::options::{Format, Output, named, one_of};
use crate::session::{Session, Stage, show_progress, tell};

const TABLE_HELP: &str = "A table: CSV (also .gz, or - for standard input), Parquet or .xlsx";

/// Regression by trees on any table, with no time in it
#[derive(Subcommand)]
#[command(after_help = "Examples:
  lagwise trees fit houses.csv --target price --output price.model
  lagwise trees predict price.model new-houses.csv")]
pub(crate) enum Trees {
    Fit(Box<Fit>),
    Predict(Predict),
}

impl Trees {
    pub(super) fn run(&self, session: &mut Session) -> Result<()> {
        match self {
            Self::Fit(command) => command.run(session),
            Self::Predict(command) => command.run(session),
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
    /// l2, l1 or quantile:LEVEL; for gbm also huber:DISTANCE, poisson or tweedie:POWER [default: l2]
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
    /// The fraction of the columns drawn for each tree of gbm, or each split of a forest; above 1, their number [default: 1]
    #[arg(long, value_name = "X")]
    max_features: Option<f64>,
    /// Columns whose numbers are codes of categories
    #[arg(long, value_name = "COLS", value_delimiter = ',')]
    categorical: Vec<String>,
    /// The column of each row's weight
    #[arg(long, value_name = "COL")]
    weight: Option<String>,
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
        files::check(&[Some(&self.data), self.config.as_ref()], &[Some(&self.output)])?;
        let spec = self.spec(session.seed.unwrap_or_default())?;
        let table = session.time(Stage::Read, || spec.read(&self.format.reader(), &self.data))?;
        let monitor = |done, total| show_progress(Progress { stage: "trees", done, total });
        let model = session.time(Stage::Fit, || spec.fit(&table, &monitor))?;
        let categorical = model.columns().filter(|column| column.1).count();
        let (file, rows, inputs) = (self.data.display(), table.len(), model.columns().count());
        tell(format_args!("{file}: {rows} rows\n  inputs: {inputs} ({categorical} categorical)"));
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

/// Predict each row of a table, as one column named prediction. Columns are matched by name
#[derive(Args)]
#[command(after_help = "Example:
  lagwise trees predict price.model new-houses.csv --output prices.csv")]
pub(crate) struct Predict {
    /// A file that `lagwise trees fit` wrote
    model: PathBuf,
    #[arg(help = TABLE_HELP)]
    data: PathBuf,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    format: Format,
}

impl Predict {
    fn run(&self, session: &mut Session) -> Result<()> {
        files::check(&[Some(&self.model), Some(&self.data)], &[Some(&self.output.path)])?;
        let model = session.time(Stage::Read, || TreeModel::load(&self.model))?;
        let table = session.time(Stage::Read, || model.read(&self.format.reader(), &self.data))?;
        let predictions = session.time(Stage::Predict, || model.predict(&table))?;
        let result = Frame::new([("prediction", predictions.into())])?;
        Ok(session.time(Stage::Write, || result.write(&self.output.path))?)
    }
}
