//! The steps of a repeating cycle that a clock counts, and their numbers.

use std::fmt;
use std::sync::{Arc, LazyLock};

use jiff::civil::Date;
use serde::{Deserialize, Serialize};

use super::{DAY, MINUTE, SECOND, WEEK, date_of, day_of, fixed_steps};

/// Microseconds from 1970 to its first Monday, where a week's cycle begins.
const MONDAY: i64 = 4 * DAY;
const WEEKDAYS: [&str; 7] = ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"];

/// Mondays to Fridays.
pub(super) static BUSINESS_DAYS: LazyLock<Pattern> =
    LazyLock::new(|| Pattern { cycle: Cycle::Days(7), open: [0, 1, 2, 3, 4].into() });

/// What a pattern repeats over.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Cycle {
    /// A week of the wall clock, in microseconds. The other cycles are in days.
    Week { step: i64 },
    /// So many days.
    Days(i64),
    /// A month. A day past its end is its last.
    Month,
    /// 52 or 53 weeks, from the first such weekday (0 for Monday) on or after a date of the year.
    FiscalYear { month: i8, day: i8, weekday: i64 },
}

/// The open positions of a cycle. A *position* is a day or a microsecond of the wall clock, and an
/// *index* counts the open ones.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Pattern {
    pub(super) cycle: Cycle,
    /// From the cycle's start, rising.
    pub(super) open: Arc<[i64]>,
}

impl Pattern {
    /// Whether some position is open, and each lies in every cycle and differs from the others.
    pub(super) fn is_valid(&self) -> bool {
        let end = match self.cycle {
            Cycle::Week { step } if (1..DAY).contains(&step) => WEEK,
            Cycle::Days(days @ ..=364) => days,
            // Two days from the 28th on would be one in February.
            Cycle::Month if self.open.iter().filter(|&&day| day >= 27).count() < 2 => 31,
            Cycle::FiscalYear { month, day, weekday: 0..7 }
                if Date::new(1970, month, day).is_ok() =>
            {
                364
            }
            _ => return false,
        };
        !self.open.is_empty()
            && self.open.is_sorted_by(|earlier, later| earlier < later)
            && self.open.iter().all(|offset| (0..end).contains(offset))
    }

    /// The index of the first open position at or after this one, and whether that is this one.
    #[inline]
    pub(super) fn search(&self, position: i64) -> Option<(i64, bool)> {
        let cycle = match self.cycle {
            Cycle::Week { .. } => position.checked_sub(MONDAY)?.div_euclid(WEEK),
            Cycle::Days(days) => position.div_euclid(days),
            Cycle::Month => {
                let date = date_of(position)?;
                i64::from(date.year()) * 12 + i64::from(date.month()) - 1
            }
            Cycle::FiscalYear { .. } => {
                let year = i64::from(date_of(position)?.year());
                (year - 2..=year)
                    .rfind(|&year| self.start(year).is_some_and(|at| at <= position))?
            }
        };
        let (within, last) = (position - self.start(cycle)?, self.last_offset(cycle)?);
        let found = self.open.binary_search_by(|&offset| offset.min(last).cmp(&within));
        let (Ok(rank) | Err(rank)) = found;
        Some((cycle * self.open.len() as i64 + rank as i64, found.is_ok()))
    }

    /// The position with an index.
    #[inline]
    pub(super) fn position(&self, index: i64) -> Option<i64> {
        let count = self.open.len() as i64;
        let (cycle, offset) =
            (index.div_euclid(count), self.open[index.rem_euclid(count) as usize]);
        self.start(cycle)?.checked_add(offset.min(self.last_offset(cycle)?))
    }

    #[inline]
    fn start(&self, cycle: i64) -> Option<i64> {
        let date = |year: i64, month, day| Date::new(year.try_into().ok()?, month, day).ok();
        match self.cycle {
            Cycle::Week { .. } => cycle.checked_mul(WEEK)?.checked_add(MONDAY),
            Cycle::Days(days) => cycle.checked_mul(days),
            Cycle::Month => {
                date(cycle.div_euclid(12), cycle.rem_euclid(12) as i8 + 1, 1).map(day_of)
            }
            Cycle::FiscalYear { month, day, weekday } => {
                let earliest = day_of(date(cycle, month, day)?);
                Some(earliest + (weekday - earliest).rem_euclid(7))
            }
        }
    }

    #[inline]
    fn last_offset(&self, cycle: i64) -> Option<i64> {
        match self.cycle {
            Cycle::Month => Some(self.start(cycle + 1)? - self.start(cycle)? - 1),
            _ => Some(i64::MAX),
        }
    }

