//! Times one classical model of one Rust library, for `suites/classical.py`.
//!
//! Usage: `classical LIBRARY MODEL JOB.json`. It prints the seconds and the forecasts as JSON.

use std::error::Error;

use lagwise_bench::timed;
use lagwise_classical::{Arima, Ces, Ets, Imapa, Mstl, Theta};
use lagwise_core::{Clock, Forecaster, NewSeries, Panel, Task};
use serde::Deserialize;

type Outcome = Result<Vec<f64>, Box<dyn Error>>;

/// A quick job is repeated for this long, and its mean time is reported.
const SHORTEST_SECONDS: f64 = 0.2;

#[derive(Deserialize)]
struct Job {
    horizon: usize,
    seasons: Vec<usize>,
    series: Vec<Vec<f64>>,
}

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let [library, model, path] = &arguments[..] else {
        return Err("usage: classical LIBRARY MODEL JOB.json".into());
    };
    let job: Job = serde_json::from_slice(&std::fs::read(path)?)?;
    let forecast: fn(&str, &Job) -> Outcome = match library.as_str() {
        "lagwise" => lagwise,
        #[cfg(feature = "peers")]
        "augurs" => |model, job| Ok(peers::each(job, |values| peers::augurs(model, job, values))),
        #[cfg(feature = "peers")]
        "anofox-forecast" => {
            |model, job| Ok(peers::each(job, |values| peers::anofox(model, job, values)))
        }
        _ => {
            return Err(
                format!("unknown library {library}: the peers need `--features peers`").into()
            );
        }
    };
    let (points, mut seconds) = timed(|| forecast(model, &job));
    let (points, mut runs) = (points?, 1.0);
    while seconds < SHORTEST_SECONDS {
        seconds += timed(|| std::hint::black_box(forecast(model, &job))).1;
        runs += 1.0;
    }
    println!("{}", serde_json::json!({ "seconds": seconds / runs, "forecast": points }));
    Ok(())
}

/// Builds the panel, fits, and forecasts with the nine deciles that statsforecast is asked for.
fn lagwise(model: &str, job: &Job) -> Outcome {
    let forecaster = match model {
        "ets" => Ets::default().boxed(),
        "theta" => Theta::default().boxed(),
        "ces" => Ces::default().boxed(),
        "arima" => Arima::default().boxed(),
        "mstl" => Mstl::default().boxed(),
        "imapa" => Imapa.boxed(),
        _ => return Err(format!("unknown model {model}").into()),
    };
    let series = job.series.iter().enumerate();
    let series = series.map(|(index, values)| NewSeries::new(index.to_string(), 1, values.clone()));
    let panel = Panel::new(Clock::steps(), series)?.with_seasons(job.seasons.clone());
    let task = Task::horizon(job.horizon).quantiles((1..10).map(|decile| f64::from(decile) / 10.0));
    let task = if model == "imapa" { task.point_only() } else { task };
    Ok(forecaster.fit(&panel, &task)?.predict()?.points().to_vec())
}

/// The peers give point forecasts only.
#[cfg(feature = "peers")]
mod peers {
    use anofox_forecast::core::TimeSeries;
    use anofox_forecast::models::exponential::AutoETS;
    use anofox_forecast::models::{Forecaster, MSTLForecaster};
    use augurs::mstl::MSTLModel;
    use augurs::prelude::{Fit, Predict};

    use super::{Job, Outcome};

    /// A series that a peer refuses gets the naive forecast, as it does from statsforecast.
    pub(super) fn each(job: &Job, forecast: impl Fn(&[f64]) -> Outcome) -> Vec<f64> {
        let naive = |values: &[f64]| vec![values[values.len() - 1]; job.horizon];
        job.series
            .iter()
            .flat_map(|values| forecast(values).unwrap_or_else(|_| naive(values)))
            .collect()
    }

    pub(super) fn augurs(model: &str, job: &Job, values: &[f64]) -> Outcome {
        let ets = augurs::ets::AutoETS::non_seasonal();
        if model == "ets" {
            return Ok(ets.fit(values)?.predict(job.horizon, None)?.point);
        }
        let mstl = MSTLModel::new(job.seasons.clone(), ets.into_trend_model());
        Ok(mstl.fit(values)?.predict(job.horizon, None)?.point)
    }

    pub(super) fn anofox(model: &str, job: &Job, values: &[f64]) -> Outcome {
        let mut forecaster: Box<dyn Forecaster> = match (model, job.seasons[0]) {
            ("ets", 1) => Box::new(AutoETS::non_seasonal()),
            ("ets", period) => Box::new(AutoETS::with_period(period)),
            _ => Box::new(MSTLForecaster::new(job.seasons.clone())),
        };
        let hour =
            |index: usize| std::time::UNIX_EPOCH + std::time::Duration::from_hours(index as u64);
        let times = (0..values.len()).map(|index| hour(index).into()).collect();
        forecaster.fit(&TimeSeries::univariate(times, values.to_vec())?)?;
        Ok(forecaster.predict(job.horizon)?.primary().to_vec())
    }
}
