//! The bins of a numeric column.

use crate::math::sortable;
use crate::simd::{self, FAN};

/// So few thresholds are cheaper to compare with a vector of values, one by one, than to search.
const FEW: usize = 10;

/// Rising thresholds. Bin 0 is for missing values, and bin `b` ends at the `b`th threshold.
#[derive(Debug, Clone)]
pub(crate) struct Cuts {
    /// A search tree. The first layer is the thresholds, padded with at least one infinity, and
    /// each further layer has the last of each group of the one before.
    layers: Vec<Vec<[f64; FAN]>>,
    count: usize,
}

impl Cuts {
    pub(crate) fn new(mut thresholds: Vec<f64>) -> Self {
        let (count, mut layers) = (thresholds.len(), Vec::new());
        thresholds.push(f64::INFINITY);
        while layers.is_empty() || thresholds.len() > 1 {
            thresholds.resize(thresholds.len().next_multiple_of(FAN), f64::INFINITY);
            let groups = thresholds.as_chunks::<FAN>().0.to_vec();
            thresholds = groups.iter().map(|group| group[FAN - 1]).collect();
            layers.push(groups);
        }
        Self { layers, count }
    }

    /// At most `max_bins` bins with about equal shares of `sample`, and finer ones in the tails.
    /// A value that is common enough to fill a bin gets its own. So does zero, which often means
    /// something other than a small amount.
    pub(crate) fn learn(sample: &[f64], max_bins: usize) -> Self {
        let present = sample.iter().filter(|value| !value.is_nan());
        let mut keys: Vec<i64> =
            present.map(|value| sortable((value + 0.0).to_bits() as i64)).collect();
        keys.sort_unstable();
        let runs = || keys.chunk_by(|a, b| a == b);
        let is_alone = |run: &[i64]| run[0] == 0 || run.len() * max_bins >= keys.len();
        let tail_ranks = tail_ranks(keys.len(), max_bins);

        // What is left to share out equally.
        let (mut rows_left, mut bins_left) = (keys.len(), max_bins - tail_ranks.len());
        let mut distinct_left = 0;
        for run in runs() {
            distinct_left += 1;
            if is_alone(run) {
                (rows_left, bins_left) = (rows_left - run.len(), bins_left.max(2) - 1);
            }
        }

        let (mut thresholds, mut rank, mut filled) = (Vec::new(), 0, 0);
        let (mut runs, mut tail_ranks) = (runs().peekable(), &tail_ranks[..]);
        while let (Some(run), Some(next)) = (runs.next(), runs.peek()) {
            (distinct_left, rank) = (distinct_left - 1, rank + run.len());
            filled += if is_alone(run) { 0 } else { run.len() };
            let room = max_bins - 1 - thresholds.len();
            let is_full =
                filled > 0 && filled * bins_left * if is_alone(next) { 2 } else { 1 } >= rows_left;
            let mut must_end = is_alone(run) || next[0] == 0;
            while let [first, rest @ ..] = tail_ranks
                && *first <= rank
            {
                (must_end, tail_ranks) = (true, rest);
            }
            if room > 0 && (is_full || must_end || distinct_left <= room) {
                let [low, high] = [run[0], next[0]].map(|key| f64::from_bits(sortable(key) as u64));
                thresholds.push(between(low, high));
                bins_left = (bins_left - usize::from(is_full)).max(1);
                rows_left -= std::mem::take(&mut filled);
            }
        }
        Self::new(thresholds)
    }

    /// The number of bins, with the one for missing values.
    pub(crate) fn bins(&self) -> usize {
        self.count + 2
    }

    /// The largest value in `bin`.
    pub(crate) fn upper(&self, bin: usize) -> f64 {
        self.layers[0].as_flattened()[bin - 1]
    }

    /// Writes the bin of each value.
    #[inline(always)]
    pub(crate) fn encode(&self, values: &[f64], bins: &mut [u32]) {
        bins.fill(0);
        if self.count <= FEW {
            for threshold in &self.layers[0][0][..self.count] {
                bins.iter_mut()
                    .zip(values)
                    .for_each(|(bin, value)| *bin += u32::from(value > threshold));
            }
        } else {
            self.layers.iter().rev().for_each(|layer| simd::descend(layer, values, bins));
        }
        bins.iter_mut().zip(values).for_each(|(bin, value)| *bin += u32::from(!value.is_nan()));
    }
}

/// Rising ranks that halve the outermost bins again and again. Of equal shares, those would span
/// the widest ranges, and the extremes that they blur hold much of a squared error.
fn tail_ranks(rows: usize, max_bins: usize) -> Vec<usize> {
    const FEWEST_ROWS: usize = 8;
    let halves = (1..=(max_bins / 16).min(16)).map(|halvings| (rows / max_bins) >> halvings);
    let mut ranks: Vec<usize> =
        halves.filter(|&size| size >= FEWEST_ROWS).flat_map(|size| [size, rows - size]).collect();
    ranks.sort_unstable();
    ranks
}

/// A threshold that `low` is at most and `high` is above.
fn between(low: f64, high: f64) -> f64 {
    let middle = low.max(f64::MIN).midpoint(high.min(f64::MAX));
    if middle < high { middle } else { low }
}
