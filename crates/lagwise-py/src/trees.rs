//! The tree learners on NumPy arrays, which are not copied.

use lagwise::trees::{Matrix, Table, Targets, Validation};
use lagwise::workflow::{Load, Save, TreeModel, TreeSpec};
use numpy::{PyArray2, PyReadonlyArray1, PyReadonlyArray2};
use pyo3::prelude::*;

use crate::options::parse;
use crate::run::{exception, run};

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

/// A table, its targets and their weights.
#[derive(FromPyObject)]
struct Rows<'py>(Array<'py>, PyReadonlyArray1<'py, f64>, Option<PyReadonlyArray1<'py, f64>>);

impl Rows<'_> {
    fn view(&self) -> PyResult<Validation<'_>> {
        let weights = self.2.as_ref().map(PyReadonlyArray1::as_slice).transpose()?;
        Ok(Validation { weights, ..Validation::new(self.0.matrix(), self.1.as_slice()?) })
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
        training: Rows<'_>,
        categorical: Vec<usize>,
        held_out: Option<Rows<'_>>,
        earlier: Option<&Self>,
        threads: Option<usize>,
    ) -> PyResult<Self> {
        let spec: TreeSpec = parse(spec)?;
        let (training, held_out) =
            (training.view()?, held_out.as_ref().map(Rows::view).transpose()?);
        let table = Table::new(training.matrix).categorical(&categorical);
        run(py, threads, |stop| {
            let monitor = |_, _| stop.flow();
            let mut targets = Targets::multiple(training.values).monitor(&monitor);
            (targets.weights, targets.validation) = (training.weights, held_out);
            spec.fit_matrix(table, targets, earlier.map(|trees| &trees.0)).map(Self)
        })
    }

    /// Rows by outputs, or by the probabilities of classes.
    fn predict<'py>(
        &self,
        py: Python<'py>,
        array: Array<'_>,
        threads: Option<usize>,
    ) -> PyResult<Bound<'py, PyArray2<f64>>> {
        let matrix = array.matrix();
        Ok(PyArray2::from_owned_array(py, run(py, threads, |_| self.0.predict_matrix(matrix))?))
    }

    fn shap<'py>(
        &self,
        py: Python<'py>,
        array: Array<'_>,
        threads: Option<usize>,
    ) -> PyResult<Bound<'py, PyArray2<f64>>> {
        let matrix = array.matrix();
        Ok(PyArray2::from_owned_array(py, run(py, threads, |_| self.0.shap_matrix(matrix))?))
    }

    fn first(&self, rounds: usize) -> PyResult<Self> {
        self.0.first(rounds).map(Self).map_err(exception)
    }

    fn rounds(&self) -> usize {
        self.0.rounds()
    }

    /// With these `names` for the columns.
    fn to_lightgbm(&self, names: Vec<String>) -> PyResult<String> {
        self.0.clone().renamed(names).to_lightgbm().map_err(exception)
    }

    fn gain_importance(&self) -> Vec<f64> {
        self.0.gain_importance()
    }
}
