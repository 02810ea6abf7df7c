//! The first sheet of an Excel workbook. It is rewritten as CSV, so that title rows, empty rows and
//! numbers kept as text are all handled in one place.

use std::io::Cursor;

use calamine::{DataRef, Reader as _, SheetVisible, Xlsx, XlsxError};

use crate::csv::{self, Want};
use crate::error::unreadable;
use crate::limits::check_shape;
use crate::{Decimal, Frame, Reader, Result};

/// The row, column and text of a cell that is not empty.
type Cell = (usize, usize, String);

pub(crate) fn read<C>(
    file: Vec<u8>,
    reader: &Reader,
    choose: impl FnOnce(&Frame) -> Result<(Vec<Want>, C)>,
) -> Result<(Frame, C)> {
    let cells = first_sheet(file, reader.decimal)
        .map_err(|cause| unreadable(format!("the workbook cannot be read: {cause}")))?;
    let text = as_csv(cells)?;
    let (mut frame, choice) = csv::read(|| Ok(Box::new(text.as_bytes())), reader, choose)?;
    frame.source.dialect.delimiter = None;
    Ok((frame, choice))
}

fn first_sheet(file: Vec<u8>, decimal: Option<Decimal>) -> Result<Vec<Cell>, XlsxError> {
    let mut workbook = Xlsx::new(Cursor::new(file))?;
    let visible =
        workbook.sheets_metadata().iter().find(|sheet| sheet.visible == SheetVisible::Visible);
    let name = visible.map(|sheet| sheet.name.clone()).unwrap_or_default();
    let mut sheet = workbook.worksheet_cells_reader(&name)?;
    let mut cells = Vec::new();
    while let Some(cell) = sheet.next_cell()? {
        let (row, column) = cell.get_position();
        let text = text_of(cell.get_value(), decimal);
        cells.extend((!text.is_empty()).then_some((row as usize, column as usize, text)));
    }
    Ok(cells)
}

/// A number is spelled with the declared decimal mark, as it will be read back.
fn text_of(value: &DataRef<'_>, decimal: Option<Decimal>) -> String {
    let spelled = |number: f64| match decimal {
        Some(Decimal::Comma) => number.to_string().replace('.', ","),
        _ => number.to_string(),
    };
    match value {
        DataRef::Empty => String::new(),
        DataRef::Int(number) => number.to_string(),
        DataRef::Float(number) => spelled(*number),
        DataRef::Bool(truth) => truth.to_string(),
        DataRef::Error(error) => error.to_string(),
        DataRef::SharedString(text) => text.trim().to_owned(),
        DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => {
            text.trim().to_owned()
        }
        // Past the year 9999, a spreadsheet shows no date either.
        DataRef::DateTime(time)
            if time.is_duration() || !(0.0..2_958_466.0).contains(&time.as_f64()) =>
        {
            spelled(time.as_f64())
        }
        DataRef::DateTime(time) => {
            let (year, month, day, hour, minute, second, millisecond) = time.to_ymd_hms_milli();
            let date = format!("{year:04}-{month:02}-{day:02}");
            let time_of_day = format!("{hour:02}:{minute:02}:{second:02}.{millisecond:03}");
            match time.as_f64() {
                ..1.0 => time_of_day,
                days if days.fract() == 0.0 => date,
                _ => format!("{date}T{time_of_day}"),
            }
        }
    }
}

/// One line for each row of the sheet, without the empty columns on its left.
fn as_csv(mut cells: Vec<Cell>) -> Result<String> {
    cells.sort_by_key(|&(row, column, _)| (row, column));
    cells.dedup_by_key(|&mut (row, column, _)| (row, column));
    let columns = || cells.iter().map(|&(_, column, _)| column);
    let (left, right) = (columns().min().unwrap_or(0), columns().max().unwrap_or(0));
    check_shape(cells.last().map_or(0, |&(row, ..)| row + 1), right + 1 - left)?;
    let (mut text, mut line) = (String::new(), 0);
    for row in cells.chunk_by(|one, other| one.0 == other.0) {
        text += &"\n".repeat(row[0].0 - line);
        let mut reached = left;
        for (_, column, cell) in row {
            text += &",".repeat(column - reached);
            csv::write_text(&mut text, cell);
            reached = *column;
        }
        text += &",".repeat(right - reached);
        line = row[0].0;
    }
    Ok(text)
}
