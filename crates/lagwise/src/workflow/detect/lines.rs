//! Lines of CSV as they arrive.

use std::io::{BufRead, BufReader, Read};

use crate::io::{self, ErrorKind, Input, Place, Points, Reader};
use crate::{Error, Result};

const BUFFER_BYTES: usize = 1 << 18;
/// No row is this long, so a stream without line ends is refused before it fills the memory.
const LONGEST_LINE: u64 = 1 << 20;

pub(super) struct Lines<'a, R> {
    name: &'a str,
    input: BufReader<R>,
    header: Vec<u8>,
    /// The lines that were read.
    count: usize,
}

/// Some lines, and the header that they belong to.
pub(super) struct Batch<'a> {
    name: &'a str,
    header: &'a [u8],
    /// The number of the first line.
    first: usize,
    lines: Vec<Vec<u8>>,
}

impl<'a, R: Read> Lines<'a, R> {
    pub(super) fn new(name: &'a str, input: R) -> Self {
        Self {
            name,
            input: BufReader::with_capacity(BUFFER_BYTES, input),
            header: Vec::new(),
            count: 0,
        }
    }

    /// Whether the stream starts as none of gzip, Parquet, a workbook and UTF-16 do.
    pub(super) fn are_text(&mut self) -> Result<bool> {
        let name = self.name;
        let start = self.input.fill_buf().map_err(|error| failure(name, &error))?;
        let others: [&[u8]; 5] = [b"\x1F\x8B", b"PAR1", b"PK\x03\x04", b"\xFF\xFE", b"\xFE\xFF"];
        Ok(!others.iter().any(|magic| start.starts_with(magic)))
    }

    pub(super) fn whole(mut self) -> Result<Input> {
        let mut bytes = Vec::new();
        self.input.read_to_end(&mut bytes).map_err(|error| failure(self.name, &error))?;
        Ok(Input::bytes(self.name, bytes))
    }

    /// Waits for a row, and gives it with all others that have arrived; nothing at the end.
    pub(super) fn arrived(&mut self) -> Result<Option<Batch<'_>>> {
        while self.header.trim_ascii().is_empty() {
            let Some(line) = self.line()? else { return Ok(None) };
            self.header = line;
        }
        let first = self.count + 1;
        let mut lines = Vec::from_iter(self.line()?);
        while self.input.buffer().contains(&b'\n') {
            lines.extend(self.line()?);
        }
        Ok((!lines.is_empty()).then_some(Batch {
            name: self.name,
            header: &self.header,
            first,
            lines,
        }))
    }

    fn line(&mut self) -> Result<Option<Vec<u8>>> {
        let mut line = Vec::new();
        let read = self.input.by_ref().take(LONGEST_LINE).read_until(b'\n', &mut line);
        self.count += 1;
        if read.map_err(|error| failure(self.name, &error))? as u64 == LONGEST_LINE {
            let message =
                format!("{}, line {}: it is over {LONGEST_LINE} bytes long", self.name, self.count);
            return Err(Error::File { message, line: Some(self.count), system: None });
        }
        Ok((!line.is_empty()).then_some(line))
    }
}

fn failure(name: &str, error: &std::io::Error) -> Error {
    Error::File { message: format!("{name}: {error}"), line: None, system: Some(error.kind()) }
}

impl Batch<'_> {
    /// The points of the lines, in order, with an error in place of each faulty line. `reader` is
    /// settled by what they show. It fails if the fault is not one line's.
    pub(super) fn parse(&self, reader: &mut Reader) -> Result<Vec<io::Result<Points>>> {
        let (mut parsed, mut pending) = (Vec::new(), Vec::new());
        pending.push(0..self.lines.len());
        while let Some(lines) = pending.pop() {
            let text = [self.header, &self.lines[lines.clone()].concat()].concat();
            match reader.read_points(Input::bytes(self.name, text), true) {
                Ok(points) => {
                    reader.clone_from(&points.reader);
                    parsed.push(Ok(points));
                }
                Err(error) if error.kind == ErrorKind::Empty => {}
                Err(error) if !is_of_a_row(&error) => return Err(error.into()),
                Err(mut error) if lines.len() == 1 => {
                    error.place = Some(Place::Line(self.first + lines.start));
                    parsed.push(Err(error));
                }
                Err(_) => {
                    let middle = lines.start.midpoint(lines.end);
                    pending.extend([middle..lines.end, lines.start..middle]);
                }
            }
        }
        Ok(parsed)
    }
}

fn is_of_a_row(error: &io::Error) -> bool {
    matches!(error.kind, ErrorKind::Value | ErrorKind::Format | ErrorKind::Encoding)
}
