//! A forecaster described by name and settings.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use toml::Table;

use super::settings::{self, joined_by, take, typed};
use super::{Dataset, ModelName, Pipeline};
use crate::auto::{Auto, Boosting, Candidate, Effort, ProfileAr};
use crate::prepare::{
    AnyStage, Directions, Floor, Limits, Mask, SpecialDays, Staged, Stages, Transform,
};
use crate::reconcile::{Hierarchy, Method, Reconciled, Reconciler};
use crate::strategies::internal::Recipe;
use crate::strategies::{Strategy, Tabular};
use crate::trees::{ExtraTrees, Gbm};
use crate::window::{Event, Feature, features};
use crate::{AnyForecaster, Error, Forecaster, Panel, Point, Result, Task, classical, regress};

/// A whole model as a configuration file holds it. A key that the model has no use for is an error
/// when the forecaster is made.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
#[non_exhaustive]
pub struct ModelSpec {
    /// The model; `auto` if absent.
    pub model: Option<ModelName>,
    /// The strategy of a model with a table: by default pooled for trees, and for `linear` direct,
    /// or recursive where that would be costly.
    pub strategy: Option<Strategy>,
    /// The effort of `auto`.
    pub effort: Option<Effort>,
    /// Whether a series that was never negative may get a negative forecast. Classical models always may.
    #[serde(alias = "allow_negative")]
    pub allow_negative: bool,
    /// Events, past and future.
    pub events: Vec<Event>,
    /// As [`SpecialDays::holidays`].
    pub holidays: Option<String>,
    /// As [`Limits::min`].
    pub min: Option<f64>,
    /// As [`Limits::max`].
    pub max: Option<f64>,
    /// As [`Directions::increasing`].
    pub increasing: Vec<String>,
    /// As [`Directions::decreasing`].
    pub decreasing: Vec<String>,
    /// Which series are sums of which. The data holds the leaves, and every series is forecast.
    pub hierarchy: Option<Hierarchy>,
    /// How that hierarchy is made to add up; bottom-up if absent.
    pub reconcile: Option<Method>,
    /// The settings of the learner, or of the classical model.
    pub learner: Table,
    /// The seasonal periods, in place of the panel's own.
    pub season: Option<Vec<std::num::NonZeroUsize>>,
    /// The quantile levels of a [`Job`](super::Job)'s task.
    pub quantiles: Vec<f64>,
    /// What that task's point forecast estimates.
    pub point: Option<Point>,
    /// That task's seed.
    pub seed: Option<u64>,
    /// The other keys, such as `stages`, `features` and `members`.
    #[serde(flatten)]
    pub recipe: Table,
}

