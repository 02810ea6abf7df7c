//! Minimising the pinball loss by rounds of reweighted least squares.
//!
//! Each round minimises a parabola that touches the loss at every row's residual (Hunter and
//! Lange's majorisation), and then lengthens that step for as long as the loss keeps falling.

use ndarray::{Array1, ArrayView2, Axis, Zip};

use super::design::Design;
use super::mean::Fit;
use super::normal::Normal;
use crate::sort::Sort;
use crate::{Result, Targets};

/// The rounds times the rows that a fit may spend. A large table has less to gain from late rounds.
const ROW_BUDGET: usize = 1_500_000;

/// A residual of a standardised target that is no more than rounding.
const EXACT: f64 = 1e-13;

/// Moves each output's least-squares solution to the quantile at `level`.
pub(super) fn refit(
    design: &Design<'_>,
    targets: ArrayView2<'_, f64>,
    level: f64,
    fit: &mut Fit,
    monitor: &Targets<'_>,
) -> Result<()> {
    let rounds = (ROW_BUDGET / targets.nrows()).clamp(5, 60);
    let (weights, diagonal) = (&fit.weights, fit.penalty.diagonal(design));
    let all_residuals = &targets - design.predict(fit.solution.view());
    for (output, mut solution) in fit.solution.columns_mut().into_iter().enumerate() {
        let mut residuals = all_residuals.column(output).to_owned();
        for round in 0..rounds {
            monitor.report(output * rounds + round, targets.ncols() * rounds)?;
            let typical = median_size(&residuals);
            let sizes = residuals.mapv(|residual| residual.abs().max(typical / 50.0).max(EXACT));
            let curvatures: Vec<f64> =
                weights.iter().zip(&sizes).map(|(weight, size)| weight / size).collect();
            let vertices = (&residuals + sizes * (2.0 * level - 1.0)).insert_axis(Axis(1));
            let mut normal = Normal::new(design, &curvatures, vertices.view());
            normal.right.column_mut(0).scaled_add(-1.0, &(&diagonal * &solution));
            let (step, _) = normal.solve(fit.penalty, 1e-3)?;
            let moves = design.predict(step.view());
            let (step, moves) = (step.column(0), moves.column(0));

            let loss = |length: f64| {
                let rows = Zip::from(&residuals).and(moves).and(weights);
                let pinball = rows.fold(0.0, |sum, residual, moved, weight| {
                    let error = residual - length * moved;
                    sum + weight * (level * error).max((level - 1.0) * error)
                });
                pinball + (&solution + &step * length).pow2().dot(&diagonal) / 4.0
            };
            let (length, gain) = longest_gain(loss);
            solution.scaled_add(length, &step);
            residuals.scaled_add(-length, &moves);
            if gain <= 1e-5 * typical * residuals.len() as f64 {
                break;
            }
        }
        solution[design.intercept()] += weighted_quantile(&residuals, weights, level);
    }
    Ok(())
}

/// The best of the lengths 0, 1, 1.5, 2.25 and so on for a convex loss, and what it gains.
fn longest_gain(loss: impl Fn(f64) -> f64) -> (f64, f64) {
    let start = loss(0.0);
    let (mut best, mut least) = (0.0, start);
    for length in (0..24).map(|power| 1.5_f64.powi(power)) {
        match loss(length) {
            lower if lower < least => (best, least) = (length, lower),
            _ => break,
        }
    }
    (best, start - least)
}

fn median_size(residuals: &Array1<f64>) -> f64 {
    let mut sizes = residuals.abs().to_vec();
    *sizes.select(residuals.len() / 2).1
}

/// The least value with at least `level` of the weight at or below it.
fn weighted_quantile(values: &Array1<f64>, weights: &[f64], level: f64) -> f64 {
    let mut rows: Vec<(f64, f64)> = values.iter().copied().zip(weights.iter().copied()).collect();
    rows.sort_unstable_by(|left, right| left.0.total_cmp(&right.0));
    let mut remaining = level * weights.iter().sum::<f64>();
    let reached = rows.iter().find(|(_, weight)| {
        remaining -= weight;
        remaining <= 0.0
    });
    reached.or(rows.last()).map_or(0.0, |row| row.0)
}
