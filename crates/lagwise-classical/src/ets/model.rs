//! The recursion that Holt-Winters and ETS share.

use lagwise_core::{Error, Result};
use multiversion::multiversion;
use serde::{Deserialize, Serialize};

use super::form::{Gains, Noise, Seasonality, Trend, check_family, check_gains};
use super::variance;
use crate::checks::ensure_finite;
use crate::math::lanes::Real;
use crate::math::statistics::subtract;
use crate::past::{End, Past};
use crate::prediction::Spread;
use crate::recursion::{Recursion, Run, value_at};
use crate::series::Series;

/// An exponential smoothing model in error-correction form: an error `e` moves the level by `αe`,
/// the slope by `βe` and the season by `γe`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct EtsParameters {
    /// How errors enter.
    pub noise: Noise,
    /// How `seasons` enter.
    pub seasonality: Seasonality,
    /// α.
    pub alpha: f64,
    /// β; 0 without a trend.
    pub beta: f64,
    /// γ; 0 without a season.
    pub gamma: f64,
    /// The damping φ: 1 for an undamped trend, 0 for no trend.
    pub phi: f64,
    /// The level one step before the first value.
    pub level: f64,
    /// The slope one step before the first value.
    pub slope: f64,
    /// The season at the first value, the second, and so on; empty without one.
    pub seasons: Vec<f64>,
}

impl EtsParameters {
    /// The kind of trend that `phi` stands for.
    pub fn trend(&self) -> Trend {
        match self.phi {
            0.0 => Trend::None,
            1.0 => Trend::Additive,
            _ => Trend::Damped,
        }
    }

    /// The one-step errors, which under multiplicative noise are relative.
    fn errors(&self, values: &[f64], means: &[f64]) -> Vec<f64> {
        let mut errors = subtract(values, means);
        if self.noise == Noise::Multiplicative {
            errors.iter_mut().zip(means).for_each(|(error, mean)| *error /= mean);
        }
        errors
    }

    fn sigma(&self, past: Past<'_>, errors: &[f64]) -> f64 {
        past.deviation(errors, count_parameters(self.trend(), self.seasons.len()))
    }

    /// Whether the relative errors are so large that normal ones would often take the series below
    /// zero. They compound, so such a model's intervals explode.
    pub(super) fn has_explosive_intervals(&self, values: &[f64]) -> bool {
        let is_moderate =
            |means: Vec<f64>| self.sigma(Past::default(), &self.errors(values, &means)) < 0.5;
        self.noise == Noise::Multiplicative
            && !self.fitted(&Series::whole(values)).is_ok_and(is_moderate)
    }
}

/// How many parameters and initial states a model has. `period` is 1 without a season.
pub(super) fn count_parameters(trend: Trend, period: usize) -> usize {
    let of_trend = match trend {
        Trend::None => 0,
        Trend::Additive => 2,
        Trend::Damped => 3,
    };
    2 + of_trend + if period > 1 { period } else { 0 }
}

impl Recursion for EtsParameters {
    fn check(&self) -> Result<()> {
        check_family(self.noise, self.seasonality)?;
        check_gains([self.alpha, self.beta, self.gamma, self.phi])?;
        let consistent = self.seasons.is_empty() == (self.seasonality == Seasonality::None);
        Error::require(
            consistent,
            "seasons",
            format_args!("{:?}", self.seasons),
            "empty exactly when there is no seasonality",
        )?;
        ensure_finite("initial states", self.seasons.iter().chain([&self.level, &self.slope]))
    }

    fn run(&self, &Series { values, past, .. }: &Series, horizon: usize) -> Result<Run> {
        let Self { alpha, beta, gamma, phi, level, slope, seasonality, .. } = *self;
        let mut means = vec![0.0; values.len() + horizon];
        let mut carried = past.state_or([&[level, slope], &self.seasons[..]].concat());
        let (trend, seasons) = carried.split_at_mut(2);
        let gains = Gains { alpha, beta, gamma, phi };
        let (fitted, future) = means.split_at_mut(values.len());
        let state = smooth(gains, [trend[0], trend[1]], seasons, seasonality, values, fitted);
        trend.copy_from_slice(&state);
        let phase = values.len().checked_rem(seasons.len()).unwrap_or(0);
        seasons.rotate_left(phase);
        smooth(gains, state, seasons, seasonality, &[], future);

        let errors = self.errors(values, fitted);
        let sigma = self.sigma(past, &errors);
        let spread = match (self.noise, seasonality) {
            (Noise::Additive, _) => Spread::of_shocks(
                sigma,
                variance::shock_weights(gains, seasons.len()).take(horizon),
            ),
            (_, Seasonality::Multiplicative) => {
                Spread::Normal(variance::seasonal(gains, state, seasons, sigma, horizon))
            }
            _ => Spread::Normal(variance::proportional(gains, level, seasons.len(), future, sigma)),
        };
        Ok(Run { means, spread, end: End { errors, state: carried } })
    }
}

/// Fills `means` with one-step forecasts, updates `seasons`, and returns the last level and slope.
#[multiversion(targets("x86_64+avx512f", "x86_64+avx2"))]
pub(super) fn smooth<R: Real>(
    gains: Gains<R>,
    state: [R; 2],
    seasons: &mut [R],
    seasonality: Seasonality,
    values: &[f64],
    means: &mut [R],
) -> [R; 2] {
    let [mut level, mut slope] = state;
    let mut phase = 0;
    for (time, mean) in means.iter_mut().enumerate() {
        slope = gains.phi * slope;
        level = level + slope;
        *mean = match seasonality {
            Seasonality::None => level,
            Seasonality::Additive => level + seasons[phase],
            Seasonality::Multiplicative => level * seasons[phase],
        };
        if let Some(value) = value_at(values, time) {
            let mut error = R::from(value) - *mean;
            match seasonality {
                Seasonality::None => {}
                Seasonality::Additive => seasons[phase] = seasons[phase] + gains.gamma * error,
                Seasonality::Multiplicative => {
                    let season = seasons[phase];
                    seasons[phase] = season + gains.gamma * error / level;
                    error = error * (R::from(1.0) / season);
                }
            }
            level = level + gains.alpha * error;
            slope = slope + gains.beta * error;
        }
        phase = if phase + 1 < seasons.len() { phase + 1 } else { 0 };
    }
    [level, slope]
}
