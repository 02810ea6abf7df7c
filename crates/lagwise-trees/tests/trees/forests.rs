//! Extremely randomised trees and random forests.

use lagwise_trees::{
    Error, ExtraTrees, ForestModel, Gbm, Goal, Loss, Predictor, RandomForest, Regressor, Table,
    Targets,
};
use ndarray::Array2;

use crate::sample::{Sample, assert_close, column, reload};

/// Both kinds, with every row in every tree.
fn both(table: Table<'_>, targets: &Targets<'_>, leaves: usize) -> [ForestModel; 2] {
    let extra = ExtraTrees::default().trees(5).leaves(leaves).fit(table, targets);
    let forest =
        RandomForest::default().trees(5).leaves(leaves).bootstrap(false).fit(table, targets);
    [extra, forest].map(|model| reload(&model.unwrap()))
}

#[test]
fn full_trees_reproduce_every_output() {
    let sample = Sample::mixed(600);
    let outputs = Array2::from_shape_fn((600, 2), |(row, output)| {
        [&sample.targets, &sample.weights][output][row]
    });
    for model in both(sample.table(), &Targets::multiple(outputs.view()), usize::MAX) {
        assert_close(&sample.predict(&model), outputs.as_slice().unwrap(), 1e-12);
    }
}

#[test]
fn thresholds_are_uniform_between_the_real_extremes() {
    let table = column(&[10.0, 110.0]);
    let model = ExtraTrees::default()
        .trees(4000)
        .fit(Table::new(&table), &Targets::new(&[0.0, 1.0]))
        .unwrap();
    assert_close(
        &model.predict(&column(&[10.0, 20.0, 60.0, 95.0, 110.0])).unwrap(),
        &[0.0, 0.1, 0.5, 0.85, 1.0],
        0.03,
    );
}

#[test]
fn a_forests_tree_is_boostings_first() {
    let sample = Sample::numeric(800, 5, 60);
    let targets = Targets::new(&sample.targets).weights(&sample.weights);
    let forest = RandomForest::default()
        .trees(1)
        .bootstrap(false)
        .leaves(20)
        .min_leaf(10)
        .fit(sample.table(), &targets);
    let boosted = Gbm::default()
        .trees(1)
        .learning_rate(1.0)
        .leaves(20)
        .min_leaf(10)
        .fit(sample.table(), &targets);
    assert_close(&sample.predict(&forest.unwrap()), &sample.predict(&boosted.unwrap()), 1e-9);
}

#[test]
fn forests_generalise() {
    let (sample, held_out) = (Sample::numeric(1500, 6, 4000), Sample::numeric(500, 6, 4000));
    let extra = sample.fit(&ExtraTrees::default().trees(20).max_features(0.6));
    let forest = sample.fit(&RandomForest::default().trees(20).max_features(0.6));
    let constant = held_out.error(&sample.fit(&ExtraTrees::default().leaves(1)));
    assert!(held_out.error(&extra).max(held_out.error(&forest)) < 0.35 * constant);
}

#[test]
fn missing_infinite_and_unseen_values() {
    let table = column(&[f64::NEG_INFINITY, 7.0, f64::INFINITY, f64::NAN]);
    for model in both(Table::new(&table), &Targets::new(&[1.0, 2.0, 3.0, 8.0]), 4) {
        assert_eq!(model.predict(&table).unwrap(), [1.0, 2.0, 3.0, 8.0]);
    }
    let table = column(&[-1.0, 4.0, 4.0]);
    for categorical in [&[][..], &[0]] {
        for model in
            both(Table::new(&table).categorical(categorical), &Targets::new(&[0.0, 9.0, 9.0]), 2)
        {
            assert_eq!(model.predict(&column(&[-1.0, f64::NAN, 5.0])).unwrap(), [0.0, 9.0, 9.0]);
        }
    }
}

#[test]
fn quantiles_are_those_of_the_rows_that_share_a_leaf() {
    let table = column(&[0.0, 0.0, 0.0, 1.0, 1.0]);
    let targets = Targets::new(&[10.0, 20.0, 30.0, 1.0, 2.0]).weights(&[1.0, 1.0, 5.0, 1.0, 1.0]);
    let rows = column(&[0.0, 1.0]);
    for model in both(Table::new(&table), &targets.goal(Goal::Median), 2) {
        assert_eq!(model.predict(&rows).unwrap(), [30.0, 1.5]);
        assert_eq!(
            model.predict_quantiles(&rows, &[0.1, 0.2]).unwrap(),
            ndarray::array![[10.0, 20.0], [1.0, 1.0]]
        );
    }
    let of_means = ExtraTrees::default().fit(Table::new(&table), &targets).unwrap();
    assert!(matches!(
        of_means.predict_quantiles(&rows, &[0.5]),
        Err(Error::Setting { name: "keep_targets", .. })
    ));
    let poisson = RandomForest::default().loss(Loss::Poisson).fit(Table::new(&table), &targets);
    assert!(matches!(poisson, Err(Error::Setting { name: "loss", .. })));
}
