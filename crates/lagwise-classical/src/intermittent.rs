//! Models for demand that is zero in most periods. They skip gaps, and forecast one rate for every
//! step.

use lagwise_core::internal::Sort;
use lagwise_core::{Error, Result};
use serde::{Deserialize, Serialize};

use crate::checks::{ensure_fraction, ensure_positive};
use crate::math::lanes::Lanes;
use crate::math::statistics::{deviation, mean, normalised, observed, subtract};
use crate::method::{Method, Sample, Unfit, setters};
use crate::past::{End, Past};
use crate::prediction::Spread;
use crate::recursion::{Recursion, Run};
use crate::series::Series;

/// Croston's (1972) method: the smoothed size of a demand, divided by the smoothed interval between
/// demands.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[must_use]
pub struct Croston {
    alpha: f64,
    debiased: bool,
}

impl Default for Croston {
    fn default() -> Self {
        Self { alpha: 0.1, debiased: false }
    }
}

impl Croston {
    /// The Syntetos-Boylan approximation (SBA), which multiplies the forecast by 1 − α/2.
    pub fn sba() -> Self {
        Self { debiased: true, ..Self::default() }
    }

    setters! {
        /// The smoothing weight of sizes and intervals. By default 0.1.
        alpha: f64,
    }
}

impl Method<Intermittent> for Croston {
    fn check(&self) -> Result<()> {
        ensure_fraction("alpha", self.alpha)
    }

    fn estimate(&self, sample: &mut Sample) -> Result<Intermittent, Unfit> {
        sample.require_varied(1)?;
        Ok(Intermittent::Croston { alpha: self.alpha, debiased: self.debiased })
    }
}

/// Teunter, Syntetos and Babai's (2011) method: the smoothed size of a demand times its smoothed
/// probability, which decays while nothing is sold.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[must_use]
pub struct Tsb {
    alpha: f64,
    beta: f64,
}

impl Default for Tsb {
    fn default() -> Self {
        Self { alpha: 0.1, beta: 0.1 }
    }
}

impl Tsb {
    setters! {
        /// The smoothing weight of sizes. By default 0.1.
        alpha: f64,
        /// The smoothing weight of the probability. By default 0.1.
        beta: f64,
    }
}

impl Method<Intermittent> for Tsb {
    fn check(&self) -> Result<()> {
        ensure_fraction("alpha", self.alpha).and(ensure_fraction("beta", self.beta))
    }

    fn estimate(&self, sample: &mut Sample) -> Result<Intermittent, Unfit> {
        sample.require_varied(1)?;
        Ok(Intermittent::Tsb { alpha: self.alpha, beta: self.beta })
    }
}

/// Smooths totals over blocks as long as the mean interval between demands, and spreads the
/// forecast evenly.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Adida;

impl Method<Intermittent> for Adida {
    fn estimate(&self, sample: &mut Sample) -> Result<Intermittent, Unfit> {
        estimate_blocks(sample, |interval| interval)
    }
}

/// Averages [`Adida`]'s forecasts over every block length up to the mean interval between demands.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Imapa;

impl Method<Intermittent> for Imapa {
    fn estimate(&self, sample: &mut Sample) -> Result<Intermittent, Unfit> {
        estimate_blocks(sample, |_| 1)
    }
}

/// Chooses α from 0.1 to 0.3 for each block length from `shortest(interval)` to the mean interval.
fn estimate_blocks(sample: &Sample, shortest: fn(usize) -> usize) -> Result<Intermittent, Unfit> {
    const ALPHAS: Lanes = Lanes([0.1, 0.12, 0.145, 0.17, 0.2, 0.23, 0.265, 0.3]);
    sample.require_varied(1)?;
    let demands = observed(sample.values).zip(1_usize..).filter(|&(value, _)| value != 0.0);
    let (count, last) =
        demands.fold((0_usize, 0), |(count, _), (_, position)| (count + 1, position));
    let interval = (last as f64 / count as f64).round_ties_even() as usize;
    let totals = running_totals(&normalised(sample.values).0);
    let choose = |length: usize| {
        let mut blocks = block_means(&totals, length, sample.observed % length).map(Lanes::from);
        let (mut level, mut squares) = (blocks.next().unwrap_or_default(), Lanes::default());
        for block in blocks {
            let error = block - level;
            (level, squares) = (level + ALPHAS * error, squares + error * error);
        }
        Block { length, alpha: ALPHAS.0[squares.least()] }
    };
    Ok(Intermittent::Blocks((shortest(interval)..=interval).map(choose).collect()))
}

/// The sums of the first 0, 1, 2, … observed values.
fn running_totals(values: &[f64]) -> Vec<f64> {
    let mut totals = Vec::with_capacity(values.len() + 1);
    totals.push(0.0);
    totals.extend(observed(values).scan(0.0, |total, value| {
        *total += value;
        Some(*total)
    }));
    totals
}

/// The mean of each whole block after the first `skipped` values.
fn block_means(totals: &[f64], length: usize, skipped: usize) -> impl Iterator<Item = f64> {
    totals[skipped..]
        .windows(length + 1)
        .step_by(length)
        .map(move |block| (block[length] - block[0]) / length as f64)
}

/// One step of simple smoothing, in which the first value stands for itself.
fn smooth(level: f64, value: f64, alpha: f64) -> f64 {
    if level.is_nan() { value } else { level + alpha * (value - level) }
}

/// The parameters of the models for intermittent demand.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Intermittent {
    /// Of [`Croston`].
    Croston {
        /// The smoothing weight.
        alpha: f64,
        /// Whether this is SBA.
        debiased: bool,
    },
    /// Of [`Tsb`].
    Tsb {
        /// The smoothing weight of sizes.
        alpha: f64,
        /// The smoothing weight of the probability.
        beta: f64,
    },
    /// Of [`Adida`], with one entry, and of [`Imapa`].
    Blocks(Vec<Block>),
}

