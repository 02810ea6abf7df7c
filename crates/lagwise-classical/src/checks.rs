//! The range checks that settings and parameters share.

use lagwise_core::{Error, Result};

pub(crate) fn ensure_fraction(name: &'static str, value: impl Into<Option<f64>>) -> Result<()> {
    value.into().map_or(Ok(()), |value| {
        Error::require((0.0..=1.0).contains(&value), name, value, "from 0 to 1")
    })
}

pub(crate) fn ensure_positive(name: &'static str, value: impl Into<Option<usize>>) -> Result<()> {
    Error::require(value.into() != Some(0), name, 0, "at least 1")
}

pub(crate) fn ensure_finite<'a>(
    name: &'static str,
    values: impl IntoIterator<Item = &'a f64>,
) -> Result<()> {
    values
        .into_iter()
        .try_for_each(|value| Error::require(value.is_finite(), name, value, "finite"))
}

pub(crate) fn ensure_no_infinity(what: &str, values: &[f64]) -> Result<()> {
    match values.iter().position(|value| value.is_infinite()) {
        Some(index) => Err(Error::Data(format!(
            "{what} is infinite at index {index}; write a missing value as NaN"
        ))),
        None => Ok(()),
    }
}
