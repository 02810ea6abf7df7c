//! One column of a frame, from its Arrow arrays.

use std::fmt::Write;

use arrow_array::cast::AsArray;
use arrow_array::types::{
    ArrowPrimitiveType, Date32Type, Date64Type, Decimal32Type, Decimal64Type, Decimal128Type,
    Decimal256Type, DecimalType, Float16Type, Float32Type, Float64Type, Int32Type, Int64Type,
};
use arrow_array::{
    Array, ArrayRef, downcast_integer, downcast_integer_array, downcast_run_array, make_array,
};
use arrow_schema::{DataType, Field, TimeUnit};
use lagwise_core::Zone;

use super::{period, text};
use crate::csv::Want;
use crate::error::{quoted, unreadable};
use crate::frame::times::{DAY, Kind, MISSING, SECOND};
use crate::frame::{INEXACT, TextBuilder};
use crate::{Column, Error, ErrorKind, Result, Times};

/// Whether a column of this type can be read: all can that hold one plain value a row.
pub(crate) fn is_readable(kind: &DataType) -> bool {
    match kind {
        DataType::Dictionary(_, values) => is_readable(values),
        DataType::RunEndEncoded(_, values) => is_readable(values.data_type()),
        _ => !kind.is_nested() && !matches!(kind, DataType::Interval(_)),
    }
}

/// The column that the arrays of a [readable](is_readable) field make together.
pub(super) fn column(field: &Field, arrays: &[ArrayRef]) -> Result<Column> {
    use DataType::{Decimal32, Decimal64, Decimal128, Decimal256};
    let kind = arrays.first().map_or(field.data_type(), Array::data_type);
    Ok(match kind {
        DataType::Null => vec![f64::NAN; arrays.iter().map(Array::len).sum()].into(),
        DataType::Boolean => Column::numbers(arrays.iter().flat_map(|array| array.as_boolean())),
        DataType::Float16 => convert::<Float16Type, _>(arrays, f64::NAN, f64::from).into(),
        DataType::Float32 => convert::<Float32Type, _>(arrays, f64::NAN, f64::from).into(),
        DataType::Float64 => convert::<Float64Type, _>(arrays, f64::NAN, f64::from).into(),
        Decimal32(_, scale) => {
            decimals::<Decimal32Type>(arrays, *scale, |digits| Some(digits.into()))
        }
        Decimal64(_, scale) => {
            decimals::<Decimal64Type>(arrays, *scale, |digits| Some(digits.into()))
        }
        Decimal128(_, scale) => decimals::<Decimal128Type>(arrays, *scale, Some),
        Decimal256(_, scale) => {
            decimals::<Decimal256Type>(arrays, *scale, |digits| digits.to_i128())
        }
        DataType::Date32 => {
            let days = convert::<Date32Type, _>(arrays, MISSING, |days| scaled(days.into(), DAY));
            Times { kind: Kind::Date, values: days, ..Times::default() }.into()
        }
        DataType::Date64 => {
            let days = convert::<Date64Type, _>(arrays, MISSING, |ms| scaled(ms, 1000));
            Times { kind: Kind::Date, values: days, ..Times::default() }.into()
        }
        DataType::Timestamp(unit, zone) => {
            timestamps(microseconds(arrays, *unit)?, zone.as_deref())?
        }
        DataType::Time32(unit) | DataType::Time64(unit) => {
            text::times_of_day(&microseconds(arrays, *unit)?).into()
        }
        DataType::Duration(unit) => {
            let seconds = |span: i64| (span != MISSING).then(|| span as f64 / SECOND as f64);
            Column::numbers(microseconds(arrays, *unit)?.into_iter().map(seconds))
        }
        DataType::Dictionary(..) | DataType::RunEndEncoded(..) => {
            Column::concat(arrays.iter().map(|array| decoded(field, array)).collect::<Result<_>>()?)
        }
        DataType::Int64 if field.extension_type_name() == Some(period::NAME) => {
            period::starts(field, arrays)?.into()
        }
        _ if kind.is_integer() => {
            macro_rules! as_floats {
                ($integer:ty) => {
                    convert::<$integer, _>(arrays, f64::NAN, |cell| cell as f64)
                };
            }
            let numbers = downcast_integer! { kind => (as_floats), _ => Vec::new() };
            let is_inexact = numbers.iter().any(|number| number.abs() >= INEXACT);
            if is_inexact { text::read(field, arrays).into() } else { numbers.into() }
        }
        _ => text::read(field, arrays).into(),
    })
}

/// Plain integers that are wanted as ids or as times, which so need not pass through floats.
pub(super) fn integers(field: &Field, arrays: &[ArrayRef], want: Want) -> Option<Column> {
    fn read<T: ArrowPrimitiveType<Native: Into<i64>>>(arrays: &[ArrayRef], want: Want) -> Column {
        if want == Want::Times {
            let values = convert::<T, _>(arrays, MISSING, Into::into);
            return Times { kind: Kind::Step, values, ..Times::default() }.into();
        }
        let (mut ids, mut digits) = (TextBuilder::default(), String::new());
        for run in arrays
            .iter()
            .flat_map(|array| array.as_primitive::<T>().values().chunk_by(PartialEq::eq))
        {
            digits.clear();
            write!(digits, "{}", run[0].into()).expect("a string takes any text");
            ids.push_run(&digits, run.len());
        }
        ids.finish().into()
    }
    let is_plain =
        field.extension_type_name().is_none() && arrays.iter().all(|array| array.null_count() == 0);
    match (field.data_type(), want) {
        (DataType::Int32, Want::Text | Want::Times) if is_plain => {
            Some(read::<Int32Type>(arrays, want))
        }
        (DataType::Int64, Want::Text | Want::Times) if is_plain => {
            Some(read::<Int64Type>(arrays, want))
        }
        _ => None,
    }
}

