//! The trait that every stage implements.

use std::any::Any;
use std::fmt::Debug;

use lagwise_core::{AnyModel, Bounds, Forecast, Note, Panel, Result, Series, Task};

use crate::AnyStage;

/// Fits the later stages and the model to a history.
pub type LearnRest<'a> = &'a (dyn Fn(&Panel) -> Result<AnyModel> + Sync);

/// A change to the history on its way to a model, and to the forecast on its way back.
///
/// A stage treats each series on its own. What it needs from the others, it [learns](Self::learn).
pub trait Stage: Any + Debug + Send + Sync {
    /// Changes a history, and says how to restore a forecast from it. The series and their origins
    /// must stay as they are.
    fn prepare(&self, history: &Panel, task: &Task) -> Result<Prepared<'_>>;

    /// Learns inside a fit. It gives the stage that takes this one's place, if it learned anything,
    /// and the history that the model is to learn from.
    fn learn(
        &self,
        history: &Panel,
        task: &Task,
        _rest: LearnRest<'_>,
    ) -> Result<(Option<AnyStage>, Panel)> {
        Ok((None, self.prepare(history, task)?.history))
    }

    /// Narrows the bounds of the steps after a series' origin, for quantiles that are calibrated.
    fn bounds(&self, _series: Series<'_>, _steps: &mut [Bounds]) {}

    /// The known covariates whose future values it reads.
    fn known_covariates(&self) -> Vec<String> {
        Vec::new()
    }

    /// Whether restoring a model's quantiles gives quantiles. If not, they are calibrated instead.
    fn keeps_quantiles(&self) -> bool {
        true
    }
}

type Restore<'a> = Box<dyn Fn(Forecast) -> Result<Forecast> + Send + Sync + 'a>;

/// A history as a [`Stage`] leaves it, and the way back for a forecast from it.
#[must_use]
pub struct Prepared<'a> {
    /// What the model sees.
    pub history: Panel,
    notes: Vec<Note>,
    /// The outermost first.
    restores: Vec<Restore<'a>>,
}

impl<'a> Prepared<'a> {
    /// A history whose forecast needs no change.
    pub fn new(history: Panel) -> Self {
        Self { history, notes: Vec::new(), restores: Vec::new() }
    }

    /// Adds notes, which go on the forecast.
    pub fn with_notes(mut self, notes: impl IntoIterator<Item = Note>) -> Self {
        self.notes.extend(notes);
        self
    }

    /// Has each forecast changed on its way back, as with [`Forecast::map`].
    pub fn restoring(
        mut self,
        restore: impl Fn(Forecast) -> Result<Forecast> + Send + Sync + 'a,
    ) -> Self {
        self.restores.push(Box::new(restore));
        self
    }

    /// Takes a forecast of the prepared history back to one of the original.
    pub fn restore(&self, forecast: Forecast) -> Result<Forecast> {
        let restored =
            self.restores.iter().rev().try_fold(forecast, |forecast, step| step(forecast));
        Ok(restored?.with_notes(self.notes.iter().cloned()))
    }

    /// This, followed by what an inner stage made of its history.
    pub(crate) fn then(mut self, inner: Self) -> Self {
        self.restores.extend(inner.restores);
        Self { history: inner.history, ..self }.with_notes(inner.notes)
    }
}
