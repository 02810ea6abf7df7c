//! Forecasts of the three quantiles, and their score.

use anyhow::Result;
use lagwise::eval::metrics::weighted_pinball;
use lagwise::window::Stat::Quantile;
use lagwise::{Forecast, Panel};

use crate::HORIZON;
use crate::files::WEIGHT;

pub(crate) const LEVELS: [f64; 3] = [0.05, 0.5, 0.95];

/// A forecast from each level's values, by series and then by day ahead.
pub(crate) fn assemble(history: &Panel, [low, median, high]: [Vec<f64>; 3]) -> Result<Forecast> {
    let quantiles = (0..median.len()).flat_map(|row| [low[row], median[row], high[row]]).collect();
    let forecast =
        Forecast::from_points(history, HORIZON, median)?.with_quantiles(&LEVELS, quantiles)?;
    Ok(forecast.map(|_, _, count| count.max(0.0)))
}

/// The rule to beat: the coming days are like the last 14.
pub(crate) fn recent_quantiles(history: &Panel) -> Result<Forecast> {
    let repeated = |level| {
        history
            .iter()
            .flat_map(|series| [Quantile(level).of_last(14, series.values()); HORIZON])
            .collect()
    };
    assemble(history, LEVELS.map(repeated))
}

/// One day of one series: what came, and what was forecast.
pub(crate) struct Outcome {
    pub(crate) actual: f64,
    pub(crate) weight: f64,
    pub(crate) quantiles: [f64; 3],
}

/// The weighted pinball loss, averaged over days and levels.
pub(crate) fn mean_loss(outcomes: &[Outcome]) -> Result<f64> {
    let (actual, weights): (Vec<f64>, Vec<f64>) =
        outcomes.iter().map(|outcome| (outcome.actual, outcome.weight)).unzip();
    let losses = LEVELS.iter().enumerate().map(|(place, &level)| {
        let predicted: Vec<f64> = outcomes.iter().map(|outcome| outcome.quantiles[place]).collect();
        weighted_pinball(&actual, &predicted, level, &weights)
    });
    Ok(losses.sum::<Result<f64, _>>()? / LEVELS.len() as f64)
}

/// The loss of a forecast on the days that a later history reaches.
pub(crate) fn loss(forecast: &Forecast, later: &Panel) -> Result<f64> {
    let weight = later.covariate(WEIGHT)?;
    let outcomes = forecast.iter().zip(later.iter()).flat_map(|(rows, series)| {
        rows.ticks.iter().enumerate().map(move |(row, &day)| Outcome {
            actual: series.value_at(day),
            weight: series.covariate(weight)[0],
            quantiles: std::array::from_fn(|level| rows.quantiles_at(row)[level]),
        })
    });
    mean_loss(&outcomes.collect::<Vec<_>>())
}
