//! Fitting a local model to the end of a long series.

use std::collections::BTreeMap;

use lagwise_core::{
    AnyForecaster, AnyModel, Forecast, Forecaster, Model, Panel, Result, Series, Task,
};
use serde::{Deserialize, Serialize};

/// A forecaster that sees only the last `steps` steps up to each series' last value. Smoothing has
/// long forgotten the rest, which would only cost time.
pub(crate) struct Recent {
    pub(crate) steps: usize,
    pub(crate) inner: AnyForecaster,
}

impl Forecaster for Recent {
    type Model = RecentModel;

    fn name(&self) -> String {
        self.inner.name()
    }

    fn learn(&self, history: &Panel, task: &Task) -> Result<RecentModel> {
        let skipped =
            |series: Series<'_>| series.last_present().unwrap_or(0).saturating_sub(self.steps);
        let long = history.iter().filter(|&series| skipped(series) > 0);
        let starts =
            long.map(|series| (series.id().to_owned(), series.tick(skipped(series)))).collect();
        Ok(RecentModel { inner: self.inner.learn(&history.skip(skipped), task)?, starts })
    }
}

/// Each series keeps the start that it was fitted from, which its initial states refer to.
#[derive(Serialize, Deserialize)]
pub(crate) struct RecentModel {
    starts: BTreeMap<String, i64>,
    inner: AnyModel,
}

impl Model for RecentModel {
    fn forecast(&self, history: &Panel, task: &Task) -> Result<Forecast> {
        let skipped = |series: Series<'_>| {
            let start = self.starts.get(series.id()).and_then(|&start| series.position(start));
            start.unwrap_or(0).min(series.last_present().unwrap_or(0))
        };
        self.inner.forecast(&history.skip(skipped), task)
    }

    fn wrapped(&self) -> Option<&dyn Model> {
        Some(&self.inner)
    }
}
