//! Which model is fitted, and for what.

use std::path::PathBuf;

use clap::Args;
use lagwise::auto::Effort;
use lagwise::strategies::Strategy;
use lagwise::workflow::internal::{read_events, read_hierarchy};
use lagwise::workflow::{Job, ModelName, ModelSpec};
use lagwise::{Point, Result};

use super::{Format, PanelOptions, named, one_of};
use crate::files;
use crate::session::Session;

#[derive(Args)]
pub(crate) struct Config {
    /// Dated events: a table of date,name, and perhaps length, before, after, id or group
    #[arg(long, value_name = "FILE")]
    events: Option<PathBuf>,
    /// A table of id,parent. DATA holds the leaves, and the forecast has every series and adds up
    #[arg(long, value_name = "FILE")]
    hierarchy: Option<PathBuf>,
    /// A whole model in TOML, as `describe` prints it: stages, members, features and learner settings
    #[arg(long = "config", value_name = "FILE")]
    file: Option<PathBuf>,
}

impl Config {
    /// The files that these options read, with `others`.
    pub(crate) fn inputs<'a>(&'a self, others: &[Option<&'a PathBuf>]) -> Vec<Option<&'a PathBuf>> {
        [others, &[self.events.as_ref(), self.hierarchy.as_ref(), self.file.as_ref()]].concat()
    }

    pub(crate) fn spec(&self, format: &Format) -> Result<ModelSpec> {
        let configured = self.file.as_ref().map(|path| files::parse(path, ModelSpec::from_toml));
        let mut spec = configured.transpose()?.unwrap_or_default();
        if let Some(path) = &self.events {
            spec.events.extend(read_events(&format.reader(), path)?);
        }
        if let Some(path) = &self.hierarchy {
            spec.hierarchy = Some(read_hierarchy(&format.reader(), path)?);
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
    /// What the forecast column estimates [default: mean]
    #[arg(long, value_name = "KIND")]
    #[arg(value_parser = one_of::<Point>(&["mean", "median"]))]
    point: Option<Point>,
    /// Let a series that was never negative get a negative forecast
    #[arg(long)]
    allow_negative: bool,
    /// The public holidays of a country or region, such as US or DE-BY, or a static column of such codes
    #[arg(long, value_name = "CODE")]
    holidays: Option<String>,
    /// Keep forecasts and quantiles at or above this
    #[arg(long, value_name = "X", allow_negative_numbers = true)]
    min: Option<f64>,
    /// Keep forecasts and quantiles at or below this
    #[arg(long, value_name = "X", allow_negative_numbers = true)]
    max: Option<f64>,
    /// Known covariates with which the forecast never falls
    #[arg(long, value_name = "COLS", value_delimiter = ',')]
    increasing: Vec<String>,
    /// Known covariates with which the forecast never rises, such as a price
    #[arg(long, value_name = "COLS", value_delimiter = ',')]
    decreasing: Vec<String>,
    #[command(flatten)]
    pub(crate) config: Config,
}

impl ModelOptions {
    /// The configuration file with these options laid over it, checked for the models `chosen`, or
    /// for its own if none is. This is before any data is read, so that a slip costs no time.
    pub(crate) fn job(
        &self,
        chosen: &[ModelName],
        panel: &PanelOptions,
        session: &Session,
    ) -> Result<Job> {
        let mut job = Job::default();
        (job.model, job.config) = (chosen.to_vec(), self.config.spec(&panel.format)?);
        let spec = &mut job.config;
        spec.strategy = self.strategy.or(spec.strategy);
        spec.effort = self.effort.or(spec.effort);
        spec.point = self.point.or(spec.point);
        spec.seed = session.seed.or(spec.seed);
        spec.season = panel.season().or(spec.season.take());
        spec.allow_negative |= self.allow_negative;
        spec.holidays = self.holidays.clone().or(spec.holidays.take());
        (spec.min, spec.max) = (self.min.or(spec.min), self.max.or(spec.max));
        spec.increasing.extend(named(&self.increasing));
        spec.decreasing.extend(named(&self.decreasing));
        if !self.quantiles.is_empty() {
            spec.quantiles.clone_from(&self.quantiles);
        }
        job.specs().map_err(|cause| match &self.config.file {
            Some(path) => files::in_file(path, cause),
            None => cause,
        })?;
        Ok(job)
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
    /// The job, and its one model.
    pub(crate) fn job(&self, panel: &PanelOptions, session: &Session) -> Result<(Job, ModelSpec)> {
        let job = self.options.job(self.model.as_slice(), panel, session)?;
        let spec = job.specs()?.remove(0);
        Ok((job, spec))
    }
}
