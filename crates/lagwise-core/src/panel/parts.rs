//! Growing one series in place, and putting series from several panels together.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use super::covariate::{recoder, sorted_levels};
use super::merge::still_valid;
use super::{Covariate, Panel, Role};
use crate::internal::Sort;
use crate::{Clock, Result};

/// What a panel of one series is to hold from a position on.
pub(crate) struct Patch {
    from: usize,
    tail: Panel,
}

impl Panel {
    /// The patch that [merges](Self::merge) `newer` into this panel. Both hold just one series,
    /// and only the steps from the first newer one on are read.
    pub(crate) fn patch(&self, newer: &Panel) -> Result<Patch> {
        let (old, new) = (self.series(0), newer.series(0));
        let from = old.steps_until(new.tick(0) - 1).min(old.len());
        if from > 0 {
            let tail = self.skip(|_| from).merge(newer)?;
            let mut pairs = self.covariates.iter().zip(&tail.covariates);
            // A new category changes the codes of the earlier steps.
            if pairs.all(|(old, new)| old.levels == new.levels) {
                let tail = tail.inheriting(self, [still_valid(Some(old), Some(new))].into_iter());
                return Ok(Patch { from, tail });
            }
        }
        Ok(Patch { from: 0, tail: self.merge(newer)? })
    }

    pub(crate) fn apply(&mut self, Patch { from, tail }: Patch) {
        if from == 0 {
            *self = tail;
            return;
        }
        Arc::make_mut(&mut self.target).rewrite_end(from, tail.target.values());
        for (column, new) in self.covariates.iter_mut().zip(tail.covariates) {
            match column.role {
                Role::Known | Role::Observed => {
                    Arc::make_mut(&mut column.values).rewrite_end(from, new.values.values());
                }
                Role::Static | Role::Issued => *column = new,
            }
        }
        (self.clock, self.checkpoints) = (tail.clock, tail.checkpoints);
    }

    /// Takes the clock of newer rows, which may know more UTC offsets.
    pub(crate) fn set_clock(&mut self, clock: Clock) {
        self.clock = clock;
    }

    /// The series of `parts`, which have different ids, on this panel's clock and with its covariates.
    #[doc(hidden)]
    pub fn joined(&self, parts: &[Panel]) -> Self {
        let mut series: Vec<_> = parts.iter().flat_map(Panel::iter).collect();
        series.order_by(|left, right| Self::compare_ids(left.id(), right.id()));
        let column = |(index, like): (usize, &Covariate)| {
            let sources = || series.iter().map(|one| (one, &one.panel.covariates[index]));
            // Parts share their list of categories until one of them meets a new one.
            let lists = sources().filter_map(|(_, source)| source.levels.as_ref());
            let lists: BTreeMap<_, _> = lists.map(|list| (list.as_ptr(), list)).collect();
            let levels = match lists.values().collect::<Vec<_>>()[..] {
                [] => like.levels.clone(),
                [&only] => Some(only.clone()),
                _ => Some(sorted_levels(lists.values().flat_map(|list| list.iter()))),
            };
            let differing = lists.iter().filter(|_| lists.len() > 1);
            let recoders: BTreeMap<_, _> = differing
                .map(|(&key, list)| (key, recoder(list, levels.as_deref().unwrap_or_default())))
                .collect();
            let values = sources().map(|(one, source)| {
                let recode = source.levels.as_ref().and_then(|list| recoders.get(&list.as_ptr()));
                one.covariate(source).iter().map(move |&cell| recode.map_or(cell, |to| to(cell)))
            });
            let versions = like.versions.as_ref().map(|_| {
                Arc::new(sources().map(|(one, source)| one.versions(source).to_vec()).collect())
            });
            Covariate { levels, values: Arc::new(values.collect()), versions, ..like.clone() }
        };
        let panel = Self {
            ids: series.iter().map(|one| one.id().to_owned()).collect(),
            starts: series.iter().map(|one| one.tick(0)).collect(),
            target: Arc::new(series.iter().map(|one| one.values().iter().copied()).collect()),
            covariates: self.covariates.iter().enumerate().map(column).collect(),
            default_seasons: OnceLock::new(),
            ..self.clone()
        };
        panel.with_checkpoints(series.iter().map(|one| one.checkpoints().iter().cloned()))
    }
}
