//! The table-based forecaster.

use lagwise_core::{AnyModel, Forecaster, Panel, Result, Task};
use lagwise_window::{Feature, Scale, Survey, Transform, Transformed};

use crate::guard::{Cleaning, Guard};
use crate::{
    AnyRegressor, Mask, NetOfKnown, NetOfKnownModel, Plan, Recipe, Rows, Scope, Strategy,
    TabularModel,
};

macro_rules! strategies {
    ($($name:ident),*) => {$(
        #[doc = concat!("Starts a [`Tabular`] forecaster with [`Strategy::", stringify!($name), "`].")]
        #[derive(Debug, Clone, Copy)]
        pub struct $name;

        impl $name {
            /// The forecaster around `learner`, with default settings.
            #[expect(clippy::new_ret_no_self, reason = "every strategy has the same settings")]
            pub fn new(learner: impl Into<AnyRegressor>) -> Tabular {
                Tabular::new(Strategy::$name, learner)
            }
        }
    )*};
}
strategies!(Recursive, Direct, Pooled, MultiOutput, DirRec);

/// A regressor as a forecaster: a strategy, features, transforms and a learner.
#[derive(Debug, Clone)]
pub struct Tabular {
    pub(crate) learner: AnyRegressor,
    pub(crate) recipe: Recipe,
}

impl Tabular {
    /// A forecaster with default settings.
    pub fn new(strategy: Strategy, learner: impl Into<AnyRegressor>) -> Self {
        Self::from_recipe(Recipe { strategy, ..Recipe::default() }, learner)
    }

    /// A forecaster with these settings.
    pub fn from_recipe(recipe: Recipe, learner: impl Into<AnyRegressor>) -> Self {
        Self { learner: learner.into(), recipe }
    }

    /// Uses exactly these features, in place of the [default ones](crate::default_features).
    pub fn features(mut self, features: impl IntoIterator<Item = Feature>) -> Self {
        self.recipe.features = Some(features.into_iter().collect());
        self
    }

    /// Adds a feature to the chosen or default ones.
    pub fn feature(mut self, feature: Feature) -> Self {
        self.recipe.extra_features.push(feature);
        self
    }

    /// Adds a transform of the target. The first one replaces the [default scaling](crate::default_scale);
    /// [`Scale::None`] leaves the target raw.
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

    /// Weighs each row by this power, from 0 to 2, of the spread that its [`Scale`] divides by.
    ///
    /// Scaling makes all series count alike. A power of 1 minimises absolute or pinball loss in
    /// the target's own units instead, and 2 does so for squared loss.
    pub fn weigh_by_scale(mut self, power: f64) -> Self {
        self.recipe.weigh_by_scale = Some(power);
        self
    }

    /// Treats some times as missing.
    pub fn mask(mut self, mask: Mask) -> Self {
        self.recipe.masks.push(mask);
        self
    }

    /// Holds out the last `share` of time for the learner to stop on. Training targets end at the
    /// earliest origin of a held-out row.
    pub fn early_stopping(mut self, share: f64) -> Self {
        self.recipe.early_stopping = Some(share);
        self
    }

    /// Samples each table down to about this many rows, leaning to recent origins. The default is
    /// 150,000, or 50,000 for strategies that fit each step, and less with over 32 covariates.
    pub fn max_rows(mut self, rows: usize) -> Self {
        self.recipe.max_rows = Some(rows);
        self
    }

    /// Trains only on origins with this many steps of history. The default is enough to fill every
    /// window, but no more than a quarter of the typical series.
    pub fn min_history(mut self, steps: usize) -> Self {
        self.recipe.min_history = Some(steps);
        self
    }

    /// Lets a series that was never negative get a negative forecast.
    pub fn allow_negative(mut self) -> Self {
        self.recipe.allow_negative = true;
        self
    }

    /// Leaves [wild values](crate::without_outliers) and [level shifts](crate::with_shifts_closed)
    /// in the history, even with the default features.
    pub fn keep_extremes(mut self) -> Self {
        self.recipe.keep_extremes = true;
        self
    }

