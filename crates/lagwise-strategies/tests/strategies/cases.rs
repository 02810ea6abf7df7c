use lagwise_core::{Clock, Error, Forecaster, NewSeries, Panel, Role, Task};
use lagwise_regress::Linear;
use lagwise_strategies::{DirRec, Direct, Recursive, Strategy, Tabular};
use lagwise_window::features::*;
use lagwise_window::{Pool, Scale, Stat};

use crate::{STRATEGIES, Spy, assert_near, points};

const NAN: f64 = f64::NAN;

fn on_one_thread<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap().install(work)
}

#[test]
fn a_short_series_never_reads_its_neighbour() {
    let panel =
        Panel::from_series([("a", (100..110).map(f64::from).collect()), ("b", vec![1.0, 2.0])])
            .unwrap();
    let spy = Spy::predicting(7.0);
    let fitted = Recursive::new(spy.clone())
        .features([lag(4)])
        .transform(Scale::None)
        .fit(&panel, &Task::horizon(5))
        .unwrap();
    fitted.predict_series(["b"], fitted.task().horizon).unwrap();
    assert_near(&spy.seen().inputs.concat(), &[NAN, NAN, 1.0, 2.0, 7.0], 0.0);
}

#[test]
fn an_observed_covariate_is_never_read_past_the_origin() {
    let values: Vec<f64> = (1..=12).map(f64::from).collect();
    let series = NewSeries::new("a", 1, values.clone()).numbers("copy", Role::Observed, values);
    let history = Panel::new(Clock::steps(), [series]).unwrap().cut(2);
    for strategy in STRATEGIES {
        let spy = Spy::predicting(0.0);
        points(
            &Tabular::new(strategy, spy.clone())
                .features([covariate("copy")])
                .transform(Scale::None),
            &history,
            2,
        );
        assert_eq!(
            spy.seen().inputs.iter().map(|row| row[0]).collect::<Vec<_>>(),
            [10.0, 10.0],
            "{strategy}"
        );
    }
}

fn promotions(future: &[f64]) -> Panel {
    let flags: Vec<f64> = (0..120_u32)
        .map(|time| f64::from(time.wrapping_mul(2_654_435_761).count_ones() % 2))
        .collect();
    let values: Vec<f64> = flags.iter().map(|flag| 10.0 + 5.0 * flag).collect();
    Panel::new(
        Clock::steps(),
        [NewSeries::new("a", 1, values).numbers("p", Role::Known, [&flags, future].concat())],
    )
    .unwrap()
}

#[test]
fn a_known_covariate_is_read_at_each_target_time() {
    for strategy in STRATEGIES {
        let (panel, default) =
            (promotions(&[0.0, 1.0, 0.0]), Tabular::new(strategy, Linear::default()));
        assert_near(&points(&default, &panel, 3), &[10.0, 15.0, 10.0], 1e-3);
        assert_near(
            &points(&default.features([covariate("p")]).transform(Scale::None), &panel, 3),
            &[10.0, 15.0, 10.0],
            1e-5,
        );
    }
}

#[test]
fn a_known_covariate_is_followed_when_it_leaves_its_past_pattern() {
    for (period, length) in [(2, 8), (3, 20), (7, 60)] {
        let flags: Vec<f64> = (0..length).map(|time| f64::from(time % period == 0)).collect();
        let values: Vec<f64> = flags.iter().map(|flag| 10.0 + 5.0 * flag).collect();
        let series = NewSeries::new("a", 1, values).numbers(
            "p",
            Role::Known,
            [flags, vec![0.0, 1.0, 0.0]].concat(),
        );
        let panel = Panel::new(Clock::steps(), [series]).unwrap();
        for strategy in STRATEGIES {
            assert_near(
                &points(&Tabular::new(strategy, Linear::default()), &panel, 3),
                &[10.0, 15.0, 10.0],
                1e-9,
            );
        }
    }
}

