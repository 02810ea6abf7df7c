//! Work shared among the threads of the caller's rayon pool.
//!
//! A parallel iterator compiles rayon's whole scheduler anew for each closure, which took a fifth
//! of the build. These functions reach it through trait objects, so it is compiled once.

use std::ops::Range;
use std::sync::{Mutex, PoisonError};

use rayon::prelude::*;

/// So many that the last piece keeps the other threads waiting for only a few percent of the time.
const PIECES_A_THREAD: usize = 32;

/// The result of `work` for each item, in order. An item should be worth a microsecond or more,
/// so pass cheaper ones in chunks or [`spans`].
pub fn map<I, T: Send>(
    items: impl IntoIterator<Item = I, IntoIter: ExactSizeIterator + Send>,
    work: impl Fn(I) -> T + Sync,
) -> Vec<T> {
    let mut items = items.into_iter();
    map_hidden(items.len(), &mut || items.next(), &work)
}

fn map_hidden<I, T: Send>(
    count: usize,
    next: &mut (dyn FnMut() -> Option<I> + Send),
    work: &(dyn Fn(I) -> T + Sync),
) -> Vec<T> {
    let size = count.div_ceil(PIECES_A_THREAD * rayon::current_num_threads()).max(1);
    let shared = Mutex::new((next, Vec::new()));
    let lock = || shared.lock().unwrap_or_else(PoisonError::into_inner);
    repeat(count.div_ceil(size), &|| {
        let (mut piece, mut results) = (Vec::with_capacity(size), Vec::with_capacity(size));
        let place = {
            let (next, done) = &mut *lock();
            while piece.len() < size
                && let Some(item) = next()
            {
                piece.push(item);
            }
            done.push(Vec::new());
            done.len() - 1
        };
        for item in piece {
            results.push(work(item));
        }
        lock().1[place] = results;
    });
    let mut all = Vec::with_capacity(count);
    for results in &mut lock().1 {
        all.append(&mut std::mem::take(results));
    }
    all
}

fn repeat(times: usize, work: &(dyn Fn() + Sync)) {
    (0..times).into_par_iter().with_max_len(1).for_each(|_| work());
}

/// The results of two calls, which may run at once.
pub fn join<A: Send, B: Send>(
    first: impl FnOnce() -> A + Send,
    second: impl FnOnce() -> B + Send,
) -> (A, B) {
    let (mut calls, mut results) = ((Some(first), Some(second)), (None, None));
    join_hidden(&mut || results.0 = calls.0.take().map(|call| call()), &mut || {
        results.1 = calls.1.take().map(|call| call());
    });
    results.0.zip(results.1).expect("both have run")
}

fn join_hidden(first: &mut (dyn FnMut() + Send), second: &mut (dyn FnMut() + Send)) {
    rayon::join(first, second);
}

/// `0..count` in consecutive ranges of `size`, but for the last.
pub fn spans(count: usize, size: usize) -> impl ExactSizeIterator<Item = Range<usize>> + Send {
    (0..count).step_by(size).map(move |start| start..count.min(start + size))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn results_keep_the_order_of_the_items() {
        for threads in [1, 3] {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            for count in [0, 1, 95, 96, 97, 1000] {
                let nested = |item| map(0..item % 5, |inner| inner).len() + item;
                let expected: Vec<usize> = (0..count).map(|item| item % 5 + item).collect();
                assert_eq!(pool.install(|| map(0..count, nested)), expected);
                assert!(spans(count, 96).flatten().eq(0..count));
            }
            assert_eq!(pool.install(|| join(|| 1, || "two")), (1, "two"));
        }
    }
}
