//! Which steps are forecast.

use std::path::PathBuf;

use clap::Args;
use lagwise::workflow::{Dataset, Goal, Job, Request};
use lagwise::{Result, Task};

use super::count;
use crate::session::{Session, Stage, show_progress};

#[derive(Args)]
#[group(required = true, multiple = false)]
pub(crate) struct Ahead {
    /// Forecast this many steps after each series' last value
    #[arg(long, value_name = "H", value_parser = count)]
    horizon: Option<usize>,
    /// Forecast exactly the (id, time) rows of this table, which also carry the known covariates
    #[arg(long, value_name = "FILE")]
    pub(crate) future: Option<PathBuf>,
}

impl Ahead {
    /// What to forecast in partitions.
    pub(crate) fn goal(&self) -> Goal {
        self.horizon.map_or(Goal::Rows, Goal::Steps)
    }

    /// What to forecast, and the task that reaches it.
    pub(crate) fn read(
        &self,
        job: &Job,
        data: &Dataset,
        session: &mut Session,
    ) -> Result<(Request, Task)> {
        session.time(Stage::Read, || {
            let request = match &self.future {
                Some(path) => data.read_future(path)?.into(),
                None => Request::Steps(self.horizon.unwrap_or_default()),
            };
            let task = job.task(request.horizon(&data.panel)?).monitor(show_progress);
            Ok((request, task))
        })
    }
}
