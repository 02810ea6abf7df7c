//! Generated series, and features of them as a data frame library would compute them.

use std::f64::consts::TAU;

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

pub(crate) type Statistic = fn(&[f64]) -> f64;

pub(crate) fn sum(values: &[f64]) -> f64 {
    values.iter().sum()
}

pub(crate) fn mean(values: &[f64]) -> f64 {
    sum(values) / values.len() as f64
}

pub(crate) fn min(values: &[f64]) -> f64 {
    values.iter().copied().fold(f64::NAN, f64::min)
}

pub(crate) fn max(values: &[f64]) -> f64 {
    values.iter().copied().fold(f64::NAN, f64::max)
}

pub(crate) fn median(values: &[f64]) -> f64 {
    let mut sorted = values.to_vec();
    sorted.sort_by(f64::total_cmp);
    (sorted[(sorted.len() - 1) / 2] + sorted[sorted.len() / 2]) / 2.0
}

pub(crate) fn std(values: &[f64]) -> f64 {
    let centre = mean(values);
    (values.iter().map(|value| (value - centre).powi(2)).sum::<f64>() / (values.len() - 1) as f64)
        .sqrt()
}

pub(crate) const STATISTICS: [(&str, Statistic); 6] = [
    ("mean", mean),
    ("sum", sum),
    ("minimum", min),
    ("maximum", max),
    ("median", median),
    ("standard deviation", std),
];

pub(crate) fn map(values: &[f64], change: impl Fn(f64) -> f64) -> Vec<f64> {
    values.iter().copied().map(change).collect()
}

pub(crate) fn shift(values: &[f64], by: isize) -> Vec<f64> {
    let earlier =
        |row: usize| values.get(row.wrapping_add_signed(-by)).copied().unwrap_or(f64::NAN);
    (0..values.len()).map(earlier).collect()
}

/// With partial windows at the start.
pub(crate) fn rolling(values: &[f64], length: usize, statistic: Statistic) -> Vec<f64> {
    (1..=values.len()).map(|end| statistic(&values[end.saturating_sub(length)..end])).collect()
}

/// With weights that sum to 1 from the start.
pub(crate) fn exponential(values: &[f64], alpha: f64) -> Vec<f64> {
    let (mut total, mut weight) = (0.0, 0.0);
    let update = |value: &f64| {
        (total, weight) = (total * (1.0 - alpha) + value, weight * (1.0 - alpha) + 1.0);
        total / weight
    };
    values.iter().map(update).collect()
}

/// Applies `feature` to the values of each phase of a period on their own.
pub(crate) fn by_phase(
    values: &[f64],
    period: usize,
    feature: impl Fn(&[f64]) -> Vec<f64>,
) -> Vec<f64> {
    let of_phase =
        |phase| feature(&Vec::from_iter(values[phase..].iter().copied().step_by(period)));
    let phases: Vec<Vec<f64>> = (0..period).map(of_phase).collect();
    (0..values.len()).map(|row| phases[row % period][row / period]).collect()
}

/// Roughly standard normal.
pub(crate) fn noise(seed: u64, count: usize) -> Vec<f64> {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
    (0..count).map(|_| (0..3).map(|_| random.random_range(-1.0..1.0)).sum()).collect()
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Kind {
    Noisy,
    Walk,
    Trending,
    Sparse,
    Periodic,
    Line,
    Smooth,
}

impl Kind {
    pub(crate) fn series(self, seed: u64, count: usize) -> Vec<f64> {
        let (level, mut walk) = (1.0 + 0.37 * (seed % 5) as f64, 0.0);
        let value = |(row, noise): (usize, f64)| {
            let (time, week) = (row as f64, [0.0, 3.0, 1.0, 4.0, 9.0, 14.0, 6.0][row % 7]);
            walk += noise;
            match self {
                Self::Noisy => level * (50.0 + week + 4.0 * noise),
                Self::Walk => level * (200.0 + 2.0 * walk),
                Self::Trending => level * (20.0 + 0.4 * time + week + 3.0 * noise),
                Self::Sparse => (7.0 * noise - 4.2).ceil().max(0.0),
                Self::Periodic => level * (10.0 + week),
                Self::Line => level * (10.0 + 2.0 * time),
                Self::Smooth => level * (100.0 + 30.0 * (TAU * time / 365.25).sin()),
            }
        };
        noise(seed, count).into_iter().enumerate().map(value).collect()
    }
}
