//! smartcore's regressors behind the [`Regressor`] trait.

use std::any::type_name;
use std::marker::PhantomData;

use ndarray::{Array2, Axis};
use serde::{Deserialize, Serialize};
use smartcore::api::{Predictor as Predicts, SupervisedEstimator};
use smartcore::linalg::basic::matrix::DenseMatrix;

use crate::levels::Levels;
use crate::sample::Sample;
use crate::standardise::{Scaling, Standardiser, fill_rows};
use crate::{Error, Matrix, Predictor, Regressor, Result, Table, Targets};

/// The most levels, since each becomes a dense column.
const MAX_LEVELS: usize = 1000;

/// The smartcore regressor `M` with its parameters `P`.
///
/// smartcore fails on NaN and on constant columns, so it is given standardised columns with their
/// missing cells filled in, a 0/1 column for each level but the first (which unseen levels count
/// as), and nothing constant. It has no weights: rows of weight 0 are left out, and the others must
/// weigh the same. It keeps its own loss and seed, whatever the targets' goal and seed.
///
/// ```
/// use lagwise_regress::smartcore::tree::decision_tree_regressor::*;
/// use lagwise_regress::{Predictor, Regressor, Smartcore, Table, Targets};
///
/// let rows = ndarray::array![[1.0, 5.0], [2.0, 5.0], [8.0, f64::NAN], [9.0, 5.0]];
/// let parameters = DecisionTreeRegressorParameters::default();
/// let tree = Smartcore::<DecisionTreeRegressor<f64, f64, _, _>, _>::new(parameters);
/// let model = tree.fit(Table::new(&rows), &Targets::new(&[0.0, 0.0, 4.0, 4.0]))?;
/// assert_eq!(model.predict(&rows)?, [0.0, 0.0, 4.0, 4.0]);
/// # Ok::<(), lagwise_regress::Error>(())
/// ```
#[derive(Debug)]
#[must_use]
pub struct Smartcore<M, P> {
    parameters: P,
    model: PhantomData<fn() -> M>,
}

impl<M: SupervisedEstimator<DenseMatrix<f64>, Vec<f64>, P>, P> Smartcore<M, P> {
    /// Wraps a regressor's parameters.
    pub fn new(parameters: P) -> Self {
        Self { parameters, model: PhantomData }
    }
}

impl<M, P: Clone> Clone for Smartcore<M, P> {
    fn clone(&self) -> Self {
        Self { parameters: self.parameters.clone(), model: PhantomData }
    }
}

impl<M, P> Regressor for Smartcore<M, P>
where
    M: SupervisedEstimator<DenseMatrix<f64>, Vec<f64>, P> + Send + Sync + 'static,
    P: Clone + Send + Sync + 'static,
{
    type Model = SmartcoreModel<M>;

    fn name(&self) -> String {
        let path = type_name::<M>().split('<').next().unwrap_or_default();
        path.rsplit("::").next().unwrap_or_default().to_owned()
    }

    fn fit(&self, table: Table<'_>, targets: &Targets<'_>) -> Result<Self::Model> {
        targets.check(&table)?;
        Error::same_size("output", 1, targets.values.ncols())?;
        let sample = Sample::new(table.matrix.rows(), targets.weights);
        if let Some(index) = sample.weights.iter().position(|&weight| weight != sample.weights[0]) {
            let (row, value) = (sample.rows[index], sample.weights[index] * sample.mean_weight);
            let rule = "0 or the same as the others, since smartcore takes no weights";
            return Err(Error::Value { what: "weight", row, value, rule });
        }
        let levels = Levels::new(&table, &sample.rows)?;
        let limit = format!("at most {MAX_LEVELS} for smartcore");
        Error::require(levels.len() <= MAX_LEVELS, "levels", levels.len(), &limit)?;
        let inputs = Inputs { standardiser: Standardiser::new(&table, &sample)?, levels };
        let target = Scaling::new(targets.values.into(), &sample);
        let (mean, factor) = (target.means[0], target.factors[0]);
        let block = inputs.read(table.matrix, &sample.rows);
        targets.report(0, 1)?;
        let model = if block.is_empty() || factor == 0.0 {
            None
        } else {
            let values = sample.rows.iter().map(|&row| targets.values[[row, 0]]).collect();
            Some(M::fit(&dense(&block)?, &values, self.parameters.clone()).map_err(failed)?)
        };
        Ok(SmartcoreModel { inputs, mean, model })
    }
}

/// How a table becomes smartcore's input.
#[derive(Debug, Clone, Serialize, Deserialize)]
struct Inputs {
    standardiser: Standardiser,
    levels: Levels,
}

impl Inputs {
    fn read(&self, matrix: Matrix<'_>, rows: &[usize]) -> Array2<f64> {
        let (columns, factors) = (matrix.columns(), &self.standardiser.scaling.factors);
        let block = fill_rows(rows, columns + self.levels.len(), |row, cells| {
            self.standardiser.read_row(matrix, row, cells);
            self.levels.of_row(matrix, row).for_each(|level| cells[columns + level] = 1.0);
        });
        let numbers = (0..columns).filter(|&column| factors[column] > 0.0);
        let levels = self.levels.columns().flat_map(|(_, levels)| levels.skip(1));
        block.select(
            Axis(1),
            &numbers.chain(levels.map(|level| columns + level)).collect::<Vec<_>>(),
        )
    }
}

/// What [`Smartcore`] learns. It can be saved if smartcore's own `serde` feature is on.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct SmartcoreModel<M> {
    inputs: Inputs,
    /// The prediction if there is no model, because the target or every column was constant.
    mean: f64,
    model: Option<M>,
}

impl<M> Predictor for SmartcoreModel<M>
where
    M: Predicts<DenseMatrix<f64>, Vec<f64>> + Send + Sync + 'static,
{
    fn predict_outputs(&self, matrix: Matrix<'_>) -> Result<Array2<f64>> {
        let Inputs { standardiser, levels } = &self.inputs;
        Error::same_size("columns", standardiser.columns(), matrix.columns())?;
        if !standardiser.is_valid() || !levels.fit_in(matrix.columns()) {
            return Err(failed("the saved model is damaged"));
        }
        let rows: Vec<usize> = (0..matrix.rows()).collect();
        let values = match &self.model {
            Some(model) if !rows.is_empty() => {
                model.predict(&dense(&self.inputs.read(matrix, &rows))?).map_err(failed)?
            }
            _ => vec![self.mean; rows.len()],
        };
        Array2::from_shape_vec((rows.len(), 1), values).map_err(failed)
    }
}

pub(crate) fn dense(block: &Array2<f64>) -> Result<DenseMatrix<f64>> {
    let by_column = block.t().iter().copied().collect();
    DenseMatrix::new(block.nrows(), block.ncols(), by_column, true).map_err(failed)
}

pub(crate) fn failed(cause: impl std::fmt::Display) -> Error {
    Error::Learner(format!("smartcore: {cause}"))
}
