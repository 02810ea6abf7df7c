//! A time as people write it.

#[cfg(any(feature = "chrono", feature = "time"))]
mod foreign;

use std::fmt;

use jiff::civil::{Date, DateTime};
use jiff::tz::Offset;
use jiff::{Timestamp, ZonedDateTime};

use crate::Zone;

/// A time as it stands in a file. It displays as a whole number or in ISO 8601.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Time {
    /// A bare step number.
    Step(i64),
    /// A day.
    Date(Date),
    /// A wall-clock time with no offset.
    Local(DateTime),
    /// An instant, and the offset from UTC that it is written with.
    Instant(Timestamp, Offset),
}

impl Time {
    /// The wall-clock time: midnight for a date, and nothing for a step number.
    pub fn wall(self) -> Option<DateTime> {
        match self {
            Self::Step(_) => None,
            Self::Date(date) => Some(date.into()),
            Self::Local(wall) => Some(wall),
            Self::Instant(instant, offset) => Some(offset.to_datetime(instant)),
        }
    }
}

impl fmt::Display for Time {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Step(step) => step.fmt(formatter),
            Self::Date(date) => date.fmt(formatter),
            Self::Local(wall) => wall.fmt(formatter),
            Self::Instant(instant, offset) => instant.display_with_offset(*offset).fmt(formatter),
        }
    }
}

impl From<i64> for Time {
    fn from(step: i64) -> Self {
        Self::Step(step)
    }
}

impl From<Date> for Time {
    fn from(date: Date) -> Self {
        Self::Date(date)
    }
}

impl From<DateTime> for Time {
    fn from(wall: DateTime) -> Self {
        Self::Local(wall)
    }
}

impl From<&ZonedDateTime> for Time {
    fn from(zoned: &ZonedDateTime) -> Self {
        Self::Instant(zoned.timestamp(), zoned.offset())
    }
}

impl From<ZonedDateTime> for Time {
    fn from(zoned: ZonedDateTime) -> Self {
        Self::from(&zoned)
    }
}

impl From<Timestamp> for Time {
    fn from(instant: Timestamp) -> Self {
        Self::Instant(instant, Offset::UTC)
    }
}

/// A step number, or a date or time of `jiff` or, with the cargo features of their names, `chrono` or `time`.
pub trait TimeLike: Into<Time> {
    /// The named zone that it is in, of which a [`Time`] keeps only the offset.
    fn zone(&self) -> Option<Zone> {
        None
    }
}

impl TimeLike for Time {}
impl TimeLike for i64 {}
impl TimeLike for Date {}
impl TimeLike for DateTime {}
impl TimeLike for Timestamp {}

impl TimeLike for ZonedDateTime {
    fn zone(&self) -> Option<Zone> {
        self.time_zone().iana_name().map(|_| Zone::Named(self.time_zone().clone()))
    }
}

impl TimeLike for &ZonedDateTime {
    fn zone(&self) -> Option<Zone> {
        ZonedDateTime::zone(self)
    }
}
