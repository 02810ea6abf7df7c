//! The day that stands for a month: a fixed one, or its first or last business day.

use jiff::civil::Date;
use lagwise_core::{Clock, Unit};

/// How many weekdays holidays may move a first or last business day by.
const HOLIDAYS: usize = 2;

/// The day of the month that nearly all of several rising dates stand for, with 31 for the last.
/// The few others are then refused by name, which is clearer than a clock of days.
pub(super) fn usual_day(dates: &[Date]) -> Option<u8> {
    let count = |accept: &dyn Fn(Date) -> bool| dates.iter().filter(|&&date| accept(date)).count();
    let is_nearly_all = |count: usize| count > 1 && 10 * count >= 9 * dates.len();
    let on_day = |day: u8| count(&|date| date.day() == date.days_in_month().min(day as i8));
    let (most, fixed) = (1..=31).map(|day| (on_day(day), day)).max()?;
    // Series with different holidays put two dates in some months, but daily rows do so in all.
    let months =
        dates.chunk_by(|left, right| left.first_of_month() == right.first_of_month()).count();
    let are_business_days = |&edge: &u8| {
        4 * months > 3 * dates.len()
            && 2 * count(&|date| weekdays_from_edge(date, edge) == Some(0)) > dates.len()
            && is_nearly_all(count(&|date| is_business_edge(date, edge)))
    };
    if is_nearly_all(most) { Some(fixed) } else { [1, 31].into_iter().find(are_business_days) }
}

/// The date that the clock knows this one by: a month's first or last day for its first or last
/// business day, if the clock counts those.
pub(super) fn on_clock(date: Date, clock: &Clock) -> Date {
    match clock.unit() {
        Unit::Month { day: 1 } if is_business_edge(date, 1) => date.first_of_month(),
        Unit::Month { day: 31 } if is_business_edge(date, 31) => date.last_of_month(),
        _ => date,
    }
}

fn is_business_edge(date: Date, edge: u8) -> bool {
    weekdays_from_edge(date, edge).is_some_and(|between| between <= HOLIDAYS)
}

/// How many of a month's weekdays come before a weekday (for an `edge` of 1) or after it (for 31).
fn weekdays_from_edge(date: Date, edge: u8) -> Option<usize> {
    let monday = date.day() - date.weekday().to_monday_zero_offset();
    let is_weekday = |day: &i8| (day - monday).rem_euclid(7) < 5;
    let beyond = if edge == 1 { 1..date.day() } else { date.day() + 1..date.days_in_month() + 1 };
    is_weekday(&date.day()).then(|| beyond.filter(is_weekday).count())
}
