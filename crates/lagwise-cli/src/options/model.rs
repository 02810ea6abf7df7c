//! Which model is fitted, and for what.

use std::path::PathBuf;

use clap::Args;
use lagwise::auto::Effort;
use lagwise::strategies::Strategy;
use lagwise::workflow::{ModelName, ModelSpec, read_events};
use lagwise::{Point, Result, Task};

use super::{Format, one_of};
use crate::files;
use crate::session::{show_progress, tell};

#[derive(Args)]
pub(crate) struct Config {
    /// Dated holidays and events: a table of date,name
    #[arg(long, value_name = "FILE")]
    events: Option<PathBuf>,
    /// A whole model in TOML: features, transforms, learner settings, weights and masks
    #[arg(long = "config", value_name = "FILE")]
    file: Option<PathBuf>,
}

impl Config {
    /// The files that these options read, with `others`.
    pub(crate) fn inputs<'a>(&'a self, others: &[Option<&'a PathBuf>]) -> Vec<Option<&'a PathBuf>> {
        [others, &[self.events.as_ref(), self.file.as_ref()]].concat()
    }

    pub(crate) fn spec(&self, format: &Format) -> Result<ModelSpec> {
        let configured = self.file.as_ref().map(|path| files::parse(path, ModelSpec::from_toml));
        let mut spec = configured.transpose()?.unwrap_or_default();
        if let Some(path) = &self.events {
            spec.events.extend(read_events(&format.reader(), path)?);
        }
        Ok(spec)
    }
}

#[derive(Args)]
#[command(next_help_heading = "Model")]
pub(crate) struct ModelOptions {
    /// How linear, gbm or extra-trees reaches many steps [default: pooled for trees; for linear, direct, or recursive on large jobs]
    #[arg(long, value_name = "NAME")]
    #[arg(value_parser = one_of::<Strategy>(&["recursive", "direct", "pooled", "multi-output", "dirrec"]))]
    strategy: Option<Strategy>,
    /// How much work auto spends on accuracy [default: normal]
    #[arg(long, value_name = "LEVEL", value_parser = one_of::<Effort>(&["fast", "normal", "best"]))]
    effort: Option<Effort>,
    /// Forecast these quantiles too, such as 0.1,0.5,0.9
    #[arg(long, value_name = "LEVELS", value_delimiter = ',')]
    quantiles: Vec<f64>,
    /// What the forecast column estimates
    #[arg(long, value_name = "KIND", default_value = "mean")]
    #[arg(value_parser = one_of::<Point>(&["mean", "median"]))]
    point: Point,
    /// Let a series that was never negative get a negative forecast
    #[arg(long)]
    allow_negative: bool,
    #[command(flatten)]
    pub(crate) config: Config,
}

impl ModelOptions {
    /// The configuration file with these options laid over it, checked for the models `chosen`, or
    /// for its own if none is. This is before any data is read, so that a slip costs no time.
    pub(crate) fn spec(&self, chosen: &[ModelName], format: &Format) -> Result<ModelSpec> {
        self.task(1, 0).check(0)?;
        let mut spec = self.config.spec(format)?;
        spec.strategy = self.strategy.or(spec.strategy);
        spec.effort = self.effort.or(spec.effort);
        spec.allow_negative |= self.allow_negative;
        let names = if chosen.is_empty() { &[spec.name()] } else { chosen };
        spec.forecasters(names).map_err(|cause| match &self.config.file {
            Some(path) => files::in_file(path, cause),
            None => cause,
        })?;
        if !spec.events.is_empty() && !names.iter().any(|name| name.reads_events()) {
            tell("note: events are not used: only auto, linear, gbm and extra-trees read them");
        }
        Ok(spec)
    }

    pub(crate) fn task(&self, horizon: usize, seed: u64) -> Task {
        let task = Task::horizon(horizon).quantiles(self.quantiles.iter().copied());
        task.point(self.point).seed(seed).monitor(show_progress)
    }
}

#[derive(Args)]
pub(crate) struct OneModel {
    /// The model [default: auto]
    #[arg(short, long, value_name = "NAME", help_heading = "Model")]
    #[arg(value_parser = one_of::<ModelName>(ModelName::NAMES))]
    model: Option<ModelName>,
    #[command(flatten)]
    pub(crate) options: ModelOptions,
}

impl OneModel {
    pub(crate) fn spec(&self, format: &Format) -> Result<ModelSpec> {
        let mut spec = self.options.spec(self.model.as_slice(), format)?;
        spec.model = self.model.or(spec.model);
        Ok(spec)
    }
}
