//! Arrow's IPC formats, in which a library with Arrow types of its own, such as Polars, can hand
//! over a table and take one back.

use std::io::Cursor;

use arrow_array::RecordBatch;
use arrow_ipc::reader::{FileReader, StreamReader};
use arrow_ipc::writer::StreamWriter;
use arrow_schema::ArrowError;

use super::guarded;
use crate::error::unreadable;
use crate::{Frame, Result};

pub(crate) fn read(file: &[u8]) -> Result<Frame> {
    let batches: Vec<RecordBatch> = guarded("Arrow", || match file.starts_with(b"ARROW1") {
        true => FileReader::try_new(Cursor::new(file), None)?.collect::<Result<_, ArrowError>>(),
        false => StreamReader::try_new(file, None)?.collect(),
    })?;
    Frame::from_arrow(batches)
}

impl Frame {
    /// The columns of [`to_arrow`](Self::to_arrow), in Arrow's IPC stream format.
    /// [`Input::bytes`](crate::Input::bytes) reads that format too.
    pub fn to_ipc(&self) -> Result<Vec<u8>> {
        let batch = self.to_arrow()?;
        let mut writer =
            StreamWriter::try_new(Vec::new(), batch.schema_ref()).map_err(unreadable)?;
        writer.write(&batch).and_then(|()| writer.into_inner()).map_err(unreadable)
    }
}
