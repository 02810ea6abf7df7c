//! One abrupt and lasting change of level, as when a shop opens, closes or doubles its floor.
//!
//! Scaled by the series' usual changes, the rows around it have huge targets. A learner takes them
//! for a pattern, and a classical model for a trend.

use lagwise_core::{Covariate, Note, NoteKind, Panel, Result, Role, Series, Task};
use lagwise_window::Stat;

use super::Repair;
use super::moves::Moves;
use crate::{Prepared, Stage};

/// A shift is a jump of this many times the usual move.
const ABRUPTNESS: f64 = 5.0;
/// A shorter spell could be a fortnight's promotion or stock-out.
const LEAST_AFTER: usize = 15;
/// The values on each side that are compared, unless two seasons are more.
const COMPARED: usize = 24;

/// Moves the history before a level shift to the level after it.
///
/// A shift is a series' only large jump, by 5 times the large moves that its season leaves, to a
/// level that it never had before and has kept since. No covariate may have changed with it.
#[derive(Debug, Clone, Copy)]
pub struct Shifts;

impl Stage for Shifts {
    fn prepare(&self, history: &Panel, _: &Task) -> Result<Prepared<'_>> {
        Ok(Shift::throughout(history))
    }
}

struct Shift {
    /// The position of the first value at the new level.
    position: usize,
    /// What each earlier value is multiplied by, and what is then added to it.
    factor: f64,
    offset: f64,
}

impl Repair for Shift {
    fn find(series: Series<'_>) -> Option<Self> {
        let seasons = series.panel().seasons();
        let moves = Moves::of(series, series.values().into())?.deseasoned();
        if moves.largest <= ABRUPTNESS * moves.usual {
            return None;
        }
        let present = moves.present();
        let (before, after) = present.split_at(only_jump(&moves, &present)?);
        // A long season, such as a year of months, is itself the test of time.
        let least_after =
            seasons.last().copied().filter(|&period| period >= 12).unwrap_or(LEAST_AFTER);
        if before.len() < 2
            || after.len() < least_after
            || !are_apart(&read(&moves.values, [before, after]))
        {
            return None;
        }
        let season = series.panel().season();
        let compared = COMPARED.max(season.saturating_mul(2));
        let sides =
            [&before[before.len().saturating_sub(compared)..], &after[..compared.min(after.len())]];
        if series.panel().covariates().iter().any(|column| may_cause(series, column, sides)) {
            return None;
        }
        let (actual, apart) = (series.values(), after[0] - before[before.len() - 1]);
        let levels =
            levels(actual, sides, season).or_else(|| levels(&moves.values, sides, apart))?;
        let (factor, offset) = bridge(levels, &read(actual, sides), actual.split_at(after[0]));
        Some(Self { position: after[0], factor, offset })
    }

    fn apply(&self, values: &mut [f64]) {
        for value in &mut values[..self.position] {
            *value = *value * self.factor + self.offset;
        }
    }

    fn note(&self, series: Series<'_>) -> Note {
        let (clock, tick) = (series.panel().clock(), series.tick(self.position));
        let message =
            format!("its level is taken to have shifted for good, at {}", clock.label(tick));
        Note::new(NoteKind::Shift, series.id(), message).at(clock.time(tick))
    }
}

/// The place among `present` of the value after an abrupt jump, unless another comes near it in size.
fn only_jump(moves: &Moves<'_>, present: &[usize]) -> Option<usize> {
    // Over a gap, a trend alone moves the series further.
    let pace = |index: usize| {
        let (old, new) = (present[index - 1], present[index]);
        (moves.values[new] - moves.values[old]).abs() / (new - old) as f64
    };
    let rival = (moves.largest / 4.0).max(3.0 * moves.usual);
    let mut jumps = (1..present.len()).filter(|&index| pace(index) > rival);
    jumps.next().filter(|&index| pace(index) > ABRUPTNESS * moves.usual && jumps.next().is_none())
}

fn read(values: &[f64], sides: [&[usize]; 2]) -> [Vec<f64>; 2] {
    sides.map(|side| side.iter().map(|&position| values[position]).collect())
}

/// Whether the two sides stay apart by more than a quarter of the jump between them.
fn are_apart([before, after]: &[Vec<f64>; 2]) -> bool {
    let jump = after[0] - before[before.len() - 1];
    let (lower, upper) = if jump > 0.0 { (before, after) } else { (after, before) };
    Stat::Min.of(upper) - Stat::Max.of(lower) > jump.abs() / 4.0
}

/// Whether a covariate's level differs between the sides by more than it varied before.
fn may_cause<'a>(series: Series<'a>, column: &'a Covariate, sides: [&[usize]; 2]) -> bool {
    if !matches!(column.role(), Role::Known | Role::Observed) {
        return column.role() == Role::Issued;
    }
    let [before, after] = read(series.covariate(column), sides);
    let (old, new) = (Stat::Mean.of(&before), Stat::Mean.of(&after));
    // The means of equal values can differ by rounding.
    (new - old).abs() > Stat::Std.of(&before).max(1e-9 * old.abs()) || old.is_nan() != new.is_nan()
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
