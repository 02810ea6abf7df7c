//! A sum of trees.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::OnceLock;

use lagwise_regress::{Error, Matrix, Result};
use ndarray::Array2;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::replay::{BLOCK, Replay};
use super::single::Single;
use super::walk::{LANES, Walker};
use super::{Reading, Readings, Tree};
use crate::{parallel, simd};

/// Fewer rows than this are walked one by one, which beats replaying a mostly empty block.
const MIN_REPLAY_ROWS: usize = 8;

/// Starting values, and trees that add to them.
#[derive(Debug, Clone)]
pub(crate) struct Ensemble {
    pub(crate) readings: Readings,
    /// One an output.
    pub(crate) starts: Vec<f64>,
    pub(super) trees: Vec<Tree>,
    /// Whether there is one output, and every leaf is a constant.
    is_simple: bool,
    single: Option<Single>,
    walker: OnceLock<Walker>,
    replay: OnceLock<Option<Replay>>,
}

impl Ensemble {
    pub(crate) fn new(readings: Readings, starts: Vec<f64>, trees: Vec<Tree>) -> Result<Self> {
        let invalid = |part: &str| {
            Error::Learner(format!("{part} is damaged, or holds a number that is not finite"))
        };
        if starts.is_empty() || !starts.iter().all(|start| start.is_finite()) {
            return Err(invalid("the model's starting value"));
        }
        let columns = readings.len().checked_sub(readings.further.len());
        if columns.is_none_or(|columns| readings.further.iter().any(|&at| at as usize >= columns)) {
            return Err(invalid("the model's list of columns"));
        }
        if let Some(index) = trees.iter().position(|tree| !tree.is_valid(&readings, starts.len())) {
            return Err(invalid(&format!("tree {index}")));
        }
        let leaves: usize = trees.iter().map(Tree::leaves).sum();
        Error::require(leaves < 1 << 31, "leaves", leaves, "below 2^31 in the whole model")?;
        // Predicting one row must not allocate, so what it needs is built now; the rest can wait.
        let single = Single::new(&trees, &readings);
        let walker =
            if single.is_some() { OnceLock::new() } else { Walker::new(&trees, &readings).into() };
        let is_simple = starts.len() == 1 && trees.iter().all(|tree| tree.lines.is_empty());
        Ok(Self { readings, starts, trees, is_simple, single, walker, replay: OnceLock::new() })
    }

    /// This ensemble and more `trees`, whose splits read the table's columns by these `readings`.
    pub(crate) fn extended(&self, readings: Vec<Reading>, mut trees: Vec<Tree>) -> Result<Self> {
        let (mut all, mut indices) = (self.readings.clone(), vec![None; readings.len()]);
        for split in trees.iter_mut().flat_map(|tree| &mut tree.splits) {
            let column = split.column as usize;
            split.column = *indices[column]
                .get_or_insert_with(|| all.include(column, readings[column].clone()));
        }
        Self::new(all, self.starts.clone(), self.trees.iter().cloned().chain(trees).collect())
    }

    /// The first `count` trees of each output.
    pub(crate) fn first(&self, count: usize) -> Self {
        let mut seen = vec![0; self.outputs()];
        let is_early = |tree: &&Tree| {
            seen[tree.output] += 1;
            seen[tree.output] <= count
        };
        let trees = self.trees.iter().filter(is_early).cloned().collect();
        Self::new(self.readings.clone(), self.starts.clone(), trees).expect("part of a valid model")
    }

    /// For each output, the trees that add to it.
    pub(crate) fn trees_by_output(&self) -> Vec<Vec<&Tree>> {
        let mut lists = vec![Vec::new(); self.outputs()];
        for tree in &self.trees {
            lists[tree.output..][..tree.width()].iter_mut().for_each(|list| list.push(tree));
        }
        lists
    }

    pub(crate) fn columns(&self) -> usize {
        self.readings.columns()
    }

    pub(crate) fn outputs(&self) -> usize {
        self.starts.len()
    }

