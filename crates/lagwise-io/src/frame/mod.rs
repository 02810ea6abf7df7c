//! A table of named columns that remembers where its rows came from.

mod column;
mod convert;
mod dates;
mod text;
pub(crate) mod times;

pub use column::Column;
#[cfg(feature = "arrow")]
pub(crate) use column::INEXACT;
pub use text::Text;
pub(crate) use text::TextBuilder;
pub use times::Times;

use lagwise_core::internal::parallel;

use crate::error::{listed, quoted};
use crate::{Dialect, Error, ErrorKind, Place, Result};

/// Named columns of one length. A name is matched exactly, else whatever its case and spacing.
///
/// ```
/// use lagwise_io::{Input, Reader};
///
/// let file = Input::bytes("cars.csv", "Make;Price\nSaab;1.250,5\nFiat;NA\nAudi;cheap\n");
/// let cars = Reader::default().read_frame(file)?;
/// assert_eq!(cars.text("make")?.levels(), ["Audi", "Fiat", "Saab"]);
/// let fault = cars.numbers("price").unwrap_err().to_string();
/// assert_eq!(fault, r#"cars.csv, line 4, column "Price": "cheap" is not a number"#);
/// # Ok::<(), lagwise_io::Error>(())
/// ```
#[derive(Debug, Clone, Default)]
pub struct Frame {
    pub(crate) names: Vec<String>,
    pub(crate) columns: Vec<Column>,
    pub(crate) rows: usize,
    pub(crate) source: Source,
}

/// Where a frame came from, and how it was written there.
#[derive(Debug, Clone, Default)]
pub(crate) struct Source {
    pub(crate) file: Option<String>,
    /// Each row that is not on the line after the one before it, with its line.
    pub(crate) lines: Vec<(usize, usize)>,
    /// The file's rows that the frame holds, over and over if a table was made long, unless it holds them all in order.
    pub(crate) repeated: Option<Vec<usize>>,
    /// The first row and the name of each file, if the table is a folder of them.
    pub(crate) parts: Vec<(usize, String)>,
    /// The name and the type of each column that could not be read.
    pub(crate) unread: Vec<(String, String)>,
    pub(crate) dialect: Dialect,
    /// What was assumed or left out on the way.
    pub(crate) notes: Vec<String>,
}

impl Source {
    /// Adds the places of later rows, which start at `first`.
    pub(crate) fn append(&mut self, later: &Self, first: usize) {
        self.lines.extend(later.lines.iter().map(|&(row, line)| (first + row, line)));
        self.parts.extend(later.parts.iter().map(|(row, file)| (first + row, file.clone())));
    }
}

impl Frame {
    /// A frame of these columns, which must have one length and different names.
    pub fn new(columns: impl IntoIterator<Item = (impl Into<String>, Column)>) -> Result<Self> {
        let (names, columns): (Vec<String>, Vec<Column>) =
            columns.into_iter().map(|(name, column)| (name.into(), column)).unzip();
        let rows = columns.first().map_or(0, Column::len);
        crate::limits::check_shape(rows, columns.len())?;
        if let Some(odd) = columns.iter().position(|column| column.len() != rows) {
            let cause = format!("it has {} rows, but the first has {rows}", columns[odd].len());
            return Err(Error::new(ErrorKind::Column, cause).in_column(&names[odd]));
        }
        let mut seen = foldhash::HashSet::default();
        if let Some(name) = names.iter().find(|&name| !name.is_empty() && !seen.insert(name)) {
            return Err(Error::new(ErrorKind::Column, "two columns have this name").in_column(name));
        }
        Ok(Self { names, columns, rows, source: Source::default() })
    }

    /// The rows of frames that have the same columns in any order, one frame after another.
    pub(crate) fn stack(frames: Vec<Self>) -> Result<Self> {
        let Some(first) = frames.first() else { return Ok(Self::default()) };
        let names = first.names.clone();
        let mut source = Source { lines: Vec::new(), parts: Vec::new(), ..first.source.clone() };
        let (mut pieces, mut rows) = (vec![Vec::new(); names.len()], 0);
        for mut frame in frames {
            for (pieces, column) in pieces.iter_mut().zip(frame.positions_of(&names)?) {
                pieces.push(frame.take(column));
            }
            source.append(&frame.source, rows);
            rows += frame.rows;
        }
        Ok(Self { names, columns: parallel::map(pieces, Column::concat), rows, source })
    }

    /// Where the columns of the first part of a table stand in this later one, which must have just those.
    pub(crate) fn positions_of(&self, names: &[String]) -> Result<Vec<usize>> {
        if self.names == names {
            return Ok((0..names.len()).collect());
        }
        let own = names.iter().map(|name| self.names.iter().position(|own| own == name));
        own.collect::<Option<Vec<_>>>().filter(|own| own.len() == self.names.len()).ok_or_else(
            || {
                let cause = format!(
                    "its columns are {}, but those of the first part are {}",
                    listed(&self.names),
                    listed(names)
                );
                self.part_of(0)
                    .1
                    .into_iter()
                    .fold(Error::new(ErrorKind::Column, cause), Error::in_file)
            },
        )
    }

