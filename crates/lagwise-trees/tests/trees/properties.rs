//! What must hold for every learner.

use std::hash::{DefaultHasher, Hash, Hasher};

use lagwise_trees::{
    ExtraTrees, ForestModel, Gbm, GbmModel, Loss, Predictor, RandomForest, Regressor, Table,
    Targets,
};
use ndarray::{Array2, ShapeBuilder, s};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::sample::{CATEGORICAL, Sample, assert_close, save};

/// Calls `$check(&learner, ...)` for learners that between them use every path.
macro_rules! for_each_learner {
    ($check:ident($($argument:expr),*)) => {
        let gbm = Gbm::default().trees(4).learning_rate(0.5);
        $check(&gbm, $($argument),*);
        $check(&gbm.clone().loss(Loss::L1), $($argument),*);
        $check(&gbm.clone().loss(Loss::Quantile(0.7)).row_fraction(0.7).max_features(0.8), $($argument),*);
        $check(&gbm.clone().loss(Loss::Tweedie(1.3)).max_bins(700), $($argument),*);
        $check(&gbm.clone().trees(2).leaves(300).min_leaf(2), $($argument),*);
        $check(&gbm.trees(2).linear_leaves(true), $($argument),*);
        $check(&ExtraTrees::default().trees(2).max_depth(9), $($argument),*);
        $check(&RandomForest::default().trees(2).max_depth(6).max_features(0.5), $($argument),*);
    };
}

/// A hash of every learner's model and predictions, with and without weights.
fn fingerprint(rows: usize, threads: usize) -> u64 {
    fn add<R: Regressor<Model: Serialize>>(
        learner: &R,
        sample: &Sample,
        hasher: &mut DefaultHasher,
    ) {
        let targets = Targets::new(&sample.targets);
        for targets in [targets, targets.weights(&sample.weights)] {
            let model = learner.fit(sample.table(), &targets).unwrap();
            (save(&model), save(&sample.predict(&model))).hash(hasher);
        }
    }
    rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(|| {
        let (sample, mut hasher) = (Sample::mixed(rows), DefaultHasher::new());
        for_each_learner!(add(&sample, &mut hasher));
        for (loss, classes) in [(Loss::Logistic, 2), (Loss::Softmax, 3)] {
            let sample = Sample::mixed(rows).classed(classes);
            add(&Gbm::default().trees(3).loss(loss.clone()), &sample, &mut hasher);
            add(&ExtraTrees::default().trees(2).max_depth(6).loss(loss), &sample, &mut hasher);
        }
        hasher.finish()
    })
}

#[test]
fn threads_change_no_bit() {
    assert_eq!(fingerprint(13_000, 1), fingerprint(13_000, 3));
}

/// Sampling columns, even all of them, makes a fit read every bin and not just the unusual ones.
#[test]
fn a_table_of_mostly_usual_values_gives_the_same_trees() {
    let table = Array2::from_shape_fn((9000, 27), |(row, column)| {
        let mut hasher = DefaultHasher::new();
        (row, column).hash(&mut hasher);
        let draw = (hasher.finish() % 4000) as f64;
        if draw < 500.0 {
            draw % (20 * column + 2) as f64
        } else {
            [0.0, 7.0, f64::NAN][column % 3]
        }
    });
    let targets: Vec<f64> =
        table.rows().into_iter().map(|row| row.iter().map(|value| value.max(0.0)).sum()).collect();
    let weights: Vec<f64> = (0..targets.len()).map(|row| 1.0 + (row % 3) as f64).collect();
    let (plain, small) = (Targets::new(&targets), || Gbm::default().trees(4).leaves(8));
    for (settings, targets) in [(small(), plain.weights(&weights)), (small().loss(Loss::L1), plain)]
    {
        let predict = |settings: Gbm, threads| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            let model = pool.install(|| settings.fit(Table::new(&table), &targets)).unwrap();
            model.predict(&table).unwrap()
        };
        let expected = predict(settings.clone().max_features(0.999), 1);
        assert!(expected.iter().any(|&value| value != expected[0]));
        assert_eq!(predict(settings.clone(), 1), expected);
        assert_eq!(predict(settings, 2), expected);
    }
}

/// The instruction set is chosen once in a process, so this test runs itself again for each.
#[test]
#[cfg(target_arch = "x86_64")]
fn instruction_sets_change_no_bit() {
    let line = format!("fingerprint {}.", fingerprint(2100, 1));
    if std::env::var_os("LAGWISE_SIMD").is_some() {
        return println!("{line}");
    }
    for level in ["plain", "avx2"] {
        let mut again = std::process::Command::new(std::env::current_exe().unwrap());
        let output =
            again.args(["instruction_sets", "--nocapture"]).env("LAGWISE_SIMD", level).output();
        assert!(String::from_utf8(output.unwrap().stdout).unwrap().contains(&line), "{level}");
    }
}

