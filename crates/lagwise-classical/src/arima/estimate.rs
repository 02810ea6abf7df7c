//! Maximum likelihood for one order.

use multiversion::multiversion;

use super::differencing::{differenced, regress};
use super::filter::Filter;
use super::model::ArimaParameters;
use crate::decompose::fill_gaps;
use crate::math::lanes::{GeometricMean, Lanes, Real};
use crate::math::optimise::{Unknown, aicc_penalty, minimise};
use crate::math::polynomial::{from_partial, roots_within};
use crate::math::statistics::{dot, mean, normalised, observed};

/// Partial autocorrelations stay this far within ±1, which keeps a model stationary and invertible.
const LARGEST_PARTIAL: f64 = 0.999;

#[derive(Clone, Copy, PartialEq)]
pub(super) struct Order {
    /// p, q, P and Q.
    pub(super) terms: [usize; 4],
    pub(super) constant: bool,
}

pub(super) struct Candidate {
    pub(super) order: Order,
    pub(super) aicc: f64,
    /// The partial autocorrelations of the four polynomials, the constant, and the regressors'
    /// coefficients.
    point: Vec<f64>,
}

impl Candidate {
    /// Whether every root is clear of the unit circle. A model with one near it forecasts
    /// unsteadily.
    pub(super) fn is_steady(&self, period: usize) -> bool {
        let mut point = self.point.clone();
        let ([ar, ma, seasonal_ar, seasonal_ma], _) = polynomials(&mut point, self.order);
        const RADIUS: f64 = 0.99;
        let seasonal_radius = RADIUS.powi(period.min(12) as i32);
        [ar, ma].iter().all(|terms| roots_within(terms, RADIUS))
            && [seasonal_ar, seasonal_ma].iter().all(|terms| roots_within(terms, seasonal_radius))
    }
}

/// Fits orders to one series, whose differences are settled. Everything in it is of order one.
pub(super) struct Estimator {
    values: Vec<f64>,
    filled: Vec<f64>,
    regressors: Vec<Vec<f64>>,
    /// What the values, and each regressor, were divided by.
    scale: f64,
    regressor_scales: Vec<f64>,
    pub(super) period: usize,
    differences: [usize; 2],
    /// The constant and the coefficients, by least squares.
    regression: Vec<f64>,
}

impl Estimator {
    pub(super) fn new(
        values: &[f64],
        regressors: &[Vec<f64>],
        period: usize,
        differences: [usize; 2],
    ) -> Self {
        let (values, scale) = normalised(values);
        let (regressors, regressor_scales): (Vec<_>, _) =
            regressors.iter().map(|column| normalised(column)).unzip();
        let filled = fill_gaps(&values, &[period]);
        let changes = differenced(&filled, period, differences);
        let columns: Vec<_> =
            regressors.iter().map(|column| differenced(column, period, differences)).collect();
        let mut regression = regress(&changes, &columns);
        let centres: Vec<_> = columns.iter().map(|column| mean(observed(column))).collect();
        regression.insert(0, mean(observed(&changes)) - dot(&regression, &centres));
        Self {
            values,
            filled,
            regressors,
            scale,
            regressor_scales,
            period,
            differences,
            regression,
        }
    }

    /// The same for the last `len` values, unless there are no more than that.
    pub(super) fn tail(&self, len: usize) -> Option<Self> {
        let start = self.values.len().checked_sub(len).filter(|&start| start > 0)?;
        Some(Self {
            values: self.values[start..].to_vec(),
            filled: self.filled[start..].to_vec(),
            regressors: self.regressors.iter().map(|column| column[start..].to_vec()).collect(),
            regressor_scales: self.regressor_scales.clone(),
            regression: self.regression.clone(),
            ..*self
        })
    }

    /// The values that are left after differencing, gaps included.
    pub(super) fn usable(&self) -> &[f64] {
        &self.values[self.differences[0] + self.differences[1] * self.period..]
    }

