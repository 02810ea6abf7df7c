//! The levels of x86-64.

use std::arch::x86_64::*;
use std::sync::LazyLock;

use super::FAN;

#[derive(Clone, Copy, PartialEq)]
enum Level {
    Plain,
    Avx2,
    Avx512,
}

/// The best level of this processor, or a lower one named by `LAGWISE_SIMD`.
static LEVEL: LazyLock<Level> = LazyLock::new(|| {
    macro_rules! has {
        ($($feature:tt),*) => { $(is_x86_feature_detected!($feature))&&* };
    }
    let limit = std::env::var("LAGWISE_SIMD").unwrap_or_default();
    if limit == "plain" || !has!("avx2", "bmi1", "bmi2", "popcnt") {
        Level::Plain
    } else if limit == "avx2" || !has!("avx512f", "avx512bw", "avx512dq", "avx512vl") {
        Level::Avx2
    } else {
        Level::Avx512
    }
});

#[inline(always)]
pub(super) fn vectorised<R>(kernel: impl FnOnce() -> R) -> R {
    #[target_feature(enable = "avx2,bmi1,bmi2,popcnt")]
    fn avx2<R>(kernel: impl FnOnce() -> R) -> R {
        kernel()
    }
    #[target_feature(enable = "avx512f,avx512bw,avx512dq,avx512vl,bmi1,bmi2,popcnt")]
    fn avx512<R>(kernel: impl FnOnce() -> R) -> R {
        kernel()
    }
    match *LEVEL {
        Level::Plain => kernel(),
        // SAFETY: `LEVEL` detected these features.
        Level::Avx2 => unsafe { avx2(kernel) },
        // SAFETY: as above.
        Level::Avx512 => unsafe { avx512(kernel) },
    }
}

/// For each mask, the places of its set bits.
static PLACES: [[u32; 8]; 256] = {
    let mut table = [[0; 8]; 256];
    let mut mask = 0_usize;
    while mask < 256 {
        let (mut rest, mut slot) = (mask, 0);
        while rest != 0 {
            table[mask][slot] = rest.trailing_zeros();
            (rest, slot) = (rest & (rest - 1), slot + 1);
        }
        mask += 1;
    }
    table
};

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
            // The product gathers each byte's low bit in the top byte.
            let mask = (u64::from_le_bytes(flags.map(u8::from)).wrapping_mul(0x0102_0408_1020_4080)
                >> 56) as u8;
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
    if *LEVEL == Level::Plain {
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
        Level::Plain => return false,
        // SAFETY: `LEVEL` detected these features.
        Level::Avx2 | Level::Avx512 => unsafe { avx2(layer, values, nodes) },
    }
    true
}
