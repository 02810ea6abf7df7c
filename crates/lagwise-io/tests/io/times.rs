//! Times, clocks and the order of rows.

use lagwise_core::Panel;
use lagwise_core::jiff::civil::date;
use lagwise_io::{Aggregate, DateOrder, ErrorKind, Every, Gaps, Reader};
use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::SliceRandom;

use crate::*;

/// As [`series_at`], for times that `|` separates.
fn at(times: &str) -> String {
    series_at(times.split('|'))
}

fn next_time(panel: &Panel) -> String {
    panel.clock().label(panel.series(0).tick(panel.series(0).len()))
}

fn new_york() -> Reader {
    Reader::default().zone("America/New_York")
}

#[test]
fn each_way_of_writing_times_gives_its_clock() {
    for (times, clock, next) in [
        ("1|2|3", "step", "4"),
        ("10|20|40", "10 steps", "50"),
        ("1|3|6|10", "step", "11"),
        ("-1.0|0.0", "step", "1"),
        ("2021|2022|2023", "step", "2024"),
        ("20240130|20240131", "day", "2024-02-01"),
        ("202311|202312|202401", "month", "2024-02-01"),
        ("202351|202352|202401", "week", "2024-01-08"),
        ("20233|20234|20241", "quarter", "2024-04-01"),
        ("2024013122|2024013123", "hour", "2024-02-01T00:00:00"),
        ("1704067200|1704070800", "3600 steps", "1704074400"),
        ("2024-02-27|2024-02-28", "day", "2024-02-29"),
        ("2024/2/27|2024/2/28", "day", "2024-02-29"),
        ("2024-02-27 00:00:00|2024-02-28 00:00:00", "day", "2024-02-29"),
        ("2024-02-27 09:30|2024-02-28 09:30", "day", "2024-02-29T09:30:00"),
        ("2024-01-07|2024-01-14|2024-01-28", "week", "2024-02-04"),
        ("2024-01-31|2024-02-29|2024-04-30", "month end", "2024-05-31"),
        ("2023-12-30|2024-01-30|2024-02-29", "month", "2024-03-30"),
        ("2022-12-31|2023-12-31", "year end", "2024-12-31"),
        ("2024-02-29|2024-03-28|2024-04-30|2024-05-31|2024-06-28", "month end", "2024-07-31"),
        ("2023-09-29|2023-12-29|2024-03-29|2024-06-28", "quarter end", "2024-09-30"),
        ("2023-12-01|2024-01-02|2024-02-01|2024-03-01", "month", "2024-04-01"),
        ("01/05/2024|03/06/2024|01/07/2024|01/08/2024|02/09/2024", "month", "2024-10-01"),
        ("2024-01-03|2024-01-31|2024-02-28|2024-03-27", "4 weeks", "2024-04-24"),
        ("2024-01-29|2024-01-30|2024-01-31", "day", "2024-02-01"),
        ("2024-01|2024-02|2024-04", "month", "2024-05-01"),
        ("Nov-23|Dec-23", "month", "2024-01-01"),
        ("2023M11|2023M12", "month", "2024-01-01"),
        ("2023-Q4|2024-Q1", "quarter", "2024-04-01"),
        ("Q4 2023|2024Q1", "quarter", "2024-04-01"),
        ("2020-W52|2020-W53|2021-W01", "week", "2021-01-11"),
        ("30 Jan 2024|Wednesday, January 31st, 2024", "day", "2024-02-01"),
        ("01.02.2024|02.02.2024", "day", "2024-02-03"),
        ("1/30/24|1/31/24", "day", "2024-02-01"),
        ("24-01-31|24-02-01|24-02-02", "day", "2024-02-03"),
        ("1/31/2024 11:30 AM|1/31/2024 12:00 PM", "30 minutes", "2024-01-31T12:30:00"),
        ("2024-01-31 23:00|2024-01-31 24:00", "hour", "2024-02-01T01:00:00"),
        (
            "2024-01-31T00:00:00.25|2024-01-31T00:00:00.5",
            "250000 microseconds",
            "2024-01-31T00:00:00.75",
        ),
        (
            "31/01/2024 9:00 +0530|31/01/2024 10:00 +0530",
            "hour, with UTC offsets",
            "2024-01-31T11:00:00+05:30",
        ),
        (
            "2024-03-31T00:00+01:00|2024-04-01T00:00+02:00",
            "day, with UTC offsets",
            "2024-04-02T00:00:00+02:00",
        ),
    ] {
        let panel = read(&at(times));
        let found = (panel.clock().to_string(), next_time(&panel));
        assert_eq!(found, (format!("every {clock}"), next.into()), "{times}");
    }
}

