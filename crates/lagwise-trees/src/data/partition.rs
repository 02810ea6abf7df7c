//! Divides a list of rows in two.

use crate::simd;

/// Rows marked at a time. Marking apart from moving lets each run as a tight loop.
pub(crate) const MARKS: usize = 512;

/// Moves the rows that go left to the front, keeping each side's order, and counts them. `mark` is
/// given some rows, and sets the flag of each that goes left.
#[inline(always)]
pub(crate) fn partition(
    rows: &mut [u32],
    spare: &mut [u32],
    mut mark: impl FnMut(&[u32], &mut [bool]),
) -> usize {
    let mut flags = [false; MARKS];
    let mut left = 0;
    for first in (0..rows.len()).step_by(MARKS) {
        let flags = &mut flags[..MARKS.min(rows.len() - first)];
        mark(&rows[first..][..flags.len()], flags);
        left = simd::distribute(flags, rows, first, left, spare);
    }
    let right = rows.len() - left;
    rows[left..].copy_from_slice(&spare[..right]);
    left
}
