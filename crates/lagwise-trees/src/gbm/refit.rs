//! Leaf values for the losses whose Newton step says nothing of the target's scale.
//!
//! Each is a quantile of the leaf's residuals. One pass weighs those by [`Buckets`], and a second
//! collects only the few in the bucket where the quantile lies.

use super::criterion::Criterion;
use super::groups::Ones;
use super::grow::split_bounds;
use super::shard::Shard;
use super::split::Rules;
use crate::data::gather_into;
use crate::model::Tree;
use crate::parallel;
use crate::quantile::{Weighted, at_rank};
use crate::simd::{self, GROUP, Level};

/// Up to 256 rising ranges of residuals for each leaf: for either sign, 16 doublings in 8 steps each.
#[derive(Clone, Copy)]
struct Buckets {
    /// The [`step`](Self::step) of the sizes that are too small to tell apart.
    floor: i32,
    /// A leaf has 2 to the power of this.
    bits: u32,
}

impl Buckets {
    /// A leaf's quantile is seldom far above the `typical` residual's size, but often far below it.
    const DOUBLINGS_BELOW: i32 = 10;

    fn new(typical: f64, rows_a_leaf: usize) -> Self {
        Self {
            floor: Self::step(typical) - 8 * Self::DOUBLINGS_BELOW,
            bits: rows_a_leaf.clamp(1, 256).ilog2(),
        }
    }

    /// The exponent and the first three bits after it.
    #[inline(always)]
    fn step(value: f64) -> i32 {
        (value.to_bits() >> 32) as i32 >> 17 & 0x3fff
    }

    #[inline(always)]
    fn of(self, leaf: u32, residual: f64) -> u32 {
        let size = (Self::step(residual) - self.floor).clamp(0, 127);
        let sign = (residual.to_bits() >> 32) as i32 >> 31;
        leaf << self.bits | (128 + (size ^ sign)) as u32 >> (8 - self.bits)
    }
}

/// One shard's share of the work.
struct Part<'a, 'data, const L: usize> {
    shard: &'a mut Shard<'data, L>,
    weights: Option<&'a [u64]>,
    /// The weight in each bucket, and then that of the rows which were not drawn.
    totals: Vec<u64>,
    /// For each leaf, the residuals in the wanted buckets.
    found: Vec<Vec<Weighted>>,
}

