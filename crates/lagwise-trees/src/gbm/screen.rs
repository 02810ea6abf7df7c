//! A cheap ceiling on the worth of cuts, so that only the likeliest are tried in full.
//!
//! Let a leaf's gradient be `G`, that of a cut's left side `g`, and the sides' hessians with the L2
//! penalty `a` and `b`, so that `S = a + b` is the same for all cuts. A cut's worth is at most
//!
//! ```text
//! G² / S + S × (g − a G / S)² / (a b)
//! ```
//!
//! with equality unless there is an L1 penalty or a constraint. The last quotient is the cut's *mark*.
//! It is computed in 32 bits, eight cuts at a time, and every rounding is allowed for: the screen
//! changes the time that a search takes, but never its result.

use super::block::{Line, WIDTH};
use super::cell::Cell;
use super::split::{Leaf, Rules};
use crate::{math, simd};

/// The lines that share one mark.
pub(super) const STRETCH: usize = 8;
/// Covers the relative error of a few operations on `f32`, each of which is within 2⁻²⁴.
const ROUNDING: f64 = 1.0 / (1 << 20) as f64;

pub(super) struct Screen {
    /// Where the count starts in a cell's upper half.
    count_shift: u32,
    /// The low bits of a hessian that are dropped.
    hessian_shift: u32,
    /// For each lane, the least count in a cell that makes a large enough side, and by how much it may be more.
    least: [u32; WIDTH],
    room: u32,
    /// For each lane, what makes `g` of a cell's gradient, and `a` of its hessian, rounded down.
    gradient_offsets: [f32; WIDTH],
    hessian_offsets: [f32; WIDTH],
    /// `G / S`, `S` rounded down, and the least `a b` of an allowed cut.
    mean: f32,
    total: f32,
    least_product: f32,
    /// `G² / S`, the mark of one unit of worth beyond it, and the most error in a mark's square root.
    base: f64,
    per_worth: f64,
    error: f64,
}

impl Screen {
    /// The most lines that are marked at once.
    pub(super) const LINES: usize = 256;

    /// For cumulative cells, from which each lane's `left_out` must be taken to give a left side.
    pub(super) fn new<const L: usize>(
        rules: &Rules<'_>,
        leaf: &Leaf,
        left_out: &[Cell<L>; WIDTH],
        lanes: [bool; WIDTH],
    ) -> Self {
        let count_shift = rules.packing.count_shift - 32;
        let hessian_shift = (math::exponent(leaf.sums.hessian) - 29).max(0);
        let per_gradient = math::power_of_two(-(count_shift as i32));
        let per_hessian = math::power_of_two(-hessian_shift);
        // A smaller penalty only raises the ceiling, and this one cannot overflow.
        let l2 = (rules.l2 * per_hessian).min(1e15);
        let (gradient, total) =
            (leaf.sums.gradient * per_gradient, leaf.sums.hessian * per_hessian + 2.0 * l2);
        let least_hessian =
            if L == 1 { rules.min_hessian.max(rules.min_count) } else { rules.min_hessian };
        let least_side = (least_hessian * per_hessian + l2).min(total / 2.0);
        let least_product = least_side * (total - least_side);
        let slack = total * ROUNDING / 2.0;

        let (mut least, mut gradient_offsets, mut hessian_offsets) =
            ([0; WIDTH], [0.0; WIDTH], [0.0; WIDTH]);
        let mut sizes = gradient.abs();
        for lane in 0..WIDTH {
            let out = rules.packing.unpack(left_out[lane]);
            least[lane] = if lanes[lane] { (out.count + rules.min_count) as u32 } else { 1 << 31 };
            gradient_offsets[lane] = (-out.gradient * per_gradient) as f32;
            hessian_offsets[lane] = (l2 - out.hessian * per_hessian - slack) as f32;
            sizes = sizes.max(gradient.abs() + out.gradient.abs() * per_gradient);
        }
        Self {
            count_shift,
            hessian_shift: hessian_shift as u32,
            least,
            room: (leaf.sums.count - 2.0 * rules.min_count) as u32,
            gradient_offsets,
            hessian_offsets,
            mean: (gradient / total) as f32,
            total: (total - 2.0 * slack) as f32,
            least_product: least_product as f32,
            base: gradient * gradient / total * per_hessian / (per_gradient * per_gradient),
            per_worth: per_gradient * per_gradient / per_hessian / total,
            error: (1.0 + 2.0 * ROUNDING * sizes) / least_product.sqrt(),
        }
    }

