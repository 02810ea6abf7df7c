//! Conformal quantiles for any point forecast, from its errors in backtests.
//!
//! An error is divided by its series' noise and by its step's growth. What is
//! left is alike across series and steps, so it is pooled into a few shapes.

mod closure;
mod growth;
mod holdout;
mod noise;
mod shape;

use std::cell::LazyCell;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

pub use holdout::Holdout;

use crate::{Bounds, Error, Forecast, Model, Note, NoteKind, Panel, Result, Series};
use closure::{Closures, ZeroCue};
use growth::Growth;
use noise::{NoiseScale, Step};
use shape::Shape;

/// What turns a model's point forecasts into quantiles.
///
/// [`Forecaster::fit`](crate::Forecaster::fit) makes one for every model that has no quantiles of
/// its own. A forecaster that runs backtests anyway can make its own from them.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Calibration {
    levels: Vec<f64>,
    #[serde(rename = "gauge")]
    scale: NoiseScale,
    closures: Closures,
    growth: Growth,
    /// By rising signal.
    shapes: Vec<Shape>,
    is_tested: bool,
}

/// One backtest forecast whose outcome is known.
#[derive(Debug, Clone, Copy)]
struct Residual {
    step: usize,
    /// Actual less forecast, in units of noise.
    error: f64,
    /// The size of the values, in units of noise.
    signal: f64,
    is_zero: bool,
    cue: ZeroCue,
}

impl Calibration {
    /// Calibrates `levels` on `backtests`: point forecasts of consecutive steps, made from earlier
    /// cuts of `history` by models that had not seen what followed. With none, the quantiles are
    /// those of a random walk, and forecasts carry a note that says so.
    pub fn new(history: &Panel, backtests: &[Forecast], levels: &[f64]) -> Self {
        Self::learn(history, backtests, levels, false)
    }

    /// As [`new`](Self::new), for running totals: what [`apply`](Self::apply) then gives at step
    /// `k` is about the sum of the first `k` steps.
    #[doc(hidden)]
    pub fn of_totals(history: &Panel, backtests: &[Forecast], levels: &[f64]) -> Self {
        Self::learn(history, backtests, levels, true)
    }

    /// Adds the quantiles to a point forecast of the steps after each origin of `history`. A series
    /// that was never negative gets no negative quantile, unless the point forecast is negative.
    pub fn apply(&self, history: &Panel, forecast: Forecast) -> Result<Forecast> {
        self.within(&Bounds::keep_sign, history, forecast)
    }

    /// The same for a forecast of `model`, whose [bounds](Model::bounds) the quantiles keep to.
    #[doc(hidden)]
    pub fn apply_to(
        &self,
        model: &dyn Model,
        history: &Panel,
        forecast: Forecast,
    ) -> Result<Forecast> {
        self.within(&|series, steps| model.bounds(series, steps), history, forecast)
    }

