//! A user's word on what some times were.

use std::ops::Range;

use lagwise_core::jiff::civil::{Date, DateTime};
use lagwise_core::{Clock, Error, Result, Series, Time};
use serde::{Deserialize, Serialize};

/// What a user says of some times, through [`Interventions::overrule`](crate::Interventions::overrule).
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Verdict {
    /// They are ordinary values, and stay as they are.
    Regular,
    /// They are a spike or a shock that will not come again.
    Shock,
    /// The level changed for good at the first of them.
    Shift,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Ruling {
    pub(super) verdict: Verdict,
    id: Option<String>,
    from: Moment,
    to: Option<Moment>,
}

/// A time as a configuration file spells it. A day stands for all of its steps.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(untagged)]
enum Moment {
    Step(i64),
    Text(String),
}

/// A step number, or a wall-clock time, in their own order.
type Key = (Option<i64>, Option<DateTime>);

impl Moment {
    fn of(time: Time) -> Self {
        match time {
            Time::Step(step) => Self::Step(step),
            Time::Date(date) => Self::Text(date.to_string()),
            other => Self::Text(other.wall().unwrap_or_default().to_string()),
        }
    }

    /// The first and last instants that it stands for.
    fn ends(&self) -> Option<[Key; 2]> {
        const DATE_LENGTH: usize = "2024-01-31".len();
        match self {
            Self::Step(step) => Some([(Some(*step), None); 2]),
            Self::Text(text) if text.len() > DATE_LENGTH => {
                Some([(None, Some(text.parse().ok()?)); 2])
            }
            Self::Text(text) => {
                let date: Date = text.parse().ok()?;
                Some(
                    [date.at(0, 0, 0, 0), date.at(23, 59, 59, 999_999_999)]
                        .map(|wall| (None, Some(wall))),
                )
            }
        }
    }
}

impl Ruling {
    pub(super) fn new(verdict: Verdict, id: Option<&str>, from: Time, to: Time) -> Self {
        Self {
            verdict,
            id: id.map(str::to_owned),
            from: Moment::of(from),
            to: Some(Moment::of(to)),
        }
    }

    fn ends(&self) -> Option<[Key; 2]> {
        Some([self.from.ends()?[0], self.to.as_ref().unwrap_or(&self.from).ends()?[1]])
    }

    pub(super) fn check(&self, clock: &Clock) -> Result<()> {
        let has_dates = clock.wall(0).is_some();
        let fits = |[from, to]: [Key; 2]| {
            from <= to && [from, to].iter().all(|key| key.1.is_some() == has_dates)
        };
        let rule =
            if has_dates { "ISO dates or times, in order" } else { "step numbers, in order" };
        let times =
            [Some(&self.from), self.to.as_ref()].into_iter().flatten().map(|time| match time {
                Moment::Step(step) => step.to_string(),
                Moment::Text(text) => text.clone(),
            });
        Error::require(
            self.ends().is_some_and(fits),
            "rulings",
            times.collect::<Vec<_>>().join(" to "),
            rule,
        )
    }

    /// Which of a series' rising `positions` it is about.
    pub(super) fn covers(&self, series: Series<'_>, positions: &[usize]) -> Range<usize> {
        let Some([from, to]) =
            self.ends().filter(|_| self.id.as_ref().is_none_or(|id| id == series.id()))
        else {
            return 0..0;
        };
        let key = |&at: &usize| match series.panel().clock().wall(series.tick(at)) {
            None => (Some(series.tick(at)), None),
            wall => (None, wall),
        };
        positions.partition_point(|at| key(at) < from)
            ..positions.partition_point(|at| key(at) <= to)
    }
}
