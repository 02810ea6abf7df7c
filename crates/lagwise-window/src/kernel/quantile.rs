//! A sliding quantile in time logarithmic in the window.

use std::cmp::Ordering;
use std::collections::BTreeSet;
use std::ops::Range;

use super::slider::SHORT;
use lagwise_core::internal::Sort;

/// Up to this long, a window is cheaper to select from anew than to keep in order.
pub(crate) const SELECTED: usize = 40;

/// A value and its position, which keeps equal values apart.
#[derive(Clone, Copy)]
struct Entry(f64, usize);

impl Ord for Entry {
    fn cmp(&self, other: &Self) -> Ordering {
        self.0.total_cmp(&other.0).then(self.1.cmp(&other.1))
    }
}

impl PartialOrd for Entry {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Entry {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Entry {}

/// The window's values, split at the quantile into a lower and an upper set.
#[derive(Clone)]
pub(crate) struct Ranks {
    window: usize,
    level: f64,
    held: Range<usize>,
    lower: BTreeSet<Entry>,
    upper: BTreeSet<Entry>,
}

impl Ranks {
    pub(super) fn new(window: usize, level: f64) -> Self {
        Self { window, level, held: 0..0, lower: BTreeSet::new(), upper: BTreeSet::new() }
    }

    /// The quantile of the window that ends with the first `count` values.
    pub(super) fn at(&mut self, count: usize, value: impl Fn(usize) -> f64) -> f64 {
        let wanted = count.saturating_sub(self.window)..count;
        let entries = |positions: Range<usize>| {
            positions.map(|at| Entry(value(at), at)).filter(|entry| !entry.0.is_nan())
        };
        if self.window <= SHORT {
            return self.of_few(entries(wanted).map(|entry| entry.0));
        }
        if self.window <= SELECTED {
            return self.by_selection(entries(wanted).map(|entry| entry.0));
        }
        if wanted.end < self.held.end || wanted.start >= self.held.end {
            *self = Self { held: wanted.start..wanted.start, ..Self::new(self.window, self.level) };
        }
        for entry in entries(self.held.start..wanted.start) {
            if !self.lower.remove(&entry) {
                self.upper.remove(&entry);
            }
        }
        for entry in entries(self.held.end..wanted.end) {
            let is_high = self.upper.first().is_some_and(|least| entry > *least);
            if is_high { &mut self.upper } else { &mut self.lower }.insert(entry);
        }
        self.held = wanted;

        let Some((below, fraction)) = self.rank(self.lower.len() + self.upper.len()) else {
            return f64::NAN;
        };
        while self.lower.len() > below + 1 {
            self.upper.extend(self.lower.pop_last());
        }
        while self.lower.len() < below + 1 {
            self.lower.extend(self.upper.pop_first());
        }
        interpolate(
            self.lower.last().map_or(f64::NAN, |entry| entry.0),
            self.upper.first().map(|entry| entry.0),
            fraction,
        )
    }

    fn of_few(&self, values: impl Iterator<Item = f64>) -> f64 {
        // Each value is carried through the sorted ones without a branch to mispredict.
        let mut sorted = [f64::INFINITY; SHORT];
        let mut count = 0;
        for mut carried in values {
            for slot in &mut sorted {
                (*slot, carried) =
                    if *slot < carried { (*slot, carried) } else { (carried, *slot) };
            }
            count += 1;
        }
        let Some((below, fraction)) = self.rank(count) else { return f64::NAN };
        interpolate(sorted[below], sorted[..count].get(below + 1).copied(), fraction)
    }

    fn by_selection(&self, values: impl Iterator<Item = f64>) -> f64 {
        let mut held = [0.0; SELECTED];
        let count = held.iter_mut().zip(values).map(|(slot, value)| *slot = value).count();
        let Some((below, fraction)) = self.rank(count) else { return f64::NAN };
        let (_, &mut at, above) = held[..count].select(below);
        interpolate(at, above.iter().copied().min_by(f64::total_cmp), fraction)
    }

    /// The rank at or below the quantile among `count` values, and how far past it the quantile lies.
    fn rank(&self, count: usize) -> Option<(usize, f64)> {
        let place = count.checked_sub(1)? as f64 * self.level;
        Some((place as usize, place - (place as usize) as f64))
    }
}

fn interpolate(below: f64, above: Option<f64>, fraction: f64) -> f64 {
    above.map_or(below, |above| below + (above - below) * fraction)
}
