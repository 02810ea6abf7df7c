//! Running a model's parameters over a history.

use lagwise_core::Result;

use crate::past::End;
use crate::prediction::Spread;
use crate::series::Series;

/// Parameters that can be run over a history.
pub(crate) trait Recursion {
    /// Refuses parameters that [`Recursion::run`] is not safe with.
    fn check(&self) -> Result<()>;

    fn run(&self, series: &Series, horizon: usize) -> Result<Run>;

    /// The forecasts alone. A model overrides this if their spread is much of its cost.
    fn means(&self, series: &Series, horizon: usize) -> Result<Vec<f64>> {
        let mut means = self.run(series, horizon)?.means;
        Ok(means.split_off(means.len() - horizon))
    }

    /// The forecast of each value from those before it.
    fn fitted(&self, series: &Series) -> Result<Vec<f64>> {
        Ok(self.run(series, 0)?.means)
    }

    /// Where it stands after the first `steps` values, of which there are more.
    fn carry(&self, series: &Series, steps: usize) -> Result<End> {
        Ok(self.run(&Series { values: &series.values[..steps], ..series.clone() }, 0)?.end)
    }
}

/// The outcome of a recursion.
pub(crate) struct Run {
    /// Ends with the forecasts. Before them come the fitted values, unless [`Recursion::fitted`] is
    /// overridden.
    pub(crate) means: Vec<f64>,
    /// Of the forecasts alone.
    pub(crate) spread: Spread,
    /// Its state is meant only for a horizon of 0.
    pub(crate) end: End,
}

/// The value at `time`, unless it is a gap or lies in the future. A recursion forecasts by running
/// on through gaps.
#[inline(always)]
pub(crate) fn value_at(values: &[f64], time: usize) -> Option<f64> {
    values.get(time).copied().filter(|value| !value.is_nan())
}
