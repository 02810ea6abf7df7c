//! Finds leaves by walking down from the root: the way that suits any model, however large.

use std::cmp::Ordering;

use super::{Ensemble, Reading, Test, Tree};

/// Walks taken side by side, so that each hides the others' waits for memory.
pub(super) const LANES: usize = 128;

#[derive(Debug, Clone, Copy)]
struct Node {
    /// NaN for a test that is more than a comparison. A leaf has infinity.
    threshold: f64,
    column: u32,
    /// The right child follows the left. A leaf is its own left child.
    left: u32,
}

/// Every tree's nodes, in one array.
#[derive(Debug, Clone, Default)]
pub(super) struct Walker {
    nodes: Vec<Node>,
    /// For a leaf, its number. For a split, a bit for each level that goes left, modulo 64; a
    /// missing number counts as level 0.
    notes: Vec<u64>,
    roots: Vec<u32>,
}

impl Walker {
    pub(super) fn new(trees: &[Tree], readings: &[Reading]) -> Self {
        let size = trees.iter().map(|tree| 2 * tree.leaves() - 1).sum();
        let leaf = |node: usize| Node { threshold: f64::INFINITY, column: 0, left: node as u32 };
        let mut walker =
            Self { nodes: (0..size).map(leaf).collect(), notes: vec![0; size], roots: Vec::new() };
        let mut root = 0;
        for tree in trees {
            let (split_nodes, leaf_nodes) = tree.nodes();
            for (index, (split, node)) in tree.splits.iter().zip(split_nodes).enumerate() {
                let threshold = match (&readings[split.column as usize], split.test.threshold()) {
                    (Reading::Number, Some((threshold, _))) => threshold,
                    _ => f64::NAN,
                };
                let left = (root + 2 * index + 1) as u32;
                walker.nodes[root + node] = Node { threshold, column: split.column, left };
                walker.notes[root + node] = match &split.test {
                    Test::Among(levels) => {
                        levels.iter().fold(0, |bits, level| bits | 1 << (level % 64))
                    }
                    test => test.goes_left(f64::NAN).into(),
                };
            }
            leaf_nodes.iter().zip(0..).for_each(|(node, leaf)| walker.notes[root + node] = leaf);
            walker.roots.push(root as u32);
            root += 2 * tree.leaves() - 1;
        }
        walker
    }

    /// The leaf that each of `count` lanes reaches, given its `tree` and its `value` of a column.
    #[inline(always)]
    pub(super) fn descend(
        &self,
        model: &Ensemble,
        count: usize,
        tree: impl Fn(usize) -> usize,
        value: impl Fn(usize, usize) -> f64,
    ) -> [u32; LANES] {
        let nodes = &self.nodes[..];
        let step = |lane: usize, at: u32| {
            let node = nodes[at as usize];
            let value = value(lane, node.column as usize);
            node.left
                + u32::from(match value.partial_cmp(&node.threshold) {
                    Some(order) => order == Ordering::Greater,
                    None => {
                        node.left != at && !self.goes_left(model, tree(lane), at as usize, value)
                    }
                })
        };
        // Each lane that is still walking, and its node.
        let mut walking = [(0, 0); LANES];
        (0..count).for_each(|lane| walking[lane] = (lane as u32, self.roots[tree(lane)]));
        let mut reached = walking.map(|walk| walk.1);
        let mut active = if model.columns() == 0 { 0 } else { count };
        while active > 0 {
            // Three steps for each pass that drops the lanes that have arrived.
            for _ in 0..3 {
                walking[..active].iter_mut().for_each(|(lane, at)| *at = step(*lane as usize, *at));
            }
            for index in 0..std::mem::take(&mut active) {
                let (lane, at) = walking[index % LANES];
                reached[lane as usize % LANES] = at;
                walking[active % LANES] = (lane, at);
                active += usize::from(nodes[at as usize].left != at);
            }
        }
        reached[..count].iter_mut().for_each(|at| *at = self.notes[*at as usize] as u32);
        reached
    }

    /// The whole test of the split at node `at` of `tree`.
    #[cold]
    fn goes_left(&self, model: &Ensemble, tree: usize, at: usize, value: f64) -> bool {
        let (node, bits) = (self.nodes[at], self.notes[at]);
        let reading = &model.readings[node.column as usize];
        match reading {
            Reading::Number => return bits & 1 == 1,
            Reading::Category(levels) => {
                let may_go_left = bits >> (levels.level(value) % 64) & 1 == 1;
                if levels.count() <= 64 || !may_go_left {
                    return may_go_left;
                }
            }
            _ => {}
        }
        let split = &model.trees[tree].splits[(node.left - self.roots[tree]) as usize / 2];
        split.test.goes_left(reading.read(value))
    }
}
