//! What a statistic of all the data may be, given a table that lacks each series' first rows.

use crate::numbers::{deviation, mean, median};
use crate::shape::Statistic;

/// How many rows may have been dropped from the start of each series.
#[derive(Clone, Copy)]
pub(crate) enum Dropped {
    /// Some window of the target still has its empty first cells.
    None,
    /// As many as the longest window that was recognised reaches back, or a few if that is more.
    Likely(usize),
}

impl Dropped {
    /// The number of rows, for a series with so many in the table.
    pub(crate) fn rows(self, length: usize) -> usize {
        match self {
            Self::None => 0,
            Self::Likely(reach) => reach.max((length / 10).min(32)).min(length),
        }
    }
}

/// Values in the table, and the earliest of them again, which stand in for those dropped.
#[derive(Default)]
pub(crate) struct Values {
    pub(crate) kept: Vec<f64>,
    early: Vec<f64>,
}

impl Values {
    pub(crate) fn push(&mut self, value: f64, is_early: bool) {
        if value.is_finite() {
            self.kept.push(value);
            self.early.extend(is_early.then_some(value));
        }
    }

    /// Allows for one dropped row in a large group, such as an hour of the week, that has no early one.
    pub(crate) fn allow_for_one_dropped(&mut self) {
        if self.early.is_empty() && self.kept.len() >= 20 {
            self.early.push(self.kept[0]);
        }
    }

    pub(crate) fn map(&self, map: impl Fn(f64) -> f64) -> Self {
        let mapped = |values: &[f64]| values.iter().map(|&value| map(value)).collect();
        Self { kept: mapped(&self.kept), early: mapped(&self.early) }
    }

    /// A statistic of the table's values, and how far that of all the data may be from it: by a
    /// drift, as the early rows show it, and by chance. An extreme is taken to be in the table.
    pub(crate) fn estimate(&self, statistic: Statistic) -> (f64, f64) {
        let of = |extra: &[f64]| {
            let values = self.kept.iter().chain(extra).copied();
            match statistic {
                Statistic::Min => values.fold(f64::NAN, f64::min),
                Statistic::Max => values.fold(f64::NAN, f64::max),
                Statistic::Median => median(values.collect()),
                Statistic::Deviation => deviation(values),
                _ => mean(values),
            }
        };
        let (value, count, extra) = (of(&[]), self.kept.len() as f64, self.early.len() as f64);
        // A standard deviation may have either divisor.
        let convention =
            if statistic == Statistic::Deviation { value / count.max(50.0) } else { 0.0 };
        if statistic.commutes() || self.early.is_empty() {
            return (value, convention);
        }
        // Stretches as long as the dropped one show how far chance moves it, if there are enough.
        let stretches = self.kept.chunks_exact(self.early.len());
        let scatter = match stretches.len() {
            0..5 => deviation(self.kept.iter().copied()) / extra.sqrt(),
            _ => deviation(stretches.map(|stretch| mean(stretch.iter().copied()))),
        };
        let chance = scatter * extra / (count + extra);
        // The dropped rows lie further out along a trend than those that stand in for them.
        let drift = (of(&self.early) - value).abs() * (1.0 + 2.0 * extra / count);
        (value, convention + 2.0 * (drift + chance))
    }
}
