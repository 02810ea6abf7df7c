//! Published figures on real data.

use super::*;

/// The scores of a model's forecast of a data set's test part.
fn scores(set: &str, season: &str, model: &str) -> String {
    let data = PathBuf::from(std::env::var_os("LAGWISE_DATA").unwrap()).join(set);
    let copy = |name: &str| fs::read(data.join(name)).unwrap();
    let folder = Folder::new(copy("train.csv.gz")).with("test.csv", copy("test.csv.gz"));
    folder.run(&format!(
        "forecast data.csv --future test.csv --season {season} {model} --output out.csv"
    ));
    folder.run(&format!("score out.csv --actual test.csv --history data.csv --season {season}"))
}

#[test]
#[ignore = "needs LAGWISE_DATA"]
fn seasonal_naive_has_the_m4_competitions_hourly_scores() {
    let scores = scores("m4_hourly", "24,168", "--model seasonal-naive");
    assert_near(&[metric(&scores, "smape"), metric(&scores, "mase")], &[13.912, 1.193], 5e-4);
}

#[test]
#[ignore = "needs LAGWISE_DATA"]
fn a_linear_model_beats_seasonal_naive_on_quarterly_tourism() {
    let mase = |model| metric(&scores("aus_tourism", "4", model), "mase");
    assert!(mase("--model linear") < mase("--model seasonal-naive"));
}
