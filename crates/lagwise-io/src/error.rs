//! What can go wrong with a file, and where.

use std::{fmt, io};

/// A result whose error is this crate's [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a table could not be read or written, and where. It converts into [`lagwise_core::Error`].
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Error {
    /// The kind of fault.
    pub kind: ErrorKind,
    /// The file, unless the fault lies in an option.
    pub file: Option<String>,
    /// The line or row, if one is at fault.
    pub place: Option<Place>,
    /// The column, if one is at fault.
    pub column: Option<String>,
    /// What is wrong, and any fix. An option is named as a method, such as `Reader::every`.
    pub cause: String,
}

/// The kinds of [`Error`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The system could not read or write the file.
    Io(io::ErrorKind),
    /// An option has a value that it cannot take.
    Setting,
    /// The text is not in the expected encoding.
    Encoding,
    /// The file is damaged, or is not a table.
    Format,
    /// The table has no rows.
    Empty,
    /// A column is missing, repeated or of the wrong kind.
    Column,
    /// A cell is not what its column needs.
    Value,
    /// The table can be read in more than one way, and an option must decide.
    Ambiguous,
    /// Two rows have the same series and time.
    Duplicate,
    /// The times do not lie on one regular clock.
    Clock,
    /// The table is past one of the limits on its size.
    Limit,
}

/// Where a row stands, counted from 1.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Place {
    /// A line of a text file, or a row of a sheet.
    Line(usize),
    /// A row of a table that has no lines.
    Row(usize),
}

impl Error {
    pub(crate) fn new(kind: ErrorKind, cause: impl ToString) -> Self {
        Self { kind, file: None, place: None, column: None, cause: cause.to_string() }
    }

    pub(crate) fn in_file(self, file: &str) -> Self {
        Self { file: Some(file.to_owned()), ..self }
    }

    pub(crate) fn at(self, place: Place) -> Self {
        Self { place: Some(place), ..self }
    }

    pub(crate) fn in_column(self, column: &str) -> Self {
        Self { column: Some(column.to_owned()), ..self }
    }

    /// Whether the reader of the output went away, as `head` does.
    #[doc(hidden)]
    pub fn is_broken_pipe(&self) -> bool {
        self.kind == ErrorKind::Io(io::ErrorKind::BrokenPipe)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let place = self.place.map(|place| place.to_string());
        let column = self.column.as_deref().map(|column| format!("column {}", quoted(column)));
        let whereabouts = joined([self.file.clone(), place, column]);
        if !whereabouts.is_empty() {
            write!(formatter, "{whereabouts}: ")?;
        }
        formatter.write_str(&self.cause)
    }
}

impl fmt::Display for Place {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Line(line) => write!(formatter, "line {line}"),
            Self::Row(row) => write!(formatter, "row {row}"),
        }
    }
}

impl std::error::Error for Error {}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        Self::new(ErrorKind::Io(error.kind()), error)
    }
}

impl From<lagwise_core::Error> for Error {
    fn from(error: lagwise_core::Error) -> Self {
        let kind = match error {
            lagwise_core::Error::Setting { .. } | lagwise_core::Error::Config(_) => {
                ErrorKind::Setting
            }
            lagwise_core::Error::Limit { .. } => ErrorKind::Limit,
            lagwise_core::Error::OffClock { .. } => ErrorKind::Clock,
            _ => ErrorKind::Value,
        };
        Self::new(kind, error)
    }
}

impl From<Error> for lagwise_core::Error {
    fn from(error: Error) -> Self {
        let line = error.place.map(|(Place::Line(number) | Place::Row(number))| number);
        match error.kind {
            ErrorKind::Setting => Self::Config(error.to_string()),
            kind => {
                let system = if let ErrorKind::Io(kind) = kind { Some(kind) } else { None };
                Self::File { message: error.to_string(), line, system }
            }
        }
    }
}

/// The error for a file that is damaged, or is not a table.
pub(crate) fn unreadable(cause: impl ToString) -> Error {
    Error::new(ErrorKind::Format, cause)
}

/// A user's text for a message: in quotes, escaped, and cut short.
pub(crate) fn quoted(text: &str) -> String {
    match text.char_indices().nth(80) {
        Some((end, _)) => format!("{:?}...", &text[..end]),
        None => format!("{text:?}"),
    }
}

/// The parts that are there, with commas between them.
pub(crate) fn joined(parts: impl IntoIterator<Item = Option<String>>) -> String {
    parts.into_iter().flatten().collect::<Vec<_>>().join(", ")
}

/// The first few of some names, for a message.
pub(crate) fn listed(names: impl IntoIterator<Item: AsRef<str>>) -> String {
    const SHOWN: usize = 12;
    let mut names = names.into_iter();
    let first: Vec<String> = names.by_ref().take(SHOWN).map(|name| quoted(name.as_ref())).collect();
    match names.count() {
        0 => first.join(", "),
        rest => format!("{} and {rest} more", first.join(", ")),
    }
}
