//! Each stage around a plain forecaster, on generated series whose future is known.

mod directions;
mod interventions;
mod limits;
mod parts;
mod response;
mod special_days;

use lagwise_classical::{Mean, SeasonalNaive};
use lagwise_core::jiff::ToSpan;
use lagwise_core::jiff::civil::Date;
use lagwise_core::{Clock, Forecast, Forecaster, NewSeries, Panel, Task, register_model};
use lagwise_eval::properties::Properties;
use lagwise_prepare::{Staged, StagedModel, Stages, Trend, WithStage};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

const WEEK: [f64; 7] = [0.9, 0.9, 0.95, 1.0, 1.15, 1.3, 0.8];

/// Nearly normal noise with a standard deviation of 1.
fn noise(seed: u64) -> impl FnMut() -> f64 {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
    move || (0..12).map(|_| random.random_range(-0.5..0.5)).sum()
}

fn days(first: Date, last: Date) -> impl Iterator<Item = Date> + Clone {
    first.series(1.day()).take_while(move |&day| day <= last)
}

fn weekly(day: Date) -> f64 {
    100.0 * WEEK[day.weekday().to_monday_zero_offset() as usize]
}

/// A daily series of these means, with noise of 2%.
fn shop(id: &str, first: Date, last: Date, mean: impl Fn(Date) -> f64) -> NewSeries {
    let mut draw = noise(id.bytes().fold(0, |seed, byte| 31 * seed + u64::from(byte)));
    NewSeries::new(
        id,
        first,
        days(first, last).map(|day| mean(day) * (1.0 + 0.02 * draw())).collect::<Vec<_>>(),
    )
}

fn daily(series: impl IntoIterator<Item = NewSeries>) -> Panel {
    Panel::new(Clock::daily(), series).unwrap()
}

fn predict(forecaster: &impl Forecaster, panel: &Panel, steps: usize) -> Forecast {
    forecaster.fit(panel, &Task::horizon(steps)).unwrap().predict().unwrap()
}

#[track_caller]
fn assert_within(found: &[f64], right: impl IntoIterator<Item = f64>, share: f64) {
    let right: Vec<f64> = right.into_iter().collect();
    let scale = right.iter().sum::<f64>().abs() / right.len() as f64;
    let is_near =
        |(found, right): (&f64, &f64)| (found - right).abs() <= share * right.abs().max(scale);
    assert!(
        found.len() == right.len() && found.iter().zip(&right).all(is_near),
        "{found:.1?} is not {right:.1?}"
    );
}

#[test]
fn the_standard_stages_have_the_seven_properties() {
    lagwise_classical::register_models();
    register_model::<StagedModel>("staged");
    let staged = Staged::new(SeasonalNaive::default(), Stages::standard().iter().cloned());
    let properties = Properties::default().task(Task::horizon(3).quantiles([0.1, 0.9]));
    properties.check(&staged).unwrap_or_else(|failure| panic!("{failure}"));
}

#[test]
fn a_line_and_steady_growth_are_carried_on_and_a_random_walk_is_not() {
    let mut draw = noise(1);
    let line = |at: usize| 500.0 - 3.0 * at as f64;
    let mut values: Vec<f64> = (0..80).map(|at| line(at) + draw()).collect();
    values[70..].fill(f64::NAN);
    let panel = |values: Vec<f64>| Panel::from_values(values).unwrap().with_seasons([]);
    assert_within(
        predict(&Mean.with(Trend), &panel(values), 20).points(),
        (80..100).map(line),
        0.01,
    );

    let growth = |at: usize| 1.16_f64.powi(at as i32);
    let values = (0..60).map(|at| growth(at) * (1.0 + 0.02 * draw())).collect();
    assert_within(
        predict(&Mean.with(Trend), &panel(values), 14).points(),
        (60..74).map(growth),
        0.03,
    );

    let walks = (0..200).map(|id| {
        let steps = (0..60).scan(100.0, |level, _| Some((*level += 0.3 + draw(), *level).1));
        (id.to_string(), steps.collect::<Vec<f64>>())
    });
    let walks = Panel::from_series(walks.collect::<Vec<_>>()).unwrap().with_seasons([]);
    assert!(predict(&Mean.with(Trend), &walks, 1).notes().len() <= 6);
}
