//! Finding the delimiter, the header and the decimal mark from a file's first lines.

use std::borrow::Cow;
use std::fmt;

use super::split::Records;
use crate::cell::{is_missing, number, time};
use crate::error::{joined, unreadable};
use crate::{DateOrder, Decimal, Error, ErrorKind, Place, Reader, Result};
use lagwise_core::internal::Sort;

/// On a tie the earlier wins, since commas also stand inside numbers and names.
const DELIMITERS: [(u8, &str); 4] =
    [(b'\t', "tabs"), (b';', "semicolons"), (b'|', "bars"), (b',', "commas")];
const SAMPLE_RECORDS: usize = 200;

/// How a table was written.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Dialect {
    /// The byte between cells; nothing unless the table was text.
    pub(crate) delimiter: Option<u8>,
    /// The lines above the header.
    pub(crate) skipped_lines: usize,
    /// The decimal mark of any column that does not show its own.
    pub(crate) decimal: Decimal,
    /// The order of the dates' parts, where it matters.
    pub(crate) date_order: Option<DateOrder>,
    pub(crate) is_decimal_declared: bool,
    pub(crate) is_decimal_guessed: bool,
}

impl Default for Dialect {
    fn default() -> Self {
        Self::declared(&Reader::default())
    }
}

impl Dialect {
    pub(crate) fn declared(reader: &Reader) -> Self {
        Self {
            delimiter: None,
            skipped_lines: 0,
            decimal: reader.decimal.unwrap_or(Decimal::Point),
            date_order: reader.date_order,
            is_decimal_declared: reader.decimal.is_some(),
            is_decimal_guessed: false,
        }
    }
}

impl fmt::Display for Dialect {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let delimiter = DELIMITERS.iter().find(|known| Some(known.0) == self.delimiter);
        let parts = [
            delimiter.map(|(_, name)| format!("separated by {name}")),
            delimiter.map(|_| self.decimal.to_string()),
            self.date_order.map(|order| format!("{order} dates")),
            (self.skipped_lines > 0).then(|| format!("header on line {}", self.skipped_lines + 1)),
        ];
        formatter.write_str(&joined(parts))
    }
}

/// What a file's first lines say about the rest.
pub(super) struct Header {
    pub(super) names: Vec<String>,
    pub(super) delimiter: u8,
    pub(super) dialect: Dialect,
    pub(super) keep_empty_rows: bool,
    /// The bytes and the lines before the first row of data.
    pub(super) bytes: usize,
    pub(super) lines: usize,
}

struct Record<'a> {
    cells: Vec<Cow<'a, str>>,
    /// The lines before it.
    start_line: usize,
    end_line: usize,
    end_byte: usize,
}

impl Header {
    pub(super) fn find(text: &str, reader: &Reader) -> Result<Self> {
        let (delimiter, records) = likeliest_split(text);
        if records.is_empty() {
            let cause = if text.contains('"') {
                "no row can be read: a quote is left open"
            } else {
                "the file is empty"
            };
            return Err(Error::new(ErrorKind::Empty, cause));
        }
        let (header, rows) = records[header_position(&records)..].split_at(1);
        let header = &header[0];
        if is_data(header, rows.first()) {
            let cause = "this looks like a row of data, but the first row must name the columns";
            return Err(unreadable(cause).at(Place::Line(header.start_line + 1)));
        }
        let mut names: Vec<String> = header
            .cells
            .iter()
            .map(|name| super::formula::restored(name.trim()).to_owned())
            .collect();
        while names.pop_if(|name| name.is_empty()).is_some() {}

        let mut dialect = Dialect {
            delimiter: Some(delimiter),
            skipped_lines: header.start_line,
            ..Dialect::declared(reader)
        };
        if reader.decimal.is_none() && delimiter != b',' {
            let shown =
                Decimal::shown_by(rows.iter().flat_map(|row| &row.cells).map(|cell| &**cell));
            let usual = if delimiter == b';' { Decimal::Comma } else { Decimal::Point };
            (dialect.decimal, dialect.is_decimal_guessed) =
                (shown.unwrap_or(usual), shown.is_none());
        }
        Ok(Self {
            names,
            delimiter,
            dialect,
            keep_empty_rows: reader.keep_empty_rows,
            bytes: header.end_byte,
            lines: header.end_line,
        })
    }
}

/// The delimiter under which the most records have one width above 1, or else the comma, and those records.
fn likeliest_split(text: &str) -> (u8, Vec<Record<'_>>) {
    let splits = DELIMITERS.map(|(delimiter, _)| (delimiter, sample(text, delimiter)));
    let wide = splits.into_iter().filter(|(_, records)| usual_width(records).1 > 1);
    let best = wide.rev().max_by_key(|(_, records)| usual_width(records).0);
    best.unwrap_or_else(|| (b',', sample(text, b',')))
}

/// The first records that hold anything, without leading comments and Excel's `sep=` line.
fn sample(text: &str, delimiter: u8) -> Vec<Record<'_>> {
    let mut records = Records::new(text, delimiter);
    let mut sample = Vec::new();
    while !records.rest().is_empty() && sample.len() < SAMPLE_RECORDS {
        let is_remark =
            sample.is_empty() && ["# ", "sep="].iter().any(|mark| records.rest().starts_with(mark));
        let (mut cells, start_line) = (Vec::new(), records.lines);
        if records.read(&mut cells).is_err() {
            break;
        }
        if !is_remark && cells.iter().any(|cell| !cell.is_empty()) {
            let end_byte = text.len() - records.rest().len();
            sample.push(Record { cells, start_line, end_line: records.lines, end_byte });
        }
    }
    sample
}

/// How many records have the commonest number of cells, and that number.
fn usual_width(records: &[Record<'_>]) -> (usize, usize) {
    let mut widths: Vec<usize> = records.iter().map(|record| record.cells.len()).collect();
    widths.order();
    widths.chunk_by(usize::eq).map(|same| (same.len(), same[0])).max().unwrap_or((0, 0))
}

fn is_value(cell: &str) -> bool {
    let is_number = |decimal| number::parse(cell, decimal).is_some_and(f64::is_finite);
    is_number(Decimal::Point) || is_number(Decimal::Comma) || time::is_date(cell)
}

/// The header is the first full row, unless that has values and a nearly full row of words is above it.
fn header_position(records: &[Record<'_>]) -> usize {
    let (_, width) = usual_width(records);
    // The first name may be empty, as pandas leaves that of its index.
    let filled = |record: &Record<'_>| {
        (1 + record.cells[1..].iter().filter(|cell| !cell.is_empty()).count()).min(width)
    };
    let most = records.iter().map(filled).max().unwrap_or(0);
    let wide = || records.iter().enumerate().filter(|(_, record)| 2 * filled(record) > most);
    let is_words =
        |(_, record): &(usize, &Record<'_>)| !record.cells.iter().any(|cell| is_value(cell));
    let first_full = wide().find(|(_, record)| filled(record) == most);
    let fullest_words =
        || wide().take_while(is_words).min_by_key(|(_, record)| most - filled(record));
    first_full.filter(is_words).or_else(fullest_words).or(first_full).map_or(0, |found| found.0)
}

/// Whether a would-be header is all values, or has a date above a date.
fn is_data(header: &Record<'_>, next: Option<&Record<'_>>) -> bool {
    let mut pairs = header.cells.iter().zip(next.iter().flat_map(|next| &next.cells));
    header.cells.iter().all(|cell| !is_missing(cell) && is_value(cell))
        || pairs.any(|(above, below)| time::is_date(above) && time::is_date(below))
}
