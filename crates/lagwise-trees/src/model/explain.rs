//! What a model's columns contribute: importance, and exact SHAP values.
//!
//! SHAP follows algorithm 2 of Lundberg, Erion and Lee (2018), "Consistent Individualized Feature
//! Attribution for Tree Ensembles".

use lagwise_regress::{Error, Matrix, Result};
use ndarray::Array2;

use super::{Ensemble, Split, Tree};

/// The methods that every model with an `ensemble` offers.
macro_rules! summaries {
    () => {
        /// The number of trees, over all outputs.
        pub fn trees(&self) -> usize {
            self.ensemble.trees().len()
        }

        /// For each column, the total gain of the splits on it: under L2, the fall in squared error.
        pub fn gain_importance(&self) -> Vec<f64> {
            self.ensemble.importance(|split| split.gain)
        }

        /// For each column, the number of splits on it.
        pub fn split_importance(&self) -> Vec<usize> {
            self.ensemble.importance(|_| 1)
        }
    };
}
pub(crate) use summaries;

impl Ensemble {
    /// For each column, the sum of `measure` over the splits on it.
    pub(crate) fn importance<T: Clone + Default + std::ops::AddAssign>(
        &self,
        measure: impl Fn(&Split) -> T,
    ) -> Vec<T> {
        let mut totals = vec![T::default(); self.columns()];
        for split in self.trees.iter().flat_map(|tree| &tree.splits) {
            totals[split.column as usize] += measure(split);
        }
        totals
    }

    /// For each row and output, every column's contribution and then the expected value.
    pub(crate) fn shap(&self, matrix: Matrix<'_>) -> Result<Array2<f64>> {
        let constant_leaves = self.trees.iter().all(|tree| tree.lines.is_empty());
        Error::require(constant_leaves, "linear_leaves", true, "off for SHAP values")?;
        let stride = self.columns() + 1;
        let width = stride * self.outputs();
        self.map_rows(matrix, width, 1000 * self.trees.len(), |rows, results| {
            for (result, start) in results.chunks_mut(stride).zip(self.starts.iter().cycle()) {
                result[stride - 1] = *start;
            }
            for tree in &self.trees {
                let mut explainer = Explainer::new(tree, stride);
                for (row, result) in rows.clone().zip(results.chunks_mut(width)) {
                    let goes_left = |split: &Split| {
                        let column = split.column as usize;
                        split.test.goes_left(self.readings[column].read(matrix.get(row, column)))
                    };
                    explainer.explain(goes_left, &mut result[tree.output * stride..]);
                }
            }
        })
    }
}

#[derive(Clone, Copy)]
enum Node {
    Split(usize),
    Leaf(usize),
}

/// A column on the way to a node.
#[derive(Clone, Copy)]
struct Condition {
    column: usize,
    /// The share of training rows that meet it.
    share: f64,
    /// Whether the explained row does.
    met: bool,
}

/// Distinct columns, and the Shapley weight of their subsets of each size.
#[derive(Default)]
struct Path {
    conditions: Vec<Condition>,
    weights: Vec<f64>,
}

impl Path {
    fn push(&mut self, condition: Condition) {
        self.conditions.push(condition);
        self.weights.push(0.0);
        let length = self.weights.len() as f64;
        for size in (0..self.conditions.len()).rev() {
            let weight = self.weights[size] / length;
            self.weights[size + 1] += f64::from(condition.met) * weight * (size + 1) as f64;
            self.weights[size] = condition.share * weight * (self.conditions.len() - size) as f64;
        }
    }

    /// The weights that the path would have without `condition`, from the largest size down.
    fn without(&self, condition: Condition) -> impl Iterator<Item = f64> {
        let (count, length) = (self.conditions.len(), self.weights.len() as f64);
        let mut carried = self.weights[count] * length;
        (0..count).rev().map(move |size| {
            let factor = condition.share * (count - size) as f64;
            if !condition.met {
                return self.weights[size] * length / factor;
            }
            let weight = carried / (size + 1) as f64;
            carried = self.weights[size] * length - weight * factor;
            weight
        })
    }