    fn within(
        &self,
        narrow: &(dyn Fn(Series<'_>, &mut [Bounds]) + Sync),
        history: &Panel,
        forecast: Forecast,
    ) -> Result<Forecast> {
        let is_whole = |shape: &Shape| shape.levels() == self.levels.len();
        if self.shapes.is_empty() || !self.shapes.iter().all(is_whole) {
            return Err(Error::Data("the saved calibration is damaged".into()));
        }
        if forecast.ids() != history.ids() {
            return Err(Error::Data("the forecast is not of the history's series".into()));
        }
        let forecast = self.scale.accumulate(forecast);
        let quantiles = history.par_iter().flat_map_iter(|series| {
            let recent = self.scale.recent(series.values());
            let points = forecast.series(series.index()).point;
            let mut bounds = vec![Bounds::NONE; points.len()];
            narrow(series, &mut bounds);
            let mins = self.scale.outcomes(bounds.iter().map(|bounds| bounds.min));
            let maxes = self.scale.outcomes(bounds.iter().map(|bounds| bounds.max));
            let rows = self.scale.rows(&recent, points).zip(mins.zip(maxes)).enumerate();
            rows.flat_map(|(step, (row, (min, max)))| {
                let min = if row.point < min { f64::NEG_INFINITY } else { min };
                let row = Step { floor: row.floor.min(min), ..row };
                self.quantiles(step, row).map(move |quantile| Bounds { min, max }.clamp(quantile))
            })
            .collect::<Vec<_>>()
        });
        let quantiles = quantiles.collect();
        let untested = history.ids().iter().filter(|_| !self.is_tested).map(|id| {
            let message = "too short to backtest, so its intervals are those of a random walk";
            Note::new(NoteKind::NoBacktest, id, message)
        });
        Ok(forecast.with_quantiles(&self.levels, quantiles)?.with_notes(untested))
    }

    fn quantiles(&self, step: usize, row: Step) -> impl Iterator<Item = f64> {
        let growth = self.growth.at(step);
        let shape = Shape::find(&self.shapes, row.signal / growth);
        let row = Step { noise: row.noise * growth, ..row };
        let closed = self.closures.chance(row.cue);
        self.levels.iter().enumerate().map(move |(index, &level)| {
            if level < closed {
                return 0.0;
            }
            // Above the zeros, a quantile may not fall back below them.
            let quantile = shape.quantile(index, level, row);
            if closed > 0.0 { quantile.max(0.0) } else { quantile }
        })
    }

    fn learn(history: &Panel, backtests: &[Forecast], levels: &[f64], is_total: bool) -> Self {
        let steps = backtests.iter().flat_map(Forecast::iter).map(|rows| rows.point.len()).max();
        let scale = NoiseScale::new(history, steps.unwrap_or(1), is_total);
        let backtests: Vec<Forecast> =
            backtests.iter().map(|forecast| scale.accumulate(forecast.clone())).collect();
        let (residuals, outcomes): (Vec<Vec<Residual>>, Vec<usize>) =
            history.par_iter().map(|series| residuals(&scale, series, &backtests)).unzip();
        let mut residuals = residuals.concat();
        let (closures, all) = (Closures::learn(&residuals), residuals.len().max(1));
        residuals.retain(|residual| !residual.is_zero || closures.chance(residual.cue) == 0.0);
        let outcomes =
            outcomes.iter().sum::<usize>() as f64 * (residuals.len() as f64 / all as f64);
        // The errors of one forecast move together, so they count for less than their number.
        let reach = residuals.iter().map(|residual| residual.step + 1).max().unwrap_or(1);
        let evidence = outcomes / (reach as f64).sqrt();
        let growth = Growth::learn(&residuals, evidence, is_total);
        for residual in &mut residuals {
            let growth = growth.at(residual.step);
            (residual.error, residual.signal) = (residual.error / growth, residual.signal / growth);
        }
        let shapes = Shape::learn(&mut residuals, evidence, levels);
        Self {
            levels: levels.to_vec(),
            scale,
            closures,
            growth,
            shapes,
            is_tested: !backtests.is_empty(),
        }
    }
}

/// One series' errors, and the number of different times that they are about.
fn residuals(
    scale: &NoiseScale,
    series: Series<'_>,
    backtests: &[Forecast],
) -> (Vec<Residual>, usize) {
    let (mut residuals, mut positions) = (Vec::new(), Vec::new());
    let latest = LazyCell::new(|| scale.recent(series.values()));
    for forecast in backtests.iter().filter_map(|forecast| forecast.get(series.id())) {
        let start = forecast.ticks.first().and_then(|&tick| series.position(tick));
        let Some((past, future)) = start.and_then(|at| series.values().split_at_checked(at)) else {
            continue;
        };
        // Nothing but zeros gives no scale to measure an error by.
        if !past.iter().any(|value| value.abs() > 0.0) {
            continue;
        }
        let then = scale.recent(past);
        let rows = scale.rows(&then, forecast.point).zip(scale.rows(&latest, forecast.point));
        for (step, ((row, now), actual)) in
            rows.zip(scale.outcomes(future.iter().copied())).enumerate()
        {
            // A shock that has since more than tripled the series' noise must not count twice.
            let error = (actual - row.point) / row.noise.max(now.noise - 2.0 * row.noise);
            if error.is_finite() {
                let Step { signal, cue, .. } = row;
                residuals.push(Residual { step, error, signal, is_zero: actual == 0.0, cue });
                positions.push(past.len() + step);
            }
        }
    }
    positions.sort_unstable();
    positions.dedup();
    (residuals, positions.len())
}
