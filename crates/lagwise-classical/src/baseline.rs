//! The simple models that others are measured against.

use std::ops::Range;

use lagwise_core::Result;
use serde::{Deserialize, Serialize};

use crate::checks::{ensure_finite, ensure_positive};
use crate::math::statistics::{Line, deviation, mean, observed, subtract};
use crate::method::{Method, Sample, Unfit, one_season, setters};
use crate::past::{End, Past};
use crate::prediction::Spread;
use crate::recursion::{Recursion, Run, value_at};
use crate::series::Series;

/// Repeats the last observed value.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Naive;

impl Method<Baseline> for Naive {
    fn estimate(&self, _: &mut Sample) -> Result<Baseline, Unfit> {
        Ok(Baseline::NAIVE)
    }
}

/// Repeats the last observed value at the same phase of the season.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[must_use]
pub struct SeasonalNaive {
    season: Option<usize>,
}

impl SeasonalNaive {
    setters! {
        /// The seasonal period in steps, 1 for none. By default the data's shortest.
        season: usize,
    }
}

impl Method<Baseline> for SeasonalNaive {
    fn check(&self) -> Result<()> {
        ensure_positive("season", self.season)
    }

    fn seasons(&self) -> Option<&[usize]> {
        one_season(&self.season)
    }

    fn estimate(&self, sample: &mut Sample) -> Result<Baseline, Unfit> {
        let period = sample.seasons.first().copied().unwrap_or(1);
        if sample.values.len() < period {
            sample.require(period)?;
        }
        Ok(Baseline::Repeat { period })
    }
}

/// Forecasts the mean of the whole history.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Mean;

impl Method<Baseline> for Mean {
    fn estimate(&self, _: &mut Sample) -> Result<Baseline, Unfit> {
        Ok(Baseline::Mean)
    }
}

/// Forecasts the mean of the latest observed values.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[must_use]
pub struct WindowMean {
    window: Option<usize>,
}

impl WindowMean {
    setters! {
        /// How many values are averaged. By default the data's shortest season, or 4 without one.
        window: usize,
    }
}

impl Method<Baseline> for WindowMean {
    fn check(&self) -> Result<()> {
        ensure_positive("window", self.window)
    }

    fn seasons(&self) -> Option<&[usize]> {
        one_season(&self.window)
    }

    fn estimate(&self, sample: &mut Sample) -> Result<Baseline, Unfit> {
        let window = self.window.or(sample.seasons.first().copied()).unwrap_or(4);
        if sample.observed < window {
            sample
                .notes
                .push(format!("averaged all {} values: the window is {window}", sample.observed));
        }
        Ok(Baseline::WindowMean { window })
    }
}

/// Continues from the last value along the line that joins it to the first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Drift;

impl Method<Baseline> for Drift {
    fn estimate(&self, sample: &mut Sample) -> Result<Baseline, Unfit> {
        sample.require(2)?;
        let last = sample.values.len() - 1;
        Ok(Baseline::Drift { slope: (sample.values[last] - sample.values[0]) / last as f64 })
    }
}

/// Extends the least-squares line through the history.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct LinearTrend;

impl Method<Baseline> for LinearTrend {
    fn estimate(&self, sample: &mut Sample) -> Result<Baseline, Unfit> {
        sample.require(2)?;
        let Line { intercept, slope, .. } = Line::through(sample.values);
        Ok(Baseline::Line { intercept, slope })
    }
}

/// The parameters of the simple models.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Baseline {
    /// Naive or seasonal naive.
    Repeat {
        /// How far back the repeated value lies: 1 for naive.
        period: usize,
    },
    /// The mean of the history, which moves as the history grows.
    Mean,
    /// The mean of the latest values.
    WindowMean {
        /// How many.
        window: usize,
    },
    /// A random walk with drift.
    Drift {
        /// The rise in one step.
        slope: f64,
    },
    /// A straight line.
    Line {
        /// Its height at the first observed value.
        intercept: f64,
        /// The rise in one step.
        slope: f64,
    },
}

impl Baseline {
    pub(crate) const NAIVE: Self = Self::Repeat { period: 1 };

    fn means_at(self, past: Past<'_>, values: &[f64], times: Range<usize>) -> Vec<f64> {
        let level = |window| vec![mean(observed(values).rev().take(window)); times.len()];
        match self {
            Self::Repeat { period } => walk(values, period, 0.0, times).0,
            Self::Drift { slope } => walk(values, 1, slope, times).0,
            Self::Mean => {
                let [sum, count] = total(past, values);
                vec![sum / count; times.len()]
            }
            // Summed afresh, so that no rounding is left from a large value that has passed.
            Self::WindowMean { window } => level(window),
            Self::Line { intercept, slope } => {
                times.map(|time| intercept + slope * (past.steps + time) as f64).collect()
            }
        }
    }
}

