//! Tests on public data sets, in the folder that `LAGWISE_DATA` names.

use std::path::PathBuf;

use approx::assert_abs_diff_eq;
use lagwise_classical::{SeasonalNaive, Theta};
use lagwise_core::{Forecaster, Task};
use lagwise_eval::{Conformal, Evaluation, Metric};
use lagwise_io::Reader;

fn evaluate(model: impl Forecaster, set: &str, season: usize, task: &Task) -> Evaluation {
    let folder = PathBuf::from(std::env::var_os("LAGWISE_DATA").unwrap()).join(set);
    let reader = Reader::default().only_declared(true);
    let history = reader.read(folder.join("train.csv.gz")).unwrap().0.with_seasons([season]);
    let future = reader.read_future(folder.join("test.csv.gz"), &history).unwrap();
    let actual = reader.read_actuals(folder.join("test.csv.gz"), &history).unwrap();
    let forecast = model.fit(&history, task).unwrap().predict_at(&future).unwrap();
    Evaluation::new(forecast, &actual, &history).unwrap()
}

/// The figures are statsforecast's forecasts scored with pandas. For `m4_hourly`, the competition
/// published the same sMAPE and MASE.
#[test]
#[ignore = "needs LAGWISE_DATA"]
fn seasonal_naive_has_its_known_scores() {
    for (set, season, expected) in [
        ("m4_hourly", 24, [1.1932, 1.0785, 13.9123]),
        ("aus_tourism", 4, [1.167, 1.1016, 53.8877]),
        ("orange_juice", 1, [0.8331, 0.5524, 60.8301]),
    ] {
        let scored = evaluate(SeasonalNaive::default(), set, season, &Task::horizon(1));
        for (metric, value) in
            [Metric::Mase, Metric::Rmsse, Metric::Smape].into_iter().zip(expected)
        {
            assert_abs_diff_eq!(scored.score(metric).value.unwrap(), value, epsilon = 1e-4);
        }
    }
}

#[test]
#[ignore = "needs LAGWISE_DATA"]
fn conformal_intervals_cover_about_what_they_claim() {
    for (set, season, horizon) in
        [("m3_quarterly", 4, 8), ("hospital", 12, 12), ("aus_tourism", 4, 8)]
    {
        let task = Task::horizon(horizon).quantiles([0.1, 0.9]);
        let scored = evaluate(Conformal::new(Theta::default()), set, season, &task);
        assert_abs_diff_eq!(
            scored.score(Metric::Coverage(0.8)).value.unwrap(),
            0.8,
            epsilon = 0.08
        );
    }
}
