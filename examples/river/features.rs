//! What is measured of one series. Levels are given relative to the anchor, so that a model can
//! share what it learns between rivers of any size.

use anyhow::Result;
use lagwise::classical::{Ar, Fit, LinearTrend, Parameters, SeasonalAr};
use lagwise::ndarray::Array2;
use lagwise::window::Stat::{Autocorrelation, Max, Mean, Median, Min, Slope, Std};
use rayon::prelude::*;

use crate::{HORIZON, River};

/// The last values that are features as they stand.
pub(crate) const LOOKBACK: usize = 24;

/// Some features of a series.
pub(crate) type Features = fn(&[f64]) -> Result<Vec<f64>>;

/// The write-up's 47 features.
pub(crate) const ALL: &[Features] = &[plain, autoregressive];

/// The columns that tell regimes apart, in a table of [`shape`] and then [`plain`].
pub(crate) const REGIME_COLUMNS: std::ops::Range<usize> = 0..6;

/// One row a river.
pub(crate) fn table(rivers: &[River], sets: &[Features]) -> Result<Array2<f64>> {
    let row = |river: &River| sets.iter().map(|set| set(&river.flow)).collect::<Result<Vec<_>>>();
    let cells = rivers.par_iter().map(row).collect::<Result<Vec<_>>>()?.concat().concat();
    Ok(Array2::from_shape_vec((rivers.len(), cells.len() / rivers.len()), cells)?)
}

/// The anchor: the mean of the last 12 days, which a period of 12 does not move.
pub(crate) fn m12(flow: &[f64]) -> f64 {
    Mean.of_last(12, flow)
}

pub(crate) fn last(flow: &[f64]) -> f64 {
    flow[flow.len() - 1]
}

/// The mean of a model's forecast over the horizon.
pub(crate) fn mean_ahead(fit: &Fit) -> Result<f64> {
    Ok(Mean.of(fit.forecast(HORIZON)?.mean()))
}

pub(crate) fn plain(flow: &[f64]) -> Result<Vec<f64>> {
    let (anchor, days) = (m12(flow), flow.len());
    let (earlier, recent) = (&flow[..days - 12], &flow[days - LOOKBACK..]);
    let mut features = [1, 6, 12].map(|lag| Autocorrelation(lag).of(flow)).to_vec();
    features.extend([days as f64, anchor, Slope.of(flow), Slope.of(recent)]);
    features.extend([Std.of(flow), residual_spread(flow)]);
    let levels = [
        Mean.of(flow),
        Mean.of(earlier),
        Median.of(earlier),
        last(flow),
        Mean.of_last(3, flow),
        Mean.of_last(6, flow),
        mean_ahead(&LinearTrend.fit_series(flow)?)?,
        mean_ahead(&LinearTrend.fit_series(recent)?)?,
        Min.of(flow),
        Max.of(flow),
    ];
    features.extend(levels.iter().chain(recent).map(|level| level - anchor));
    Ok(features)
}

pub(crate) fn autoregressive(flow: &[f64]) -> Result<Vec<f64>> {
    let whole = Ar::default().fit_series(flow)?;
    let recent = Ar::default().fit_series(&flow[flow.len().saturating_sub(30)..])?;
    let seasonal = SeasonalAr::default().season(12).fit_series(flow)?;
    // A constant series gets a simpler model, with no coefficient.
    let memory = match whole.parameters() {
        Parameters::Ar(parameters) => parameters.coefficients.first().copied(),
        _ => None,
    };
    let mut features = vec![memory.unwrap_or(f64::NAN)];
    for fit in [whole, recent, seasonal] {
        features.push(mean_ahead(&fit)? - m12(flow));
    }
    Ok(features)
}

/// Where earlier days lie from the last one, which tells a flood from a recession.
pub(crate) fn from_the_last(flow: &[f64]) -> Result<Vec<f64>> {
    let earlier = [1, 2, 3, 5, 8].map(|days| flow[flow.len() - 1 - days]);
    let stats = [6, 12, 24, 60]
        .into_iter()
        .flat_map(|days| [Min, Median].map(|stat| stat.of_last(days, flow)));
    Ok(earlier.into_iter().chain(stats).map(|level| level - last(flow)).collect())
}

/// The level, and how fast the river rises and falls, which tells a flashy one from a slow one.
pub(crate) fn moves(flow: &[f64]) -> Result<Vec<f64>> {
    let moves: Vec<f64> = flow.windows(2).map(|pair| pair[1] - pair[0]).collect();
    let rises: Vec<f64> = moves.iter().map(|change| change.max(0.0)).collect();
    let mut features = vec![last(flow), m12(flow), Std.of(flow), Autocorrelation(1).of(flow)];
    features.extend([Min, Median, Max].map(|stat| stat.of(&moves)));
    features.extend([5, 12, 60].map(|days| Mean.of_last(days, &rises)));
    features.extend([12, 60].map(|days| Max.of_last(days, flow) - last(flow)));
    Ok(features)
}

/// The strength of the trend, the share that it leaves, and the last move, free of units.
pub(crate) fn shape(flow: &[f64]) -> Result<Vec<f64>> {
    let rise = Slope.of(flow) * flow.len() as f64;
    let last_move = Mean.of_last(3, flow) - m12(flow);
    Ok([rise.abs(), residual_spread(flow), last_move.abs()]
        .map(|size| size / Std.of(flow))
        .to_vec())
}

/// The standard deviation about a line through all values.
fn residual_spread(flow: &[f64]) -> f64 {
    let slope = Slope.of(flow);
    let levelled = flow.iter().enumerate().map(|(day, value)| value - slope * day as f64);
    Std.of(&levelled.collect::<Vec<_>>())
}
