//! Any weighted sum of nearby targets, such as a smoothing filter or a difference, found by regression.

use lagwise_regress::linalg::least_squares;
use ndarray::{Array1, Array2};

use crate::numbers::{Map, root_mean_square, spread};
use crate::shape::describe;
use crate::view::{Cells, View};

/// The most targets in the sum. Three in eight of them follow the row's own.
const TAPS: usize = 80;

/// The most rows in the regression, and the fewest for each of its targets.
const ROWS: usize = 1000;
const ROWS_A_TAP: usize = 3;

/// The weights that explain a column's changes best, the latest target's first.
struct Fit {
    weights: Array1<f64>,
    /// The sizes of the column's changes, of what is left of them, and of what rounding could leave.
    changes: f64,
    residual: f64,
    rounding: f64,
}

/// Regressions of a column's changes on those of the target. Changes leave out each series' offset.
pub(crate) struct Filters<'a> {
    view: &'a View<'a>,
    cells: &'a Cells,
    /// Some (run, row) places at which the column changes.
    rows: Vec<(usize, usize)>,
}

impl<'a> Filters<'a> {
    pub(crate) fn new(view: &'a View<'a>, cells: &'a Cells) -> Self {
        Self { view, cells, rows: spread(&cells.moves(), ROWS).copied().collect() }
    }

    /// The filter that the column is, if it leaks.
    pub(crate) fn leak(&self) -> Option<String> {
        let mut tries = self
            .lengths()
            .flat_map(|taps| (0..self.view.maps.len()).map(move |inner| (taps, inner)));
        tries.find_map(|(taps, inner)| {
            let lead = -((3 * taps / 8) as isize);
            let is_exact = |fit: &Fit| {
                fit.residual <= fit.rounding.clamp(fit.changes / 2000.0, fit.changes / 30.0)
            };
            let fit = self.regress(inner, lead, taps).filter(is_exact)?;
            // One weight alone is a covariate that predicts the target to within its last decimal.
            let least = largest(&fit.weights) / 20.0;
            let is_sum = fit.weights.iter().filter(|weight| weight.abs() > least).count() > 1;
            let honest = self.regress(inner, self.view.safe, taps)?;
            let is_leak =
                is_sum && honest.residual > f64::max(10.0 * fit.residual, honest.rounding);
            is_leak.then(|| name(&fit.weights, lead, self.view.maps[inner], self.view))?
        })
    }

    /// Whether the targets up to the origin fix the column to its last digit.
    pub(crate) fn is_foreseeable(&self) -> bool {
        let mut fits = self.lengths().filter_map(|taps| self.regress(0, self.view.safe, taps));
        fits.any(|fit| fit.residual <= fit.rounding.min(fit.changes / 8.0))
    }

    /// The longest filter that the rows can bear, and a short one, which gaps spoil less often.
    fn lengths(&self) -> impl Iterator<Item = usize> {
        let most = TAPS.min(self.view.longest() / 4).min(self.rows.len() / (2 * ROWS_A_TAP));
        [most, most / 4].into_iter().filter(|&taps| taps >= 3)
    }

    /// Regresses on the targets at `taps` shifts from `first` on.
    fn regress(&self, inner: usize, first: isize, taps: usize) -> Option<Fit> {
        let (mut inputs, mut outputs, mut errors) = (Vec::new(), Vec::new(), Vec::new());
        for &(run, row) in &self.rows {
            let (run, cells) = (&self.view.runs[run], &self.cells.runs[run]);
            let latest = row.checked_add_signed(-first);
            let targets = latest
                .and_then(|latest| run.targets[inner].get(latest.checked_sub(taps)?..=latest));
            if let Some(targets) =
                targets.filter(|targets| targets.iter().all(|target| !target.is_nan()))
            {
                inputs.extend(targets.windows(2).rev().map(|pair| pair[1] - pair[0]));
                outputs.push(cells[row] - cells[row - 1]);
                errors.push([run.errors[inner], self.cells.precision.slack(cells[row])]);
            }
        }
        if outputs.len() < ROWS_A_TAP * taps {
            return None;
        }
        let design = Array2::from_shape_vec((outputs.len(), taps), inputs).ok()?;
        let outputs = Array1::from(outputs);
        let weights = least_squares(design.view(), outputs.view()).ok()?;
        let [in_target, in_column] =
            [0, 1].map(|kind| root_mean_square(errors.iter().map(|both| both[kind])));
        let residual = root_mean_square(&outputs - &design.dot(&weights));
        let changes = root_mean_square(outputs);
        let rounding =
            1.5 * (in_target * weights.dot(&weights).sqrt() + in_column) + 1e-6 * changes;
        changes.is_finite().then_some(Fit { weights, changes, residual, rounding })
    }
}

fn largest(weights: &Array1<f64>) -> f64 {
    weights.fold(0.0, |largest, weight| weight.abs().max(largest))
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
