//! The best split of a categorical column into two sets of levels.
//!
//! The best set is a run from either end of the levels ranked by their mean gradient (Fisher, 1958).
//! Missing values are a level like any other.

use super::cell::Sums;
use super::groups::Ones;
use super::partition::Route;
use super::split::{Candidate, Leaf, Rules};
use crate::math::sortable;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Level {
    rank: i64,
    bin: u16,
}

/// The split of most worth, with that worth as its gain. `sums` gives a level's rows.
pub(super) fn search(
    rules: &Rules<'_>,
    leaf: &Leaf,
    column: usize,
    sums: impl Fn(usize) -> Sums,
) -> Option<Candidate> {
    let limits = rules.categories;
    let bins = rules.codings[column].bins();
    let one_hot = bins - 1 <= limits.max_one_hot;
    let (min_rows, min_group, extra_l2) =
        if one_hot { (0, 0, 0.0) } else { (limits.smoothing, limits.min_group, limits.l2) };
    let rules = Rules { l2: rules.l2 + extra_l2 * rules.row_hessian, ..*rules };
    let (min_rows, min_group) = (min_rows.max(1) as f64, min_group as f64);

    let smoothing = min_rows * rules.row_hessian;
    let mut levels = Vec::new();
    for first in (0..bins).step_by(64) {
        // Whether a level has enough rows is too hard to predict for a branch.
        let stretch = (first..bins.min(first + 64)).rev();
        let large = stretch.fold(0, |bits, bin| bits << 1 | u64::from(sums(bin).count >= min_rows));
        levels.extend(Ones::new(&[large]).map(|at| Level { rank: 0, bin: (first + at) as u16 }));
    }
    for level in &mut levels {
        let sums = sums(level.bin.into());
        level.rank = sortable((sums.gradient / (sums.hessian + smoothing)).to_bits() as i64);
    }
    let reach = limits.max_set.min(levels.len().div_ceil(2));
    sort_ends(&mut levels, reach);

    let mut best = (0.0, Sums::default(), 0..0);
    let mut consider = |left: Sums, set| {
        let worth = rules.worth::<false>(leaf, left, 0.0);
        if worth > best.0 {
            best = (worth, left, set);
        }
    };
    let sums_at = |index: usize| sums(levels[index].bin.into());
    if one_hot {
        (0..levels.len()).for_each(|index| consider(sums_at(index), index..index + 1));
    } else {
        for from_top in [false, true] {
            let (mut left, mut last_tried) = (Sums::default(), 0.0);
            for size in 1..=reach {
                let first = if from_top { levels.len() - size } else { 0 };
                left = left + sums_at(if from_top { first } else { size - 1 });
                let grown = left.count - last_tried >= min_group && left.count >= rules.min_count;
                if grown && leaf.sums.count - left.count >= min_group {
                    last_tried = left.count;
                    consider(left, first..first + size);
                }
            }
        }
    }

    let (gain, left, set) = best;
    let mut set: Vec<u16> = levels[set].iter().map(|level| level.bin).collect();
    if sums(0).count == 0.0 && 2.0 * left.count >= leaf.sums.count {
        set.push(0);
    }
    set.sort_unstable();
    (gain > 0.0).then(|| Candidate {
        gain,
        column,
        route: Route::Among(set.into()),
        left,
        l2: rules.l2,
    })
}

/// Puts the `reach` lowest and the `reach` highest levels in order at either end.
fn sort_ends(levels: &mut [Level], reach: usize) {
    if levels.len() <= 4 * reach {
        return levels.sort_unstable();
    }
    let (lowest, _, rest) = levels.select_nth_unstable(reach);
    lowest.sort_unstable();
    rest.select_nth_unstable(rest.len() - reach - 1).2.sort_unstable();
}
