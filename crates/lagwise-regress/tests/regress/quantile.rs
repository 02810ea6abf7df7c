use lagwise_regress::{Goal, Linear, Predictor, Regressor, Table, Targets};
use ndarray::{Array2, array};

use crate::{assert_close, fit, noise};

#[test]
fn the_median_ignores_an_outlier_however_large() {
    let rows = noise(30, 2, 1);
    for outlier in [50.0, 1e9] {
        let mut targets = (rows.dot(&array![2.0, -3.0]) + 1.0).to_vec();
        targets[4] = outlier;
        let targets = Targets::new(&targets).goal(Goal::Median);
        let model = Linear::default().fit(Table::new(&rows), &targets).unwrap();
        assert_close(&model.coefficients(0), &[2.0, -3.0], 1e-3);
    }
}

#[test]
fn weights_count_as_repeated_rows() {
    let rows = Array2::<f64>::zeros((3, 1));
    let targets = Targets::new(&[10.0, 20.0, 30.0]).weights(&[1.0, 1.0, 5.0]).goal(Goal::Median);
    let model = Linear::default().fit(Table::new(&rows), &targets).unwrap();
    assert_close(&[model.intercept(0)], &[30.0], 1e-9);
}

#[test]
fn the_loss_is_near_that_of_the_best_line_through_two_points() {
    let draws = noise(60, 2, 3);
    let rows = draws.select(ndarray::Axis(1), &[0]) + 1.0;
    let xs = rows.column(0).to_vec();
    let ys: Vec<f64> = (0..60).map(|row| xs[row] * (2.0 * draws[[row, 1]]).exp()).collect();
    for level in [0.05, 0.5, 0.9] {
        let loss = |intercept: f64, slope: f64| -> f64 {
            let errors = xs.iter().zip(&ys).map(|(x, y)| y - intercept - slope * x);
            errors.map(|error| (level * error).max((level - 1.0) * error)).sum()
        };
        let through = |(a, b): (usize, usize)| {
            let slope = (ys[a] - ys[b]) / (xs[a] - xs[b]);
            loss(ys[a] - slope * xs[a], slope)
        };
        let pairs = (0..60).flat_map(|a| (0..a).map(move |b| (a, b)));
        let best = pairs.map(through).fold(f64::INFINITY, f64::min);
        let model = fit(Linear::least_squares().quantile(level), &rows, &ys);
        let found = loss(model.intercept(0), model.coefficients(0)[0]);
        assert!(found < best * 1.003, "{level}: {found} against {best}");
    }
}

#[test]
fn the_median_of_mostly_zeros_is_zero() {
    let rows = noise(500, 3, 1);
    let targets: Vec<f64> = noise(500, 1, 2).iter().map(|&draw| f64::from(draw > 0.6)).collect();
    let model = fit(Linear::default().quantile(0.5), &rows, &targets);
    assert_close(&model.predict(&rows).unwrap(), &[0.0; 500], 1e-6);
}
