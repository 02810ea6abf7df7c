//! A request for forecasts at given times.

use crate::{Alignment, Error, Panel, Ragged, Result};

/// The (series, time) rows to forecast, with the known and static covariates that they carry.
#[derive(Debug, Clone)]
pub struct Future {
    covariates: Panel,
    ticks: Ragged<i64>,
}

impl Future {
    /// Asks for `ticks` of each series of `covariates`, a panel whose series have no history.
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

    /// The rising ticks asked for one series; none if it is not asked for.
    pub fn ticks(&self, id: &str) -> &[i64] {
        self.covariates.get(id).map_or(&[], |series| &self.ticks[series.index()])
    }

    /// The history with these rows' covariates, and the horizon that reaches every row.
    ///
    /// Where origins are [shared](Alignment::Shared), a series that ends early is forecast from the
    /// panel's end, with a gap before it, so that it does not lengthen every series' horizon.
    pub fn extend(&self, history: &Panel) -> Result<(Panel, usize)> {
        let merged = history.merge(&self.covariates)?;
        let shared_end = history.end().filter(|_| history.alignment() == Alignment::Shared);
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
