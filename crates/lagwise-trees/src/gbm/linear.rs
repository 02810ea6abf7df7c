//! Leaves that are linear in the numeric columns split on above them.

use super::criterion::Criterion;
use super::shard::Shard;
use crate::model::{Line, Tree};
use crate::parallel;
use crate::quantile::{quantile, whole_weights};

/// One training row of a leaf.
struct Point {
    residual: f64,
    weight: f64,
    /// The weighted derivatives.
    gradient: f64,
    hessian: f64,
}

/// Gives every leaf of `tree` a line: its Newton step, with a ridge penalty of `l2` rows.
pub(super) fn fit<const L: usize>(
    tree: &mut Tree,
    shards: &[Shard<'_, L>],
    criterion: Criterion<'_>,
    l2: f64,
) {
    let mut paths = vec![Vec::new()];
    for split in &tree.splits {
        let path = &mut paths[split.leaf as usize];
        if split.test.threshold().is_some() && !path.contains(&split.column) {
            path.push(split.column);
        }
        paths.push(paths[split.leaf as usize].clone());
    }
    let lists: Vec<_> = shards.iter().map(|shard| shard.rows_by_leaf(tree.leaves())).collect();
    tree.lines = parallel::map(tree.leaves(), 100 * tree.rows(), |leaf| {
        let columns = &paths[leaf];
        let (mut points, mut values) = (Vec::new(), Vec::new());
        for (Shard { cohort, .. }, lists) in shards.iter().zip(&lists) {
            for &row in &lists[leaf] {
                values.extend(columns.iter().map(|&column| cohort.value(row, column as usize)));
                let start = values.len() - columns.len();
                if !values[start..].iter().all(|value| value.is_finite()) {
                    values.truncate(start);
                    continue;
                }
                let (target, score) =
                    (cohort.targets[row as usize], cohort.scores(criterion)[row as usize]);
                let weight = cohort.weights.map_or(1.0, |weights| weights[row as usize]);
                let (mut gradient, mut hessian) = ([0.0], [0.0]);
                criterion.derivatives(&[target], &[score], &mut gradient, &mut hessian);
                points.push(Point {
                    residual: target - score,
                    weight,
                    gradient: weight * gradient[0],
                    hessian: weight * hessian[0],
                });
            }
        }
        let constant = Line { intercept: tree.values[leaf], terms: Vec::new() };
        if columns.is_empty() || points.len() <= 2 * columns.len() {
            return constant;
        }
        let line = match criterion.level() {
            Some(level) => quantile_line(&mut points, &values, columns, l2, level),
            None => newton_line(&points, &values, columns, l2),
        };
        if line.is_finite() { line } else { constant }
    });
}

/// The line that minimises the quadratic model of the loss. `values` is points by `columns`.
fn newton_line(points: &[Point], values: &[f64], columns: &[u32], l2: f64) -> Line {
    let size = columns.len();
    let rows = || points.iter().zip(values.chunks(size));
    let hessian: f64 = points.iter().map(|point| point.hessian).sum();
    // Measuring from the first row makes a constant column exactly zero once centred.
    let offset = |column: usize| {
        rows().map(|(point, row)| point.hessian * (row[column] - values[column])).sum::<f64>()
    };
    let centre: Vec<f64> =
        (0..size).map(|column| values[column] + offset(column) / hessian).collect();

    let mut system = vec![vec![0.0; size + 1]; size];
    for (point, row) in rows() {
        for (column, equation) in system.iter_mut().enumerate() {
            let deviation = row[column] - centre[column];
            for other in column..size {
                equation[other] += point.hessian * deviation * (row[other] - centre[other]);
            }
            equation[size] -= point.gradient * deviation;
        }
    }
    let slopes = solve(system, l2 / points.len() as f64);
    let at_centre = -points.iter().map(|point| point.gradient).sum::<f64>() / hessian;
    let intercept =
        slopes.iter().zip(&centre).fold(at_centre, |sum, (slope, centre)| sum - slope * centre);
    Line { intercept, terms: columns.iter().copied().zip(slopes).collect() }
}

/// A quantile loss has no curvature, so the slopes take one step of reweighted least squares, and
/// the intercept is then refitted.
fn quantile_line(
    points: &mut [Point],
    values: &[f64],
    columns: &[u32],
    l2: f64,
    level: f64,
) -> Line {
    let typical =
        points.iter().map(|point| point.residual.abs()).sum::<f64>() / points.len() as f64;
    for point in &mut *points {
        point.hessian = point.gradient.abs() / point.residual.abs().max(typical);
        point.gradient = -point.hessian * point.residual;
    }
    let line = newton_line(points, values, columns, l2);
    let weights = whole_weights(&points.iter().map(|point| point.weight).collect::<Vec<_>>());
    let left_over = points.iter().zip(values.chunks(columns.len())).map(|(point, row)| {
        line.terms.iter().zip(row).fold(point.residual, |rest, (term, value)| rest - term.1 * value)
    });
    Line { intercept: quantile(&mut left_over.zip(weights).collect::<Vec<_>>(), level), ..line }
}

/// Solves normal equations given by their upper triangle and right-hand side, with the diagonal
/// raised by the fraction `ridge`. A column that adds nothing to the earlier ones gets 0. Plain
/// elimination, unlike a linear algebra library, gives the same bits everywhere.
fn solve(mut system: Vec<Vec<f64>>, ridge: f64) -> Vec<f64> {
    let size = system.len();
    let spreads: Vec<f64> = (0..size).map(|column| system[column][column]).collect();
    for column in 0..size {
        let (done, below) = system.split_at_mut(column + 1);
        let pivot_row = &mut done[column];
        let pivot = pivot_row[column] + ridge * spreads[column];
        pivot_row[column] = if pivot > 1e-10 * spreads[column] { pivot } else { f64::INFINITY };
        for (equation, row) in below.iter_mut().zip(column + 1..) {
            let factor = pivot_row[row] / pivot_row[column];
            (row..=size).for_each(|other| equation[other] -= factor * pivot_row[other]);
        }
    }
    let mut slopes = vec![0.0; size];
    for (column, equation) in system.iter().enumerate().rev() {
        let known: f64 = (column + 1..size).map(|other| equation[other] * slopes[other]).sum();
        slopes[column] = (equation[size] - known) / equation[column];
    }
    slopes
}
