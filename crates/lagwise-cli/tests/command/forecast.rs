//! `forecast`, and what all subcommands share.

use std::fs::File;

use lagwise::workflow::ModelName;
use rand::seq::SliceRandom;

use super::*;

#[test]
fn every_model_writes_the_same_columns_with_ordered_quantiles() {
    let folder = Folder::new(shops(42).replace("id,time,y", "unique_id,ds,y"));
    for model in ModelName::NAMES {
        let line = format!("forecast data.csv --horizon 2 --quantiles 0.9,0.1 --model {model}");
        let forecast = folder.run(&line);
        assert_eq!(header(&forecast), "id,time,forecast,q0.1,q0.9");
        assert_eq!(cells(&forecast, "id"), ["a", "a", "b", "b", "c", "c"]);
        assert_eq!(cells(&forecast, "time")[..2], ["2024-02-12", "2024-02-13"]);
        let bounds = numbers(&forecast, "q0.1").into_iter().zip(numbers(&forecast, "q0.9"));
        assert!(bounds.into_iter().all(|(low, high)| low < high), "{model}\n{forecast}");
    }
}

#[test]
fn defaults_are_auto_pooled_trees_and_a_direct_linear_model() {
    let folder = Folder::new(shops(42));
    let run = |options: &str| folder.run(&format!("forecast data.csv --horizon 2 {options}"));
    assert_eq!(run(""), run("--model auto --effort normal --point mean --season 7 --seed 0"));
    assert_eq!(run("--model gbm"), run("--model gbm --strategy pooled"));
    assert_eq!(run("--model linear"), run("--model linear --strategy direct"));
    assert_ne!(run("--model linear"), run("--model linear --strategy recursive"));
    assert_ne!(run("--model linear"), run("--model linear --point median"));
    assert_ne!(run("--model extra-trees"), run("--model extra-trees --seed 1"));
}

#[test]
fn threads_and_row_order_change_no_byte() {
    let data = shops(60);
    let mut lines: Vec<&str> = data.lines().collect();
    lines[1..].shuffle(&mut Xoshiro256PlusPlus::seed_from_u64(2));
    let folder = Folder::new(&data).with("shuffled.csv", lines.join("\n"));
    for job in ["forecast --model gbm", "forecast --quantiles 0.1,0.9", "backtest --model linear"] {
        let run = |rest: &str| folder.run(&format!("{job} --horizon 3 {rest}"));
        let first = run("data.csv --threads 1");
        assert_eq!(first, run("data.csv --threads 2"), "{job}");
        assert_eq!(first, run("shuffled.csv --threads 5"), "{job}");
    }
}

#[test]
fn ids_come_back_as_spelled_and_numbers_in_their_shortest_form() {
    let folder =
        Folder::new("id,time,y\n007,1,0.10\n7,1,3.0\nNA,1,1e-7\n\"a,b\",1,0.30000000000000004\n");
    let forecast = folder.run("forecast data.csv --horizon 1 --model naive");
    let rows = ["7,2,3", "007,2,0.1", "NA,2,1e-7", "\"a,b\",2,0.30000000000000004"];
    assert_eq!(forecast.lines().skip(1).collect::<Vec<_>>(), rows);
}

#[test]
fn future_rows_are_forecast_exactly_and_their_target_is_never_read() {
    let folder = Folder::new("day,shop,sales\n1,a,1\n2,a,2\n1,b,10\n2,b,20\n")
        .with("own.csv", "shop,day,sales\nb,6,oops\na,3,99\n")
        .with("standard.csv", "id,time\nb,6\na,3\n");
    for future in ["own.csv", "standard.csv"] {
        let forecast = folder.run(&format!("forecast data.csv --model drift --future {future}"));
        assert_eq!(forecast, "id,time,forecast\na,3,3\nb,6,60\n");
    }
}

