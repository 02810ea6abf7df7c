//! Whether one model's lead over another is more than chance.

use statrs::distribution::{ContinuousCDF, StudentsT};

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
        let student = StudentsT::new(0.0, 1.0, count - 1.0).ok()?;
        statistic
            .is_finite()
            .then(|| Self { statistic, p_value: 2.0 * student.sf(statistic.abs()) })
    }
}
