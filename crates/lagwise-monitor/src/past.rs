//! The outliers and change points of a whole history.

use std::fmt;

use lagwise_core::internal::Sort;
use lagwise_core::{NoteKind, Panel, Result, Time};
use lagwise_prepare::Interventions;

/// The kinds of [`Change`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum ChangeKind {
    /// One value or a few, far from their neighbours.
    Spike,
    /// A longer stretch that leaves the series' course and returns.
    Shock,
    /// A lasting change of level.
    Shift,
}

impl fmt::Display for ChangeKind {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Spike => "spike",
            Self::Shock => "shock",
            Self::Shift => "shift",
        })
    }
}

/// An outlier or a change point.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Change {
    /// The series.
    pub id: String,
    /// What it is.
    pub kind: ChangeKind,
    /// Its first step.
    pub from: Time,
    /// Its last step. For a shift that is the first too.
    pub to: Time,
    /// How far its values lie from the series' course on average, or the new level from the old.
    pub size: f64,
}

/// The spikes, shocks and shifts of every series, by series and time, as [`Interventions`] finds them.
pub fn changes(history: &Panel) -> Result<Vec<Change>> {
    let (history, mut changes) = (history.settled(), Vec::new());
    for (series, mut effects) in history.iter().zip(Interventions::default().effects(&history)) {
        effects.order_by_key(|&(_, positions, _)| positions);
        for (kind, positions, size) in effects {
            let kind = match kind {
                NoteKind::Spike => ChangeKind::Spike,
                NoteKind::Shock => ChangeKind::Shock,
                _ => ChangeKind::Shift,
            };
            let [from, to] = positions.map(|position| history.clock().time(series.tick(position)));
            changes.push(Change { id: series.id().to_owned(), kind, from: from?, to: to?, size });
        }
    }
    Ok(changes)
}
