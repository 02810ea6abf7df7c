//! Effects that are taken off a history, and put back on its forecast.
//!
//! A series is `regular × (1 + Σ ratios) + Σ amounts`. Special days, covariates and trends are all
//! effects in this sense, so the model and every member of a blend see only the regular part.

use lagwise_core::{Note, Panel, Series, Task, Time};

use crate::Prepared;

/// One effect on one series.
pub(crate) struct Effect {
    /// The name under which a task can leave it out of the forecast, to measure its part.
    pub(crate) name: Option<String>,
    /// Whether its sizes are shares of the regular part, and not amounts.
    pub(crate) is_ratio: bool,
    /// Its size at positions of the history and of the horizon. Sizes at one position add up.
    pub(crate) sizes: Vec<(usize, f64)>,
}

impl Effect {
    /// An effect with a size at every position up to the end of the horizon. NaN counts as none.
    pub(crate) fn throughout(
        series: Series<'_>,
        task: &Task,
        is_ratio: bool,
        size: impl Fn(usize) -> f64,
    ) -> Self {
        let sizes = (0..series.len() + task.horizon).map(|at| (at, size(at)));
        Self { name: None, is_ratio, sizes: sizes.filter(|(_, size)| size.is_finite()).collect() }
    }

    /// Whether taking it off leaves a series that was never negative so.
    pub(crate) fn keeps_sign(&self, values: &[f64]) -> bool {
        self.is_ratio
            || values.iter().any(|&value| value < 0.0)
            || !self
                .sizes
                .iter()
                .any(|&(at, size)| values.get(at).is_some_and(|&value| value < size))
    }
}

/// Takes each series' effects off. A value whose factor `1 + Σ ratios` is under `least_factor` says
/// too little of the regular part, and counts as missing.
pub(crate) fn take_off<'a>(
    history: &Panel,
    task: &Task,
    least_factor: f64,
    find: impl Fn(Series<'_>) -> (Vec<Effect>, Vec<Note>) + Sync,
) -> Prepared<'a> {
    let split = |series: Series<'_>| {
        let (effects, notes) = find(series);
        if effects.is_empty() {
            return (Vec::new(), (Vec::new(), notes));
        }
        let mut totals = vec![(1.0_f64, 0.0); series.len() + task.horizon];
        for effect in &effects {
            let is_omitted = effect.name.as_ref().is_some_and(|name| task.omits(name));
            let end = if is_omitted { series.len() } else { totals.len() };
            for &(at, size) in effect.sizes.iter().filter(|(at, _)| *at < end) {
                *(if effect.is_ratio { &mut totals[at].0 } else { &mut totals[at].1 }) += size;
            }
        }
        let least =
            if series.values().iter().any(|&value| value < 0.0) { f64::NEG_INFINITY } else { 0.0 };
        let regular =
            |(value, &(factor, amount)): (&f64, &(f64, f64))| match (value - amount) / factor {
                regular if factor < least_factor || !regular.is_finite() => f64::NAN,
                regular => regular.max(least),
            };
        let ahead = totals[series.len()..].to_vec();
        (series.values().iter().zip(&totals).map(regular).collect(), (ahead, notes))
    };
    let (regular, (ahead, notes)): (Vec<Vec<f64>>, (Vec<_>, Vec<_>)) =
        history.par_map(split).into_iter().unzip();
    let notes = notes.into_iter().flatten();
    if ahead.iter().all(Vec::is_empty) {
        return Prepared::new(history.clone()).with_notes(notes);
    }
    let regular = history.map_target(|series, values| {
        values
            .iter_mut()
            .zip(&regular[series.index()])
            .for_each(|(value, regular)| *value = *regular);
    });
    Prepared::new(regular).with_notes(notes).restoring(move |forecast| {
        Ok(forecast.map(|series, step, value| {
            ahead[series]
                .get(step)
                .map_or(value, |(factor, amount)| value * factor.max(0.0) + amount)
        }))
    })
}

/// The times of a series' positions, for a note.
pub(crate) fn times(series: Series<'_>, positions: impl IntoIterator<Item = usize>) -> Vec<Time> {
    positions
        .into_iter()
        .filter_map(|at| series.panel().clock().time(series.tick(at)).ok())
        .collect()
}

/// To three significant digits, for a note.
pub(crate) fn rounded(value: f64) -> f64 {
    format!("{value:.2e}").parse().unwrap_or(value)
}
