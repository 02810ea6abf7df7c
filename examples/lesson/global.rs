//! A short series has too few rows for a model of its own. Series that move alike can share one,
//! once scaling has made them look alike.

use anyhow::{Context, Result};
use lagwise::eval::{Backtest, Metric};
use lagwise::report::Plot;
use lagwise::strategies::{Recursive, Scope};
use lagwise::trees::Gbm;
use lagwise::window::Scale;
use lagwise::window::features::lookback;
use lagwise::{Panel, Task};
use lagwise_examples::generate::Random;

const NAMES: [&str; 3] = ["one model a series", "global, unscaled", "global, scaled"];

pub(crate) fn show() -> Result<Plot> {
    let errors = errors()?;
    for (name, error) in NAMES.iter().zip(errors) {
        println!("{name:<20} MASE {error:.3}");
    }
    Ok(Plot::new("MASE on 20 short series").categories(NAMES).bars("", errors).horizontal())
}

fn errors() -> Result<[f64; 3]> {
    let mut random = Random::new(3);
    let series = (0..20).map(|number| {
        let level = 10.0 * 100_f64.powf(f64::from(number) / 19.0);
        let swings = random.autoregression(&[1.2, -0.8], 50);
        (
            number.to_string(),
            swings.iter().map(|swing| level * (1.0 + 0.04 * swing)).collect::<Vec<_>>(),
        )
    });
    let panel = Panel::from_series(series)?.with_seasons([1]);

    let error = |scope, scale: Scale| {
        let model =
            Recursive::new(Gbm::default().leaves(8).min_leaf(5)).stages([]).features([lookback(3)]);
        let model = model.scope(scope).transform(scale);
        let backtest = Backtest::rolling(5).evaluate(&model, &panel, &Task::horizon(2))?;
        backtest.score(Metric::Mase).value.context("no series has a scale")
    };
    let scaled = Scale::recent_mean(24);
    Ok([
        error(Scope::Series, scaled)?,
        error(Scope::Global, Scale::None)?,
        error(Scope::Global, scaled)?,
    ])
}

#[test]
fn a_scaled_global_model_beats_local_ones_and_an_unscaled_one() {
    let [local, unscaled, scaled] = errors().unwrap();
    assert!(scaled < 0.95 * local.min(unscaled), "{local} {unscaled} {scaled}");
}
