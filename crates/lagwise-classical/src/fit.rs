//! A model fitted to one slice.

use lagwise_core::{Result, limits, season};
use serde::{Deserialize, Serialize};

use crate::arima::filled_regressors;
use crate::catalogue::AnyMethod;
use crate::checks::ensure_no_infinity;
use crate::math::statistics::subtract;
use crate::method::Method;
use crate::parameters::Parameters;
use crate::prediction::Prediction;
use crate::series::Series;

/// One series with its parameters. NaN is a missing value, in and out.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Fit {
    parameters: Parameters,
    notes: Vec<String>,
    values: Vec<f64>,
    regressors: Vec<Vec<f64>>,
}

impl Fit {
    /// Applies parameters, given or fitted elsewhere, to a history.
    ///
    /// Fails if a parameter is out of range, or `values` has an infinity or no observed value.
    pub fn new(parameters: Parameters, values: &[f64]) -> Result<Self> {
        parameters.checked()?;
        Series::new(values, &[])?;
        Ok(Self { parameters, notes: Vec::new(), values: values.to_vec(), regressors: Vec::new() })
    }

    pub(crate) fn estimate(
        method: &AnyMethod,
        values: &[f64],
        regressors: &[&[f64]],
    ) -> Result<Self> {
        method.check()?;
        let regressors: Vec<_> = regressors.iter().map(|column| column.to_vec()).collect();
        let series = Series::new(values, &regressors)?;
        filled_regressors(&series.regressors, series.values.len())?;
        let seasons = method.seasons().map_or_else(|| season::of_values(values), <[usize]>::to_vec);
        let (parameters, notes) = method.estimate_or_simplify(&series, &seasons);
        Ok(Self { parameters, notes, values: values.to_vec(), regressors })
    }

    /// The model that was fitted.
    pub fn parameters(&self) -> &Parameters {
        &self.parameters
    }

    /// How and why that model is simpler than the one asked for; empty if it is not.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }

    /// Forecasts the `horizon` steps after the end of the slice.
    ///
    /// Fails if the horizon is over the limit, a regressor does not reach that far, or the forecast
    /// is not finite.
    pub fn forecast(&self, horizon: usize) -> Result<Prediction> {
        limits::check("the horizon", horizon, limits::HORIZON)?;
        self.parameters.forecast(&self.series()?, horizon, true)
    }

    /// The one-step forecast of each value. It is NaN where the model has too little before it, and
    /// before the first observed value and after the last.
    ///
    /// Fails if a regressor is lacking.
    pub fn fitted(&self) -> Result<Vec<f64>> {
        let series = self.series()?;
        let mut fitted = vec![f64::NAN; series.leading];
        fitted.extend(self.parameters.checked()?.fitted(&series)?);
        fitted.resize(self.values.len(), f64::NAN);
        Ok(fitted)
    }

    /// Each value less its fitted value.
    pub fn residuals(&self) -> Result<Vec<f64>> {
        Ok(subtract(&self.values, &self.fitted()?))
    }

    /// Appends newer values to the history, and keeps the parameters.
    ///
    /// Fails if one is infinite. Nothing is appended then.
    pub fn update(&mut self, newer: &[f64]) -> Result<()> {
        ensure_no_infinity("the update", newer)?;
        self.values.extend_from_slice(newer);
        Ok(())
    }

    /// Replaces the regressors of an ARIMA model, to reach further after an update. Each starts
    /// where the history does.
    pub fn set_regressors(&mut self, regressors: &[&[f64]]) {
        self.regressors = regressors.iter().map(|column| column.to_vec()).collect();
    }

    fn series(&self) -> Result<Series<'_>> {
        Series::new(&self.values, &self.regressors)
    }
}
