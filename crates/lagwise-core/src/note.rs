//! Remarks on single series' forecasts.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use crate::Time;
use crate::internal::Sort;

const NAMED_IDS: usize = 3;

/// Something to know about one series' forecast, such as that it fell back to a simpler model.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Note {
    /// The series.
    pub id: String,
    /// What happened.
    pub kind: NoteKind,
    /// The times that it is about, rising; none if it is about the whole series.
    pub times: Vec<Time>,
    /// The size of an effect: an amount in the target's units, or a share or a slope as the message says.
    pub size: Option<f64>,
    /// The event or covariate that it is about.
    pub cause: Option<String>,
    /// What happened, and why.
    pub message: String,
}

/// The kinds of [`Note`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum NoteKind {
    /// A simpler model or method stood in for the one asked for.
    Fallback,
    /// The history is too short to backtest, so intervals or weights rest on assumptions.
    NoBacktest,
    /// The series has no history, and borrows another's.
    ColdStart,
    /// Spikes were left out of the history.
    Spike,
    /// A longer stretch that left the series' course and returned was left out of the history.
    Shock,
    /// The history before a level shift was moved to the new level.
    Shift,
    /// The effect of a holiday, event or other special day was taken off, and put back on the forecast.
    SpecialDay,
    /// A steady trend was taken off, and carried on.
    Trend,
    /// The effect of known covariates was taken off, and put back on the forecast.
    Covariates,
    /// A season was found beside those of the calendar.
    Season,
    /// The forecast was moved to a bound.
    Bounded,
    /// A stage or model of your own has something else to say.
    Other,
}

impl Note {
    /// A note on a whole series.
    pub fn new(kind: NoteKind, id: &str, message: impl Into<String>) -> Self {
        let (id, message) = (id.to_owned(), message.into());
        Self { id, kind, times: Vec::new(), size: None, cause: None, message }
    }

    /// Sets the size of the effect.
    #[must_use]
    pub fn of_size(self, size: f64) -> Self {
        Self { size: Some(size), ..self }
    }

    /// Names the event or covariate that it is about.
    #[must_use]
    pub fn caused_by(self, name: &str) -> Self {
        Self { cause: Some(name.to_owned()), ..self }
    }

    /// Sets the times that it is about.
    #[must_use]
    pub fn at(self, times: impl IntoIterator<Item = Time>) -> Self {
        Self { times: times.into_iter().collect(), ..self }
    }

    /// One line for each of the `most` commonest notes, with the first few series that have it.
    /// Notes that differ only in their numbers count as one.
    #[doc(hidden)]
    pub fn summarise<'a>(notes: impl IntoIterator<Item = &'a Self>, most: usize) -> Vec<String> {
        let mut causes: BTreeMap<String, (&Self, BTreeSet<&str>)> = BTreeMap::new();
        for note in notes {
            let cause = note
                .message
                .replace(|sign: char| sign.is_ascii_digit() || "+-.".contains(sign), "");
            causes.entry(cause).or_insert((note, BTreeSet::new())).1.insert(&note.id);
        }
        let mut causes: Vec<_> = causes.into_values().collect();
        causes.order_by_key(|(_, ids)| Reverse(ids.len()));
        let line = |(Self { id, message, .. }, ids): &(&Self, BTreeSet<&str>)| {
            let others = ids.iter().filter(|&other| other != id).map(|other| format!("{other:?}"));
            let others = others.take(NAMED_IDS).collect::<Vec<_>>().join(", ");
            let likewise = match ids.len() - 1 {
                0 => String::new(),
                1..=NAMED_IDS => format!(" (likewise {others})"),
                all => format!(" (likewise {others} and {} more)", all - NAMED_IDS),
            };
            format!("series {id:?}: {message}{likewise}")
        };
        let mut lines: Vec<String> = causes.iter().take(most).map(line).collect();
        if causes.len() > most {
            lines.push(format!("{} rarer notes are not shown", causes.len() - most));
        }
        lines
    }
}
