//! The Theta method in the state-space form of Fiorucci and others (2016).

use lagwise_core::{Error, Result};
use multiversion::multiversion;
use serde::{Deserialize, Serialize};

use crate::checks::{ensure_finite, ensure_fraction, ensure_positive};
use crate::decompose::{fill_gaps, seasonal_indices, seasonally_adjusted};
use crate::ets::Seasonality;
use crate::math::lanes::{Lanes, Real};
use crate::math::optimise::{Unknown, minimise, to_errors};
use crate::math::statistics::{Line, dot, mean, normalised, subtract};
use crate::method::{Method, Sample, Unfit, one_season, setters};
use crate::past::End;
use crate::prediction::Spread;
use crate::recursion::{Recursion, Run, value_at};
use crate::series::Series;

/// The first errors, which are left out since the trend line rests on too little until then.
const WARM_UP: usize = 3;

/// Simple smoothing plus a share 1 − 1/θ of the linear trend, after removing a season if a test
/// finds one.
///
/// The default is the dynamic optimised model, which estimates θ and refits the line at every step.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[must_use]
pub struct Theta {
    season: Option<usize>,
    seasonality: Option<Seasonality>,
    theta: Option<f64>,
    alpha: Option<f64>,
    dynamic: bool,
}

impl Default for Theta {
    fn default() -> Self {
        Self { season: None, seasonality: None, theta: None, alpha: None, dynamic: true }
    }
}

impl Theta {
    /// The standard model: θ = 2, and one line through the whole history.
    pub fn standard() -> Self {
        Self::optimised().theta(2.0)
    }

    /// The optimised model: θ is estimated, with one line through the whole history.
    pub fn optimised() -> Self {
        Self::default().dynamic(false)
    }

    setters! {
        /// The seasonal period in steps, 1 for none. By default the data's shortest.
        season: usize,
        /// Skips the test for a season. A season that the test finds is multiplicative where the
        /// values allow.
        seasonality: Seasonality,
        /// Fixes θ, which is at least 1.
        theta: f64,
        /// Fixes the smoothing weight α. Estimates lie between 0.1 and 0.99.
        alpha: f64,
        /// Whether the line is refitted at every step.
        dynamic: bool,
    }

    /// The seasonal indices, and whether they are factors.
    fn pattern(&self, sample: &mut Sample, values: &[f64]) -> (Vec<f64>, bool) {
        /// Dividing by a smaller factor would magnify noise beyond use.
        const SMALLEST_FACTOR: f64 = 0.01;
        let period =
            if self.seasonality == Some(Seasonality::None) { None } else { sample.season() };
        let Some(period) =
            period.filter(|&period| self.seasonality.is_some() || is_seasonal(values, period))
        else {
            return (Vec::new(), false);
        };
        if self.seasonality != Some(Seasonality::Additive) && sample.is_positive() {
            let factors = seasonal_indices(sample.values, period, true);
            if factors.iter().all(|&factor| factor >= SMALLEST_FACTOR) {
                return (factors, true);
            }
        }
        if self.seasonality == Some(Seasonality::Multiplicative) {
            sample.notes.push(
                "made the season additive: a multiplicative one needs values well above zero"
                    .into(),
            );
        }
        (seasonal_indices(sample.values, period, false), false)
    }
}

/// Whether the autocorrelation at `period` is significant at 10%, by Bartlett's formula.
fn is_seasonal(values: &[f64], period: usize) -> bool {
    /// Each lag costs a pass over the values, so in a longer season so many stand for all.
    const MOST_LAGS: usize = 400;
    let mut centred = fill_gaps(values, &[]);
    let centre = mean(centred.iter().copied());
    centred.iter_mut().for_each(|value| *value -= centre);
    let total = dot(&centred, &centred);
    let correlation = |lag: usize| dot(&centred[lag..], &centred) / total;
    // The golden ratio spreads the lags evenly, and in step with no shorter season.
    let spread = |index: usize| {
        1 + ((index as f64 * 0.618_033_988_749_895).fract() * (period - 1) as f64) as usize
    };
    let lags = (period - 1).min(MOST_LAGS);
    let lag = |index: usize| if period - 1 == lags { index + 1 } else { spread(index) };
    let squares: f64 = (0..lags).map(|index| correlation(lag(index)).powi(2)).sum();
    let shorter = squares * ((period - 1) as f64 / lags.max(1) as f64);
    correlation(period).abs() > 1.645 * ((1.0 + 2.0 * shorter) / values.len() as f64).sqrt()
}

impl Method<ThetaParameters> for Theta {
    fn check(&self) -> Result<()> {
        ensure_positive("season", self.season)?;
        ensure_fraction("alpha", self.alpha)?;
        self.theta
            .map_or(Ok(()), |theta| Error::require(theta >= 1.0, "theta", theta, "at least 1"))
    }

    fn seasons(&self) -> Option<&[usize]> {
        one_season(&self.season)
    }

