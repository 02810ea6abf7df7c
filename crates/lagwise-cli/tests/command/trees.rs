//! `trees fit` and `trees predict`.

use super::*;

const STUMP: &str = "--trees 1 --leaves 2 --learning-rate 1 --min-leaf 1";

fn predictions(training: &str, options: &str, new: &str) -> Vec<f64> {
    let folder = Folder::new(training).with("new.csv", new);
    folder.run(&format!("trees fit data.csv --target y --output saved {options}"));
    let predictions = folder.run("trees predict saved new.csv");
    assert_eq!(header(&predictions), "prediction");
    numbers(&predictions, "prediction")
}

#[test]
fn stumps_match_worked_examples() {
    let previous = "x,y\n10,11\n11,13\n13,12\n12,14\n14,16\n16,15\n15,17\n";
    assert_near(&predictions(previous, STUMP, "x\n13.4\n13.6\n"), &[12.5, 16.0], 1e-6);
    let no_gaps = "x,y\n1,0\n2,9\n3,9\n4,9\n5,9\n";
    assert_near(&predictions(no_gaps, STUMP, "x\nNaN\n1\n"), &[9.0, 0.0], 1e-6);
    let infinite = "x,y\n-3,2\n7,2\ninf,2\nNaN,8\n";
    assert_near(&predictions(infinite, STUMP, "x,other\ninf,1\n,\nNA,1\n"), &[2.0, 8.0, 8.0], 1e-6);
}

#[test]
fn weights_count_as_repeats_and_are_no_input() {
    assert_eq!(
        predictions("x,y,w\n1,10,1\n1,20,1\n1,30,5\n", "--loss l1 --weight w", "x\n1\n"),
        [30.0]
    );
}

#[test]
fn categories_are_matched_by_spelling_and_unseen_ones_are_missing() {
    let training =
        |[low, high]: [&str; 2]| format!("c,y\n{}", format!("{low},1\n{high},9\n,9\n").repeat(20));
    let found = predictions(&training(["b", "a"]), STUMP, "y,c\n0,new\n0,b\n0,\n");
    assert_near(&found, &[9.0, 1.0, 9.0], 1e-6);
    let options = format!("{STUMP} --categorical c");
    assert_near(
        &predictions(&training(["-1.0", "4.0"]), &options, "c\n-1\n-2\n"),
        &[1.0, 9.0],
        1e-6,
    );
}

#[test]
fn every_kind_and_loss_fits_a_step_with_columns_in_any_order() {
    let rows: String =
        (0..120).map(|x| format!("{x},{},{}\n", x % 7, if x < 60 { 2 } else { 6 })).collect();
    let losses = ["l2", "l1", "huber", "quantile:0.5", "poisson", "tweedie:1.2"];
    let losses = losses.map(|loss| format!("--loss {loss}"));
    let kinds = ["--kind extra-trees --max-features 2", "--kind forest --loss l1"];
    for options in losses.iter().map(String::as_str).chain(kinds) {
        let found = predictions(&format!("x,noise,y\n{rows}"), options, "noise,x\n3,10\n3,110\n");
        assert_near(&found, &[2.0, 6.0], 0.1);
    }
}

#[test]
fn tweedie_with_power_1_is_poisson() {
    let rows: String = (0..80).map(|x| format!("{x},{}\n", x * x % 5)).collect();
    let run =
        |loss: &str| predictions(&format!("x,y\n{rows}"), &format!("--loss {loss}"), "x\n3\n50\n");
    assert_eq!(run("tweedie:1"), run("poisson"));
}

#[test]
fn one_row_is_enough_and_dates_are_ordered() {
    assert_eq!(predictions("x,y\n1,5\n", "", "x\n2\n"), [5.0]);
    let dated = "day,y\n2024-01-01,1\n2024-01-02,1\n2024-03-01,7\n";
    assert_near(&predictions(dated, STUMP, "day\n2023-05-05\n2025-01-01\n"), &[1.0, 7.0], 1e-6);
}

#[test]
fn bad_tables_and_settings_name_their_cause() {
    let good = "x,y\n1,2\n2,-3\n";
    for (data, options, parts) in [
        ("x,y\n", "", ["data.csv", "no row"]),
        ("x,y\n1,2\n2,\n", "", ["line 3", "missing"]),
        ("x,y\n1,2\n2,3\n3,4\n4x,5\n", "", ["line 5", "4x"]),
        ("y\n1\n", "", ["no column", "target"]),
        (good, "--loss poisson", ["line 3", "-3"]),
        (good, "--loss l3", ["l3", "tweedie"]),
        (good, "--weight y2", ["y2", "data.csv"]),
        (good, "--max-features 2", ["max-features", "up to 1"]),
        (good, "--kind forest --learning-rate 0.1", ["forest", "learning"]),
    ] {
        Folder::new(data)
            .refuses(&format!("trees fit data.csv --target y --output saved {options}"), &parts);
    }
    let folder = Folder::new("price,y\n1,2\n").with("new.csv", "prise\n1\n");
    folder.run("trees fit data.csv --target y --output saved");
    folder.refuses("trees predict saved new.csv", &["new.csv", "price", "did you mean"]);
}

#[test]
fn other_settings_come_from_a_file() {
    let folder = Folder::new("x,y\n1,5\n2,5\n")
        .with("few.toml", "row-fraction = 0.1")
        .with("bad.toml", "row-fraction = 2");
    folder.run("trees fit data.csv --target y --config few.toml --output saved");
    assert_eq!(folder.run("trees predict saved data.csv"), "prediction\n5\n5\n");
    folder.refuses(
        "trees fit data.csv --target y --config bad.toml --output saved",
        &["fraction", "2"],
    );
}
