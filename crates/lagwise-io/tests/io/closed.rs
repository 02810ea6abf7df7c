//! Clocks with a pattern: closed times, parts of months and fiscal months.

use lagwise_core::jiff::civil::{Date, DateTime, date};
use lagwise_core::jiff::tz::TimeZone;
use lagwise_core::jiff::{Timestamp, ToSpan};
use lagwise_core::{Clock, Forecast, Task, Unit};
use lagwise_io::{Aggregate, ClosedTimes, Gaps};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

use crate::*;

const MONDAY: Date = date(2024, 1, 8);

fn weekday(time: &DateTime) -> i8 {
    time.weekday().to_monday_zero_offset()
}

/// The open times among steps of so many minutes, for some weeks.
fn open(minutes: i32, weeks: i32, is_open: impl Fn(i8, i32) -> bool) -> Vec<DateTime> {
    let all =
        DateTime::from(MONDAY).series(minutes.minutes()).take((weeks * 10_080 / minutes) as usize);
    all.filter(|time| {
        is_open(weekday(time), 100 * i32::from(time.hour()) + i32::from(time.minute()))
    })
    .collect()
}

fn shop(day: i8, time: i32) -> bool {
    day < 5 && (800..1800).contains(&time)
}

/// The times that follow a panel's first series.
fn next(panel: &Panel, steps: usize) -> Vec<String> {
    let series = panel.series(0);
    (0..steps).map(|step| panel.clock().label(series.tick(series.len() + step))).collect()
}

#[test]
fn the_next_week_has_just_the_open_times() {
    type IsOpen = fn(i8, i32) -> bool;
    let weeks: [(i32, IsOpen, &str, &[usize]); 10] = [
        (60, shop, "hour of Mon-Fri 08:00-17:00", &[10, 50]),
        (
            60,
            |day, time| shop(day, time) || (day == 5 && (1000..1400).contains(&time)),
            "hour of Mon-Fri 08:00-17:00, Sat 10:00-13:00",
            &[54],
        ),
        (
            30,
            |day, time| shop(day, time) && time / 100 != 12,
            "30 minutes of Mon-Fri 08:00-11:30 13:00-17:30",
            &[18, 90],
        ),
        (
            1,
            |day, time| day < 5 && (930..1600).contains(&time),
            "minute of Mon-Fri 09:30-15:59",
            &[390],
        ),
        (60, |day, _| day != 6, "hour of Mon-Sat 00:00-23:00", &[24, 144]),
        (60, |_, time| [900, 1600].contains(&time), "hour of Mon-Sun 09:00 16:00", &[2, 14]),
        (1440, |day, _| day != 6, "day of Mon-Sat", &[6]),
        (1440, |day, _| day != 4 && day != 5, "day of Mon-Thu, Sun", &[5]),
        (1440, |day, _| [0, 2, 4].contains(&day), "day of Mon, Wed, Fri", &[3]),
        (1440, |day, _| day < 5, "business day", &[5]),
    ];
    let mut random = Xoshiro256PlusPlus::seed_from_u64(1);
    for (minutes, is_open, clock, seasons) in weeks {
        let times = open(minutes, 13, is_open);
        let (past, ahead) = times.split_at(times.len() / 13 * 12);
        // One row in twenty is lost, but not the last.
        let kept =
            past.iter().filter(|&time| Some(time) == past.last() || random.random_bool(0.95));
        let (panel, summary) = Reader::default().read(file(series_at(kept))).unwrap();
        assert_eq!(
            (panel.clock().to_string(), panel.seasons()),
            (format!("every {clock}"), seasons)
        );
        let right = ahead.iter().map(|time| match minutes {
            1440 => time.date().to_string(),
            _ => time.to_string(),
        });
        assert_eq!(next(&panel, ahead.len()), right.collect::<Vec<_>>());
        assert_eq!(panel.clock().steps_a_year(), Some(52 * ahead.len()));
        assert!(summary.to_string().contains("closed: all other times"), "{summary}");
    }
}

#[test]
fn a_few_days_show_the_nights_and_the_weekend() {
    let panel = read(&series_at(&open(60, 2, shop)[..80]));
    assert_eq!(panel.clock().to_string(), "every hour of Mon-Fri 08:00-17:00");
}

#[test]
fn random_gaps_and_sparse_sales_are_not_closures() {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(2);
    for (minutes, step) in [(60, Clock::hourly()), (1440, Clock::daily())] {
        for share in [0.1, 0.3, 0.5, 0.7, 0.9] {
            for weeks in [4, 8, 30].repeat(10) {
                let mut times = open(minutes, weeks, |_, _| true);
                // A Saturday, since a table with no weekend at all is taken for business days.
                times.retain(|time| time.date() == date(2024, 1, 13) || random.random_bool(share));
                if let Ok((panel, _)) = Reader::default().read(file(series_at(&times))) {
                    assert_eq!(
                        panel.clock().unit(),
                        step.unit(),
                        "{share} of {weeks} weeks: {}",
                        panel.clock()
                    );
                }
            }
        }
    }
    // Sales that thin out towards the night.
    let mut times = open(60, 8, |_, _| true);
    let rate =
        |hour: i8| (f64::from((hour - 3).abs().min(27 - hour)) / 6.0).clamp(0.01, 0.99).powi(2);
    times.retain(|time| random.random_bool(rate(time.hour())));
    assert_eq!(read(&series_at(&times)).clock().unit(), Unit::Microsecond);
}