/// Sets each leaf to the quantile at `level` of its rows' residuals. `weights` are those of all
/// shards' rows.
pub(super) fn to_quantiles<const L: usize>(
    tree: &mut Tree,
    shards: &mut [Shard<'_, L>],
    weights: Option<&[u64]>,
    level: f64,
) {
    let (rows, leaves) =
        (shards.iter().map(|shard| shard.cohort.span.len()).sum::<usize>(), tree.leaves());
    let mut parts = Vec::new();
    for shard in shards {
        let weights = weights.map(|weights| &weights[shard.cohort.span.clone()]);
        parts.push(Part { shard, weights, totals: Vec::new(), found: vec![Vec::new(); leaves] });
    }
    let buckets = Buckets::new(parts[0].typical_size(), rows / parts.len() / leaves);
    let size = 1 << buckets.bits;
    parallel::for_each(&mut parts, 3 * rows, |part| part.weigh(buckets, leaves * size));

    let mut totals = std::mem::take(&mut parts[0].totals);
    for part in &parts[1..] {
        totals.iter_mut().zip(&part.totals).for_each(|(total, part)| *total += part);
    }
    let mut is_wanted = vec![false; totals.len()];
    let pairs = totals.chunks_exact(size).zip(is_wanted.chunks_mut(size));
    let ranks: Vec<f64> =
        pairs.map(|(totals, is_wanted)| locate(totals, level, is_wanted)).collect();
    parallel::for_each(&mut parts, 2 * rows, |part| part.collect(buckets, &is_wanted));

    let found = parts.iter().flat_map(|part| &part.found).map(Vec::len).sum::<usize>();
    let lists: Vec<_> = parts.into_iter().map(|part| part.found).collect();
    tree.values = parallel::map(leaves, 15 * found, |leaf| {
        let mut residuals: Vec<Weighted> = Vec::new();
        lists.iter().for_each(|lists| residuals.extend(&lists[leaf]));
        at_rank(&mut residuals, ranks[leaf])
    });
}

/// Flags the buckets that the quantile at `level` lies in or between, and returns its rank in them.
fn locate(totals: &[u64], level: f64, is_wanted: &mut [bool]) -> f64 {
    let rank = level * totals.iter().sum::<u64>() as f64;
    let (floor, ceiling) = (rank as u64, rank.ceil() as u64);
    let (mut through, mut below) = (0, 0);
    for (&total, is_wanted) in totals.iter().zip(is_wanted) {
        if through > floor {
            break;
        }
        through += total;
        *is_wanted = through >= ceiling;
        below = if *is_wanted { below } else { through };
    }
    rank - below as f64
}

impl<const L: usize> Part<'_, '_, L> {
    /// The median size of a few residuals. It decides only how well the buckets divide them.
    fn typical_size(&self) -> f64 {
        const SAMPLE: usize = 31;
        let cohort = &self.shard.cohort;
        let (targets, scores) = (cohort.targets, cohort.scores(Criterion::L1));
        let rows: [usize; SAMPLE] = std::array::from_fn(|at| targets.len() / SAMPLE * at);
        let mut sizes = rows.map(|row| (targets[row] - scores[row]).abs());
        *sizes.select_nth_unstable_by(SAMPLE / 2, f64::total_cmp).1
    }

    /// Notes each row's bucket, of `count` in all, and sums their weights.
    fn weigh(&mut self, buckets: Buckets, count: usize) {
        let Shard { cohort, rows: notes, drawn, .. } = &mut *self.shard;
        let (targets, scores) = (cohort.targets, cohort.scores(Criterion::L1));
        let notes = &mut notes[..targets.len()];
        simd::vectorised(
            #[inline(always)]
            || {
                cohort.leaves.visit_leaves(
                    #[inline(always)]
                    |first, leaves| {
                        let (notes, buckets) = (&mut notes[first..][..leaves.len()], buckets);
                        let residuals = targets[first..].iter().zip(&scores[first..]);
                        for ((note, &leaf), (target, score)) in
                            notes.iter_mut().zip(leaves).zip(residuals)
                        {
                            *note = buckets.of(leaf, target - score);
                        }
                        if let Some(drawn) = drawn.get(first / GROUP) {
                            for (at, note) in notes.iter_mut().enumerate() {
                                *note = if drawn >> at & 1 == 1 { *note } else { count as u32 };
                            }
                        }
                    },
                );
            },
        );
        self.totals = vec![0; count + 1];
        let (totals, notes) = (&mut self.totals[..], notes.iter().copied());
        let add = move |(note, weight): (u32, u64)| totals[note as usize] += weight;
        match self.weights {
            Some(weights) => {
                simd::pipelined::<3, _>(notes.zip(weights.iter().copied()), (0, 0), add)
            }
            None => simd::pipelined::<3, _>(notes.map(|note| (note, 1)), (0, 0), add),
        }
    }

    fn collect(&mut self, buckets: Buckets, is_wanted: &[bool]) {
        let Shard { cohort, rows: notes, .. } = &*self.shard;
        let (targets, scores) = (cohort.targets, cohort.scores(Criterion::L1));
        let flag = |notes: &[u32]| {
            let mut flags = [false; GROUP];
            gather_into(notes, &mut flags, |note| is_wanted[note]);
            Level::best().run(
                #[inline(always)]
                |level| level.bits(&flags),
            )
        };
        let wanted: Vec<u64> = notes[..targets.len()].chunks(GROUP).map(flag).collect();
        for row in Ones::new(&wanted) {
            let weight = self.weights.map_or(1, |weights| weights[row]);
            self.found[(notes[row] >> buckets.bits) as usize]
                .push((targets[row] - scores[row], weight));
        }
    }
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
