//! Which rows are in which leaf.

use std::ops::Range;

use crate::data::{Codes, MARKS, gather_into, partition};
use crate::simd;

/// Which bins go left.
#[derive(Debug, Clone)]
pub(super) enum Route {
    /// Those from 1 to `last`, and perhaps the missing values' bin 0.
    UpTo { last: u16, missing_left: bool },
    /// These, rising.
    Among(Box<[u16]>),
}

/// Row numbers, grouped by leaf and rising within each.
#[derive(Default)]
pub(super) struct Partition {
    order: Vec<u32>,
    spans: Vec<Range<usize>>,
    spare: Vec<u32>,
}

impl Partition {
    /// Puts `rows`, and no others, in leaf 0.
    #[inline(always)]
    pub(super) fn reset(&mut self, rows: impl Iterator<Item = u32>) {
        self.order.clear();
        self.order.extend(rows);
        if self.spare.len() < self.order.len() {
            self.spare = vec![0; self.order.len()];
        }
        self.spans.clear();
        self.spans.push(0..self.order.len());
    }

    /// Keeps in leaf 0, the only one, the rows that `keep` accepts, and returns the others.
    #[inline(always)]
    pub(super) fn retain(&mut self, keep: impl Fn(u32) -> bool) -> &[u32] {
        let kept = partition(
            &mut self.order,
            &mut self.spare,
            #[inline(always)]
            |rows, flags| flags.iter_mut().zip(rows).for_each(|(flag, &row)| *flag = keep(row)),
        );
        self.spans[0].end = kept;
        &self.order[kept..]
    }

    pub(super) fn rows(&self, leaf: usize) -> &[u32] {
        self.spans.get(leaf).map_or(&[], |span| &self.order[span.clone()])
    }

    /// Moves the rows of `leaf` that go right to a new leaf. Row 0 is at `first` in `codes`.
    pub(super) fn split(&mut self, leaf: usize, codes: &Codes, first: usize, route: &Route) {
        let span = self.spans[leaf].clone();
        let rows = &mut self.order[span.clone()];
        let left = match codes {
            Codes::Narrow(codes) => route.divide(rows, &mut self.spare, &codes[first..]),
            Codes::Wide(codes) => route.divide(rows, &mut self.spare, &codes[first..]),
        };
        self.spans[leaf].end = span.start + left;
        self.spans.push(span.start + left..span.end);
    }
}

impl Route {
    fn divide<T: Copy + Default + Into<u16>>(
        &self,
        rows: &mut [u32],
        spare: &mut [u32],
        codes: &[T],
    ) -> usize {
        match *self {
            Self::UpTo { last, missing_left } => {
                let (first, mut gathered) = (u16::from(!missing_left), [T::default(); MARKS]);
                partition(rows, spare, |rows, flags| {
                    let mut bins = &codes[rows[0] as usize..=rows[rows.len() - 1] as usize];
                    if bins.len() > rows.len() {
                        gather_into(rows, &mut gathered, |row| codes[row]);
                        bins = &gathered;
                    }
                    let pairs = flags.iter_mut().zip(bins);
                    simd::vectorised(
                        #[inline(always)]
                        move || {
                            pairs.for_each(|(flag, &bin)| {
                                *flag = bin.into().wrapping_sub(first) <= last - first
                            })
                        },
                    );
                })
            }
            Self::Among(ref bins) => {
                let beyond =
                    bins.last().map_or(0, |&last| usize::from(last) + 1).max(u8::MAX.into());
                let is_left = &mut vec![false; beyond + 1][..=beyond];
                bins.iter().for_each(|&bin| is_left[usize::from(bin)] = true);
                let look_up = |row: usize| is_left[usize::from(codes[row].into()).min(beyond)];
                partition(rows, spare, |rows, flags| gather_into(rows, flags, look_up))
            }
        }
    }
}
