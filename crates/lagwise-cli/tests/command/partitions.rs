//! `--memory` gives the bytes of a run in memory.

use std::fmt::Write;
use std::process::Stdio;

use lagwise::io::{Input, Reader};
use lagwise::jiff::ToSpan;
use lagwise::jiff::civil::date;
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};

use crate::{Folder, numbers};

const DAYS: i64 = 150;

/// Shuffled rows of shops that start and end apart, with gaps, spikes, a fair, a plan and a new shop.
/// Only one shop shows that the rain varies.
fn rows(days: std::ops::Range<i64>) -> Vec<String> {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(2);
    let mut rows = Vec::new();
    for shop in 0..24 {
        let (first, end) =
            (if shop == 23 { DAYS } else { 3 * shop }, DAYS - 9 * i64::from(shop % 7 == 2));
        for day in days.clone().filter(|&day| day >= first && (day > 130 || (day + shop) % 53 != 7))
        {
            let (price, is_fair) = (random.random_range(10..30), (day + shop % 2) % 19 == 0);
            let level = 90 + 7 * shop + 5 * (day % 7) - price + 80 * i64::from(is_fair);
            let sold =
                level + random.random_range(0..9) + 400 * i64::from(shop % 5 == 0 && day == 100);
            let rain = if shop == 4 { day % 5 } else { 0 };
            let past = if day < end { format!("{sold},{rain}") } else { ",".into() };
            let (time, kind) = (
                date(2024, 8, 1) + day.days(),
                if is_fair { ["fair", "market"][shop as usize % 2] } else { "plain" },
            );
            rows.push(format!(
                "shop{shop},{time},{},{price},{kind},{past}\n",
                ["north", "south", "west"][shop as usize % 3]
            ));
        }
    }
    rows.shuffle(&mut random);
    rows
}

fn table(rows: &[String]) -> String {
    "id,time,region,price,kind,y,rain\n".to_owned() + &rows.concat()
}

fn shops() -> Folder {
    Folder::new(table(&rows(0..DAYS + 5)))
}

#[track_caller]
fn in_partitions(folder: &Folder, line: &str, memory: &str) -> String {
    let (output, told) = folder.exits(0, &format!("{line} --memory {memory}"));
    assert!(told.contains("partitions: ") && !told.contains("partitions: 1\n"), "{told}");
    output
}

#[test]
fn every_kind_of_model_gives_the_same_forecast() {
    let folder = shops();
    for options in [
        "--quantiles 0.1,0.9 --holidays US --max 300 --decreasing price",
        "--point median --effort fast --cumulative --quantiles 0.9",
        "--model linear --gaps zero",
        "--model ets --cumulative --quantiles 0.1",
        "--model mstl --quantiles 0.1",
        "--model arima",
    ] {
        let line = format!("forecast data.csv --horizon 5 --known price,kind {options}");
        let whole = folder.run(&line);
        assert!(
            whole.contains("shop23,") && in_partitions(&folder, &line, "100kB") == whole,
            "{line}"
        );
    }
}

#[test]
fn future_rows_and_a_folder_of_parts() {
    let history = rows(0..DAYS);
    let plan: Vec<String> = rows(DAYS..DAYS + 6)
        .into_iter()
        .filter(|row| {
            !row.starts_with("shop1") && (!row.contains("2025-01-03") || row.starts_with("shop7"))
        })
        .collect();
    let folder = Folder::new(table(&history)).with("plan.csv", table(&plan));
    std::fs::create_dir(folder.path("parts")).unwrap();
    for (number, part) in history.chunks(400).enumerate() {
        let frame = Reader::default().read_frame(Input::bytes("part", table(part))).unwrap();
        frame.write(folder.path(&format!("parts/{number}.parquet"))).unwrap();
    }
    let options = "--future plan.csv --known price,kind --model gbm --quantiles 0.2";
    let whole = folder.run(&format!("forecast data.csv {options}"));
    assert!(whole.contains("shop23,") && !whole.contains("shop1,"));
    for data in ["data.csv", "parts"] {
        assert!(
            in_partitions(&folder, &format!("forecast {data} {options}"), "200kB") == whole,
            "{data}"
        );
    }
}

