//! A stretch of rows, with everything that one thread keeps for them.

use std::ops::Range;

use lagwise_regress::Matrix;

use super::block::{Block, Line};
use super::cell::{Cell, Packing};
use super::criterion::Criterion;
use super::partition::{Partition, Route};
use crate::data::Binned;
use crate::model::Tree;
use crate::random::Random;
use crate::simd;

/// Floats are summed a tile at a time and shards end on tiles, so threads do not change the sums.
pub(super) const TILE: usize = 512;

/// Deals tiles of `rows` into piles. Every shard then holds rows from all over the table, and so
/// gets its share of every leaf even if the table is sorted.
pub(super) fn interleave(rows: &[u32]) -> Vec<u32> {
    const PILES: usize = 16;
    (0..PILES)
        .flat_map(|pile| rows.chunks(TILE).skip(pile).step_by(PILES))
        .flatten()
        .copied()
        .collect()
}

/// Rows of a binned table with their targets and scores.
pub(super) struct Cohort<'a> {
    pub(super) matrix: Matrix<'a>,
    pub(super) data: &'a Binned,
    /// Where these rows are in `data`.
    pub(super) span: Range<usize>,
    pub(super) targets: &'a [f64],
    pub(super) weights: Option<&'a [f64]>,
    pub(super) scores: Vec<f64>,
    /// The rows that have no say in the current tree.
    pub(super) followers: Partition,
}

impl Cohort<'_> {
    /// The original value of one of these rows.
    pub(super) fn value(&self, row: u32, column: usize) -> f64 {
        self.matrix.get(self.data.rows[self.span.start + row as usize] as usize, column)
    }

    /// Adds a finished `tree`, whose splits have these `routes`, to the scores of the followers and
    /// of the rows that `placed` already has in their leaves.
    pub(super) fn add(&mut self, tree: &Tree, routes: &[Route], placed: &Partition) {
        if !self.followers.rows(0).is_empty() {
            for (split, route) in tree.splits.iter().zip(routes) {
                let codes = &self.data.columns[split.column as usize];
                self.followers.split(split.leaf as usize, codes, self.span.start, route);
            }
        }
        let mut scores = std::mem::take(&mut self.scores);
        for (leaf, &constant) in tree.values.iter().enumerate() {
            for rows in [placed.rows(leaf), self.followers.rows(leaf)] {
                if tree.lines.is_empty() {
                    rows.iter().for_each(|&row| scores[row as usize] += constant);
                } else {
                    rows.iter().for_each(|&row| {
                        scores[row as usize] += tree.value(leaf, |column| self.value(row, column))
                    });
                }
            }
        }
        self.scores = scores;
    }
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
    /// The cells of one leaf's rows, in order.
    gathered: Vec<Cell<L>>,
    /// For each block, the bins of each row.
    words: Vec<Vec<u64>>,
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
            gathered: Vec::new(),
            words: Vec::new(),
        }
    }

    pub(super) fn pack(&mut self, blocks: &[Block]) {
        self.parts.resize(blocks.len(), Vec::new());
        self.words.resize(blocks.len(), Vec::new());
        for (block, words) in blocks.iter().zip(&mut self.words) {
            block.pack(self.cohort.data, self.cohort.span.clone(), words);
        }
    }

    /// Leaves the weighted derivatives in the cells as floats, until their scale is known.
    pub(super) fn differentiate(&mut self, criterion: Criterion<'_>) {
        let Cohort { targets, weights, ref scores, .. } = self.cohort;
        self.tile_sizes.clear();
        let (mut gradients, mut hessians) = ([0.0; TILE], [0.0; TILE]);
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
                    for ((cell, gradient), hessian) in cells.iter_mut().zip(gradients).zip(hessians)
                    {
                        cell.0[L - 1] = hessian.abs().to_bits();
                        cell.0[0] = gradient.to_bits();
                    }
                }
            },
        );
    }

    /// Turns the derivatives into integers, and draws each row with the chance `fraction`.
    pub(super) fn start_tree(
        &mut self,
        packing: Packing,
        scales: [f64; 2],
        fraction: f64,
        random: Random,
    ) {
        let (first, rows) = (self.cohort.span.start, self.cells.len());
        simd::vectorised(
            #[inline(always)]
            || {
                let mut total = Cell::ZERO;
                for cell in &mut self.cells {
                    *cell = packing.pack(
                        f64::from_bits(cell.0[0]) * scales[0],
                        f64::from_bits(cell.0[L - 1]) * scales[1],
                    );
                    total += *cell;
                }
                if fraction < 1.0 {
                    let limit = (fraction * u64::MAX as f64) as u64;
                    let is_drawn = |row: usize| random.at((first + row) as u64) < limit;
                    self.drawn.reset(rows, is_drawn);
                    self.cohort.followers.reset(rows, |row| !is_drawn(row));
                    self.cohort
                        .followers
                        .rows(0)
                        .iter()
                        .for_each(|&row| total = total - self.cells[row as usize]);
                } else {
                    self.drawn.reset(rows, |_| true);
                }
                self.total = total;
            },
        );
    }

    /// Readies `leaf` for [`accumulate`](Self::accumulate).
    pub(super) fn gather(&mut self, leaf: usize) {
        let rows = self.drawn.rows(leaf);
        self.gathered.clear();
        if rows.len() < self.cells.len() {
            self.gathered.extend(rows.iter().map(|&row| self.cells[row as usize]));
        }
    }

    /// Adds the rows of the gathered `leaf` to the histogram of the block at `index`.
    pub(super) fn accumulate(
        &self,
        leaf: usize,
        index: usize,
        block: &Block,
        histogram: &mut [Line<L>],
    ) {
        let cells = if self.gathered.is_empty() { &self.cells } else { &self.gathered };
        block.accumulate(&self.words[index], self.drawn.rows(leaf), cells, histogram);
    }

    /// Builds this shard's part of every histogram of the gathered `leaf`.
    pub(super) fn build_parts(&mut self, leaf: usize, blocks: &[Block]) {
        let mut parts = std::mem::take(&mut self.parts);
        for (index, (block, part)) in blocks.iter().zip(&mut parts).enumerate() {
            block.clear(part);
            self.accumulate(leaf, index, block, part);
        }
        self.parts = parts;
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
