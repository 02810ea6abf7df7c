//! Writing a file whole or not at all.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::Path;

use flate2::Compression;
use flate2::write::GzEncoder;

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
    let fill = |output: &mut (dyn Write + Send)| {
        let mut output = BufWriter::new(output);
        write(&mut output)?;
        output.flush()
    };
    // These name an open descriptor, which may be a redirection to a file that must not be replaced.
    let is_descriptor =
        ["/dev/stderr", "/dev/fd", "/proc"].iter().any(|start| path.starts_with(start));
    let written = if path == "-" || path == "/dev/stdout" {
        fill(&mut io::stdout())
    } else if is_descriptor || path.metadata().is_ok_and(|found| !found.is_file()) {
        File::options().append(true).open(path).and_then(|mut device| fill(&mut device))
    } else {
        replace(path, fill)
    };
    let name = if path == "-" { "standard output".into() } else { path.to_string_lossy() };
    written.map_err(|error| Error::from(error).in_file(&name))
}

fn replace(
    path: &Path,
    fill: impl FnOnce(&mut (dyn Write + Send)) -> io::Result<()>,
) -> io::Result<()> {
    let path = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
    let permissions = path.metadata().ok().map(|old| old.permissions());
    if permissions.as_ref().is_some_and(fs::Permissions::readonly) {
        return Err(io::Error::new(io::ErrorKind::PermissionDenied, "the file is read-only"));
    }
    // Created like any file, so that a new one gets the usual permissions.
    let mut draft = tempfile::Builder::new()
        .prefix(".lagwise-")
        .make_in(path.parent().unwrap_or(&path), |draft| File::create_new(draft))?;
    permissions.map_or(Ok(()), |permissions| draft.as_file().set_permissions(permissions))?;
    fill(draft.as_file_mut())?;
    draft.as_file().sync_all()?;
    draft.persist(&path)?;
    Ok(())
}

impl Frame {
    /// Writes the table through [`write_output`]: as Parquet if the name ends in `.parquet`, as
    /// gzipped CSV if in `.gz`, and else as CSV. Numbers have the shortest form that reads back exactly.
    pub fn write(&self, path: impl AsRef<Path>) -> Result<()> {
        let extension = path.as_ref().extension().unwrap_or_default().to_ascii_lowercase();
        write_output(path, |output| match extension.to_str() {
            Some("gz") => {
                let mut encoder = GzEncoder::new(output, Compression::fast());
                crate::csv::write(self, &mut encoder)?;
                encoder.try_finish()
            }
            #[cfg(feature = "parquet")]
            Some("parquet" | "pq") => crate::parquet::write(self, output),
            #[cfg(not(feature = "parquet"))]
            Some("parquet" | "pq") => {
                Err(io::Error::other("writing Parquet needs the cargo feature `parquet`"))
            }
            Some("xlsx" | "xls") => {
                Err(io::Error::other("workbooks cannot be written; use .csv or .parquet"))
            }
            _ => crate::csv::write(self, output),
        })
    }
}
