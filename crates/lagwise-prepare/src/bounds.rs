//! Stages that keep a forecast within bounds.

use std::sync::OnceLock;

use lagwise_core::{Bounds, Forecast, Note, NoteKind, Panel, Result, Series, SeriesForecast, Task};

use crate::robust::range;
use crate::{Prepared, Stage};

/// Keeps a series that was never negative from a negative forecast or quantile.
#[derive(Debug, Clone, Copy)]
pub struct Floor;

impl Stage for Floor {
    fn prepare(&self, history: &Panel, task: &Task) -> Result<Prepared<'_>> {
        Ok(bounded(
            self,
            history,
            task,
            "it was never negative, so its forecast was raised to zero",
        ))
    }

    fn bounds(&self, series: Series<'_>, steps: &mut [Bounds]) {
        Bounds::keep_sign(series, steps);
    }
}

/// Stops a model that explodes on one series. If the history has `n` values from `min` to `max`,
/// the forecast of step `h` stays between `min − d` and `max + d`, where `d = (max − min) (2 + 5 h
/// / n)`.
#[derive(Debug, Clone, Copy)]
pub struct Clamp;

/// Any step may leave the history's range by this many times that range.
const MARGIN: f64 = 2.0;
/// Each step adds this many times `range / n`, the slope of a line that crosses the range in `n`
/// values.
const PACE: f64 = 5.0;

impl Stage for Clamp {
    fn prepare(&self, history: &Panel, task: &Task) -> Result<Prepared<'_>> {
        Ok(bounded(
            self,
            history,
            task,
            "its forecast strayed far from its history, and was clamped",
        ))
    }

    fn bounds(&self, series: Series<'_>, steps: &mut [Bounds]) {
        let [lowest, highest] = range(series.values().iter().copied());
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
    task: &Task,
    message: &'static str,
) -> Prepared<'a> {
    let wants_notes = task.wants_notes();
    // A blend's backtest restores each member's forecast, all to the same bounds.
    let (history, known) = (history.clone(), OnceLock::<Vec<Vec<Bounds>>>::new());
    Prepared::new(history.clone()).restoring(move |forecast: Forecast| {
        let of_series = |series: Series<'_>| {
            let mut bounds = vec![Bounds::NONE; forecast.series(series.index()).point.len()];
            stage.bounds(series, &mut bounds);
            bounds
        };
        // It is filled outside the lock, since a thread that waits for the others may be given this work again.
        let fresh = known.get().is_none().then(|| history.par_map(of_series));
        let bounds = known.get_or_init(|| fresh.unwrap_or_default());
        let note = |(rows, bounds): (SeriesForecast<'_>, &Vec<Bounds>)| {
            let steps = bounds.iter().zip(rows.point).zip(rows.ticks);
            let moved = steps.filter(|((bounds, point), _)| bounds.clamp(**point) != **point);
            let times: Vec<_> = moved.flat_map(|(_, &tick)| history.clock().time(tick)).collect();
            (!times.is_empty()).then(|| Note::new(NoteKind::Bounded, rows.id, message).at(times))
        };
        let notes: Vec<Note> =
            forecast.iter().zip(bounds).filter(|_| wants_notes).filter_map(note).collect();
        let clamp = |series: usize, step: usize, value| {
            bounds[series].get(step).map_or(value, |bounds| bounds.clamp(value))
        };
        Ok(forecast.map(clamp).with_notes(notes))
    })
}
