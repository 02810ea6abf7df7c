//! Gradients as integers. Their sums are exact, so neither order nor threads can change them.

use std::ops::{Add, AddAssign, Sub};

use crate::math::{integer_to_float, round_to_bits};

/// A sum over rows. The first lane holds their count above their gradient; the second, which exists
/// only if hessians vary, holds their hessian.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Cell<const L: usize>(pub(super) [u64; L]);

impl<const L: usize> Cell<L> {
    pub(super) const ZERO: Self = Self([0; L]);
}

impl<const L: usize> AddAssign for Cell<L> {
    #[inline(always)]
    fn add_assign(&mut self, other: Self) {
        for lane in 0..L {
            self.0[lane] = self.0[lane].wrapping_add(other.0[lane]);
        }
    }
}

impl<const L: usize> Sub for Cell<L> {
    type Output = Self;

    #[inline(always)]
    fn sub(mut self, other: Self) -> Self {
        for lane in 0..L {
            self.0[lane] = self.0[lane].wrapping_sub(other.0[lane]);
        }
        self
    }
}

/// A [`Cell`] unpacked: whole numbers that a float holds exactly.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Sums {
    pub(super) gradient: f64,
    pub(super) hessian: f64,
    pub(super) count: f64,
}

impl Add for Sums {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self {
            gradient: self.gradient + other.gradient,
            hessian: self.hessian + other.hessian,
            count: self.count + other.count,
        }
    }
}

impl Sub for Sums {
    type Output = Self;

    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        Self {
            gradient: self.gradient - other.gradient,
            hessian: self.hessian - other.hessian,
            count: self.count - other.count,
        }
    }
}

/// Where a cell's count starts. The gradient gets every bit that the count does not need.
#[derive(Clone, Copy)]
pub(super) struct Packing {
    pub(super) count_shift: u32,
}

impl Packing {
    /// The bits that all hessians together may fill.
    pub(super) const HESSIAN_BITS: u32 = 50;

    pub(super) fn for_rows(rows: usize) -> Self {
        Self { count_shift: (rows as u64).leading_zeros().min(52) }
    }

    /// The bits that the sizes of all gradients together may fill, leaving one for the sign and
    /// one for rounding.
    pub(super) fn gradient_bits(self) -> u32 {
        self.count_shift - 2
    }

    /// One row, from its scaled derivatives.
    #[inline(always)]
    pub(super) fn pack<const L: usize>(self, gradient: f64, hessian: f64) -> Cell<L> {
        let mut lanes = [round_to_bits(hessian); L];
        lanes[0] = round_to_bits(gradient).wrapping_add(1 << self.count_shift);
        Cell(lanes)
    }

    /// The change in `cell` if the gradient of each of its rows rises by `shift`.
    #[inline(always)]
    pub(super) fn shifted<const L: usize>(self, cell: Cell<L>, shift: u64) -> Cell<L> {
        let count = cell.0[0].wrapping_add(1 << (self.count_shift - 1)) >> self.count_shift;
        let mut change = Cell::ZERO;
        change.0[0] = count.wrapping_mul(shift);
        change
    }

    #[inline(always)]
    pub(super) fn unpack<const L: usize>(self, Cell(lanes): Cell<L>) -> Sums {
        // The bias stops a negative gradient from borrowing from the count.
        let bias = 1 << (self.count_shift - 1);
        let biased = lanes[0].wrapping_add(bias);
        let count = integer_to_float(biased >> self.count_shift);
        let gradient = integer_to_float((biased & (2 * bias - 1)).wrapping_sub(bias));
        Sums {
            gradient,
            hessian: if L == 1 { count } else { integer_to_float(lanes[L - 1]) },
            count,
        }
    }
}