    pub(crate) fn trees(&self) -> &[Tree] {
        &self.trees
    }

    /// Passes `visit` each tree's number and the leaf that `row` reaches in it.
    #[inline(always)]
    pub(crate) fn visit_leaves(
        &self,
        row: impl Fn(usize) -> f64,
        mut visit: impl FnMut(usize, usize),
    ) {
        let row = |index: usize| row(self.readings.column(index));
        if let Some(single) = &self.single {
            return single.visit_leaves(&self.readings, row, visit);
        }
        for first in (0..self.trees.len()).step_by(LANES) {
            let count = LANES.min(self.trees.len() - first);
            let leaves =
                self.walker().descend(self, count, |lane| first + lane, |_, column| row(column));
            (first..first + count).zip(leaves).for_each(|(tree, leaf)| visit(tree, leaf as usize));
        }
    }

    /// Writes the sums of one row, without allocating.
    pub(crate) fn sum_row<T: Copy + Into<f64>>(&self, row: &[T], sums: &mut [f64]) -> Result<()> {
        Error::same_size("columns", self.columns(), row.len())?;
        Error::same_size("outputs", self.outputs(), sums.len())?;
        sums.copy_from_slice(&self.starts);
        let row = |column: usize| row[column].into();
        if let Some(single) = self.single.as_ref().filter(|_| self.is_simple) {
            let row = |index: usize| row(self.readings.column(index));
            sums[0] = single.add_values(&self.readings, row, sums[0]);
        } else {
            self.visit_leaves(row, |tree, leaf| add_leaf(&self.trees[tree], leaf, row, sums));
        }
        Ok(())
    }

    /// The sums of every row, as rows by outputs, each passed through `finish`.
    pub(crate) fn sum(
        &self,
        matrix: Matrix<'_>,
        finish: &(dyn Fn(&mut [f64]) + Sync),
    ) -> Result<Array2<f64>> {
        self.map_rows(matrix, self.outputs(), 4 * self.trees.len(), |rows, sums| {
            sums.chunks_mut(self.outputs()).for_each(|sums| sums.copy_from_slice(&self.starts));
            if rows.len() < MIN_REPLAY_ROWS {
                self.walk_each_row(matrix, rows, sums);
            } else if let Some(replay) =
                self.replay.get_or_init(|| Replay::new(&self.trees, &self.readings))
            {
                self.replay_blocks(replay, matrix, rows, sums);
            } else {
                self.walk_each_tree(matrix, rows, sums);
            }
            sums.chunks_mut(self.outputs()).for_each(finish);
        })
    }

    /// `width` numbers a row, which `fill` writes for stretches of rows at about `row_cycles` each.
    pub(crate) fn map_rows(
        &self,
        matrix: Matrix<'_>,
        width: usize,
        row_cycles: usize,
        fill: impl Fn(Range<usize>, &mut [f64]) + Sync,
    ) -> Result<Array2<f64>> {
        Error::same_size("columns", self.columns(), matrix.columns())?;
        let rows = matrix.rows();
        let mut results = vec![0.0; rows * width];
        // A single call may have to wake the pool, which costs far more than a step of a fit.
        if rows > BLOCK && parallel::worth_sharing(rows.saturating_mul(row_cycles) / 32) {
            let stretch = rows.div_ceil(4 * rayon::current_num_threads()).next_multiple_of(BLOCK);
            results.par_chunks_mut(stretch * width).enumerate().for_each(|(index, results)| {
                fill(index * stretch..rows.min((index + 1) * stretch), results);
            });
        } else {
            fill(0..rows, &mut results);
        }
        Ok(Array2::from_shape_vec((rows, width), results).expect("sized to fit"))
    }

    fn walker(&self) -> &Walker {
        self.walker.get_or_init(|| Walker::new(&self.trees, &self.readings))
    }

