//! The keywords of a job.

use std::num::NonZeroUsize;

use lagwise::eval::Backtest;
use lagwise::io::Reader;
use lagwise::workflow::{Dataset, ModelName, ModelSpec};
use lagwise::{Alignment, Panel, Point, Result, Task};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_path_to_error::Segment;

use crate::arrow::Source;
use crate::run::Stop;

/// Parses keywords, with an error that names the one at fault.
pub(crate) fn parse<T: DeserializeOwned>(json: &str) -> PyResult<T> {
    let keywords: serde_json::Value =
        serde_json::from_str(json).map_err(|error| PyValueError::new_err(error.to_string()))?;
    serde_path_to_error::deserialize(keywords).map_err(|error| {
        let keyword = error.path().iter().rfind(|part| matches!(part, Segment::Map { .. }));
        let place = keyword.map(|keyword| format!("`{keyword}`: ")).unwrap_or_default();
        PyValueError::new_err(format!("{place}{}", error.inner()))
    })
}

/// The command's options, with its defaults.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Options {
    reader: Reader,
    pub(crate) season: Option<Vec<NonZeroUsize>>,
    #[serde(rename = "config")]
    spec: ModelSpec,
    model: Vec<ModelName>,
    pub(crate) horizon: usize,
    quantiles: Vec<f64>,
    point: Point,
    seed: u64,
    pub(crate) threads: Option<usize>,
    windows: Option<NonZeroUsize>,
    step: Option<NonZeroUsize>,
    gap: usize,
    sliding: Option<NonZeroUsize>,
    pub(crate) refit_every: Option<NonZeroUsize>,
    pub(crate) origins: Option<Alignment>,
}

impl Options {
    /// Each model that was asked for; at least one.
    pub(crate) fn specs(&self) -> Result<Vec<ModelSpec>> {
        let own = [self.spec.name()];
        self.spec.each(if self.model.is_empty() { &own } else { &self.model })
    }

    pub(crate) fn read(&self, table: Source) -> Result<Dataset> {
        let data = Dataset::read(&self.reader, table.into_input()?)?;
        Ok(Dataset { panel: self.declare(data.panel), ..data })
    }

    /// The panel with the seasons and the alignment that were given.
    pub(crate) fn declare(&self, mut panel: Panel) -> Panel {
        if let Some(periods) = &self.season {
            panel = panel.with_seasons(periods.iter().map(|period| period.get()));
        }
        self.origins.into_iter().fold(panel, Panel::with_alignment)
    }

    pub(crate) fn task(&self, stop: &Stop) -> Task {
        let stop = stop.clone();
        let task = Task::horizon(self.horizon).quantiles(self.quantiles.iter().copied());
        task.point(self.point).seed(self.seed).monitor(move |_| stop.flow())
    }

    /// The folds for a panel whose longest history has so many steps.
    pub(crate) fn backtest(&self, longest: usize, task: &Task) -> Backtest {
        let count = |option: Option<NonZeroUsize>| option.into_iter().map(NonZeroUsize::get);
        let folds = count(self.windows).next().map_or_else(Backtest::default, Backtest::rolling);
        let folds = count(self.step).fold(folds.gap(self.gap), Backtest::step);
        let folds = count(self.sliding).fold(folds, Backtest::sliding);
        let folds = count(self.refit_every).fold(folds, Backtest::refit_every);
        if self.windows.is_none() { folds.shortened_to(longest, task) } else { folds }
    }
}

/// The length of the longest history.
pub(crate) fn longest(panel: &Panel) -> usize {
    panel.iter().map(|series| series.len()).max().unwrap_or(0)
}
