use std::ops::ControlFlow;

use lagwise_classical::{Drift, Naive};
use lagwise_core::{
    Alignment, Clock, Error, Forecast, Forecaster, Model, NewSeries, Panel, Result, Task,
};
use lagwise_eval::{Backtest, Metric};

use crate::random_walk;

/// Forecasts 100 times the number of values that it was fitted on, plus the number that it is run over.
struct Count(f64);

impl Forecaster for Count {
    type Model = Count;

    fn name(&self) -> String {
        "count".into()
    }

    fn learn(&self, history: &Panel, _: &Task) -> Result<Count> {
        Ok(Count(history.target().values().len() as f64))
    }
}

impl Model for Count {
    fn forecast(&self, history: &Panel, task: &Task) -> Result<Forecast> {
        Forecast::per_series(history, task, |series, slots| {
            slots.point.fill(100.0 * self.0 + series.len() as f64);
            Ok(())
        })
    }
}

fn ramp(len: u32) -> Vec<f64> {
    (1..=len).map(f64::from).collect()
}

/// The origin, time and forecast of each row, for the values 1 to 10.
fn rows(backtest: Backtest, horizon: usize) -> Vec<(i64, i64, f64)> {
    let panel = Panel::from_values(ramp(10)).unwrap();
    let scored = backtest.evaluate(&Count(0.0), &panel, &Task::horizon(horizon)).unwrap();
    assert!(scored.rows().all(|row| row.actual == row.tick as f64));
    scored.rows().map(|row| (row.origin, row.tick, row.forecast)).collect()
}

#[test]
fn folds_lie_where_the_settings_say() {
    assert_eq!(
        rows(Backtest::rolling(2), 2),
        [(6, 7, 606.0), (6, 8, 606.0), (8, 9, 808.0), (8, 10, 808.0)]
    );
    assert_eq!(rows(Backtest::rolling(2).step(3), 1), [(6, 7, 606.0), (9, 10, 909.0)]);
    assert_eq!(rows(Backtest::rolling(2).gap(2), 1), [(6, 9, 606.0), (7, 10, 707.0)]);
    assert_eq!(rows(Backtest::rolling(2).sliding(4), 1), [(8, 9, 404.0), (9, 10, 404.0)]);
    assert_eq!(
        rows(Backtest::rolling(3).refit_every(2), 1),
        [(7, 8, 707.0), (8, 9, 708.0), (9, 10, 909.0)]
    );
}

#[test]
fn an_origin_is_one_cut_through_the_panel() {
    let series = [("early", 1, 8), ("ended", 1, 3), ("new", 9, 2), ("whole", 1, 10)];
    let panel = Panel::new(
        Clock::steps(),
        series.map(|(id, start, len)| NewSeries::new(id, start, ramp(len))),
    )
    .unwrap();
    let times = |alignment| {
        let panel = panel.clone().with_alignment(alignment);
        let scored = Backtest::rolling(1).evaluate(&Naive, &panel, &Task::horizon(3)).unwrap();
        scored.rows().map(|row| format!("{} {}", row.id, row.tick)).collect::<Vec<_>>().join(", ")
    };
    assert_eq!(times(Alignment::Shared), "early 8, whole 8, whole 9, whole 10");
    assert_eq!(times(Alignment::FromEnd), "early 6, early 7, early 8, whole 8, whole 9, whole 10");
}

#[test]
fn a_backtest_that_does_not_fit_is_refused() {
    let (panel, task) = (Panel::from_values(ramp(10)).unwrap(), Task::horizon(4));
    let error = |backtest: Backtest| backtest.run(&Naive, &panel, &task).unwrap_err().to_string();
    assert!(
        error(Backtest::rolling(3)).contains("hold out 12 steps, and the longest series has 10")
    );
    assert!(error(Backtest::rolling(usize::MAX).gap(usize::MAX)).contains("does not fit"));
    assert!(error(Backtest::rolling(0)).contains("`folds`"));
    assert!(error(Backtest::rolling(1).step(0)).contains("`step`"));
    let shortened = Backtest::rolling(3).shortened_for(&panel, &task);
    assert_eq!(shortened.evaluate(&Naive, &panel, &task).unwrap().folds().len(), 1);
}

#[test]
fn the_monitor_cancels_a_backtest() {
    let task = Task::horizon(1).monitor(|_| ControlFlow::Break(()));
    let outcome =
        Backtest::rolling(2).run(&Count(0.0), &Panel::from_values(ramp(10)).unwrap(), &task);
    assert!(matches!(outcome, Err(Error::Cancelled)));
}

#[test]
fn benchmarks_stand_beside_the_models_once() {
    let panel =
        Panel::from_series([("a", ramp(20)), ("flat", vec![1.0; 20])]).unwrap().with_seasons([2]);
    let models = [Drift.boxed(), Naive.boxed(), Drift.boxed()];
    let scores = Backtest::rolling(2).compare(&models, &panel, &Task::horizon(1)).unwrap();
    let expected = "\
model            MASE  RMSSE  sMAPE    MAE   RMSE    bias  p vs naive  p vs seasonal-naive
drift           0.000  0.000  0.000  0.000  0.000   0.000           -                    -
naive           0.500  0.500  2.633  0.500  0.707  -0.500           -                    -
drift (2)       0.000  0.000  0.000  0.000  0.000   0.000           -                    -
seasonal-naive  1.000  1.000  5.409  1.000  1.414  -1.000           -                    -
2 folds of 1 step, 1 step apart. Each origin is one time shared by all series.
p is from a Diebold-Mariano test: under 0.05, the difference is unlikely to be chance.
Undefined terms left out: 2 in MASE, 2 in RMSSE.
";
    assert_eq!(scores.to_string(), expected);
    assert_eq!(scores.benchmarks()[1].by_fold(Metric::Mae).len(), 2);
}

#[test]
fn only_a_real_lead_is_significant() {
    let p_value = |seed: u64, slope: f64| {
        let trend = random_walk(seed, 200).into_iter().zip(ramp(200));
        let panel =
            Panel::from_values(trend.map(|(value, at)| value + slope * at).collect::<Vec<_>>());
        let scores = Backtest::rolling(20)
            .run(&Drift, &panel.unwrap().with_seasons([]), &Task::horizon(3))
            .unwrap();
        let test = scores.test(&scores.models()[0], scores.benchmarks()[0]).unwrap();
        assert!(slope == 0.0 || test.statistic < 0.0);
        test.p_value
    };
    assert!(p_value(0, 2.0) < 0.001);
    assert!((0..40).filter(|&seed| p_value(seed, 0.0) < 0.05).count() <= 6);
}

#[test]
fn a_benchmark_is_known_by_its_role_and_not_its_name() {
    use lagwise_classical::{Drift, Naive};
    let panel = Panel::from_values((0..20).map(f64::from).collect::<Vec<_>>()).unwrap();
    let models = [Drift.named("naive"), Naive.named("last value")];
    let scores = Backtest::rolling(2).compare(&models, &panel, &Task::horizon(1)).unwrap();
    let [naive, _] = scores.benchmarks();
    assert_eq!((scores.models().len(), naive.name()), (3, "last value"));
    assert_eq!(naive.score(Metric::Mae).value, Some(1.0));
}
