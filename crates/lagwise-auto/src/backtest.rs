//! The members' forecasts from earlier origins, which choose the weights and calibrate the intervals.

use lagwise_core::internal::Holdout;
use lagwise_core::{AnyForecaster, Error, Forecast, Forecaster, Model, Panel, Result, Task};
use lagwise_prepare::{LearnRest, Stages};
use lagwise_window::internal::Survey;
use serde::{Deserialize, Serialize};

use crate::Effort;

/// More series would sharpen the weights very little.
const TESTED_SERIES: usize = 2000;

/// The size of the backtest. What is not given follows from the panel.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Sizes {
    /// The most series.
    series: Option<usize>,
    /// The steps held out. With 0, the priors stand.
    steps: Option<usize>,
    /// The most origins in those steps.
    origins: Option<usize>,
}

impl Sizes {
    pub(crate) fn series(self) -> usize {
        self.series.unwrap_or(TESTED_SERIES).max(1)
    }

    pub(crate) fn sample(self, history: &Panel) -> Panel {
        history.sample(self.series())
    }

    pub(crate) fn resolve(
        self,
        effort: Effort,
        history: &Panel,
        survey: &Survey,
        horizon: usize,
    ) -> Self {
        let (length, tested) = (survey.typical_length(), self.sample(history).len().max(1));
        // About how many errors a member makes in all, and from how many origins at least and at most.
        let (errors, fewest, most) = match effort {
            Effort::Fast => (20_000, 2, 12),
            Effort::Normal => (80_000, 3, 24),
            Effort::Best => (400_000, 4, 48),
        };
        // Each origin costs a pass over the values, but a few series need several origins.
        let affordable =
            (20 * errors / (tested * length.max(1))).max(most.min(200 / tested).min(10));
        // Few series need a longer stretch of time to tell the members apart.
        let wanted = horizon * (60 / tested).clamp(2, 24);
        // A long history can spare more, so that a few days' weather does not set the intervals.
        let wanted = wanted.max((length / 40).min(24 * horizon));
        Self {
            series: self.series.or(Some(TESTED_SERIES)),
            steps: self.steps.or(Some(wanted.min(length / 4).max(horizon.min(length / 3)))),
            origins: self
                .origins
                .or(Some((errors / (tested * horizon)).min(affordable).clamp(fewest, most))),
        }
    }

    /// For each origin, each member's forecast; no origin if the history is too short.
    ///
    /// The stages learn from what precedes the first origin, and prepare each origin's history anew.
    pub(crate) fn run(
        self,
        (stages, rest): (&Stages, LearnRest<'_>),
        members: &[AnyForecaster],
        history: &Panel,
        task: &Task,
    ) -> Result<Vec<Vec<Forecast>>> {
        let steps = self.steps.unwrap_or_default();
        let attempt = || {
            let (history, cuts) = Holdout::cuts(history, steps, self.origins.unwrap_or(1))?;
            let (stages, early) = stages.learn(&history.cut(steps), task, rest)?;
            let models = task.in_batches("backtests", members.len(), |index| {
                members[index].learn(&early, task)
            })?;
            drop(early);
            task.in_batches("origins", cuts.len(), |origin| {
                let prepared = stages.prepare(&history.cut(cuts[origin]), task)?;
                let forecast = |model: &lagwise_core::AnyModel| {
                    let forecast = model.forecast(&prepared.history, task)?;
                    forecast.check(&prepared.history, task)?;
                    prepared.restore(forecast)
                };
                models.iter().map(forecast).collect()
            })
        };
        match (steps > 0).then(attempt) {
            None | Some(Err(Error::TooShort { .. })) => Ok(Vec::new()),
            Some(outcome) => outcome,
        }
    }
}
