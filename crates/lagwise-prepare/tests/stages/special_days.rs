use lagwise_classical::{Mean, SeasonalNaive};
use lagwise_core::jiff::ToSpan;
use lagwise_core::jiff::civil::{Date, Weekday, date};
use lagwise_core::{Clock, Forecaster, NewSeries, NoteKind, Panel, Role, Task, Time};
use lagwise_prepare::{SpecialDays, WithStage};
use lagwise_window::Event;

use crate::{assert_within, daily, days, noise, predict, shop, weekly};

const FIRST: Date = date(2020, 1, 1);

/// Forecasts the five weeks after `last` of a shop whose usual sales are multiplied by `factor`.
#[track_caller]
fn check(stage: SpecialDays, last: Date, factor: impl Fn(Date) -> f64) {
    let mean = |day| weekly(day) * factor(day);
    let forecast =
        predict(&SeasonalNaive::default().with(stage), &daily([shop("a", FIRST, last, mean)]), 35);
    assert_within(forecast.points(), days(last + 1.day(), last + 35.days()).map(mean), 0.1);
}

#[test]
fn days_that_come_round_by_a_rule_are_found() {
    let is_payday = |day: Date| {
        day.day() == 25 && day.weekday().to_monday_zero_offset() < 5
            || day.weekday() == Weekday::Friday && (23..25).contains(&day.day())
    };
    let rules: [&dyn Fn(Date) -> f64; 7] = [
        &|day| f64::from((day.month(), day.day()) != (12, 25)),
        &|day| if day.month() == 12 && (15..=23).contains(&day.day()) { 2.0 } else { 1.0 },
        &|day| if day == day.last_of_month() { 3.0 } else { 1.0 },
        &|day| if day == day.last_of_month() && day.month() % 3 == 0 { 8.0 } else { 1.0 },
        &|day| {
            if day == day.nth_weekday_of_month(2, Weekday::Tuesday).unwrap() { 0.5 } else { 1.0 }
        },
        &|day| if day.day() <= 3 { 1.5 } else { 1.0 },
        &|day| if is_payday(day) { 2.0 } else { 1.0 },
    ];
    rules.into_iter().for_each(|rule| check(SpecialDays::default(), date(2023, 12, 4), rule));
}

#[test]
fn nothing_is_found_in_noise_or_in_spikes_at_random() {
    let mut draw = noise(7);
    let mut series = |id: usize| {
        let mut value = |day| {
            weekly(day) * (1.0 + 0.1 * draw()) * if id % 2 == 1 && draw() > 2.5 { 4.0 } else { 1.0 }
        };
        NewSeries::new(
            id.to_string(),
            FIRST,
            days(FIRST, date(2023, 6, 1)).map(&mut value).collect::<Vec<_>>(),
        )
    };
    let panel = daily((0..60).map(&mut series).collect::<Vec<_>>());
    let forecast = predict(&Mean.with(SpecialDays::default()), &panel, 365);
    assert!(forecast.notes().len() <= 3, "{:#?}", forecast.notes());
}

#[test]
fn an_event_has_a_length_and_days_before_it() {
    let starts = [date(2020, 5, 3), date(2021, 7, 19), date(2022, 2, 9), date(2023, 9, 14)];
    let events = starts.map(|start| Event::new(start, "fair").lasting(4).around(5, 0));
    check(SpecialDays::default().events(events), date(2023, 9, 1), |day| {
        match starts
            .iter()
            .map(|&start| (day - start).get_days())
            .find(|days| (-5..4).contains(days))
        {
            Some(0..) => 3.0,
            Some(-5) => 0.6,
            _ => 1.0,
        }
    });
}

#[test]
fn an_event_keeps_to_its_series_or_group() {
    let (last, fairs) = (date(2021, 3, 1), [date(2020, 5, 3), date(2020, 10, 8), date(2021, 3, 3)]);
    // Every shop did well on the first two days, but only some have the event.
    let mean = |day| weekly(day) * if fairs.contains(&day) { 2.0 } else { 1.0 };
    let towns = [("a", "x"), ("b", "y"), ("c", "z")];
    let panel =
        daily(towns.map(|(id, town)| {
            shop(id, FIRST, last, mean).categories("town", Role::Static, [town])
        }));
    let events = fairs.map(|day| {
        [Event::new(day, "fair").for_series("a"), Event::new(day, "fair").for_group("town", "y")]
    });
    let forecast = predict(
        &SeasonalNaive::default().with(SpecialDays::default().events(events.concat())),
        &panel,
        2,
    );
    assert_within(forecast.points(), [90.0, 190.0, 90.0, 190.0, 90.0, 95.0], 0.08);
    let note = &forecast.notes()[0];
    assert_eq!(
        (note.kind, note.cause.as_deref(), &note.times[..]),
        (NoteKind::SpecialDay, Some("fair"), &[Time::Date(fairs[2])][..])
    );
}

