//! Where a table comes from, and which format it is in.

use std::fs::File;
use std::io::{self, Read, Seek};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use encoding_rs::Encoding;
use encoding_rs_io::DecodeReaderBytesBuilder;

use crate::csv::{self, Each, Want};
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
    #[cfg(feature = "arrow")]
    Batches(Vec<arrow_array::RecordBatch>),
    /// What came through a pipe.
    Copy(Arc<File>),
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

    /// Arrow record batches that share a schema. They are read as by [`Frame::from_arrow`], but faster
    /// where ids or times are integers.
    #[cfg(feature = "arrow")]
    pub fn arrow(batches: impl IntoIterator<Item = arrow_array::RecordBatch>) -> Self {
        Self { name: None, content: Content::Batches(batches.into_iter().collect()) }
    }

    pub(crate) fn no_rows(self) -> Error {
        Error { file: self.name, ..Frame::default().no_rows() }
    }

    /// Hands the table to `each` in frames of about so many cells. Only CSV and Parquet files are never held whole.
    pub(crate) fn read_chunks<C>(
        self,
        reader: &Reader,
        choose: impl Fn(&Frame) -> Result<(Vec<Want>, C)>,
        cells: usize,
        each: Each<'_, C>,
    ) -> Result<()> {
        let encoding = reader.encoding.as_deref().map(encoding).transpose()?;
        let mut each = |mut frame: Frame, choice: &C, is_first| {
            frame.source.file.clone_from(&self.name);
            each(frame, choice, is_first)
        };
        let outcome = self.content.stream(reader, encoding, choose, cells, &mut each);
        outcome.map_err(|error| Error { file: error.file.or(self.name), ..error })
    }

    /// Reads the table, and has `finish` make something of it. Every error names the file.
    ///
    /// `choose` sees at least the first rows, and says what each column is for.
    pub(crate) fn read<C, T>(
        self,
        reader: &Reader,
        choose: impl Fn(&Frame) -> Result<(Vec<Want>, C)>,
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
        choose: impl Fn(&Frame) -> Result<(Vec<Want>, C)>,
    ) -> Result<(Frame, C)> {
        let mut frame = match self {
            Self::Frame(frame) => frame,
            #[cfg(feature = "arrow")]
            Self::Batches(batches) => {
                /// As many rows as show what the columns are for.
                const FIRST_ROWS: usize = 64;
                let first =
                    batches.first().map(|batch| batch.slice(0, batch.num_rows().min(FIRST_ROWS)));
                let wants = Frame::from_arrow(first).and_then(|first| choose(&first));
                Frame::from_batches(&batches, &wants.map(|(wants, _)| wants).unwrap_or_default())?
            }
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
                _ => return csv::read(|| self.text(encoding), reader, choose),
            },
        };
        if frame.source.dialect.delimiter.is_none() {
            frame.source.dialect = Dialect::declared(reader);
        }
        frame.source.dialect.date_order = reader.date_order.or(frame.source.dialect.date_order);
        let (_, choice) = choose(&frame)?;
        Ok((frame, choice))
    }

    fn stream<C>(
        self,
        reader: &Reader,
        encoding: Option<&'static Encoding>,
        choose: impl Fn(&Frame) -> Result<(Vec<Want>, C)>,
        cells: usize,
        each: Each<'_, C>,
    ) -> Result<()> {
        #[cfg(feature = "parquet")]
        let mut choice = None;
        #[cfg(feature = "parquet")]
        let mut typed = |mut frame: Frame| {
            frame.source.dialect = Dialect::declared(reader);
            let is_first = choice.is_none();
            let chosen =
                choice.take().map_or_else(|| choose(&frame).map(|(_, chosen)| chosen), Ok)?;
            each(frame, choice.insert(chosen), is_first)
        };
        match &self {
            #[cfg(feature = "parquet")]
            Self::Path(path) if path != "-" && path.is_dir() => {
                crate::parquet::read_folder_chunks(path, cells, &mut typed)
            }
            Self::Path(path) if path == "-" || !path.metadata()?.is_file() => {
                let mut copy = crate::spill::unnamed_file()?;
                io::copy(&mut self.open()?, &mut copy)?;
                Self::Copy(Arc::new(copy)).stream(reader, encoding, choose, cells, each)
            }
            #[cfg(feature = "parquet")]
            Self::Path(path) if self.magic()?.starts_with(b"PAR1") => {
                crate::parquet::read_chunks(path, cells, &mut typed)
            }
            _ if is_text(&self.magic()?) => {
                csv::read_chunks(|| self.text(encoding), reader, choose, cells, each).map(drop)
            }
            _ => self
                .load(reader, encoding, choose)
                .and_then(|(frame, choice)| each(frame, &choice, true)),
        }
    }

    /// Its text as UTF-8, unzipped if need be.
    fn text(&self, encoding: Option<&'static Encoding>) -> Result<Box<dyn Read + Send + '_>> {
        Ok(match self.magic()?[..] {
            [0x1F, 0x8B, ..] => decoded(crate::gzip::Members::new(self.open()?), encoding),
            _ => decoded(self.open()?, encoding),
        })
    }

    fn open(&self) -> io::Result<Box<dyn Read + Send + '_>> {
        Ok(match self {
            Self::Path(path) if path == "-" => Box::new(io::stdin()),
            Self::Path(path) => Box::new(File::open(path)?),
            Self::Bytes(bytes) => Box::new(&bytes[..]),
            Self::Copy(file) => (&**file).rewind().map(|()| Box::new(&**file))?,
            _ => Box::new(io::empty()),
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

/// Whether a file begins as none of the binary formats does.
fn is_text(magic: &[u8]) -> bool {
    let starts: [&[u8]; 3] = [b"PAR1", b"PK\x03\x04", b"\xD0\xCF\x11\xE0"];
    !magic.is_empty() && !is_ipc(magic) && !starts.iter().any(|start| magic.starts_with(start))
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
