//! The strategies, checked against worked examples and the seven properties.

mod cases;
mod cleaning;
mod defaults;
mod properties;
mod settings;
mod stages;
mod transforms;

use std::sync::{Arc, Mutex};

use lagwise_core::{Forecaster, Panel, Task};
use lagwise_regress::{Matrix, Predictor, Regressor, Table, Targets};
use lagwise_strategies::Strategy;
use ndarray::Array2;
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

const STRATEGIES: [Strategy; 5] = [
    Strategy::Recursive,
    Strategy::Direct,
    Strategy::Pooled,
    Strategy::MultiOutput,
    Strategy::DirRec,
];

fn points(forecaster: &impl Forecaster, panel: &Panel, horizon: usize) -> Vec<f64> {
    forecaster.fit(panel, &Task::horizon(horizon)).unwrap().predict().unwrap().points().to_vec()
}

/// Noise from −1 to 1.
fn noise(seed: u64) -> impl FnMut() -> f64 {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
    move || random.random_range(-1.0..1.0)
}

#[track_caller]
fn assert_near(found: &[f64], expected: &[f64], tolerance: f64) {
    let is_near = |(found, expected): (&f64, &f64)| {
        (found - expected).abs() <= tolerance || (found.is_nan() && expected.is_nan())
    };
    assert!(
        found.len() == expected.len() && found.iter().zip(expected).all(is_near),
        "{found:?} is not {expected:?}"
    );
}

/// What a [`Spy`] was shown.
#[derive(Default)]
struct Seen {
    targets: Vec<f64>,
    weights: Vec<f64>,
    held_out: Vec<f64>,
    inputs: Vec<Vec<f64>>,
}

/// A learner that records what it is given, and always predicts one value.
#[derive(Clone)]
struct Spy(f64, Arc<Mutex<Seen>>);

impl Spy {
    fn predicting(value: f64) -> Self {
        Self(value, Arc::default())
    }

    fn seen(&self) -> Seen {
        std::mem::take(&mut self.1.lock().unwrap())
    }
}

impl Regressor for Spy {
    type Model = Self;

    fn name(&self) -> String {
        "spy".into()
    }

    fn fit(&self, _: Table<'_>, targets: &Targets<'_>) -> lagwise_regress::Result<Self> {
        let mut seen = self.1.lock().unwrap();
        seen.targets.extend(targets.values);
        seen.weights.extend(targets.weights.unwrap_or_default());
        seen.held_out.extend(targets.validation.iter().flat_map(|block| block.values));
        Ok(self.clone())
    }
}

impl Predictor for Spy {
    fn predict_outputs(&self, matrix: Matrix<'_>) -> lagwise_regress::Result<Array2<f64>> {
        let rows = (0..matrix.rows())
            .map(|row| (0..matrix.columns()).map(|column| matrix.get(row, column)).collect());
        self.1.lock().unwrap().inputs.extend(rows);
        Ok(Array2::from_elem((matrix.rows(), 1), self.0))
    }
}
