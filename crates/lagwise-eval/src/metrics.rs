//! Metrics on plain slices, for tables of independent rows.
//!
//! Rows whose actual value is NaN are left out. Slices of different lengths, a prediction that is
//! not finite, and no row to score are errors.

use lagwise_core::{Error, Result};

/// The mean absolute error.
pub fn mae(actual: &[f64], predicted: &[f64]) -> Result<f64> {
    mean_loss(actual, predicted, |_, error| error.abs())
}

/// The mean squared error.
pub fn mse(actual: &[f64], predicted: &[f64]) -> Result<f64> {
    mean_loss(actual, predicted, |_, error| error * error)
}

/// The root of the mean squared error.
pub fn rmse(actual: &[f64], predicted: &[f64]) -> Result<f64> {
    mse(actual, predicted).map(f64::sqrt)
}

/// The mean pinball loss of predictions of the quantile at `level`.
pub fn pinball(actual: &[f64], predicted: &[f64], level: f64) -> Result<f64> {
    weighted_pinball(actual, predicted, level, &vec![1.0; actual.len()])
}

/// The mean over rows of weight times pinball loss. The weights are not rescaled to a mean of 1.
pub fn weighted_pinball(
    actual: &[f64],
    predicted: &[f64],
    level: f64,
    weights: &[f64],
) -> Result<f64> {
    Error::require(level > 0.0 && level < 1.0, "level", level, "between 0 and 1")?;
    one_each("weights", weights, actual)?;
    mean_loss(actual, predicted, |row, error| weights[row] * pinball_loss(error, level))
}

/// The loss of a quantile that the actual value exceeds by `error`.
pub(crate) fn pinball_loss(error: f64, level: f64) -> f64 {
    (level * error).max((level - 1.0) * error)
}

fn mean_loss(actual: &[f64], predicted: &[f64], loss: impl Fn(usize, f64) -> f64) -> Result<f64> {
    one_each("predictions", predicted, actual)?;
    let scored = (0..actual.len()).filter(|&row| !actual[row].is_nan());
    match scored.clone().count() {
        0 => Err(Error::Data("there is no actual value to score against".into())),
        count => {
            Ok(scored.map(|row| loss(row, actual[row] - predicted[row])).sum::<f64>()
                / count as f64)
        }
    }
}

fn one_each(what: &str, values: &[f64], actual: &[f64]) -> Result<()> {
    if values.len() != actual.len() {
        let (found, needed) = (values.len(), actual.len());
        return Err(Error::Data(format!("there are {found} {what} for {needed} actual values")));
    }
    match values.iter().position(|value| !value.is_finite()) {
        Some(row) => Err(Error::Data(format!("the {what} hold {} at row {row}", values[row]))),
        None => Ok(()),
    }
}
