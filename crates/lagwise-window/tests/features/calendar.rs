use lagwise_core::jiff::civil::{Date, date};
use lagwise_core::{Clock, NewSeries, Panel, Zone};
use lagwise_window::features::*;
use lagwise_window::{Calendar, Encoding, Event};

use crate::{assert_close, cells};

/// Hourly values 0, 1, 2 and so on from midnight in New York.
fn hours_from(day: Date) -> Panel {
    let clock = Clock::hourly().in_zone(Zone::named("America/New_York").unwrap());
    Panel::new(
        clock,
        [NewSeries::new("a", day.at(0, 0, 0, 0), (0..72).map(f64::from).collect::<Vec<_>>())],
    )
    .unwrap()
}

#[test]
fn the_same_hour_yesterday_follows_the_wall_clock() {
    let features = [seasonal_lag(24, 1), calendar(Calendar::Hour, Encoding::Integer), phase(24)];
    // Noon on the day of the change is 35 hours after the start in spring, and 37 in autumn.
    assert_eq!(cells(&hours_from(date(2024, 3, 9)), features.clone(), &[(35, 1)]), [12.0; 3]);
    assert_eq!(cells(&hours_from(date(2024, 11, 2)), features.clone(), &[(37, 1)]), [12.0; 3]);
    // The second 01:00 looks back to yesterday's, not to the first.
    assert_eq!(cells(&hours_from(date(2024, 11, 2)), features, &[(26, 1)]), [1.0; 3]);
}

#[test]
fn a_short_day_does_not_bring_the_future_within_reach() {
    // Noon is 24 steps after 11:00 the day before, so yesterday's noon is not known yet.
    let found = cells(&hours_from(date(2024, 3, 8)), [seasonal_lag(24, 1)], &[(36, 24), (37, 23)]);
    assert_eq!(found, [12.0, 36.0]);
}

#[test]
fn calendar_parts_describe_the_target_time() {
    let panel =
        Panel::new(Clock::daily(), [NewSeries::new("a", date(2024, 12, 28), [0.0])]).unwrap();
    use Calendar::*;
    let parts = [Weekday, Day, DayOfYear, Week, Month, Quarter, DayIndex]
        .map(|part| calendar(part, Encoding::Integer));
    assert_eq!(cells(&panel, parts, &[(1, 3)]), [1.0, 31.0, 366.0, 1.0, 12.0, 4.0, 20088.0]);
    assert_close(
        &cells(
            &panel,
            [calendar(Quarter, Encoding::OneHot), calendar(Quarter, Encoding::Cyclic)],
            &[(1, 4)],
        ),
        &[1.0, 0.0, 0.0, 0.0, 1.0, 0.0],
    );
}

#[test]
fn fourier_terms_take_any_period() {
    let angle = std::f64::consts::TAU * 3.0 / 7.5;
    let found = cells(&Panel::from_values([0.0; 2]).unwrap(), [fourier(7.5, 2)], &[(2, 1)]);
    assert_close(&found, &[angle.sin(), angle.cos(), (2.0 * angle).sin(), (2.0 * angle).cos()]);
}

#[test]
fn events_give_their_kind_and_the_days_to_and_since() {
    let panel =
        Panel::new(Clock::daily(), [NewSeries::new("a", date(2024, 12, 22), [0.0])]).unwrap();
    let holidays = events(
        "holiday",
        [Event::new(date(2025, 1, 1), "new year"), Event::new(date(2024, 12, 25), "christmas")],
    );
    assert_close(
        &cells(&panel, [holidays], &[(1, 1), (1, 3), (1, 5)]),
        &[0.0, 2.0, f64::NAN, 1.0, 0.0, 0.0, 0.0, 5.0, 2.0],
    );
}
