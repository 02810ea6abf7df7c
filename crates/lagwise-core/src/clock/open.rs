//! Clocks that count only some steps: opening hours, weekdays, days of the month and fiscal months.

use jiff::civil::{self, Date, Weekday};
use serde::Deserialize;

use super::changes::Changes;
use super::pattern::{BUSINESS_DAYS, Cycle, Pattern};
use super::{Clock, DAY, Unit, day_of};
use crate::internal::Sort;
use crate::{Error, Result, Zone};

impl Clock {
    /// Keeps only these days of a daily clock.
    ///
    /// ```
    /// use lagwise_core::Clock;
    /// use lagwise_core::jiff::civil::{Weekday, date};
    ///
    /// let clock = Clock::daily().open_on(Weekday::Sunday.cycle_forward().take(5))?;
    /// assert_eq!(clock.label(clock.tick(date(2024, 2, 29))? + 1), "2024-03-03");
    /// # Ok::<(), lagwise_core::Error>(())
    /// ```
    pub fn open_on(self, weekdays: impl IntoIterator<Item = Weekday>) -> Result<Self> {
        let open = weekdays.into_iter().map(|weekday| weekday.to_monday_zero_offset().into());
        self.repeating(Cycle::Days(7), open, "at least one weekday")
    }

    /// Keeps only the steps that begin at these local times, on a clock with steps of under a day.
    pub fn open_at(self, times: impl IntoIterator<Item = (Weekday, civil::Time)>) -> Result<Self> {
        let open = times.into_iter().map(|(weekday, time)| {
            let since_midnight = time.duration_since(civil::Time::midnight()).as_micros() as i64;
            i64::from(weekday.to_monday_zero_offset()) * DAY + since_midnight
        });
        let cycle = Cycle::Week { step: self.stride };
        self.repeating(cycle, open, "at least one time, with steps of under a day")
    }

    /// Keeps only these days of each month of a daily clock, with 31 for the last.
    pub fn on_days_of_month(self, days: impl IntoIterator<Item = u8>) -> Result<Self> {
        let open = days.into_iter().map(|day| i64::from(day) - 1);
        self.repeating(Cycle::Month, open, "days from 1 to 31, with at most one after the 27th")
    }

    /// Makes a daily clock one of fiscal months with so many weeks each, such as 4-4-5, of which
    /// one is dated `first`. With `earliest`, a month and a day, each fiscal year begins on the
    /// first day on or after that date with the weekday of `first`, and its last month takes any
    /// 53rd week. Without it, every year has 52 weeks.
    ///
    /// With `earliest`, a month and a day, each year begins on the weekday of `first` on or after
    /// that date, and its last month takes any 53rd week. Without it, every year has 52 weeks.
    pub fn fiscal_months(
        self,
        first: Date,
        weeks: [u8; 3],
        earliest: Option<(i8, i8)>,
    ) -> Result<Self> {
        let rule = "three months of 4 or 5 weeks that make 13, from a date that every year has";
        let mut sorted = weeks;
        sorted.sort_unstable();
        Error::require(sorted == [4, 4, 5], "pattern", format!("{weeks:?}"), rule)?;
        let start = |month| {
            weeks.iter().cycle().take(month).map(|&weeks| 7 * i64::from(weeks)).sum::<i64>()
        };
        let first = day_of(first);
        match earliest {
            Some((month, day)) => {
                let cycle = Cycle::FiscalYear { month, day, weekday: first.rem_euclid(7) };
                self.repeating(cycle, (0..12).map(start), rule)
            }
            None => {
                let open = (0..3).map(|month| (first + start(month)).rem_euclid(91));
                self.repeating(Cycle::Days(91), open, rule)
            }
        }
    }

