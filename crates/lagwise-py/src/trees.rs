//! The tree learners on NumPy arrays, which are not copied.

use lagwise::trees::{Matrix, Table, Targets};
use lagwise::workflow::{Load, Save, TreeModel, TreeSpec};
use numpy::{PyArray1, PyReadonlyArray1, PyReadonlyArray2};
use pyo3::prelude::*;

use crate::options::parse;
use crate::run::run;

#[derive(FromPyObject)]
enum Array<'py> {
    Single(PyReadonlyArray2<'py, f32>),
    Double(PyReadonlyArray2<'py, f64>),
}

impl Array<'_> {
    fn matrix(&self) -> Matrix<'_> {
        match self {
            Self::Single(array) => array.as_array().into(),
            Self::Double(array) => array.as_array().into(),
        }
    }
}

/// Fitted trees.
#[pyclass(frozen, module = "lagwise._native")]
pub(crate) struct Trees(TreeModel);

#[pymethods]
impl Trees {
    /// From the content of a model file.
    #[new]
    fn new(py: Python<'_>, bytes: &[u8]) -> PyResult<Self> {
        run(py, Some(1), |_| Ok(Self(TreeModel::from_bytes(bytes)?)))
    }

    fn __getnewargs__(&self, py: Python<'_>) -> PyResult<(Vec<u8>,)> {
        run(py, Some(1), |_| Ok((self.0.to_bytes()?,)))
    }

    #[staticmethod]
    fn fit(
        py: Python<'_>,
        spec: &str,
        array: Array<'_>,
        categorical: Vec<usize>,
        values: PyReadonlyArray1<'_, f64>,
        weights: Option<PyReadonlyArray1<'_, f64>>,
        threads: Option<usize>,
    ) -> PyResult<Self> {
        let spec: TreeSpec = parse(spec)?;
        let (matrix, values) = (array.matrix(), values.as_slice()?);
        let weights = weights.as_ref().map(PyReadonlyArray1::as_slice).transpose()?;
        run(py, threads, |stop| {
            let monitor = |_, _| stop.flow();
            let mut targets = Targets::new(values).monitor(&monitor);
            targets.weights = weights;
            spec.fit_matrix(Table::new(matrix).categorical(&categorical), targets).map(Self)
        })
    }

    fn predict<'py>(
        &self,
        py: Python<'py>,
        array: Array<'_>,
        threads: Option<usize>,
    ) -> PyResult<Bound<'py, PyArray1<f64>>> {
        let matrix = array.matrix();
        Ok(PyArray1::from_vec(py, run(py, threads, |_| self.0.predict_matrix(matrix))?))
    }

    fn gain_importance(&self) -> Vec<f64> {
        self.0.gain_importance()
    }
}
