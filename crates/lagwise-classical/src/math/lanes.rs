//! Eight numbers side by side, so that one pass of a recursion tries eight sets of parameters.
//!
//! No operation is fused or reordered, so the instruction set changes no bit of a result.
//! Kernels whose steps are independent stop at AVX2: given AVX-512, the compiler works across their
//! steps by gathers and scatters, which is slower.

use std::ops::{Add, Div, Mul, Sub};

pub(crate) const WIDTH: usize = 8;

/// What a recursion computes with: `f64` to forecast, [`Lanes`] to estimate.
pub(crate) trait Real:
    Copy + From<f64> + Add<Output = Self> + Sub<Output = Self> + Mul<Output = Self> + Div<Output = Self>
{
    /// Whether every lane is nearer to zero than `limit`.
    fn is_within(self, limit: f64) -> bool;
}

impl Real for f64 {
    fn is_within(self, limit: f64) -> bool {
        self.abs() < limit
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[repr(align(64))]
pub(crate) struct Lanes(pub(crate) [f64; WIDTH]);

impl Lanes {
    #[inline(always)]
    pub(crate) fn map(mut self, function: impl Fn(f64) -> f64) -> Self {
        for lane in 0..WIDTH {
            self.0[lane] = function(self.0[lane]);
        }
        self
    }

    /// The first lane with the least value. NaN counts as the greatest.
    pub(crate) fn least(self) -> usize {
        let beats = |lane: usize, best: usize| self.0[lane] < self.0[best] || self.0[best].is_nan();
        (1..WIDTH).fold(0, |best, lane| if beats(lane, best) { lane } else { best })
    }
}

impl Real for Lanes {
    fn is_within(self, limit: f64) -> bool {
        self.0.iter().all(|lane| lane.is_within(limit))
    }
}

impl From<f64> for Lanes {
    #[inline(always)]
    fn from(value: f64) -> Self {
        Self([value; WIDTH])
    }
}

macro_rules! lane_by_lane {
    ($($operator:ident $method:ident),*) => {$(
        impl $operator for Lanes {
            type Output = Self;

            #[inline(always)]
            fn $method(mut self, other: Self) -> Self {
                for lane in 0..WIDTH {
                    self.0[lane] = self.0[lane].$method(other.0[lane]);
                }
                self
            }
        }
    )*};
}
lane_by_lane!(Add add, Sub sub, Mul mul, Div div);

/// A geometric mean that takes one logarithm for many factors.
pub(crate) struct GeometricMean {
    product: Lanes,
    logarithm: Lanes,
    count: usize,
}

impl GeometricMean {
    /// This many factors between 1e-9 and 1e9 cannot leave the range of `f64`.
    const BATCH: usize = 32;

    pub(crate) fn new() -> Self {
        Self { product: 1.0.into(), logarithm: 0.0.into(), count: 0 }
    }

    #[inline(always)]
    pub(crate) fn include(&mut self, factor: Lanes) {
        self.product = self.product * factor;
        self.count += 1;
        if self.count.is_multiple_of(Self::BATCH) {
            self.logarithm = self.logarithm + logarithm(self.product);
            self.product = 1.0.into();
        }
    }

    #[inline(always)]
    pub(crate) fn value(self) -> Lanes {
        ((self.logarithm + logarithm(self.product)) / (self.count as f64).into()).map(f64::exp)
    }
}

/// NaN where the product has underflowed, which would otherwise pass for a perfect fit.
#[inline(never)]
fn logarithm(product: Lanes) -> Lanes {
    product.map(|lane| if lane.is_normal() { lane.ln() } else { f64::NAN })
}
