//! `lagwise forecast`

use std::path::PathBuf;

use clap::Args;
use lagwise::internal::Digest;
use lagwise::io::{Frame, write_forecast, write_frames};
use lagwise::workflow::Spilled;
use lagwise::workflow::internal::forecast_report;
use lagwise::{Error, Result};

use crate::files;
use crate::options::{Ahead, Joint, Memory, OneModel, Output, PanelOptions};
use crate::session::{Session, Stage, tell, tell_digest, tell_notes};

/// Fit a model and forecast with it
#[derive(Args)]
#[command(after_help = "Examples:
  lagwise forecast sales.csv --horizon 28 --quantiles 0.1,0.9 --report report.html
  lagwise forecast sales.csv --known price --future plan.csv --model gbm --output forecast.csv")]
#[command(mut_arg("paths", |paths| paths.conflicts_with("memory")))]
pub(crate) struct Forecast {
    #[arg(help = super::DATA_HELP)]
    data: PathBuf,
    #[command(flatten)]
    ahead: Ahead,
    #[command(flatten)]
    output: Output,
    /// Also write why: level, trend, seasons, covariates and events, which add up to each forecast
    #[arg(long, value_name = "FILE", conflicts_with = "memory")]
    parts: Option<PathBuf>,
    #[command(flatten)]
    joint: Joint,
    /// Also write an HTML report, with plots and a backtest of the model
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,
    #[command(flatten)]
    memory: Memory,
    #[command(flatten)]
    model: OneModel,
    #[command(flatten)]
    panel: PanelOptions,
}

impl Forecast {
    pub(super) fn run(&self, session: &mut Session) -> Result<()> {
        let tables = [Some(&self.data), self.ahead.future.as_ref()];
        self.panel.check_files(
            &self.model.options.config.inputs(&tables),
            &[
                Some(&self.output.path),
                self.report.as_ref(),
                self.parts.as_ref(),
                self.joint.paths_output.as_ref(),
            ],
        )?;
        let (mut job, spec) = self.model.job(&self.panel, session)?;
        job.cumulative = self.joint.cumulative;
        let tables = (self.data.as_path(), self.ahead.future.as_deref());
        if let Some(table) =
            self.memory.spill((&job, self.ahead.goal()), tables, &self.panel, session)?
        {
            return self.in_partitions(&table, session);
        }
        let data = self.panel.read_for(&job, &self.data, session)?;
        let (request, task) = self.ahead.read(&job, &data, session)?;
        let task = self.joint.task(task, data.panel.len())?;
        let pipeline = session.time(Stage::Fit, || spec.fit(&data, &task))?;
        let forecast = self.joint.predict(&pipeline, &request, session)?;
        tell_notes(forecast.notes());

        let is_explained = self.parts.is_some() || self.report.is_some();
        let parts = session
            .time(Stage::Predict, || is_explained.then(|| pipeline.parts(&request)).transpose())?;
        if let Some((path, parts)) = self.parts.as_ref().zip(parts.as_ref()) {
            session.time(Stage::Write, || Frame::from_parts(parts)?.write(path))?;
        }
        if let Some((path, parts)) = self.report.as_ref().zip(parts.as_ref()) {
            let (report, failure) =
                session.time(Stage::Fit, || forecast_report(&job, &data, &pipeline, parts))?;
            failure
                .iter()
                .for_each(|cause| tell(format_args!("note: the report has no backtest: {cause}")));
            session.time(Stage::Write, || files::write_text(path, report))?;
        }
        Ok(session.time(Stage::Write, || write_forecast(&self.output.path, &forecast))?)
    }

    fn in_partitions(&self, table: &Spilled, session: &mut Session) -> Result<()> {
        let mut notes = Digest::default();
        let forecast = |part: Result<_>| {
            let Some(forecast) = table.job().forecast(part?)? else { return Ok(None) };
            notes.add(forecast.notes());
            Ok::<_, Error>(Some(Frame::from_forecast(&forecast)?))
        };
        let frames =
            table.partitions("partitions forecast").map(forecast).filter_map(Result::transpose);
        session.time(Stage::Predict, || write_frames(&self.output.path, frames))?;
        tell_digest(&notes);
        Ok(())
    }
}
