//! Tests of the learners and the solver.
#![cfg(feature = "linear")]

mod average;
mod encoding;
#[cfg(feature = "smartcore")]
mod foreign;
mod linalg;
mod linear;
mod quantile;

use lagwise_regress::{Regressor, Table, Targets};
use ndarray::Array2;
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use serde::Serialize;
use serde::de::DeserializeOwned;

/// Uniform numbers from -1 to 1.
fn noise(rows: usize, columns: usize, seed: u64) -> Array2<f64> {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
    Array2::from_shape_simple_fn((rows, columns), || random.random_range(-1.0..1.0))
}

fn fit<R: Regressor>(regressor: R, rows: &Array2<f64>, targets: &[f64]) -> R::Model {
    regressor.fit(Table::new(rows), &Targets::new(targets)).unwrap()
}

#[track_caller]
fn assert_close(found: &[f64], expected: &[f64], tolerance: f64) {
    approx::assert_abs_diff_eq!(found, expected, epsilon = tolerance);
}

fn save(value: &impl Serialize) -> Vec<u8> {
    let mut bytes = Vec::new();
    ciborium::into_writer(value, &mut bytes).unwrap();
    bytes
}

fn reload<T: Serialize + DeserializeOwned>(value: &T) -> T {
    ciborium::from_reader(&save(value)[..]).unwrap()
}
