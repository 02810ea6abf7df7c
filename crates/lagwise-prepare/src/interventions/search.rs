//! Finding stretches and jumps in a series' course.
//!
//! The series is averaged over blocks of 1, 2, 4, ... values. At each size, a candidate is measured
//! against the ordinary change from one block to the next, so that a series which wanders or swings
//! needs a larger departure than one which is steady. The sizes halve, so the work is linear.

use std::iter::Sum;
use std::ops::Range;

use lagwise_core::internal::Sort;
use serde::{Deserialize, Serialize};

use crate::robust::{evidence, mean, median, noise, penalty, quantile, running_median};

/// The most values in a spike. A longer stretch is a shock.
pub(super) const SPIKE: usize = 3;
/// The noise counts as known from this many changes at most, which allows for heavy tails.
const FREEDOM: usize = 10;
/// The ordinary change is read from about this many pairs of blocks.
const PAIRS: usize = 128;
/// A course with less noise than this is exact, and what is left in it is rounding.
const LEAST_NOISE: f64 = 1e-7;
/// The values on each side of a jump whose levels are compared.
pub(super) const COMPARED: usize = 24;

/// A run of values that leaves the course and returns.
#[derive(Debug, Clone)]
pub(super) struct Stretch {
    pub(super) span: Range<usize>,
    /// Its greatest distance from the levels on both sides, with its sign.
    pub(super) depth: f64,
    /// The size of the blocks in which it was found.
    pub(super) block: usize,
}

/// An abrupt change of level.
#[derive(Debug, Clone, Copy)]
pub(super) struct Jump {
    /// The first value at the new level.
    pub(super) at: usize,
    pub(super) size: f64,
}

/// How the large moves of a series, or of a panel, have ended.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(super) struct Outcomes {
    /// How many returned after 1, 2, ... values, up to [`COMPARED`].
    returned: Vec<usize>,
    /// How many had not when they were last seen, after so many values. The last is for all longer ones.
    unreturned: Vec<usize>,
}

impl Outcomes {
    pub(super) fn add_return(&mut self, length: usize) {
        if length >= COMPARED {
            return self.add_unreturned(length);
        }
        self.returned.resize(COMPARED, 0);
        self.returned[length - 1] += 1;
    }

    pub(super) fn add_unreturned(&mut self, age: usize) {
        self.unreturned.resize(COMPARED, 0);
        self.unreturned[age.clamp(1, COMPARED) - 1] += 1;
    }

    /// The chance that a move which has lasted so many values ends within as many again, given a
    /// `prior` chance that is worth `weight` moves. A move that is still under way counts once it has outlasted this one.
    pub(super) fn chance_of_return(&self, length: usize, prior: f64, weight: f64) -> f64 {
        let later = self.returned.iter().skip(length - 1);
        let soon: usize = later.clone().take((2 * length).max(SPIKE) + 1 - length).sum();
        let all: usize = later.chain(self.unreturned.iter().skip(length)).sum();
        (soon as f64 + prior * weight) / (all as f64 + weight)
    }
}

impl<'a> Sum<&'a Self> for Outcomes {
    fn sum<I: Iterator<Item = &'a Self>>(all: I) -> Self {
        let mut total = Self { returned: vec![0; COMPARED], unreturned: vec![0; COMPARED] };
        for one in all {
            let counts = total
                .returned
                .iter_mut()
                .zip(&one.returned)
                .chain(total.unreturned.iter_mut().zip(&one.unreturned));
            counts.for_each(|(total, count)| *total += count);
        }
        total
    }
}

fn block_mean(values: &[f64], start: usize, block: usize) -> f64 {
    values[start..start + block].iter().sum::<f64>() / block as f64
}

/// Whether a departure of `size` is too large for the ordinary changes between blocks outside `span`,
/// both over the whole series and nearby.
fn is_real(values: &[f64], span: &Range<usize>, block: usize, size: f64) -> bool {
    let Some(last) = values.len().checked_sub(2 * block) else { return false };
    let change =
        |start: usize| block_mean(values, start + block, block) - block_mean(values, start, block);
    let changes = |starts: Range<usize>| {
        let stride = (starts.len() / PAIRS).max(block.div_ceil(2));
        noise(
            starts
                .step_by(stride)
                .filter(|&start| start + 2 * block <= span.start || start >= span.end)
                .map(change),
        )
    };
    let near = span.start.saturating_sub(16 * block)..(span.end + 16 * block).min(last + 1);
    let ordinary = changes(0..last + 1).max(changes(near));
    let freedom = ((values.len() - span.len()) / block).saturating_sub(2).min(FREEDOM) as f64;
    ordinary.is_finite()
        && evidence((size / ordinary.max(LEAST_NOISE)).powi(2), 0.0, 1.0, freedom)
            > penalty(values.len() / block)
}

/// A size under which [`is_real`] all but surely fails, from the changes between neighbouring `blocks`.
fn least_size(blocks: &[f64]) -> f64 {
    let sizes = blocks
        .array_windows()
        .step_by(1 + blocks.len() / (4 * PAIRS))
        .map(|[old, new]| (new - old).abs());
    // Where blocks are few, the event's own changes are a large share of them.
    (if blocks.len() > 60 { 2.5 * quantile(sizes, 0.9) } else { 4.0 * median(sizes) })
        .max(LEAST_NOISE)
}

