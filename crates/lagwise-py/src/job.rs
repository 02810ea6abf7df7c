//! The command's `forecast`, `fit`, `backtest`, `describe` and `features`, and its report.

use lagwise::{Error, Result, Task};

use std::path::PathBuf;

use lagwise::io::{Reader, write_output};
use lagwise::workflow::internal::{
    self, FeatureSpec, Interface, backtest_notes, backtest_rows, forecast_report, score_rows,
};
use lagwise::workflow::{Dataset, ModelSpec, Request};
use pyo3::prelude::*;

use crate::arrow::{Shape, Source, Table};
use crate::model::Model;
use crate::options::{Options, parse};
use crate::run::{Stop, exception, run};

/// A table that has been read, and what to do with it.
#[pyclass(frozen, module = "lagwise._native")]
pub(crate) struct Job {
    options: Options,
    specs: Vec<ModelSpec>,
    data: Dataset,
}

impl Job {
    /// What to forecast, and the task that reaches it.
    fn request(&self, future: Option<Source>, stop: &Stop) -> Result<(Request, Task)> {
        let request = match future {
            Some(rows) => self.data.read_future(rows.into_input())?.into(),
            None => Request::Steps(self.options.horizon),
        };
        let task = self.options.task(stop).with_horizon(request.horizon(&self.data.panel)?);
        Ok((request, task))
    }
}

#[pymethods]
impl Job {
    #[new]
    fn new(py: Python<'_>, options: &str, table: Source) -> PyResult<Self> {
        let options: Options = parse(options)?;
        let specs = options.job.specs().map_err(exception)?;
        let data = run(py, options.threads, |_| {
            let data = options.read(table)?;
            // Seasons are found once, and here that is on this job's threads.
            data.panel.seasons();
            Ok(data)
        })?;
        Ok(Self { options, specs, data })
    }

    /// What was understood of the table.
    fn __str__(&self) -> String {
        Interface::Python.spell(&self.data)
    }

    fn id_names(&self) -> Vec<String> {
        self.data.summary.reader.id_names().to_vec()
    }

    fn forecast(
        &self,
        py: Python<'_>,
        future: Option<Source>,
        paths: Option<usize>,
        parts: bool,
    ) -> PyResult<Table> {
        run(py, self.options.threads, |stop| {
            let shape = Shape(self.options.job.cumulative, paths, parts).checked()?;
            let (request, task) = self.request(future, stop)?;
            lagwise::limits::check_paths(self.data.panel.len(), task.horizon, paths.unwrap_or(1))?;
            let task = if paths.is_some() { task.with_paths() } else { task };
            Table::predicted(&self.specs[0].fit(&self.data, &task)?, &request, shape)
        })
    }

    fn describe(&self, py: Python<'_>, future: Option<Source>) -> PyResult<String> {
        run(py, self.options.threads, |stop| {
            let (_, task) = self.request(future, stop)?;
            Ok(self.options.job.describe(&self.data.panel, &task)?.to_string())
        })
    }

    /// The page, and why it has no backtest if it has none.
    fn report(&self, py: Python<'_>, future: Option<Source>) -> PyResult<(String, Option<String>)> {
        run(py, self.options.threads, |stop| {
            let (request, task) = self.request(future, stop)?;
            let pipeline = self.specs[0].fit(&self.data, &task)?;
            let parts = pipeline.parts(&request)?;
            let (page, failure) =
                forecast_report(&self.options.job, &self.data, &pipeline, &parts)?;
            Ok((page, failure.map(|cause| Interface::Python.spell(&cause))))
        })
    }

    fn features(&self, py: Python<'_>, columns: &str) -> PyResult<Table> {
        let columns: FeatureSpec = parse(columns)?;
        let Options { job, horizon, threads, .. } = &self.options;
        run(py, *threads, |_| Table::new(columns.frame(&job.config, &self.data, *horizon)?, []))
    }

    fn fit(&self, py: Python<'_>) -> PyResult<Model> {
        let fit = |stop: &Stop| self.specs[0].fit(&self.data, &self.options.task(stop));
        run(py, self.options.threads, fit).map(Model)
    }

    /// The scores, and every forecast made.
    fn backtest(&self, py: Python<'_>) -> PyResult<(Table, Table)> {
        run(py, self.options.threads, |stop| {
            let (panel, task) = (&self.data.panel, self.options.task(stop));
            let comparison = self.options.job.backtest(panel, &task)?;
            let all = comparison.models();
            let notes = backtest_notes(all, self.specs.len());
            let rows = Table::new(backtest_rows(all, panel.clock())?, [])?;
            Ok((Table::new(score_rows(all)?, notes)?, rows))
        })
    }
}

/// A table of `id,parent`, as the JSON that a configuration holds.
#[pyfunction]
pub(crate) fn read_hierarchy(py: Python<'_>, reader: &str, table: Source) -> PyResult<String> {
    let reader: Reader = parse(reader)?;
    run(py, Some(1), |_| {
        let hierarchy = internal::read_hierarchy(&reader, table.into_input())?;
        serde_json::to_string(&hierarchy).map_err(Error::other)
    })
}

/// A table of events, as the JSON that a configuration holds.
#[pyfunction]
pub(crate) fn read_events(py: Python<'_>, reader: &str, table: Source) -> PyResult<String> {
    let reader: Reader = parse(reader)?;
    run(py, Some(1), |_| {
        let events = internal::read_events(&reader, table.into_input())?;
        serde_json::to_string(&events).map_err(Error::other)
    })
}

/// Writes a file whole or not at all.
#[pyfunction]
pub(crate) fn write_text(py: Python<'_>, path: PathBuf, text: &str) -> PyResult<()> {
    run(py, Some(1), |_| Ok(write_output(path, |file| file.write_all(text.as_bytes()))?))
}
