//! What can go wrong in fitting or using a regressor.

use std::fmt;

/// A result whose error is this crate's [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a regressor could not be fitted or used. Rows and columns count from 0.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub enum Error {
    /// There is no row, or none with a positive weight.
    NoRows,
    /// Two sizes that must agree do not.
    Shape {
        /// What was counted, such as `"targets"`.
        what: &'static str,
        /// The size needed.
        expected: usize,
        /// The size given.
        found: usize,
    },
    /// A target, weight or category code is not allowed.
    Value {
        /// The kind of value, such as `"weight"`.
        what: &'static str,
        /// Its row.
        row: usize,
        /// The value.
        value: f64,
        /// What is allowed.
        rule: &'static str,
    },
    /// A setting is outside its range.
    Setting {
        /// The setting.
        name: &'static str,
        /// Its value.
        value: String,
        /// What is allowed.
        rule: String,
    },
    /// The caller's callback stopped the fit.
    Cancelled,
    /// The learner failed for a reason of its own.
    Learner(String),
}

// Written by hand, so that a program that wants only the trees compiles two crates fewer.
impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NoRows => {
                formatter.write_str("there are no rows with a positive weight to fit on")
            }
            Self::Shape { what, expected, found } => {
                write!(formatter, "expected {expected} {what}, found {found}")
            }
            Self::Value { what, row, value, rule } => {
                write!(formatter, "the {what} in row {row} is {value}, but must be {rule}")
            }
            Self::Setting { name, value, rule } => {
                write!(formatter, "`{name}` is {value}, but must be {rule}")
            }
            Self::Cancelled => formatter.write_str("the fit was cancelled"),
            Self::Learner(cause) => formatter.write_str(cause),
        }
    }
}

impl std::error::Error for Error {}

impl Error {
    /// An [`Error::Setting`] unless `holds`. State the rule positively, so that NaN breaks it.
    pub fn require(
        holds: bool,
        name: &'static str,
        value: impl ToString,
        rule: &str,
    ) -> Result<()> {
        if holds {
            return Ok(());
        }
        Err(Self::Setting { name, value: value.to_string(), rule: rule.to_owned() })
    }

    /// An [`Error::Shape`] unless the two sizes agree.
    pub fn same_size(what: &'static str, expected: usize, found: usize) -> Result<()> {
        if expected == found { Ok(()) } else { Err(Self::Shape { what, expected, found }) }
    }
}
