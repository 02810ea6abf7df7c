//! The settings of the default forecaster, and the stages of its fit.

use lagwise_core::{Calibration, Forecast, Forecaster, Panel, Rehearsal, Result, Task};
use lagwise_strategies::cleaned;
use lagwise_window::{Feature, Survey};
use serde::{Deserialize, Serialize};

use crate::AutoModel;
use crate::members::{Candidate, Stage, candidates};
use crate::model::{Part, finish};

use crate::weights::Errors;

/// Backtests use about this many series at most: more would sharpen the weights very little.
const TESTED_SERIES: usize = 2000;

/// How much work is spent on accuracy. It counts members, rows and trees, never seconds, so results
/// can be reproduced.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Effort {
    /// Fewer members, rows and trees.
    Fast,
    /// The default.
    #[default]
    Normal,
    /// More members, rows and trees.
    Best,
}

/// The default forecaster, which needs no settings. See the [crate's docs](crate).
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "kebab-case", deny_unknown_fields)]
pub struct Auto {
    pub(crate) effort: Effort,
    pub(crate) allow_negative: bool,
    keep_extremes: bool,
    pub(crate) extra_features: Vec<Feature>,
}

impl Auto {
    /// Sets how much work is spent on accuracy.
    pub fn effort(self, effort: Effort) -> Self {
        Self { effort, ..self }
    }

    /// Lets a series that was never negative get a negative forecast or bound.
    pub fn allow_negative(self) -> Self {
        Self { allow_negative: true, ..self }
    }

    /// Leaves wild values and level shifts in the history.
    pub fn keep_extremes(self) -> Self {
        Self { keep_extremes: true, ..self }
    }

    /// Adds a feature to every member that has a table.
    pub fn feature(mut self, feature: Feature) -> Self {
        self.extra_features.push(feature);
        self
    }
}

impl Forecaster for Auto {
    type Model = AutoModel;

    fn name(&self) -> String {
        "auto".into()
    }

    fn gives_quantiles(&self) -> bool {
        true
    }

    fn learn(&self, history: &Panel, task: &Task) -> Result<AutoModel> {
        // Every part of the history is read as the whole is, so that the same members are tested and used.
        let seasons = history.seasons().to_vec();
        let history = history
            .clone()
            .with_seasons(seasons.iter().copied())
            .with_alignment(history.alignment());
        let survey = Survey::of(&history);
        // An event or a feature of the user's could explain a spike or a shift.
        let cleans = !self.keep_extremes && self.extra_features.is_empty();
        let history = if cleans { cleaned(&history).0 } else { history };
        let points = task.point_only();

        let tested = history.sample(TESTED_SERIES);
        let trials = candidates(self, &survey, task, Stage::Trial);
        let backtests = backtest(&trials, &tested, &survey, &points)?;
        let errors = Errors::new(&tested, &backtests, task.point);
        let weights =
            errors.weights(&trials.iter().map(|candidate| candidate.prior).collect::<Vec<_>>());
        let calibration =
            (!task.levels.is_empty()).then(|| self.calibrate(&tested, &backtests, &weights, task));
        drop(backtests);

        let members = candidates(self, &survey, task, Stage::Final);
        let parts = task.in_batches("members", members.len(), |index| {
            let (Candidate { name, forecaster, .. }, weight) = (&members[index], weights[index]);
            let model = (weight > 0.0).then(|| forecaster.learn(&history, &points)).transpose()?;
            Ok(Part { name: (*name).to_owned(), weight, score: errors.score(index), model })
        })?;
        Ok(AutoModel {
            parts,
            seasons,
            cleans,
            allow_negative: self.allow_negative,
            calibration: calibration.transpose()?,
        })
    }
}

impl Auto {
    /// Calibrates the quantiles on the blend's own backtest errors.
    fn calibrate(
        &self,
        tested: &Panel,
        backtests: &[Vec<Forecast>],
        weights: &[f64],
        task: &Task,
    ) -> Result<Calibration> {
        let blended = (0..backtests[0].len()).map(|origin| {
            let weighted = |series: usize, step: usize, _| {
                backtests
                    .iter()
                    .zip(weights)
                    .map(|(member, weight)| weight * member[origin].series(series).point[step])
                    .sum()
            };
            let blended = backtests[0][origin].clone().map(weighted);
            Ok(finish(blended, &tested.select(backtests[0][origin].ids())?, self.allow_negative))
        });
        let calibration =
            Calibration::new(tested, &blended.collect::<Result<Vec<_>>>()?, &task.levels);
        Ok(if self.allow_negative { calibration.allow_negative() } else { calibration })
    }
}

/// Each candidate's forecasts from the same earlier origins; none if the history is too short.
fn backtest(
    candidates: &[Candidate],
    history: &Panel,
    survey: &Survey,
    task: &Task,
) -> Result<Vec<Vec<Forecast>>> {
    let (length, horizon) = (survey.typical_length(), task.horizon);
    // Few series need a longer stretch of time to tell the members apart.
    let wanted = horizon * (60 / history.len()).clamp(2, 24);
    let steps = wanted.min(length / 4).max(horizon.min(length / 3));
    if steps == 0 || history.cut(steps).is_empty() {
        return Ok(vec![Vec::new(); candidates.len()]);
    }
    let origins = (150_000 / (history.len() * horizon)).clamp(3, 24);
    let rehearsal = Rehearsal { steps: Some(steps), origins: Some(origins) };
    task.in_batches("backtests", candidates.len(), |index| {
        rehearsal.run(&candidates[index].forecaster, history, task)
    })
}
