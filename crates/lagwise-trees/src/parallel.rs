//! Shares work among threads only when there is enough of it.

use rayon::prelude::*;

/// Roughly the processor cycles below which handing work to another thread costs more than it saves.
const WORTH_SHARING: usize = 40_000;

/// Whether `cycles` of work should go to the pool.
pub(crate) fn worth_sharing(cycles: usize) -> bool {
    cycles >= WORTH_SHARING && rayon::current_num_threads() > 1
}

/// Calls `work` on every item, which takes about `cycles` in all.
pub(crate) fn for_each<T: Send>(items: &mut [T], cycles: usize, work: impl Fn(&mut T) + Sync) {
    // One copy of rayon's machinery for each type of item, not for each caller.
    let work: &(dyn Fn(&mut T) + Sync) = &work;
    if items.len() > 1 && worth_sharing(cycles) {
        items.par_iter_mut().for_each(work);
    } else {
        items.iter_mut().for_each(work);
    }
}

/// The result of `work` for each index below `count`, which takes about `cycles` in all.
pub(crate) fn map<R: Send>(
    count: usize,
    cycles: usize,
    work: impl Fn(usize) -> R + Sync,
) -> Vec<R> {
    let work: &(dyn Fn(usize) -> R + Sync) = &work;
    if count > 1 && worth_sharing(cycles) {
        (0..count).into_par_iter().map(work).collect()
    } else {
        (0..count).map(work).collect()
    }
}
