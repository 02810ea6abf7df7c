use lagwise_classical::{Mean, Naive};
use lagwise_core::{Forecast, Forecaster, Note, NoteKind, Panel, Point, Task, Time};
use lagwise_prepare::{Interventions, Stage, Verdict, WithStage};

use crate::{WEEK, assert_within, noise, predict};

/// 300 days of a weekly pattern with noise of 2%, times a factor.
fn weeks(factor: impl Fn(usize) -> f64) -> Panel {
    let mut draw = noise(5);
    let values: Vec<f64> =
        (0..300).map(|at| usual(at) * factor(at) * (1.0 + 0.02 * draw())).collect();
    Panel::from_values(values).unwrap().with_seasons([7])
}

fn usual(at: usize) -> f64 {
    100.0 * WEEK[at % 7]
}

fn repaired(stage: &Interventions, panel: &Panel) -> (Vec<f64>, Vec<Note>) {
    let prepared = stage.prepare(panel, &Task::horizon(1)).unwrap();
    let forecast = prepared.restore(Forecast::from_points(panel, 1, vec![0.0]).unwrap()).unwrap();
    (prepared.history.series(0).values().to_vec(), forecast.notes().to_vec())
}

#[test]
fn each_kind_is_taken_out_and_noted_with_its_times_and_size() {
    // The changed positions, the factor there, and what the note says.
    let cases = [
        (299..300, 10.0, NoteKind::Spike, vec![300], 9.0 * 130.0),
        (296..298, 0.2, NoteKind::Spike, vec![297, 298], -0.8 * 97.5),
        (105..133, 0.3, NoteKind::Shock, vec![106, 133], -70.0),
        (0..210, 0.5, NoteKind::Shift, vec![211], 50.0),
    ];
    for (span, factor, kind, times, size) in cases {
        let panel = weeks(|at| if span.contains(&at) { factor } else { 1.0 });
        let (values, notes) = repaired(&Interventions::default(), &panel);
        assert_within(&values, (0..300).map(usual), 0.08);
        let [note] = &notes[..] else { panic!("{notes:?}") };
        assert_eq!(
            (note.kind, note.times.clone()),
            (kind, times.into_iter().map(Time::Step).collect())
        );
        assert_within(&[note.size.unwrap()], [size], 0.06);
    }
}

#[test]
fn noise_and_random_walks_are_left_alone() {
    let mut draw = noise(6);
    let mut series = |id: usize| {
        let pull = [0.0, 0.9, 1.0][id % 3];
        let values = (0..400)
            .scan(0.0, |level, _| Some((*level = pull * *level + draw(), 100.0 + *level).1));
        (id.to_string(), values.collect::<Vec<f64>>())
    };
    let panel = Panel::from_series((0..150).map(&mut series).collect::<Vec<_>>())
        .unwrap()
        .with_seasons([7]);
    let forecast = predict(&Naive.with(Interventions::default()), &panel, 1);
    assert!(forecast.notes().len() <= 5, "{:#?}", forecast.notes());
}

#[test]
fn a_user_overrules_the_evidence() {
    let panel = weeks(|at| {
        if at == 250 {
            5.0
        } else if at >= 298 {
            2.0
        } else {
            1.0
        }
    });
    let stage = Interventions::default().overrule(Verdict::Regular, None, 251, 251).overrule(
        Verdict::Shift,
        Some("y"),
        299,
        299,
    );
    let right = (0..300).map(|at| usual(at) * if at == 250 { 10.0 } else { 2.0 });
    assert_within(&repaired(&stage, &panel).0, right, 0.45);
    assert_eq!(
        repaired(&stage, &panel).1.iter().map(|note| note.kind).collect::<Vec<_>>(),
        [NoteKind::Shift]
    );
    let backwards = Interventions::default().overrule(Verdict::Shock, None, 9, 2);
    assert!(backwards.prepare(&panel, &Task::horizon(1)).is_err());
}

#[test]
fn a_mean_keeps_habitual_spikes_and_a_median_does_not() {
    let panel = weeks(|at| {
        if [40, 93, 151, 178, 240, 262].contains(&at) { 1.0 + 1000.0 / usual(at) } else { 1.0 }
    });
    let point = |point| {
        let task = Task::horizon(1).point(point);
        Mean.with(Interventions::default()).fit(&panel, &task).unwrap().predict().unwrap().points()
            [0]
    };
    assert_within(&[point(Point::Mean), point(Point::Median)], [120.0, 100.0], 0.01);
}

#[test]
fn where_jumps_have_lasted_a_new_one_is_followed() {
    let mut draw = noise(9);
    // A few series had a spike, but most have jumped within the last ten steps and stayed.
    let mut series = |id: usize| {
        let is_high = |at: usize| if id < 4 { at == 15 + id } else { at >= 39 - id % 10 };
        let values = (0..40).map(|at| if is_high(at) { 200.0 } else { 100.0 } + draw());
        (id.to_string(), values.collect::<Vec<f64>>())
    };
    let panel =
        Panel::from_series((0..40).map(&mut series).collect::<Vec<_>>()).unwrap().with_seasons([]);
    let forecast = predict(&Naive.with(Interventions::default()), &panel, 1);
    assert_within(&forecast.points()[4..], [200.0; 36], 0.03);
}
