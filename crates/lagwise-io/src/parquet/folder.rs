//! A folder of Parquet files that are the parts of one table, as Spark, Hive and DuckDB write it.

use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};

use percent_encoding::percent_decode_str;
use rayon::prelude::*;

use crate::error::unreadable;
use crate::limits::check_shape;
use crate::panel::ids::repeated;
use crate::{Error, ErrorKind, Frame, Result};

/// The name of the partition of rows whose key is null.
const NULL_PARTITION: &str = "__HIVE_DEFAULT_PARTITION__";

/// The rows of all files under a folder, with a column for each `key=value` in their paths.
pub(crate) fn read(folder: &Path) -> Result<Frame> {
    let (mut parts, mut rows) = (Vec::new(), 0);
    for batch in table_files(folder)?.chunks(rayon::current_num_threads()) {
        let read = |file: &PathBuf| {
            in_part(file, || Ok(located(super::read(fs::read(file)?)?, folder, file)))
        };
        for part in batch.par_iter().map(read).collect::<Vec<_>>() {
            let part = part?;
            rows += part.rows;
            check_shape(rows, part.names.len())?;
            parts.push(part);
        }
    }
    // Spark writes a file even for a task with no rows, and then outside any partition.
    if rows > 0 {
        parts.retain(|part| !part.is_empty());
    }
    Frame::stack(parts)
}

/// The same rows, in frames of about so many cells at most.
pub(crate) fn read_chunks(
    folder: &Path,
    cells: usize,
    each: &mut dyn FnMut(Frame) -> Result<()>,
) -> Result<()> {
    table_files(folder)?.iter().try_for_each(|file| {
        let mut frames = 0..;
        let mut each = |frame| {
            let mut frame = located(frame, folder, file);
            frame.source.parts.truncate(usize::from(frames.next() == Some(0)));
            each(frame)
        };
        in_part(file, || super::read_chunks(file, cells, &mut each))
    })
}

fn table_files(folder: &Path) -> Result<Vec<PathBuf>> {
    let files = Some(files(folder)?).filter(|files| !files.is_empty());
    files.ok_or_else(|| Error::new(ErrorKind::Empty, "the folder has no Parquet file"))
}

/// The files under a folder, in order, without those that writers keep for themselves.
fn files(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut entries = fs::read_dir(folder)?.collect::<Result<Vec<_>, _>>()?;
    entries.sort_by_key(fs::DirEntry::file_name);
    let mut found = Vec::new();
    for entry in entries {
        let name = entry.file_name().to_string_lossy().into_owned();
        if name == "_delta_log" || name == ".hoodie" {
            return Err(unreadable(
                "this table has a log of changes, so its files may hold rows that were deleted; export it as plain Parquet",
            ));
        }
        match entry.file_type()?.is_dir() {
            _ if name.starts_with('.') || (name.starts_with('_') && !name.contains('=')) => {}
            true => found.extend(files(&entry.path())?),
            false => found.push(entry.path()),
        }
    }
    Ok(found)
}

/// Has `read` read one of the files, if it is Parquet. An error names it.
fn in_part<T>(file: &Path, read: impl FnOnce() -> Result<T>) -> Result<T> {
    let checked = || {
        let mut magic = Vec::new();
        if file.is_file() {
            fs::File::open(file)?.take(4).read_to_end(&mut magic)?;
        }
        match &magic[..] {
            b"PAR1" => read(),
            _ => Err(unreadable("this is not a Parquet file, as all in a folder must be")),
        }
    };
    checked()
        .map_err(|error| Error { file: error.file.or(Some(file.display().to_string())), ..error })
}

/// Rows of a file, with its name and the keys in its path.
fn located(mut frame: Frame, folder: &Path, file: &Path) -> Frame {
    frame.source.parts = vec![(0, file.display().to_string())];
    let partitions = file.parent().and_then(|parent| parent.strip_prefix(folder).ok());
    for partition in partitions.into_iter().flatten() {
        let partition = partition.to_string_lossy();
        let Some((key, value)) = partition.split_once('=') else { continue };
        let [key, value] = [key, value].map(|text| percent_decode_str(text).decode_utf8_lossy());
        // Polars keeps the keys in the files too.
        if !frame.names.iter().any(|name| *name == key) {
            let value = if value == NULL_PARTITION { "" } else { &value };
            frame.names.push(key.into_owned());
            frame.columns.push(repeated([value], frame.rows).into());
        }
    }
    frame
}
