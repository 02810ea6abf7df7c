//! The standard normal distribution from tables, since a path reads it twice at every step.

use std::sync::LazyLock;

use statrs::distribution::{Continuous, ContinuousCDF, Normal};

const QUANTILES: usize = 1 << 13;
/// Levels are kept for scores from `-REACH` to `REACH`, at so many places a unit.
const REACH: f64 = 6.0;
const PER_UNIT: f64 = 128.0;

/// The table's contents, which are made once.
pub(super) struct Table {
    quantiles: Vec<f32>,
    levels: Vec<f64>,
}

pub(super) static NORMAL: LazyLock<Table> = LazyLock::new(|| {
    let quantile = |rank: usize| quantile((rank as f64 + 0.5) / QUANTILES as f64) as f32;
    let level = |place: usize| Normal::standard().cdf(place as f64 / PER_UNIT - REACH);
    let places = 0..=(2.0 * REACH * PER_UNIT) as usize + 1;
    Table { quantiles: (0..QUANTILES).map(quantile).collect(), levels: places.map(level).collect() }
});

impl Table {
    /// The quantile at a level. The outermost cells are not rounded, so that the tails go on.
    #[inline]
    pub(super) fn quantile(&self, level: f64) -> f64 {
        match (level * QUANTILES as f64) as usize {
            rank if (4..QUANTILES - 4).contains(&rank) => self.quantiles[rank].into(),
            _ => quantile(level),
        }
    }

    /// The chance of a value below `score`.
    #[inline]
    pub(super) fn level(&self, score: f64) -> f64 {
        let place = (score.clamp(-REACH, REACH) + REACH) * PER_UNIT;
        let below = place as usize;
        self.levels[below] + (place - below as f64) * (self.levels[below + 1] - self.levels[below])
    }
}

fn quantile(level: f64) -> f64 {
    // An error of 0 on a scale of 0 has no level.
    if level.is_nan() { 0.0 } else { Normal::standard().inverse_cdf(level.clamp(1e-9, 1.0 - 1e-9)) }
}

/// The share of a normal value's variance that is left when those below the level `tied` are all
/// replaced by their mean.
pub(super) fn reliability(tied: f64) -> f64 {
    if tied <= 0.0 {
        return 1.0;
    }
    let edge = NORMAL.quantile(tied);
    let density = Normal::standard().pdf(edge);
    (1.0 - tied + edge * density + density * density / tied).clamp(1e-3, 1.0)
}
