//! Which few of all windows could explain a column.
//!
//! From one row to the next, one value enters a window and one leaves. Which way a statistic moves
//! follows from those two in constant time, and no rising transform, scale or rounding reverses it.

use std::ops::Range;

use crate::numbers::{mean, sign, spread};
use crate::shape::{Statistic, Window};
use crate::view::{Cells, View};
use lagwise_core::internal::Sort;

/// How many of a column's rises, and as many falls, a window is scored on.
const PROBES: usize = 48;

/// A window that gets much of the first so many probes wrong is given up.
const FIRST_PROBES: usize = 16;

/// How many windows each screen puts forward, and how many if they get every probe right.
const SHORTLIST: usize = 4;
const LONG_SHORTLIST: usize = 64;

const PERFECT: i32 = 1000;

/// How far outside the horizon, on each side, windows are tried at every shift.
const MARGIN: isize = 32;

/// About the most windows in one search.
const WINDOW_BUDGET: usize = 400_000;

#[derive(Clone, Copy, PartialEq)]
enum Motion {
    /// A mean, extreme or quantile rises only if the entering value is the larger.
    Level,
    /// The same for the changes of a mean's changes, which still turn where a trend never does.
    Bend,
    /// A variance rises if the entering value is the further from the mean.
    Spread,
}

impl Motion {
    fn statistics(self) -> &'static [Statistic] {
        use Statistic::*;
        match self {
            Self::Level => &[Mean, Sum, Min, Max, Median],
            Self::Bend => &[Mean, Sum],
            Self::Spread => &[Deviation, Range, InterquartileRange],
        }
    }
}

/// A row at which a column moved.
#[derive(Clone, Copy)]
struct Probe {
    run: usize,
    row: isize,
    sign: i32,
}

pub(crate) struct Screen<'a> {
    view: &'a View<'a>,
    /// For each run, the sums of its first 0, 1, 2 and so on targets, with gaps counted as its mean.
    sums: Vec<Vec<f64>>,
    probes: [(Motion, Vec<Probe>); 3],
}

impl<'a> Screen<'a> {
    pub(crate) fn new(view: &'a View<'a>, cells: &Cells) -> Self {
        let running_sums = |values: &[f64]| {
            let (typical, mut sum) = (mean(values.iter().copied()), 0.0);
            let later = values.iter().map(|&value| {
                sum += if value.is_nan() { typical } else { value };
                sum
            });
            [0.0].into_iter().chain(later).collect()
        };
        let sums = view.runs.iter().map(|run| running_sums(&run.targets[0])).collect();
        let (rises, bends) = (probes(cells, &[-1.0, 1.0]), probes(cells, &[1.0, -2.0, 1.0]));
        Self {
            view,
            sums,
            probes: [
                (Motion::Level, rises.clone()),
                (Motion::Bend, bends),
                (Motion::Spread, rises),
            ],
        }
    }

    /// The likeliest of these windows, with each statistic that it might be of. Of windows that
    /// score alike, the shorter and nearer come first.
    pub(crate) fn shortlist(
        &self,
        windows: impl Iterator<Item = Window> + Clone,
    ) -> Vec<(Statistic, Window)> {
        let mut shortlist = Vec::new();
        for (motion, probes) in self.probes.iter().filter(|(_, probes)| !probes.is_empty()) {
            let rank = |window: Window| {
                let score = self.score(*motion, probes, window)?;
                Some((-score, window.length, window.shift.abs(), window))
            };
            let mut ranked: Vec<_> = windows.clone().filter_map(rank).collect();
            if ranked.len() > LONG_SHORTLIST {
                ranked.select_nth_unstable(LONG_SHORTLIST);
                ranked.truncate(LONG_SHORTLIST);
            }
            ranked.sort_unstable();
            let perfect = ranked.partition_point(|rank| rank.0 == -PERFECT);
            for &(.., window) in ranked.iter().take(perfect.max(SHORTLIST)) {
                let statistics =
                    if window.length == 1 { &[Statistic::Mean] } else { motion.statistics() };
                shortlist.extend(statistics.iter().map(|&statistic| (statistic, window)));
            }
        }
        shortlist.order_by(Ord::cmp);
        shortlist.dedup();
        shortlist
    }

