//! A stretch of rows, with everything that one thread keeps for them.

use super::block::{Block, Cells, LOOKAHEAD, Line, Word};
use super::cell::{Cell, Packing};
use super::criterion::Criterion;
use super::partition::{Partition, Route};
use super::rows::Cohort;
use super::sparse::Sparse;
use crate::data::{MARKS, partition};
use crate::math::round_to_bits;
use crate::model::Tree;
use crate::random::Random;
use crate::simd;

/// Floats are summed a tile at a time and shards end on tiles, so threads do not change the sums.
pub(super) const TILE: usize = MARKS;

/// What a histogram is built from.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Source {
    Leaf(usize),
    /// The changes in the cells since the last tree.
    Changes,
}

pub(super) struct Shard<'a, const L: usize> {
    pub(super) cohort: Cohort<'a>,
    /// The rows drawn for the current tree.
    pub(super) drawn: Partition,
    /// Each tile's sum of gradient sizes, and of hessians.
    pub(super) tile_sizes: Vec<[f64; 2]>,
    /// The sum over the drawn rows.
    pub(super) total: Cell<L>,
    /// For each block, this shard's part of a histogram.
    pub(super) parts: Vec<Vec<Line<L>>>,
    cells: Vec<Cell<L>>,
    /// The rows whose cells differ from the last tree's.
    pub(super) changed: Vec<u32>,
    /// The cells of one [`Source`], in order; empty if they are read in place.
    gathered: Vec<Cell<L>>,
    /// For each block, the bins of each row.
    words: Vec<Vec<Word>>,
    /// The same without each column's usual bin, where that leaves little.
    pub(super) sparse: Option<Sparse<L>>,
}

impl<'a, const L: usize> Shard<'a, L> {
    pub(super) fn new(cohort: Cohort<'a>) -> Self {
        Self {
            cells: vec![Cell::ZERO; cohort.span.len()],
            cohort,
            drawn: Partition::default(),
            tile_sizes: Vec::new(),
            total: Cell::ZERO,
            parts: Vec::new(),
            changed: Vec::new(),
            gathered: Vec::new(),
            words: Vec::new(),
            sparse: None,
        }
    }

    /// Lays out the bins of `blocks`. Sparse lists repay their making only `for_every_tree`.
    pub(super) fn pack(&mut self, blocks: &[Block], for_every_tree: bool) {
        self.parts.resize(blocks.len(), Vec::new());
        self.words.resize(blocks.len(), Vec::new());
        for (block, words) in blocks.iter().zip(&mut self.words) {
            block.pack(self.cohort.data, self.cohort.span.clone(), words);
        }
        self.sparse = for_every_tree.then(|| Sparse::new(blocks, &self.words)).flatten();
    }

    /// Computes every row's cell. If `since_last`, also gathers how they have changed.
    pub(super) fn differentiate(
        &mut self,
        criterion: Criterion<'_>,
        packing: Packing,
        scales: [f64; 2],
        since_last: bool,
    ) {
        let Cohort { targets, weights, .. } = self.cohort;
        let scores = self.cohort.scores(criterion);
        self.tile_sizes.clear();
        self.changed.clear();
        self.gathered.clear();
        self.total = Cell::ZERO;
        let (mut gradients, mut hessians, mut fresh) =
            ([0.0; TILE], [0.0; TILE], [Cell::ZERO; TILE]);
        let (mut places, mut spare) = ([0; TILE], [0; TILE]);
        simd::vectorised(
            #[inline(always)]
            || {
                for (cells, first) in self.cells.chunks_mut(TILE).zip((0..).step_by(TILE)) {
                    let (gradients, hessians) =
                        (&mut gradients[..cells.len()], &mut hessians[..cells.len()]);
                    criterion.derivatives(&targets[first..], &scores[first..], gradients, hessians);
                    if let Some(weights) = weights {
                        for values in [&mut *gradients, hessians] {
                            values
                                .iter_mut()
                                .zip(&weights[first..])
                                .for_each(|(value, weight)| *value *= weight);
                        }
                    }
                    let hessian = if L == 1 { cells.len() as f64 } else { total_size(hessians) };
                    self.tile_sizes.push([total_size(gradients), hessian]);

                    let (fresh, mut total) = (&mut fresh[..cells.len()], self.total);
                    for ((cell, &gradient), &hessian) in
                        fresh.iter_mut().zip(&*gradients).zip(&*hessians)
                    {
                        *cell = packing.pack(gradient * scales[0], hessian.abs() * scales[1]);
                        total += *cell;
                    }
                    self.total = total;
                    if since_last && fresh != cells {
                        let places = &mut places[..cells.len()];
                        places.iter_mut().zip(0..).for_each(|(place, index)| *place = index);
                        let count = partition(
                            places,
                            &mut spare,
                            #[inline(always)]
                            |_, flags| {
                                flags
                                    .iter_mut()
                                    .zip(fresh.iter().zip(&*cells))
                                    .for_each(|(flag, (new, old))| *flag = new != old)
                            },
                        );
                        self.changed
                            .extend(places[..count].iter().map(|place| first as u32 + place));
                        self.gathered.extend(
                            places[..count]
                                .iter()
                                .map(|&place| fresh[place as usize] - cells[place as usize]),
                        );
                    }
                    cells.copy_from_slice(fresh);
                }
            },
        );
    }

