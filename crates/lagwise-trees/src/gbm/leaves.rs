//! Leaf values for the losses whose Newton step says nothing of the target's scale.

use super::criterion::Criterion;
use super::grow::split_bounds;
use super::shard::Shard;
use super::split::Rules;
use crate::model::Tree;
use crate::parallel;
use crate::quantile::quantile;

/// Sets each leaf to the quantile at `level` of its rows' residuals. `weights` are those of all
/// shards' rows.
pub(super) fn refit<const L: usize>(
    tree: &mut Tree,
    shards: &[Shard<'_, L>],
    weights: Option<&[u64]>,
    level: f64,
) {
    let rows: usize = shards.iter().map(|shard| shard.cohort.span.len()).sum();
    tree.values = parallel::map(tree.leaves(), 8 * rows, |leaf| {
        let mut residuals = Vec::with_capacity(tree.counts[leaf] as usize);
        for Shard { cohort, drawn, .. } in shards {
            let scores = cohort.scores(Criterion::Quantile(level));
            let weights = weights.map(|weights| &weights[cohort.span.clone()]);
            residuals.extend(drawn.rows(leaf).iter().map(|&row| row as usize).map(|row| {
                (cohort.targets[row] - scores[row], weights.map_or(1, |weights| weights[row]))
            }));
        }
        quantile(&mut residuals, level)
    });
}

/// Clamps refitted leaves so that the monotone constraints hold again.
pub(super) fn restore_order(tree: &mut Tree, rules: &Rules<'_>) {
    let mut subtrees: Vec<(f64, f64)> = tree
        .values
        .iter()
        .zip(&tree.counts)
        .map(|(&value, &count)| (value, count.into()))
        .collect();
    let mut middles = vec![0.0; tree.splits.len()];
    for (index, split) in tree.splits.iter().enumerate().rev() {
        let ((left, left_rows), (right, right_rows)) =
            (subtrees[split.leaf as usize], subtrees[index + 1]);
        middles[index] = left.midpoint(right);
        let rows = left_rows + right_rows;
        subtrees[split.leaf as usize] = ((left * left_rows + right * right_rows) / rows, rows);
    }
    let mut bounds = vec![[f64::NEG_INFINITY, f64::INFINITY]];
    for (split, middle) in tree.splits.iter().zip(middles) {
        let [least, most] = bounds[split.leaf as usize];
        let [left, right] = split_bounds(
            [least, most],
            middle.max(least).min(most),
            rules.direction(split.column as usize),
        );
        bounds[split.leaf as usize] = left;
        bounds.push(right);
    }
    tree.values
        .iter_mut()
        .zip(bounds)
        .for_each(|(value, [least, most])| *value = value.clamp(least, most));
}
