//! How errors grow with the step.

use serde::{Deserialize, Serialize};

use super::Residual;

/// How many independent errors at one step weigh as much as the smooth curve through all steps.
const SMOOTHING: f64 = 100.0;

/// The size of errors at each step, which never falls, relative to the first.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Growth {
    /// For the steps that backtests reached.
    by_step: Vec<f64>,
    /// The power of the step by which it goes on after them.
    power: f64,
}

impl Growth {
    /// `evidence` is the number of independent errors that `residuals` are worth.
    pub(super) fn learn(residuals: &[Residual], evidence: f64, is_total: bool) -> Self {
        let reach = residuals.iter().map(|residual| residual.step + 1).max().unwrap_or(0);
        // Means of square roots, which neither an outlier nor a majority of zeros can sway.
        let mut roots = vec![(0.0, 0.0); reach];
        for residual in residuals {
            roots[residual.step].0 += residual.error.abs().sqrt();
            roots[residual.step].1 += 1.0;
        }
        let worth = evidence / residuals.len() as f64;
        let sizes: Vec<Weighted> = roots
            .iter()
            .map(|&(sum, count)| match sum {
                0.0 => Weighted { value: 0.0, weight: 0.0 },
                _ => Weighted { value: 2.0 * (sum / count).ln(), weight: count * worth },
            })
            .collect();
        let random_walk = if is_total { 1.0 } else { 0.5 };
        let (intercept, power) = power_law(&sizes, random_walk);
        let smoothed = sizes.iter().enumerate().map(|(step, size)| {
            let curve = Weighted { value: intercept + power * log_step(step), weight: SMOOTHING };
            size.merge(curve)
        });
        let logs = rising(smoothed);
        Self { by_step: logs.iter().map(|log| (log - logs[0]).exp()).collect(), power }
    }

    /// The growth at a step, counted from 0.
    pub(super) fn at(&self, step: usize) -> f64 {
        self.by_step.get(step).copied().unwrap_or_else(|| {
            let further = (step + 1) as f64 / self.by_step.len().max(1) as f64;
            self.by_step.last().unwrap_or(&1.0) * further.powf(self.power)
        })
    }
}

#[derive(Clone, Copy)]
struct Weighted {
    value: f64,
    weight: f64,
}

impl Weighted {
    fn merge(self, other: Self) -> Self {
        let weight = self.weight + other.weight;
        Self { value: (self.value * self.weight + other.value * other.weight) / weight, weight }
    }
}

fn log_step(step: usize) -> f64 {
    ((step + 1) as f64).ln()
}

/// The line through log sizes by log step, with its slope drawn towards `prior`.
fn power_law(sizes: &[Weighted], prior: f64) -> (f64, f64) {
    let total = |term: &dyn Fn(f64, f64) -> f64| -> f64 {
        let terms = sizes.iter().enumerate();
        terms.map(|(step, size)| size.weight * term(log_step(step), size.value)).sum()
    };
    let weight = total(&|_, _| 1.0);
    if weight == 0.0 {
        return (0.0, prior);
    }
    let (mean_step, mean_size) = (total(&|step, _| step) / weight, total(&|_, size| size) / weight);
    let covariance = total(&|step, size| (step - mean_step) * (size - mean_size));
    let variance = total(&|step, _| (step - mean_step).powi(2));
    let prior_weight = 3.0;
    let slope = (covariance + prior_weight * prior) / (variance + prior_weight);
    let slope = slope.clamp(0.0, prior + 1.0);
    (mean_size - slope * mean_step, slope)
}

/// The nearest sequence that never falls, by pooling adjacent violators.
fn rising(values: impl Iterator<Item = Weighted>) -> Vec<f64> {
    let mut pools: Vec<(Weighted, usize)> = Vec::new();
    for value in values {
        let mut pool = (value, 1);
        while let Some(before) = pools.pop_if(|before| before.0.value > pool.0.value) {
            pool = (before.0.merge(pool.0), before.1 + pool.1);
        }
        pools.push(pool);
    }
    pools.into_iter().flat_map(|(pool, count)| std::iter::repeat_n(pool.value, count)).collect()
}
