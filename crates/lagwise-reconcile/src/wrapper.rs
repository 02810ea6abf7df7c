//! Reconciliation as a forecaster that wraps another.

use lagwise_core::{
    Alignment, AnyModel, Bounds, Error, Explanation, Forecast, Forecaster, Model, Note, NoteKind,
    Panel, Ragged, Result, Series, Task,
};
use lagwise_eval::Backtest;
use ndarray::Array2;
use serde::{Deserialize, Serialize};

use crate::residuals::residual_matrix;
use crate::{Hierarchy, Reconciler, Residual};

/// By default, the backtest has enough folds for about this many residuals a series.
const RESIDUALS: usize = 24;

/// Forecasts every series of a hierarchy with another forecaster, and reconciles the results.
///
/// It forecasts the panel's series. Aggregates that the panel lacks are [summed](Hierarchy::aggregate)
/// and used inside; to have them forecast too, add them first. A leaf that has not begun is left
/// out, and one that ends before the others keeps its base forecast, with a note.
#[derive(Debug, Clone)]
#[must_use]
pub struct Reconciled<F> {
    forecaster: F,
    hierarchy: Hierarchy,
    reconciler: Reconciler,
    backtest: Option<Backtest>,
}

impl<F: Forecaster> Reconciled<F> {
    /// Reconciles by a [`Method`](crate::Method), or by a [`Reconciler`] with further settings.
    pub fn new(forecaster: F, hierarchy: Hierarchy, reconciler: impl Into<Reconciler>) -> Self {
        Self { forecaster, hierarchy, reconciler: reconciler.into(), backtest: None }
    }

    /// Sets the backtest, inside the history, that gives the residuals. By default it has 3 to 8
    /// folds, or as many as leave half of the history to fit on.
    pub fn backtest(self, backtest: Backtest) -> Self {
        Self { backtest: Some(backtest), ..self }
    }

    /// Each series' residuals; none if the history is too short for the default backtest.
    fn errors(&self, panel: &Panel, task: &Task) -> Result<Ragged<f64>> {
        let (panel, task) = (panel.clone().with_alignment(Alignment::Shared), task.point_only());
        let backtest = match &self.backtest {
            Some(backtest) => backtest.clone(),
            None if panel.cut(task.horizon).is_empty() => return Ok(Ragged::default()),
            None => {
                let folds = RESIDUALS.div_ceil(task.horizon).clamp(3, 8);
                Backtest::rolling(folds).shortened_for(&panel, &task)
            }
        };
        let evaluation = backtest.evaluate(&self.forecaster, &panel, &task)?;
        let residuals: Vec<Residual<'_>> = evaluation
            .rows()
            .map(|row| Residual {
                id: row.id,
                origin: row.origin,
                time: row.tick,
                error: row.residual(),
            })
            .collect();
        Ok(residual_matrix(&self.hierarchy, &residuals)?
            .outer_iter()
            .map(|row| row.to_vec())
            .collect())
    }
}

impl<F: Forecaster> Forecaster for Reconciled<F> {
    type Model = ReconciledModel;

    fn name(&self) -> String {
        format!("{} reconciled {}", self.forecaster.name(), self.reconciler.method)
    }

    fn learn(&self, history: &Panel, task: &Task) -> Result<ReconciledModel> {
        self.reconciler.check(&self.hierarchy)?;
        let panel = self.hierarchy.aggregate(history)?;
        let needs_residuals = self.reconciler.method.needs_residuals();
        Ok(ReconciledModel {
            errors: if needs_residuals { self.errors(&panel, task)? } else { Ragged::default() },
            model: AnyModel::new(self.forecaster.learn(&panel, task)?),
            hierarchy: self.hierarchy.clone(),
            reconciler: self.reconciler.clone(),
        })
    }

    fn gives_quantiles(&self) -> bool {
        self.forecaster.gives_quantiles()
    }
}

/// What [`Reconciled`] learns: the wrapped forecaster's model, and its residuals.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct ReconciledModel {
    model: AnyModel,
    hierarchy: Hierarchy,
    reconciler: Reconciler,
    /// The residuals of each series of the hierarchy, by occasion.
    errors: Ragged<f64>,
}

impl ReconciledModel {
    /// The residuals of a part of the hierarchy, as series by occasions.
    fn errors_of(&self, part: &Hierarchy) -> Array2<f64> {
        let occasions = self.errors.values().len() / self.hierarchy.len();
        let mut errors = Array2::from_elem((part.len(), occasions), f64::NAN);
        for (id, saved) in self.hierarchy.ids().iter().zip(self.errors.iter()) {
            if let Some(node) = part.find(id) {
                errors.row_mut(node).iter_mut().zip(saved).for_each(|(cell, &error)| *cell = error);
            }
        }
        errors
    }

    /// Why a series was not reconciled as asked, if it was not.
    fn note(&self, id: &str, coherent: &Forecast) -> Option<Note> {
        let errors = self.hierarchy.find(id).filter(|&node| node < self.errors.len());
        let has_errors =
            errors.is_some_and(|node| self.errors[node].iter().any(|error| !error.is_nan()));
        let (kind, message) = if coherent.get(id).is_none() {
            (
                NoteKind::Fallback,
                "not reconciled, since it or its leaves end before the other series",
            )
        } else if self.reconciler.method.needs_residuals() && !has_errors {
            (
                NoteKind::NoBacktest,
                "too short to backtest, so it is weighted by its number of leaves",
            )
        } else {
            return None;
        };
        Some(Note::new(kind, id, message))
    }
}

impl Model for ReconciledModel {
    fn forecast(&self, history: &Panel, task: &Task) -> Result<Forecast> {
        let panel = self.hierarchy.aggregate(history)?;
        let base = self.model.forecast(&panel, task)?;
        base.check(&panel, task)?;
        let end = panel.end();
        let is_current =
            |id: &str| panel.get(id).is_some_and(|series| Some(series.origin()) == end);
        if !self.hierarchy.leaf_nodes().any(|leaf| is_current(self.hierarchy.id(leaf))) {
            let id = panel.ids().iter().find(|id| is_current(id)).map_or("", String::as_str);
            return Err(Error::series(id, "none of its leaves has a history that goes as far"));
        }
        let current = self.hierarchy.restrict(is_current)?;
        let coherent = self.reconciler.reconcile_with(
            &base.filter(|id, _| current.find(id).is_some()),
            &current,
            Some(&panel),
            || Ok(self.errors_of(&current)),
        )?;

        let (mut points, mut quantiles) = (Vec::new(), Vec::new());
        for rows in history.ids().iter().filter_map(|id| coherent.get(id).or_else(|| base.get(id)))
        {
            points.extend(rows.point);
            quantiles.extend(rows.quantiles);
        }
        let inherited = base.notes().iter().filter(|note| history.get(&note.id).is_some()).cloned();
        let own = history.ids().iter().filter_map(|id| self.note(id, &coherent));
        Ok(Forecast::from_points(history, task.horizon, points)?
            .with_quantiles(base.levels(), quantiles)?
            .with_notes(inherited.chain(own)))
    }

    fn known_covariates(&self) -> Vec<String> {
        self.model.known_covariates()
    }

    fn bounds(&self, series: Series<'_>, steps: &mut [Bounds]) {
        self.model.bounds(series, steps);
    }

    fn explain(&self) -> Explanation {
        self.model.explain()
    }
}
