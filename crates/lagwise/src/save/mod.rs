//! Model files: a header, a CBOR body and a checksum.
//!
//! ```
//! use lagwise::prelude::*;
//!
//! let fitted = Drift.fit(&Panel::from_values([3.0, 5.0])?, &Task::horizon(1))?;
//! let loaded = Fitted::from_bytes(&fitted.to_bytes()?)?;
//! assert_eq!(loaded.predict()?.points(), [7.0]);
//! # Ok::<(), lagwise::Error>(())
//! ```

mod migrate;
#[cfg(feature = "prepare")]
mod retired;
#[cfg(feature = "trees")]
pub(crate) mod trees;

use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::{fmt, io};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::internal::write_whole;
use crate::{Error, Fitted, Model, Result};

/// Its first byte is not text, so that no table starts with it.
const MAGIC: &[u8; 8] = b"\x89LAGWISE";
const VERSION: u32 = 2;

/// Names the built-in models and learners of every enabled feature. [`Save`] and [`Load`] do so themselves; call
/// this before you serialise a [`Fitted`] in a way of your own.
pub fn register_models() {
    #[cfg(feature = "classical")]
    crate::classical::register_models();
    #[cfg(feature = "prepare")]
    {
        crate::prepare::register_models();
        retired::register();
    }
    #[cfg(feature = "strategies")]
    crate::strategies::register_models();
    #[cfg(all(feature = "strategies", feature = "trees"))]
    {
        crate::strategies::register_predictor::<crate::trees::GbmModel>("gbm");
        crate::strategies::register_predictor::<crate::trees::ForestModel>("forest");
    }
    #[cfg(feature = "auto")]
    crate::auto::register_models();
    #[cfg(feature = "eval")]
    crate::eval::register_models();
    #[cfg(feature = "reconcile")]
    crate::reconcile::register_models();
}

/// Why a model could not be saved or loaded. It converts into the crate's [`Error`].
#[derive(Debug)]
#[non_exhaustive]
pub struct FileError {
    /// The file, if there is one.
    pub file: Option<String>,
    /// What is wrong.
    pub fault: FileFault,
}

/// The kinds of [`FileError`].
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum FileFault {
    /// The system could not read or write the file.
    #[error(transparent)]
    Io(#[from] io::Error),
    /// The file does not start as a model file does.
    #[error("this is not a lagwise model file")]
    NotAModel,
    /// The file has this format version, which is later than any that can be read.
    #[error(
        "the model file has format version {0}, but this lagwise reads up to {VERSION}; a newer one wrote it"
    )]
    Newer(u32),
    /// The file ends early.
    #[error("the model file is truncated")]
    Truncated,
    /// The checksum does not match.
    #[error("the model file is damaged: its checksum does not match")]
    Altered,
    /// The file holds a forecaster.
    #[error("the file holds a forecaster; `Pipeline::load` reads it")]
    HoldsForecaster,
    /// The file holds a tree model.
    #[error("the file holds a tree model; `TreeModel::load` reads it")]
    HoldsTrees,
    /// The file holds a monitor.
    #[error("the file holds a monitor; `Monitor::load` reads it")]
    HoldsMonitor,
    /// The content is not a valid model, or holds a type that is not registered.
    #[error("the model cannot be loaded: {0}")]
    Invalid(String),
    /// Part of the model has no registered name.
    #[error("the model cannot be saved: {0}")]
    Unnamed(String),
}

impl fmt::Display for FileError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.file.iter().try_for_each(|file| write!(formatter, "{file}: "))?;
        self.fault.fmt(formatter)
    }
}

impl std::error::Error for FileError {}

impl From<FileFault> for FileError {
    fn from(fault: FileFault) -> Self {
        Self { file: None, fault }
    }
}

impl From<FileError> for Error {
    fn from(error: FileError) -> Self {
        let system =
            if let FileFault::Io(cause) = &error.fault { Some(cause.kind()) } else { None };
        Self::File { message: error.to_string(), line: None, system }
    }
}

/// What can be written as a model file: any [`Fitted`], a `Pipeline`, a monitor, or trees.
pub trait Save {
    /// The content of the file.
    fn to_bytes(&self) -> Result<Vec<u8>, FileError>;

    /// Writes the file whole or not at all; `-` is standard output.
    fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let (path, bytes) = (path.as_ref(), self.to_bytes()?);
        write_whole(path, Box::new(|output| output.write_all(&bytes))).map_err(|error| {
            let file =
                if path == "-" { "standard output".into() } else { path.display().to_string() };
            FileError { file: Some(file), fault: error.into() }.into()
        })
    }
}

/// What a model file can be read as: a [`Fitted`] whose model's type is hidden, a `Pipeline`, a monitor, or trees.
pub trait Load: Sized {
    /// Reads the content of a file.
    fn from_bytes(bytes: &[u8]) -> Result<Self, FileError>;

