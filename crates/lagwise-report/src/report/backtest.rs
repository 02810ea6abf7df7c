//! The report's sections on a backtest.

use std::collections::HashMap;
use std::fmt;

use lagwise_core::Panel;
use lagwise_core::internal::Sort;
use lagwise_eval::{Comparison, Evaluation, Metric, ScoreTable};

use super::html::Page;
use crate::Plot;
use crate::text::{count, percent, percentage, rounded};

const WORST_LISTED: usize = 10;
const WORST_PLOTTED: usize = 6;

/// With fewer forecasts of each step, its coverage is only noise.
const FEWEST_PER_STEP: usize = 20;

/// The first model's headline figures.
pub(super) fn tiles(comparison: &Comparison) -> impl Iterator<Item = (String, String)> {
    let (metric, [_, benchmark]) = (comparison.metric(), comparison.benchmarks());
    let scores = comparison.score(metric).value.zip(benchmark.score(metric).value);
    let change =
        scores.map(|(ours, theirs)| ours / theirs - 1.0).filter(|change| change.is_finite());
    let lead = change.map(|change| match change {
        ..-0.005 => format!("{} lower", percent(-change)),
        0.005.. => format!("{} higher", percent(change)),
        _ => "the same".into(),
    });
    let coverage = Metric::intervals(comparison.models()[0].levels()).next().and_then(|size| {
        let covered = comparison.score(Metric::Coverage(size)).value?;
        Some((format!("Inside the {}% interval", percentage(size)), percent(covered)))
    });
    lead.map(|lead| (format!("Error against {}", benchmark.name()), lead))
        .into_iter()
        .chain(coverage)
}

/// The scores by model and by step, and the coverage of intervals.
pub(super) fn scores(page: &mut Page<'_, '_>, comparison: &Comparison) -> fmt::Result {
    let metric = comparison.metric();
    page.heading("Backtest")?;
    page.paragraph(
        "Each model forecast the past from only what was known before it. Lower errors are better.",
    )?;
    page.table(&comparison.table())?;
    page.plots(vec![Plot::scores(comparison, metric), Plot::scores_by_step(comparison, metric)])?;
    coverage(page, comparison)
}

fn coverage(page: &mut Page<'_, '_>, comparison: &Comparison) -> fmt::Result {
    let model = &comparison.models()[0];
    let sizes: Vec<f64> = Metric::intervals(model.levels()).collect();
    if model.levels().is_empty() {
        return Ok(());
    }
    page.heading("Interval coverage")?;
    page.paragraph("The share of actual values that fell inside each interval. It should be near the interval's size.")?;
    let row = |model: &Evaluation| {
        let covered = sizes
            .iter()
            .map(|&size| model.score(Metric::Coverage(size)).value.map_or("-".into(), percent));
        [model.name().to_owned()].into_iter().chain(covered).collect()
    };
    let names = sizes.iter().map(|&size| format!("{}% interval", percentage(size)));
    if !sizes.is_empty() {
        page.table(&ScoreTable {
            header: ["model".into()].into_iter().chain(names).collect(),
            rows: comparison.models().iter().map(row).collect(),
            notes: Vec::new(),
        })?;
    }
    page.paragraph(&format!(
        "The same for {} by step, by phase and by the size of the forecast.",
        model.name()
    ))?;
    model.coverage().iter().try_for_each(|table| page.table(table))?;
    let per_step = model.rows().count() / model.by_step(Metric::Mae).len();
    if per_step < FEWEST_PER_STEP || sizes.is_empty() {
        Ok(())
    } else {
        page.plots(vec![Plot::coverage(model)])
    }
}

/// The series on which the first model did worst, if there are several.
pub(super) fn worst_series(
    page: &mut Page<'_, '_>,
    comparison: &Comparison,
    history: &Panel,
) -> fmt::Result {
    let (model, metric, [_, benchmark]) =
        (&comparison.models()[0], comparison.metric(), comparison.benchmarks());
    let mut ranked: Vec<(&str, f64)> = defined(model, metric).collect();
    if ranked.len() < 2 {
        return Ok(());
    }
    ranked.order_by(|left, right| right.1.total_cmp(&left.1));
    page.heading("Worst errors")?;
    page.paragraph(&format!(
        "The series on which {} has the highest {metric}, of {} that have one.",
        model.name(),
        count(ranked.len())
    ))?;
    let others: [HashMap<&str, f64>; 3] =
        [(benchmark, metric), (model, Metric::Mae), (model, Metric::Bias)]
            .map(|(model, metric)| defined(model, metric).collect());
    let row = |&(id, score): &(&str, f64)| {
        let others =
            others.iter().map(|scores| scores.get(id).map_or("-".into(), |&score| rounded(score)));
        [id.to_owned(), rounded(score)].into_iter().chain(others).collect()
    };
    let theirs = format!("{metric} of {}", benchmark.name());
    page.table(&ScoreTable {
        header: vec!["series".into(), metric.to_string(), theirs, "MAE".into(), "bias".into()],
        rows: ranked.iter().take(WORST_LISTED).map(row).collect(),
        notes: Vec::new(),
    })?;
    let worst = ranked.iter().take(WORST_PLOTTED).filter_map(|(id, _)| history.get(id));
    page.plots(worst.map(|series| Plot::backtest(series, model)).collect())
}

fn defined(model: &Evaluation, metric: Metric) -> impl Iterator<Item = (&str, f64)> {
    model.by_series(metric).into_iter().filter_map(|(id, score)| Some((id, score.value?)))
}
