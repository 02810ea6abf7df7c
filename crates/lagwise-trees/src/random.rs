//! Random numbers that can be had by position, so that threads need not share a generator.

use lagwise_regress::hash::{STEP, mix};

/// A SplitMix64 stream.
#[derive(Clone, Copy)]
pub(crate) struct Random(u64);

impl Random {
    pub(crate) fn new(seed: u64) -> Self {
        Self(seed)
    }

    /// The number at `position` in the stream.
    #[inline(always)]
    pub(crate) fn at(self, position: u64) -> u64 {
        mix(self.0.wrapping_add(position.wrapping_mul(STEP)))
    }

    /// An unrelated stream for each `label`.
    pub(crate) fn fork(self, label: u64) -> Self {
        Self(self.at(label))
    }

    pub(crate) fn bits(&mut self) -> u64 {
        let bits = self.at(0);
        self.0 = self.0.wrapping_add(STEP);
        bits
    }

    /// Uniform on `0..limit`.
    pub(crate) fn below(&mut self, limit: usize) -> usize {
        ((u128::from(self.bits()) * limit as u128) >> 64) as usize
    }

    /// Moves a uniform sample of `count` items to the front, and returns it.
    pub(crate) fn choose<'a, T>(&mut self, items: &'a mut [T], count: usize) -> &'a mut [T] {
        for slot in 0..count {
            items.swap(slot, slot + self.below(items.len() - slot));
        }
        &mut items[..count]
    }
}

/// How many of `total` things a `fraction` stands for: at least one, if there is one.
pub(crate) fn share(fraction: f64, total: usize) -> usize {
    ((fraction * total as f64).round() as usize).max(1).min(total)
}
