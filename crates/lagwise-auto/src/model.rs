//! The fitted blend, and how it forecasts.

use lagwise_core::{
    AnyModel, Calibration, Error, Explanation, Forecast, Member, Model, Note, Panel, Result, Task,
};
use lagwise_strategies::{
    floored, pooled_importance, with_borrowed_history, with_shifts_closed, without_outliers,
};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

/// What [`Auto`](crate::Auto) learns. [`Model::explain`] lists its members, weights and backtest scores.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct AutoModel {
    pub(crate) parts: Vec<Part>,
    pub(crate) seasons: Vec<usize>,
    pub(crate) cleans: bool,
    pub(crate) allow_negative: bool,
    pub(crate) calibration: Option<Calibration>,
}

/// One member. One that earned no weight was not fitted.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Part {
    pub(crate) name: String,
    pub(crate) weight: f64,
    pub(crate) score: Option<f64>,
    pub(crate) model: Option<AnyModel>,
}

impl AutoModel {
    fn fitted(&self) -> impl Iterator<Item = (&Part, &AnyModel)> {
        self.parts.iter().filter_map(|part| Some((part, part.model.as_ref()?)))
    }
}

impl Model for AutoModel {
    fn forecast(&self, history: &Panel, task: &Task) -> Result<Forecast> {
        let history = history.clone().with_seasons(self.seasons.iter().copied());
        let clean = |step: fn(&Panel) -> (Panel, Vec<Note>), panel: &Panel| {
            if self.cleans { step(panel) } else { (panel.clone(), Vec::new()) }
        };
        let (history, outliers) = clean(without_outliers, &history);
        let (unclosed, borrowed) = with_borrowed_history(&history)?;
        let (history, shifts) = clean(with_shifts_closed, &unclosed);
        let points = task.point_only();
        task.check(history.len())?;
        let bounds: Vec<Bounds> =
            history.par_iter().map(|series| Bounds::of(series.values())).collect();
        let (mut total, mut notes) = (vec![0.0; history.len() * task.horizon], Vec::new());
        let mut total_weight = 0.0;
        for (part, model) in self.fitted() {
            let forecast = match model.forecast(&history, &points) {
                // Newer rows can be beyond a member, as a first negative value is beyond a logarithm.
                Err(Error::Series { id, cause }) if self.fitted().count() > 1 => {
                    notes.push(Note {
                        id,
                        message: format!("{} was left out of the blend: {cause}", part.name),
                    });
                    continue;
                }
                forecast => forecast?,
            };
            total_weight += part.weight;
            forecast.check(&history, &points)?;
            for ((total, rows), bounds) in
                total.chunks_mut(task.horizon).zip(forecast.iter()).zip(&bounds)
            {
                let steps = total.iter_mut().zip(rows.point).enumerate();
                steps.for_each(|(step, (total, &point))| {
                    *total += part.weight * bounds.clamp(point, step)
                });
            }
            let named = |note: &Note| Note {
                id: note.id.clone(),
                message: format!("{}: {}", part.name, note.message),
            };
            notes.extend(forecast.notes().iter().map(named));
        }
        total.iter_mut().for_each(|total| *total /= total_weight);
        let blended = Forecast::from_points(&history, task.horizon, total)?;
        let blended = finish(blended, &history, self.allow_negative)
            .with_notes([outliers, borrowed, shifts, notes].concat());
        match &self.calibration {
            // A recent shift still widens the intervals.
            Some(calibration) if !task.levels.is_empty() => calibration.apply(&unclosed, blended),
            _ => Ok(blended),
        }
    }

    fn known_covariates(&self) -> Vec<String> {
        self.fitted().flat_map(|(_, model)| model.known_covariates()).collect()
    }

    fn is_separable(&self) -> bool {
        self.fitted().all(|(_, model)| model.is_separable())
    }

    fn explain(&self) -> Explanation {
        let member = |part: &Part| Member {
            name: part.name.clone(),
            weight: part.weight,
            score: part.score,
        };
        let importance = pooled_importance(self.fitted().map(|(part, model)| (part.weight, model)));
        Explanation { members: self.parts.iter().map(member).collect(), importance }
    }
}

/// How far a member's forecast may stray from a series' history, so that one that explodes on one
/// series cannot take the blend with it.
struct Bounds {
    lowest: f64,
    highest: f64,
    values: usize,
}

impl Bounds {
    fn of(history: &[f64]) -> Self {
        let present = || history.iter().copied().filter(|value| !value.is_nan());
        Self {
            lowest: present().fold(f64::INFINITY, f64::min),
            highest: present().fold(f64::NEG_INFINITY, f64::max),
            values: present().count(),
        }
    }

    /// The history's range is widened by twice itself, and by five times the pace at which it was covered.
    fn clamp(&self, point: f64, step: usize) -> f64 {
        let margin =
            (self.highest - self.lowest) * (2.0 + 5.0 * (step + 1) as f64 / self.values as f64);
        point.max(self.lowest - margin).min(self.highest + margin)
    }
}

pub(crate) fn finish(forecast: Forecast, history: &Panel, allow_negative: bool) -> Forecast {
    if allow_negative { forecast } else { floored(forecast, history) }
}
