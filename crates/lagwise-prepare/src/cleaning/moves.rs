//! What is usual in the changes of one series.

use std::borrow::Cow;
use std::ops::RangeInclusive;

use lagwise_core::Series;

/// Shorter series show too little of what is usual.
const LEAST_VALUES: usize = 12;
/// What is usual is judged on this many last moves.
const MOST_MOVES: usize = 50_000;
/// A seasonal pattern is judged on so many last cycles.
const CYCLES: RangeInclusive<usize> = 3..=12;

pub(super) struct Moves<'a> {
    pub(super) series: Series<'a>,
    /// Its values, or what a seasonal pattern leaves of them.
    pub(super) values: Cow<'a, [f64]>,
    /// The size that nine in ten moves from one value to the next stay within.
    pub(super) usual: f64,
    /// The size of the largest.
    pub(super) largest: f64,
}

impl<'a> Moves<'a> {
    /// Nothing for a series that is too short.
    pub(super) fn of(series: Series<'a>, values: Cow<'a, [f64]>) -> Option<Self> {
        let mut backwards = values.iter().copied().rev().filter(|value| !value.is_nan());
        let mut later = backwards.next()?;
        let mut sizes = backwards.map(|value| (std::mem::replace(&mut later, value) - value).abs());
        let mut recent = Vec::with_capacity(values.len().min(MOST_MOVES));
        recent.extend(sizes.by_ref().take(MOST_MOVES));
        if recent.len() + 1 < LEAST_VALUES {
            return None;
        }
        // One wild value makes two large moves, which must not set the standard in a short series.
        let rank = (recent.len() * 9 / 10).min(recent.len() - 3);
        let (_, &mut usual, larger) = recent.select_nth_unstable_by(rank, f64::total_cmp);
        let largest = sizes.chain(larger.iter().copied()).fold(usual, f64::max);
        Some(Self { series, values, usual, largest })
    }

    /// The same without the longest season that has repeated, if that leaves calmer moves.
    pub(super) fn deseasoned(self) -> Self {
        let cycles = |period: usize| (self.values.len() - 1) / period;
        let seasons = self.series.panel().seasons().iter().copied();
        let Some(period) = seasons.rev().find(|&period| cycles(period) >= *CYCLES.start()) else {
            return self;
        };
        let pattern = seasonal_pattern(&self.values, period);
        let rest = self.values.iter().zip(pattern.iter().cycle()).map(|(value, part)| value - part);
        let calmer =
            Self::of(self.series, rest.collect()).filter(|calmer| calmer.usual < 0.8 * self.usual);
        // What an exact pattern leaves is rounding, which is no standard for a jump.
        calmer
            .map(|calmer| Self { usual: calmer.usual.max(1e-6 * self.usual), ..calmer })
            .unwrap_or(self)
    }

    /// The positions that have a value.
    pub(super) fn present(&self) -> Vec<usize> {
        (0..self.values.len()).filter(|&position| !self.values[position].is_nan()).collect()
    }
}

/// Each phase's level, from the median move into each phase, which one jump cannot sway.
fn seasonal_pattern(values: &[f64], period: usize) -> Vec<f64> {
    let (mut pattern, mut moves) = (vec![0.0; period], Vec::new());
    for last in values.len() - period..values.len() {
        let positions = (1..=last).rev().step_by(period).take(*CYCLES.end());
        moves.clear();
        moves.extend(positions.map(|at| values[at] - values[at - 1]).filter(|size| !size.is_nan()));
        moves.sort_unstable_by(f64::total_cmp);
        pattern[last % period] = moves.get(moves.len() / 2).copied().unwrap_or(0.0);
    }
    let slope = pattern.iter().sum::<f64>() / period as f64;
    let mut level = 0.0;
    for part in &mut pattern {
        level += *part - slope;
        *part = level;
    }
    let centre = pattern.iter().sum::<f64>() / period as f64;
    pattern.iter().map(|level| level - centre).collect()
}
