//! `lagwise backtest`

use std::path::PathBuf;

use clap::Args;
use lagwise::eval::Backtest as Folds;
use lagwise::workflow::{ModelName, backtest_rows};
use lagwise::{Alignment, Forecaster, Model, Panel, Result};

use crate::files;
use crate::options::{ModelOptions, PanelOptions, count, one_of, set_if};
use crate::session::{Session, Stage, tell_notes};

/// Score models on forecasts from earlier origins, beside naive and seasonal naive
#[derive(Args)]
#[command(after_help = "Example:
  lagwise backtest sales.csv --horizon 28 --model auto,ets,gbm --windows 4 --report report.html")]
pub(crate) struct Backtest {
    #[arg(help = super::DATA_HELP)]
    data: PathBuf,
    /// The steps forecast from each origin
    #[arg(long, value_name = "H", value_parser = count)]
    horizon: usize,
    /// The number of origins [default: 3, or as many as leave half of the history to fit on]
    #[arg(long, value_name = "N", value_parser = count)]
    windows: Option<usize>,
    /// The steps between origins [default: the horizon]
    #[arg(long, value_name = "N", value_parser = count)]
    step: Option<usize>,
    /// Leave this many steps unscored after each origin, as when data arrives late
    #[arg(long, value_name = "N", default_value_t = 0)]
    gap: usize,
    /// Fit on only this many last steps before each origin [default: all]
    #[arg(long, value_name = "N", value_parser = count)]
    sliding: Option<usize>,
    /// Refit at every Nth origin, and only update the model at those between
    #[arg(long, value_name = "N", value_parser = count, default_value_t = 1)]
    refit_every: usize,
    /// Cut all series at one time, or count back from each one's end [default: shared, unless step numbers end apart]
    #[arg(long, value_name = "HOW", value_parser = one_of::<Alignment>(&["shared", "from-end"]))]
    origins: Option<Alignment>,
    /// Where the scores go; a name in .csv or .parquet gets every metric as data [default: standard output]
    #[arg(short, long, value_name = "FILE", default_value = "-", hide_default_value = true)]
    output: PathBuf,
    /// Also write every forecast made: model,id,origin,time,forecast,actual and quantiles
    #[arg(long, value_name = "FILE")]
    forecasts: Option<PathBuf>,
    /// Also write an HTML report
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,
    /// The models to compare [default: auto]
    #[arg(short, long, value_name = "NAMES", value_delimiter = ',', help_heading = "Model")]
    #[arg(value_parser = one_of::<ModelName>(ModelName::NAMES))]
    model: Vec<ModelName>,
    #[command(flatten)]
    options: ModelOptions,
    #[command(flatten)]
    panel: PanelOptions,
}

impl Backtest {
    pub(super) fn run(&self, session: &mut Session) -> Result<()> {
        self.panel.check_files(
            &self.options.config.inputs(&[Some(&self.data)]),
            &[Some(&self.output), self.forecasts.as_ref(), self.report.as_ref()],
        )?;
        let spec = self.options.spec(&self.model, &self.panel.format)?;
        let names = if self.model.is_empty() { &[spec.name()][..] } else { &self.model };
        let models = spec.forecasters(names)?;
        let mut data = self.panel.read(&self.data, session)?;
        data.panel = set_if(data.panel, self.origins, Panel::with_alignment);
        let (panel, task) = (&data.panel, self.options.task(self.horizon, session.seed));

        let folds = self.windows.map_or_else(Folds::default, Folds::rolling);
        let folds = set_if(folds, self.step, Folds::step).gap(self.gap);
        let folds = set_if(folds, self.sliding, Folds::sliding).refit_every(self.refit_every);
        let folds = if self.windows.is_none() { folds.shortened_for(panel, &task) } else { folds };
        let scores = session.time(Stage::Fit, || folds.compare(&models, panel, &task))?;
        let asked_for = scores.models().iter().take(models.len()).flat_map(|model| model.folds());
        tell_notes(asked_for.flat_map(|fold| fold.forecast().notes()));

        if let Some(path) = &self.report {
            // Importance and blend weights belong to a fitted model, which a backtest does not keep.
            let learn = || models[0].learn(panel, &task.point_only());
            let explanation = session.time(Stage::Fit, learn)?.explain();
            let report = super::forecast::report(&data).backtest(&scores);
            let report = report.model(models[0].name(), explanation);
            session.time(Stage::Write, || files::write_text(path, report))?;
        }
        session.time(Stage::Write, || {
            if let Some(path) = &self.forecasts {
                backtest_rows(scores.models(), panel.clock())?.write(path)?;
            }
            files::write_scores(&self.output, scores.models(), &scores)
        })
    }
}
