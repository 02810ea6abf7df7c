//! Setting aside values so wild that they can only be mistakes or one-offs.

use lagwise_core::{Note, Panel, Role, Series};
use rayon::prelude::*;

/// A value is wild if it stands out this many times more than nine in ten of its series do.
const WILDNESS: f64 = 12.0;
/// Shorter series show too little of what is usual.
const LEAST_VALUES: usize = 12;

/// The panel with its wild values missing, and a note for each series that had any.
///
/// A wild value stands out from both its neighbours by 12 times the series' large moves, and does
/// not recur with a season or the year. A panel with known or issued covariates is left as it is,
/// since they could be the cause.
pub fn without_outliers(panel: &Panel) -> (Panel, Vec<Note>) {
    if panel
        .covariates()
        .iter()
        .any(|covariate| matches!(covariate.role(), Role::Known | Role::Issued))
    {
        return (panel.clone(), Vec::new());
    }
    let found: Vec<Vec<usize>> = panel.par_iter().map(outliers).collect();
    let note = |(series, positions): (Series<'_>, &Vec<usize>)| {
        let times: Vec<String> = positions
            .iter()
            .take(3)
            .map(|&position| panel.clock().label(series.tick(position)))
            .collect();
        let more = if positions.len() > times.len() { " and others" } else { "" };
        Note {
            id: series.id().to_owned(),
            message: format!("extreme values were left out, at {}{more}", times.join(", ")),
        }
    };
    let notes: Vec<Note> =
        panel.iter().zip(&found).filter(|(_, positions)| !positions.is_empty()).map(note).collect();
    if notes.is_empty() {
        return (panel.clone(), notes);
    }
    (
        panel.map_target(|series, values| {
            found[series.index()].iter().for_each(|&position| values[position] = f64::NAN)
        }),
        notes,
    )
}

/// The positions of single values that stand far out from both their neighbours, and do not recur
/// with the season. A level shift stands out from one neighbour only, and is kept.
fn outliers(series: Series<'_>) -> Vec<usize> {
    let values = series.values();
    let present: Vec<usize> =
        (0..values.len()).filter(|&position| !values[position].is_nan()).collect();
    // In sparse counts the spikes are the data.
    if present.len() < LEAST_VALUES
        || 5 * values.iter().filter(|&&value| value == 0.0).count() >= present.len()
    {
        return Vec::new();
    }
    let mut moves: Vec<f64> =
        present.windows(2).map(|pair| (values[pair[1]] - values[pair[0]]).abs()).collect();
    // One wild value makes two large moves, which must not set the standard in a short series.
    let rank = (moves.len() * 9 / 10).min(moves.len() - 3);
    let usual = *moves.select_nth_unstable_by(rank, f64::total_cmp).1;
    let prominence = |before: f64, value: f64, after: f64| {
        (value - before.max(after)).max(before.min(after) - value)
    };
    let stands_out = |trio: &[usize], times: f64| {
        usual > 0.0 && prominence(values[trio[0]], values[trio[1]], values[trio[2]]) > times * usual
    };
    let peaks: Vec<usize> = present
        .windows(3)
        .filter(|trio| stands_out(trio, WILDNESS / 3.0))
        .map(|trio| trio[1])
        .collect();

    let year = crate::steps_a_year(series.panel().clock(), series.panel().seasons());
    let distances = series
        .panel()
        .seasons()
        .iter()
        .map(|&period| period..=period)
        .chain(year.map(|year| year - year / 50..=year + year / 40));
    let has_peak_in = |from: usize, to: usize| {
        peaks.get(peaks.partition_point(|&peak| peak < from)).is_some_and(|&peak| peak <= to)
    };
    let recurs = |at: usize| {
        distances.clone().any(|apart| {
            has_peak_in(at.saturating_add(*apart.start()), at.saturating_add(*apart.end()))
                || at
                    .checked_sub(*apart.start())
                    .is_some_and(|latest| has_peak_in(at.saturating_sub(*apart.end()), latest))
        })
    };
    let wild: Vec<usize> = present
        .windows(3)
        .filter(|trio| stands_out(trio, WILDNESS) && !recurs(trio[1]))
        .map(|trio| trio[1])
        .collect();
    // Many wild values are a habit of the series, and belong in its mean and its intervals.
    if wild.len() <= 2 + present.len() / 100 { wild } else { Vec::new() }
}
