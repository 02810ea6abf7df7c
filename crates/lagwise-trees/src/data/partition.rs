//! Divides a list of rows in two.

use super::gather_into;
use crate::simd;

/// Rows marked at a time. Marking apart from moving lets each run as a tight loop.
const MARKS: usize = 256;
/// So few rows are moved in one loop, since the end of each loop is mispredicted.
const FEW: usize = 16;

/// Moves the rows that go left to the front, and counts them.
#[inline(always)]
pub(crate) fn partition(
    rows: &mut [u32],
    spare: &mut [u32],
    goes_left: impl Fn(usize) -> bool,
) -> usize {
    let mut left = 0;
    if rows.len() <= FEW {
        for at in 0..rows.len() {
            let row = rows[at];
            rows.swap(left, at);
            left += usize::from(goes_left(row as usize));
        }
        return left;
    }
    let mut flags = [false; MARKS];
    for first in (0..rows.len()).step_by(MARKS) {
        let flags = &mut flags[..MARKS.min(rows.len() - first)];
        gather_into(&rows[first..][..flags.len()], flags, &goes_left);
        left = simd::distribute(flags, rows, first, left, spare);
    }
    let right = rows.len() - left;
    rows[left..].copy_from_slice(&spare[..right]);
    left
}
