//! Series that their known covariates all but determine.
//!
//! If such a covariate followed a pattern in the past, lags predict the series just as well as it
//! does, and a learner splits its trust between them. The forecast then goes wrong as soon as the
//! covariate leaves its pattern. Taking its effect off first leaves nothing for the lags to copy.

use lagwise_core::{
    AnyForecaster, AnyModel, Covariate, Forecast, Forecaster, Model, Panel, Result, Role, Series,
    Task,
};
use lagwise_regress::linalg::solve_symmetric;
use ndarray::{Array1, Array2, Axis};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

/// The share of the variance of a series' changes that the covariates' changes must explain.
const EXPLAINED: f64 = 0.99;
const MOST_COVARIATES: usize = 16;
/// The number of last steps that the effects are estimated on.
const STEPS: usize = 2000;

/// Any forecaster, fitted net of the linear effect of the known covariates in those series whose
/// changes they explain to 99%. Other series are left as they are.
#[derive(Debug, Clone)]
pub struct NetOfKnown(AnyForecaster);

impl NetOfKnown {
    /// Wraps `inner`.
    pub fn new(inner: impl Forecaster) -> Self {
        Self(inner.boxed())
    }
}

impl Forecaster for NetOfKnown {
    type Model = NetOfKnownModel;

    fn name(&self) -> String {
        self.0.name()
    }

    fn learn(&self, history: &Panel, task: &Task) -> Result<NetOfKnownModel> {
        Ok(NetOfKnownModel(self.0.learn(&Effects::of(history).take_off(), task)?))
    }
}

/// What [`NetOfKnown`] learns. Like a level, the effects are worked out from the history at hand.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct NetOfKnownModel(pub(crate) AnyModel);

impl Model for NetOfKnownModel {
    fn forecast(&self, history: &Panel, task: &Task) -> Result<Forecast> {
        let effects = Effects::of(history);
        let net = self.0.forecast(&effects.take_off(), task)?;
        net.check(history, task)?;
        Ok(net.map(|index, step, value| {
            value + effects.at(history.series(index), history.series(index).len() + step)
        }))
    }

    fn wrapped(&self) -> Option<&dyn Model> {
        Some(&self.0)
    }
}

pub(crate) struct Effects<'a> {
    panel: &'a Panel,
    columns: Vec<&'a Covariate>,
    /// For each series, each column's slope and its value at which the effect is zero; or none.
    by_series: Vec<Vec<(f64, f64)>>,
}

impl<'a> Effects<'a> {
    pub(crate) fn of(panel: &'a Panel) -> Self {
        let columns: Vec<_> = panel
            .covariates()
            .iter()
            .filter(|column| column.role() == Role::Known && column.levels().is_none())
            .collect();
        let by_series =
            panel.par_iter().map(|series| estimate(series, &columns).unwrap_or_default()).collect();
        Self { panel, columns, by_series }
    }

    pub(crate) fn take_off(&self) -> Panel {
        if self.by_series.iter().all(Vec::is_empty) {
            return self.panel.clone();
        }
        let panel = self.panel.clone().with_seasons(self.panel.seasons().to_vec());
        panel.map_target(|series, values| {
            let series = self.panel.series(series.index());
            values
                .iter_mut()
                .enumerate()
                .for_each(|(position, value)| *value -= self.at(series, position));
        })
    }

    fn at(&self, series: Series<'a>, position: usize) -> f64 {
        let terms = self.columns.iter().zip(&self.by_series[series.index()]);
        let effects = terms.filter_map(|(column, (slope, usual))| {
            Some(slope * (series.covariate(column).get(position)? - usual))
        });
        effects.filter(|effect| effect.is_finite()).sum()
    }
}

/// Regresses changes on changes, in which two unrelated trends do not look related.
fn estimate<'a>(series: Series<'a>, columns: &[&'a Covariate]) -> Option<Vec<(f64, f64)>> {
    if !(1..=MOST_COVARIATES).contains(&columns.len()) {
        return None;
    }
    let slices: Vec<&[f64]> =
        columns.iter().map(|column| series.covariate(column)).chain([series.values()]).collect();
    let is_complete =
        |at: &usize| slices.iter().all(|values| !(values[*at] - values[at - 1]).is_nan());
    let times: Vec<usize> =
        (series.len().saturating_sub(STEPS).max(1)..series.len()).filter(is_complete).collect();
    if times.len() < 2 * columns.len() + 3 {
        return None;
    }
    let changes = Array2::from_shape_fn((times.len(), slices.len()), |(row, column)| {
        slices[column][times[row]] - slices[column][times[row] - 1]
    });
    let changes = &changes - &changes.mean_axis(Axis(0))?;
    let product = |left: usize, right: usize| changes.column(left).dot(&changes.column(right));
    let target = columns.len();
    let with_target = Array1::from_shape_fn(target, |column| product(column, target));
    let slopes = solve_symmetric(
        Array2::from_shape_fn((target, target), |(left, right)| product(left, right)).view(),
        with_target.view(),
    )
    .ok()?;
    let mean =
        |values: &[f64]| times.iter().map(|&at| values[at]).sum::<f64>() / times.len() as f64;
    let is_determined = slopes.dot(&with_target) > EXPLAINED * product(target, target);
    is_determined
        .then(|| slopes.iter().zip(&slices).map(|(&slope, values)| (slope, mean(values))).collect())
}
