//! Finds the leaves of a block of rows without branches, by replaying each tree's splits in order.
//!
//! Every test is first reduced to `byte & mask > limit` on one *plane*, which has a byte for each
//! row, so that a few vector instructions apply a split to the whole block.

use std::ops::Range;

use lagwise_regress::Matrix;

use super::{MAX_TABLE_BYTES, Reading, Readings, Test, Tree};
use crate::data::{Cuts, prefetch_rows, read_stretch};
use crate::simd;

/// The rows in a block.
pub(super) const BLOCK: usize = 128;
/// The thresholds that one plane can tell apart.
const RANKS: usize = 254;
/// The sets of levels that one plane holds: a bit each, but for the sign.
const SETS: usize = 7;

#[derive(Clone)]
#[repr(align(64))]
pub(super) struct Plane([i8; BLOCK]);

/// How a plane is made from its column's bins.
#[derive(Debug, Clone, PartialEq)]
enum Recipe {
    /// The bin, counted from `first`, with missing values at one end.
    Rank { first: u32, missing_left: bool },
    /// For each level, the bits of the sets that send it right.
    Sets(Vec<i8>),
}

#[derive(Debug, Clone)]
struct Source {
    column: usize,
    /// The thresholds that the trees use, if the column is numeric.
    cuts: Cuts,
    recipes: Vec<Recipe>,
}

#[derive(Debug, Clone, Copy, Default)]
struct Step {
    plane: u32,
    mask: i8,
    limit: i8,
    leaf: u8,
    new_leaf: u8,
}

#[derive(Debug, Clone)]
pub(super) struct Replay {
    sources: Vec<Source>,
    steps: Vec<Vec<Step>>,
    planes: usize,
}

impl Replay {
    /// `None` unless every leaf number fits a byte and the tables of levels are of modest size.
    pub(super) fn new(trees: &[Tree], readings: &[Reading]) -> Option<Self> {
        if trees.iter().any(|tree| tree.leaves() > 256) {
            return None;
        }
        let mut steps: Vec<_> =
            trees.iter().map(|tree| vec![Step::default(); tree.splits.len()]).collect();
        let mut uses: Vec<_> = readings.iter().map(|_| Vec::new()).collect();
        for (tree, steps) in trees.iter().zip(&mut steps) {
            for ((split, step), new_leaf) in tree.splits.iter().zip(steps).zip(1..=u8::MAX) {
                (step.leaf, step.new_leaf) = (split.leaf as u8, new_leaf);
                uses[split.column as usize].push((&split.test, step));
            }
        }
        let levels = |column: usize| readings[column].levels().map_or(0, |levels| levels.count());
        let table_bytes = |column: usize| levels(column).saturating_mul(uses[column].len()) / SETS;
        if (0..readings.len()).map(table_bytes).fold(0, usize::saturating_add) > MAX_TABLE_BYTES {
            return None;
        }
        let (mut sources, mut planes) = (Vec::new(), 0);
        for (column, uses) in uses.iter_mut().enumerate().filter(|(_, uses)| !uses.is_empty()) {
            let source = Source::new(column, levels(column), uses);
            uses.iter_mut().for_each(|(_, step)| step.plane += planes as u32);
            planes += source.recipes.len();
            sources.push(source);
        }
        Some(Self { sources, steps, planes })
    }

    pub(super) fn blank_planes(&self) -> Vec<Plane> {
        vec![Plane([0; BLOCK]); self.planes]
    }

