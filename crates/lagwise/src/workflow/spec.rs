//! A forecaster described by name and settings.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use toml::Table;

use super::direct_if_small::DirectIfSmall;
use super::settings::{self, joined_by, typed};
use super::{Dataset, ModelName, Pipeline};
use crate::auto::{Auto, Boosting, Effort};
use crate::strategies::{AnyRegressor, Recipe, Strategy, Tabular};
use crate::trees::{ExtraTrees, Gbm};
use crate::window::{Event, Feature, Transform, Transformed, features};
use crate::{AnyForecaster, Error, Forecaster, Result, Task, classical, regress};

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
    /// Holidays and events, for the models that [read them](ModelName::reads_events).
    pub events: Vec<Event>,
    /// The settings of the learner, or of the classical model.
    pub learner: Table,
    /// The other keys: those of a [`Recipe`] for a model with a table, `extra-features` and `keep-extremes` for `auto`,
    /// and `transforms` for a classical model.
    #[serde(flatten)]
    pub recipe: Table,
}

/// The keys that a classical model takes from [`ModelSpec::recipe`].
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct ClassicalRecipe {
    transforms: Vec<Transform>,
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
        self.build(self.name())
    }

    /// One forecaster for [each](Self::each) name, to compare.
    pub fn forecasters(&self, names: &[ModelName]) -> Result<Vec<AnyForecaster>> {
        self.each(names)?.iter().map(Self::forecaster).collect()
    }

    /// One description for each name. The learner's settings and the recipe go to this
    /// description's own model if it is among them, else to those with a table, else to all.
    pub fn each(&self, names: &[ModelName]) -> Result<Vec<Self>> {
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

    /// The forecaster of a model that [has a table](ModelName::has_table), for a fit in stages.
    pub fn tabular(&self) -> Result<Tabular> {
        let name = self.name();
        let learner: AnyRegressor = match name {
            ModelName::Linear => self.learner::<regress::Linear>(name)?.into(),
            ModelName::Gbm if self.learner.is_empty() => Boosting::default().into(),
            ModelName::Gbm => self.learner::<Gbm>(name)?.into(),
            ModelName::ExtraTrees => self.extra_trees()?.into(),
            _ => return Err(Error::other(format!("{name} is no learner on a table"))),
        };
        Ok(Tabular::from_recipe(self.recipe(name)?, learner))
    }

    /// Fits the forecaster.
    pub fn fit(&self, data: &Dataset, task: &Task) -> Result<Pipeline> {
        let fitted = self.forecaster()?.fit(&data.panel, task)?;
        Ok(Pipeline { fitted, reader: data.summary.reader.clone() })
    }

    /// The recipe of a model with a table, with the events among its features.
    pub(super) fn recipe(&self, name: ModelName) -> Result<Recipe> {
        let mut recipe: Recipe = typed(joined_by("-", &self.recipe)?, name)?;
        // A linear model cannot let its coefficients vary with the step, as pooled trees do.
        let usual = if name == ModelName::Linear { Strategy::Direct } else { Strategy::Pooled };
        recipe.strategy = self.strategy.unwrap_or(usual);
        recipe.allow_negative = self.allow_negative;
        recipe.extra_features.extend(self.event_feature());
        Ok(recipe)
    }

    fn event_feature(&self) -> Option<Feature> {
        (!self.events.is_empty()).then(|| features::events("event", self.events.iter().cloned()))
    }

    /// Refuses a choice that none of these models would act on.
    fn check_use(&self, names: &[ModelName]) -> Result<()> {
        if self.strategy.is_some() && !names.iter().any(|name| name.has_table()) {
            return Err(Error::other("a strategy is for the models linear, gbm and extra-trees"));
        }
        if self.effort.is_some() && !names.contains(&ModelName::Auto) {
            return Err(Error::other("an effort is for the model auto"));
        }
        Ok(())
    }

    fn build(&self, name: ModelName) -> Result<AnyForecaster> {
        use classical::*;
        let inner = match name {
            ModelName::Auto => self.auto(),
            ModelName::Naive => self.without_settings(name, Naive),
            ModelName::SeasonalNaive => self.classical::<SeasonalNaive>(name),
            ModelName::Mean => self.without_settings(name, Mean),
            ModelName::Drift => self.without_settings(name, Drift),
            ModelName::Ar1 => self.without_settings(name, Ar::default().order(1)),
            ModelName::SeasonalAr => self.classical::<SeasonalAr>(name),
            ModelName::HoltWinters => self.classical::<HoltWinters>(name),
            ModelName::Ets => self.classical::<Ets>(name),
            ModelName::Theta => self.classical::<Theta>(name),
            ModelName::Ces => self.classical::<Ces>(name),
            ModelName::Arima => self.classical::<Arima>(name),
            ModelName::Mstl => self.classical::<Mstl>(name),
            ModelName::Croston => self.classical::<Croston>(name),
            ModelName::Tsb => self.classical::<Tsb>(name),
            ModelName::Imapa => self.without_settings(name, Imapa),
            ModelName::Linear
                if self.strategy.is_none() && !self.recipe.contains_key("features") =>
            {
                let recursive = Self { strategy: Some(Strategy::Recursive), ..self.clone() };
                Ok(DirectIfSmall { direct: self.tabular()?, recursive: recursive.tabular()? }
                    .boxed())
            }
            ModelName::Linear | ModelName::Gbm | ModelName::ExtraTrees => {
                self.tabular().map(Forecaster::boxed)
            }
        }?;
        // A backtest would otherwise take a changed benchmark for the plain one.
        let is_benchmark = matches!(name, ModelName::Naive | ModelName::SeasonalNaive);
        let is_plain = self.learner.is_empty() && self.recipe.is_empty();
        let name = format!("{}{name}", if is_benchmark && !is_plain { "configured-" } else { "" });
        Ok(inner.named(name))
    }

    fn learner<T: DeserializeOwned>(&self, name: ModelName) -> Result<T> {
        typed(joined_by("_", &self.learner)?, name)
    }

    /// Leaves of one row would fit the noise of a lag table, and make the trees as large as it is.
    fn extra_trees(&self) -> Result<ExtraTrees> {
        let mut settings = joined_by("_", &self.learner)?;
        settings.entry("min_leaf").or_insert(5.into());
        settings.entry("max_features").or_insert(0.33.into());
        typed(settings, ModelName::ExtraTrees)
    }

    fn refuse_learner(&self, name: ModelName) -> Result<()> {
        self.learner.keys().next().map_or(Ok(()), |key| {
            Err(Error::other(format!("{name} has no learner settings, but `{key}` is given")))
        })
    }

    fn auto(&self) -> Result<AnyForecaster> {
        let recipe = joined_by("-", &self.recipe)?;
        let others = recipe
            .keys()
            .filter(|key| !["extra-features", "keep-extremes"].contains(&key.as_str()));
        if let Some(key) = others.chain(self.learner.keys()).next() {
            return Err(Error::other(format!(
                "`{key}` is no setting of auto, which takes `effort`, `allow-negative`, `keep-extremes`, `events` and \
                 `extra-features`; to choose features or a learner's settings, name another `model`"
            )));
        }

        let auto: Auto = typed(recipe, ModelName::Auto)?;
        let auto = auto.effort(self.effort.unwrap_or_default());
        let auto = self.event_feature().into_iter().fold(auto, Auto::feature);
        Ok(if self.allow_negative { auto.allow_negative() } else { auto }.boxed())
    }

    fn classical<F: Forecaster + DeserializeOwned>(
        &self,
        name: ModelName,
    ) -> Result<AnyForecaster> {
        self.transformed(name, self.learner::<F>(name)?.boxed())
    }

    fn without_settings(&self, name: ModelName, model: impl Forecaster) -> Result<AnyForecaster> {
        self.refuse_learner(name)?;
        self.transformed(name, model.boxed())
    }

    fn transformed(&self, name: ModelName, model: AnyForecaster) -> Result<AnyForecaster> {
        let ClassicalRecipe { transforms } = typed(self.recipe.clone(), name)?;
        let wrap = |inner, transform| Transformed::new(transform, inner).boxed();
        Ok(transforms.into_iter().rev().fold(model, wrap))
    }
}
