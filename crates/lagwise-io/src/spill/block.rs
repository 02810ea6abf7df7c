//! Some rows of a frame as bytes: their ids, their places in the file, and then each column in turn.

use std::ops::Range;

use crate::frame::TextBuilder;
use crate::frame::times::Kind;
use crate::{Column, Text, Times};

/// Appends these rows of a chunk, which are in the order of their `ids`.
pub(super) fn write(ids: &Text, columns: &[Column], rows: &[u32], bytes: &mut Vec<u8>) {
    write_text(ids, rows, bytes);
    bytes.extend(rows.iter().flat_map(|row| row.to_le_bytes()));
    let rows_of = || rows.iter().map(|&row| row as usize);
    for column in columns {
        match column {
            Column::Numbers(numbers) => {
                bytes.extend(rows_of().flat_map(|row| numbers[row].to_le_bytes()))
            }
            Column::Text(text) => write_text(text, rows, bytes),
            Column::Times(times) => {
                bytes.extend(rows_of().flat_map(|row| times.values[row].to_le_bytes()));
                if times.kind == Kind::Instant {
                    bytes.extend(rows_of().flat_map(|row| times.offsets[row].to_le_bytes()));
                }
            }
        }
    }
}

/// Each run of one text as its rows, its length and its bytes.
fn write_text(text: &Text, rows: &[u32], bytes: &mut Vec<u8>) {
    let code = |row: &u32| text.codes[*row as usize];
    for run in rows.chunk_by(|left, right| code(left) == code(right)) {
        let cell = text.get(run[0] as usize);
        bytes.extend(
            [run.len(), cell.len()].into_iter().flat_map(|count| (count as u32).to_le_bytes()),
        );
        bytes.extend(cell.as_bytes());
    }
}

/// A column that rows of blocks are added to.
pub(super) enum Cells {
    Numbers(Vec<f64>),
    Text(TextBuilder),
    Times(Times),
}

impl Cells {
    /// With no rows, and of the kind of `column`.
    pub(super) fn like(column: &Column) -> Self {
        match column {
            Column::Numbers(_) => Self::Numbers(Vec::new()),
            Column::Text(_) => Self::Text(TextBuilder::default()),
            Column::Times(times) => Self::Times(Times {
                kind: times.kind,
                zone: times.zone.clone(),
                ..Times::default()
            }),
        }
    }

    pub(super) fn finish(self) -> Column {
        match self {
            Self::Numbers(numbers) => numbers.into(),
            Self::Text(text) => text.finish().into(),
            Self::Times(times) => times.into(),
        }
    }
}

/// What is left to read of a block of so many rows. Each method gives nothing if the bytes are damaged.
pub(super) struct Block<'a> {
    pub(super) bytes: &'a [u8],
    pub(super) rows: usize,
}

impl<'a> Block<'a> {
    /// Adds the rows whose ids `keep` accepts, which must be neighbours, to `places` and `columns`.
    pub(super) fn read(
        mut self,
        keep: impl Fn(&str) -> bool,
        places: &mut Vec<u32>,
        columns: &mut [Cells],
    ) -> Option<()> {
        let mut kept = 0..0;
        self.runs(|id, rows| {
            if keep(id) {
                kept = if kept.is_empty() { rows } else { kept.start..rows.end };
            }
        })?;
        places.extend(self.cells(&kept)?.map(u32::from_le_bytes));
        for column in columns {
            match column {
                Cells::Numbers(numbers) => {
                    numbers.extend(self.cells(&kept)?.map(f64::from_le_bytes))
                }
                Cells::Text(text) => self.runs(|cell, rows| {
                    let shared = rows.start.max(kept.start)..rows.end.min(kept.end);
                    if !shared.is_empty() {
                        text.push_run(cell, shared.len());
                    }
                })?,
                Cells::Times(times) => {
                    times.values.extend(self.cells(&kept)?.map(i64::from_le_bytes));
                    if times.kind == Kind::Instant {
                        times.offsets.extend(self.cells(&kept)?.map(i32::from_le_bytes));
                    }
                }
            }
        }
        Some(())
    }

    fn cells<const N: usize>(
        &mut self,
        kept: &Range<usize>,
    ) -> Option<impl Iterator<Item = [u8; N]> + use<'a, N>> {
        Some(
            self.bytes.split_off(..N * self.rows)?.as_chunks().0.get(kept.clone())?.iter().copied(),
        )
    }

    fn runs(&mut self, mut visit: impl FnMut(&str, Range<usize>)) -> Option<()> {
        let mut first = 0;
        while first < self.rows {
            let mut count =
                || Some(u32::from_le_bytes(*self.bytes.split_off(..4)?.first_chunk()?) as usize);
            let (rows, length) = (count()?, count()?);
            visit(str::from_utf8(self.bytes.split_off(..length)?).ok()?, first..first + rows);
            first += rows;
        }
        Some(())
    }
}
