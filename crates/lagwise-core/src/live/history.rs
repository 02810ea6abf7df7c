//! A panel that takes new rows at the cost of those rows.
//!
//! A panel is one buffer, so nothing can be added to a series in its middle. A series that changes
//! therefore moves to a panel of its own, and the whole is put together when it is asked for.

use std::collections::BTreeMap;
use std::sync::OnceLock;

use serde::{Deserialize, Serialize, Serializer};

use super::Retention;
use crate::internal::Sort;
use crate::{Error, Panel, Result, Series};

/// An update rewrites the whole panel if that is at most so many values for each one that it adds,
const COPIES_A_VALUE: usize = 16;
/// plus so many for each of its series, which is about what a panel of its own would cost.
const COPIES_A_SERIES: usize = 256;

#[derive(Debug, Clone, Deserialize)]
#[serde(from = "Panel")]
pub(crate) struct History {
    base: Panel,
    /// Series that stand in place of the base's, or beside them. `None` is one that was removed.
    changed: BTreeMap<String, Option<Panel>>,
    /// How many of the base's series are out of date.
    stale: usize,
    end: Option<i64>,
    whole: OnceLock<Panel>,
}

impl From<Panel> for History {
    fn from(panel: Panel) -> Self {
        let (base, end) = (panel.settled(), panel.end());
        Self { base, changed: BTreeMap::new(), stale: 0, end, whole: OnceLock::new() }
    }
}

impl Serialize for History {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.whole().serialize(serializer)
    }
}

impl History {
    /// A panel with the clock, seasons, alignment and covariates, whose series mean nothing.
    pub(crate) fn schema(&self) -> &Panel {
        &self.base
    }

    /// As [`Panel::end`].
    pub(crate) fn end(&self) -> Option<i64> {
        self.end
    }

    pub(crate) fn get(&self, id: &str) -> Option<Series<'_>> {
        match self.changed.get(id) {
            Some(own) => own.as_ref().map(|panel| panel.series(0)),
            None => self.base.get(id),
        }
    }

    pub(crate) fn whole(&self) -> &Panel {
        if self.changed.is_empty() {
            return &self.base;
        }
        self.whole.get_or_init(|| {
            let own = self.changed.values().flatten().cloned();
            self.base.joined(&own.chain([self.unchanged()]).collect::<Vec<_>>())
        })
    }

    /// Every series from its checkpoint on.
    pub(crate) fn resumed(&self) -> Panel {
        let mut panels = self.changed.values().flatten().chain([&self.base]);
        if !panels.any(Panel::has_checkpoints) {
            return self.whole().clone();
        }
        self.gather(self.iter().collect(), Series::resumes_at)
    }

    /// These series from their checkpoints on, or else whole.
    pub(crate) fn select(
        &self,
        ids: impl IntoIterator<Item: AsRef<str>>,
        is_resumed: bool,
    ) -> Result<Panel> {
        let found = ids.into_iter().map(|id| self.require(id.as_ref())).collect::<Result<_>>()?;
        Ok(self.gather(found, |series| if is_resumed { series.resumes_at() } else { 0 }))
    }

    /// Lays `newer` over the history. On an error nothing changes.
    pub(crate) fn merge(&mut self, newer: &Panel, retention: &Retention<'_>) -> Result<()> {
        let affordable =
            COPIES_A_VALUE * newer.target().values().len() + COPIES_A_SERIES * newer.len();
        if self.changed.is_empty() && self.base.target().values().len() <= affordable {
            let mut merged = self.base.merge(newer)?;
            retention.tend(&mut merged);
            *self = merged.into();
            return Ok(());
        }
        let clock = self.base.clock().merged(newer.clock())?;
        let prepare = |series: Series<'_>| {
            let rows = alone(series, 0);
            match (self.changed.get(series.id()), self.base.get(series.id())) {
                (Some(Some(own)), _) => Ok((None, Some(own.patch(&rows)?))),
                (None, Some(old)) => Ok((Some(alone(old, 0).merge(&rows)?), None)),
                _ => Ok((Some(self.base.gather(&[]).merge(&rows)?), None)),
            }
        };
        let changes = newer.iter().map(prepare).collect::<Result<Vec<_>>>()?;
        for (id, (fresh, patch)) in newer.ids().iter().zip(changes) {
            if fresh.is_some() {
                self.replace(id, fresh);
            }
            if let Some(Some(own)) = self.changed.get_mut(id) {
                patch.into_iter().for_each(|patch| own.apply(patch));
                retention.tend(own);
                self.end = self.end.max(own.end());
            }
        }
        self.base.set_clock(clock);
        self.tidy();
        Ok(())
    }

    /// Removes series. On an error nothing changes.
    pub(crate) fn remove(&mut self, ids: &[String]) -> Result<()> {
        ids.iter().try_for_each(|id| self.require(id).map(drop))?;
        ids.iter().for_each(|id| self.replace(id, None));
        self.tidy();
        let ends = || self.iter().filter(|series| !series.is_empty()).map(|series| series.origin());
        let end = ends().find(|&end| Some(end) == self.end).or_else(|| ends().max());
        self.end = end;
        Ok(())
    }

    /// The series, in no order.
    fn iter(&self) -> impl Iterator<Item = Series<'_>> {
        let unchanged = self.base.iter().filter(|series| !self.changed.contains_key(series.id()));
        self.changed.values().flatten().flat_map(Panel::iter).chain(unchanged)
    }

    fn require(&self, id: &str) -> Result<Series<'_>> {
        self.get(id).ok_or_else(|| Error::series(id, "the panel has no such series"))
    }

    fn unchanged(&self) -> Panel {
        self.base.filter(|series| !self.changed.contains_key(series.id()))
    }

    fn gather<'a>(
        &self,
        mut series: Vec<Series<'a>>,
        from: impl Fn(&Series<'a>) -> usize,
    ) -> Panel {
        series.order_by(|left, right| Panel::compare_ids(left.id(), right.id()));
        series.dedup_by_key(|series| series.id());
        let (of_base, own): (Vec<_>, Vec<_>) =
            series.into_iter().partition(|series| std::ptr::eq(series.panel(), &self.base));
        let mut parts: Vec<_> = own.iter().map(|series| alone(*series, from(series))).collect();
        if !of_base.is_empty() || parts.is_empty() {
            let spans = of_base.iter().map(|series| (*series, from(series)..series.len()));
            parts.push(self.base.gather(&spans.collect::<Vec<_>>()));
        }
        let mut panel = if parts.len() == 1 { parts.remove(0) } else { self.base.joined(&parts) };
        panel.set_clock(self.base.clock().clone());
        panel
    }

    fn replace(&mut self, id: &str, own: Option<Panel>) {
        let is_in_base = self.base.get(id).is_some();
        if own.is_none() && !is_in_base {
            self.changed.remove(id);
        } else if self.changed.insert(id.to_owned(), own).is_none() && is_in_base {
            self.stale += 1;
        }
    }

    /// Forgets the whole panel, and frees the base's stale series once they are most of it.
    fn tidy(&mut self) {
        self.whole.take();
        if 2 * self.stale > self.base.len() {
            (self.base, self.stale) = (self.unchanged(), 0);
            self.changed.retain(|_, own| own.is_some());
        }
    }
}

/// A panel of one series from a position on.
fn alone(series: Series<'_>, from: usize) -> Panel {
    series.panel().gather(&[(series, from..series.len())])
}
