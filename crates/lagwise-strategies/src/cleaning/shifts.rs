//! Abrupt and lasting changes of level, as when a shop opens, closes or doubles its floor.
//!
//! Scaled by the series' usual changes, the rows around one have huge targets. A learner takes them
//! for a pattern, and a classical model for a trend.

use lagwise_core::{Covariate, Role};
use lagwise_window::Stat;

use super::Moves;

/// A shift is a jump of this many times the usual move.
pub(super) const ABRUPTNESS: f64 = 5.0;
/// A series with more jumps of about the same size has a habit of them.
const MOST_JUMPS: usize = 2;
/// The fewest values on each side of a shift, and the fewest that are compared if there are more.
const LEAST_SIDE: usize = 4;
const COMPARED: usize = 24;

pub(super) struct Shift {
    /// The position of the first value at the new level.
    pub(super) position: usize,
    /// What each earlier value is multiplied by, and what is then added to it.
    factor: f64,
    offset: f64,
}

impl Shift {
    /// Moves the values before the shift to the level after it.
    pub(super) fn close(&self, values: &mut [f64]) {
        for value in &mut values[..self.position] {
            *value = *value * self.factor + self.offset;
        }
    }
}

/// The series' shifts, the earliest first.
pub(super) fn find(moves: &Moves<'_>) -> Vec<Shift> {
    let (values, present) = (moves.series.values(), &moves.present);
    // Over a gap, a trend alone moves the series further.
    let pace = |index: usize| {
        let (old, new) = (present[index - 1], present[index]);
        (values[new] - values[old]).abs() / (new - old) as f64
    };
    let largest = (1..present.len()).map(pace).fold(0.0, f64::max);
    let jumps: Vec<usize> = (1..present.len()).filter(|&at| pace(at) > largest / 2.0).collect();
    let positions: Vec<usize> = jumps.iter().map(|&index| present[index]).collect();
    if jumps.len() > MOST_JUMPS {
        return Vec::new();
    }
    let is_one_off = |&index: &usize| {
        pace(index) > ABRUPTNESS * moves.usual && !moves.recurs(present[index], &positions)
    };
    jumps.into_iter().filter(is_one_off).filter_map(|index| shift_at(moves, index)).collect()
}

/// The shift before the `index`th present value, if the jump there lasts and no covariate shares it.
fn shift_at(moves: &Moves<'_>, index: usize) -> Option<Shift> {
    let Moves { series, present, .. } = moves;
    let season = series.panel().season();
    let compared = COMPARED.max(2 * season);
    let (before, after) = present.split_at(index);
    let sides = [&before[index.saturating_sub(compared)..], &after[..compared.min(after.len())]];
    if before.len() < LEAST_SIDE || after.len() < LEAST_SIDE.max(season / 2) {
        return None;
    }
    let read = |values: &[f64]| sides.map(|side| side.iter().map(|&at| values[at]).collect());
    let may_cause = |covariate: &Covariate| match covariate.role() {
        Role::Static => false,
        Role::Issued => true,
        Role::Known | Role::Observed => are_apart(&read(series.covariate(covariate))),
    };
    let values = read(series.values());
    if !are_apart(&values) || series.panel().covariates().iter().any(may_cause) {
        return None;
    }
    let is_signed = series.values().iter().any(|&value| value < 0.0);
    let (factor, offset) = bridge(&values, season, is_signed);
    Some(Shift { position: after[0], factor, offset })
}

/// Whether the two sides stay apart by more than half of the jump between them.
fn are_apart([before, after]: &[Vec<f64>; 2]) -> bool {
    let jump = after[0] - before[before.len() - 1];
    let (lower, upper) = if jump > 0.0 { (before, after) } else { (after, before) };
    Stat::Min.of(upper) - Stat::Max.of(lower) > jump.abs() / 2.0
}

/// The factor and offset that carry the earlier side to the later one.
fn bridge([before, after]: &[Vec<f64>; 2], season: usize, is_signed: bool) -> (f64, f64) {
    let changes = |side: &[f64], lag: usize| -> Vec<f64> {
        side.iter().zip(side.iter().skip(lag)).map(|(old, new)| new - old).collect()
    };
    // The first values after the jump are set against what the same phases led one to expect.
    let lag = if season < before.len() { season } else { 1 };
    let count = lag.min(after.len());
    let earlier = Stat::Mean.of(&before[before.len() - lag..][..count]);
    let new = Stat::Mean.of(&after[..count]);
    let expected = earlier + Stat::Median.of(&changes(before, lag));
    if !is_signed && Stat::Max.of(before) == 0.0 {
        // Zeros before a launch say nothing of what follows it.
        return (f64::NAN, 0.0);
    }
    if is_signed || expected <= 0.0 {
        return (1.0, new - expected);
    }
    // A rise is an amount if the series' moves stayed nearer to their old size than to one in
    // proportion. A fall is always in proportion, so that no earlier value turns negative.
    let ratio = new / expected;
    let size = |side: &[f64]| {
        changes(side, 1).iter().map(|change| change.abs()).sum::<f64>() / (side.len() - 1) as f64
    };
    let is_amount = ratio > 1.0 && size(after) <= size(before) * ratio.sqrt();
    if is_amount { (1.0, new - expected) } else { (ratio, 0.0) }
}
