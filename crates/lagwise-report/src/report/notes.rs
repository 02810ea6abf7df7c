//! The report's section on series that fell back.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use lagwise_core::Note;

use super::html::Page;
use crate::text::count;

const MOST_CAUSES: usize = 20;
const MOST_IDS: usize = 10;

/// Lists the commonest notes, each with some of its series.
pub(super) fn fallbacks<'a>(
    page: &mut Page<'_, '_>,
    notes: impl Iterator<Item = &'a Note>,
) -> fmt::Result {
    page.heading("Series that fell back")?;
    let mut causes: BTreeMap<&str, BTreeSet<&str>> = BTreeMap::new();
    for note in notes {
        causes.entry(&note.message).or_default().insert(&note.id);
    }
    if causes.is_empty() {
        return page.paragraph("None: every series got the model that was asked for.");
    }
    let affected: BTreeSet<&&str> = causes.values().flatten().collect();
    page.paragraph(&format!(
        "{} series got a simpler model, or another note.",
        count(affected.len())
    ))?;
    let mut causes: Vec<_> = causes.into_iter().collect();
    causes.sort_by_key(|(_, ids)| Reverse(ids.len()));
    let describe = |(message, ids): &(&str, BTreeSet<&str>)| {
        let named: Vec<&str> = ids.iter().copied().take(MOST_IDS).collect();
        match ids.len() - named.len() {
            0 => format!("{}: {message}", named.join(", ")),
            rest => format!("{} and {} more: {message}", named.join(", "), count(rest)),
        }
    };
    let mut lines: Vec<String> = causes.iter().take(MOST_CAUSES).map(describe).collect();
    if causes.len() > MOST_CAUSES {
        lines.push(format!("{} rarer notes are not shown.", count(causes.len() - MOST_CAUSES)));
    }
    page.list(&lines)
}
