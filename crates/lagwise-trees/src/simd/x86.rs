//! The levels of x86-64.

use std::arch::x86_64::*;
use std::sync::LazyLock;

use super::{FAN, GROUP, PLACES, byte_of};

/// With the bytes in its vectors.
#[derive(Clone, Copy, PartialEq)]
enum Set {
    Plain = 16,
    Avx2 = 32,
    Avx512 = 64,
}

/// The best level of this processor, or a lower one named by `LAGWISE_SIMD`.
static LEVEL: LazyLock<Set> = LazyLock::new(|| {
    macro_rules! has {
        ($($feature:tt),*) => { $(is_x86_feature_detected!($feature))&&* };
    }
    let limit = std::env::var("LAGWISE_SIMD").unwrap_or_default();
    if limit == "plain" || !has!("avx2", "bmi1", "bmi2", "popcnt") {
        Set::Plain
    } else if limit == "avx2" || !has!("avx512f", "avx512bw", "avx512dq", "avx512vl") {
        Set::Avx2
    } else {
        Set::Avx512
    }
});

/// An instruction set that this processor is known to have.
#[derive(Clone, Copy)]
pub(crate) struct Level(Set);

impl Level {
    #[inline(always)]
    pub(crate) fn best() -> Self {
        Self(*LEVEL)
    }

    /// Calls `kernel`, compiled for this level, which is a constant within it.
    #[inline(always)]
    pub(crate) fn run<R>(self, kernel: impl FnOnce(Self) -> R) -> R {
        #[target_feature(enable = "avx2,bmi1,bmi2,popcnt")]
        fn avx2<R>(kernel: impl FnOnce(Level) -> R) -> R {
            kernel(Level(Set::Avx2))
        }
        #[target_feature(enable = "avx512f,avx512bw,avx512dq,avx512vl,bmi1,bmi2,popcnt")]
        fn avx512<R>(kernel: impl FnOnce(Level) -> R) -> R {
            kernel(Level(Set::Avx512))
        }
        match self.0 {
            Set::Plain => kernel(Self(Set::Plain)),
            // SAFETY: `LEVEL` detected these features.
            Set::Avx2 => unsafe { avx2(kernel) },
            // SAFETY: as above.
            Set::Avx512 => unsafe { avx512(kernel) },
        }
    }

    pub(crate) fn vector_bytes(self) -> usize {
        self.0 as usize
    }

    /// A bit for each flag, from the lowest up.
    #[inline(always)]
    pub(crate) fn bits(self, flags: &[bool; GROUP]) -> u64 {
        let (mut bits, step) = (0, self.vector_bytes());
        for first in (0..GROUP).step_by(step) {
            let flags = flags[first..][..step].as_ptr();
            // SAFETY: `LEVEL` detected the features, and each load is of `step` bytes.
            let part = unsafe {
                match self.0 {
                    Set::Plain => _mm_movemask_epi8(_mm_sub_epi8(
                        _mm_setzero_si128(),
                        _mm_loadu_si128(flags.cast()),
                    )) as u64,
                    Set::Avx2 => u64::from(_mm256_movemask_epi8(_mm256_sub_epi8(
                        _mm256_setzero_si256(),
                        _mm256_loadu_si256(flags.cast()),
                    )) as u32),
                    Set::Avx512 => _mm512_cmpneq_epi8_mask(
                        _mm512_loadu_si512(flags.cast()),
                        _mm512_setzero_si512(),
                    ),
                }
            };
            bits |= part << first;
        }
        bits
    }
}

/// Does [`super::distribute`] for whole groups of eight, and first returns how many rows that was.
pub(super) fn distribute(
    flags: &[bool],
    rows: &mut [u32],
    first: usize,
    left: usize,
    spare: &mut [u32],
) -> (usize, usize) {
    #[target_feature(enable = "avx2,popcnt")]
    fn avx2(
        groups: &[[bool; 8]],
        rows: &mut [u32],
        first: usize,
        mut left: usize,
        spare: &mut [u32],
    ) -> usize {
        assert!(left <= first && first + 8 * groups.len() <= rows.len().min(spare.len()));
        let (rows, spare) = (rows.as_mut_ptr(), spare.as_mut_ptr());
        for (index, flags) in groups.iter().enumerate() {
            let at = first + 8 * index;
            let mask = byte_of(flags);
            // SAFETY: `left` never passes `at`, so all three vectors end within what was asserted.
            unsafe {
                let group = _mm256_loadu_si256(rows.add(at).cast());
                for (mask, into) in [(mask, rows.add(left)), (!mask, spare.add(at - left))] {
                    let places = _mm256_loadu_si256(PLACES[usize::from(mask)].as_ptr().cast());
                    _mm256_storeu_si256(into.cast(), _mm256_permutevar8x32_epi32(group, places));
                }
            }
            left += mask.count_ones() as usize;
        }
        left
    }
    let groups = flags.as_chunks().0;
    if *LEVEL == Set::Plain {
        return (0, left);
    }
    // SAFETY: the other levels have these features.
    (8 * groups.len(), unsafe { avx2(groups, rows, first, left, spare) })
}

/// Does [`super::descend`], unless it returns `false`.
pub(super) fn descend(layer: &[[f64; FAN]], values: &[f64], nodes: &mut [u32]) -> bool {
    #[target_feature(enable = "avx2,popcnt")]
    fn avx2(layer: &[[f64; FAN]], values: &[f64], nodes: &mut [u32]) {
        for (node, &value) in nodes.iter_mut().zip(values) {
            let (quarters, value) =
                (layer[*node as usize].as_chunks::<4>().0, _mm256_set1_pd(value));
            let below = |quarter: usize| {
                let [first, second, third, fourth] = quarters[quarter];
                _mm256_castpd_si256(_mm256_cmp_pd::<_CMP_LT_OQ>(
                    _mm256_setr_pd(first, second, third, fourth),
                    value,
                ))
            };
            // Packing twice leaves two bytes, and so two bits of the mask, for each threshold.
            let packed = _mm256_packs_epi16(
                _mm256_packs_epi32(below(0), below(1)),
                _mm256_packs_epi32(below(2), below(3)),
            );
            *node = *node * FAN as u32 + _mm256_movemask_epi8(packed).count_ones() / 2;
        }
    }
    match *LEVEL {
        Set::Plain => return false,
        // SAFETY: `LEVEL` detected these features.
        Set::Avx2 | Set::Avx512 => unsafe { avx2(layer, values, nodes) },
    }
    true
}
