//! The one chain that runs stages, for a fit, a forecast, a backtest fold and a partition.

use lagwise_core::internal::{Checkpoint, Cut};
use lagwise_core::{AnyModel, Bounds, Error, Forecast, Model, Panel, Result, Series, Task};
use lagwise_window::Feature;
use serde::{Deserialize, Serialize};

use crate::{
    AnyStage, ColdStart, Floor, Interventions, LearnRest, NetOfKnown, ObservedLimits, Prepared,
    SpecialDays, Stage, StagedModel, Trend,
};

/// Stages in order. The first sees the history first, and the forecast last.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(transparent)]
#[must_use]
pub struct Stages(Vec<AnyStage>);

impl Stages {
    /// The stages that the default forecaster and the table models start with.
    pub fn standard() -> Self {
        Self(vec![
            ColdStart.into(),
            ObservedLimits.into(),
            Floor.into(),
            SpecialDays::default().into(),
            NetOfKnown.into(),
            Interventions::default().into(),
            Trend.into(),
        ])
    }

    /// Puts a stage in place of the built-in one of its kind, or else where its kind belongs: limits
    /// first, then masks and stages of your own, then the [standard](Self::standard) ones, and transforms
    /// last. Among equals, the new one comes first.
    pub fn with(mut self, stage: impl Into<AnyStage>) -> Self {
        let stage = stage.into();
        match self.0.iter_mut().find(|old| stage.replaces(old)) {
            Some(old) => *old = stage,
            None => {
                let place = self.0.iter().position(|old| old.place() >= stage.place());
                self.0.insert(place.unwrap_or(self.0.len()), stage);
            }
        }
        self
    }

    /// Removes the stages of the type `S`.
    pub fn without<S: Stage>(mut self) -> Self {
        self.0.retain(|stage| stage.downcast_ref::<S>().is_none());
        self
    }

    /// The first stage of the type `S`.
    pub fn get<S: Stage>(&self) -> Option<&S> {
        self.0.iter().find_map(AnyStage::downcast_ref)
    }

    /// The stages, in order.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = &AnyStage> {
        self.0.iter()
    }
}

/// What the forecasters that hold stages call.
#[doc(hidden)]
impl Stages {
    /// Hands the events of a table's features to the stage for special days, if there is one.
    pub fn with_events_of<'a>(self, features: impl IntoIterator<Item = &'a Feature>) -> Self {
        let events = features.into_iter().flat_map(Feature::events).cloned();
        let stage = self.get::<SpecialDays>().map(|stage| stage.clone().events(events));
        stage.into_iter().fold(self, Self::with)
    }

    /// The known covariates that the stages read, and then those of the model inside.
    pub fn known_covariates(&self, inner: Vec<String>) -> Vec<String> {
        self.0.iter().flat_map(|stage| stage.known_covariates()).chain(inner).collect()
    }

    /// The fitted stages, and the history to learn from. `inner` fits the model, if a stage asks.
    pub fn learn(
        &self,
        history: &Panel,
        task: &Task,
        inner: LearnRest<'_>,
    ) -> Result<(Self, Panel)> {
        let (mut fitted, mut history) = (Vec::new(), history.clone());
        for (index, stage) in self.0.iter().enumerate() {
            let rest = |history: &Panel| {
                let (stages, history) =
                    Self(self.0[index + 1..].to_vec()).learn(history, task, inner)?;
                Ok(AnyModel::new(StagedModel::new(stages, inner(&history)?)))
            };
            let (learned, prepared) = stage.learn(&history, &task.quiet(), &rest)?;
            fitted.push(learned.unwrap_or_else(|| stage.clone()));
            history = prepared;
        }
        Ok((Self(fitted), history))
    }

    /// The history that a model would learn from, at the cost of no fit.
    pub fn training_history(&self, history: &Panel, task: &Task) -> Result<Panel> {
        Ok(self.learn(history, task, &|_| Err(Error::too_short("no model is fitted")))?.1)
    }

    /// Runs every stage over a history.
    pub fn prepare(&self, history: &Panel, task: &Task) -> Result<Prepared<'_>> {
        self.0.iter().try_fold(Prepared::new(history.clone()), |outer, stage| {
            let inner = stage.prepare(&outer.history, task)?;
            if inner.history.ids() != history.ids() {
                return Err(Error::Data(format!("the stage {:?} changed the series", &**stage)));
            }
            Ok(outer.then(inner))
        })
    }

    /// Prepares a history, has `inner` forecast it, and restores that forecast.
    pub fn forecast(
        &self,
        history: &Panel,
        task: &Task,
        inner: impl FnOnce(&Panel) -> Result<Forecast>,
    ) -> Result<Forecast> {
        task.check(history.len())?;
        let prepared = self.prepare(history, task)?;
        let forecast = inner(&prepared.history)?;
        forecast.check(&prepared.history, task)?;
        prepared.restore(forecast)
    }

    /// The checkpoints of `inner` on the prepared series. They are never exact, since a stage may
    /// yet judge the earlier steps otherwise.
    pub fn carry(&self, series: Series<'_>, cut: Cut<'_>, inner: &dyn Model) -> Vec<Checkpoint> {
        if cut.is_exact {
            return Vec::new();
        }
        let alone = series.panel().select([series.id()]);
        let carried = alone.and_then(|alone| self.prepare(&alone, cut.task)).map(|prepared| {
            let prepared = prepared.history.series(0);
            let steps = prepared.position(series.tick(cut.steps));
            steps.map_or_else(Vec::new, |steps| inner.carry(prepared, Cut { steps, ..cut }))
        });
        carried.unwrap_or_default()
    }

    /// Narrows the bounds by every stage.
    pub fn bounds(&self, series: Series<'_>, steps: &mut [Bounds]) {
        self.0.iter().rev().for_each(|stage| stage.bounds(series, steps));
    }
}

impl FromIterator<AnyStage> for Stages {
    fn from_iter<I: IntoIterator<Item = AnyStage>>(stages: I) -> Self {
        Self(stages.into_iter().collect())
    }
}
