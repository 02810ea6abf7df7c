//! `fit` and `predict`.

use lagwise::workflow::ModelName;

use super::*;

#[test]
fn a_saved_model_predicts_what_forecast_does() {
    let folder = Folder::new(shops(42));
    for model in ModelName::NAMES {
        let options = format!("data.csv --horizon 2 --quantiles 0.2,0.8 --model {model}");
        folder.run(&format!("fit {options} --output saved"));
        assert_eq!(
            folder.run("predict saved"),
            folder.run(&format!("forecast {options}")),
            "{model}"
        );
    }
}

#[test]
fn newer_rows_are_read_as_the_first_were() {
    let folder =
        Folder::new("Tag;Menge;Lager\n13.01.2024;10;1\n14.01.2024;12;2\n15.01.2024;14,0;3\n")
            .with("newer.csv", "Tag;Lager;Menge\n16.01.2024;4;20,5\n")
            .with("future.csv", "Tag\n18.01.2024\n")
            .with("repeat.toml", "transforms = [{ difference = 1 }]");
    folder.run(
        "fit data.csv --target menge --horizon 1 --model naive --config repeat.toml --output saved",
    );
    let before = fs::read(folder.path("saved")).unwrap();
    assert_eq!(folder.run("predict saved --data newer.csv"), "id,time,forecast\ny,2024-01-17,27\n");
    let later = folder.run("predict saved --data newer.csv --future future.csv");
    assert_eq!(later, "id,time,forecast\ny,2024-01-18,33.5\n");
    assert_eq!(fs::read(folder.path("saved")).unwrap(), before);
}

#[test]
fn a_direct_model_gives_fewer_steps_but_not_more() {
    let folder = Folder::new(series((1..=40).map(|time| time * time % 17)));
    folder.run("fit data.csv --horizon 3 --model linear --output saved");
    assert!(folder.run("predict saved").starts_with(&folder.run("predict saved --horizon 2")));
    folder.refuses("predict saved --horizon 4", &["4 steps", "fitted for 3"]);
}

#[test]
fn a_damaged_or_wrong_file_is_refused() {
    let folder = Folder::new(series(1..=9));
    folder.run("fit data.csv --horizon 1 --model ets --output saved");
    folder.run("trees fit data.csv --target y --output trees");
    let bytes = fs::read(folder.path("saved")).unwrap();
    let changed = |at: usize| [&bytes[..at], &[bytes[at] ^ 1], &bytes[at + 1..]].concat();
    let folder =
        folder.with("cut", &bytes[..99]).with("altered", changed(99)).with("newer", changed(8));
    for (file, cause) in [
        ("cut", "truncated"),
        ("altered", "checksum"),
        ("newer", "version 3"),
        ("data.csv", "not a lagwise model"),
        ("trees", "trees predict"),
    ] {
        folder.refuses(&format!("predict {file}"), &[file, cause]);
    }
    folder.refuses("trees predict saved data.csv", &["holds a forecaster"]);
}

#[test]
fn future_values_of_a_column_fitted_as_observed_are_ignored() {
    let folder =
        Folder::new("time,y,rain\n1,4,0\n2,5,3\n3,6,1\n").with("future.csv", "time,rain\n4,2\n");
    folder.run("fit data.csv --horizon 1 --model naive --output saved");
    assert_eq!(folder.run("predict saved --future future.csv"), "id,time,forecast\ny,4,6\n");
}