pub(super) fn convert<T: ArrowPrimitiveType, V: Copy>(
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

pub(super) fn each_integer(array: &dyn Array, mut visit: impl FnMut(Option<i128>)) {
    downcast_integer_array!(array => array.iter().for_each(|cell| visit(cell.map(i128::from))), _ => {})
}

/// A product, or a time out of range if it overflows.
pub(super) fn scaled(count: i64, microseconds: i64) -> i64 {
    count.checked_mul(microseconds).unwrap_or(i64::MAX)
}

/// The floats nearest to some decimals, as their text would give, or that text if they are long ids.
fn decimals<T: DecimalType>(
    arrays: &[ArrayRef],
    scale: i8,
    narrow: impl Fn(T::Native) -> Option<i128>,
) -> Column {
    /// The highest power of ten that a float holds exactly.
    const EXACT_SCALE: i8 = 22;
    let divisor = (0..scale).fold(1.0, |power, _| power * 10.0);
    let nearest = |digits: T::Native| match narrow(digits).map(|digits| digits as f64) {
        Some(whole) if whole.abs() < INEXACT && (0..=EXACT_SCALE).contains(&scale) => {
            whole / divisor
        }
        _ => fast_float2::parse(format!("{digits:?}e{}", -i32::from(scale))).unwrap_or(f64::NAN),
    };
    let numbers = convert::<T, _>(arrays, f64::NAN, nearest);
    if !numbers.iter().any(|number| number.abs() >= INEXACT) {
        return numbers.into();
    }
    let whole = |digits: T::Native| {
        let (digits, zeros) = (format!("{digits:?}"), "0".repeat(scale.unsigned_abs().into()));
        match scale {
            _ if digits == "0" => Some(digits),
            ..0 => Some(digits + &zeros),
            _ => digits.strip_suffix(&zeros).map(str::to_owned),
        }
    };
    let cells = arrays.iter().flat_map(|array| array.as_primitive::<T>());
    let cells = cells.map(|cell| cell.map_or(Some(String::new()), whole));
    cells.collect::<Option<_>>().map_or(Column::Numbers(numbers), Column::Text)
}

/// The counts of some arrays of times or durations, in microseconds.
fn microseconds(arrays: &[ArrayRef], unit: TimeUnit) -> Result<Vec<i64>> {
    let mut values = Vec::with_capacity(arrays.iter().map(Array::len).sum());
    for array in arrays {
        let is_narrow = matches!(array.data_type(), DataType::Time32(_));
        let plain = if is_narrow { DataType::Int32 } else { DataType::Int64 };
        let counts = array.to_data().into_builder().data_type(plain).build().map_err(unreadable)?;
        each_integer(&make_array(counts), |count| {
            values.push(count.map_or(MISSING, |count| match (count as i64, unit) {
                (seconds, TimeUnit::Second) => scaled(seconds, SECOND),
                (milliseconds, TimeUnit::Millisecond) => scaled(milliseconds, 1000),
                (microseconds, TimeUnit::Microsecond) => microseconds,
                (nanoseconds, TimeUnit::Nanosecond) => nanoseconds.div_euclid(1000),
            }));
        });
    }
    Ok(values)
}

fn timestamps(values: Vec<i64>, zone: Option<&str>) -> Result<Column> {
    let mut times = Times { kind: Kind::Local, values, ..Times::default() };
    if let Some(name) = zone.filter(|name| !name.is_empty()) {
        let zone = Zone::named(name).map_err(|_| {
            Error::new(ErrorKind::Column, format!("its time zone {} is not known", quoted(name)))
        })?;
        (times.kind, times.offsets) = (Kind::Instant, vec![0; times.values.len()]);
        times.move_to(&zone);
        let has_name = matches!(&zone, Zone::Named(zone) if zone.iana_name().is_some());
        times.zone = has_name.then_some(zone);
    }
    Ok(times.into())
}

/// The cells of an array that stores each distinct or repeated value once.
fn decoded(field: &Field, array: &ArrayRef) -> Result<Column> {
    let mut rows = Vec::with_capacity(array.len());
    let Some(dictionary) = array.as_any_dictionary_opt() else {
        let (runs, values) = (array.as_ref(), array.as_any_ree().values());
        downcast_run_array!(runs => rows.extend((0..runs.len()).map(|row| runs.get_physical_index(row))), _ => {});
        return Ok(column(field, std::slice::from_ref(values))?.select(&rows));
    };
    each_integer(dictionary.keys(), |key| rows.push(key.map_or(usize::MAX, |key| key as usize)));
    let values = std::slice::from_ref(dictionary.values());
    // Whole numbers in a dictionary are categories.
    let values = match values[0].data_type().is_integer() {
        true => text::read(field, values).into(),
        false => column(field, values)?,
    };
    Ok(values.select(&rows))
}
