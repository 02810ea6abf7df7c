use lagwise_classical::{Drift, Mean, Naive};
use lagwise_core::{Forecast, Forecaster, Panel, Task};
use lagwise_prepare::{Limits, ObservedLimits, Transform, WithStage};

use crate::{noise, predict};

fn panel(values: impl IntoIterator<Item = f64>, season: usize) -> Panel {
    Panel::from_values(values.into_iter().collect::<Vec<_>>()).unwrap().with_seasons([season])
}

#[test]
fn limits_hold_for_points_and_quantiles_in_the_targets_units() {
    let mut draw = noise(1);
    let rising = panel((0..60).map(|at| 30.0 + f64::from(at) + draw()), 1);
    let model = Drift.with(Limits::between(91.0, 100.0)).with(Transform::Log);
    let forecast =
        model.fit(&rising, &Task::horizon(30).quantiles([0.01, 0.99])).unwrap().predict().unwrap();
    assert!(
        forecast
            .points()
            .iter()
            .chain(forecast.quantiles())
            .all(|value| (91.0..=100.0).contains(value))
    );
    assert_eq!((forecast.quantiles()[0], forecast.points()[29]), (91.0, 100.0));
    let refusal = Drift
        .with(Limits::between(2.0, 1.0))
        .fit(&rising, &Task::horizon(1))
        .map(drop)
        .unwrap_err();
    assert!(refusal.to_string().contains("at most `max`"), "{refusal}");
}

#[test]
fn a_ceiling_that_is_sat_on_holds_and_a_record_does_not() {
    let mut draw = noise(2);
    let rising: Vec<f64> = (0..100).map(|at| 60.0 + 0.45 * f64::from(at) + 3.0 * draw()).collect();
    let last =
        |values: Vec<f64>| predict(&Drift.with(ObservedLimits), &panel(values, 1), 50).points()[49];
    assert_eq!(last(rising.iter().map(|value| value.min(95.0)).collect()), 95.0);
    assert!(last(rising) > 115.0);
}

#[test]
fn a_closed_phase_stays_zero_and_a_total_never_falls() {
    let mut draw = noise(3);
    let seasonal = panel((0..48).map(|at| if at % 12 < 9 { 0.0 } else { 100.0 + draw() }), 12);
    let forecast = predict(&Mean.with(ObservedLimits), &seasonal, 12);
    assert!(forecast.points()[..9] == [0.0; 9] && forecast.points()[9] > 20.0);
    let total = panel((0..40).map(|at| f64::from(at * at)), 1);
    assert_eq!(predict(&Mean.with(ObservedLimits), &total, 2).points(), [1521.0; 2]);
}

#[test]
fn a_weak_peak_does_not_take_the_off_season_down_with_it() {
    let mut draw = noise(4);
    let mean = |at: i32| {
        10.0 + f64::from((8 - (at % 40 - 20).abs()).max(0)) * if at < 240 { 5.0 } else { 0.5 }
    };
    let history = panel((0..261).map(|at| mean(at) + 0.3 * draw()), 40);
    let model = || Naive.with(Transform::Difference(40));
    let lowest = |forecast: Forecast| forecast.points().iter().copied().fold(f64::NAN, f64::min);
    assert!(lowest(predict(&model(), &history, 20)) < 0.0);
    assert!((9.3..10.0).contains(&lowest(predict(&model().with(ObservedLimits), &history, 20))));
}
