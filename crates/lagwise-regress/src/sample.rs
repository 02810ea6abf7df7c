//! The rows that take part in a fit, and passes over them that any number of threads repeat exactly.

use crate::parallel;
use std::ops::Range;

/// Rows are read this many at a time, which keeps a block of a wide table in the cache.
pub(crate) const BLOCK: usize = 256;

/// The fewest rows that are worth a task of their own.
pub(crate) const SHARD: usize = 16 * BLOCK;

/// The rows of a table that have a positive weight.
#[derive(Debug, PartialEq)]
pub(crate) struct Sample {
    pub(crate) rows: Vec<usize>,
    /// Their weights, divided by `mean_weight`.
    pub(crate) weights: Vec<f64>,
    pub(crate) mean_weight: f64,
}

impl Sample {
    pub(crate) fn new(rows: usize, weights: Option<&[f64]>) -> Self {
        let weight = |row: usize| weights.map_or(1.0, |weights| weights[row]);
        let rows: Vec<usize> = (0..rows).filter(|&row| weight(row) > 0.0).collect();
        // Measured against the largest, so that the sum cannot overflow.
        let largest = rows.iter().map(|&row| weight(row)).fold(0.0, f64::max);
        let total: f64 = rows.iter().map(|&row| weight(row) / largest).sum();
        let mean_weight = total / rows.len() as f64 * largest;
        let weights = rows.iter().map(|&row| weight(row) / mean_weight).collect();
        Self { rows, weights, mean_weight }
    }

    pub(crate) fn len(&self) -> usize {
        self.rows.len()
    }
}

/// Merges the results of shards of at most `shard` rows, in a tree that depends on the sizes alone.
pub(crate) fn reduce<T: Send>(
    span: Range<usize>,
    shard: usize,
    map: &(impl Fn(Range<usize>) -> T + Sync),
    merge: &(impl Fn(T, T) -> T + Sync),
) -> T {
    if span.len() <= shard {
        return map(span);
    }
    let middle = span.start + span.len() / 2;
    let (left, right) = parallel::join(
        || reduce(span.start..middle, shard, map, merge),
        || reduce(middle..span.end, shard, map, merge),
    );
    merge(left, right)
}
