//! Seeded data in each competition's layout.

mod covid;
mod delay;
mod river;

use std::f64::consts::TAU;
use std::ops::Range;

pub use covid::covid;
pub use delay::delay;
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
pub use river::river;

/// A source of random numbers.
pub struct Random(Xoshiro256PlusPlus);

impl Random {
    /// The same numbers for the same seed.
    pub fn new(seed: u64) -> Self {
        Self(Xoshiro256PlusPlus::seed_from_u64(seed))
    }

    /// A standard normal number, by the Box-Muller transform.
    pub fn normal(&mut self) -> f64 {
        (2.0 * self.exponential()).sqrt() * self.uniform(0.0..TAU).cos()
    }

    /// An autoregression with unit noise. The first coefficient is that of the latest value.
    pub fn autoregression(&mut self, coefficients: &[f64], length: usize) -> Vec<f64> {
        let mut values: Vec<f64> = Vec::with_capacity(length);
        for _ in 0..length {
            let terms = values.iter().rev().zip(coefficients).map(|(value, share)| value * share);
            values.push(terms.sum::<f64>() + self.normal());
        }
        values
    }

    fn uniform(&mut self, range: Range<f64>) -> f64 {
        self.0.random_range(range)
    }

    fn below(&mut self, count: usize) -> usize {
        self.0.random_range(0..count)
    }

    fn chance(&mut self, probability: f64) -> bool {
        self.0.random_bool(probability)
    }

    fn sign(&mut self) -> f64 {
        if self.chance(0.5) { 1.0 } else { -1.0 }
    }

    fn exponential(&mut self) -> f64 {
        -(1.0 - self.uniform(0.0..1.0)).ln()
    }
}

/// A bell of height 1.
fn bell(at: f64, centre: f64, width: f64) -> f64 {
    (-0.5 * ((at - centre) / width).powi(2)).exp()
}

/// A column of numbers, one from each row.
fn numbers<T>(rows: &[T], cell: impl Fn(&T) -> f64) -> lagwise::io::Column {
    rows.iter().map(cell).collect::<Vec<_>>().into()
}
