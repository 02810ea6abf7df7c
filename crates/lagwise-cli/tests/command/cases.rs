//! Small files with known answers, each a kind of fault that forecasting tools have had.

use super::*;

fn timed(rows: &[&str]) -> Folder {
    let rows = rows.iter().zip(1..).map(|(time, value)| format!("{time},{value}\n"));
    Folder::new("time,y\n".to_owned() + &rows.collect::<String>())
}

const NEXT: &str = "forecast data.csv --horizon 1 --model naive";

#[test]
fn a_repeated_local_hour_is_two_points() {
    let times = ["00:00-04:00", "01:00-04:00", "01:00-05:00", "02:00-05:00"];
    let times = times.map(|time| format!("2024-11-03T{time}"));
    let forecast = timed(&times.each_ref().map(String::as_str)).run(NEXT);
    assert_eq!(forecast, "id,time,forecast\ny,2024-11-03T03:00:00-05:00,4\n");
}

#[test]
fn local_midnights_are_daily_only_in_their_zone() {
    let folder = timed(&["2024-03-09T05:00Z", "2024-03-10T05:00Z", "2024-03-11T04:00Z"]);
    let forecast = folder.run(&format!("{NEXT} --zone America/New_York"));
    assert_eq!(cells(&forecast, "time"), ["2024-03-12T00:00:00-04:00"]);
    folder.refuses(NEXT, &["23"]);
}

#[test]
fn business_days_skip_weekends() {
    let days = (0..26).filter(|day| day % 7 < 5 && *day != 14);
    let days: Vec<String> = days.map(|day| (date(2024, 1, 1) + day.days()).to_string()).collect();
    let (forecast, messages) =
        timed(&days.iter().map(String::as_str).collect::<Vec<_>>()).exits(0, NEXT);
    assert_eq!(cells(&forecast, "time"), ["2024-01-29"]);
    assert!(messages.contains("business") && messages.contains("1 without a row"), "{messages}");
}

#[test]
fn last_business_days_are_month_ends() {
    let days = ["2024-01-31", "2024-02-29", "2024-03-29", "2024-04-30", "2024-05-31", "2024-06-28"];
    assert_eq!(cells(&timed(&days).run(NEXT), "time"), ["2024-07-31"]);
}

#[test]
fn a_duplicate_names_its_id_its_time_and_both_lines() {
    let folder = Folder::new("id,time,y\na,1,10\na,2,20\nb,1,5\na,2,21\n");
    folder.refuses(NEXT, &["data.csv", "\"a\"", "time 2", "line 3", "line 5"]);
}

#[test]
fn a_mistyped_year_names_its_line() {
    let folder = timed(&["2024-01-03", "2024-01-04", "2204-01-05", "2024-01-06", "2024-01-07"]);
    folder.refuses(NEXT, &["line 4", "2204"]);
}

#[test]
fn the_whole_column_decides_the_order_of_a_date() {
    let days: Vec<String> = (3..=13).map(|day| format!("{day:02}/04/2024")).collect();
    let forecast = timed(&days.iter().map(String::as_str).collect::<Vec<_>>()).run(NEXT);
    assert_eq!(cells(&forecast, "time"), ["2024-04-14"]);
    timed(&["03/04/2024", "04/04/2024", "05/04/2024"])
        .refuses(NEXT, &["ambiguous", "--date-order"]);
}

#[test]
fn a_known_flag_is_used_under_every_strategy() {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(3);
    let flags = (1..=60).map(|time| (time, random.random_range(0..2)));
    let rows: String =
        flags.map(|(time, flag)| format!("{time},{},{flag}\n", 10 + 5 * flag)).collect();
    let folder = Folder::new(format!("time,y,p\n{rows}"))
        .with("future.csv", "time,p\n61,0\n62,1\n63,0\n")
        .with("short.csv", format!("time,y,p\n{rows}61,,0\n"));
    for strategy in ["recursive", "direct", "pooled", "multi-output", "dirrec"] {
        let options = format!("--known p --model linear --strategy {strategy}");
        let forecast = folder.run(&format!("forecast data.csv --future future.csv {options}"));
        assert_near(&numbers(&forecast, "forecast"), &[10.0, 15.0, 10.0], 0.05);
        folder.refuses(
            &format!("forecast short.csv --horizon 2 {options}"),
            &["\"y\"", "62", "\"p\""],
        );
    }
}

