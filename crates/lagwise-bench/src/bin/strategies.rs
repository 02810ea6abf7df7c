//! Times lag tables, strategies and backtests with mlforecast's features, for `suites/strategies.py`.
//!
//! `strategies FILE table|recursive|direct|backtest HORIZON SEASON`, on `RAYON_NUM_THREADS` threads.
//! The last horizon of the file is held out, to score the forecast.

use std::error::Error;

use lagwise_bench::timed;
use lagwise_core::{Forecaster, Task};
use lagwise_eval::{Backtest, Evaluation, Metric};
use lagwise_prepare::Transform;
use lagwise_strategies::{Strategy, Tabular};
use lagwise_trees::Gbm;
use lagwise_window::features::{lookback, phase, rolling, rolling_mean};
use lagwise_window::{LagTable, Stat};

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [file, job, horizon, season] = &arguments[..] else {
        return Err("usage: strategies FILE table|recursive|direct|backtest HORIZON SEASON".into());
    };
    let (task, season): (Task, usize) = (Task::horizon(horizon.parse()?), season.parse()?);
    let panel = lagwise_io::read_panel(file.as_str())?.with_seasons([season]);
    let history = panel.cut(task.horizon);
    let features = [
        lookback(24),
        rolling_mean(season),
        rolling_mean(4 * season),
        rolling(Stat::Std, 4 * season),
        rolling(Stat::Max, 4 * season),
        phase(season),
    ];
    // mlforecast trains on every row, so sampling is turned off.
    let model = |strategy| {
        let model = Tabular::new(strategy, Gbm::default()).stages([]).features(features.clone());
        model.transform(Transform::Standardise).max_rows(usize::MAX).allow_negative()
    };
    let (evaluation, seconds) = match job.as_str() {
        "table" => {
            let (table, seconds) = timed(|| LagTable::build(&history, features.clone(), 1));
            println!(
                "{}",
                serde_json::json!({ "seconds": seconds, "result": table?.target.len() })
            );
            return Ok(());
        }
        "backtest" => {
            timed(|| Backtest::rolling(5).evaluate(&model(Strategy::Recursive), &panel, &task))
        }
        _ => {
            let model = model(if job == "direct" { Strategy::Direct } else { Strategy::Recursive });
            let (forecast, seconds) = timed(|| model.fit(&history, &task)?.predict());
            (Evaluation::new(forecast?, &panel, &history), seconds)
        }
    };
    let error = evaluation?.score(Metric::Mae).value;
    println!("{}", serde_json::json!({ "seconds": seconds, "result": error }));
    Ok(())
}
