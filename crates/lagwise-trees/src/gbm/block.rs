//! Columns whose histograms are built and searched together.

use std::ops::Range;

use super::cell::Cell;
use crate::data::{Binned, Codes};
use crate::simd;

/// The most columns in a block.
pub(super) const WIDTH: usize = 8;
/// How many rows ahead a row's bins are fetched.
pub(super) const LOOKAHEAD: usize = 80;

/// One row's bins in a block, from the lowest byte up.
pub(super) type Word = u64;

/// One bin of each column of a block, or eight bins of a wide column.
#[derive(Clone, Copy)]
#[repr(align(64))]
pub(super) struct Line<const L: usize>(pub(super) [Cell<L>; WIDTH]);

/// The rows that a histogram is built from. A list of them is followed by [`LOOKAHEAD`] numbers that
/// are only hints.
#[derive(Clone, Copy)]
pub(super) enum Batch<'a, const L: usize> {
    All(&'a [Cell<L>]),
    /// Some rows, and the cells of all.
    Scattered(&'a [u32], &'a [Cell<L>]),
    /// Some rows, and a cell for each.
    Gathered(&'a [u32], &'a [Cell<L>]),
}

impl<const L: usize> Batch<'_, L> {
    /// Passes `add` each row's entry in `bins` and its cell, and also some empty cells.
    #[inline(always)]
    fn for_each<const DEPTH: usize, B: Copy + Default>(
        self,
        bins: &[B],
        add: impl FnMut((B, Cell<L>)),
    ) {
        let blank = (B::default(), Cell::ZERO);
        match self {
            Self::All(cells) => {
                let pairs = bins.iter().copied().zip(cells.iter().copied());
                simd::pipelined::<DEPTH, _>(pairs, blank, add);
            }
            Self::Scattered(rows, cells) => {
                let cells = &cells[..bins.len()];
                let pairs = look_up(bins, rows).zip(look_up(cells, rows));
                simd::pipelined::<DEPTH, _>(pairs, blank, add);
            }
            Self::Gathered(rows, cells) => {
                let pairs = look_up(bins, rows).zip(cells.iter().copied());
                simd::pipelined::<DEPTH, _>(pairs, blank, add);
            }
        }
    }
}

