//! `lagwise detect`

use std::io::{BufRead, BufReader, Write as _};
use std::process::Stdio;

use crate::*;

/// The rows of two shops in order of time. `b` has a spike on day 100, and `a` shifts on day 120.
fn rows(days: std::ops::Range<i64>) -> String {
    let row = |day: i64, id: &str| {
        let extra = [("a", 120..i64::MAX), ("b", 100..101)]
            .iter()
            .any(|(of, days)| *of == id && days.contains(&day));
        let sales = 50 + day % 7 * 6 + day * day % 5 + 60 * i64::from(extra);
        format!("{id},{},{sales}\n", date(2024, 1, 1) + day.days())
    };
    days.flat_map(|day| [row(day, "a"), row(day, "b")]).collect()
}

fn table(days: std::ops::Range<i64>) -> String {
    "id,time,y\n".to_owned() + &rows(days)
}

/// The standard output and standard error of a run on `input`.
fn piped(folder: &Folder, line: &str, input: &str) -> (String, String) {
    fs::write(folder.path("piped.csv"), input).unwrap();
    let output = folder
        .command(line)
        .stdin(fs::File::open(folder.path("piped.csv")).unwrap())
        .output()
        .unwrap();
    let [stdout, stderr] =
        [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert!(output.status.success(), "{stderr}");
    (stdout, stderr)
}

#[test]
fn a_file_a_stream_and_a_restart_give_the_same_alarms() {
    let backwards: String = rows(0..150).lines().rev().map(|line| format!("{line}\n")).collect();
    let folder = Folder::new(table(0..150))
        .with("early.csv", table(0..122))
        .with("late.csv", table(110..150));
    let folder = folder.with("backwards.csv", format!("id,time,y\n{backwards}"));
    let alarms = folder.run("detect data.csv --report alarms.html");
    assert_eq!(header(&alarms), "id,time,y,expected,low,high,kind");
    assert_eq!(cells(&alarms, "kind"), ["spike", "spike", "spike", "spike", "shift"]);
    assert_eq!((cells(&alarms, "id")[0], cells(&alarms, "time")[0]), ("b", "2024-04-10"));
    let page = folder.read("alarms.html");
    assert!(
        [">band</text>", ">shift</text>", "<td>2024-04-10</td>"]
            .iter()
            .all(|part| page.contains(part))
    );

    assert_eq!(folder.run("detect backwards.csv"), alarms);
    assert_eq!(piped(&folder, "detect -", &table(0..150)).0, alarms);
    let [early, late] =
        ["early", "late"].map(|part| folder.run(&format!("detect {part}.csv --state shops.state")));
    assert_eq!(early + late.split_once('\n').unwrap().1, alarms);
    folder.refuses("detect late.csv --state shops.state --season 5", &["shops.state", "seasons"]);
    folder.refuses("predict shops.state", &["a monitor", "lagwise detect"]);
    folder.refuses("detect late.csv --state early.csv", &["not a lagwise model file"]);
    folder.refuses("detect data.csv --rate 2", &["rate"]);
}

#[test]
fn an_alarm_is_written_before_the_next_row_arrives() {
    let folder = Folder::new("");
    let mut command = folder.command("detect -");
    let mut child =
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let (mut input, mut lines) =
        (child.stdin.take().unwrap(), BufReader::new(child.stdout.take().unwrap()).lines());
    table(0..101).lines().for_each(|line| writeln!(input, "{line}").unwrap());
    assert!(lines.nth(1).unwrap().unwrap().starts_with("b,2024-04-10,"));
    drop(input);
    assert!(child.wait().unwrap().success() && lines.next().is_none());
}

#[test]
fn a_stream_goes_on_past_faulty_rows_and_an_outage() {
    let folder = Folder::new(table(0..150));
    let faulty =
        "a,2024-02-20,many\na,2024-02-20,inf\na,2025-02-20,50\na,2024-01-05,999\na,someday,1\n\n";
    let (alarms, messages) = piped(&folder, "detect -", &(table(0..50) + faulty + &rows(50..150)));
    assert_eq!(alarms, folder.run("detect data.csv"));
    let parts =
        ["line 102", "line 103", "line 106", "2025-02-20", "--max-gap", "late: 1", "refused: 4"];
    assert!(parts.iter().all(|part| messages.contains(part)), "{messages}");

    let (_, messages) = piped(&folder, "detect - --max-gap 20", &(table(0..50) + &rows(80..100)));
    assert!(messages.contains("judged: 76") && !messages.contains("refused"), "{messages}");
}

#[test]
fn uneven_instants_keep_their_offset() {
    let row = |minute: i64| {
        let time = date(2024, 5, 1).at(8, 0, 0, 0) + (60 * minute + minute * 7 % 9 - 4).seconds();
        format!("{time}+02:00,{}\n", 50 + minute * minute % 5 + 100 * i64::from(minute == 70))
    };
    let folder = Folder::new("time,y\n".to_owned() + &(0..80).map(row).collect::<String>());
    assert_eq!(
        cells(&folder.run("detect data.csv --season 1"), "time"),
        ["2024-05-01T09:10:00+02:00"]
    );
}

#[test]
fn uneven_whole_numbers_are_steps_or_unix_times() {
    let row = |minute: i64| {
        let time = 1_704_067_200 + 60 * minute + minute * 7 % 5;
        format!("{time},{}\n", 50 + minute * minute % 5 + 100 * i64::from(minute == 71))
    };
    let folder = Folder::new("time,y\n".to_owned() + &(0..80).map(row).collect::<String>());
    assert_eq!(cells(&folder.run("detect data.csv --season 1"), "time"), ["1704071460"]);
    let alarms = folder.run("detect data.csv --season 1 --every 1min");
    assert_eq!(cells(&alarms, "time"), ["2024-01-01T01:11:00+00:00"]);
}

#[test]
fn it_follows_a_fitted_model_across_restarts() {
    let folder = Folder::new(table(0..90)).with("all.csv", table(90..150));
    let folder = folder.with("early.csv", table(90..122)).with("late.csv", table(122..150));
    folder.run("fit data.csv --horizon 7 --effort fast --output shops.model");
    let alarms = folder.run("detect all.csv --follow shops.model");
    assert!(alarms.contains("b,2024-04-10,") && alarms.matches("shift").count() == 1, "{alarms}");
    let run =
        |part| folder.run(&format!("detect {part}.csv --follow shops.model --state shops.state"));
    assert_eq!(run("early") + run("late").split_once('\n').unwrap().1, alarms);
}

#[test]
fn hindsight_dates_a_shift_by_its_first_value() {
    let found = Folder::new(table(0..150)).run("detect data.csv --hindsight");
    assert_eq!(
        [cells(&found, "kind"), cells(&found, "from")],
        [["shift", "spike"], ["2024-04-30", "2024-04-10"]]
    );
    assert_near(&numbers(&found, "size"), &[60.0, 60.0], 4.0);
}
