//! The bins of a numeric column.

use std::hint::select_unpredictable;

/// Rising thresholds. Bin 0 is for missing values, and bin `b` ends at the `b`th threshold.
#[derive(Debug, Clone)]
pub(crate) struct Cuts {
    /// Padded with at least one infinity to a power of two, for a search without branches.
    padded: Vec<f64>,
    count: usize,
}

impl Cuts {
    pub(crate) fn new(mut thresholds: Vec<f64>) -> Self {
        let count = thresholds.len();
        thresholds.resize((count + 1).next_power_of_two(), f64::INFINITY);
        Self { padded: thresholds, count }
    }

    /// At most `max_bins` bins with about equal shares of `sample`. A value that is common enough
    /// to fill a bin gets its own.
    pub(crate) fn learn(sample: &[f64], max_bins: usize) -> Self {
        let present = sample.iter().filter(|value| !value.is_nan());
        let mut keys: Vec<i64> =
            present.map(|value| sortable((value + 0.0).to_bits() as i64)).collect();
        keys.sort_unstable();
        let runs = || keys.chunk_by(|a, b| a == b);
        let is_common = |run: &[i64]| run.len() * max_bins >= keys.len();
        let (mut distinct_left, mut rows_left, mut bins_left) = (0, keys.len(), max_bins);
        for run in runs() {
            distinct_left += 1;
            if is_common(run) {
                rows_left -= run.len();
                bins_left -= 1;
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
            if room > 0 && (distinct_left <= room || is_common(run) || fullness >= rows_left) {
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
        self.padded[bin - 1]
    }

    /// Writes the bin of each value.
    pub(crate) fn encode(&self, values: &[f64], bins: &mut [u32]) {
        // Several searches side by side hide each other's waits for memory.
        let (groups, rest) = values.as_chunks::<8>();
        let (group_bins, rest_bins) = bins[..values.len()].as_chunks_mut::<8>();
        groups.iter().zip(group_bins).for_each(|(values, bins)| *bins = self.search(values));
        rest.iter().zip(rest_bins).for_each(|(&value, bin)| [*bin] = self.search(&[value]));
    }

    #[inline(always)]
    fn search<const N: usize>(&self, values: &[f64; N]) -> [u32; N] {
        let last = self.padded.len() - 1;
        let padded = &self.padded[..=last];
        let mut below = [0; N];
        let mut step = padded.len() / 2;
        while step > 0 {
            for (below, &value) in below.iter_mut().zip(values) {
                let passed = padded[(*below + step - 1) & last] < value;
                *below = select_unpredictable(passed, *below + step, *below);
            }
            step /= 2;
        }
        std::array::from_fn(|lane| below[lane] as u32 + u32::from(!values[lane].is_nan()))
    }
}

/// Maps a float's bits to an integer of the same order, and back.
fn sortable(bits: i64) -> i64 {
    bits ^ ((bits >> 63) as u64 >> 1) as i64
}

/// A threshold that `low` is at most and `high` is above.
fn between(low: f64, high: f64) -> f64 {
    let middle = low.max(f64::MIN).midpoint(high.min(f64::MAX));
    if middle < high { middle } else { low }
}
