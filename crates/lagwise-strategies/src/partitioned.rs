//! A fit across machines, in passes over the parts of a panel.

use lagwise_core::{AnyModel, Error, Panel, Result, Task};
use lagwise_prepare::Stages;
use lagwise_window::internal::Survey;

use crate::tables::Tables;
use crate::train::Trainer;
use crate::{Plan, Scope, Strategy, Tabular, TabularModel, TrainingSet};

#[doc(hidden)]
impl Tabular {
    /// The stages as a fit to the whole panel would leave them, from the merged [`Stages::sample`]s of its parts.
    pub fn learn_stages(&self, sample: &Panel, task: &Task) -> Result<Stages> {
        Ok(self
            .recipe
            .chain()
            .learn(sample, task, &|_| Err(Error::too_short("no model is fitted")))?
            .0)
    }

    /// Settles features and sampling from the merged surveys of what those stages leave of each part.
    /// Each part then gives its [`Plan::rows`].
    pub fn plan(&self, stages: Stages, survey: &Survey, task: &Task) -> Result<Plan> {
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
        self.plan_with(stages, survey, task)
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