    /// The number of rows.
    pub fn len(&self) -> usize {
        self.rows
    }

    /// Whether there is no row.
    pub fn is_empty(&self) -> bool {
        self.rows == 0
    }

    /// The columns' names, in order.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// The columns, in order.
    pub fn columns(&self) -> &[Column] {
        &self.columns
    }

    /// The position of the column with this name, if there is one.
    pub fn find(&self, name: &str) -> Option<usize> {
        self.names.iter().position(|other| other == name).or_else(|| {
            let wanted = simplified(name);
            self.names.iter().position(|other| !wanted.is_empty() && simplified(other) == wanted)
        })
    }

    /// The position of the column with this name, or an error that suggests the nearest.
    pub fn position(&self, name: &str) -> Result<usize> {
        self.find(name).ok_or_else(|| {
            if let Some((name, kind)) = self.unread(name) {
                let cause = format!("its type, {kind}, cannot be read");
                return self.fault(ErrorKind::Column, cause).in_column(name);
            }
            let likeness = |other| strsim::jaro_winkler(&simplified(name), &simplified(other));
            let nearest = self.names.iter().map(|other| (likeness(other), other));
            let hint = match nearest.max_by(|left, right| left.0.total_cmp(&right.0)) {
                Some((0.8.., other)) => format!("did you mean {}?", quoted(other)),
                _ => format!("the columns are {}", listed(&self.names)),
            };
            self.fault(ErrorKind::Column, format!("there is no column {}; {hint}", quoted(name)))
        })
    }

    /// The column with this name.
    pub fn column(&self, name: &str) -> Result<&Column> {
        Ok(&self.columns[self.position(name)?])
    }

    /// An error about one cell, with its file, line and column, for a check of your own.
    pub fn error(&self, row: usize, column: &str, cause: impl ToString) -> Error {
        let error = self.fault(ErrorKind::Value, cause).at(self.place(row)).in_column(column);
        self.part_of(row).1.into_iter().fold(error, Error::in_file)
    }

    /// The name and the type of the unread column with this name, if there is one.
    pub(crate) fn unread(&self, name: &str) -> Option<&(String, String)> {
        self.source.unread.iter().find(|(other, _)| simplified(other) == simplified(name))
    }

    /// A row's number in its own file, and that file if it is one of several.
    fn part_of(&self, row: usize) -> (usize, Option<&str>) {
        let row = self.source.repeated.as_ref().map_or(row, |rows| rows[row % rows.len()]);
        let parts = &self.source.parts;
        match parts[..parts.partition_point(|&(first, _)| first <= row)].last() {
            Some((first, name)) => (row - first, Some(name)),
            None => (row, None),
        }
    }

    /// Where a row stands in its file.
    pub(crate) fn place(&self, row: usize) -> Place {
        let (row, _) = self.part_of(row);
        let lines = &self.source.lines;
        match lines[..lines.partition_point(|&(first, _)| first <= row)].last() {
            Some((first, line)) => Place::Line(line + row - first),
            None => Place::Row(row + 1),
        }
    }

    /// An error about the whole table.
    pub(crate) fn fault(&self, kind: ErrorKind, cause: impl ToString) -> Error {
        Error { file: self.source.file.clone(), ..Error::new(kind, cause) }
    }

    pub(crate) fn no_rows(&self) -> Error {
        self.fault(ErrorKind::Empty, "there is a header, but no row of data")
    }

    /// An error about one cell.
    pub(crate) fn cell_fault(
        &self,
        kind: ErrorKind,
        row: usize,
        column: usize,
        cause: impl ToString,
    ) -> Error {
        Error { kind, ..self.error(row, &self.names[column], cause) }
    }

    /// Moves a column's cells out, so that their memory is freed as soon as they have been used.
    pub(crate) fn take(&mut self, column: usize) -> Column {
        std::mem::replace(&mut self.columns[column], Column::Numbers(Vec::new()))
    }
}

/// Whether a column's name is one that pandas and R give to their row numbers.
#[doc(hidden)]
pub fn is_index(name: &str) -> bool {
    name.is_empty() || name.starts_with("Unnamed: ") || name.starts_with("__index_level_")
}

/// A name without its case, spaces, hyphens and underscores.
pub(crate) fn simplified(name: &str) -> String {
    let is_spacing = |sign: char| sign.is_whitespace() || sign == '_' || sign == '-';
    name.chars().filter(|&sign| !is_spacing(sign)).flat_map(char::to_lowercase).collect()
}