    /// The clock that a pattern was taken from, with every day or every step. Any other is as it is.
    pub fn with_all_steps(&self) -> Self {
        match self.pattern().map(|pattern| pattern.cycle) {
            None => self.clone(),
            Some(Cycle::Week { step }) => self.clone().with_steps(Unit::Microsecond, step),
            Some(_) => self.clone().with_steps(Unit::Day, 1),
        }
    }

    /// The tick for one of the clock [with all steps](Self::with_all_steps); nothing if it is closed.
    #[inline]
    pub fn open_tick(&self, tick: i64) -> Option<i64> {
        self.next_open_tick(tick).and_then(|(tick, is_open)| is_open.then_some(tick))
    }

    /// The first tick at or after one of the clock with all steps, and whether it is that very time.
    #[doc(hidden)]
    #[inline]
    pub fn next_open_tick(&self, tick: i64) -> Option<(i64, bool)> {
        let Some(pattern) = self.pattern() else { return Some((tick, true)) };
        let stretch = self.changes.at_instant(tick);
        let (index, is_open) = pattern.search(tick.checked_add(stretch.offset)?)?;
        Some((index + stretch.shift, is_open))
    }

    /// Whether some times of the week are closed.
    pub fn has_closed_times(&self) -> bool {
        self.pattern().is_some_and(Pattern::is_weekly)
    }

    /// The inverse of [`open_tick`](Self::open_tick).
    #[inline]
    pub(super) fn tick_among_all(&self, tick: i64) -> Option<i64> {
        let Some(pattern) = self.pattern() else { return Some(tick) };
        let stretch = self.changes.at_tick(tick);
        pattern.position(tick.checked_sub(stretch.shift)?)?.checked_sub(stretch.offset)
    }

    #[inline]
    pub(super) fn pattern(&self) -> Option<&Pattern> {
        (self.unit == Unit::Open).then(|| self.pattern.as_ref().unwrap_or_else(|| &BUSINESS_DAYS))
    }

    /// This clock, with what follows from its pattern and its zone worked out anew.
    pub(super) fn with_changes(self) -> Self {
        let changes = match (&self.pattern, &self.zone) {
            (Some(pattern @ Pattern { cycle: Cycle::Week { step }, .. }), Some(zone)) => {
                Changes::new(pattern, *step, zone)
            }
            _ => Changes::default(),
        };
        Self { changes, ..self }
    }

    fn repeating(self, cycle: Cycle, open: impl Iterator<Item = i64>, rule: &str) -> Result<Self> {
        let (fits, needed) = match cycle {
            Cycle::Week { .. } => (self.unit == Unit::Microsecond, "a clock of fixed durations"),
            _ => ((self.unit, self.stride) == (Unit::Day, 1), "a daily clock"),
        };
        Error::require(fits, "clock", &self, needed)?;
        let mut open: Vec<i64> = open.collect();
        open.order();
        open.dedup();
        let pattern = Pattern { cycle, open: open.into() };
        Error::require(pattern.is_valid(), "pattern", "impossible", rule)?;
        let pattern = (pattern != *BUSINESS_DAYS).then_some(pattern);
        Ok(Self { unit: Unit::Open, stride: 1, pattern, ..self }.with_changes())
    }
}

/// A clock as read from a file, before its checks.
#[derive(Deserialize)]
pub(super) struct Unchecked {
    unit: Unit,
    stride: i64,
    time_of_day: Option<civil::Time>,
    zone: Option<Zone>,
    #[serde(default)]
    pattern: Option<Pattern>,
}

impl TryFrom<Unchecked> for Clock {
    type Error = &'static str;

    fn try_from(parts: Unchecked) -> Result<Self, Self::Error> {
        let Unchecked { unit, stride, time_of_day, zone, pattern } = parts;
        if pattern.as_ref().is_some_and(|pattern| unit != Unit::Open || !pattern.is_valid()) {
            return Err("the clock's pattern is impossible");
        }
        Ok(Self { time_of_day, zone, pattern, ..Self::new(unit, stride) }.with_changes())
    }
}
