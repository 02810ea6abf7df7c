//! A stretch of rows, with everything that one thread keeps for them.

use super::block::{Batch, Block, LOOKAHEAD, Line, Word, look_up};
use super::cell::{Cell, Packing};
use super::criterion::Criterion;
use super::groups::{self, Group, SLACK};
use super::rows::Cohort;
use super::sparse::Sparse;
use crate::math::round_to_bits;
use crate::model::Tree;
use crate::random::Random;
use crate::simd::{GROUP, Level};

/// Floats are summed a tile at a time and shards end on tiles, so threads do not change the sums.
pub(super) const TILE: usize = 512;

/// What a histogram is built from.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Source {
    /// All the drawn rows.
    Root,
    /// The smaller child of the last split.
    Leaf,
    /// The changes in the cells since the last tree.
    Changes,
}

pub(super) struct Shard<'a, const L: usize> {
    pub(super) cohort: Cohort<'a>,
    /// A bit for each row that is drawn for the current tree; empty if all are.
    pub(super) drawn: Vec<u64>,
    /// Each tile's sum of gradient sizes, and of hessians.
    pub(super) tile_sizes: Vec<[f64; 2]>,
    /// The sum over the drawn rows.
    pub(super) total: Cell<L>,
    /// For each block, this shard's part of a histogram.
    pub(super) parts: Vec<Vec<Line<L>>>,
    cells: Vec<Cell<L>>,
    /// The rows of one [`Source`] are the first `listed` of these. Between trees, it is free for any use.
    pub(super) rows: Vec<u32>,
    pub(super) listed: usize,
    /// Their cells, in order; empty if they are read in place.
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
            rows: vec![0; cohort.span.len() + SLACK.max(LOOKAHEAD)],
            cohort,
            drawn: Vec::new(),
            tile_sizes: Vec::new(),
            total: Cell::ZERO,
            parts: Vec::new(),
            listed: 0,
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
            if for_every_tree || block.columns.len() > 1 {
                block.pack(self.cohort.data, self.cohort.span.clone(), words);
            }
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
        self.listed = 0;
        self.gathered.clear();
        self.total = Cell::ZERO;
        let (mut gradients, mut hessians, mut fresh) =
            ([0.0; TILE], [0.0; TILE], [Cell::ZERO; TILE]);
        Level::best().run(
            #[inline(always)]
            |level| {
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
                    let into = if since_last { &mut *fresh } else { &mut *cells };
                    for ((cell, &gradient), &hessian) in
                        into.iter_mut().zip(&*gradients).zip(&*hessians)
                    {
                        *cell = packing.pack(gradient * scales[0], hessian.abs() * scales[1]);
                        total += *cell;
                    }
                    self.total = total;
                    if since_last && fresh != cells {
                        let mut changed = [Group::default(); TILE / GROUP];
                        let pairs =
                            fresh.chunks(GROUP).zip(cells.chunks(GROUP)).zip(first / GROUP..);
                        for (group, ((new, old), index)) in changed.iter_mut().zip(pairs) {
                            let mut flags = [false; GROUP];
                            flags
                                .iter_mut()
                                .zip(new.iter().zip(old))
                                .for_each(|(flag, (new, old))| *flag = new != old);
                            *group = Group { index, members: level.bits(&flags) };
                        }
                        let rows = &mut self.rows[self.listed..];
                        let count = groups::list(changed.into_iter(), 0, rows);
                        let places = rows[..count].iter().map(|&row| row as usize - first);
                        self.gathered.extend(places.map(|place| fresh[place] - cells[place]));
                        self.listed += count;
                        cells.copy_from_slice(fresh);
                    }
                }
            },
        );
    }

    /// Starts a tree, for which each row is drawn with the chance `fraction`.
    pub(super) fn draw(&mut self, fraction: f64, random: Random) {
        self.cohort.leaves.reset();
        if fraction == 1.0 {
            return;
        }
        let (first, limit) = (self.cohort.span.start as u64, (fraction * u64::MAX as f64) as u64);
        self.drawn.clear();
        self.total = Level::best().run(
            #[inline(always)]
            |level| {
                let mut total = Cell::ZERO;
                for (cells, first) in self.cells.chunks(GROUP).zip((first..).step_by(GROUP)) {
                    let mut flags = [false; GROUP];
                    flags[..cells.len()]
                        .iter_mut()
                        .zip(first..)
                        .for_each(|(flag, row)| *flag = random.at(row) < limit);
                    for (cell, flag) in cells.iter().zip(flags) {
                        total += Cell(cell.0.map(|lane| lane & u64::from(flag).wrapping_neg()));
                    }
                    self.drawn.push(level.bits(&flags));
                }
                total
            },
        );
    }

    /// The drawn rows in each of so many `leaves`.
    pub(super) fn rows_by_leaf(&self, leaves: usize) -> Vec<Vec<u32>> {
        let mut lists = vec![Vec::new(); leaves];
        self.cohort.leaves.visit_leaves(|first, leaves| {
            let drawn = self.drawn.get(first / GROUP).unwrap_or(&u64::MAX);
            for (at, &leaf) in leaves.iter().enumerate().filter(|(at, _)| drawn >> at & 1 == 1) {
                lists[leaf as usize].push((first + at) as u32);
            }
        });
        lists
    }

    /// Adds a finished `tree` to the scores; and to the gradients too, given their `scale`.
    pub(super) fn add(&mut self, tree: &Tree, scale: Option<f64>) {
        self.cohort.add(
            tree,
            #[inline(always)]
            |first, values| {
                let Some(scale) = scale else { return };
                for (Cell(lanes), value) in self.cells[first..].iter_mut().zip(values) {
                    lanes[0] = lanes[0].wrapping_add(round_to_bits(value * scale));
                }
            },
        );
    }

    /// Readies `source`, of about so many `rows`, for [`accumulate`](Self::accumulate).
    pub(super) fn gather(&mut self, source: Source, rows: usize) {
        let drawn = &self.drawn[..];
        self.listed = match source {
            Source::Changes => return,
            Source::Root if drawn.is_empty() => {
                self.listed = self.cells.len();
                return self.gathered.clear();
            }
            Source::Root => {
                let groups =
                    drawn.iter().enumerate().map(|(index, &members)| Group { index, members });
                groups::list(groups, rows / drawn.len(), &mut self.rows)
            }
            Source::Leaf => {
                let (groups, count) = self.cohort.leaves.noted();
                let groups = groups.map(move |Group { index, members }| Group {
                    index,
                    members: members & drawn.get(index).unwrap_or(&u64::MAX),
                });
                groups::list(groups, rows / count.max(1), &mut self.rows)
            }
        };
        self.gathered.clear();
        // Lining the cells up pays only if several blocks will read them.
        if self.words.iter().filter(|words| !words.is_empty()).count() > 2 || self.sparse.is_some()
        {
            self.gathered.extend(look_up(&self.cells, &self.rows[..self.listed + LOOKAHEAD]));
        }
    }

    /// Adds the gathered rows to the histogram of the block at `index`.
    pub(super) fn accumulate(&self, index: usize, block: &Block, histogram: &mut [Line<L>]) {
        let rows = (self.cohort.data, self.cohort.span.clone());
        block.accumulate(rows, &self.words[index], self.batch(), histogram);
    }

    /// Builds this shard's part of every histogram of the gathered rows.
    pub(super) fn build_parts(&mut self, blocks: &[Block]) {
        let (mut parts, mut sparse) = (std::mem::take(&mut self.parts), self.sparse.take());
        if let Some(sparse) = &mut sparse {
            sparse.build(blocks, self.batch(), &mut parts);
        } else {
            for (index, (block, part)) in blocks.iter().zip(&mut parts).enumerate() {
                block.clear(part);
                self.accumulate(index, block, part);
            }
        }
        (self.parts, self.sparse) = (parts, sparse);
    }

    fn batch(&self) -> Batch<'_, L> {
        let rows = &self.rows[..self.listed + LOOKAHEAD];
        if self.gathered.len() == self.listed {
            Batch::Gathered(rows, &self.gathered)
        } else if self.listed == self.cells.len() {
            Batch::All(&self.cells)
        } else {
            Batch::Scattered(rows, &self.cells)
        }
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
