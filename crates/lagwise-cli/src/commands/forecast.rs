//! `lagwise forecast`

use std::path::PathBuf;

use clap::{ArgGroup, Args};
use lagwise::eval::Backtest;
use lagwise::io::write_forecast;
use lagwise::report::Report;
use lagwise::workflow::{Dataset, Request};
use lagwise::{Model, Result};

use crate::files;
use crate::options::{OneModel, Output, PanelOptions, count};
use crate::session::{Session, Stage, tell, tell_notes};

/// Fit a model and forecast with it
#[derive(Args)]
#[command(group(ArgGroup::new("what").required(true).args(["horizon", "future"])))]
#[command(after_help = "Examples:
  lagwise forecast sales.csv --horizon 28 --quantiles 0.1,0.9 --report report.html
  lagwise forecast sales.csv --known price --future plan.csv --model gbm --output forecast.csv")]
pub(crate) struct Forecast {
    #[arg(help = super::DATA_HELP)]
    data: PathBuf,
    /// Forecast this many steps after each series' last value
    #[arg(long, value_name = "H", value_parser = count)]
    horizon: Option<usize>,
    /// Forecast exactly the (id, time) rows of this table, which also carry the known covariates
    #[arg(long, value_name = "FILE")]
    future: Option<PathBuf>,
    #[command(flatten)]
    output: Output,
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
        let tables = [Some(&self.data), self.future.as_ref()];
        self.panel.check_files(
            &self.model.options.config.inputs(&tables),
            &[Some(&self.output.path), self.report.as_ref()],
        )?;
        let spec = self.model.spec(&self.panel.format)?;
        let data = self.panel.read(&self.data, session)?;
        let request = match &self.future {
            Some(path) => session.time(Stage::Read, || data.read_future(path))?.into(),
            None => Request::Steps(self.horizon.unwrap_or_default()),
        };
        let horizon = session.time(Stage::Read, || request.horizon(&data.panel))?;
        let task = self.model.options.task(horizon, session.seed);
        let pipeline = session.time(Stage::Fit, || spec.fit(&data, &task))?;
        let forecast = session.time(Stage::Predict, || pipeline.predict(&request))?;
        tell_notes(forecast.notes());

        if let Some(path) = &self.report {
            let model = spec.forecaster()?;
            let backtest = Backtest::default().shortened_for(&data.panel, &task);
            let scores = session.time(Stage::Fit, || backtest.run(&model, &data.panel, &task));
            let fitted = &pipeline.fitted;
            let report =
                report(&data).forecast(&forecast).model(fitted.name(), fitted.model().explain());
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