#[test]
fn a_series_may_have_closed_times_of_its_own() {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(6);
    let mut text = "id,time,y\n".to_owned();
    let mut add = |id: &str, times: Vec<DateTime>, share: f64| {
        let kept = times.iter().filter(|_| random.random_bool(share));
        text.extend(kept.map(|time| format!("{id},{time},1\n")));
    };
    add("early", open(60, 6, |day, time| shop(day, time) && time < 1200), 0.95);
    add("no Mondays", open(60, 6, |day, time| shop(day, time) && day > 0), 0.95);
    for id in 0..300 {
        add(&id.to_string(), open(60, 6, shop), 0.5 + f64::from(id) / 600.0);
    }
    let (panel, summary) = Reader::default().read(file(text)).unwrap();
    let closed = ClosedTimes::find(&panel, &summary.reader);
    assert_eq!(closed.ids().collect::<Vec<_>>(), ["early", "no Mondays"]);
    let week = Forecast::per_series(&panel, &Task::horizon(50), |_, _| Ok(())).unwrap();
    let week = closed.remove_from(week);
    let times =
        |id| week.rows().filter(move |row| row.id == id).map(|row| row.time.wall().unwrap());
    assert_eq!(["early", "no Mondays", "0"].map(|id| times(id).count()), [20, 40, 50]);
    assert!(times("early").all(|time| time.hour() < 12));
    assert!(times("no Mondays").all(|time| weekday(&time) > 0));
    assert_eq!(ClosedTimes::find(&panel, &every("hour")).ids().count(), 0);
}

#[test]
fn a_stated_step_or_zero_gaps_keep_every_time() {
    let text = series_at(open(60, 4, shop));
    let summary = Reader::default().read(file(&*text)).unwrap().1.to_string();
    assert!(summary.contains("`Reader::every(hour)` keeps them"), "{summary}");
    assert_eq!(read_with(&every("hour"), &text).clock(), &Clock::hourly());
    assert_eq!(read_with(&Reader::default().gaps(Gaps::Zero), &text).clock(), &Clock::hourly());
    let averaged = read_with(&every("2h").aggregate(Aggregate::Mean), &text);
    assert_eq!(averaged.clock().to_string(), "every 2 hours of Mon-Fri 08:00-16:00");
    assert_eq!(averaged.series(0).values()[4..6], [9.5, 11.5]);
}

#[test]
fn rows_with_no_value_at_closed_times_change_nothing() {
    let times = open(1440, 8, |_, _| true);
    let row = |time: &DateTime| format!("{time},{}\n", if weekday(time) == 6 { "" } else { "1" });
    let text = format!("time,y\n{}", times.iter().map(row).collect::<String>());
    let without: String =
        text.split_inclusive('\n').filter(|line| !line.ends_with(",\n")).collect();
    let history = read(&text);
    assert_eq!(contents(&history), contents(&read(&without)));

    let (reader, later) =
        (Reader::default(), series_at(["2024-03-09", "2024-03-10", "2024-03-11"]));
    let actual = reader.read_actuals(file(&*later), &history).unwrap();
    assert_eq!(histories(&actual), ["y 2024-03-09 [1.0, 3.0]"]);
    assert_eq!(reader.read_future(file(&*later), &history).unwrap().ticks("y").len(), 2);
    let parts = ["line 3", "2024-03-10", "Mon-Sat", "fit anew"];
    assert_fails(reader.read_newer(file(later), &history), ErrorKind::Clock, &parts);
}

#[test]
fn what_is_issued_at_a_closed_time_is_known_from_the_next_open_one() {
    let issued = tempfile::NamedTempFile::new().unwrap();
    let versions = "time,issued,rain
2024-02-05 03:00,2024-02-02 06:00,1
2024-02-05 09:00,2024-02-02 06:00,2
2024-02-05 09:00,2024-02-02 18:00,3";
    std::fs::write(&issued, versions).unwrap();
    let panel = read_with(&Reader::default().issued(issued.path()), &series_at(open(60, 4, shop)));
    let [version] = panel.series(0).versions(panel.covariate("rain").unwrap()) else { panic!() };
    let times = [version.tick, version.issued].map(|tick| panel.clock().label(tick));
    assert_eq!(
        (times.join(" "), version.value),
        ("2024-02-05T09:00:00 2024-02-02T08:00:00".into(), 2.0)
    );
}