/// Offers each stretch to `accept`, the short ones first. `accept` may fill the stretch in.
pub(super) fn stretches(values: &mut [f64], mut accept: impl FnMut(&mut [f64], Stretch)) {
    let (mut block, mut blocks) = (1, values.to_vec());
    let mut is_seen = vec![false; values.len()];
    while blocks.len() > 2 * SPIKE {
        let (least, levels) = (least_size(&blocks), running_median(&blocks, SPIKE));
        for index in 0..blocks.len() {
            let (seed, distance) =
                (index * block..(index + 1) * block, blocks[index] - levels[index]);
            if distance.abs() <= least || is_seen[seed.clone()].iter().all(|&is_seen| is_seen) {
                continue;
            }
            let Some(stretch) = grow(values, seed, levels[index], distance.signum(), least) else {
                continue;
            };
            let span = stretch.span.clone();
            if is_seen[span.clone()].contains(&false)
                && is_real(values, &span, block, stretch.depth)
            {
                is_seen[span.clone()].fill(true);
                accept(values, stretch);
                let touched = span.start / block..span.end.div_ceil(block).min(blocks.len());
                touched.for_each(|index| blocks[index] = block_mean(values, index * block, block));
            }
        }
        blocks = blocks.as_chunks().0.iter().map(|[left, right]| (left + right) / 2.0).collect();
        block *= 2;
    }
}

/// The levels just before and just after a span; NaN for a side with no value.
pub(super) fn sides(values: &[f64], span: &Range<usize>) -> [f64; 2] {
    let width = (span.len() / 2).clamp(SPIKE, COMPARED);
    let before = &values[span.start.saturating_sub(width)..span.start];
    [before, &values[span.end..(span.end + width).min(values.len())]]
        .map(|side| median(side.iter().copied()))
}

/// The stretch around a seed that lies on the `sign` side of the course, if the series returns from it.
fn grow(values: &[f64], seed: Range<usize>, level: f64, sign: f64, least: f64) -> Option<Stretch> {
    let (block, mut levels) = (seed.len(), [level; 2]);
    let peak =
        seed.max_by(|&left, &right| (sign * values[left]).total_cmp(&(sign * values[right])))?;
    let (longest, mut span) = ((12 * block).min(values.len() / 3), peak..peak + 1);
    // An edge is where the series is back within its noise. Each round reads the levels from further out.
    let margin = least / 4.0;
    for _ in 0..4 {
        let is_out = |level: f64| move |value: &&f64| sign * (**value - level) > margin;
        let earlier =
            values[..span.start].iter().rev().take(longest).take_while(is_out(levels[0])).count();
        let later = values[span.end..].iter().take(longest).take_while(is_out(levels[1])).count();
        span = span.start - earlier..span.end + later;
        levels = sides(values, &span);
    }
    let needed = span.len().div_ceil(4);
    if span.len() > longest.max(1)
        || 2 * span.len() < block
        || span.start < needed
        || span.end + needed > values.len()
    {
        return None;
    }
    Some(Stretch { depth: sign * prominence(values, &span, block, sign), span, block })
}

/// How far the span's most extreme block lies beyond the levels on both its sides, towards `sign`.
pub(super) fn prominence(values: &[f64], span: &Range<usize>, block: usize, sign: f64) -> f64 {
    let block = block.min(span.len());
    let starts = (span.start..=span.end - block).step_by(block.div_ceil(2));
    let peak = starts
        .map(|start| sign * block_mean(values, start, block))
        .fold(f64::NEG_INFINITY, f64::max);
    let [before, after] = sides(values, span);
    (peak - (sign * before).max(sign * after)).max(0.0)
}

/// The change of level at a value, between the medians of so many values on each side.
pub(super) fn step(values: &[f64], at: usize, width: usize) -> f64 {
    median(values[at..(at + width).min(values.len())].iter().copied())
        - median(values[at.saturating_sub(width)..at].iter().copied())
}

/// The abrupt changes that have held for the next [`COMPARED`] values, or to the end, in order.
pub(super) fn jumps(values: &[f64]) -> Vec<Jump> {
    let mut found: Vec<Jump> = Vec::new();
    for block in [1, 4] {
        let blocks: Vec<f64> =
            values.chunks_exact(block).map(|block| mean(block.iter().copied())).collect();
        let least = least_size(&blocks);
        for at in block.max(2)..(values.len() + 1).saturating_sub(block) {
            let first = values[at] - values[at - 1];
            if 2.0 * first.abs() <= least {
                continue;
            }
            let size = block_mean(values, at, block) - block_mean(values, at - block, block);
            let is_largest = |other: usize| (values[other] - values[other - 1]) / first <= 1.0;
            let is_abrupt =
                first / size > 0.6 && ((at + 1 - block).max(1)..at + block).all(is_largest);
            let is_new = found.iter().all(|jump| jump.at.abs_diff(at) >= block);
            let holds =
                || [SPIKE, COMPARED].iter().all(|&width| step(values, at, width) / size > 0.5);
            if size.abs() > least
                && is_abrupt
                && is_new
                && holds()
                && is_real(values, &(at - 1..at + 1), block, size)
            {
                found.push(Jump { at, size: step(values, at, 2 * SPIKE + 1) });
            }
        }
    }
    found.order_by_key(|jump| jump.at);
    found
}
