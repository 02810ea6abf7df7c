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
use crate::simd::{self, GROUP};
use crate::{Loss, math};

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
    /// `starts`, plus any earlier model's. No tree may have more than so many `leaves`.
    pub(super) fn cohorts<'b>(
        &'b self,
        targets: &'b [f64],
        output: usize,
        starts: &[f64],
        leaves: usize,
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
            leaves: Partition::new(span.len(), leaves),
            span,
        };
        spans.map(cohort).collect()
    }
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
    /// Where the rows are in the current tree.
    pub(super) leaves: Partition,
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

    /// Moves the rows of `leaf` that `route` sends right by `column` to a new leaf, and notes
    /// one side's.
    pub(super) fn split(&mut self, leaf: usize, column: usize, route: &Route, note_left: bool) {
        self.leaves.split(leaf, &self.data.columns[column], self.span.start, route, note_left);
    }

    /// Adds a finished `tree`, in whose leaves the rows are, to the scores. `added` is told, stretch
    /// by stretch, the first row and what was added from there on.
    #[inline(always)]
    pub(super) fn add(&mut self, tree: &Tree, mut added: impl FnMut(usize, &[f64])) {
        let mut scores = std::mem::take(&mut self.scores[tree.output]);
        // A power of two of them needs no check of bounds.
        let mut constants = tree.values.clone();
        constants.resize(tree.leaves().next_power_of_two(), 0.0);
        simd::vectorised(
            #[inline(always)]
            || {
                let last = constants.len() - 1;
                let constants = &constants[..=last];
                self.leaves.visit_leaves(
                    #[inline(always)]
                    |first, leaves| {
                        let mut values = [0.0; GROUP];
                        values
                            .iter_mut()
                            .zip(leaves)
                            .for_each(|(value, &leaf)| *value = constants[leaf as usize & last]);
                        if !tree.lines.is_empty() {
                            for (row, at) in (first..scores.len()).zip(0..GROUP) {
                                values[at] = tree.value(leaves[at] as usize, |column| {
                                    self.value(row as u32, column)
                                });
                            }
                        }
                        scores[first..]
                            .iter_mut()
                            .zip(&values)
                            .for_each(|(score, value)| *score += value);
                        added(first, &values);
                    },
                );
            },
        );
        self.scores[tree.output] = scores;
    }
}
