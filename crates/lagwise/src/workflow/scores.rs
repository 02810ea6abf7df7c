//! Backtests and scores as frames.

use crate::eval::{Evaluation, Metric, Row, Score};
use crate::io::{Column, Frame, Text, Times, quantile_name};
use crate::{Clock, Note, Panel, Result, Series};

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

/// The notes on the forecasts of the first so many models, which were asked for where the benchmarks were not.
pub fn backtest_notes(models: &[Evaluation], asked_for: usize) -> impl Iterator<Item = &Note> {
    models
        .iter()
        .take(asked_for)
        .flat_map(Evaluation::folds)
        .flat_map(|fold| fold.forecast().notes())
}

/// One row a model, with a column for each metric under its [key](Metric::key). An undefined score is missing.
pub fn score_rows(models: &[Evaluation]) -> Result<Frame> {
    let names = models.iter().map(Evaluation::name);
    score_table(names, levels(models), |model, metric| models[model].score(metric))
}

/// The same table from the score of each model's place and metric.
pub(super) fn score_table<'a>(
    names: impl Iterator<Item = &'a str> + Clone,
    levels: &[f64],
    score: impl Fn(usize, Metric) -> Score,
) -> Result<Frame> {
    let scores = Metric::all(levels).into_iter().map(|metric| {
        let value = |model| score(model, metric).value.unwrap_or(f64::NAN);
        (metric.key(), Column::Numbers((0..names.clone().count()).map(value).collect()))
    });
    let models = ("model".to_owned(), names.clone().collect::<Text>().into());
    Ok(Frame::new([models].into_iter().chain(scores))?)
}

fn levels(models: &[Evaluation]) -> &[f64] {
    models.first().map_or(&[], Evaluation::levels)
}

/// A warning of rows that only one side has, since a score over the rest may flatter.
pub fn unmatched(evaluation: &Evaluation, actual: &Panel, history: &Panel) -> Option<String> {
    let unscored = evaluation.rows().filter(|row| row.actual.is_nan()).count();
    let scored = evaluation.rows().count() - unscored;
    let later = |series: Series<'_>| {
        let seen = history.get(series.id()).map_or(0, |past| series.steps_until(past.origin()));
        series.values().iter().skip(seen).filter(|value| !value.is_nan()).count()
    };
    let unanswered = actual.iter().map(later).sum::<usize>().saturating_sub(scored);
    (unscored + unanswered > 0).then(|| format!("{scored} rows are scored; {unscored} have no actual value, and {unanswered} no forecast"))
}
