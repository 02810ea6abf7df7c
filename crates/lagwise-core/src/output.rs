//! Writing a file whole or not at all.

use std::fs::{self, File};
use std::hash::{BuildHasher, RandomState};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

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

/// What writes the content of a file.
type Fill<'a> = Box<dyn FnOnce(&mut (dyn Write + Send)) -> io::Result<()> + 'a>;

/// Has `write` fill a draft beside `path`, and renames it once it is on disk. Standard output
/// (`-`), devices and pipes are written directly.
pub fn write_whole(path: &Path, write: Fill<'_>) -> io::Result<()> {
    let fill = |output: &mut (dyn Write + Send)| {
        let mut output = BufWriter::new(output);
        write(&mut output)?;
        output.flush()
    };
    // These name an open descriptor, which may be a redirection to a file that must not be replaced.
    let is_descriptor =
        ["/dev/stderr", "/dev/fd", "/proc"].iter().any(|start| path.starts_with(start));
    if path == "-" || path == "/dev/stdout" {
        fill(&mut io::stdout())
    } else if is_descriptor || path.metadata().is_ok_and(|found| !found.is_file()) {
        fill(&mut File::options().append(true).open(path)?)
    } else {
        replace(path, Box::new(fill))
    }
}

fn replace(path: &Path, fill: Fill<'_>) -> io::Result<()> {
    let path = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
    let permissions = path.metadata().ok().map(|old| old.permissions());
    if permissions.as_ref().is_some_and(fs::Permissions::readonly) {
        return Err(io::Error::new(io::ErrorKind::PermissionDenied, "the file is read-only"));
    }
    let folder = path.parent().unwrap_or(&path);
    let (mut draft, mut file) = Draft::create(folder)?;
    permissions.map_or(Ok(()), |permissions| file.set_permissions(permissions))?;
    fill(&mut file)?;
    file.sync_all()?;
    fs::rename(&draft.path, &path)?;
    draft.is_renamed = true;
    sync_folder(folder)
}

/// A file that is removed unless it was renamed, on an error or a panic too.
struct Draft {
    path: PathBuf,
    is_renamed: bool,
}

impl Draft {
    fn create(folder: &Path) -> io::Result<(Self, File)> {
        let mut drafts = drafts();
        let drafts = drafts.as_mut().ok_or_else(|| io::Error::other("the process is ending"))?;
        loop {
            // Each `RandomState` has other keys, so the name cannot be foreseen.
            let random = RandomState::new().hash_one(());
            let path = folder.join(format!(".lagwise-{random:016x}"));
            // Created like any file, so that a new one gets the usual permissions.
            match File::create_new(&path) {
                Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {}
                created => {
                    let file = created?;
                    drafts.push(path.clone());
                    return Ok((Self { path, is_renamed: false }, file));
                }
            }
        }
    }
}

impl Drop for Draft {
    fn drop(&mut self) {
        if !self.is_renamed {
            // The error that led here matters more than this one.
            let _ = fs::remove_file(&self.path);
        }
        drafts().iter_mut().for_each(|drafts| drafts.retain(|path| *path != self.path));
    }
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
