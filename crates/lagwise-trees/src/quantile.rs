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
    at_rank(items, level * weight(items) as f64)
}

/// The value with the weight `rank` below it; midway, where that falls between two.
pub(crate) fn at_rank(items: &mut [Weighted], rank: f64) -> f64 {
    let bracketed = if items.len() >= 400 { select_in_bracket(items, rank) } else { None };
    bracketed.unwrap_or_else(|| select(items, rank))
}

fn weight(items: &[Weighted]) -> u64 {
    items.iter().map(|item| item.1).sum()
}

/// Guesses from a sample where the quantile lies, so that one pass can set most items aside.
/// `None` if the guess was wrong.
fn select_in_bracket(items: &[Weighted], rank: f64) -> Option<f64> {
    let level = rank / weight(items) as f64;
    let mut sample: Vec<Weighted> =
        items.iter().copied().step_by(items.len().isqrt() / 3).collect();
    let margin = 2.5 * (level * (1.0 - level) / sample.len() as f64).sqrt();
    let low =
        if level > margin { quantile(&mut sample, level - margin) } else { f64::NEG_INFINITY };
    let high =
        if level + margin < 1.0 { quantile(&mut sample, level + margin) } else { f64::INFINITY };

    let (mut below, mut inside, mut kept) = (0, Vec::new(), [(0.0, 0); 256]);
    for items in items.chunks(kept.len()) {
        let mut count = 0;
        for &(value, weight) in items {
            kept[count % kept.len()] = (value, weight);
            count += usize::from((value >= low) & (value <= high));
            below += weight * u64::from(value < low);
        }
        inside.extend_from_slice(&kept[..count]);
    }
    let rank = rank - below as f64;
    (rank > 0.0 && rank < weight(&inside) as f64).then(|| select(&mut inside, rank))
}

/// The value at which the running weight of the sorted `items` passes `rank`.
fn select(mut items: &mut [Weighted], mut rank: f64) -> f64 {
    let mut next = None;
    loop {
        // Without weights, the rank is a place.
        let place =
            if weight(items) == items.len() as u64 { rank as usize } else { items.len() / 2 };
        let (below, &mut (value, own), above) =
            items.select_nth_unstable_by(place.min(items.len() - 1), |a, b| a.0.total_cmp(&b.0));
        let before = weight(below) as f64;
        let through = before + own as f64;
        if rank == before
            && let Some(last) = below.iter().map(|item| item.0).max_by(f64::total_cmp)
        {
            return last.midpoint(value);
        } else if rank < before && !below.is_empty() {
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
