//! What each of boosting's settings does.

use std::ops::ControlFlow;
use std::sync::Mutex;

use lagwise_trees::{
    Error, Gbm, Loss, Monotone, Objective, Predictor, Regressor, Table, Targets, Validation,
};
use ndarray::{Array2, s};

use crate::sample::{Sample, assert_close, column, reload};

fn small() -> Gbm {
    Gbm::default().trees(15).leaves(12).learning_rate(0.3)
}

#[test]
fn limits_on_a_tree_hold() {
    let sample = Sample::numeric(2000, 5, 500);
    let leaf_sizes = |gbm: Gbm| {
        let model = gbm
            .trees(1)
            .fit(sample.table(), &Targets::new(&sample.targets).weights(&sample.weights));
        let mut predictions = sample.predict(&model.unwrap());
        predictions.sort_by(f64::total_cmp);
        predictions.chunk_by(|a, b| a == b).map(<[f64]>::len).collect::<Vec<_>>()
    };
    assert_eq!(leaf_sizes(Gbm::default().leaves(400).min_leaf(1)).len(), 400);
    assert_eq!(leaf_sizes(Gbm::default().max_depth(3)).len(), 8);
    assert!(leaf_sizes(Gbm::default().min_leaf(150)).iter().all(|size| (150..300).contains(size)));
    assert!((2..10).contains(&leaf_sizes(Gbm::default().min_gain(200.0)).len()));
}

#[test]
fn a_gain_is_the_fall_in_squared_error() {
    let sample = Sample::numeric(500, 6, 100);
    let gbm = Gbm::default().trees(1).leaves(5).learning_rate(1.0);
    let (model, constant) = (sample.fit(&gbm), sample.fit(&gbm.leaves(1)));
    let fall = 500.0 * (sample.error(&constant).powi(2) - sample.error(&model).powi(2));
    assert_close(&[model.gain_importance()[..4].iter().sum()], &[fall], 1e-8);
    assert_eq!(model.split_importance()[..4].iter().sum::<usize>(), 4);
}

#[test]
fn sampling_differs_by_tree_and_by_seed() {
    let sample = Sample::numeric(3000, 5, 200);
    for gbm in [small().row_fraction(0.3), small().max_features(0.4)] {
        let model = sample.fit(&gbm.clone().trees(60));
        assert!(sample.error(&model) < 0.35, "{}", sample.error(&model));
        assert_ne!(sample.predict(&sample.fit(&gbm)), sample.predict(&sample.fit(&gbm.seed(1))));
    }
}

#[test]
fn thousands_of_levels_are_split_into_sets() {
    let codes: Vec<f64> = (0..30_000).map(|row| f64::from(row % 2000 * 7 - 500)).collect();
    let targets: Vec<f64> =
        codes.iter().map(|code| f64::from(code.rem_euclid(5.0) < 2.0)).collect();
    let table = column(&codes);
    let gbm = Gbm::default().trees(8).learning_rate(1.0);
    let model = gbm.fit(Table::new(&table).categorical(&[0]), &Targets::new(&targets)).unwrap();
    assert_close(&model.predict(&table).unwrap(), &targets, 0.1);
}

#[test]
fn monotone_constraints_hold_under_every_loss() {
    let sample = Sample::numeric(1500, 4, 600);
    let grid = Array2::from_shape_fn((4000, 4), |(row, column)| match column {
        0 => (row % 100) as f64 / 100.0,
        _ => sample.table[[row / 100, column]],
    });
    for (loss, max_bins) in [(Loss::L2, 255), (Loss::L1, 255), (Loss::Poisson, 1000)] {
        for (direction, sign) in [(Monotone::Increasing, 1.0), (Monotone::Decreasing, -1.0)] {
            let gbm = small().loss(loss.clone()).max_bins(max_bins).monotone(vec![(0, direction)]);
            let predictions = sample.fit(&gbm).predict(&grid).unwrap();
            assert!(
                predictions.chunks(100).all(|line| line.is_sorted_by(|a, b| a * sign <= b * sign))
            );
            assert!(sign > 0.0 || predictions[0] > predictions[99] + 0.5);
        }
    }
}

#[test]
fn quantiles_cover_and_never_cross() {
    let sample = Sample::numeric(2000, 4, 100);
    let predict = |levels: &[f64]| {
        sample.predict(&sample.fit(&small().trees(60).loss(Loss::Quantiles(levels.to_vec()))))
    };
    assert!(predict(&[0.5, 0.51]).chunks(2).all(<[f64]>::is_sorted));
    let predictions = predict(&[0.1, 0.9]);
    let covered = |output| {
        predictions
            .chunks(2)
            .zip(&sample.targets)
            .filter(|(row, target)| **target <= row[output])
            .count() as f64
            / 2000.0
    };
    assert_close(&[0, 1].map(covered), &[0.1, 0.9], 0.02);
}