impl Recursion for Baseline {
    fn check(&self) -> Result<()> {
        match self {
            Self::Repeat { period } => ensure_positive("period", *period),
            Self::Mean => Ok(()),
            Self::WindowMean { window } => ensure_positive("window", *window),
            Self::Drift { slope } => ensure_finite("slope", [slope]),
            Self::Line { intercept, slope } => ensure_finite("line", [intercept, slope]),
        }
    }

    fn carry(&self, &Series { values, past, .. }: &Series, steps: usize) -> Result<End> {
        let total = (*self == Self::Mean).then(|| total(past, &values[..steps]).into());
        Ok(End { state: total.unwrap_or_default(), ..End::default() })
    }

    fn means(&self, &Series { values, past, .. }: &Series, horizon: usize) -> Result<Vec<f64>> {
        Ok(self.means_at(past, values, values.len()..values.len() + horizon))
    }

    fn fitted(&self, &Series { values, past, .. }: &Series) -> Result<Vec<f64>> {
        Ok(match *self {
            Self::WindowMean { window } => window_means(values, window),
            _ => self.means_at(past, values, 0..values.len()),
        })
    }

    fn run(&self, series: &Series, horizon: usize) -> Result<Run> {
        let (values, means) = (series.values, self.means(series, horizon)?);
        let (len, count) = (values.len(), observed(values).count() as f64);
        let errors = subtract(values, &self.fitted(series)?);
        if observed(&errors).next().is_none() && count > 1.0 {
            // One cycle leaves no residual to judge by, and its own scatter is the next best guide.
            return Ok(Run { means, ..Self::Mean.run(series, horizon)? });
        }
        // The variance of each forecast is given as a multiple of that of the residuals.
        let future = len..len + horizon;
        let (estimated, widening): (_, Vec<f64>) = match *self {
            Self::Repeat { period } => (0, walk(values, period, 0.0, future).1),
            Self::Drift { .. } => {
                let widen = |steps: f64| steps * (1.0 + steps / (len.max(2) - 1) as f64);
                (0, (1..=horizon).map(|steps| widen(steps as f64)).collect())
            }
            Self::Mean => (1, vec![1.0 + 1.0 / count; horizon]),
            Self::WindowMean { .. } => (0, vec![1.0; horizon]),
            Self::Line { .. } => {
                let Line { mean_time, time_spread, .. } = Line::through(values);
                let leverage =
                    |time: usize| 1.0 / count + (time as f64 - mean_time).powi(2) / time_spread;
                (2, future.map(|time| 1.0 + leverage(time)).collect())
            }
        };
        let deviation = deviation(&errors, estimated);
        let deviations = widening.iter().map(|factor| deviation * factor.sqrt()).collect();
        Ok(Run { means, spread: Spread::Normal(deviations), end: End::default() })
    }
}

/// The sum and the number of all values so far.
fn total(past: Past<'_>, values: &[f64]) -> [f64; 2] {
    let earlier = past.state.try_into().unwrap_or_default();
    observed(values).fold(earlier, |[sum, count], value| [sum + value, count + 1.0])
}

/// The means of a random walk at lag `period` at some times, and the cycles since each one's phase
/// was observed. A future phase that never was takes the last value.
fn walk(values: &[f64], period: usize, slope: f64, times: Range<usize>) -> (Vec<f64>, Vec<f64>) {
    let (mut means, mut cycles): (Vec<f64>, Vec<f64>) = (Vec::new(), Vec::new());
    for (index, time) in times.enumerate() {
        let (mean, since) = match index.checked_sub(period) {
            Some(earlier) if value_at(values, time - period).is_none() => {
                (means[earlier] + slope, cycles[earlier] + 1.0)
            }
            _ => {
                let seen =
                    |back: usize| Some((value_at(values, time - back * period)?, back as f64));
                let latest = (1..=time / period).find_map(seen);
                latest.map_or((f64::NAN, (time / period + 1) as f64), |(value, back)| {
                    (value + slope * back, back)
                })
            }
        };
        let is_unseen = mean.is_nan() && time >= values.len();
        means.push(if is_unseen { values[values.len() - 1] } else { mean });
        cycles.push(since);
    }
    (means, cycles)
}

fn window_means(values: &[f64], window: usize) -> Vec<f64> {
    let mut means = Vec::with_capacity(values.len());
    let (mut oldest, mut sum, mut count) = (observed(values), 0.0, 0);
    for &value in values {
        means.push(sum / count as f64);
        if !value.is_nan() {
            sum += value;
            if count == window { sum -= oldest.next().unwrap_or(0.0) } else { count += 1 }
        }
    }
    means
}
