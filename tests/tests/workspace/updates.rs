//! A fitted model that takes rows as they come, against one merge of the whole panel.

use lagwise::classical::{Ar, LinearTrend, SeasonalAr};
use lagwise::jiff::civil::date;
use lagwise::jiff::tz::TimeZone;
use lagwise::prelude::*;
use lagwise::{AnyForecaster, ErrorKind, Result, Zone};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

/// A weekly pattern on a wandering level, with a gap now and then.
fn demand(seed: u64, steps: usize) -> Vec<f64> {
    let (mut random, mut level) = (Xoshiro256PlusPlus::seed_from_u64(seed), 100.0);
    let value = |step: usize| {
        level += random.random_range(-0.5..0.5);
        let season = [0.0, 4.0, 9.0, 3.0, -2.0, -8.0, -6.0][step % 7];
        if step % 53 == 20 { f64::NAN } else { level + season + random.random_range(-2.0..2.0) }
    };
    (0..steps).map(value).collect()
}

fn rows(id: &str, start: usize, values: &[f64]) -> Panel {
    let series = NewSeries::new(id, start as i64, values);
    Panel::new(Clock::steps(), [series]).unwrap().with_seasons([7])
}

fn largest_difference(left: &Forecast, right: &Forecast) -> f64 {
    let cells = |forecast: &Forecast| [forecast.points(), forecast.quantiles()].concat();
    assert_eq!(cells(left).len(), cells(right).len());
    cells(left).iter().zip(cells(right)).map(|(a, b)| (a - b).abs()).fold(0.0, f64::max)
}

fn recursions() -> Vec<AnyForecaster> {
    let seasonal = Arima::default().order([1, 1, 1]).seasonal_order([0, 1, 1]);
    let [ets, holt] = [Ets::default().boxed(), HoltWinters::default().boxed()];
    let [theta, line] = [Theta::default().boxed(), Theta::standard().boxed()];
    let [ar, profile] = [Ar::default().boxed(), SeasonalAr::default().boxed()];
    vec![ets, holt, theta, line, ar, profile, Ces::default().boxed(), seasonal.boxed()]
}

#[test]
fn rows_one_by_one_give_the_panel_of_one_merge() -> Result<()> {
    let series = |id: usize, start: i64, steps: usize, label: &str| {
        let value = start as f64 + steps as f64;
        NewSeries::new(format!("s{id}"), start, vec![value; steps])
            .numbers("price", Role::Known, vec![value; steps + 2])
            .categories("sky", Role::Observed, vec![label; steps])
            .categories("town", Role::Static, [label])
            .versions("outlook", (steps > 0).then_some((start + 1, start, value)))
    };
    let mut plain = Panel::new(Clock::steps(), (0..12).map(|id| series(id, 0, 60, "m")))?;
    let mut fitted = Naive.fit(&plain, &Task::horizon(2))?;
    let mut random = Xoshiro256PlusPlus::seed_from_u64(1);
    for round in 0..300 {
        let id = random.random_range(0..16);
        if round % 40 == 39 && plain.get(&format!("s{id}")).is_some() {
            plain = plain.filter(|series| series.id() != format!("s{id}"));
            fitted.remove([format!("s{id}")])?;
            continue;
        }
        let start = random.random_range(if round % 25 == 0 { -5..0 } else { 50..90 });
        let label = ["m", "a", "z"][random.random_range(0..1 + round / 100)];
        let newer =
            Panel::new(Clock::steps(), [series(id, start, random.random_range(1..4), label)])?;
        plain = plain.merge(&newer)?;
        fitted.update(&newer)?;
        let text = |panel: &Panel| {
            let of_series = panel.iter().map(|series| {
                let columns = panel.covariates().iter().map(|column| {
                    let label = |cell: &f64| match column.levels().filter(|_| !cell.is_nan()) {
                        Some(levels) => levels[*cell as usize].clone(),
                        None => cell.to_string(),
                    };
                    (
                        Vec::from_iter(series.covariate(column).iter().map(label)),
                        series.versions(column),
                    )
                });
                format!(
                    "{:?}",
                    (series.id(), series.tick(0), series.values(), Vec::from_iter(columns))
                )
            });
            Vec::from_iter(of_series)
        };
        assert_eq!(text(fitted.history()), text(&plain), "round {round}");
    }
    assert!(fitted.remove(["s1", "nobody"]).is_err() && fitted.history().ids() == plain.ids());
    Ok(())
}