    /// Fits an order, starting from what it shares with `near`. Fails if it has as many unknowns as
    /// values.
    pub(super) fn fit(&self, order: Order, near: Option<&Candidate>) -> Option<Candidate> {
        let unknowns = self.unknowns(order, near);
        let (usable, count) = (self.usable(), observed(self.usable()).count());
        let estimated = unknowns.iter().filter(|unknown| unknown.is_free()).count();
        if estimated >= count {
            return None;
        }
        let mut filter = Filter::new(self.period, self.differences);
        let lead_in = filter.lead_in();
        let (mut terms, mut series) = (Vec::new(), vec![Lanes::default(); self.values.len()]);
        let mut means = series.clone();
        let optimum = minimise(&unknowns, (usable.len(), count), &mut |point, errors| {
            point.clone_into(&mut terms);
            let ([ar, ma, seasonal_ar, seasonal_ma], regression) = polynomials(&mut terms, order);
            filter.ar.set(ar, seasonal_ar, self.period);
            filter.ma.set(ma, seasonal_ma, self.period);
            unexplained(&self.filled, &self.regressors, &regression[1..], &mut series);
            filter.run(regression[0], &self.values, &mut series, &mut means);
            let variances = &filter.variances[lead_in..];
            weighted_errors(usable, &series[lead_in..], &means[lead_in..], variances, errors);
        })?;
        let aicc = optimum.deviance + aicc_penalty(estimated, count);
        Some(Candidate { order, aicc, point: optimum.point })
    }

    fn unknowns(&self, order: Order, near: Option<&Candidate>) -> Vec<Unknown> {
        let mut unknowns = Vec::new();
        let (mut known, known_terms) =
            near.map_or((&self.regression[..], [0; 4]), |near| (&near.point, near.order.terms));
        for (count, known_count) in order.terms.into_iter().zip(known_terms) {
            let starts = known[..known_count].iter().chain(std::iter::repeat(&0.0)).take(count);
            unknowns.extend(
                starts.map(|&start| Unknown::within(start, -LARGEST_PARTIAL, LARGEST_PARTIAL)),
            );
            known = &known[known_count..];
        }
        let is_used = self.regressors.iter().map(|column| column.iter().any(|&cell| cell != 0.0));
        for (is_used, &start) in [order.constant].into_iter().chain(is_used).zip(&self.regression) {
            unknowns.push(if is_used { Unknown::free(start) } else { Unknown::fixed(0.0) });
        }
        unknowns
    }

    pub(super) fn parameters(&self, candidate: &Candidate) -> ArimaParameters {
        let mut point = candidate.point.clone();
        let ([ar, ma, seasonal_ar, seasonal_ma], regression) =
            polynomials(&mut point, candidate.order);
        let negated = |terms: &[f64]| terms.iter().map(|term| -term).collect();
        let coefficients = regression[1..].iter().zip(&self.regressor_scales);
        ArimaParameters {
            ar: ar.to_vec(),
            ma: negated(ma),
            seasonal_ar: seasonal_ar.to_vec(),
            seasonal_ma: negated(seasonal_ma),
            differences: self.differences,
            period: self.period,
            constant: regression[0] * self.scale,
            coefficients: coefficients
                .map(|(coefficient, scale)| coefficient * self.scale / scale)
                .collect(),
        }
    }
}

/// Turns a point into the coefficients of the four polynomials, and the rest.
fn polynomials<R: Real>(mut point: &mut [R], order: Order) -> ([&[R]; 4], &[R]) {
    let polynomials = order.terms.map(|count| {
        let (terms, rest) = std::mem::take(&mut point).split_at_mut(count);
        point = rest;
        from_partial(terms);
        &*terms
    });
    (polynomials, point)
}

#[multiversion(targets("x86_64+avx2"))]
fn unexplained(
    values: &[f64],
    regressors: &[Vec<f64>],
    coefficients: &[Lanes],
    series: &mut [Lanes],
) {
    for (time, (rest, &value)) in series.iter_mut().zip(values).enumerate() {
        *rest = value.into();
        for (column, &coefficient) in regressors.iter().zip(coefficients) {
            *rest = *rest - coefficient * column[time].into();
        }
    }
}

/// Errors over their standard deviations, times the geometric mean of those: their least squares is
/// maximum likelihood.
#[multiversion(targets("x86_64+avx2"))]
fn weighted_errors(
    values: &[f64],
    series: &[Lanes],
    means: &[Lanes],
    variances: &[Lanes],
    errors: &mut [Lanes],
) {
    let mut typical = GeometricMean::new();
    for (value, &variance) in values.iter().zip(variances) {
        if !value.is_nan() {
            typical.include(variance);
        }
    }
    let typical = typical.value();
    let (mut last_variance, mut weight) = (Lanes::default(), Lanes::default());
    for (error, ((&value, &mean), &variance)) in
        errors.iter_mut().zip(series.iter().zip(means).zip(variances))
    {
        if variance != last_variance {
            (last_variance, weight) = (variance, (typical / variance).map(f64::sqrt));
        }
        *error = (value - mean) * weight;
    }
}
