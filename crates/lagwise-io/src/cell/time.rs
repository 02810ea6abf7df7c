//! Times as programs, spreadsheets and statistical offices write them.

use std::fmt;

use jiff::civil::{self, Date, ISOWeekDate, Weekday};
use jiff::fmt::temporal::Pieces;
use jiff::tz::Offset;
use lagwise_core::Time;
use serde::{Deserialize, Serialize};

/// The order of the parts of a date such as `03/04/2024`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum DateOrder {
    /// Day, month, year.
    DayFirst,
    /// Month, day, year.
    MonthFirst,
    /// Year, month, day, where the year has two digits.
    YearFirst,
}

impl fmt::Display for DateOrder {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::DayFirst => "day-first",
            Self::MonthFirst => "month-first",
            Self::YearFirst => "year-first",
        })
    }
}

/// A whole number, or a date or time in ISO 8601.
#[inline]
pub(crate) fn parse_plain(cell: &str) -> Option<Time> {
    if let Ok(step) = cell.strip_suffix(".0").unwrap_or(cell).parse() {
        return Some(Time::Step(step));
    }
    let pieces = Pieces::parse(cell).ok()?;
    let Some(time) = pieces.time() else { return Some(Time::Date(pieces.date())) };
    let wall = pieces.date().to_datetime(time);
    Some(match pieces.to_numeric_offset() {
        Some(offset) => Time::Instant(offset.to_timestamp(wall).ok()?, offset),
        None => Time::Local(wall),
    })
}

/// Any time. A month, quarter or week stands for its first day.
pub(crate) fn parse(cell: &str, order: DateOrder) -> Option<Time> {
    let cell = cell.trim();
    parse_plain(cell).or_else(|| {
        let cell = cell.to_ascii_lowercase();
        let Some(colon) = cell.find(':') else { return date(&cell, order).map(Time::Date) };
        let day = cell[..colon].trim_end_matches(|sign: char| sign.is_ascii_digit());
        at_time_of_day(date(day, order)?, &cell[day.len()..])
    })
}

/// Whether a cell is a date or a time of some day, in any order of parts.
pub(crate) fn is_date(cell: &str) -> bool {
    let reads = |order| parse(cell, order).is_some_and(|time| time.wall().is_some());
    // The end of time, as warehouses write it, is past the last instant that can be held.
    reads(DateOrder::DayFirst) || reads(DateOrder::MonthFirst) || cell.starts_with("9999-12-31")
}

/// Whether a cell is a time of day with no date.
pub(crate) fn is_time_of_day(cell: &str) -> bool {
    at_time_of_day(Date::ZERO, &cell.to_ascii_lowercase()).is_some()
}

/// The year that two digits stand for. The turn of the century is POSIX's.
pub(crate) fn full_year(digits: i64) -> i64 {
    digits + if digits < 69 { 2000 } else { 1900 }
}

/// The first day of a quarter.
pub(crate) fn quarter(year: i64, quarter: i64) -> Option<Date> {
    day(year, quarter * 3 - 2, 1)
}

/// A day of an ISO week, with Monday as 1.
pub(crate) fn week(year: i64, week: i64, weekday: i64) -> Option<Date> {
    let weekday = Weekday::from_monday_one_offset(weekday.try_into().ok()?).ok()?;
    Some(ISOWeekDate::new(year.try_into().ok()?, week.try_into().ok()?, weekday).ok()?.date())
}

/// The day with these numbers, if there is one.
pub(crate) fn day(year: i64, month: i64, day: i64) -> Option<Date> {
    Date::new(year.try_into().ok()?, month.try_into().ok()?, day.try_into().ok()?).ok()
}

#[derive(Clone, Copy)]
enum Part<'a> {
    /// Four digits.
    Year(i64),
    /// One or two digits, and how many.
    Small(i64, usize),
    MonthName(i64),
    Word(&'a str),
}

