//! Exact SHAP values, which are those of TreeSHAP (Lundberg, Erion and Lee, 2018).
//!
//! On the way to a leaf, a share `z` of the training rows meets the conditions on a column, and the
//! explained row does (`o = 1`) or does not (`o = 0`). With `f(t) = z (1 − t) + o t`, the leaf gives
//! that column
//!
//! ```text
//! value × ∫ (o − z) / f(t) × Π f(t) dt,   from 0 to 1, with the product over all the path's columns.
//! ```
//!
//! The integrand is a polynomial, so a few Gauss-Legendre points give the integral exactly. Products
//! are carried down the tree and their sums back up, so a row costs nodes times points.

use std::f64::consts::PI;
use std::ops::Range;

use lagwise_regress::{Error, Matrix, Result};
use ndarray::Array2;

use super::{Ensemble, Readings, Tree};
use crate::data::read_column;
use crate::simd;

/// The rows explained at once, one to a vector lane.
const LANES: usize = 16;

type Lanes = [f64; LANES];

impl Ensemble {
    /// For each row and output, every column's contribution and then the expected value.
    pub(crate) fn shap(&self, matrix: Matrix<'_>) -> Result<Array2<f64>> {
        let constant_leaves = self.trees.iter().all(|tree| tree.lines.is_empty());
        Error::require(constant_leaves, "linear_leaves", true, "off for SHAP values")?;
        let stride = self.columns() + 1;
        let width = stride * self.outputs();
        self.map_rows(matrix, width, 400 * self.trees.len(), |rows, results| {
            let (mut expected, mut rules) = (self.starts.clone(), Vec::new());
            for tree in &self.trees {
                let mut explainer = Explainer::new(tree, &self.readings, &mut rules);
                explainer.add_expected(&mut expected[tree.output..]);
                for (first, results) in
                    rows.clone().step_by(LANES).zip(results.chunks_mut(LANES * width))
                {
                    let (rows, results) =
                        (first..rows.end.min(first + LANES), &mut results[tree.output * stride..]);
                    simd::vectorised(
                        #[inline(always)]
                        || explainer.explain(matrix, rows, results, width),
                    );
                }
            }
            for (result, expected) in results.chunks_mut(stride).zip(expected.iter().cycle()) {
                result[stride - 1] = *expected;
            }
        })
    }
}

/// The way from a split to one of its children.
#[derive(Clone, Copy)]
struct Edge {
    /// The child's.
    depth: usize,
    split: usize,
    is_left: bool,
    leaf: Option<usize>,
    column: usize,
    /// The depth of the last edge above on the same column; 0 if there is none.
    earlier: usize,
    /// The column's `z` before this edge, and after it.
    shares: [f64; 2],
}

struct Explainer<'a> {
    tree: &'a Tree,
    readings: &'a Readings,
    /// Depth first.
    edges: Vec<Edge>,
    /// The points of the integral, and their weights.
    rule: &'a [(f64, f64)],
    /// For each depth on the way to the current node: the edge into it, and `o` after that edge.
    path: Vec<(usize, Lanes)>,
    /// For each depth, whether the rows go left from it.
    lefts: Vec<Lanes>,
    /// Depths by points: the point's weight times `Π f`.
    products: Vec<Lanes>,
    /// Depths by outputs by points: the sum of value times product over the leaves seen below.
    sums: Vec<Lanes>,
}

impl<'a> Explainer<'a> {
    /// `rules` keeps the integration rules that have been needed, by their number of points.
    fn new(tree: &'a Tree, readings: &'a Readings, rules: &'a mut Vec<Vec<(f64, f64)>>) -> Self {
        let (edges, most_columns) = edges(tree, readings);
        let points = most_columns.div_ceil(2);
        rules.resize(rules.len().max(points + 1), Vec::new());
        if rules[points].is_empty() {
            rules[points] = gauss_legendre(points);
        }
        let depths = edges.iter().fold(0, |most, edge| edge.depth.max(most)) + 1;
        let mut products: Vec<Lanes> = rules[points].iter().map(|point| [point.1; LANES]).collect();
        products.resize(depths * points, [0.0; LANES]);
        Self {
            tree,
            readings,
            edges,
            rule: &rules[points],
            path: vec![(0, [1.0; LANES]); depths],
            lefts: vec![[0.0; LANES]; depths],
            products,
            sums: vec![[0.0; LANES]; depths * tree.width() * points],
        }
    }

