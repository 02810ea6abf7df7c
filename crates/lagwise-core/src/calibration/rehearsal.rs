//! The backtests that a calibration learns from.

use serde::{Deserialize, Serialize};

use crate::fitted::checked_forecast;
use crate::{Error, Forecast, Forecaster, Model, Panel, Result, Task};

/// Of a longer history, only this many steps before the held-out ones are used, or twenty seasons.
const MOST_STEPS: usize = 100_000;

/// A separable model is run on about this many series at most, and by default for this many rows.
const MOST_SERIES: usize = 10_000;
const MOST_ROWS: usize = 1_000_000;

/// Backtests at the cost of one fit: a model is fitted without the end of the history, and then
/// run from several origins in that end.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Rehearsal {
    /// The number of steps held out. By default it is two horizons, more for few series, and at
    /// most half of the usual series' history.
    pub steps: Option<usize>,
    /// The most origins. By default it is from 4 for many series to 48 for few, and fewer for a
    /// long horizon.
    pub origins: Option<usize>,
}

impl Rehearsal {
    /// The point forecasts from each origin; none if the history is too short to fit on a part of it.
    pub fn run(
        &self,
        forecaster: &impl Forecaster,
        history: &Panel,
        task: &Task,
    ) -> Result<Vec<Forecast>> {
        let forecasts = (MOST_ROWS / task.horizon.max(1)).min(4000);
        let origins = self.origins.unwrap_or((forecasts / history.len().max(1)).clamp(4, 48));
        Error::require(origins > 0, "origins", origins, "at least 1")?;
        Error::require(self.steps != Some(0), "steps", 0, "at least 1")?;
        // Every cut is read as the whole history is, so that the same kind of model is tested.
        let history = (history.clone().with_seasons(history.seasons().iter().copied()))
            .with_alignment(history.alignment());
        let held_out = self.steps.unwrap_or_else(|| default_steps(&history, task.horizon));
        let longest_season = history.seasons().last().copied().unwrap_or(1);
        let used = held_out.saturating_add(MOST_STEPS.max(longest_season.saturating_mul(20)));
        let history = history.tail(used);
        let attempt = |steps| rehearse(forecaster, &history, &task.point_only(), steps, origins);
        if self.steps.is_some() {
            return attempt(held_out);
        }
        for steps in [held_out, held_out / 3].into_iter().filter(|&steps| steps > 0) {
            match attempt(steps) {
                Err(Error::Cancelled) => return Err(Error::Cancelled),
                Err(_) => {}
                forecasts => return forecasts,
            }
        }
        Ok(Vec::new())
    }
}

fn default_steps(history: &Panel, horizon: usize) -> usize {
    let mut lengths: Vec<usize> = history.iter().map(|series| series.len()).collect();
    lengths.sort_unstable();
    let usual = lengths.get(lengths.len() / 2).copied().unwrap_or(0);
    let wanted = horizon * (60 / history.len().max(1)).max(2);
    wanted.min(usual / 3).max(horizon.min(usual / 2))
}

fn rehearse(
    forecaster: &impl Forecaster,
    history: &Panel,
    task: &Task,
    held_out: usize,
    origins: usize,
) -> Result<Vec<Forecast>> {
    let early = history.cut(held_out);
    if early.is_empty() {
        return Err(Error::Data(format!("holding out {held_out} steps leaves no history")));
    }
    let model = forecaster.learn(&early, task)?;
    drop(early);
    let history = if model.is_separable() { history.sample(MOST_SERIES) } else { history.clone() };
    let origins = origins.min(held_out);
    let forecast = |origin: usize| {
        task.report("intervals", origin, origins)?;
        let steps = held_out - origin * held_out / origins;
        checked_forecast(&model, &history.cut(steps), task)
    };
    (0..origins).map(forecast).collect()
}
