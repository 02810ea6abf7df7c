//! Fits lagwise or hessboost to a case folder written by `suites/trees.py`: `trees ENGINE FOLDER`.

use std::fs::{self, File};
use std::hint::black_box;
use std::io::{BufReader, Read};
use std::path::Path;
use std::time::Instant;

use lagwise_trees::{ExtraTrees, Gbm, Loss, Predictor, Regressor, Table, Targets};
use ndarray::{ArrayView2, Axis, s};
use serde::Deserialize;
use serde_json::{Value, json};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

const TWEEDIE_POWER: f64 = 1.5;

#[derive(Deserialize)]
struct Case {
    kind: String,
    loss: String,
    trees: usize,
    leaves: usize,
    learning_rate: f64,
    min_leaf: usize,
    #[cfg(feature = "peers")]
    min_hessian: f64,
    fraction: f64,
    columns: usize,
    outputs: usize,
    shap_rows: usize,
    categorical: Vec<usize>,
}

struct Data<'a> {
    training: ArrayView2<'a, f32>,
    held_out: ArrayView2<'a, f32>,
    targets: Vec<f64>,
    weights: Option<Vec<f64>>,
}

fn main() -> Result<()> {
    let [_, engine, folder] = &std::env::args().collect::<Vec<_>>()[..] else {
        return Err("usage: trees ENGINE FOLDER".into());
    };
    let folder = Path::new(folder);
    let case: Case = serde_json::from_slice(&fs::read(folder.join("case.json"))?)?;
    let values = read(&folder.join("values"), f32::from_le_bytes)?;
    let values = ArrayView2::from_shape((values.len() / case.columns, case.columns), &values)?;
    let targets = read(&folder.join("targets"), f64::from_le_bytes)?;
    let (training, held_out) = values.split_at(Axis(0), targets.len());
    let weights = read(&folder.join("weights"), f64::from_le_bytes).ok();
    let data = Data { training, held_out, targets, weights };

    let mut report = json!({ "loaded_mb": resident_megabytes()? });
    let predictions = match engine.as_str() {
        "lagwise" => lagwise(&case, &data, &mut report)?,
        #[cfg(feature = "peers")]
        "hessboost" => hessboost(&case, &data, &mut report)?,
        _ => return Err(format!("no engine {engine}: hessboost needs `--features peers`").into()),
    };
    fs::write(
        folder.join("predictions"),
        predictions.into_iter().flat_map(f64::to_le_bytes).collect::<Vec<_>>(),
    )?;
    println!("{report}");
    Ok(())
}

fn lagwise(case: &Case, data: &Data<'_>, report: &mut Value) -> Result<Vec<f64>> {
    let table = Table::new(data.training).categorical(&case.categorical);
    let mut targets = Targets::new(&data.targets);
    targets.weights = data.weights.as_deref();
    if case.kind == "extra-trees" {
        let forest = ExtraTrees::default().trees(case.trees).min_leaf(case.min_leaf);
        let model = fastest(&mut report["fit"], 0.3, || forest.fit(table, &targets))?;
        return Ok(fastest(&mut report["predict"], 0.05, || model.predict(data.held_out))?);
    }
    let loss = match case.loss.as_str() {
        "l1" => Loss::L1,
        "tweedie" => Loss::Tweedie(TWEEDIE_POWER),
        "logistic" => Loss::Logistic,
        "softmax" => Loss::Softmax,
        _ => Loss::L2,
    };
    let gbm = Gbm::default()
        .loss(loss)
        .trees(case.trees)
        .leaves(case.leaves)
        .learning_rate(case.learning_rate);
    let gbm = gbm.min_leaf(case.min_leaf).row_fraction(case.fraction).max_features(case.fraction);
    let model = fastest(&mut report["fit"], 0.3, || gbm.fit(table, &targets))?;

    let rows: Vec<&[f32]> = flat(data.held_out).chunks(case.columns).take(2000).collect();
    let (mut all_rows, mut outputs) = (Value::Null, vec![0.0; case.outputs]);
    fastest(&mut all_rows, 0.05, || {
        rows.iter().try_for_each(|row| model.predict_row_into(row, black_box(&mut outputs)))
    })?;
    report["row"] = all_rows.as_f64().map(|seconds| seconds / rows.len() as f64).into();
    let explained = data.held_out.slice(s![..case.shap_rows, ..]);
    fastest(&mut report["shap"], 0.05, || model.shap(explained))?;
    let outputs =
        fastest(&mut report["predict"], 0.05, || model.predict_outputs(data.held_out.into()))?;
    Ok(outputs.into_iter().collect())
}

