//! What surrounds a table-based model so that every series gets a sensible forecast.

use lagwise_classical::SeasonalNaive;
use lagwise_core::{AnyModel, Forecast, Forecaster, Model, Note, Panel, Result, Task};
use serde::{Deserialize, Serialize};

use crate::cleaning::cleaned;
use crate::determined::Effects;
use crate::{Mask, with_borrowed_history};

pub(crate) fn masked(masks: &[Mask], history: &Panel) -> Result<Panel> {
    masks.iter().try_fold(history.clone(), |panel, mask| mask.apply(&panel))
}

/// The default changes to a history, for a fit in stages, whose rows are made apart from any model.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Cleaning {
    pub(crate) cleans: bool,
    pub(crate) nets_known: bool,
}

impl Cleaning {
    pub(crate) fn apply(self, panel: &Panel) -> Panel {
        let panel = if self.cleans { cleaned(panel).0 } else { panel.clone() };
        if self.nets_known { Effects::of(&panel).take_off() } else { panel }
    }
}

/// What is done in the target's own units around the inner model.
#[derive(Serialize, Deserialize)]
pub(crate) struct Guard {
    pub(crate) seasons: Vec<usize>,
    pub(crate) masks: Vec<Mask>,
    pub(crate) cleans: bool,
    pub(crate) allow_negative: bool,
}

impl Guard {
    /// The history with the seasons of the fit, with masked values missing, and cleaned.
    pub(crate) fn clean(&self, history: &Panel) -> Result<(Panel, Vec<Note>)> {
        let history = masked(&self.masks, history)?.with_seasons(self.seasons.iter().copied());
        Ok(if self.cleans { cleaned(&history) } else { (history, Vec::new()) })
    }

    pub(crate) fn around(self, inner: AnyModel) -> AnyModel {
        AnyModel::new(Guarded { guard: self, inner })
    }
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Guarded {
    guard: Guard,
    inner: AnyModel,
}

impl Model for Guarded {
    fn forecast(&self, history: &Panel, task: &Task) -> Result<Forecast> {
        let (history, repairs) = self.guard.clean(history)?;
        let (history, borrowed) = with_borrowed_history(&history)?;
        let forecast =
            self.inner.forecast(&history, task)?.with_notes(repairs.into_iter().chain(borrowed));
        Ok(if self.guard.allow_negative { forecast } else { floored(forecast, &history) })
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
