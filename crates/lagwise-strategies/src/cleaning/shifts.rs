//! Abrupt and lasting changes of level, as when a shop opens, closes or doubles its floor.
//!
//! Scaled by the series' usual changes, the rows around one have huge targets. A learner takes them
//! for a pattern, and a classical model for a trend.

use lagwise_core::{Covariate, Role};
use lagwise_window::Stat;

use super::Moves;

/// A shift is a jump of this many times the usual move.
const ABRUPTNESS: f64 = 5.0;
/// A series with more jumps of about the same size has a habit of them.
const MOST_JUMPS: usize = 2;
/// The fewest values after a shift, unless a quarter of a season is more.
const LEAST_AFTER: usize = 4;
/// The values on each side that are compared, unless two seasons are more.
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

/// The shifts of a series, the earliest first. `actual` is its values with their season.
pub(super) fn find(moves: &Moves<'_>, actual: &[f64]) -> Vec<Shift> {
    if moves.largest <= ABRUPTNESS * moves.usual {
        return Vec::new();
    }
    let (values, present) = (&moves.values, moves.present());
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
    jumps
        .into_iter()
        .filter(is_one_off)
        .filter_map(|index| shift_at(moves, actual, present.split_at(index)))
        .collect()
}

/// The shift between two runs of positions, if the jump there lasts and no covariate shares it.
fn shift_at(
    moves: &Moves<'_>,
    actual: &[f64],
    (before, after): (&[usize], &[usize]),
) -> Option<Shift> {
    let (series, season) = (moves.series, moves.series.panel().season());
    if before.len() < 2 || after.len() < LEAST_AFTER.max(season / 4) {
        return None;
    }
    let compared = COMPARED.max(season.saturating_mul(2));
    let sides =
        [&before[before.len().saturating_sub(compared)..], &after[..compared.min(after.len())]];
    let may_cause = |covariate: &Covariate| match covariate.role() {
        Role::Static => false,
        Role::Issued => true,
        Role::Known | Role::Observed => are_apart(&read(series.covariate(covariate), sides)),
    };
    if !are_apart(&read(&moves.values, sides)) || series.panel().covariates().iter().any(may_cause)
    {
        return None;
    }
    let levels = levels(actual, sides, season)
        .or_else(|| levels(&moves.values, sides, after[0] - before[before.len() - 1]))?;
    let (factor, offset) = bridge(levels, &read(actual, sides), actual.split_at(after[0]));
    Some(Shift { position: after[0], factor, offset })
}

fn read(values: &[f64], sides: [&[usize]; 2]) -> [Vec<f64>; 2] {
    sides.map(|side| side.iter().map(|&position| values[position]).collect())
}

/// Whether the two sides stay apart by more than half of the jump between them.
fn are_apart([before, after]: &[Vec<f64>; 2]) -> bool {
    let jump = after[0] - before[before.len() - 1];
    let (lower, upper) = if jump > 0.0 { (before, after) } else { (after, before) };
    Stat::Min.of(upper) - Stat::Max.of(lower) > jump.abs() / 2.0
}

/// What the values `lag` steps earlier led one to expect just after the jump, and what came.
fn levels(values: &[f64], [before, after]: [&[usize]; 2], lag: usize) -> Option<(f64, f64)> {
    let pair = |&at: &usize| {
        Some((values[at.checked_sub(lag)?], values[at])).filter(|(old, _)| !old.is_nan())
    };
    let changes: Vec<f64> = before.iter().filter_map(pair).map(|(old, new)| new - old).collect();
    let across = after.iter().take_while(|&&at| at - after[0] < lag).filter_map(pair);
    let (old, new): (Vec<f64>, Vec<f64>) = across.unzip();
    let expected =
        Stat::Mean.of(&old) + if changes.is_empty() { 0.0 } else { Stat::Median.of(&changes) };
    (!new.is_empty()).then(|| (expected, Stat::Mean.of(&new)))
}

/// The factor and offset that carry the `earlier` values from the level `expected` to `new`.
fn bridge(
    (expected, new): (f64, f64),
    sides: &[Vec<f64>; 2],
    (earlier, later): (&[f64], &[f64]),
) -> (f64, f64) {
    let (amount, ratio) = (new - expected, new / expected);
    let lowest = Stat::Min.of(earlier);
    if lowest.min(Stat::Min.of(later)) < 0.0 {
        return (1.0, amount);
    }
    if Stat::Max.of(&sides[0]) == 0.0 {
        // Zeros before a launch say nothing of what follows it.
        return (f64::NAN, 0.0);
    }
    // The change is an amount if the moves stayed nearer to their old size than to one in proportion.
    let [old_moves, new_moves] = sides.each_ref().map(|side| {
        side.array_windows().map(|[old, new]| (new - old).abs()).sum::<f64>()
            / (side.len() - 1) as f64
    });
    let growth = (new_moves / old_moves).ln();
    let is_amount = growth.abs() <= (growth - ratio.ln()).abs() && lowest + amount >= 0.0;
    if is_amount || expected <= 0.0 { (1.0, amount) } else { (ratio.max(0.0), 0.0) }
}