    /// Becomes `parent` with `condition` added, or merged with an earlier one on its column.
    fn extend(&mut self, parent: &Self, mut condition: Condition) {
        self.conditions.clone_from(&parent.conditions);
        self.weights.clone_from(&parent.weights);
        if let Some(at) =
            parent.conditions.iter().position(|other| other.column == condition.column)
        {
            let earlier = self.conditions.remove(at);
            self.weights.pop();
            self.weights
                .iter_mut()
                .rev()
                .zip(parent.without(earlier))
                .for_each(|(old, new)| *old = new);
            condition.share *= earlier.share;
            condition.met &= earlier.met;
        }
        self.push(condition);
    }
}

struct Explainer<'a> {
    tree: &'a Tree,
    stride: usize,
    /// Each node, and its training rows.
    nodes: Vec<(Node, f64)>,
    /// The mean value of each output.
    expected: Vec<f64>,
    /// The path to the current node's ancestor at each depth.
    paths: Vec<Path>,
}

impl<'a> Explainer<'a> {
    fn new(tree: &'a Tree, stride: usize) -> Self {
        let (split_nodes, leaf_nodes) = tree.nodes();
        let mut nodes = vec![(Node::Leaf(0), 0.0); 2 * tree.leaves() - 1];
        let rows = |leaf: usize| f64::from(tree.counts[leaf].max(1));
        leaf_nodes
            .iter()
            .enumerate()
            .for_each(|(leaf, &node)| nodes[node] = (Node::Leaf(leaf), rows(leaf)));
        for (split, &node) in split_nodes.iter().enumerate().rev() {
            nodes[node] = (Node::Split(split), nodes[2 * split + 1].1 + nodes[2 * split + 2].1);
        }
        let mut expected = vec![0.0; tree.width()];
        for (leaf, values) in tree.values.chunks(tree.width()).enumerate() {
            expected
                .iter_mut()
                .zip(values)
                .for_each(|(mean, value)| *mean += value * rows(leaf) / nodes[0].1);
        }
        Self {
            tree,
            stride,
            nodes,
            expected,
            paths: vec![Path { conditions: Vec::new(), weights: vec![1.0] }],
        }
    }

    /// Adds the tree's part to `result`, which starts at the tree's first output.
    fn explain(&mut self, goes_left: impl Fn(&Split) -> bool, result: &mut [f64]) {
        let mut add = |slot: usize, factor: f64, values: &[f64]| {
            values
                .iter()
                .enumerate()
                .for_each(|(output, value)| result[output * self.stride + slot] += factor * value);
        };
        add(self.stride - 1, 1.0, &self.expected);
        let mut pending = vec![(0, 0, None)];
        while let Some((node, depth, condition)) = pending.pop() {
            if let Some(condition) = condition {
                self.paths.resize_with(self.paths.len().max(depth + 1), Path::default);
                let (above, here) = self.paths.split_at_mut(depth);
                here[0].extend(&above[depth - 1], condition);
            }
            match self.nodes[node] {
                (Node::Split(index), rows) => {
                    let split = &self.tree.splits[index];
                    let left = goes_left(split);
                    for (child, met) in [(2 * index + 1, left), (2 * index + 2, !left)] {
                        let share = self.nodes[child].1 / rows;
                        pending.push((
                            child,
                            depth + 1,
                            Some(Condition { column: split.column as usize, share, met }),
                        ));
                    }
                }
                (Node::Leaf(leaf), _) => {
                    let (path, width) = (&self.paths[depth], self.expected.len());
                    for &condition in &path.conditions {
                        let factor = path.without(condition).sum::<f64>()
                            * (f64::from(condition.met) - condition.share);
                        add(condition.column, factor, &self.tree.values[leaf * width..][..width]);
                    }
                }
            }
        }
    }
}
