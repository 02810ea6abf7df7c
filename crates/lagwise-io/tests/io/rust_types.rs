//! Times and numbers as Rust programs hold them.

use lagwise_core::jiff::civil::date;
use lagwise_core::jiff::{Timestamp, ToSpan};
use lagwise_core::{Clock, NewSeries, Time, TimeLike};
use lagwise_io::{Column, Frame, read_panel};

use crate::*;

/// The time of the fourth hour of a series with this start.
fn three_hours_after(start: impl TimeLike) -> String {
    let panel = Panel::new(Clock::hourly(), [NewSeries::new("y", start, [1.0])]).unwrap();
    panel.clock().label(panel.series(0).tick(3))
}

#[test]
fn an_instant_gives_its_zone_to_the_clock() {
    let midnight = date(2024, 3, 31).in_tz("Europe/Oslo").unwrap();
    assert_eq!(three_hours_after(&midnight), "2024-03-31T04:00:00+02:00");
    assert_eq!(three_hours_after(midnight.timestamp()), "2024-03-31T02:00:00+00:00");

    let starts = [midnight.clone(), midnight.in_tz("Asia/Tokyo").unwrap()];
    let series = ["a", "b"].into_iter().zip(starts).map(|(id, at)| NewSeries::new(id, at, [1.0]));
    let in_utc = ["a", "b"].map(|id| format!("{id} 2024-03-30T23:00:00+00:00 [1.0]"));
    assert_eq!(histories(&Panel::new(Clock::hourly(), series).unwrap()), in_utc);

    let hours = Column::times([midnight.clone(), &midnight + 1.hour()]).unwrap();
    let table = Frame::new([("time", hours), ("y", Column::numbers([1, 2]))]).unwrap();
    assert_eq!(read_panel(table).unwrap().clock().to_string(), "every hour in Europe/Oslo");
}

#[test]
fn columns_take_integers_and_options_and_keep_long_ids() {
    let id = 1_234_567_890_123_456_789_i64;
    let table = Frame::new([
        ("id", Column::numbers([id, id, id, id + 1])),
        ("time", Column::numbers([1_usize, 2, 3, 1].iter())),
        ("y", Column::numbers([Some(1.5), None, Some(3.0), Some(4.0)])),
    ]);
    let right = [format!("{id} 1 [1.5, NaN, 3.0]"), format!("{} 1 [4.0]", id + 1)];
    assert_eq!(histories(&read_panel(table.unwrap()).unwrap()), right);
}

#[test]
fn the_times_of_chrono_and_time_convert() {
    let right = ["1969-12-31", "1969-12-31T23:30:00.25", "1969-12-31T23:30:00.25-03:00"];
    let day = chrono::NaiveDate::from_ymd_opt(1969, 12, 31).unwrap();
    let local = day.and_hms_milli_opt(23, 30, 0, 250).unwrap();
    let zoned = local.and_local_timezone(chrono::FixedOffset::west_opt(10_800).unwrap()).unwrap();
    assert_eq!([Time::from(day), local.into(), zoned.into()].map(|time| time.to_string()), right);
    assert_eq!(three_hours_after(zoned), "1970-01-01T02:30:00.25-03:00");
    assert_eq!(Time::from(chrono::DateTime::<chrono::Utc>::MAX_UTC), Timestamp::MAX.into());

    let day = time::Date::from_ordinal_date(1969, 365).unwrap();
    let local = day.with_hms_milli(23, 30, 0, 250).unwrap();
    let zoned = local.assume_offset(time::UtcOffset::from_hms(-3, 0, 0).unwrap());
    assert_eq!([Time::from(day), local.into(), zoned.into()].map(|time| time.to_string()), right);
    assert_eq!(three_hours_after(zoned.to_utc()), "1970-01-01T05:30:00.25+00:00");
}
