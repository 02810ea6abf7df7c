//! How far ordinary values lie from their forecasts.
//!
//! An error is measured on a [`Link`]. Its scale is the recent mean absolute error, times a factor
//! for the phase of the season. What is left of the last errors gives the band's two edges.

use std::collections::VecDeque;

use lagwise_core::internal::Shape;
use serde::{Deserialize, Serialize};

use super::link::Link;
use super::{Outlook, Trial};
use crate::settings::Rules;

/// The errors that the edges are fitted to.
const KEPT_ERRORS: usize = 768;
/// An error is kept in a byte, as this times its inverse hyperbolic sine: to 2.5%, and up to 286.
const CODES_A_UNIT: f64 = 20.0;
/// The steps that the two running means of the errors remember, and the share of the quick one.
const QUICK_MEMORY: f64 = 12.0;
const SLOW_MEMORY: f64 = 200.0;
const QUICK_SHARE: f64 = 0.3;
/// The most parts of a season that get a factor of their own.
const PHASES: usize = 24;
/// Where values come in units, as counts do, the scale is at least so much of one. One off is then ordinary.
const SHARE_OF_A_UNIT: f64 = 0.4;
/// The normal score that one value in ten passes.
const TENTH_SCORE: f64 = 1.2816;
/// The variance of a normal error's size over its squared mean.
const NORMAL_SCATTER: f64 = std::f64::consts::FRAC_PI_2 - 1.0;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Band {
    pub(super) link: Link,
    /// By equal parts of the shortest season; empty if they do not differ.
    factors: Vec<f32>,
    quick: f64,
    slow: f64,
    /// How many errors the slow mean stands for.
    weight: f64,
    least_scale: f64,
    errors: VecDeque<i8>,
    /// Below and above: the errors that one in ten passes, and the edges.
    shoulders: [f64; 2],
    edges: [f64; 2],
    /// How far the upper edge reaches however large the ratio; see [`edges`](Self::edges).
    assured: f64,
}

impl Band {
    /// Learns the scale anew from a model's forecasts of recent values, and the first time the edges too.
    pub(crate) fn learn(&mut self, trials: &[Trial], rules: &Rules) {
        self.link = Link::choose(trials);
        let errors: Vec<f64> = trials.iter().map(|trial| self.link.size(trial)).collect();
        let phases = Phases::of(trials, &errors);
        self.factors = phases.factors();
        self.least_scale = least_scale(trials);
        let usual = mean(errors.iter().copied());
        (self.quick, self.slow, self.weight) = (usual, usual, SLOW_MEMORY);
        let is_first = self.errors.is_empty();
        for (trial, &sized) in trials.iter().zip(&errors) {
            let error =
                (sized * trial.outlook.width).copysign(trial.value - trial.outlook.expected);
            let scale = self.scale(&trial.outlook);
            if is_first {
                // Its own share in its phase's factor would make it look smaller than a later one.
                let optimism = if scale > self.least(&trial.outlook) {
                    phases.optimism(trial, sized)
                } else {
                    1.0
                };
                self.record(optimism * error / scale);
            }
            self.follow(error.abs().min(2.0 * rules.edge_score * scale), &trial.outlook);
        }
        self.weight = self.weight.min(trials.len() as f64);
        self.fit_edges(rules);
    }

    /// Fits the edges to the errors that were recorded.
    pub(crate) fn fit_edges(&mut self, rules: &Rules) {
        /// However tidy the errors, the band is at least this share of what normal ones would get.
        const LEAST_REACH: f64 = 0.75;
        /// Values that come this many times as often as the rate are the series' habit.
        const HABIT: f64 = 10.0;
        const MEAN_ABSOLUTE_NORMAL: f64 = 0.7979;
        let quantile = self.quantiles();
        let reach = |chance: f64, score: f64| {
            let least = LEAST_REACH * score / MEAN_ABSOLUTE_NORMAL;
            [-quantile(chance), quantile(1.0 - chance)].map(|reach| reach.max(least))
        };
        (self.shoulders, self.edges) =
            (reach(0.1, TENTH_SCORE), reach(rules.settings.rate / 2.0, rules.edge_score));
        let habitual = quantile(1.0 - (HABIT * rules.settings.rate).min(0.4));
        self.assured = habitual.max(rules.edge_score / MEAN_ABSOLUTE_NORMAL);
    }

