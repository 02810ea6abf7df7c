//! A layout tied to the covariates and groups of one panel.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap};

use lagwise_core::{Covariate, Error, Panel, Result, Role, Series};

use super::columns::Source;
use super::track::Track;
use super::{Layout, Walker};
use crate::Pool;
use crate::feature::Group;
use crate::kernel::{Summary, Total};

/// A [`Layout`] that has found its covariates in a panel, and can walk along its series.
pub struct Binding<'a> {
    pub(super) layout: &'a Layout,
    sources: Vec<Bound<'a>>,
}

enum Bound<'a> {
    Target,
    /// With the layout's code for each of the panel's, if it holds categories.
    Covariate(&'a Covariate, Option<Vec<f64>>),
    Group(Pooled),
}

/// The pooled target of each group of series.
struct Pooled {
    pool: Pool,
    group_of_series: Vec<usize>,
    totals: Vec<HashMap<i64, Total>>,
}

impl Layout {
    /// Ties the layout to a panel; an error if a covariate is absent or has changed its kind.
    pub fn bind<'a>(&'a self, panel: &'a Panel) -> Result<Binding<'a>> {
        let bind = |source: &Source| match source {
            Source::Target => Ok(Bound::Target),
            Source::Group(group) => Pooled::of(panel, group).map(Bound::Group),
            Source::Covariate(name, role) => {
                let covariate = panel.covariate(name)?;
                let learned = self
                    .definition
                    .variables
                    .get(name)
                    .and_then(|variable| variable.levels.as_ref());
                if covariate.role() != *role || covariate.levels().is_some() != learned.is_some() {
                    return Err(Error::Data(format!(
                        "the covariate {name:?} is not of the kind that the model learned"
                    )));
                }
                let codes = learned.zip(covariate.levels()).map(|(learned, levels)| {
                    let learned: Vec<&String> = learned.iter().collect();
                    levels
                        .iter()
                        .map(|level| {
                            learned.binary_search(&level).map_or(f64::NAN, |code| code as f64)
                        })
                        .collect()
                });
                Ok(Bound::Covariate(covariate, codes))
            }
        };
        Ok(Binding {
            layout: self,
            sources: self.columns.sources.iter().map(bind).collect::<Result<_>>()?,
        })
    }
}

impl<'a> Binding<'a> {
    /// A walker at the start of a series of the bound panel.
    pub fn walker(&self, series: Series<'a>) -> Walker<'a> {
        let track = |bound: &Bound<'a>| match bound {
            Bound::Target => Track::new(series.values().into(), Role::Observed),
            Bound::Group(pooled) => Track::new(pooled.along(series).into(), Role::Observed),
            Bound::Covariate(covariate, codes) => {
                let values = series.covariate(covariate);
                let recode = |codes: &Vec<f64>| {
                    values
                        .iter()
                        .map(|&code| if code.is_nan() { code } else { codes[code as usize] })
                        .collect()
                };
                Track::new(codes.as_ref().map_or(Cow::Borrowed(values), recode), covariate.role())
                    .with_versions(series.versions(covariate))
            }
        };
        Walker::new(self.layout, series, self.sources.iter().map(track).collect())
    }

    /// One step of a recursion: appends each walker's forecast to its target, and to its groups'.
    /// Where there are group features, these must be the walkers of the whole panel.
    pub fn advance(&self, walkers: &mut [Walker<'a>], forecasts: &[f64]) {
        for (source, bound) in self.sources.iter().enumerate() {
            let Bound::Group(pooled) = bound else { continue };
            let key = |walker: &Walker<'_>| {
                (
                    pooled.group_of_series[walker.series().index()],
                    walker.series().tick(walker.seen()),
                )
            };
            let mut totals = HashMap::new();
            walkers.iter().zip(forecasts).for_each(|(walker, &forecast)| {
                add(totals.entry(key(walker)).or_insert(Total::EMPTY), forecast)
            });
            walkers
                .iter_mut()
                .for_each(|walker| walker.push(source, pooled.value(totals[&key(walker)])));
        }
        walkers.iter_mut().zip(forecasts).for_each(|(walker, &forecast)| walker.push(0, forecast));
    }
}

impl Pooled {
    fn of(panel: &Panel, group: &Group) -> Result<Self> {
        let by = group.by.iter().map(|name| panel.covariate(name)).collect::<Result<Vec<_>>>()?;
        let (mut groups, mut group_of_series, mut totals) =
            (BTreeMap::new(), Vec::new(), Vec::new());
        for series in panel.iter() {
            let labels: Vec<_> = by.iter().map(|covariate| series.label(covariate)).collect();
            let group = *groups.entry(labels).or_insert_with(|| {
                totals.push(HashMap::new());
                totals.len() - 1
            });
            group_of_series.push(group);
            for (position, &value) in series.values().iter().enumerate() {
                add(totals[group].entry(series.tick(position)).or_insert(Total::EMPTY), value);
            }
        }
        Ok(Self { pool: group.pool, group_of_series, totals })
    }

    /// The group's values at the times of one of its series.
    fn along(&self, series: Series<'_>) -> Vec<f64> {
        let totals = &self.totals[self.group_of_series[series.index()]];
        (0..series.len()).map(|position| self.value(totals[&series.tick(position)])).collect()
    }

    fn value(&self, total: Total) -> f64 {
        match self.pool {
            Pool::Sum => total.sum(),
            Pool::Mean => total.mean(),
        }
    }
}

fn add(total: &mut Total, value: f64) {
    *total = total.then(Total::of(value));
}