#[test]
fn each_output_is_fitted_as_if_alone() {
    let sample = Sample::mixed(800);
    let both = Array2::from_shape_fn((800, 2), |(row, output)| {
        [&sample.weights, &sample.targets][output][row]
    });
    let model = small().fit(sample.table(), &Targets::multiple(both.view())).unwrap();
    let second: Vec<f64> = sample.predict(&model).into_iter().skip(1).step_by(2).collect();
    assert_eq!(second, sample.predict(&sample.fit(&small())));
}

#[test]
fn a_custom_loss_is_used() {
    #[derive(Debug)]
    struct Expectile(f64);
    impl Objective for Expectile {
        fn loss(&self, target: f64, prediction: f64) -> f64 {
            self.derivatives(target, prediction).0 * (prediction - target) / 2.0
        }
        fn derivatives(&self, target: f64, prediction: f64) -> (f64, f64) {
            let weight = if target > prediction { self.0 } else { 1.0 - self.0 };
            (weight * (prediction - target), weight)
        }
    }
    let table = column(&[0.0, 0.0, 1.0, 1.0]);
    let gbm = Gbm::default().min_leaf(1).learning_rate(0.5).loss(Loss::custom(Expectile(0.9)));
    let model = gbm.fit(Table::new(&table), &Targets::new(&[0.0, 10.0, 20.0, 40.0])).unwrap();
    assert_close(&reload(&model).predict(&table).unwrap(), &[9.0, 9.0, 38.0, 38.0], 1e-6);
}

#[test]
fn a_custom_loss_with_no_curvature_is_refused() {
    #[derive(Debug)]
    struct Absolute;
    impl Objective for Absolute {
        fn loss(&self, target: f64, prediction: f64) -> f64 {
            (prediction - target).abs()
        }
        fn derivatives(&self, target: f64, prediction: f64) -> (f64, f64) {
            ((prediction - target).signum(), 0.0)
        }
    }
    let gbm = Gbm::default().min_leaf(1).loss(Loss::custom(Absolute));
    let outcome = gbm.fit(Table::new(&column(&[0.0, 1.0])), &Targets::new(&[0.0, 10.0]));
    assert!(outcome.unwrap_err().to_string().contains("return 1"));
}

#[test]
fn a_rare_large_count_does_not_blow_up_poisson() {
    let flags: Vec<f64> = (0..20_000).map(|row| f64::from(row == 0)).collect();
    let targets: Vec<f64> = flags.iter().map(|flag| 1e6 * flag + 1.0).collect();
    let gbm = Gbm::default().min_leaf(1).learning_rate(0.5).loss(Loss::Poisson);
    let model = gbm.fit(Table::new(&column(&flags)), &Targets::new(&targets)).unwrap();
    assert_close(&model.predict(&column(&[0.0, 1.0])).unwrap(), &[1.0, 1e6 + 1.0], 0.01);
}

#[test]
fn linear_leaves_extrapolate_a_trend() {
    let table = Array2::from_shape_fn((400, 2), |(row, column)| {
        if row == 7 { f64::NAN } else { 1e6 * column as f64 + row as f64 }
    });
    let targets: Vec<f64> = (0..400).map(|row| 5.0 + 2.0 * f64::from(row)).collect();
    for loss in [Loss::L2, Loss::L1] {
        let gbm = Gbm::default().leaves(3).loss(loss).linear_leaves(true);
        let model = reload(&gbm.fit(Table::new(&table), &Targets::new(&targets)).unwrap());
        assert_close(&[model.predict_row(&[500.0, 1e6 + 500.0]).unwrap()], &[1005.0], 2.0);
        assert!(model.predict_row(&[f64::NAN, f64::INFINITY]).unwrap().is_finite());
    }
}

#[test]
fn early_stopping_keeps_the_best_trees() {
    let (sample, held_out) = (Sample::mixed(300), Sample::mixed(700));
    let gbm = small().learning_rate(0.7).min_leaf(3).early_stopping(5);
    let targets = Targets::new(&sample.targets)
        .validation(Validation::new(&held_out.table, &held_out.targets));
    let stopped = gbm.clone().trees(1000).fit(sample.table(), &targets).unwrap();
    let errors: Vec<f64> = (0..=stopped.trees() + 5)
        .map(|trees| held_out.error(&sample.fit(&gbm.clone().trees(trees))))
        .collect();
    assert!(stopped.trees() < 50);
    assert_eq!(held_out.error(&stopped), errors.into_iter().fold(f64::INFINITY, f64::min));
}

