//! What surrounds a table-based model so that every series gets a sensible forecast.

use lagwise_classical::SeasonalNaive;
use lagwise_core::{AnyModel, Forecast, Forecaster, Model, Note, Panel, Result, Task};
use serde::{Deserialize, Serialize};

use crate::{Mask, with_borrowed_history};

pub(crate) fn masked(masks: &[Mask], history: &Panel) -> Result<Panel> {
    masks.iter().try_fold(history.clone(), |panel, mask| mask.apply(&panel))
}

/// What is done in the target's own units around the inner model: masks, a history for new series, and the floor.
#[derive(Serialize, Deserialize)]
pub(crate) struct Guarded {
    pub(crate) masks: Vec<Mask>,
    pub(crate) allow_negative: bool,
    pub(crate) inner: AnyModel,
}

impl Model for Guarded {
    fn forecast(&self, history: &Panel, task: &Task) -> Result<Forecast> {
        let (history, notes) = with_borrowed_history(&masked(&self.masks, history)?)?;
        let forecast = self.inner.forecast(&history, task)?.with_notes(notes);
        Ok(if self.allow_negative { forecast } else { floored(forecast, &history) })
    }

    fn wrapped(&self) -> Option<&dyn Model> {
        Some(&self.inner)
    }
}

/// Raises to zero the negative forecasts of every series of `history` that was never negative.
pub fn floored(forecast: Forecast, history: &Panel) -> Forecast {
    let was_negative: Vec<bool> =
        history.iter().map(|series| series.values().iter().any(|&value| value < 0.0)).collect();
    forecast.map(|series, _, value| if value < 0.0 && !was_negative[series] { 0.0 } else { value })
}

/// Fills the steps that a model left as NaN with seasonal naive forecasts, and says so.
pub(crate) fn with_fallback(
    history: &Panel,
    task: &Task,
    seasons: &[usize],
    mut points: Vec<f64>,
) -> Result<Forecast> {
    let is_unfinished = |index: usize| {
        points[index * task.horizon..][..task.horizon].iter().any(|value| !value.is_finite())
    };
    let unfinished = history
        .filter(|series| is_unfinished(series.index()))
        .with_seasons(seasons.iter().copied());
    let mut notes = Vec::new();
    if !unfinished.is_empty() {
        let simple =
            SeasonalNaive::default().learn(&unfinished, task)?.forecast(&unfinished, task)?;
        for (series, simple) in
            simple.iter().filter_map(|simple| Some((history.get(simple.id)?, simple)))
        {
            let steps = points[series.index() * task.horizon..].iter_mut().zip(simple.point);
            steps
                .filter(|(point, _)| !point.is_finite())
                .for_each(|(point, simple)| *point = *simple);
            let message = "too short or too flat for the model at some steps, so its last values are repeated".into();
            notes.push(Note { id: series.id().to_owned(), message });
        }
    }
    Ok(Forecast::from_points(history, task.horizon, points)?.with_notes(notes))
}
