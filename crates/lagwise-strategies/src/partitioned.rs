//! A fit across machines, in passes over the parts of a panel.

use lagwise_core::{AnyModel, Error, Panel, Result, Task};
use lagwise_window::internal::Survey;

use crate::tables::Tables;
use crate::train::Trainer;
use crate::{Plan, Scope, Strategy, Tabular, TabularModel, TrainingSet};

#[doc(hidden)]
impl Tabular {
    /// The survey of some of a panel's series, as this forecaster's table sees them.
    pub fn survey(&self, part: &Panel, task: &Task) -> Result<Survey> {
        Ok(Survey::of(&self.recipe.stages.prepare(part, task)?.history))
    }

    /// Settles features and sampling from the merged surveys. Each part then gives its [`Plan::rows`].
    pub fn plan(&self, survey: &Survey, task: &Task) -> Result<Plan> {
        let recipe = &self.recipe;
        let has_one_table = matches!(recipe.strategy, Strategy::Pooled | Strategy::Recursive)
            && recipe.scope == Scope::Global;
        if !has_one_table
            || recipe.early_stopping.is_some()
            || !recipe.split_transforms().0.is_empty()
        {
            let message = "a fit in parts needs a global pooled or recursive model with no early stopping or series transform";
            return Err(Error::Config(message.into()));
        }
        self.plan_with(recipe.stages.clone(), survey, task)
    }

    /// The model that `learn` would give, from the merged rows.
    pub fn learn_from_rows(&self, plan: Plan, rows: &TrainingSet, task: &Task) -> Result<AnyModel> {
        let head = Trainer { learner: &self.learner, plan: &plan, task }.fit(
            plan.jobs()[0],
            rows,
            None,
        )?;
        let heads = [(String::new(), vec![head])].into();
        Ok(AnyModel::new(<TabularModel>::new(Tables { plan, scope: Scope::Global, heads })))
    }
}
