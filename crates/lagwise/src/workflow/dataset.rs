//! A panel that remembers how it was read.

use std::fmt;

use crate::io::{self, ErrorKind, Input, Reader, Summary};
use crate::{Future, Panel, Result};

/// A panel, and what was understood of its table. It displays as a few lines for the user to check.
#[derive(Debug, Clone)]
pub struct Dataset {
    /// The series.
    pub panel: Panel,
    /// What was understood, and how to read more tables of the kind.
    pub summary: Summary,
}

impl Dataset {
    /// Reads a table.
    pub fn read(reader: &Reader, input: impl Into<Input>) -> Result<Self> {
        let (panel, summary) = reader.read(input)?;
        Ok(Self { panel, summary })
    }

    /// Reads the rows to forecast.
    pub fn read_future(&self, input: impl Into<Input>) -> Result<Future> {
        read_like(&self.summary.reader, input, |reader, input| {
            reader.read_future(input, &self.panel)
        })
    }

    /// Reads the values that came, to score a forecast against.
    pub fn read_actuals(&self, input: impl Into<Input>) -> Result<Panel> {
        read_like(&self.summary.reader, input, |reader, input| {
            reader.read_actuals(input, &self.panel)
        })
    }
}

/// Reads a table whose columns have the names that `reader` knows, or else those that lagwise writes.
pub(super) fn read_like<T>(
    reader: &Reader,
    input: impl Into<Input>,
    read: impl Fn(&Reader, Input) -> io::Result<T>,
) -> Result<T> {
    let input = input.into();
    Ok(match read(reader, input.clone()) {
        Err(first) if first.kind == ErrorKind::Column => {
            let standard = reader.clone().wide(false).id(["id"]).time("time").target("y");
            let is_no_better =
                |second: &io::Error| matches!(second.kind, ErrorKind::Column | ErrorKind::Empty);
            read(&standard, input)
                .map_err(|second| if is_no_better(&second) { first } else { second })
        }
        outcome => outcome,
    }?)
}

impl fmt::Display for Dataset {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let periods: Vec<String> = self.panel.seasons().iter().map(usize::to_string).collect();
        let seasons = if periods.is_empty() { "none".into() } else { periods.join(", ") };
        write!(formatter, "{}\n  seasons: {seasons}", self.summary)
    }
}
