//! From standardised errors to their quantiles, with fitted tails past what was seen.

use std::f64::consts::LN_2;

use crate::internal::Sort;
use serde::{Deserialize, Serialize};

/// Quantiles are kept at the log-odds `-REACH, -REACH + SPACING, ..., REACH`: down to 1 in a million.
const REACH: f64 = 14.0;
const SPACING: f64 = 0.25;
const KNOTS: usize = (2.0 * REACH / SPACING) as usize + 1;

/// An observed quantile counts half where so many independent errors lie beyond it.
const HALF_TRUST: f64 = 3.0;

/// The tail index that is assumed, about that of Student's t with 5 degrees of freedom, and how
/// many exceedances it is worth.
const USUAL_INDEX: f64 = 0.1;
const USUAL_INDEX_WORTH: f64 = 30.0;
/// A heavier tail than this is a few outliers, whose like cannot be extrapolated.
const HEAVIEST_INDEX: f64 = 0.6;

/// The distribution of errors that have been brought to one scale.
///
/// It is their empirical distribution where they are many, and goes over to a generalised Pareto
/// tail on each side where they are few.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(try_from = "Vec<f64>", into = "Vec<f64>")]
pub struct Shape(Vec<f64>);

impl Shape {
    /// The shape of finite `errors`, which are worth `evidence` independent ones. With none, it is
    /// a logistic distribution with a mean absolute value of 1 and heavier tails.
    pub fn fit(mut errors: Vec<f64>, evidence: f64) -> Self {
        errors.order();
        let evidence = evidence.min(errors.len() as f64);
        let size = typical_size(&errors);
        let mirrored: Vec<f64> = errors.iter().rev().map(|error| -error).collect();
        let lower = upper_half(&mirrored, evidence, size);
        let upper = upper_half(&errors, evidence, size);
        let knots = lower[1..].iter().rev().map(|knot| -knot).chain(upper);
        let rising = knots.scan(f64::MIN, |highest, knot| {
            *highest = knot.max(*highest);
            Some(*highest)
        });
        Self(rising.collect())
    }

    /// The shape whose quantiles lie this `share` of the way to those of `other`.
    pub fn towards(&self, other: &Self, share: f64) -> Self {
        let mixed = |(own, other): (&f64, &f64)| (1.0 - share) * own + share * other;
        Self(self.0.iter().zip(&other.0).map(mixed).collect())
    }

    /// The quantile at `level`.
    #[inline]
    pub fn quantile(&self, level: f64) -> f64 {
        let place = ((level / (1.0 - level)).ln().clamp(-REACH, REACH) + REACH) / SPACING;
        let below = (place as usize).min(KNOTS - 2);
        self.0[below] + (place - below as f64) * (self.0[below + 1] - self.0[below])
    }

    /// The cumulative distribution function: the inverse of [`quantile`](Self::quantile).
    pub fn level(&self, error: f64) -> f64 {
        let above = self.0.partition_point(|&knot| knot < error).clamp(1, KNOTS - 1);
        let (low, high) = (self.0[above - 1], self.0[above]);
        let share = if high > low { ((error - low) / (high - low)).clamp(0.0, 1.0) } else { 0.5 };
        1.0 / (1.0 + (REACH - ((above - 1) as f64 + share) * SPACING).exp())
    }
}

impl TryFrom<Vec<f64>> for Shape {
    type Error = &'static str;

    fn try_from(knots: Vec<f64>) -> Result<Self, Self::Error> {
        let is_sound = knots.len() == KNOTS && knots.is_sorted();
        is_sound.then_some(Self(knots)).ok_or("the distribution of its errors is damaged")
    }
}

impl From<Shape> for Vec<f64> {
    fn from(shape: Shape) -> Self {
        shape.0
    }
}

/// The mean absolute error, with the largest fiftieth counted as the largest of the rest.
fn typical_size(errors: &[f64]) -> f64 {
    let mut sizes: Vec<f64> = errors.iter().map(|error| error.abs()).collect();
    let Some(last) = sizes.len().checked_sub(1) else { return 1.0 };
    let most = *sizes.select(last - last / 50).1;
    errors.iter().map(|error| error.abs().min(most)).sum::<f64>() / errors.len() as f64
}

