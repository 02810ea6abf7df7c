//! Series that their known covariates all but determine.
//!
//! If such a covariate followed a pattern in the past, lags predict the series just as well as it
//! does, and a learner splits its trust between them. The forecast then goes wrong as soon as the
//! covariate leaves its pattern. Taking its effect off first leaves nothing for the lags to copy.

use lagwise_core::{Covariate, Note, NoteKind, Panel, Result, Role, Series, Task};
use lagwise_regress::linalg::solve_symmetric;
use ndarray::{Array1, Array2, Axis};
use rayon::prelude::*;

use crate::{Prepared, Stage};

/// The share of the variance of a series' changes that the covariates' changes must explain.
const EXPLAINED: f64 = 0.99;
const MOST_COVARIATES: usize = 16;
/// The number of last steps that the effects are estimated on.
const STEPS: usize = 2000;

/// Takes the linear effect of the known covariates off each series whose changes they explain to
/// 99%, unless that would take it below zero for the first time.
#[derive(Debug, Clone, Copy)]
pub struct NetOfKnown;

impl Stage for NetOfKnown {
    fn prepare(&self, history: &Panel, _: &Task) -> Result<Prepared<'_>> {
        let keeps_sign = |series: Series<'_>, terms: &[Term]| {
            let mut values = series.values().iter().enumerate();
            values.clone().any(|(_, &value)| value < 0.0)
                || !values.any(|(at, &value)| value < effect(series, terms, at))
        };
        let columns: Vec<_> = numeric_known(history).collect();
        let terms = |series| estimate(series, &columns).filter(|terms| keeps_sign(series, terms));
        let terms: Vec<_> =
            history.par_iter().map(|series| terms(series).unwrap_or_default()).collect();
        let netted = history.iter().filter(|series| !terms[series.index()].is_empty());
        let message = "its known covariates all but determine it, so it is forecast net of them";
        let notes: Vec<_> =
            netted.map(|series| Note::new(NoteKind::Covariates, series.id(), message)).collect();
        if notes.is_empty() {
            return Ok(Prepared::new(history.clone()));
        }
        let net = history.map_target(|series, values| {
            let values = values.iter_mut().enumerate();
            values.for_each(|(at, value)| *value -= effect(series, &terms[series.index()], at));
        });
        Ok(Prepared::new(net.clone()).with_notes(notes).restoring(move |forecast| {
            Ok(forecast.map(|index, step, value| {
                let series = net.series(index);
                value + effect(series, &terms[index], series.len() + step)
            }))
        }))
    }
}

/// A covariate's slope, and its value at which the effect is zero.
type Term = (f64, f64);

fn numeric_known(panel: &Panel) -> impl Iterator<Item = &Covariate> {
    panel
        .covariates()
        .iter()
        .filter(|column| column.role() == Role::Known && column.levels().is_none())
}

fn effect(series: Series<'_>, terms: &[Term], position: usize) -> f64 {
    let effects =
        terms.iter().zip(numeric_known(series.panel())).filter_map(|((slope, usual), column)| {
            Some(slope * (series.covariate(column).get(position)? - usual))
        });
    effects.filter(|effect| effect.is_finite()).sum()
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
