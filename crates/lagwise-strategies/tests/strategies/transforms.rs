use lagwise_classical::Naive;
use lagwise_core::{Clock, Forecaster, NewSeries, Panel, Point, Task};
use lagwise_prepare::{Transform, Transformed};
use lagwise_strategies::Recursive;
use lagwise_window::Scale;
use lagwise_window::features::lookback;

use crate::{Spy, assert_near, noise, points};

fn constant(value: f64, transforms: &[Transform]) -> lagwise_strategies::Tabular<Spy> {
    transforms.iter().fold(
        Recursive::new(Spy::predicting(value)).features([lookback(1)]),
        |model, &transform| model.transform(transform),
    )
}

#[test]
fn standardising_learns_only_from_before_the_origin() {
    let history = Panel::from_values([1.0, 2.0, 3.0, 1000.0]).unwrap().cut(1);
    assert_eq!(points(&constant(0.0, &[Transform::Standardise]), &history, 1), [2.0]);
    assert_eq!(points(&constant(1.0, &[Transform::Standardise]), &history, 1), [3.0]);
}

#[test]
fn differences_follow_an_update() {
    let model = Transformed::new(Transform::Difference(1), Naive);
    let mut fitted =
        model.fit(&Panel::from_values([10.0, 12.0, 14.0]).unwrap(), &Task::horizon(1)).unwrap();
    fitted.update(&Panel::new(Clock::steps(), [NewSeries::new("y", 4, [20.0])]).unwrap()).unwrap();
    assert_eq!(fitted.predict().unwrap().points(), [26.0]);
}

#[test]
fn chained_differences_are_undone_in_reverse() {
    let panel = Panel::from_values([3.0, 5.0, 9.0, 10.0, 14.0, 19.0]).unwrap();
    assert_eq!(
        points(&constant(0.0, &[Transform::Difference(1), Transform::Difference(2)]), &panel, 2),
        [23.0, 28.0]
    );
}

#[test]
fn a_seasonal_difference_reaches_over_a_gap() {
    let panel = Panel::from_values([1.0, 10.0, 2.0, 20.0, f64::NAN, 30.0]).unwrap();
    assert_eq!(points(&constant(1.0, &[Transform::Difference(2)]), &panel, 3), [3.0, 31.0, 4.0]);
}

#[test]
fn detrending_carries_the_line_on() {
    assert_near(
        &points(
            &constant(0.0, &[Transform::Detrend]),
            &Panel::from_values([1.0, 3.0, 5.0]).unwrap(),
            2,
        ),
        &[7.0, 9.0],
        1e-12,
    );
}

#[test]
fn a_constant_comes_back_through_every_curve() {
    for transform in [Transform::Log, Transform::BoxCox(0.5), Transform::AutoBoxCox] {
        for value in [50.0, 0.0] {
            let model = Transformed::new(transform, Naive);
            assert_near(
                &points(&model, &Panel::from_values([value; 6]).unwrap(), 2),
                &[value; 2],
                1e-9,
            );
        }
    }
}

#[test]
fn the_mean_through_a_logarithm_is_corrected_and_the_median_is_not() {
    let mut draw = noise(2);
    let series =
        (0..40).map(|id| (id.to_string(), (0..200).map(|_| draw().exp()).collect::<Vec<_>>()));
    let (panel, model) = (Panel::from_series(series).unwrap(), constant(0.0, &[Transform::Log]));
    // The exponential of a uniform value from −1 to 1 has the mean sinh 1 and the median 1.
    let means = points(&model, &panel, 1);
    assert_near(&[means.iter().sum::<f64>() / 40.0], &[1_f64.sinh()], 0.02);
    assert_eq!(
        model
            .fit(&panel, &Task::horizon(1).point(Point::Median))
            .unwrap()
            .predict()
            .unwrap()
            .points(),
        [1.0; 40]
    );
}

#[test]
fn quantiles_come_back_through_a_logarithm() {
    let logs = [0.0, 0.5, 0.25, 1.0, 0.75];
    let task = Task::horizon(2).quantiles([0.1, 0.9]);
    let direct = Naive
        .fit(&Panel::from_values(logs.map(|log| log - 3.0)).unwrap(), &task)
        .unwrap()
        .predict()
        .unwrap();
    let through = Transformed::new(Transform::Log, Naive)
        .fit(&Panel::from_values(logs.map(|log: f64| (log - 3.0).exp())).unwrap(), &task);
    assert_near(
        through.unwrap().predict().unwrap().quantiles(),
        &direct.quantiles().iter().map(|log| log.exp()).collect::<Vec<_>>(),
        1e-12,
    );
}

#[test]
fn misuse_is_named() {
    let panel = Panel::from_values([3.0, -1.0, 4.0]).unwrap();
    let message = |transforms: &[Transform]| {
        constant(0.0, transforms).fit(&panel, &Task::horizon(1)).unwrap_err().to_string()
    };
    assert!(message(&[Transform::Log]).contains(r#"series "y": its value at 2 is negative"#));
    assert!(
        message(&[Scale::recent_mean(2).into(), Transform::Detrend]).contains("must be the last")
    );
}
