//! Remarks on single series' forecasts.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

const NAMED_IDS: usize = 3;

/// Something to know about one series' forecast, such as that it fell back to a simpler model.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Note {
    /// The series.
    pub id: String,
    /// What happened, and why.
    pub message: String,
}

impl Note {
    /// One line for each of the `most` commonest notes, with the first few series that have it.
    /// Notes that differ only in their numbers count as one.
    pub fn summarise<'a>(notes: impl IntoIterator<Item = &'a Self>, most: usize) -> Vec<String> {
        let mut causes: BTreeMap<String, (&Self, BTreeSet<&str>)> = BTreeMap::new();
        for note in notes {
            let cause = note.message.replace(|sign: char| sign.is_ascii_digit(), "");
            causes.entry(cause).or_insert((note, BTreeSet::new())).1.insert(&note.id);
        }
        let mut causes: Vec<_> = causes.into_values().collect();
        causes.sort_by_key(|(_, ids)| Reverse(ids.len()));
        let line = |(Self { id, message }, ids): &(&Self, BTreeSet<&str>)| {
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