/// The entries of `items` at all but the last [`LOOKAHEAD`] of `rows`.
#[inline(always)]
pub(super) fn look_up<T: Copy>(items: &[T], rows: &[u32]) -> impl Iterator<Item = T> {
    rows.iter().zip(&rows[LOOKAHEAD..]).map(move |(&row, &later)| {
        simd::prefetch(items, later as usize);
        items[row as usize]
    })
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

    /// The sum of the bins up to `bin` of the column in `lane`, from a cumulative `histogram`.
    #[inline(always)]
    pub(super) fn up_to<const L: usize>(
        &self,
        histogram: &[Line<L>],
        lane: usize,
        bin: usize,
    ) -> Cell<L> {
        if self.is_wide() { histogram[bin / WIDTH].0[bin % WIDTH] } else { histogram[bin].0[lane] }
    }

    /// The sum of that one bin.
    #[inline(always)]
    pub(super) fn cell<const L: usize>(
        &self,
        histogram: &[Line<L>],
        lane: usize,
        bin: usize,
    ) -> Cell<L> {
        let before = bin.checked_sub(1).map_or(Cell::ZERO, |bin| self.up_to(histogram, lane, bin));
        self.up_to(histogram, lane, bin) - before
    }

    /// Adds to each bin of `histogram` those before it, and takes the result from any `parent`'s.
    pub(super) fn cumulate<const L: usize>(
        &self,
        histogram: &mut [Line<L>],
        parent: Option<&mut [Line<L>]>,
    ) {
        let histogram = &mut histogram[..self.lines()];
        if self.is_wide() {
            let mut sum = Cell::ZERO;
            for cell in histogram.iter_mut().flat_map(|line| &mut line.0) {
                sum += *cell;
                *cell = sum;
            }
            return combine(parent.unwrap_or_default(), histogram, |rest, part| {
                *rest = *rest - part
            });
        }
        simd::vectorised(
            #[inline(always)]
            move || {
                let mut sums = [Cell::ZERO; WIDTH];
                let mut parent = parent.unwrap_or_default().iter_mut();
                for line in histogram {
                    (0..WIDTH).for_each(|lane| sums[lane] += line.0[lane]);
                    line.0 = sums;
                    if let Some(Line(rest)) = parent.next() {
                        (0..WIDTH).for_each(|lane| rest[lane] = rest[lane] - sums[lane]);
                    }
                }
            },
        );
    }

    /// Stores the bins of `span` by row, so that one load serves every column. A wide column has no words.
    pub(super) fn pack(&self, data: &Binned, span: Range<usize>, words: &mut Vec<Word>) {
        let mut lanes: [&[u8]; WIDTH] = [&[]; WIDTH];
        for (lane, &column) in lanes.iter_mut().zip(self.columns.iter().cycle()) {
            let Codes::Narrow(codes) = &data.columns[column] else { return };
            *lane = &codes[span.clone()];
        }
        words.resize(span.len(), 0);
        simd::vectorised(
            #[inline(always)]
            || {
                let lanes = lanes.map(|lane| &lane[..words.len()]);
                for (row, word) in words.iter_mut().enumerate() {
                    *word = Word::from_le_bytes(std::array::from_fn(|lane| lanes[lane][row]));
                }
            },
        );
    }

    /// Adds the cells of `batch` to its rows' bins. Those are in `words`, but a lone column is more
    /// compact as it stands in `data`, where `span` has the rows.
    pub(super) fn accumulate<const L: usize>(
        &self,
        (data, span): (&Binned, Range<usize>),
        words: &[Word],
        batch: Batch<'_, L>,
        histogram: &mut [Line<L>],
    ) {
        // The less there is to do for a row, the more rows it takes to cover a wait.
        let lone = match &data.columns[self.columns[0]] {
            Codes::Narrow(codes) => &codes[span],
            Codes::Wide(codes) => {
                return batch.for_each::<3, _>(&codes[span], |(bin, cell)| {
                    histogram[usize::from(bin) / WIDTH].0[usize::from(bin) % WIDTH] += cell;
                });
            }
        };
        let histogram = histogram.first_chunk_mut().expect("cleared before use");
        match self.columns.len() {
            1 => accumulate::<L, 1, 3>(lone, batch, histogram),
            2 => accumulate::<L, 2, 3>(words, batch, histogram),
            3 => accumulate::<L, 3, 2>(words, batch, histogram),
            4 => accumulate::<L, 4, 2>(words, batch, histogram),
            5 => accumulate::<L, 5, 2>(words, batch, histogram),
            6 => accumulate::<L, 6, L>(words, batch, histogram),
            7 => accumulate::<L, 7, L>(words, batch, histogram),
            _ => accumulate::<L, WIDTH, L>(words, batch, histogram),
        }
    }
}

#[inline(never)]
fn accumulate<const L: usize, const COLUMNS: usize, const DEPTH: usize>(
    words: &[impl Copy + Default + Into<Word>],
    batch: Batch<'_, L>,
    histogram: &mut [Line<L>; 256],
) {
    simd::vectorised(
        #[inline(always)]
        move || {
            let histogram = histogram;
            batch.for_each::<DEPTH, _>(
                words,
                #[inline(always)]
                |(word, cell)| {
                    for lane in 0..COLUMNS {
                        histogram[usize::from((word.into() >> (8 * lane)) as u8)].0[lane] += cell;
                    }
                },
            );
        },
    );
}

/// Applies `operation` to each cell of `into`, with the one in its place in `from`.
pub(super) fn combine<const L: usize>(
    into: &mut [Line<L>],
    from: &[Line<L>],
    operation: impl Fn(&mut Cell<L>, Cell<L>),
) {
    simd::vectorised(
        #[inline(always)]
        || {
            for (into, &Line(from)) in into.iter_mut().zip(from) {
                let mut cells = into.0;
                (0..WIDTH).for_each(|lane| operation(&mut cells[lane], from[lane]));
                into.0 = cells;
                // Each line is a vector; without this, LLVM gathers across lines instead.
                std::hint::black_box(());
            }
        },
    );
}