#[test]
fn a_known_covariate_with_no_future_is_named() {
    for future in [&[0.0][..], &[0.0, NAN, 1.0]] {
        let error = Direct::new(Linear::default())
            .fit(&promotions(future), &Task::horizon(3))
            .unwrap()
            .predict()
            .unwrap_err();
        assert_eq!(
            error.to_string(),
            r#"series "a" has no value of the known covariate "p" at 122"#
        );
    }
}

#[test]
fn early_stopping_holds_out_the_last_times_of_every_series() {
    let times = |base: f64| (1..=10).map(|time| base + f64::from(time)).collect::<Vec<_>>();
    let panel = Panel::from_series([("a", times(0.0)), ("b", times(100.0))]).unwrap();
    let spy = Spy::predicting(0.0);
    let model = |strategy| {
        Tabular::new(strategy, spy.clone())
            .features([lookback(1)])
            .transform(Scale::None)
            .early_stopping(0.2)
    };
    points(&model(Strategy::Recursive), &panel, 1);
    let seen = spy.seen();
    assert_eq!((seen.held_out, seen.targets.last()), (vec![9.0, 10.0, 109.0, 110.0], Some(&108.0)));
    // Three steps ahead, time 9 is forecast from time 6.
    points(&model(Strategy::Pooled), &panel, 3);
    assert_eq!(spy.seen().targets.into_iter().fold(0.0, f64::max), 106.0);
}

#[test]
fn an_update_carries_expanding_windows_on() {
    let spy = Spy::predicting(0.0);
    let model = Recursive::new(spy.clone())
        .features([expanding(Stat::Min), expanding(Stat::Mean)])
        .transform(Scale::None);
    let mut fitted =
        model.fit(&Panel::from_values([9.0, 8.0, 9.0]).unwrap(), &Task::horizon(1)).unwrap();
    fitted
        .update(&Panel::new(Clock::steps(), [NewSeries::new("y", 4, [2.0, 7.0])]).unwrap())
        .unwrap();
    fitted.predict().unwrap();
    assert_eq!(spy.seen().inputs, [[2.0, 7.0]]);
}

#[test]
fn recursion_feeds_group_totals_with_forecasts() {
    let panel = Panel::from_series([("a", [1.0, 2.0, 3.0]), ("b", [10.0, 20.0, 30.0])]).unwrap();
    let spy = Spy::predicting(4.0);
    points(
        &Recursive::new(spy.clone())
            .features([lookback(1).over(Pool::Sum, &[])])
            .transform(Scale::None),
        &panel,
        2,
    );
    assert_eq!(spy.seen().inputs.concat(), [33.0, 33.0, 8.0, 8.0]);
}

#[test]
fn dirrec_feeds_each_step_the_ones_before() {
    let spy = Spy::predicting(9.0);
    let model = DirRec::new(spy.clone()).features([lookback(1)]).transform(Scale::None);
    on_one_thread(|| points(&model, &Panel::from_values([1.0, 2.0, 3.0, 4.0, 5.0]).unwrap(), 3));
    assert_eq!(spy.seen().inputs, [vec![5.0], vec![5.0, 9.0], vec![5.0, 9.0, 9.0]]);
}

#[test]
fn only_a_recursive_model_goes_past_its_horizon_or_takes_a_near_lag() {
    let panel = Panel::from_values((1..=30).map(f64::from).collect::<Vec<_>>()).unwrap();
    for strategy in STRATEGIES {
        let model = Tabular::new(strategy, Linear::default());
        let further = model.fit(&panel, &Task::horizon(2)).unwrap().predict_steps(3);
        let near = model.features([lag(1)]).fit(&panel, &Task::horizon(2));
        if strategy == Strategy::Recursive {
            assert_near(further.unwrap().points(), &[31.0, 32.0, 33.0], 1e-4);
            assert!(near.is_ok());
        } else {
            assert!(
                matches!(further, Err(Error::Horizon { asked: 3, fitted: 2 }))
                    && matches!(near, Err(Error::Leak { .. }))
            );
        }
    }
}
