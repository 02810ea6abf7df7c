//! Means of a target over windows of time, for rows at irregular times.

use std::ops::{Range, RangeInclusive};

use crate::Result;
use crate::encoding::check_targets;

/// The target's mean over a group's rows near a time, in logarithmic time for any window.
///
/// A window may reach forward. That suits filling in rows from a period that is already known;
/// in a forecast it would be a leak.
///
/// ```
/// use lagwise_regress::NearbyMeans;
///
/// let delays = NearbyMeans::new(&[("Lund", 0), ("Lund", 10), ("Umeå", 5)], &[2.0, 4.0, 60.0])?;
/// assert_eq!(delays.around(&"Lund", 5, -5..=5), 3.0);
/// assert_eq!(delays.around_row(0, -15..=15), 4.0);
/// # Ok::<(), lagwise_regress::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct NearbyMeans<K> {
    /// Each row's group and time, in order.
    keys: Vec<(K, i64)>,
    /// Where each of the caller's rows stands in `keys`.
    positions: Vec<usize>,
    /// A binary tree of sums whose second half is the targets. Unlike running totals, it lets no
    /// target outside a window round the window's sum.
    sums: Vec<f64>,
}

impl<K: Ord + Clone> NearbyMeans<K> {
    /// Indexes rows by their (group, time). For a single group, use `()`.
    pub fn new(keys: &[(K, i64)], targets: &[f64]) -> Result<Self> {
        check_targets(keys.len(), targets)?;
        let mut order: Vec<usize> = (0..keys.len()).collect();
        order.sort_by_key(|&row| &keys[row]);
        let (mut positions, mut sums) = (vec![0; keys.len()], vec![0.0; 2 * keys.len()]);
        for (position, &row) in order.iter().enumerate() {
            (positions[row], sums[keys.len() + position]) = (position, targets[row]);
        }
        for node in (1..keys.len()).rev() {
            sums[node] = sums[2 * node] + sums[2 * node + 1];
        }
        Ok(Self { keys: order.iter().map(|&row| keys[row].clone()).collect(), positions, sums })
    }

    /// The mean of the group's rows whose time less `time` is within `offsets`; NaN if none is.
    pub fn around(&self, group: &K, time: i64, offsets: RangeInclusive<i64>) -> f64 {
        let window = self.window(group, time, offsets);
        self.sum(window.clone()) / window.len() as f64
    }

    /// The same around one of the indexed rows, whose own target is left out.
    ///
    /// # Panics
    /// If there is no such row.
    pub fn around_row(&self, row: usize, offsets: RangeInclusive<i64>) -> f64 {
        let own = self.positions[row];
        let (group, time) = &self.keys[own];
        let Range { start, end } = self.window(group, *time, offsets);
        let (before, after) = (start..end.min(own), start.max(own + 1)..end);
        let count = before.len() + after.len();
        (self.sum(before) + self.sum(after)) / count as f64
    }

    fn window(&self, group: &K, time: i64, offsets: RangeInclusive<i64>) -> Range<usize> {
        let [first, last] =
            [offsets.start(), offsets.end()].map(|&offset| (group, time.saturating_add(offset)));
        self.keys.partition_point(|(group, time)| (group, *time) < first)
            ..self.keys.partition_point(|(group, time)| (group, *time) <= last)
    }

    fn sum(&self, positions: Range<usize>) -> f64 {
        let [mut left, mut right] = [positions.start, positions.end].map(|at| at + self.keys.len());
        let mut sum = 0.0;
        while left < right {
            if left % 2 == 1 {
                sum += self.sums[left];
            }
            if right % 2 == 1 {
                sum += self.sums[right - 1];
            }
            (left, right) = (left.div_ceil(2), right / 2);
        }
        sum
    }
}
