//! The exact standard deviations of forecast errors (chapter 6 of Hyndman, Koehler, Ord and Snyder,
//! 2008).

use super::form::Gains;
use crate::math::statistics::magnitude;

/// How far an error moves the forecast 0, 1, 2, … steps later, unless the season is multiplicative.
pub(super) fn shock_weights(gains: Gains<f64>, period: usize) -> impl Iterator<Item = f64> {
    let later = (1..).scan(0.0, move |damped_steps, lag: usize| {
        *damped_steps = gains.phi * (1.0 + *damped_steps);
        let same_phase = lag.checked_rem(period) == Some(0);
        Some(gains.alpha + gains.beta * *damped_steps + if same_phase { gains.gamma } else { 0.0 })
    });
    std::iter::once(1.0).chain(later)
}

/// For multiplicative noise with no season or an additive one.
///
/// Each forecast inherits the mean squares of those before it, times their squared
/// [`shock_weights`]. Those weights are α + βD + γ, where D = φ + … + φ^lag and γ counts only at
/// the same phase, so a few running sums suffice.
pub(super) fn proportional(
    gains: Gains<f64>,
    level: f64,
    period: usize,
    means: &[f64],
    sigma: f64,
) -> Vec<f64> {
    let Gains { alpha, beta, gamma, phi } = gains;
    let (scale, noise) = (magnitude(&[level]), sigma * sigma);
    let cycle_damping = phi.powi(period as i32);
    let cycle_steps = (0..period).fold(0.0, |steps, _| phi * (1.0 + steps));
    // The earlier mean squares times 1, D and D²; and for each phase, those of that phase times 1
    // and D.
    let (mut plain, mut damped, mut squared) = (0.0, 0.0, 0.0);
    let mut by_phase = vec![(0.0, 0.0); period.max(1)];
    let deviation = |(step, mean): (usize, &f64)| {
        let (phase_plain, phase_damped) = &mut by_phase[step % period.max(1)];
        let of_trend = alpha * alpha * plain + 2.0 * alpha * beta * damped + beta * beta * squared;
        let of_season = gamma * ((2.0 * alpha + gamma) * *phase_plain + 2.0 * beta * *phase_damped);
        let inherited = noise * (of_trend + if period > 0 { of_season } else { 0.0 });
        let mean_square = (mean / scale).powi(2) + inherited;
        plain += mean_square;
        squared = phi * phi * (plain + 2.0 * damped + squared);
        damped = phi * (plain + damped);
        *phase_plain += mean_square;
        *phase_damped = cycle_steps * *phase_plain + cycle_damping * *phase_damped;
        scale * (inherited + noise * mean_square).sqrt()
    };
    means.iter().enumerate().map(deviation).collect()
}

/// For a multiplicative season. `seasons` starts at the first forecast.
///
/// A forecast is its phase's season times level plus slope. For each phase, this follows the first
/// two moments of that season times (level, slope), which each error ε changes by (1 + γε)(state +
/// ε · gains · level), where γ counts only at that phase.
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
