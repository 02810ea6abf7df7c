//! A fitted table-based model.

use std::any::Any;
use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;

use lagwise_core::{AnyModel, Bounds, Explanation, Forecast, Model, Panel, Result, Series, Task};
use lagwise_regress::Predictor;
use serde::{Deserialize, Serialize};

use crate::AnyPredictor;
use crate::tables::Tables;

/// What a [`Tabular`](crate::Tabular) forecaster learns. Its fitted learners have the type `P`.
#[derive(Clone, Serialize, Deserialize)]
#[serde(transparent, bound = "")]
pub struct TabularModel<P = AnyPredictor> {
    tables: Arc<Tables>,
    #[serde(skip)]
    predictor: PhantomData<fn() -> P>,
}

impl<P> fmt::Debug for TabularModel<P> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.tables.fmt(formatter)
    }
}

impl<P: Predictor> TabularModel<P> {
    pub(crate) fn new(tables: impl Into<Arc<Tables>>) -> Self {
        Self { tables: tables.into(), predictor: PhantomData }
    }

    /// The fitted learners, by group and then by step.
    ///
    /// ```
    /// # use lagwise_core::{Forecaster, Panel, Task};
    /// # use lagwise_regress::Linear;
    /// # use lagwise_strategies::Recursive;
    /// # use lagwise_window::{Scale, features::lookback};
    /// let model = Recursive::new(Linear::least_squares()).features([lookback(1)]).transform(Scale::None);
    /// let fitted = model.fit(&Panel::from_values([1.0, 2.0, 4.0, 8.0, 16.0])?, &Task::horizon(1))?;
    /// let line = fitted.model().predictors().next().unwrap();
    /// assert_eq!(fitted.model().columns().collect::<Vec<_>>(), ["last_1"]);
    /// assert!((line.coefficients(0)[0] - 2.0).abs() < 1e-6);
    /// # Ok::<(), lagwise_core::Error>(())
    /// ```
    pub fn predictors(&self) -> impl Iterator<Item = &P> {
        let heads = self.tables.heads.values().flatten();
        heads
            .flat_map(|head| head.predictors.iter().flatten())
            .filter_map(AnyPredictor::downcast_ref)
    }

    /// The names of the columns that the learners read, in order.
    pub fn columns(&self) -> impl Iterator<Item = &str> {
        self.tables.plan.layout.names()
    }
}

impl<P: Predictor> Model for TabularModel<P> {
    fn forecast(&self, history: &Panel, task: &Task) -> Result<Forecast> {
        self.tables
            .plan
            .stages
            .forecast(history, task, |prepared| self.tables.forecast(prepared, task))
    }

    fn known_covariates(&self) -> Vec<String> {
        self.tables.plan.stages.known_covariates(self.tables.plan.layout.known_covariates())
    }

    fn is_separable(&self) -> bool {
        self.tables.plan.layout.is_separable()
    }

    fn memory(&self, task: &Task) -> Option<usize> {
        self.tables.plan.layout.memory(task.horizon)
    }

    fn bounds(&self, series: Series<'_>, steps: &mut [Bounds]) {
        self.tables.plan.stages.bounds(series, steps);
    }

    fn erased(&self) -> Option<AnyModel> {
        (!(self as &dyn Any).is::<TabularModel>())
            .then(|| AnyModel::new(<TabularModel>::new(self.tables.clone())))
    }

    fn explain(&self) -> Explanation {
        Explanation { importance: self.tables.importance(), ..Explanation::default() }
    }
}
