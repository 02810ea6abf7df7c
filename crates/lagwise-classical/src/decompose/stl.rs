//! Seasonal-trend decomposition by loess (Cleveland and others, 1990), for one season or several.

use lagwise_core::internal::Sort;
use lagwise_core::{Error, Result};
use serde::{Deserialize, Serialize};

use super::classical::{fill_gaps, moving_average};
use super::loess::{Loess, Shape};
use crate::math::statistics::subtract;
use crate::method::{in_order, setters};
use crate::series::Series;

const INNER_PASSES: usize = 2;
const ROBUST_PASSES: usize = 15;

/// STL for one seasonal period, and MSTL for several.
///
/// ```
/// use lagwise_classical::Stl;
///
/// let values: Vec<f64> = (0..40).map(|time| f64::from(time) + [3.0, -1.0, 0.0, -2.0][time as usize % 4]).collect();
/// let parts = Stl::new([4]).decompose(&values)?;
/// assert!((parts.seasonal[0][20] - 3.0).abs() < 0.1 && (parts.trend[20] - 20.0).abs() < 0.1);
/// # Ok::<(), lagwise_core::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[must_use]
pub struct Stl {
    pub(crate) periods: Vec<usize>,
    pub(crate) seasonal_window: Option<usize>,
    pub(crate) robust: bool,
}

/// The parts of a series, which add up to it.
#[derive(Clone, Debug, PartialEq)]
pub struct Decomposition {
    /// The slow movement.
    pub trend: Vec<f64>,
    /// One part for each period, shortest first.
    pub seasonal: Vec<Vec<f64>>,
    /// What is left; NaN at the gaps.
    pub remainder: Vec<f64>,
}

impl Stl {
    /// A decomposition with these seasonal periods, in steps.
    pub fn new(periods: impl AsRef<[usize]>) -> Self {
        Self { periods: periods.as_ref().to_vec(), ..Self::default() }
    }

    setters! {
        /// The odd number of cycles that each phase is smoothed over: the more, the slower the
        /// pattern changes. It is for the shortest period, and each longer one gets 4 more. By
        /// default 11.
        seasonal_window: usize,
        /// Whether outliers are kept out of the trend and the seasons. By default not.
        robust: bool,
    }

    /// Splits the series. Gaps are first filled from the seasonal pattern and their neighbours.
    ///
    /// Fails if no period is over 1, the series has under two cycles of one, or it has an infinity
    /// or no observed value.
    pub fn decompose(&self, values: &[f64]) -> Result<Decomposition> {
        self.check()?;
        Series::new(values, &[])?;
        let (periods, len) = (in_order(&self.periods), values.len());
        Error::require(
            !periods.is_empty(),
            "periods",
            format_args!("{:?}", self.periods),
            "one or more periods of at least 2",
        )?;
        if let Some(&period) = periods.iter().find(|&&period| len / 2 < period) {
            return Err(Error::too_short(format!(
                "a season of {period} needs two whole cycles, but the series has {len} steps"
            )));
        }
        let window = |rank: usize| self.seasonal_window.unwrap_or(11).saturating_add(4 * rank);
        let smoothers: Vec<_> = periods
            .iter()
            .enumerate()
            .map(|(rank, &period)| Smoothers::new(len, period, window(rank), None))
            .collect();
        let mut adjusted = fill_gaps(values, &periods);
        let (mut trend, mut seasonal) = (vec![0.0; len], vec![vec![0.0; len]; periods.len()]);
        // Each season is estimated with the others removed, so several need a second round.
        for _ in 0..periods.len().min(2) {
            for (smoothers, seasonal) in smoothers.iter().zip(&mut seasonal) {
                adjusted.iter_mut().zip(&*seasonal).for_each(|(value, part)| *value += part);
                trend.fill(0.0);
                smoothers.refine(&adjusted, seasonal, &mut trend);
                for _ in 0..if self.robust { ROBUST_PASSES } else { 0 } {
                    let robustness =
                        robustness_weights(&subtract(&subtract(&adjusted, seasonal), &trend));
                    Smoothers::new(len, smoothers.period, smoothers.window, Some(&robustness))
                        .refine(&adjusted, seasonal, &mut trend);
                }
                adjusted.iter_mut().zip(&*seasonal).for_each(|(value, part)| *value -= part);
            }
        }
        let remainder =
            seasonal.iter().fold(subtract(values, &trend), |rest, part| subtract(&rest, part));
        Ok(Decomposition { trend, seasonal, remainder })
    }

