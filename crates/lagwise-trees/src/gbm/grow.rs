//! Grows one tree, always splitting the leaf that gains most.

use super::Gbm;
use super::block::{Block, Line, WIDTH, combine};
use super::cell::{Cell, Packing};
use super::shard::{Shard, Source};
use super::split::{Candidate, Leaf, Rules};
use crate::parallel;

/// With this many rows a shard, building its own histograms repays the cost of merging them.
const ROWS_WORTH_MERGING: usize = 2048;
/// The same for a sparse table, whose rows only a shard can read quickly.
const SPARSE_ROWS_WORTH_MERGING: usize = 512;

/// A tree's shape, in the cells' integer units.
pub(super) struct Grown {
    /// Each leaf that was split, and how.
    pub(super) splits: Vec<(usize, Candidate)>,
    pub(super) leaves: Vec<Leaf>,
}

/// Whether a tree's root histogram starts from the last tree's. Building it afresh is about a
/// third of the work, and since the sums are exact, either way gives the same.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Carry {
    Nothing,
    /// Only the rows whose gradients changed are added again. That is few, if gradients are signs.
    Root,
    /// Under L2, all the gradients in a leaf move by its value, so its counts tell how the root's
    /// histogram moves. Only the rows that round differently are then added again.
    RootAndLeaves,
}

/// One block's histograms. They are cumulative: a bin holds the sum of those up to it.
#[derive(Default)]
struct Store<const L: usize> {
    block: usize,
    slots: Vec<Vec<Line<L>>>,
    root: Vec<Line<L>>,
    /// The best splits of the smaller and the larger child.
    found: [Option<Candidate>; 2],
}

/// A leaf that can be split, and the slot that holds its histograms.
struct Open {
    leaf: usize,
    slot: usize,
    candidate: Candidate,
}

/// A new leaf whose histograms are needed.
#[derive(Clone, Copy)]
struct Child {
    leaf: usize,
    slot: usize,
    can_split: bool,
}

pub(super) struct Grower<'a, const L: usize> {
    settings: &'a Gbm,
    pub(super) carry: Carry,
    pub(super) shards: Vec<Shard<'a, L>>,
    blocks: Vec<Block>,
    stores: Vec<Store<L>>,
    /// By rising gain.
    open: Vec<Open>,
    free_slots: Vec<usize>,
    slots: usize,
    /// The slot that each leaf's histograms were put in.
    leaf_slots: Vec<usize>,
}

impl<'a, const L: usize> Grower<'a, L> {
    pub(super) fn new(settings: &'a Gbm, carry: Carry, shards: Vec<Shard<'a, L>>) -> Self {
        Self {
            settings,
            carry,
            leaf_slots: Vec::new(),
            shards,
            blocks: Vec::new(),
            stores: Vec::new(),
            open: Vec::new(),
            free_slots: Vec::new(),
            slots: 0,
        }
    }

    /// Sets the columns that trees may split on.
    pub(super) fn use_columns(&mut self, columns: &[usize]) {
        let data = self.shards[0].cohort.data;
        self.blocks = Block::plan(data, columns);
        self.stores.resize_with(self.blocks.len(), Store::default);
        self.stores.iter_mut().enumerate().for_each(|(block, store)| store.block = block);
        parallel::for_each(&mut self.shards, data.rows.len() * self.blocks.len(), |shard| {
            shard.pack(&self.blocks, self.settings.max_features == 1.0)
        });
    }

