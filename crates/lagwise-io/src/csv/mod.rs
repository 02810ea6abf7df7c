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

/// Reads the text that `open` gives. `choose` sees the first rows as text, and says what each column is for.
pub(crate) fn read<'a, T>(
    open: impl Fn() -> Result<Box<dyn Read + Send + 'a>>,
    reader: &Reader,
    choose: impl FnOnce(&Frame) -> Result<(Vec<Want>, T)>,
) -> Result<(Frame, T)> {
    let mut choice = None;
    let keep = |sample: &Frame| {
        choose(sample).map(|(wants, chosen)| {
            choice = Some(chosen);
            wants
        })
    };
    let frame = read_wanted(&open, reader, Box::new(keep))?;
    Ok((frame, choice.expect("the columns were chosen")))
}

type Choose<'a> = Box<dyn FnOnce(&Frame) -> Result<Vec<Want>> + 'a>;

/// Not generic, so that it is compiled once.
fn read_wanted<'a>(
    open: &dyn Fn() -> Result<Box<dyn Read + Send + 'a>>,
    reader: &Reader,
    choose: Choose<'_>,
) -> Result<Frame> {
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
    let mut wants = choose(&sample)?;
    for (want, column) in wants.iter_mut().zip(&sample.columns) {
        *want = narrowed(*want, &column.to_text().levels, &header);
    }
    drop(sample);

    loop {
        let table = read_rows(first, &mut blocks, &header, &wants)?;
        if !table.demote(&mut wants) {
            return Ok(table.finish(&header));
        }
        blocks = Blocks::new(open()?);
        first = blocks.first()?;
        first.drain(..header.bytes.min(first.len()));
    }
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

fn read_rows(
    first: Vec<u8>,
    blocks: &mut Blocks<'_>,
    header: &Header,
    wants: &[Want],
) -> Result<Table> {
    let mut table = Table::new(header, wants);
    let mut batch = vec![first];
    while !batch.is_empty() {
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
        batch = next?;
    }
    if table.unfinished.is_empty() { Ok(table) } else { Err(table.open_quote()) }
}
