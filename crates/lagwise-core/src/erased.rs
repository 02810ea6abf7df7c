//! Forecasters and models whose type is chosen at run time.

use std::any::{Any, type_name};
use std::fmt;
use std::sync::Arc;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::forecaster::Benchmark;
use crate::internal::{Checkpoint, Cut};
use crate::registry::{Codec, Registry};
use crate::{
    Calibration, Description, Forecast, Forecaster, Learning, Model, Panel, Result, Series, Task,
};

static MODELS: Registry<Codec<dyn Model>> = Registry::new("register_model");

/// Lets models of the type `M` be saved and loaded, under a name that stays the same between versions.
///
/// # Panics
/// If another type has this name.
pub fn register_model<M: Model + Serialize + DeserializeOwned>(name: &str) {
    MODELS.register::<M>(name, |model| Arc::new(model));
}

/// Lets what an earlier format saved as `name` be loaded, as the model that `migrate` makes of it.
pub fn register_migration<Old: DeserializeOwned + 'static>(
    name: &str,
    migrate: fn(Old) -> AnyModel,
) {
    MODELS.register_retired(name, move |old| migrate(old).model);
}

/// Any [`Forecaster`], made by [`Forecaster::boxed`]. Cloning shares it.
#[derive(Clone)]
pub struct AnyForecaster {
    name: String,
    inner: Arc<dyn Forecaster<Model = AnyModel>>,
}

/// The methods that hiding a type leaves as they are.
macro_rules! forward {
    ($field:tt) => {
        fn gives_quantiles(&self) -> bool {
            self.$field.gives_quantiles()
        }

        fn learning(&self) -> Learning {
            self.$field.learning()
        }

        fn describe(&self, history: &Panel, task: &Task) -> Result<Description> {
            self.$field.describe(history, task)
        }

        fn resolved(&self, history: &Panel, task: &Task) -> Result<Option<AnyForecaster>> {
            self.$field.resolved(history, task)
        }

        fn benchmark(&self) -> Option<Benchmark> {
            self.$field.benchmark()
        }
    };
}

struct Erasing<F>(F);

impl<F: Forecaster> Forecaster for Erasing<F> {
    type Model = AnyModel;

    fn name(&self) -> String {
        self.0.name()
    }

    fn learn(&self, history: &Panel, task: &Task) -> Result<AnyModel> {
        self.0.learn(history, task).map(AnyModel::new)
    }

    forward!(0);
}

impl AnyForecaster {
    pub(crate) fn new(forecaster: impl Forecaster) -> Self {
        Self { name: forecaster.name(), inner: Arc::new(Erasing(forecaster)) }
    }

    pub(crate) fn renamed(self, name: String) -> Self {
        Self { name, ..self }
    }
}

impl Forecaster for AnyForecaster {
    type Model = AnyModel;

    fn name(&self) -> String {
        self.name.clone()
    }

    fn learn(&self, history: &Panel, task: &Task) -> Result<AnyModel> {
        self.inner.learn(history, task)
    }

    forward!(inner);
}

impl fmt::Debug for AnyForecaster {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.name())
    }
}

/// Any [`Model`]. Cloning shares it, and it can be saved if its type is [registered](register_model).
#[derive(Clone)]
pub struct AnyModel {
    model: Arc<dyn Model>,
    type_name: &'static str,
}

impl AnyModel {
    /// Hides a model's type.
    pub fn new<M: Model>(model: M) -> Self {
        Self::sharing(Arc::new(model))
    }

    /// The same for a model that is shared.
    #[doc(hidden)]
    pub fn sharing<M: Model>(model: Arc<M>) -> Self {
        let already = (&*model as &dyn Any).downcast_ref::<Self>().cloned();
        already.or_else(|| model.erased()).unwrap_or(Self { model, type_name: type_name::<M>() })
    }

    /// The model if it is an `M`, or else the first `M` that it [wraps](Model::wrapped).
    pub fn downcast_ref<M: Model>(&self) -> Option<&M> {
        let mut layers = std::iter::successors(self.wrapped(), |model| model.wrapped());
        layers.find_map(|model| (model as &dyn Any).downcast_ref())
    }
}

impl Model for AnyModel {
    fn forecast(&self, history: &Panel, task: &Task) -> Result<Forecast> {
        self.model.forecast(history, task)
    }

    fn wrapped(&self) -> Option<&dyn Model> {
        Some(&*self.model)
    }

    fn carry(&self, series: Series<'_>, cut: Cut<'_>) -> Vec<Checkpoint> {
        self.model.carry(series, cut)
    }

    fn calibration(&self) -> Option<&Calibration> {
        self.model.calibration()
    }
}

impl fmt::Debug for AnyModel {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.type_name)
    }
}

impl Serialize for AnyModel {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        MODELS.save(&*self.model, self.type_name, serializer)
    }
}

impl<'de> Deserialize<'de> for AnyModel {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(Self { model: MODELS.load(deserializer)?, type_name: "a loaded model" })
    }
}
