//! The default forecaster on generated series whose future is known.

use lagwise_auto::{Auto, AutoModel, Effort, ProfileAr};
use lagwise_core::{
    Clock, Fitted, Forecast, Forecaster, Model, NewSeries, NoteKind, Panel, Point, Role, Task,
};
use lagwise_eval::properties::Properties;
use lagwise_prepare::ResponseCurves;
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

/// Noise from −1 to 1.
fn noise(seed: u64) -> impl FnMut() -> f64 {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
    move || random.random_range(-1.0..1.0)
}

fn forecast(panel: &Panel, task: &Task) -> Forecast {
    Auto::default().fit(panel, task).unwrap().predict().unwrap()
}

fn weekly(time: usize) -> f64 {
    100.0 + [0.0, 5.0, 8.0, 6.0, 20.0, 40.0, -30.0][time % 7]
}

/// Forecasts the week after `length` steps of `truth` with noise, and returns the largest error.
fn worst_error(length: usize, truth: impl Fn(usize) -> f64, spoil: impl Fn(&mut [f64])) -> f64 {
    let mut draw = noise(1);
    let mut values: Vec<f64> = (0..length).map(|time| truth(time) + draw()).collect();
    spoil(&mut values);
    let found = forecast(&Panel::from_values(values).unwrap().with_seasons([7]), &Task::horizon(7));
    found
        .points()
        .iter()
        .zip(length..)
        .map(|(point, time)| (point - truth(time)).abs())
        .fold(0.0, f64::max)
}

#[test]
fn it_has_the_seven_properties() {
    lagwise_auto::register_models();
    for (effort, point) in [(Effort::Fast, Point::Median), (Effort::Normal, Point::Mean)] {
        let properties =
            Properties::default().task(Task::horizon(3).quantiles([0.1, 0.9]).point(point));
        properties
            .check(&Auto::default().effort(effort))
            .unwrap_or_else(|failure| panic!("{failure}"));
    }
}

#[test]
fn it_follows_a_season_and_a_trend_at_any_length() {
    for length in [21, 200] {
        let error = worst_error(length, |time| weekly(time) + 0.5 * time as f64, |_| {});
        assert!(error < if length < 50 { 5.0 } else { 2.0 }, "{error} at {length}");
    }
}

#[test]
fn gaps_outliers_and_level_shifts_do_not_throw_it() {
    assert!(worst_error(200, weekly, |values| values[150..190].fill(f64::NAN)) < 2.0);
    assert!(worst_error(200, weekly, |values| values[195] = 1e7) < 2.0);
    for shift in [100, 170, 185] {
        let error =
            worst_error(200, |time| weekly(time) + if time >= shift { 300.0 } else { 0.0 }, |_| {});
        assert!(error < 2.0, "{error} after a shift of 300 at {shift}");
    }
}

#[test]
fn a_spike_that_returns_each_season_is_no_outlier() {
    let mut draw = noise(2);
    let values: Vec<f64> =
        (0..72).map(|month| draw() + if month % 24 == 1 { 500.0 } else { 10.0 }).collect();
    let found =
        forecast(&Panel::from_values(values).unwrap().with_seasons([24]), &Task::horizon(2));
    assert!(found.points()[1] > 400.0, "{:?}", found.points());
}

#[test]
fn an_exact_pattern_is_repeated_exactly() {
    let week = [100.0, 110.0, 105.0, 120.0, 130.0, 0.0, 0.0];
    let found = forecast(
        &Panel::from_values(week.repeat(30)).unwrap().with_seasons([7]),
        &Task::horizon(7),
    );
    assert!(
        found.points().iter().zip(week).all(|(point, value)| (point - value).abs() < 0.1),
        "{:?}",
        found.points()
    );
}

#[test]
fn the_floor_holds_until_it_is_lifted() {
    let (panel, task) =
        (Panel::from_values([9.0, 6.0, 3.0]).unwrap(), Task::horizon(2).quantiles([0.1, 0.9]));
    let floored = forecast(&panel, &task);
    assert!(floored.points().iter().chain(floored.quantiles()).all(|&value| value >= 0.0));
    let lifted = Auto::default().allow_negative().fit(&panel, &task).unwrap().predict().unwrap();
    assert!(lifted.quantiles()[2] < 0.0);
}

#[test]
fn sparse_counts_get_their_rate_as_a_mean_and_zero_as_a_median() {
    let mut draw = noise(3);
    let series = (0..30).map(|id| {
        (id.to_string(), (0..120).map(|_| if draw() > 0.6 { 5.0 } else { 0.0 }).collect::<Vec<_>>())
    });
    let panel = Panel::from_series(series).unwrap();
    let average = |point| {
        forecast(&panel, &Task::horizon(2).point(point)).points().iter().sum::<f64>() / 60.0
    };
    assert!((average(Point::Mean) - 1.0).abs() < 0.2 && average(Point::Median) < 0.2);
}

/// Sales of 50, or 90 on offer, with noise of this size, fitted for a step without and one with an offer.
fn offers(auto: Auto, size: f64) -> Fitted<AutoModel> {
    let mut draw = noise(4);
    let offers: Vec<f64> = (0..398).map(|_| f64::from(draw() > 0.3)).chain([0.0, 1.0]).collect();
    let values: Vec<f64> =
        offers[..398].iter().map(|offer| 50.0 + 40.0 * offer + size * draw()).collect();
    let series = NewSeries::new("a", 1, values).numbers("offer", Role::Known, offers);
    auto.fit(&Panel::new(Clock::steps(), [series]).unwrap(), &Task::horizon(2)).unwrap()
}

