//! A folder of Parquet files that are the parts of one table, as Spark, Hive and DuckDB write it.

use std::fs;
use std::path::{Path, PathBuf};

use percent_encoding::percent_decode_str;
use rayon::prelude::*;

use crate::error::{listed, unreadable};
use crate::limits::check_shape;
use crate::panel::ids::repeated;
use crate::{Column, Error, ErrorKind, Frame, Result};

/// The name of the partition of rows whose key is null.
const NULL_PARTITION: &str = "__HIVE_DEFAULT_PARTITION__";

/// The rows of all files under a folder, with a column for each `key=value` in their paths.
pub(crate) fn read(folder: &Path) -> Result<Frame> {
    let files = files(folder)?;
    if files.is_empty() {
        return Err(Error::new(ErrorKind::Empty, "the folder has no Parquet file"));
    }
    let name = |file: &Path| file.display().to_string();
    let (mut parts, mut rows) = (Vec::new(), 0);
    for batch in files.chunks(rayon::current_num_threads()) {
        let read = |file: &PathBuf| part(folder, file).map_err(|error| error.in_file(&name(file)));
        for (part, file) in batch.par_iter().map(read).collect::<Vec<_>>().into_iter().zip(batch) {
            let part = part?;
            rows += part.rows;
            check_shape(rows, part.names.len())?;
            parts.push((part, name(file)));
        }
    }
    // Spark writes a file even for a task with no rows, and then outside any partition.
    if rows > 0 {
        parts.retain(|(part, _)| !part.is_empty());
    }

    let (names, mut source) = (parts[0].0.names.clone(), parts[0].0.source.clone());
    let mut pieces = vec![Vec::new(); names.len()];
    let mut first_row = 0;
    for (mut part, file) in parts {
        let own = names.iter().map(|name| part.names.iter().position(|own| own == name));
        let own = own.collect::<Option<Vec<_>>>().filter(|own| own.len() == part.names.len());
        let Some(own) = own else {
            let cause = format!(
                "its columns are {}, but those of the first part are {}",
                listed(&part.names),
                listed(&names)
            );
            return Err(Error::new(ErrorKind::Column, cause).in_file(&file));
        };
        pieces.iter_mut().zip(own).for_each(|(pieces, column)| pieces.push(part.take(column)));
        source.parts.push((first_row, file));
        first_row += part.rows;
    }
    Ok(Frame { names, columns: pieces.into_par_iter().map(Column::concat).collect(), rows, source })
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

fn part(folder: &Path, file: &Path) -> Result<Frame> {
    let bytes = if file.is_file() { fs::read(file)? } else { Vec::new() };
    if !bytes.starts_with(b"PAR1") {
        return Err(unreadable("this is not a Parquet file, as all in a folder must be"));
    }
    let mut frame = super::read(bytes)?;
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
    Ok(frame)
}
