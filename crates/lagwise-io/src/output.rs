//! Writing a file whole or not at all.

use std::borrow::Borrow;
use std::io::{self, Write};
use std::path::Path;

use flate2::Compression;
use flate2::write::GzEncoder;
use lagwise_core::internal::write_whole;

use crate::{Error, Frame, Result};

/// Has `write` fill the file at `path`, which appears whole or not at all.
///
/// An earlier file stays as it was until the new one is on disk, and hands on its permissions. A
/// symbolic link is followed. Standard output (`-`), devices and pipes are written directly.
///
/// ```
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("note.txt");
/// lagwise_io::write_output(&path, |file| file.write_all(b"first"))?;
/// let failed = lagwise_io::write_output(&path, |_| Err(std::io::Error::other("no room")));
/// assert!(failed.is_err() && std::fs::read(&path)? == b"first");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn write_output(
    path: impl AsRef<Path>,
    write: impl FnOnce(&mut (dyn Write + Send)) -> io::Result<()>,
) -> Result<()> {
    let path = path.as_ref();
    let written = write_whole(path, Box::new(write));
    let name = if path == "-" { "standard output".into() } else { path.to_string_lossy() };
    written.map_err(|error| Error::from(error).in_file(&name))
}

impl Frame {
    /// Writes the table through [`write_output`]: as Parquet if the name ends in `.parquet`, as
    /// gzipped CSV if in `.gz`, and else as CSV. Numbers have the shortest form that reads back exactly.
    pub fn write(&self, path: impl AsRef<Path>) -> Result<()> {
        write_parts(path.as_ref(), [Ok(self)].into_iter())
    }
}

/// Writes frames with the same columns as [`Frame::write`] would write them together, each when it is made.
/// An error among them ends the writing, and is given as it is.
pub fn write_frames<E: From<Error>>(
    path: impl AsRef<Path>,
    frames: impl IntoIterator<Item = Result<Frame, E>>,
) -> Result<(), E> {
    let mut failure = None;
    let frames = frames.into_iter().map(|frame| {
        frame.map_err(|error| {
            failure = Some(error);
            io::ErrorKind::Other.into()
        })
    });
    let written = write_parts(path.as_ref(), frames);
    failure.map_or_else(|| Ok(written?), Err)
}

fn write_parts(
    path: &Path,
    parts: impl Iterator<Item = io::Result<impl Borrow<Frame>>>,
) -> Result<()> {
    let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
    write_output(path, |output| match extension.to_str() {
        Some("gz") => {
            let mut encoder = GzEncoder::new(output, Compression::fast());
            write_csv(parts, &mut encoder)?;
            encoder.try_finish()
        }
        #[cfg(feature = "parquet")]
        Some("parquet" | "pq") => crate::parquet::write(parts, output),
        #[cfg(not(feature = "parquet"))]
        Some("parquet" | "pq") => {
            Err(io::Error::other("writing Parquet needs the cargo feature `parquet`"))
        }
        Some("xlsx" | "xls") => {
            Err(io::Error::other("workbooks cannot be written; use .csv or .parquet"))
        }
        _ => write_csv(parts, output),
    })
}

fn write_csv(
    parts: impl Iterator<Item = io::Result<impl Borrow<Frame>>>,
    output: &mut dyn Write,
) -> io::Result<()> {
    parts
        .enumerate()
        .try_for_each(|(index, part)| crate::csv::write(part?.borrow(), index == 0, output))
}
