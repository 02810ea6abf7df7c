//! One column of a frame, from its Arrow arrays.

use arrow_array::cast::AsArray;
use arrow_array::types::{
    ArrowPrimitiveType, Date32Type, Date64Type, Decimal128Type, Float16Type, Float32Type,
    Float64Type, TimestampMicrosecondType, TimestampMillisecondType, TimestampNanosecondType,
    TimestampSecondType,
};
use arrow_array::{Array, ArrayRef, downcast_integer, downcast_integer_array};
use arrow_schema::{DataType, TimeUnit};
use jiff::Timestamp;
use jiff::fmt::temporal::DateTimeParser;
use lagwise_core::Zone;

use crate::error::quoted;
use crate::frame::TextBuilder;
use crate::frame::times::{DAY, Kind, MISSING, SECOND};
use crate::{Column, Error, ErrorKind, Place, Result, Text, Times};

/// Whether a column of this type can be read.
pub(super) fn is_readable(kind: &DataType) -> bool {
    use DataType::{Boolean, Date32, Date64, Decimal128, Dictionary, Null};
    match kind {
        Null | Boolean | Date32 | Date64 | DataType::Timestamp(..) | Decimal128(..) => true,
        Dictionary(_, values) => values.is_string() || values.is_integer(),
        _ => kind.is_string() || kind.is_integer() || kind.is_floating(),
    }
}

/// The column that arrays of a [readable](is_readable) type make together.
pub(super) fn column(kind: &DataType, arrays: &[ArrayRef]) -> Result<Column> {
    Ok(match kind {
        DataType::Null => vec![f64::NAN; arrays.iter().map(Array::len).sum()].into(),
        DataType::Boolean => {
            let cells = arrays.iter().flat_map(|array| array.as_boolean());
            cells.map(|cell| cell.map_or(f64::NAN, f64::from)).collect::<Vec<_>>().into()
        }
        DataType::Float16 => convert::<Float16Type, _>(arrays, f64::NAN, f64::from).into(),
        DataType::Float32 => convert::<Float32Type, _>(arrays, f64::NAN, f64::from).into(),
        DataType::Float64 => convert::<Float64Type, _>(arrays, f64::NAN, f64::from).into(),
        DataType::Decimal128(_, scale) => {
            let scale = 10f64.powi((*scale).into());
            convert::<Decimal128Type, _>(arrays, f64::NAN, |digits| digits as f64 / scale).into()
        }
        DataType::Date32 => times(
            convert::<Date32Type, _>(arrays, MISSING, |days| scaled(days.into(), DAY)),
            Kind::Date,
            None,
        )?,
        DataType::Date64 => times(
            convert::<Date64Type, _>(arrays, MISSING, |ms| scaled(ms, 1000)),
            Kind::Date,
            None,
        )?,
        DataType::Timestamp(unit, zone) => {
            let values = match unit {
                TimeUnit::Second => convert::<TimestampSecondType, _>(arrays, MISSING, |seconds| {
                    scaled(seconds, SECOND)
                }),
                TimeUnit::Millisecond => {
                    convert::<TimestampMillisecondType, _>(arrays, MISSING, |ms| scaled(ms, 1000))
                }
                TimeUnit::Microsecond => {
                    convert::<TimestampMicrosecondType, _>(arrays, MISSING, |us| us)
                }
                TimeUnit::Nanosecond => {
                    convert::<TimestampNanosecondType, _>(arrays, MISSING, |ns| ns.div_euclid(1000))
                }
            };
            times(values, Kind::Local, zone.as_deref().filter(|zone| !zone.is_empty()))?
        }
        _ if kind.is_integer() => {
            macro_rules! as_floats {
                ($integer:ty) => {
                    convert::<$integer, _>(arrays, f64::NAN, |cell| cell as f64)
                };
            }
            let numbers = downcast_integer! { kind => (as_floats), _ => Vec::new() };
            // Large ids would lose their last digits as floats.
            let are_exact =
                !numbers.iter().any(|number| number.abs() >= (1u64 << f64::MANTISSA_DIGITS) as f64);
            if are_exact { numbers.into() } else { text(arrays).into() }
        }
        _ => text(arrays).into(),
    })
}

fn convert<T: ArrowPrimitiveType, V: Copy>(
    arrays: &[ArrayRef],
    null: V,
    convert: impl Fn(T::Native) -> V,
) -> Vec<V> {
    let mut values = Vec::with_capacity(arrays.iter().map(Array::len).sum());
    for array in arrays {
        let array = array.as_primitive::<T>();
        match array.null_count() {
            0 => values.extend(array.values().iter().copied().map(&convert)),
            _ => values.extend(array.iter().map(|cell| cell.map_or(null, &convert))),
        }
    }
    values
}

/// A product, or a time out of range if it overflows.
fn scaled(count: i64, microseconds: i64) -> i64 {
    count.checked_mul(microseconds).unwrap_or(i64::MAX)
}

fn times(values: Vec<i64>, kind: Kind, zone: Option<&str>) -> Result<Column> {
    let range = Timestamp::MIN.as_microsecond()..=Timestamp::MAX.as_microsecond();
    if let Some(row) = values.iter().position(|value| *value != MISSING && !range.contains(value)) {
        let cause = "the time is outside the years -9999 to 9999";
        return Err(Error::new(ErrorKind::Value, cause).at(Place::Row(row + 1)));
    }
    let mut times = Times { kind, values, ..Times::default() };
    if let Some(name) = zone {
        let unknown = |_| {
            Error::new(ErrorKind::Column, format!("its time zone {} is not known", quoted(name)))
        };
        let zone = DateTimeParser::new().parse_time_zone(name).map_err(unknown)?;
        let is_named = zone.iana_name().is_some();
        let zone = Zone::Named(zone);
        (times.kind, times.offsets) = (Kind::Instant, vec![0; times.values.len()]);
        times.move_to(&zone);
        times.zone = is_named.then_some(zone);
    }
    Ok(times.into())
}

fn each_integer(array: &dyn Array, mut visit: impl FnMut(Option<i128>)) {
    downcast_integer_array!(array => array.iter().for_each(|cell| visit(cell.map(i128::from))), _ => {})
}

fn text(arrays: &[ArrayRef]) -> Text {
    let mut builder = TextBuilder::default();
    for array in arrays {
        let mut push = |cell: Option<&str>| builder.push(cell.unwrap_or_default());
        match array.data_type() {
            DataType::Utf8 => array.as_string::<i32>().iter().for_each(push),
            DataType::LargeUtf8 => array.as_string::<i64>().iter().for_each(push),
            DataType::Utf8View => array.as_string_view().iter().for_each(push),
            DataType::Dictionary(..) => {
                let dictionary = array.as_any_dictionary();
                let values = text(std::slice::from_ref(dictionary.values()));
                each_integer(dictionary.keys(), |key| {
                    push(key.map(|key| values.get(key as usize)))
                });
            }
            _ => each_integer(array, |cell| push(cell.map(|cell| cell.to_string()).as_deref())),
        }
    }
    builder.finish()
}
