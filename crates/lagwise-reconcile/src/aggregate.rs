//! The aggregates' histories and covariates, from their leaves'.

use lagwise_core::internal::{Sort, parallel};
use lagwise_core::{Covariate, Error, Panel, Ragged, Result, Role, Series, Version, limits};

use crate::Hierarchy;

/// An aggregate's leaves, each with the position of its start in the aggregate.
struct Group<'a> {
    id: &'a str,
    start: i64,
    len: usize,
    members: Vec<(usize, Series<'a>)>,
}

impl Hierarchy {
    /// The panel with every aggregate that it lacks and has a leaf of.
    ///
    /// A leaf adds nothing before its first value or after its end, and across a gap it counts as
    /// its last value; a time at which no leaf has a value is a gap. A numeric covariate becomes
    /// the leaves' mean, and a categorical one the level that they share, if they do.
    pub fn aggregate(&self, panel: &Panel) -> Result<Panel> {
        let (mut series_at, mut node_of) = (vec![None; self.len()], self.node_finder());
        for series in panel.iter() {
            series_at[node_of(series.id())?] = Some(series);
        }
        let mut groups = Vec::new();
        for node in (0..self.len()).filter(|&node| series_at[node].is_none()) {
            let leaves = self.leaves(node).iter().filter_map(|&leaf| series_at[leaf]);
            groups.extend(Group::new(self.id(node), leaves.collect())?);
        }
        if groups.is_empty() {
            return Ok(panel.clone());
        }
        let cells = groups.iter().fold(0_usize, |cells, group| cells.saturating_add(group.len));
        limits::check("the number of the aggregates' values", cells, limits::CELLS)?;
        let covariates = panel.covariates().iter().map(|column| {
            let values = || for_each(&groups, |group| group.covariate(column));
            match (column.role(), column.levels()) {
                (Role::Issued, _) => Covariate::issued(
                    column.name(),
                    for_each(&groups, |group| group.versions(column)),
                ),
                (role, Some(levels)) => {
                    Covariate::categorical(column.name(), role, values(), levels)
                }
                (role, None) => Covariate::numeric(column.name(), role, values()),
            }
        });
        let (ids, starts) = groups.iter().map(|group| (group.id.to_owned(), group.start)).unzip();
        let (clock, sums) = (panel.clock().clone(), for_each(&groups, Group::sum));
        panel.merge(&Panel::from_parts(clock, ids, starts, sums, covariates.collect())?)
    }
}

fn for_each<'a, T: Send>(
    groups: &[Group<'a>],
    make: impl Fn(&Group<'a>) -> Vec<T> + Sync,
) -> Ragged<T> {
    parallel::map(groups, make).into_iter().collect()
}

impl<'a> Group<'a> {
    fn new(id: &'a str, leaves: Vec<Series<'a>>) -> Result<Option<Self>> {
        let Some(first) = leaves.iter().copied().min_by_key(|leaf| leaf.tick(0)) else {
            return Ok(None);
        };
        let place = |leaf: Series<'a>| {
            let apart =
                || format!("its times fall between those of {:?}, so they have no sum", first.id());
            let shift = first.position(leaf.tick(0));
            Ok((shift.ok_or_else(|| Error::series(leaf.id(), apart()))?, leaf))
        };
        let members: Vec<_> = leaves.into_iter().map(place).collect::<Result<_>>()?;
        let begun = members.iter().filter(|(_, leaf)| !leaf.is_empty());
        let len = begun.map(|(shift, leaf)| shift + leaf.len()).max().unwrap_or(0);
        Ok(Some(Self { id, start: first.tick(0), len, members }))
    }

    fn sum(&self) -> Vec<f64> {
        let (mut sums, mut is_seen) = (vec![0.0; self.len], vec![false; self.len]);
        for (shift, leaf) in &self.members {
            let mut latest = 0.0;
            for (position, &value) in (*shift..).zip(leaf.values()) {
                if !value.is_nan() {
                    (latest, is_seen[position]) = (value, true);
                }
                sums[position] += latest;
            }
        }
        sums.iter()
            .zip(is_seen)
            .map(|(&sum, is_seen)| if is_seen { sum } else { f64::NAN })
            .collect()
    }

    fn covariate(&self, column: &'a Covariate) -> Vec<f64> {
        let is_static = column.role() == Role::Static;
        let mut means = vec![RunningMean::default(); if is_static { 1 } else { self.len }];
        for &(shift, leaf) in &self.members {
            let (shift, cells) = (if is_static { 0 } else { shift }, leaf.covariate(column));
            if !cells.is_empty() {
                means.resize(means.len().max(shift + cells.len()), RunningMean::default());
                means[shift..].iter_mut().zip(cells).for_each(|(mean, &cell)| mean.add(cell));
            }
        }
        let is_void =
            |mean: &RunningMean| mean.count == 0.0 || (mean.is_mixed && column.levels().is_some());
        means.iter().map(|mean| if is_void(mean) { f64::NAN } else { mean.mean }).collect()
    }

    /// The mean of the leaves' versions with the same time and issue time.
    fn versions(&self, column: &'a Covariate) -> Vec<Version> {
        let mut all: Vec<Version> =
            self.members.iter().flat_map(|(_, leaf)| leaf.versions(column)).copied().collect();
        let key = |version: &Version| (version.tick, version.issued);
        all.order_by_key(key);
        let mean = |alike: &[Version]| {
            let sum: f64 = alike.iter().map(|version| version.value).sum();
            Version { value: sum / alike.len() as f64, ..alike[0] }
        };
        all.chunk_by(|left, right| key(left) == key(right)).map(mean).collect()
    }
}

/// A running mean, which is exact while the values agree.
#[derive(Clone, Default)]
struct RunningMean {
    mean: f64,
    count: f64,
    is_mixed: bool,
}

impl RunningMean {
    fn add(&mut self, value: f64) {
        if !value.is_nan() {
            self.is_mixed |= self.count > 0.0 && value != self.mean;
            self.count += 1.0;
            self.mean += (value - self.mean) / self.count;
        }
    }
}
