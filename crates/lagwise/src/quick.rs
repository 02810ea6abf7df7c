//! From values to a forecast in one call.

use crate::auto::Auto;
use crate::{Forecast, Forecaster, Number, Panel, Result, Task};

/// The default model's forecast of one series of evenly spaced values, whose seasons are found
/// from the values. NaN and `None` are gaps.
///
/// ```
/// let sold = vec![12.0, 14.0, 13.0, 15.0, 17.0, 16.0, 18.0, 20.0, 19.0, 21.0];
/// let forecast = lagwise::forecast(&sold, &lagwise::Task::horizon(3).quantiles([0.1, 0.9]))?;
/// assert!(forecast.rows().all(|row| row.quantiles[0] < row.quantiles[1]));
/// # Ok::<(), lagwise::Error>(())
/// ```
pub fn forecast(values: impl IntoIterator<Item: Number>, task: &Task) -> Result<Forecast> {
    let values: Vec<f64> = values.into_iter().map(Number::into_f64).collect();
    Auto::default().fit(&Panel::from_values(values)?, task)?.predict()
}
