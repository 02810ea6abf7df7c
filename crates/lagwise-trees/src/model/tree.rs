//! One tree, as the list of its splits in the order they were made.

use serde::{Deserialize, Serialize};

use super::{Reading, Readings};

/// Which values go left.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Test {
    /// Numbers up to the threshold, and missing values if the flag is set.
    AtMost(f64, bool),
    /// Every number, but not missing values.
    Present,
    /// These rising levels.
    Among(Box<[u16]>),
}

impl Test {
    /// Keeps infinity out of models, since text formats cannot hold it.
    pub(crate) fn at_most(threshold: f64, missing_left: bool) -> Self {
        if threshold == f64::INFINITY && !missing_left {
            Self::Present
        } else {
            Self::AtMost(threshold, missing_left)
        }
    }

    /// The threshold of a numeric test, and whether missing values go left.
    pub(crate) fn threshold(&self) -> Option<(f64, bool)> {
        match *self {
            Self::AtMost(threshold, missing_left) => Some((threshold, missing_left)),
            Self::Present => Some((f64::INFINITY, false)),
            Self::Among(_) => None,
        }
    }

    /// Whether a value, as [`Reading::read`] gives it, goes left.
    #[inline]
    pub(crate) fn goes_left(&self, value: f64) -> bool {
        match self {
            Self::AtMost(threshold, missing_left) => {
                (value <= *threshold) | (value.is_nan() & missing_left)
            }
            Self::Present => !value.is_nan(),
            Self::Among(levels) => levels.binary_search(&(value as u16)).is_ok(),
        }
    }
}

/// Split `s` divides `leaf`: the left part keeps its number, and the right becomes leaf `s + 1`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Split {
    pub(crate) leaf: u32,
    /// An index of the model's [`Readings`].
    pub(crate) column: u32,
    pub(crate) test: Test,
    pub(crate) gain: f64,
}

/// A leaf's linear model.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Line {
    pub(crate) intercept: f64,
    /// Columns and their slopes.
    pub(crate) terms: Vec<(u32, f64)>,
}

impl Line {
    pub(crate) fn is_finite(&self) -> bool {
        self.intercept.is_finite() && self.terms.iter().all(|term| term.1.is_finite())
    }
}

#[derive(Debug, Clone, PartialEq, Default, Serialize, Deserialize)]
pub(crate) struct Tree {
    pub(crate) splits: Vec<Split>,
    /// The first output that the tree adds to.
    pub(crate) output: usize,
    /// Leaves by outputs.
    pub(crate) values: Vec<f64>,
    /// The training rows in each leaf.
    pub(crate) counts: Vec<u32>,
    /// One a leaf, or none.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) lines: Vec<Line>,
}

impl Tree {
    /// A single leaf.
    pub(crate) fn constant(output: usize, value: f64) -> Self {
        Self { output, values: vec![value], counts: vec![1], ..Self::default() }
    }

    pub(crate) fn leaves(&self) -> usize {
        self.splits.len() + 1
    }

    /// The number of rows it was grown on.
    pub(crate) fn rows(&self) -> usize {
        self.counts.iter().map(|&count| count as usize).sum()
    }

    /// Multiplies the tree's predictions by `factor`.
    pub(crate) fn scale(&mut self, factor: f64) {
        self.values.iter_mut().for_each(|value| *value *= factor);
        for line in &mut self.lines {
            line.intercept *= factor;
            line.terms.iter_mut().for_each(|term| term.1 *= factor);
        }
    }

    /// The number of outputs that the tree adds to.
    pub(crate) fn width(&self) -> usize {
        self.values.len() / self.leaves()
    }

    /// The value of a one-output `leaf` for the row whose columns `row` gives. A linear leaf falls
    /// back on its constant where one of its columns is missing or infinite.
    #[inline]
    pub(crate) fn value(&self, leaf: usize, row: impl Fn(usize) -> f64) -> f64 {
        let linear = self.lines.get(leaf).map(|line| {
            let terms = line.terms.iter().map(|&(column, slope)| slope * row(column as usize));
            terms.fold(line.intercept, |sum, term| sum + term)
        });
        linear.filter(|value| value.is_finite()).unwrap_or(self.values[leaf])
    }

    /// The node of each split and of each leaf. The root is node 0, and split `s` has the children
    /// `2s + 1` and `2s + 2`.
    pub(crate) fn nodes(&self) -> (Vec<usize>, Vec<usize>) {
        let mut leaves = vec![0];
        let place = |(index, split): (usize, &Split)| {
            leaves.push(2 * index + 2);
            std::mem::replace(&mut leaves[split.leaf as usize], 2 * index + 1)
        };
        (self.splits.iter().enumerate().map(place).collect(), leaves)
    }

    /// For each node, the sum of `of` over the leaves below it.
    pub(crate) fn node_sums(&self, of: impl Fn(usize) -> f64) -> Vec<f64> {
        let (split_nodes, leaf_nodes) = self.nodes();
        let mut sums = vec![0.0; 2 * self.leaves() - 1];
        leaf_nodes.iter().enumerate().for_each(|(leaf, &node)| sums[node] = of(leaf));
        for (split, &node) in split_nodes.iter().enumerate().rev() {
            sums[node] = sums[2 * split + 1] + sums[2 * split + 2];
        }
        sums
    }

    /// Whether every index is in range and every number usable.
    pub(crate) fn is_valid(&self, readings: &Readings, outputs: usize) -> bool {
        let split_is_valid = |(index, split): (usize, &Split)| {
            let levels = readings.get(split.column as usize).map(Reading::levels);
            split.leaf as usize <= index
                && match (&split.test, levels) {
                    (Test::Among(set), Some(Some(levels))) => {
                        set.is_sorted()
                            && set.iter().all(|&level| usize::from(level) < levels.count())
                    }
                    (test, Some(None)) => test.threshold().is_some_and(|(at, _)| !at.is_nan()),
                    _ => false,
                }
        };
        let mut terms = self.lines.iter().flat_map(|line| &line.terms);
        self.splits.iter().enumerate().all(split_is_valid)
            && self.counts.len() == self.leaves()
            && self.values.len() == self.leaves() * self.width()
            && (self.width() == 1 || self.width() == outputs && self.lines.is_empty())
            && self.output <= outputs - self.width()
            && self.values.iter().all(|value| value.is_finite())
            && [0, self.leaves()].contains(&self.lines.len())
            && terms.all(|term| (term.0 as usize) < readings.columns())
    }
}