    /// The survey of some of a panel's series, as this forecaster's table sees them.
    pub fn survey(&self, part: &Panel) -> Survey {
        Survey::of(&self.cleaning().apply(part))
    }

    /// The first stage of a fit across machines: settles features and sampling from the merged
    /// [surveys](Self::survey) of a panel's parts. Each part then gives its [`Plan::rows`].
    ///
    /// This is for global pooled and recursive models with no mask, no early stopping and no
    /// transform other than a [`Scale`].
    pub fn plan(&self, survey: &Survey, task: &Task) -> Result<Plan> {
        let Recipe { strategy, scope, masks, early_stopping, .. } = &self.recipe;
        let has_one_table =
            matches!(strategy, Strategy::Pooled | Strategy::Recursive) && *scope == Scope::Global;
        if !has_one_table
            || !masks.is_empty()
            || early_stopping.is_some()
            || !self.split_transforms().0.is_empty()
        {
            let message = "a fit in stages needs a global pooled or recursive model with no mask, early stopping or series transform";
            return Err(lagwise_core::Error::Data(message.into()));
        }
        Plan::new(self, survey, task)
    }

    /// The last stage of a fit across machines: the model that [`Forecaster::learn`] would give.
    pub fn learn_from_rows(&self, plan: Plan, rows: &Rows, task: &Task) -> Result<AnyModel> {
        let guard = self.guard(&plan.seasons);
        let model = AnyModel::new(TabularModel::from_rows(self, plan, rows, task)?);
        Ok(guard.around(if self.cleaning().nets_known {
            AnyModel::new(NetOfKnownModel(model))
        } else {
            model
        }))
    }

    /// The transforms of whole series, and the scaling at each origin if one was chosen.
    pub(crate) fn split_transforms(&self) -> (&[Transform], Option<Scale>) {
        match self.recipe.transforms.split_last() {
            None => (&[], None),
            Some((Transform::Scale(scale), earlier)) => (earlier, Some(*scale)),
            Some(_) => (&self.recipe.transforms, Some(Scale::None)),
        }
    }

    /// Whether the features are the default ones, of the target in its own units.
    fn is_default(&self) -> bool {
        let Recipe { features, weights, masks, .. } = &self.recipe;
        features.is_none()
            && weights.is_none()
            && masks.is_empty()
            && self.split_transforms().0.is_empty()
    }

    /// What is done to the history by default before any row is made.
    pub(crate) fn cleaning(&self) -> Cleaning {
        Cleaning {
            cleans: self.is_default()
                && self.recipe.extra_features.is_empty()
                && !self.recipe.keep_extremes,
            nets_known: self.is_default() && !self.learner.0.needs_non_negative_targets(),
        }
    }

    fn guard(&self, seasons: &[usize]) -> Guard {
        Guard {
            seasons: seasons.to_vec(),
            masks: self.recipe.masks.clone(),
            cleans: self.cleaning().cleans,
            allow_negative: self.recipe.allow_negative,
        }
    }
}

impl Forecaster for Tabular {
    type Model = AnyModel;

    fn name(&self) -> String {
        format!("{} {}", self.recipe.strategy, self.learner.0.name())
    }

    fn learn(&self, history: &Panel, task: &Task) -> Result<AnyModel> {
        let wrap = |inner, &transform| Transformed::new(transform, inner).boxed();
        let inner =
            self.split_transforms().0.iter().rev().fold(Untransformed(self.clone()).boxed(), wrap);
        let inner = if self.cleaning().nets_known { NetOfKnown::new(inner).boxed() } else { inner };
        let guard = self.guard(history.seasons());
        let model = inner.learn(&guard.clean(history)?.0, task)?;
        Ok(guard.around(model))
    }
}

/// The forecaster of a target that is already masked and transformed.
struct Untransformed(Tabular);

impl Forecaster for Untransformed {
    type Model = TabularModel;

    fn name(&self) -> String {
        self.0.name()
    }

    fn learn(&self, history: &Panel, task: &Task) -> Result<TabularModel> {
        TabularModel::learn(&self.0, history, task)
    }
}
