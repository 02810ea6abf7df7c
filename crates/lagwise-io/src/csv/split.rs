//! Splitting text into records and cells.
//!
//! `csv_core` alone would take `, "a,b"` as two cells, hide which cells were quoted, and let a stray
//! quote swallow the rows after it. So it is given only the cells that open with a quote.

use std::borrow::Cow;

use csv_core::ReadFieldResult;

/// What stops a record from being read.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum BadQuote {
    /// The text ends inside quotes; more of it may close them.
    Open,
    /// A cell goes on after its closing quote.
    Trailed,
}

/// The records of some text that ends with a line end.
///
/// Bare cells are borrowed from the text and trimmed. Quoted ones go through `csv_core`, and keep their spaces.
pub(super) struct Records<'a> {
    rest: &'a str,
    delimiter: u8,
    unquoter: Option<csv_core::Reader>,
    /// The line ends passed so far.
    pub(super) lines: usize,
}

impl<'a> Records<'a> {
    pub(super) fn new(text: &'a str, delimiter: u8) -> Self {
        Self { rest: text, delimiter, unquoter: None, lines: 0 }
    }

    /// The text that has not been read.
    pub(super) fn rest(&self) -> &'a str {
        self.rest
    }

    /// Replaces `cells` with those of the next record, or with none for a blank line.
    #[inline]
    pub(super) fn read(&mut self, cells: &mut Vec<Cow<'a, str>>) -> Result<(), BadQuote> {
        cells.clear();
        loop {
            let is_end = |&byte: &u8| byte == self.delimiter || byte == b'\n' || byte == b'\r';
            let mut end = self.rest.as_bytes().iter().position(is_end).unwrap_or(self.rest.len());
            let bare = trimmed(&self.rest[..end]);
            if bare.starts_with('"') {
                self.rest = self.rest.trim_start();
                let cell;
                (cell, end) = self.unquote()?;
                cells.push(cell);
            } else if !bare.is_empty()
                || !cells.is_empty()
                || self.rest.as_bytes().get(end) == Some(&self.delimiter)
            {
                cells.push(Cow::Borrowed(bare));
            }
            let after = &self.rest[end..];
            if after.as_bytes().first() == Some(&self.delimiter) {
                self.rest = &after[1..];
            } else {
                self.rest =
                    after.get(if after.starts_with("\r\n") { 2 } else { 1 }..).unwrap_or("");
                self.lines += 1;
                return Ok(());
            }
        }
    }

    /// The quoted cell that the text starts with, and where the delimiter or line end after it stands.
    fn unquote(&mut self) -> Result<(Cow<'a, str>, usize), BadQuote> {
        let build = || csv_core::ReaderBuilder::new().delimiter(self.delimiter).build();
        let unquoter = self.unquoter.get_or_insert_with(build);
        unquoter.reset();
        // Only the cell's length is kept, since most cells can be borrowed as they stand.
        let (mut len, mut scratch) = (0, [0; 64]);
        loop {
            let (outcome, read, _) =
                unquoter.read_field(&self.rest.as_bytes()[len..], &mut scratch);
            len += read;
            match outcome {
                ReadFieldResult::Field { .. } => break,
                ReadFieldResult::OutputFull => {}
                ReadFieldResult::InputEmpty | ReadFieldResult::End => return Err(BadQuote::Open),
            }
        }
        let inner = self.rest[1..len - 1].trim_end().strip_suffix('"').ok_or(BadQuote::Trailed)?;
        if memchr::memchr3(b'"', b'\n', b'\r', inner.as_bytes()).is_none() {
            return Ok((Cow::Borrowed(inner), len - 1));
        }
        if inner.split("\"\"").any(|piece| piece.contains('"')) {
            return Err(BadQuote::Trailed);
        }
        self.lines += line_ends(inner.as_bytes());
        Ok((Cow::Owned(inner.replace("\"\"", "\"")), len - 1))
    }
}

#[inline]
fn trimmed(cell: &str) -> &str {
    let is_bare = |end: Option<&u8>| end.is_some_and(u8::is_ascii_graphic);
    if is_bare(cell.as_bytes().first()) && is_bare(cell.as_bytes().last()) {
        cell
    } else {
        cell.trim()
    }
}

/// The number of line ends in some text, of any style.
pub(super) fn line_ends(text: &[u8]) -> usize {
    let ends = memchr::memchr2_iter(b'\n', b'\r', text);
    ends.filter(|&at| !text[at..].starts_with(b"\r\n")).count()
}
