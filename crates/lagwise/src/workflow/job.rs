//! The one description of a job, which the command, Python and Spark all fill in.

use std::num::NonZeroUsize;

use serde::{Deserialize, Serialize};

use super::{ModelName, ModelSpec};
use crate::eval::{Backtest, Comparison};
use crate::{Alignment, AnyForecaster, Description, Forecaster, Panel, Result, Task};

/// Models, their task and a backtest, with the names and defaults of the command's options.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Job {
    /// The configuration file, with any options laid over it.
    pub config: ModelSpec,
    /// The models, in place of the configuration's own.
    pub model: Vec<ModelName>,
    /// A backtest's origins: by default 3, or as many as leave half of the history to fit on.
    pub windows: Option<NonZeroUsize>,
    /// As [`Backtest::step`].
    pub step: Option<NonZeroUsize>,
    /// As [`Backtest::gap`].
    pub gap: usize,
    /// As [`Backtest::sliding`].
    pub sliding: Option<NonZeroUsize>,
    /// As [`Backtest::refit_every`].
    pub refit_every: Option<NonZeroUsize>,
    /// Whether running totals are forecast and scored, in place of single steps.
    pub cumulative: bool,
    /// How origins cut the panel.
    pub origins: Option<Alignment>,
}

impl Job {
    /// Each model that was asked for; at least one. This checks every setting, and needs no data.
    pub fn specs(&self) -> Result<Vec<ModelSpec>> {
        self.task(1).check(0)?;
        let own = [self.config.name()];
        let specs = self.config.each(if self.model.is_empty() { &own } else { &self.model })?;
        specs.iter().try_for_each(|spec| spec.forecaster().map(drop))?;
        Ok(specs)
    }

    pub(super) fn forecasters(&self) -> Result<Vec<AnyForecaster>> {
        self.specs()?.iter().map(ModelSpec::forecaster).collect()
    }

    /// The panel with the seasons and the alignment that were given.
    pub fn declare(&self, panel: Panel) -> Panel {
        self.origins.into_iter().fold(self.config.declare(panel), Panel::with_alignment)
    }

    /// The task for so many steps.
    pub fn task(&self, horizon: usize) -> Task {
        let ModelSpec { quantiles, point, seed, .. } = &self.config;
        let task = Task::horizon(horizon).quantiles(quantiles.iter().copied());
        let task = task.point(point.unwrap_or_default()).seed(seed.unwrap_or_default());
        if self.cumulative { task.with_totals() } else { task }
    }

    /// The folds for a panel whose longest history has so many steps.
    pub(super) fn folds(&self, longest: usize, task: &Task) -> Backtest {
        let count = |option: Option<NonZeroUsize>| option.into_iter().map(NonZeroUsize::get);
        let folds = count(self.windows).next().map_or_else(Backtest::default, Backtest::rolling);
        let folds = count(self.step).fold(folds.gap(self.gap), Backtest::step);
        let folds = count(self.sliding).fold(folds, Backtest::sliding);
        let folds = count(self.refit_every).fold(folds, Backtest::refit_every);
        let folds = if self.cumulative { folds.cumulative() } else { folds };
        if self.windows.is_none() { folds.shortened_to(longest, task) } else { folds }
    }

    /// Backtests the models beside the benchmarks.
    pub fn backtest(&self, panel: &Panel, task: &Task) -> Result<Comparison> {
        let models = self.forecasters()?;
        let whole = self
            .config
            .hierarchy
            .as_ref()
            .map(|hierarchy| hierarchy.aggregate(&panel.settled()))
            .transpose()?;
        self.folds(panel.longest(), task).compare(&models, whole.as_ref().unwrap_or(panel), task)
    }

    /// The first model and its task, as a configuration file with every default written out.
    pub fn describe(&self, panel: &Panel, task: &Task) -> Result<Description> {
        let spec = &self.specs()?[0];
        let seasons = if panel.seasons().is_empty() { &[1] } else { panel.seasons() };
        let head = Description::of("").with("season", seasons)?.with("point", task.point)?;
        let head = head.with("quantiles", &task.levels)?.with("seed", task.seed)?;
        head.with_all(spec.forecaster()?.describe(panel, task)?)?.with("model", spec.name())
    }
}