    /// Draws each row for the next tree with the chance `fraction`.
    pub(super) fn draw(&mut self, fraction: f64, random: Random) {
        let (first, limit) = (self.cohort.span.start as u64, (fraction * u64::MAX as f64) as u64);
        simd::vectorised(
            #[inline(always)]
            || {
                self.drawn.reset(0..self.cells.len() as u32);
                if fraction < 1.0 {
                    let others = self.drawn.retain(|row| random.at(first + u64::from(row)) < limit);
                    self.total = others
                        .iter()
                        .fold(self.total, |total, &row| total - self.cells[row as usize]);
                    self.cohort.followers.reset(others.iter().copied());
                }
            },
        );
    }

    /// Adds a finished `tree` to the scores; and to the gradients too, given their `scale`.
    pub(super) fn add(&mut self, tree: &Tree, routes: &[Route], scale: Option<f64>) {
        self.cohort.add(tree, routes, &self.drawn, |first, values| {
            let Some(scale) = scale else { return };
            for (Cell(lanes), value) in self.cells[first..].iter_mut().zip(values) {
                lanes[0] = lanes[0].wrapping_add(round_to_bits(value * scale));
            }
        });
    }

    /// Readies `source` for [`accumulate`](Self::accumulate).
    pub(super) fn gather(&mut self, source: Source) {
        if let Source::Leaf(leaf) = source {
            let rows = self.drawn.rows(leaf);
            self.gathered.clear();
            // Lining the cells up pays only if several blocks will read them.
            if rows.len() < self.cells.len() && self.words.len() > 2 {
                self.gathered.extend(rows.iter().enumerate().map(|(at, &row)| {
                    simd::prefetch(
                        &self.cells,
                        rows[(at + LOOKAHEAD).min(rows.len() - 1)] as usize,
                    );
                    self.cells[row as usize]
                }));
            }
        }
    }

    /// Adds the gathered `source` to the histogram of the block at `index`.
    pub(super) fn accumulate(
        &self,
        source: Source,
        index: usize,
        block: &Block,
        histogram: &mut [Line<L>],
    ) {
        let (rows, cells) = self.gathered(source);
        block.accumulate(&self.words[index], rows, cells, histogram);
    }

    /// Builds this shard's part of every histogram of the gathered `source`.
    pub(super) fn build_parts(&mut self, source: Source, blocks: &[Block]) {
        let (mut parts, mut sparse) = (std::mem::take(&mut self.parts), self.sparse.take());
        if let Some(sparse) = &mut sparse {
            let (rows, cells) = self.gathered(source);
            sparse.build(blocks, rows, cells, &mut parts);
        } else {
            for (index, (block, part)) in blocks.iter().zip(&mut parts).enumerate() {
                block.clear(part);
                self.accumulate(source, index, block, part);
            }
        }
        (self.parts, self.sparse) = (parts, sparse);
    }

    fn gathered(&self, source: Source) -> (&[u32], Cells<'_, L>) {
        let rows = match source {
            Source::Leaf(leaf) => self.drawn.rows(leaf),
            Source::Changes => &self.changed,
        };
        let cells = if self.gathered.is_empty() {
            Cells::OfAllRows(&self.cells)
        } else {
            Cells::InOrder(&self.gathered)
        };
        (rows, cells)
    }
}

/// The sum of absolute values, in an order that suits every vector width.
#[inline(always)]
fn total_size(values: &[f64]) -> f64 {
    let (groups, rest) = values.as_chunks::<16>();
    let mut lanes = [0.0; 16];
    for group in groups {
        lanes.iter_mut().zip(group).for_each(|(lane, value)| *lane += value.abs());
    }
    lanes.iter().chain(rest).map(|value| value.abs()).sum()
}
