//! The regular grid of times that a panel's series lie on.

mod changes;
mod open;
mod pattern;

use std::fmt;
use std::time::Duration;

use jiff::civil::{self, Date, DateTime};
use jiff::tz::Offset;
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use self::changes::Changes;
use self::pattern::{Cycle, Pattern};
use crate::{Error, Result, Time, Zone};

const SECOND: i64 = 1_000_000;
const MINUTE: i64 = 60 * SECOND;
const HOUR: i64 = 60 * MINUTE;
const DAY: i64 = 24 * HOUR;
const WEEK: i64 = 7 * DAY;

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
    /// The open steps of the clock's pattern, such as its [opening hours](Clock::open_at). If it
    /// was given none, they are Mondays to Fridays since 1970-01-05.
    #[serde(alias = "business-day")]
    Open,
    /// Months since the year 0.
    Month {
        /// The day of the month that stands for it; in a shorter month, the last day.
        day: u8,
    },
}

/// A regular grid of times.
///
/// A *tick* is a time as a whole number of the clock's [`Unit`], and one step of a series is
/// [`stride`](Self::stride) ticks. Weekly series may thus fall on different weekdays. A clock with
/// closed times has no ticks for them.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "open::Unchecked")]
pub struct Clock {
    unit: Unit,
    stride: i64,
    time_of_day: Option<civil::Time>,
    zone: Option<Zone>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pattern: Option<Pattern>,
    #[serde(skip)]
    changes: Changes,
}

impl Clock {
    /// Steps of `stride` units. A panel refuses a clock whose stride is not positive.
    pub fn new(unit: Unit, stride: i64) -> Self {
        Self {
            unit,
            stride,
            time_of_day: None,
            zone: None,
            pattern: None,
            changes: Changes::default(),
        }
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
        Self::new(Unit::Open, 1)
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
        Self { zone: Some(zone), ..self }.with_changes()
    }

