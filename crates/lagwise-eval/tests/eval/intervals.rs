use approx::assert_relative_eq;
use lagwise_classical::{Mean, Naive, SeasonalNaive};
use lagwise_core::{Calibration, Forecast, Forecaster, Panel, Task};
use lagwise_eval::{Backtest, Conformal, Metric};

use crate::{noise, random_walk};

/// The 0.9 quantile of the standard normal.
const NORMAL_90: f64 = 1.2816;

fn task(horizon: usize) -> Task {
    Task::horizon(horizon).quantiles([0.1, 0.9])
}

fn panel(count: u64, values: impl Fn(u64) -> Vec<f64>) -> Panel {
    Panel::from_series((0..count).map(|seed| (seed.to_string(), values(seed))))
        .unwrap()
        .with_seasons([])
}

/// Half of the interval at one step, averaged over the series.
fn half_width(forecast: &Forecast, step: usize) -> f64 {
    let widths =
        forecast.iter().map(|rows| rows.quantiles_at(step - 1)).map(|ends| ends[1] - ends[0]);
    widths.sum::<f64>() / 2.0 / forecast.ids().len() as f64
}

fn coverage(model: impl Forecaster, panel: &Panel, horizon: usize) -> f64 {
    let scored = Backtest::rolling(1).evaluate(&Conformal::new(model), panel, &task(horizon));
    scored.unwrap().score(Metric::Coverage(0.8)).value.unwrap()
}

#[test]
fn random_walks_widen_with_the_root_of_the_step_even_past_the_horizon() {
    let fitted =
        Conformal::new(Naive).fit(&panel(600, |seed| random_walk(seed, 80)), &task(9)).unwrap();
    let forecast = fitted.predict_steps(25).unwrap();
    for step in [1, 4, 9, 25] {
        let exact = NORMAL_90 * (step as f64).sqrt();
        assert_relative_eq!(half_width(&forecast, step), exact, max_relative = 0.1);
    }
}

#[test]
fn series_of_any_size_and_length_are_covered_alike() {
    let mixed = panel(1200, |seed| {
        let (len, size) = if seed % 2 == 0 { (60, 1.0) } else { (8, 1e6) };
        noise(seed).take(len).map(|noise| size * (10.0 + noise)).collect()
    });
    let scored = Backtest::rolling(1).evaluate(&Conformal::new(Naive), &mixed, &task(4)).unwrap();
    let by_series = scored.by_series(Metric::Coverage(0.8));
    for kind in 0..2 {
        let covered = by_series.iter().skip(kind).step_by(2).map(|(_, score)| score.value.unwrap());
        assert_relative_eq!(covered.sum::<f64>() / 600.0, 0.8, epsilon = 0.05);
    }
}

#[test]
fn lone_series_are_covered_on_average_however_short() {
    for (len, horizon, least, most) in
        [(300, 6, 0.75, 0.87), (24, 6, 0.72, 0.92), (9, 4, 0.7, 0.97)]
    {
        let lone = |seed| coverage(Naive, &panel(1, |_| random_walk(seed, len)), horizon);
        let covered = (0..150).map(lone).sum::<f64>() / 150.0;
        assert!((least..most).contains(&covered), "{covered} with {len} values");
    }
}

#[test]
fn intermittent_counts_get_zero_and_smooth_series_beside_them_do_not() {
    let mixed = panel(400, |seed| {
        let value = |noise: f64| if seed % 2 == 0 { f64::from(noise > 0.5) } else { 20.0 + noise };
        noise(seed).take(120).map(value).collect()
    });
    let task = Task::horizon(4).quantiles([0.1, 0.5, 0.9]);
    let forecast = Conformal::new(Mean).fit(&mixed, &task).unwrap().predict().unwrap();
    let near = |kind: usize, exact: [f64; 3], slack: [f64; 3]| {
        let rows = forecast.iter().skip(kind).step_by(2).map(|rows| rows.quantiles_at(0));
        rows.filter(|found| (0..3).all(|at| (found[at] - exact[at]).abs() <= slack[at])).count()
    };
    assert!(near(0, [0.0, 0.0, 1.0], [0.0, 0.0, 0.3]) > 180);
    assert!(near(1, [20.0 - NORMAL_90, 20.0, 20.0 + NORMAL_90], [0.7; 3]) > 180);
}

#[test]
fn series_that_wake_after_years_of_zeros_do_not_widen_the_rest() {
    let mixed = panel(200, |seed| {
        let is_dormant = |at: usize| seed % 20 == 0 && (1..394).contains(&at);
        let value =
            |(at, noise): (usize, f64)| if is_dormant(at) { 0.0 } else { f64::from(noise > 0.5) };
        noise(seed).take(400).enumerate().map(value).collect()
    });
    let forecast = Conformal::new(Mean).fit(&mixed, &task(4)).unwrap().predict().unwrap();
    assert!(forecast.quantiles().iter().all(|&quantile| quantile < 2.0));
}

