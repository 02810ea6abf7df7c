//! The table-based forecaster.

use std::marker::PhantomData;

use lagwise_core::{
    AnyForecaster, AnyModel, Description, Forecaster, Learning, Panel, Result, Task,
};
use lagwise_prepare::{AnyStage, Floor, Interventions, Mask, Stage, Stages, Transform};
use lagwise_regress::{Predictor, Regressor};
use lagwise_window::Feature;
use lagwise_window::internal::Survey;

use crate::learner::AnyRegressor;
use crate::plan::Plan;
use crate::recipe::Recipe;
use crate::tables::Tables;
use crate::{AnyPredictor, Rows, Scope, Strategy, TabularModel};

macro_rules! strategies {
    ($($name:ident),*) => {$(
        #[doc = concat!("Starts a [`Tabular`] forecaster with [`Strategy::", stringify!($name), "`].")]
        #[derive(Debug, Clone, Copy)]
        pub struct $name;

        impl $name {
            /// The forecaster around `learner`, with default settings.
            #[expect(clippy::new_ret_no_self, reason = "every strategy has the same settings")]
            pub fn new<R: Regressor>(learner: R) -> Tabular<R::Model> {
                Tabular::new(Strategy::$name, learner)
            }
        }
    )*};
}
strategies!(Recursive, Direct, Pooled, MultiOutput, DirRec);

/// A regressor as a forecaster: stages, a strategy, features and a learner whose fitted type is `P`.
#[derive(Debug)]
#[must_use]
pub struct Tabular<P = AnyPredictor> {
    pub(crate) learner: AnyRegressor,
    pub(crate) recipe: Recipe,
    predictor: PhantomData<fn() -> P>,
}

impl<P> Clone for Tabular<P> {
    fn clone(&self) -> Self {
        self.with_recipe(self.recipe.clone())
    }
}

impl<P> Tabular<P> {
    /// A forecaster with default settings.
    pub fn new(strategy: Strategy, learner: impl Regressor<Model = P>) -> Self {
        Self::from_recipe(Recipe::default(), strategy, learner)
    }

    /// A forecaster with the settings of a file.
    #[doc(hidden)]
    pub fn from_recipe(
        recipe: Recipe,
        strategy: Strategy,
        learner: impl Regressor<Model = P>,
    ) -> Self {
        let recipe = Recipe { strategy, ..recipe };
        Self { learner: AnyRegressor::new(learner), recipe, predictor: PhantomData }
    }

    /// Hides the learner's type, so that forecasters with different learners fit in one list.
    pub fn untyped(&self) -> Tabular {
        self.with_recipe(self.recipe.clone())
    }

    /// Uses exactly these stages, the first outermost, in place of the default ones.
    pub fn stages(mut self, stages: impl IntoIterator<Item = AnyStage>) -> Self {
        self.recipe.stages = stages.into_iter().collect();
        self
    }

    /// Adds a stage, as [`Stages::with`] does.
    pub fn with(mut self, stage: impl Into<AnyStage>) -> Self {
        self.recipe.stages = self.recipe.stages.with(stage);
        self
    }

    /// Removes a stage.
    pub fn without<S: Stage>(mut self) -> Self {
        self.recipe.stages = self.recipe.stages.without::<S>();
        self
    }

    /// The stages, before any transform.
    #[doc(hidden)]
    pub fn own_stages(&self) -> &Stages {
        &self.recipe.stages
    }

    /// Uses exactly these features, in place of the default ones.
    pub fn features(mut self, features: impl IntoIterator<Item = Feature>) -> Self {
        self.recipe.features = Some(features.into_iter().collect());
        self
    }

    /// Adds a feature to the chosen or default ones.
    pub fn feature(mut self, feature: Feature) -> Self {
        self.recipe.extra_features.push(feature);
        self
    }

    /// Adds a transform of the target. The first one replaces the default scaling;
    /// `Scale::None` leaves the target raw.
    pub fn transform(mut self, transform: impl Into<Transform>) -> Self {
        self.recipe.transforms.push(transform.into());
        self
    }

    /// Sets which series share a model. By default all do.
    pub fn scope(mut self, scope: Scope) -> Self {
        self.recipe.scope = scope;
        self
    }

    /// Weighs each target by this numeric covariate at its time.
    pub fn weights(mut self, covariate: &str) -> Self {
        self.recipe.weights = Some(covariate.to_owned());
        self
    }

