use lagwise_core::{Clock, Forecaster, NewSeries, Panel, Role, Task};
use lagwise_strategies::{Pooled, Tabular};
use lagwise_trees::Gbm;

use crate::{STRATEGIES, assert_near, noise, points};

#[test]
fn trees_follow_trends_of_very_different_sizes_under_every_strategy() {
    let (mut draw, sizes) = (noise(5), [0.001, 1.0, 1e6]);
    let series = sizes.map(|size| {
        (0..200).map(|time| size * (50.0 + 2.0 * f64::from(time) + draw())).collect::<Vec<_>>()
    });
    let panel = Panel::from_series(["a", "b", "c"].into_iter().zip(series)).unwrap();
    for strategy in STRATEGIES {
        for (forecast, size) in points(&Tabular::new(strategy, Gbm::default().trees(60)), &panel, 6)
            .chunks(6)
            .zip(sizes)
        {
            let unscaled: Vec<f64> = forecast.iter().map(|value| value / size).collect();
            assert_near(&unscaled, &[450.0, 452.0, 454.0, 456.0, 458.0, 460.0], 2.5);
        }
    }
}

#[test]
fn a_flat_or_short_series_falls_back_and_says_so() {
    let mut draw = noise(6);
    let panel = Panel::from_series([
        ("flat", vec![4.0; 50]),
        ("long", (0..50).map(|_| 9.0 + draw()).collect()),
        ("short", vec![7.0]),
    ])
    .unwrap();
    for strategy in STRATEGIES {
        let forecast = Tabular::new(strategy, Gbm::default().trees(5))
            .fit(&panel, &Task::horizon(2))
            .unwrap()
            .predict()
            .unwrap();
        assert_eq!([forecast.series(0).point, forecast.series(2).point], [[4.0; 2], [7.0; 2]]);
        assert_eq!(
            forecast.notes().iter().map(|note| note.id.as_str()).collect::<Vec<_>>(),
            ["flat", "short"]
        );
    }
}

#[test]
fn a_series_that_was_never_negative_stays_so_unless_allowed() {
    let panel = Panel::from_values((0..60).rev().map(f64::from).collect::<Vec<_>>()).unwrap();
    let model = lagwise_strategies::Direct::new(lagwise_regress::Linear::default());
    assert_eq!(points(&model, &panel, 2), [0.0, 0.0]);
    assert_near(&points(&model.allow_negative(), &panel, 2), &[-1.0, -2.0], 1e-4);
}

#[test]
fn one_mistyped_value_does_not_move_other_series() {
    let mut draw = noise(7);
    let mut series: Vec<(String, Vec<f64>)> =
        (0..10).map(|id| (id.to_string(), (0..100).map(|_| 20.0 + draw()).collect())).collect();
    series[0].1[70] = 1e9;
    let forecast =
        points(&Pooled::new(Gbm::default().trees(40)), &Panel::from_series(series).unwrap(), 2);
    assert_near(&forecast[2..], &[20.0; 18], 2.0);
}

#[test]
fn a_recent_gap_or_mistyped_value_leaves_a_seasonal_pattern_whole() {
    let week = [100.0, 110.0, 105.0, 120.0, 130.0, 200.0, 20.0];
    for (back, value) in [(1, f64::NAN), (9, f64::NAN), (10, 1e5)] {
        let mut values = week.repeat(20);
        values[140 - back] = value;
        let panel = Panel::from_values(values).unwrap().with_seasons([7]);
        assert_near(&points(&Pooled::new(Gbm::default().trees(20)), &panel, 7), &week, 1e-3);
        assert_near(
            &points(
                &lagwise_strategies::Direct::new(lagwise_regress::Linear::default()),
                &panel,
                7,
            ),
            &week,
            1e-3,
        );
    }
}

#[test]
fn a_new_series_is_forecast_from_its_static_and_known_covariates() {
    let mut draw = noise(8);
    let mut series =
        |id: usize, kind: &str, level: f64| {
            let offers: Vec<f64> = (0..102).map(|_| f64::from(draw() > 0.4)).collect();
            let values: Vec<f64> =
                offers[..100].iter().map(|offer| level * (1.0 + offer + 0.05 * draw())).collect();
            NewSeries::new(id.to_string(), 1, values)
                .categories("kind", Role::Static, [kind])
                .numbers("offer", Role::Known, offers)
        };
    let old: Vec<_> = (0..12)
        .map(|id| if id % 2 == 0 { series(id, "small", 10.0) } else { series(id, "large", 1000.0) })
        .collect();
    let mut fitted = Pooled::new(Gbm::default())
        .fit(&Panel::new(Clock::steps(), old).unwrap(), &Task::horizon(2))
        .unwrap();
    let new = NewSeries::new("new", 101, []).categories("kind", Role::Static, ["large"]).numbers(
        "offer",
        Role::Known,
        [0.0, 1.0],
    );
    fitted.update(&Panel::new(Clock::steps(), [new]).unwrap()).unwrap();
    let forecast = fitted.predict_series(["new"], 2).unwrap();
    assert_near(forecast.points(), &[1000.0, 2000.0], 250.0);
    assert!(forecast.notes()[0].message.contains("borrows that of"));
}

#[test]
fn a_trend_of_under_three_seasons_goes_on_from_where_it_was() {
    for length in 8..24 {
        let values: Vec<f64> = (1..=length).map(f64::from).collect();
        let panel = Panel::from_values(values).unwrap().with_seasons([7]);
        for strategy in STRATEGIES {
            let trees = Tabular::new(strategy, Gbm::default().trees(10));
            for model in [
                trees.untyped(),
                Tabular::new(strategy, lagwise_regress::Linear::default()).untyped(),
            ] {
                assert_near(
                    &points(&model, &panel, 2),
                    &[1, 2].map(|step| f64::from(length + step)),
                    3.5,
                );
            }
        }
    }
}
