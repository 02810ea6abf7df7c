use lagwise_classical::Mean;
use lagwise_core::{Clock, Forecaster, NewSeries, NoteKind, Panel, Role, Task};
use lagwise_prepare::{ResponseCurves, WithStage};

use crate::{assert_within, noise, predict};

fn panel(series: impl IntoIterator<Item = NewSeries>) -> Panel {
    Panel::new(Clock::steps(), series).unwrap().with_seasons([])
}

#[test]
fn a_bent_curve_is_followed_past_the_values_seen() {
    let load = |heat: f64| 100.0 * (0.02 * (heat - 15.0).abs()).exp();
    let mut draw = noise(1);
    let mut heat: Vec<f64> = (0..2000).map(|at| f64::from(at * 7 % 31)).collect();
    let loads: Vec<f64> = heat.iter().map(|&heat| load(heat) * (1.0 + 0.02 * draw())).collect();
    let plan = [0.0, 15.0, 30.0, 40.0];
    heat.extend(plan);
    let history = panel([NewSeries::new("grid", 1, loads).numbers("heat", Role::Known, heat)]);
    let forecast = predict(&Mean.with(ResponseCurves::default()), &history, 4);
    assert_within(forecast.points(), plan.map(load), 0.02);
    assert_eq!(forecast.notes()[0].kind, NoteKind::Covariates);
}

#[test]
fn an_amount_stays_an_amount_as_the_level_grows() {
    let mut draw = noise(2);
    let mut mail: Vec<f64> = (0..200).map(|_| f64::from(draw() > 0.5)).collect();
    let sale = |(at, mail): (usize, &f64)| 10.0 + at as f64 + 30.0 * mail + 2.0 * draw();
    let sales: Vec<f64> = mail.iter().enumerate().map(sale).collect();
    mail.extend([0.0, 1.0]);
    let history = panel([NewSeries::new("shop", 1, sales).numbers("mail", Role::Known, mail)]);
    let forecast = predict(&Mean.with(ResponseCurves::default()), &history, 2);
    assert_within(&[forecast.points()[1] - forecast.points()[0]], [30.0], 0.05);
}

#[test]
fn a_series_that_never_had_a_promotion_takes_the_panels_lift() {
    let mut draw = noise(3);
    let mut item = |id: usize, bar: f64| {
        let mut promoted: Vec<f64> = (0..40).map(|_| f64::from(draw() > bar)).collect();
        let sale = |on: &f64| (10 * id) as f64 * (1.0 + on) * (1.0 + 0.1 * draw());
        let sales: Vec<f64> = promoted.iter().map(sale).collect();
        promoted.extend([0.0, 1.0]);
        NewSeries::new(id.to_string(), 1, sales).numbers("promoted", Role::Known, promoted)
    };
    let history = panel((1..50).map(|id| item(id, 1.0)).collect::<Vec<_>>());
    let model = Mean.with(ResponseCurves::default());
    let mut fitted = model.fit(&history, &Task::horizon(2)).unwrap();
    fitted.update(&panel([item(50, f64::INFINITY)])).unwrap();
    let forecast = fitted.predict_series(["50"], 2).unwrap();
    assert_within(forecast.points(), [500.0, 1000.0], 0.08);
}

#[test]
fn unrelated_covariates_are_seldom_believed() {
    let is_believed = |seed: &u64| {
        let mut draw = noise(*seed);
        let mut walk = |steps: usize| -> Vec<f64> {
            (0..steps).scan(100.0, |level, _| Some((*level += 0.2 + draw(), *level).1)).collect()
        };
        let steps = [30, 400][*seed as usize % 2];
        let series = NewSeries::new("a", 1, walk(steps))
            .numbers("first", Role::Known, walk(steps + 1))
            .numbers("second", Role::Known, walk(steps + 1));
        !predict(&Mean.with(ResponseCurves::default()), &panel([series]), 1).notes().is_empty()
    };
    assert!((0..100).filter(is_believed).count() <= 2);
}
