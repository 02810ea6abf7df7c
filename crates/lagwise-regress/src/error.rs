//! What can go wrong in fitting or using a regressor.

/// A result whose error is this crate's [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a regressor could not be fitted or used. Rows and columns count from 0.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// There is no row, or none with a positive weight.
    #[error("there are no rows with a positive weight to fit on")]
    NoRows,
    /// Two sizes that must agree do not.
    #[error("expected {expected} {what}, found {found}")]
    Shape {
        /// What was counted, such as `"targets"`.
        what: &'static str,
        /// The size needed.
        expected: usize,
        /// The size given.
        found: usize,
    },
    /// A target, weight or category code is not allowed.
    #[error("the {what} in row {row} is {value}, but must be {rule}")]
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
    #[error("`{name}` is {value}, but must be {rule}")]
    Setting {
        /// The setting.
        name: &'static str,
        /// Its value.
        value: String,
        /// What is allowed.
        rule: String,
    },
    /// The caller's callback stopped the fit.
    #[error("the fit was cancelled")]
    Cancelled,
    /// The learner failed for a reason of its own.
    #[error("{0}")]
    Learner(String),
}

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
