//! Finds the best cut of a block's numeric columns. A [`Screen`] leaves few of them to be tried.

use std::array::from_fn;

use super::block::{Block, Line, WIDTH};
use super::cell::{Cell, Sums};
use super::screen::{STRETCH, Screen};
use super::split::{Leaf, Rules};
use crate::simd;

/// The low bits of a gain give way to its place, so that one integer maximum finds both.
const PLACE: i64 = 0xffff;

/// A numeric split, before it is known to be the best of its block.
#[derive(Clone, Copy)]
pub(super) struct Cut {
    /// Rises with the gain.
    pub(super) merit: i64,
    pub(super) lane: usize,
    /// The last bin on the left.
    pub(super) last: usize,
    pub(super) missing_left: bool,
    pub(super) left: Sums,
}

impl Cut {
    /// How far its worth exceeds what was needed, rounded down.
    fn gain(self) -> f64 {
        f64::from_bits(self.merit as u64)
    }
}

#[derive(Clone, Copy)]
pub(super) struct Scan<'a> {
    pub(super) rules: Rules<'a>,
    pub(super) leaf: Leaf,
    /// The worth that a cut must exceed.
    pub(super) needed: f64,
    /// The block's columns that take part.
    pub(super) lanes: [bool; WIDTH],
    pub(super) missing_left: bool,
}

impl Scan<'_> {
    pub(super) fn best_cut<const L: usize>(
        self,
        block: &Block,
        histogram: &[Line<L>],
    ) -> Option<Cut> {
        if !self.lanes.contains(&true) {
            return None;
        }
        let histogram = &histogram[..block.lines()];
        let missing =
            |lane| if self.missing_left { Cell::ZERO } else { block.up_to(histogram, lane, 0) };
        let left_out: [Cell<L>; WIDTH] = from_fn(missing);
        let lanes = if block.is_wide() { [true; WIDTH] } else { self.lanes };
        let screen = Screen::new(&self.rules, &self.leaf, &left_out, lanes);

        let mut best: Option<Cut> = None;
        // A narrow block has one page, and a wide one may have many.
        for (page, lines) in histogram.chunks(Screen::LINES).enumerate() {
            let marks = screen.marks(lines);
            let marks = &marks[..lines.len().div_ceil(STRETCH)];
            let likeliest = (0..marks.len()).max_by_key(|&at| marks[at]).unwrap_or(0);
            let mut bar = screen.bar(self.needed + best.map_or(0.0, |best| best.gain()));
            let others = (0..marks.len()).filter(|&at| at != likeliest);
            for at in [likeliest].into_iter().chain(others) {
                if marks[at] > bar {
                    let first = page * Screen::LINES + at * STRETCH;
                    let cut = self.best_in_stretch(block, histogram, first, &left_out, lanes);
                    let rank = |cut: &Cut| (cut.merit, std::cmp::Reverse(cut.last));
                    if cut.merit > 0 && best.is_none_or(|best| rank(&cut) > rank(&best)) {
                        (best, bar) = (Some(cut), screen.bar(self.needed + cut.gain()));
                    }
                }
            }
        }
        best
    }

    /// Tries each cut in the stretch of lines from `first`, with the cells in `left_out` on the right.
    fn best_in_stretch<const L: usize>(
        &self,
        block: &Block,
        histogram: &[Line<L>],
        first: usize,
        left_out: &[Cell<L>; WIDTH],
        lanes: [bool; WIDTH],
    ) -> Cut {
        let columns = if block.is_wide() { 1 } else { WIDTH };
        let (key, left) = simd::vectorised(
            #[inline(always)]
            || {
                let mut lefts = [[Cell::ZERO; WIDTH]; STRETCH];
                for (lefts, Line(sums)) in lefts.iter_mut().zip(&histogram[first..]) {
                    (0..WIDTH).for_each(|lane| lefts[lane] = sums[lane] - left_out[lane]);
                }
                for lane in (0..WIDTH).filter(|&lane| !lanes[lane]) {
                    lefts.iter_mut().for_each(|lefts| lefts[lane] = Cell::ZERO);
                }
                let lefts = lefts.as_flattened_mut();
                if first == 0 {
                    // Missing values alone on the left mirror a cut that is tried anyway.
                    lefts[..columns].fill(Cell::ZERO);
                }
                let key = if self.rules.l1 == 0.0 && self.rules.directions.is_empty() {
                    self.best_key::<L, true>(lefts.iter().map(|left| (left, &0.0)))
                } else {
                    let column = |lane: usize| block.columns[lane % block.columns.len()];
                    let directions =
                        [from_fn::<_, WIDTH, _>(|lane| self.rules.direction(column(lane)));
                            STRETCH];
                    self.best_key::<L, false>(lefts.iter().zip(directions.as_flattened()))
                };
                (key, lefts[(!key & PLACE) as usize % lefts.len()])
            },
        );
        let cell = first * WIDTH + (!key & PLACE) as usize;
        Cut {
            merit: key & !PLACE,
            lane: cell % columns,
            last: cell / columns,
            missing_left: self.missing_left,
            left: self.rules.packing.unpack(left),
        }
    }

    /// The greatest gain of these left sides, as an integer whose low bits are its inverted place.
    #[inline(always)]
    fn best_key<'a, const L: usize, const PLAIN: bool>(
        mut self,
        lefts: impl Iterator<Item = (&'a Cell<L>, &'a f64)>,
    ) -> i64 {
        if L == 1 {
            // Hessians are counts, and saying so lets the compiler test them once.
            let least = self.rules.min_count.max(self.rules.min_hessian);
            (self.rules.min_count, self.rules.min_hessian) = (least, least);
            self.leaf.sums.hessian = self.leaf.sums.count;
        }
        let mut best = 0;
        for (place, (&left, &direction)) in lefts.enumerate() {
            let gain =
                self.rules.worth::<PLAIN>(&self.leaf, self.rules.packing.unpack(left), direction)
                    - self.needed;
            best = best.max((gain.to_bits() as i64 | PLACE) ^ place as i64);
        }
        best
    }
}
