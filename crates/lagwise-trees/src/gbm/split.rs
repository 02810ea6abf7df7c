//! The best split of a leaf, from its histogram. Everything here is in the cells' integer units.

use std::array::from_fn;

use super::block::{Block, Line, WIDTH};
use super::cell::{Cell, Packing, Sums};
use super::partition::Route;
use super::scan::{Cut, Scan};
use super::{CategoryRules, categories};
use crate::data::Coding;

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
        let has_missing = |lane| block.up_to(histogram, lane, 0) != Cell::ZERO;
        let is_numeric = |lane: usize| {
            block
                .columns
                .get(lane)
                .is_some_and(|&column| matches!(self.codings[column], Coding::Numbers(_)))
        };

        let numeric: [bool; WIDTH] = from_fn(is_numeric);
        let cuts = [false, true].into_iter().filter_map(|missing_left| {
            let lanes = from_fn(|lane| numeric[lane] && (!missing_left || has_missing(lane)));
            Scan { rules: *self, leaf: *leaf, needed: needed.max(0.0), lanes, missing_left }
                .best_cut(block, histogram)
        });
        let cut =
            cuts.max_by_key(|cut| cut.merit).map(|cut| self.settle(leaf, block, histogram, cut));
        let sets = (0..block.columns.len()).filter(|&lane| !numeric[lane]).map(|lane| {
            categories::search(self, leaf, block.columns[lane], |bin| sums(lane, bin))
                .filter(|set| set.gain > needed)
        });
        sets.fold(cut, Candidate::better)
            .map(|best| Candidate { gain: best.gain - unsplit, ..best })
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
        let left = cut.left;
        let bins = self.codings[column].bins();
        let next_filled = (cut.last + 1..bins).find(|&bin| cell(bin) != Cell::ZERO);
        let last = next_filled.map_or(bins - 1, |next| (cut.last + next - 1) / 2) as u16;
        let missing_left = if cell(0) == Cell::ZERO {
            2.0 * left.count >= leaf.sums.count
        } else {
            cut.missing_left
        };
        let gain = self.worth::<false>(leaf, left, 0.0);
        Candidate { gain, column, route: Route::UpTo { last, missing_left }, left, l2: self.l2 }
    }
}
