//! The keywords of a job.

use lagwise::io::Reader;
use lagwise::workflow::{Dataset, Job};
use lagwise::{Result, Task};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_path_to_error::Segment;

use crate::arrow::Source;
use crate::run::Stop;

/// Parses keywords, with an error that names the one at fault.
pub(crate) fn parse<T: DeserializeOwned>(json: &str) -> PyResult<T> {
    let keywords: serde_json::Value =
        serde_json::from_str(json).map_err(|error| PyValueError::new_err(error.to_string()))?;
    serde_path_to_error::deserialize(keywords).map_err(|error| {
        let keyword = error.path().iter().rfind(|part| matches!(part, Segment::Map { .. }));
        let place = keyword.map(|keyword| format!("`{keyword}`: ")).unwrap_or_default();
        PyValueError::new_err(format!("{place}{}", error.inner()))
    })
}

/// A job, and how its table is read.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Options {
    pub(crate) job: Job,
    pub(crate) reader: Reader,
    pub(crate) horizon: usize,
    pub(crate) threads: Option<usize>,
}

impl Options {
    pub(crate) fn read(&self, table: Source) -> Result<Dataset> {
        self.read_with(&self.reader, table)
    }

    pub(crate) fn read_with(&self, reader: &Reader, table: Source) -> Result<Dataset> {
        let data = Dataset::read(reader, table.into_input())?;
        Ok(Dataset { panel: self.job.declare(data.panel), ..data })
    }

    pub(crate) fn task(&self, stop: &Stop) -> Task {
        let stop = stop.clone();
        self.job.task(self.horizon).monitor(move |_| stop.flow())
    }
}