    /// This clock's time of day and zone, with steps of `stride` units.
    pub fn with_steps(self, unit: Unit, stride: i64) -> Self {
        let pattern = self.pattern.filter(|_| unit == Unit::Open);
        Self { unit, stride, pattern, ..self }.with_changes()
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

    /// The first and the last local day that the step at a tick covers; nothing for step numbers.
    ///
    /// A step begins at its tick, but a month takes in all its days, and a period that is dated
    /// by its last day, such as a quarter end, ends there.
    pub fn days(&self, tick: i64) -> Option<(Date, Date)> {
        let date = |tick: i64| Some(self.wall(tick)?.date());
        let (previous, next) = (tick.checked_sub(self.stride)?, tick.checked_add(self.stride)?);
        Some(match (self.unit, self.pattern().filter(|pattern| !pattern.is_weekly())) {
            (_, Some(periods)) if periods.marks_ends() => {
                (date(previous)?.tomorrow().ok()?, date(tick)?)
            }
            (_, Some(_)) => (date(tick)?, date(next)?.yesterday().ok()?),
            (Unit::Month { day: 31 }, _) => (date(previous + 1)?.first_of_month(), date(tick)?),
            (Unit::Month { .. }, _) => {
                (date(tick)?.first_of_month(), date(next - 1)?.last_of_month())
            }
            _ => (date(tick)?, date(next - 1)?),
        })
    }

    /// Whether a step is a fixed duration, such as an hour, and not a day or more of the calendar.
    #[inline]
    pub fn counts_durations(&self) -> bool {
        matches!(self.pattern, Some(Pattern { cycle: Cycle::Week { .. }, .. }))
            || self.unit == Unit::Microsecond
    }

    /// Whether its zone's clock changes may skip or repeat a step of the wall clock.
    pub fn has_clock_changes(&self) -> bool {
        self.zone.is_some() && (self.unit == Unit::Microsecond || self.changes.move_steps())
    }

    /// Whether so many steps are a whole number of days, or of open days.
    pub fn is_whole_days(&self, steps: usize) -> bool {
        let day = match self.pattern() {
            Some(pattern) => pattern.steps_in(DAY).unwrap_or(pattern.open.len() as i64),
            None if self.unit == Unit::Microsecond => DAY,
            None => return self.unit != Unit::Step,
        };
        let ticks = i64::try_from(steps).ok().and_then(|steps| steps.checked_mul(self.stride));
        ticks.is_some_and(|ticks| !self.counts_durations() || ticks % day == 0)
    }

    /// This clock with no zone, whose ticks are the [wall ticks](Self::wall_tick).
    pub fn without_zone(&self) -> Self {
        Self { zone: None, ..self.clone() }.with_changes()
    }

    /// The tick that the wall clock shows at a tick, as if the clock had no zone.
    pub fn wall_tick(&self, tick: i64) -> i64 {
        if self.unit == Unit::Open {
            return tick - self.changes.at_tick(tick).shift;
        }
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
        let cycles = match self.unit {
            Unit::Step => return None,
            Unit::Microsecond => cycles_of(self.stride).to_vec(),
            Unit::Day if self.stride % 7 == 0 => vec![364],
            Unit::Day => vec![7],
            Unit::Open => self.pattern()?.seasons(),
            Unit::Month { .. } => vec![12],
        };
        let whole = cycles
            .iter()
            .filter(|&&cycle| cycle > self.stride && cycle.checked_rem(self.stride) == Some(0));
        Some(whole.map(|cycle| (cycle / self.stride) as usize).collect())
    }

    /// The steps in 52 weeks, or in 12 months, if that is a whole number; nothing for step numbers.
    pub fn steps_a_year(&self) -> Option<usize> {
        let ticks = match self.unit {
            Unit::Step => return None,
            Unit::Microsecond => 364 * DAY,
            Unit::Day => 364,
            Unit::Open => self.pattern()?.steps_a_year(),
            Unit::Month { .. } => 12,
        };
        (ticks.checked_rem(self.stride)? == 0).then(|| (ticks / self.stride) as usize)
    }

    /// This clock, with any offsets that only `newer` has seen; an error if their grids differ.
    #[doc(hidden)]
    pub fn merged(&self, newer: &Self) -> Result<Self> {
        if (self.unit, self.stride, &self.pattern, self.zone.is_some())
            != (newer.unit, newer.stride, &newer.pattern, newer.zone.is_some())
        {
            return Err(Error::Data(format!(
                "the new rows' clock ({newer}) is not the history's ({self})"
            )));
        }
        let zone = self.zone.as_ref().zip(newer.zone.as_ref()).map(|(old, new)| old.merged(new));
        Ok(Self { zone, ..self.clone() }.with_changes())
    }

    fn time_in_range(&self, tick: i64) -> Option<Time> {
        let tick = self.tick_among_all(tick)?;
        let date = match self.unit {
            Unit::Step => return Some(Time::Step(tick)),
            Unit::Day | Unit::Open if !self.counts_durations() => date_of(tick)?,
            Unit::Month { day } => {
                let (year, month) =
                    (tick.div_euclid(12).try_into().ok()?, tick.rem_euclid(12) as i8 + 1);
                let last = Date::new(year, month, 1).ok()?.days_in_month();
                Date::new(year, month, day.min(last as u8) as i8).ok()?
            }
            _ => {
                let instant = Timestamp::from_microsecond(tick).ok()?;
                return Some(match &self.zone {
                    Some(zone) => Time::Instant(instant, zone.offset(instant)),
                    None => Time::Local(Offset::UTC.to_datetime(instant)),
                });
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
        if self.counts_durations() {
            let instant = match (time, &self.zone) {
                (Time::Instant(instant, _), zone) => zone.as_ref().and(Some(instant))?,
                (_, Some(zone)) => zone.instant(time.wall()?)?,
                (_, None) => Offset::UTC.to_timestamp(time.wall()?).ok()?,
            };
            return self.open_tick(instant.as_microsecond());
        }
        let date = match (self.unit, time, &self.zone) {
            (Unit::Step, Time::Step(step), _) => return Some(step),
            (Unit::Step, ..) => return None,
            (_, Time::Instant(instant, _), Some(Zone::Named(zone))) => {
                zone.to_datetime(instant).date()
            }
            _ => time.wall()?.date(),
        };
        match self.unit {
            Unit::Month { day } => (date.day() as u8 == day.min(date.days_in_month() as u8))
                .then(|| i64::from(date.year()) * 12 + i64::from(date.month()) - 1),
            _ => self.open_tick(day_of(date)),
        }
    }
}

/// The date so many days after [`FIRST_MONDAY`].
fn date_of(day: i64) -> Option<Date> {
    FIRST_MONDAY.checked_add(SignedDuration::from_secs(day.checked_mul(86_400)?)).ok()
}

fn day_of(date: Date) -> i64 {
    date.duration_since(FIRST_MONDAY).as_hours() / 24
}

/// The two cycles that matter most to steps of so many microseconds.
fn cycles_of(step: i64) -> [i64; 2] {
    match step {
        ..MINUTE => [MINUTE, HOUR],
        _ if step < 5 * MINUTE => [HOUR, DAY],
        _ => [DAY, WEEK],
    }
}

/// Steps of so many microseconds, in words.
fn fixed_steps(step: i64) -> String {
    steps(step, &[(HOUR, "hour"), (MINUTE, "minute"), (SECOND, "second"), (1, "microsecond")])
}

/// A stride in the first of some units that divides it, such as "every 2 weeks".
fn steps(stride: i64, units: &[(i64, &str)]) -> String {
    match units.iter().find(|(size, _)| stride % size == 0) {
        Some(&(size, name)) if size == stride => format!("every {name}"),
        Some((size, name)) => format!("every {} {name}s", stride / size),
        None => String::new(),
    }
}

impl fmt::Display for Clock {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let steps = |units| steps(self.stride, units);
        formatter.write_str(&match (self.unit, &self.pattern) {
            (_, Some(pattern)) if self.stride == 1 => pattern.to_string(),
            (_, Some(pattern)) => format!("{} ({pattern})", steps(&[(1, "step")])),
            (Unit::Step, _) => steps(&[(1, "step")]),
            (Unit::Microsecond, _) => fixed_steps(self.stride),
            (Unit::Day, _) => steps(&[(7, "week"), (1, "day")]),
            (Unit::Open, _) => steps(&[(1, "business day")]),
            (Unit::Month { day: 31 }, _) => {
                steps(&[(12, "year end"), (3, "quarter end"), (1, "month end")])
            }
            (Unit::Month { .. }, _) => steps(&[(12, "year"), (3, "quarter"), (1, "month")]),
        })?;
        match &self.zone {
            Some(Zone::Named(zone)) => {
                write!(formatter, " in {}", zone.iana_name().unwrap_or("a fixed offset"))
            }
            Some(Zone::Offsets(_)) => write!(formatter, ", with UTC offsets"),
            None => Ok(()),
        }
    }
}