#[test]
fn an_observed_covariate_is_never_read_after_the_origin() {
    let value = |time: u32| time * time % 11;
    let rows: String = (1..=40).map(|time| format!("{time},{0},{0}\n", value(time))).collect();
    let file = |later: u32| format!("time,y,copy\n{rows}41,,{later}\n42,,{later}\n");
    let folder = Folder::new(file(0)).with("other.csv", file(900));
    for strategy in ["recursive", "direct", "pooled", "multi-output", "dirrec"] {
        let options = format!("--horizon 2 --observed copy --model linear --strategy {strategy}");
        let run = |file: &str| folder.run(&format!("forecast {file} {options}"));
        assert_eq!(run("data.csv"), run("other.csv"), "{strategy}");
    }
}

#[test]
fn transforms_are_undone() {
    let logged = Folder::new(series([50; 6])).with("log.toml", "transforms = ['log']");
    assert_near(
        &numbers(&logged.run(&format!("{NEXT} --config log.toml")), "forecast"),
        &[50.0],
        1e-9,
    );
}

#[test]
fn seasonal_naive_with_no_whole_season_falls_back_and_says_so() {
    let line = "forecast data.csv --horizon 2 --model seasonal-naive --season 4";
    let (forecast, messages) = Folder::new(series([5, 6, 7])).exits(0, line);
    assert_eq!(numbers(&forecast, "forecast"), [7.0, 7.0]);
    assert!(messages.contains("note: series \"y\""), "{messages}");
}

#[test]
fn zeros_give_zero_and_sparse_counts_something_finite() {
    let folder = Folder::new(series([0; 12]))
        .with("sparse.csv", series([0, 0, 4, 0, 0, 0, 1, 0, 0, 0, 2, 0]));
    for model in lagwise::workflow::ModelName::NAMES {
        let run =
            |file| folder.run(&format!("forecast {file} --horizon 2 --season 4 --model {model}"));
        assert_eq!(numbers(&run("data.csv"), "forecast"), [0.0, 0.0], "{model}");
        assert!(
            numbers(&run("sparse.csv"), "forecast").iter().all(|value| value.abs() < 10.0),
            "{model}"
        );
    }
}

#[test]
fn holt_winters_follows_its_worked_example() {
    let config = "
        model = 'holt-winters'
        [learner]
        trend = 'none'
        seasonality = 'additive'
        alpha = 0.5
        gamma = 0.5
        initial-level = 10
        initial-seasons = [-1, 1]";
    let folder = Folder::new(series([9, 15])).with("fixed.toml", config);
    let forecast = folder.run("forecast data.csv --horizon 4 --season 2 --config fixed.toml");
    assert_near(&numbers(&forecast, "forecast"), &[11.0, 15.0, 11.0, 15.0], 1e-9);
}

#[test]
fn drift_goes_below_zero_but_the_default_does_not() {
    let folder = Folder::new(series([9, 6, 3]));
    assert_eq!(
        numbers(&folder.run("forecast data.csv --horizon 2 --model drift"), "forecast"),
        [0.0, -3.0]
    );
    let forecast = folder.run("forecast data.csv --horizon 2 --quantiles 0.1");
    assert!(
        ["forecast", "q0.1"]
            .iter()
            .flat_map(|name| numbers(&forecast, name))
            .all(|value| value >= 0.0)
    );
}

#[test]
fn the_floor_at_zero_can_be_lifted() {
    let folder = Folder::new(series((1..=30).rev()));
    let run =
        |option| folder.run(&format!("forecast data.csv --horizon 3 --model linear {option}"));
    assert_near(&numbers(&run(""), "forecast"), &[0.0; 3], 1e-6);
    assert_near(&numbers(&run("--allow-negative"), "forecast"), &[0.0, -1.0, -2.0], 1e-6);
}
