//! Least squares, with the ridge and the weight of incomplete rows set by a pilot fit.

use ndarray::{Array1, Array2, ArrayView2, Axis};

use super::design::Design;
use super::normal::{Normal, Penalty};
use crate::Result;

const TOLERANCE: f64 = 1e-10;

/// The share of the targets' variance that is taken to be signal, however poor the pilot fit.
const LEAST_SIGNAL: f64 = 0.2;

/// A level's effect is taken to vary a tenth as much as the target does.
const LEVEL_TO_COLUMN_PENALTY: f64 = 10.0;

/// The least that an incomplete row counts, so that what only such rows show is still learned.
const LEAST_TRUST: f64 = 1e-10;

/// A solution, and the weights and penalty that it was found with.
pub(super) struct Fit {
    pub(super) solution: Array2<f64>,
    pub(super) weights: Vec<f64>,
    pub(super) penalty: Penalty,
}

/// A fit with no penalty.
struct Pilot {
    /// Each row's squared error, averaged over the outputs.
    errors: Array1<f64>,
    /// The share of the targets' variance that is noise; all of it if the rows are too few to tell.
    noise: f64,
    /// Whether it had twice as many rows as parameters.
    is_reliable: bool,
}

impl Pilot {
    fn new(
        design: &Design<'_>,
        normal: &Normal<'_>,
        weights: &[f64],
        targets: ArrayView2<'_, f64>,
    ) -> Result<Self> {
        let (solution, parameters) = normal.solve(Penalty::default(), TOLERANCE)?;
        let squares = (design.predict(solution.view()) - targets).pow2();
        let errors = squares.sum_axis(Axis(1)) / targets.ncols() as f64;
        let rows = weights.iter().filter(|&&weight| weight > 0.0).count();
        let spare = rows.saturating_sub(parameters) as f64;
        let noise = (weighted_mean(&errors, weights) * rows as f64 / spare).min(1.0);
        Ok(Self { errors, noise, is_reliable: rows >= 2 * parameters.max(1) })
    }
}

/// Fits standardised `targets`. `alpha` is in rows of average weight; with none, it is chosen.
pub(super) fn fit(
    design: &Design<'_>,
    targets: ArrayView2<'_, f64>,
    alpha: Option<f64>,
) -> Result<Fit> {
    let weights_with = |complete: f64, incomplete: f64| -> Vec<f64> {
        let rows = design.sample.weights.iter().zip(&design.is_complete);
        rows.map(|(weight, &is)| weight * if is { complete } else { incomplete }).collect()
    };
    let (mut noise, mut trust) = (None, 1.0);
    if design.is_complete.contains(&false) && design.is_complete.contains(&true) {
        let weights = weights_with(1.0, 0.0);
        let pilot = Pilot::new(design, &Normal::new(design, &weights, targets), &weights, targets)?;
        if pilot.is_reliable {
            let incomplete_noise = weighted_mean(&pilot.errors, &weights_with(0.0, 1.0));
            if incomplete_noise > pilot.noise {
                trust = (pilot.noise / incomplete_noise).max(LEAST_TRUST);
            }
            noise = Some(pilot.noise);
        }
    }
    let weights = weights_with(1.0, trust);
    let normal = Normal::new(design, &weights, targets);
    // The signal is shared among the columns, so the more there are, the less each is expected to carry.
    let columns = design.standardiser.columns().max(1) as f64;
    let chosen = |noise: f64| Penalty {
        column: columns * noise / (1.0 - noise).max(LEAST_SIGNAL),
        level: noise * LEVEL_TO_COLUMN_PENALTY,
    };
    let penalty = match (alpha, noise) {
        (Some(alpha), _) => Penalty { column: alpha, level: alpha },
        (None, Some(noise)) => chosen(noise),
        (None, None) => chosen(Pilot::new(design, &normal, &weights, targets)?.noise),
    };
    let (solution, _) = normal.solve(penalty, TOLERANCE)?;
    Ok(Fit { solution, weights, penalty })
}

fn weighted_mean(values: &Array1<f64>, weights: &[f64]) -> f64 {
    values.dot(&ndarray::aview1(weights)) / weights.iter().sum::<f64>()
}
