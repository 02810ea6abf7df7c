//! Which series are sums of which.

use std::collections::BTreeSet;

use lagwise_core::internal::Sort;
use lagwise_core::{Error, Panel, Result, limits};
use lagwise_eval::{Evaluation, ScoreTable};
use serde::{Deserialize, Serialize};

/// The most (series, leaf under it) pairs.
const MAX_MEMBERSHIPS: usize = 100_000_000;

/// Series of which some, the *aggregates*, are sums of others, the *leaves*.
///
/// A series may have several parents, as in crossed groupings. An aggregate is the sum of the
/// leaves below it, each counted once. It is saved as its (id, parent) pairs.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Vec<(String, String)>", into = "Vec<(String, String)>")]
pub struct Hierarchy {
    /// In a panel's order. A *node* is a position here.
    ids: Vec<String>,
    parents: Vec<Vec<usize>>,
    children: Vec<Vec<usize>>,
    /// The rising leaves below each node; for a leaf, itself.
    leaves: Vec<Vec<usize>>,
}

impl Hierarchy {
    /// A hierarchy of (id, parent) pairs, in any order. A top series needs no pair of its own, but
    /// may have one with an empty parent. A cycle is an error that spells it out.
    pub fn from_parents(
        pairs: impl IntoIterator<Item = (impl AsRef<str>, impl AsRef<str>)>,
    ) -> Result<Self> {
        let pairs: Vec<_> = pairs.into_iter().collect();
        let pairs = || pairs.iter().map(|(id, parent)| (id.as_ref(), parent.as_ref()));
        if let Some((_, parent)) = pairs().find(|(id, _)| id.is_empty()) {
            return Err(Error::Data(format!("a series with the parent {parent:?} has no id")));
        }
        let named = pairs().flat_map(<[&str; 2]>::from).filter(|id| !id.is_empty());
        let mut ids: Vec<String> = BTreeSet::from_iter(named).into_iter().map(Into::into).collect();
        if ids.is_empty() {
            return Err(Error::Data("the hierarchy has no series".into()));
        }
        ids.order_by(|left, right| Panel::compare_ids(left, right));
        let lists = vec![Vec::new(); ids.len()];
        let mut hierarchy =
            Self { ids, parents: lists.clone(), children: lists.clone(), leaves: lists };
        let edges =
            pairs().filter_map(|(id, parent)| hierarchy.find(id).zip(hierarchy.find(parent)));
        for (child, parent) in edges.collect::<BTreeSet<_>>() {
            hierarchy.parents[child].push(parent);
            hierarchy.children[parent].push(child);
        }
        hierarchy.gather_leaves()?;
        Ok(hierarchy)
    }

    fn gather_leaves(&mut self) -> Result<()> {
        let order = self.upwards()?;
        let check =
            |terms| limits::check("the hierarchy's number of summed terms", terms, MAX_MEMBERSHIPS);
        // Counted along first parents, no leaf counts twice. That refuses a deep tree before any list is made.
        let mut counts = vec![0; self.len()];
        for &node in &order {
            counts[node] += usize::from(self.is_leaf(node));
            if let Some(&parent) = self.parents[node].first() {
                counts[parent] += counts[node];
            }
        }
        check(counts.iter().sum())?;
        let mut memberships = 0;
        for node in order {
            let below = self.children[node].iter().flat_map(|&child| &self.leaves[child]);
            let mut leaves: Vec<usize> =
                below.copied().chain(self.is_leaf(node).then_some(node)).collect();
            leaves.sort();
            leaves.dedup();
            memberships += leaves.len();
            check(memberships)?;
            self.leaves[node] = leaves;
        }
        Ok(())
    }

    /// The nodes, each after all its children; an error if there is a cycle.
    fn upwards(&self) -> Result<Vec<usize>> {
        let mut waiting: Vec<usize> = self.children.iter().map(Vec::len).collect();
        let (mut ready, mut order): (Vec<usize>, _) = (self.leaf_nodes().collect(), Vec::new());
        while let Some(node) = ready.pop() {
            order.push(node);
            for &parent in &self.parents[node] {
                waiting[parent] -= 1;
                ready.extend((waiting[parent] == 0).then_some(parent));
            }
        }
        // A node that still waits has a child that does, so following those must come round.
        let stuck = |node: &usize| waiting[*node] > 0;
        let descend = |&node: &usize| self.children[node].iter().copied().find(stuck);
        let (mut path, mut seen) = (Vec::new(), BTreeSet::new());
        for node in std::iter::successors((0..self.len()).find(stuck), descend) {
            path.push(node);
            if !seen.insert(node) {
                let cycle = path.iter().skip_while(|&&earlier| earlier != node);
                let cycle: Vec<_> = cycle.map(|&node| format!("{:?}", self.ids[node])).collect();
                return Err(Error::Data(format!(
                    "the hierarchy has a cycle: {}",
                    cycle.join(" holds ")
                )));
            }
        }
        Ok(order)
    }

