//! Tests of metrics, backtests, tuning, intervals and the property suite.

mod backtest;
mod distributions;
mod intervals;
mod metrics;
mod properties;
mod real;
mod tuning;

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

/// Close to normal, with a standard deviation of 1.
fn noise(seed: u64) -> impl Iterator<Item = f64> {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
    std::iter::repeat_with(move || (0..12).map(|_| random.random::<f64>() - 0.5).sum())
}

fn random_walk(seed: u64, len: usize) -> Vec<f64> {
    let levels = noise(seed).scan(1000.0, |level, change| {
        *level += change;
        Some(*level)
    });
    levels.take(len).collect()
}
