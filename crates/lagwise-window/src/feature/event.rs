//! Dated events.

use lagwise_core::jiff::civil::Date;
use lagwise_core::{Error, Result};
use serde::{Deserialize, Serialize};

/// The most days of an event, and before and after it: a longer one is a season or a covariate.
const MOST_DAYS: u16 = 366;

/// A holiday or other event.
///
/// ```
/// # use lagwise_core::jiff::civil::date;
/// # use lagwise_window::Event;
/// let fair = Event::new(date(2024, 9, 21), "fair").lasting(16).around(2, 0).for_group("city", "Munich");
/// ```
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
#[must_use]
pub struct Event {
    /// Its first day.
    pub date: Date,
    /// Its kind. Events of one name are expected to act alike.
    pub name: String,
    /// The days that it lasts.
    #[serde(default = "one_day", skip_serializing_if = "is_one_day")]
    pub length: u16,
    /// The number of days before it that each get an effect of their own.
    #[serde(default, skip_serializing_if = "is_none")]
    pub before: u16,
    /// The same after it.
    #[serde(default, skip_serializing_if = "is_none")]
    pub after: u16,
    /// The one series that has it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub series: Option<String>,
    /// A static covariate, and the value of it in the series that have the event.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub group: Option<(String, String)>,
}

fn one_day() -> u16 {
    1
}

fn is_one_day(days: &u16) -> bool {
    *days == 1
}

fn is_none(days: &u16) -> bool {
    *days == 0
}

impl Event {
    /// An event of this name on this day, in every series.
    pub fn new(date: Date, name: impl Into<String>) -> Self {
        Self { date, name: name.into(), length: 1, before: 0, after: 0, series: None, group: None }
    }

    /// Sets the days that it lasts.
    pub fn lasting(self, days: u16) -> Self {
        Self { length: days, ..self }
    }

    /// Sets the days before and after it that feel it.
    pub fn around(self, before: u16, after: u16) -> Self {
        Self { before, after, ..self }
    }

    /// Keeps it to one series.
    pub fn for_series(self, id: &str) -> Self {
        Self { series: Some(id.to_owned()), ..self }
    }

    /// Keeps it to the series with this value of a static covariate.
    pub fn for_group(self, covariate: &str, value: &str) -> Self {
        Self { group: Some((covariate.to_owned(), value.to_owned())), ..self }
    }

    /// An error unless its numbers of days are in range.
    #[doc(hidden)]
    pub fn check(&self) -> Result<()> {
        let counts =
            [("length", self.length, 1), ("before", self.before, 0), ("after", self.after, 0)];
        counts.into_iter().try_for_each(|(name, days, least)| match days {
            _ if (least..=MOST_DAYS).contains(&days) => Ok(()),
            _ => Err(Error::Config(format!(
                "the event {:?} of {}: `{name}` is {days}, but must be from {least} to {MOST_DAYS} days",
                self.name, self.date
            ))),
        })
    }
}
