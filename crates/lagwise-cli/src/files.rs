//! Checks on a run's files before any work, and the files that are text.

use std::fmt::Display;
use std::fs;
use std::path::{Path, PathBuf};

use lagwise::io::{Frame, write_output};
use lagwise::{Error, Result};

/// Refuses outputs that have no folder to go in, or that would replace an input or each other.
pub(crate) fn check(inputs: &[Option<&PathBuf>], outputs: &[Option<&PathBuf>]) -> Result<()> {
    let inputs = || inputs.iter().flatten();
    if inputs().filter(|path| is_stream(path)).count() > 1 {
        return Err(Error::other("only one file can be read from standard input"));
    }
    let mut taken: Vec<PathBuf> = inputs().filter_map(|path| path.canonicalize().ok()).collect();
    for &path in outputs.iter().flatten().filter(|path| !is_stream(path)) {
        let place = destination(path).map_err(|cause| in_file(path, cause))?;
        if place.is_dir() {
            return Err(in_file(path, "this is a folder, not a file"));
        }
        if taken.contains(&place) && (place.is_file() || !place.exists()) {
            return Err(in_file(path, "writing it would replace another file of this command"));
        }
        if taken.iter().any(|input| input.is_dir() && place.starts_with(input)) {
            return Err(in_file(
                path,
                "it would become a part of the folder that this command reads",
            ));
        }
        taken.push(place);
    }
    Ok(())
}

/// Has Ctrl-C and SIGTERM remove the drafts of outputs before they end the process.
#[cfg(unix)]
pub(crate) fn discard_drafts_when_stopped() {
    use signal_hook::consts::{SIGINT, SIGTERM};
    // Without a handler the run still works, and its outputs are still whole.
    let Ok(mut signals) = signal_hook::iterator::Signals::new([SIGINT, SIGTERM]) else { return };
    std::thread::spawn(move || {
        for signal in signals.forever() {
            lagwise::io::discard_drafts();
            let _ = signal_hook::low_level::emulate_default_handler(signal);
        }
    });
}

fn is_stream(path: &Path) -> bool {
    path == "-"
}

/// Where a file would be written, with links followed.
fn destination(path: &Path) -> Result<PathBuf, &'static str> {
    let new = || {
        let path = std::path::absolute(path).ok()?;
        Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?))
    };
    path.canonicalize().ok().or_else(new).ok_or("its folder does not exist")
}

/// An error that names its file.
pub(crate) fn in_file(path: &Path, cause: impl Display) -> Error {
    Error::other(format!("{}: {cause}", path.display()))
}

/// Parses a text file. Any error names it.
pub(crate) fn parse<T>(path: &Path, parse: impl FnOnce(&str) -> Result<T>) -> Result<T> {
    let text = fs::read_to_string(path).map_err(|cause| in_file(path, cause))?;
    parse(&text).map_err(|cause| in_file(path, cause))
}

pub(crate) fn write_text(path: &Path, text: impl Display) -> Result<()> {
    let text = text.to_string();
    Ok(write_output(path, |output| output.write_all(text.as_bytes()))?)
}

/// Writes scores as a table of data if the file's name asks for one, and else as `text`.
pub(crate) fn write_scores(
    path: &Path,
    frame: impl FnOnce() -> Result<Frame>,
    text: impl Display,
) -> Result<()> {
    let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
    match extension.to_str() {
        Some("csv" | "gz" | "parquet" | "pq") => Ok(frame()?.write(path)?),
        _ => write_text(path, text),
    }
}
