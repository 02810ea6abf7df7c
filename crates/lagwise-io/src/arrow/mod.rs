//! Frames from and to Arrow record batches.

#[cfg(feature = "ipc")]
pub(crate) mod ipc;
mod period;
mod read;
mod text;

use std::borrow::Borrow;
use std::sync::Arc;

use arrow_array::{
    ArrayRef, Date32Array, Float64Array, Int64Array, RecordBatch, StringArray,
    TimestampMicrosecondArray,
};
use arrow_schema::{DataType, Schema};
use lagwise_core::Zone;
use rayon::prelude::*;

#[cfg(feature = "parquet")]
pub(crate) use self::{read::is_readable, text::UUID};
use crate::csv::Want;
use crate::error::{quoted, unreadable};
use crate::frame::times::{DAY, Kind, MISSING};
use crate::{Column, Frame, Result, Times};

impl Frame {
    /// The rows of Arrow record batches that share a schema. A frame is an [`Input`](crate::Input),
    /// so this is how a Polars or PyArrow table becomes a panel.
    ///
    /// Every type with one plain value a row is read, also in a dictionary or in runs. Lists,
    /// structs, maps, unions and intervals are left out.
    ///
    /// ```
    /// use std::sync::Arc;
    /// use lagwise_io::arrow_array::{ArrayRef, Int32Array, RecordBatch};
    /// use lagwise_io::{Frame, read_panel};
    ///
    /// let column = |cells: [i32; 2]| Arc::new(Int32Array::from(cells.to_vec())) as ArrayRef;
    /// let batch = RecordBatch::try_from_iter([("time", column([2, 1])), ("y", column([20, 10]))])?;
    /// assert_eq!(read_panel(Frame::from_arrow([batch])?)?.series(0).values(), [10.0, 20.0]);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn from_arrow(batches: impl IntoIterator<Item: Borrow<RecordBatch>>) -> Result<Self> {
        let batches: Vec<RecordBatch> =
            batches.into_iter().map(|batch| batch.borrow().clone()).collect();
        Self::from_batches(&batches, &[])
    }

    /// The same, where whole numbers go straight into the kind that `wants` gives each of the frame's columns.
    pub(crate) fn from_batches(batches: &[RecordBatch], wants: &[Want]) -> Result<Self> {
        let Some(schema) = batches.first().map(RecordBatch::schema) else {
            return Ok(Self::default());
        };
        let shape = |schema: &Schema| -> Vec<_> {
            schema
                .fields()
                .iter()
                .map(|field| (field.name().clone(), field.data_type().clone()))
                .collect()
        };
        if batches.iter().any(|batch| shape(batch.schema_ref()) != shape(&schema)) {
            return Err(unreadable("the record batches differ in their columns or types"));
        }
        Self::from_arrays(&schema, wants, |column| {
            Ok(batches.iter().map(|batch| batch.column(column).clone()).collect())
        })
    }

    /// The frame whose columns `arrays` gives in pieces, by their position in `schema`.
    pub(crate) fn from_arrays(
        schema: &Schema,
        wants: &[Want],
        arrays: impl Fn(usize) -> Result<Vec<ArrayRef>> + Sync,
    ) -> Result<Self> {
        let (kept, others): (Vec<_>, Vec<_>) = schema
            .fields()
            .iter()
            .enumerate()
            .partition(|(_, field)| read::is_readable(field.data_type()));
        let columns = kept.into_par_iter().enumerate().map(|(place, (position, field))| {
            let want = wants.get(place).copied().unwrap_or(Want::Any);
            let column = arrays(position).and_then(|arrays| {
                read::integers(field, &arrays, want)
                    .map_or_else(|| read::column(field, &arrays), Ok)
            });
            Ok((field.name().trim(), column.map_err(|error| error.in_column(field.name()))?))
        });
        let mut frame =
            Self::new(columns.collect::<Vec<_>>().into_iter().collect::<Result<Vec<_>>>()?)?;
        for (_, field) in others {
            let (name, kind) = (field.name().trim().to_owned(), field.data_type().to_string());
            let note = format!("the column {} is left out: its type is {kind}", quoted(&name));
            frame.source.notes.push(note);
            frame.source.unread.push((name, kind));
        }
        let durations = schema
            .fields()
            .iter()
            .filter(|field| matches!(field.data_type(), DataType::Duration(_)));
        frame.source.notes.extend(durations.map(|field| {
            format!("the durations in {} were read as seconds", quoted(field.name()))
        }));
        Ok(frame)
    }

    /// The table as one record batch of `Float64`, `Utf8`, and `Int64`, `Date32` or microsecond
    /// `Timestamp` columns. Missing numbers and times are null.
    pub fn to_arrow(&self) -> Result<RecordBatch> {
        let array = |column: &Column| -> ArrayRef {
            match column {
                Column::Numbers(numbers) if !numbers.iter().any(|number| number.is_nan()) => {
                    Arc::new(Float64Array::from(numbers.clone()))
                }
                Column::Numbers(numbers) => Arc::new(
                    numbers
                        .iter()
                        .map(|&number| (!number.is_nan()).then_some(number))
                        .collect::<Float64Array>(),
                ),
                Column::Text(text) => Arc::new(StringArray::from_iter_values(text.iter())),
                Column::Times(times) => time_array(times),
            }
        };
        let columns =
            self.names.iter().zip(&self.columns).map(|(name, column)| (name, array(column), true));
        RecordBatch::try_from_iter_with_nullable(columns).map_err(unreadable)
    }
}

fn time_array(times: &Times) -> ArrayRef {
    let values = times.values.iter().map(|&value| (value != MISSING).then_some(value));
    match times.kind {
        Kind::Unknown | Kind::Step => Arc::new(values.collect::<Int64Array>()),
        Kind::Date => Arc::new(
            values.map(|value| Some(value?.div_euclid(DAY) as i32)).collect::<Date32Array>(),
        ),
        Kind::Local => Arc::new(values.collect::<TimestampMicrosecondArray>()),
        Kind::Instant => {
            Arc::new(values.collect::<TimestampMicrosecondArray>().with_timezone(zone_name(times)))
        }
    }
}

/// An Arrow column has one zone, so offsets that change without a named zone become UTC.
fn zone_name(times: &Times) -> String {
    if let Some(Zone::Named(zone)) = &times.zone
        && let Some(name) = zone.iana_name()
    {
        return name.to_owned();
    }
    match times
        .offsets
        .first()
        .filter(|&&first| first != 0 && times.offsets.iter().all(|&other| other == first))
    {
        Some(seconds) => format!(
            "{}{:02}:{:02}",
            if *seconds < 0 { '-' } else { '+' },
            seconds.abs() / 3600,
            seconds.abs() / 60 % 60
        ),
        None => "UTC".into(),
    }
}

/// Runs the decoder of a format, which panics on some kinds of damage.
#[cfg(feature = "ipc")]
pub(crate) fn guarded<T, E: std::fmt::Display>(
    format: &str,
    decode: impl FnOnce() -> Result<T, E>,
) -> Result<T> {
    let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(decode))
        .map_err(|_| unreadable(format!("the {format} file is damaged")))?;
    outcome.map_err(|cause| unreadable(format!("the {format} file cannot be read: {cause}")))
}
