//! What is settled about a fit before any row is made.

use lagwise_core::{Point, Result, Task, limits};
use lagwise_prepare::Stages;
use lagwise_window::internal::{Layout, Survey};
use lagwise_window::{Scale, features};
use serde::{Deserialize, Serialize};

use crate::defaults::{default_features, default_scale, rows_for_width};
use crate::job::Job;
use crate::recipe::Recipe;
use crate::sample::Sampler;
use crate::{Rows, Strategy};

/// The most values times steps for which [`Strategy::DirectOrRecursive`] is direct.
const MOST_DIRECT_ROWS: usize = 1_000_000;
/// The rows of a strategy with one table, unless it is told otherwise.
pub(crate) const USUAL_ROWS: usize = 150_000;
/// So many covariates make a row cost as much again.
const COVARIATES_A_ROW: usize = 32;

/// A forecaster's stages, columns, sampling and weighting, settled for one panel and task.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Plan {
    #[serde(default)]
    pub(crate) stages: Stages,
    pub(crate) strategy: Strategy,
    pub(crate) horizon: usize,
    pub(crate) layout: Layout,
    pub(crate) sampler: Sampler,
    pub(crate) min_history: usize,
    pub(crate) weights: Option<String>,
    pub(crate) half_life: Option<f64>,
    pub(crate) weigh_by_scale: Option<f64>,
    /// The tick from which ages count, if not each series' own end.
    pub(crate) end: Option<i64>,
    /// With whatever does not apply to this scale and task switched off.
    #[serde(default)]
    pub(crate) rows: Rows,
}

impl Recipe {
    /// The same with every default written out for a panel, and the columns that it gives.
    pub(crate) fn resolve(
        &self,
        keeps_sign: bool,
        survey: &Survey,
        task: &Task,
    ) -> Result<(Self, Layout)> {
        self.check()?;
        task.check(0)?;
        let mut recipe = self.clone();
        if self.strategy == Strategy::DirectOrRecursive {
            let values: usize = survey.lengths.iter().map(|(length, count)| length * count).sum();
            let rows = values * (1 + survey.variables.len() / COVARIATES_A_ROW);
            let is_costly =
                self.features.is_none() && rows.saturating_mul(task.horizon) > MOST_DIRECT_ROWS;
            recipe.strategy = if is_costly { Strategy::Recursive } else { Strategy::Direct };
        }
        let (transforms, scale) = self.split_transforms();
        let scale = scale.unwrap_or_else(|| default_scale(survey, keeps_sign));
        recipe.transforms = [transforms, &[scale.into()]].concat();

        let mut chosen = recipe.features.take().unwrap_or_else(|| {
            let mut survey = survey.clone();
            survey.variables.retain(|name, _| !self.reserves(name));
            let is_fed_back = recipe.strategy == Strategy::Recursive && task.point == Point::Mean;
            default_features(&survey, keeps_sign, is_fed_back)
        });
        chosen.append(&mut recipe.extra_features);
        recipe.features = Some(chosen.clone());
        chosen.extend((recipe.strategy == Strategy::Pooled).then(features::step));
        let layout = Layout::new(chosen, scale, recipe.reach(task.horizon), survey)?;

        let has_one_fit = matches!(recipe.strategy, Strategy::Pooled | Strategy::Recursive);
        recipe
            .rows
            .max
            .get_or_insert(rows_for_width(survey, if has_one_fit { USUAL_ROWS } else { 50_000 }));
        recipe
            .rows
            .min_history
            .get_or_insert(layout.reach(1).min(survey.typical_length() / 4).max(1));
        Ok((recipe, layout))
    }
}

impl Plan {
    /// `stages` have learned, and `survey` is of the history that they left.
    pub(crate) fn new(
        recipe: &Recipe,
        keeps_sign: bool,
        stages: Stages,
        survey: &Survey,
        task: &Task,
    ) -> Result<Self> {
        let (Recipe { strategy, weights, half_life, weigh_by_scale, mut rows, .. }, layout) =
            recipe.resolve(keeps_sign, survey, task)?;
        let is_scaled = layout.scale() != Scale::None;
        rows.clip_predictions &= is_scaled;
        rows.clip_targets &= is_scaled && task.point == Point::Mean;
        rows.downweight_calm &= is_scaled && task.point == Point::Mean;
        let min_history = rows.min_history.unwrap_or_default().clamp(1, limits::CELLS);
        let steps = if strategy == Strategy::Pooled { task.horizon } else { 1 };
        let half_age = (16 * task.horizon).max(survey.longest_season().saturating_mul(8)) as f64;
        let budget = rows.max.unwrap_or_default();
        let sampler =
            Sampler::new(&survey.lengths, min_history, steps, half_age, budget, task.seed);
        let (horizon, end) = (task.horizon, survey.end);
        Ok(Self {
            stages,
            strategy,
            horizon,
            layout,
            sampler,
            min_history,
            weights,
            half_life,
            weigh_by_scale,
            end,
            rows,
        })
    }

    pub(crate) fn jobs(&self) -> Vec<Job> {
        Job::list(self.strategy, self.horizon, &self.layout)
    }
}