/// The keys that a classical model takes from [`ModelSpec::recipe`].
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct ClassicalRecipe {
    stages: Stages,
    transforms: Vec<Transform>,
    recent: Option<usize>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
pub(super) struct Shorthands {
    masks: Vec<Mask>,
    max_rows: Option<usize>,
    min_history: Option<usize>,
    keep_extremes: bool,
}

/// The keys of `auto` that stand for a setter.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
struct AutoShorthands {
    keep_extremes: bool,
    members: Option<Vec<MemberSpec>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
struct MemberSpec {
    name: Option<String>,
    prior: Option<f64>,
    trial_rows: Option<usize>,
    #[serde(flatten)]
    spec: ModelSpec,
}

impl MemberSpec {
    fn candidate(self) -> Result<Candidate> {
        let missing = || Error::Config("each of `members` needs a `model`".into());
        let model = self.spec.model.ok_or_else(missing)?;
        let (name, prior) = (self.name.unwrap_or(model.to_string()), self.prior.unwrap_or(1.0));
        Ok(match model.has_table() {
            true => Candidate::table(&name, prior, &self.spec.tabular()?, self.trial_rows),
            false => Candidate::new(&name, prior, self.spec.forecaster()?),
        })
    }
}

impl ModelSpec {
    /// Parses a configuration file.
    pub fn from_toml(text: &str) -> Result<Self> {
        settings::parse(text)
    }

    /// The model that it describes.
    pub fn name(&self) -> ModelName {
        self.model.unwrap_or(ModelName::Auto)
    }

    /// The forecaster that it describes.
    pub fn forecaster(&self) -> Result<AnyForecaster> {
        self.check_use(&[self.name()])?;
        let model = self.build(self.name())?;
        let Some(hierarchy) = self.hierarchy.clone() else { return Ok(model) };
        let reconciler = Reconciler::new(self.reconcile.clone().unwrap_or(Method::BottomUp));
        let reconciler =
            if self.allow_negative { reconciler.non_negative(false) } else { reconciler };
        let name = model.name();
        Ok(Reconciled::new(model, hierarchy, reconciler).every_level().named(name))
    }

    /// One description for each name. The learner's settings and the recipe go to this
    /// description's own model if it is among them, else to those with a table, else to all.
    pub(super) fn each(&self, names: &[ModelName]) -> Result<Vec<Self>> {
        self.check_use(names)?;
        let is_meant = |name: ModelName| match self.model.filter(|own| names.contains(own)) {
            Some(own) => name == own,
            None => name.has_table() || !names.iter().any(|name| name.has_table()),
        };
        let plain = Self { learner: Table::new(), recipe: Table::new(), ..self.clone() };
        let one = |&name: &ModelName| Self {
            model: Some(name),
            strategy: self.strategy.filter(|_| name.has_table()),
            effort: self.effort.filter(|_| name == ModelName::Auto),
            ..if is_meant(name) { self } else { &plain }.clone()
        };
        Ok(names.iter().map(one).collect())
    }

    /// The forecaster of a model that [has a table](ModelName::has_table).
    pub fn tabular(&self) -> Result<Tabular> {
        let name = self.name();
        let (recipe, shorthands) = self.recipe(name)?;
        // A linear model cannot let its coefficients vary with the step, as pooled trees do.
        let usual =
            if name == ModelName::Linear { Strategy::DirectOrRecursive } else { Strategy::Pooled };
        let strategy = self.strategy.unwrap_or(usual);
        let is_sized = self.learner.is_empty() || self.learner.contains_key("sized");
        macro_rules! on {
            ($learner:expr) => {
                Tabular::from_recipe(recipe, strategy, $learner?).untyped()
            };
        }
        let mut model = match name {
            ModelName::Linear => on!(self.learner::<regress::Linear>(&[])),
            ModelName::Gbm if is_sized => on!(self.learner::<Boosting>(&[])),
            ModelName::Gbm => on!(self.learner::<Gbm>(&[])),
            // Leaves of one row would fit the noise of a lag table, and make the trees as large as it is.
            ModelName::ExtraTrees => on!(self
                .learner::<ExtraTrees>(&[("min_leaf", 5.into()), ("max_features", 0.33.into())])),
            _ => return Err(Error::Config(format!("{name} is no learner on a table"))),
        };
        model = shorthands.masks.into_iter().fold(model, Tabular::mask);
        model = shorthands.max_rows.into_iter().fold(model, Tabular::max_rows);
        model = shorthands.min_history.into_iter().fold(model, Tabular::min_history);
        model = if shorthands.keep_extremes { model.keep_extremes() } else { model };
        model = if self.allow_negative { model.without::<Floor>() } else { model };
        model = self.declared(model.own_stages(), &[])?.into_iter().fold(model, Tabular::with);
        Ok(self.event_feature().into_iter().fold(model, Tabular::feature))
    }

    /// Fits the forecaster.
    pub fn fit(&self, data: &Dataset, task: &Task) -> Result<Pipeline> {
        self.check_events(self.has_events_for(&data.panel))?;
        let fitted = self.forecaster()?.fit(&self.declare(data.panel.clone()), task)?;
        Ok(Pipeline { fitted, reader: data.summary.reader.clone() })
    }

    /// Whether an event names one of these series.
    pub(super) fn has_events_for(&self, panel: &Panel) -> bool {
        self.events
            .iter()
            .filter_map(|event| event.series.as_ref())
            .any(|id| panel.get(id).is_some())
    }

    /// Refuses events that name series, unless the data has one of those.
    pub(super) fn check_events(&self, has_one: bool) -> Result<()> {
        match self.events.iter().find_map(|event| event.series.as_ref()).filter(|_| !has_one) {
            Some(id) => Err(Error::Config(format!(
                "the events name series such as {id:?}, but the data has none of them"
            ))),
            None => Ok(()),
        }
    }

    pub(super) fn declare(&self, panel: Panel) -> Panel {
        self.season.iter().fold(panel, |panel, periods| {
            panel.with_seasons(periods.iter().map(|period| period.get()))
        })
    }

    /// The settings of a model with a table, and the keys that stand for a setter.
    pub(super) fn recipe(&self, name: ModelName) -> Result<(Recipe, Shorthands)> {
        let mut keys = joined_by("-", &self.recipe)?;
        let shorthands =
            typed(take(&mut keys, &["masks", "max-rows", "min-history", "keep-extremes"]), name)?;
        Ok((typed(keys, name)?, shorthands))
    }

    pub(super) fn event_feature(&self) -> Option<Feature> {
        (!self.events.is_empty()).then(|| features::events("event", self.events.iter().cloned()))
    }

    /// The stages that its keys ask for, each on top of the one of its kind in `stages`.
    fn declared(&self, stages: &Stages, events: &[Event]) -> Result<Vec<AnyStage>> {
        let mut declared = Vec::new();
        if self.holidays.is_some() || !events.is_empty() {
            let days = stages
                .get::<SpecialDays>()
                .cloned()
                .unwrap_or_default()
                .events(events.iter().cloned());
            declared.push(self.holidays.iter().fold(days, |days, code| days.holidays(code)).into());
        }
        if self.min.or(self.max).is_some() {
            let old = stages.get::<Limits>().copied().unwrap_or_default();
            let limits = Limits { min: self.min.or(old.min), max: self.max.or(old.max) };
            declared.push(limits.check().map(|()| limits.into())?);
        }
        if !self.increasing.is_empty() || !self.decreasing.is_empty() {
            let old = stages.get::<Directions>().cloned().unwrap_or_default();
            let rising = self.increasing.iter().fold(old, |all, name| all.increasing(name));
            declared
                .push(self.decreasing.iter().fold(rising, |all, name| all.decreasing(name)).into());
        }
        Ok(declared)
    }

    /// Refuses a choice that none of these models would act on.
    fn check_use(&self, names: &[ModelName]) -> Result<()> {
        if self.strategy.is_some() && !names.iter().any(|name| name.has_table()) {
            return Err(Error::Config(
                "a strategy is for the models linear, gbm and extra-trees".into(),
            ));
        }
        if self.reconcile.is_some() && self.hierarchy.is_none() {
            return Err(Error::Config("a method to `reconcile` by needs a `hierarchy`".into()));
        }
        if self.effort.is_some() && !names.contains(&ModelName::Auto) {
            return Err(Error::Config("an effort is for the model auto".into()));
        }
        Ok(())
    }

    fn build(&self, name: ModelName) -> Result<AnyForecaster> {
        use classical::*;
        macro_rules! classical {
            ($model:expr) => {{
                let (model, recipe): (_, ClassicalRecipe) =
                    ($model, typed(self.recipe.clone(), name)?);
                let model = recipe
                    .recent
                    .map_or(model.clone().boxed(), |steps| model.recent(steps).boxed());
                self.staged(model, recipe)?
            }};
        }
        let model = match name {
            ModelName::Auto => self.auto()?.boxed(),
            ModelName::Naive => classical!(self.without_settings(Naive)?),
            ModelName::SeasonalNaive => classical!(self.learner::<SeasonalNaive>(&[])?),
            ModelName::Mean => classical!(self.without_settings(Mean)?),
            ModelName::Drift => classical!(self.without_settings(Drift)?),
            ModelName::Ar1 => classical!(self.learner::<Ar>(&[])?),
            ModelName::SeasonalAr => classical!(self.learner::<SeasonalAr>(&[])?),
            ModelName::HoltWinters => classical!(self.learner::<HoltWinters>(&[])?),
            ModelName::Ets => classical!(self.learner::<Ets>(&[])?),
            ModelName::Theta => classical!(self.learner::<Theta>(&[])?),
            ModelName::Ces => classical!(self.learner::<Ces>(&[])?),
            ModelName::Arima => classical!(self.learner::<Arima>(&[])?),
            ModelName::Mstl => classical!(self.learner::<Mstl>(&[])?),
            ModelName::Croston => classical!(self.learner::<Croston>(&[])?),
            ModelName::Tsb => classical!(self.learner::<Tsb>(&[])?),
            ModelName::Imapa => classical!(self.without_settings(Imapa)?),
            ModelName::ProfileAr => {
                let recipe: ClassicalRecipe = typed(self.recipe.clone(), name)?;
                Error::require(
                    recipe.recent.is_none(),
                    "recent",
                    "given",
                    "absent for profile-ar",
                )?;
                self.staged(self.without_settings(ProfileAr)?.boxed(), recipe)?
            }
            ModelName::Linear | ModelName::Gbm | ModelName::ExtraTrees => self.tabular()?.boxed(),
        };
        // A table of scores must tell a changed benchmark from the plain one beside it.
        let is_changed = matches!(name, ModelName::Naive | ModelName::SeasonalNaive)
            && model.benchmark().is_none();
        Ok(model.named(format!("{}{name}", if is_changed { "configured-" } else { "" })))
    }

    /// A model with no table, inside its stages and transforms if it has any.
    fn staged(&self, model: AnyForecaster, recipe: ClassicalRecipe) -> Result<AnyForecaster> {
        let transforms = recipe.transforms.into_iter().map(AnyStage::from);
        let declared = self.declared(&recipe.stages, &self.events)?;
        let stages = declared.into_iter().fold(recipe.stages, Stages::with);
        let stages: Vec<_> = stages.iter().cloned().chain(transforms).collect();
        Ok(if stages.is_empty() { model } else { Staged::new(model, stages).boxed() })
    }

    /// The learner's settings, with `defaults` for those that are not given.
    fn learner<T: DeserializeOwned>(&self, defaults: &[(&str, toml::Value)]) -> Result<T> {
        let mut settings = joined_by("_", &self.learner)?;
        for (key, value) in defaults {
            settings.entry(*key).or_insert(value.clone());
        }
        typed(settings, self.name())
    }

    fn without_settings<F>(&self, model: F) -> Result<F> {
        self.learner.keys().next().map_or(Ok(model), |key| {
            Err(Error::Config(format!(
                "{} has no learner settings, but `{key}` is given",
                self.name()
            )))
        })
    }

    fn auto(&self) -> Result<Auto> {
        let mut keys = joined_by("-", &self.recipe)?;
        let shorthands: AutoShorthands =
            typed(take(&mut keys, &["keep-extremes", "members"]), ModelName::Auto)?;
        let own =
            take(&mut keys, &["stages", "member-stages", "backtest", "trim", "extra-features"]);
        if let Some(key) = keys.keys().chain(self.learner.keys()).next() {
            return Err(Error::Config(format!(
                "`{key}` is no setting of auto; to choose features or a learner's settings, name another \
                 `model`, or edit the `members` that `describe` prints"
            )));
        }
        let mut auto = typed::<Auto>(own, ModelName::Auto)?.effort(self.effort.unwrap_or_default());
        if let Some(members) = shorthands.members {
            auto = auto.members(
                members.into_iter().map(MemberSpec::candidate).collect::<Result<Vec<_>>>()?,
            );
        }
        auto = if shorthands.keep_extremes { auto.keep_extremes() } else { auto };
        auto = if self.allow_negative { auto.allow_negative() } else { auto };
        auto = self.declared(&auto.own_stages(), &[])?.into_iter().fold(auto, Auto::with);
        Ok(self.event_feature().into_iter().fold(auto, Auto::feature))
    }
}
