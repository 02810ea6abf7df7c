//! Past forecast errors, lined up across a hierarchy's series.

use std::collections::BTreeSet;

use lagwise_core::{Error, Result, limits};
use ndarray::Array2;

use crate::Hierarchy;

/// The error of one past forecast. Those with the same origin and time count as simultaneous.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Residual<'a> {
    /// The series.
    pub id: &'a str,
    /// The tick that the forecast was made at.
    pub origin: i64,
    /// The tick that it was for.
    pub time: i64,
    /// The actual value less the forecast; NaN if it is unknown.
    pub error: f64,
}

/// The errors as series by occasions, with NaN where a series has none.
pub(crate) fn residual_matrix(
    hierarchy: &Hierarchy,
    residuals: &[Residual<'_>],
) -> Result<Array2<f64>> {
    let (runs, occasions) = runs_and_occasions(residuals);
    let cells = hierarchy.len().saturating_mul(occasions.len());
    limits::check("the number of residuals, gaps included,", cells, limits::CELLS)?;
    let mut errors = Array2::from_elem((hierarchy.len(), occasions.len()), f64::NAN);
    let mut node_of = hierarchy.node_finder();
    for run in runs {
        let (mut row, mut column) = (errors.row_mut(node_of(run[0].id)?), 0);
        for &Residual { id, origin, time, error } in run.iter().filter(|one| !one.error.is_nan()) {
            if occasions.get(column) != Some(&(origin, time)) {
                column = occasions.partition_point(|&earlier| earlier < (origin, time));
            }
            let cell = &mut row[column];
            column += 1;
            if error.is_infinite() {
                return Err(Error::series(id, "one of its residuals is infinite"));
            }
            if !std::mem::replace(cell, error).is_nan() {
                let cause = "it has two residuals for one origin and time; give one model's alone";
                return Err(Error::series(id, cause));
            }
        }
    }
    Ok(errors)
}

/// The stretches of one series' residuals, and the distinct (origin, time) pairs, rising.
fn runs_and_occasions<'a>(
    residuals: &'a [Residual<'a>],
) -> (Vec<&'a [Residual<'a>]>, Vec<(i64, i64)>) {
    // A series' residuals nearly always borrow one id, whose text then need not be compared.
    let is_same = |left: &str, right: &str| std::ptr::eq(left, right) || left == right;
    let (mut runs, mut occasions, mut previous) = (Vec::new(), BTreeSet::new(), Vec::new());
    for run in residuals.chunk_by(|left, right| is_same(left.id, right.id)) {
        let own = run.iter().map(|residual| (residual.origin, residual.time));
        // Most series have the same occasions as the one before, which spares nearly every search.
        if !own.clone().eq(previous.iter().copied()) {
            previous = own.collect();
            occasions.extend(&previous);
        }
        runs.push(run);
    }
    (runs, Vec::from_iter(occasions))
}