    /// Reads a file; `-` is standard input.
    fn load(path: impl AsRef<Path>) -> Result<Self, FileError> {
        let path = path.as_ref();
        let model = read(path).map_err(|error| FileFault::Io(error).into());
        let model = model.and_then(|bytes| Self::from_bytes(&bytes));
        model.map_err(|error| FileError { file: Some(path.display().to_string()), ..error })
    }
}

/// The whole file, or only its start if that shows it to be something else.
fn read(path: &Path) -> io::Result<Vec<u8>> {
    let mut input: Box<dyn Read> =
        if path == "-" { Box::new(io::stdin()) } else { Box::new(File::open(path)?) };
    let mut bytes = Vec::new();
    input.by_ref().take(MAGIC.len() as u64).read_to_end(&mut bytes)?;
    if bytes == MAGIC {
        input.read_to_end(&mut bytes)?;
    }
    Ok(bytes)
}

#[derive(Clone, Copy)]
pub(crate) enum Kind {
    Forecaster = 1,
    #[cfg(feature = "trees")]
    Trees = 2,
    #[cfg(feature = "monitor")]
    Monitor = 3,
    /// What passes between the processes of one job, and is never saved.
    Message = 4,
}

#[derive(Serialize, Deserialize)]
struct Body {
    fitted: Fitted,
}

impl Body {
    /// Not generic, so that a program that saves does not compile the encoder again.
    fn to_bytes(&self) -> Result<Vec<u8>, FileError> {
        Ok(encode(Kind::Forecaster, self)?)
    }
}

impl<M: Model> Save for Fitted<M> {
    fn to_bytes(&self) -> Result<Vec<u8>, FileError> {
        Body { fitted: self.boxed() }.to_bytes()
    }
}

impl Load for Fitted {
    fn from_bytes(bytes: &[u8]) -> Result<Self, FileError> {
        Ok(decode::<Body>(Kind::Forecaster, bytes)?.fitted)
    }
}

#[cfg(feature = "monitor")]
impl Save for crate::monitor::Monitor {
    fn to_bytes(&self) -> Result<Vec<u8>, FileError> {
        Ok(encode(Kind::Monitor, self)?)
    }
}

#[cfg(feature = "monitor")]
impl Load for crate::monitor::Monitor {
    fn from_bytes(bytes: &[u8]) -> Result<Self, FileError> {
        Ok(decode(Kind::Monitor, bytes)?)
    }
}

pub(crate) fn encode(kind: Kind, body: &impl Serialize) -> Result<Vec<u8>, FileFault> {
    register_models();
    let mut bytes =
        [&MAGIC[..], &VERSION.to_le_bytes(), &(kind as u32).to_le_bytes(), &[0; 8]].concat();
    let start = bytes.len();
    ciborium::into_writer(body, &mut bytes).map_err(|error| match error {
        ciborium::ser::Error::Value(cause) => FileFault::Unnamed(cause),
        ciborium::ser::Error::Io(error) => FileFault::Io(error),
    })?;
    let length = (bytes.len() - start) as u64;
    bytes[start - 8..start].copy_from_slice(&length.to_le_bytes());
    bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
    Ok(bytes)
}

pub(crate) fn decode<T: DeserializeOwned>(kind: Kind, bytes: &[u8]) -> Result<T, FileFault> {
    fn take<const N: usize>(rest: &mut &[u8]) -> Result<[u8; N], FileFault> {
        let (field, later) = rest.split_first_chunk().ok_or(FileFault::Truncated)?;
        *rest = later;
        Ok(*field)
    }
    let is_start = !bytes.is_empty() && MAGIC.starts_with(bytes);
    let unknown = if is_start { FileFault::Truncated } else { FileFault::NotAModel };
    let mut rest = bytes.strip_prefix(MAGIC).ok_or(unknown)?;
    // The version comes first, since a later format may lay out the rest in another way.
    let version = u32::from_le_bytes(take(&mut rest)?);
    if version > VERSION {
        return Err(FileFault::Newer(version));
    }
    let found = u32::from_le_bytes(take(&mut rest)?);
    let length = u64::from_le_bytes(take(&mut rest)?);
    let (body, checksum) = rest.split_last_chunk::<4>().ok_or(FileFault::Truncated)?;
    if (body.len() as u64) < length {
        return Err(FileFault::Truncated);
    }
    if crc32fast::hash(&bytes[..bytes.len() - checksum.len()]) != u32::from_le_bytes(*checksum) {
        return Err(FileFault::Altered);
    }
    if found != kind as u32 {
        return Err(match found {
            1 => FileFault::HoldsForecaster,
            2 => FileFault::HoldsTrees,
            3 => FileFault::HoldsMonitor,
            _ => FileFault::Invalid(format!("its kind, {found}, is unknown")),
        });
    }
    register_models();
    let migrated = (version == 1).then(|| migrate::with_new_calibrations(body)).flatten();
    ciborium::from_reader(migrated.as_deref().unwrap_or(body)).map_err(|error| match error {
        ciborium::de::Error::Semantic(_, cause) => FileFault::Invalid(cause),
        _ => FileFault::Invalid("its body is not well-formed CBOR".into()),
    })
}
