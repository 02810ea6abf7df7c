//! Sets of rows as bits, and the way from those to lists.

use crate::simd::{self, GROUP, PLACES};

/// The places after the end of a list that [`list`] may write on.
pub(super) const SLACK: usize = GROUP + 8;

/// Some of the rows from `index * GROUP` on, with a bit each.
#[derive(Clone, Copy, Default)]
pub(super) struct Group {
    pub(super) index: usize,
    pub(super) members: u64,
}

/// The places of the set bits in a list of words, rising.
pub(super) struct Ones<'a> {
    words: &'a [u64],
    /// The words that have been taken, and what is left of the last.
    taken: usize,
    waiting: u64,
}

impl<'a> Ones<'a> {
    pub(super) fn new(words: &'a [u64]) -> Self {
        Self { words, taken: 0, waiting: 0 }
    }
}

impl Iterator for Ones<'_> {
    type Item = usize;

    #[inline(always)]
    fn next(&mut self) -> Option<usize> {
        while self.waiting == 0 {
            self.waiting = *self.words.get(self.taken)?;
            self.taken += 1;
        }
        let place = 64 * (self.taken - 1) + self.waiting.trailing_zeros() as usize;
        self.waiting &= self.waiting - 1;
        Some(place)
    }
}

/// Lists the rows of `groups` at the start of `rows`, and counts them. `typical` is about how many
/// a group has: writing a fixed number for each, wanted or not, leaves no branch to mispredict.
pub(super) fn list(groups: impl Iterator<Item = Group>, typical: usize, rows: &mut [u32]) -> usize {
    simd::vectorised(
        #[inline(always)]
        move || match typical {
            ..3 => list_by::<4>(groups, rows),
            3..6 => list_by::<8>(groups, rows),
            _ => list_by::<0>(groups, rows),
        },
    )
}

/// A group of up to `FEW` rows is listed bit by bit, and any other byte by byte.
#[inline(always)]
fn list_by<const FEW: usize>(groups: impl Iterator<Item = Group>, rows: &mut [u32]) -> usize {
    let mut listed = 0;
    simd::pipelined::<2, _>(
        groups,
        Group::default(),
        #[inline(always)]
        |Group { index, mut members }| {
            let rows: &mut [u32; SLACK] = rows[listed..].first_chunk_mut().expect("has slack");
            let (first, count) = ((index * GROUP) as u32, members.count_ones() as usize);
            listed += count;
            if FEW > 0 && count <= FEW {
                for row in &mut rows[..FEW] {
                    *row = first + members.trailing_zeros();
                    members &= members.wrapping_sub(1);
                }
                return;
            }
            let ends = running_counts(members);
            for byte in 0..8 {
                let start = (ends << 8 >> (8 * byte)) as usize % GROUP;
                let mut places = PLACES[usize::from((members >> (8 * byte)) as u8)];
                for place in &mut places {
                    *place += first + 8 * byte;
                }
                rows[start..start + 8].copy_from_slice(&places);
            }
        },
    );
    listed
}

/// In each byte, the number of set bits in it and in the lower bytes.
#[inline(always)]
fn running_counts(bits: u64) -> u64 {
    const BYTES: u64 = u64::MAX / 0xff;
    let pairs = bits - (bits >> 1 & (0x55 * BYTES));
    let nibbles = (pairs & (0x33 * BYTES)) + (pairs >> 2 & (0x33 * BYTES));
    ((nibbles + (nibbles >> 4)) & (0x0f * BYTES)).wrapping_mul(BYTES)
}

#[cfg(test)]
mod tests {
    use super::{Group, Ones, SLACK, list};
    use crate::random::Random;

    #[test]
    fn every_way_of_listing_gives_the_set_bits() {
        let mut random = Random::new(1);
        let word = |at: usize| (0..at % 8).fold(u64::MAX, |word, _| word & random.bits());
        let words: Vec<u64> = (0..200).map(word).collect();
        let is_set = |row: &usize| words[row / 64] >> (row % 64) & 1 == 1;
        let expected: Vec<usize> = (0..64 * words.len()).filter(is_set).collect();
        assert_eq!(Ones::new(&words).collect::<Vec<_>>(), expected);
        for typical in [0, 4, 64] {
            let groups = words.iter().enumerate().map(|(index, &members)| Group { index, members });
            let mut rows = vec![0; expected.len() + SLACK];
            let count = list(groups, typical, &mut rows);
            assert!(rows[..count].iter().map(|&row| row as usize).eq(expected.iter().copied()));
        }
    }
}
