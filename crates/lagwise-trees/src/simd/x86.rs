//! The levels of x86-64.

use std::sync::LazyLock;

#[derive(Clone, Copy)]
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
