//! Parquet files, by way of Arrow.

mod folder;
mod pages;
mod schema;

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;
use std::sync::Arc;

use arrow_array::ArrayRef;
use arrow_schema::Schema;
use bytes::Bytes;
use parquet::arrow::arrow_reader::{ArrowReaderMetadata, ParquetRecordBatchReader};
use parquet::arrow::{ArrowWriter, ProjectionMask, parquet_to_arrow_field_levels};
use parquet::basic::Compression;
use parquet::errors::ParquetError;
use parquet::file::properties::WriterProperties;
use parquet::file::reader::ChunkReader;

pub(crate) use self::folder::{read as read_folder, read_chunks as read_folder_chunks};
use self::pages::Pages;
use crate::arrow::{guarded, is_readable};
use crate::{Frame, Result};

const BATCH_ROWS: usize = 1 << 16;

const MISCOUNTED: &str = "the number of rows is not the footer's";

/// A file whose footer has been read.
struct Opened<R> {
    schema: Schema,
    footer: ArrowReaderMetadata,
    pages: Pages<R>,
}

impl<R: ChunkReader + 'static> Opened<R> {
    fn new(file: R) -> Result<Self> {
        let (schema, footer) = guarded("Parquet", || {
            let footer = ArrowReaderMetadata::load(&file, Default::default())?;
            Ok::<_, ParquetError>((schema::of(&footer), footer))
        })?;
        let rows = footer.metadata().file_metadata().num_rows().try_into().unwrap_or(usize::MAX);
        let pages = Pages { file: Arc::new(file), metadata: footer.metadata().clone(), rows };
        Ok(Self { schema, footer, pages })
    }

    /// Some of its columns, in batches of so many rows.
    fn batches(
        &self,
        columns: &[usize],
        rows: usize,
    ) -> Result<ParquetRecordBatchReader, ParquetError> {
        let stored = self.footer.parquet_schema();
        let only = ProjectionMask::roots(stored, columns.iter().copied());
        let levels = parquet_to_arrow_field_levels(stored, only, Some(self.schema.fields()))?;
        ParquetRecordBatchReader::try_new_with_row_groups(&levels, &self.pages, rows, None)
    }

    /// The frame of its rows from `first` on, whose columns `arrays` gives.
    fn frame(
        &self,
        first: usize,
        arrays: impl Fn(usize) -> Result<Vec<ArrayRef>> + Sync,
    ) -> Result<Frame> {
        let mut frame = Frame::from_arrays(&self.schema, &[], arrays)?;
        let index = schema::range_index(&self.footer, self.pages.rows, first..first + frame.rows);
        if let Some((name, cells)) = index.filter(|(name, _)| !frame.names.contains(name)) {
            frame.names.insert(0, name);
            frame.columns.insert(0, cells);
        }
        Ok(frame)
    }
}

pub(crate) fn read(file: Vec<u8>) -> Result<Frame> {
    let file = Opened::new(Bytes::from(file))?;
    let rows = file.pages.rows;
    crate::limits::check_shape(rows, file.schema.fields().len())?;
    file.frame(0, |column| {
        guarded("Parquet", || {
            let batches = file.batches(&[column], BATCH_ROWS)?;
            let arrays =
                batches.take(rows / BATCH_ROWS + 1).map(|batch| Ok(batch?.column(0).clone()));
            let arrays: Vec<ArrayRef> = arrays.collect::<Result<_, ParquetError>>()?;
            if arrays.iter().map(|array| array.len()).sum::<usize>() != rows {
                return Err(ParquetError::General(MISCOUNTED.into()));
            }
            Ok(arrays)
        })
    })
}

/// Hands a file's rows to `each` in frames of about so many cells at most, and never holds it whole.
pub(crate) fn read_chunks(
    path: &Path,
    cells: usize,
    each: &mut dyn FnMut(Frame) -> Result<()>,
) -> Result<()> {
    let file = Opened::new(File::open(path)?)?;
    let fields = file.schema.fields();
    let columns: Vec<usize> =
        (0..fields.len()).filter(|&at| is_readable(fields[at].data_type())).collect();
    let rows = (cells / fields.len().max(1)).clamp(1, BATCH_ROWS);
    let (mut batches, mut first) = (guarded("Parquet", || file.batches(&columns, rows))?, 0);
    while first < file.pages.rows {
        let batch = guarded("Parquet", || {
            let batch = batches.next().transpose()?.filter(|batch| batch.num_rows() > 0);
            batch.ok_or_else(|| ParquetError::General(MISCOUNTED.into()))
        })?;
        let array =
            |column| Ok(vec![batch.column(columns.partition_point(|&at| at < column)).clone()]);
        each(file.frame(first, array)?)?;
        first += batch.num_rows();
    }
    Ok(())
}

pub(crate) fn write(
    parts: impl Iterator<Item = io::Result<impl std::borrow::Borrow<Frame>>>,
    output: &mut (dyn Write + Send),
) -> io::Result<()> {
    let mut batches = parts.map(|part| part?.borrow().to_arrow().map_err(io::Error::other));
    let Some(first) = batches.next().transpose()? else { return Ok(()) };
    let properties = WriterProperties::builder().set_compression(Compression::SNAPPY).build();
    let mut writer = ArrowWriter::try_new(output, first.schema(), Some(properties))?;
    for batch in [Ok(first)].into_iter().chain(batches) {
        writer.write(&batch?)?;
    }
    writer.close()?;
    Ok(())
}
