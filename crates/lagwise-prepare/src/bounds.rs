//! Stages that keep a forecast within bounds.

use lagwise_core::{Bounds, Forecast, Note, NoteKind, Panel, Result, Series, Task};
use lagwise_window::Stat;
use rayon::prelude::*;

use crate::{Prepared, Stage};

/// Keeps a series that was never negative from a negative forecast or quantile.
#[derive(Debug, Clone, Copy)]
pub struct Floor;

impl Stage for Floor {
    fn prepare(&self, history: &Panel, _: &Task) -> Result<Prepared<'_>> {
        Ok(bounded(self, history, "it was never negative, so its forecast was raised to zero"))
    }

    fn bounds(&self, series: Series<'_>, steps: &mut [Bounds]) {
        Bounds::keep_sign(series, steps);
    }
}

/// Stops a model that explodes on one series. With `n` values that span the range `r`, the forecast
/// of step `h` stays within `r (2 + 5 h / n)` of that range.
#[derive(Debug, Clone, Copy)]
pub struct Clamp;

/// The ranges by which any step may leave the history's.
const MARGIN: f64 = 2.0;
/// How many times as fast as the history's average pace a forecast may move on top of that.
const PACE: f64 = 5.0;

impl Stage for Clamp {
    fn prepare(&self, history: &Panel, _: &Task) -> Result<Prepared<'_>> {
        Ok(bounded(self, history, "its forecast strayed far from its history, and was clamped"))
    }

    fn bounds(&self, series: Series<'_>, steps: &mut [Bounds]) {
        let [lowest, highest] = [Stat::Min, Stat::Max].map(|stat| stat.of(series.values()));
        let count = series.values().iter().filter(|value| !value.is_nan()).count() as f64;
        for (bounds, step) in steps.iter_mut().zip(1..) {
            let margin = (highest - lowest) * (MARGIN + PACE * f64::from(step) / count);
            *bounds = bounds.within(Bounds { min: lowest - margin, max: highest + margin });
        }
    }
}

/// Clamps forecasts to a stage's bounds, with a note for each series whose points move.
pub(crate) fn bounded<'a>(
    stage: &'a dyn Stage,
    history: &Panel,
    message: &'static str,
) -> Prepared<'a> {
    let history = history.clone();
    Prepared::new(history.clone()).restoring(move |forecast: Forecast| {
        let of_series = |series: Series<'_>| {
            let rows = forecast.series(series.index());
            let mut bounds = vec![Bounds::NONE; rows.point.len()];
            stage.bounds(series, &mut bounds);
            let moved = (0..bounds.len())
                .filter(|&step| bounds[step].clamp(rows.point[step]) != rows.point[step]);
            let times: Vec<_> =
                moved.flat_map(|step| history.clock().time(rows.ticks[step])).collect();
            let note = (!times.is_empty())
                .then(|| Note::new(NoteKind::Bounded, series.id(), message).at(times));
            (bounds, note)
        };
        let (bounds, notes): (Vec<_>, Vec<_>) = history.par_iter().map(of_series).unzip();
        let clamped = forecast.map(|series, step, value| bounds[series][step].clamp(value));
        Ok(clamped.with_notes(notes.into_iter().flatten()))
    })
}
