//! The command's `score`, `audit` and `reconcile`, which read tables and fit nothing.

use lagwise::eval::Evaluation;
use lagwise::io::{Column, Frame, Reader};
use lagwise::reconcile::Reconciler;
use lagwise::workflow::Dataset;
use lagwise::workflow::internal::{Residuals, read_hierarchy, score_rows, unmatched};
use lagwise::{Error, Result};
use pyo3::prelude::*;

use crate::arrow::{Source, Table};
use crate::options::{Options, parse};
use crate::run::run;

/// A history whose covariates play no part.
fn targets(options: &Options, history: Source) -> Result<Dataset> {
    options.read_with(&options.reader.clone().only_declared(true), history)
}

/// The scores, and a warning of any rows that only one side has. `readers` are the history's
/// options, and the reader of tables whose columns have fixed names.
#[pyfunction]
pub(crate) fn score(
    py: Python<'_>,
    readers: (String, String),
    forecast: Source,
    actual: Source,
    history: Source,
) -> PyResult<(Table, Option<String>)> {
    let (options, plain): (Options, Reader) = (parse(&readers.0)?, parse(&readers.1)?);
    run(py, options.threads, |_| {
        let history = targets(&options, history)?;
        let actual = history.read_actuals(actual.into_input())?;
        let forecast = plain.read_forecast(forecast.into_input(), Some(history.panel.clock()))?;
        let evaluation = Evaluation::new(forecast, &actual, &history.panel)?;
        let warning = unmatched(&evaluation, &actual, &history.panel);
        Ok((Table::new(score_rows(&[evaluation])?, [])?, warning))
    })
}

/// Each column that sees the future, and how.
#[pyfunction]
pub(crate) fn audit(py: Python<'_>, options: &str, table: Source) -> PyResult<Table> {
    let options: Options = parse(options)?;
    run(py, options.threads, |_| {
        let data = options.read_with(&options.reader.clone().assume_observed(true), table)?;
        let findings = lagwise::audit::table(&data.panel, options.horizon)?;
        let columns = Column::text(findings.iter().map(|finding| &finding.column));
        let causes = Column::text(findings.iter().map(|finding| &finding.cause));
        Table::new(Frame::new([("column", columns), ("cause", causes)])?, [])
    })
}

/// A forecast that adds up. `model` is whose residuals are used.
#[pyfunction]
pub(crate) fn reconcile(
    py: Python<'_>,
    readers: (String, String),
    reconciler: &str,
    tables: (Source, Source),
    history: Option<Source>,
    residuals: Option<Source>,
    model: Option<String>,
) -> PyResult<Table> {
    let (options, plain): (Options, Reader) = (parse(&readers.0)?, parse(&readers.1)?);
    let (reconciler, (forecast, hierarchy)): (Reconciler, _) = (parse(reconciler)?, tables);
    run(py, options.threads, |_| {
        let history =
            history.map(|rows| targets(&options, rows)).transpose()?.map(|data| data.panel);
        let base = plain.read_forecast(
            forecast.into_input(),
            history.as_ref().map(|history| history.clock()),
        )?;
        let hierarchy = read_hierarchy(&plain, hierarchy.into_input())?;
        let past = residuals.map(|rows| Residuals::read(&plain, rows.into_input())).transpose()?;
        if past.is_none() && model.is_some() {
            return Err(Error::Config(
                "`model` chooses among `residuals`, but there are none".into(),
            ));
        }
        let model = model.or_else(|| past.as_ref()?.first_model());
        let residuals = past.as_ref().map(|past| past.of_model(model.as_deref())).transpose()?;
        Table::of_forecast(&reconciler.reconcile(
            &base,
            &hierarchy,
            history.as_ref(),
            &residuals.unwrap_or_default(),
        )?)
    })
}
