//! The best split of a leaf, from its histogram. Everything here is in the cells' integer units.

use super::block::{Block, Line, WIDTH};
use super::cell::{Cell, Packing, Sums};
use super::partition::Route;
use super::{CategoryRules, categories};
use crate::data::Coding;
use crate::simd;

/// A leaf of the growing tree.
#[derive(Clone, Copy)]
pub(super) struct Leaf {
    pub(super) sums: Sums,
    /// The Newton step.
    pub(super) value: f64,
    /// The least and most that monotone constraints let the value be.
    pub(super) bounds: [f64; 2],
    pub(super) depth: usize,
}

/// A way to split a leaf.
#[derive(Clone)]
pub(super) struct Candidate {
    pub(super) gain: f64,
    pub(super) column: usize,
    pub(super) route: Route,
    pub(super) left: Sums,
    /// The penalty under which it was judged.
    pub(super) l2: f64,
}

impl Candidate {
    /// The one that gains more; the lower column, if they tie.
    pub(super) fn better(one: Option<Self>, other: Option<Self>) -> Option<Self> {
        match (&one, &other) {
            (Some(a), Some(b)) if (a.gain, b.column) > (b.gain, a.column) => one,
            _ => other.or(one),
        }
    }
}

/// The limits and penalties of one tree.
#[derive(Clone, Copy)]
pub(super) struct Rules<'a> {
    pub(super) packing: Packing,
    pub(super) min_count: f64,
    pub(super) min_hessian: f64,
    pub(super) min_gain: f64,
    pub(super) l1: f64,
    pub(super) l2: f64,
    /// The hessian of a typical row.
    pub(super) row_hessian: f64,
    pub(super) categories: &'a CategoryRules,
    pub(super) codings: &'a [Coding],
    /// Each column's monotone direction, as 1, 0 or -1; empty if none has one.
    pub(super) directions: &'a [f64],
}