#[test]
fn scaling_the_target_scales_the_predictions() {
    fn check(learner: &impl Regressor, sample: &Sample) {
        let expected = sample.predict(&sample.fit(learner));
        for factor in [2.0_f64.powi(30), 2.0_f64.powi(-30)] {
            let scaled: Vec<f64> = sample.targets.iter().map(|target| target * factor).collect();
            let model = learner.fit(sample.table(), &Targets::new(&scaled)).unwrap();
            assert_close(
                &sample.predict(&model).iter().map(|value| value / factor).collect::<Vec<_>>(),
                &expected,
                1e-10,
            );
        }
    }
    let sample = Sample::mixed(900);
    for_each_learner!(check(&sample));
}

#[test]
fn rows_of_weight_zero_change_nothing() {
    fn check<R: Regressor<Model: Serialize>>(learner: &R, sample: &Sample) {
        let weights: Vec<f64> =
            (0..1400).map(|row| sample.weights[row] * (row % 2) as f64).collect();
        let odd = |values: &[f64]| values.iter().copied().skip(1).step_by(2).collect::<Vec<_>>();
        let with = learner.fit(sample.table(), &Targets::new(&sample.targets).weights(&weights));
        let table = Table::new(sample.table.slice(s![1..;2, ..])).categorical(&CATEGORICAL);
        let without =
            learner.fit(table, &Targets::new(&odd(&sample.targets)).weights(&odd(&weights)));
        assert!(save(&with.unwrap()) == save(&without.unwrap()));
    }
    let sample = Sample::mixed(1400);
    for_each_learner!(check(&sample));
}

#[test]
fn layout_width_and_batch_size_change_nothing() {
    fn check(learner: &impl Regressor, sample: &Sample, by_column: &Array2<f32>) {
        let expected = sample.predict(&sample.fit(learner));
        let model = learner
            .fit(Table::new(by_column).categorical(&CATEGORICAL), &Targets::new(&sample.targets))
            .unwrap();
        for size in [1, 3, 17, 70, 700] {
            let batches = by_column.axis_chunks_iter(ndarray::Axis(0), size);
            assert_eq!(
                batches.flat_map(|batch| model.predict(batch).unwrap()).collect::<Vec<_>>(),
                expected
            );
        }
        assert_eq!(model.predict(by_column.slice(s![..0, ..])).unwrap(), []);
    }
    let mut sample = Sample::mixed(700);
    let by_column = Array2::from_shape_fn((700, 11).f(), |index| sample.table[index] as f32);
    sample.table.zip_mut_with(&by_column, |wide, &narrow| *wide = narrow.into());
    for_each_learner!(check(&sample, &by_column));
}

#[test]
fn large_models_predict_alike_singly_and_in_a_batch() {
    let sample = Sample::mixed(2000);
    let many_thresholds = Gbm::default().trees(60).leaves(200).max_bins(2000);
    for gbm in
        [many_thresholds, Gbm::default().trees(300).leaves(4), Gbm::default().trees(2).leaves(1100)]
    {
        let model = sample.fit(&gbm.min_leaf(1));
        let singly = sample
            .table
            .rows()
            .into_iter()
            .map(|row| model.predict_row(row.as_slice().unwrap()).unwrap());
        assert_eq!(sample.predict(&model), singly.collect::<Vec<_>>());
    }
}

#[test]
fn shap_values_add_up_to_the_prediction() {
    let sample = Sample::mixed(150);
    let outputs = Array2::from_shape_fn((150, 2), |(row, output)| {
        [&sample.targets, &sample.weights][output][row]
    });
    let targets = Targets::multiple(outputs.view());
    let gbm = Gbm::default().trees(5).min_leaf(3).fit(sample.table(), &targets).unwrap();
    let forest = ExtraTrees::default().trees(3).fit(sample.table(), &targets).unwrap();
    for (shap, predictions) in [
        (gbm.shap(&sample.table), sample.predict(&gbm)),
        (forest.shap(&sample.table), sample.predict(&forest)),
    ] {
        let sums: Vec<f64> =
            shap.unwrap().as_slice().unwrap().chunks(12).map(|parts| parts.iter().sum()).collect();
        assert_close(&sums, &predictions, 1e-10);
    }
}

#[test]
fn damaged_bytes_never_panic() {
    fn check<M: Predictor + Serialize + DeserializeOwned>(model: &M, sample: &Sample) {
        let (bytes, mut refused) = (save(model), 0);
        for (at, flip) in (0..bytes.len()).flat_map(|at| [(at, 1), (at, 0x14)]) {
            let mut damaged = bytes.clone();
            damaged[at] ^= flip;
            match ciborium::from_reader::<M, _>(damaged.as_slice()) {
                Ok(model) => [1, 40].into_iter().for_each(|rows| {
                    drop(model.predict_outputs(sample.table.slice(s![..rows, ..]).into()))
                }),
                Err(_) => refused += 1,
            }
        }
        assert!(refused > bytes.len() / 2);
    }
    let sample = Sample::mixed(40);
    check::<GbmModel>(
        &sample.fit(&Gbm::default().trees(2).leaves(4).min_leaf(8).linear_leaves(true)),
        &sample,
    );
    check::<ForestModel>(
        &sample.fit(&RandomForest::default().trees(2).leaves(4).loss(Loss::L1)),
        &sample,
    );
}
