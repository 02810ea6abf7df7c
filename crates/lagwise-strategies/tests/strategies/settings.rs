use std::ops::ControlFlow;

use lagwise_classical::{Drift, Naive};
use lagwise_core::jiff::civil::date;
use lagwise_core::{Clock, Error, Forecaster, Learning, NewSeries, Panel, Role, Task};
use lagwise_regress::Linear;

use lagwise_strategies::{Direct, Ensemble, Importance, Mask, Pooled, Recursive, Scope};
use lagwise_window::Scale;
use lagwise_window::features::*;

use crate::{Spy, assert_near, noise, points};

fn raw(spy: &Spy) -> lagwise_strategies::Tabular<Spy> {
    Recursive::new(spy.clone()).features([lookback(1)]).transform(Scale::None)
}

fn flagged() -> Panel {
    let series = NewSeries::new("a", date(2024, 1, 1), [1.0, 2.0, 3.0, 4.0, 5.0]).numbers(
        "flag",
        Role::Observed,
        [0.0, 2.0, 0.0, 0.0, 4.0],
    );
    Panel::new(Clock::daily(), [series]).unwrap()
}

#[test]
fn masked_times_are_neither_targets_nor_inputs() {
    let spy = Spy::predicting(0.0);
    points(&raw(&spy).mask(Mask::Column("flag".into())), &flagged(), 1);
    let seen = spy.seen();
    assert!(seen.targets == [3.0, 4.0] && seen.inputs[0][0].is_nan());
    points(
        &raw(&spy).mask(Mask::Days { from: date(2024, 1, 3), to: date(2024, 1, 4) }),
        &flagged(),
        1,
    );
    assert_eq!(spy.seen().targets, [2.0, 5.0]);
}

#[test]
fn weights_and_age_multiply() {
    let spy = Spy::predicting(0.0);
    points(&raw(&spy).weights("flag").half_life(1.0), &flagged(), 1);
    let seen = spy.seen();
    assert_eq!((seen.targets, seen.weights), (vec![2.0, 5.0], vec![0.25, 4.0]));
}

#[test]
fn a_scope_gives_each_group_its_own_model() {
    let series =
        |id, kind, factor: f64| {
            NewSeries::new(id, 1, (0..8).map(|time| factor.powi(time)).collect::<Vec<_>>())
                .categories("kind", Role::Static, [kind])
        };
    let panel = Panel::new(
        Clock::steps(),
        [series("a", "up", 2.0), series("b", "down", 0.5), series("c", "up", 2.0)],
    )
    .unwrap();
    for scope in [Scope::Series, Scope::Group("kind".into())] {
        let model = Direct::new(Linear::least_squares())
            .features([lookback(1)])
            .transform(Scale::None)
            .scope(scope);
        assert_near(&points(&model, &panel, 1), &[256.0, 1.0 / 256.0, 256.0], 1e-6);
    }
}

fn walks(count: usize, length: usize) -> Panel {
    let mut draw = noise(3);
    let mut walk = || {
        let steps = (0..length).map(|_| draw());
        steps
            .scan(100.0, |level, step| Some(std::mem::replace(level, *level + step)))
            .collect::<Vec<_>>()
    };
    Panel::from_series((0..count).map(|id| (id.to_string(), walk()))).unwrap().with_seasons([])
}

#[test]
fn sampling_keeps_to_its_budget_and_leans_to_recent_origins() {
    let spy = Spy::predicting(0.0);
    let panel = Panel::from_series(
        (0..20).map(|id| (id.to_string(), (0..1000).map(f64::from).collect::<Vec<_>>())),
    )
    .unwrap();
    points(
        &Pooled::new(spy.clone()).features([lookback(1)]).transform(Scale::None).max_rows(5000),
        &panel,
        6,
    );
    let targets = spy.seen().targets;
    assert!((4800..5200).contains(&targets.len()), "{}", targets.len());
    assert!(targets.iter().filter(|&&time| time >= 500.0).count() > 2 * targets.len() / 3);
}

#[test]
fn only_a_table_that_treats_all_series_alike_learns_from_a_sample() {
    let model = || Pooled::new(Linear::default());
    assert_eq!(model().max_rows(900).learning(), Learning::SAMPLE);
    assert_eq!(model().max_rows(300_000).learning(), Learning::Sample(20_000));
    let grouped = lookback(1).over(lagwise_window::Pool::Sum, &[]);
    for model in
        [model().scope(Scope::Series), model().feature(series_id()), model().feature(grouped)]
    {
        assert_eq!(model.learning(), Learning::Whole);
    }
}

#[test]
fn an_ensemble_is_the_weighted_mean_of_its_members() {
    let ensemble = Ensemble::default().with(3.0, Naive).with(1.0, Drift);
    assert_eq!(points(&ensemble, &Panel::from_values([0.0, 4.0, 8.0]).unwrap(), 2), [9.0, 10.0]);
}

#[test]
fn importance_finds_the_feature_that_matters() {
    let mut draw = noise(4);
    let [cause, idle] = [(); 2].map(|()| (0..300).map(|_| draw()).collect::<Vec<_>>());
    let values: Vec<f64> = cause.iter().map(|cause| 5.0 * cause + draw()).collect();
    let series = NewSeries::new("a", 1, values).numbers("cause", Role::Known, cause).numbers(
        "idle",
        Role::Known,
        idle,
    );
    let panel = Panel::new(Clock::steps(), [series]).unwrap();
    let model = Direct::new(Linear::default())
        .features([lookback(3), covariate("cause"), covariate("idle")])
        .transform(Scale::None);
    let found = Importance::default()
        .group("lookback", &["last_"])
        .run(&model, &panel, &Task::horizon(2))
        .unwrap();
    // Shuffling adds twice the cause's variance, which is 25 times the noise's.
    assert!(found[0].0 == "cause" && (30.0..80.0).contains(&found[0].1), "{found:?}");
    assert!(found.len() == 3 && found[1].1.abs() < 0.2, "{found:?}");
}

#[test]
fn a_monitor_can_cancel() {
    let task = Task::horizon(2).monitor(|_| ControlFlow::Break(()));
    assert!(matches!(
        Direct::new(Linear::default()).fit(&walks(2, 30), &task),
        Err(Error::Cancelled)
    ));
}

#[test]
fn rows_can_be_weighed_by_the_scale_at_their_origin() {
    let spy = Spy::predicting(0.0);
    let model = Recursive::new(spy.clone())
        .features([lookback(1)])
        .transform(Scale::recent_mean(1))
        .weigh_by_scale(0.5);
    points(&model, &Panel::from_values([4.0, 9.0, 25.0, 1000.0]).unwrap(), 1);
    assert_near(&spy.seen().weights, &[2.0, 3.0, 5.0], 1e-12);
}