    /// Fills `planes` from at most a block of `rows`.
    #[inline(always)]
    pub(super) fn load(
        &self,
        matrix: Matrix<'_>,
        readings: &Readings,
        rows: Range<usize>,
        planes: &mut [Plane],
    ) {
        let (mut values, mut bins) = ([0.0; BLOCK], [0; BLOCK]);
        let (values, bins) = (&mut values[..rows.len()], &mut bins[..rows.len()]);
        let mut planes = planes.iter_mut();
        for (index, source) in self.sources.iter().enumerate() {
            prefetch_rows(matrix, rows.end..rows.end + BLOCK, index, self.sources.len());
            let reading = &readings[source.column];
            read_stretch(matrix, readings.column(source.column), rows.start, values);
            if !matches!(reading, Reading::Number) {
                values.iter_mut().for_each(|value| *value = reading.read(*value));
            }
            match reading.levels() {
                None => source.cuts.encode(values, bins),
                Some(_) => {
                    bins.iter_mut().zip(&*values).for_each(|(bin, &level)| *bin = level as u32)
                }
            }
            for (recipe, Plane(bytes)) in source.recipes.iter().zip(&mut planes) {
                let pairs = bytes.iter_mut().zip(&*bins);
                match *recipe {
                    Recipe::Sets(ref table) => {
                        pairs.for_each(|(byte, &bin)| *byte = table[bin as usize])
                    }
                    Recipe::Rank { first, missing_left } => {
                        let missing = if missing_left { 0 } else { 255 };
                        for (byte, &bin) in pairs {
                            *byte = signed(if bin == 0 {
                                missing
                            } else {
                                bin.saturating_sub(first).min(255)
                            });
                        }
                    }
                }
            }
        }
    }

    /// The leaf of each row of the block in `N` trees from `first`. Each split must wait for the one
    /// before it, so several trees go side by side.
    pub(super) fn leaves<const N: usize>(
        &self,
        first: usize,
        planes: &[Plane],
    ) -> [[u8; BLOCK]; N] {
        let trees: [&[Step]; N] = std::array::from_fn(|member| &self.steps[first + member][..]);
        let shared = trees.iter().map(|steps| steps.len()).min().unwrap_or(0);
        simd::vectorised(
            #[inline(always)]
            || {
                let mut leaves = [[0; BLOCK]; N];
                for index in 0..shared {
                    for (steps, leaves) in trees.iter().zip(&mut leaves) {
                        steps[index].apply(planes, leaves);
                    }
                }
                for (steps, leaves) in trees.iter().zip(&mut leaves) {
                    steps[shared..].iter().for_each(|step| step.apply(planes, leaves));
                }
                leaves
            },
        )
    }
}

impl Step {
    /// Moves the rows of its leaf that pass its test to the new leaf.
    #[inline(always)]
    fn apply(self, planes: &[Plane], leaves: &mut [u8; BLOCK]) {
        let Plane(bytes) = &planes[self.plane as usize];
        for row in 0..BLOCK {
            let moves = (leaves[row] == self.leaf) & (bytes[row] & self.mask > self.limit);
            leaves[row] = leaves[row].max(self.new_leaf & u8::from(moves).wrapping_neg());
        }
    }
}

impl Source {
    /// Plans a column's planes, and points each step that uses it at one of them.
    fn new(column: usize, levels: usize, uses: &mut [(&Test, &mut Step)]) -> Self {
        let mut thresholds: Vec<f64> =
            uses.iter().filter_map(|(test, _)| Some(test.threshold()?.0)).collect();
        thresholds.sort_unstable_by(f64::total_cmp);
        thresholds.dedup();
        let mut recipes = Vec::new();
        for (index, (test, step)) in uses.iter_mut().enumerate() {
            if let Some((threshold, missing_left)) = test.threshold() {
                let rank = thresholds.partition_point(|&other| other < threshold);
                let recipe = Recipe::Rank { first: (rank - rank % RANKS) as u32, missing_left };
                let plane =
                    recipes.iter().position(|known| *known == recipe).unwrap_or_else(|| {
                        recipes.push(recipe);
                        recipes.len() - 1
                    });
                (step.plane, step.mask, step.limit) =
                    (plane as u32, -1, signed((rank % RANKS) as u32 + 1));
            } else if let Test::Among(set) = test {
                (step.plane, step.mask) = ((index / SETS) as u32, 1 << (index % SETS));
                recipes.resize_with(index / SETS + 1, || Recipe::Sets(vec![i8::MAX; levels]));
                if let Some(Recipe::Sets(table)) = recipes.last_mut() {
                    set.iter().for_each(|&level| table[usize::from(level)] &= !step.mask);
                }
            }
        }
        Self { column, cuts: Cuts::new(thresholds), recipes }
    }
}

/// Moves 0..=255 to -128..=127: AVX2 compares only signed bytes.
#[inline(always)]
fn signed(rank: u32) -> i8 {
    (rank as u8 ^ 0x80) as i8
}
