//! Choosing the rows of a training table.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use lagwise_regress::hash::{self, mix};
use serde::{Deserialize, Serialize};

/// Picks (origin, step) rows by a hash of the seed, the id and the origin, so that a series' rows
/// do not depend on where or with which others it is processed.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Sampler {
    seed: u64,
    /// The rows that the latest origin gets on average, were there no limit of one a step.
    density: f64,
    /// The age at which an origin gets half as many.
    half_age: f64,
}

impl Sampler {
    /// A sampler of about `budget` rows from series of these lengths, with up to `steps` rows an
    /// origin and at least `min_history` steps before it.
    pub(crate) fn new(
        lengths: &BTreeMap<usize, usize>,
        min_history: usize,
        steps: usize,
        half_age: f64,
        budget: usize,
        seed: u64,
    ) -> Self {
        // Ages are grouped into bands that grow with age, so that the search stays cheap for long series.
        let oldest =
            lengths.keys().next_back().map_or(0, |length| length.saturating_sub(min_history));
        let starts = std::iter::successors(Some(1), |age| Some(age + 1 + age / 64))
            .take_while(|&age| age <= oldest);
        let origins_in = |age: usize| {
            let reached = lengths
                .range(age + min_history..)
                .map(|(length, count)| count * (length - min_history - age + 1).min(1 + age / 64));
            reached.sum::<usize>() as f64
        };
        let bands: Vec<(usize, f64)> = starts.map(|age| (age, origins_in(age))).collect();
        let with = |density: f64| Self { seed, density, half_age };
        let rows = |density: f64| {
            bands
                .iter()
                .map(|&(age, origins)| origins * with(density).expected(age, steps.min(age)))
                .sum::<f64>()
        };
        let (mut low, mut high) = (1e-12, 1e18);
        if rows(high) <= budget as f64 {
            return with(high);
        }
        for _ in 0..40 {
            let middle = f64::sqrt(low * high);
            *(if rows(middle) <= budget as f64 { &mut low } else { &mut high }) = middle;
        }
        with(low)
    }

    fn expected(&self, age: usize, steps: usize) -> f64 {
        (self.density * self.half_age / (self.half_age + age as f64)).min(steps as f64)
    }

    /// The key from which a series' rows are drawn.
    pub(crate) fn key(&self, id: &str) -> u64 {
        hash::of_text(id, self.seed)
    }

    /// The steps drawn for one origin, evenly spread over `steps` from a random start.
    #[inline]
    pub(crate) fn draw(
        &self,
        key: u64,
        origin: i64,
        age: usize,
        steps: RangeInclusive<usize>,
    ) -> impl Iterator<Item = usize> {
        let (first, choices) = (*steps.start(), (steps.end() + 1).saturating_sub(*steps.start()));
        let bits = mix(key.wrapping_add(origin as u64));
        let [rounding, offset] =
            [bits as u32, (bits >> 32) as u32].map(|half| f64::from(half) / 2_f64.powi(32));
        let count = (self.expected(age, choices) + rounding) as usize;
        (0..count).map(move |drawn| {
            first + ((drawn as f64 + offset) * choices as f64 / count as f64) as usize
        })
    }
}
