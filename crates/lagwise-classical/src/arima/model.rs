//! The parameters of an ARIMA model, and its forecasts.

use lagwise_core::{Error, Result};
use serde::{Deserialize, Serialize};

use super::filter::Filter;
use crate::checks::ensure_finite;
use crate::decompose::fill_gaps;
use crate::math::polynomial::{multiply, roots_within, shock_weights};
use crate::past::End;
use crate::prediction::Spread;
use crate::recursion::{Recursion, Run};
use crate::series::Series;

pub(super) const LONGEST_LAG: usize = 2000;

/// A regression with ARIMA errors. The default is white noise about zero.
///
/// The signs are the usual ones: the differenced errors less `constant` follow
/// (1 − φ₁B − …)(1 − Φ₁Bᵐ − …) w = (1 + θ₁B + …)(1 + Θ₁Bᵐ + …) ε.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ArimaParameters {
    /// φ₁, φ₂, …
    pub ar: Vec<f64>,
    /// θ₁, θ₂, …
    pub ma: Vec<f64>,
    /// Φ₁, Φ₂, …
    pub seasonal_ar: Vec<f64>,
    /// Θ₁, Θ₂, …
    pub seasonal_ma: Vec<f64>,
    /// d and D.
    pub differences: [usize; 2],
    /// The seasonal period m; 0 or 1 for none.
    pub period: usize,
    /// The mean of the differenced errors.
    pub constant: f64,
    /// The coefficient of each regressor.
    pub coefficients: Vec<f64>,
}

impl ArimaParameters {
    fn terms(&self) -> impl Iterator<Item = &f64> {
        let lists = [&self.ar, &self.ma, &self.seasonal_ar, &self.seasonal_ma, &self.coefficients];
        lists.into_iter().flatten().chain([&self.constant])
    }
}

impl Recursion for ArimaParameters {
    fn check(&self) -> Result<()> {
        ensure_finite("parameters", self.terms())?;
        let most = self.differences[0].max(self.differences[1]);
        Error::require(most <= 2, "differences", most, "at most 2")?;
        let cycles = self.seasonal_ar.len().max(self.seasonal_ma.len()).max(self.differences[1]);
        let lag = cycles
            .saturating_mul(self.period.max(1))
            .saturating_add(self.ar.len().max(self.ma.len()));
        Error::require(lag <= LONGEST_LAG, "the longest lag", lag, "at most 2000")?;
        let mut autoregressions =
            [("ar", &self.ar), ("seasonal_ar", &self.seasonal_ar)].into_iter();
        autoregressions.try_for_each(|(name, terms)| {
            Error::require(roots_within(terms, 1.0), name, format_args!("{terms:?}"), "stationary")
        })
    }

    fn run(&self, series: &Series, horizon: usize) -> Result<Run> {
        let (values, period, end) =
            (series.values, self.period.max(1), series.values.len() + horizon);
        let mut filter = Filter::new(period, self.differences);
        let negated = |terms: &[f64]| terms.iter().map(|term| -term).collect::<Vec<_>>();
        filter.ar.set(&self.ar, &self.seasonal_ar, period);
        filter.ma.set(&negated(&self.ma), &negated(&self.seasonal_ma), period);

        let (needed, given) = (self.coefficients.len(), series.regressors.len());
        Error::require(
            needed == 0 || given == needed,
            "the number of regressors",
            given,
            "that of the coefficients",
        )?;
        let mut explained = vec![0.0; end];
        for (column, coefficient) in
            filled_regressors(&series.regressors[..needed], end)?.iter().zip(&self.coefficients)
        {
            explained.iter_mut().zip(column).for_each(|(sum, value)| *sum += coefficient * value);
        }
        let carried = filter.restore(series.past.state);
        let mut errors =
            if carried.is_some() { values.to_vec() } else { fill_gaps(values, &[period]) };
        errors.iter_mut().zip(&explained).for_each(|(value, part)| *value -= part);
        errors.resize(end, f64::NAN);
        let lead_in = carried.unwrap_or_default();
        let (mut errors, mut means) =
            ([lead_in, &errors].concat(), vec![f64::NAN; lead_in.len() + end]);
        let earlier = carried.map(|_| series.past.steps.saturating_sub(lead_in.len()));
        filter.run_after(
            earlier,
            self.constant,
            &[lead_in, values].concat(),
            &mut errors,
            &mut means,
        );
        means.drain(..lead_in.len());
        means.iter_mut().zip(&explained).for_each(|(mean, part)| *mean += part);

        let shock = |time: usize| {
            (values[time] - means[time]) / filter.variances[lead_in.len() + time].sqrt()
        };
        let estimated = self.terms().filter(|&&term| term != 0.0).count();
        let end =
            End { errors: (0..values.len()).map(shock).collect(), state: filter.save(&errors) };
        let sigma = series.past.deviation(&end.errors, estimated);
        let mut integrated = Vec::new();
        multiply(&filter.ar.coefficients, &filter.differences.coefficients, 1, &mut integrated);
        let weights = shock_weights(&integrated, &filter.ma.coefficients, horizon);
        Ok(Run { means, spread: Spread::of_shocks(sigma, weights), end })
    }
}

/// The first `len` values of each regressor, with each gap filled by the value before it, or else
/// the first.
pub(crate) fn filled_regressors(regressors: &[&[f64]], len: usize) -> Result<Vec<Vec<f64>>> {
    let fill = |(index, column): (usize, &&[f64])| {
        let Some(column) = column.get(..len) else {
            let lacking = len - column.len();
            return Err(Error::Data(format!(
                "regressor {index} ends {lacking} steps early: it must cover the history and the horizon"
            )));
        };
        let first = column.iter().copied().find(|value| !value.is_nan()).unwrap_or(0.0);
        let carry = |last: &mut f64, &value: &f64| {
            *last = if value.is_nan() { *last } else { value };
            Some(*last)
        };
        Ok(column.iter().scan(first, carry).collect())
    };
    regressors.iter().enumerate().map(fill).collect()
}