#[cfg(feature = "peers")]
fn hessboost(case: &Case, data: &Data<'_>, report: &mut Value) -> Result<Vec<f64>> {
    use hessboost::config::GrowPolicy;
    use hessboost::data::FeatureType;
    use hessboost::objective::{Multiclass, RegLoss, Tweedie};
    use hessboost::prelude::{DMatrix, Iterations, Objective, TrainingParams, TreeMethod, train};

    let objective = match case.loss.as_str() {
        "l1" => Objective::AbsoluteError,
        "tweedie" => Objective::Tweedie(Tweedie::new(TWEEDIE_POWER)?),
        "logistic" => Objective::BinaryLogistic(RegLoss::default()),
        "softmax" => Objective::Softprob(Multiclass::new(case.outputs)?),
        _ => Objective::default(),
    };
    let settings = TrainingParams::builder()
        .objective(objective)
        .tree_method(TreeMethod::Hist)
        .grow_policy(GrowPolicy::LossGuide)
        .unlimited_depth()
        .max_leaves(case.leaves)
        .eta(case.learning_rate)
        .min_child_weight(case.min_hessian)
        .lambda(0.0)
        .max_bin(255)
        .subsample(case.fraction)
        .colsample_bytree(case.fraction)
        .global_pool()
        .build()?;
    let mut types = vec![FeatureType::Numerical; case.columns];
    case.categorical.iter().for_each(|&column| types[column] = FeatureType::Categorical);
    let narrow = |values: &[f64]| values.iter().map(|&value| value as f32).collect::<Vec<_>>();
    let model = fastest(&mut report["fit"], 0.3, || {
        let mut matrix =
            DMatrix::from_dense(flat(data.training), data.targets.len(), case.columns)?;
        matrix = matrix.with_labels(&narrow(&data.targets))?.with_feature_types(&types)?;
        if let Some(weights) = &data.weights {
            matrix = matrix.with_weights(&narrow(weights))?;
        }
        train(&settings, &matrix, case.trees)
    })?;
    let predictions = fastest(&mut report["predict"], 0.05, || {
        model.predict_rows(flat(data.held_out), Iterations::Best)
    })?;
    Ok(predictions.as_slice().iter().map(|&value| value.into()).collect())
}

fn flat(rows: ArrayView2<'_, f32>) -> &[f32] {
    rows.to_slice().expect("stored by row")
}

/// Repeats `work` until `budget` seconds are spent, and leaves its least time in `seconds`.
fn fastest<R>(seconds: &mut Value, budget: f64, mut work: impl FnMut() -> R) -> R {
    let (first, mut least) = (Instant::now(), f64::INFINITY);
    loop {
        let start = Instant::now();
        let result = work();
        least = least.min(start.elapsed().as_secs_f64());
        if first.elapsed().as_secs_f64() >= budget {
            *seconds = least.into();
            return result;
        }
    }
}

/// Reads numbers one by one: holding the file's bytes as well would set the peak of memory.
fn read<T, const N: usize>(path: &Path, decode: fn([u8; N]) -> T) -> Result<Vec<T>> {
    let count = fs::metadata(path)?.len() as usize / N;
    let (mut file, mut values, mut bytes) =
        (BufReader::new(File::open(path)?), Vec::with_capacity(count), [0; N]);
    for _ in 0..count {
        file.read_exact(&mut bytes)?;
        values.push(decode(bytes));
    }
    Ok(values)
}

fn resident_megabytes() -> Result<f64> {
    let status = fs::read_to_string("/proc/self/status")?;
    let kilobytes = status.lines().find_map(|line| line.strip_prefix("VmRSS:")?.strip_suffix("kB"));
    Ok(kilobytes.ok_or("no VmRSS in /proc/self/status")?.trim().parse::<f64>()? / 1024.0)
}
