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

/// Forty rows of each label, in the order of `x`.
fn labelled(labels: &[&str]) -> String {
    let rows = (0..40 * labels.len()).map(|x| format!("{x},{}\n", labels[x / 40]));
    format!("x,y\n{}", rows.collect::<String>())
}

#[test]
fn a_classifier_writes_the_label_and_then_the_sorted_probabilities() {
    for (labels, loss, columns) in [
        (&["yes", "no"][..], "logistic", "probability_no,probability_yes"),
        (&["10", "9.0", "-1"], "softmax", "probability_-1,probability_9,probability_10"),
        (&["b", "007", "a"], "softmax", "probability_007,probability_a,probability_b"),
    ] {
        for kind in ["gbm", "extra-trees", "forest"] {
            let folder = Folder::new(labelled(labels)).with("new.csv", "x\n5\n");
            folder.run(&format!(
                "trees fit data.csv --target y --loss {loss} --kind {kind} -o saved"
            ));
            let found = folder.run("trees predict saved new.csv");
            assert_eq!(header(&found), format!("prediction,{columns}"));
            assert!(found.contains(&format!("\n{},", labels[0])), "{found}");
            assert_near(&numbers(&found, &format!("probability_{}", labels[0])), &[1.0], 0.01);
            let scores = folder.run("trees score saved data.csv --target y");
            assert_eq!(header(&scores), "log_loss,auc,accuracy");
            assert_eq!(numbers(&scores, "auc"), [1.0]);
        }
    }
}

#[test]
fn class_weights_move_the_prior_and_shap_gives_its_log_odds() {
    let folder = Folder::new("x,y\n1,a\n1,a\n1,a\n1,b\n").with("new.csv", "x\n1\n");
    for (option, odds) in
        [("", 1.0 / 3.0), ("--class-weight balanced", 1.0), ("--class-weight b=9", 3.0_f64)]
    {
        folder.run(&format!("trees fit data.csv --target y --loss logistic -o saved {option}"));
        let found = folder.run("trees predict saved new.csv");
        assert_near(&numbers(&found, "probability_b"), &[odds / (1.0 + odds)], 1e-6);
        let shap = folder.run("trees predict saved new.csv --shap - --output other.csv");
        assert_eq!(header(&shap), "shap_x,expected");
        assert_near(&numbers(&shap, "expected"), &[odds.ln()], 1e-6);
    }
}

#[test]
fn a_validation_table_stops_the_fit() {
    let folder = Folder::new(labelled(&["a", "b"])).with("opposite.csv", labelled(&["b", "a"]));
    folder.run("trees fit data.csv --target y --loss logistic --validation opposite.csv -o saved");
    let scores = folder.run("trees score saved data.csv --target y");
    assert_near(&numbers(&scores, "log_loss"), &[2.0_f64.ln()], 1e-6);
}

#[test]
fn trees_are_added_to_a_model_and_its_first_can_be_used_alone() {
    let rows = |rows: &str| format!("c,y\n{}", rows.repeat(20));
    let folder = Folder::new(rows("m,1\nn,9\nn,9\n"))
        .with("later.csv", rows("a,20\nm,1\nn,9\n"))
        .with("new.csv", "c\na\nm\nn\n");
    folder.run(&format!("trees fit data.csv --target y -o saved {STUMP}"));
    folder.run(&format!("trees fit later.csv --target y --from saved -o longer {STUMP}"));
    let predict = |options| {
        numbers(&folder.run(&format!("trees predict longer new.csv {options}")), "prediction")
    };
    assert_near(&predict(""), &[20.0, 1.0, 9.0], 1e-6);
    assert_near(&predict("--first 1"), &[9.0, 1.0, 9.0], 1e-6);
}

#[test]
fn a_column_is_made_monotone_by_its_name() {
    let training = "skip,z,x,y\n0,0,1,0\n0,0,2,9\n0,0,3,3\n";
    let options = "--trees 1 --learning-rate 1 --min-leaf 1 --ignore skip --increasing x";
    assert_near(&predictions(training, options, "z,x\n0,1\n0,2\n0,3\n"), &[0.0, 6.0, 6.0], 1e-6);
}

#[test]
fn an_export_has_the_names_and_categories_and_refuses_dates() {
    let folder = Folder::new(format!(
        "unit price,shop,zip,y\n{}",
        "1,é,40,1\n1,b,7,1\n1,b,40,9\n".repeat(9)
    ))
    .with("dated.csv", "day,y\n2024-01-01,1\n2024-03-01,7\n");
    folder.run("trees fit data.csv --target y --categorical zip --min-leaf 1 -o saved");
    let text = folder.run("trees export saved --format lightgbm");
    for line in [
        "feature_names=unit_price shop zip",
        "feature_infos=[-inf:inf] -1:0:1 -1:40:7",
        r#"pandas_categorical:[["b", "\u00e9"]]"#,
    ] {
        assert!(text.lines().any(|found| found == line), "{line}");
    }
    folder.run(&format!("trees fit dated.csv --target y -o dated {STUMP}"));
    folder.refuses("trees export dated --format lightgbm", &["dates", "day"]);
}

#[test]
fn bad_classes_and_options_name_their_cause() {
    let folder = Folder::new("x,c,y\n1,u,a\n2,v,b\n3,u,c\n")
        .with("unseen.csv", "x,c,y\n1,u,a\n1,u,d\n")
        .with("gap.csv", "x,c,y\n1,u,a\n,u,b\n1,u,\n")
        .with("one.csv", "x,y\n1,a\n");
    for (options, parts) in [
        ("data.csv --target y --loss logistic", ["softmax", "3 classes"]),
        ("gap.csv --target y --loss softmax", ["line 4", "missing"]),
        ("one.csv --target y --loss softmax", ["classes", "is 1"]),
        (
            "data.csv --target y --loss softmax --validation unseen.csv",
            ["unseen.csv, line 3", "\"d\""],
        ),
        ("data.csv --target x --validation gap.csv", ["gap.csv, line 3", "missing"]),
        ("data.csv --target y --loss softmax --class-weight e=2", ["weight", "is e"]),
        ("data.csv --target x --class-weight balanced", ["class weights", "logistic"]),
        ("data.csv --target x --increasing c", ["increasing", "numbers"]),
        ("data.csv --target x --kind forest --validation data.csv", ["gbm", "validation"]),
        ("data.csv --target x --trees 4000000000", ["trees", "1000000"]),
    ] {
        folder.refuses(&format!("trees fit {options} -o saved"), &parts);
    }
}
