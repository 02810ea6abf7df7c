//! Weighted quantiles, equal to those of the values repeated by weight.

use crate::math;

/// A value and its weight. Whole-number weights have the same sum in any order.
pub(crate) type Weighted = (f64, u64);

/// Whole numbers in proportion to `weights`, none of them zero.
pub(crate) fn whole_weights(weights: &[f64]) -> Vec<u64> {
    let scale = math::scale_to_bits(weights.iter().sum(), 51);
    weights.iter().map(|weight| math::round_to_bits(weight * scale).max(1)).collect()
}

/// The value with a share `level` of the weight below it; midway, where that falls between two.
pub(crate) fn quantile(items: &mut [Weighted], level: f64) -> f64 {
    let rank = level * weight(items) as f64;
    select(items, rank)
}

fn weight(items: &[Weighted]) -> u64 {
    items.iter().map(|item| item.1).sum()
}

/// The value at which the running weight of the sorted `items` passes `rank`.
fn select(mut items: &mut [Weighted], mut rank: f64) -> f64 {
    let mut next = None;
    loop {
        let (below, &mut (value, own), above) =
            items.select_nth_unstable_by(items.len() / 2, |a, b| a.0.total_cmp(&b.0));
        let before = weight(below) as f64;
        let through = before + own as f64;
        if rank <= before && !below.is_empty() {
            (items, next) = (below, Some(value));
        } else if rank > through && !above.is_empty() {
            (items, rank) = (above, rank - through);
        } else if rank == through {
            let next = above.iter().map(|item| item.0).min_by(f64::total_cmp).or(next);
            return next.map_or(value, |next| value.midpoint(next));
        } else {
            return value;
        }
    }
}
