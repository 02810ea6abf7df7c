//! Delimited text, read in parallel blocks and never held whole.
//!
//! Each column is parsed straight into the kind that its first block suggests. If a later cell
//! does not fit, the file is read once more with that column as text, which loses nothing.

mod blocks;
mod dialect;
mod formula;
mod split;
mod table;
mod write;

use std::io::Read;

pub(crate) use dialect::Dialect;
pub(crate) use write::write;
#[cfg(feature = "xlsx")]
pub(crate) use write::write_quoted;

use self::blocks::Blocks;
use self::dialect::Header;
use self::table::Table;
use crate::cell::{is_missing, number, time};
use crate::{Column, Frame, Place, Reader, Result};
use lagwise_core::internal::parallel;

/// What is needed of a column. Numbers and times that are not plainly written come as text.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Want {
    Nothing,
    Any,
    Numbers,
    Times,
    Text,
}

/// Takes the frames of a table in turn, each with whether it starts the table, or starts it anew.
pub(crate) type Each<'a, T> = &'a mut dyn FnMut(Frame, &T, bool) -> Result<()>;

/// Reads the text that `open` gives. `choose` sees the first rows as text, and says what each column is for.
pub(crate) fn read<'a, T>(
    open: impl Fn() -> Result<Box<dyn Read + Send + 'a>>,
    reader: &Reader,
    choose: impl FnOnce(&Frame) -> Result<(Vec<Want>, T)>,
) -> Result<(Frame, T)> {
    let mut whole = Frame::default();
    let choice = read_chunks(open, reader, choose, usize::MAX, &mut |frame, _, _| {
        whole = frame;
        Ok(())
    })?;
    Ok((whole, choice))
}

/// The same in frames of about so many cells.
pub(crate) fn read_chunks<'a, T>(
    open: impl Fn() -> Result<Box<dyn Read + Send + 'a>>,
    reader: &Reader,
    choose: impl FnOnce(&Frame) -> Result<(Vec<Want>, T)>,
    cells: usize,
    each: Each<'_, T>,
) -> Result<T> {
    read_chosen(&open, reader, Box::new(choose), cells, each)
}

type Choose<'a, T> = Box<dyn FnOnce(&Frame) -> Result<(Vec<Want>, T)> + 'a>;

/// Generic in no closure, so that it is compiled once for each kind of choice.
fn read_chosen<'a, T>(
    open: &dyn Fn() -> Result<Box<dyn Read + Send + 'a>>,
    reader: &Reader,
    choose: Choose<'_, T>,
    cells: usize,
    each: Each<'_, T>,
) -> Result<T> {
    let mut blocks = Blocks::new(open()?);
    let mut first = blocks.first()?;
    let header = Header::find(blocks::text(&first)?, reader)?;
    // The names are checked before any row is read.
    Frame::new(header.names.iter().map(|name| (name, Column::Numbers(Vec::new()))))
        .map_err(|error| error.at(Place::Line(header.dialect.skipped_lines + 1)))?;
    first.drain(..header.bytes);

    let mut sample = Table::new(&header, &vec![Want::Text; header.names.len()]);
    sample.append(sample.parse(&first, &header))?;
    if sample.rows == 0 && !sample.unfinished.is_empty() {
        return Err(sample.open_quote());
    }
    let sample = sample.finish(&header);
    let (mut wants, choice) = choose(&sample)?;
    for (want, column) in wants.iter_mut().zip(&sample.columns) {
        *want = narrowed(*want, &column.to_text().levels, &header);
    }
    drop(sample);

    let (mut table, mut batch, mut is_first) = (Table::new(&header, &wants), vec![first], true);
    while !batch.is_empty() {
        batch = read_batch(&mut table, batch, &mut blocks, &header)?;
        if !batch.is_empty() && table.rows * wants.len() < cells {
            continue;
        }
        if batch.is_empty() && !table.unfinished.is_empty() {
            return Err(table.open_quote());
        }
        if table.demote(&mut wants) {
            blocks = Blocks::new(open()?);
            let mut first = blocks.first()?;
            first.drain(..header.bytes.min(first.len()));
            (table, batch, is_first) = (Table::new(&header, &wants), vec![first], true);
        } else {
            each(table.take(&header, &wants), &choice, std::mem::take(&mut is_first))?;
        }
    }
    Ok(choice)
}

/// The kind to parse a column as, given some of its cells.
fn narrowed(want: Want, cells: &[String], header: &Header) -> Want {
    let are_numbers =
        || cells.iter().all(|cell| number::parse_plain(cell, header.dialect.decimal).is_some());
    let are_times =
        || cells.iter().all(|cell| time::parse_plain(cell).is_some() || is_missing(cell));
    match want {
        Want::Nothing => Want::Nothing,
        Want::Any | Want::Numbers if are_numbers() => Want::Numbers,
        Want::Any | Want::Times if are_times() => Want::Times,
        _ => Want::Text,
    }
}

/// Adds a batch of blocks to the table, and gives the next one.
fn read_batch(
    table: &mut Table,
    batch: Vec<Vec<u8>>,
    blocks: &mut Blocks<'_>,
    header: &Header,
) -> Result<Vec<Vec<u8>>> {
    let parse = |block: &Vec<u8>| table.parse(block, header);
    let (next, parsed) = parallel::join(
        || blocks.batch(4 * rayon::current_num_threads()),
        || parallel::map(&batch, parse),
    );
    for (block, mut parsed) in batch.into_iter().zip(parsed) {
        // Each block was parsed as if it began a row, which is wrong if it begins inside quotes.
        if !table.unfinished.is_empty() {
            parsed = table.parse(&[&table.unfinished[..], &block].concat(), header);
        }
        table.append(parsed)?;
    }
    next
}
