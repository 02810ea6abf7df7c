//! The command's `predict`, and model files.

use std::path::PathBuf;

use lagwise::workflow::{Load, Pipeline, Request, Save};
use pyo3::prelude::*;

use crate::arrow::{Shape, Source, Table};
use crate::run::run;

/// A fitted forecaster with its history.
#[pyclass(frozen, module = "lagwise._native")]
pub(crate) struct Model(pub(crate) Pipeline);

impl Model {
    fn updated(&self, newer: Option<Source>, max_gap: Option<usize>) -> lagwise::Result<Pipeline> {
        let mut pipeline = self.0.clone();
        max_gap.into_iter().for_each(|steps| pipeline.fitted.max_gap(steps));
        if let Some(rows) = newer {
            pipeline.update(rows.into_input())?;
        }
        Ok(pipeline)
    }
}

#[pymethods]
impl Model {
    /// From the content of a model file.
    #[new]
    fn new(py: Python<'_>, bytes: &[u8]) -> PyResult<Self> {
        run(py, Some(1), |_| Ok(Self(Pipeline::from_bytes(bytes)?)))
    }

    fn __getnewargs__(&self, py: Python<'_>) -> PyResult<(Vec<u8>,)> {
        run(py, Some(1), |_| Ok((self.0.to_bytes()?,)))
    }

    #[staticmethod]
    fn load(py: Python<'_>, path: PathBuf) -> PyResult<Self> {
        run(py, Some(1), |_| Ok(Self(Pipeline::load(path)?)))
    }

    fn save(&self, py: Python<'_>, path: PathBuf) -> PyResult<()> {
        run(py, Some(1), |_| self.0.save(path))
    }

    fn __str__(&self) -> String {
        let (name, history) = (self.0.fitted.name(), self.0.fitted.history());
        format!("{name}, {} series, {}", history.len(), history.clock())
    }

    /// A copy that has taken newer rows, lost some series, or been told how much to keep.
    fn changed(
        &self,
        py: Python<'_>,
        newer: Option<Source>,
        max_gap: Option<usize>,
        removed: Vec<String>,
        kept_steps: Option<usize>,
    ) -> PyResult<Self> {
        run(py, None, |_| {
            let mut pipeline = self.updated(newer, max_gap)?;
            pipeline.fitted.remove(removed)?;
            kept_steps.map_or(Ok(()), |steps| pipeline.fitted.keep(steps))?;
            Ok(Self(pipeline))
        })
    }

    fn id_names(&self) -> Vec<String> {
        self.0.reader.id_names().to_vec()
    }

    fn memory(&self) -> Option<usize> {
        self.0.fitted.memory()
    }

    #[expect(clippy::too_many_arguments, reason = "they are the Python method's keywords")]
    fn predict(
        &self,
        py: Python<'_>,
        newer: Option<Source>,
        horizon: Option<usize>,
        future: Option<Source>,
        max_gap: Option<usize>,
        shape: Shape,
        threads: Option<usize>,
    ) -> PyResult<Table> {
        run(py, threads, |_| {
            let pipeline = self.updated(newer, max_gap)?;
            let request = match future {
                Some(rows) => pipeline.read_future(rows.into_input())?.into(),
                None => Request::Steps(horizon.unwrap_or(pipeline.fitted.task().horizon)),
            };
            Table::predicted(&pipeline, &request, shape)
        })
    }
}
