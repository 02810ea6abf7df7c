//! Any weighted sum of nearby targets, such as a smoothing filter or a difference, found by regression.

use lagwise_regress::linalg::least_squares;
use ndarray::{Array1, Array2, Axis};

use super::numbers::{Map, root_mean_square, spread};
use super::shape::describe;
use super::view::{Cells, View};

/// The most targets in the sum. Three in eight of them follow the row's own.
const TAPS: usize = 80;

/// The most rows in the regression, and the fewest for each of its targets.
const ROWS: usize = 1000;
const ROWS_A_TAP: usize = 3;

/// The weights that explain a column's changes best, the latest target's first.
struct Fit {
    weights: Array1<f64>,
    residual: f64,
    /// What the rounding of the target could leave.
    inherited: f64,
    varying: f64,
}

pub(super) fn explain(view: &View<'_>, cells: &Cells) -> Option<String> {
    let moves = |(run, values): (usize, &Vec<f64>)| {
        let rows = (1..values.len()).filter(|&row| (values[row] - values[row - 1]).abs() > 0.0);
        Vec::from_iter(rows.map(|row| (run, row)))
    };
    let rows: Vec<(usize, usize)> = cells.runs.iter().enumerate().flat_map(moves).collect();
    let rows: Vec<_> = spread(&rows, ROWS).copied().collect();
    let most = TAPS.min(view.longest() / 4).min(rows.len() / (2 * ROWS_A_TAP));
    // Where gaps are frequent, only a short filter has enough whole rows.
    let taps = [most, most / 4].into_iter().filter(|&taps| taps >= 3);
    let mut tries = taps.flat_map(|taps| (0..view.maps.len()).map(move |inner| (taps, inner)));
    tries.find_map(|(taps, inner)| {
        let lead = -((3 * taps / 8) as isize);
        let fit = regress(view, cells, &rows, inner, lead, taps)?;
        let size = root_mean_square(rows.iter().map(|&(run, row)| cells.runs[run][row]));
        let rounding = fit.inherited + 1.5 * cells.precision.slack(size) + 1e-6 * fit.varying;
        let is_exact = fit.residual <= rounding.min(fit.varying / 30.0)
            || fit.residual <= fit.varying / 2000.0;
        if !is_exact {
            return None;
        }
        let honest = regress(view, cells, &rows, inner, view.safe, taps)?;
        let floor = fit.residual.max(1e-6 * fit.varying).max(fit.inherited / 2.0);
        // Rounding a coarse column, such as a price, looks like noise in a target that it predicts.
        let is_sum =
            fit.weights.iter().filter(|weight| weight.abs() > largest(&fit.weights) / 20.0).count()
                > 1;
        (is_sum && honest.residual > 10.0 * floor)
            .then(|| name(&fit.weights, lead, view.maps[inner], view))?
    })
}

fn largest(weights: &Array1<f64>) -> f64 {
    weights.fold(0.0, |largest, weight| weight.abs().max(largest))
}

/// Regresses the column's changes on those of the targets at `taps` shifts from `first` on.
/// Changes leave out each series' offset.
fn regress(
    view: &View<'_>,
    cells: &Cells,
    rows: &[(usize, usize)],
    inner: usize,
    first: isize,
    taps: usize,
) -> Option<Fit> {
    let (mut inputs, mut outputs, mut errors) = (Vec::new(), Vec::new(), Vec::new());
    for &(run, row) in rows {
        let ends = row
            .checked_add_signed(-first)
            .and_then(|latest| Some(latest.checked_sub(taps)?..=latest));
        let targets = ends.and_then(|ends| view.runs[run].targets[inner].get(ends));
        if let Some(targets) =
            targets.filter(|targets| targets.iter().all(|target| !target.is_nan()))
        {
            inputs.extend(targets.windows(2).rev().map(|pair| pair[1] - pair[0]));
            outputs.push(cells.runs[run][row] - cells.runs[run][row - 1]);
            errors.push(view.runs[run].errors[inner]);
        }
    }
    let design = Array2::from_shape_vec((outputs.len(), taps), inputs).ok()?;
    if design.len_of(Axis(0)) < ROWS_A_TAP * taps {
        return None;
    }
    let outputs = Array1::from(outputs);
    let weights = least_squares(design.view(), outputs.view()).ok()?;
    Some(Fit {
        residual: root_mean_square(&outputs - &design.dot(&weights)),
        inherited: 1.5 * root_mean_square(errors) * weights.dot(&weights).sqrt(),
        varying: root_mean_square(outputs),
        weights,
    })
}

/// The filter in words, unless all its weight is on targets that were known.
fn name(weights: &Array1<f64>, lead: isize, inner: Map, view: &View<'_>) -> Option<String> {
    let least = largest(weights) / 200.0;
    let used: Vec<isize> =
        (lead..).zip(weights).filter(|(_, weight)| weight.abs() > least).map(|tap| tap.0).collect();
    let (latest, oldest) = (*used.first().filter(|&&latest| latest < view.safe)?, *used.last()?);
    let kind = match used.len() {
        _ if latest < 0 && (latest + oldest).abs() <= 1 => "centred filter",
        2 if weights.sum().abs() <= least => "difference",
        _ => "weighted sum",
    };
    let values = if inner.is_log() { "logged values" } else { "values" };
    Some(describe(&format!("{kind} of {} {values}", used.len()), latest, view))
}