#[test]
fn a_column_with_future_values_needs_a_role() {
    let history = "time,y,price\n1,5,1\n2,6,2\n3,7,1\n";
    let folder = Folder::new(history)
        .with("future.csv", "time,price\n4,2\n")
        .with("both.csv", format!("{history}4,,2\n"));
    for source in ["data.csv --future future.csv", "both.csv --horizon 1"] {
        folder.refuses(&format!("forecast {source}"), &["price", "--known", "--observed"]);
        for role in ["known", "observed"] {
            let forecast = folder.run(&format!("forecast {source} --model naive --{role} price"));
            assert_eq!(forecast, "id,time,forecast\ny,4,7\n");
        }
    }
}

#[test]
fn standard_input_gzip_and_parquet_read_as_csv_does() {
    let folder = Folder::new(series([1.5, 2.0, 4.0, 3.0]));
    let options = "--horizon 2 --model drift";
    let expected = folder.run(&format!("forecast data.csv {options}"));
    let mut piped = folder.command(&format!("forecast - {options}"));
    piped.stdin(File::open(folder.path("data.csv")).unwrap());
    assert_eq!(piped.output().unwrap().stdout, expected.as_bytes());
    for file in ["first.csv.gz", "first.parquet"] {
        folder.run(&format!("forecast data.csv {options} --output {file}"));
        let next = folder.run(&format!("forecast {file} {options}"));
        assert_eq!(next, "id,time,forecast\ny,7,4.5\ny,8,5\n");
    }
}

#[test]
fn reading_options_reach_the_reader() {
    let cases: [(&[u8], &str, &str); 7] = [
        (b"id,time,y\ncaf\xe9,1,2\n", "--encoding windows-1252", "caf\u{e9},2,2"),
        (b"time;y\n1;1.250\n", "--decimal comma", "y,2,1250"),
        (b"time,y\n01/02/2024,1\n02/02/2024,2\n", "--date-order month-first", "y,2024-03-02,2"),
        (b"time,north,south\n1,2,3\n", "--wide", "north,2,2\nsouth,2,3"),
        (
            b"time,y\n2024-01-01 09:00,2\n2024-01-01 17:30,3\n",
            "--every day --aggregate sum",
            "y,2024-01-02,5",
        ),
        (b"id,time,y\na,1,2\nb,1,3\nb,2,4\n", "--gaps zero", "a,3,0\nb,3,4"),
        (b"s,i,t,u,v\nx,1,1,2,3\n", "--id s,i --time t --target v", "x/1,2,3"),
    ];
    for (data, options, rows) in cases {
        let line = format!("forecast data.csv --horizon 1 --model naive {options}");
        assert_eq!(
            Folder::new(data).run(&line),
            format!("id,time,forecast\n{rows}\n"),
            "{options}"
        );
    }
}

#[test]
fn events_let_a_model_foresee_a_holiday() {
    let is_holiday = |day: i64| [5, 18, 27, 44, 52, 71, 83, 91].contains(&day);
    let day_of = |day: i64| date(2024, 1, 1) + day.days();
    let sales =
        (0..90).map(|day| format!("{},{}\n", day_of(day), if is_holiday(day) { 30 } else { 10 }));
    let events =
        (0..99).filter(|&day| is_holiday(day)).map(|day| format!("fair,{}\n", day_of(day)));
    let folder = Folder::new("time,y\n".to_owned() + &sales.collect::<String>())
        .with("events.csv", "Holiday,Date\n".to_owned() + &events.collect::<String>());
    let forecast = folder.run("forecast data.csv --horizon 3 --model linear --events events.csv");
    assert_near(&numbers(&forecast, "forecast"), &[10.0, 30.0, 10.0], 4.0);
}

#[test]
fn a_configuration_file_describes_a_model_and_options_override_it() {
    let config = "
        model = 'gbm'
        strategy = 'recursive'
        features = [{ kind = 'lookback', steps = 1 }]
        transforms = [{ scale = 'none' }]
        [learner]
        trees = 1
        leaves = 2
        learning-rate = 1
        min_leaf = 1";
    let folder = Folder::new(series([10, 11, 13, 12, 14, 16, 15, 17])).with("stump.toml", config);
    let forecast = folder.run("forecast data.csv --horizon 3 --config stump.toml");
    assert_near(&numbers(&forecast, "forecast"), &[16.0; 3], 1e-6);
    assert_ne!(
        forecast,
        folder.run("forecast data.csv --horizon 3 --config stump.toml --strategy direct")
    );
}

