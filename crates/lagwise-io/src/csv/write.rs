//! Writing a frame as CSV.

use std::fmt::Write as _;
use std::io::{self, Write};

use super::formula::needs_apostrophe;
use crate::cell::number;
use crate::{Column, Frame};
use lagwise_core::internal::parallel;

const BLOCK_CELLS: usize = 1 << 15;

/// Writes the header, if asked to, and the rows, which are formatted in parallel.
pub(crate) fn write(frame: &Frame, has_header: bool, output: &mut dyn Write) -> io::Result<()> {
    let mut header = String::new();
    if has_header {
        write_row(&mut header, &frame.names, |line, name| write_text(line, name));
    }

    let block_rows = BLOCK_CELLS / frame.columns.len().max(1) + 1;
    let starts: Vec<usize> = (0..frame.rows).step_by(block_rows).collect();
    let format = |&start: &usize| {
        let mut block = String::with_capacity(8 * BLOCK_CELLS);
        for row in start..frame.rows.min(start + block_rows) {
            write_row(&mut block, &frame.columns, |line, column| write_cell(line, column, row));
        }
        block
    };
    let mut ready = vec![header];
    for batch in starts.chunks(4 * rayon::current_num_threads()).chain([&[][..]]) {
        let mut next = Vec::new();
        // The next blocks are formatted while the last are written.
        rayon::in_place_scope(|scope| {
            scope.spawn(|_| next = parallel::map(batch, format));
            ready.iter().try_for_each(|block| output.write_all(block.as_bytes()))
        })?;
        ready = next;
    }
    Ok(())
}

fn write_row<T>(text: &mut String, cells: &[T], write_cell: impl Fn(&mut String, &T)) {
    let start = text.len();
    for cell in cells {
        write_cell(text, cell);
        text.push(',');
    }
    text.pop();
    // A lone empty cell would be taken for a blank line.
    text.push_str(if text.len() == start { "\"\"\n" } else { "\n" });
}

fn write_cell(text: &mut String, column: &Column, row: usize) {
    match column {
        Column::Numbers(numbers) => {
            text.push_str(number::format(&mut zmij::Buffer::new(), numbers[row]))
        }
        Column::Text(cells) => write_text(text, cells.get(row)),
        Column::Times(times) => {
            if let Some(time) = times.get(row) {
                write!(text, "{time}").expect("a string takes any text");
            }
        }
    }
}

fn write_text(text: &mut String, cell: &str) {
    match needs_apostrophe(cell) {
        true => write_quoted(text, &format!("'{cell}")),
        false => write_quoted(text, cell),
    }
}

/// Adds one cell, in quotes if it would not read back the same without them.
pub(crate) fn write_quoted(text: &mut String, cell: &str) {
    let is_special = |byte| matches!(byte, b',' | b';' | b'\t' | b'|' | b'"' | b'\n' | b'\r');
    if cell.bytes().any(is_special) || cell.trim().len() != cell.len() {
        text.extend(["\"", &cell.replace('"', "\"\""), "\""]);
    } else {
        text.push_str(cell);
    }
}
