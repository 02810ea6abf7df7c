//! Parquet files, by way of Arrow.

mod folder;
mod pages;
mod schema;

use std::io::{self, Write};

use arrow_array::ArrayRef;
use bytes::Bytes;
use parquet::arrow::arrow_reader::{ArrowReaderMetadata, ParquetRecordBatchReader};
use parquet::arrow::{ArrowWriter, ProjectionMask, parquet_to_arrow_field_levels};
use parquet::basic::Compression;
use parquet::errors::ParquetError;
use parquet::file::properties::WriterProperties;

pub(crate) use self::folder::read as read_folder;
use self::pages::Pages;
use crate::arrow::guarded;
use crate::{Frame, Result};

const BATCH_ROWS: usize = 1 << 16;

pub(crate) fn read(file: Vec<u8>) -> Result<Frame> {
    let file = Bytes::from(file);
    let (schema, footer) = guarded("Parquet", || {
        let footer = ArrowReaderMetadata::load(&file, Default::default())?;
        Ok::<_, ParquetError>((schema::of(&footer), footer))
    })?;
    let rows = footer.metadata().file_metadata().num_rows().try_into().unwrap_or(usize::MAX);
    crate::limits::check_shape(rows, footer.schema().fields().len())?;
    let pages = Pages { file, metadata: footer.metadata().clone(), rows };
    let mut frame = Frame::from_arrays(&schema, |column| {
        guarded("Parquet", || {
            let only = ProjectionMask::roots(footer.parquet_schema(), [column]);
            let levels = parquet_to_arrow_field_levels(
                footer.parquet_schema(),
                only,
                Some(schema.fields()),
            )?;
            let batches = ParquetRecordBatchReader::try_new_with_row_groups(
                &levels, &pages, BATCH_ROWS, None,
            )?;
            let arrays =
                batches.take(rows / BATCH_ROWS + 1).map(|batch| Ok(batch?.column(0).clone()));
            let arrays: Vec<ArrayRef> = arrays.collect::<Result<_, ParquetError>>()?;
            if arrays.iter().map(|array| array.len()).sum::<usize>() != rows {
                return Err(ParquetError::General("the number of rows is not the footer's".into()));
            }
            Ok(arrays)
        })
    })?;
    let index = schema::range_index(&footer, frame.rows);
    if let Some((name, cells)) = index.filter(|(name, _)| !frame.names.contains(name)) {
        frame.names.insert(0, name);
        frame.columns.insert(0, cells);
    }
    Ok(frame)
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
