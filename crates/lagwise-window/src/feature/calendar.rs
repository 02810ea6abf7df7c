//! Parts of a date.

use std::ops::Range;

use lagwise_core::jiff::civil::{self, DateTime};
use serde::{Deserialize, Serialize};

/// A part of a wall-clock time.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Calendar {
    /// 0 to 23.
    Hour,
    /// 0 to 1,439.
    MinuteOfDay,
    /// 0 for Monday to 6 for Sunday.
    Weekday,
    /// The day of the month, 1 to 31.
    Day,
    /// 1 to 366.
    DayOfYear,
    /// The ISO week, 1 to 53.
    Week,
    /// 1 to 12.
    Month,
    /// 1 to 4.
    Quarter,
    /// Days since 1970-01-01.
    DayIndex,
}

impl Calendar {
    /// This part of a time.
    pub fn of(self, time: DateTime) -> i32 {
        match self {
            Self::Hour => time.hour().into(),
            Self::MinuteOfDay => i32::from(time.hour()) * 60 + i32::from(time.minute()),
            Self::Weekday => time.weekday().to_monday_zero_offset().into(),
            Self::Day => time.day().into(),
            Self::DayOfYear => time.day_of_year().into(),
            Self::Week => time.date().iso_week_date().week().into(),
            Self::Month => time.month().into(),
            Self::Quarter => (i32::from(time.month()) + 2) / 3,
            Self::DayIndex => {
                (time.date().duration_since(civil::date(1970, 1, 1)).as_hours() / 24) as i32
            }
        }
    }

    /// Its column name, and the values that it cycles through.
    pub(crate) fn name_and_cycle(self) -> (&'static str, Option<Range<i32>>) {
        match self {
            Self::Hour => ("hour", Some(0..24)),
            Self::MinuteOfDay => ("minute_of_day", Some(0..1440)),
            Self::Weekday => ("weekday", Some(0..7)),
            Self::Day => ("day", Some(1..32)),
            Self::DayOfYear => ("day_of_year", Some(1..367)),
            Self::Week => ("week", Some(1..54)),
            Self::Month => ("month", Some(1..13)),
            Self::Quarter => ("quarter", Some(1..5)),
            Self::DayIndex => ("day_index", None),
        }
    }
}

/// How a part of the calendar becomes columns.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Encoding {
    /// One column with its number, which suits trees.
    #[default]
    Integer,
    /// One column of 0 and 1 for each value.
    OneHot,
    /// The sine and cosine of its angle round the cycle.
    Cyclic,
}
