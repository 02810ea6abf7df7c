//! Tries every cut of a block's numeric columns, in loops flat enough for any compiler to vectorise.

use std::array::from_fn;

use super::block::{Block, Line, WIDTH};
use super::cell::{Cell, Sums};
use super::split::{Leaf, Rules};
use crate::simd;

/// The lines summed, and then judged, at a time.
const STRETCH: usize = 64;
/// The low bits of a gain give way to its place, so that one integer maximum finds both.
const PLACE: i64 = 0xffff;

#[repr(align(64))]
struct RunningSums<const L: usize>([[Cell<L>; WIDTH]; STRETCH]);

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
        let is_plain = self.rules.l1 == 0.0 && self.rules.directions.is_empty();
        let direction =
            |lane: usize| self.rules.direction(block.columns[lane % block.columns.len()]);
        let directions =
            if is_plain { Vec::new() } else { from_fn::<_, WIDTH, _>(direction).repeat(STRETCH) };

        let mut total = histogram[0]
            .0
            .map(|missing| if self.missing_left { Cell::ZERO } else { Cell::ZERO - missing });
        let mut running = RunningSums([[Cell::ZERO; WIDTH]; STRETCH]);
        let mut best: Option<Cut> = None;
        for (index, lines) in histogram[..block.lines()].chunks(STRETCH).enumerate() {
            let running = &mut running.0[..lines.len()];
            if block.is_wide() {
                for (sum, &cell) in
                    running.as_flattened_mut().iter_mut().zip(lines.iter().flat_map(|line| &line.0))
                {
                    total[0] += cell;
                    *sum = total[0];
                }
            } else {
                self.add_up(lines, &mut total, running);
            }
            let lefts = running.as_flattened_mut();
            let columns = if block.is_wide() { 1 } else { WIDTH };
            if index == 0 {
                // Missing values alone on the left mirror a cut that is tried anyway.
                lefts[..columns].fill(Cell::ZERO);
            }
            // A small leaf's rows often lie in a narrow range of bins, with no cut to try outside it.
            let count = |cell: &Cell<L>| self.rules.packing.unpack(*cell).count;
            let (least, most) = (self.rules.min_count, self.leaf.sums.count - self.rules.min_count);
            let mut ends = lefts.iter().zip(&lefts[lefts.len() - columns..]);
            if !ends.any(|(first, last)| count(first) <= most && count(last) >= least) {
                continue;
            }
            let key = simd::vectorised(
                #[inline(always)]
                || match is_plain {
                    true => self.best_key::<L, true>(lefts.iter().map(|left| (left, &0.0))),
                    false => self.best_key::<L, false>(lefts.iter().zip(&directions)),
                },
            );
            let (merit, place) = (key & !PLACE, (!key & PLACE) as usize);
            if merit > best.map_or(0, |best| best.merit) {
                let (cell, left) =
                    (index * STRETCH * WIDTH + place, self.rules.packing.unpack(lefts[place]));
                best = Some(Cut {
                    merit,
                    lane: cell % columns,
                    last: cell / columns,
                    missing_left: self.missing_left,
                    left,
                });
            }
        }
        best
    }

    /// Writes the running `total` after each line; zero in the lanes that take no part.
    fn add_up<const L: usize>(
        &self,
        lines: &[Line<L>],
        total: &mut [Cell<L>; WIDTH],
        running: &mut [[Cell<L>; WIDTH]],
    ) {
        let masks = self.lanes.map(|takes_part| [u64::from(takes_part).wrapping_neg(); L]);
        simd::vectorised(
            #[inline(always)]
            || {
                let (mut sums, masks) = (*total, masks);
                for (&Line(cells), running) in lines.iter().zip(running) {
                    (0..WIDTH).for_each(|lane| sums[lane] += cells[lane]);
                    *running = from_fn(|lane| {
                        Cell(from_fn(|part| sums[lane].0[part] & masks[lane][part]))
                    });
                }
                *total = sums;
            },
        );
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
