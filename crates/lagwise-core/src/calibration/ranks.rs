//! How the errors of different series move together: their ranks on the same occasions.
//!
//! At each step a path picks one occasion, a backtest origin and step, and every series draws from
//! the part of its distribution where its error then lay. That is the Schaake shuffle.

use std::collections::BTreeSet;

use lagwise_regress::hash;
use serde::{Deserialize, Serialize};

use super::dependence::Score;
use super::normal::NORMAL;
use super::residuals::uniform;

/// The most occasions, so that a rank fits in a byte.
const MOST_OCCASIONS: usize = 255;

/// What all tested series shared on each occasion, for a series that was not tested.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(super) struct Common {
    /// Their mean score, scaled so that its variance is the mean correlation of two series.
    scores: Vec<f64>,
    correlation: f64,
}

impl Common {
    /// What the series shared, and each one's ranks.
    pub(super) fn learn(series: &[Vec<Score>], ids: &[&str]) -> (Self, Vec<Vec<u8>>) {
        let key = |score: &Score| (score.origin, score.step);
        let mut occasions: Vec<_> =
            BTreeSet::from_iter(series.iter().flatten().map(key)).into_iter().collect();
        occasions.sort_by_key(|&(origin, step)| hash::mix(hash::mix(origin as u64) ^ step as u64));
        occasions.truncate(MOST_OCCASIONS);
        let on_occasions = |(scores, id): (&Vec<Score>, &&str)| {
            let found = |(occasion, own)| {
                scores.binary_search_by_key(occasion, key).map_or(own, |at| scores[at].value)
            };
            occasions.iter().zip(noise(id)).map(found).collect::<Vec<f64>>()
        };
        let scores: Vec<Vec<f64>> = series.iter().zip(ids).map(on_occasions).collect();
        let (count, each) = (series.len() as f64, occasions.len() as f64);
        let means: Vec<f64> = (0..occasions.len())
            .map(|at| scores.iter().map(|scores| scores[at]).sum::<f64>() / count)
            .collect();
        let centre = means.iter().sum::<f64>() / each;
        let variance = means.iter().map(|mean| (mean - centre).powi(2)).sum::<f64>() / each;
        let correlation = if count > 1.0 {
            ((count * variance - 1.0) / (count - 1.0)).clamp(0.0, 1.0)
        } else {
            0.0
        };
        let scale = if correlation > 0.0 { (correlation / variance).sqrt() } else { 0.0 };
        let common = Self { scores: means.iter().map(|mean| scale * mean).collect(), correlation };
        (common, scores.iter().map(|scores| ranked(scores)).collect())
    }

    /// The ranks of a series that was not tested: as like the others' as theirs are.
    pub(super) fn ranks(&self, id: &str) -> Vec<u8> {
        let own = (1.0 - self.correlation).sqrt();
        ranked(
            &self
                .scores
                .iter()
                .zip(noise(id))
                .map(|(shared, noise)| shared + own * noise)
                .collect::<Vec<_>>(),
        )
    }
}

/// Normal values that depend on nothing but the id.
fn noise(id: &str) -> impl Iterator<Item = f64> {
    let seed = hash::of_text(id, 1);
    (0..).map(move |index| NORMAL.quantile(uniform(hash::mix(seed ^ index))))
}

fn ranked(scores: &[f64]) -> Vec<u8> {
    let mut order: Vec<usize> = (0..scores.len()).collect();
    order.sort_by(|&left, &right| scores[left].total_cmp(&scores[right]));
    let mut ranks = vec![0; scores.len()];
    order.into_iter().zip(0..=u8::MAX).for_each(|(place, rank)| ranks[place] = rank);
    ranks
}
