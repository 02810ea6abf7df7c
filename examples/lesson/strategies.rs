//! Recursion repeats a one-step model, and so compounds whatever that model has wrong. A direct
//! model is fitted to each step itself. They differ only when the model is too small for the data.

use anyhow::Result;
use lagwise::eval::metrics::mse;
use lagwise::regress::Linear;
use lagwise::report::Plot;
use lagwise::strategies::{Strategy, Tabular};
use lagwise::window::Scale;
use lagwise::window::features::lookback;
use lagwise::{Forecaster, Panel, Task};
use lagwise_examples::generate::Random;

/// The series needs two lags.
const COEFFICIENTS: [f64; 2] = [1.2, -0.5];
const HORIZON: usize = 3;

/// How a model does at each step.
struct Steps {
    /// What the last known value is multiplied by.
    coefficients: Vec<f64>,
    errors: Vec<f64>,
}

pub(crate) fn show() -> Result<Plot> {
    let mut plot =
        Plot::new("MSE on an AR(2)").categories((1..=HORIZON).map(|step| format!("step {step}")));
    for (lags, name) in [(1, "one lag"), (2, "two lags")] {
        for strategy in [Strategy::Recursive, Strategy::Direct] {
            let (name, Steps { coefficients, errors }) =
                (format!("{name}, {strategy}"), steps(strategy, lags)?);
            println!("{name:<20} coefficients {coefficients:.3?}  MSE {errors:.2?}");
            plot = plot.bars(&name, errors);
        }
    }
    Ok(plot)
}

fn steps(strategy: Strategy, lags: usize) -> Result<Steps> {
    let mut random = Random::new(2);
    let training = Panel::from_values(random.autoregression(&COEFFICIENTS, 100_000))?;
    let model =
        Tabular::new(strategy, Linear::least_squares()).stages([]).features([lookback(lags)]);
    let fitted =
        model.transform(Scale::None).allow_negative().fit(&training, &Task::horizon(HORIZON))?;
    let forecast = |pasts: Vec<&[f64]>| -> Result<Vec<f64>> {
        let pasts =
            Panel::from_series(pasts.iter().enumerate().map(|(id, past)| (id.to_string(), *past)))?;
        Ok(fitted.forecast_from(&pasts, HORIZON)?.points().to_vec())
    };

    // Two pasts that differ by 1 in their last value show the coefficients.
    let probes = forecast(vec![&[0.0, 1.0], &[0.0, 0.0]])?;
    let coefficients = (0..HORIZON).map(|step| probes[step] - probes[HORIZON + step]).collect();

    let fresh = random.autoregression(&COEFFICIENTS, 200_000);
    let (pasts, futures): (_, Vec<_>) =
        fresh.chunks_exact(2 + HORIZON).map(|run| run.split_at(2)).unzip();
    let (predicted, actual) = (forecast(pasts)?, futures.concat());
    let at = |step: usize, values: &[f64]| {
        values[step..].iter().step_by(HORIZON).copied().collect::<Vec<_>>()
    };
    let errors = (0..HORIZON).map(|step| mse(&at(step, &actual), &at(step, &predicted)));
    Ok(Steps { coefficients, errors: errors.collect::<Result<_, _>>()? })
}

#[test]
fn the_strategies_differ_with_one_lag_and_agree_with_two() {
    // From the autocorrelations 0.8, 0.46 and 0.152, and the variance 100 / 27.
    let theory = [
        (Strategy::Recursive, 1, [0.8, 0.64, 0.512], [1.33, 3.04, 4.10]),
        (Strategy::Direct, 1, [0.8, 0.46, 0.152], [1.33, 2.92, 3.62]),
        (Strategy::Recursive, 2, [1.2, 0.94, 0.528], [1.0, 2.44, 3.32]),
        (Strategy::Direct, 2, [1.2, 0.94, 0.528], [1.0, 2.44, 3.32]),
    ];
    for (strategy, lags, coefficients, errors) in theory {
        let found = steps(strategy, lags).unwrap();
        approx::assert_abs_diff_eq!(found.coefficients[..], coefficients[..], epsilon = 0.015);
        approx::assert_relative_eq!(found.errors[..], errors[..], max_relative = 0.018);
    }
}