/// The quantiles from the median upwards.
fn upper_half(sorted: &[f64], evidence: f64, size: f64) -> Vec<f64> {
    let logistic = |chance: f64| size * (1.0 / chance - 1.0).ln() / (2.0 * LN_2);
    let blend = |chance: f64, assumed: f64| {
        let trust = evidence * chance / (evidence * chance + HALF_TRUST);
        trust * order_statistic(sorted, 1.0 - chance) + (1.0 - trust) * assumed
    };
    // The more errors there are, the further out the tail can start.
    let share = (3.0 / evidence.sqrt()).min(0.1);
    let threshold = blend(share, logistic(share));
    let tail = Tail::fit(sorted, share, evidence, size / (2.0 * LN_2));
    let knot = |index: usize| {
        let chance = 1.0 / (1.0 + (index as f64 * SPACING).exp());
        let is_body = chance >= share;
        blend(chance, if is_body { logistic(chance) } else { threshold + tail.at(chance / share) })
    };
    (0..=KNOTS / 2).map(knot).collect()
}

/// A generalised Pareto distribution of the excess over a threshold.
struct Tail {
    scale: f64,
    index: f64,
}

impl Tail {
    /// Fits the highest `share` of `sorted` by probability-weighted moments (Hosking and Wallis,
    /// 1987), which one wild value cannot carry off.
    fn fit(sorted: &[f64], share: f64, evidence: f64, usual_scale: f64) -> Self {
        let threshold = order_statistic(sorted, 1.0 - share);
        let beyond = &sorted[sorted.len() - (share * sorted.len() as f64) as usize..];
        let (count, worth) = (beyond.len() as f64, evidence * share);
        let (mut mean, mut weighted) = (0.0, 0.0);
        for (rank, error) in beyond.iter().enumerate() {
            mean += (error - threshold) / count;
            weighted += (error - threshold) * (1.0 - (rank as f64 + 0.65) / count) / count;
        }
        if mean <= 2.0 * weighted {
            return Self {
                scale: usual_scale * HALF_TRUST / (worth + HALF_TRUST),
                index: USUAL_INDEX,
            };
        }
        let found = (2.0 - mean / (mean - 2.0 * weighted)).clamp(0.0, HEAVIEST_INDEX);
        let index = (worth * found + USUAL_INDEX_WORTH * USUAL_INDEX) / (worth + USUAL_INDEX_WORTH);
        let scale = 2.0 * (2.0 - index) * weighted;
        Self { scale: (worth * scale + HALF_TRUST * usual_scale) / (worth + HALF_TRUST), index }
    }

    /// The excess that is passed with this chance.
    fn at(&self, chance: f64) -> f64 {
        self.scale * (-self.index * chance.ln()).exp_m1() / self.index
    }
}

/// The value below which a further draw falls with the chance `level`; 0 if there is no value.
pub(crate) fn order_statistic(sorted: &[f64], level: f64) -> f64 {
    let Some(last) = sorted.len().checked_sub(1) else { return 0.0 };
    let rank = (level * (sorted.len() + 1) as f64 - 1.0).clamp(0.0, last as f64);
    let (below, above) = (sorted[rank as usize], sorted[rank.ceil() as usize]);
    below + rank.fract() * (above - below)
}

#[cfg(test)]
mod tests {
    use super::Shape;

    /// The quantile function of Student's t with 2 degrees of freedom, whose tail index is 1/2.
    fn student(level: f64) -> f64 {
        (2.0 * level - 1.0) / (2.0 * level * (1.0 - level)).sqrt()
    }

    #[test]
    fn a_heavy_tail_is_followed_past_the_last_error() {
        let errors = (0..5000).map(|rank| student((f64::from(rank) + 0.5) / 5000.0));
        let shape = Shape::fit(errors.collect(), 5000.0);
        for (level, slack) in [(0.1, 0.02), (0.7, 0.02), (0.0005, 0.15), (0.9999, 0.25)] {
            let ratio = shape.quantile(level) / student(level);
            assert!((ratio - 1.0).abs() < slack, "{ratio} at {level}");
            assert!((shape.level(shape.quantile(level)) - level).abs() < 1e-9);
        }
    }

    #[test]
    fn no_errors_give_a_symmetric_shape_and_exact_ones_no_width() {
        let assumed = Shape::fit(Vec::new(), 0.0);
        assert!((assumed.quantile(0.75) - 3f64.ln() / 4f64.ln()).abs() < 1e-9);
        assert!((assumed.quantile(0.001) + assumed.quantile(0.999)).abs() < 1e-9);
        assert_eq!(Shape::fit(vec![0.0; 100], 100.0).quantile(0.999), 0.0);
    }
}
