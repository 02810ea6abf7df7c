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
pub(crate) fn line_up(hierarchy: &Hierarchy, residuals: &[Residual<'_>]) -> Result<Array2<f64>> {
    let runs = || residuals.chunk_by(|left, right| left.id == right.id);
    let occasion = |residual: &Residual<'_>| (residual.origin, residual.time);
    // Most series have the same occasions as the one before, which spares nearly every search.
    let (mut occasions, mut previous) = (BTreeSet::new(), &residuals[..0]);
    for run in runs() {
        if !run.iter().map(occasion).eq(previous.iter().map(occasion)) {
            occasions.extend(run.iter().map(occasion));
        }
        previous = run;
    }
    let occasions = Vec::from_iter(occasions);
    let cells = hierarchy.len().saturating_mul(occasions.len());
    limits::check("the number of residuals, gaps included,", cells, limits::CELLS)?;
    let mut errors = Array2::from_elem((hierarchy.len(), occasions.len()), f64::NAN);
    for run in runs() {
        let (mut row, mut column) = (errors.row_mut(hierarchy.node(run[0].id)?), 0);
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