fn parts(text: &str) -> Option<Vec<Part<'_>>> {
    const MONTHS: &str =
        "january february march april may june july august september october november december";
    const WEEKDAYS: &str = "monday tuesday wednesday thursday friday saturday sunday";
    let among = |names: &str, word: &str| {
        names.split(' ').position(|name| word.len() >= 3 && name.starts_with(word))
    };
    let class = |byte: &u8| (byte.is_ascii_digit(), byte.is_ascii_alphabetic());
    let runs = text.as_bytes().chunk_by(|left, right| class(left) == class(right));
    runs.filter(|run| run[0].is_ascii_alphanumeric())
        .filter_map(|run| str::from_utf8(run).ok())
        .filter(|run| {
            !["t", "st", "nd", "rd", "th"].contains(run) && among(WEEKDAYS, run).is_none()
        })
        .map(|run| match (run.parse(), run.len(), among(MONTHS, run)) {
            (Ok(number), 4, _) => Some(Part::Year(number)),
            (Ok(number), digits @ ..=2, _) => Some(Part::Small(number, digits)),
            (Ok(_), ..) => None,
            (_, _, Some(month)) => Some(Part::MonthName(month as i64 + 1)),
            _ => Some(Part::Word(run)),
        })
        .collect()
}

fn date(text: &str, order: DateOrder) -> Option<Date> {
    use Part::{MonthName, Small, Word, Year};
    let year = |part| match part {
        Year(year) => Some(year),
        Small(year, 2) => Some(full_year(year)),
        _ => None,
    };
    match parts(text)?[..] {
        [Year(year), Small(month, _) | MonthName(month), Small(date, _)] => day(year, month, date),
        [first @ Small(left, _), Small(middle, _), last] => match (order, last) {
            (DateOrder::DayFirst, _) => day(year(last)?, middle, left),
            (DateOrder::MonthFirst, _) => day(year(last)?, left, middle),
            (DateOrder::YearFirst, Small(date, _)) => day(year(first)?, middle, date),
            (DateOrder::YearFirst, _) => None,
        },
        [Small(date, _), MonthName(month), last] | [MonthName(month), Small(date, _), last] => {
            day(year(last)?, month, date)
        }
        // With a point, such as 2024.5, it may be a fraction of a year.
        [Year(_), Small(..)] | [Small(..), Year(_)] if text.contains(['.', ',']) => None,
        [Year(year), Small(month, _) | MonthName(month)]
        | [Year(year), Word("m"), Small(month, _)]
        | [Small(month, _), Year(year)] => day(year, month, 1),
        [MonthName(month), last] => day(year(last)?, month, 1),
        [part, Word("q"), Small(number, _)] | [Word("q"), Small(number, _), part] => {
            quarter(year(part)?, number)
        }
        [Year(year), Word("w"), Small(number, _)] => week(year, number, 1),
        [Year(year), Word("w"), Small(number, _), Small(weekday, _)] => week(year, number, weekday),
        _ => None,
    }
}

/// A day at a time such as `9:30`, `9:30:15 pm`, `24:00` or `09:30 +0100`, in lower case.
fn at_time_of_day(date: Date, text: &str) -> Option<Time> {
    let is_clock = |sign: char| sign.is_ascii_digit() || ":.,".contains(sign);
    let (clock, suffix) = text.split_at(text.find(|sign| !is_clock(sign)).unwrap_or(text.len()));
    let (hour, rest) = clock.split_once(':')?;
    let (hour, suffix) = match (hour.parse::<u8>().ok()?, suffix.trim().split_at_checked(2)) {
        (hour @ 1..=12, Some(("am", suffix))) => (hour % 12, suffix),
        (hour @ 1..=12, Some(("pm", suffix))) => (hour % 12 + 12, suffix),
        (hour, _) => (hour, suffix),
    };
    let (date, hour) = if hour == 24 { (date.tomorrow().ok()?, 0) } else { (date, hour) };
    let wall = date.to_datetime(format!("{hour:02}:{rest}").parse::<civil::Time>().ok()?);
    match suffix.trim() {
        "" => Some(Time::Local(wall)),
        "utc" | "gmt" => Some(Time::Instant(Offset::UTC.to_timestamp(wall).ok()?, Offset::UTC)),
        offset if offset.starts_with(['+', '-', 'z']) => parse_plain(&format!("{wall}{offset}")),
        _ => None,
    }
}
