//! The rules by which the table lists dates. They only shorten it, and say nothing of the law.
//!
//! | rule | dates |
//! |---|---|
//! | `20171031` | that day |
//! | `1225:1970-2060` | 25 December in those years |
//! | `easter-2:1970-2060` | two days before each date of a movable feast |
//! | `1227=Mon:1970-2060` | 27 December if it is a Monday |
//! | `1122>Thu:1970-2060` | the first Thursday from 22 November on |

use std::ops::RangeInclusive;

use jiff::ToSpan;
use jiff::civil::{Date, Weekday};

use crate::table::{TABLE, parse_years};

const WEEKDAYS: [&str; 7] = ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"];

/// The dates of a rule that lie in `wanted`; `None` if it is malformed.
pub(crate) fn dates(rule: &str, wanted: &RangeInclusive<Date>) -> Option<Vec<Date>> {
    let Some((rule, years)) = rule.split_once(':') else {
        return Some(Vec::from_iter(Some(parse_date(rule)?).filter(|date| wanted.contains(date))));
    };
    let years = parse_years(years)?;
    let years = wanted.start().year().max(*years.start())..=wanted.end().year().min(*years.end());
    if years.is_empty() {
        return Some(Vec::new());
    }
    let (rule, condition) = rule.split_at(rule.find(['=', '>']).unwrap_or(rule.len()));
    let (anchor, offset) = rule.split_at(rule.find(['+', '-']).unwrap_or(rule.len()));
    let offset: i32 = if offset.is_empty() { 0 } else { offset.parse().ok()? };
    let weekday = if condition.is_empty() { None } else { Some(parse_weekday(&condition[1..])?) };

    let mut dates = Vec::new();
    // An offset or a weekday may carry a date into the next year or the last.
    for anchor in anchors(anchor, years.start() - 1..=years.end() + 1)? {
        let date = anchor + offset.days();
        let wait = weekday.map_or(0, |weekday| date.weekday().until(weekday));
        if wait == 0 || condition.starts_with('>') {
            dates.push(date + wait.days());
        }
    }
    dates.retain(|date| years.contains(&date.year()) && wanted.contains(date));
    Some(dates)
}

/// The dates in these years of a feast, or of a day written `MMDD`.
fn anchors(anchor: &str, years: RangeInclusive<i16>) -> Option<Vec<Date>> {
    let Some(feast) = TABLE.feasts.get(anchor) else {
        return years.map(|year| in_year(year, anchor)).collect();
    };
    let dates: Vec<Date> = feast.split(' ').map(parse_date).collect::<Option<_>>()?;
    Some(dates.into_iter().filter(|date| years.contains(&date.year())).collect())
}

fn parse_date(text: &str) -> Option<Date> {
    let (year, day) = text.split_at_checked(4)?;
    in_year(year.parse().ok()?, day)
}

fn in_year(year: i16, month_and_day: &str) -> Option<Date> {
    let (month, day) = month_and_day.split_at_checked(2)?;
    Date::new(year, month.parse().ok()?, day.parse().ok()?).ok()
}

fn parse_weekday(name: &str) -> Option<Weekday> {
    let mut named = WEEKDAYS.into_iter().zip(Weekday::Monday.cycle_forward());
    named.find_map(|(own, weekday)| (own == name).then_some(weekday))
}
