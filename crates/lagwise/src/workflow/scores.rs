//! Backtests and scores as frames.

use crate::eval::{Evaluation, Metric, Row};
use crate::io::{Column, Frame, Text, Times, quantile_name};
use crate::{Clock, Result};

/// Every forecast of a backtest, as the columns `model`, `id`, `origin`, `time`, `forecast`,
/// `actual`, and one for each quantile.
pub fn backtest_rows(models: &[Evaluation], clock: &Clock) -> Result<Frame> {
    let rows = || models.iter().flat_map(Evaluation::rows);
    let numbers = |cell: &dyn Fn(Row<'_>) -> f64| Column::Numbers(rows().map(cell).collect());
    let names = models.iter().flat_map(|model| model.rows().map(|_| model.name()));
    let columns = [
        ("model", names.collect::<Text>().into()),
        ("id", rows().map(|row| row.id).collect::<Text>().into()),
        ("origin", Times::from_ticks(clock, rows().map(|row| row.origin))?.into()),
        ("time", Times::from_ticks(clock, rows().map(|row| row.tick))?.into()),
        ("forecast", numbers(&|row| row.forecast)),
        ("actual", numbers(&|row| row.actual)),
    ];
    let quantiles = levels(models)
        .iter()
        .enumerate()
        .map(|(index, &level)| (quantile_name(level), numbers(&|row| row.quantiles[index])));
    let columns = columns.map(|(name, column)| (name.to_owned(), column));
    Ok(Frame::new(columns.into_iter().chain(quantiles))?)
}

/// One row a model, with a column for each metric under its [key](Metric::key). An undefined score is missing.
pub fn score_rows(models: &[Evaluation]) -> Result<Frame> {
    let names: Text = models.iter().map(Evaluation::name).collect();
    let scores = Metric::all(levels(models)).into_iter().map(|metric| {
        let values = models.iter().map(|model| model.score(metric).value.unwrap_or(f64::NAN));
        (metric.key(), Column::Numbers(values.collect()))
    });
    Ok(Frame::new([("model".to_owned(), names.into())].into_iter().chain(scores))?)
}

fn levels(models: &[Evaluation]) -> &[f64] {
    models.first().map_or(&[], Evaluation::levels)
}
