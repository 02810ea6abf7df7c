//! How the errors of one forecast move together, from step to step.
//!
//! An error's normal score is a sum of four independent parts: white noise, a constant, a random
//! walk scaled to unit variance, and an AR(1) process. Their shares are fitted to the backtests.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::profile::Profile;

/// The lead at which a series' noise is set against that of one step.
pub(super) const PERSISTENCE_LEAD: usize = 8;
/// The logarithms of that ratio which part the three classes. A random walk's is 1.04.
const CLASS_EDGES: [f64; 2] = [0.4, 0.75];
/// The shares that each class is assumed to have, and the independent errors that they are worth.
const ASSUMED: [[f64; 4]; 3] = [[0.8, 0.1, 0.0, 0.1], [0.3, 0.1, 0.3, 0.3], [0.0, 0.05, 0.9, 0.05]];
const ASSUMED_WORTH: f64 = 5.0;
/// The AR(1) coefficients that are tried.
const DECAYS: [f64; 6] = [0.5, 0.75, 0.9, 0.96, 0.99, 0.997];
const ROUNDS: usize = 60;

/// How lasting a series' changes are: its class, from 0 for noise to 2 for a random walk.
pub(super) fn persistence(profile: &Profile) -> usize {
    let growth = profile.log_noise(PERSISTENCE_LEAD) - profile.log_noise(1);
    CLASS_EDGES.iter().filter(|&&edge| growth > edge).count()
}

/// A backtest error as a standard normal value.
#[derive(Clone, Copy)]
pub(super) struct Score {
    pub(super) origin: usize,
    pub(super) step: usize,
    pub(super) persistence: usize,
    pub(super) value: f64,
    /// The share of its variance that is not the drawing of lots among tied zeros.
    pub(super) reliability: f64,
}

/// The correlation between the steps of one class of series.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub(super) struct Dependence {
    /// Of the white noise, the constant, the walk and the AR(1) process.
    shares: [f64; 4],
    decay: f64,
}

/// Sums over the pairs of steps with one lag and about one lead.
#[derive(Default)]
struct Pairs {
    count: f64,
    products: f64,
    squares: f64,
    reliability: f64,
    /// A random walk's correlation.
    walk: f64,
}

impl Dependence {
    /// One for each class, from each series' scores by origin and step. A score is `worth` so many independent ones.
    pub(super) fn learn(series: &[Vec<Score>], worth: f64) -> [Self; 3] {
        let lags = || std::iter::successors(Some(1_usize), |lag| Some((3 * lag).div_ceil(2)));
        let mut classes: [BTreeMap<(usize, u32), Pairs>; 3] = Default::default();
        for forecast in series
            .iter()
            .flat_map(|scores| scores.chunk_by(|left, right| left.origin == right.origin))
        {
            for lag in lags().take_while(|&lag| lag < forecast.len()) {
                let band = |score: &Score| (score.step + 1).ilog2();
                let mut start = 0;
                for alike in forecast[..forecast.len() - lag]
                    .chunk_by(|left, right| band(left) == band(right))
                {
                    let pairs =
                        classes[alike[0].persistence].entry((lag, band(&alike[0]))).or_default();
                    let both = alike.iter().zip(&forecast[start + lag..]);
                    both.filter(|(early, late)| late.step == early.step + lag)
                        .for_each(|(early, late)| pairs.add(early, late));
                    start += alike.len();
                }
            }
        }
        [0, 1, 2].map(|class| {
            let fits = DECAYS.map(|decay| Self::fit(&classes[class], worth, ASSUMED[class], decay));
            fits.into_iter()
                .reduce(|best, fit| if fit.1 < best.1 { fit } else { best })
                .expect("there are decays")
                .0
        })
    }