#[test]
fn offsets_tell_a_repeated_hour_apart() {
    let panel = read(&at(
        "2024-11-03T00:00-04:00|2024-11-03T01:00-04:00|2024-11-03T01:00-05:00|2024-11-03T02:00-05:00",
    ));
    assert_eq!(panel.series(0).values(), [1.0, 2.0, 3.0, 4.0]);
    assert_eq!(next_time(&panel), "2024-11-03T03:00:00-05:00");
}

#[test]
fn series_in_different_zones_meet_in_utc() {
    let panel = read(
        "id,time,y\na,2024-01-01T01:00+01:00,1\na,2024-01-01T02:00+01:00,2\nb,2023-12-31T19:00-05:00,3\n",
    );
    assert_eq!(
        histories(&panel),
        ["a 2024-01-01T00:00:00+00:00 [1.0, 2.0]", "b 2024-01-01T00:00:00+00:00 [3.0]"]
    );
}

#[test]
fn local_midnights_in_utc_are_daily_only_with_their_zone() {
    let text = at("2024-03-09T05:00Z|2024-03-10T05:00Z|2024-03-11T04:00Z");
    let panel = read_with(&new_york(), &text);
    assert_eq!(panel.clock().to_string(), "every day in America/New_York");
    assert_eq!(next_time(&panel), "2024-03-12T00:00:00-04:00");
    assert_refused(&text, ErrorKind::Clock, &["line 4", "23 hours", "`Reader::zone`"]);
}

#[test]
fn the_same_hour_yesterday_is_23_or_25_steps_back_across_a_change() {
    let spring = [(9, 12..24), (10, 0..2), (10, 3..13)];
    let autumn = [(2, 12..24), (3, 0..2), (3, 1..13)];
    for (month, hours, steps) in [(3, spring, 23), (11, autumn, 25)] {
        let times = hours.into_iter().flat_map(|(day, hours)| {
            hours.map(move |hour| date(2024, month, day).at(hour, 0, 0, 0))
        });
        let times: Vec<_> = times.collect();
        let mut cells: Vec<String> = times.iter().map(ToString::to_string).collect();
        for _direction in 0..2 {
            let panel = read_with(&new_york(), &at(&cells.join("|")));
            let (series, yesterday) = (panel.series(0), panel.clock().tick(times[0]).unwrap());
            assert_eq!(series.len() - 1 - series.position(yesterday).unwrap(), steps);
            assert!(series.values().windows(2).all(|pair| (pair[1] - pair[0]).abs() == 1.0));
            cells.reverse();
        }
    }
}

#[test]
fn local_times_that_cannot_be_placed_are_refused() {
    let shuffled = at("2024-11-03 01:00|2024-11-03 02:00|2024-11-03 00:00|2024-11-03 01:00");
    assert_fails(new_york().read(file(&*shuffled)), ErrorKind::Duplicate, &["line 5", "line 2"]);
    assert_refused(&shuffled, ErrorKind::Duplicate, &["`Reader::zone`"]);
    let skipped = at("2024-03-10 01:00|2024-03-10 02:00|2024-03-10 03:00");
    assert_fails(new_york().read(file(skipped)), ErrorKind::Clock, &["line 3", "does not exist"]);
    assert_refused(
        &at("2024-01-01 01:00|2024-01-01 02:00Z"),
        ErrorKind::Value,
        &["line 3", "mixed"],
    );
    assert_fails(
        Reader::default().zone("Mars").read(file(at("1|2"))),
        ErrorKind::Setting,
        &["Mars"],
    );
}

#[test]
fn weekdays_with_a_monday_absent_are_business_days_with_one_gap() {
    let days = (1..=31).filter(|day| day % 7 != 2 && day % 7 != 3 && *day != 11 && *day != 31);
    let panel =
        read(&at(&days.map(|day| format!("2024-03-{day:02}")).collect::<Vec<_>>().join("|")));
    let values = panel.series(0).values();
    assert_eq!((values.len(), values.iter().position(|value| value.is_nan())), (21, Some(6)));
    assert_eq!(values.iter().filter(|value| value.is_nan()).count(), 1);
    assert_eq!(
        (panel.clock().to_string(), next_time(&panel)),
        ("every business day".into(), "2024-04-01".into())
    );
}

