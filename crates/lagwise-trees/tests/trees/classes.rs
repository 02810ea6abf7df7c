//! Classification.

use lagwise_trees::classes::{auc, balanced_weights, likeliest, log_loss};
use lagwise_trees::{
    ExtraTrees, Gbm, Loss, Predictor, RandomForest, Regressor, Table, Targets, Validation,
};
use ndarray::{Array2, array};

use crate::sample::{Sample, assert_close, column, reload};

fn stump(loss: Loss) -> Gbm {
    Gbm::default().loss(loss).trees(1).leaves(2).min_leaf(1).learning_rate(1.0)
}

fn flat(matrix: Array2<f64>) -> Vec<f64> {
    matrix.into_iter().collect()
}

#[test]
fn a_logistic_stump_takes_a_newton_step() {
    // From p = 1/2, each side's step is ∓(1/2) / (1/4).
    let table = column(&[1.0, 2.0, 3.0, 4.0]);
    let model = stump(Loss::Logistic).fit(Table::new(&table), &Targets::new(&[0.0, 0.0, 1.0, 1.0]));
    let high = 1.0 / (1.0 + (-2.0_f64).exp());
    let found = reload(&model.unwrap()).predict_probabilities(&column(&[1.0, 4.0])).unwrap();
    assert_close(&flat(found), &[high, 1.0 - high, 1.0 - high, high], 1e-12);
}

#[test]
fn a_softmax_round_takes_damped_steps_from_the_same_probabilities() {
    // From p = 1/3, with hessians of 3/2 × 2/9, a class gains 2 in its own row and loses 1 elsewhere.
    let table = Array2::<f64>::eye(3);
    let model =
        stump(Loss::Softmax).fit(Table::new(&table), &Targets::new(&[0.0, 1.0, 2.0])).unwrap();
    let other = 1.0 / (2.0 + 3.0_f64.exp());
    let expected = table.mapv(|own| if own == 1.0 { 1.0 - 2.0 * other } else { other });
    assert_close(&flat(model.predict_probabilities(&table).unwrap()), &flat(expected), 1e-12);
    assert_eq!((model.classes(), model.rounds(), model.trees()), (Some(3), 1, 3));
}

#[test]
fn a_rare_class_is_not_overshot() {
    // One row in a thousand is of class 1, and all of those are in a group where half are.
    let table = column(&(0..20_000).map(|row| f64::from(row < 40)).collect::<Vec<_>>());
    let targets: Vec<f64> = (0..20_000).map(|row| f64::from(row < 20)).collect();
    let model = Gbm::default()
        .loss(Loss::Logistic)
        .fit(Table::new(&table), &Targets::new(&targets))
        .unwrap();
    for rounds in 1..=100 {
        assert!(model.first(rounds).predict_row(&[1.0]).unwrap() < 0.501, "{rounds}");
    }
    assert_close(&[model.predict_row(&[1.0]).unwrap()], &[0.5], 0.01);
}

#[test]
fn separable_classes_end_the_fit_and_absent_ones_get_nothing() {
    let table = column(&(0..100).map(f64::from).collect::<Vec<_>>());
    let targets: Vec<f64> = (0..100).map(|row| if row < 50 { 0.0 } else { 2.0 }).collect();
    let gbm = Gbm::default().loss(Loss::Softmax).trees(5000);
    let model = reload(&gbm.fit(Table::new(&table), &Targets::new(&targets)).unwrap());
    assert!(model.rounds() < 200 && model.trees() == 3 * model.rounds());
    assert_close(
        &flat(model.predict_probabilities(&column(&[80.0])).unwrap()),
        &[0.0, 0.0, 1.0],
        1e-4,
    );
    let one_class = gbm.loss(Loss::Logistic).fit(Table::new(&table), &Targets::new(&[1.0; 100]));
    assert_close(&[one_class.unwrap().predict_row(&[3.0]).unwrap()], &[1.0], 1e-12);
}

#[test]
fn early_stopping_keeps_the_round_of_least_log_loss() {
    for (loss, classes) in [(Loss::Logistic, 2), (Loss::Softmax, 4)] {
        let [sample, later] = [500, 600].map(|rows| Sample::mixed(rows).classed(classes));
        let gbm = Gbm::default().loss(loss).trees(40).min_leaf(3).learning_rate(0.3);
        let whole = sample.fit(&gbm);
        let loss = |rounds: &usize| {
            let probabilities = whole.first(*rounds).predict_probabilities(&later.table).unwrap();
            log_loss(&later.targets, probabilities.view(), Some(&later.weights)).unwrap()
        };
        let best = (0..=40).min_by(|a, b| loss(a).total_cmp(&loss(b))).unwrap();
        let block = Validation {
            weights: Some(&later.weights),
            ..Validation::new(&later.table, &later.targets)
        };
        let stopped =
            gbm.fit(sample.table(), &Targets::new(&sample.targets).validation(block)).unwrap();
        assert!((1..30).contains(&best));
        assert_eq!(later.predict(&stopped), later.predict(&whole.first(best)));
    }
}

