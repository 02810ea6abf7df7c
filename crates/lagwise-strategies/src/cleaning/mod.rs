//! Taking out of a history the one-off events that a model would otherwise expect again.

mod moves;
mod outliers;
mod shift;

use lagwise_core::{Note, Panel, Series};
use rayon::prelude::*;

pub use self::outliers::without_outliers;
pub use self::shift::with_shifts_closed;

/// The panel [without outliers](without_outliers) and then [with shifts closed](with_shifts_closed).
pub fn cleaned(panel: &Panel) -> (Panel, Vec<Note>) {
    let (panel, outliers) = without_outliers(panel);
    let (panel, shifts) = with_shifts_closed(&panel);
    (panel, [outliers, shifts].concat())
}

/// A change to one series.
trait Repair: Sized + Send + Sync {
    /// The change that a series needs, if any.
    fn find(series: Series<'_>) -> Option<Self>;

    fn apply(&self, values: &mut [f64]);

    /// What was done, given the time of each position.
    fn describe(&self, time: impl Fn(usize) -> String) -> String;

    /// The panel with every series repaired, and a note for each that was.
    fn throughout(panel: &Panel) -> (Panel, Vec<Note>) {
        let repairs: Vec<Option<Self>> = panel.par_iter().map(Self::find).collect();
        let note = |(series, repair): (Series<'_>, &Option<Self>)| {
            let time = |position| panel.clock().label(series.tick(position));
            Some(Note { id: series.id().to_owned(), message: repair.as_ref()?.describe(time) })
        };
        let notes: Vec<Note> = panel.iter().zip(&repairs).filter_map(note).collect();
        if notes.is_empty() {
            return (panel.clone(), notes);
        }
        let repaired = panel.map_target(|series, values| {
            repairs[series.index()].iter().for_each(|repair| repair.apply(values));
        });
        (repaired, notes)
    }
}