#[test]
fn a_covariate_that_a_curve_accounts_for_is_still_the_most_important() {
    let fitted = offers(Auto::default(), 10.0);
    let (forecast, importance) = (fitted.predict().unwrap(), fitted.model().explain().importance);
    assert!((forecast.points()[1] - forecast.points()[0] - 40.0).abs() < 3.0, "{forecast}");
    // A share p of offers gives the variance 1600 p (1 − p) = 364, beside the noise's 33.
    assert!(importance[0].0 == "offer" && (importance[0].1 - 0.92).abs() < 0.03, "{importance:?}");
}

#[test]
fn a_cycle_of_four_weeks_is_found_beside_the_week() {
    let mut draw = noise(7);
    let cycle: Vec<f64> = (0..28).map(|_| 100.0 + 20.0 * draw()).collect();
    let mut daily = |period: usize| {
        let values: Vec<f64> = (0..700).map(|day| cycle[day % period] + 6.0 * draw()).collect();
        let series = NewSeries::new("a", lagwise_core::jiff::civil::date(2020, 1, 1), values);
        forecast(&Panel::new(Clock::daily(), [series]).unwrap(), &Task::horizon(28))
    };
    let has_more =
        |found: &Forecast| found.notes().iter().any(|note| note.kind == NoteKind::Season);
    let (found, weekly) = (daily(28), daily(7));
    let error: f64 =
        found.points().iter().zip(&cycle).map(|(point, mean)| (point - mean).abs()).sum();
    assert!(error / 28.0 < 1.2 && has_more(&found) && !has_more(&weekly), "{found}");
}

#[test]
fn a_covariate_that_determines_a_series_is_followed_closely() {
    let forecast = offers(Auto::default(), 1.0).predict().unwrap();
    assert!(
        (forecast.points()[0] - 50.0).abs() < 0.5 && (forecast.points()[1] - 90.0).abs() < 0.5,
        "{forecast}"
    );
}

#[test]
fn a_level_shift_inside_the_backtest_widens_the_intervals() {
    // With hindsight, the shift would be closed before any member was tested.
    let width = |jump: f64| {
        let mut draw = noise(6);
        let series = (0..20).map(|id| {
            let values =
                (0..120).map(|at| 1000.0 + draw() + if at >= 100 + id % 5 { jump } else { 0.0 });
            (id.to_string(), values.collect::<Vec<_>>())
        });
        let found = forecast(
            &Panel::from_series(series).unwrap(),
            &Task::horizon(12).quantiles([0.05, 0.95]),
        );
        found.quantiles()[23] - found.quantiles()[22]
    };
    assert!(width(0.0) < 3.0 && width(100.0) > 50.0, "{} and {}", width(0.0), width(100.0));
}

#[test]
fn the_weight_goes_to_members_that_read_a_covariate_which_matters() {
    let fitted = offers(Auto::default().without::<ResponseCurves>(), 5.0);
    let (points, explanation) =
        (fitted.predict().unwrap().points().to_vec(), fitted.model().explain());
    assert!((points[0] - 50.0).abs() < 2.0 && (points[1] - 90.0).abs() < 2.0, "{points:?}");
    let member =
        |name: &str| explanation.members.iter().find(|member| member.name == name).unwrap();
    assert_eq!((member("ets").weight, member("seasonal naive").score), (0.0, Some(1.0)));
    assert!(explanation.importance[0].0.starts_with("offer"), "{:?}", explanation.importance[0]);
}

#[test]
fn intervals_cover_what_they_claim_across_mixed_lengths_and_sizes() {
    let mut draw = noise(5);
    let series = (0..60).map(|id: usize| {
        let (length, size) = (20 + id, 10_f64.powi(id as i32 % 5));
        NewSeries::new(
            id.to_string(),
            100 - length as i64,
            (0..length).map(|_| size * (10.0 + draw())).collect::<Vec<_>>(),
        )
    });
    let panel = Panel::new(Clock::steps(), series).unwrap();
    let found = forecast(&panel.cut(4), &Task::horizon(4).quantiles([0.1, 0.9]));
    let covered = found.iter().zip(panel.iter()).flat_map(|(rows, series)| {
        (0..4).filter(move |&step| {
            (rows.quantiles_at(step)[0]..=rows.quantiles_at(step)[1])
                .contains(&series.value_at(rows.ticks[step]))
        })
    });
    let count = covered.count();
    assert!((173..=211).contains(&count), "{count} of 240");
}

#[test]
fn a_profile_is_kept_and_a_departure_from_it_decays() {
    let (mut draw, mut departure) = (noise(8), 0.0);
    let mut value = |time| {
        departure = 0.8 * departure + draw();
        weekly(time) + departure
    };
    let panel = Panel::from_values((0..1400).map(&mut value).collect::<Vec<_>>())
        .unwrap()
        .with_seasons([7]);
    let mut fitted = ProfileAr.fit(&panel, &Task::horizon(14)).unwrap();
    fitted
        .update(
            &Panel::new(Clock::steps(), [NewSeries::new("y", 1401, [weekly(1400) + 5.0])]).unwrap(),
        )
        .unwrap();
    for (point, step) in fitted.predict().unwrap().points().iter().zip(1..) {
        let right = weekly(1400 + step) + 5.0 * 0.8_f64.powi(step as i32);
        assert!((point - right).abs() < 0.5, "{point} is not {right} at step {step}");
    }
    lagwise_auto::register_models();
    Properties::default().check(&ProfileAr).unwrap_or_else(|failure| panic!("{failure}"));
}
