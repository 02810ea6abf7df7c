//! The regular grid of times that a panel's series lie on.

use std::fmt;
use std::time::Duration;

use jiff::civil::{self, Date, DateTime};
use jiff::tz::Offset;
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use crate::{Error, Result, Time, Zone};

const SECOND: i64 = 1_000_000;
const MINUTE: i64 = 60 * SECOND;
const HOUR: i64 = 60 * MINUTE;
const DAY: i64 = 24 * HOUR;

/// Days count from a Monday, so that a day's remainder by 7 is its weekday.
const FIRST_MONDAY: Date = civil::date(1970, 1, 5);

/// What a clock's ticks count.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Unit {
    /// Bare step numbers.
    Step,
    /// Microseconds since 1970: in UTC if the clock has a zone, else on the wall clock.
    Microsecond,
    /// Calendar days since Monday 1970-01-05.
    Day,
    /// Mondays to Fridays since 1970-01-05.
    BusinessDay,
    /// Months since the year 0.
    Month {
        /// The day of the month that stands for it; in a shorter month, the last day.
        day: u8,
    },
}

/// A regular grid of times.
///
/// A *tick* is a time as a whole number of the clock's [`Unit`], and one step of a series is
/// [`stride`](Self::stride) ticks. Weekly series may thus fall on different weekdays.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Clock {
    unit: Unit,
    stride: i64,
    time_of_day: Option<civil::Time>,
    zone: Option<Zone>,
}

impl Clock {
    /// Steps of `stride` units. A panel refuses a clock whose stride is not positive.
    pub fn new(unit: Unit, stride: i64) -> Self {
        Self { unit, stride, time_of_day: None, zone: None }
    }

    /// Consecutive whole numbers.
    pub fn steps() -> Self {
        Self::new(Unit::Step, 1)
    }

    /// A fixed duration, in whole microseconds.
    pub fn every(duration: Duration) -> Self {
        Self::new(Unit::Microsecond, duration.as_micros().try_into().unwrap_or(i64::MAX))
    }

    /// Hours.
    pub fn hourly() -> Self {
        Self::new(Unit::Microsecond, HOUR)
    }

    /// Calendar days.
    pub fn daily() -> Self {
        Self::new(Unit::Day, 1)
    }

    /// Mondays to Fridays.
    pub fn business_daily() -> Self {
        Self::new(Unit::BusinessDay, 1)
    }

    /// Weeks.
    pub fn weekly() -> Self {
        Self::new(Unit::Day, 7)
    }

    /// The first day of every `count`th month: 3 for quarters, 12 for years.
    pub fn months(count: i64) -> Self {
        Self::new(Unit::Month { day: 1 }, count)
    }

    /// The last day of every `count`th month.
    pub fn month_ends(count: i64) -> Self {
        Self::new(Unit::Month { day: 31 }, count)
    }

    /// Gives a calendar clock's days a time of day.
    pub fn at(self, time_of_day: civil::Time) -> Self {
        Self { time_of_day: Some(time_of_day), ..self }
    }

    /// Puts the clock in a time zone.
    pub fn in_zone(self, zone: Zone) -> Self {
        Self { zone: Some(zone), ..self }
    }

    /// This clock's time of day and zone, with steps of `stride` units.
    pub fn with_steps(self, unit: Unit, stride: i64) -> Self {
        Self { unit, stride, ..self }
    }

    /// What the ticks count.
    #[inline]
    pub fn unit(&self) -> Unit {
        self.unit
    }

    /// The ticks in one step.
    #[inline]
    pub fn stride(&self) -> i64 {
        self.stride
    }

    /// The time zone, if there is one.
    #[inline]
    pub fn zone(&self) -> Option<&Zone> {
        self.zone.as_ref()
    }

    /// The time of a tick; an error outside the years -9999 to 9999.
    pub fn time(&self, tick: i64) -> Result<Time> {
        self.time_in_range(tick)
            .ok_or_else(|| Error::Data("a time falls outside the years -9999 to 9999".into()))
    }

    /// A tick as text, for messages.
    pub fn label(&self, tick: i64) -> String {
        self.time_in_range(tick).unwrap_or(Time::Step(tick)).to_string()
    }

    /// The wall-clock time of a tick; nothing for step numbers.
    pub fn wall(&self, tick: i64) -> Option<DateTime> {
        self.time_in_range(tick)?.wall()
    }

    /// The tick that the wall clock shows at a tick, as if the clock had no zone.
    pub fn wall_tick(&self, tick: i64) -> i64 {
        let zone = self.zone().filter(|_| self.unit == Unit::Microsecond);
        let offset = zone
            .zip(Timestamp::from_microsecond(tick).ok())
            .map(|(zone, instant)| zone.offset(instant));
        tick + offset.map_or(0, |offset| i64::from(offset.seconds()) * SECOND)
    }

    /// The tick of a time; an error for one that the unit cannot count, such as a Sunday in business days.
    pub fn tick(&self, time: impl Into<Time>) -> Result<i64> {
        let time = time.into();
        self.exact_tick(time)
            .ok_or_else(|| Error::OffClock { time: time.to_string(), clock: self.to_string() })
    }