    /// A mark that every cut of this `worth` or more exceeds.
    pub(super) fn bar(&self, worth: f64) -> i32 {
        let root =
            ((worth - self.base).max(0.0) * self.per_worth).sqrt() * (1.0 - ROUNDING) - self.error;
        if root > 0.0 { ((root * root) as f32).to_bits() as i32 - 1 } else { -1 }
    }

    /// For each stretch of `lines`, the bits of its highest mark; negative if it allows no cut.
    pub(super) fn marks<const L: usize>(&self, lines: &[Line<L>]) -> [i32; Self::LINES / STRETCH] {
        simd::vectorised(
            #[inline(always)]
            || {
                let mut marks = [-1; Self::LINES / STRETCH];
                for (mark, lines) in marks.iter_mut().zip(lines.chunks(STRETCH)) {
                    *mark = self.highest(lines);
                }
                marks
            },
        )
    }

    #[inline(always)]
    fn highest<const L: usize>(&self, lines: &[Line<L>]) -> i32 {
        let shift = self.count_shift;
        let mut highest = [-1; WIDTH];
        for Line(cells) in lines {
            for lane in 0..WIDTH {
                let cell = cells[lane].0;
                let count = ((cell[0] >> 32) as u32).wrapping_add(1 << (shift - 1)) >> shift;
                let hessian =
                    if L == 1 { count as i32 } else { (cell[L - 1] >> self.hessian_shift) as i32 };
                let gradient = (cell[0] >> shift) as i32 as f32 + self.gradient_offsets[lane];
                let left = hessian as f32 + self.hessian_offsets[lane];
                let product = left * (self.total - left);
                let product =
                    if product > self.least_product { product } else { self.least_product };
                let excess = gradient - left * self.mean;
                let is_refused = count.wrapping_sub(self.least[lane]) > self.room;
                let mark = (excess * excess / product).to_bits() as i32 | -i32::from(is_refused);
                highest[lane] = highest[lane].max(mark);
            }
            // Each line is a vector; without this, LLVM gathers across lines instead.
            std::hint::black_box(());
        }
        highest.into_iter().fold(-1, i32::max)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::CategoryRules;
    use crate::gbm::cell::Packing;
    use crate::random::Random;

    /// Checks every cut of a random leaf, whose sizes and penalties range over many powers of two.
    fn check<const L: usize>(mut random: Random) -> usize {
        let packing = Packing::for_rows(2048 << random.below(18));
        let mut power = |most: u32| math::power_of_two(random.below(most as usize) as i32);
        let most = packing.gradient_bits() - 13;
        let (mean, spread, heaviest) = (power(most) - power(most), power(most), power(39));
        let (l1, l2, min_hessian) = ((power(2) - 1.0) * spread, power(70) - 1.0, power(4));
        let mut lines = [Line([Cell::<L>::ZERO; WIDTH]); 24];
        for _ in 0..2000 {
            let gradient = mean + spread * (random.below(1000) as f64 / 1000.0 - 0.5);
            let cell = packing.pack(gradient, heaviest / (1 << random.below(20)) as f64);
            for lane in 0..WIDTH {
                let bin = random.below(lines.len()).min(random.below(lines.len()));
                lines[bin..].iter_mut().for_each(|line| line.0[lane] += cell);
            }
        }
        let rules = Rules {
            packing,
            min_count: 5.0,
            min_hessian,
            min_gain: 0.0,
            l1,
            l2: if random.below(2) == 0 { 0.0 } else { l2 },
            row_hessian: 1.0,
            categories: &CategoryRules::default(),
            codings: &[],
            directions: &[],
        };
        let sums = packing.unpack(lines[23].0[0]);
        let leaf = Leaf { sums, value: 0.0, bounds: [f64::NEG_INFINITY, f64::INFINITY], depth: 0 };
        let mut tight = 0;
        for (lane, left_out) in [(0, lines[0].0), (5, [Cell::ZERO; WIDTH])] {
            let screen =
                Screen::new(&rules, &leaf, &left_out, std::array::from_fn(|at| at == lane));
            for line in lines {
                let worth =
                    rules.worth::<false>(&leaf, packing.unpack(line.0[lane] - left_out[lane]), 0.0);
                let mark = screen.marks(&[line])[0];
                assert!(worth <= 0.0 || mark > screen.bar(worth), "{sums:?}");
                tight += usize::from(worth > 0.0 && mark <= screen.bar(1.01 * worth));
            }
        }
        tight
    }

    #[test]
    fn no_cut_is_worth_more_than_its_mark_allows_and_many_are_worth_nearly_that() {
        let tight = (0..200).map(Random::new).map(|random| check::<1>(random) + check::<2>(random));
        assert!(tight.sum::<usize>() > 2000);
    }
}
