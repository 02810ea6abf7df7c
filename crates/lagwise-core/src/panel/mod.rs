//! Series on one clock, with their covariates.

mod build;
mod checkpoint;
mod covariate;
mod cut;
mod inferred;
mod merge;
mod parts;
mod sample;
mod series;

use std::cmp::Ordering;
use std::fmt;
use std::sync::{Arc, OnceLock};

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

pub use build::NewSeries;
pub use checkpoint::Checkpoint;
pub use covariate::{Covariate, Role, Version};
pub use cut::Alignment;
pub use sample::Draw;
pub use series::Series;

use crate::internal::{Sort, parallel};
use crate::{Clock, Error, Ragged, Result, season};

/// Time series on one regular [`Clock`], with their covariates. Cloning shares the values.
///
/// A gap is NaN, never a skipped step. A series ends at its *origin*, the last time that is known;
/// only [known](Role::Known) covariates reach past it. Series are kept in the order of their ids,
/// with trailing digits compared as numbers, so nothing depends on the order they were given in.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(try_from = "build::Unchecked")]
pub struct Panel {
    clock: Clock,
    ids: Arc<[String]>,
    starts: Arc<[i64]>,
    target: Arc<Ragged<f64>>,
    covariates: Vec<Covariate>,
    seasons: Option<Vec<usize>>,
    alignment: Option<Alignment>,
    #[serde(skip_serializing_if = "Option::is_none")]
    checkpoints: Option<Arc<Ragged<Checkpoint>>>,
    #[serde(skip)]
    default_seasons: OnceLock<Vec<usize>>,
}

impl Panel {
    /// The number of series.
    pub fn len(&self) -> usize {
        self.ids.len()
    }

    /// Whether there is no series.
    pub fn is_empty(&self) -> bool {
        self.ids.is_empty()
    }

    /// The length of the longest history.
    #[doc(hidden)]
    pub fn longest(&self) -> usize {
        self.iter().map(|series| series.len()).max().unwrap_or(0)
    }

    /// The clock.
    pub fn clock(&self) -> &Clock {
        &self.clock
    }

    /// The series' ids, in order.
    pub fn ids(&self) -> &[String] {
        &self.ids
    }

    /// Every series' history.
    pub fn target(&self) -> &Ragged<f64> {
        &self.target
    }

