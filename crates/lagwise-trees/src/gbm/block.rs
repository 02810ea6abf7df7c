//! Columns whose histograms are built and searched together.

use std::ops::Range;

use super::cell::Cell;
use crate::data::{Binned, Codes};
use crate::simd;

/// The most columns in a block.
pub(super) const WIDTH: usize = 8;
/// How many rows ahead a row's bins are fetched.
pub(super) const LOOKAHEAD: usize = 80;

/// One row's bins in a block. A wide column's bin is the first two bytes.
pub(super) type Word = [u8; WIDTH];

/// One bin of each column of a block, or eight bins of a wide column.
#[derive(Clone, Copy)]
#[repr(align(64))]
pub(super) struct Line<const L: usize>(pub(super) [Cell<L>; WIDTH]);

/// Where the cells of some rows are.
#[derive(Clone, Copy)]
pub(super) enum Cells<'a, const L: usize> {
    OfAllRows(&'a [Cell<L>]),
    /// One for each of the rows.
    InOrder(&'a [Cell<L>]),
}

impl<const L: usize> Cells<'_, L> {
    /// Passes `visit` the word and the cell of each of `rows`.
    #[inline(always)]
    fn for_each(self, words: &[Word], rows: &[u32], mut visit: impl FnMut(&Word, Cell<L>)) {
        let later = &rows[LOOKAHEAD.min(rows.len())..];
        let last = later.len()..rows.len();
        match self {
            Self::OfAllRows(cells) => {
                let cells = &cells[..words.len()];
                for (&row, &later) in rows.iter().zip(later) {
                    simd::prefetch(words, later as usize);
                    simd::prefetch(cells, later as usize);
                    visit(&words[row as usize], cells[row as usize]);
                }
                rows[last].iter().for_each(|&row| visit(&words[row as usize], cells[row as usize]));
            }
            Self::InOrder(cells) => {
                for ((&row, &cell), &later) in rows.iter().zip(cells).zip(later) {
                    simd::prefetch(words, later as usize);
                    visit(&words[row as usize], cell);
                }
                last.for_each(|at| visit(&words[rows[at] as usize], cells[at]));
            }
        }
    }
}

/// Up to eight columns of byte-sized bins, or one wide column.
pub(super) struct Block {
    pub(super) columns: Vec<usize>,
    /// The most bins of any of them.
    pub(super) bins: usize,
}

impl Block {
    /// Groups columns with similar numbers of bins, so that no block scans many empty lines.
    pub(super) fn plan(data: &Binned, columns: &[usize]) -> Vec<Self> {
        let bins = |column: usize| data.codings[column].bins();
        let mut columns = columns.to_vec();
        columns.sort_unstable_by_key(|&column| (std::cmp::Reverse(bins(column)), column));
        let (wide, narrow) =
            columns.split_at(columns.partition_point(|&column| bins(column) > 256));
        let groups = wide.chunks(1).chain(narrow.chunks(WIDTH));
        groups.map(|group| Self { columns: group.to_vec(), bins: bins(group[0]) }).collect()
    }

    pub(super) fn is_wide(&self) -> bool {
        self.bins > 256
    }

    /// The lines of a histogram that are in use.
    pub(super) fn lines(&self) -> usize {
        if self.is_wide() { self.bins.div_ceil(WIDTH) } else { self.bins }
    }

    /// Makes `histogram` empty, with room for any byte as a bin.
    pub(super) fn clear<const L: usize>(&self, histogram: &mut Vec<Line<L>>) {
        let zero = Line([Cell::ZERO; WIDTH]);
        histogram.resize(self.lines().max(256), zero);
        histogram[..self.lines()].fill(zero);
    }

    /// The cell of one bin of the column in `lane`.
    pub(super) fn cell<const L: usize>(
        &self,
        histogram: &[Line<L>],
        lane: usize,
        bin: usize,
    ) -> Cell<L> {
        if self.is_wide() { histogram[bin / WIDTH].0[bin % WIDTH] } else { histogram[bin].0[lane] }
    }

    /// Stores the bins of `span` by row, so that one load serves every column.
    pub(super) fn pack(&self, data: &Binned, span: Range<usize>, words: &mut Vec<Word>) {
        words.resize(span.len(), [0; WIDTH]);
        let mut lanes: [&[u8]; WIDTH] = [&[]; WIDTH];
        for (lane, &column) in lanes.iter_mut().zip(self.columns.iter().cycle()) {
            match &data.columns[column] {
                Codes::Narrow(codes) => *lane = &codes[span.clone()],
                Codes::Wide(codes) => {
                    return words
                        .iter_mut()
                        .zip(&codes[span])
                        .for_each(|(word, &bin)| *word = u64::from(bin).to_le_bytes());
                }
            }
        }
        simd::vectorised(
            #[inline(always)]
            || {
                let lanes = lanes.map(|lane| &lane[..words.len()]);
                for (row, word) in words.iter_mut().enumerate() {
                    *word = std::array::from_fn(|lane| lanes[lane][row]);
                }
            },
        );
    }

    /// Adds `cells`, which belong to `rows`, to the bins in those rows' `words`.
    pub(super) fn accumulate<const L: usize>(
        &self,
        words: &[Word],
        rows: &[u32],
        cells: Cells<'_, L>,
        histogram: &mut [Line<L>],
    ) {
        if self.is_wide() {
            return cells.for_each(words, rows, |word, cell| {
                let bin = usize::from(u16::from_le_bytes([word[0], word[1]]));
                histogram[bin / WIDTH].0[bin % WIDTH] += cell;
            });
        }
        let histogram = histogram.first_chunk_mut().expect("cleared before use");
        match self.columns.len() {
            1 => accumulate::<L, 1>(words, rows, cells, histogram),
            2 => accumulate::<L, 2>(words, rows, cells, histogram),
            3 => accumulate::<L, 3>(words, rows, cells, histogram),
            4 => accumulate::<L, 4>(words, rows, cells, histogram),
            5 => accumulate::<L, 5>(words, rows, cells, histogram),
            6 => accumulate::<L, 6>(words, rows, cells, histogram),
            7 => accumulate::<L, 7>(words, rows, cells, histogram),
            _ => accumulate::<L, WIDTH>(words, rows, cells, histogram),
        }
    }
}

#[inline(never)]
fn accumulate<const L: usize, const COLUMNS: usize>(
    words: &[Word],
    rows: &[u32],
    cells: Cells<'_, L>,
    histogram: &mut [Line<L>; 256],
) {
    cells.for_each(
        words,
        rows,
        #[inline(always)]
        |bins, cell| {
            for lane in 0..COLUMNS {
                histogram[usize::from(bins[lane])].0[lane] += cell;
            }
        },
    );
}
