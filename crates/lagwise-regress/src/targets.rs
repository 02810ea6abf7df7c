//! What a table is fitted to.

use std::ops::ControlFlow;

use ndarray::{ArrayView1, ArrayView2, Axis};

use crate::table::View;
use crate::{Error, Matrix, Result, Table};

/// What a prediction should estimate. A learner whose loss was set explicitly keeps that loss.
#[derive(Debug, Clone, Copy, PartialEq, Default)]
#[non_exhaustive]
pub enum Goal {
    /// The conditional mean.
    #[default]
    Mean,
    /// The conditional median.
    Median,
}

/// Held-out rows on which a learner may decide when to stop.
#[derive(Debug, Clone, Copy)]
#[must_use]
pub struct Validation<'a> {
    /// The rows, with the training table's columns.
    pub matrix: Matrix<'a>,
    /// Their targets, rows by outputs.
    pub values: View<'a, f64>,
    /// Their weights; 1 each if absent.
    pub weights: Option<&'a [f64]>,
}

impl<'a> Validation<'a> {
    /// Unweighted rows with one target each.
    pub fn new(matrix: impl Into<Matrix<'a>>, values: &'a [f64]) -> Self {
        Self { matrix: matrix.into(), values: one_output(values), weights: None }
    }
}

/// The targets of one fit, and whatever else changes between fits on one table.
#[derive(Clone, Copy)]
#[non_exhaustive]
#[must_use]
pub struct Targets<'a> {
    /// Rows by outputs.
    pub values: View<'a, f64>,
    /// One weight a row; 1 each if absent. A row of weight zero takes no part.
    pub weights: Option<&'a [f64]>,
    /// A block for early stopping.
    pub validation: Option<Validation<'a>>,
    /// What to estimate.
    pub goal: Goal,
    /// Mixed into the learner's own seed.
    pub seed: u64,
    /// Called with the rounds done and planned; `Break` cancels the fit.
    pub monitor: Option<&'a (dyn Fn(usize, usize) -> ControlFlow<()> + Sync)>,
}

impl<'a> Targets<'a> {
    /// One target a row.
    pub fn new(values: &'a [f64]) -> Self {
        Self::multiple(one_output(values))
    }

    /// Several targets a row, as rows by outputs.
    pub fn multiple(values: ArrayView2<'a, f64>) -> Self {
        Self { values, weights: None, validation: None, goal: Goal::Mean, seed: 0, monitor: None }
    }

    /// Sets the rows' weights.
    pub fn weights(self, weights: &'a [f64]) -> Self {
        Self { weights: Some(weights), ..self }
    }

    /// Sets the block for early stopping.
    pub fn validation(self, block: Validation<'a>) -> Self {
        Self { validation: Some(block), ..self }
    }

    /// Sets what to estimate.
    pub fn goal(self, goal: Goal) -> Self {
        Self { goal, ..self }
    }

    /// Sets the seed.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Sets the callback for progress and cancelling.
    pub fn monitor(self, monitor: &'a (dyn Fn(usize, usize) -> ControlFlow<()> + Sync)) -> Self {
        Self { monitor: Some(monitor), ..self }
    }

    /// Tells the monitor how many rounds are done; [`Error::Cancelled`] if it says to stop.
    pub fn report(&self, done: usize, planned: usize) -> Result<()> {
        match self.monitor {
            Some(monitor) if monitor(done, planned).is_break() => Err(Error::Cancelled),
            _ => Ok(()),
        }
    }

    /// Checks shapes against `table`, and that targets and weights are usable.
    pub fn check(&self, table: &Table<'_>) -> Result<()> {
        let columns = table.matrix.columns();
        for &column in table.categorical {
            Error::require(column < columns, "categorical", column, "a column of the table")?;
        }
        Error::require(self.values.ncols() > 0, "outputs", 0, "at least 1")?;
        check_rows(table.matrix.rows(), self.values, self.weights)?;
        if let Some(block) = &self.validation {
            Error::same_size("validation columns", columns, block.matrix.columns())?;
            Error::same_size("validation outputs", self.values.ncols(), block.values.ncols())?;
            check_rows(block.matrix.rows(), block.values, block.weights)?;
        }
        Ok(())
    }
}

fn one_output(values: &[f64]) -> ArrayView2<'_, f64> {
    ArrayView1::from(values).insert_axis(Axis(1))
}

fn check_rows(rows: usize, values: ArrayView2<'_, f64>, weights: Option<&[f64]>) -> Result<()> {
    Error::same_size("targets", rows, values.nrows())?;
    for output in values.columns() {
        if let Some(row) = output.iter().position(|value| !value.is_finite()) {
            return Err(Error::Value { what: "target", row, value: output[row], rule: "finite" });
        }
    }
    let Some(weights) = weights else {
        return if rows == 0 { Err(Error::NoRows) } else { Ok(()) };
    };
    Error::same_size("weights", rows, weights.len())?;
    if let Some(row) = weights.iter().position(|weight| !(0.0..f64::INFINITY).contains(weight)) {
        let rule = "finite and not negative";
        return Err(Error::Value { what: "weight", row, value: weights[row], rule });
    }
    if weights.iter().any(|&weight| weight > 0.0) { Ok(()) } else { Err(Error::NoRows) }
}
