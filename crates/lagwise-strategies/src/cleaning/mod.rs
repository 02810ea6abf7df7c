//! Taking out of a history the one-off events that a model would otherwise expect again.

mod moves;
mod outliers;
mod shifts;

use std::borrow::Cow;

use lagwise_core::{Note, Panel, Role, Series};
use rayon::prelude::*;

use self::moves::Moves;
use self::shifts::Shift;

/// The panel with its wild values missing and its abrupt level shifts closed, and notes that say where.
///
/// A wild value stands out from both its neighbours by 12 times the series' large moves. A shift is
/// a lasting jump of 5 times those that the season leaves, and the history before it is moved to the level after it.
/// Neither is touched if it recurs with a season or the year, or if a covariate could be its cause.
pub fn cleaned(panel: &Panel) -> (Panel, Vec<Note>) {
    let foresees = |role| matches!(role, Role::Known | Role::Issued);
    let keeps_outliers = panel.covariates().iter().any(|covariate| foresees(covariate.role()));
    let found: Vec<Repairs> =
        panel.par_iter().map(|series| Repairs::of(series, keeps_outliers)).collect();
    let notes: Vec<Note> =
        panel.iter().zip(&found).flat_map(|(series, repairs)| repairs.notes(series)).collect();
    if notes.is_empty() {
        return (panel.clone(), notes);
    }
    (panel.map_target(|series, values| found[series.index()].apply(values)), notes)
}

/// What is to be changed in one series.
#[derive(Default)]
struct Repairs {
    outliers: Vec<usize>,
    /// The earliest first.
    shifts: Vec<Shift>,
}

impl Repairs {
    fn of(series: Series<'_>, keeps_outliers: bool) -> Self {
        let Some(mut moves) = Moves::of(series, series.values().into()) else {
            return Self::default();
        };
        let outliers = if keeps_outliers { Vec::new() } else { outliers::find(&moves) };
        let mut values = Cow::from(series.values());
        for &position in &outliers {
            values.to_mut()[position] = f64::NAN;
            moves.values.to_mut()[position] = f64::NAN;
        }
        Self { outliers, shifts: shifts::find(&moves.deseasoned(), &values) }
    }

    fn apply(&self, values: &mut [f64]) {
        self.outliers.iter().for_each(|&position| values[position] = f64::NAN);
        self.shifts.iter().for_each(|shift| shift.close(values));
    }

    fn notes(&self, series: Series<'_>) -> impl Iterator<Item = Note> {
        let note = |what: &str, positions: &[usize]| {
            let label = |&position: &usize| series.panel().clock().label(series.tick(position));
            let times: Vec<String> = positions.iter().take(3).map(label).collect();
            let more = if positions.len() > times.len() { " and others" } else { "" };
            (!times.is_empty()).then(|| Note {
                id: series.id().to_owned(),
                message: format!("{what}, at {}{more}", times.join(", ")),
            })
        };
        let shifts: Vec<usize> = self.shifts.iter().map(|shift| shift.position).collect();
        let outliers = note("extreme values were left out", &self.outliers);
        outliers.into_iter().chain(note("its level is taken to have shifted for good", &shifts))
    }
}
