//! The exact standard deviations of forecast errors (chapter 6 of Hyndman, Koehler, Ord and Snyder, 2008).

use super::model::{EtsParameters, Gains};
use crate::math::statistics::magnitude;

/// How far an error moves the forecast 0, 1, 2, … steps later, unless the season is multiplicative.
pub(super) fn shock_weights(model: &EtsParameters) -> impl Iterator<Item = f64> {
    let later = (1..).scan(0.0, |damped_steps, lag: usize| {
        *damped_steps = model.phi * (1.0 + *damped_steps);
        let same_phase = lag.checked_rem(model.seasons.len()) == Some(0);
        Some(model.alpha + model.beta * *damped_steps + if same_phase { model.gamma } else { 0.0 })
    });
    std::iter::once(1.0).chain(later)
}

/// For multiplicative noise with no season or an additive one.
pub(super) fn proportional(model: &EtsParameters, means: &[f64], sigma: f64) -> Vec<f64> {
    let (scale, noise) = (magnitude(&means[..means.len().min(1)]), sigma * sigma);
    let weights: Vec<_> = shock_weights(model).skip(1).take(means.len()).collect();
    let mut mean_squares: Vec<f64> = Vec::with_capacity(means.len());
    let deviation = |mean: &f64| {
        let inherited = noise
            * weights
                .iter()
                .zip(mean_squares.iter().rev())
                .map(|(weight, square)| weight * weight * square)
                .sum::<f64>();
        let mean_square = (mean / scale).powi(2) + inherited;
        mean_squares.push(mean_square);
        scale * (inherited + noise * mean_square).sqrt()
    };
    means.iter().map(deviation).collect()
}

/// For a multiplicative season. `seasons` starts at the first forecast.
///
/// A forecast is its phase's season times level plus slope. For each phase, this follows the first two moments of
/// that season times (level, slope), which each error ε changes by (1 + γε)(state + ε · gains · level), where γ
/// counts only at that phase.
pub(super) fn seasonal(
    gains: Gains<f64>,
    state: [f64; 2],
    seasons: &[f64],
    sigma: f64,
    horizon: usize,
) -> Vec<f64> {
    let (Gains { alpha, beta, phi, .. }, scale, noise) = (gains, magnitude(&state), sigma * sigma);
    let mut deviations = vec![0.0; horizon];
    for (phase, season) in seasons.iter().enumerate().take(horizon) {
        let [mut level, mut slope] = state.map(|part| part / scale * season);
        let (mut levels, mut mixed, mut slopes) = (level * level, level * slope, slope * slope);
        for (step, deviation) in deviations.iter_mut().enumerate() {
            (level, slope) = (level + phi * slope, phi * slope);
            (levels, mixed, slopes) = (
                levels + 2.0 * phi * mixed + phi * phi * slopes,
                phi * (mixed + phi * slopes),
                phi * phi * slopes,
            );
            let mut gamma = 0.0;
            if step % seasons.len() == phase {
                *deviation = scale * ((levels - level * level).max(0.0) + noise * levels).sqrt();
                gamma = gains.gamma;
            }
            // The expectations of (1 + γε)² times 1, ε and ε².
            let (kept, once, twice) = (
                1.0 + gamma * gamma * noise,
                2.0 * gamma * noise,
                noise * (1.0 + 3.0 * gamma * gamma * noise),
            );
            (level, slope) =
                (level * (1.0 + gamma * noise * alpha), slope + gamma * noise * beta * level);
            (levels, mixed, slopes) = (
                (kept + 2.0 * once * alpha + twice * alpha * alpha) * levels,
                (kept + once * alpha) * mixed + (once + twice * alpha) * beta * levels,
                kept * slopes + 2.0 * once * beta * mixed + twice * beta * beta * levels,
            );
        }
    }
    deviations
}
