//! The command's `forecast`, `fit` and `backtest`.

use lagwise::Error;
use lagwise::eval::Evaluation;
use lagwise::io::Reader;
use lagwise::workflow::internal::{self, Interface, backtest_rows, score_rows};
use lagwise::workflow::{Dataset, ModelSpec, Request};
use pyo3::prelude::*;

use crate::arrow::{Source, Table};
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

    fn forecast(
        &self,
        py: Python<'_>,
        future: Option<Source>,
        paths: Option<usize>,
    ) -> PyResult<Table> {
        run(py, self.options.threads, |stop| {
            let request = match future {
                Some(rows) => self.data.read_future(rows.into_input()?)?.into(),
                None => Request::Steps(self.options.horizon),
            };
            let task = self.options.task(stop).with_horizon(request.horizon(&self.data.panel)?);
            lagwise::limits::check_paths(self.data.panel.len(), task.horizon, paths.unwrap_or(1))?;
            let task = if paths.is_some() { task.with_paths() } else { task };
            Table::predicted(
                &self.specs[0].fit(&self.data, &task)?,
                &request,
                self.options.job.cumulative,
                paths,
            )
        })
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
            let asked_for = all.iter().take(self.specs.len()).flat_map(Evaluation::folds);
            let notes = asked_for.flat_map(|fold| fold.forecast().notes());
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
        let hierarchy = internal::read_hierarchy(&reader, table.into_input()?)?;
        serde_json::to_string(&hierarchy).map_err(Error::other)
    })
}

/// A table of events, as the JSON that a configuration holds.
#[pyfunction]
pub(crate) fn read_events(py: Python<'_>, reader: &str, table: Source) -> PyResult<String> {
    let reader: Reader = parse(reader)?;
    run(py, Some(1), |_| {
        let events = internal::read_events(&reader, table.into_input()?)?;
        serde_json::to_string(&events).map_err(Error::other)
    })
}