    /// Grows a tree whose root histogram is built from `source`.
    pub(super) fn grow(&mut self, rules: &Rules<'_>, source: Source) -> Grown {
        self.free_slots.clear();
        self.slots = 0;
        let mut total = Cell::<L>::ZERO;
        self.shards.iter().for_each(|shard| total += shard.total);
        let bounds = [f64::NEG_INFINITY, f64::INFINITY];
        let root = Leaf { sums: rules.packing.unpack(total), value: 0.0, bounds, depth: 0 };
        let mut tree = Grown { splits: Vec::new(), leaves: vec![root] };
        if self.can_split(rules, &tree, 0) {
            let root = Child { leaf: 0, slot: self.take_slot(), can_split: true };
            self.examine(rules, &tree.leaves, source, root, None, |_| ());
        }
        while let Some(Open { leaf, slot, candidate }) = self.open.pop() {
            let mut children = [leaf, tree.leaves.len()];
            let [left, right] = divide(rules, &tree.leaves[leaf], &candidate);
            tree.leaves[leaf] = left;
            tree.leaves.push(right);
            let partition = |shard: &mut Shard<'_, L>| {
                shard.cohort.split(
                    leaf,
                    candidate.column,
                    &candidate.route,
                    left.sums.count <= right.sums.count,
                );
            };

            // Only the smaller child's rows are read; the larger's histogram is the parent's less that.
            if left.sums.count > right.sums.count {
                children.reverse();
            }
            let child =
                |leaf, slot| Child { leaf, slot, can_split: self.can_split(rules, &tree, leaf) };
            let (smaller, larger) = (child(children[0], 0), child(children[1], slot));
            if smaller.can_split || larger.can_split || self.carry == Carry::RootAndLeaves {
                let smaller = Child { slot: self.take_slot(), ..smaller };
                self.examine(rules, &tree.leaves, Source::Leaf, smaller, Some(larger), partition);
            } else {
                self.free_slots.push(slot);
                parallel::for_each(
                    &mut self.shards,
                    2 * (left.sums.count + right.sums.count) as usize,
                    partition,
                );
            }
            tree.splits.push((leaf, candidate));

            // A leaf ranked below the number of splits left will never have its turn.
            let hopeless = self.open.len().saturating_sub(self.settings.leaves - tree.leaves.len());
            self.free_slots.extend(self.open.drain(..hopeless).map(|open| open.slot));
        }
        tree
    }

    /// Adds each leaf's shift to the gradients of its rows in the root histogram.
    pub(super) fn shift_root(&mut self, packing: Packing, shifts: &[u64]) {
        parallel::for_each(&mut self.stores, 1000 * shifts.len() * self.blocks.len(), |store| {
            for (&slot, &shift) in self.leaf_slots.iter().zip(shifts) {
                combine(&mut store.root, &store.slots[slot], move |root, leaf| {
                    *root += packing.shifted(leaf, shift)
                });
            }
        });
    }

    fn can_split(&self, rules: &Rules<'_>, tree: &Grown, leaf: usize) -> bool {
        let Leaf { sums, depth, .. } = tree.leaves[leaf];
        tree.leaves.len() < self.settings.leaves
            && self.settings.max_depth.is_none_or(|limit| depth < limit)
            && sums.count >= 2.0 * rules.min_count
            && sums.hessian >= 2.0 * rules.min_hessian
    }

    fn take_slot(&mut self) -> usize {
        self.free_slots.pop().filter(|_| self.carry != Carry::RootAndLeaves).unwrap_or_else(|| {
            self.slots += 1;
            self.slots - 1
        })
    }

    /// Runs `partition` on every shard, then builds the children's histograms and searches them.
    fn examine(
        &mut self,
        rules: &Rules<'_>,
        leaves: &[Leaf],
        source: Source,
        smaller: Child,
        larger: Option<Child>,
        partition: impl Fn(&mut Shard<'_, L>) + Sync,
    ) {
        let Self { shards, blocks, stores, slots, carry, .. } = self;
        let count = |child: Child| leaves[child.leaf].sums.count as usize;
        let rows = match source {
            Source::Root | Source::Leaf => count(smaller),
            Source::Changes => shards.iter().map(|shard| shard.listed).sum(),
        };
        let build_cycles = rows * blocks.len() * WIDTH;
        let by_shard = match shards[0].sparse {
            Some(_) => rows >= SPARSE_ROWS_WORTH_MERGING * shards.len(),
            None => shards.len() > 1 && rows >= ROWS_WORTH_MERGING * shards.len(),
        };
        let shard_rows = rows / shards.len();
        let partition_cycles = 2 * (rows + larger.map_or(0, count));
        parallel::for_each(
            shards,
            partition_cycles + if by_shard { build_cycles } else { 0 },
            |shard| {
                partition(shard);
                shard.gather(source, shard_rows);
                if by_shard {
                    shard.build_parts(blocks);
                }
            },
        );

        let search_cycles = 30 * blocks.iter().map(Block::lines).sum::<usize>();
        parallel::for_each(
            stores,
            search_cycles + if by_shard { 0 } else { build_cycles },
            |store| {
                let block = &blocks[store.block];
                store.slots.resize_with(store.slots.len().max(*slots), Vec::new);
                let mut built = std::mem::take(&mut store.slots[smaller.slot]);
                block.clear(&mut built);
                for shard in &*shards {
                    if by_shard {
                        combine(
                            &mut built[..block.lines()],
                            &shard.parts[store.block],
                            |sum, part| *sum += part,
                        );
                    } else {
                        shard.accumulate(store.block, block, &mut built);
                    }
                }
                block.cumulate(&mut built, larger.map(|larger| &mut store.slots[larger.slot][..]));
                if source == Source::Changes {
                    combine(&mut built, &store.root, |sum, last| *sum += last);
                }
                if larger.is_none() && *carry != Carry::Nothing {
                    built[..block.lines()].clone_into(&mut store.root);
                }
                store.slots[smaller.slot] = built;
                store.found = [Some(smaller), larger].map(|child| {
                    let child = child.filter(|child| child.can_split)?;
                    rules.search(&leaves[child.leaf], block, &store.slots[child.slot])
                });
            },
        );

        self.leaf_slots.resize(leaves.len(), 0);
        for (side, Child { leaf, slot, .. }) in [smaller].into_iter().chain(larger).enumerate() {
            self.leaf_slots[leaf] = slot;
            match self
                .stores
                .iter_mut()
                .map(|store| store.found[side].take())
                .fold(None, Candidate::better)
            {
                Some(candidate) => {
                    let place = self.open.partition_point(|open| {
                        (open.candidate.gain, leaf) < (candidate.gain, open.leaf)
                    });
                    self.open.insert(place, Open { leaf, slot, candidate });
                }
                None => self.free_slots.push(slot),
            }
        }
    }
}

/// The children of `parent`. Under a monotone constraint, their values may not pass their midpoint.
fn divide(rules: &Rules<'_>, parent: &Leaf, candidate: &Candidate) -> [Leaf; 2] {
    let rules = Rules { l2: candidate.l2, ..*rules };
    let child = |sums| Leaf {
        sums,
        value: rules.step(sums, parent.bounds).0,
        bounds: parent.bounds,
        depth: parent.depth + 1,
    };
    let [left, right] = [candidate.left, parent.sums - candidate.left].map(child);
    let bounds = split_bounds(
        parent.bounds,
        left.value.midpoint(right.value),
        rules.direction(candidate.column),
    );
    [Leaf { bounds: bounds[0], ..left }, Leaf { bounds: bounds[1], ..right }]
}

/// The bounds of the left and right child of a split in a monotone `direction`.
pub(super) fn split_bounds([least, most]: [f64; 2], middle: f64, direction: f64) -> [[f64; 2]; 2] {
    let (lower, upper) = ([least, middle], [middle, most]);
    match direction {
        0.0 => [[least, most]; 2],
        1.0 => [lower, upper],
        _ => [upper, lower],
    }
}