/// Simple smoothing of totals over blocks that end at the origin.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Block {
    /// The periods in a block.
    pub length: usize,
    /// The smoothing weight.
    pub alpha: f64,
}

impl Intermittent {
    /// The forecast after all of `values`.
    fn rate(&self, past: Past<'_>, values: &[f64]) -> f64 {
        let Self::Blocks(blocks) = self else {
            return self.running_rates(&mut start(past), values).last().unwrap_or(f64::NAN);
        };
        let totals = running_totals(values);
        let count = totals.len() - 1;
        let level = |block: &Block| block.levels(&totals, count % block.length.min(count)).last();
        blocks.iter().filter_map(level).sum::<f64>() / blocks.len() as f64
    }

    /// The forecast after 0, 1, 2, … observed values.
    fn rates(&self, values: &[f64]) -> Vec<f64> {
        let Self::Blocks(blocks) = self else {
            return [f64::NAN]
                .into_iter()
                .chain(self.running_rates(&mut start(Past::default()), values))
                .collect();
        };
        let totals = running_totals(values);
        let mut rates = vec![0.0; totals.len()];
        for block in blocks {
            let length = block.length.min(totals.len() - 1);
            rates[..length].fill(f64::NAN);
            for skipped in 0..length {
                let ends = rates.iter_mut().skip(skipped + length).step_by(length);
                ends.zip(block.levels(&totals, skipped)).for_each(|(rate, level)| *rate += level);
            }
        }
        rates.iter().map(|rate| rate / blocks.len() as f64).collect()
    }

    /// The forecast of Croston or TSB after each observed value.
    fn running_rates(&self, state: &mut [f64; 4], values: &[f64]) -> impl Iterator<Item = f64> {
        observed(values).map(move |value| {
            let [mut size, mut interval, mut probability, mut waited] = *state;
            let rate = match *self {
                Self::Croston { alpha, debiased } => {
                    waited += 1.0;
                    if value != 0.0 {
                        (size, interval, waited) =
                            (smooth(size, value, alpha), smooth(interval, waited, alpha), 0.0);
                    }
                    size / interval * if debiased { 1.0 - alpha / 2.0 } else { 1.0 }
                }
                Self::Tsb { alpha, beta } => {
                    probability = smooth(probability, f64::from(value != 0.0), beta);
                    if value != 0.0 {
                        size = smooth(size, value, alpha);
                    }
                    size * probability
                }
                Self::Blocks(_) => f64::NAN,
            };
            *state = [size, interval, probability, waited];
            if rate.is_nan() { 0.0 } else { rate }
        })
    }
}

/// The smoothed size, interval and probability of a demand, and the periods since the last.
fn start(past: Past<'_>) -> [f64; 4] {
    past.state.try_into().unwrap_or([f64::NAN, f64::NAN, f64::NAN, 0.0])
}

impl Block {
    /// The smoothed mean after each whole block that follows the first `skipped` values.
    fn levels(&self, totals: &[f64], skipped: usize) -> impl Iterator<Item = f64> {
        let length = self.length.min(totals.len() - 1);
        block_means(totals, length, skipped).scan(f64::NAN, |level, mean| {
            *level = smooth(*level, mean, self.alpha);
            Some(*level)
        })
    }
}

impl Recursion for Intermittent {
    fn check(&self) -> Result<()> {
        match *self {
            Self::Croston { alpha, debiased } => Croston { alpha, debiased }.check(),
            Self::Tsb { alpha, beta } => Tsb { alpha, beta }.check(),
            Self::Blocks(ref blocks) => {
                Error::require(
                    !blocks.is_empty(),
                    "blocks",
                    format_args!("{blocks:?}"),
                    "one or more",
                )?;
                let check = |block: &Block| {
                    ensure_positive("length", block.length)
                        .and(ensure_fraction("alpha", block.alpha))
                };
                blocks.iter().try_for_each(check)
            }
        }
    }

    fn carry(&self, &Series { values, past, .. }: &Series, steps: usize) -> Result<End> {
        let mut state = start(past);
        self.running_rates(&mut state, &values[..steps]).for_each(drop);
        Ok(End { state: state.into(), ..End::default() })
    }

    fn means(&self, series: &Series, horizon: usize) -> Result<Vec<f64>> {
        Ok(vec![self.rate(series.past, series.values); horizon])
    }

    fn run(&self, &Series { values, past, .. }: &Series, horizon: usize) -> Result<Run> {
        let rate = self.rate(past, values);
        let mut sizes: Vec<_> = observed(values).filter(|&value| value != 0.0).collect();
        sizes.order();
        let spread = if sizes.first().is_some_and(|&smallest| smallest > 0.0) && rate > 0.0 {
            // Past sizes, as often as gives the rate; enlarged if even a demand in every period
            // falls short of it.
            let ratio = rate / mean(sizes.iter().copied());
            sizes.iter_mut().for_each(|size| *size *= ratio.max(1.0));
            Spread::Sample { probability: ratio.min(1.0), sizes }
        } else {
            let errors = subtract(values, &vec![rate; values.len()]);
            Spread::Normal(vec![deviation(&errors, 0); horizon])
        };
        Ok(Run { means: vec![rate; horizon], spread, end: End::default() })
    }

    fn fitted(&self, &Series { values, .. }: &Series) -> Result<Vec<f64>> {
        let (rates, mut seen) = (self.rates(values), 0);
        let before = |value: &f64| {
            let rate = rates[seen];
            seen += usize::from(!value.is_nan());
            rate
        };
        Ok(values.iter().map(before).collect())
    }
}
