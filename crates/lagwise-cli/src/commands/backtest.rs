//! `lagwise backtest`

use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::Args;
use lagwise::internal::Digest;
use lagwise::io::write_frames;
use lagwise::workflow::internal::{backtest_notes, backtest_rows, report_on, score_rows};
use lagwise::workflow::{Goal, ModelName, Partition, Spilled};
use lagwise::{Alignment, Forecaster, Model, Result};

use crate::files;
use crate::options::{Memory, ModelOptions, PanelOptions, count, one_of, positive};
use crate::session::{Session, Stage, show_progress, tell_digest, tell_notes};

/// Score models on forecasts from earlier origins, beside naive and seasonal naive
#[derive(Args)]
#[command(after_help = "Example:
  lagwise backtest sales.csv --horizon 28 --model auto,ets,gbm --windows 4 --report report.html")]
pub(crate) struct Backtest {
    #[arg(help = super::DATA_HELP)]
    data: PathBuf,
    /// The steps forecast from each origin
    #[arg(long, value_name = "H", value_parser = count)]
    horizon: usize,
    /// The number of origins [default: 3, or as many as leave half of the history to fit on]
    #[arg(long, value_name = "N", value_parser = positive)]
    windows: Option<NonZeroUsize>,
    /// The steps between origins [default: the horizon]
    #[arg(long, value_name = "N", value_parser = positive)]
    step: Option<NonZeroUsize>,
    /// Leave this many steps unscored after each origin, as when data arrives late
    #[arg(long, value_name = "N", default_value_t = 0)]
    gap: usize,
    /// Fit on only this many last steps before each origin [default: all]
    #[arg(long, value_name = "N", value_parser = positive)]
    sliding: Option<NonZeroUsize>,
    /// Refit at every Nth origin, and only update the model at those between [default: 1]
    #[arg(long, value_name = "N", value_parser = positive)]
    refit_every: Option<NonZeroUsize>,
    /// Cut all series at one time, or count back from each one's end [default: shared, unless step numbers end apart]
    #[arg(long, value_name = "HOW", value_parser = one_of::<Alignment>(&["shared", "from-end"]))]
    origins: Option<Alignment>,
    /// Score the total from the first step to each, in place of the step
    #[arg(long)]
    cumulative: bool,
    /// Where the scores go; a name in .csv or .parquet gets every metric as data [default: standard output]
    #[arg(short, long, value_name = "FILE", default_value = "-", hide_default_value = true)]
    output: PathBuf,
    /// Also write every forecast made: model,id,origin,time,forecast,actual and quantiles
    #[arg(long, value_name = "FILE")]
    forecasts: Option<PathBuf>,
    /// Also write an HTML report
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,
    #[command(flatten)]
    memory: Memory,
    /// The models to compare [default: auto]
    #[arg(short, long, value_name = "NAMES", value_delimiter = ',', help_heading = "Model")]
    #[arg(value_parser = one_of::<ModelName>(ModelName::NAMES))]
    model: Vec<ModelName>,
    #[command(flatten)]
    options: ModelOptions,
    #[command(flatten)]
    panel: PanelOptions,
}

impl Backtest {
    pub(super) fn run(&self, session: &mut Session) -> Result<()> {
        self.panel.check_files(
            &self.options.config.inputs(&[Some(&self.data)]),
            &[Some(&self.output), self.forecasts.as_ref(), self.report.as_ref()],
        )?;
        let mut job = self.options.job(&self.model, &self.panel, session)?;
        (job.windows, job.step, job.gap) = (self.windows, self.step, self.gap);
        (job.sliding, job.refit_every, job.origins) =
            (self.sliding, self.refit_every, self.origins);
        job.cumulative = self.cumulative;
        let goal = (&job, Goal::Backtest(self.horizon));
        if let Some(table) = self.memory.spill(goal, (&self.data, None), &self.panel, session)? {
            return self.in_partitions(&table, job.specs()?.len(), session);
        }
        let (specs, data) = (job.specs()?, self.panel.read_for(&job, &self.data, session)?);
        let (panel, task) = (&data.panel, job.task(self.horizon).monitor(show_progress));
        let scores = session.time(Stage::Fit, || job.backtest(panel, &task))?;
        tell_notes(backtest_notes(scores.models(), specs.len()));

        if let Some(path) = &self.report {
            // Importance and blend weights belong to a fitted model, which a backtest does not keep.
            let learn = || specs[0].forecaster()?.fit(panel, &task.point_only());
            let fitted = session.time(Stage::Fit, learn)?;
            let report = report_on(&data).backtest(&scores);
            let report = report.model(fitted.name(), fitted.model().explain());
            session.time(Stage::Write, || files::write_text(path, report))?;
        }
        session.time(Stage::Write, || {
            if let Some(path) = &self.forecasts {
                backtest_rows(scores.models(), panel.clock())?.write(path)?;
            }
            let depths = job.config.hierarchy.as_ref().filter(|_| !task.levels.is_empty());
            let depths =
                depths.map(|hierarchy| format!("\n{}", hierarchy.coverage(&scores.models()[0])));
            let text = format!("{scores}{}", depths.unwrap_or_default());
            files::write_scores(&self.output, || score_rows(scores.models()), text)
        })
    }

    /// The first so many models were `asked_for`, and the others are benchmarks.
    fn in_partitions(
        &self,
        table: &Spilled,
        asked_for: usize,
        session: &mut Session,
    ) -> Result<()> {
        let (mut scores, mut notes) =
            (table.job().backtest(Partition::default())?.1, Digest::default());
        let (clock, _) = table.job().end()?;
        let backtest = |part: Result<_>| {
            let (models, own) = table.job().backtest(part?)?;
            scores.add(own);
            notes.add(backtest_notes(&models, asked_for));
            let is_wanted = self.forecasts.is_some()
                && models.iter().any(|model| model.rows().next().is_some());
            is_wanted.then(|| backtest_rows(&models, &clock)).transpose()
        };
        let mut frames =
            table.partitions("partitions backtested").map(backtest).filter_map(Result::transpose);
        session.time(Stage::Fit, move || match &self.forecasts {
            Some(path) => write_frames(path, frames),
            None => frames.try_for_each(|frame| frame.map(drop)),
        })?;
        tell_digest(&notes);
        session.time(Stage::Write, || files::write_scores(&self.output, || scores.frame(), &scores))
    }
}
