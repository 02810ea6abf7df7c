//! Conformal quantiles under the user's control.

use lagwise_core::internal::Holdout;
use lagwise_core::{
    AnyModel, Calibration, Error, Forecast, Forecaster, Model, Panel, Result, Task,
};
use serde::{Deserialize, Serialize};

/// A forecaster whose quantiles come from backtest errors, even if it has quantiles of its own.
///
/// [`Forecaster::fit`] already does this where it has none. Use the wrapper to choose the backtests.
#[derive(Debug, Clone)]
#[must_use]
pub struct Conformal<F> {
    forecaster: F,
    holdout: Holdout,
}

impl<F> Conformal<F> {
    /// Calibrates as [`Forecaster::fit`] would.
    pub fn new(forecaster: F) -> Self {
        Self { forecaster, holdout: Holdout::default() }
    }

    /// Sets the number of steps at the end of the history whose errors are used.
    pub fn steps(mut self, steps: usize) -> Self {
        self.holdout.steps = Some(steps);
        self
    }

    /// Sets the most origins in those steps.
    pub fn origins(mut self, origins: usize) -> Self {
        self.holdout.origins = Some(origins);
        self
    }
}

impl<F: Forecaster> Forecaster for Conformal<F> {
    type Model = ConformalModel;

    fn name(&self) -> String {
        format!("conformal {}", self.forecaster.name())
    }

    fn learn(&self, history: &Panel, task: &Task) -> Result<ConformalModel> {
        let model = AnyModel::new(self.forecaster.learn(history, &task.point_only())?);
        if !task.is_probabilistic() {
            return Ok(ConformalModel { model, calibration: None });
        }
        let history = &model.completed(history.clone())?;
        let backtests = self.holdout.run(&self.forecaster, history, task)?;
        Ok(ConformalModel {
            model,
            calibration: Some(Calibration::new(history, &backtests, &task.levels)),
        })
    }

    fn gives_quantiles(&self) -> bool {
        true
    }
}

/// A model with its calibration.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct ConformalModel {
    model: AnyModel,
    #[serde(rename = "steps")]
    calibration: Option<Calibration>,
}

impl ConformalModel {
    /// The running totals after `history`, as [`Fitted::predict_totals`](lagwise_core::Fitted::predict_totals) gives them.
    pub fn totals(&self, history: &Panel, task: &Task) -> Result<Forecast> {
        let calibration = self.calibration.as_ref().ok_or_else(|| {
            Error::Config("totals need a model that was fitted for a task with quantiles".into())
        })?;
        task.check(history.len())?;
        calibration.totals(self, history, self.model.forecast(history, &task.point_only())?, task)
    }
}

impl Model for ConformalModel {
    fn forecast(&self, history: &Panel, task: &Task) -> Result<Forecast> {
        let points = self.model.forecast(history, &task.point_only())?;
        match self.calibration.as_ref().filter(|_| !task.levels.is_empty()) {
            Some(calibration) => calibration.apply_to(self, history, points),
            None => Ok(points),
        }
    }

    fn wrapped(&self) -> Option<&dyn Model> {
        Some(&self.model)
    }

    fn calibration(&self) -> Option<&Calibration> {
        self.calibration.as_ref()
    }
}
