//! The generators of the repository's sample data and fixtures, and the manual's code as doctests.
//!
//! The tests that drive the command are in `crates/lagwise-cli/tests`, where cargo builds it for them.

pub mod fixtures;
pub mod sample;

use std::path::{Path, PathBuf};
use std::{env, fs};

use tempfile::TempDir;

#[cfg(doctest)]
mod manual {
    include!(concat!(env!("OUT_DIR"), "/manual.rs"));
}

/// A path from the root of the repository.
pub fn in_repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(path)
}

/// Moves this process to a new folder that has the samples, both in their usual place and at its top.
pub fn enter_scratch_folder() -> std::io::Result<TempDir> {
    let folder = TempDir::new()?;
    env::set_current_dir(&folder)?;
    fs::create_dir_all(sample::FOLDER)?;
    for (name, _) in sample::ALL {
        let path = format!("{}/{name}", sample::FOLDER);
        fs::copy(in_repository(&path), &path)?;
        fs::copy(&path, name)?;
    }
    Ok(folder)
}
