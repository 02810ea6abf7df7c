//! pandas' periods, which are stored as counts since 1970.

use arrow_array::ArrayRef;
use arrow_array::types::Int64Type;
use arrow_schema::Field;

use super::read::{convert, scaled};
use crate::cell::time::day;
use crate::error::quoted;
use crate::frame::times::{DAY, Kind, MISSING, SECOND, microseconds};
use crate::{Error, ErrorKind, Result, Times};

/// The name of their extension type.
pub(super) const NAME: &str = "pandas.period";

const MONTHS: [&str; 12] =
    ["JAN", "FEB", "MAR", "APR", "MAY", "JUN", "JUL", "AUG", "SEP", "OCT", "NOV", "DEC"];
const WEEKDAYS: [&str; 7] = ["SUN", "MON", "TUE", "WED", "THU", "FRI", "SAT"];
/// 1970 began on a Thursday, so many days after a Monday.
const THURSDAY: i64 = 3;

/// The time at which each period begins.
pub(super) fn starts(field: &Field, arrays: &[ArrayRef]) -> Result<Times> {
    let metadata = field.extension_type_metadata().unwrap_or_default();
    let metadata: serde_json::Value = serde_json::from_str(metadata).unwrap_or_default();
    let frequency = metadata["freq"].as_str().unwrap_or_default();
    // A multiple such as `15min` still counts single minutes.
    let unit = frequency.trim_start_matches(|sign: char| sign.is_ascii_digit());
    let (unit, end) = unit.split_once('-').unwrap_or((unit, ""));
    let rank = |names: &[&str]| names.iter().position(|name| *name == end).map(|at| at as i64);
    // A fiscal year or quarter is numbered by the year in which that fiscal year ends.
    let (early, weekday) =
        (rank(&MONTHS).map_or(0, |month| 11 - month), rank(&WEEKDAYS).unwrap_or(0));
    let months = |length: i64| {
        move |count: i64| {
            let month = scaled(count, length).saturating_sub(early);
            let first = day(1970 + month.div_euclid(12), month.rem_euclid(12) + 1, 1);
            first.map_or(i64::MAX, |first| microseconds(first.into()))
        }
    };
    let days = |day: i128| scaled(day.try_into().unwrap_or(i64::MAX), DAY);
    let (kind, start): (Kind, &dyn Fn(i64) -> i64) = match unit {
        "Y" | "A" | "YE" => (Kind::Date, &months(12)),
        "Q" | "QE" => (Kind::Date, &months(3)),
        "M" | "ME" => (Kind::Date, &months(1)),
        "W" => (Kind::Date, &|count| {
            days(7 * (i128::from(count) - 1) + i128::from(weekday - THURSDAY))
        }),
        "B" => (Kind::Date, &|count| {
            let count = i128::from(count) + i128::from(THURSDAY);
            days(7 * count.div_euclid(5) + count.rem_euclid(5) - i128::from(THURSDAY))
        }),
        "D" => (Kind::Date, &|count| scaled(count, DAY)),
        "h" | "H" => (Kind::Local, &|count| scaled(count, 3600 * SECOND)),
        "min" | "T" => (Kind::Local, &|count| scaled(count, 60 * SECOND)),
        "s" | "S" => (Kind::Local, &|count| scaled(count, SECOND)),
        "ms" | "L" => (Kind::Local, &|count| scaled(count, 1000)),
        "us" | "U" => (Kind::Local, &|count| count),
        "ns" | "N" => (Kind::Local, &|count| count.div_euclid(1000)),
        _ => {
            let cause = format!("its periods have the unknown frequency {}", quoted(frequency));
            return Err(Error::new(ErrorKind::Column, cause));
        }
    };
    Ok(Times { kind, values: convert::<Int64Type, _>(arrays, MISSING, start), ..Times::default() })
}