#[cfg(feature = "holidays")]
#[test]
fn one_panel_spans_countries() {
    let last = date(2020, 12, 20);
    // A shop that shuts on holidays will shut on one that its history has not shown.
    let of = |code: &'static str| {
        let holidays = lagwise_holidays::Calendar::new(code)
            .unwrap()
            .between(FIRST, date(2021, 1, 31))
            .unwrap();
        move |day| {
            if holidays.iter().any(|holiday| holiday.date == day) { 0.0 } else { weekly(day) }
        }
    };
    let codes = ["DE-BY", "JP"];
    let panel =
        daily(codes.map(|code| {
            shop(code, FIRST, last, of(code)).categories("country", Role::Static, [code])
        }));
    let model = |code| SeasonalNaive::default().with(SpecialDays::default().holidays(code));
    let right =
        codes.into_iter().flat_map(|code| days(last + 1.day(), last + 28.days()).map(of(code)));
    assert_within(predict(&model("country"), &panel, 28).points(), right, 0.12);

    let refusal = |code, steps| {
        model(code).fit(&panel, &Task::horizon(steps)).map(drop).unwrap_err().to_string()
    };
    assert!(refusal("XX", 1).contains("XX") && refusal("LK", 4000).contains("2027"));
}

#[test]
fn on_hours_an_effect_is_of_the_day() {
    let first = date(2024, 1, 1).at(6, 0, 0, 0);
    let mean = |hour: i64| {
        let time = first + hour.hours();
        (20.0 + f64::from(time.hour())) * if time.day() == 1 { 3.0 } else { 1.0 }
    };
    let (mut draw, length) = (noise(2), 24 * 180);
    let values: Vec<f64> = (0..length).map(|hour| mean(hour) * (1.0 + 0.02 * draw())).collect();
    let panel = Panel::new(Clock::hourly(), [NewSeries::new("a", first, values)]).unwrap();
    let forecast = predict(&SeasonalNaive::default().with(SpecialDays::default()), &panel, 96);
    assert_within(forecast.points(), (length..length + 96).map(mean), 0.1);
}

#[test]
fn on_months_easter_counts_where_it_falls() {
    let in_march = [2002, 2005, 2008, 2013, 2016, 2024];
    let mean = |month: i64| {
        let easter = if in_march.contains(&(2000 + month / 12)) { 2 } else { 3 };
        (100.0 + 5.0 * (month % 12) as f64) * if month % 12 == easter { 1.5 } else { 1.0 }
    };
    let mut draw = noise(3);
    let values: Vec<f64> = (0..24 * 12).map(|month| mean(month) * (1.0 + 0.01 * draw())).collect();
    let panel =
        Panel::new(Clock::months(1), [NewSeries::new("a", date(2000, 1, 1), values)]).unwrap();
    let forecast = predict(&SeasonalNaive::default().with(SpecialDays::default()), &panel, 12);
    assert_within(forecast.points(), (24 * 12..25 * 12).map(mean), 0.06);
}

#[test]
fn a_day_seen_once_is_yearly_in_a_crowd_but_not_in_one_series() {
    let mean = |day: Date| weekly(day) * if (day.month(), day.day()) == (3, 8) { 4.0 } else { 1.0 };
    let eighth_of_march = |count: usize| {
        let panel =
            daily((0..count).map(|id| shop(&id.to_string(), FIRST, date(2021, 3, 7), mean)));
        predict(&SeasonalNaive::default().with(SpecialDays::default()), &panel, 1).points()[0]
    };
    assert_within(&[eighth_of_march(1), eighth_of_march(12)], [90.0, 360.0], 0.05);
}

#[test]
fn a_rare_flag_is_an_event() {
    let (last, is_promoted) = (date(2020, 12, 31), |day: Date| day.day_of_year() % 23 == 3);
    let mean = |day| weekly(day) * if is_promoted(day) { 2.5 } else { 1.0 };
    let flags: Vec<f64> = days(FIRST, last + 7.days()).map(|day| is_promoted(day).into()).collect();
    let panel = daily([shop("a", FIRST, last, mean).numbers("promotion", Role::Known, flags)]);
    let model = SeasonalNaive::default().with(SpecialDays::default());
    assert_within(
        predict(&model, &panel, 7).points(),
        days(last + 1.day(), last + 7.days()).map(mean),
        0.08,
    );
    assert!(model.fit(&panel, &Task::horizon(8)).unwrap().predict().is_err());
}

#[test]
fn what_series_share_is_learned_from_a_sample_of_any_panel() {
    let item = |id: i64| {
        let (first, last) = (FIRST + (id % 50).days(), date(2020, 8, 30));
        let flags: Vec<f64> =
            days(first, last + 2.days()).map(|day| (day.day() == 1).into()).collect();
        let mean = |day: Date| weekly(day) * if day.day() == 1 { 2.0 } else { 1.0 };
        shop(&id.to_string(), first, last, mean).numbers("sale", Role::Known, flags)
    };
    let forecast = predict(
        &SeasonalNaive::default().with(SpecialDays::default()),
        &daily((0..300).map(item)),
        2,
    );
    assert_within(forecast.points(), [90.0, 180.0].repeat(300), 0.1);
}

#[test]
fn a_weekly_pattern_that_drifts_makes_no_day_special() {
    let mean = |day: Date| match day.weekday() {
        Weekday::Saturday => 100.0 + f64::from((day - FIRST).get_days()) / 30.0,
        _ => 100.0,
    };
    let panel = daily([shop("a", FIRST, date(2029, 12, 31), mean)]);
    let forecast = predict(&Mean.with(SpecialDays::default()), &panel, 365);
    assert!(forecast.notes().is_empty(), "{:#?}", forecast.notes());
}