    /// Halves a target's weight for every `steps` steps of its age.
    pub fn half_life(mut self, steps: f64) -> Self {
        self.recipe.half_life = Some(steps);
        self
    }

    /// Weighs each row by this power, from 0 to 2, of the spread that its scale divides by.
    ///
    /// Scaling makes all series count alike. A power of 1 minimises absolute or pinball loss in
    /// the target's own units instead, and 2 does so for squared loss.
    pub fn weigh_by_scale(mut self, power: f64) -> Self {
        self.recipe.weigh_by_scale = Some(power);
        self
    }

    /// Treats some times as missing.
    pub fn mask(self, mask: Mask) -> Self {
        self.with(mask)
    }

    /// Holds out the last `share` of time for the learner to stop on. Training targets end at the
    /// earliest origin of a held-out row.
    pub fn early_stopping(mut self, share: f64) -> Self {
        self.recipe.early_stopping = Some(share);
        self
    }

    /// Sets how the table's rows are sampled, weighed and clipped.
    pub fn rows(mut self, rows: Rows) -> Self {
        self.recipe.rows = rows;
        self
    }

    /// Sets [`Rows::max`].
    pub fn max_rows(mut self, rows: usize) -> Self {
        self.recipe.rows.max = Some(rows);
        self
    }

    /// Sets [`Rows::min_history`].
    pub fn min_history(mut self, steps: usize) -> Self {
        self.recipe.rows.min_history = Some(steps);
        self
    }

    /// Removes the [`Floor`], so that a series that was never negative may get a negative forecast.
    pub fn allow_negative(self) -> Self {
        self.without::<Floor>()
    }

    /// Leaves extreme values as they are: removes [`Interventions`], and clips no target.
    pub fn keep_extremes(self) -> Self {
        let rows = Rows { cap_jumps: false, clip_targets: false, ..self.recipe.rows };
        self.rows(rows).without::<Interventions>()
    }

    /// The same with every default written out for this history.
    #[doc(hidden)]
    pub fn resolve(&self, history: &Panel, task: &Task) -> Result<Self> {
        let survey = Survey::of(&self.recipe.chain().training_history(history, task)?);
        Ok(self.with_recipe(self.recipe.resolve(self.keeps_sign(), &survey, task)?.0))
    }

    /// Fits the tables to a history that `stages` have prepared.
    pub(crate) fn learn_tables(
        &self,
        stages: Stages,
        prepared: &Panel,
        task: &Task,
    ) -> Result<Tables> {
        let survey = Survey::of(prepared);
        let plan = Plan::new(&self.recipe, self.keeps_sign(), stages, &survey, task)?;
        Tables::learn(&self.learner, &self.recipe, plan, prepared, survey.typical_length(), task)
    }

    fn keeps_sign(&self) -> bool {
        self.learner.regressor.needs_non_negative_targets()
    }

    fn with_recipe<Q>(&self, recipe: Recipe) -> Tabular<Q> {
        Tabular { learner: self.learner.clone(), recipe, predictor: PhantomData }
    }
}

impl<P: Predictor> Forecaster for Tabular<P> {
    type Model = TabularModel<P>;

    fn name(&self) -> String {
        format!("{} {}", self.recipe.strategy, self.learner.regressor.name())
    }

    fn learning(&self) -> Learning {
        self.recipe.learning()
    }

    fn describe(&self, history: &Panel, task: &Task) -> Result<Description> {
        let history = self.learning().sample(&history.settled());
        (self.learner.describe)()?.with_all(self.resolve(&history, task)?.recipe)
    }

    fn resolved(&self, history: &Panel, task: &Task) -> Result<Option<AnyForecaster>> {
        Ok(Some(self.resolve(history, task)?.untyped().boxed()))
    }

    fn learn(&self, history: &Panel, task: &Task) -> Result<Self::Model> {
        let trial = |earlier: &Panel| {
            let tables =
                self.resolve(history, task)?.learn_tables(Stages::default(), earlier, task)?;
            Ok(AnyModel::new(<TabularModel>::new(tables)))
        };
        let (stages, prepared) = self.recipe.chain().learn(history, task, &trial)?;
        self.learn_tables(stages, &prepared, task).map(TabularModel::new)
    }
}
