//! Reconciliation as a forecaster that wraps another.

use lagwise_core::{
    Alignment, AnyModel, Bounds, Description, Error, Explanation, Forecast, Forecaster, Model,
    Note, NoteKind, Panel, Ragged, Result, Series, Task,
};
use lagwise_eval::Backtest;
use ndarray::Array2;
use serde::{Deserialize, Serialize};

use crate::residuals::residual_matrix;
use crate::{Hierarchy, Method, Reconciler, Residual};

/// By default, the backtest has enough folds for about this many residuals a series.
const RESIDUALS: usize = 24;

/// Forecasts every series of a hierarchy with another forecaster, and reconciles the results.
///
/// It forecasts the panel's series. Aggregates that the panel lacks are [summed](Hierarchy::aggregate)
/// and used inside, and forecast too [if asked](Self::every_level). A leaf that has not begun is left
/// out, and one that ends before the others keeps its base forecast, with a note.
///
/// Each series' quantiles are calibrated on the errors of its reconciled forecasts, and paths add up.
#[derive(Debug, Clone)]
#[must_use]
pub struct Reconciled<F> {
    forecaster: F,
    hierarchy: Hierarchy,
    reconciler: Reconciler,
    backtest: Option<Backtest>,
    has_every_level: bool,
}

impl<F: Forecaster> Reconciled<F> {
    /// Reconciles by a [`Method`], or by a [`Reconciler`] with further settings.
    pub fn new(forecaster: F, hierarchy: Hierarchy, reconciler: impl Into<Reconciler>) -> Self {
        Self {
            forecaster,
            hierarchy,
            reconciler: reconciler.into(),
            backtest: None,
            has_every_level: false,
        }
    }

    /// Sets the backtest, inside the history, that gives the residuals. By default it has 3 to 8
    /// folds, or as many as leave half of the history to fit on.
    pub fn backtest(self, backtest: Backtest) -> Self {
        Self { backtest: Some(backtest), ..self }
    }

    /// Forecasts the aggregates too, when it is fitted on the leaves alone. They are summed anew
    /// for each forecast, so updates and future rows need only the leaves.
    pub fn every_level(self) -> Self {
        Self { has_every_level: true, ..self }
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
        let has_only_leaves = self.reconciler.method == Method::BottomUp;
        let learned =
            if has_only_leaves { unsummed(&self.hierarchy, &panel) } else { panel.clone() };
        Ok(ReconciledModel {
            errors: if needs_residuals { self.errors(&panel, task)? } else { Ragged::default() },
            model: AnyModel::new(self.forecaster.learn(&learned, task)?),
            hierarchy: self.hierarchy.clone(),
            reconciler: self.reconciler.clone(),
            has_only_leaves,
            has_every_level: self.has_every_level,
        })
    }

    fn describe(&self, history: &Panel, task: &Task) -> Result<Description> {
        let panel = self.hierarchy.aggregate(history)?;
        let is_bottom_up = self.reconciler.method == Method::BottomUp;
        let panel = if is_bottom_up { unsummed(&self.hierarchy, &panel) } else { panel };
        let inner = self.forecaster.describe(&panel, task)?;
        inner.with("reconcile", &self.reconciler.method)?.with("hierarchy", &self.hierarchy)
    }
}

/// The series that bottom-up does not sum: the leaves, and aggregates whose leaves have all ended.
fn unsummed(hierarchy: &Hierarchy, panel: &Panel) -> Panel {
    let summed: Vec<usize> = sums(hierarchy, panel).into_iter().map(|(sum, _)| sum).collect();
    panel.filter(|series| summed.binary_search(&series.index()).is_err())
}

/// The rising places in `panel` of the aggregates, each with those of its leaves that go on to the
/// panel's end. One with no such leaf is left out.
fn sums(hierarchy: &Hierarchy, panel: &Panel) -> Vec<(usize, Vec<usize>)> {
    let end = panel.end();
    let place = |id: &String| panel.get(id).filter(|series| Some(series.origin()) == end);
    let places: Vec<_> = hierarchy.ids().iter().map(|id| Some(place(id)?.index())).collect();
    let sum = |node: usize| {
        let leaves: Vec<usize> =
            hierarchy.leaves(node).iter().filter_map(|&leaf| places[leaf]).collect();
        Some((places[node].filter(|_| !leaves.is_empty())?, leaves))
    };
    (0..hierarchy.len()).filter(|&node| !hierarchy.is_leaf(node)).filter_map(sum).collect()
}

/// What [`Reconciled`] learns: the wrapped forecaster's model, and its residuals.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct ReconciledModel {
    model: AnyModel,
    hierarchy: Hierarchy,
    reconciler: Reconciler,
    /// The residuals of each series of the hierarchy, by occasion.
    errors: Ragged<f64>,
    /// Whether `model` forecasts only what bottom-up does not sum.
    #[serde(default)]
    has_only_leaves: bool,
    #[serde(default)]
    has_every_level: bool,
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
        let read =
            if self.has_only_leaves { unsummed(&self.hierarchy, &panel) } else { panel.clone() };
        let base = self.model.forecast(&read, task)?;
        base.check(&read, task)?;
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
        match self.hierarchy.find(series.id()).filter(|&node| !self.hierarchy.is_leaf(node)) {
            // A limit that each leaf keeps to is none of their sum's.
            Some(_) => Bounds::keep_sign(series, steps),
            None => self.model.bounds(series, steps),
        }
    }

    fn completed(&self, history: Panel) -> Result<Panel> {
        if self.has_every_level { self.hierarchy.aggregate(&history) } else { Ok(history) }
    }

    fn sums(&self, history: &Panel) -> Vec<(usize, Vec<usize>)> {
        sums(&self.hierarchy, history)
    }

    fn explain(&self) -> Explanation {
        self.model.explain()
    }
}
