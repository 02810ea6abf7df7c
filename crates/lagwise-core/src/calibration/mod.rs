//! Conformal quantiles for any point forecast, from its errors in backtests.
//!
//! An error is divided by its series' noise and by its step's growth. What is
//! left is alike across series and steps, so it is pooled into a few shapes.

mod closure;
mod growth;
mod noise;
mod rehearsal;
mod shape;

use std::cell::LazyCell;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

pub use rehearsal::Rehearsal;

use crate::{Error, Forecast, Note, Panel, Result, Series};
use closure::{Closures, Omen};
use growth::Growth;
use noise::{Gauge, Row};
use shape::Shape;

/// What turns a model's point forecasts into quantiles.
///
/// [`Forecaster::fit`](crate::Forecaster::fit) makes one for every model that has no quantiles of
/// its own. A forecaster that runs backtests anyway can make its own from them.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Calibration {
    levels: Vec<f64>,
    gauge: Gauge,
    closures: Closures,
    growth: Growth,
    /// By rising signal.
    shapes: Vec<Shape>,
    is_tested: bool,
}

/// One backtest forecast whose outcome is known.
#[derive(Debug, Clone, Copy)]
struct Miss {
    step: usize,
    /// Actual less forecast, in units of noise.
    error: f64,
    /// The size of the values, in units of noise.
    signal: f64,
    is_zero: bool,
    omen: Omen,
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
    pub fn of_totals(history: &Panel, backtests: &[Forecast], levels: &[f64]) -> Self {
        Self::learn(history, backtests, levels, true)
    }

    /// Lets a series that was never negative get negative quantiles.
    pub fn allow_negative(mut self) -> Self {
        self.gauge.allows_negative = true;
        self
    }

    /// Adds the quantiles to a point forecast of the steps after each origin of `history`. A series
    /// that was never negative gets no negative quantile, unless the point forecast is negative.
    pub fn apply(&self, history: &Panel, forecast: Forecast) -> Result<Forecast> {
        let is_whole = |shape: &Shape| shape.levels() == self.levels.len();
        if self.shapes.is_empty() || !self.shapes.iter().all(is_whole) {
            return Err(Error::Data("the saved calibration is damaged".into()));
        }
        if forecast.ids() != history.ids() {
            return Err(Error::Data("the forecast is not of the history's series".into()));
        }
        let forecast = self.gauge.accumulate(forecast);
        let quantiles = history.par_iter().flat_map_iter(|series| {
            let recent = self.gauge.recent(series.values());
            let rows = self.gauge.rows(&recent, forecast.series(series.index()).point).enumerate();
            rows.flat_map(|(step, row)| self.quantiles(step, row)).collect::<Vec<_>>()
        });
        let quantiles = quantiles.collect();
        let untested = history.ids().iter().filter(|_| !self.is_tested).map(|id| Note {
            id: id.clone(),
            message: "too short to backtest, so its intervals are those of a random walk".into(),
        });
        Ok(forecast.with_quantiles(&self.levels, quantiles)?.with_notes(untested))
    }

    fn quantiles(&self, step: usize, row: Row) -> impl Iterator<Item = f64> {
        let growth = self.growth.at(step);
        let shape = Shape::find(&self.shapes, row.signal / growth);
        let row = Row { noise: row.noise * growth, ..row };
        let closed = self.closures.chance(row.omen);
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
        let gauge = Gauge::new(history, steps.unwrap_or(1), is_total);
        let backtests: Vec<Forecast> =
            backtests.iter().map(|forecast| gauge.accumulate(forecast.clone())).collect();
        let (misses, outcomes): (Vec<Vec<Miss>>, Vec<usize>) =
            history.par_iter().map(|series| misses(&gauge, series, &backtests)).unzip();
        let mut misses = misses.concat();
        let (closures, all) = (Closures::learn(&misses), misses.len().max(1));
        misses.retain(|miss| !miss.is_zero || closures.chance(miss.omen) == 0.0);
        let outcomes = outcomes.iter().sum::<usize>() as f64 * (misses.len() as f64 / all as f64);
        // The errors of one forecast move together, so they count for less than their number.
        let reach = misses.iter().map(|miss| miss.step + 1).max().unwrap_or(1);
        let evidence = outcomes / (reach as f64).sqrt();
        let growth = Growth::learn(&misses, evidence, is_total);
        for miss in &mut misses {
            let growth = growth.at(miss.step);
            (miss.error, miss.signal) = (miss.error / growth, miss.signal / growth);
        }
        let shapes = Shape::learn(&mut misses, evidence, levels);
        Self {
            levels: levels.to_vec(),
            gauge,
            closures,
            growth,
            shapes,
            is_tested: !backtests.is_empty(),
        }
    }
}

/// One series' errors, and the number of different times that they are about.
fn misses(gauge: &Gauge, series: Series<'_>, backtests: &[Forecast]) -> (Vec<Miss>, usize) {
    let (mut misses, mut positions) = (Vec::new(), Vec::new());
    let latest = LazyCell::new(|| gauge.recent(series.values()));
    for forecast in backtests.iter().filter_map(|forecast| forecast.get(series.id())) {
        let start = forecast.ticks.first().and_then(|&tick| series.position(tick));
        let Some((past, future)) = start.and_then(|at| series.values().split_at_checked(at)) else {
            continue;
        };
        // Nothing but zeros gives no scale to measure an error by.
        if !past.iter().any(|value| value.abs() > 0.0) {
            continue;
        }
        let then = gauge.recent(past);
        let rows = gauge.rows(&then, forecast.point).zip(gauge.rows(&latest, forecast.point));
        for (step, ((row, now), actual)) in rows.zip(gauge.outcomes(future)).enumerate() {
            // A shock that has since more than tripled the series' noise must not count twice.
            let error = (actual - row.point) / row.noise.max(now.noise - 2.0 * row.noise);
            if error.is_finite() {
                let Row { signal, omen, .. } = row;
                misses.push(Miss { step, error, signal, is_zero: actual == 0.0, omen });
                positions.push(past.len() + step);
            }
        }
    }
    positions.sort_unstable();
    positions.dedup();
    (misses, positions.len())
}