impl Rules<'_> {
    pub(super) fn direction(&self, column: usize) -> f64 {
        self.directions.get(column).copied().unwrap_or(0.0)
    }

    /// The best value for rows with these `sums`, and twice the fall in loss that it brings.
    #[inline(always)]
    pub(super) fn step(&self, sums: Sums, [least, most]: [f64; 2]) -> (f64, f64) {
        let limit = |value: f64, least: f64, most: f64| {
            let value = if value < least { least } else { value };
            if value > most { most } else { value }
        };
        let gradient = sums.gradient - limit(sums.gradient, -self.l1, self.l1);
        let hessian = sums.hessian + self.l2;
        let value = limit(-gradient / hessian, least, most);
        (value, -value * (2.0 * gradient + hessian * value))
    }

    /// Twice the fall in loss from giving `left` and the rest of `leaf` values of their own, or 0
    /// if that is not allowed. `PLAIN` promises that there is no L1 penalty and no constraint.
    #[inline(always)]
    pub(super) fn worth<const PLAIN: bool>(&self, leaf: &Leaf, left: Sums, direction: f64) -> f64 {
        let right = leaf.sums - left;
        let is_large =
            |side: Sums| (side.count >= self.min_count) & (side.hessian >= self.min_hessian);
        let mut allowed = is_large(left) & is_large(right);
        let worth = if PLAIN {
            let (left_hessian, right_hessian) = (left.hessian + self.l2, right.hessian + self.l2);
            (left.gradient * left.gradient * right_hessian
                + right.gradient * right.gradient * left_hessian)
                / (left_hessian * right_hessian)
        } else {
            let (left, right) = (self.step(left, leaf.bounds), self.step(right, leaf.bounds));
            allowed &= (right.0 - left.0) * direction >= 0.0;
            left.1 + right.1
        };
        if allowed { worth } else { 0.0 }
    }

    /// The best split of `leaf` on a column of `block`.
    pub(super) fn search<const L: usize>(
        &self,
        leaf: &Leaf,
        block: &Block,
        histogram: &[Line<L>],
    ) -> Option<Candidate> {
        let unsplit = self.step(leaf.sums, leaf.bounds).1;
        // A gain within the rounding error of its terms is no gain.
        let needed = unsplit + self.min_gain.max(unsplit.abs() * 1e-14);
        let sums = |lane, bin| self.packing.unpack(block.cell(histogram, lane, bin));
        let is_numeric =
            |lane: usize| matches!(self.codings[block.columns[lane]], Coding::Numbers(_));
        let lanes = 0..block.columns.len();

        let mut best: Option<Cut> = None;
        for missing_left in [false, true] {
            let mut lanes = lanes
                .clone()
                .filter(|&lane| is_numeric(lane) && (!missing_left || sums(lane, 0).count > 0.0))
                .peekable();
            if lanes.peek().is_none() {
                continue;
            }
            let (worths, lasts) = self.scan_block(leaf, block, histogram, missing_left);
            for lane in lanes {
                let cut =
                    Cut { worth: worths[lane], lane, last: lasts[lane] as usize, missing_left };
                let beats = |best: Cut| {
                    (cut.worth, block.columns[best.lane]) > (best.worth, block.columns[lane])
                };
                if cut.worth > needed.max(0.0) && best.is_none_or(beats) {
                    best = Some(cut);
                }
            }
        }
        let numeric = best.map(|cut| self.settle(leaf, block, histogram, cut));
        let sets = lanes.filter(|&lane| !is_numeric(lane)).map(|lane| {
            categories::search(self, leaf, block.columns[lane], |bin| sums(lane, bin))
                .filter(|set| set.gain > needed)
        });
        sets.fold(numeric, Candidate::better)
            .map(|best| Candidate { gain: best.gain - unsplit, ..best })
    }

    /// For each column, the worth of its best cut and the last bin left of it.
    fn scan_block<const L: usize>(
        &self,
        leaf: &Leaf,
        block: &Block,
        histogram: &[Line<L>],
        missing_left: bool,
    ) -> ([f64; WIDTH], [u64; WIDTH]) {
        let mut directions = [0.0; WIDTH];
        directions
            .iter_mut()
            .zip(&block.columns)
            .for_each(|(lane, &column)| *lane = self.direction(column));
        let lines = &histogram[..block.lines()];
        if block.is_wide() {
            let cells = lines.iter().flat_map(|line| &line.0).map(std::array::from_ref);
            let ([worth], [last]) =
                self.scan::<L, 1, false>(leaf, cells, missing_left, [directions[0]]);
            return ([worth; WIDTH], [last; WIDTH]);
        }
        let lines = lines.iter().map(|line| &line.0);
        simd::vectorised(
            #[inline(always)]
            || {
                if self.l1 == 0.0 && self.directions.is_empty() {
                    self.scan::<L, WIDTH, true>(leaf, lines, missing_left, directions)
                } else {
                    self.scan::<L, WIDTH, false>(leaf, lines, missing_left, directions)
                }
            },
        )
    }

    /// Tries every cut of `N` columns at once, one to a vector lane.
    #[inline(always)]
    fn scan<'a, const L: usize, const N: usize, const PLAIN: bool>(
        self,
        &leaf: &Leaf,
        mut bins: impl Iterator<Item = &'a [Cell<L>; N]>,
        missing_left: bool,
        directions: [f64; N],
    ) -> ([f64; N], [u64; N]) {
        let mut left = bins.next().copied().filter(|_| missing_left).unwrap_or([Cell::ZERO; N]);
        let (mut best, mut lasts) = ([0.0; N], [0; N]);
        for (cells, bin) in bins.zip(1..) {
            for lane in 0..N {
                left[lane] += cells[lane];
                let worth =
                    self.worth::<PLAIN>(&leaf, self.packing.unpack(left[lane]), directions[lane]);
                lasts[lane] = if worth > best[lane] { bin } else { lasts[lane] };
                best[lane] = if worth > best[lane] { worth } else { best[lane] };
            }
        }
        (best, lasts)
    }

    /// Completes `cut` with what the leaf's rows leave open: it goes in the middle of any empty
    /// bins, and if no value is missing, those to come will join the larger side.
    fn settle<const L: usize>(
        &self,
        leaf: &Leaf,
        block: &Block,
        histogram: &[Line<L>],
        cut: Cut,
    ) -> Candidate {
        let column = block.columns[cut.lane];
        let cell = |bin| block.cell(histogram, cut.lane, bin);
        let mut left = Cell::ZERO;
        (usize::from(!cut.missing_left)..=cut.last).for_each(|bin| left += cell(bin));
        let left = self.packing.unpack(left);
        let bins = self.codings[column].bins();
        let next_filled = (cut.last + 1..bins).find(|&bin| cell(bin) != Cell::ZERO);
        let last = next_filled.map_or(bins - 1, |next| (cut.last + next - 1) / 2) as u16;
        let missing_left = if cell(0) == Cell::ZERO {
            2.0 * left.count >= leaf.sums.count
        } else {
            cut.missing_left
        };
        Candidate {
            gain: cut.worth,
            column,
            route: Route::UpTo { last, missing_left },
            left,
            l2: self.l2,
        }
    }
}

/// A numeric split, before it is known to be the best of its block.
#[derive(Clone, Copy)]
struct Cut {
    worth: f64,
    lane: usize,
    last: usize,
    missing_left: bool,
}
