//! Histograms of a table whose columns mostly hold one value each, such as zero.
//!
//! A row lists only its other bins, and a column's usual bin gets what is left of the total. The
//! sums are exact, so the histograms are those that reading every bin would give.

use super::block::{Batch, Block, Line, WIDTH, Word};
use super::cell::Cell;
use crate::simd;

/// The rows looked at to find the usual bins.
const SAMPLE: usize = 512;
/// How many rows ahead a row's groups are fetched.
const LOOKAHEAD: usize = 12;

/// Places in [`Sparse::sums`]. Whole groups make a loop's end easier to predict.
type Group = [u16; WIDTH];

pub(super) struct Sparse<const L: usize> {
    /// Each block's usual bins.
    usual: Vec<[u8; WIDTH]>,
    /// Where each row's groups start, and where the last row's end.
    starts: Vec<u32>,
    groups: Vec<Group>,
    /// A line that takes the groups' padding, and then every block's lines. Zero between uses.
    sums: Vec<Cell<L>>,
}

impl<const L: usize> Sparse<L> {
    /// Lists the unusual bins of each block's `words`, unless that would save too little.
    pub(super) fn new(blocks: &[Block], words: &[Vec<Word>]) -> Option<Self> {
        let rows = words.first()?.len();
        let places = WIDTH * (1 + blocks.iter().map(Block::lines).sum::<usize>());
        u16::try_from(places).ok()?;
        u32::try_from(rows.checked_mul(blocks.len())?).ok()?;
        if blocks.iter().any(Block::is_wide) {
            return None;
        }
        let mut usual = vec![[0; WIDTH]; blocks.len()];
        // Padding takes half a group.
        let mut listed = 0.5 * WIDTH as f64;
        for ((block, words), usual) in blocks.iter().zip(words).zip(&mut usual) {
            for (lane, usual) in usual[..block.columns.len()].iter_mut().enumerate() {
                let (bin, share) = commonest(words, lane);
                (*usual, listed) = (bin, listed + 1.0 - share);
            }
        }
        let columns: usize = blocks.iter().map(|block| block.columns.len()).sum();
        if listed > 0.5 * columns as f64 {
            return None;
        }

        let (mut starts, mut groups) = (vec![0], Vec::new());
        let mut list = vec![0; (blocks.len() + 1) * WIDTH];
        for row in 0..rows {
            let (mut count, mut first_line) = (0, 1);
            for ((block, words), usual) in blocks.iter().zip(words).zip(&usual) {
                for (lane, &bin) in
                    words[row].to_le_bytes()[..block.columns.len()].iter().enumerate()
                {
                    list[count] = ((first_line + usize::from(bin)) * WIDTH + lane) as u16;
                    count += usize::from(bin != usual[lane]);
                }
                first_line += block.lines();
            }
            list[count..][..WIDTH].iter_mut().zip(0..).for_each(|(place, lane)| *place = lane);
            groups.extend_from_slice(&list.as_chunks().0[..count.div_ceil(WIDTH)]);
            starts.push(groups.len() as u32);
        }
        Some(Self { usual, starts, groups, sums: vec![Cell::ZERO; places] })
    }

    /// Sets each block's histogram to the sums of `batch`.
    pub(super) fn build(
        &mut self,
        blocks: &[Block],
        batch: Batch<'_, L>,
        histograms: &mut [Vec<Line<L>>],
    ) {
        let total = self.accumulate(batch);
        let mut lines = self.sums.as_chunks_mut::<WIDTH>().0[1..].iter_mut();
        for ((block, histogram), usual) in blocks.iter().zip(histograms).zip(&self.usual) {
            histogram.resize(block.lines(), Line([Cell::ZERO; WIDTH]));
            let rest = simd::vectorised(
                #[inline(always)]
                || {
                    let mut rest = [total; WIDTH];
                    for (into, from) in histogram.iter_mut().zip(&mut lines) {
                        let cells = std::mem::replace(from, [Cell::ZERO; WIDTH]);
                        (0..WIDTH).for_each(|lane| rest[lane] = rest[lane] - cells[lane]);
                        into.0 = cells;
                    }
                    rest
                },
            );
            for lane in 0..block.columns.len() {
                histogram[usize::from(usual[lane])].0[lane] = rest[lane];
            }
        }
    }

    /// Adds each cell to its row's unusual bins, and returns the cells' total.
    #[inline(never)]
    fn accumulate(&mut self, batch: Batch<'_, L>) -> Cell<L> {
        let (rows, cells) = match batch {
            Batch::All(cells) => (None, cells),
            Batch::Gathered(rows, cells) => (Some(rows), cells),
            Batch::Scattered(..) => unreachable!("a sparse table's cells are gathered"),
        };
        let (starts, groups, sums) = (&self.starts[..], &self.groups[..], &mut self.sums[..]);
        let mut total = Cell::ZERO;
        for (at, &cell) in cells.iter().enumerate() {
            let row = rows.map_or(at, |rows| {
                simd::prefetch(starts, rows[at + 2 * LOOKAHEAD] as usize);
                if let Some(&first) = starts.get(rows[at + LOOKAHEAD] as usize) {
                    simd::prefetch(groups, first as usize);
                    simd::prefetch(groups, first as usize + 4);
                }
                rows[at] as usize
            });
            total += cell;
            for &group in &groups[starts[row] as usize..starts[row + 1] as usize] {
                // Read whole, so that no store waits for its own place to be loaded.
                for half in group.as_chunks::<4>().0 {
                    let places =
                        half.iter().rev().fold(0, |all, &place| all << 16 | u64::from(place));
                    (0..4).for_each(|at| sums[usize::from((places >> (16 * at)) as u16)] += cell);
                }
            }
        }
        total
    }
}

/// The commonest bin in one `lane` of a sample of `words`, and its share.
fn commonest(words: &[Word], lane: usize) -> (u8, f64) {
    let sample = words.iter().step_by(words.len() / SAMPLE + 1);
    let (mut counts, size) = ([0; 256], sample.len());
    sample.for_each(|word| counts[usize::from(word.to_le_bytes()[lane])] += 1);
    let (count, bin) = counts.into_iter().zip(0..=u8::MAX).max().unwrap_or_default();
    (bin, f64::from(count) / size as f64)
}
