//! Whether one model's lead over another is more than chance.

use std::f64::consts::FRAC_2_PI;

/// The Diebold-Mariano test of equal accuracy, with Bartlett weights and the small-sample
/// correction of Harvey, Leybourne and Newbold.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct DieboldMariano {
    /// Below zero where the first model has the smaller loss.
    pub statistic: f64,
    /// The two-sided chance of so large a statistic if both are equally accurate.
    pub p_value: f64,
}

impl DieboldMariano {
    /// Tests the differences in loss, in order of time, of forecasts up to `horizon` steps ahead.
    /// There is no result if they are constant, or no more than `horizon`.
    pub fn new(differences: &[f64], horizon: usize) -> Option<Self> {
        if differences.len() <= horizon || differences.iter().all(|&value| value == differences[0])
        {
            return None;
        }
        let (count, steps) = (differences.len() as f64, horizon as f64);
        let mean = differences.iter().sum::<f64>() / count;
        let covariance = |lag: usize| {
            let pairs = differences.iter().zip(&differences[lag..]);
            pairs.map(|(early, late)| (early - mean) * (late - mean)).sum::<f64>() / count
        };
        let lagged: f64 =
            (1..horizon).map(|lag| (1.0 - lag as f64 / steps) * covariance(lag)).sum();
        let correction = (count + 1.0 - 2.0 * steps + steps * (steps - 1.0) / count) / count;
        let statistic = mean * (correction * count / (covariance(0) + 2.0 * lagged)).sqrt();
        statistic
            .is_finite()
            .then(|| Self { statistic, p_value: student_tails(statistic, differences.len() - 1) })
    }
}

/// The chance that Student's t is further from zero than `statistic`, by the finite series that
/// holds for whole degrees of freedom.
fn student_tails(statistic: f64, freedom: usize) -> f64 {
    let angle = (statistic.abs() / (freedom as f64).sqrt()).atan();
    let (sine, cosine) = angle.sin_cos();
    let is_odd = freedom % 2 == 1;
    let (mut sum, mut term) = (0.0, if is_odd { cosine } else { 1.0 });
    for power in (freedom % 2..freedom - 1).step_by(2) {
        sum += term;
        term *= cosine * cosine * (power + 1) as f64 / (power + 2) as f64;
    }
    let inside = if is_odd { FRAC_2_PI * (angle + sine * sum) } else { sine * sum };
    (1.0 - inside).max(0.0)
}
