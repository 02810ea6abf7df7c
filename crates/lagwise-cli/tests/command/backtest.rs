//! `backtest` and `score`.

use super::*;

/// The header and the rows of one model.
fn rows_of(table: &str, model: &str) -> String {
    let is_kept = |line: &&str| ["model", model].contains(&line.split(',').next().unwrap());
    table.lines().filter(is_kept).map(|line| format!("{line}\n")).collect()
}

#[test]
fn every_row_is_written_whatever_the_order_of_the_input() {
    let folder = Folder::new("id,time,y\na,3,30\nb,1,5\na,1,10\nb,2,6\na,2,20\nb,3,7\n");
    folder.run("backtest data.csv --horizon 1 --model naive --forecasts rows.csv");
    let expected = "model,id,origin,time,forecast,actual\nnaive,a,2,3,20,30\nnaive,b,2,3,6,7\n";
    assert_eq!(rows_of(&folder.read("rows.csv"), "naive"), expected);
}

#[test]
fn models_keep_their_names_beside_the_benchmarks() {
    let folder = Folder::new(shops(60));
    let line = "backtest data.csv --horizon 3 --model ar1,linear --strategy recursive --windows 2 --step 5 --quantiles 0.1,0.9";
    let table = folder.run(&format!("{line} --forecasts rows.csv --report report.html"));
    let models = ["ar1", "linear", "naive", "seasonal-naive"];
    let first_words = table.lines().skip(1).take(4).map(|line| line.split(' ').next().unwrap());
    assert_eq!(first_words.collect::<Vec<_>>(), models);
    assert!(folder.read("report.html").contains("ar1"));

    let rows = rows_of(&folder.read("rows.csv"), "linear");
    assert_eq!(header(&rows), "model,id,origin,time,forecast,actual,q0.1,q0.9");
    assert_eq!(cells(&rows, "origin"), [["2024-02-21"; 9], ["2024-02-26"; 9]].concat());

    folder.run(&format!("{line} --output scores.csv"));
    let scores = folder.read("scores.csv");
    assert_eq!(cells(&scores, "model"), models);
    let errors = numbers(&rows, "forecast").into_iter().zip(numbers(&rows, "actual"));
    let mae = errors.map(|(forecast, actual)| (forecast - actual).abs()).sum::<f64>() / 18.0;
    assert_near(&numbers(&scores, "mae")[1..2], &[mae], 1e-9);
}

#[test]
fn a_fold_equals_a_forecast_from_the_rows_before_it() {
    let data = shops(60);
    let earlier = data.lines().filter(|line| !line.contains("02-28") && !line.contains("02-29"));
    let folder = Folder::new(&data).with("earlier.csv", earlier.collect::<Vec<_>>().join("\n"));
    folder.run("backtest data.csv --horizon 2 --model gbm --windows 1 --forecasts rows.csv");
    let by_hand = folder.run("forecast earlier.csv --horizon 2 --model gbm");
    assert_eq!(
        cells(&rows_of(&folder.read("rows.csv"), "gbm"), "forecast"),
        cells(&by_hand, "forecast")
    );
}

#[test]
fn origins_are_shared_or_counted_back_from_each_end() {
    let folder = Folder::new("id,time,y\na,1,1\na,2,2\na,3,4\nb,1,1\nb,2,3\nb,3,4\nb,4,8\n");
    for (choice, origins) in [("from-end", ["1", "1", "2", "2"].as_slice()), ("shared", &["2"; 3])]
    {
        let line = "backtest data.csv --horizon 2 --model naive --forecasts rows.csv --origins";
        folder.run(&format!("{line} {choice}"));
        assert_eq!(cells(&rows_of(&folder.read("rows.csv"), "naive"), "origin"), origins);
    }
}

#[test]
fn a_configured_benchmark_does_not_stand_in_for_the_plain_one() {
    let folder =
        Folder::new(series(1..=10)).with("change.toml", "transforms = [{ difference = 1 }]");
    folder.run(
        "backtest data.csv --horizon 1 --model naive --config change.toml --output scores.csv",
    );
    let scores = folder.read("scores.csv");
    assert_eq!(cells(&scores, "model"), ["configured-naive", "naive", "seasonal-naive"]);
    assert_eq!(numbers(&scores, "mae"), [0.0, 1.0, 1.0]);
}

#[test]
fn a_backtest_longer_than_the_history_is_refused() {
    let folder = Folder::new(series(1..=10));
    folder.refuses("backtest data.csv --horizon 4 --windows 3", &["does not fit", "12", "10"]);
}

const SCORE: &str = "score forecast.csv --actual actual.csv --history data.csv";

#[test]
fn a_constant_history_is_counted_as_undefined() {
    let scores = Folder::new("id,time,y\na,1,4\na,2,4\na,3,4\nb,1,1\nb,2,3\n")
        .with("actual.csv", "id,time,y\na,4,5\nb,3,4\n")
        .with("forecast.csv", "id,time,forecast\na,4,4\nb,3,3\n")
        .run(SCORE);
    let words: Vec<&str> = scores.lines().nth(1).unwrap().split_whitespace().collect();
    assert_eq!(words, ["mase", "0.500000", "1"]);
}

#[test]
fn scores_match_a_worked_example() {
    let scores = Folder::new(series([1, 5, 3, 9]))
        .with("actual.csv", "time,y\n5,0\n6,10\n")
        .with("forecast.csv", "id,time,forecast,q0.1,q0.9\ny,5,0,0,2\ny,6,30,20,40\n")
        .run(&format!("{SCORE} --season 2"));
    // The changes over a season are 2 and 4, and the pinball losses 0, 0.2, 9 and 3.
    let expected = [10.0 / 3.0, 20f64.sqrt(), 100.0, 2.0 * 12.2 / 4.0 / 3.0, 0.5];
    let found =
        ["mase", "rmsse", "smape", "scaled_pinball", "coverage_80"].map(|key| metric(&scores, key));
    assert_near(&found, &expected, 1e-6);
}

#[test]
fn rows_on_one_side_only_are_reported() {
    let folder = Folder::new(series([1, 2]))
        .with("actual.csv", "time,y\n1,1\n2,2\n3,3\n4,4\n")
        .with("forecast.csv", "id,time,forecast\ny,3,3\n");
    assert!(folder.exits(0, SCORE).1.contains("0 have no actual value, and 1 no forecast"));
    folder.with("forecast.csv", "id,time,forecast\nz,3,3\n").refuses(SCORE, &["\"z\""]);
}

#[test]
fn a_role_is_inferred_from_the_rows_up_to_the_origin() {
    let table = |steps: usize, change: usize| {
        let mut table = "id,time,y,size\n".to_owned();
        for (shop, time) in (1..=6).flat_map(|shop| (1..=steps).map(move |time| (shop, time))) {
            let sales = 20 + time * time * shop % 11 + time % 2 * shop * 3;
            writeln!(table, "s{shop},{time},{sales},{}", shop + usize::from(time > change))
                .unwrap();
        }
        table
    };
    let folder = Folder::new(table(60, 57)).with("early.csv", table(55, 57));
    let options = "--horizon 5 --model gbm";
    folder.run(&format!("backtest data.csv {options} --windows 1 --forecasts fold.csv"));
    let by_hand = folder.run(&format!("forecast early.csv {options}"));
    assert_eq!(cells(&folder.read("fold.csv"), "forecast")[..30], cells(&by_hand, "forecast"));
    // A model that is kept while the column begins to vary still finds the role that it knows.
    let folder = Folder::new(table(60, 52));
    folder.run(&format!("backtest data.csv {options} --windows 2 --refit-every 2"));
}
