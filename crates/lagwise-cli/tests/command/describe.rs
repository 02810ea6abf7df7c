use crate::{Folder, numbers, series, shops};

#[test]
fn a_description_gives_the_same_bytes_as_the_options_that_it_was_made_with() {
    let folder = Folder::new(shops(70)).with("log.toml", "transforms = ['log']");
    let models = ["auto", "gbm", "linear", "extra-trees", "ets", "ar1", "arima", "mstl", "naive"];
    let others = [
        "--effort fast --point median --seed 3 --season 1",
        "--model gbm --config log.toml --allow-negative",
    ];
    for options in
        models.map(|model| format!("--model {model}")).into_iter().chain(others.map(String::from))
    {
        let options = format!("data.csv --horizon 3 --quantiles 0.1,0.9 {options}");
        folder.run(&format!("describe {options} --output all.toml"));
        let again = folder.run("forecast data.csv --horizon 3 --config all.toml");
        assert_eq!(again, folder.run(&format!("forecast {options}")), "{options}");
        assert_eq!(
            folder.run("describe data.csv --horizon 3 --config all.toml"),
            folder.read("all.toml")
        );
    }
}

#[test]
fn each_line_of_a_description_can_be_removed() {
    let folder = Folder::new(series((0..30).map(|time| 59 - 2 * time)));
    let all = folder.run("describe data.csv --horizon 2 --model linear");
    let without = |line: &str| {
        let rest: Vec<&str> = all.lines().filter(|other| *other != line).collect();
        std::fs::write(folder.path("less.toml"), rest.join("\n")).unwrap();
        numbers(&folder.run("forecast data.csv --horizon 2 --config less.toml"), "forecast")
    };
    for line in all
        .lines()
        .filter(|line| !line.ends_with('[') && *line != "]" && !line.starts_with("model"))
    {
        assert_eq!(without(line)[1] < -2.0, line.contains("floor"), "{line}");
    }
}

#[test]
fn members_and_stages_can_be_chosen() {
    let config = "stages = []\n[[members]]\nmodel = 'drift'\n";
    let folder = Folder::new(series([9, 6, 3]))
        .with("one.toml", config)
        .with("slip.toml", "stages = [{ kind = 'flor' }]");
    assert_eq!(
        numbers(&folder.run("forecast data.csv --horizon 2 --config one.toml"), "forecast"),
        [0.0, -3.0]
    );
    folder.refuses(
        "forecast data.csv --horizon 2 --config slip.toml",
        &["slip.toml", "`flor`", "`floor`"],
    );
}