    /// How well the window's moves agree with the column's, or oppose them, in thousandths.
    fn score(&self, motion: Motion, probes: &[Probe], window: Window) -> Option<i32> {
        let (mut agreement, mut count) = (0, 0);
        for (index, probe) in probes.iter().enumerate() {
            if index == FIRST_PROBES && 2 * i32::abs(agreement) < count {
                return None;
            }
            let (values, entering) =
                (&self.view.runs[probe.run].targets[0], probe.row - window.shift);
            if entering <= window.length as isize || entering >= values.len() as isize {
                continue;
            }
            let (new, old) = (entering as usize, entering as usize - window.length);
            let change = values[new] - values[old];
            let movement = match motion {
                Motion::Level => change,
                Motion::Bend => change - (values[new - 1] - values[old - 1]),
                Motion::Spread => {
                    let sums = &self.sums[probe.run];
                    let both_windows = (sums[new + 1] - sums[old + 1]) + (sums[new] - sums[old]);
                    change * (window.length as f64 * (values[new] + values[old]) - both_windows)
                }
            };
            agreement += probe.sign * sign(movement);
            count += i32::from(!movement.is_nan());
        }
        // A few probes can all be right by chance.
        let doubt = if count < 2 * FIRST_PROBES as i32 { 2 } else { 0 };
        (agreement != 0).then(|| PERFECT * agreement.abs() / (count + doubt))
    }
}

/// Rows at which a difference with these weights is not zero, with rises and falls in turn.
fn probes(cells: &Cells, weights: &[f64]) -> Vec<Probe> {
    let mut by_sign = [Vec::new(), Vec::new()];
    for (run, values) in cells.runs.iter().enumerate() {
        for (row, recent) in (weights.len() as isize - 1..).zip(values.windows(weights.len())) {
            let change: f64 =
                recent.iter().zip(weights).map(|(value, weight)| value * weight).sum();
            if change.abs() > cells.precision.relative * recent[0].abs() {
                by_sign[usize::from(change > 0.0)].push(Probe { run, row, sign: sign(change) });
            }
        }
    }
    let turns = by_sign.iter().flat_map(|probes| spread(probes, PROBES).enumerate());
    let mut turns: Vec<(usize, &Probe)> = turns.collect();
    // The first few must come from all over the sample too.
    turns.order_by_key(|(turn, _)| turn.reverse_bits());
    turns.into_iter().map(|(_, &probe)| probe).collect()
}

/// Every window of these lengths at these shifts.
pub(crate) fn grid(
    lengths: Range<usize>,
    shifts: Range<isize>,
) -> impl Iterator<Item = Window> + Clone {
    shifts.flat_map(move |shift| lengths.clone().map(move |length| Window { length, shift }))
}

/// The windows that are tried on a view, leaking or not.
pub(crate) fn search_space(view: &View<'_>) -> impl Iterator<Item = Window> + Clone + use<> {
    let (longest, safe) = (view.longest(), view.reach());
    let (margin, budget) = if view.rows.are_consecutive() {
        (MARGIN, WINDOW_BUDGET)
    } else {
        (2, WINDOW_BUDGET / 100)
    };
    let lengths = |shifts: isize, budget: usize| longest.min((budget / shifts as usize).max(32));
    let short = lengths(safe + 2 * margin, budget / 20);
    let long = lengths(safe + 3, budget).max(short);
    let around_the_target = (2..longest.min(budget / 10)).flat_map(move |length| {
        let (half, whole) = (length as isize / 2, length as isize);
        let shifts = [-half, 1 - half, safe - half, 1 - whole, -whole];
        let is_new = move |&shift: &isize| shift < if length < short { -margin } else { -1 };
        shifts.into_iter().filter(is_new).map(move |shift| Window { length, shift })
    });
    grid(1..2, -(longest as isize)..longest as isize)
        .chain(grid(2..short, -margin..safe + margin))
        .chain(grid(short..long, -1..safe + 2))
        .chain(around_the_target)
}
