//! A time as people write it.

use std::fmt;

use jiff::civil::{Date, DateTime};
use jiff::tz::Offset;
use jiff::{Timestamp, ZonedDateTime};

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
