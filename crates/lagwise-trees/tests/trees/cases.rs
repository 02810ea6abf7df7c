//! Small cases with known answers.

use lagwise_trees::{Error, Gbm, GbmModel, Goal, Loss, Predictor, Regressor, Table, Targets};

use crate::sample::{Sample, assert_close, column, reload};

const NAN: f64 = f64::NAN;
const INFINITY: f64 = f64::INFINITY;

fn stump() -> Gbm {
    Gbm::default().trees(1).leaves(2).min_leaf(1).learning_rate(1.0)
}

fn fit(gbm: &Gbm, values: &[f64], targets: &[f64]) -> GbmModel {
    gbm.fit(Table::new(&column(values)), &Targets::new(targets)).unwrap()
}

/// Predicts `values` one at a time and in a batch, before and after saving, which must all agree.
fn predict(model: &GbmModel, values: &[f64]) -> Vec<f64> {
    let singly: Vec<f64> =
        values.iter().map(|&value| model.predict_row(&[value]).unwrap()).collect();
    assert_eq!(reload(model).predict(&column(&values.repeat(50))).unwrap(), singly.repeat(50));
    singly
}

#[test]
fn a_stump_on_the_previous_value() {
    let series = [10.0, 11.0, 13.0, 12.0, 14.0, 16.0, 15.0, 17.0];
    let model = fit(&stump(), &series[..7], &series[1..]);
    assert_eq!(predict(&model, &[13.5, 13.5_f64.next_up()]), [12.5, 16.0]);
}

#[test]
fn an_unseen_missing_value_joins_the_larger_child() {
    let values = [1.0, 2.0, 3.0, 4.0, 5.0];
    for targets in [[0.0, 9.0, 9.0, 9.0, 9.0], [9.0, 9.0, 9.0, 9.0, 0.0]] {
        assert_close(&predict(&fit(&stump(), &values, &targets), &[NAN]), &[9.0], 1e-12);
    }
}

#[test]
fn infinity_is_a_number_and_nan_is_not() {
    let model = fit(&stump(), &[-3.0, 7.0, INFINITY, NAN], &[2.0, 2.0, 2.0, 8.0]);
    assert_eq!(predict(&model, &[INFINITY, -INFINITY, NAN]), [2.0, 2.0, 8.0]);
    let model = fit(&stump().leaves(3), &[-INFINITY, 0.0, INFINITY], &[1.0, 2.0, 6.0]);
    assert_eq!(predict(&model, &[-INFINITY, -9.0, 9.0, INFINITY]), [1.0, 2.0, 2.0, 6.0]);
}

#[test]
fn an_unseen_category_goes_with_missing_values() {
    let codes = column(&[-5.0, 3.0, 3.0, 1e15, 1e15, 1e15, NAN]);
    let targets = [1.0, 4.0, 4.0, 6.0, 6.0, 6.0, 9.0];
    let model = stump()
        .leaves(4)
        .fit(Table::new(&codes).categorical(&[0]), &Targets::new(&targets))
        .unwrap();
    let found = predict(&model, &[-5.0, 3.0, 1e15, NAN, 4.0, -1.0, 3.5]);
    assert_close(&found, &[1.0, 4.0, 6.0, 9.0, 9.0, 9.0, 9.0], 1e-12);
}

#[test]
fn weights_count_as_repeated_rows() {
    let table = column(&[1.0, 2.0, 3.0]);
    for (weights, median) in
        [([1.0, 1.0, 5.0], 30.0), ([1.0, 1.0, 2.0], 25.0), ([1.0, 0.0, 1.0], 20.0)]
    {
        let targets = Targets::new(&[10.0, 20.0, 30.0]).weights(&weights).goal(Goal::Median);
        let model = Gbm::default().leaves(1).fit(Table::new(&table), &targets).unwrap();
        assert_eq!(predict(&model, &[2.0]), [median]);
    }
}

#[test]
fn one_huge_target_does_not_blur_the_rest() {
    let values: Vec<f64> = (0..10_001).map(|row| f64::from(row / 100)).collect();
    let mut targets: Vec<f64> =
        values.iter().map(|value| 1.0 + 0.01 * (value / 20.0).floor()).collect();
    targets[10_000] = 1e9;
    let model = fit(&Gbm::default().trees(60).learning_rate(0.5), &values, &targets);
    assert_close(&predict(&model, &[10.0, 30.0, 50.0, 70.0]), &[1.0, 1.01, 1.02, 1.03], 1e-5);
}

#[test]
fn tweedie_of_power_one_is_poisson() {
    let sample = Sample::numeric(300, 4, 50);
    let predict = |loss| sample.predict(&sample.fit(&Gbm::default().trees(5).loss(loss)));
    assert_eq!(predict(Loss::Tweedie(1.0)), predict(Loss::Poisson));
}

#[test]
fn the_smallest_tables() {
    let empty = Gbm::default().fit(Table::new(&column(&[])), &Targets::new(&[]));
    assert_eq!(empty.unwrap_err(), Error::NoRows);
    for loss in [Loss::L2, Loss::L1, Loss::Poisson] {
        let gbm = Gbm::default().min_leaf(1).loss(loss);
        assert_close(&predict(&fit(&gbm, &[1.0], &[7.0]), &[5.0]), &[7.0], 1e-12);
        assert_close(&predict(&fit(&gbm, &[1.0; 50], &[0.3; 50]), &[5.0]), &[0.3], 1e-12);
        assert_eq!(predict(&fit(&gbm, &[1.0, 2.0], &[0.0, 0.0]), &[5.0]), [0.0]);
        let sampled = fit(&gbm.row_fraction(0.1), &[1.0, 2.0], &[3.0, 5.0]);
        assert!(predict(&sampled, &[1.0, 2.0]).iter().all(|value| (3.0..=5.0).contains(value)));
    }
}
