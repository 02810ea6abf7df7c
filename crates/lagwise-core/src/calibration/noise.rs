//! How large a series' errors are likely to be, judged from its own recent history.

use std::borrow::Cow;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::closure::{Schedule, ZeroCue};
use crate::{Forecast, Panel};

/// The noise, as a share of the level, that is assumed where no series of the panel shows any.
const DEFAULT_ROUGHNESS: f64 = 0.2;

/// Measures every series of a panel in the same way.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct NoiseScale {
    /// The lags of the differences: 1 and the seasons.
    lags: Vec<usize>,
    /// The age in steps at which a value counts half.
    memory: usize,
    /// The panel's usual noise as a share of the level, which short series borrow.
    roughness: f64,
    is_total: bool,
}

/// One step of a forecast, with what the history says about its error.
#[derive(Debug, Clone, Copy)]
pub(super) struct Step {
    pub(super) point: f64,
    pub(super) noise: f64,
    /// The size of the values, in units of noise. It is low for intermittent counts.
    pub(super) signal: f64,
    /// The share of zeros among recent values, closed phases aside.
    pub(super) zero_share: f64,
    pub(super) cue: ZeroCue,
    /// Zero for a series that was never negative.
    pub(super) floor: f64,
}

/// The end of one series' history, without the zeros of its closed phases.
#[derive(Default)]
pub(super) struct Recent {
    /// The mean absolute value.
    level: f64,
    /// The typical difference as a share of the level, at the lag where that is least.
    roughness: f64,
    differences: usize,
    zero_share: f64,
    schedule: Schedule,
    /// Whether any value of the whole history is below zero.
    was_negative: bool,
}

impl NoiseScale {
    pub(super) fn new(history: &Panel, horizon: usize, is_total: bool) -> Self {
        let lags: Vec<usize> = [1].iter().chain(history.seasons()).copied().collect();
        let memory = lags[lags.len() - 1].max(horizon).max(6).saturating_mul(4);
        let scale = Self { lags, memory, roughness: DEFAULT_ROUGHNESS, is_total };
        let found = history.par_iter().map(|series| scale.recent(series.values()).roughness);
        let mut found: Vec<f64> = found.filter(|&roughness| roughness > 0.0).collect();
        found.sort_unstable_by(f64::total_cmp);
        Self { roughness: found.get(found.len() / 2).copied().unwrap_or(scale.roughness), ..scale }
    }

    /// The forecast of what is calibrated: each step, or the running total.
    pub(super) fn accumulate(&self, forecast: Forecast) -> Forecast {
        if !self.is_total {
            return forecast;
        }
        let totals: Vec<Vec<f64>> = forecast
            .iter()
            .map(|rows| self.outcomes(rows.point.iter().copied()).collect())
            .collect();
        forecast.map(|series, step, _| totals[series][step])
    }

    /// What is calibrated, given the value of each step.
    pub(super) fn outcomes(&self, values: impl Iterator<Item = f64>) -> impl Iterator<Item = f64> {
        values.scan(0.0, |total, value| {
            *total = if self.is_total { *total + value } else { value };
            Some(*total)
        })
    }

    /// The rows of a forecast that follows a history.
    pub(super) fn rows(&self, recent: &Recent, points: &[f64]) -> impl Iterator<Item = Step> {
        let Recent { level, roughness, differences, zero_share, ref schedule, was_negative } =
            *recent;
        let borrowed = 1.0 / (1 + differences) as f64;
        let roughness = match roughness {
            0.0 => self.roughness * borrowed,
            own => own * (self.roughness / own).powf(borrowed),
        };
        let floor = if was_negative { f64::NEG_INFINITY } else { 0.0 };
        let mut is_closed = true;
        points.iter().enumerate().map(move |(step, &point)| {
            // A total is zero for as long as every step is.
            is_closed = schedule.is_closed(step) && (is_closed || !self.is_total);
            let steps = if self.is_total { (step + 1) as f64 } else { 1.0 };
            // Errors grow with the forecast, as at a seasonal peak, where zero is a real bound.
            let size = match level {
                0.0 => point.abs() / steps,
                _ if floor == 0.0 => 0.25 * level + 0.75 * point.abs() / steps,
                _ => level,
            };
            let rise = if level == 0.0 { 1.0 } else { (size / level).sqrt() };
            let signal = steps * rise / roughness;
            let cue = ZeroCue::new(is_closed, zero_share > 0.0, point / steps / level);
            Step { point, noise: roughness * size / rise, signal, zero_share, cue, floor }
        })
    }

    pub(super) fn recent(&self, past: &[f64]) -> Recent {
        // A series that has lain at zero is remembered for longer, since it may well wake.
        let Some(last) = past.iter().rposition(|value| value.abs() > 0.0) else {
            return Recent { zero_share: 1.0, ..Recent::default() };
        };
        let memory = self.memory.max(past.len() - last);
        let mut window = Cow::from(&past[past.len().saturating_sub(memory.saturating_mul(4))..]);
        let schedule = match window.contains(&0.0) {
            true => Schedule::extract(window.to_mut(), &self.lags),
            false => Schedule::default(),
        };
        let decay = 0.5f64.powf(1.0 / memory as f64);
        let level = fading_mean(window.iter().map(|value| value.abs()), decay).0;

        let present = window.iter().filter(|value| !value.is_nan());
        let is_zero = present.map(|&value| f64::from(value == 0.0));
        let zero_share = fading_mean(is_zero, decay).0;
        let at_lag = |&lag: &usize| {
            let changes = window.iter().zip(window.iter().skip(lag));
            let squares = changes.map(|(old, new)| ((new - old) / level).powi(2));
            let (mean, count) = fading_mean(squares, decay);
            (count >= lag.max(1)).then(|| (mean.sqrt(), count))
        };
        let least =
            self.lags.iter().filter_map(at_lag).min_by(|left, right| left.0.total_cmp(&right.0));
        let (roughness, differences) = least.unwrap_or_default();
        let was_negative = past.iter().any(|&value| value < 0.0);
        Recent { level, roughness, differences, zero_share, schedule, was_negative }
    }
}

/// The mean of the values that are not NaN, each weighing `decay` times the next, and their number.
fn fading_mean(values: impl Iterator<Item = f64>, decay: f64) -> (f64, usize) {
    let (mut sum, mut weight, mut count) = (0.0, 0.0, 0);
    for value in values.filter(|value| !value.is_nan()) {
        (sum, weight, count) = (sum * decay + value, weight * decay + 1.0, count + 1);
    }
    (sum / weight, count)
}
