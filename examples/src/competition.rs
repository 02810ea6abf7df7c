//! A competition's files, and the options that choose them.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use lagwise::io::{Frame, read_frame};

use crate::Output;

/// The options of every competition example.
#[derive(clap::Args)]
pub struct Options {
    /// A folder with `train` and `test` as .csv or .csv.gz [default: generated data]
    #[arg(long, value_name = "DIR")]
    pub data: Option<PathBuf>,
    /// Where results go.
    #[command(flatten)]
    pub output: Output,
    /// The method that makes the submission
    #[arg(long, value_enum, default_value = "write-up")]
    pub method: Method,
    /// Leave out the table of approaches and the figures
    #[arg(long)]
    pub submission_only: bool,
}

/// How a submission is made.
#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Method {
    /// The published method
    WriteUp,
    /// Our best
    Improved,
}

impl Options {
    /// The files in the `--data` folder, or else generated ones.
    pub fn open(&self, generate: impl FnOnce() -> Result<Competition>) -> Result<Competition> {
        self.data.as_deref().map_or_else(generate, Competition::read)
    }
}

/// The tables of a competition.
pub struct Competition {
    /// The rows with answers.
    pub train: Frame,
    /// The rows to answer.
    pub test: Frame,
    pub(crate) truth: Truth,
}

/// The test rows' answers. A file of them is not opened until they are asked for.
pub(crate) enum Truth {
    Generated(Frame),
    File(Option<PathBuf>),
}

impl Competition {
    fn read(folder: &Path) -> Result<Self> {
        let find = |name: &str| {
            let paths = ["csv", "csv.gz"].map(|ending| folder.join(format!("{name}.{ending}")));
            paths.into_iter().find(|path| path.exists())
        };
        let read = |name: &str| {
            let missing = || format!("{} has no {name}.csv or {name}.csv.gz", folder.display());
            anyhow::Ok(read_frame(find(name).with_context(missing)?)?)
        };
        Ok(Self { train: read("train")?, test: read("test")?, truth: Truth::File(find("truth")) })
    }

    /// The test rows' answers, if there are any. They are for a final score alone.
    pub fn truth(self) -> Result<Option<Frame>> {
        match self.truth {
            Truth::Generated(frame) => Ok(Some(frame)),
            Truth::File(path) => Ok(path.map(read_frame).transpose()?),
        }
    }
}
