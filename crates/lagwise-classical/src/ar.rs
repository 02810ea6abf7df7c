//! Autoregression by least squares, with or without a seasonal profile.

use lagwise_core::{Error, Result};
use lagwise_regress::linalg::solve_symmetric;
use ndarray::{ArrayView2, aview1};
use serde::{Deserialize, Serialize};

use crate::checks::{ensure_finite, ensure_positive};
use crate::decompose::phase_means;
use crate::math::polynomial::{roots_within, scale_roots, shock_weights};
use crate::math::statistics::{deviation, difference, dot, mean, normalised, observed, subtract};
use crate::method::{Method, Sample, Unfit, one_season, setters};
use crate::past::End;
use crate::prediction::Spread;
use crate::recursion::{Recursion, Run, value_at};
use crate::series::Series;

/// No inverse root may exceed this, so forecasts return to the mean. For order 1 it bounds φ
/// itself.
const LARGEST_ROOT: f64 = 0.99;
const HIGHEST_ORDER: usize = 1000;

/// Regresses each value on those before it.
///
/// At order 1, φ is kept within ±0.99. At higher orders the roots are shrunk together to the same
/// bound. The intercept is the best one for the coefficients kept, and the mean is the intercept ÷
/// (1 − Σφ).
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[must_use]
pub struct Ar {
    order: usize,
}

impl Default for Ar {
    fn default() -> Self {
        Self { order: 1 }
    }
}

impl Ar {
    setters! {
        /// How many earlier values are used, up to 1,000. By default 1.
        order: usize,
    }
}

impl Method<ArParameters> for Ar {
    fn check(&self) -> Result<()> {
        Error::require(self.order <= HIGHEST_ORDER, "order", self.order, "at most 1000")
    }

    fn estimate(&self, sample: &mut Sample) -> Result<ArParameters, Unfit> {
        SeasonalAr { order: self.order, season: None }.estimate(sample)
    }
}

/// Removes the mean of each phase of the season, fits an [`Ar`] to the rest, and adds the means
/// back.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[must_use]
pub struct SeasonalAr {
    order: usize,
    season: Option<usize>,
}

impl Default for SeasonalAr {
    fn default() -> Self {
        Self { order: 1, season: None }
    }
}

impl SeasonalAr {
    setters! {
        /// How many earlier values are used, up to 1,000. By default 1.
        order: usize,
        /// The seasonal period in steps, 1 for none. By default the data's shortest.
        season: usize,
    }
}

impl Method<ArParameters> for SeasonalAr {
    fn check(&self) -> Result<()> {
        Ar { order: self.order }.check().and(ensure_positive("season", self.season))
    }

    fn seasons(&self) -> Option<&[usize]> {
        one_season(&self.season)
    }

    fn estimate(&self, sample: &mut Sample) -> Result<ArParameters, Unfit> {
        sample.require_varied(3)?;
        let profile =
            sample.season().map_or_else(Vec::new, |period| phase_means(sample.values, period));
        let (rest, scale) = normalised(&without(&profile, sample.values));
        let order = estimable_order(&rest, self.order);
        if order < self.order {
            sample.notes.push(format!(
                "lowered the order to {order}: too few values in a row for {}",
                self.order
            ));
        }
        let (mean, coefficients) = regress(&rest, order).ok_or(Unfit::NotFinite)?;
        Ok(ArParameters { mean: mean * scale, coefficients, profile })
    }
}

fn without(profile: &[f64], values: &[f64]) -> Vec<f64> {
    let cycles = profile.iter().cycle().chain(std::iter::repeat(&0.0));
    values.iter().zip(cycles).map(|(value, usual)| value - usual).collect()
}

/// Each stretch of `order + 1` values with no gap: the lags, oldest first, and then the value that
/// they predict.
fn rows(values: &[f64], order: usize) -> impl Iterator<Item = &[f64]> {
    values.split(|value| value.is_nan()).flat_map(move |stretch| stretch.windows(order + 1))
}

