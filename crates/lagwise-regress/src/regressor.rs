//! The traits that every learner implements.

use ndarray::Array2;

use crate::{Error, Matrix, Result, Table, Targets};

/// A learner's settings. Fitting leaves them unchanged and returns a [`Predictor`].
pub trait Regressor: Send + Sync + 'static {
    /// The fitted model.
    type Model: Predictor;

    /// A short name for tables and messages.
    fn name(&self) -> String;

    /// Fits one model. The table may hold NaN, for missing values.
    fn fit(&self, table: Table<'_>, targets: &Targets<'_>) -> Result<Self::Model>;

    /// Does once the work that depends only on the table, such as binning, for many fits.
    fn prepare<'a>(&'a self, table: Table<'a>) -> Result<Prepared<'a, Self::Model>> {
        Ok(Prepared::new(move |targets| self.fit(table, targets)))
    }

    /// Writes its settings as a struct, for a forecaster's description. By default it has none.
    fn settings<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error>
    where
        Self: Sized,
    {
        serializer.serialize_none()
    }

    /// Whether [`fit`](Self::fit) accepts several targets a row.
    fn is_multi_output(&self) -> bool {
        false
    }

    /// Whether the loss is defined only for targets of zero or more, as Poisson's is.
    fn needs_non_negative_targets(&self) -> bool {
        false
    }
}

type FitToTargets<'a, M> = dyn Fn(&Targets<'_>) -> Result<M> + Send + Sync + 'a;

/// A table that is ready to be fitted to any number of targets.
pub struct Prepared<'a, M>(Box<FitToTargets<'a, M>>);

impl<'a, M> Prepared<'a, M> {
    /// Wraps the function that finishes a fit.
    pub fn new(fit: impl Fn(&Targets<'_>) -> Result<M> + Send + Sync + 'a) -> Self {
        Self(Box::new(fit))
    }

    /// Fits one model to `targets`.
    pub fn fit(&self, targets: &Targets<'_>) -> Result<M> {
        (self.0)(targets)
    }
}

/// A fitted learner.
pub trait Predictor: std::any::Any + Send + Sync {
    /// Predicts every output, as rows by outputs. A row's result depends on that row alone.
    fn predict_outputs(&self, matrix: Matrix<'_>) -> Result<Array2<f64>>;

    /// Predicts one value a row; an error for a model of several outputs.
    fn predict<'a>(&self, matrix: impl Into<Matrix<'a>>) -> Result<Vec<f64>>
    where
        Self: Sized,
    {
        let outputs = self.predict_outputs(matrix.into())?;
        Error::same_size("output", 1, outputs.ncols())?;
        Ok(outputs.into_iter().collect())
    }

    /// How much each column matters, in the learner's own units, if it can tell.
    fn importance(&self) -> Option<Vec<f64>> {
        None
    }
}