#[test]
fn a_backtest_has_the_origins_and_scores_of_the_whole() {
    let folder = shops();
    for options in [
        "--model gbm,theta --gap 1 --sliding 90 --refit-every 2",
        "--model ets --cumulative --quantiles 0.1,0.9 --step 50 --windows 3",
    ] {
        let line = format!(
            "backtest data.csv --horizon 4 --known price,kind {options} -o scores.csv --forecasts rows.csv"
        );
        let results = || {
            let mut rows: Vec<String> = folder.read("rows.csv").lines().map(Into::into).collect();
            rows.sort();
            (
                rows,
                ["mase", "rmse"].map(|metric| numbers(&folder.read("scores.csv"), metric)).concat(),
            )
        };
        folder.run(&line);
        let (rows, scores) = results();
        in_partitions(&folder, &line, "100kB");
        assert!(results().0 == rows, "{line}");
        crate::assert_near(&results().1, &scores, 1e-9);
    }
    let table = in_partitions(
        &folder,
        "backtest data.csv --horizon 4 --known price,kind --model drift",
        "100kB",
    );
    assert!(table.contains("seasonal-naive") && table.contains("3 folds of 4 steps"), "{table}");
}

/// More series than the sample, in more text than one chunk, with a word that turns up late among numbers.
#[test]
fn series_outside_the_sample_get_the_same_forecast() {
    let (mut random, mut table) =
        (Xoshiro256PlusPlus::seed_from_u64(3), "id,time,y,code,remark\n".to_owned());
    for (time, id) in (0..20).flat_map(|time| (0..11_000).map(move |id| (time, id))) {
        let sold = 50 + id % 40 + 9 * (time % 4) + random.random_range(0..5);
        let code = if (time, id) == (19, 10_999) { "late".into() } else { (id % 3).to_string() };
        writeln!(
            table,
            "{id},{time},{sold},{},\"a remark\nof two lines\"",
            if id == 10_999 && time < 19 { "" } else { &code }
        )
        .unwrap();
    }
    let folder = Folder::new(table);
    let line = "forecast data.csv --horizon 2 --quantiles 0.9 --effort fast --ignore remark --static code --threads 1";
    assert!(in_partitions(&folder, line, "10MB") == folder.run(line));
    let repeated = folder.read("data.csv") + "5000,7,1,2,\n";
    folder
        .with("data.csv", repeated)
        .refuses(&format!("{line} --memory 10MB"), &["line 440002", "on line 164002"]);
}

#[test]
fn a_failure_leaves_the_earlier_output_and_no_file() {
    let lacking: Vec<String> =
        rows(0..DAYS + 5).into_iter().filter(|row| !row.starts_with("shop22,2025-01-02")).collect();
    let folder = Folder::new(table(&lacking)).with("out.csv", "earlier");
    let line = "forecast - --horizon 5 --known price,kind --model arima --memory 100kB -o out.csv";
    let run = |spills: &str| {
        let data = std::fs::File::open(folder.path("data.csv")).unwrap();
        let output = folder
            .command(line)
            .env("TMPDIR", folder.path(spills))
            .stdin(Stdio::from(data))
            .output()
            .unwrap();
        assert_eq!(output.status.code(), Some(2));
        String::from_utf8(output.stderr).unwrap()
    };
    assert!(run(".").contains("series \"shop22\" has no value of the known covariate"));
    assert!(run("absent").contains("absent: a spill file failed"));
    assert_eq!(folder.read("out.csv"), "earlier");
    assert_eq!(std::fs::read_dir(folder.path(".")).unwrap().count(), 2);
}

#[test]
fn what_needs_the_whole_table_is_refused() {
    let folder = shops()
        .with("tree.csv", "id,parent\nshop0,all\n")
        .with("own.toml", "model = 'gbm'\nscope = 'series'");
    for (options, cause) in [
        ("1GB --hierarchy tree.csv", "needs all series at once"),
        ("1GB --config own.toml", "needs all series at once"),
        ("1GB --wide", "no --wide"),
        ("1GB --parts parts.csv", "--parts"),
        ("2", "such as 500MB"),
    ] {
        folder.refuses(&format!("forecast data.csv --horizon 2 --memory {options}"), &[cause]);
    }
}
