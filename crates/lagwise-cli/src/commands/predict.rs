//! `lagwise predict`

use std::path::PathBuf;

use clap::Args;
use lagwise::Result;
use lagwise::io::{Frame, write_forecast};
use lagwise::workflow::{Load, Pipeline, Request};

use crate::files;
use crate::options::{Columns, Format, Joint, Output, count};
use crate::session::{Session, Stage, tell, tell_notes};

/// Forecast from a saved model. Tables are read as `fit` read its own, unless an option says otherwise
#[derive(Args)]
#[command(after_help = "Example:
  lagwise predict sales.model --data this-week.csv --horizon 7 --output forecast.csv")]
pub(crate) struct Predict {
    /// A file that `lagwise fit` wrote
    model: PathBuf,
    /// Newer or corrected rows, added to the model's history with no refit. The model file stays as it is
    #[arg(long, value_name = "FILE")]
    data: Option<PathBuf>,
    /// The longest run of steps with no value that --data may open [default: two seasons, at least 100]
    #[arg(long, value_name = "STEPS", requires = "data")]
    max_gap: Option<usize>,
    /// Forecast this many steps after each series' last value [default: as fitted]
    #[arg(long, value_name = "H", value_parser = count, conflicts_with = "future")]
    horizon: Option<usize>,
    /// Forecast exactly the (id, time) rows of this table, which also carry the known covariates
    #[arg(long, value_name = "FILE")]
    future: Option<PathBuf>,
    #[command(flatten)]
    output: Output,
    /// Also write why: level, trend, seasons, covariates and events, which add up to each forecast
    #[arg(long, value_name = "FILE")]
    parts: Option<PathBuf>,
    #[command(flatten)]
    joint: Joint,
    #[command(flatten)]
    columns: Columns,
    #[command(flatten)]
    format: Format,
}

impl Predict {
    pub(super) fn run(&self, session: &mut Session) -> Result<()> {
        let inputs = [
            Some(&self.model),
            self.data.as_ref(),
            self.future.as_ref(),
            self.columns.issued.as_ref(),
        ];
        files::check(
            &inputs,
            &[Some(&self.output.path), self.parts.as_ref(), self.joint.paths_output.as_ref()],
        )?;
        let (pipeline, request) = session.time(Stage::Read, || self.read())?;
        let (name, history) = (pipeline.fitted.name(), pipeline.fitted.history());
        let (file, series, clock) = (self.model.display(), history.len(), history.clock());
        let end = history.end().map(|end| format!(", up to {}", clock.label(end)));
        tell(format_args!("{file}: {name}, {series} series, {clock}{}", end.unwrap_or_default()));
        let forecast = self.joint.predict(&pipeline, &request, session)?;
        tell_notes(forecast.notes());
        if let Some(path) = &self.parts {
            let parts = session.time(Stage::Predict, || pipeline.parts(&request))?;
            session.time(Stage::Write, || Frame::from_parts(&parts)?.write(path))?;
        }
        Ok(session.time(Stage::Write, || write_forecast(&self.output.path, &forecast))?)
    }

    fn read(&self) -> Result<(Pipeline, Request)> {
        let mut pipeline = Pipeline::load(&self.model)?;
        pipeline.reader = self.columns.apply(self.format.apply(pipeline.reader));
        self.max_gap.iter().for_each(|&steps| pipeline.fitted.max_gap(steps));
        if let Some(path) = &self.data {
            pipeline.update(path)?;
        }
        let request = match &self.future {
            Some(path) => pipeline.read_future(path)?.into(),
            None => Request::Steps(self.horizon.unwrap_or(pipeline.fitted.task().horizon)),
        };
        Ok((pipeline, request))
    }
}
