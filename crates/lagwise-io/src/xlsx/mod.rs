//! The first sheet of an Excel workbook. It is rewritten as CSV, so that title rows, empty rows and
//! numbers kept as text are all handled in one place.

mod sheet;
mod spelling;

use self::sheet::{Cell, Sheet, Value};
use self::spelling::Spelling;
use crate::csv::{self, Want};
use crate::error::{quoted, unreadable};
use crate::{Error, ErrorKind, Frame, Place, Reader, Result};

pub(crate) fn read<C>(
    file: Vec<u8>,
    reader: &Reader,
    choose: impl FnOnce(&Frame) -> Result<(Vec<Want>, C)>,
) -> Result<(Frame, C)> {
    let mut sheet = Sheet::first(&file)
        .map_err(|cause| unreadable(format!("the workbook cannot be read: {cause}")))?;
    sheet.fill_merged()?;
    let text = as_csv(&sheet, reader);
    let choose = |sample: &Frame| {
        let choice = choose(sample);
        check_formulas(&sheet, sample, choice.as_ref().ok().map(|(wants, _)| &wants[..]))?;
        choice
    };
    let (mut frame, choice) =
        csv::read(|| Ok(Box::new(text.as_bytes())), reader, choose).map_err(|error| {
            match (error.kind, &sheet.name) {
                (ErrorKind::Column | ErrorKind::Empty, Some(name)) => {
                    let hint = format!("; only the first sheet, {}, is read", quoted(name));
                    Error { cause: error.cause + &hint, ..error }
                }
                _ => error,
            }
        })?;
    frame.source.dialect.delimiter = None;
    Ok((frame, choice))
}

/// Refuses a formula with no value in the header, or under it in a column that is wanted.
fn check_formulas(sheet: &Sheet, sample: &Frame, wants: Option<&[Want]>) -> Result<()> {
    let header = sample.source.dialect.skipped_lines;
    let is_needed = |cell: &&Cell| {
        let is_wanted = wants.is_none_or(|wants| wants.get(cell.column) != Some(&Want::Nothing));
        cell.value == Value::Uncomputed && (cell.row == header || (cell.row > header && is_wanted))
    };
    let Some(cell) = sheet.cells.iter().find(is_needed) else { return Ok(()) };
    let cause =
        "the formula was never computed; have a spreadsheet recalculate the workbook, and save it";
    let error = Error::new(ErrorKind::Value, cause).at(Place::Line(cell.row + 1));
    let name = sample.names.get(cell.column).filter(|_| cell.row > header);
    Err(name.into_iter().fold(error, |error, name| error.in_column(name)))
}

/// One line for each row of the sheet.
fn as_csv(sheet: &Sheet, reader: &Reader) -> String {
    let mut columns = vec![Vec::new(); sheet.width()];
    sheet.cells.iter().for_each(|cell| columns[cell.column].push(&cell.value));
    let spellings: Vec<Spelling> =
        columns.iter().map(|values| Spelling::of(values, reader.decimal, sheet.is_1904)).collect();
    let (mut text, mut line) = (String::new(), 0);
    for row in sheet.cells.chunk_by(|one, other| one.row == other.row) {
        text += &"\n".repeat(row[0].row - line);
        let mut reached = 0;
        for cell in row {
            text += &",".repeat(cell.column - reached);
            csv::write_quoted(&mut text, &spellings[cell.column].spell(&cell.value));
            reached = cell.column;
        }
        text += &",".repeat(columns.len() - 1 - reached);
        line = row[0].row;
    }
    text
}
