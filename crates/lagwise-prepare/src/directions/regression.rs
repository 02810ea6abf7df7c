//! The regression that measures a covariate's effect.

use lagwise_core::internal::parallel;
use lagwise_core::{Result, Series, Unit};
use lagwise_regress::linalg::solve_symmetric;
use ndarray::{Array1, Array2};

use super::Input;
use crate::robust::mean;

/// The number of last steps that slopes are estimated on.
const STEPS: usize = 2000;
const NEWTON_ROUNDS: usize = 6;
/// Neighbouring residuals move together, so so many of them count as one.
const RESIDUALS_AS_ONE: f64 = 3.0;

/// One series' values beside its inputs, in blocks of neighbouring steps. Each block has a level of
/// its own, so that a slope is read from local changes, and two slow drifts do not look related.
pub(super) struct Regression {
    pub(super) is_ratio: bool,
    /// Each row's value, seasonal mean and inputs.
    blocks: Vec<Vec<(f64, f64, Array1<f64>)>>,
}

impl Regression {
    pub(super) fn of(series: Series<'_>, inputs: &[Input]) -> Result<Self> {
        let (panel, values) = (series.panel(), series.values());
        let columns = inputs
            .iter()
            .map(|input| panel.covariate(&input.name).map(|column| series.covariate(column)));
        let columns = columns.collect::<Result<Vec<_>>>()?;
        let (first, period) = (values.len().saturating_sub(STEPS), panel.season());
        let period = if values.len() / period >= 3 { period } else { 1 };
        let seasonal: Vec<f64> = (0..period)
            .map(|phase| mean(values.iter().skip(phase).step_by(period).copied()))
            .collect();
        let is_short = (5..=7).contains(&period) || panel.clock().unit() == Unit::Microsecond;
        let row = |at: usize| {
            let cells: Array1<f64> =
                inputs.iter().zip(&columns).map(|(input, cells)| input.apply(cells[at])).collect();
            (values[at] + cells.sum())
                .is_finite()
                .then(|| (values[at], seasonal[at % period], cells))
        };
        let positions: Vec<usize> = (first..values.len()).collect();
        let blocks = positions.rchunks(if is_short { 4 * period.max(2) } else { 8 });
        let blocks = blocks.map(|block| block.iter().copied().filter_map(row).collect()).collect();
        Ok(Self { is_ratio: !values.iter().any(|&value| value < 0.0), blocks })
    }

    /// The gradient and curvature of the quasi-likelihood: Poisson's for ratios, and else the normal one.
    fn derivatives(&self, slopes: &Array1<f64>) -> (Array1<f64>, Array2<f64>) {
        let width = slopes.len();
        let (mut gradient, mut curvature) = (Array1::zeros(width), Array2::zeros((width, width)));
        let (mut dispersion, mut size, mut count) = (0.0, 0.0, 0.0);
        for block in self.blocks.iter().filter(|block| block.len() > 1) {
            let shape = |(_, seasonal, cells): &(f64, f64, Array1<f64>)| match cells.dot(slopes)
                - block[0].2.dot(slopes)
            {
                effect if self.is_ratio => seasonal * effect.exp(),
                effect => seasonal + effect,
            };
            let shapes: Vec<f64> = block.iter().map(shape).collect();
            let (actual, expected) =
                (mean(block.iter().map(|row| row.0)), mean(shapes.iter().copied()));
            let fitted = shapes.iter().map(|shape| {
                if self.is_ratio { shape * actual / expected } else { shape + actual - expected }
            });
            let rows = block
                .iter()
                .zip(fitted)
                .map(|(row, fitted)| (row, fitted, if self.is_ratio { fitted } else { 1.0 }));
            let rows: Vec<_> = rows.filter(|&(_, _, weight)| weight > 0.0).collect();
            let total: f64 = rows.iter().map(|row| row.2).sum();
            let mut centre = Array1::zeros(width);
            rows.iter()
                .for_each(|((_, _, cells), _, weight)| centre.scaled_add(weight / total, cells));
            for ((value, _, cells), fitted, weight) in rows {
                // Rounding in the centre must not pass for a change of a constant input.
                let offset = |at: usize| {
                    Some(cells[at] - centre[at])
                        .filter(|offset| offset.abs() > 1e-12 * cells[at].abs())
                        .unwrap_or(0.0)
                };
                gradient
                    .indexed_iter_mut()
                    .for_each(|(at, sum)| *sum += (value - fitted) * offset(at));
                curvature
                    .indexed_iter_mut()
                    .for_each(|((row, column), sum)| *sum += weight * offset(row) * offset(column));
                dispersion += (value - fitted).powi(2) / weight;
                (size, count) = (size + value * value / weight, count + 1.0);
            }
        }
        let scale = RESIDUALS_AS_ONE * dispersion.max(1e-12 * size) / count;
        let scale = if scale > 0.0 { scale } else { f64::INFINITY };
        (gradient / scale, curvature / scale)
    }
}

/// The slopes that fit these series best, drawn towards `start` with these precisions.
pub(super) fn newton(regressions: &[Regression], start: Vec<f64>, precisions: &[f64]) -> Vec<f64> {
    let (start, precisions) = (Array1::from(start), Array1::from(precisions.to_vec()));
    let mut slopes = start.clone();
    for _ in 0..NEWTON_ROUNDS {
        let parts = parallel::map(regressions, |regression| regression.derivatives(&slopes));
        let prior = ((&start - &slopes) * &precisions, Array2::from_diag(&precisions));
        let (gradient, curvature) =
            parts.into_iter().fold(prior, |all, one| (all.0 + one.0, all.1 + one.1));
        match solve_symmetric(curvature.view(), gradient.view()) {
            Ok(step) if step.iter().all(|change| change.is_finite()) => slopes += &step,
            _ => break,
        }
    }
    slopes.to_vec()
}
