//! `lagwise fit`

use std::path::PathBuf;

use clap::Args;
use lagwise::Result;
use lagwise::workflow::Save;

use crate::options::{OneModel, PanelOptions, count};
use crate::session::{Session, Stage, show_progress};

/// Fit a model and save it, with its history, for `predict`
#[derive(Args)]
#[command(after_help = "Example:
  lagwise fit sales.csv --horizon 28 --quantiles 0.1,0.9 --output sales.model")]
pub(crate) struct Fit {
    #[arg(help = super::DATA_HELP)]
    data: PathBuf,
    /// The steps that the model is to forecast
    #[arg(long, value_name = "H", value_parser = count)]
    horizon: usize,
    /// The model file, written whole or not at all
    #[arg(short, long, value_name = "MODEL")]
    output: PathBuf,
    #[command(flatten)]
    model: OneModel,
    #[command(flatten)]
    panel: PanelOptions,
}

impl Fit {
    pub(super) fn run(&self, session: &mut Session) -> Result<()> {
        let config = &self.model.options.config;
        let inputs = config.inputs(&[Some(&self.data)]);
        self.panel.check_files(&inputs, &[Some(&self.output)])?;
        let (job, spec) = self.model.job(&self.panel, session)?;
        let data = self.panel.read_for(&job, &self.data, session)?;
        let task = job.task(self.horizon).monitor(show_progress);
        let pipeline = session.time(Stage::Fit, || spec.fit(&data, &task))?;
        session.time(Stage::Write, || pipeline.save(&self.output))
    }
}
