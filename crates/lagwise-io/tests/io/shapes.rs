//! Tables that are not one row a series and time, times that miss their steps, and sums of parts of steps.

use std::io::Write;

use lagwise_core::jiff::ToSpan;
use lagwise_core::jiff::civil::{Date, DateTime, date, datetime};
use lagwise_io::Aggregate;
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

use crate::*;

#[test]
fn times_across_the_header_give_the_long_table() {
    let years = ["North 2021 [1.0, NaN, 3.0]", "South 2022 [5.0, 6.0]"];
    for text in [
        "Region,2021,2022,2023\nNorth,1,,3\nSouth,,5,6\n",
        "Region,FY2021,FY 2022,FY2023\nNorth,1,,3\nSouth,,5,6\n",
        ",2023,2022,2021\nNorth,3,.,1\nSouth,6,5,:\n",
        "Region;2021;2022;2023;Total\nNorth;1,0;;3;4\nSouth;;5;6;11\n",
        "\"Data Source\",\"Office\",\n\nMeasure,Name,Code,2021,2022,2023,2024,\nGDP,North,N,1,,3,,\nGDP,East,E,,,,,\nGDP,South,S,,5,6,,\n",
        "Name,2021 [YR2021],2022 [YR2022],2023 [YR2023]\nNorth,1,..,3\nSouth,..,5,6\nLast updated in May,,,\n",
    ] {
        let panel = read(text);
        assert_eq!(histories(&panel), years, "{text}");
        assert!(panel.covariate("Total").is_err());
    }
    let text = "State,Country,Lat,1/30/24,1/31/24,2/1/24\n,Chad,1.5,1,2,3\nGuam,US,2.5,4,5,6\n,US,3.5,7,8,9\n";
    let (panel, summary) = Reader::default().read(file(text)).unwrap();
    assert_eq!(
        histories(&panel)[..2],
        ["/Chad 2024-01-30 [1.0, 2.0, 3.0]", "/US 2024-01-30 [7.0, 8.0, 9.0]"]
    );
    assert_eq!(covariate(&panel, "Lat"), (Role::Static, "[[1.5], [3.5], [2.5]]".into()));
    let newer = summary.reader.read_newer(file("State,Country,2/2/24\nGuam,US,7\n"), &panel);
    assert_eq!(histories(&newer.unwrap()), ["Guam/US 2024-02-02 [7.0]"]);
}

#[test]
fn faults_under_a_header_of_times_name_their_cell() {
    let header = "sku,2024-01,2024-02,2024-03\n";
    assert_refused(
        &format!("{header}7,1,2,3\n8,1,x,3\n"),
        ErrorKind::Value,
        &["line 3", "2024-02"],
    );
    assert_refused(
        &format!("{header}6,,,\n7,1,2,3\n7,1,2,3\n"),
        ErrorKind::Duplicate,
        &["line 4", "line 3"],
    );
}

#[test]
fn a_header_may_number_the_steps_or_give_a_part_of_the_time() {
    let quarters = "y 2021-07-01 [1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0]";
    for (text, right) in [
        ("id,d_1,d_2,d_3\n7,4,5,6", "7 1 [4.0, 5.0, 6.0]"),
        ("shop,Week 8,Week 9,Week 10\na,4,5,6", "a 8 [4.0, 5.0, 6.0]"),
        ("shop,1,2,3\na,4,5,6", "a 1 [4.0, 5.0, 6.0]"),
        ("Year,Q1,Q2,Q3,Q4,Sum\n2021,,,1,2,3\n2022,3,4,5,6,18\n2023,7,,,,7", quarters),
        ("Quarter,2021,2022,2023\n1,,3,7\n2,,4,\n3,1,5,\n4,2,6,", quarters),
        ("shop,Year,Jan,Feb,Dec\na,2021,,,1\na,2022,2,3,", "a 2021-12-01 [1.0, 2.0, 3.0]"),
        ("Month,2021,2022,2023\nJan,,,2\nDec,,1,", "y 2022-12-01 [1.0, 2.0]"),
        // Long tables, with numbered covariates.
        ("id,sold on,value,w1,w2,w3\na,2024-01-01,9,1,2,3", "a 2024-01-01 [9.0]"),
        ("year,y,jan,feb,mar\n2021,9,1,0,0", "y 2021 [9.0]"),
    ] {
        let (panel, summary) = Reader::default().read(file(text)).unwrap();
        assert_eq!(histories(&panel), [right], "{text}");
        let again = panel.merge(&summary.reader.read_newer(file(text), &panel).unwrap()).unwrap();
        assert_eq!(again.end(), panel.end(), "{text}");
    }
    assert_refused("n,1,2,3\n1,4,5,6\n", ErrorKind::Column, &["no time column"]);
}

