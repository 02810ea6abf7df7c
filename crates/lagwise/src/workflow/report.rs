//! The HTML report of a job.

use super::{Dataset, Job, Pipeline};
use crate::report::Report;
use crate::{Error, Model, Parts, Result};

/// A report that says what was understood of the data.
pub fn report_on(data: &Dataset) -> Report<'_> {
    Report::new(&data.panel).assumptions(data.to_string().lines().map(str::trim))
}

/// The page of a fitted model's forecast, with its parts and a backtest of the job, and why it has no backtest if it has none.
pub fn forecast_report(
    job: &Job,
    data: &Dataset,
    pipeline: &Pipeline,
    parts: &Parts,
) -> Result<(String, Option<Error>)> {
    let fitted = &pipeline.fitted;
    // These are steps even in a job of totals, which are on another scale than the history beside them.
    let report = report_on(data)
        .forecast(parts.forecast())
        .parts(parts)
        .model(fitted.name(), fitted.model().explain());
    Ok(match job.backtest(&data.panel, fitted.task()) {
        Ok(scores) => (report.backtest(&scores).to_string(), None),
        Err(Error::Cancelled) => return Err(Error::Cancelled),
        Err(cause) => (report.to_string(), Some(cause)),
    })
}
