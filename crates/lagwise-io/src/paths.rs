//! Files of sample paths: `id,time,path,value`.

use std::path::Path;

use lagwise_core::{Forecast, Paths};

use crate::{Frame, Result, Text, Times};

/// About how many rows are made and written at a time.
const PART_ROWS: usize = 1 << 18;

/// Writes paths as [`Frame::write`] would write [`Frame::from_paths`], but a few at a time, as they are made.
pub fn write_paths(path: impl AsRef<Path>, paths: &Paths) -> Result<()> {
    let mut numbered = (1..).zip(paths.iter()).peekable();
    let parts = std::iter::from_fn(|| {
        let count = PART_ROWS.div_ceil(numbered.peek()?.1.points().len().max(1));
        Some(table(numbered.by_ref().take(count)))
    });
    crate::write_frames(path, parts)
}

impl Frame {
    /// Paths as the columns `id`, `time`, `path` and `value`, one path after another. They are numbered from 1.
    pub fn from_paths(paths: &Paths) -> Result<Self> {
        table((1..).zip(paths.iter()))
    }
}

/// The table of at least one numbered path. They all have the same rows.
fn table(paths: impl Iterator<Item = (u32, Forecast)>) -> Result<Frame> {
    let (mut codes, mut ticks, mut numbers, mut values) =
        (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    let mut last = None;
    for (number, path) in paths {
        for (rows, code) in path.iter().zip(0..) {
            codes.extend(rows.ticks.iter().map(|_| code));
            ticks.extend(rows.ticks);
        }
        values.extend(path.points());
        numbers.resize(values.len(), i64::from(number));
        last = Some(path);
    }
    let last = last.expect("there is at least one path");
    let columns = [
        ("id", Text { codes, levels: last.ids().to_vec() }.into()),
        ("time", Times::from_ticks(last.clock(), ticks)?.into()),
        // Step numbers are the one kind of column that every format keeps whole.
        ("path", Times::from_ticks(&lagwise_core::Clock::steps(), numbers)?.into()),
        ("value", crate::Column::Numbers(values)),
    ];
    Frame::new(columns.map(|(name, column)| (name.to_owned(), column)))
}
