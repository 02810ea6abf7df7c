//! Which rows are in which leaf.

use std::ops::Range;

use crate::data::{Codes, partition};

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
    /// Puts in leaf 0 the rows below `rows` that `keep` accepts.
    #[inline(always)]
    pub(super) fn reset(&mut self, rows: usize, keep: impl Fn(usize) -> bool) {
        self.order.resize(rows, 0);
        let mut kept = 0;
        for row in 0..rows {
            self.order[kept] = row as u32;
            kept += usize::from(keep(row));
        }
        self.spare.resize(rows, 0);
        self.spans.clear();
        self.spans.push(0..kept);
    }

    pub(super) fn rows(&self, leaf: usize) -> &[u32] {
        self.spans.get(leaf).map_or(&[], |span| &self.order[span.clone()])
    }

    /// Moves the rows of `leaf` that go right to a new leaf. Row 0 is at `first` in `codes`.
    pub(super) fn split(&mut self, leaf: usize, codes: &Codes, first: usize, route: &Route) {
        let span = self.spans[leaf].clone();
        let (rows, spare) = (&mut self.order[span.clone()], &mut self.spare[..span.len()]);
        let left = match codes {
            Codes::Narrow(codes) => route.divide(rows, spare, &codes[first..]),
            Codes::Wide(codes) => route.divide(rows, spare, &codes[first..]),
        };
        self.spans[leaf].end = span.start + left;
        self.spans.push(span.start + left..span.end);
    }
}

impl Route {
    fn divide<T: Copy + Into<usize>>(
        &self,
        rows: &mut [u32],
        spare: &mut [u32],
        codes: &[T],
    ) -> usize {
        let bin = |row: u32| codes[row as usize].into();
        match *self {
            Self::UpTo { last, missing_left } => {
                let first = usize::from(!missing_left);
                partition(rows, spare, |row| {
                    bin(row).wrapping_sub(first) <= usize::from(last) - first
                })
            }
            Self::Among(ref bins) => {
                let beyond = bins.last().map_or(0, |&last| usize::from(last) + 1);
                let mut is_left = vec![false; beyond + 1];
                bins.iter().for_each(|&bin| is_left[usize::from(bin)] = true);
                partition(rows, spare, |row| is_left[bin(row).min(beyond)])
            }
        }
    }
}
