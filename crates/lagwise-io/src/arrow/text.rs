//! Arrow arrays that are read as text.

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef};
use arrow_schema::{DataType, Field};

use super::read::each_integer;
use crate::Text;
use crate::frame::TextBuilder;
use crate::frame::times::{DAY, MISSING, wall_at};

/// The name of Arrow's extension type for UUIDs.
pub(crate) const UUID: &str = "arrow.uuid";

/// Strings, bytes or whole numbers.
pub(super) fn read(field: &Field, arrays: &[ArrayRef]) -> Text {
    let is_uuid = field.extension_type_name() == Some(UUID);
    let mut builder = TextBuilder::default();
    for array in arrays {
        let mut push = |cell: Option<&str>| builder.push(cell.unwrap_or_default());
        let mut push_bytes =
            |cell: Option<&[u8]>| match cell.map(|bytes| (bytes, str::from_utf8(bytes))) {
                Some((bytes, _)) if is_uuid && bytes.len() == 16 => {
                    let groups = [0..4, 4..6, 6..8, 8..10, 10..16].map(|group| hex(&bytes[group]));
                    push(Some(&groups.join("-")));
                }
                Some((_, Ok(text))) if !text.contains(char::is_control) => push(Some(text)),
                Some((bytes, _)) => push(Some(&format!("0x{}", hex(bytes)))),
                None => push(None),
            };
        match array.data_type() {
            DataType::Binary => array.as_binary::<i32>().iter().for_each(push_bytes),
            DataType::LargeBinary => array.as_binary::<i64>().iter().for_each(push_bytes),
            DataType::BinaryView => array.as_binary_view().iter().for_each(push_bytes),
            DataType::FixedSizeBinary(_) => {
                array.as_fixed_size_binary().iter().for_each(&mut push_bytes);
            }
            DataType::Utf8 => array.as_string::<i32>().iter().for_each(push),
            DataType::LargeUtf8 => array.as_string::<i64>().iter().for_each(push),
            DataType::Utf8View => array.as_string_view().iter().for_each(push),
            _ => each_integer(array, |cell| push(cell.map(|cell| cell.to_string()).as_deref())),
        }
    }
    builder.finish()
}

fn hex(bytes: &[u8]) -> String {
    let digits = bytes.iter().flat_map(|byte| [byte >> 4, byte & 15]);
    digits.filter_map(|digit| char::from_digit(digit.into(), 16)).collect()
}

/// Microseconds since midnight, as times of day.
pub(super) fn times_of_day(values: &[i64]) -> Text {
    let spell = |&value: &i64| match value {
        MISSING => String::new(),
        DAY => "24:00:00".into(),
        _ => wall_at(value).unwrap_or_default().time().to_string(),
    };
    values.iter().map(spell).collect()
}
