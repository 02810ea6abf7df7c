//! A fit to a panel's sample, as the fit to any part of that panel.

use std::collections::BTreeSet;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::{Fitted, Forecaster, Model, Panel, Result};

/// What a forecast of some series must know of all the others.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Whole {
    /// As [`Panel::end`].
    pub end: Option<i64>,
    /// The steps that reach every row that is asked for.
    pub steps: usize,
    /// The known covariates that [have gaps](crate::Covariate::has_gaps).
    pub with_gaps: BTreeSet<String>,
}

#[doc(hidden)]
impl<M: Model> Fitted<M> {
    /// The same model with these series in place of its history.
    pub fn of_part(&self, part: Panel, whole: &Whole) -> Self {
        let schema = self.history.schema();
        let part = part.with_seasons(schema.seasons().to_vec()).with_alignment(schema.alignment());
        Self { whole: whole.clone(), ..self.with_history(part) }
    }

    /// Settles all that the totals of so many steps take from the history, so that any other may stand in its place.
    pub fn for_totals(mut self, steps: usize) -> Result<Self> {
        if self.task.is_probabilistic()
            && self.calibration.as_ref().or(self.model.calibration()).is_none()
        {
            self.replayed = Some(self.replay(&self.task.with_horizon(steps))?);
        }
        Ok(self)
    }

    /// The same with a [local](crate::Learning::Local) forecaster's parameters for the series of `history`.
    pub fn relearned(
        &self,
        forecaster: &impl Forecaster<Model = M>,
        history: &Panel,
    ) -> Result<Self> {
        let task =
            if self.calibration.is_some() { self.task.point_only() } else { self.task.clone() };
        let fitted = self.of_part(history.clone(), &self.whole);
        Ok(Self { model: Arc::new(forecaster.learn(fitted.history(), &task)?), ..fitted })
    }
}
