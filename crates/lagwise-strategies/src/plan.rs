//! What is settled about a fit before any row is made.

use lagwise_core::{Panel, Result, Task};
use lagwise_window::{Layout, Survey, features};
use serde::{Deserialize, Serialize};

use crate::guard::Cleaning;
use crate::job::Job;
use crate::rows::Block;
use crate::sample::Sampler;
use crate::{Rows, Strategy, Tabular, default_features, default_scale, rows_for_width};

/// A forecaster's columns, sampling and weighting, settled for one panel and task.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Plan {
    pub(crate) strategy: Strategy,
    pub(crate) horizon: usize,
    pub(crate) seasons: Vec<usize>,
    pub(crate) layout: Layout,
    pub(crate) sampler: Sampler,
    pub(crate) min_history: usize,
    pub(crate) weights: Option<String>,
    pub(crate) half_life: Option<f64>,
    pub(crate) weigh_by_scale: Option<f64>,
    /// The tick from which ages count, if not each series' own end.
    pub(crate) end: Option<i64>,
    /// Whether a row whose spread is unusually small for its series counts for less.
    pub(crate) tempers_rows: bool,
    cleaning: Cleaning,
}

impl Plan {
    pub(crate) fn new(forecaster: &Tabular, survey: &Survey, task: &Task) -> Result<Self> {
        let Tabular { recipe, learner } = forecaster;
        recipe.check()?;
        task.check(0)?;
        let reach = if recipe.strategy == Strategy::Recursive { 1 } else { task.horizon };
        let keeps_sign = learner.0.needs_non_negative_targets();
        let scale =
            forecaster.split_transforms().1.unwrap_or_else(|| default_scale(survey, keeps_sign));
        let mut chosen = recipe.features.clone().unwrap_or_else(|| {
            let mut survey = survey.clone();
            survey.variables.retain(|name, _| !recipe.reserves(name));
            default_features(&survey, keeps_sign)
        });
        chosen.extend(recipe.extra_features.iter().cloned());
        if recipe.strategy == Strategy::Pooled {
            chosen.push(features::step());
        }
        let layout = Layout::new(chosen, scale, reach, survey)?;

        let min_history = recipe
            .min_history
            .unwrap_or_else(|| layout.reach(1).min(survey.typical_length() / 4))
            .max(1);
        let (steps, budget) = match recipe.strategy {
            Strategy::Pooled => (task.horizon, 150_000),
            Strategy::Recursive => (1, 150_000),
            Strategy::Direct | Strategy::MultiOutput | Strategy::DirRec => (1, 50_000),
        };
        let half_age = (16 * task.horizon).max(survey.longest_season().saturating_mul(8)) as f64;
        let budget = recipe.max_rows.unwrap_or_else(|| rows_for_width(survey, budget));
        Ok(Self {
            strategy: recipe.strategy,
            horizon: task.horizon,
            seasons: survey.seasons.clone(),
            sampler: Sampler::new(
                &survey.lengths,
                min_history.min(lagwise_core::limits::CELLS),
                steps,
                half_age,
                budget,
                task.seed,
            ),
            layout,
            min_history,
            weights: recipe.weights.clone(),
            half_life: recipe.half_life,
            weigh_by_scale: recipe.weigh_by_scale,
            end: survey.end,
            cleaning: forecaster.cleaning(),
            tempers_rows: task.point == lagwise_core::Point::Mean
                && scale != lagwise_window::Scale::None,
        })
    }

    /// The second stage of a fit across machines: the training rows of some of the panel's series.
    pub fn rows(&self, part: &Panel) -> Result<Rows> {
        let part = &self.cleaning.apply(part);
        Rows::build(
            self,
            self.jobs()[0],
            &self.layout.bind(part)?,
            &part.iter().collect::<Vec<_>>(),
            Block::All,
        )
    }

    /// Whether each series' rows depend on that series alone. If not, a part must hold whole groups.
    pub fn is_separable(&self) -> bool {
        self.layout.is_separable()
    }

    pub(crate) fn jobs(&self) -> Vec<Job> {
        Job::list(self.strategy, self.horizon, &self.layout)
    }
}
