//! Local regression on equally spaced values.
//!
//! A fit is a weighted sum whose weights do not depend on the values. They are worked out once, and
//! all the points away from the ends share one set.

use std::ops::Range;

use super::classical::join;
use crate::math::statistics::dot;

#[derive(Clone, Copy)]
pub(super) enum Shape {
    /// Local lines, fitted at every tenth of a window and joined by straight lines.
    Trend,
    /// Local means at every point, and at one more beyond each end.
    Cycle,
}

pub(super) struct Loess {
    fits: Vec<LocalFit>,
    weights: Vec<f64>,
}

struct LocalFit {
    /// Where the result is written.
    output: usize,
    first_value: usize,
    weights: Range<usize>,
}

impl Loess {
    /// Prepares to smooth `len` values with an odd `window`, each weighted by its `robustness`.
    pub(super) fn new(len: usize, window: usize, shape: Shape, robustness: Option<&[f64]>) -> Self {
        let (outputs, jump, beyond) = match shape {
            Shape::Trend => (len, window.div_ceil(10), 0),
            Shape::Cycle => (len + 2, 1, 1),
        };
        let width = window.min(len);
        let (mut fits, mut weights) = (Vec::<LocalFit>::new(), Vec::new());
        for output in (0..outputs - 1).step_by(jump).chain([outputs - 1]) {
            let first_value = output.saturating_sub(beyond + window / 2).min(len - width);
            let shared = fits.last().filter(|last| {
                robustness.is_none() && last.output + first_value == output + last.first_value
            });
            let range =
                shared.map_or(weights.len()..weights.len() + width, |last| last.weights.clone());
            if shared.is_none() {
                weights.resize(range.end, 0.0);
                let centre = output as f64 - (beyond + first_value) as f64;
                let reach = centre.max((width - 1) as f64 - centre) + ((window - width) / 2) as f64;
                local_mean(
                    &mut weights[range.clone()],
                    centre,
                    reach,
                    robustness.map(|robustness| &robustness[first_value..]),
                );
                if matches!(shape, Shape::Trend) {
                    to_local_linear(&mut weights[range.clone()], centre);
                }
            }
            fits.push(LocalFit { output, first_value, weights: range });
        }
        Self { fits, weights }
    }

    pub(super) fn smooth(&self, values: &[f64], smoothed: &mut [f64]) {
        let mut previous = 0;
        for fit in &self.fits {
            smoothed[fit.output] =
                dot(&self.weights[fit.weights.clone()], &values[fit.first_value..]);
            join(&mut smoothed[previous..=fit.output]);
            previous = fit.output;
        }
    }

    /// Smooths down some `columns` of a table whose rows are `width` long, a row at a time.
    pub(super) fn smooth_columns(
        &self,
        table: &[f64],
        width: usize,
        columns: Range<usize>,
        smoothed: &mut [f64],
    ) {
        for fit in &self.fits {
            let sums = &mut smoothed[fit.output * width..][columns.clone()];
            sums.fill(0.0);
            for (row, weight) in (fit.first_value..).zip(&self.weights[fit.weights.clone()]) {
                let values = &table[row * width..][columns.clone()];
                sums.iter_mut().zip(values).for_each(|(sum, value)| *sum += weight * value);
            }
        }
    }
}

/// Writes tricube weights that sum to one. Where all robustness weights are zero, the nearest value stands.
fn local_mean(weights: &mut [f64], centre: f64, reach: f64, robustness: Option<&[f64]>) {
    let per_step = reach.recip();
    for (weight, position) in weights.iter_mut().zip(0..) {
        let distance = (f64::from(position) - centre).abs() * per_step;
        *weight = (1.0 - distance.powi(3)).max(0.0).powi(3);
    }
    weights
        .iter_mut()
        .zip(robustness.unwrap_or_default())
        .for_each(|(weight, robustness)| *weight *= robustness);
    let total: f64 = weights.iter().sum();
    if total > f64::EPSILON.powi(2) {
        weights.iter_mut().for_each(|weight| *weight /= total);
    } else {
        weights.fill(0.0);
        weights[(centre as usize).min(weights.len() - 1)] = 1.0;
    }
}

/// Turns the weights of a local mean into those of a local line's height at `centre`.
fn to_local_linear(weights: &mut [f64], centre: f64) {
    let positions = || (0..).map(f64::from);
    let middle: f64 =
        weights.iter().zip(positions()).map(|(weight, position)| weight * position).sum();
    let spread: f64 = weights
        .iter()
        .zip(positions())
        .map(|(weight, position)| weight * (position - middle).powi(2))
        .sum();
    // Weight that sits on one point fixes no slope.
    if spread.sqrt() > 0.001 * weights.len() as f64 {
        let lean = (centre - middle) / spread;
        weights
            .iter_mut()
            .zip(positions())
            .for_each(|(weight, position)| *weight *= 1.0 + lean * (position - middle));
    }
}
