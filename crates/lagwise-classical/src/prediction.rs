//! The forecast of one series.

use lagwise_core::{Error, Result};
use statrs::distribution::{ContinuousCDF, Normal};

/// The distribution of each future step of one series.
#[derive(Clone, Debug, PartialEq)]
pub struct Prediction {
    pub(crate) mean: Vec<f64>,
    pub(crate) spread: Spread,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Spread {
    /// Normal, with this standard deviation at each step.
    Normal(Vec<f64>),
    /// At every step nothing or, with this probability, one of these ascending sizes.
    Sample { probability: f64, sizes: Vec<f64> },
}

impl Spread {
    /// The spread of a linear model whose forecast error weighs the latest shocks by `weights`.
    pub(crate) fn of_shocks(deviation: f64, weights: impl IntoIterator<Item = f64>) -> Self {
        let mut sum = 0.0;
        let widen = |weight: f64| {
            sum += weight * weight;
            deviation * f64::sqrt(sum)
        };
        Self::Normal(weights.into_iter().map(widen).collect())
    }
}

impl Prediction {
    /// The expected value at each step.
    pub fn mean(&self) -> &[f64] {
        &self.mean
    }

    /// The quantile at `level`, for each step.
    ///
    /// Fails if `level` is not strictly between 0 and 1.
    pub fn quantile(&self, level: f64) -> Result<Vec<f64>> {
        let level = Level::new(level)?;
        Ok((0..self.mean.len()).map(|step| self.quantile_at(step, level)).collect())
    }

    #[inline]
    pub(crate) fn quantile_at(&self, step: usize, level: Level) -> f64 {
        match &self.spread {
            Spread::Normal(deviations) => self.mean[step] + level.score * deviations[step],
            Spread::Sample { probability, sizes } => {
                let rank = (1.0 - level.tail / probability) * sizes.len() as f64;
                if rank > 0.0 { sizes[(rank as usize).min(sizes.len() - 1)] } else { 0.0 }
            }
        }
    }

    pub(crate) fn skip(&mut self, steps: usize) {
        self.mean.drain(..steps);
        if let Spread::Normal(deviations) = &mut self.spread {
            deviations.drain(..steps);
        }
    }

    pub(crate) fn is_finite(&self) -> bool {
        let (Spread::Normal(spread) | Spread::Sample { sizes: spread, .. }) = &self.spread;
        self.mean.iter().chain(spread).all(|value| value.is_finite())
    }
}

/// A quantile level, as the probability above it and as a standard normal score.
#[derive(Clone, Copy)]
pub(crate) struct Level {
    tail: f64,
    score: f64,
}

impl Level {
    pub(crate) fn new(level: f64) -> Result<Self> {
        Error::require(level > 0.0 && level < 1.0, "level", level, "strictly between 0 and 1")?;
        Ok(Self { tail: 1.0 - level, score: Normal::standard().inverse_cdf(level) })
    }
}
