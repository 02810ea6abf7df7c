//! Finds one row's leaves without a branch that depends on the data.
//!
//! The row is first written as 64-bit *slots*, on which every test is `slot << shift > limit`. A
//! number's slot keeps its order, with missing values at one end; a category's has a bit a split.

use super::{MAX_TABLE_BYTES, Reading, Test, Tree};
use crate::math::sortable;

const SLOTS: usize = 1024;
/// Trees walked side by side, so that each hides the others' waits for memory.
const LANES: usize = 256;
/// Larger trees belong to forests, which are read a tree at a time.
const MAX_LEAVES: usize = 1024;

#[derive(Debug, Clone, Copy)]
struct Node {
    limit: u64,
    /// The right child follows the left. A leaf is its own left child, and has the highest limit.
    left: u32,
    slot: u16,
    shift: u8,
    lane: u8,
}

/// The slots that a categorical column fills.
#[derive(Debug, Clone)]
struct Sets {
    column: usize,
    first: usize,
    width: usize,
    /// Levels by slots.
    table: Vec<u64>,
}

#[derive(Debug, Clone, Default)]
pub(super) struct Single {
    /// Each numeric slot's column, and what it holds if the value is missing.
    numbers: Vec<(usize, u64)>,
    sets: Vec<Sets>,
    nodes: Vec<Node>,
    /// The number of each node that is a leaf.
    leaves: Vec<u16>,
    /// Each such node's first value, which saves following its tree's pointers.
    values: Vec<f64>,
    roots: Vec<u32>,
}

impl Single {
    /// `None` if the trees, the slots or the tables of levels would be too large.
    pub(super) fn new(trees: &[Tree], readings: &[Reading]) -> Option<Self> {
        let mut single = Self::default();
        let mut number_slots = vec![[None; 2]; readings.len()];
        let mut set_uses = vec![Vec::new(); readings.len()];
        for (index, tree) in trees.iter().enumerate() {
            if tree.leaves() > MAX_LEAVES {
                return None;
            }
            let (root, (split_nodes, leaf_nodes)) = (single.nodes.len(), tree.nodes());
            let leaf = |left| Node {
                limit: u64::MAX,
                left: left as u32,
                slot: 0,
                shift: 0,
                lane: index as u8,
            };
            single.roots.push(root as u32);
            single.nodes.extend((root..root + 2 * tree.leaves() - 1).map(leaf));
            single.leaves.resize(single.nodes.len(), 0);
            single.values.resize(single.nodes.len(), 0.0);
            for (node, leaf) in leaf_nodes.iter().zip(0..) {
                single.leaves[root + node] = leaf;
                single.values[root + node] = tree.values[usize::from(leaf) * tree.width()];
            }
            for (index, (split, at)) in tree.splits.iter().zip(split_nodes).enumerate() {
                let (node, column) = (&mut single.nodes[root + at], split.column as usize);
                node.left = (root + 2 * index + 1) as u32;
                if let Some((threshold, missing_left)) = split.test.threshold() {
                    node.limit = key(threshold);
                    node.slot = *number_slots[column][usize::from(missing_left)]
                        .get_or_insert_with(|| {
                            single.numbers.push((column, if missing_left { 0 } else { u64::MAX }));
                            (single.numbers.len() - 1) as u16
                        });
                } else if let Test::Among(levels) = &split.test {
                    set_uses[column].push((root + at, levels));
                }
            }
        }

        let (mut first, mut table_bytes) = (single.numbers.len(), 0);
        for (column, uses) in set_uses.iter().enumerate().filter(|(_, uses)| !uses.is_empty()) {
            let (width, levels) = (uses.len().div_ceil(64), readings[column].levels()?.count());
            table_bytes += 8 * width.min(SLOTS) * levels;
            if first + width > SLOTS || table_bytes > MAX_TABLE_BYTES {
                return None;
            }
            let mut table = vec![u64::MAX; width * levels];
            for (index, &(at, left_levels)) in uses.iter().enumerate() {
                let (slot, shift) = (index / 64, (index % 64) as u8);
                single.nodes[at] = Node {
                    limit: u64::MAX >> 1,
                    slot: (first + slot) as u16,
                    shift,
                    ..single.nodes[at]
                };
                left_levels.iter().for_each(|&level| {
                    table[usize::from(level) * width + slot] &= !(1 << 63 >> shift)
                });
            }
            single.sets.push(Sets { column, first, width, table });
            first += width;
        }
        (first <= SLOTS).then_some(single)
    }

    /// Passes `visit` each tree's number, in order, and the leaf that `row` reaches in it.
    #[inline(always)]
    pub(super) fn visit_leaves(
        &self,
        readings: &[Reading],
        row: impl Fn(usize) -> f64,
        mut visit: impl FnMut(usize, usize),
    ) {
        self.visit_nodes(readings, row, |tree, node| visit(tree, self.leaves[node].into()));
    }

    /// Adds to `sum`, in order, the first value of the leaf that `row` reaches in each tree.
    #[inline(always)]
    pub(super) fn add_values(
        &self,
        readings: &[Reading],
        row: impl Fn(usize) -> f64,
        mut sum: f64,
    ) -> f64 {
        self.visit_nodes(readings, row, |_, node| sum += self.values[node]);
        sum
    }

    #[inline(always)]
    fn visit_nodes(
        &self,
        readings: &[Reading],
        row: impl Fn(usize) -> f64,
        mut visit: impl FnMut(usize, usize),
    ) {
        let mut slots = [0; SLOTS];
        for (slot, &(column, missing)) in slots.iter_mut().zip(&self.numbers) {
            let value = readings[column].read(row(column));
            *slot = if value.is_nan() { missing } else { key(value) };
        }
        for &Sets { column, first, width, ref table } in &self.sets {
            let level = readings[column].read(row(column)) as usize;
            slots[first..][..width].copy_from_slice(&table[level * width..][..width]);
        }
        let mut reached = [0; LANES];
        for (roots, first) in self.roots.chunks(LANES).zip((0..).step_by(LANES)) {
            self.descend(&slots, roots, &mut reached);
            for (tree, &at) in (first..).zip(&reached[..roots.len()]) {
                visit(tree, at as usize);
            }
        }
    }

    fn descend(&self, slots: &[u64; SLOTS], roots: &[u32], reached: &mut [u32; LANES]) {
        let nodes = &self.nodes[..];
        let step = |at: u32| {
            let node = &nodes[at as usize];
            node.left
                + u32::from(
                    slots[usize::from(node.slot) % SLOTS].wrapping_shl(node.shift.into())
                        > node.limit,
                )
        };
        let (mut walking, mut active) = ([0; LANES], roots.len());
        walking[..active].copy_from_slice(roots);
        while active > 0 {
            // A few steps for each pass that drops the lanes that have arrived.
            for _ in 0..2 {
                walking[..active].iter_mut().for_each(|at| *at = step(step(*at)));
            }
            for index in 0..std::mem::take(&mut active) {
                let at = walking[index % LANES];
                let node = &nodes[at as usize];
                (reached[usize::from(node.lane)], walking[active % LANES]) = (at, at);
                active += usize::from(node.left != at);
            }
        }
    }
}

/// An integer with the order of `value`.
#[inline(always)]
fn key(value: f64) -> u64 {
    sortable((value + 0.0).to_bits() as i64) as u64 ^ 1 << 63
}