    fn walk_each_row(&self, matrix: Matrix<'_>, rows: Range<usize>, sums: &mut [f64]) {
        for (row, sums) in rows.zip(sums.chunks_mut(self.outputs())) {
            let values: Vec<f64> =
                (0..self.columns()).map(|column| matrix.get(row, column)).collect();
            self.sum_row(&values, sums).expect("sized to fit");
        }
    }

    /// Keeps one large tree in the cache while many rows pass through it.
    fn walk_each_tree(&self, matrix: Matrix<'_>, rows: Range<usize>, sums: &mut [f64]) {
        for (index, tree) in self.trees.iter().enumerate() {
            for (first, sums) in
                rows.clone().step_by(LANES).zip(sums.chunks_mut(LANES * self.outputs()))
            {
                let value = |lane: usize, column| matrix.get(first + lane, column);
                let leaves = self.walker().descend(
                    self,
                    LANES.min(rows.end - first),
                    |_| index,
                    |lane, at| value(lane, self.readings.column(at)),
                );
                for (lane, sums) in sums.chunks_mut(self.outputs()).enumerate() {
                    add_leaf(tree, leaves[lane] as usize, |column| value(lane, column), sums);
                }
            }
        }
    }

    fn replay_blocks(
        &self,
        replay: &Replay,
        matrix: Matrix<'_>,
        rows: Range<usize>,
        sums: &mut [f64],
    ) {
        let mut planes = replay.blank_planes();
        let outputs = self.outputs();

        for (first, sums) in rows.clone().step_by(BLOCK).zip(sums.chunks_mut(BLOCK * outputs)) {
            let block = first..rows.end.min(first + BLOCK);
            simd::vectorised(
                #[inline(always)]
                || replay.load(matrix, &self.readings, block, &mut planes),
            );
            // Adding several trees in one pass saves loading and storing the sums for each.
            let (groups, _) =
                self.trees[..if self.is_simple { self.trees.len() } else { 0 }].as_chunks::<4>();
            for (group, trees) in groups.iter().enumerate() {
                let leaves = replay.leaves::<4>(4 * group, &planes);
                let values = trees.each_ref().map(|tree| &tree.values[..]);
                for (sum, row) in sums.iter_mut().zip(0..BLOCK) {
                    *sum = (0..4).fold(*sum, |sum, member| {
                        sum + values[member][usize::from(leaves[member][row])]
                    });
                }
            }
            for (index, tree) in self.trees.iter().enumerate().skip(4 * groups.len()) {
                for ((row, sums), leaf) in (first..)
                    .zip(sums.chunks_mut(outputs))
                    .zip(replay.leaves::<1>(index, &planes)[0])
                {
                    add_leaf(tree, leaf.into(), |column| matrix.get(row, column), sums);
                }
            }
        }
    }
}

#[inline(always)]
fn add_leaf(tree: &Tree, leaf: usize, row: impl Fn(usize) -> f64, sums: &mut [f64]) {
    if tree.values.len() == tree.leaves() {
        sums[tree.output] += tree.value(leaf, row);
    } else {
        let values = &tree.values[leaf * sums.len()..];
        sums.iter_mut().zip(values).for_each(|(sum, value)| *sum += value);
    }
}

/// What is saved of an ensemble.
#[derive(Serialize, Deserialize)]
#[serde(rename = "Ensemble")]
struct Saved<'a> {
    readings: Cow<'a, [Reading]>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    further_readings: Vec<u32>,
    starts: Cow<'a, [f64]>,
    trees: Cow<'a, [Tree]>,
}

impl Serialize for Ensemble {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let saved = Saved {
            readings: Cow::from(&self.readings.all),
            further_readings: self.readings.further.clone(),
            starts: Cow::from(&self.starts),
            trees: Cow::from(&self.trees),
        };
        saved.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Ensemble {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let Saved { readings, further_readings, starts, trees } = Saved::deserialize(deserializer)?;
        let readings = Readings { all: readings.into(), further: further_readings };
        Self::new(readings, starts.into(), trees.into()).map_err(serde::de::Error::custom)
    }
}