#[test]
fn later_files_may_keep_to_a_months_last_business_day() {
    let history = read(&at("2024-03-29|2024-04-30|2024-05-31"));
    let newer = |time| Reader::default().read_newer(file(at(time)), &history);
    assert_eq!(histories(&newer("2024-06-28").unwrap()), ["y 2024-06-30 [1.0]"]);
    for time in ["2024-06-03", "2024-06-25", "2024-06-29"] {
        assert_fails(newer(time), ErrorKind::Clock, &["line 2", time]);
    }
    assert_fails(newer("2024-06-27|2024-06-28"), ErrorKind::Duplicate, &["line 3"]);
}

#[test]
fn the_order_of_rows_changes_nothing() {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(1);
    let plain = vec!["a,3,30,x", "b,1,5,z", "a,1,10,w", "b,2,6,x", "a,2,20,x", "b,3,7,w"];
    let events = vec!["a,1,1e16,x", "a,1,1,w", "a,1,-1e16,z", "a,1,1,v", "a,2,3,x", "b,2,1,x"];
    let panel = read(&format!("id,time,y,kind\n{}", plain.join("\n")));
    assert_eq!(histories(&panel.cut(1)), ["a 1 [10.0, 20.0]", "b 1 [5.0, 6.0]"]);
    for (reader, mut rows) in [
        (Reader::default(), plain),
        (Reader::default().aggregate(Aggregate::Sum).known(["kind"]), events),
    ] {
        let read = |rows: &[&str]| {
            contents(&read_with(&reader, &format!("id,time,y,kind\n{}", rows.join("\n"))))
        };
        let first = read(&rows);
        for _ in 0..30 {
            rows.shuffle(&mut random);
            assert_eq!(read(&rows), first);
        }
    }
}

#[test]
fn a_duplicate_names_the_id_the_time_and_both_lines() {
    let text = "id,time,y\na,1,10\na,2,20\n\nb,2,5\na,2,21\n";
    assert_refused(text, ErrorKind::Duplicate, &["data.csv, line 6", "\"a\"", "time 2", "line 3"]);
}

#[test]
fn a_gap_is_missing_or_zero_and_never_skipped() {
    assert_eq!(histories(&read("time,y\n1,10\n2,20\n4,40\n")), ["y 1 [10.0, 20.0, NaN, 40.0]"]);
    let text = "id,time,y\na,1,1\na,2,\na,5,5\na,6,\nb,2,2\n";
    let panel = read_with(&Reader::default().gaps(Gaps::Zero), text);
    assert_eq!(histories(&panel), ["a 1 [1.0, NaN, 0.0, 0.0, 5.0]", "b 2 [2.0, 0.0, 0.0, 0.0]"]);
}

#[test]
fn a_mistyped_time_is_refused_by_line() {
    for (times, parts) in [
        ("2024-01-03|2024-01-04|2204-01-05|2024-01-06", ["line 4", "2204-01-05"]),
        ("2024-01-03|2024-01-04|1024-01-05|2024-01-06", ["line 4", "1024-01-05"]),
        ("2024-01|2204-02|2024-03|2024-04", ["line 3", "far from"]),
        ("1|2|3|4000000000000", ["line 5", "far from"]),
        ("2024-01-01|2024-01-08|2024-01-16|2024-01-22|2024-01-29", ["line 4", "8 days"]),
    ] {
        assert_refused(&at(times), ErrorKind::Clock, &parts);
    }
    assert_refused(
        "id,time,y\na,2024-01-01,1\na,2024-01-02,1\nb,2204-01-02,1\n",
        ErrorKind::Clock,
        &["line 4"],
    );
    assert_refused(&at("2024-02-28|2024-02-30"), ErrorKind::Value, &["line 3", "2024-02-30"]);
    assert_refused(&at("1|2.5"), ErrorKind::Value, &["line 3", "2.5"]);
    assert_refused(&at("1||3"), ErrorKind::Value, &["line 3", "missing"]);
}

#[test]
fn a_grid_past_the_limit_is_refused_before_it_is_made() {
    let text = at("1|2|3|4000000000|4000000001|4000000002");
    assert_refused(&text, ErrorKind::Limit, &["data.csv", "4000000002", "limit"]);
}

