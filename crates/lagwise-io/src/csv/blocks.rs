//! Cutting a stream into blocks of whole lines.

use std::io::Read;

use lagwise_core::limits::check;

use super::split::line_ends;
use crate::limits::ROW_BYTES;
use crate::{Error, ErrorKind, Place, Result};

const BLOCK_BYTES: usize = 1 << 19;
const FIRST_LINES: usize = 8;

/// Blocks of text that each end with a line end.
pub(super) struct Blocks<'a> {
    stream: Box<dyn Read + Send + 'a>,
    unfinished_line: Vec<u8>,
}

impl<'a> Blocks<'a> {
    pub(super) fn new(stream: Box<dyn Read + Send + 'a>) -> Self {
        Self { stream, unfinished_line: Vec::new() }
    }

    /// The first block, which holds several lines however long they are.
    pub(super) fn first(&mut self) -> Result<Vec<u8>> {
        let mut first = Vec::new();
        while line_ends(&first) < FIRST_LINES
            && let Some(block) = self.next()?
        {
            first.extend(block);
        }
        Ok(first)
    }

    fn next(&mut self) -> Result<Option<Vec<u8>>> {
        let mut block = std::mem::take(&mut self.unfinished_line);
        loop {
            check("the bytes in one row", block.len(), ROW_BYTES)?;
            block.reserve(BLOCK_BYTES + 1);
            if self.stream.by_ref().take(BLOCK_BYTES as u64).read_to_end(&mut block)? < BLOCK_BYTES
            {
                if block.last().is_some_and(|&last| last != b'\n') {
                    block.push(b'\n');
                }
                return Ok((!block.is_empty()).then_some(block));
            }
            // A carriage return at the very end may be half of a line end.
            let settled = block.strip_suffix(b"\r").unwrap_or(&block);
            if let Some(end) = memchr::memrchr2(b'\n', b'\r', settled) {
                self.unfinished_line = block.split_off(end + 1);
                return Ok(Some(block));
            }
        }
    }

    /// Up to `count` more blocks.
    pub(super) fn batch(&mut self, count: usize) -> Result<Vec<Vec<u8>>> {
        (0..count).map_while(|_| self.next().transpose()).collect()
    }
}

/// A block as text; an error whose line counts from the block's first.
pub(super) fn text(block: &[u8]) -> Result<&str> {
    let bad = match (str::from_utf8(block), memchr::memchr(0, block)) {
        (Ok(text), None) => return Ok(text),
        (Ok(_), Some(zero)) => zero,
        (Err(error), _) => error.valid_up_to(),
    };
    let cause = format!(
        "the byte 0x{:02X} is not UTF-8 text; give the file's encoding with `Reader::encoding`, such as windows-1252 or utf-16le",
        block[bad]
    );
    Err(Error::new(ErrorKind::Encoding, cause).at(Place::Line(line_ends(&block[..bad]) + 1)))
}
