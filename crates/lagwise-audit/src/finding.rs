//! What the audit reports.

use std::fmt;

/// A column that sees the future. It displays as `column: cause`.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Finding {
    /// The column's name.
    pub column: String,
    /// How it does, such as `"rolling mean of 7 that includes the target"`.
    pub cause: String,
}

impl fmt::Display for Finding {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}: {}", self.column, self.cause)
    }
}

pub(crate) fn steps(count: impl Into<i128>) -> String {
    match count.into() {
        1 => "1 step".into(),
        count => format!("{count} steps"),
    }
}