#[test]
fn day_first_or_month_first_is_decided_from_the_whole_column() {
    let dates = |make: &dyn Fn(i32) -> String, count| {
        at(&(0..count).map(make).collect::<Vec<_>>().join("|"))
    };
    let april = |count| dates(&|day| format!("{:02}/04/2024", day + 3), count);
    assert_eq!(next_time(&read(&april(11))), "2024-04-14");
    assert_refused(
        &april(9),
        ErrorKind::Ambiguous,
        &["line 2", "day-first and month-first", "`Reader::date_order`"],
    );
    let declared = Reader::default().date_order(DateOrder::MonthFirst);
    assert_eq!(next_time(&read_with(&declared, &april(9))), "2024-12-04");
    assert_fails(
        declared.read(file(april(11))),
        ErrorKind::Value,
        &["line 12", "not a month-first date"],
    );
    // Both readings are dates, but one leaves most of each year empty.
    let months = dates(&|month| format!("{}/1/{}", month % 12 + 1, 2022 + month / 12), 15);
    assert_eq!(next_time(&read(&months)), "2023-04-01");
}

#[test]
fn dates_and_times_of_day_may_be_two_columns() {
    let panel = read("Date;Time;Load\n31.01.2024;23:30;1\n01.02.2024;00:00;2\n");
    assert_eq!(histories(&panel), ["y 2024-01-31T23:30:00 [1.0, 2.0]"]);
}

#[test]
fn every_overrides_the_clock() {
    for (step, times, history) in [
        ("day", "2024-01-01|2024-01-03", "y 2024-01-01 [1.0, NaN, 2.0]"),
        ("month-end", "2024-02-29|2024-03-28|2024-04-30", "y 2024-02-29 [1.0, 2.0, 3.0]"),
        ("year", "2022|2023", "y 2022-01-01 [1.0, 2.0]"),
        ("1", "202401|202402", "y 202401 [1.0, 2.0]"),
        ("day", "45292|45293", "y 2024-01-01 [1.0, 2.0]"),
    ] {
        assert_eq!(histories(&read_with(&every(step), &at(times))), [history]);
    }
    assert_fails(
        every("week").read(file(at("2024-01-01|2024-01-02"))),
        ErrorKind::Clock,
        &["line 3", "`Reader::aggregate`"],
    );
    for step in ["15min", "2 weeks", "business-day", "Quarter end", "90s", "7"] {
        let every: Every = step.parse().unwrap();
        assert_eq!(every.to_string().parse(), Ok(every));
    }
    for step in ["", "0h", "5m", "1ms", "soon", "99999999999999h"] {
        assert_fails(step.parse::<Every>(), ErrorKind::Setting, &["is not a step"]);
    }
}

#[test]
fn a_log_of_events_is_summed_or_averaged_into_steps() {
    let log = at("2024-01-01 09:12:44|2024-01-01 23:59:59|2024-01-03 00:00:00|2024-01-08 07:01:02");
    assert_refused(&log, ErrorKind::Clock, &["`Reader::every`", "`Reader::aggregate`"]);
    for (step, aggregate, history) in [
        ("day", Aggregate::Sum, "y 2024-01-01 [3.0, 0.0, 3.0, 0.0, 0.0, 0.0, 0.0, 4.0]"),
        ("4 days", Aggregate::Mean, "y 2023-12-29 [1.5, 3.0, 4.0]"),
        ("week", Aggregate::Mean, "y 2024-01-01 [2.0, 4.0]"),
        ("quarter-end", Aggregate::Sum, "y 2024-03-31 [10.0]"),
    ] {
        assert_eq!(
            histories(&read_with(&every(step).aggregate(aggregate), &log)),
            [history],
            "{step}"
        );
    }
    let hourly = every("1h").aggregate(Aggregate::Sum);
    let panel = read_with(&hourly, &at("2024-01-01T09:10+05:30|2024-01-01T09:50+05:30"));
    assert_eq!(histories(&panel), ["y 2024-01-01T09:00:00+05:30 [3.0]"]);
}

#[test]
fn a_spreadsheets_serial_months_are_dates_under_any_name() {
    assert_eq!(histories(&read(&at("45292|45323|45352"))), ["y 2024-01-01 [1.0, 2.0, 3.0]"]);
    assert_eq!(histories(&read(&at("45292|45293|45294"))), ["y 45292 [1.0, 2.0, 3.0]"]);
}

#[test]
fn a_zone_may_be_an_offset_as_java_spells_it() {
    for (zone, offset) in [
        ("GMT+08:00", "+08:00"),
        ("UTC-3", "-03:00"),
        ("+0530", "+05:30"),
        ("Z", "+00:00"),
        ("Etc/GMT+8", "-08:00"),
    ] {
        let panel =
            read_with(&Reader::default().zone(zone), &at("2024-01-01 01:00|2024-01-01 02:00"));
        assert_eq!(next_time(&panel), format!("2024-01-01T03:00:00{offset}"));
    }
}
