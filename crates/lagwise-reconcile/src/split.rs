//! Top-down and middle-out: sharing some series' forecasts among their leaves.

use std::collections::BTreeMap;

use lagwise_core::{Error, Panel, Result, Series};
use serde::{Deserialize, Serialize};

use crate::Hierarchy;
use crate::base::Base;

/// How an aggregate's forecast is shared among the series below it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Proportions {
    /// As the leaves' means in the history.
    Historical,
    /// As the means of the leaves' shares at each time in the history.
    AverageShare,
    /// As the base forecasts, one level at a time. Where groupings cross, as the leaves' own.
    Forecast,
}

/// Sets every leaf at each time from its anchor's forecast. A leaf with no anchor keeps its own.
pub(crate) fn split(
    hierarchy: &Hierarchy,
    base: &mut Base<'_>,
    anchors: &[usize],
    proportions: Proportions,
    history: Option<&Panel>,
) -> Result<()> {
    let anchor_of = anchor_of_leaves(hierarchy, anchors)?;
    base.require(hierarchy.leaf_nodes().map(|leaf| anchor_of[leaf].unwrap_or(leaf)))?;
    let mut pending: Vec<usize> =
        anchors.iter().copied().filter(|&node| !hierarchy.is_leaf(node)).collect();
    while let Some(node) = pending.pop() {
        let (children, leaves) = (hierarchy.children(node), hierarchy.leaves(node));
        let below: usize = children.iter().map(|&child| hierarchy.leaves(child).len()).sum();
        let by_level = proportions == Proportions::Forecast && below == leaves.len();
        let parts = if by_level { children } else { leaves };
        let past = match (proportions, history) {
            (Proportions::Forecast, _) => base.require(parts.iter().copied()).map(|()| None)?,
            (_, Some(history)) => Some(past_sizes(hierarchy, parts, proportions, history)?),
            (_, None) => return Err(Error::Data("historical proportions need a history".into())),
        };
        for values in &mut base.times {
            let sizes =
                past.clone().unwrap_or_else(|| parts.iter().map(|&part| values[part]).collect());
            let shares = share(values[node], &sizes);
            parts.iter().zip(shares).for_each(|(&part, share)| values[part] = share);
        }
        pending.extend(parts.iter().filter(|&&part| !hierarchy.is_leaf(part)));
    }
    Ok(())
}

fn anchor_of_leaves(hierarchy: &Hierarchy, anchors: &[usize]) -> Result<Vec<Option<usize>>> {
    let mut anchor_of = vec![None; hierarchy.len()];
    for &anchor in anchors {
        for &leaf in hierarchy.leaves(anchor) {
            if let Some(other) = anchor_of[leaf].replace(anchor) {
                let [first, second] = [other, anchor].map(|node| hierarchy.id(node));
                let cause = format!(
                    "it lies under both {first:?} and {second:?}, but can take a share of only one"
                );
                return Err(Error::series(hierarchy.id(leaf), cause));
            }
        }
    }
    Ok(anchor_of)
}

/// Divides `whole` in proportion to `sizes`, or equally if all are zero.
///
/// What the sizes fall short of it is shared by their magnitudes. That is the same where they have
/// one sign, and stays bounded where they nearly cancel.
fn share(whole: f64, sizes: &[f64]) -> impl Iterator<Item = f64> {
    let (sum, magnitude) =
        sizes.iter().fold((0.0, 0.0), |(sum, all), size| (sum + size, all + size.abs()));
    sizes.iter().map(move |&size| match magnitude {
        0.0 => whole / sizes.len() as f64,
        _ if sum.abs() == magnitude => whole * (size / sum),
        _ => size + (whole - sum) * (size.abs() / magnitude),
    })
}

fn past_sizes(
    hierarchy: &Hierarchy,
    leaves: &[usize],
    proportions: Proportions,
    history: &Panel,
) -> Result<Vec<f64>> {
    let find = |&leaf: &usize| {
        let id = hierarchy.id(leaf);
        history.get(id).ok_or_else(|| Error::series(id, "it has no history to take its share from"))
    };
    let leaves: Vec<Series<'_>> = leaves.iter().map(find).collect::<Result<_>>()?;
    let mut totals = BTreeMap::new();
    if proportions == Proportions::AverageShare {
        for (tick, value) in leaves.iter().copied().flat_map(known) {
            *totals.entry(tick).or_insert(0.0) += value;
        }
    }
    let mean = |leaf: Series<'_>| {
        let terms = known(leaf).map(|(tick, value)| value / totals.get(&tick).unwrap_or(&1.0));
        let terms = terms.filter(|term| term.is_finite());
        let (sum, count) = terms.fold((0.0, 0.0), |(sum, count), term| (sum + term, count + 1.0));
        sum / f64::max(count, 1.0)
    };
    Ok(leaves.into_iter().map(mean).collect())
}

fn known(series: Series<'_>) -> impl Iterator<Item = (i64, f64)> {
    let values = series.values().iter().enumerate().filter(|(_, value)| !value.is_nan());
    values.map(move |(position, &value)| (series.tick(position), value))
}
