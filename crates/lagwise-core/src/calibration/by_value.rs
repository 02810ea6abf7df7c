//! How much a series changes from one cycle to the next, by the value that it has.
//!
//! A load is steady on mild days and unsteady on hot ones. The last weeks may hold no hot day, but
//! the last year does.

use super::profile::fading_mean;

/// With fewer cycles the recent ones are all that there is. The most span a year of days.
const FEWEST_CYCLES: usize = 100;
const MOST_CYCLES: usize = 400;
/// The age in cycles at which a recent change counts half.
const HALF_LIFE: f64 = 20.0;
/// The width of the kernel, in standard deviations of the values.
const BANDWIDTH: f64 = 0.3;
/// The greatest ratio of mean roots that is believed, either way.
const MOST_RATIO: f64 = 2.5;

/// The changes at each phase that so many steps meet.
pub(super) struct ByValue(Vec<Phase>);

struct Phase {
    /// The middle of each change, and the root of its size.
    changes: Vec<(f32, f32)>,
    recent: f64,
    bandwidth: f64,
}

impl ByValue {
    /// Sizes are shares of `level`.
    pub(super) fn new(values: &[f64], level: f64, period: usize, steps: usize) -> Self {
        let at_phase = |phase: usize| {
            let past = values.iter().rev().skip(period - 1 - phase).step_by(period);
            let pairs = past.clone().zip(past.skip(1)).take(MOST_CYCLES);
            let change = |(new, old): (&f64, &f64)| {
                ((0.5 * (new + old) / level) as f32, (((new - old) / level) as f32).abs().sqrt())
            };
            Phase::new(pairs.map(change).filter(|change| change.0.is_finite()).collect())
        };
        let is_long = period > 1 && values.len() / period >= FEWEST_CYCLES;
        Self((0..if is_long { period.min(steps) } else { 0 }).map(at_phase).collect())
    }

    /// The logarithm of the typical change near `point` at a step's phase, over the recent one there.
    pub(super) fn at(&self, step: usize, point: f64) -> f64 {
        let Some(phase) = self.0.get(step % self.0.len().max(1)) else { return 0.0 };
        let (point, scale) = (point as f32, phase.bandwidth.recip() as f32);
        let add = |(sum, total): (f32, f32), &(middle, root): &(f32, f32)| {
            let weight = (1.0 + ((middle - point) * scale).powi(2)).powi(2).recip();
            (sum + weight * root, total + weight)
        };
        let (sum, total) = phase.changes.iter().fold((0.0, 0.0), add);
        let ratio = f64::from(sum / total) / phase.recent;
        if ratio.is_nan() { 0.0 } else { 2.0 * ratio.clamp(1.0 / MOST_RATIO, MOST_RATIO).ln() }
    }
}

impl Phase {
    /// The latest change comes first.
    fn new(changes: Vec<(f32, f32)>) -> Self {
        let middles = || changes.iter().map(|change| f64::from(change.0));
        let mean = middles().sum::<f64>() / changes.len() as f64;
        let squares: f64 = middles().map(|middle| (middle - mean).powi(2)).sum();
        let bandwidth = BANDWIDTH * (squares / changes.len() as f64).sqrt();
        let (recent, _) =
            fading_mean(changes.iter().rev().map(|change| change.1.into()), HALF_LIFE);
        Self { changes, recent, bandwidth }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_that_was_unsteady_long_ago_is_so_again() {
        // At the first of two phases: 200 cycles of 20 ± 2, and then 200 of 10 ± 0.5.
        let value = |cycle: usize| {
            let (level, swing) = if cycle < 200 { (20.0, 2.0) } else { (10.0, 0.5) };
            [level + [swing, -swing][cycle % 2], 1.0]
        };
        let changes = ByValue::new(&(0..400).flat_map(value).collect::<Vec<_>>(), 10.0, 2, 2);
        assert!((changes.at(0, 2.0) - 4.0_f64.ln()).abs() < 0.02);
        assert!(changes.at(0, 1.0).abs() < 0.02);
        assert_eq!(changes.at(1, 0.1), 0.0);
    }
}