#[test]
fn the_hour_24_counts_for_its_own_day_in_a_daily_sum() {
    let rows =
        (1..=3).flat_map(|day| (1..=24).map(move |hour| format!("2024-01-0{day},{hour},{day}\n")));
    let text = format!("date,hour,y\n{}", rows.collect::<String>());
    let panel = read_with(&every("day").aggregate(Aggregate::Sum), &text);
    assert_eq!(histories(&panel), ["y 2024-01-01 [24.0, 48.0, 72.0]"]);
}

#[test]
fn a_time_may_be_in_several_columns() {
    let hours = "y 2023-12-31T22:00:00 [1.0, 2.0, 3.0]";
    for (text, history) in [
        ("year,month,day,hour,v\n2023,12,31,22,1\n2023,12,31,23,2\n2024,1,1,0,3", hours),
        ("DD,MM,YY,HH,v\n31,Dec,23,22,1\n31,Dec,23,23,2\n01,Jan,24,00,3", hours),
        ("date,hr,v\n2023-12-31,22,1\n2023-12-31,23,2\n2023-12-31,24,3", hours),
        ("date,hour,v\n45291,2200,1\n45291,2300,2\n45292,0,3", hours),
        ("date,hour,v\n20231231,22.0,1\n20231231,23.0,2\n20240101,0.0,3", hours),
        ("year,month,day,time,v\n2023,12,31,22:00,1\n2023,12,31,23:00,2\n2024,1,1,0:00,3", hours),
        (
            "date,hour,minute,v\n31/12/2023,9,0,1\n31/12/2023,9,5,2\n31/12/2023,10,0,",
            "y 2023-12-31T09:00:00 [1.0, 2.0]",
        ),
        ("Year,Month,v\n2023,December,1\n2024,January,2", "y 2023-12-01 [1.0, 2.0]"),
        ("year,quarter,v\n2023,4,1\n2024,Q1,2", "y 2023-10-01 [1.0, 2.0]"),
        ("year,week,v\n2020,53,1\n2021,1,2", "y 2020-12-28 [1.0, 2.0]"),
        ("date,hour,y\n2024-01-01,17,1\n2024-01-02,9,2", "y 2024-01-01 [1.0, 2.0]"),
    ] {
        let (panel, summary) = Reader::default().read(file(text)).unwrap();
        assert_eq!(histories(&panel), [history], "{text}");
        let first_row: String = text.split_inclusive('\n').take(2).collect();
        let again = summary.reader.read_actuals(file(first_row), &panel).unwrap();
        assert_eq!(again.series(0).tick(0), panel.series(0).tick(0), "{text}");
    }
    let text = "jahr,monat,y\n2023,12,1\n2024,1,2\n";
    assert_eq!(
        histories(&read_with(&Reader::default().time("jahr,monat"), text)),
        ["y 2023-12-01 [1.0, 2.0]"]
    );
    assert_refused(
        "year,month,day,y\n2024,2,29,1\n2024,2,30,2",
        ErrorKind::Value,
        &["line 3", "2024-2-30"],
    );
    assert_refused("year,month,day,y\n2024,2,2,1\n2024,2,,2", ErrorKind::Value, &["line 3"]);
    let no_day = Reader::default().time("year,hour").read(file("year,hour,y\n2024,1,1"));
    assert_fails(no_day, ErrorKind::Column, &["do not make up a time"]);
}

