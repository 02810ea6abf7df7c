//! A leaf predicts a mean of past targets, so raw trees never forecast above what they have seen.
//! lagwise scales by the level unless told otherwise; `Scale::None` turns that off.

use anyhow::Result;
use lagwise::eval::metrics::mae;
use lagwise::report::Plot;
use lagwise::strategies::Recursive;
use lagwise::trees::Gbm;
use lagwise::window::features::lookback;
use lagwise::window::{Scale, Transform};
use lagwise::{Forecaster, Panel, Task};
use lagwise_examples::generate::Random;

use crate::tables::SERIES;

const HISTORY: usize = 300;
const HORIZON: usize = 30;
const RAW: Transform = Transform::Scale(Scale::None);

pub(crate) fn show() -> Result<Plot> {
    let [stump, leaf] = smallest_trees()?;
    println!("a stump on the values: {stump:.1?}\none leaf on differences: {leaf:.1?}\n");

    let values = rising();
    let points = |first: usize, values: &[f64]| -> Vec<(f64, f64)> {
        (first..).map(|time| time as f64).zip(values.iter().copied()).collect()
    };
    let mut plot = Plot::new("Trees on a rising series").labels("time", "value");
    plot = plot.reference("actual", points(HISTORY - 60, &values[HISTORY - 60..]));
    for (name, forecast) in remedies(&values[..HISTORY])? {
        println!("{name:<14} MAE {:5.2}", mae(&values[HISTORY..], &forecast)?);
        plot = plot.line(name, points(HISTORY, &forecast));
    }
    Ok(plot)
}

fn smallest_trees() -> Result<[Vec<f64>; 2]> {
    let tree = |leaves| Gbm::default().trees(1).leaves(leaves).min_leaf(1).learning_rate(1.0);
    Ok([
        forecast(tree(2), RAW, 1, &SERIES, 3)?,
        forecast(tree(1), Transform::Difference(1), 1, &SERIES, 3)?,
    ])
}

fn remedies(history: &[f64]) -> Result<[(&'static str, Vec<f64>); 5]> {
    let with = |trees, transform| forecast(trees, transform, 12, history, HORIZON);
    let trees = Gbm::default;
    Ok([
        ("raw trees", with(trees(), RAW)?),
        ("differences", with(trees(), Transform::Difference(1))?),
        ("detrending", with(trees(), Transform::Detrend)?),
        ("level scaling", with(trees(), Scale::recent_level(12, 48).into())?),
        ("linear leaves", with(trees().linear_leaves(true), RAW)?),
    ])
}

fn forecast(
    trees: Gbm,
    transform: Transform,
    lags: usize,
    history: &[f64],
    horizon: usize,
) -> Result<Vec<f64>> {
    // The default stages would take the trend off themselves.
    let model = Recursive::new(trees).stages([]).features([lookback(lags)]).transform(transform);
    let fitted = model.fit(&Panel::from_values(history)?, &Task::horizon(horizon))?;
    Ok(fitted.predict()?.points().to_vec())
}

/// A rise of 1 a step, with unit noise.
fn rising() -> Vec<f64> {
    let mut random = Random::new(1);
    (0..HISTORY + HORIZON).map(|time| 50.0 + time as f64 + random.normal()).collect()
}

#[test]
fn a_stump_is_flat_and_a_leaf_on_differences_rises() {
    let expected = [16.0, 16.0, 16.0, 18.0, 19.0, 20.0];
    approx::assert_abs_diff_eq!(
        smallest_trees().unwrap().concat()[..],
        expected[..],
        epsilon = 1e-6
    );
}

#[test]
fn every_remedy_follows_the_trend_and_raw_trees_do_not() {
    let values = rising();
    for (name, forecast) in remedies(&values[..HISTORY]).unwrap() {
        // A flat forecast is out by 15 on average.
        let error = mae(&values[HISTORY..], &forecast).unwrap();
        assert!(if name == "raw trees" { error > 14.0 } else { error < 5.0 }, "{name}: {error}");
    }
}
