//! What a Parquet footer says of its columns, beyond what the decoder makes of it.

use std::ops::Range;

use arrow_schema::extension::EXTENSION_TYPE_NAME_KEY;
use arrow_schema::{DataType, Field, Schema, TimeUnit};
use base64::Engine;
use parquet::arrow::ARROW_SCHEMA_META_KEY;
use parquet::arrow::arrow_reader::ArrowReaderMetadata;
use parquet::basic::{LogicalType, Type as Physical};
use parquet::schema::types::Type;

use crate::Column;
use crate::arrow::UUID;

/// The schema to decode the columns with.
pub(super) fn of(footer: &ArrowReaderMetadata) -> Schema {
    let stored = value(footer, ARROW_SCHEMA_META_KEY).and_then(|text| {
        let bytes = base64::prelude::BASE64_STANDARD.decode(text).ok()?;
        arrow_ipc::convert::try_schema_from_ipc_buffer(&bytes).ok()
    });
    let columns =
        footer.schema().fields().iter().zip(footer.parquet_schema().root_schema().get_fields());
    let fields = columns.enumerate().map(|(at, (field, column))| {
        let stored = stored.as_ref().and_then(|schema| schema.fields().get(at));
        corrected(Field::clone(field), column, stored.map(|field| field.data_type()))
    });
    Schema::new(fields.collect::<Vec<_>>())
}

/// A field, given its column and the Arrow type that it was written from, if the footer has that.
fn corrected(mut field: Field, column: &Type, stored: Option<&DataType>) -> Field {
    let stored_zone = match stored {
        Some(DataType::Timestamp(_, zone)) => Some(zone.clone()),
        _ => None,
    };
    match field.data_type().clone() {
        // Spark, Hive and Impala store instants so. In nanoseconds, the year 9999 would overflow.
        DataType::Timestamp(..) if column.get_physical_type() == Physical::INT96 => {
            let zone = stored_zone.unwrap_or(Some("UTC".into()));
            field.set_data_type(DataType::Timestamp(TimeUnit::Microsecond, zone));
        }
        // The decoder drops the zone of a column that was written in another unit than its own.
        DataType::Timestamp(unit, Some(zone)) => {
            field.set_data_type(DataType::Timestamp(unit, stored_zone.flatten().or(Some(zone))));
        }
        _ if column.get_basic_info().logical_type_ref() == Some(&LogicalType::Uuid) => {
            field.metadata_mut().insert(EXTENSION_TYPE_NAME_KEY.to_owned(), UUID.to_owned());
        }
        _ => {}
    }
    field
}

/// The name and the cells of a pandas index that is only a range, and so is stored as no column.
pub(super) fn range_index(
    footer: &ArrowReaderMetadata,
    rows: usize,
    wanted: Range<usize>,
) -> Option<(String, Column)> {
    let pandas: serde_json::Value = serde_json::from_str(value(footer, "pandas")?).ok()?;
    let index = &pandas["index_columns"][0];
    let [start, stop, step] = ["start", "stop", "step"].map(|key| index[key].as_f64());
    let (name, start, step) = (index["name"].as_str()?, start?, step?);
    // A part of a table may carry the range of the whole.
    let is_whole = ((stop? - start) / step).ceil() == rows as f64;
    let cells = wanted.map(|row| start + step * row as f64);
    is_whole.then(|| (name.to_owned(), Column::numbers(cells)))
}

fn value<'a>(footer: &'a ArrowReaderMetadata, key: &str) -> Option<&'a str> {
    let pairs = footer.metadata().file_metadata().key_value_metadata()?;
    pairs.iter().find(|pair| pair.key == key)?.value.as_deref()
}