#[test]
fn a_carried_state_forecasts_as_the_whole_history_does() -> Result<()> {
    let (values, task) = (demand(2, 1200), Task::horizon(9).quantiles([0.1, 0.9]));
    for forecaster in recursions() {
        let first = forecaster.fit(&rows("y", 0, &values[..600]), &task)?;
        let (mut whole, mut bounded) = (first.clone(), first.clone());
        bounded.keep(30)?;
        for step in 600..values.len() {
            for fitted in [&mut whole, &mut bounded] {
                fitted.update(&rows("y", step, &values[step..=step]))?;
            }
            assert!(bounded.series("y").unwrap().len() <= 30);
        }
        let right = first.forecast_from(&rows("y", 0, &values), 9)?;
        for fitted in [&whole, &bounded, &Fitted::from_bytes(&bounded.to_bytes()?)?] {
            let forecast = fitted.predict()?;
            assert_eq!(forecast.points(), right.points(), "{forecaster:?}");
            assert!(largest_difference(&forecast, &right) < 1e-9, "{forecaster:?}");
        }

        // A correction from long before the checkpoint still counts.
        let correction = rows("y", 700, &[500.0]);
        whole.update(&correction)?;
        let corrected = first.forecast_from(&rows("y", 0, &values).merge(&correction)?, 9)?;
        assert!(largest_difference(&whole.predict()?, &corrected) < 1e-9);
        assert!(largest_difference(&right, &corrected) > 1e-3);
        bounded.update(&correction)?;
        assert_eq!(bounded.predict()?.points(), right.points());
    }
    Ok(())
}

#[test]
fn a_state_keeps_its_hour_across_a_clock_change() -> Result<()> {
    let zone = TimeZone::posix("CET-1CEST,M3.5.0,M10.5.0/3").unwrap();
    let start = date(2024, 10, 1).at(0, 0, 0, 0);
    let noise = demand(3, 900);
    let values: Vec<f64> = (0..900).map(|step| noise[step] + 5.0 * (step % 24) as f64).collect();
    let all = Panel::new(
        Clock::hourly().in_zone(Zone::Named(zone)),
        [NewSeries::new("y", start, values)],
    )?;
    let first = Ets::default().fit(&all.cut(400), &Task::horizon(24))?;
    let mut fitted = first.clone();
    fitted.keep(60)?;
    (0..400).rev().try_for_each(|left| fitted.update(&all.cut(left).tail(2)))?;
    assert_eq!(fitted.predict()?.points(), first.forecast_from(&all, 24)?.points());
    Ok(())
}

#[test]
fn a_model_forecasts_much_the_same_from_the_steps_that_it_asks_for() -> Result<()> {
    let values = demand(4, 3000);
    let exact =
        [SeasonalNaive::default().boxed(), Mean.boxed(), Drift.boxed(), LinearTrend.boxed()];
    let exact = exact.into_iter().chain([Croston::default().boxed(), Tsb::default().boxed()]);
    let near = [Mstl::default().boxed(), Auto::default().effort(Effort::Fast).boxed()];
    // The noise has a deviation of 1.2.
    for (forecaster, limit) in exact.map(|one| (one, 1e-9)).chain(near.map(|one| (one, 0.4))) {
        let first = forecaster.fit(&rows("y", 0, &values[..800]), &Task::horizon(7))?;
        let (mut fitted, steps) = (first.clone(), first.memory().unwrap());
        fitted.keep(steps)?;
        for start in (800..3000).step_by(10) {
            fitted.update(&rows("y", start, &values[start..start + 10]))?;
        }
        assert!(
            steps < 2000 && (400..=steps).contains(&fitted.history().series(0).len()),
            "{steps}"
        );
        let right = first.forecast_from(&rows("y", 0, &values), 7)?;
        let difference = largest_difference(&fitted.predict()?, &right);
        assert!(difference < limit, "{forecaster:?} is off by {difference}");
    }
    Ok(())
}

#[test]
fn members_go_on_from_their_own_states_inside_stages() -> Result<()> {
    let values = demand(5, 1000);
    let blend = Ensemble::default()
        .with(1.0, Ets::default().with(Transform::Log))
        .with(1.0, Ets::default());
    let first = blend.fit(&rows("y", 0, &values[..300]), &Task::horizon(7).point(Point::Median))?;
    let mut fitted = first.clone();
    fitted.keep(20)?;
    (300..1000).try_for_each(|step| fitted.update(&rows("y", step, &values[step..=step])))?;
    let right = first.forecast_from(&rows("y", 0, &values), 7)?;
    assert!(largest_difference(&fitted.predict()?, &right) < 1e-9);
    Ok(())
}

#[test]
fn a_time_far_from_all_others_is_refused_and_changes_nothing() -> Result<()> {
    let history = rows("a", 0, &demand(6, 900)).merge(&rows("b", 0, &[1.0, 2.0]))?;
    let mut fitted =
        Naive.fit(&history.with_alignment(lagwise::Alignment::Shared), &Task::horizon(1))?;
    let before = fitted.to_bytes()?;
    let with_stray = rows("a", 900, &[1.0]).merge(&rows("a", 1265, &[1.0]))?;
    let strays = [rows("a", 1265, &[1.0]), rows("new", 1265, &[1.0]), rows("a", 1265, &[f64::NAN])];
    let long_ago = Panel::new(Clock::steps(), [NewSeries::new("a", -400, [1.0])])?;
    for stray in strays.iter().chain([&with_stray, &long_ago]) {
        let error = fitted.update(stray).unwrap_err();
        assert!(
            error.kind() == ErrorKind::Data && error.to_string().contains("max_gap"),
            "{error}"
        );
        assert_eq!(fitted.to_bytes()?, before);
    }
    // A series that was idle may resume where the others are.
    fitted.update(&rows("b", 1000, &[3.0]))?;
    fitted.max_gap(365);
    Fitted::from_bytes(&fitted.to_bytes()?)?.update(&strays[0])
}