#[test]
fn an_offices_marks_are_missing_numbers_but_a_dash_is_not() {
    let panel = read("time,y\n1,1\n2,.\n3,..\n4,...\n5,:\n6,n.a.\n7,2\n");
    assert_eq!(histories(&panel), ["y 1 [1.0, NaN, NaN, NaN, NaN, NaN, 2.0]"]);
    assert_refused("time,y\n1,1\n2,-\n3,2\n", ErrorKind::Value, &["line 3"]);
}

#[test]
fn zeros_after_a_gzip_member_are_skipped() {
    let member = |text: &str| {
        let mut encoder = flate2::write::GzEncoder::new(Vec::new(), Default::default());
        encoder.write_all(text.as_bytes()).unwrap();
        encoder.finish().unwrap()
    };
    let padded = [member("time,y\n1,5\n"), member("2,6\n"), vec![0; 100_000]].concat();
    assert_eq!(histories(&Reader::default().read(file(&*padded)).unwrap().0), ["y 1 [5.0, 6.0]"]);
    assert!(Reader::default().read(file([&padded[..], b"rubbish at the end"].concat())).is_err());
}

#[test]
fn a_sensors_times_are_moved_onto_their_steps() {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(3);
    let midnight = datetime(2024, 1, 1, 0, 0, 0, 0);
    for (start, step, misses) in [
        (midnight, 3_600_000, -4000..4000),
        (midnight + 53.minutes(), 3_600_000, -4000..4000),
        (midnight, 300_000, 1000..25_000),
        (midnight, 100, -5..5),
        (midnight, 86_400_000, -300_000..300_000),
    ] {
        let exact: Vec<DateTime> = (0..60_i64)
            .filter(|at| at % 11 != 5)
            .map(|at| start + (at * step).milliseconds())
            .collect();
        let times: Vec<DateTime> = exact
            .iter()
            .map(|&time| time + random.random_range::<i64, _>(misses.clone()).milliseconds())
            .collect();
        let (panel, summary) = Reader::default().read(file(series_at(&times))).unwrap();
        let (series, right) = (panel.series(0), read(&series_at(&exact)));
        assert_eq!(panel.clock().to_string(), right.clock().to_string());
        assert_eq!(panel.clock().wall(series.tick(0)), Some(start));
        assert_eq!(format!("{:?}", series.values()), format!("{:?}", right.series(0).values()));
        assert!(summary.notes[0].contains("moved onto their steps"));

        let mut with_stray = times.clone();
        with_stray[30] += (step / 3).milliseconds();
        assert_refused(&series_at(with_stray), ErrorKind::Clock, &["line 32", "usual step"]);

        let late = start + (60 * step + misses.start).milliseconds();
        let newer = summary.reader.read_newer(file(series_at([late])), &panel).unwrap();
        assert_eq!(newer.series(0).tick(0), series.tick(60));
    }
}

#[test]
fn a_log_of_events_is_no_sensor() {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(4);
    for _ in 0..50 {
        let times = (0..30).map(|_| {
            datetime(2024, 1, 1, 0, 0, 0, 0)
                + random.random_range(0..10_000_000_000_i64).milliseconds()
        });
        assert_refused(
            &series_at(times),
            ErrorKind::Clock,
            &["`Reader::every` and `Reader::aggregate`"],
        );
    }
}

fn summed(step: &str, times: impl Iterator<Item: std::fmt::Display>) -> (String, String) {
    let text = format!("time,y\n{}", times.map(|time| format!("{time},1\n")).collect::<String>());
    let (panel, summary) = every(step).aggregate(Aggregate::Sum).read(file(text)).unwrap();
    (histories(&panel).concat(), summary.notes.concat())
}

fn days(first: Date, last: Date) -> impl Iterator<Item = Date> {
    first.series(1.day()).take_while(move |&day| day <= last)
}

