use lagwise_core::{Clock, Forecast, NewSeries, Note, NoteKind, Panel, Role, Task, Time};
use lagwise_prepare::{Interventions, Stage};
use lagwise_regress::Linear;
use lagwise_strategies::Tabular;
use lagwise_trees::Gbm;

use crate::{STRATEGIES, assert_near, noise, points};

const WEEK: [f64; 7] = [10.0, 11.0, 12.0, 11.0, 13.0, 14.0, 9.0];

fn weeks(length: usize, change: impl Fn(usize, f64) -> f64) -> Vec<f64> {
    (0..length).map(|time| change(time, WEEK[time % 7])).collect()
}

fn weekly(values: &[f64]) -> Panel {
    Panel::from_values(values).unwrap().with_seasons([7])
}

fn with_shifts_closed(panel: &Panel) -> (Panel, Vec<Note>) {
    let stage = Interventions::default();
    let prepared = stage.prepare(panel, &Task::horizon(1)).unwrap();
    let forecast = prepared.restore(Forecast::from_points(panel, 1, vec![0.0]).unwrap()).unwrap();
    (prepared.history, forecast.notes().to_vec())
}

#[test]
fn every_strategy_forecasts_the_new_level_after_a_shift() {
    for (old, new) in [(10.0, 50.0), (50.0, 10.0), (-20.0, 30.0)] {
        let mut draw = noise(3);
        let values: Vec<f64> =
            (0..72).map(|time| if time < 60 { old } else { new } + draw()).collect();
        let panel = Panel::from_values(values).unwrap().with_seasons([12]);
        for strategy in STRATEGIES {
            let trees = Tabular::new(strategy, Gbm::default().trees(30));
            for model in [trees.untyped(), Tabular::new(strategy, Linear::default()).untyped()] {
                assert_near(&points(&model, &panel, 6), &[new; 6], 4.0);
            }
        }
    }
}

#[test]
fn the_earlier_history_is_moved_by_an_amount_or_in_proportion() {
    let changes: [fn(f64) -> f64; 3] = [|value| value + 100.0, |value| value * 8.0, |_| 0.0];
    for change in changes {
        let old = |value: f64| value + 40.0;
        let values =
            weeks(70, |time, value| if time < 53 { old(value) } else { change(old(value)) });
        let (panel, notes) = with_shifts_closed(&weekly(&values));
        assert_near(panel.series(0).values(), &weeks(70, |_, value| change(old(value))), 1e-9);
        assert_eq!((notes[0].kind, &notes[0].times[..]), (NoteKind::Shift, &[Time::Step(54)][..]));
    }
    let launch =
        |before: f64| weeks(70, |time, value| if time < 40 { before } else { value + 90.0 });
    assert_near(
        with_shifts_closed(&weekly(&launch(0.0))).0.series(0).values(),
        &launch(f64::NAN),
        0.0,
    );
}

#[test]
fn a_jump_is_left_if_it_is_new_or_recurs_or_has_a_cause() {
    let raised = |length, is_raised: fn(usize) -> bool| {
        weeks(length, |time, value| if is_raised(time) { value + 100.0 } else { value })
    };
    let flag: Vec<f64> = (0..70)
        .map(|time| 2.0 * f64::from(time % 7 / 5) + if time >= 50 { 1.0 } else { 3.0 })
        .collect();
    let caused =
        NewSeries::new("y", 1, raised(70, |time| time >= 50)).numbers("open", Role::Known, flag);
    for panel in [
        weekly(&raised(70, |time| time >= 67)),
        weekly(&raised(700, |time| time % 364 >= 300)),
        weekly(&weeks(700, |time, value| {
            value + f64::from(time % 364 >= 300) * (40 + time / 364 * 60) as f64
        })),
        weekly(&weeks(
            100,
            |time, value| if (70..98).contains(&time) { 0.0 } else { value + 90.0 },
        )),
        Panel::new(Clock::steps(), [caused]).unwrap().with_seasons([7]),
    ] {
        let (after, notes) = with_shifts_closed(&panel);
        assert!(notes.is_empty() && after.target() == panel.target(), "{notes:?}");
    }
}

#[test]
fn a_jump_too_new_to_close_is_not_forecast_many_times_over() {
    let mut draw = noise(4);
    let values: Vec<f64> =
        (0..14).map(|time| if time < 11 { 100.0 } else { 150.0 } + draw()).collect();
    for strategy in STRATEGIES {
        let trees = Tabular::new(strategy, Gbm::default().trees(30));
        // Nearer to the new level than to the old one, or to a second jump.
        assert_near(&points(&trees, &weekly(&values), 3), &[150.0; 3], 24.0);
    }
}
