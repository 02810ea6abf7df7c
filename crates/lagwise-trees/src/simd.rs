//! Runs code with the widest instructions that the processor has.
//!
//! Calling a function compiled for an instruction set is `unsafe` until the processor is known to
//! have it, and that is all this module needs `unsafe` for. Rust never fuses or reorders float
//! operations, so every level computes the same bits.
#![allow(unsafe_code)]

#[cfg(target_arch = "x86_64")]
mod x86;

/// Calls `kernel`, compiled for the best level. Only code inlined into it gains, so mark the
/// closure, and what it calls, `#[inline(always)]`.
#[inline(always)]
pub(crate) fn vectorised<R>(kernel: impl FnOnce() -> R) -> R {
    #[cfg(target_arch = "x86_64")]
    return x86::vectorised(kernel);
    #[cfg(not(target_arch = "x86_64"))]
    kernel()
}

/// Hints that `items[index]` will soon be read.
#[inline(always)]
pub(crate) fn prefetch<T>(items: &[T], index: usize) {
    let _address = items.as_ptr().wrapping_add(index);
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 processor has SSE, and a prefetch of any address is harmless.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(_address.cast());
    }
}
