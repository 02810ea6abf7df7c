//! Beside the numbers of statsmodels and statsforecast, which `references.py` writes.

use lagwise_classical::{
    Adida, Ar, Arima, Croston, Drift, Fit, HoltWinters, Imapa, LinearTrend, Parameters, Stl, Trend,
    Tsb,
};
use lagwise_core::Result;
use serde::Deserialize;

use crate::{assert_near, is_near};

#[derive(Deserialize)]
struct References {
    values: Vec<f64>,
    demand: Vec<f64>,
    regressor: Vec<f64>,
    arima: Vec<f64>,
    holt_winters_squared_error: f64,
    forecasts: Vec<Forecast>,
    decompositions: Vec<Parts>,
}

#[derive(Deserialize)]
struct Forecast {
    name: String,
    series: String,
    parameters: Parameters,
    mean: Vec<f64>,
    upper: Option<Vec<f64>>,
}

#[derive(Deserialize)]
struct Parts {
    stl: Stl,
    trend: Vec<f64>,
    seasonal: Vec<Vec<f64>>,
}

fn references() -> References {
    serde_json::from_str(include_str!("references.json")).expect("the references are well formed")
}

#[test]
fn given_parameters_give_the_peers_means_and_bounds() -> Result<()> {
    let References { values, demand, regressor, forecasts, .. } = references();
    let mut differences = Vec::new();
    for Forecast { name, series, parameters, mean, upper } in forecasts {
        let mut fit = Fit::new(parameters, if series == "demand" { &demand } else { &values })?;
        fit.set_regressors(&[&regressor]);
        let found = fit.forecast(mean.len())?;
        for (found, expected) in
            [(found.mean().to_vec(), Some(mean)), (found.quantile(0.9)?, upper)]
        {
            if expected.as_ref().is_some_and(|expected| !is_near(&found, expected, 1e-8)) {
                differences.push(format!("{name}: {found:?} is not {expected:?}"));
            }
        }
    }
    assert!(differences.is_empty(), "{differences:#?}");
    Ok(())
}

#[test]
fn direct_estimates_give_the_peers_forecasts() -> Result<()> {
    let References { values, demand, forecasts, .. } = references();
    for (name, fit, tolerance) in [
        ("RWD", Drift.fit_series(&values)?, 1e-8),
        ("line", LinearTrend.fit_series(&values)?, 1e-8),
        ("ar1", Ar::default().fit_series(&values)?, 1e-8),
        ("ar3", Ar::default().order(3).fit_series(&values)?, 1e-8),
        ("CrostonSBA", Croston::sba().fit_series(&demand)?, 1e-8),
        ("TSB", Tsb::default().alpha(0.2).beta(0.15).fit_series(&demand)?, 1e-8),
        ("ADIDA", Adida.fit_series(&demand)?, 0.02),
        ("IMAPA", Imapa.fit_series(&demand)?, 0.02),
    ] {
        let expected = &forecasts.iter().find(|forecast| forecast.name == name).expect(name).mean;
        assert_near(fit.forecast(expected.len())?.mean(), expected, tolerance);
    }
    Ok(())
}

#[test]
fn searches_reach_the_optima_of_statsmodels() -> Result<()> {
    let References { values, regressor, arima, holt_winters_squared_error, .. } = references();
    let model = Arima::default().season(4).order([0, 1, 1]).seasonal_order([1, 0, 0]);
    let fit = model.fit_regression(&values, &[&regressor])?;
    let Parameters::Arima(found) = fit.parameters() else { panic!("{fit:?}") };
    assert_near(&[found.coefficients[0], found.ma[0], found.seasonal_ar[0]], &arima, 0.01);

    let residuals =
        HoltWinters::default().season(4).trend(Trend::Additive).fit_series(&values)?.residuals()?;
    let squared_error: f64 = residuals.iter().map(|residual| residual * residual).sum();
    assert!(
        squared_error < holt_winters_squared_error * 1.001,
        "{squared_error} > {holt_winters_squared_error}"
    );
    Ok(())
}

#[test]
fn decompositions_equal_those_of_statsmodels() -> Result<()> {
    let References { values, decompositions, .. } = references();
    for Parts { stl, trend, seasonal } in decompositions {
        let found = stl.decompose(&values)?;
        assert_near(&found.trend, &trend, 1e-8);
        assert_near(&found.seasonal.concat(), &seasonal.concat(), 1e-8);
    }
    Ok(())
}
