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
    let mut occasions = BTreeSet::new();
    occasions.extend(residuals.iter().map(|residual| (residual.origin, residual.time)));
    let occasions = Vec::from_iter(occasions);
    let cells = hierarchy.len().saturating_mul(occasions.len());
    limits::check("the number of residuals, gaps included,", cells, limits::CELLS)?;
    let mut errors = Array2::from_elem((hierarchy.len(), occasions.len()), f64::NAN);
    for run in residuals.chunk_by(|left, right| left.id == right.id) {
        let mut row = errors.row_mut(hierarchy.node(run[0].id)?);
        for &Residual { id, origin, time, error } in run.iter().filter(|one| !one.error.is_nan()) {
            let cell = &mut row[occasions.partition_point(|&occasion| occasion < (origin, time))];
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
