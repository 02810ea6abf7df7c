//! Finds leaves by walking down from the root: the way for few rows, or for large trees.

use std::cmp::Ordering;

use super::{Reading, Tree};

/// Walks taken side by side, so that each hides the others' waits for memory.
pub(super) const LANES: usize = 8;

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
    /// The leaf number of each node that is a leaf.
    leaves: Vec<u32>,
    roots: Vec<u32>,
}

impl Walker {
    pub(super) fn new(trees: &[Tree], readings: &[Reading]) -> Self {
        let mut walker = Self::default();
        for tree in trees {
            let root = walker.nodes.len();
            let end = root + 2 * tree.leaves() - 1;
            let leaf =
                |node: usize| Node { threshold: f64::INFINITY, column: 0, left: node as u32 };
            walker.roots.push(root as u32);
            walker.nodes.extend((root..end).map(leaf));
            walker.leaves.resize(end, 0);
            let (split_nodes, leaf_nodes) = tree.nodes();
            for (index, (split, node)) in tree.splits.iter().zip(split_nodes).enumerate() {
                let threshold = match (&readings[split.column as usize], split.test.threshold()) {
                    (Reading::Number, Some((threshold, _))) => threshold,
                    _ => f64::NAN,
                };
                let left = (root + 2 * index + 1) as u32;
                walker.nodes[root + node] = Node { threshold, column: split.column, left };
            }
            leaf_nodes.iter().zip(0..).for_each(|(node, leaf)| walker.leaves[root + node] = leaf);
        }
        walker
    }

    /// The leaf that each lane reaches in its tree, given each lane's value of a column.
    #[inline(always)]
    pub(super) fn descend(
        &self,
        (trees, readings): (&[Tree], &[Reading]),
        lane_trees: [usize; LANES],
        value: impl Fn(usize, usize) -> f64,
    ) -> [usize; LANES] {
        let mut at = lane_trees.map(|tree| self.roots[tree]);
        let mut moved = !readings.is_empty() as u32;
        while std::mem::take(&mut moved) != 0 {
            for lane in 0..LANES {
                let node = &self.nodes[at[lane] as usize];
                let value = value(lane, node.column as usize);
                let right = match value.partial_cmp(&node.threshold) {
                    Some(order) => order == Ordering::Greater,
                    None => {
                        let tree = lane_trees[lane];
                        node.left != at[lane]
                            && goes_right(
                                &trees[tree],
                                readings,
                                node.left - self.roots[tree],
                                value,
                            )
                    }
                };
                let next = node.left + u32::from(right);
                moved |= next ^ at[lane];
                at[lane] = next;
            }
        }
        at.map(|node| self.leaves[node as usize] as usize)
    }
}

/// The whole test of the split whose left child is node `left`.
#[cold]
fn goes_right(tree: &Tree, readings: &[Reading], left: u32, value: f64) -> bool {
    let split = &tree.splits[left as usize / 2];
    !split.test.goes_left(readings[split.column as usize].read(value))
}
