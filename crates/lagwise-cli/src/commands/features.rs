//! `lagwise features`

use std::path::PathBuf;

use clap::Args;
use lagwise::Result;
use lagwise::workflow::internal::FeatureSpec;

use crate::options::{Config, Output, PanelOptions, count};
use crate::session::{Session, Stage};

/// Write a lag table that cannot see the future: id, time, the features and the target
#[derive(Args)]
#[command(
    after_help = "With no --lookback, --lags or --rolling, the seasons choose the features. \
Covariates are always included.

Example:
  lagwise features load.csv --horizon 24 --lookback 6 --lags 24,168 --rolling 24 --output table.csv"
)]
pub(crate) struct Features {
    #[arg(help = super::DATA_HELP)]
    data: PathBuf,
    /// The steps from each row's origin to its target
    #[arg(long, value_name = "H", value_parser = count)]
    horizon: usize,
    /// The last L values known at the origin
    #[arg(long, value_name = "L", value_parser = count)]
    lookback: Option<usize>,
    /// The values this many steps before the target, none under the horizon. With --zone, whole days follow the wall clock
    #[arg(long, value_name = "STEPS", value_delimiter = ',')]
    lags: Vec<usize>,
    /// The means of this many last values known at the origin
    #[arg(long, value_name = "STEPS", value_delimiter = ',', value_parser = count)]
    rolling: Vec<usize>,
    #[command(flatten)]
    config: Config,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    panel: PanelOptions,
}

impl Features {
    pub(super) fn run(&self, session: &mut Session) -> Result<()> {
        let inputs = self.config.inputs(&[Some(&self.data)]);
        self.panel.check_files(&inputs, &[Some(&self.output.path)])?;
        let model = self.config.spec(&self.panel.format)?;
        let data = self.panel.read(&self.data, session)?;
        let (lags, rolling) = (self.lags.clone(), self.rolling.clone());
        let spec = FeatureSpec { lookback: self.lookback, lags, rolling };
        let table = session.time(Stage::Fit, || spec.frame(&model, &data, self.horizon))?;
        Ok(session.time(Stage::Write, || table.write(&self.output.path))?)
    }
}