    pub(crate) fn check(&self) -> Result<()> {
        let window = self.seasonal_window.unwrap_or(3);
        let is_valid = window >= 3 && window % 2 == 1;
        Error::require(is_valid, "seasonal_window", window, "odd and at least 3")
    }
}

/// The smoothers of one period.
struct Smoothers {
    period: usize,
    window: usize,
    /// Each serves the phases up to the one given.
    cycles: Vec<(usize, Loess)>,
    low_pass: Loess,
    trend: Loess,
}

impl Smoothers {
    fn new(len: usize, period: usize, window: usize, robustness: Option<&[f64]>) -> Self {
        // Without weights, phases that were seen equally often are smoothed alike.
        let last_of_kind = |phase: &usize| {
            robustness.is_some() || phase + 1 == len % period || phase + 1 == period
        };
        let for_phase = |phase: usize| {
            let of_phase = |all: &[f64]| all[phase..].iter().step_by(period).copied().collect();
            let weights: Option<Vec<_>> = robustness.map(of_phase);
            let cycles = (len - phase).div_ceil(period);
            (phase, Loess::new(cycles, window, Shape::Cycle, weights.as_deref()))
        };
        let trend_window = (1.5 * period as f64 / (1.0 - 1.5 / window as f64)).ceil() as usize | 1;
        Self {
            period,
            window,
            cycles: (0..period).filter(last_of_kind).map(for_phase).collect(),
            low_pass: Loess::new(len, (period + 1) | 1, Shape::Trend, None),
            trend: Loess::new(len, trend_window, Shape::Trend, robustness),
        }
    }

    /// Improves the season and the trend in turn.
    fn refine(&self, values: &[f64], seasonal: &mut [f64], trend: &mut [f64]) {
        let (period, mut cycles) = (self.period, vec![0.0; values.len() + 2 * self.period]);
        for _ in 0..INNER_PASSES {
            self.smooth_phases(&subtract(values, trend), &mut cycles);
            let averaged =
                moving_average(&moving_average(&moving_average(&cycles, period), period), 3);
            self.low_pass.smooth(&averaged, seasonal);
            seasonal
                .iter_mut()
                .zip(&cycles[period..])
                .for_each(|(part, cycle)| *part = cycle - *part);
            self.trend.smooth(&subtract(values, seasonal), trend);
        }
    }

    /// Smooths the values of each phase, and extends them by a cycle at both ends.
    fn smooth_phases(&self, detrended: &[f64], cycles: &mut [f64]) {
        let mut first = 0;
        for (last, loess) in &self.cycles {
            loess.smooth_columns(detrended, self.period, first..last + 1, cycles);
            first = last + 1;
        }
    }
}

/// Bisquare weights, which fall to zero at six times the median remainder.
fn robustness_weights(remainder: &[f64]) -> Vec<f64> {
    let mut sizes: Vec<_> = remainder.iter().map(|value| value.abs()).collect();
    let mut ranked = |rank: usize| *sizes.select(rank).1;
    let limit = 3.0 * (ranked(remainder.len() / 2) + ranked((remainder.len() - 1) / 2));
    let weigh = |value: &f64| match value.abs() {
        size if size <= 0.001 * limit => 1.0,
        size if size <= 0.999 * limit => (1.0 - (size / limit).powi(2)).powi(2),
        _ => 0.0,
    };
    remainder.iter().map(weigh).collect()
}
