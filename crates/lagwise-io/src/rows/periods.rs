//! Periods of unequal length that repeat: parts of a month, and fiscal months.

use std::collections::BTreeSet;

use jiff::ToSpan;
use jiff::civil::Date;
use lagwise_core::{Clock, Unit};

use super::Rows;
use crate::timeline::distinct;

/// Enough dates for two quarters of fiscal months to repeat, or three months of halves.
const FEWEST_DATES: usize = 6;
/// A month in weeks has the most parts: the 1st, 8th, 15th and 22nd.
const MOST_PARTS: usize = 4;

impl Rows {
    /// The clock of such periods that all rows lie on, and mostly fill.
    pub(super) fn period_clock(&self) -> Option<Clock> {
        if self.clock.unit() != Unit::Day {
            return None;
        }
        let daily = self.clock.clone().with_steps(Unit::Day, 1);
        let ticks = self.ticks.values();
        let days = distinct(ticks.len(), |at| Some(ticks[at]));
        let dates: Vec<Date> =
            days.iter().filter_map(|&day| Some(daily.wall(day)?.date())).collect();
        if dates.len() < FEWEST_DATES {
            return None;
        }
        let fits = |clock: &Clock| {
            let ticks: Option<Vec<i64>> = days.iter().map(|&day| clock.open_tick(day)).collect();
            let steps = |ticks: Vec<i64>| ticks[ticks.len() - 1] - ticks[0] + 1;
            ticks.is_some_and(|ticks| 4 * days.len() as i64 >= 3 * steps(ticks))
        };
        parts_of_months(&daily, &dates).into_iter().chain(fiscal(&daily, &dates)).find(fits)
    }
}

fn parts_of_months(daily: &Clock, dates: &[Date]) -> Option<Clock> {
    let (ends, others): (Vec<Date>, Vec<Date>) =
        dates.iter().partition(|&&date| date == date.last_of_month());
    let mut days: BTreeSet<u8> = others.iter().map(|date| date.day() as u8).collect();
    // The 28th of February may stand for a 30th.
    if ends.iter().any(|end| Some(&(end.day() as u8)) > days.last()) {
        days.insert(31);
    }
    (2..=MOST_PARTS).contains(&days.len()).then(|| daily.clone().on_days_of_month(days).ok())?
}

/// Every fiscal calendar that the dates may be on: first those with no 53rd week.
fn fiscal<'a>(daily: &'a Clock, dates: &'a [Date]) -> impl Iterator<Item = Clock> + 'a {
    // The first Mondays of calendar months are four or five weeks apart too.
    let share = |rank: fn(&Date) -> i8| dates.iter().all(|date| rank(date) == rank(&dates[0]));
    let are_calendar_months =
        share(|date| (date.day() - 1) / 7) || share(|date| (date.days_in_month() - date.day()) / 7);
    let anchored = dates.iter().take(12).flat_map(|&first| {
        let earliest = (0..7).filter_map(move |days: i32| first.checked_sub(days.days()).ok());
        earliest.map(move |earliest| (first, Some((earliest.month(), earliest.day()))))
    });
    let years = [(dates[0], None)].into_iter().chain(anchored);
    years.filter(move |_| !are_calendar_months).flat_map(move |(first, earliest)| {
        let clock = move |weeks| daily.clone().fiscal_months(first, weeks, earliest).ok();
        [[4, 4, 5], [4, 5, 4], [5, 4, 4]].into_iter().filter_map(clock)
    })
}
