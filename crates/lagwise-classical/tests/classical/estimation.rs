//! Models recover what generated their data, and stay sane on odd series.

use lagwise_classical::*;
use lagwise_core::Result;

use crate::{assert_near, generate};

const PATTERN: [f64; 4] = [6.0, -2.0, 1.0, -5.0];

fn seasonal_fits(values: &[f64], period: usize) -> Result<[(&'static str, Fit); 6]> {
    Ok([
        ("ets", Ets::default().season(period).fit_series(values)?),
        ("holt-winters", HoltWinters::default().season(period).fit_series(values)?),
        ("theta", Theta::default().season(period).fit_series(values)?),
        ("ces", Ces::default().season(period).fit_series(values)?),
        ("arima", Arima::default().season(period).fit_series(values)?),
        ("mstl", Mstl::default().seasons([period]).fit_series(values)?),
    ])
}

#[test]
fn a_season_is_followed_through_gaps_at_any_level() -> Result<()> {
    for level in [0.0, 50.0, 1e9] {
        let is_gap =
            |time: usize| time < 2 || time % 7 == 3 || (30..41).contains(&time) || time > 77;
        let values = generate(81, 1, |time, noise| {
            if is_gap(time) { f64::NAN } else { level + PATTERN[time % 4] + 0.2 * noise }
        });
        let expected: Vec<_> = (81..89).map(|time| level + PATTERN[time % 4]).collect();
        for (name, fit) in seasonal_fits(&values, 4)? {
            println!("{name} at {level}");
            assert_near(fit.forecast(8)?.mean(), &expected, 0.6);
        }
    }
    Ok(())
}

#[test]
fn exact_patterns_are_continued() -> Result<()> {
    let line: Vec<_> = (0..30).map(|time| 5.0 + 2.0 * f64::from(time)).collect();
    for fit in [
        Ets::default().fit_series(&line)?,
        HoltWinters::holt().fit_series(&line)?,
        Arima::default().fit_series(&line)?,
    ] {
        assert_near(fit.forecast(2)?.mean(), &[65.0, 67.0], 1e-6);
    }
    for (name, fit) in seasonal_fits(&PATTERN.repeat(6), 4)? {
        println!("{name}");
        assert_near(fit.forecast(4)?.mean(), &PATTERN, 1e-6);
    }
    Ok(())
}

#[test]
fn ets_finds_a_multiplicative_season() -> Result<()> {
    let values = generate(80, 2, |time, noise| {
        (20.0 + 3.0 * time as f64) * (1.0 + 0.05 * PATTERN[time % 4]) * (1.0 + 0.01 * noise)
    });
    let fit = Ets::default().fit_series(&values)?;
    let Parameters::Ets(found) = fit.parameters() else { panic!("{fit:?}") };
    assert_eq!((found.trend(), found.seasonality), (Trend::Additive, Seasonality::Multiplicative));
    assert_near(&found.seasons, &[1.3, 0.9, 1.05, 0.75], 0.01);
    Ok(())
}

#[test]
fn arima_finds_its_order_in_a_long_series() -> Result<()> {
    let (mut level, mut change) = (0.0, 0.0);
    let values = generate(3000, 3, |_, noise| {
        change = -0.6 * change + noise;
        level += change;
        level
    });
    let fit = Arima::default().fit_series(&values)?;
    let Parameters::Arima(found) = fit.parameters() else { panic!("{fit:?}") };
    assert_eq!(found.differences, [1, 0]);
    // Whatever the order, this is the first weight of past shocks.
    assert_near(
        &[found.ar.first().unwrap_or(&0.0) + found.ma.first().unwrap_or(&0.0)],
        &[-0.6],
        0.04,
    );
    Ok(())
}

#[test]
fn arima_differences_a_parabola_twice() -> Result<()> {
    let fit = Arima::default()
        .fit_series(&generate(60, 6, |time, noise| (time * time) as f64 + noise))?;
    assert!(matches!(fit.parameters(), Parameters::Arima(found) if found.differences == [2, 0]));
    assert_near(fit.forecast(1)?.mean(), &[3600.0], 5.0);
    Ok(())
}

#[test]
fn arima_fits_more_regressors_than_there_are_lanes() -> Result<()> {
    let columns: Vec<_> =
        (0..10).map(|seed| generate(200, 10 + seed, |_, noise| 100.0 + noise)).collect();
    let effects: Vec<_> = (0..10).map(|index| f64::from(index) - 4.0).collect();
    let mut walk = 0.0;
    let values = generate(200, 4, |time, noise| {
        walk += 0.2 * noise;
        walk + columns
            .iter()
            .zip(&effects)
            .map(|(column, effect)| effect * column[time])
            .sum::<f64>()
    });
    let fit = Arima::default()
        .fit_regression(&values, &columns.iter().map(Vec::as_slice).collect::<Vec<_>>())?;
    let Parameters::Arima(found) = fit.parameters() else { panic!("{fit:?}") };
    assert_near(&found.coefficients, &effects, 0.05);
    assert!(fit.forecast(1).is_err(), "the regressors have no future");
    Ok(())
}

#[test]
fn mstl_follows_two_seasons_and_decomposes_an_update_afresh() -> Result<()> {
    let truth = |time: usize| 40.0 + PATTERN[time % 4] + if time % 28 >= 20 { 5.0 } else { 0.0 };
    let values = generate(190, 5, |time, noise| truth(time) + 0.1 * noise);
    let mut fit = Mstl::default().seasons([28, 4]).fit_series(&values[..181])?;
    fit.update(&values[181..])?;
    assert_near(fit.forecast(30)?.mean(), &Vec::from_iter((190..220).map(truth)), 0.7);
    Ok(())
}

#[test]
fn odd_series_give_no_wild_forecasts() -> Result<()> {
    let shapes: [fn(f64, f64) -> f64; 8] = [
        |_, noise| (3.0 * noise).exp(),
        |_, noise| if noise > 1.3 { 1e3 } else { 1e-3 },
        |_, noise| (2.0 * noise - 1.5).round().max(0.0),
        |progress, noise| if progress == 1.0 { 1e4 } else { 5.0 + noise },
        |progress, noise| if progress == 0.0 { 1e4 } else { 5.0 + noise },
        |progress, noise| if progress > 0.8 { 0.01 } else { 100.0 + noise },
        |progress, noise| (-12.0 * progress + 0.2 * noise).exp(),
        |_, noise| if noise < 0.5 { f64::NAN } else { noise },
    ];
    let mut wild = Vec::new();
    for (index, shape) in shapes.into_iter().enumerate() {
        for len in (1..=14).chain([17, 24, 40, 90]) {
            let mut values = generate(len, len as u64, |time, noise| {
                shape(time as f64 / (len - 1) as f64, noise)
            });
            values[0] = values[0].max(0.001);
            let largest = values.iter().fold(0.0, |largest, value| value.abs().max(largest));
            for (name, fit) in seasonal_fits(&values, 4)? {
                let forecast = fit.forecast(8)?;
                let beyond = |values: &[f64], limit: f64| {
                    values.iter().any(|value| value.abs() > limit * largest)
                };
                if beyond(forecast.mean(), 10.0) || beyond(&forecast.quantile(0.9)?, 30.0) {
                    wild.push(format!("{name} on shape {index} of {len} values: {forecast:?}"));
                }
            }
        }
    }
    assert!(wild.is_empty(), "{wild:#?}");
    Ok(())
}
