use lagwise_classical::{Drift, Ets, Naive};
use lagwise_core::{
    Clock, Error, ErrorKind, Forecast, Forecaster, NewSeries, NoteKind, Panel, Result, Role, Task,
    Time,
};
use lagwise_prepare::{NetOfKnown, Prepared, Stage, Transform, WithStage};
use lagwise_regress::Linear;
use lagwise_strategies::{Direct, Ensemble, Mask, Pooled, Recursive, Rows};
use lagwise_window::Scale;
use lagwise_window::features::lookback;

use crate::{Spy, assert_near, noise, points};

fn predict(forecaster: &impl Forecaster, panel: &Panel, task: &Task) -> Forecast {
    forecaster.fit(panel, task).unwrap().predict().unwrap()
}

/// About 20, with a value of 1,000 at the time 41, and a column of zeros and one of ones.
fn spiked() -> Panel {
    let mut draw = noise(1);
    let values: Vec<f64> =
        (0..80).map(|at| if at == 40 { 1000.0 } else { 20.0 + draw() }).collect();
    let series = NewSeries::new("a", 1, values).numbers("zero", Role::Observed, [0.0; 80]);
    Panel::new(Clock::steps(), [series.numbers("one", Role::Observed, [1.0; 80])])
        .unwrap()
        .with_seasons([])
}

#[test]
fn lifting_the_floor_reaches_calibrated_quantiles() {
    let mut draw = noise(2);
    let values: Vec<f64> = (0..200).map(|at| 100.0 - 0.46 * f64::from(at) + 7.0 * draw()).collect();
    let (panel, task) = (Panel::from_values(values).unwrap(), Task::horizon(12).quantiles([0.01]));
    let model = Direct::new(Linear::default()).features([lookback(8)]);
    assert!(predict(&model, &panel, &task).quantiles().iter().all(|&bound| bound >= 0.0));
    let lifted = predict(&model.clone().allow_negative(), &panel, &task);
    let blended = predict(&Ensemble::default().with(1.0, model.allow_negative()), &panel, &task);
    for forecast in [lifted, blended] {
        assert!(
            forecast.points()[8] > 0.0
                && forecast.quantiles()[8..].iter().all(|&bound| bound < 0.0),
            "{forecast}"
        );
    }
}

#[test]
fn no_setter_switches_a_stage() {
    let model = || Recursive::new(Linear::default());
    let changed = [
        model().weights("one"),
        model().mask(Mask::Column("zero".into())),
        model().features([lookback(2)]),
        model().feature(lookback(1).of("one")),
        model().transform(Transform::Log),
    ];
    for model in changed {
        let forecast = predict(&model, &spiked(), &Task::horizon(1));
        let note = &forecast.notes()[0];
        assert_eq!(
            (note.kind, note.id.as_str(), &note.times[..]),
            (NoteKind::Spike, "a", &[Time::Step(41)][..])
        );
    }
}

#[test]
fn kept_extremes_reach_the_learner_whole() {
    let spy = Spy::predicting(0.0);
    let model =
        Recursive::new(spy.clone()).features([lookback(1)]).transform(Scale::recent_mean(20));
    let largest = |model| {
        points(&model, &spiked(), 1);
        spy.seen().targets.into_iter().fold(0.0, f64::max)
    };
    let whole = [model.clone().keep_extremes(), model.clone().stages([]).rows(Rows::PLAIN)];
    assert_near(&whole.map(largest), &[50.0; 2], 1.0);
    assert!(largest(model.stages([])) < 7.0);
}

#[test]
fn a_stage_keeps_a_models_own_quantiles() {
    let task = Task::horizon(3).quantiles([0.1, 0.9]);
    let [plain, staged] = [Ets::default().boxed(), Ets::default().with(NetOfKnown).boxed()];
    assert_eq!(predict(&staged, &spiked(), &task), predict(&plain, &spiked(), &task));
}

#[test]
fn a_member_is_left_out_only_for_the_series_that_it_fails_on() {
    let ids = ["a", "b", "c", "d", "e"];
    let panel = Panel::from_series(ids.map(|id| (id, [1.0, 2.0, 3.0]))).unwrap();
    let blend = Ensemble::default().with(1.0, Naive.with(Transform::Log)).with(1.0, Drift);
    let mut fitted =
        blend.fit(&panel, &Task::horizon(1).point(lagwise_core::Point::Median)).unwrap();
    let newer = ids
        .into_iter()
        .zip([4.0, -2.0, 4.0, 4.0, -5.0])
        .map(|(id, value)| NewSeries::new(id, 4, [value]));
    fitted.update(&Panel::new(Clock::steps(), newer).unwrap()).unwrap();
    let all = fitted.predict().unwrap();
    // Drift adds the slope of 1 that it was fitted with.
    assert_near(all.points(), &[4.5, -1.0, 4.5, 4.5, -4.0], 1e-12);
    assert_eq!(all.notes().iter().map(|note| note.id.as_str()).collect::<Vec<_>>(), ["b", "e"]);
    assert_eq!(fitted.predict_series(["a"], 1).unwrap().points(), &all.points()[..1]);
}

/// Refuses a history of under 80 steps with this error.
#[derive(Debug)]
struct Refusing(fn() -> Error);

impl Stage for Refusing {
    fn prepare(&self, history: &Panel, _: &Task) -> Result<Prepared<'_>> {
        if history.series(0).len() < 80 {
            Err(self.0())
        } else {
            Ok(Prepared::new(history.clone()))
        }
    }
}

#[test]
fn calibration_forgives_a_short_history_and_nothing_else() {
    let task = Task::horizon(2).quantiles([0.9]);
    let model = |error| Pooled::new(Linear::default()).stages([Refusing(error).into()]);
    let short = predict(&model(|| Error::too_short("80 steps")), &spiked(), &task);
    assert_eq!(short.notes()[0].kind, NoteKind::NoBacktest);
    let broken = model(|| Error::Config("a slip".into())).fit(&spiked(), &task).unwrap_err();
    assert_eq!(broken.kind(), ErrorKind::Setting);
}
