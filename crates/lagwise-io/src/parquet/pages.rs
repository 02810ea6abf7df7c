//! The pages of a Parquet file, with Zstandard decoded in Rust.
//!
//! Polars compresses with Zstandard by default, and the `parquet` crate's codec for it is a C
//! library. So such pages are asked for as if they were not compressed, and are decoded here.

use std::io::Read;
use std::sync::Arc;

use parquet::arrow::arrow_reader::RowGroups;
use parquet::basic::Compression;
use parquet::column::page::{Page, PageIterator, PageMetadata, PageReader};
use parquet::errors::{ParquetError, Result};
use parquet::file::metadata::{ParquetMetaData, RowGroupMetaData};
use parquet::file::reader::ChunkReader;
use parquet::file::serialized_reader::SerializedPageReader;
use ruzstd::decoding::StreamingDecoder;

pub(super) struct Pages<R> {
    pub(super) file: Arc<R>,
    pub(super) metadata: Arc<ParquetMetaData>,
    pub(super) rows: usize,
}

impl<R: ChunkReader + 'static> Pages<R> {
    fn chunk(&self, group: &RowGroupMetaData, column: usize) -> Result<Box<dyn PageReader>> {
        let open = |chunk| {
            SerializedPageReader::new(self.file.clone(), chunk, group.num_rows() as usize, None)
        };
        let chunk = group.column(column);
        if !matches!(chunk.compression(), Compression::ZSTD(_)) {
            return Ok(Box::new(open(chunk)?));
        }
        let as_stored =
            chunk.clone().into_builder().set_compression(Compression::UNCOMPRESSED).build()?;
        Ok(Box::new(Zstandard {
            stored: open(&as_stored)?,
            most_bytes: chunk.uncompressed_size() as u64,
        }))
    }
}

impl<R: ChunkReader + 'static> RowGroups for Pages<R> {
    fn num_rows(&self) -> usize {
        self.rows
    }

    fn column_chunks(&self, column: usize) -> Result<Box<dyn PageIterator>> {
        let chunks: Vec<_> = self.row_groups().map(|group| self.chunk(group, column)).collect();
        Ok(Box::new(Chunks(chunks.into_iter())))
    }

    fn row_groups(&self) -> Box<dyn Iterator<Item = &RowGroupMetaData> + '_> {
        Box::new(self.metadata.row_groups().iter())
    }

    fn metadata(&self) -> &ParquetMetaData {
        &self.metadata
    }
}

/// One column's chunk of each row group.
struct Chunks(std::vec::IntoIter<Result<Box<dyn PageReader>>>);

impl Iterator for Chunks {
    type Item = Result<Box<dyn PageReader>>;

    fn next(&mut self) -> Option<Self::Item> {
        self.0.next()
    }
}

impl PageIterator for Chunks {}

struct Zstandard<R: ChunkReader> {
    stored: SerializedPageReader<R>,
    most_bytes: u64,
}

impl<R: ChunkReader> Zstandard<R> {
    fn decode(&self, mut page: Page) -> Result<Page> {
        let (buffer, levels) = match &mut page {
            Page::DataPageV2 { is_compressed: false, .. } => return Ok(page),
            // This kind keeps its levels, which come first, uncompressed.
            Page::DataPageV2 { buf, def_levels_byte_len, rep_levels_byte_len, .. } => {
                (buf, *def_levels_byte_len as usize + *rep_levels_byte_len as usize)
            }
            Page::DataPage { buf, .. } | Page::DictionaryPage { buf, .. } => (buf, 0),
        };
        let (levels, mut frames) = buffer.split_at(levels.min(buffer.len()));
        let mut plain = levels.to_vec();
        while !frames.is_empty() && (plain.len() as u64) < self.most_bytes {
            let frame = StreamingDecoder::new(&mut frames)
                .map_err(|cause| ParquetError::External(cause.into()))?;
            frame.take(self.most_bytes).read_to_end(&mut plain)?;
        }
        *buffer = plain.into();
        Ok(page)
    }
}

impl<R: ChunkReader> Iterator for Zstandard<R> {
    type Item = Result<Page>;

    fn next(&mut self) -> Option<Self::Item> {
        self.get_next_page().transpose()
    }
}

impl<R: ChunkReader> PageReader for Zstandard<R> {
    fn get_next_page(&mut self) -> Result<Option<Page>> {
        self.stored.get_next_page()?.map(|page| self.decode(page)).transpose()
    }

    fn peek_next_page(&mut self) -> Result<Option<PageMetadata>> {
        self.stored.peek_next_page()
    }

    fn skip_next_page(&mut self) -> Result<()> {
        self.stored.skip_next_page()
    }
}
