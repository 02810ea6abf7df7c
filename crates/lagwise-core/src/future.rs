//! A request for forecasts at given times.

use std::cell::LazyCell;
use std::collections::BTreeSet;

use crate::{Error, Panel, Ragged, Result, Task};

/// The (series, time) rows to forecast, with the known and static covariates that they carry.
#[derive(Debug, Clone)]
pub struct Future {
    covariates: Panel,
    ticks: Ragged<i64>,
}

impl Future {
    /// Asks for `ticks` of each series of `covariates`, a panel whose series have no history.
    #[doc(hidden)]
    pub fn new(covariates: Panel, mut ticks: Ragged<i64>) -> Result<Self> {
        if ticks.len() != covariates.len()
            || ticks.values().is_empty()
            || !covariates.target().values().is_empty()
        {
            return Err(Error::Data(
                "future rows need times for each series, and no target values".into(),
            ));
        }
        ticks.iter_mut().for_each(<[i64]>::sort_unstable);
        Ok(Self { covariates, ticks })
    }

    /// Asks for the first `steps` steps of each series of `plan`, whose series have no values yet.
    ///
    /// ```
    /// use lagwise_core::{Clock, Future, NewSeries, Panel, Role, jiff::civil::date};
    ///
    /// let plan = NewSeries::new("bread", date(2024, 3, 4), []).numbers("price", Role::Known, [2.5, 2.0]);
    /// let future = Future::ahead(Panel::new(Clock::daily(), [plan])?, 2)?;
    /// assert_eq!(future.ticks("bread").len(), 2);
    /// # Ok::<(), lagwise_core::Error>(())
    /// ```
    pub fn ahead(plan: Panel, steps: usize) -> Result<Self> {
        Task::horizon(steps).check(plan.len())?;
        let ticks =
            plan.iter().map(|series| (0..steps).map(move |step| series.tick(step))).collect();
        Self::new(plan, ticks)
    }

    /// The series that are asked for.
    pub fn ids(&self) -> &[String] {
        self.covariates.ids()
    }

    /// The rising ticks asked for one series; none if it is not asked for.
    pub fn ticks(&self, id: &str) -> &[i64] {
        self.covariates.get(id).map_or(&[], |series| &self.ticks[series.index()])
    }

    /// Whether a row of a forecast from `history` is asked for. A series that the model added to
    /// the history, such as a total, is so at every time that any series is.
    pub(crate) fn asks_of(&self, history: &Panel) -> impl Fn(&str, i64) -> bool {
        let times = LazyCell::new(|| BTreeSet::from_iter(self.ticks.values()));
        move |id, tick| match self.ticks(id) {
            [] => history.get(id).is_none() && times.contains(&tick),
            ticks => ticks.binary_search(&tick).is_ok(),
        }
    }

    /// The history with these rows' covariates, and the horizon that reaches every row.
    ///
    /// Where origins are [shared](crate::Alignment::Shared), a series that ends early is forecast from the
    /// panel's end, with a gap before it, so that it does not lengthen every series' horizon.
    #[doc(hidden)]
    pub fn extend(&self, history: &Panel) -> Result<(Panel, usize)> {
        self.extend_part(history, history.shared_end())
    }

    /// The same for `part`, which is some of the series of a history with this [shared end](Panel::shared_end).
    #[doc(hidden)]
    pub fn extend_part(&self, part: &Panel, shared_end: Option<i64>) -> Result<(Panel, usize)> {
        let merged = part.merge(&self.covariates)?;
        let mut horizon = 1;
        let mut spans = Vec::with_capacity(merged.len());
        for series in merged.iter() {
            let position = |&tick: &i64| {
                series.position(tick).filter(|&position| position >= series.len()).ok_or_else(
                    || {
                        let [time, origin] =
                            [tick, series.origin()].map(|tick| merged.clock().label(tick));
                        Error::series(
                            series.id(),
                            format!(
                                "{time} is not a step after its history, which ends at {origin}"
                            ),
                        )
                    },
                )
            };
            let positions =
                self.ticks(series.id()).iter().map(position).collect::<Result<Vec<_>>>()?;
            let mut len = series.len();
            if let (Some(&first), Some(&last)) = (positions.first(), positions.last()) {
                len = shared_end.map_or(len, |end| series.steps_until(end).clamp(len, first));
                horizon = horizon.max(last + 1 - len);
            }
            spans.push((series, 0..len));
        }
        Ok((merged.gather(&spans), horizon))
    }
}
