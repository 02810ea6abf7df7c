//! The rows of a fit, and their scores.

use std::ops::Range;

use lagwise_regress::{Matrix, Result};
use ndarray::{Array2, ArrayView2};

use super::GbmModel;
use super::criterion::Criterion;
use super::partition::{Partition, Route};
use super::shard::TILE;
use crate::data::{Binned, gather};
use crate::model::Tree;
use crate::{Loss, math, simd};

/// The fewest rows that get a thread of their own.
const MIN_COHORT_ROWS: usize = 4096;

/// The training or the validation rows.
pub(super) struct Rows<'a> {
    matrix: Matrix<'a>,
    pub(super) data: &'a Binned,
    values: ArrayView2<'a, f64>,
    /// In the order of `data`; absent if all are 1.
    pub(super) weights: Option<Vec<f64>>,
    /// The scores from the model that the fit goes on from, as the matrix's rows by outputs.
    earlier: Option<Array2<f64>>,
}

impl<'a> Rows<'a> {
    pub(super) fn new<'m: 'a, 'v: 'a>(
        matrix: Matrix<'m>,
        data: &'a Binned,
        values: ArrayView2<'v, f64>,
        weights: Option<&[f64]>,
        loss: &Loss,
        earlier: Option<&GbmModel>,
    ) -> Result<Self> {
        loss.check_targets(values, weights)?;
        let earlier = earlier.map(|model| model.ensemble.sum(matrix, &|_| ())).transpose()?;
        let weights = weights
            .map(|weights| gather(weights, &data.rows))
            .filter(|weights| weights.iter().any(|&weight| weight != 1.0));
        Ok(Self { matrix, data, values, weights, earlier })
    }

    pub(super) fn targets(&self, column: usize) -> Vec<f64> {
        let values = self.values.column(column);
        self.data.rows.iter().map(|&row| values[row as usize]).collect()
    }

    /// Divides the rows among the threads, with scores for the outputs from `output` on: their
    /// `starts`, plus any earlier model's.
    pub(super) fn cohorts<'b>(
        &'b self,
        targets: &'b [f64],
        output: usize,
        starts: &[f64],
    ) -> Vec<Cohort<'b>> {
        let scores = |rows: &[u32], output: usize, start: f64| match &self.earlier {
            Some(earlier) => {
                rows.iter().map(|&row| start + earlier[[row as usize, output]]).collect()
            }
            None => vec![start; rows.len()],
        };
        let parts = rayon::current_num_threads().min(targets.len().div_ceil(MIN_COHORT_ROWS));
        let size = targets.len().div_ceil(parts).next_multiple_of(TILE);
        let spans =
            (0..targets.len()).step_by(size).map(|first| first..targets.len().min(first + size));
        let cohort = |span: Range<usize>| Cohort {
            matrix: self.matrix,
            data: self.data,
            targets: &targets[span.clone()],
            weights: self.weights.as_ref().map(|weights| &weights[span.clone()]),
            scores: (output..)
                .zip(starts)
                .map(|(output, &start)| scores(&self.data.rows[span.clone()], output, start))
                .collect(),
            probabilities: Vec::new(),
            followers: Partition::default(),
            span,
        };
        spans.map(cohort).collect()
    }
}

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
    /// One list, or under softmax one for each class.
    scores: Vec<Vec<f64>>,
    /// Under softmax, each class's as of the last call of [`normalise`](Self::normalise).
    probabilities: Vec<Vec<f64>>,
    /// The rows that have no say in the current tree.
    pub(super) followers: Partition,
}

impl Cohort<'_> {
    /// What `criterion` compares with the targets.
    pub(super) fn scores(&self, criterion: Criterion<'_>) -> &[f64] {
        self.probabilities.get(criterion.class()).unwrap_or(&self.scores[0])
    }

    /// Turns the scores of several classes into their probabilities.
    pub(super) fn normalise(&mut self) {
        if self.scores.len() == 1 {
            return;
        }
        let rows = self.span.len();
        self.probabilities.resize_with(self.scores.len(), || vec![0.0; rows]);
        simd::vectorised(
            #[inline(always)]
            || {
                for tile in (0..rows).step_by(TILE).map(|first| first..rows.min(first + TILE)) {
                    let (mut tops, mut sums) = ([f64::MIN; TILE], [0.0; TILE]);
                    for scores in &self.scores {
                        for (top, &score) in tops.iter_mut().zip(&scores[tile.clone()]) {
                            *top = if score > *top { score } else { *top };
                        }
                    }
                    for (shares, scores) in self.probabilities.iter_mut().zip(&self.scores) {
                        let pairs = shares[tile.clone()].iter_mut().zip(&scores[tile.clone()]);
                        for ((share, score), (sum, top)) in pairs.zip(sums.iter_mut().zip(&tops)) {
                            *share = math::exp(score - top);
                            *sum += *share;
                        }
                    }
                    for shares in &mut self.probabilities {
                        shares[tile.clone()]
                            .iter_mut()
                            .zip(&sums)
                            .for_each(|(share, sum)| *share /= sum);
                    }
                }
            },
        );
    }

    /// The original value of one of these rows.
    pub(super) fn value(&self, row: u32, column: usize) -> f64 {
        self.matrix.get(self.data.rows[self.span.start + row as usize] as usize, column)
    }

    /// Adds a finished `tree`, whose splits have these `routes`, to the scores of the followers and
    /// of the rows that `placed` already has in their leaves. `added` is told, stretch by stretch,
    /// the first row and what was added from there on.
    pub(super) fn add(
        &mut self,
        tree: &Tree,
        routes: &[Route],
        placed: &Partition,
        mut added: impl FnMut(usize, &[f64]),
    ) {
        if !self.followers.rows(0).is_empty() {
            for (split, route) in tree.splits.iter().zip(routes) {
                let codes = &self.data.columns[split.column as usize];
                self.followers.split(split.leaf as usize, codes, self.span.start, route);
            }
        }
        // Rows are scattered in a leaf, so their values are first lined up in a buffer that stays
        // in the cache, one stretch of the table at a time.
        let mut values = vec![0.0; 4096.max(64 * tree.leaves()).min(self.span.len())];
        let rows_of = |leaf| [(leaf, placed.rows(leaf)), (leaf, self.followers.rows(leaf))];
        let mut waiting: Vec<(usize, &[u32])> =
            (0..tree.leaves()).flat_map(rows_of).filter(|leaf| !leaf.1.is_empty()).collect();
        for first in (0..self.span.len()).step_by(values.len()) {
            for waiting in &mut waiting {
                let ((leaf, rows), values) = (*waiting, &mut values[..]);
                let constant = tree.values[leaf];
                let mut done = 0;
                while let Some(&row) = rows.get(done)
                    && let Some(value) = values.get_mut(row as usize - first)
                {
                    *value = constant;
                    done += 1;
                }
                if !tree.lines.is_empty() {
                    for &row in &rows[..done] {
                        values[row as usize - first] =
                            tree.value(leaf, |column| self.value(row, column));
                    }
                }
                waiting.1 = &rows[done..];
            }
            self.scores[tree.output][first..]
                .iter_mut()
                .zip(&values)
                .for_each(|(score, value)| *score += value);
            added(first, &values);
        }
    }
}
