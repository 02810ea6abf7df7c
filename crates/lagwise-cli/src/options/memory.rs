//! Work in partitions, within a budget of memory.

use std::path::Path;

use clap::Args;
use lagwise::Result;
use lagwise::workflow::internal::memory_size;
use lagwise::workflow::{Goal, Job, Spilled};

use super::PanelOptions;
use crate::session::{Session, Stage, show_progress, tell};

#[derive(Args)]
pub(crate) struct Memory {
    /// Work in partitions on disk, under TMPDIR, within this much memory, such as 2GB or 500MB
    #[arg(long, value_name = "SIZE", value_parser = memory_size, help_heading = "Running", conflicts_with = "report")]
    memory: Option<usize>,
}

impl Memory {
    /// If there is a budget, sorts the tables into partitions, learns from them, and tells what was understood.
    pub(crate) fn spill(
        &self,
        (job, goal): (&Job, Goal),
        (data, future): (&Path, Option<&Path>),
        panel: &PanelOptions,
        session: &mut Session,
    ) -> Result<Option<Spilled>> {
        let Some(memory) = self.memory else { return Ok(None) };
        let (tables, watched) =
            ((data.into(), future.map(Into::into)), job.task(1).monitor(show_progress));
        let table = session.time(Stage::Fit, || {
            Spilled::new(job, goal, &panel.reader(), tables, memory, &watched)
        })?;
        tell(&table);
        Ok(Some(table))
    }
}
