//! The scale on which errors do not grow with the forecast.

use std::f64::consts::{LN_2, SQRT_2};

use serde::{Deserialize, Serialize};

use super::Trial;

/// Errors are differences of values, of their roots or of their logarithms. The last two are of
/// `value + offset`, and take a forecast under zero for zero.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub(super) enum Link {
    #[default]
    Plain,
    Root(f64),
    Log(f64),
}

impl Link {
    /// The likeliest under Laplace errors.
    pub(super) fn choose(trials: &[Trial]) -> Self {
        /// The offset as a share of the mean, where there are zeros. Otherwise it is of the least value.
        const OF_MEAN: f64 = 0.2;
        const OF_LEAST: f64 = 0.1;
        /// The nats that a curved link must gain, since it narrows the band near zero.
        const HURDLE: f64 = 2.0;
        let (values, count) = (|| trials.iter().map(|trial| trial.value), trials.len() as f64);
        let (level, least) = (values().sum::<f64>() / count, values().fold(f64::MAX, f64::min));
        let offset = if least > 0.0 { OF_LEAST * least } else { OF_MEAN * level };
        if least < 0.0 || !offset.is_normal() {
            return Self::Plain;
        }
        // Logarithms are slow, so each is of a product of eight.
        let product = |some: &[Trial]| {
            some.iter().map(|trial| (trial.value + offset) / level).product::<f64>()
        };
        let log_size =
            trials.chunks(8).map(|some| product(some).ln()).sum::<f64>() / count + level.ln();
        let options = [
            (Self::Plain, 0.0, 0.0),
            (Self::Root(offset), log_size / 2.0, HURDLE),
            (Self::Log(offset), log_size, if least > 0.0 { HURDLE } else { f64::INFINITY }),
        ];
        let losses = options.map(|(link, log_slope, hurdle)| {
            let error = trials.iter().map(|trial| link.size(trial)).sum::<f64>();
            (link, count * (error.ln() + log_slope) + hurdle)
        });
        let best = losses
            .into_iter()
            .reduce(|best, next| if next.1 < best.1 && next.1.is_finite() { next } else { best });
        best.map_or(Self::Plain, |(link, _)| link)
    }

    /// A trial's absolute error, had it been of the usual width.
    pub(super) fn size(self, trial: &Trial) -> f64 {
        self.error(trial.outlook.expected, trial.value).abs() / trial.outlook.width
    }

    /// How far a value is from its forecast.
    #[inline]
    pub(super) fn error(self, expected: f64, value: f64) -> f64 {
        match self {
            Self::Plain => value - expected,
            Self::Root(offset) => {
                let shifted = value + offset;
                2.0 * (shifted.abs().sqrt().copysign(shifted) - (expected.max(0.0) + offset).sqrt())
            }
            Self::Log(offset) => {
                ((value + offset) / (expected.max(0.0) + offset)).max(f64::MIN_POSITIVE).ln()
            }
        }
    }

    /// The error that doubles `expected + offset`. Plain values may be of either sign, and have none.
    #[inline]
    pub(super) fn doubling(self, expected: f64) -> f64 {
        match self {
            Self::Plain => f64::INFINITY,
            Self::Root(_) => 2.0 * (SQRT_2 - 1.0) * self.slope(expected),
            Self::Log(_) => LN_2,
        }
    }

    /// The value that has this error.
    #[inline]
    pub(super) fn value(self, expected: f64, error: f64) -> f64 {
        /// The most that a logarithm may rise, so that a band stays finite.
        const STEEPEST: f64 = 50.0;
        match self {
            Self::Plain => expected + error,
            Self::Root(offset) => {
                let root = (expected.max(0.0) + offset).sqrt() + error / 2.0;
                root * root.abs() - offset
            }
            Self::Log(offset) => (expected.max(0.0) + offset) * error.min(STEEPEST).exp() - offset,
        }
    }

    /// How far values near this one move for each unit of error.
    #[inline]
    pub(super) fn slope(self, value: f64) -> f64 {
        match self {
            Self::Plain => 1.0,
            Self::Root(offset) => (value.max(0.0) + offset).sqrt(),
            Self::Log(offset) => value.max(0.0) + offset,
        }
    }
}
