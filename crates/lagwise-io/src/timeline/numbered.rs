//! Whole numbers that stand for dates, such as 20240131 or 202401.

use jiff::SignedDuration;
use jiff::civil::{self, DateTime};
use lagwise_core::{Clock, Unit};

use crate::Times;
use crate::cell::time::{day, quarter, week};
use crate::frame::times::{Kind, microseconds};

type Decode = fn(i64) -> Option<DateTime>;

/// The year at the head of a number, if it is a likely one.
fn year(number: i64, scale: i64) -> Option<i64> {
    Some(number / scale).filter(|year| (1800..2300).contains(year))
}

fn date(number: i64) -> Option<DateTime> {
    Some(day(year(number, 10_000)?, number / 100 % 100, number % 100)?.into())
}

/// From `yyyymmddhhmmss`.
fn date_time(number: i64) -> Option<DateTime> {
    let [hour, minute, second] = [10_000, 100, 1].map(|scale| (number / scale % 100) as i8);
    Some(
        date(number / 1_000_000)?
            .date()
            .to_datetime(civil::Time::new(hour, minute, second, 0).ok()?),
    )
}

/// From a spreadsheet's count of days, between 1927 and 2119.
fn serial(number: i64) -> Option<DateTime> {
    let zero = civil::datetime(1899, 12, 30, 0, 0, 0, 0);
    zero.checked_add(SignedDuration::from_hours(
        (10_000..80_000).contains(&number).then(|| number * 24)?,
    ))
    .ok()
}

/// The day that a number stands for, as 20240131 and a spreadsheet's 45322 do.
pub(crate) fn numbered_date(number: i64) -> Option<civil::Date> {
    Some(date(number).or_else(|| serial(number))?.date())
}

/// Whether a number may be a year, or a month, week or day such as 202401 or 20240131.
pub(crate) fn spells_a_date(number: i64) -> bool {
    year(number, 1).is_some()
        || (year(number, 100).is_some() && (1..=53).contains(&(number % 100)))
        || date(number).is_some()
}

/// Turns whole numbers into dates if one form fits them all, and says which.
pub(super) fn to_dates(times: &mut Times, column: &str, clock: Option<&Clock>) -> Option<String> {
    let unit = clock.map(Clock::unit);
    if times.kind != Kind::Step || unit == Some(Unit::Step) {
        return None;
    }
    let column = column.to_lowercase();
    let are_weeks = unit.map_or(column.contains("week"), |unit| unit == Unit::Day);
    // Four steps in a row may well be plain steps, so quarters must pass a year's end.
    let are_quarters =
        unit.is_some() || times.values.iter().any(|value| value / 10 != times.values[0] / 10);
    // Plain steps do not fall on nothing but the first or the last days of months.
    let all_on = |day_of: fn(DateTime) -> DateTime| {
        times.values.iter().all(|&number| serial(number).is_some_and(|time| time == day_of(time)))
    };
    let are_month_edges = (all_on(DateTime::first_of_month) || all_on(DateTime::last_of_month))
        && times.values.iter().any(|&number| number != times.values[0]);
    let forms: [(&str, bool, Kind, Decode); 9] = [
        ("dates (yyyymmdd)", true, Kind::Date, date),
        ("months (yyyymm)", !are_weeks, Kind::Date, |number| {
            Some(day(year(number, 100)?, number % 100, 1)?.into())
        }),
        ("ISO weeks (yyyyww)", true, Kind::Date, |number| {
            Some(week(year(number, 100)?, number % 100, 1)?.into())
        }),
        ("quarters (yyyyq)", are_quarters, Kind::Date, |number| {
            Some(quarter(year(number, 10)?, number % 10)?.into())
        }),
        ("hours (yyyymmddhh)", true, Kind::Local, |number| date_time(number.checked_mul(10_000)?)),
        ("minutes (yyyymmddhhmm)", true, Kind::Local, |number| date_time(number.checked_mul(100)?)),
        ("seconds (yyyymmddhhmmss)", true, Kind::Local, date_time),
        ("years", matches!(unit, Some(Unit::Month { .. })), Kind::Date, |number| {
            Some(day(year(number, 1)?, 1, 1)?.into())
        }),
        (
            "a spreadsheet's serial dates",
            unit.is_some() || column.contains("date") || are_month_edges,
            Kind::Date,
            serial,
        ),
    ];
    let fits = |decode: Decode| times.values.iter().all(|&number| decode(number).is_some());
    let found = forms.into_iter().find(|&(_, applies, _, decode)| applies && fits(decode));
    let Some((name, _, kind, decode)) = found else {
        let doubt = "the times were read as steps; if they are a spreadsheet's dates, set `Reader::every` to their step, such as day or week";
        return fits(serial).then(|| doubt.into());
    };
    times.kind = kind;
    times.values.iter_mut().for_each(|number| *number = decode(*number).map_or(0, microseconds));
    Some(format!("the times were read as {name}; `Reader::every(1)` keeps them whole numbers"))
}