    /// Adds the mean of each of the tree's outputs over its training rows.
    fn add_expected(&self, expected: &mut [f64]) {
        let rows = self.tree.counts.iter().map(|&count| f64::from(count.max(1)));
        let total: f64 = rows.clone().sum();
        for (values, rows) in self.tree.values.chunks(self.tree.width()).zip(rows) {
            expected.iter_mut().zip(values).for_each(|(mean, value)| *mean += value * rows / total);
        }
    }

    /// Adds the tree's part to `results`, which has `width` numbers a row and starts at the tree's
    /// first output.
    #[inline(always)]
    fn explain(
        &mut self,
        matrix: Matrix<'_>,
        rows: Range<usize>,
        results: &mut [f64],
        width: usize,
    ) {
        for index in 0..self.edges.len() {
            let edge = self.edges[index];
            if edge.is_left {
                let split = &self.tree.splits[edge.split];
                let (reading, lefts) =
                    (&self.readings[split.column as usize], &mut self.lefts[edge.depth - 1]);
                read_column(matrix, edge.column, rows.clone(), &mut *lefts);
                for value in &mut lefts[..rows.len()] {
                    *value = split.test.goes_left(reading.read(*value)).into();
                }
            }
            self.descend(index);
            let next_depth = self.edges.get(index + 1).map_or(1, |next| next.depth);
            for depth in (next_depth..=edge.depth).rev() {
                self.ascend(depth, results, width);
            }
        }
    }

    /// Replaces the factor of an edge's column in the products.
    #[inline(always)]
    fn descend(&mut self, index: usize) {
        let Edge { depth, is_left, leaf, earlier, shares: [before, after], .. } = self.edges[index];
        let (was, lefts, mut is) = (self.path[earlier].1, self.lefts[depth - 1], [0.0; LANES]);
        for lane in 0..LANES {
            is[lane] = if lefts[lane] == f64::from(is_left) { was[lane] } else { 0.0 };
        }
        self.path[depth] = (index, is);

        let (points, outputs) = (self.rule.len(), self.tree.width());
        for (point, &(t, _)) in self.rule.iter().enumerate() {
            let (per_old, unmet) = (1.0 / (before * (1.0 - t) + t), after * (1.0 - t));
            let (kept, lost, long_lost) = ((unmet + t) * per_old, unmet * per_old, after / before);
            let mut product = self.products[(depth - 1) * points + point];
            for lane in 0..LANES {
                let unmet = if was[lane] > 0.0 { lost } else { long_lost };
                product[lane] *= if is[lane] > 0.0 { kept } else { unmet };
            }
            self.products[depth * points + point] = product;
            for output in 0..outputs {
                let value = leaf.map_or(0.0, |leaf| self.tree.values[leaf * outputs + output]);
                let sum = &mut self.sums[(depth * outputs + output) * points + point];
                (0..LANES).for_each(|lane| sum[lane] = value * product[lane]);
            }
        }
    }

    /// Credits the column of the edge into `depth` with all the leaves below, and takes back what
    /// the earlier edge on that column will give it for them.
    #[inline(always)]
    fn ascend(&mut self, depth: usize, results: &mut [f64], width: usize) {
        let (index, is) = self.path[depth];
        let Edge { column, earlier, shares: [before, after], .. } = self.edges[index];
        let (was, points, outputs) = (self.path[earlier].1, self.rule.len(), self.tree.width());
        for output in 0..outputs {
            let mut credit = [0.0; LANES];
            for (point, &(t, _)) in self.rule.iter().enumerate() {
                let met = |share: f64| (1.0 - share) / (share * (1.0 - t) + t);
                let (kept, lost) = (met(after) - met(before), -1.0 / (1.0 - t) - met(before));
                let place = (depth * outputs + output) * points + point;
                let sum = self.sums[place];
                let parent = &mut self.sums[place - outputs * points];
                for lane in 0..LANES {
                    credit[lane] += sum[lane] * if is[lane] > 0.0 { kept } else { lost };
                    parent[lane] += sum[lane];
                }
            }
            let cells = results[output * (self.readings.columns() + 1) + column..]
                .iter_mut()
                .step_by(width);
            cells.zip(0..LANES).for_each(|(cell, lane)| *cell += credit[lane] * was[lane]);
        }
    }
}