    /// Every series' id, in a panel's order.
    pub fn ids(&self) -> &[String] {
        &self.ids
    }

    /// The leaves that a series is the sum of; for a leaf, itself.
    pub fn leaves_of(&self, id: &str) -> Result<Vec<&str>> {
        Ok(self.leaves[self.node(id)?].iter().map(|&leaf| self.id(leaf)).collect())
    }

    /// The ids that lie `depth` steps below a top series.
    pub fn at_depth(&self, depth: usize) -> Vec<String> {
        let down = |nodes: &BTreeSet<usize>| {
            (!nodes.is_empty())
                .then(|| nodes.iter().flat_map(|&node| self.children[node].clone()).collect())
        };
        let nodes = std::iter::successors(Some(self.roots().collect()), down).nth(depth);
        nodes.into_iter().flatten().map(|node| self.ids[node].clone()).collect()
    }

    /// The [coverage](Evaluation::coverage_by) of a backtest at each depth, which is 0 for a top series.
    pub fn coverage(&self, evaluation: &Evaluation) -> ScoreTable {
        let mut depths = vec![None; self.len()];
        let mut reached: std::collections::VecDeque<_> =
            self.roots().map(|root| (root, 0)).collect();
        while let Some((node, depth)) = reached.pop_front() {
            if depths[node].is_none() {
                depths[node] = Some(depth);
                reached.extend(self.children[node].iter().map(|&child| (child, depth + 1)));
            }
        }
        let label = |depth: &Option<usize>| depth.map_or("none".into(), |depth| depth.to_string());
        evaluation.coverage_by("depth", |row| depths[self.find(row.id)?], label)
    }

    /// Its (id, parent) pairs, with an empty parent for each top series.
    fn pairs(&self) -> impl Iterator<Item = (&str, &str)> {
        self.parents.iter().enumerate().flat_map(move |(node, parents)| {
            let named = parents.iter().map(|&parent| self.id(parent));
            named.chain(parents.is_empty().then_some("")).map(move |parent| (self.id(node), parent))
        })
    }

    /// The hierarchy of the leaves that `keep` accepts, and the aggregates above them.
    pub(crate) fn restrict(&self, keep: impl Fn(&str) -> bool) -> Result<Self> {
        let is_kept: Vec<bool> = self.ids.iter().map(|id| keep(id)).collect();
        if self.leaf_nodes().all(|leaf| is_kept[leaf]) {
            return Ok(self.clone());
        }
        let has_leaf = |node: usize| self.leaves[node].iter().any(|&leaf| is_kept[leaf]);
        Self::from_parents(self.pairs().filter(|(id, _)| self.find(id).is_some_and(has_leaf)))
    }

    pub(crate) fn len(&self) -> usize {
        self.ids.len()
    }

    pub(crate) fn id(&self, node: usize) -> &str {
        &self.ids[node]
    }

    pub(crate) fn find(&self, id: &str) -> Option<usize> {
        self.ids.binary_search_by(|other| Panel::compare_ids(other, id)).ok()
    }

    pub(crate) fn node(&self, id: &str) -> Result<usize> {
        self.find(id).ok_or_else(|| Error::series(id, "it is not in the hierarchy"))
    }

    /// As [`node`](Self::node) for many ids in turn, with no search while they come in order.
    pub(crate) fn node_finder(&self) -> impl FnMut(&str) -> Result<usize> {
        let mut next = 0;
        move |id| {
            let is_next = self.ids.get(next).is_some_and(|other| other == id);
            let node = if is_next { next } else { self.node(id)? };
            next = node + 1;
            Ok(node)
        }
    }

    pub(crate) fn is_leaf(&self, node: usize) -> bool {
        self.children[node].is_empty()
    }

    pub(crate) fn children(&self, node: usize) -> &[usize] {
        &self.children[node]
    }

    pub(crate) fn leaves(&self, node: usize) -> &[usize] {
        &self.leaves[node]
    }

    pub(crate) fn leaf_nodes(&self) -> impl Iterator<Item = usize> {
        (0..self.len()).filter(|&node| self.is_leaf(node))
    }

    pub(crate) fn roots(&self) -> impl Iterator<Item = usize> {
        (0..self.len()).filter(|&node| self.parents[node].is_empty())
    }

    /// Sets each aggregate's value to the sum of its leaves'.
    pub(crate) fn sum_up(&self, values: &mut [f64]) {
        for (node, leaves) in self.leaves.iter().enumerate() {
            values[node] = leaves.iter().map(|&leaf| values[leaf]).sum();
        }
    }
}

impl TryFrom<Vec<(String, String)>> for Hierarchy {
    type Error = Error;

    fn try_from(pairs: Vec<(String, String)>) -> Result<Self> {
        Self::from_parents(pairs)
    }
}

impl From<Hierarchy> for Vec<(String, String)> {
    fn from(hierarchy: Hierarchy) -> Self {
        hierarchy.pairs().map(|(id, parent)| (id.to_owned(), parent.to_owned())).collect()
    }
}
