//! The bins of a numeric column.

use crate::math::sortable;
use crate::simd;

/// The thresholds compared at once.
const FAN: usize = 16;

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

    /// At most `max_bins` bins with about equal shares of `sample`. A value that is common enough
    /// to fill a bin gets its own, as does zero, which often means something else than a small amount.
    pub(crate) fn learn(sample: &[f64], max_bins: usize) -> Self {
        let present = sample.iter().filter(|value| !value.is_nan());
        let mut keys: Vec<i64> =
            present.map(|value| sortable((value + 0.0).to_bits() as i64)).collect();
        keys.sort_unstable();
        let runs = || keys.chunk_by(|a, b| a == b);
        let is_common = |run: &[i64]| run[0] == 0 || run.len() * max_bins >= keys.len();
        let (mut distinct_left, mut rows_left, mut bins_left) = (0, keys.len(), max_bins);
        for run in runs() {
            distinct_left += 1;
            if is_common(run) {
                rows_left -= run.len();
                bins_left = bins_left.max(2) - 1;
            }
        }

        let mut thresholds = Vec::new();
        let mut filled = 0;
        let mut runs = runs().peekable();
        while let (Some(run), Some(next)) = (runs.next(), runs.peek()) {
            distinct_left -= 1;
            filled += if is_common(run) { 0 } else { run.len() };
            let room = max_bins - 1 - thresholds.len();
            let fullness = filled * bins_left * if is_common(next) { 2 } else { 1 };
            if room > 0
                && (distinct_left <= room
                    || is_common(run)
                    || next[0] == 0
                    || fullness >= rows_left)
            {
                let [low, high] = [run[0], next[0]].map(|key| f64::from_bits(sortable(key) as u64));
                thresholds.push(between(low, high));
                bins_left = bins_left.saturating_sub(usize::from(!is_common(run))).max(1);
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
    pub(crate) fn encode(&self, values: &[f64], bins: &mut [u32]) {
        bins.fill(0);
        simd::vectorised(
            #[inline(always)]
            || {
                for layer in self.layers.iter().rev() {
                    for (below, &value) in bins.iter_mut().zip(values) {
                        let (group, mut passed) = (&layer[*below as usize], 0_u16);
                        for place in 0..FAN {
                            passed |= u16::from(group[place] < value) << place;
                        }
                        *below = *below * FAN as u32 + passed.count_ones();
                    }
                }
                bins.iter_mut()
                    .zip(values)
                    .for_each(|(bin, value)| *bin += u32::from(!value.is_nan()));
            },
        );
    }
}

/// A threshold that `low` is at most and `high` is above.
fn between(low: f64, high: f64) -> f64 {
    let middle = low.max(f64::MIN).midpoint(high.min(f64::MAX));
    if middle < high { middle } else { low }
}
