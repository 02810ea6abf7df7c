//! Series that are almost a function of their known covariates.
//!
//! If such a covariate followed a pattern in the past, lags predict the series just as well as it
//! does, and a learner splits its trust between them. The forecast then goes wrong as soon as the
//! covariate leaves its pattern. Taking its effect off first leaves nothing for the lags to copy.

use lagwise_core::{Covariate, Note, NoteKind, Panel, Result, Role, Series, Task};
use lagwise_regress::linalg::solve_symmetric;
use ndarray::{Array1, Array2, Axis};

use crate::effect::{Effect, take_off};
use crate::{Prepared, Stage};

/// The share of the variance of a series' changes that the covariates' changes must explain.
const EXPLAINED: f64 = 0.99;
const MOST_COVARIATES: usize = 16;
/// The number of last steps that the effects are estimated on.
const STEPS: usize = 2000;

/// Removes the linear effect of the known covariates, and puts it back on the forecast. It acts on
/// a series if regressing its changes on theirs gives `R² ≥ 0.99`, unless that would make a series
/// negative that never was.
#[derive(Debug, Clone, Copy)]
pub struct NetOfKnown;

impl Stage for NetOfKnown {
    fn prepare(&self, history: &Panel, task: &Task) -> Result<Prepared<'_>> {
        let columns: Vec<_> = numeric_known(history).collect();
        Ok(take_off(history, task, 0.0, |series| {
            let effect = estimate(series, &columns).map(|terms| {
                let slices: Vec<_> =
                    columns.iter().map(|column| series.covariate(column)).collect();
                Effect::throughout(series, task, false, |at| {
                    let parts = terms.iter().zip(&slices);
                    let parts = parts.filter_map(|((slope, usual), cells)| {
                        Some(slope * (cells.get(at)? - usual))
                    });
                    parts.filter(|part| part.is_finite()).sum()
                })
            });
            let message =
                "its known covariates all but determine it, so it is forecast net of them";
            let effect = effect.filter(|effect| effect.keeps_sign(series.values()));
            effect
                .into_iter()
                .map(|effect| (effect, Note::new(NoteKind::Covariates, series.id(), message)))
                .unzip()
        }))
    }
}

/// A covariate's slope, and its value at which the effect is zero.
type Term = (f64, f64);

pub(crate) fn numeric_known(panel: &Panel) -> impl Iterator<Item = &Covariate> {
    panel
        .covariates()
        .iter()
        .filter(|column| column.role() == Role::Known && column.levels().is_none())
}

/// Regresses changes on changes, in which two unrelated trends do not look related.
fn estimate<'a>(series: Series<'a>, columns: &[&'a Covariate]) -> Option<Vec<Term>> {
    if !(1..=MOST_COVARIATES).contains(&columns.len()) {
        return None;
    }
    let slices: Vec<&[f64]> =
        columns.iter().map(|column| series.covariate(column)).chain([series.values()]).collect();
    let is_complete =
        |at: &usize| slices.iter().all(|values| !(values[*at] - values[at - 1]).is_nan());
    let times: Vec<usize> =
        (series.len().saturating_sub(STEPS).max(1)..series.len()).filter(is_complete).collect();
    if times.len() < 2 * columns.len() + 3 {
        return None;
    }
    let changes = Array2::from_shape_fn((times.len(), slices.len()), |(row, column)| {
        slices[column][times[row]] - slices[column][times[row] - 1]
    });
    let changes = &changes - &changes.mean_axis(Axis(0))?;
    let product = |left: usize, right: usize| changes.column(left).dot(&changes.column(right));
    let target = columns.len();
    let with_target = Array1::from_shape_fn(target, |column| product(column, target));
    let slopes = solve_symmetric(
        Array2::from_shape_fn((target, target), |(left, right)| product(left, right)).view(),
        with_target.view(),
    )
    .ok()?;
    let mean =
        |values: &[f64]| times.iter().map(|&at| values[at]).sum::<f64>() / times.len() as f64;
    let is_determined = slopes.dot(&with_target) > EXPLAINED * product(target, target);
    is_determined
        .then(|| slopes.iter().zip(&slices).map(|(&slope, values)| (slope, mean(values))).collect())
}
