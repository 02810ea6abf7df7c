//! The typed columns that blocks of text are parsed into.

use super::Want;
use super::dialect::Header;
use super::split::{BadQuote, Records};
use crate::cell::{is_missing, number, time};
use crate::error::unreadable;
use crate::frame::{Source, TextBuilder};
use crate::limits::{ROW_BYTES, check_shape};
use crate::{Column, Decimal, Error, Frame, Place, Result, Times};
use lagwise_core::internal::parallel;

enum Cells {
    /// Not wanted, or met with a cell of another kind.
    Dropped,
    Numbers(Vec<f64>),
    Times(Times),
    Text(TextBuilder),
}

impl Cells {
    fn sequel(&self, rows: usize) -> Self {
        match self {
            Self::Dropped => Self::Dropped,
            Self::Numbers(_) => Self::Numbers(Vec::with_capacity(rows)),
            Self::Times(_) => {
                Self::Times(Times { values: Vec::with_capacity(rows), ..Times::default() })
            }
            Self::Text(text) => Self::Text(text.sequel(rows)),
        }
    }

    #[inline]
    fn push(&mut self, earlier: &Self, cell: &str, decimal: Decimal) {
        let fits = match (&mut *self, earlier) {
            (Self::Numbers(numbers), _) => {
                number::parse_plain(cell, decimal).map(|value| numbers.push(value))
            }
            (Self::Times(times), _) => match time::parse_plain(cell) {
                None if !is_missing(cell) => None,
                time => times.push(time),
            },
            (Self::Text(text), Self::Text(earlier)) => return text.push_after(earlier, cell),
            _ => return,
        };
        if fits.is_none() {
            *self = Self::Dropped;
        }
    }

    fn append(&mut self, later: Self) {
        let fits = match (&mut *self, later) {
            (Self::Numbers(numbers), Self::Numbers(later)) => return numbers.extend(later),
            (Self::Text(text), Self::Text(later)) => return text.append(later),
            (Self::Times(times), Self::Times(later)) => times.append(&later),
            _ => None,
        };
        if fits.is_none() {
            *self = Self::Dropped;
        }
    }
}

/// The rows of one block, or of all blocks so far.
pub(super) struct Table {
    columns: Vec<Cells>,
    pub(super) rows: usize,
    lines: usize,
    /// As [`Source::lines`].
    row_lines: Vec<(usize, usize)>,
    /// The text of a last row whose quotes go on into the next block.
    pub(super) unfinished: Vec<u8>,
}

impl Table {
    pub(super) fn new(header: &Header, wants: &[Want]) -> Self {
        let columns = wants.iter().map(|want| match want {
            Want::Nothing => Cells::Dropped,
            Want::Numbers | Want::Any => Cells::Numbers(Vec::new()),
            Want::Times => Cells::Times(Times::default()),
            Want::Text => Cells::Text(TextBuilder::default()),
        });
        Self::empty(columns.collect(), header.lines)
    }

    fn empty(columns: Vec<Cells>, lines: usize) -> Self {
        Self { columns, rows: 0, lines, row_lines: Vec::new(), unfinished: Vec::new() }
    }

    /// The rows of a later block. Its lines, an error's too, count from its start.
    pub(super) fn parse(&self, block: &[u8], header: &Header) -> Result<Self> {
        let rows =
            memchr::memchr_iter(b'\n', block).count().min(block.len() / self.columns.len().max(1));
        let mut table =
            Self::empty(self.columns.iter().map(|cells| cells.sequel(rows)).collect(), 0);
        let mut records = Records::new(super::blocks::text(block)?, header.delimiter);
        let (mut cells, width) = (Vec::new(), self.columns.len());
        while !records.rest().is_empty() {
            let (start, line) = (records.rest(), records.lines + 1);
            let fault = |cause: String| unreadable(cause).at(Place::Line(line));
            match records.read(&mut cells) {
                Ok(()) => table.lines = records.lines,
                Err(BadQuote::Open) => {
                    table.unfinished = start.into();
                    break;
                }
                Err(BadQuote::Trailed) => {
                    return Err(fault("a quote opens a cell, but none ends it".into()));
                }
            }
            if cells.iter().all(|cell| cell.is_empty())
                && !(header.keep_empty_rows && cells.len() >= width)
            {
                continue;
            }
            if cells.get(width..).is_none_or(|extra| extra.iter().any(|cell| !cell.is_empty())) {
                return Err(fault(format!(
                    "the header names {width} columns, but the row has {}",
                    cells.len()
                )));
            }
            for ((column, earlier), cell) in table.columns.iter_mut().zip(&self.columns).zip(&cells)
            {
                column.push(earlier, cell, header.dialect.decimal);
            }
            if table.row_lines.last().is_none_or(|(row, at)| at + table.rows - row != line) {
                table.row_lines.push((table.rows, line));
            }
            table.rows += 1;
        }
        Ok(table)
    }

    /// Adds what [`parse`](Self::parse) made of the next block.
    pub(super) fn append(&mut self, later: Result<Self>) -> Result<()> {
        let later = later.map_err(|error| match error.place {
            Some(Place::Line(line)) => error.at(Place::Line(self.lines + line)),
            _ => error,
        })?;
        check_shape(self.rows + later.rows, self.columns.len())?;
        parallel::map(self.columns.iter_mut().zip(later.columns), |(column, later)| {
            column.append(later)
        });
        self.row_lines
            .extend(later.row_lines.iter().map(|(row, line)| (self.rows + row, self.lines + line)));
        self.rows += later.rows;
        self.lines += later.lines;
        self.unfinished = later.unfinished;
        if self.unfinished.len() > ROW_BYTES { Err(self.open_quote()) } else { Ok(()) }
    }

    pub(super) fn open_quote(&self) -> Error {
        unreadable("a quote is never closed").at(Place::Line(self.lines + 1))
    }

    /// Asks for text in place of each wanted column that met a cell of another kind; whether any did.
    pub(super) fn demote(&self, wants: &mut [Want]) -> bool {
        let columns = wants.iter_mut().zip(&self.columns);
        let failed = columns
            .filter(|(want, cells)| **want != Want::Nothing && matches!(cells, Cells::Dropped));
        failed.map(|(want, _)| *want = Want::Text).count() > 0
    }

    /// Takes out the rows so far. Later blocks go on from their last line.
    pub(super) fn take(&mut self, header: &Header, wants: &[Want]) -> Frame {
        let (lines, unfinished) = (self.lines, std::mem::take(&mut self.unfinished));
        std::mem::replace(self, Self { lines, unfinished, ..Self::new(header, wants) })
            .finish(header)
    }

    /// The frame, in which a dropped column has no cells.
    pub(super) fn finish(self, header: &Header) -> Frame {
        let columns = parallel::map(self.columns, |cells| match cells {
            Cells::Dropped => Column::Numbers(Vec::new()),
            Cells::Numbers(numbers) => Column::Numbers(numbers),
            Cells::Times(times) => Column::Times(times),
            Cells::Text(text) => Column::Text(super::formula::restore(text.finish())),
        });
        let source =
            Source { lines: self.row_lines, dialect: header.dialect.clone(), ..Source::default() };
        Frame { names: header.names.clone(), columns, rows: self.rows, source }
    }
}