#[test]
fn a_masked_period_is_written_with_plain_dates() {
    let config = "model = 'linear'\nmasks = [{ days = { from = 2024-01-10, to = 2024-01-10 } }]";
    let data = shops(40);
    let outage = |line: &str| match line.split_once("2024-01-10,") {
        Some((id, _)) => format!("{id}2024-01-10,0\n"),
        None => format!("{line}\n"),
    };
    let folder = Folder::new(&data)
        .with("outage.csv", data.lines().map(outage).collect::<String>())
        .with("mask.toml", config);
    let run = |file: &str| folder.run(&format!("forecast {file} --horizon 2 --config mask.toml"));
    assert_eq!(run("data.csv"), run("outage.csv"));
}

#[test]
fn standard_error_says_what_was_understood_and_ends_with_the_timings() {
    let (_, messages) =
        Folder::new(shops(20)).exits(0, "forecast data.csv --horizon 1 -m naive --timings");
    assert!(
        messages.contains("3 series, every day") && messages.contains("seasons: 7"),
        "{messages}"
    );
    let fields = messages.lines().last().unwrap().trim_matches(['{', '}']).split(", ");
    let key = |field: &str| {
        let (key, seconds) = field.split_once(": ").unwrap();
        assert!(seconds.parse::<f64>().unwrap() > 0.0);
        key.to_owned()
    };
    assert_eq!(fields.map(key).collect::<String>(), r#""read""fit""predict""write""#);
}

#[test]
fn many_fallbacks_make_one_line() {
    let rows: String = (0..500).map(|id| format!("s{id},1,5\ns{id},2,6\n")).collect();
    let line = "forecast data.csv --horizon 1 --model seasonal-naive --season 4";
    let (_, messages) = Folder::new(format!("id,time,y\n{rows}")).exits(0, line);
    let notes: Vec<&str> = messages.lines().filter(|line| line.starts_with("note:")).collect();
    assert!(notes.len() == 1 && notes[0].contains("496 more"), "{messages}");
}

#[test]
fn the_report_holds_the_forecast_and_a_backtest_with_ids_as_text() {
    let folder = Folder::new(shops(42).replace("a,", "<b>a,"));
    folder.run(
        "forecast data.csv --horizon 3 --model linear --quantiles 0.1,0.9 --report report.html",
    );
    let page = folder.read("report.html");
    assert!(
        ["<svg", "seasonal-naive", "&lt;b&gt;a", "every day"]
            .iter()
            .all(|part| page.contains(part))
    );
    assert!(!page.contains("<b>a"));
}

#[test]
fn help_has_an_example_for_each_subcommand_and_shells_get_completions() {
    let folder = Folder::new("");
    let subcommands =
        "forecast,backtest,fit,predict,score,features,audit,reconcile,trees fit,trees predict";
    for subcommand in subcommands.split(',') {
        let help = folder.run(&format!("{subcommand} --help"));
        let parts = [&format!("  lagwise {subcommand} "), "--threads", "--seed", "--timings"];
        assert!(parts.iter().all(|part| help.contains(part)), "{help}");
    }
    assert!(folder.run("completions bash").contains("--horizon"));
}

#[test]
fn a_linear_model_is_recursive_where_direct_would_be_costly() {
    let cycle = |time: i32| 50.0 + 20.0 * (f64::from(time) * std::f64::consts::TAU / 10.0).sin();
    let rows: String = (0..2100).map(|time| format!("{time},{}\n", cycle(time))).collect();
    let folder = Folder::new(format!("time,y\n{rows}"));
    let run = |option| {
        folder.run(&format!("forecast data.csv --horizon 500 --season 7 --model linear {option}"))
    };
    assert_eq!(run(""), run("--strategy recursive"));
}
