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
        let mut digest = Digest::default();
        digest.add(notes);
        digest.lines(most)
    }
}

/// The notes of any number of series, in the room of a few for each cause.
#[derive(Debug, Default)]
pub struct Digest(BTreeMap<String, Cause>);

#[derive(Debug)]
struct Cause {
    first: Note,
    series: usize,
    /// The first few other series that have it.
    others: BTreeSet<String>,
}

impl Digest {
    /// Adds the notes of series that it has not met.
    pub fn add<'a>(&mut self, notes: impl IntoIterator<Item = &'a Note>) {
        let mut causes: BTreeMap<String, (&Note, BTreeSet<&str>)> = BTreeMap::new();
        for note in notes {
            let cause = note
                .message
                .replace(|sign: char| sign.is_ascii_digit() || "+-.".contains(sign), "");
            causes.entry(cause).or_insert((note, BTreeSet::new())).1.insert(&note.id);
        }
        for (cause, (first, ids)) in causes {
            let new = || Cause { first: first.clone(), series: 0, others: BTreeSet::new() };
            let Cause { first, series, others } = self.0.entry(cause).or_insert_with(new);
            *series += ids.len();
            let named = ids.into_iter().filter(|&id| id != first.id).take(NAMED_IDS - others.len());
            others.extend(named.map(str::to_owned));
        }
    }

    /// As [`Note::summarise`].
    pub fn lines(&self, most: usize) -> Vec<String> {
        let mut causes: Vec<&Cause> = self.0.values().collect();
        causes.order_by_key(|cause| Reverse(cause.series));
        let line = |Cause { first: Note { id, message, .. }, series, others }: &Cause| {
            let others =
                others.iter().map(|other| format!("{other:?}")).collect::<Vec<_>>().join(", ");
            let likewise = match series - 1 {
                0 => String::new(),
                1..=NAMED_IDS => format!(" (likewise {others})"),
                all => format!(" (likewise {others} and {} more)", all - NAMED_IDS),
            };
            format!("series {id:?}: {message}{likewise}")
        };
        let mut lines: Vec<String> = causes.iter().copied().take(most).map(line).collect();
        if causes.len() > most {
            lines.push(format!("{} rarer notes are not shown", causes.len() - most));
        }
        lines
    }
}
