//! `lagwise describe`

use std::path::PathBuf;

use clap::Args;
use lagwise::Result;

use crate::files;
use crate::options::{Ahead, OneModel, Output, PanelOptions};
use crate::session::{Session, Stage};

/// Print every stage, member and setting that `forecast` would use, as TOML for --config
#[derive(Args)]
#[command(after_help = "Example:
  lagwise describe sales.csv --horizon 28 --output model.toml
  lagwise forecast sales.csv --horizon 28 --config model.toml")]
pub(crate) struct Describe {
    #[arg(help = super::DATA_HELP)]
    data: PathBuf,
    #[command(flatten)]
    ahead: Ahead,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    model: OneModel,
    #[command(flatten)]
    panel: PanelOptions,
}

impl Describe {
    pub(super) fn run(&self, session: &mut Session) -> Result<()> {
        let inputs =
            self.model.options.config.inputs(&[Some(&self.data), self.ahead.future.as_ref()]);
        self.panel.check_files(&inputs, &[Some(&self.output.path)])?;
        let (job, _) = self.model.job(&self.panel, session)?;
        let data = self.panel.read_for(&job, &self.data, session)?;
        let (_, task) = self.ahead.read(&job, &data, session)?;
        let description = session.time(Stage::Fit, || job.describe(&data.panel, &task))?;
        session.time(Stage::Write, || files::write_text(&self.output.path, description))
    }
}
