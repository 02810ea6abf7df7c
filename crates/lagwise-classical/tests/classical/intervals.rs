//! The intervals that no peer gives exactly, beside simulations.

use lagwise_classical::*;
use lagwise_core::Result;

use crate::{assert_near, generate, noise};

const SCORE: f64 = 1.2815515655446004;
const STEPS: usize = 7;

/// The standard deviation that a fit claims at each step, over that of paths which it is fed its
/// own errors along.
fn claimed_over_simulated(fit: &Fit, relative: bool) -> Result<Vec<f64>> {
    const PATHS: usize = 6000;
    let forecast = fit.forecast(STEPS)?;
    let upper = forecast.quantile(0.9)?;
    let claimed: Vec<_> =
        upper.iter().zip(forecast.mean()).map(|(upper, mean)| (upper - mean) / SCORE).collect();
    let (mut shocks, mut moments) = (noise(1), [(0.0, 0.0); STEPS]);
    for _ in 0..PATHS {
        let mut path = fit.clone();
        for ((sum, squares), shock) in moments.iter_mut().zip(&mut shocks) {
            let mean = path.forecast(1)?.mean()[0];
            let value =
                mean + shock * claimed[0] * if relative { mean / forecast.mean()[0] } else { 1.0 };
            path.update(&[value])?;
            (*sum, *squares) =
                (*sum + value / PATHS as f64, *squares + value * value / PATHS as f64);
        }
    }
    Ok(moments
        .iter()
        .zip(claimed)
        .map(|((mean, square), claimed)| claimed / (square - mean * mean).sqrt())
        .collect())
}

#[test]
fn claimed_spreads_are_those_of_simulated_paths() -> Result<()> {
    let values = generate(15, 2, |time, noise| {
        (50.0 + time as f64) * [1.2, 0.8][time % 2] * (1.0 + 0.08 * noise)
    });
    let ets = |seasonality, seasons| {
        let (noise, level, slope) = (Noise::Multiplicative, 50.0, 1.0);
        Parameters::Ets(EtsParameters {
            noise,
            seasonality,
            alpha: 0.4,
            beta: 0.2,
            gamma: 0.5,
            phi: 0.9,
            level,
            slope,
            seasons,
        })
    };
    let ces = CesParameters {
        level: Some(CesComponent { weight: [1.4, 1.02], states: vec![[50.0, 35.0]] }),
        season: Some(CesComponent {
            weight: [1.3, 0.95],
            states: vec![[10.0, 8.0], [-10.0, -8.0]],
        }),
    };
    let line = Some([50.0, 1.0]);
    let theta = ThetaParameters {
        alpha: 0.6,
        theta: 2.0,
        level: 25.0,
        line,
        seasons: vec![9.0, -9.0],
        multiplicative: false,
    };
    for (parameters, relative) in [
        (ets(Seasonality::Multiplicative, vec![1.2, 0.8]), true),
        (ets(Seasonality::Additive, vec![10.0, -10.0]), true),
        (Parameters::Ces(ces), false),
        (Parameters::Theta(theta), false),
    ] {
        assert_near(
            &claimed_over_simulated(&Fit::new(parameters, &values)?, relative)?,
            &[1.0; STEPS],
            0.035,
        );
    }
    Ok(())
}

#[test]
fn demand_quantiles_are_zero_or_a_past_size() -> Result<()> {
    // Sizes of 4 ± 2, which α = 0 holds at the first, one period in four.
    let demand = [0.0, 0.0, 0.0, 4.0, 0.0, 0.0, 0.0, 2.0, 0.0, 0.0, 0.0, 6.0];
    let forecast = Croston::default().alpha(0.0).fit_series(&demand)?.forecast(1)?;
    assert_eq!(forecast.mean(), [1.0]);
    for (level, expected) in [(0.1, 0.0), (0.74, 0.0), (0.8, 2.0), (0.9, 4.0), (0.99, 6.0)] {
        assert_eq!(forecast.quantile(level)?, [expected]);
    }
    Ok(())
}
