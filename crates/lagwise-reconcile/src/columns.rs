//! A hierarchy from a panel's static columns.

use std::collections::{BTreeMap, BTreeSet};

use lagwise_core::{Error, Panel, Result, Role, Series, limits};

use crate::Hierarchy;

/// The id of the sum of all series.
const TOTAL: &str = "total";

/// The most groupings, which multiply with each chain.
const MAX_GROUPINGS: usize = 1024;

/// How many columns of each chain a grouping uses.
type Depths = Vec<usize>;

impl Hierarchy {
    /// A hierarchy whose leaves are a panel's series, grouped by static columns.
    ///
    /// Each chain lists columns from the coarsest to the finest. One chain makes a tree, and several
    /// are crossed at every depth. The aggregates' ids are `total`, `state=CA`,
    /// `state=CA/kind=food` and so on. Where all the columns together tell every series apart,
    /// that grouping is the leaves themselves.
    ///
    /// ```
    /// use lagwise_core::{Clock, NewSeries, Panel, Role};
    /// use lagwise_reconcile::Hierarchy;
    ///
    /// let shop = |id: &str, state: &str, kind: &str| {
    ///     let series = NewSeries::new(id, 1, [1.0]).categories("state", Role::Static, [state]);
    ///     series.categories("kind", Role::Static, [kind])
    /// };
    /// let shops = [shop("a", "CA", "food"), shop("b", "CA", "toys"), shop("c", "TX", "food")];
    /// let hierarchy = Hierarchy::from_columns(&Panel::new(Clock::steps(), shops)?, &[&["state"], &["kind"]])?;
    /// assert_eq!(hierarchy.at_depth(1), ["kind=food", "kind=toys", "state=CA", "state=TX"]);
    /// assert_eq!(hierarchy.leaves_of("kind=food")?, ["a", "c"]);
    /// # Ok::<(), lagwise_core::Error>(())
    /// ```
    pub fn from_columns(panel: &Panel, chains: &[&[&str]]) -> Result<Self> {
        let count =
            chains.iter().fold(1_usize, |count, chain| count.saturating_mul(chain.len() + 1));
        limits::check("the number of groupings", count, MAX_GROUPINGS)?;
        let groupings = chains.iter().fold(vec![Depths::new()], |groupings, chain| {
            let deepen = |depths: Depths| {
                (0..=chain.len()).map(move |depth| [&depths[..], &[depth]].concat())
            };
            groupings.into_iter().flat_map(deepen).collect()
        });
        let finest: Depths = chains.iter().map(|chain| chain.len()).collect();
        let mut groups: BTreeMap<Vec<Vec<String>>, Vec<&str>> = BTreeMap::new();
        for series in panel.iter() {
            let labels =
                chains.iter().map(|chain| chain.iter().map(|name| label(series, name)).collect());
            groups.entry(labels.collect::<Result<_>>()?).or_default().push(series.id());
        }
        let finest_is_leaves = groups.len() == panel.len() && count > 1;

        let mut pairs = BTreeSet::new();
        for (labels, members) in &groups {
            let name = |depths: &Depths| {
                if finest_is_leaves && *depths == finest {
                    return Ok(members[0].to_owned());
                }
                let used = labels.iter().zip(depths).flat_map(|(chain, &depth)| &chain[..depth]);
                let id = used.map(String::as_str).collect::<Vec<_>>().join("/");
                let id = if id.is_empty() { TOTAL.to_owned() } else { id };
                match panel.get(&id) {
                    Some(_) => Err(Error::series(&id, "an aggregate would have the same id")),
                    None => Ok(id),
                }
            };
            for depths in &groupings {
                for chain in (0..chains.len()).filter(|&chain| depths[chain] > 0) {
                    let mut coarser = depths.clone();
                    coarser[chain] -= 1;
                    pairs.insert((name(depths)?, name(&coarser)?));
                }
            }
            for &member in members.iter().filter(|_| !finest_is_leaves) {
                pairs.insert((member.to_owned(), name(&finest)?));
            }
        }
        Self::from_parents(pairs)
    }
}

/// A series' part of an aggregate's id. `=` is doubled in a value, so no two groups get one id.
fn label(series: Series<'_>, name: &str) -> Result<String> {
    let column = series.panel().covariate(name)?;
    Error::require(column.role() == Role::Static, "column", name, "static, to group by it")?;
    let missing = || Error::series(series.id(), format!("it has no {name:?} to be grouped by"));
    Ok(format!("{name}={}", series.label(column).ok_or_else(missing)?.replace('=', "==")))
}