    /// The series at a position.
    ///
    /// # Panics
    /// If `index` is not below [`len`](Self::len).
    #[inline]
    pub fn series(&self, index: usize) -> Series<'_> {
        assert!(index < self.len(), "there is no series {index}");
        Series { panel: self, index }
    }

    /// The series with this id.
    pub fn get(&self, id: &str) -> Option<Series<'_>> {
        position(&self.ids, id).map(|index| self.series(index))
    }

    /// The series in order.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Series<'_>> + Clone {
        (0..self.len()).map(|index| self.series(index))
    }

    /// The series in order, for work in parallel.
    pub fn par_iter(&self) -> impl IndexedParallelIterator<Item = Series<'_>> {
        (0..self.len()).into_par_iter().map(|index| self.series(index))
    }

    /// The result of `work` for each series, in order, found in parallel. It is much quicker to
    /// compile than a [`par_iter`](Self::par_iter).
    pub fn par_map<'a, T: Send>(&'a self, work: impl Fn(Series<'a>) -> T + Sync) -> Vec<T> {
        parallel::map(0..self.len(), |index| work(self.series(index)))
    }

    /// The covariates, in the order of their names.
    pub fn covariates(&self) -> &[Covariate] {
        &self.covariates
    }

    /// The covariate with this name.
    pub fn covariate(&self, name: &str) -> Result<&Covariate> {
        let found = self.covariates.binary_search_by(|other| other.name().cmp(name)).ok();
        let found = found.map(|place| &self.covariates[place]);
        found.ok_or_else(|| Error::UnknownCovariate(name.to_owned()))
    }

    /// The seasonal periods in steps, shortest first; empty for none.
    ///
    /// They are those declared, else the clock's, else those found in this panel's own values.
    pub fn seasons(&self) -> &[usize] {
        let default = || self.clock.seasons().unwrap_or_else(|| season::of_panel(self));
        self.seasons.as_ref().unwrap_or_else(|| self.default_seasons.get_or_init(default))
    }

    /// The shortest seasonal period, or 1 if there is none.
    pub fn season(&self) -> usize {
        self.seasons().first().copied().unwrap_or(1)
    }

    /// Declares the seasonal periods, in steps. Periods under 2 mean none.
    pub fn with_seasons(self, periods: impl IntoIterator<Item = usize>) -> Self {
        let mut periods: Vec<usize> = periods.into_iter().filter(|&period| period > 1).collect();
        periods.order();
        periods.dedup();
        Self { seasons: Some(periods), ..self }
    }

    /// A copy whose seasons and alignment are fixed as they are now, so that every cut or cleaned
    /// version of it is read alike. A fit does this once, to the history that it is given.
    #[doc(hidden)]
    pub fn settled(&self) -> Self {
        self.clone().with_seasons(self.seasons().to_vec()).with_alignment(self.alignment())
    }

    /// A copy whose histories `change` has rewritten in place, in parallel.
    pub fn map_target(&self, change: impl Fn(Series<'_>, &mut [f64]) + Sync) -> Self {
        let mut target = Ragged::clone(&self.target);
        parallel::map(self.iter().zip(target.iter_mut()), |(series, values)| {
            change(series, values)
        });
        Self { target: target.into(), default_seasons: OnceLock::new(), ..self.clone() }
    }

    /// A copy whose numbers or codes of one covariate `change` has rewritten in place.
    pub fn map_covariate(
        &self,
        name: &str,
        mut change: impl FnMut(Series<'_>, &mut [f64]),
    ) -> Result<Self> {
        let old = self.covariate(name)?;
        let mut values = Ragged::clone(&old.values);
        self.iter().zip(values.iter_mut()).for_each(|(series, values)| change(series, values));
        self.with_covariate(Covariate { values: values.into(), ..old.clone() })
    }

    /// A copy with this covariate, in place of any of the same name.
    pub fn with_covariate(&self, new: Covariate) -> Result<Self> {
        new.check_count(self.len())?;
        new.check(self)?;
        let mut panel = self.without_covariate(new.name());
        let place = panel.covariates.partition_point(|other| other.name() < new.name());
        panel.covariates.insert(place, new);
        Ok(panel)
    }

    /// A copy that lacks the covariate of this name.
    #[doc(hidden)]
    pub fn without_covariate(&self, name: &str) -> Self {
        let mut panel = self.clone();
        panel.covariates.retain(|covariate| covariate.name() != name);
        panel
    }

    /// The order of series in every panel and forecast: by id, with `a2` before `a10`.
    pub fn compare_ids(left: &str, right: &str) -> Ordering {
        fn key(id: &str) -> (&[u8], usize, &[u8]) {
            let digits = id.bytes().rev().take_while(u8::is_ascii_digit).count();
            let (stem, number) = id.as_bytes().split_at(id.len() - digits);
            (stem, digits, number)
        }
        key(left).cmp(&key(right))
    }

    pub(crate) fn shared_ids(&self) -> Arc<[String]> {
        self.ids.clone()
    }
}

impl fmt::Display for Panel {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} series, {}", self.len(), self.clock)?;
        self.end()
            .iter()
            .try_for_each(|&end| write!(formatter, ", up to {}", self.clock.label(end)))?;
        write!(formatter, ", seasons {:?}", self.seasons())?;
        self.covariates
            .iter()
            .try_for_each(|column| write!(formatter, ", {} ({})", column.name, column.role))
    }
}

/// Where `id` stands among ids that are in a panel's order.
pub(crate) fn position(ids: &[String], id: &str) -> Option<usize> {
    ids.binary_search_by(|other| Panel::compare_ids(other, id)).ok()
}