#[test]
fn the_monitor_sees_every_tree_and_can_cancel() {
    let sample = Sample::numeric(200, 4, 50);
    let calls = Mutex::new(Vec::new());
    let monitor = |done, planned| {
        calls.lock().unwrap().push((done, planned));
        if done == 3 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    };
    let targets = Targets::new(&sample.targets).monitor(&monitor);
    assert_eq!(small().fit(sample.table(), &targets).unwrap_err(), Error::Cancelled);
    assert_eq!(
        lagwise_trees::ExtraTrees::default().fit(sample.table(), &targets).unwrap_err(),
        Error::Cancelled
    );
    assert_eq!(*calls.lock().unwrap(), [(1, 15), (2, 15), (3, 15), (1, 100), (2, 100), (3, 100)]);
}

#[test]
fn prepared_bins_serve_any_range_of_rows() {
    let sample = Sample::numeric(1000, 4, 10);
    let gbm = small();
    let prepared = gbm.prepare(sample.table()).unwrap();
    for rows in [0..1000, 300..700] {
        let weights: Vec<f64> = (0..1000).map(|row| f64::from(rows.contains(&row))).collect();
        let reused = prepared.fit(&Targets::new(&sample.targets).weights(&weights)).unwrap();
        let fresh = gbm.fit(
            Table::new(sample.table.slice(s![rows.clone(), ..])),
            &Targets::new(&sample.targets[rows]),
        );
        assert_close(&sample.predict(&reused), &sample.predict(&fresh.unwrap()), 1e-9);
    }
}

#[test]
fn bad_input_gets_a_typed_error() {
    let table = column(&[1.0, 2.5, 3.0]);
    let (numeric, targets) = (Table::new(&table), Targets::new(&[1.0, 2.0, -3.0]));
    for (gbm, setting) in [
        (small().learning_rate(f64::NAN), "learning_rate"),
        (small().leaves(0), "leaves"),
        (small().row_fraction(1.5), "row_fraction"),
        (small().max_bins(70_000), "max_bins"),
        (small().l2(-1.0), "l2"),
        (small().loss(Loss::Tweedie(2.0)), "tweedie"),
        (small().loss(Loss::Quantiles(vec![0.9, 0.1])), "quantiles"),
        (small().monotone(vec![(1, Monotone::Increasing)]), "monotone"),
    ] {
        assert!(
            matches!(gbm.fit(numeric, &targets), Err(Error::Setting { name, .. }) if name == setting)
        );
    }
    assert!(matches!(
        small().loss(Loss::Poisson).fit(numeric, &targets),
        Err(Error::Value { row: 2, .. })
    ));
    assert!(matches!(
        small().fit(numeric.categorical(&[0]), &targets),
        Err(Error::Value { row: 1, .. })
    ));
    assert!(matches!(
        small().fit(numeric, &Targets::new(&[1.0, f64::NAN, 3.0])),
        Err(Error::Value { row: 1, .. })
    ));
    assert!(matches!(small().fit(numeric, &Targets::new(&[1.0])), Err(Error::Shape { .. })));
    assert!(matches!(
        small().fit(numeric, &Targets::new(&[1e308, -1e308, 1e308])),
        Err(Error::Learner(_))
    ));
    let model = small().fit(numeric, &targets).unwrap();
    assert!(matches!(model.predict(&Array2::<f32>::zeros((2, 2))), Err(Error::Shape { .. })));
    assert!(matches!(model.predict_row(&[1.0, 2.0]), Err(Error::Shape { .. })));
}

#[test]
fn predicting_one_row_allocates_nothing() {
    let sample = Sample::mixed(500);
    let model = reload(&sample.fit(&small().loss(Loss::Quantiles(vec![0.2, 0.8]))));
    let mut outputs = [0.0; 2];
    let allocations = allocation_counter::measure(|| {
        for row in sample.table.rows() {
            model.predict_row_into(row.as_slice().unwrap(), &mut outputs).unwrap();
        }
    });
    assert_eq!(allocations.count_total, 0);
    assert_eq!(outputs, sample.predict(&model)[998..]);
}

#[test]
fn the_tails_of_a_column_get_finer_bins() {
    let values: Vec<f64> = (1..=20_000).map(f64::from).collect();
    let targets: Vec<f64> = values.iter().map(|&value| f64::from(value > 19_980.0)).collect();
    let gbm = Gbm::default().trees(1).leaves(2).min_leaf(5).learning_rate(1.0);
    let model = gbm.fit(Table::new(&column(&values)), &Targets::new(&targets)).unwrap();
    assert_close(&model.predict(&column(&[19_970.0, 19_990.0])).unwrap(), &[0.0, 1.0], 1e-3);
}