    /// The seasonal periods that the calendar suggests, in steps, shortest first; nothing for step numbers.
    pub fn seasons(&self) -> Option<Vec<usize>> {
        let cycles: &[i64] = match self.unit {
            Unit::Step => return None,
            Unit::Microsecond if self.stride < MINUTE => &[MINUTE, HOUR],
            Unit::Microsecond if self.stride < 5 * MINUTE => &[HOUR, DAY],
            Unit::Microsecond => &[DAY, 7 * DAY],
            Unit::Day if self.stride % 7 == 0 => &[364],
            Unit::Day => &[7],
            Unit::BusinessDay => &[5],
            Unit::Month { .. } => &[12],
        };
        let whole = cycles
            .iter()
            .filter(|&&cycle| cycle > self.stride && cycle.checked_rem(self.stride) == Some(0));
        Some(whole.map(|cycle| (cycle / self.stride) as usize).collect())
    }

    /// This clock, with any offsets that only `newer` has seen; an error if their grids differ.
    pub(crate) fn merged(&self, newer: &Self) -> Result<Self> {
        if (self.unit, self.stride, self.zone.is_some())
            != (newer.unit, newer.stride, newer.zone.is_some())
        {
            return Err(Error::Data(format!(
                "the new rows' clock ({newer}) is not the history's ({self})"
            )));
        }
        let zone = self.zone.as_ref().zip(newer.zone.as_ref()).map(|(old, new)| old.merged(new));
        Ok(Self { zone, ..self.clone() })
    }

    fn time_in_range(&self, tick: i64) -> Option<Time> {
        let day = |days: i64| {
            FIRST_MONDAY.checked_add(SignedDuration::from_secs(days.checked_mul(86_400)?)).ok()
        };
        let date = match self.unit {
            Unit::Step => return Some(Time::Step(tick)),
            Unit::Microsecond => {
                let instant = Timestamp::from_microsecond(tick).ok()?;
                return Some(match &self.zone {
                    Some(zone) => Time::Instant(instant, zone.offset(instant)),
                    None => Time::Local(Offset::UTC.to_datetime(instant)),
                });
            }
            Unit::Day => day(tick)?,
            Unit::BusinessDay => {
                day(tick.div_euclid(5).checked_mul(7)?.checked_add(tick.rem_euclid(5))?)?
            }
            Unit::Month { day } => {
                let (year, month) =
                    (tick.div_euclid(12).try_into().ok()?, tick.rem_euclid(12) as i8 + 1);
                let last = Date::new(year, month, 1).ok()?.days_in_month();
                Date::new(year, month, day.min(last as u8) as i8).ok()?
            }
        };
        Some(match (self.time_of_day, &self.zone) {
            (None, _) => Time::Date(date),
            (Some(time), None) => Time::Local(date.to_datetime(time)),
            (Some(time), Some(zone)) => {
                let instant = zone.instant(date.to_datetime(time))?;
                Time::Instant(instant, zone.offset(instant))
            }
        })
    }

    fn exact_tick(&self, time: Time) -> Option<i64> {
        let date = match (self.unit, time, &self.zone) {
            (Unit::Step, Time::Step(step), _) => return Some(step),
            (Unit::Microsecond, Time::Instant(instant, _), Some(_)) => {
                return Some(instant.as_microsecond());
            }
            (Unit::Microsecond, Time::Instant(..), None) => return None,
            (Unit::Microsecond, _, Some(zone)) => {
                return Some(zone.instant(time.wall()?)?.as_microsecond());
            }
            (Unit::Microsecond, _, None) => {
                return Some(Offset::UTC.to_timestamp(time.wall()?).ok()?.as_microsecond());
            }
            (_, Time::Instant(instant, _), Some(Zone::Named(zone))) => {
                zone.to_datetime(instant).date()
            }
            _ => time.wall()?.date(),
        };
        let days = date.duration_since(FIRST_MONDAY).as_hours() / 24;
        match self.unit {
            Unit::Step | Unit::Microsecond => None,
            Unit::Day => Some(days),
            Unit::BusinessDay => {
                (days.rem_euclid(7) < 5).then(|| days.div_euclid(7) * 5 + days.rem_euclid(7))
            }
            Unit::Month { day } => (date.day() as u8 == day.min(date.days_in_month() as u8))
                .then(|| i64::from(date.year()) * 12 + i64::from(date.month()) - 1),
        }
    }
}

impl fmt::Display for Clock {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let units: &[(i64, &str)] = match self.unit {
            Unit::Step => &[(1, "step")],
            Unit::Microsecond => {
                &[(HOUR, "hour"), (MINUTE, "minute"), (SECOND, "second"), (1, "microsecond")]
            }
            Unit::Day => &[(7, "week"), (1, "day")],
            Unit::BusinessDay => &[(1, "business day")],
            Unit::Month { day: 31 } => &[(12, "year end"), (3, "quarter end"), (1, "month end")],
            Unit::Month { .. } => &[(12, "year"), (3, "quarter"), (1, "month")],
        };
        if let Some((size, name)) = units.iter().find(|(size, _)| self.stride % size == 0) {
            match self.stride / size {
                1 => write!(formatter, "every {name}")?,
                count => write!(formatter, "every {count} {name}s")?,
            }
        }
        match &self.zone {
            Some(Zone::Named(zone)) => {
                write!(formatter, " in {}", zone.iana_name().unwrap_or("a fixed offset"))
            }
            Some(Zone::Offsets(_)) => write!(formatter, ", with UTC offsets"),
            None => Ok(()),
        }
    }
}
