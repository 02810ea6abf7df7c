//! Shares work among threads only when there is enough of it.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use rayon::prelude::*;

/// Roughly the processor cycles below which handing work to another thread costs more than it saves.
const WORTH_SHARING: usize = 20_000;
/// The most pauses for which a thread lingers: a fraction of a millisecond.
const LINGER: usize = 8_000;

/// Whether `cycles` of work should go to the pool.
pub(crate) fn worth_sharing(cycles: usize) -> bool {
    cycles >= WORTH_SHARING && rayon::current_num_threads() > 1
}

/// Calls `work` on every item, which takes about `cycles` in all.
pub(crate) fn for_each<T: Send>(items: &mut [T], cycles: usize, work: impl Fn(&mut T) + Sync) {
    if items.len() > 1 && worth_sharing(cycles) {
        share(items, &work)
    } else {
        items.iter_mut().for_each(work)
    }
}

/// The result of `work` for each index below `count`, which takes about `cycles` in all.
pub(crate) fn map<R: Send>(
    count: usize,
    cycles: usize,
    work: impl Fn(usize) -> R + Sync,
) -> Vec<R> {
    let mut slots: Vec<(usize, Option<R>)> = (0..count).map(|index| (index, None)).collect();
    for_each(&mut slots, cycles, |(index, result)| *result = Some(work(*index)));
    slots.into_iter().filter_map(|slot| slot.1).collect()
}

/// A thread that runs out of items lingers briefly for those that other threads have begun. Left
/// to rayon it would sleep, and waking it takes as long as a whole split. It never waits for an
/// item that no thread has taken, so a busy pool only makes this serial.
fn share<T: Send>(items: &mut [T], work: &(dyn Fn(&mut T) + Sync)) {
    let (count, begun, finished) = (items.len(), AtomicUsize::new(0), AtomicUsize::new(0));
    items.par_iter_mut().with_max_len(1).for_each(|item| {
        begun.fetch_add(1, Relaxed);
        work(item);
        finished.fetch_add(1, Relaxed);
        if begun.load(Relaxed) == count {
            (0..LINGER)
                .take_while(|_| finished.load(Relaxed) < count)
                .for_each(|_| std::hint::spin_loop());
        }
    });
}