#[test]
fn open_hours_follow_the_wall_clock_when_the_clocks_change() {
    let oslo = TimeZone::get("Europe/Oslo").unwrap();
    let start: Timestamp = "2024-01-08T00:00Z".parse().unwrap();
    // The bar is open when the clocks change, and the shop is not.
    for is_open in [|hour| (8..18).contains(&hour), |hour| !(5..20).contains(&hour)] {
        let hours =
            start.series(1.hour()).take(24 * 380).map(|at| at.to_zoned_datetime(oslo.clone()));
        let hours: Vec<_> = hours.filter(|time| is_open(time.hour())).collect();
        let with_offset =
            |at: usize| hours[at].timestamp().display_with_offset(hours[at].offset()).to_string();
        let local = series_at(hours.iter().map(|time| time.datetime()));
        let utc = series_at(hours.iter().map(|time| time.timestamp()));
        for text in [local, utc] {
            let panel = read_with(&Reader::default().zone("Europe/Oslo"), &text);
            let (clock, series) = (panel.clock(), panel.series(0));
            assert_eq!(series.len(), hours.len());
            for (at, time) in hours.iter().enumerate() {
                assert_eq!(clock.label(series.tick(at)), with_offset(at));
                assert_eq!(clock.tick(time).unwrap(), series.tick(at));
                let on_wall = clock.without_zone().wall(clock.wall_tick(series.tick(at)));
                assert_eq!(on_wall, Some(time.datetime()));
            }
        }
        let panel = read(&series_at((0..hours.len()).map(with_offset)));
        let series = panel.series(0);
        assert_eq!(series.len(), hours.len());
        assert!((0..hours.len()).all(|at| panel.clock().label(series.tick(at)) == with_offset(at)));
    }
}

#[test]
fn days_of_the_month_repeat() {
    for (days, ahead, covered) in [
        (&[1, 15][..], ["2024-02-01", "2024-02-15", "2024-03-01"], (1, 14)),
        (&[15, 31], ["2024-02-15", "2024-02-29", "2024-03-15"], (1, 15)),
        (&[15, 30], ["2024-02-15", "2024-02-29", "2024-03-15"], (0, 15)),
        (&[1, 11, 21], ["2024-02-01", "2024-02-11", "2024-02-21"], (1, 10)),
    ] {
        let months = date(2023, 1, 1).series(1.month()).take(13);
        let dates = months.flat_map(|month| {
            days.iter()
                .map(move |&day| date(month.year(), month.month(), day.min(month.days_in_month())))
        });
        let panel = read(&series_at(dates));
        assert_eq!(
            (next(&panel, 3), panel.seasons()),
            (ahead.map(String::from).into(), &[days.len(), 12 * days.len()][..])
        );
        let february = |day: i32| date(2024, 1, 31) + day.days();
        let tick = panel.series(0).origin() + 1;
        assert_eq!(panel.clock().days(tick), Some((february(covered.0), february(covered.1))));
    }
}

#[test]
fn fiscal_months_repeat_and_take_a_53rd_week() {
    // Retailers' years begin on the Sunday after the Saturday nearest to the end of January.
    let years = [
        (2016, 1, 31),
        (2017, 1, 29),
        (2018, 2, 4),
        (2019, 2, 3),
        (2020, 2, 2),
        (2021, 1, 31),
        (2022, 1, 30),
        (2023, 1, 29),
        (2024, 2, 4),
    ];
    for weeks in [[4, 4, 5], [4, 5, 4], [5, 4, 4]] {
        for lead in [0, 1] {
            let months = years.iter().flat_map(|&(year, month, day)| {
                let weeks_before =
                    move |months: usize| weeks.iter().cycle().take(months).sum::<i32>();
                (0..12).map(move |at| date(year, month, day) + (7 * weeks_before(at) - lead).days())
            });
            let months: Vec<Date> = months.collect();
            for (past, ahead) in [(2..50, 50..108), (26..50, 50..84)] {
                let panel = read(&series_at(&months[past]));
                let right: Vec<String> = months[ahead].iter().map(Date::to_string).collect();
                assert_eq!((next(&panel, right.len()), panel.seasons()), (right, &[12][..]));
                let (first, last) = panel.clock().days(panel.series(0).origin()).unwrap();
                assert_eq!(
                    (
                        first.weekday().to_sunday_zero_offset(),
                        last.weekday().to_sunday_zero_offset()
                    ),
                    (0, 6)
                );
            }
        }
    }
    let first_mondays = (1..=12)
        .map(|month| date(2024, month, 1).nth_weekday_of_month(1, MONDAY.weekday()).unwrap());
    let text = series_at(first_mondays);
    assert_refused(&text, ErrorKind::Clock, &["`Reader::every(month)`"]);
    assert_eq!(next(&read_with(&every("month"), &text), 1), ["2025-01-01"]);
}
