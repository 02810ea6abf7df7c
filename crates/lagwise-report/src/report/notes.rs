//! The report's section on what was done to single series.

use std::collections::BTreeSet;
use std::fmt;

use lagwise_core::Note;

use super::html::Page;
use crate::text::count;

const MOST_CAUSES: usize = 20;

/// Lists the commonest notes, each with some of its series.
pub(super) fn section<'a>(
    page: &mut Page<'_, '_>,
    notes: impl Iterator<Item = &'a Note>,
) -> fmt::Result {
    page.heading("Notes on single series")?;
    let notes: Vec<&Note> = notes.collect();
    let affected: BTreeSet<&str> = notes.iter().map(|note| note.id.as_str()).collect();
    if affected.is_empty() {
        return page.paragraph(
            "None: every series got the model that was asked for, on its history as it is.",
        );
    }
    page.paragraph(&format!("{} series have a note.", count(affected.len())))?;
    page.list(&Note::summarise(notes, MOST_CAUSES))
}
