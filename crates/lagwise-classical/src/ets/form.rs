//! The forms of exponential smoothing, and their gains.

use lagwise_core::{Error, Result};
use serde::{Deserialize, Serialize};

use crate::checks::ensure_fraction;

/// How errors enter an exponential smoothing model.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Noise {
    /// Their size is constant.
    Additive,
    /// Their size is in proportion to the forecast. Needs positive values.
    Multiplicative,
}

/// The trend of an exponential smoothing model.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Trend {
    /// Forecasts stay level.
    None,
    /// Forecasts follow a line.
    Additive,
    /// The slope shrinks by a factor φ at each step.
    #[default]
    Damped,
}

/// How a seasonal pattern enters a model.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Seasonality {
    /// There is none.
    None,
    /// It is added.
    #[default]
    Additive,
    /// It is a factor. Needs positive values.
    Multiplicative,
}

#[derive(Clone, Copy)]
pub(super) struct Gains<R> {
    pub(super) alpha: R,
    pub(super) beta: R,
    pub(super) gamma: R,
    pub(super) phi: R,
}

/// Requires each of α, β, γ and φ that is given to lie from 0 to 1.
pub(super) fn check_gains(gains: [impl Into<Option<f64>>; 4]) -> Result<()> {
    let mut named = ["alpha", "beta", "gamma", "phi"].into_iter().zip(gains);
    named.try_for_each(|(name, gain)| ensure_fraction(name, gain))
}

/// Additive noise with a multiplicative season has infinite forecast variance.
pub(super) fn check_family(noise: Noise, seasonality: Seasonality) -> Result<()> {
    let sound = noise == Noise::Multiplicative || seasonality != Seasonality::Multiplicative;
    Error::require(
        sound,
        "noise",
        format_args!("{noise:?}"),
        "multiplicative when the seasonality is",
    )
}
