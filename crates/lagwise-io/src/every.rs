//! The length of a step, as a user states it.

use std::fmt;
use std::str::FromStr;

use lagwise_core::{Clock, Unit};
use serde::{Deserialize, Serialize};

use crate::error::quoted;
use crate::frame::simplified;
use crate::frame::times::SECOND;
use crate::{Error, ErrorKind};

/// The length of a step, parsed from text such as `15min`, `day`, `2 weeks` or `month-end`.
/// A bare number counts whole-number times.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Every {
    unit: Unit,
    stride: i64,
}

const MONTH: Unit = Unit::Month { day: 1 };
const MONTH_END: Unit = Unit::Month { day: 31 };

/// Each unit's names. There is no `m` or `ms`, which mean months in some tools and less in others.
const UNITS: [(&[&str], Unit, i64); 15] = [
    (&["", "step"], Unit::Step, 1),
    (&["us", "microsecond"], Unit::Microsecond, 1),
    (&["millisecond"], Unit::Microsecond, 1000),
    (&["s", "sec", "second"], Unit::Microsecond, SECOND),
    (&["min", "minute"], Unit::Microsecond, 60 * SECOND),
    (&["h", "hour", "hourly"], Unit::Microsecond, 3600 * SECOND),
    (&["d", "day", "daily"], Unit::Day, 1),
    (&["b", "businessday", "weekday"], Unit::Open, 1),
    (&["w", "week", "weekly"], Unit::Day, 7),
    (&["mo", "month", "monthly"], MONTH, 1),
    (&["q", "quarter", "quarterly"], MONTH, 3),
    (&["y", "year", "yearly"], MONTH, 12),
    (&["monthend"], MONTH_END, 1),
    (&["quarterend"], MONTH_END, 3),
    (&["yearend"], MONTH_END, 12),
];

impl Every {
    /// The clock with these steps.
    pub(crate) fn clock(self) -> Clock {
        Clock::new(self.unit, self.stride)
    }
}

impl FromStr for Every {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let bare = text.trim().trim_start_matches("every ");
        let (count, name) =
            bare.split_at(bare.find(|sign: char| !sign.is_ascii_digit()).unwrap_or(bare.len()));
        let name = simplified(name);
        let singular = name.strip_suffix('s').filter(|stem| stem.len() > 2).unwrap_or(&name);
        let count =
            if count.is_empty() && !name.is_empty() { Some(1) } else { count.parse::<i64>().ok() };
        let unit = UNITS.iter().find(|(names, ..)| names.contains(&singular));
        let every = unit
            .zip(count)
            .map(|(&(_, unit, size), count)| Self { unit, stride: size.saturating_mul(count) });
        every.filter(|every| (1..crate::timeline::MAX_STEP).contains(&every.stride)).ok_or_else(|| {
            let cause = format!(
                "{} is not a step, such as 15min, 1h, day, business-day, week, month, month-end, quarter or year, or a whole number",
                quoted(text)
            );
            Error::new(ErrorKind::Setting, cause)
        })
    }
}

impl fmt::Display for Every {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.clock().to_string().trim_start_matches("every "))
    }
}

impl TryFrom<String> for Every {
    type Error = Error;

    fn try_from(text: String) -> Result<Self, Error> {
        text.parse()
    }
}

impl From<Every> for String {
    fn from(every: Every) -> Self {
        every.to_string()
    }
}