    fn estimate(&self, sample: &mut Sample) -> Result<ThetaParameters, Unfit> {
        /// Keeps θ finite.
        const LARGEST_SHARE: f64 = 1.0 - 1e-6;
        sample.require_varied(WARM_UP + 2)?;
        let (seasons, multiplicative) = self.pattern(sample, &normalised(sample.values).0);
        let (values, scale) =
            normalised(&seasonally_adjusted(sample.values, &seasons, multiplicative));
        let line = (!self.dynamic)
            .then(|| Line::through(&values))
            .map(|line| [line.intercept - line.slope, line.slope]);
        let unknowns = [
            Unknown::within(Lanes([0.1, 0.17, 0.25, 0.35, 0.5, 0.65, 0.8, 0.99]), 0.1, 0.99)
                .unless(self.alpha),
            Unknown::within(0.5, 0.0, LARGEST_SHARE)
                .unless(self.theta.map(|theta| 1.0 - theta.recip())),
            Unknown::free(values[0] / 2.0),
        ];
        let optimum = minimise(&unknowns, (values.len(), sample.observed), &mut |point, errors| {
            let state = initial_state(point[2], line, values[0]);
            smooth([point[0], point[1]], state, (line.is_none(), 0), &values, errors);
            to_errors(&values, errors);
            errors[..WARM_UP].fill(Lanes::default());
        });
        let point = optimum.ok_or(Unfit::NotFinite)?.point;
        Ok(ThetaParameters {
            alpha: point[0],
            theta: (1.0 - point[1]).recip(),
            level: point[2] * scale,
            line: line.map(|line| line.map(|part| part * scale)),
            seasons,
            multiplicative,
        })
    }
}

/// A Theta model of the seasonally adjusted series.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ThetaParameters {
    /// The smoothing weight α.
    pub alpha: f64,
    /// θ.
    pub theta: f64,
    /// The smoothed level one step before the first value.
    pub level: f64,
    /// The line's height one step before the first value, and its slope; `None` if it is refitted
    /// at every step.
    pub line: Option<[f64; 2]>,
    /// The seasonal index of each phase; empty without a season.
    pub seasons: Vec<f64>,
    /// Whether those indices are factors.
    pub multiplicative: bool,
}

impl Recursion for ThetaParameters {
    fn check(&self) -> Result<()> {
        Theta::default().alpha(self.alpha).theta(self.theta).check()?;
        ensure_finite(
            "states",
            self.seasons.iter().chain(self.line.iter().flatten()).chain([&self.level]),
        )
    }

    fn run(&self, &Series { values, past, .. }: &Series, horizon: usize) -> Result<Run> {
        let seasons = past.in_phase(&self.seasons);
        let adjusted = seasonally_adjusted(values, &seasons, self.multiplicative);
        let mut means = vec![0.0; values.len() + horizon];
        let weights = [self.alpha, 1.0 - self.theta.recip()];
        let state =
            past.state.try_into().unwrap_or(initial_state(self.level, self.line, adjusted[0]));
        let state =
            smooth(weights, state, (self.line.is_none(), past.steps), &adjusted, &mut means);
        let errors = subtract(&adjusted, &means);
        let errors = errors.get(WARM_UP.saturating_sub(past.steps)..).unwrap_or(&errors).to_vec();
        let sigma = past.deviation(&errors, 1);
        let mut deviations: Vec<_> = (0..horizon)
            .map(|step| sigma * (1.0 + step as f64 * self.alpha * self.alpha).sqrt())
            .collect();
        for (time, (mean, season)) in means.iter_mut().zip(seasons.iter().cycle()).enumerate() {
            *mean = if self.multiplicative { *mean * season } else { *mean + season };
            if self.multiplicative && time >= values.len() {
                deviations[time - values.len()] *= season.abs();
            }
        }
        Ok(Run {
            means,
            spread: Spread::Normal(deviations),
            end: End { errors, state: state.into() },
        })
    }
}

/// The level, the line's intercept and slope, the mean of the values, and Σ (1 − α)^k over the steps
/// so far, from which (1 − α)^time follows without underflow.
type State<R> = [R; 5];

fn initial_state<R: Real>(level: R, line: Option<[f64; 2]>, first: f64) -> State<R> {
    let [intercept, slope] = line.unwrap_or([first, 0.0]).map(R::from);
    [level, intercept, slope, 0.0.into(), 0.0.into()]
}

/// Fills `means` with one-step forecasts, given α and the share of the trend, whether the line is
/// refitted, and the steps that `state` has behind it. Returns the last state.
#[multiversion(targets("x86_64+avx512f", "x86_64+avx2"))]
fn smooth<R: Real>(
    weights: [R; 2],
    state: State<R>,
    line: (bool, usize),
    values: &[f64],
    means: &mut [R],
) -> State<R> {
    let ([alpha, share], (is_dynamic, earlier), one) = (weights, line, R::from(1.0));
    let [mut level, mut intercept, mut slope, mut average, mut memory] = state;
    for (time, mean) in means.iter_mut().enumerate() {
        let decay = one - alpha * memory;
        memory = memory + decay;
        *mean = level + share * (intercept * decay + slope * memory);
        let value = value_at(values, time).map_or(*mean, R::from);
        level = level + alpha * (value - level);
        if is_dynamic {
            // The least-squares line through the values so far, updated by one more.
            let count = (earlier + time) as f64 + 1.0;
            let (error, weight) = (value - average, 1.0 / (count * (count + 1.0)));
            if earlier + time > 0 {
                slope =
                    slope * ((count - 2.0) * count * weight).into() + error * (6.0 * weight).into();
            }
            average = average + error * ((count + 1.0) * weight).into();
            intercept = average - slope * ((count + 1.0) / 2.0).into();
        }
    }
    [level, intercept, slope, average, memory]
}
