//! The classical models against peers' numbers, worked examples, simulations and the property
//! suite.

mod cases;
mod estimation;
mod intervals;
mod panels;
mod references;
mod seasons;
mod wall_clock;

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

/// Standard normal numbers.
fn noise(seed: u64) -> impl Iterator<Item = f64> {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
    std::iter::repeat_with(move || {
        let (radius, turn): (f64, f64) = (random.random(), random.random());
        (-2.0 * (1.0 - radius).ln()).sqrt() * (std::f64::consts::TAU * turn).cos()
    })
}

/// A series from each step's time and a standard normal number.
fn generate(len: usize, seed: u64, mut value: impl FnMut(usize, f64) -> f64) -> Vec<f64> {
    noise(seed).take(len).enumerate().map(|(time, noise)| value(time, noise)).collect()
}

#[track_caller]
fn assert_near(found: &[f64], expected: &[f64], tolerance: f64) {
    assert!(
        is_near(found, expected, tolerance),
        "{found:?} is not within {tolerance} of {expected:?}"
    );
}

/// NaN is near NaN.
fn is_near(found: &[f64], expected: &[f64], tolerance: f64) -> bool {
    let near = |(found, expected): (&f64, &f64)| {
        (found - expected).abs() <= tolerance || found.is_nan() && expected.is_nan()
    };
    found.len() == expected.len() && found.iter().zip(expected).all(near)
}
