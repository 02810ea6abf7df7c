//! The folder that an example writes to.

use std::fmt::Display;
use std::path::PathBuf;

use anyhow::{Context, Result};
use lagwise::io::{Frame, write_output};

/// The `--output` option.
#[derive(clap::Args)]
pub struct Output {
    /// The folder for the results
    #[arg(long = "output", value_name = "DIR", default_value = "target/example-output")]
    folder: PathBuf,
}

impl Output {
    /// Writes text, such as a plot, to a file of this name.
    pub fn write(&self, name: &str, text: impl Display + Sync) -> Result<()> {
        Ok(write_output(self.path(name)?, |file| write!(file, "{text}"))?)
    }

    /// Writes a table to a file of this name.
    pub fn write_table(&self, name: &str, table: &Frame) -> Result<()> {
        Ok(table.write(self.path(name)?)?)
    }

    fn path(&self, name: &str) -> Result<PathBuf> {
        std::fs::create_dir_all(&self.folder)
            .with_context(|| format!("cannot create {}", self.folder.display()))?;
        let path = self.folder.join(name);
        eprintln!("writing {}", path.display());
        Ok(path)
    }
}