    /// Whether it repeats each week and has closed times, as against periods that leave out no day.
    pub(super) fn is_weekly(&self) -> bool {
        matches!(self.cycle, Cycle::Week { .. } | Cycle::Days(7))
    }

    /// Whether periods are dated by their last day: a month's, or a week's on Friday or Saturday.
    pub(super) fn marks_ends(&self) -> bool {
        match self.cycle {
            Cycle::Month => self.open.last() >= Some(&29),
            Cycle::FiscalYear { weekday, .. } => matches!(weekday, 4 | 5),
            _ => matches!(self.open[0] % 7, 4 | 5),
        }
    }

    /// The open steps in 52 weeks, or in 12 months.
    pub(super) fn steps_a_year(&self) -> i64 {
        self.open.len() as i64
            * match self.cycle {
                Cycle::Week { .. } => 52,
                Cycle::Days(days) => 364 / days,
                Cycle::Month => 12,
                Cycle::FiscalYear { .. } => 1,
            }
    }

    /// The open steps in each of its seasons: those of a clock with no closed times that every
    /// open day keeps, and else the week.
    pub(super) fn seasons(&self) -> Vec<i64> {
        let count = self.open.len();
        let Cycle::Week { step } = self.cycle else {
            return match self.cycle {
                Cycle::Days(7) => vec![count as i64],
                Cycle::Month => vec![count as i64, self.steps_a_year()],
                _ => vec![self.steps_a_year()],
            };
        };
        let mut seasons: Vec<i64> =
            super::cycles_of(step).into_iter().filter_map(|cycle| self.steps_in(cycle)).collect();
        seasons.dedup();
        if seasons.is_empty() { vec![count as i64] } else { seasons }
    }

    /// The open steps in a part of the week such as a day, if each that has any has the same.
    pub(super) fn steps_in(&self, microseconds: i64) -> Option<i64> {
        let count = self.open.len();
        let phase = |rank: usize| self.open[rank % count] % microseconds;
        let steps = (1..=count).find(|&rank| phase(rank) == phase(0))?;
        (0..count).all(|rank| phase(rank + steps) == phase(rank)).then_some(steps as i64)
    }

    /// The first and last open time of each stretch of a weekday, such as `08:00-11:00 13:00-17:00`.
    fn hours_of(&self, weekday: i64, step: i64) -> String {
        const MOST_SHOWN: usize = 4;
        let label = |offset: i64| {
            let (minutes, seconds) = (offset % DAY / MINUTE, offset % MINUTE / SECOND);
            let seconds = if seconds == 0 { String::new() } else { format!(":{seconds:02}") };
            format!(" {:02}:{:02}{seconds}", minutes / 60, minutes % 60)
        };
        let [from, to] =
            [weekday, weekday + 1].map(|day| self.open.partition_point(|&at| at < day * DAY));
        let stretches = self.open[from..to].chunk_by(|earlier, later| later - earlier == step);
        let words = stretches.take(MOST_SHOWN + 1).enumerate().map(|(at, stretch)| match stretch {
            _ if at == MOST_SHOWN => " and more".into(),
            [first, .., last] => format!("{}-{}", label(*first), label(*last).trim()),
            _ => label(stretch[0]),
        });
        words.collect()
    }

    /// The open weekdays, with those in a row that have the same `hours` together.
    fn week(hours: impl Fn(i64) -> Option<String>) -> String {
        let days: Vec<_> = WEEKDAYS.into_iter().zip((0..).map(hours)).collect();
        let alike = days.chunk_by(|one, next| one.1 == next.1).filter_map(|alike| match alike {
            [(first, Some(hours)), .., (last, _)] => Some(format!("{first}-{last}{hours}")),
            [(only, Some(hours))] => Some(format!("{only}{hours}")),
            _ => None,
        });
        alike.collect::<Vec<_>>().join(", ")
    }
}

impl fmt::Display for Pattern {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.cycle {
            Cycle::Week { step } => {
                let hours = |day| Some(self.hours_of(day, step)).filter(|hours| !hours.is_empty());
                write!(formatter, "{} of {}", fixed_steps(step), Self::week(hours))
            }
            Cycle::Days(7) => {
                let days = Self::week(|day| self.open.contains(&day).then(String::new));
                write!(formatter, "every day of {days}")
            }
            Cycle::Month => {
                let days: Vec<String> = self.open.iter().map(|day| (day + 1).to_string()).collect();
                write!(formatter, "on days {} of every month", days.join(", "))
            }
            Cycle::Days(_) | Cycle::FiscalYear { .. } => {
                formatter.write_str("every fiscal month of 4 or 5 weeks")
            }
        }
    }
}
