//! `lagwise forecast`

use std::path::PathBuf;

use clap::Args;
use lagwise::io::{Frame, write_forecast};
use lagwise::report::Report;
use lagwise::workflow::Dataset;
use lagwise::{Model, Result};

use crate::files;
use crate::options::{Ahead, Joint, OneModel, Output, PanelOptions};
use crate::session::{Session, Stage, tell, tell_notes};

/// Fit a model and forecast with it
#[derive(Args)]
#[command(after_help = "Examples:
  lagwise forecast sales.csv --horizon 28 --quantiles 0.1,0.9 --report report.html
  lagwise forecast sales.csv --known price --future plan.csv --model gbm --output forecast.csv")]
pub(crate) struct Forecast {
    #[arg(help = super::DATA_HELP)]
    data: PathBuf,
    #[command(flatten)]
    ahead: Ahead,
    #[command(flatten)]
    output: Output,
    /// Also write why: level, trend, seasons, covariates and events, which add up to each forecast
    #[arg(long, value_name = "FILE")]
    parts: Option<PathBuf>,
    #[command(flatten)]
    joint: Joint,
    /// Also write an HTML report, with plots and a backtest of the model
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,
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
            let scores = session.time(Stage::Fit, || job.backtest(&data.panel, &task));
            let fitted = &pipeline.fitted;
            // Totals are on another scale than the history that they would be drawn beside.
            let steps = job.cumulative.then(|| pipeline.predict(&request)).transpose()?;
            let report = report(&data)
                .forecast(steps.as_ref().unwrap_or(&forecast))
                .parts(parts)
                .model(fitted.name(), fitted.model().explain());
            let report = match &scores {
                Ok(scores) => report.backtest(scores),
                Err(cause) => {
                    tell(format_args!("note: the report has no backtest: {cause}"));
                    report
                }
            };
            session.time(Stage::Write, || files::write_text(path, report))?;
        }
        Ok(session.time(Stage::Write, || write_forecast(&self.output.path, &forecast))?)
    }
}

/// A report that says what was understood of the data.
pub(super) fn report(data: &Dataset) -> Report<'_> {
    Report::new(&data.panel).assumptions(data.to_string().lines().map(str::trim))
}
