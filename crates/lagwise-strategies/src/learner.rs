//! Learners whose type is chosen at run time.

use std::any::{Any, type_name};
use std::fmt;
use std::sync::Arc;

use lagwise_core::Description;
use lagwise_core::internal::{Codec, Registry};
use lagwise_regress::{Matrix, Predictor, Prepared, Regressor, Result, Table, Targets};
use ndarray::Array2;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

static PREDICTORS: Registry<Codec<dyn Predictor>> = Registry::new("register_predictor");

/// Lets forecasters built on the fitted learner `P` be saved and loaded, under a name that stays
/// the same between versions.
///
/// # Panics
/// If another type has this name.
pub fn register_predictor<P: Predictor + Serialize + DeserializeOwned>(name: &str) {
    PREDICTORS.register::<P>(name, |predictor| Arc::new(predictor));
}

/// Any [`Regressor`]. Cloning shares it.
#[derive(Clone)]
pub(crate) struct AnyRegressor {
    pub(crate) regressor: Arc<dyn Regressor<Model = AnyPredictor>>,
    /// Starts a description with its name and settings.
    pub(crate) describe: Arc<dyn Fn() -> lagwise_core::Result<Description> + Send + Sync>,
}

impl AnyRegressor {
    pub(crate) fn new(learner: impl Regressor) -> Self {
        let learner = Arc::new(Erasing(learner));
        let regressor = learner.clone();
        let describe = move || Description::of(&learner.name()).with("learner", &*learner);
        Self { regressor, describe: Arc::new(describe) }
    }
}

impl fmt::Debug for AnyRegressor {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.regressor.name())
    }
}

struct Erasing<R>(R);

impl<R: Regressor> Serialize for Erasing<R> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.0.settings(serializer)
    }
}

impl<R: Regressor> Regressor for Erasing<R> {
    type Model = AnyPredictor;

    fn name(&self) -> String {
        self.0.name()
    }

    fn fit(&self, table: Table<'_>, targets: &Targets<'_>) -> Result<AnyPredictor> {
        self.0.fit(table, targets).map(AnyPredictor::new)
    }

    fn prepare<'a>(&'a self, table: Table<'a>) -> Result<Prepared<'a, AnyPredictor>> {
        let prepared = self.0.prepare(table)?;
        Ok(Prepared::new(move |targets| prepared.fit(targets).map(AnyPredictor::new)))
    }

    fn is_multi_output(&self) -> bool {
        self.0.is_multi_output()
    }

    fn needs_non_negative_targets(&self) -> bool {
        self.0.needs_non_negative_targets()
    }
}

/// Any fitted learner. It can be saved if its type is [registered](register_predictor).
#[derive(Clone)]
pub struct AnyPredictor {
    predictor: Arc<dyn Predictor>,
    type_name: &'static str,
}

impl AnyPredictor {
    fn new<P: Predictor>(predictor: P) -> Self {
        Self { predictor: Arc::new(predictor), type_name: type_name::<P>() }
    }

    /// The fitted learner, if it is a `P`.
    pub fn downcast_ref<P: Predictor>(&self) -> Option<&P> {
        (self as &dyn Any).downcast_ref().or((&*self.predictor as &dyn Any).downcast_ref())
    }
}

impl Predictor for AnyPredictor {
    fn predict_outputs(&self, matrix: Matrix<'_>) -> Result<Array2<f64>> {
        self.predictor.predict_outputs(matrix)
    }

    fn importance(&self) -> Option<Vec<f64>> {
        self.predictor.importance()
    }
}

impl fmt::Debug for AnyPredictor {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.type_name)
    }
}

impl Serialize for AnyPredictor {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        PREDICTORS.save(&*self.predictor, self.type_name, serializer)
    }
}

impl<'de> Deserialize<'de> for AnyPredictor {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(Self { predictor: PREDICTORS.load(deserializer)?, type_name: "a loaded learner" })
    }
}

/// A learner's error as a forecaster's.
pub fn lift(error: lagwise_regress::Error) -> lagwise_core::Error {
    use lagwise_core::Error as Lifted;
    use lagwise_regress::Error;
    match error {
        Error::Cancelled => Lifted::Cancelled,
        Error::NoRows => Lifted::too_short(error),
        Error::Setting { name, value, rule } => Lifted::Setting { name, value, rule },
        Error::Value { .. } | Error::Shape { .. } => Lifted::Data(error.to_string()),
        other => Lifted::other(other),
    }
}
