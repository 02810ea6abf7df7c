//! Zeros that can be foreseen, such as a shop's Sundays or a solar panel's nights.
//!
//! They say nothing of the other rows' errors, and so are kept apart from them.

use serde::{Deserialize, Serialize};

use super::Residual;
use crate::closed::closed_phases;

/// A forecast under this share of the series' level is one of next to nothing.
const LOW: f64 = 0.2;

/// Low forecasts foretell zeros if at least the first share of them met one, and at most the
/// second share of the other forecasts did.
const TELLING: (f64, f64) = (0.75, 0.25);

/// What speaks for a row's being zero.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum ZeroCue {
    Nothing,
    Forecast,
    Schedule,
    Both,
}

impl ZeroCue {
    /// `share` is the forecast as a share of the series' level.
    pub(super) fn new(is_closed: bool, has_zeros: bool, share: f64) -> Self {
        match (is_closed, share.abs() < LOW) {
            (true, true) => Self::Both,
            (true, false) => Self::Schedule,
            (false, true) if has_zeros => Self::Forecast,
            (false, _) => Self::Nothing,
        }
    }
}

/// The chance of zero where only the forecast or only the schedule foretells it.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Closures {
    forecast: f64,
    schedule: f64,
}

impl Closures {
    pub(super) fn learn(residuals: &[Residual]) -> Self {
        let share = |cue: ZeroCue| {
            let alike = residuals.iter().filter(|residual| residual.cue == cue);
            alike.clone().filter(|residual| residual.is_zero).count() as f64
                / (alike.count() + 1) as f64
        };
        let low = share(ZeroCue::Forecast);
        let is_telling = low >= TELLING.0 && share(ZeroCue::Nothing) <= TELLING.1;
        Self { forecast: if is_telling { low } else { 0.0 }, schedule: share(ZeroCue::Schedule) }
    }

    /// The chance that a row is a foreseen zero.
    pub(super) fn chance(&self, cue: ZeroCue) -> f64 {
        match cue {
            ZeroCue::Nothing => 0.0,
            ZeroCue::Forecast => self.forecast,
            ZeroCue::Schedule => self.schedule,
            ZeroCue::Both => 1.0,
        }
    }
}

/// For each season that has some, the phases at which a series has lately always been zero.
#[derive(Default)]
pub(super) struct Schedule(Vec<Vec<bool>>);

impl Schedule {
    /// Finds the closed phases of `values`, and makes gaps of their zeros.
    pub(super) fn extract(values: &mut [f64], periods: &[usize]) -> Self {
        let mut schedule = Vec::new();
        for &period in periods {
            let Some(closed) = closed_phases(values, period) else { continue };
            for (value, &is_closed) in values.iter_mut().rev().zip(closed.iter().rev().cycle()) {
                if is_closed && *value == 0.0 {
                    *value = f64::NAN;
                }
            }
            schedule.push(closed);
        }
        Self(schedule)
    }

    /// Whether a step after the values, counted from 0, falls on a closed phase.
    pub(super) fn is_closed(&self, step: usize) -> bool {
        self.0.iter().any(|closed| closed[step % closed.len()])
    }
}