    /// The quantile function of the errors, in units of their scale.
    pub(crate) fn quantiles(&self) -> impl Fn(f64) -> f64 + use<> {
        let stretched = |error: f64, power: f64| error.abs().powf(power).copysign(error);
        let mut counts = [0_usize; 256];
        self.errors.iter().for_each(|&code| counts[usize::from(code.cast_unsigned() ^ 128)] += 1);
        let seen = (-128..128).zip(counts).filter(|&(_, count)| count > 0);
        let seen: Vec<_> =
            seen.map(|(code, count)| ((f64::from(code) / CODES_A_UNIT).sinh(), count)).collect();
        let (power, mut errors) = (stretch(&seen), Vec::with_capacity(self.errors.len()));
        for (error, count) in seen {
            errors.resize(errors.len() + count, stretched(error, power));
        }
        let shape = Shape::fit(errors, self.errors.len() as f64);
        move |level| stretched(shape.quantile(level), power.recip())
    }

    /// The mean absolute error that is expected.
    #[inline]
    pub(crate) fn scale(&self, outlook: &Outlook) -> f64 {
        let recent = QUICK_SHARE * self.quick + (1.0 - QUICK_SHARE) * self.slow;
        (recent * self.unit(outlook)).max(self.least(outlook))
    }

    /// How many scales the band reaches below and above.
    ///
    /// A heavy tail of logarithms or roots soon allows any multiple of a low forecast. So past twice
    /// the forecast, the band goes only as far as normal errors or the series' habit do.
    #[inline]
    pub(crate) fn edges(&self, expected: f64, scale: f64) -> [f64; 2] {
        let [below, above] = self.edges;
        [below, above.min(self.assured.max(self.link.doubling(expected) / scale))]
    }

    /// About the normal score that is as rare as an error of so many scales, up to the edge's.
    #[inline]
    pub(crate) fn score(&self, error: f64, rules: &Rules) -> f64 {
        let side = usize::from(error > 0.0);
        let (size, shoulder, edge) = (error.abs(), self.shoulders[side], self.edges[side]);
        let score = match size {
            _ if size >= edge => rules.edge_score,
            _ if size <= shoulder => TENTH_SCORE * size / shoulder,
            _ => {
                TENTH_SCORE
                    + (rules.edge_score - TENTH_SCORE) * (size - shoulder) / (edge - shoulder)
            }
        };
        score.copysign(error)
    }

    /// Moves the scale towards an absolute error.
    #[inline]
    pub(crate) fn follow(&mut self, error: f64, outlook: &Outlook) {
        let error = error / self.unit(outlook);
        if error.is_finite() {
            self.weight = (self.weight + 1.0).min(SLOW_MEMORY);
            self.quick += (error - self.quick) / QUICK_MEMORY;
            self.slow += (error - self.slow) / self.weight;
        }
    }

    /// Lets the next errors soon outweigh the earlier ones, and until then widens the band by `factor`.
    pub(crate) fn doubt(&mut self, factor: f64) {
        self.weight = self.weight.min(2.0 * QUICK_MEMORY);
        self.slow *= factor;
    }

    /// Keeps an error, in units of its scale, for the next fit of the edges.
    #[inline]
    pub(crate) fn record(&mut self, error: f64) {
        if self.errors.len() >= KEPT_ERRORS {
            self.errors.pop_front();
        }
        self.errors.reserve_exact(KEPT_ERRORS.saturating_sub(self.errors.len()));
        let size = error.abs().min(f64::from(u16::MAX)) as f32;
        let code = (size + (size * size + 1.0).sqrt()).ln() * CODES_A_UNIT as f32 + 0.5;
        self.errors.push_back(code.copysign(error as f32) as i8);
    }

    /// The value that is so many scales from the forecast.
    pub(crate) fn value(&self, outlook: &Outlook, scales: f64) -> f64 {
        self.link.value(outlook.expected, scales * self.scale(outlook))
    }

    #[inline]
    fn least(&self, outlook: &Outlook) -> f64 {
        (self.least_scale * outlook.width / self.link.slope(outlook.expected + self.least_scale))
            .max(f64::MIN_POSITIVE)
    }

    #[inline]
    fn unit(&self, outlook: &Outlook) -> f64 {
        let factor = self.factors.get(part(outlook)).map_or(1.0, |&factor| f64::from(factor));
        factor * outlook.width
    }
}

#[inline]
fn part(outlook: &Outlook) -> usize {
    (outlook.phase * PHASES as f32 + 0.01) as usize
}

