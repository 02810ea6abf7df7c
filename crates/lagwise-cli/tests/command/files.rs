//! Clocks and files as businesses have them.

use lagwise::jiff::civil::DateTime;

use crate::*;

/// A shop's hours from 08:00 to 17:00 on weekdays, with its weekday and hour as the value.
fn opening_hours(weeks: usize) -> Vec<(DateTime, f64)> {
    let hours = date(2024, 1, 8).at(0, 0, 0, 0).series(1.hour()).take(weeks * 168);
    let day = |time: &DateTime| time.weekday().to_monday_one_offset();
    let open = hours.filter(|time| day(time) <= 5 && (8..18).contains(&time.hour()));
    open.map(|time| (time, f64::from(10 * day(&time) + time.hour()))).collect()
}

fn table(rows: &[(DateTime, f64)]) -> String {
    rows.iter()
        .fold("time,y\n".to_owned(), |table, (time, value)| table + &format!("{time},{value}\n"))
}

#[test]
fn closed_times_get_no_forecast_also_from_a_saved_model() {
    let rows = opening_hours(8);
    let folder = Folder::new(table(&rows[..300])).with("newer.csv", table(&rows[300..350]));
    let (_, summary) = folder
        .exits(0, "fit data.csv --horizon 50 --model seasonal-naive --season 50 --output model");
    assert!(summary.contains("every hour of Mon-Fri 08:00-17:00"), "{summary}");
    assert!(summary.contains("no forecast; --every hour keeps them"), "{summary}");
    let forecast = folder.run("predict model --data newer.csv");
    let (times, values): (Vec<_>, Vec<_>) =
        rows[350..].iter().map(|row| (row.0.to_string(), row.1)).unzip();
    assert_eq!(cells(&forecast, "time"), times);
    assert_eq!(numbers(&forecast, "forecast"), values);
}

#[test]
fn a_shop_that_is_closed_when_others_are_open_gets_no_forecast_then() {
    let rows = shops(70);
    let is_open = |&(row, _): &(usize, &str)| !(1..=70).contains(&row) || row % 7 != 0;
    let open: String =
        rows.split_inclusive('\n').enumerate().filter(is_open).map(|row| row.1).collect();
    let (forecast, summary) =
        Folder::new(open).exits(0, "forecast data.csv --horizon 7 --model ets");
    assert!(summary.contains("closed: series \"a\""), "{summary}");
    assert_eq!(cells(&forecast, "id").concat(), "aaaaaabbbbbbbccccccc");
    assert!(forecast.contains("b,2024-03-17") && !forecast.contains("a,2024-03-10"), "{forecast}");
}

#[test]
fn messages_name_the_commands_options() {
    let folder = Folder::new(series([1, 2]) + "2,3\n");
    folder.refuses("forecast data.csv --horizon 1", &["line 4", "set --aggregate to sum"]);
    folder.refuses("forecast data.csv --horizon 1 --every ages", &["--every", "is not a step"]);
}

#[test]
fn an_output_may_not_join_the_folder_that_is_read() {
    let folder = Folder::new(series([1, 2]));
    fs::create_dir(folder.path("parts")).unwrap();
    folder.run("forecast data.csv --horizon 3 --model naive --output parts/0.parquet");
    let line = "forecast parts --target forecast --horizon 1 --model naive";
    assert_eq!(folder.run(line), "id,time,forecast\ny,6,2\n");
    folder.refuses(&format!("{line} --output parts/1.parquet"), &["part of the folder"]);
}

#[cfg(unix)]
#[test]
fn a_signal_leaves_no_draft() {
    use std::os::unix::process::ExitStatusExt;
    let rows: String = (0..50).map(|id| format!("{id},1,0.1\n{id},2,0.37\n")).collect();
    let folder = Folder::new(format!("id,time,y\n{rows}"));
    let files = || fs::read_dir(folder.path("")).unwrap().count();
    for signal in [2, 15] {
        let line =
            "forecast data.csv --horizon 100000 --model drift --season 1 --output out.csv.gz";
        let mut run = folder.command(line).stderr(std::process::Stdio::null()).spawn().unwrap();
        while files() == 1 && run.try_wait().unwrap().is_none() {
            std::thread::sleep(std::time::Duration::from_millis(1));
        }
        Command::new("sh").arg("-c").arg(format!("kill -{signal} {}", run.id())).status().unwrap();
        assert_eq!((run.wait().unwrap().signal(), files()), (Some(signal), 1));
    }
}