    /// The shares whose correlations are nearest to those seen, and their weighted squared distance.
    fn fit(
        pairs: &BTreeMap<(usize, u32), Pairs>,
        worth: f64,
        assumed: [f64; 4],
        decay: f64,
    ) -> (Self, f64) {
        // The loss is `s' gram s`, since the shares `s` add up to 1.
        let mut gram = [[0.0; 4]; 4];
        let mut add = |weight: f64, gaps: [f64; 4]| {
            (0..16).for_each(|cell| {
                gram[cell / 4][cell % 4] += weight * gaps[cell / 4] * gaps[cell % 4]
            });
        };
        for (&(lag, _), pairs) in pairs.iter().filter(|(_, pairs)| pairs.squares > 0.0) {
            let reliability = pairs.reliability / pairs.count;
            let seen = 2.0 * pairs.products / pairs.squares / reliability;
            // A high correlation is measured more closely than a low one.
            let weight =
                worth * pairs.count * reliability.powi(2) / (1.1 - (seen * reliability).max(0.0));
            add(
                weight,
                [0.0, 1.0, pairs.walk / pairs.count, decay.powf(lag as f64)]
                    .map(|part| part - seen),
            );
        }
        for (part, share) in assumed.iter().enumerate() {
            add(ASSUMED_WORTH, std::array::from_fn(|other| f64::from(other == part) - share));
        }
        let mut shares = assumed;
        let slope = |shares: &[f64; 4], part: usize| {
            (0..4).map(|other| gram[part][other] * shares[other]).sum::<f64>()
        };
        for (from, to) in [(0, 1), (0, 2), (0, 3), (1, 2), (1, 3), (2, 3)].repeat(ROUNDS) {
            let curvature = gram[from][from] + gram[to][to] - 2.0 * gram[from][to];
            let moved = ((slope(&shares, from) - slope(&shares, to)) / curvature)
                .max(-shares[to])
                .min(shares[from]);
            (shares[from], shares[to]) = (shares[from] - moved, shares[to] + moved);
        }
        (Self { shares, decay }, (0..4).map(|part| shares[part] * slope(&shares, part)).sum())
    }

    /// The Kalman filter's gains for so many steps, with which one innovation a step makes the sum
    /// of all four parts.
    pub(super) fn gains(&self, steps: usize) -> Vec<Gain> {
        let [white, lasting @ ..] = self.shares;
        // The covariance of the three lasting parts, given the scores so far.
        let mut unknown = [[0.0; 3]; 3];
        let gain = |step: usize| {
            let kept = match step {
                0 => [0.0; 3],
                _ => [1.0, (step as f64 / (step + 1) as f64).sqrt(), self.decay],
            };
            for part in 0..3 {
                (0..3).for_each(|other| unknown[part][other] *= kept[part] * kept[other]);
                unknown[part][part] += lasting[part] * (1.0 - kept[part] * kept[part]);
            }
            let shared = unknown.map(|row| row.iter().sum::<f64>());
            let deviation = (white + shared.iter().sum::<f64>()).max(1e-12).sqrt();
            let moves = shared.map(|shared| shared / deviation);
            (0..9)
                .for_each(|cell| unknown[cell / 3][cell % 3] -= moves[cell / 3] * moves[cell % 3]);
            Gain { kept, deviation, moves }
        };
        (0..steps).map(gain).collect()
    }
}

impl Pairs {
    fn add(&mut self, early: &Score, late: &Score) {
        self.count += 1.0;
        self.products += early.value * late.value;
        self.squares += early.value * early.value + late.value * late.value;
        self.reliability += early.reliability * late.reliability;
        self.walk += ((early.step + 1) as f64 / (late.step + 1) as f64).sqrt();
    }
}

/// One step of the filter.
#[derive(Debug, Clone)]
pub(super) struct Gain {
    kept: [f64; 3],
    deviation: f64,
    moves: [f64; 3],
}

impl Gain {
    /// A path's next score, from a standard normal innovation. Its `state` starts as zeros.
    #[inline]
    pub(super) fn advance(&self, state: &mut [f64; 3], innovation: f64) -> f64 {
        let mut score = self.deviation * innovation;
        for ((part, kept), moved) in state.iter_mut().zip(self.kept).zip(self.moves) {
            score += *part * kept;
            *part = *part * kept + moved * innovation;
        }
        score
    }
}

#[cfg(test)]
mod tests {
    use super::Dependence;

    #[test]
    fn the_filter_gives_the_correlations_of_its_four_parts() {
        let gains = Dependence { shares: [0.1, 0.2, 0.3, 0.4], decay: 0.5 }.gains(9);
        let response = |shock: usize| {
            let mut state = [0.0; 3];
            let scores = gains
                .iter()
                .enumerate()
                .map(|(step, gain)| gain.advance(&mut state, f64::from(step == shock)));
            scores.collect::<Vec<_>>()
        };
        let covariance = |early: usize, late: usize| {
            (0..9).map(response).map(|scores| scores[early] * scores[late]).sum::<f64>()
        };
        assert!((covariance(8, 8) - 1.0).abs() < 1e-12);
        assert!((covariance(3, 8) - (0.2 + 0.3 * 2.0 / 3.0 + 0.4 / 32.0)).abs() < 1e-12);
    }
}
