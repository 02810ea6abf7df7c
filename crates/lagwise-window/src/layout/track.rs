//! One source's values along one series, as each row may see them.

use std::borrow::Cow;

use lagwise_core::{Clock, Role, Series, Version};

use super::RowId;

pub(super) struct Track<'a> {
    values: Cow<'a, [f64]>,
    pub(super) role: Role,
    versions: &'a [Version],
    /// The values again, one a wall-clock step: a skipped hour is filled and a repeated one dropped.
    by_wall_clock: Vec<f64>,
    /// How many of those are known after each of `values`.
    wall_lengths: Vec<usize>,
}

impl<'a> Track<'a> {
    pub(super) fn new(values: Cow<'a, [f64]>, role: Role) -> Self {
        Self { values, role, versions: &[], by_wall_clock: Vec::new(), wall_lengths: Vec::new() }
    }

    pub(super) fn with_versions(self, versions: &'a [Version]) -> Self {
        Self { versions, ..self }
    }

    pub(super) fn len(&self) -> usize {
        self.values.len()
    }

    pub(super) fn push(&mut self, value: f64) {
        self.values.to_mut().push(value);
    }

    #[inline]
    pub(super) fn visible(&self, row: RowId) -> &[f64] {
        row.visible(&self.values, self.role)
    }

    /// The values up to the origin, even of a known covariate.
    #[inline]
    pub(super) fn past(&self, row: RowId) -> &[f64] {
        row.visible(&self.values, Role::Observed)
    }

    pub(super) fn constant(&self) -> f64 {
        self.values.first().copied().unwrap_or(f64::NAN)
    }

    /// The value `lag` steps before the target. In a recursion, an observed covariate has no
    /// values past the real origin, and its last one stands for them.
    #[inline]
    pub(super) fn lagged(&self, row: RowId, lag: usize) -> f64 {
        let visible = self.visible(row);
        let held = || visible.last().filter(|_| self.role == Role::Observed);
        row.target()
            .checked_sub(lag)
            .and_then(|at| visible.get(at).or_else(held))
            .copied()
            .unwrap_or(f64::NAN)
    }

    /// The latest version of the value at the target time that was issued by the origin.
    pub(super) fn issued(&self, series: Series<'_>, row: RowId) -> f64 {
        let (target, origin) =
            (series.tick(row.target()), series.tick(row.seen) - series.panel().clock().stride());
        let known = self
            .versions
            .partition_point(|version| (version.tick, version.issued) <= (target, origin));
        self.versions[..known]
            .last()
            .filter(|version| version.tick == target)
            .map_or(f64::NAN, |version| version.value)
    }

    /// The visible values before the target and the target's position, both by the wall clock.
    pub(super) fn on_wall_clock(&mut self, series: Series<'_>, row: RowId) -> (&[f64], usize) {
        let count = self.visible(row).len();
        for position in self.wall_lengths.len()..count {
            let length = self.by_wall_clock.len().max(series.wall_position(position) + 1);
            self.by_wall_clock.resize(length, self.values[position]);
            self.wall_lengths.push(length);
        }
        let target = series.wall_position(row.target());
        let known = count.checked_sub(1).map_or(0, |last| self.wall_lengths[last]);
        (&self.by_wall_clock[..known.min(target)], target)
    }
}

/// Whether a period is a whole number of days on a clock that may change its offset.
pub(super) fn follows_wall_clock(clock: &Clock, period: usize) -> bool {
    clock.has_clock_changes() && clock.is_whole_days(period)
}
