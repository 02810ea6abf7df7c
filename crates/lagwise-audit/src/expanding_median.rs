//! An expanding median in the target's own units, which may move too seldom to be matched as a curve.
//!
//! Whatever rows were dropped, it only ever moves towards the newest value, and never past it.

use crate::numbers::{mean, spread, turns};
use crate::shape::describe;
use crate::view::{Cells, LONGEST_SEASON, View};

/// The most moves that are compared.
const MOVES: usize = 1000;

/// A column that seldom turns follows a trend, and so moves towards any later value.
const FEWEST_TURNS: usize = 10;

/// Every honest shift must fail at this share of the moves.
const HONEST_FAILURES: f64 = 0.01;

pub(crate) fn explain(view: &View<'_>, cells: &Cells) -> Option<String> {
    let turns_of = |values: &Vec<f64>| turns(values.windows(2).map(|pair| pair[1] - pair[0]));
    if cells.runs.iter().map(turns_of).sum::<usize>() < FEWEST_TURNS {
        return None;
    }
    let all_moves = cells.moves();
    // The share of moves that the target so far back does not account for, if it reaches most of them.
    let failures = |shift: isize, moves: &[(usize, usize)]| {
        let fails = |&(run, row): &(usize, usize)| {
            let target = *view.runs[run].targets[0].get(row.checked_add_signed(-shift)?)?;
            let (old, new) = (cells.runs[run][row - 1], cells.runs[run][row]);
            // Half of its moves would overshoot, were it a covariate that is close to the target.
            let is_past = (new - target) * (new - old).signum() > cells.precision.slack(new);
            (!target.is_nan()).then_some(f64::from(is_past))
        };
        let outcomes: Vec<f64> = moves.iter().filter_map(fails).collect();
        (2 * outcomes.len() > moves.len().max(4 * FEWEST_TURNS)).then(|| mean(outcomes))
    };
    let moves: Vec<_> = spread(&all_moves, MOVES).copied().collect();
    let mut shifts = (-1..view.reach()).rev();
    let shift = shifts.find(|&shift| {
        failures(shift, &moves) == Some(0.0) && failures(shift, &all_moves) == Some(0.0)
    })?;
    let mut honest = (view.safe..).take(LONGEST_SEASON).filter_map(|shift| failures(shift, &moves));
    let is_leak = honest.next()? >= HONEST_FAILURES && honest.all(|share| share >= HONEST_FAILURES);
    is_leak.then(|| describe("expanding median or other running average", shift, view))
}
