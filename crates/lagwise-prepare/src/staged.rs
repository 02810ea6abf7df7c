//! Any forecaster inside stages.

use std::any::Any;
use std::ops::Deref;
use std::sync::Arc;

use lagwise_core::internal::{Checkpoint, Cut};
use lagwise_core::{
    AnyModel, Bounds, Description, Forecast, Forecaster, Learning, Model, Panel, Result, Series,
    Task,
};
use serde::{Deserialize, Serialize};

use crate::{AnyStage, Stages, Transform};

/// Gives every forecaster the method [`with`](Self::with).
pub trait WithStage: Forecaster + Sized {
    /// Puts a stage around the forecaster. More are added as [`Stages::with`] does.
    fn with(self, stage: impl Into<AnyStage>) -> Staged<Self> {
        Staged::new(self, [stage.into()])
    }
}

impl<F: Forecaster> WithStage for F {}

/// A forecaster inside [`Stages`].
#[derive(Debug, Clone)]
#[must_use]
pub struct Staged<F> {
    stages: Stages,
    inner: F,
}

impl<F> Staged<F> {
    /// Puts these stages around a forecaster, the first outermost.
    pub fn new(inner: F, stages: impl IntoIterator<Item = AnyStage>) -> Self {
        Self { stages: stages.into_iter().collect(), inner }
    }

    /// Adds a stage, as [`Stages::with`] does.
    pub fn with(self, stage: impl Into<AnyStage>) -> Self {
        Self { stages: self.stages.with(stage), ..self }
    }
}

/// Starts a [`Staged`] forecaster with a transform.
#[derive(Debug, Clone, Copy)]
pub struct Transformed;

impl Transformed {
    /// The same as `inner.with(transform)`.
    #[expect(clippy::new_ret_no_self, reason = "a transform is a stage like any other")]
    pub fn new<F: Forecaster>(transform: Transform, inner: F) -> Staged<F> {
        inner.with(transform)
    }
}

impl<F: Forecaster> Forecaster for Staged<F> {
    type Model = StagedModel<F::Model>;

    fn name(&self) -> String {
        self.inner.name()
    }

    fn gives_quantiles(&self) -> bool {
        self.inner.gives_quantiles() && self.stages.iter().all(|stage| stage.keeps_quantiles())
    }

    fn learning(&self) -> Learning {
        self.inner.learning().max(Learning::SAMPLE)
    }

    fn describe(&self, history: &Panel, task: &Task) -> Result<Description> {
        let history = self.learning().sample(&history.settled());
        let prepared = self.stages.training_history(&history, task)?;
        self.inner.describe(&prepared, task)?.with("stages", &self.stages)
    }

    fn learn(&self, history: &Panel, task: &Task) -> Result<Self::Model> {
        let trial =
            |history: &Panel| self.inner.learn(history, &task.point_only()).map(AnyModel::new);
        let (stages, prepared) = self.stages.learn(history, task, &trial)?;
        Ok(StagedModel::new(stages, self.inner.learn(&prepared, task)?))
    }
}

/// What [`Staged`] learns. It dereferences to the inner model.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct StagedModel<M = AnyModel> {
    stages: Stages,
    inner: Arc<M>,
}

impl<M> StagedModel<M> {
    /// A model inside stages that have learned.
    #[doc(hidden)]
    pub fn new(stages: Stages, inner: M) -> Self {
        Self { stages, inner: Arc::new(inner) }
    }
}

impl<M> Deref for StagedModel<M> {
    type Target = M;

    fn deref(&self) -> &M {
        &self.inner
    }
}

impl<M: Model> Model for StagedModel<M> {
    fn forecast(&self, history: &Panel, task: &Task) -> Result<Forecast> {
        self.stages.forecast(history, task, |prepared| self.inner.forecast(prepared, task))
    }

    fn wrapped(&self) -> Option<&dyn Model> {
        Some(&*self.inner)
    }

    fn known_covariates(&self) -> Vec<String> {
        self.stages.known_covariates(self.inner.known_covariates())
    }

    fn carry(&self, series: Series<'_>, cut: Cut<'_>) -> Vec<Checkpoint> {
        self.stages.carry(series, cut, &*self.inner)
    }

    fn bounds(&self, series: Series<'_>, steps: &mut [Bounds]) {
        self.inner.bounds(series, steps);
        self.stages.bounds(series, steps);
    }

    fn erased(&self) -> Option<AnyModel> {
        let erased =
            || StagedModel::new(self.stages.clone(), AnyModel::sharing(self.inner.clone()));
        (!(self as &dyn Any).is::<StagedModel>()).then(|| AnyModel::new(erased()))
    }
}
