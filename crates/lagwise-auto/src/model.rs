//! The fitted blend, and how it forecasts.

use lagwise_core::internal::{Checkpoint, Cut};
use lagwise_core::{
    Bounds, Calibration, Explanation, Forecast, Model, Panel, Result, Series, Task,
};
use lagwise_prepare::{ResponseCurves, Stages};
use lagwise_strategies::EnsembleModel;
use lagwise_strategies::internal::pooled_shares;
use serde::{Deserialize, Serialize};

/// What [`Auto`](crate::Auto) learns. [`Model::explain`] lists its members, weights and backtest scores.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct AutoModel {
    stages: Stages,
    blend: EnsembleModel,
    calibration: Option<Calibration>,
}

impl AutoModel {
    /// A blend inside stages that have learned.
    #[doc(hidden)]
    pub fn new(stages: Stages, blend: EnsembleModel, calibration: Option<Calibration>) -> Self {
        Self { stages, blend, calibration }
    }
}

impl Model for AutoModel {
    fn forecast(&self, history: &Panel, task: &Task) -> Result<Forecast> {
        let points = &task.point_only();
        let forecast = self
            .stages
            .forecast(history, points, |prepared| self.blend.forecast(prepared, points))?;
        match &self.calibration {
            Some(calibration) if !task.levels.is_empty() => {
                calibration.apply_to(self, history, forecast)
            }
            _ => Ok(forecast),
        }
    }

    fn wrapped(&self) -> Option<&dyn Model> {
        Some(&self.blend)
    }

    fn explain(&self) -> Explanation {
        // The members learn from what the curves leave.
        let Explanation { members, importance } = self.blend.explain();
        let curves =
            self.stages.get::<ResponseCurves>().map_or_else(Vec::new, ResponseCurves::importance);
        let left = 1.0 - curves.iter().map(|(_, share)| share).sum::<f64>();
        let rest = importance.into_iter().map(|(name, share)| (name, left * share));
        Explanation { members, importance: pooled_shares(rest.chain(curves)) }
    }

    fn known_covariates(&self) -> Vec<String> {
        self.stages.known_covariates(self.blend.known_covariates())
    }

    fn carry(&self, series: Series<'_>, cut: Cut<'_>) -> Vec<Checkpoint> {
        self.stages.carry(series, cut, &self.blend)
    }

    fn calibration(&self) -> Option<&Calibration> {
        self.calibration.as_ref()
    }

    fn bounds(&self, series: Series<'_>, steps: &mut [Bounds]) {
        self.stages.bounds(series, steps);
    }
}
