//! What is written of a forecast besides its steps: totals and paths.

use std::path::PathBuf;

use clap::Args;
use lagwise::io::write_paths;
use lagwise::workflow::{Pipeline, Request};
use lagwise::{Forecast, Result, Task, limits};

use super::count;
use crate::session::{Session, Stage};

#[derive(Args)]
pub(crate) struct Joint {
    /// Make each row the total from the first step to its own
    #[arg(long)]
    pub(crate) cumulative: bool,
    /// Also draw this many sample paths of the steps
    #[arg(long, value_name = "N", value_parser = count, requires = "paths_output")]
    paths: Option<usize>,
    /// Where the paths go: id,time,path,value
    #[arg(long, value_name = "FILE", requires = "paths")]
    pub(crate) paths_output: Option<PathBuf>,
}

impl Joint {
    /// The task that gives the paths too. Too many of them for so many `series` are refused here, before the fit.
    pub(crate) fn task(&self, task: Task, series: usize) -> Result<Task> {
        let Some(count) = self.paths else { return Ok(task) };
        limits::check_paths(series, task.horizon, count)?;
        Ok(task.with_paths())
    }

    /// The forecast of the steps or of their totals. Any paths are written.
    pub(crate) fn predict(
        &self,
        pipeline: &Pipeline,
        request: &Request,
        session: &mut Session,
    ) -> Result<Forecast> {
        let (paths, forecast) = session.time(Stage::Predict, || -> Result<_> {
            let paths =
                self.paths.map(|count| pipeline.predict_paths(request, count)).transpose()?;
            Ok((
                paths,
                if self.cumulative {
                    pipeline.predict_totals(request)
                } else {
                    pipeline.predict(request)
                }?,
            ))
        })?;
        if let Some((paths, file)) = paths.zip(self.paths_output.as_ref()) {
            session.time(Stage::Write, || write_paths(file, &paths))?;
        }
        Ok(forecast)
    }
}
