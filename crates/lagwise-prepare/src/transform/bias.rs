//! Correcting the mean of a forecast that is taken back through a curve.

use std::collections::BTreeMap;

use lagwise_core::{Error, Model, Panel, Result, Task};
use lagwise_window::Stat;
use lagwise_window::internal::Survey;
use serde::{Deserialize, Serialize};

use crate::LearnRest;

/// The most origins at which errors are measured.
const ORIGINS: usize = 24;

/// The variance of the transformed forecast's error, as a series' own times a step's factor.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Spread {
    by_series: BTreeMap<String, f64>,
    typical: f64,
    by_step: Vec<f64>,
}

impl Spread {
    /// Fits `inner` without the last quarter of the history, and forecasts from origins in that
    /// quarter. Nothing if the history is too short for it.
    pub(super) fn measure(
        inner: LearnRest<'_>,
        history: &Panel,
        task: &Task,
    ) -> Result<Option<Self>> {
        let (task, span) = (task.point_only(), Survey::of(history).typical_length() / 4);
        let earlier = history.cut(span);
        if span == 0 || earlier.is_empty() {
            return Ok(None);
        }
        let model = match inner(&earlier) {
            Err(Error::TooShort { .. }) => return Ok(None),
            learned => learned?,
        };
        let mut by_series = vec![Vec::new(); history.len()];
        let mut by_step = vec![Vec::new(); task.horizon];
        for back in (1..=span).rev().step_by(span.div_ceil(ORIGINS)) {
            for forecast in model.forecast(&history.cut(back), &task)?.iter() {
                let Some(series) = history.get(forecast.id) else { continue };
                for ((&tick, point), of_step) in
                    forecast.ticks.iter().zip(forecast.point).zip(&mut by_step)
                {
                    let square = (series.value_at(tick) - point).powi(2);
                    by_series[series.index()].push(square);
                    of_step.push(square);
                }
            }
        }
        let typical = Stat::Mean.of(&by_step.concat());
        // Errors do not shrink with distance, and a step that was never reached takes the one before.
        let by_step = by_step.iter().scan(0.0, |factor: &mut f64, squares| {
            *factor = factor.max(Stat::Mean.of(squares) / typical);
            Some(*factor)
        });
        let by_series = history
            .ids()
            .iter()
            .cloned()
            .zip(by_series.iter().map(|squares| Stat::Mean.of(squares)));
        let by_series = by_series.filter(|(_, variance)| variance.is_finite()).collect();
        Ok((typical > 0.0).then(|| Self { by_series, typical, by_step: by_step.collect() }))
    }

    /// The error's standard deviation at a step, counted from 0.
    pub(super) fn deviation(&self, id: &str, step: usize) -> f64 {
        let factor = self.by_step.get(step).or(self.by_step.last()).unwrap_or(&1.0);
        (self.by_series.get(id).unwrap_or(&self.typical) * factor).sqrt()
    }
}

/// The mean of `curve` over a normal distribution, by the three-point Gauss-Hermite rule.
pub(super) fn expected(curve: impl Fn(f64) -> f64, centre: f64, deviation: f64) -> f64 {
    if deviation == 0.0 {
        return curve(centre);
    }
    let reach = deviation * 3.0_f64.sqrt();
    (curve(centre - reach) + 4.0 * curve(centre) + curve(centre + reach)) / 6.0
}
