//! Prints a hash of fitted trees and of a forecast, which must be the same on every machine.
//!
//! WebAssembly cannot print, so `.ci/machines` builds this with the expected hash in `FINGERPRINT`.

use lagwise::ndarray::Array2;
use lagwise::prelude::*;
use lagwise::regress::hash::{mix, of_text};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

const ROWS: usize = 3000;

/// Uniform from 0 to 1. The data use no function of the system's, whose last bits differ.
fn noise(place: usize) -> f64 {
    (mix(place as u64) >> 44) as f64 / f64::from(1 << 20)
}

/// Every threshold, leaf, prediction and SHAP value of each kind of learner, in full digits.
fn trees() -> Result<String> {
    let table = Array2::from_shape_fn((ROWS, 10), |(row, column)| {
        let value = noise(10 * row + column);
        match column {
            0 => (300.0 * value).floor(),
            1 if value < 0.1 => f64::NAN,
            _ => value,
        }
    });
    let amounts: Vec<f64> =
        table.rows().into_iter().map(|row| row[0] % 2.0 + row[2] * row[3] + row[4]).collect();
    let classes: Vec<f64> = amounts.iter().map(|amount| amount.floor()).collect();
    let weights: Vec<f64> = (0..ROWS).map(|row| 0.5 + noise(10 * ROWS + row)).collect();
    let (rows, some) =
        (Table::new(&table).categorical(&[0]), table.slice(lagwise::ndarray::s![..40, ..]));

    let mut text = String::new();
    let gbm = Gbm::default().trees(4);
    for (gbm, targets) in [
        (gbm.clone(), Targets::new(&amounts)),
        (gbm.clone().loss(Loss::L1).row_fraction(0.7).max_features(0.6), Targets::new(&amounts)),
        (gbm.clone().loss(Loss::Tweedie(1.3)), Targets::new(&amounts).weights(&weights)),
        (gbm.loss(Loss::Softmax), Targets::new(&classes)),
    ] {
        let model = gbm.fit(rows, &targets)?;
        let numbers = [model.predict_outputs(some.into())?, model.shap(some)?].map(Vec::from_iter);
        text += &format!("{}{numbers:?}", model.to_lightgbm(&[])?);
    }
    let targets = Targets::new(&amounts).weights(&weights);
    text += &ExtraTrees::default().trees(2).fit(rows, &targets)?.to_lightgbm(&[])?;
    let forest = RandomForest::default().trees(2).max_features(0.5);
    Ok(text + &forest.fit(rows, &targets)?.to_lightgbm(&[])?)
}

/// The trees and the points of a forecast of a weekly pattern.
fn forecast() -> Result<String> {
    let level = |step: usize| (20 + step % 7 * 3) as f64;
    let values: Vec<f64> = (0..280).map(|step| level(step) + noise(step)).collect();
    let panel = Panel::from_values(values)?.with_seasons([7]);
    let fitted = Pooled::new(Gbm::default().trees(40)).fit(&panel, &Task::horizon(7))?;
    let forecast = fitted.predict()?;
    assert!(
        forecast.points().iter().zip(280..).all(|(point, step)| (point - level(step)).abs() < 3.0)
    );
    let mut text = format!("{:?}", forecast.points());
    for model in fitted.model().predictors() {
        text += &model.to_lightgbm(&[])?;
    }
    Ok(text)
}

fn main() -> Result<()> {
    let found = format!("{:016x}-{:016x}", of_text(&trees()?, 0), of_text(&forecast()?, 0));
    println!("{found}");
    if let Some(expected) = option_env!("FINGERPRINT") {
        assert_eq!(found, expected);
    }
    Ok(())
}
