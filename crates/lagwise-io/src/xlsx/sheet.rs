//! The cells of a workbook's first sheet.

use std::io::{Cursor, Read};
use std::ops::RangeInclusive;

use calamine::{DataRef, Reader as _, SheetType, SheetVisible, Xlsx, XlsxError};

use crate::Result;
use crate::limits::check_shape;

/// The day after 9999-12-31, from which a spreadsheet shows no date either.
const END_OF_DATES: f64 = 2_958_466.0;

#[derive(Clone, PartialEq)]
pub(super) enum Value {
    Text(String),
    Number(f64),
    /// Days since the workbook's epoch, shown as a date or a time.
    Time(f64),
    /// Days, shown as hours that may pass 24.
    Duration(f64),
    /// A formula with no value.
    Uncomputed,
}

/// A cell that is not empty.
#[derive(Clone)]
pub(super) struct Cell {
    pub(super) row: usize,
    /// Counted from the first that has a cell.
    pub(super) column: usize,
    pub(super) value: Value,
}

pub(super) struct Sheet {
    /// In order of row and column.
    pub(super) cells: Vec<Cell>,
    pub(super) is_1904: bool,
    /// Its name, if the workbook has other visible sheets of cells.
    pub(super) name: Option<String>,
    /// The first column and the rows of each range that is merged downwards.
    merged: Vec<(usize, RangeInclusive<usize>)>,
}

impl Sheet {
    /// The first sheet of cells that is visible.
    pub(super) fn first(file: &[u8]) -> Result<Self, XlsxError> {
        let mut workbook = Xlsx::new(Cursor::new(file))?;
        let mut sheets = workbook.sheets_metadata().iter().filter(|sheet| {
            sheet.visible == SheetVisible::Visible && sheet.typ == SheetType::WorkSheet
        });
        let name = sheets.next().map(|sheet| sheet.name.clone()).unwrap_or_default();
        let has_others = sheets.next().is_some();
        let (merged, is_1904) =
            (workbook.merge_cells_by_sheet_name(&name)?, workbook.has_1904_epoch());

        let mut reader = workbook.worksheet_cells_reader(&name)?;
        let (mut cells, mut formulas) = (Vec::new(), Vec::new());
        while let Some(cell) = reader.next_cell_with_formula_metadata()? {
            let is_formula = cell.formula.is_some();
            let value = value_of(&cell.value, is_formula);
            formulas.extend((is_formula && value.is_some()).then_some(cells.len()));
            let (row, column) = (cell.pos.0 as usize, cell.pos.1 as usize);
            cells.extend(value.map(|value| Cell { row, column, value }));
        }
        // XlsxWriter stores 0 for every formula, and asks the spreadsheet to compute them all.
        let is_zero =
            |&at: &usize| matches!(cells[at].value, Value::Number(0.0) | Value::Time(0.0));
        if !formulas.is_empty() && formulas.iter().all(is_zero) && asks_to_compute(file) {
            formulas.iter().for_each(|&at| cells[at].value = Value::Uncomputed);
        }

        let left = cells.iter().map(|cell| cell.column).min().unwrap_or(0);
        cells.iter_mut().for_each(|cell| cell.column -= left);
        let merged =
            merged.iter().filter(|range| range.end.0 > range.start.0).filter_map(|range| {
                let column = (range.start.1 as usize).checked_sub(left)?;
                Some((column, range.start.0 as usize..=range.end.0 as usize))
            });
        let mut sheet = Self {
            cells,
            is_1904,
            name: has_others.then(|| name.clone()),
            merged: merged.collect(),
        };
        sheet.sort();
        Ok(sheet)
    }

    pub(super) fn width(&self) -> usize {
        self.cells.iter().map(|cell| cell.column + 1).max().unwrap_or(0)
    }

    /// Gives a label that is merged down over several rows to each of them that has other cells.
    /// A number is a label only if all columns to its left are merged too: else it is one amount.
    pub(super) fn fill_merged(&mut self) -> Result<()> {
        let height = self.cells.last().map_or(0, |cell| cell.row + 1);
        check_shape(height, self.width())?;
        self.merged.sort_by_key(|(column, rows)| (*column, *rows.start()));
        // Ranges do not overlap in a sound file, and must not multiply the cells of a damaged one.
        self.merged.dedup_by(|next, last| next.0 == last.0 && next.1.start() <= last.1.end());
        let mut columns: Vec<usize> = self.merged.iter().map(|range| range.0).collect();
        columns.dedup();
        let labels = columns.iter().zip(0..).take_while(|&(&column, rank)| column == rank).count();

        let find = |row, column| {
            self.cells.binary_search_by_key(&(row, column), |cell| (cell.row, cell.column))
        };
        let mut copies = Vec::new();
        for (column, rows) in &self.merged {
            let Ok(first) = find(*rows.start(), *column) else { continue };
            let label = &self.cells[first];
            if *column < labels || !matches!(label.value, Value::Number(_)) {
                let below = self.cells[first..].iter().take_while(|cell| rows.contains(&cell.row));
                let mut rows: Vec<usize> = below.map(|cell| cell.row).collect();
                rows.dedup();
                copies.extend(rows[1..].iter().map(|&row| Cell { row, ..label.clone() }));
            }
        }
        self.cells.extend(copies);
        self.sort();
        Ok(())
    }

    fn sort(&mut self) {
        self.cells.sort_by_key(|cell| (cell.row, cell.column));
        self.cells.dedup_by_key(|cell| (cell.row, cell.column));
    }
}

fn value_of(value: &DataRef<'_>, is_formula: bool) -> Option<Value> {
    let text = |text: &str| (!text.trim().is_empty()).then(|| Value::Text(text.trim().to_owned()));
    match value {
        DataRef::Empty => is_formula.then_some(Value::Uncomputed),
        DataRef::Int(number) => text(&number.to_string()),
        DataRef::Float(number) => Some(Value::Number(*number)),
        DataRef::Bool(truth) => text(&truth.to_string()),
        DataRef::Error(error) => text(&error.to_string()),
        DataRef::SharedString(cell) => text(cell),
        DataRef::String(cell) | DataRef::DateTimeIso(cell) | DataRef::DurationIso(cell) => {
            text(cell)
        }
        DataRef::DateTime(time) => Some(match time.as_f64() {
            days if time.is_duration() => Value::Duration(days),
            days @ 0.0..END_OF_DATES => Value::Time(days),
            number => Value::Number(number),
        }),
    }
}

/// Whether a workbook asks to have all its formulas computed when it is opened.
fn asks_to_compute(file: &[u8]) -> bool {
    /// Far more than the list of a workbook's sheets and names takes.
    const MOST_BYTES: u64 = 1 << 24;
    let workbook = || {
        let (mut archive, mut text) =
            (zip::ZipArchive::new(Cursor::new(file)).ok()?, String::new());
        archive.by_name("xl/workbook.xml").ok()?.take(MOST_BYTES).read_to_string(&mut text).ok()?;
        Some(text)
    };
    workbook().is_some_and(|text| text.contains(r#"fullCalcOnLoad="1""#))
}