/// A tree's edges, depth first and left first, and the most columns on the way to any leaf.
fn edges(tree: &Tree, readings: &Readings) -> (Vec<Edge>, usize) {
    let (split_nodes, leaf_nodes) = tree.nodes();
    let rows = tree.node_sums(|leaf| tree.counts[leaf].max(1).into());
    let mut roles = vec![Err(0); rows.len()];
    split_nodes.iter().enumerate().for_each(|(split, &node)| roles[node] = Ok(split));
    leaf_nodes.iter().enumerate().for_each(|(leaf, &node)| roles[node] = Err(leaf));

    let (mut edges, mut path, mut most_columns) = (Vec::new(), Vec::<Edge>::new(), 0);
    // Each node to come, its depth, and the distinct columns above its parent.
    let mut pending = if tree.splits.is_empty() { Vec::new() } else { vec![(2, 1, 0), (1, 1, 0)] };
    while let Some((node, depth, columns)) = pending.pop() {
        let split: usize = (node - 1) / 2;
        let column = readings.column(tree.splits[split].column as usize);
        path.truncate(depth - 1);
        let earlier = path.iter().rfind(|edge| edge.column == column);
        let (earlier, before) = earlier.map_or((0, 1.0), |edge| (edge.depth, edge.shares[1]));
        let shares = [before, before * rows[node] / rows[split_nodes[split]]];
        let (is_left, leaf) = (node % 2 == 1, roles[node].err());
        path.push(Edge { depth, split, is_left, leaf, column, earlier, shares });
        edges.extend(path.last());
        let columns = columns + usize::from(earlier == 0);
        most_columns = most_columns.max(columns);
        if let Ok(below) = roles[node] {
            pending.extend([2, 1].map(|side| (2 * below + side, depth + 1, columns)));
        }
    }
    (edges, most_columns)
}

/// Points between 0 and 1, and weights, that integrate any polynomial of a degree below `2 * count`.
fn gauss_legendre(count: usize) -> Vec<(f64, f64)> {
    /// Each doubles the correct digits, and the first guess has two.
    const NEWTON_STEPS: usize = 6;
    let order = count as f64;
    let point = |index: usize| {
        // A series, since the system's cosine differs between platforms.
        let angle = PI * (index as f64 + 0.75) / (order + 0.5);
        let terms = (1..14).rev().map(|term| f64::from(2 * term * (2 * term - 1)));
        let mut root = terms.fold(1.0, |rest, divisor| 1.0 - rest * angle * angle / divisor);
        let mut slope = 0.0;
        for _ in 0..NEWTON_STEPS {
            let (value, lower) = (1..count).fold((root, 1.0), |(value, lower), degree| {
                let degree = degree as f64;
                (((2.0 * degree + 1.0) * root * value - degree * lower) / (degree + 1.0), value)
            });
            slope = order * (root * value - lower) / (root * root - 1.0);
            root -= value / slope;
        }
        ((1.0 - root) / 2.0, 1.0 / ((1.0 - root * root) * slope * slope))
    };
    (0..count).map(point).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_rule_integrates_powers_exactly() {
        for count in [1, 2, 3, 8, 40, 300] {
            let rule = super::gauss_legendre(count);
            for power in 0..2 * count as i32 {
                let integral: f64 = rule.iter().map(|(t, weight)| weight * t.powi(power)).sum();
                assert!((integral * f64::from(power + 1) - 1.0).abs() < 1e-11, "{count} {power}");
            }
        }
    }
}
