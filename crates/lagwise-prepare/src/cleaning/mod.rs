//! Taking out of a history the one-off events that a model would otherwise expect again.

mod moves;
mod outliers;
mod shift;

use lagwise_core::{Note, Panel, Series};
use rayon::prelude::*;

pub use self::outliers::Spikes;
pub use self::shift::Shifts;
use crate::Prepared;

/// A change to one series.
trait Repair: Sized + Send + Sync {
    /// The change that a series needs, if any.
    fn find(series: Series<'_>) -> Option<Self>;

    fn apply(&self, values: &mut [f64]);

    fn note(&self, series: Series<'_>) -> Note;

    /// The panel with every series repaired, and a note for each that was.
    fn throughout(panel: &Panel) -> Prepared<'static> {
        let repairs: Vec<Option<Self>> = panel.par_iter().map(Self::find).collect();
        let note = |(series, repair): (_, &Option<Self>)| Some(repair.as_ref()?.note(series));
        let notes: Vec<Note> = panel.iter().zip(&repairs).filter_map(note).collect();
        if notes.is_empty() {
            return Prepared::new(panel.clone());
        }
        let repaired = panel.map_target(|series, values| {
            repairs[series.index()].iter().for_each(|repair| repair.apply(values));
        });
        Prepared::new(repaired).with_notes(notes)
    }
}
