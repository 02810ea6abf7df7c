//! Weighted averages of forecasters.

use lagwise_core::{
    AnyForecaster, AnyModel, Error, Explanation, Forecast, Forecaster, Member, Model, Panel,
    Result, Task,
};
use serde::{Deserialize, Serialize};

use crate::pooled_importance;

/// A weighted average of forecasters. If they all give quantiles, those are averaged too.
#[derive(Debug, Clone, Default)]
pub struct Ensemble {
    members: Vec<(f64, AnyForecaster)>,
}

impl Ensemble {
    /// Adds a member. The weights are scaled to add up to 1.
    pub fn with(mut self, weight: f64, member: impl Forecaster) -> Self {
        self.members.push((weight, member.boxed()));
        self
    }
}

impl Forecaster for Ensemble {
    type Model = EnsembleModel;

    fn name(&self) -> String {
        self.members.iter().map(|(_, member)| member.name()).collect::<Vec<_>>().join(" + ")
    }

    fn gives_quantiles(&self) -> bool {
        self.members.iter().all(|(_, member)| member.gives_quantiles())
    }

    fn learn(&self, history: &Panel, task: &Task) -> Result<EnsembleModel> {
        Error::require(!self.members.is_empty(), "members", "empty", "at least one forecaster")?;
        for (weight, _) in &self.members {
            Error::require(
                *weight > 0.0 && weight.is_finite(),
                "weight",
                weight,
                "a positive number",
            )?;
        }
        let total: f64 = self.members.iter().map(|(weight, _)| weight).sum();
        let members = task.in_batches("members", self.members.len(), |index| {
            let (weight, member) = &self.members[index];
            Ok(Weighted {
                name: member.name(),
                weight: weight / total,
                model: member.learn(history, task)?,
            })
        })?;
        Ok(EnsembleModel { members })
    }
}

/// The fitted members of an [`Ensemble`].
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct EnsembleModel {
    members: Vec<Weighted>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
struct Weighted {
    name: String,
    weight: f64,
    model: AnyModel,
}

impl Model for EnsembleModel {
    fn forecast(&self, history: &Panel, task: &Task) -> Result<Forecast> {
        task.check(history.len())?;
        let mut points = vec![0.0; history.len() * task.horizon];
        let mut quantiles = vec![0.0; points.len() * task.levels.len()];
        let mut notes = Vec::new();
        for member in &self.members {
            let forecast = member.model.forecast(history, task)?;
            forecast.check(history, task)?;
            let totals = points.iter_mut().chain(&mut quantiles);
            totals
                .zip(forecast.points().iter().chain(forecast.quantiles()))
                .for_each(|(total, value)| *total += member.weight * value);
            notes.extend_from_slice(forecast.notes());
        }
        Ok(Forecast::from_points(history, task.horizon, points)?
            .with_quantiles(&task.levels, quantiles)?
            .with_notes(notes))
    }

    fn known_covariates(&self) -> Vec<String> {
        self.members.iter().flat_map(|member| member.model.known_covariates()).collect()
    }

    fn is_separable(&self) -> bool {
        self.members.iter().all(|member| member.model.is_separable())
    }

    fn explain(&self) -> Explanation {
        let weighted = self.members.iter().map(|member| (member.weight, &member.model));
        Explanation {
            members: self
                .members
                .iter()
                .map(|member| Member {
                    name: member.name.clone(),
                    weight: member.weight,
                    score: None,
                })
                .collect(),
            importance: pooled_importance(weighted),
        }
    }
}
