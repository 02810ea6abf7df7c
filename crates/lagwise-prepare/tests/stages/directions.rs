use lagwise_classical::Mean;
use lagwise_core::{Clock, Forecaster, NewSeries, Panel, Role, Task};
use lagwise_prepare::{Directions, WithStage};

use crate::{assert_within, noise};

/// Ten items whose sales are `100 price^elasticity`, with one planned price of 1.
fn items(elasticity: f64) -> Panel {
    let mut draw = noise(1);
    let item =
        |id: usize| {
            let mut prices: Vec<f64> = (0..120).map(|_| (0.2 * draw()).exp()).collect();
            let sold: Vec<f64> = prices
                .iter()
                .map(|price| 100.0 * price.powf(elasticity) * (1.0 + 0.05 * draw()))
                .collect();
            prices.push(1.0);
            NewSeries::new(id.to_string(), 1, sold)
                .numbers("price", Role::Known, prices)
                .categories("kind", Role::Static, ["a"])
        };
    Panel::new(Clock::steps(), (0..10).map(item).collect::<Vec<_>>()).unwrap().with_seasons([])
}

#[test]
fn an_elasticity_is_recovered_and_one_of_the_wrong_sign_is_none() {
    for (elasticity, right) in [(-1.5, 0.8_f64.powf(-1.5)), (0.7, 1.0)] {
        let model = Mean.with(Directions::default().decreasing("price"));
        let fitted = model.fit(&items(elasticity), &Task::horizon(1)).unwrap();
        let (usual, cut) =
            (fitted.predict().unwrap(), fitted.what_if("price", |price| 0.8 * price).unwrap());
        let ratios: Vec<f64> =
            cut.points().iter().zip(usual.points()).map(|(cut, usual)| cut / usual).collect();
        assert_within(&ratios, [right; 10], 0.02);
    }
}

#[test]
fn a_direction_needs_one_known_numeric_covariate() {
    let none = Directions::default;
    let cases = [
        (none().increasing("cost"), "cost"),
        (none().increasing("kind"), "categories have no order"),
        (none().increasing("price").decreasing("price"), "one direction"),
    ];
    for (stage, cause) in cases {
        let refusal = Mean.with(stage).fit(&items(-1.0), &Task::horizon(1)).map(drop).unwrap_err();
        assert!(refusal.to_string().contains(cause), "{refusal}");
    }
}
