//! Where a table comes from, and which format it is in.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use encoding_rs::Encoding;
use encoding_rs_io::DecodeReaderBytesBuilder;

use crate::csv::{self, Want};
use crate::error::{quoted, unreadable};
use crate::{Dialect, Error, ErrorKind, Frame, Reader, Result};

/// A table to read: a path, `-` for standard input, [bytes](Self::bytes) or a [`Frame`].
///
/// The format is told from the content: CSV, gzipped CSV, Parquet, Arrow IPC or an Excel workbook.
/// A folder is read as the parts of one Parquet table.
#[derive(Debug, Clone)]
pub struct Input {
    name: Option<String>,
    content: Content,
}

#[derive(Debug, Clone)]
enum Content {
    Path(PathBuf),
    Bytes(Vec<u8>),
    Frame(Frame),
}

impl<P: AsRef<Path>> From<P> for Input {
    fn from(path: P) -> Self {
        let path = path.as_ref();
        let name = if path == "-" { "standard input".into() } else { path.display().to_string() };
        Self { name: Some(name), content: Content::Path(path.to_owned()) }
    }
}

impl From<Frame> for Input {
    fn from(frame: Frame) -> Self {
        Self { name: frame.source.file.clone(), content: Content::Frame(frame) }
    }
}

impl Input {
    /// The content of a file, with a name for messages.
    pub fn bytes(name: impl Into<String>, bytes: impl Into<Vec<u8>>) -> Self {
        Self { name: Some(name.into()), content: Content::Bytes(bytes.into()) }
    }

    /// Reads the table, and has `finish` make something of it. Every error names the file.
    ///
    /// `choose` sees at least the first rows, and says what each column is for.
    pub(crate) fn read<C, T>(
        self,
        reader: &Reader,
        choose: impl FnOnce(&Frame) -> Result<(Vec<Want>, C)>,
        finish: impl FnOnce(Frame, C) -> Result<T>,
    ) -> Result<T> {
        let encoding = reader.encoding.as_deref().map(encoding).transpose()?;
        let outcome =
            self.content.load(reader, encoding, choose).and_then(|(mut frame, choice)| {
                frame.source.file.clone_from(&self.name);
                finish(frame, choice)
            });
        outcome.map_err(|error| Error { file: error.file.or(self.name), ..error })
    }
}

impl Content {
    fn load<C>(
        self,
        reader: &Reader,
        encoding: Option<&'static Encoding>,
        choose: impl FnOnce(&Frame) -> Result<(Vec<Want>, C)>,
    ) -> Result<(Frame, C)> {
        let mut frame = match self {
            Self::Frame(frame) => frame,
            #[cfg(feature = "parquet")]
            Self::Path(ref path) if path != "-" && path.is_dir() => {
                crate::parquet::read_folder(path)?
            }
            // Text may be read twice, which a pipe does not allow.
            Self::Path(ref path) if path == "-" || !path.metadata()?.is_file() => {
                return Self::Bytes(self.into_bytes()?).load(reader, encoding, choose);
            }
            _ => match self.magic()?[..] {
                #[cfg(feature = "parquet")]
                [b'P', b'A', b'R', b'1', ..] => crate::parquet::read(self.into_bytes()?)?,
                #[cfg(feature = "ipc")]
                ref magic if is_ipc(magic) => crate::arrow::ipc::read(&self.into_bytes()?)?,
                #[cfg(not(feature = "ipc"))]
                ref magic if is_ipc(magic) => {
                    return Err(unreadable("Arrow IPC needs the cargo feature `ipc`"));
                }
                #[cfg(feature = "xlsx")]
                [b'P', b'K', 3, 4, ..] => {
                    return crate::xlsx::read(self.into_bytes()?, reader, choose);
                }
                #[cfg(not(feature = "parquet"))]
                [b'P', b'A', b'R', b'1', ..] => {
                    return Err(unreadable("Parquet needs the cargo feature `parquet`"));
                }
                #[cfg(not(feature = "xlsx"))]
                [b'P', b'K', 3, 4, ..] => {
                    return Err(unreadable("a workbook needs the cargo feature `xlsx`"));
                }
                [0xD0, 0xCF, 0x11, 0xE0, ..] => {
                    return Err(unreadable(
                        "this is an old or encrypted workbook; save it as .xlsx or CSV",
                    ));
                }
                [0x1F, 0x8B, ..] => {
                    let open = || Ok(decoded(crate::gzip::Members::new(self.open()?), encoding));
                    return csv::read(open, reader, choose);
                }
                _ => return csv::read(|| Ok(decoded(self.open()?, encoding)), reader, choose),
            },
        };
        if frame.source.dialect.delimiter.is_none() {
            frame.source.dialect = Dialect::declared(reader);
        }
        let (_, choice) = choose(&frame)?;
        Ok((frame, choice))
    }

    fn open(&self) -> io::Result<Box<dyn Read + Send + '_>> {
        Ok(match self {
            Self::Path(path) if path == "-" => Box::new(io::stdin()),
            Self::Path(path) => Box::new(File::open(path)?),
            Self::Bytes(bytes) => Box::new(&bytes[..]),
            Self::Frame(_) => Box::new(io::empty()),
        })
    }

    fn magic(&self) -> io::Result<Vec<u8>> {
        let mut magic = Vec::new();
        self.open()?.take(8).read_to_end(&mut magic)?;
        Ok(magic)
    }

    fn into_bytes(self) -> io::Result<Vec<u8>> {
        if let Self::Bytes(bytes) = self {
            return Ok(bytes);
        }
        let mut bytes = Vec::new();
        self.open()?.read_to_end(&mut bytes)?;
        Ok(bytes)
    }
}

/// Whether a file begins as Arrow's file format does, or its stream format.
fn is_ipc(magic: &[u8]) -> bool {
    magic.starts_with(b"ARROW1\0\0") || magic.starts_with(&[0xFF; 4])
}

fn encoding(label: &str) -> Result<&'static Encoding> {
    Encoding::for_label_no_replacement(label.as_bytes()).ok_or_else(|| {
        let cause = format!(
            "`Reader::encoding` is {}, but must be a name such as windows-1252, shift_jis or utf-16le",
            quoted(label)
        );
        Error::new(ErrorKind::Setting, cause)
    })
}

/// A stream as UTF-8. What is already meant to be UTF-8 is passed on, so that its faults are found.
fn decoded<'a>(
    stream: impl Read + Send + 'a,
    encoding: Option<&'static Encoding>,
) -> Box<dyn Read + Send + 'a> {
    let encoding = encoding.filter(|&encoding| encoding != encoding_rs::UTF_8);
    Box::new(
        DecodeReaderBytesBuilder::new()
            .encoding(encoding)
            .utf8_passthru(true)
            .strip_bom(true)
            .bom_override(true)
            .build(stream),
    )
}