#[test]
fn an_unfinished_first_or_last_step_is_left_out_of_sums() {
    let weekdays =
        |first, last| days(first, last).filter(|day| day.weekday().to_monday_zero_offset() < 5);
    let hours =
        |skip, count| datetime(2024, 1, 1, 0, 0, 0, 0).series(1.hour()).skip(skip).take(count);
    let months = |count| date(2022, 1, 1).series(1.month()).take(count);
    let halves = months(4).flat_map(|month| [month, month + 14.days()]);
    for ((history, notes), right, left_out) in [
        (
            summed("month", days(date(2024, 1, 1), date(2024, 3, 31))),
            "y 2024-01-01 [31.0, 29.0, 31.0]",
            0,
        ),
        (summed("month", days(date(2024, 1, 2), date(2024, 3, 30))), "y 2024-02-01 [29.0]", 2),
        (
            summed("month-end", days(date(2024, 1, 1), date(2024, 3, 1))),
            "y 2024-01-31 [31.0, 29.0]",
            1,
        ),
        (
            summed("month", weekdays(date(2024, 6, 1), date(2024, 8, 31))),
            "y 2024-06-01 [20.0, 23.0, 22.0]",
            0,
        ),
        (
            summed("week", weekdays(date(2024, 1, 1), date(2024, 1, 19))),
            "y 2024-01-01 [5.0, 5.0, 5.0]",
            0,
        ),
        (
            summed("week", weekdays(date(2024, 1, 1), date(2024, 1, 18))),
            "y 2024-01-01 [5.0, 5.0]",
            1,
        ),
        (summed("day", hours(5, 66)), "y 2024-01-02 [24.0]", 2),
        (
            summed("day", hours(0, 48).filter(|time| (8..18).contains(&time.hour()))),
            "y 2024-01-01 [10.0, 10.0]",
            0,
        ),
        (summed("6h", hours(0, 15)), "y 2024-01-01T00:00:00 [6.0, 6.0]", 1),
        (summed("year", months(24)), "y 2022-01-01 [12.0, 12.0]", 0),
        (summed("year", months(35)), "y 2022-01-01 [12.0, 12.0]", 1),
        (summed("month", halves), "y 2022-01-01 [2.0, 2.0, 2.0, 2.0]", 0),
        (
            summed("month", date(2024, 1, 1).series(1.week()).take(13)),
            "y 2024-01-01 [5.0, 4.0, 4.0]",
            0,
        ),
        (summed("7", 3..20), "y 7 [7.0]", 2),
    ] {
        assert_eq!((&*history, notes.matches("is left out").count()), (right, left_out), "{notes}");
    }
}

#[test]
fn a_log_is_unfinished_only_if_its_end_is_too_quiet_for_chance() {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(5);
    let mut log = |days: i64, events: usize| {
        let time =
            |_| datetime(2024, 1, 1, 0, 0, 0, 0) + random.random_range(0..days * 86_400).seconds();
        summed("month", (0..events).map(time).collect::<Vec<_>>().into_iter()).1
    };
    let doubts =
        [20, 100, 1000].repeat(30).into_iter().filter(|&events| !log(182, events).is_empty());
    assert!(doubts.count() <= 3);
    assert!(log(192, 1000).contains("the last step, 2024-07-01, is left out"));
}

#[test]
fn a_series_that_starts_within_a_step_and_newer_rows_are_judged_too() {
    let rows = |id: &str, first, last| {
        days(first, last).map(|day| format!("{id},{day},1\n")).collect::<String>()
    };
    let end = date(2024, 2, 29);
    let text = format!(
        "id,time,y\n{}{}",
        rows("a", date(2024, 1, 1), end),
        rows("b", date(2024, 1, 20), end)
    );
    let (panel, summary) = every("month").aggregate(Aggregate::Sum).read(file(text)).unwrap();
    assert_eq!(histories(&panel), ["a 2024-01-01 [31.0, 29.0]", "b 2024-02-01 [29.0]"]);
    let part = format!("id,time,y\n{}", rows("a", date(2024, 3, 1), date(2024, 3, 9)));
    let merged = panel.merge(&summary.reader.read_newer(file(&*part), &panel).unwrap()).unwrap();
    assert_eq!(histories(&merged), histories(&panel));
    assert_fails(summary.reader.read(file(part)), ErrorKind::Empty, &["no whole step"]);
}
