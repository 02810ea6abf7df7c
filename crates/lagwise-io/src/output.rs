//! Writing a file whole or not at all.

use std::borrow::Borrow;
use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use flate2::Compression;
use flate2::write::GzEncoder;

use crate::{Error, Frame, Result};

/// The drafts that are being written; nothing once they have been discarded.
static DRAFTS: Mutex<Option<Vec<PathBuf>>> = Mutex::new(Some(Vec::new()));

fn drafts() -> MutexGuard<'static, Option<Vec<PathBuf>>> {
    DRAFTS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Removes the drafts of all files that are being written, and lets no new one begin. Call it
/// before ending the process on a signal, which runs no destructor.
pub fn discard_drafts() {
    for draft in drafts().take().into_iter().flatten() {
        // One that is gone has been renamed or removed already.
        let _ = fs::remove_file(draft);
    }
}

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
    let folder = path.parent().unwrap_or(&path);
    let mut draft = {
        let mut drafts = drafts();
        let drafts = drafts.as_mut().ok_or_else(|| io::Error::other("the process is ending"))?;
        // Created like any file, so that a new one gets the usual permissions.
        let draft = tempfile::Builder::new()
            .prefix(".lagwise-")
            .make_in(folder, |draft| File::create_new(draft))?;
        drafts.retain(|earlier| earlier.exists());
        drafts.push(draft.path().to_owned());
        draft
    };
    permissions.map_or(Ok(()), |permissions| draft.as_file().set_permissions(permissions))?;
    fill(draft.as_file_mut())?;
    draft.as_file().sync_all()?;
    draft.persist(&path)?;
    sync_folder(folder)
}

/// Makes a rename outlast a loss of power, where the system lets a folder be opened and synced.
fn sync_folder(folder: &Path) -> io::Result<()> {
    use io::ErrorKind::{InvalidInput, PermissionDenied, Unsupported};
    match File::open(folder).and_then(|folder| folder.sync_all()) {
        Err(error) if matches!(error.kind(), InvalidInput | PermissionDenied | Unsupported) => {
            Ok(())
        }
        outcome => outcome,
    }
}

impl Frame {
    /// Writes the table through [`write_output`]: as Parquet if the name ends in `.parquet`, as
    /// gzipped CSV if in `.gz`, and else as CSV. Numbers have the shortest form that reads back exactly.
    pub fn write(&self, path: impl AsRef<Path>) -> Result<()> {
        write_parts(path.as_ref(), [Ok(self)].into_iter())
    }
}

/// Writes frames with the same columns as one table, each when it is made.
pub(crate) fn write_parts(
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
