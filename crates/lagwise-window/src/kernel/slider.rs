//! A sliding window in constant time a step, with no subtraction.

use std::ops::Range;

use super::Summary;

/// Windows up to this long are cheaper to go through than to keep state for.
pub(crate) const SHORT: usize = 8;

/// Summarises the last `window` items.
///
/// Items fall into blocks of one window each, so a window is the end of one block and the start of
/// the next. Both are kept as running summaries. Since nothing is ever taken out of a summary, a
/// huge value leaves no rounding error behind once it has left the window.
#[derive(Clone)]
pub(crate) struct Slider<S> {
    window: usize,
    block_start: usize,
    /// The summary of this block's items before `head_end`.
    head: S,
    head_end: usize,
    /// `tails[k]` summarises the last `k` items of the block before.
    tails: Vec<S>,
}

impl<S: Summary> Slider<S> {
    pub(crate) fn new(window: usize) -> Self {
        Self { window, block_start: 0, head: S::EMPTY, head_end: 0, tails: Vec::new() }
    }

    /// The summary of the window that ends with the first `count` items.
    #[inline]
    pub(crate) fn at(&mut self, count: usize, item: impl Fn(usize) -> S) -> S {
        if self.window <= SHORT {
            return extended(S::EMPTY, count.saturating_sub(self.window)..count, &item);
        }
        if count < self.head_end || count - self.block_start >= self.window {
            self.enter_block(count - count % self.window, &item);
        }
        self.head = extended(self.head, self.head_end..count, &item);
        self.head_end = count;
        self.tails
            .get(self.window - (count - self.block_start))
            .map_or(self.head, |tail| tail.then(self.head))
    }

    fn enter_block(&mut self, start: usize, item: impl Fn(usize) -> S) {
        (self.block_start, self.head_end, self.head) = (start, start, S::EMPTY);
        self.tails.clear();
        if start > 0 {
            let mut tail = S::EMPTY;
            self.tails.reserve(self.window + 1);
            self.tails.push(tail);
            self.tails.extend((start - self.window..start).rev().map(|at| {
                tail = item(at).then(tail);
                tail
            }));
        }
    }
}

#[inline(always)]
fn extended<S: Summary>(mut summary: S, positions: Range<usize>, item: &impl Fn(usize) -> S) -> S {
    for at in positions {
        summary = summary.then(item(at));
    }
    summary
}