#[test]
fn only_a_series_that_has_been_negative_gets_a_negative_bound() {
    let falling =
        Panel::from_series([("a", [8.0, 9.0, 5.0, 4.0, 1.0]), ("b", [8.0, 9.0, -1.0, 4.0, 1.0])]);
    let forecast =
        Conformal::new(Naive).fit(&falling.unwrap(), &task(5)).unwrap().predict().unwrap();
    assert_eq!(forecast.series(0).quantiles_at(4)[0], 0.0);
    assert!(forecast.series(1).quantiles_at(4)[0] < 0.0);
}

#[test]
fn totals_of_independent_steps_widen_with_the_root_of_their_number() {
    let steady = panel(500, |seed| noise(seed).take(400).map(|noise| 50.0 + noise).collect());
    let fitted = Conformal::new(Mean).fit(&steady, &task(9)).unwrap();
    let totals = fitted.model().totals(fitted.history(), fitted.task()).unwrap();
    assert_relative_eq!(totals.series(0).point[8], 450.0, max_relative = 0.01);
    assert_relative_eq!(half_width(&totals, 9), 3.0 * NORMAL_90, max_relative = 0.1);
}

#[test]
fn a_calibration_is_built_from_folds_at_hand() {
    let (walks, task) = (panel(600, |seed| random_walk(seed, 60)), Task::horizon(4));
    let scored = Backtest::rolling(3).evaluate(&Naive, &walks, &task).unwrap();
    let folds: Vec<Forecast> = scored.folds().iter().map(|fold| fold.forecast().clone()).collect();
    let points = Naive.fit(&walks, &task).unwrap().predict().unwrap();
    let forecast = Calibration::new(&walks, &folds, &[0.1, 0.9]).apply(&walks, points).unwrap();
    assert_relative_eq!(half_width(&forecast, 4), 2.0 * NORMAL_90, max_relative = 0.1);
}

#[test]
fn one_value_gets_an_interval_and_a_note() {
    let fitted = Conformal::new(Naive).fit(&Panel::from_values([5.0]).unwrap(), &task(2)).unwrap();
    let forecast = fitted.predict().unwrap();
    assert!(0.0 < half_width(&forecast, 1) && half_width(&forecast, 1) < half_width(&forecast, 2));
    assert!(forecast.notes()[0].message.contains("too short to backtest"));
}

#[test]
fn scheduled_zeros_get_no_width_and_leave_the_open_steps_theirs() {
    for (count, period, open) in [(1, 7, 6), (40, 7, 6), (1, 24, 10)] {
        let shops = panel(count, |seed| {
            let value = |(at, noise)| if at % period < open { 100.0 + 5.0 * noise } else { 0.0 };
            noise(seed).take(40 * period).enumerate().map(value).collect()
        });
        let task = Task::horizon(period).quantiles([0.1, 0.5, 0.9]);
        let model = Conformal::new(SeasonalNaive::default());
        let forecast = model.fit(&shops.with_seasons([period]), &task).unwrap().predict().unwrap();
        let rows = forecast.series(0);
        for step in 0..open {
            let found = rows.quantiles_at(step);
            // The median may move from the point towards the truth.
            assert!((found[1] - 100.0).abs() < (rows.point[step] - 100.0).abs() + 2.0);
            let exact = NORMAL_90 * 5.0 * 2f64.sqrt();
            assert_relative_eq!((found[2] - found[0]) / 2.0, exact, max_relative = 0.35);
        }
        assert!((open..period).all(|step| rows.quantiles_at(step) == [0.0; 3]));
    }
}

#[test]
fn zeros_that_the_forecast_foretells_are_kept_apart_with_no_season() {
    let is_open = |at: usize| !at.is_multiple_of(5);
    let shops = panel(20, |seed| {
        let value = |(at, noise)| if is_open(at) { 100.0 + 5.0 * noise } else { 0.0 };
        noise(seed).take(200).enumerate().map(value).collect()
    });
    let informed = |history: &Panel| {
        let points = Naive.fit(history, &Task::horizon(5)).unwrap().predict().unwrap();
        points.map(|_, step, _| if is_open(step) { 100.0 } else { 2.0 })
    };
    let backtests = [5, 10, 15, 20].map(|steps| informed(&shops.cut(steps)));
    let calibration = Calibration::new(&shops, &backtests, &[0.1, 0.9]);
    let forecast = calibration.apply(&shops, informed(&shops)).unwrap();
    assert_eq!(forecast.series(0).quantiles_at(0), [0.0, 0.0]);
    assert_relative_eq!(half_width(&forecast, 3), 5.0 * NORMAL_90, max_relative = 0.25);
}

#[test]
fn one_late_shock_does_not_widen_intervals_past_its_own_size() {
    for shocked in [1, 10] {
        let value =
            |time: u32| f64::from(100 + time % 3 + if time >= 70 - shocked { 900 } else { 0 });
        let history = panel(1, |_| (0..70).map(value).collect());
        let forecast = Conformal::new(Naive).fit(&history, &task(7)).unwrap().predict().unwrap();
        assert!(half_width(&forecast, 1) < 900.0, "{forecast}");
    }
}
