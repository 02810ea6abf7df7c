//! Runs code with the widest instructions that the processor has.
//!
//! `unsafe` is needed to call a function compiled for an instruction set, once the processor is
//! known to have it, and to load and store vectors. Rust never fuses or reorders float operations,
//! so every level computes the same bits.
#![allow(unsafe_code)]

#[cfg(target_arch = "x86_64")]
mod x86;

#[cfg(target_arch = "x86_64")]
pub(crate) use x86::Level;

/// The instruction set that every other processor is built for.
#[cfg(not(target_arch = "x86_64"))]
#[derive(Clone, Copy)]
pub(crate) struct Level;

#[cfg(not(target_arch = "x86_64"))]
impl Level {
    pub(crate) fn best() -> Self {
        Self
    }

    #[inline(always)]
    pub(crate) fn run<R>(self, kernel: impl FnOnce(Self) -> R) -> R {
        kernel(self)
    }

    pub(crate) fn vector_bytes(self) -> usize {
        16
    }

    #[inline(always)]
    pub(crate) fn bits(self, flags: &[bool; GROUP]) -> u64 {
        flags
            .as_chunks()
            .0
            .iter()
            .rev()
            .fold(0, |bits, flags| bits << 8 | u64::from(byte_of(flags)))
    }
}

/// Calls `kernel`, compiled for the best level. Only code inlined into it gains, so mark the
/// closure, and what it calls, `#[inline(always)]`.
#[inline(always)]
pub(crate) fn vectorised<R>(kernel: impl FnOnce() -> R) -> R {
    Level::best().run(
        #[inline(always)]
        |_| kernel(),
    )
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

/// The flags that [`Level::bits`] makes one word of.
pub(crate) const GROUP: usize = 64;

/// For each mask, the places of its set bits.
pub(crate) static PLACES: [[u32; 8]; 256] = {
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

#[inline(always)]
fn byte_of(flags: &[bool; 8]) -> u8 {
    // The product gathers each byte's low bit in the top byte.
    (u64::from_le_bytes(flags.map(u8::from)).wrapping_mul(0x0102_0408_1020_4080) >> 56) as u8
}

/// Passes `visit` `DEPTH` of `blank`, and then each of `items`, which it reads so many turns early.
///
/// Where an item decides the address of a store, later loads may have to wait until that address is
/// known. Reading early takes that wait out of the loop.
#[inline(always)]
pub(crate) fn pipelined<const DEPTH: usize, T: Copy>(
    items: impl Iterator<Item = T>,
    blank: T,
    mut visit: impl FnMut(T),
) {
    let mut queue = [blank; DEPTH];
    for item in items {
        let due = queue[0];
        for at in 1..DEPTH {
            queue[at - 1] = queue[at];
        }
        queue[DEPTH - 1] = item;
        visit(due);
    }
    // Opaque, so that `visit` is not copied once for each.
    for &item in std::hint::black_box(&{ queue }[..]) {
        visit(item);
    }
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