#[test]
fn a_forest_predicts_the_weighted_shares_of_a_leaf() {
    let (table, weights) = (column(&[0.0, 0.0, 0.0, 1.0]), [1.0, 1.0, 2.0, 1.0]);
    let targets = Targets::new(&[0.0, 1.0, 2.0, 1.0]).weights(&weights);
    let model = reload(
        &ExtraTrees::default().loss(Loss::Softmax).fit(Table::new(&table), &targets).unwrap(),
    );
    let found = model.predict_probabilities(&column(&[0.0, 1.0])).unwrap();
    assert_eq!(likeliest(found.view()), [2, 1]);
    assert_close(&flat(found), &[0.25, 0.25, 0.5, 0.0, 1.0, 0.0], 1e-12);
}

#[test]
fn a_random_forest_groups_categories_by_class() {
    let codes: Vec<f64> = (0..300).map(|row| f64::from(row % 30)).collect();
    let (table, classes) =
        (column(&codes), codes.iter().map(|code| code % 3.0).collect::<Vec<_>>());
    let forest = RandomForest::default().loss(Loss::Softmax).trees(1).max_depth(2);
    let model = forest.fit(Table::new(&table).categorical(&[0]), &Targets::new(&classes)).unwrap();
    let probabilities = model.predict_probabilities(&table).unwrap();
    assert!(log_loss(&classes, probabilities.view(), None).unwrap() < 1e-12);
}

#[test]
fn scores_and_weights_match_worked_examples() {
    // Class 0 wins 1.5 of its 2 pairs with the others, and so does class 1; class 2 wins both.
    let probabilities = array![[0.4, 0.4, 0.2], [0.4, 0.4, 0.2], [0.0, 0.1, 0.9]];
    let (view, actual) = (probabilities.view(), [0.0, 1.0, 2.0]);
    assert_close(&[auc(&actual, view, None).unwrap()], &[2.5 / 3.0], 1e-15);
    assert_close(&[auc(&actual, view, Some(&[1.0, 1.0, 3.0])).unwrap()], &[2.75 / 3.0], 1e-15);
    assert!(auc(&[1.0; 3], view, None).unwrap().is_nan());
    let expected = -(0.4_f64.ln() + 1e-15_f64.ln()) / 2.0;
    assert_close(&[log_loss(&[0.0; 3], view, Some(&[1.0, 0.0, 1.0])).unwrap()], &[expected], 1e-12);
    assert!(log_loss(&[0.0, 1.0, 3.0], view, None).unwrap_err().to_string().contains("row 2 is 3"));
    assert_eq!(
        balanced_weights(&[0.0, 0.0, 2.0], Some(&[1.0, 3.0, 4.0])).unwrap(),
        [1.0, 3.0, 4.0]
    );
    assert_close(
        &balanced_weights(&[5.0, 0.0, 0.0, 0.0], None).unwrap(),
        &[2.0, 2.0 / 3.0, 2.0 / 3.0, 2.0 / 3.0],
        1e-15,
    );
}

#[test]
fn targets_that_are_no_classes_are_refused() {
    let table = column(&[1.0, 2.0]);
    for (loss, target) in
        [(Loss::Logistic, 2.0), (Loss::Softmax, 0.5), (Loss::Softmax, -1.0), (Loss::Softmax, 4e9)]
    {
        let values = [0.0, target];
        let (table, targets) = (Table::new(&table), Targets::new(&values));
        let forest = RandomForest::default().loss(loss.clone()).fit(table, &targets).unwrap_err();
        assert_eq!(stump(loss).fit(table, &targets).unwrap_err(), forest);
        assert!(forest.to_string().contains(&format!("row 1 is {target}")), "{forest}");
    }
    let regressor = Gbm::default().fit(Table::new(&table), &Targets::new(&[0.0, 1.0])).unwrap();
    assert!(regressor.predict(&table).is_ok() && regressor.predict_probabilities(&table).is_err());
}
