//! `lagwise score`

use std::path::PathBuf;

use clap::Args;
use lagwise::Result;
use lagwise::eval::{Evaluation, Metric, ScoreTable};
use lagwise::workflow::internal::{score_rows, unmatched};

use crate::files;
use crate::options::PanelOptions;
use crate::session::{Session, Stage, tell};

/// Score a forecast file against the values that came
#[derive(Args)]
#[command(after_help = "Example:
  lagwise score forecast.csv --actual april.csv --history sales.csv --season 7")]
pub(crate) struct Score {
    /// A table of id,time,forecast, and perhaps quantiles such as q0.1
    forecast: PathBuf,
    /// The values that came
    #[arg(long, value_name = "FILE")]
    actual: PathBuf,
    /// The values before the forecast. Their changes over the shortest season scale MASE and RMSSE
    #[arg(long, value_name = "FILE")]
    history: PathBuf,
    /// Where the scores go; a name in .csv or .parquet gets them as data [default: standard output]
    #[arg(short, long, value_name = "FILE", default_value = "-", hide_default_value = true)]
    output: PathBuf,
    #[command(flatten)]
    panel: PanelOptions,
}

impl Score {
    pub(super) fn run(&self, session: &mut Session) -> Result<()> {
        let inputs = [&self.forecast, &self.actual, &self.history].map(Some);
        self.panel.check_files(&inputs, &[Some(&self.output)])?;
        let history = self.panel.read_targets(&self.history, session)?;
        let actual = session.time(Stage::Read, || history.read_actuals(&self.actual))?;
        let (reader, clock) = (self.panel.forecast_reader(), Some(history.panel.clock()));
        let forecast = session.time(Stage::Read, || reader.read_forecast(&self.forecast, clock))?;
        let evaluate = || Evaluation::new(forecast, &actual, &history.panel);
        let evaluation = session.time(Stage::Predict, evaluate)?;
        unmatched(&evaluation, &actual, &history.panel)
            .iter()
            .for_each(|rows| tell(format_args!("note: {rows}")));
        let table = session.time(Stage::Predict, || table(&evaluation));
        session.time(Stage::Write, || {
            files::write_scores(&self.output, || score_rows(&[evaluation]), table)
        })
    }
}

/// One line a metric, each of three words, with the scaled ones first.
fn table(evaluation: &Evaluation) -> ScoreTable {
    let mut metrics = Metric::all(evaluation.levels());
    let first = [Metric::Mase, Metric::Rmsse, Metric::Smape];
    metrics.retain(|metric| !first.contains(metric));
    let row = |metric: Metric| {
        let score = evaluation.score(metric);
        let value = score.value.map_or("-".into(), |value| match value.abs() {
            0.0 | 1e-3..1e15 => format!("{value:.6}"),
            _ => format!("{value:.6e}"),
        });
        vec![metric.key(), value, score.undefined.to_string()]
    };
    let header = ["metric", "value", "undefined"].map(String::from).into();
    ScoreTable {
        header,
        rows: first.into_iter().chain(metrics).map(row).collect(),
        notes: Vec::new(),
    }
}
