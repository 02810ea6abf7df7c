//! The invertible map that a transform learns for one series.

use lagwise_core::Series;
use lagwise_core::internal::slope;
use lagwise_window::Stat;
use serde::{Deserialize, Serialize};

use super::Transform;

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Map {
    Identity,
    /// Takes off a line that has the value `level` at the tick `anchor`, then divides.
    Affine {
        anchor: i64,
        level: f64,
        slope: f64,
        divisor: f64,
    },
    /// Adds `shift`, keeps the result at `floor` or more, divides by `unit`, and takes a power.
    Power {
        shift: f64,
        floor: f64,
        unit: f64,
        power: f64,
    },
}

impl Map {
    pub(super) fn learn(transform: Transform, series: Series<'_>) -> Self {
        let (values, anchor) = (series.values(), series.tick(0));
        let mean = Stat::Mean.of(values);
        match transform {
            _ if has_no_scale(values) => Self::Identity,
            Transform::Difference(_) | Transform::Scale(_) => Self::Identity,
            Transform::Standardise => Self::Affine {
                anchor,
                level: mean,
                slope: 0.0,
                divisor: first_positive([Stat::Std.of(values), mean.abs()]),
            },
            Transform::Detrend => {
                let ticks = (0..).map(|at| (series.tick(at) - anchor) as f64);
                let (level, slope) = line(ticks.zip(values.iter().copied()));
                Self::Affine { anchor, level, slope, divisor: 1.0 }
            }
            Transform::Log => Self::power(values, 1.0, 0.0),
            Transform::BoxCox(power) => Self::power(values, first_positive([mean]), power),
            Transform::AutoBoxCox => Self::power(
                values,
                first_positive([mean]),
                evening_power(values, series.panel().season()),
            ),
        }
    }

    fn power(values: &[f64], unit: f64, power: f64) -> Self {
        let Some(smallest) = values.iter().copied().filter(|&value| value > 0.0).reduce(f64::min)
        else {
            return Self::Identity;
        };
        let shift = if values.contains(&0.0) { smallest } else { 0.0 };
        Self::Power { shift, floor: smallest / 2.0, unit, power }
    }

    pub(super) fn apply(self, value: f64, tick: i64) -> f64 {
        match self {
            Self::Identity => value,
            Self::Affine { anchor, level, slope, divisor } => {
                (value - level - slope * tick.saturating_sub(anchor) as f64) / divisor
            }
            Self::Power { shift, floor, unit, power } => {
                // The floor serves a zero that first arrives in an update.
                let log = (if value + shift == 0.0 { floor } else { value + shift } / unit).ln();
                if power == 0.0 { log } else { (power * log).exp_m1() / power }
            }
        }
    }

    pub(super) fn invert(self, value: f64, tick: i64) -> f64 {
        match self {
            Self::Identity => value,
            Self::Affine { anchor, level, slope, divisor } => {
                value * divisor + level + slope * tick.saturating_sub(anchor) as f64
            }
            Self::Power { shift, unit, power, .. } => {
                let log =
                    if power == 0.0 { value } else { (power * value).max(-1.0).ln_1p() / power };
                (log.exp() * unit - shift).max(0.0)
            }
        }
    }
}

/// If a stretch's spread grows as its level to the power `b`, the power `1 − b` evens it out.
fn evening_power(values: &[f64], season: usize) -> f64 {
    let stretches = values.rchunks_exact(season.max(4));
    let logs = stretches.map(|stretch| (Stat::Mean.of(stretch).ln(), Stat::Std.of(stretch).ln()));
    (1.0 - line(logs).1).clamp(0.0, 1.0)
}

/// The intercept and slope of the least-squares line through the finite points; flat if there is none.
pub(crate) fn line(points: impl Iterator<Item = (f64, f64)>) -> (f64, f64) {
    let (xs, ys): (Vec<f64>, Vec<f64>) = points.filter(|(x, y)| (x + y).is_finite()).unzip();
    let (mean_x, mean_y) = (Stat::Mean.of(&xs), Stat::Mean.of(&ys));
    let slope = slope(xs.into_iter().zip(ys), (mean_x, mean_y));
    (mean_y - slope * mean_x, slope)
}

fn first_positive<const N: usize>(candidates: [f64; N]) -> f64 {
    candidates.into_iter().find(|&value| value > 0.0).unwrap_or(1.0)
}

/// Whether a series has no value but zero. Its map is then left to be learned once it has one.
pub(super) fn has_no_scale(values: &[f64]) -> bool {
    !values.iter().any(|value| value.abs() > 0.0)
}
