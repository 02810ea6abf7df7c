//! Runs code with the widest instructions that the processor has.
//!
//! `unsafe` is needed to call a function compiled for an instruction set, once the processor is
//! known to have it, and to load and store vectors. Rust never fuses or reorders float operations,
//! so every level computes the same bits.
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

/// Takes a row for each flag from `rows[first..]`. Flagged rows go to `rows[left..]`, and the others
/// to `spare[first - left..]`. Returns the new `left`.
pub(crate) fn distribute(
    flags: &[bool],
    rows: &mut [u32],
    first: usize,
    left: usize,
    spare: &mut [u32],
) -> usize {
    #[cfg(target_arch = "x86_64")]
    let (done, left) = x86::distribute(flags, rows, first, left, spare);
    #[cfg(not(target_arch = "x86_64"))]
    let done = 0;
    flags[done..].iter().zip(first + done..).fold(left, |left, (&flag, at)| {
        // Writing to both sides is cheaper than a branch that cannot be predicted.
        (rows[left], spare[at - left]) = (rows[at], rows[at]);
        left + usize::from(flag)
    })
}

/// The children of a node in a search tree.
pub(crate) const FAN: usize = 16;

/// Moves each value's node to the child that follows the thresholds below the value.
pub(crate) fn descend(layer: &[[f64; FAN]], values: &[f64], nodes: &mut [u32]) {
    #[cfg(target_arch = "x86_64")]
    if x86::descend(layer, values, nodes) {
        return;
    }
    for (node, &value) in nodes.iter_mut().zip(values) {
        let passed = layer[*node as usize].iter().filter(|&&threshold| threshold < value).count();
        *node = *node * FAN as u32 + passed as u32;
    }
}
