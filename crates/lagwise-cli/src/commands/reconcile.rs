//! `lagwise reconcile`

use std::path::PathBuf;

use clap::Args;
use lagwise::io::write_forecast;
use lagwise::reconcile::{Method, Proportions, Reconciler};
use lagwise::workflow::internal::{Residuals, read_hierarchy};
use lagwise::{Error, Result};

use crate::options::{Output, PanelOptions, one_of, set_if};
use crate::session::{Session, Stage, tell, tell_notes};

/// Make the forecasts of a hierarchy add up
#[derive(Args)]
#[command(after_help = "Examples:
  lagwise reconcile forecast.csv --hierarchy regions.csv --method structural
  lagwise backtest sales.csv --horizon 28 --forecasts errors.csv
  lagwise reconcile forecast.csv --hierarchy regions.csv --method shrink --residuals errors.csv")]
pub(crate) struct Reconcile {
    /// A table of id,time,forecast, and perhaps quantiles such as q0.1
    forecast: PathBuf,
    /// A table of id,parent. A series may have several parents
    #[arg(long, value_name = "FILE")]
    hierarchy: PathBuf,
    /// Whose forecasts give way
    #[arg(long, value_name = "NAME")]
    #[arg(value_parser = one_of::<Method>(&["bottom-up", "top-down", "ols", "structural", "variance", "shrink"]))]
    method: Method,
    /// The series' past values, by which top-down shares out the total
    #[arg(long, value_name = "FILE")]
    history: Option<PathBuf>,
    /// Past errors for variance and shrink, as `backtest --forecasts` writes them
    #[arg(long, value_name = "FILE")]
    residuals: Option<PathBuf>,
    /// Whose residuals to use [default: the file's first model]
    #[arg(long, value_name = "NAME", requires = "residuals")]
    model: Option<String>,
    /// The shares for top-down [default: historical with --history, else forecast]
    #[arg(long, value_name = "KIND")]
    #[arg(value_parser = one_of::<Proportions>(&["historical", "average-share", "forecast"]))]
    proportions: Option<Proportions>,
    /// Keep every forecast and bound at zero or above [default: with a --history that is never negative]
    #[arg(long)]
    non_negative: bool,
    /// Let a forecast fall below zero even so
    #[arg(long, conflicts_with = "non_negative")]
    allow_negative: bool,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    panel: PanelOptions,
}

impl Reconcile {
    pub(super) fn run(&self, session: &mut Session) -> Result<()> {
        self.panel.check_files(
            &[
                Some(&self.forecast),
                Some(&self.hierarchy),
                self.history.as_ref(),
                self.residuals.as_ref(),
            ],
            &[Some(&self.output.path)],
        )?;
        if self.method.needs_residuals() && self.residuals.is_none() {
            return Err(Error::other(format!(
                "--method {} needs --residuals, a file that `lagwise backtest --forecasts` writes",
                self.method
            )));
        }
        let history = self.history.as_ref().map(|path| self.panel.read_targets(path, session));
        let history = history.transpose()?.map(|data| data.panel);
        let (base, hierarchy, past) = session.time(Stage::Read, || -> Result<_> {
            let plain = self.panel.format.reader();
            let clock = history.as_ref().map(|history| history.clock());
            Ok((
                self.panel.forecast_reader().read_forecast(&self.forecast, clock)?,
                read_hierarchy(&plain, &self.hierarchy)?,
                self.residuals.as_ref().map(|path| Residuals::read(&plain, path)).transpose()?,
            ))
        })?;
        let model = self.model.clone().or_else(|| past.as_ref()?.first_model());
        let residuals = past.as_ref().map(|past| past.of_model(model.as_deref())).transpose()?;
        let (series, method) = (hierarchy.ids().len(), &self.method);
        let weighed = model.filter(|_| method.needs_residuals());
        let weighed = weighed.map(|model| format!(", with the residuals of {model}"));
        tell(format_args!(
            "reconciling {series} series by {method}{}",
            weighed.unwrap_or_default()
        ));

        let sign = (self.non_negative || self.allow_negative).then_some(self.non_negative);
        let reconciler = set_if(Reconciler::new(method.clone()), sign, Reconciler::non_negative);
        let reconciler = set_if(reconciler, self.proportions, Reconciler::proportions);
        let coherent = session.time(Stage::Fit, || {
            reconciler.reconcile(
                &base,
                &hierarchy,
                history.as_ref(),
                &residuals.unwrap_or_default(),
            )
        })?;
        tell_notes(coherent.notes());
        Ok(session.time(Stage::Write, || write_forecast(&self.output.path, &coherent))?)
    }
}