/// The highest order up to `wanted` that has as many rows as unknowns.
fn estimable_order(values: &[f64], wanted: usize) -> usize {
    (1..=wanted).rev().find(|&order| rows(values, order).nth(order).is_some()).unwrap_or(0)
}

/// The mean and the coefficients.
fn regress(values: &[f64], order: usize) -> Option<(f64, Vec<f64>)> {
    let centres: Vec<_> =
        (0..=order).map(|lag| mean(rows(values, order).map(|row| row[order - lag]))).collect();
    let (mut products, mut moments) = (vec![0.0; order * order], vec![0.0; order]);
    let mut centred = centres.clone();
    for row in rows(values, order) {
        (0..=order).for_each(|lag| centred[lag] = row[order - lag] - centres[lag]);
        for (lag, &earlier) in centred[1..].iter().enumerate() {
            moments[lag] += earlier * centred[0];
            products[lag * order..]
                .iter_mut()
                .zip(&centred[1..])
                .for_each(|(sum, other)| *sum += earlier * other);
        }
    }
    let products = ArrayView2::from_shape((order, order), &products).ok()?;
    let coefficients = stationary(solve_symmetric(products, aview1(&moments)).ok()?.to_vec());
    let intercept = centres[0] - dot(&coefficients, &centres[1..]);
    Some((intercept / (1.0 - coefficients.iter().sum::<f64>()), coefficients))
}

fn stationary(coefficients: Vec<f64>) -> Vec<f64> {
    if let [only] = coefficients[..] {
        return vec![only.clamp(-LARGEST_ROOT, LARGEST_ROOT)];
    }
    if roots_within(&coefficients, LARGEST_ROOT) {
        return coefficients;
    }
    let (mut safe, mut too_large) = (0.0, 1.0);
    for _ in 0..30 {
        let factor = f64::midpoint(safe, too_large);
        if roots_within(&coefficients, LARGEST_ROOT / factor) {
            safe = factor
        } else {
            too_large = factor
        }
    }
    scale_roots(&coefficients, safe)
}

/// An autoregression about `mean` plus the seasonal `profile`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ArParameters {
    /// What the series returns to, once the profile is removed.
    pub mean: f64,
    /// φ₁, φ₂, …
    pub coefficients: Vec<f64>,
    /// The mean of each phase; empty without a season.
    pub profile: Vec<f64>,
}

impl Recursion for ArParameters {
    fn check(&self) -> Result<()> {
        Ar { order: self.coefficients.len() }.check()?;
        ensure_finite(
            "parameters",
            self.coefficients.iter().chain(&self.profile).chain([&self.mean]),
        )
    }

    fn run(&self, &Series { values, past, .. }: &Series, horizon: usize) -> Result<Run> {
        let (order, end) = (self.coefficients.len(), values.len() + horizon);
        let oldest_first: Vec<_> = self.coefficients.iter().rev().copied().collect();
        let (mut means, mut departures) =
            (Vec::with_capacity(end), past.state_or(vec![0.0; order]));
        departures.resize(order + end, 0.0);
        let unready = order.saturating_sub(past.steps).min(values.len());
        for time in 0..end {
            let usual = self.mean
                + (past.steps + time)
                    .checked_rem(self.profile.len())
                    .map_or(0.0, |phase| self.profile[phase]);
            let expected = dot(&oldest_first, &departures[time..]);
            departures[order + time] =
                value_at(values, time).map_or(expected, |value| value - usual);
            means.push(if time < unready { f64::NAN } else { usual + expected });
        }
        let errors = subtract(values, &means);
        // With no degrees of freedom left the residuals are all zero, and the changes are a safer
        // guide.
        let estimated = order + self.profile.len().max(1);
        let deviation = match past.errors + observed(&errors).count() > estimated {
            true => past.deviation(&errors, estimated),
            false => deviation(&difference(values, 1), 0),
        };
        let weights = shock_weights(&self.coefficients, &[], horizon);
        let end = End { errors, state: departures.split_off(end) };
        Ok(Run { means, spread: Spread::of_shocks(deviation, weights), end })
    }
}
