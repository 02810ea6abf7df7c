//! One pooled direct model for each quantile and target.

use anyhow::Result;
use lagwise::prepare::Floor;
use lagwise::strategies::{Pooled, Scope};
use lagwise::trees::{Gbm, Loss};
use lagwise::window::features::*;
use lagwise::window::{Feature, Scale, Stat};
use lagwise::{Forecast, Forecaster, Panel, Task};

use crate::HORIZON;
use crate::files::{OTHER, POPULATION, SURROUNDINGS, TARGET};
use crate::quantiles::{LEVELS, assemble};

/// The days ahead that are learned. A longer step has only old origins to learn from, when every
/// outbreak was still growing.
const LEARNED: usize = 14;
/// How much further from the median the outer quantiles move in each later week.
const WIDENING: f64 = 1.25;

pub(crate) fn forecast(history: &Panel) -> Result<Forecast> {
    let [low, median, high] = LEVELS.map(|level| quantile(history, level));
    let (low, median, high) = (low?, median?, high?);
    let carried =
        [(&low, 1.0 / WIDENING), (&median, 1.0), (&high, WIDENING)].map(|(own, factor)| {
            let series = own.chunks(LEARNED).zip(median.chunks(LEARNED));
            series.flat_map(|(own, median)| carry_on(own, median, factor)).collect()
        });
    assemble(history, carried)
}

fn quantile(history: &Panel, level: f64) -> Result<Vec<f64>> {
    let trees = Gbm::default().loss(Loss::Quantile(level)).min_leaf(200).max_features(0.7);
    let model = Pooled::new(trees)
        .stages([Floor.into()])
        .features(features())
        .scope(Scope::Group(TARGET.into()))
        .transform(Scale::recent_mean(14))
        // The score counts cases, so large places matter most; but small ones are many more.
        .weigh_by_scale(0.5)
        .half_life(3.0);
    Ok(model.fit(history, &Task::horizon(LEARNED))?.predict()?.points().to_vec())
}

fn features() -> Vec<Feature> {
    let mut features = vec![
        lookback(3),
        rolling_mean(3),
        rolling_mean(7),
        rolling_mean(21),
        rolling(Stat::Median, 7),
        rolling(Stat::Std, 14),
        rolling(Stat::Max, 14),
        expanding(Stat::Max),
        seasonal_lag(7, 1),
        seasonal(Stat::Mean, 7, 3),
        day_of_week(),
        // A custom feature is not scaled, so this one tells small counts from large.
        custom("level", |history| Stat::Mean.of_last(14, history.values())),
        covariate(POPULATION),
    ];
    for curve in [OTHER, SURROUNDINGS] {
        features.extend([14, 28].map(|days| rolling_mean(7).of(curve).relative(days)));
    }
    features
}

/// Repeats the second week up to the horizon, times `factor` and the median's weekly growth, which
/// halves each time.
fn carry_on(fortnight: &[f64], median: &[f64], factor: f64) -> Vec<f64> {
    let [first, second] = [&median[..7], &median[7..]].map(|week| Stat::Sum.of(week) + 1.0);
    let (mut days, mut growth) = (fortnight.to_vec(), second / first);
    for day in LEARNED..HORIZON {
        if day % 7 == 0 {
            growth = growth.sqrt();
        }
        days.push(days[day - 7] * growth * factor);
    }
    days
}
