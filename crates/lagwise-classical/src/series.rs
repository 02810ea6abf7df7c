//! One series as the models see it.

use lagwise_core::{Error, Result};

use crate::checks::ensure_no_infinity;
use crate::past::Past;

/// The values from the first observed one to the last, so that no model meets a gap at either end,
/// unless it has a past to go on from.
#[derive(Clone)]
pub(crate) struct Series<'a> {
    pub(crate) values: &'a [f64],
    /// Columns that start with `values` and may reach beyond them.
    pub(crate) regressors: Vec<&'a [f64]>,
    /// The steps that were cut from the start.
    pub(crate) leading: usize,
    /// The missing values that were cut from the end.
    pub(crate) trailing: usize,
    pub(crate) past: Past<'a>,
}

impl<'a> Series<'a> {
    /// Values whose first and last are known to be observed.
    pub(crate) fn whole(values: &'a [f64]) -> Self {
        Self { values, regressors: Vec::new(), leading: 0, trailing: 0, past: Past::default() }
    }

    /// Without its first `steps` steps, of which it has more, and any gap that follows them.
    pub(crate) fn skip(mut self, steps: usize) -> Self {
        let steps = steps + self.values[steps..].iter().take_while(|value| value.is_nan()).count();
        self.regressors
            .iter_mut()
            .for_each(|column| *column = column.get(steps..).unwrap_or_default());
        Self { values: &self.values[steps..], leading: self.leading + steps, ..self }
    }

    pub(crate) fn new(values: &'a [f64], regressors: &'a [Vec<f64>]) -> Result<Self> {
        Self::after(None, values, regressors)
    }

    pub(crate) fn after(
        past: Option<Past<'a>>,
        values: &'a [f64],
        regressors: &'a [Vec<f64>],
    ) -> Result<Self> {
        ensure_no_infinity("the series", values)?;
        regressors.iter().try_for_each(|column| ensure_no_infinity("a regressor", column))?;
        let leading = values.iter().position(|value| !value.is_nan());
        let leading =
            leading.ok_or_else(|| Error::too_short("the series has no observed value"))?;
        let leading = if past.is_some() { 0 } else { leading };
        let trailing = values.iter().rev().take_while(|value| value.is_nan()).count();
        let regressors =
            regressors.iter().map(|column| column.get(leading..).unwrap_or_default()).collect();
        let values = &values[leading..values.len() - trailing];
        Ok(Self { values, regressors, leading, trailing, past: past.unwrap_or_default() })
    }
}
