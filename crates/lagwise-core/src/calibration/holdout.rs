//! The backtests that a calibration learns from.

use serde::{Deserialize, Serialize};

use crate::fitted::checked_forecast;
use crate::internal::Sort;
use crate::limits::SAMPLE_SERIES;
use crate::{Error, Forecast, Forecaster, Model, Panel, Result, Task};

/// Of a longer history, only this many steps before the held-out ones are used, or twenty seasons.
const MOST_STEPS: usize = 100_000;

/// By default the backtests have about this many rows at most.
const MOST_ROWS: usize = 1_000_000;

/// Backtests at the cost of one fit: a model is fitted without the end of the history, and then
/// run from several origins in that end.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Holdout {
    /// The number of steps held out. By default it is two horizons, more for few series, and at
    /// most half of the usual series' history.
    pub steps: Option<usize>,
    /// The most origins. By default it is from 4 for many series to 48 for few, and fewer for a
    /// long horizon.
    pub origins: Option<usize>,
}

impl Holdout {
    /// The point forecasts from each origin; none if the history is too short to fit on a part of it.
    pub fn run(
        &self,
        forecaster: &impl Forecaster,
        history: &Panel,
        task: &Task,
    ) -> Result<Vec<Forecast>> {
        let origins = self.origins.unwrap_or(default_origins(history, task.horizon));
        let (task, resolved) = (task.point_only(), forecaster.resolved(history, task)?);
        let attempt = |steps| {
            let (history, cuts) = Self::cuts(history, steps, origins)?;
            let early = history.cut(steps);
            match &resolved {
                Some(resolved) => backtest(&resolved.learn(&early, &task)?, history, &cuts, &task),
                None => backtest(&forecaster.learn(&early, &task)?, history, &cuts, &task),
            }
        };
        if let Some(steps) = self.steps {
            return attempt(steps);
        }
        // A learner may fail on few rows in a way of its own, so any failure gets a second try.
        let steps = default_steps(history, task.horizon).max(1);
        match attempt(steps).or_else(|_| attempt((steps / 3).max(1))) {
            Err(Error::TooShort { .. }) => Ok(Vec::new()),
            outcome => outcome,
        }
    }

    /// The point forecasts from the default origins of a model that has seen what followed them.
    pub(crate) fn replay(
        model: &impl Model,
        history: &Panel,
        task: &Task,
    ) -> Result<Vec<Forecast>> {
        let (steps, origins) =
            (default_steps(history, task.horizon), default_origins(history, task.horizon));
        let cuts = Self::cuts(history, steps.max(1), origins);
        match cuts.and_then(|(history, cuts)| backtest(model, history, &cuts, task)) {
            Err(Error::TooShort { .. }) => Ok(Vec::new()),
            outcome => outcome,
        }
    }

    /// The end of a history that a holdout of `steps` uses, and how far back each origin lies in it.
    pub fn cuts(history: &Panel, steps: usize, origins: usize) -> Result<(Panel, Vec<usize>)> {
        Error::require(origins > 0, "origins", origins, "at least 1")?;
        Error::require(steps > 0, "steps", steps, "at least 1")?;
        let longest_season = history.seasons().last().copied().unwrap_or(1);
        let used = steps.saturating_add(MOST_STEPS.max(longest_season.saturating_mul(20)));
        let (history, origins) = (history.tail(used), origins.min(steps));
        if history.cut(steps).is_empty() {
            return Err(Error::too_short(format!("holding out {steps} steps leaves no history")));
        }
        // Origins far enough apart fall at the real one's phase, where each step meets the hour that it will.
        let unit = Some(history.season()).filter(|&season| steps / origins >= season).unwrap_or(1);
        let cut = |origin: usize| (steps - origin * steps / origins) / unit * unit;
        Ok((history, (0..origins).map(cut).collect()))
    }
}

fn default_origins(history: &Panel, horizon: usize) -> usize {
    let forecasts = (MOST_ROWS / horizon.max(1)).min(4000);
    (forecasts / history.len().max(1)).clamp(4, 48)
}

fn default_steps(history: &Panel, horizon: usize) -> usize {
    let mut lengths: Vec<usize> = history.iter().map(|series| series.len()).collect();
    lengths.order();
    let usual = lengths.get(lengths.len() / 2).copied().unwrap_or(0);
    let wanted = horizon * (60 / history.len().max(1)).max(2);
    wanted.min(usual / 3).max(horizon.min(usual / 2))
}

fn backtest(
    model: &impl Model,
    history: Panel,
    cuts: &[usize],
    task: &Task,
) -> Result<Vec<Forecast>> {
    let history = if model.is_separable() { history.sample(SAMPLE_SERIES) } else { history };
    let forecast = |(origin, &steps): (usize, &usize)| {
        task.report("intervals", origin, cuts.len())?;
        checked_forecast(model, &history.cut(steps), task)
    };
    cuts.iter().enumerate().map(forecast).collect()
}
