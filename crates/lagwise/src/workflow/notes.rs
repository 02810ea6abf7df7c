//! Many series' notes in a few lines.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use crate::Note;

const MOST_CAUSES: usize = 5;
const MOST_IDS: usize = 3;

/// One line for each of the commonest notes, with the first few series that have it. Notes that
/// differ only in their numbers count as one.
pub fn summarise_notes<'a>(notes: impl IntoIterator<Item = &'a Note>) -> Vec<String> {
    let mut causes: BTreeMap<String, (&Note, BTreeSet<&str>)> = BTreeMap::new();
    for note in notes {
        let cause = note.message.replace(|sign: char| sign.is_ascii_digit(), "");
        causes.entry(cause).or_insert((note, BTreeSet::new())).1.insert(&note.id);
    }
    let mut causes: Vec<_> = causes.into_values().collect();
    causes.sort_by_key(|(_, ids)| Reverse(ids.len()));
    let line = |(Note { id, message }, ids): &(&Note, BTreeSet<&str>)| {
        let others = ids.iter().filter(|&other| other != id).map(|other| format!("{other:?}"));
        let others = others.take(MOST_IDS).collect::<Vec<_>>().join(", ");
        match ids.len() - 1 {
            0 => format!("series {id:?}: {message}"),
            1..=MOST_IDS => format!("series {id:?}: {message} (likewise {others})"),
            all => {
                format!("series {id:?}: {message} (likewise {others} and {} more)", all - MOST_IDS)
            }
        }
    };
    let mut lines: Vec<String> = causes.iter().take(MOST_CAUSES).map(line).collect();
    if causes.len() > MOST_CAUSES {
        lines.push(format!("{} rarer notes are not shown", causes.len() - MOST_CAUSES));
    }
    lines
}