/// The power that errors, given with their counts, are raised to before their tails are fitted.
///
/// A few hundred errors say little of their tail, so its fit stays near an exponential one. All of
/// them together say more: the more their sizes scatter, the lower the power that makes it so.
fn stretch(errors: &[(f64, usize)]) -> f64 {
    const OF_NORMAL: f64 = 1.7;
    const LEAST: f64 = 0.6;
    let moment = |power: i32| {
        errors.iter().map(|&(error, count)| error.abs().powi(power) * count as f64).sum::<f64>()
    };
    let scatter = moment(0) * moment(2) / moment(1).powi(2) - 1.0;
    if scatter > NORMAL_SCATTER {
        (OF_NORMAL * NORMAL_SCATTER / scatter).max(LEAST)
    } else {
        OF_NORMAL
    }
}

/// The errors in each part of the season. A part's factor is its mean error over that of all, shrunk
/// to 1 as far as chance explains their differences.
struct Phases {
    /// Each part's sum of errors and their number, with those of the prior.
    parts: Option<[(f64, f64); PHASES]>,
    usual: f64,
}

impl Phases {
    /// No error counts for more than so many usual ones.
    const LARGEST: f64 = 6.0;
    const LEAST_FACTOR: f64 = 0.2;

    fn of(trials: &[Trial], errors: &[f64]) -> Self {
        /// The variance of a Laplace error's size over its squared mean.
        const SCATTER: f64 = 1.0;
        let usual = mean(errors.iter().copied());
        let mut parts = [(0.0, 0.0); PHASES];
        for (trial, error) in trials.iter().zip(errors) {
            let (sum, count) = &mut parts[part(&trial.outlook).min(PHASES - 1)];
            (*sum, *count) = (*sum + (error / usual).min(Self::LARGEST), *count + 1.0);
        }
        let seen = || parts.iter().filter(|(_, count)| *count > 0.0);
        let centre = seen().map(|(sum, _)| sum).sum::<f64>() / trials.len() as f64;
        let spread =
            mean(seen().map(|(sum, count)| (sum / count / centre - 1.0).powi(2) - SCATTER / count));
        let prior = SCATTER / spread;
        let shrunk = || parts.map(|(sum, count)| (sum / centre + prior, count + prior));
        Self { parts: (spread > 0.0).then(shrunk), usual }
    }

    fn factors(&self) -> Vec<f32> {
        self.parts
            .iter()
            .flatten()
            .map(|(sum, count)| (sum / count).max(Self::LEAST_FACTOR) as f32)
            .collect()
    }

    /// The factor of a trial's part over what that would be without its error.
    fn optimism(&self, trial: &Trial, error: f64) -> f64 {
        self.parts.map_or(1.0, |parts| {
            let (sum, count) = parts[part(&trial.outlook).min(PHASES - 1)];
            let without = (sum - (error / self.usual).min(Self::LARGEST)) / (count - 1.0);
            (sum / count).max(Self::LEAST_FACTOR) / without.max(Self::LEAST_FACTOR)
        })
    }
}

/// What rounding alone may do to a forecast or, where values come in units, to them.
fn least_scale(trials: &[Trial]) -> f64 {
    /// The model's state has 24 bits, and a value 53.
    const STATE_ROUNDING: f64 = 4e-6;
    const VALUE_ROUNDING: f64 = 1e-12;
    /// The least of so many moves is taken for the values' unit, if one value in so many repeats the last.
    const FEWEST_MOVES: usize = 6;
    const REPEATS_APART: usize = 20;
    let values = || trials.iter().map(|trial| trial.value);
    let (lowest, highest) = (values().fold(f64::MAX, f64::min), values().fold(f64::MIN, f64::max));
    let rounding = STATE_ROUNDING * (highest - lowest) + VALUE_ROUNDING * highest.abs();
    let moves = || {
        trials
            .windows(2)
            .map(|pair| (pair[1].value - pair[0].value).abs())
            .filter(|&size| size > rounding)
    };
    let is_noisy =
        mean(trials.iter().map(Trial::error)) > rounding && moves().nth(FEWEST_MOVES - 1).is_some();
    let has_repeats = moves().count() + 1 + trials.len() / REPEATS_APART < trials.len();
    rounding.max(if is_noisy && has_repeats {
        SHARE_OF_A_UNIT * moves().fold(f64::MAX, f64::min)
    } else {
        0.0
    })
}

/// The mean; 0 of nothing.
fn mean(values: impl Iterator<Item = f64>) -> f64 {
    let (sum, count) = values.fold((0.0, 0.0), |(sum, count), value| (sum + value, count + 1.0));
    sum / f64::max(count, 1.0)
}
