//! Plots of forecasts, backtests and models.

use lagwise_core::internal::Sort;
use lagwise_core::{Clock, Explanation, Forecast, Note, NoteKind, Parts, Series, SeriesForecast};
use lagwise_eval::{Comparison, Evaluation, Metric, Score};

use crate::Plot;
use crate::text::{percentage, rounded};

const MOST_BANDS: usize = 4;
const MOST_PARTS: usize = 7;
const MOST_FOLDS: usize = 8;
const MOST_FEATURES: usize = 15;

impl Plot {
    /// The end of a series' history, and its forecast as a fan of intervals. Dots mark the spikes,
    /// shocks and shifts that the model left out, and the history reaches back to the latest of them.
    pub fn forecast(history: Series<'_>, forecast: &Forecast) -> Self {
        let notes = forecast.notes().iter().filter(|note| note.id == history.id());
        let marks: Vec<_> = notes.filter_map(|note| intervention(history, note)).collect();
        let latest = marks.iter().map(|(_, positions)| positions[0]).max().unwrap_or(history.len());
        let rows = forecast.get(history.id());
        let usual = 3 * rows.map_or(0, |rows| rows.ticks.len());
        let steps = usual.max((history.len() - latest) * 5 / 4).min(20 * usual);
        let (plot, start) = Self::history(history, "history", steps);
        let mut plot = rows.into_iter().fold(plot, |plot, rows| plot.fan(rows, forecast.levels()));
        for (name, positions) in
            marks.into_iter().filter(|(_, positions)| positions.last() >= Some(&start))
        {
            let shown = positions.into_iter().filter(|&at| at >= start);
            plot = plot.dots(name, shown.map(|at| (history.tick(at) as f64, history.values()[at])));
        }
        plot.rule(history.origin() as f64)
    }

    /// The seven largest parts of one series' forecast, about its level, which is in the title.
    pub fn parts(id: &str, parts: &Parts) -> Self {
        let forecast = parts.forecast();
        let start: usize =
            forecast.iter().take_while(|rows| rows.id != id).map(|rows| rows.ticks.len()).sum();
        let ticks = forecast.get(id).map_or(&[][..], |rows| rows.ticks);
        let mut own: Vec<_> =
            parts.iter().map(|(name, values)| (name, &values[start..][..ticks.len()])).collect();
        let level = own.remove(0).1.first().copied().unwrap_or(f64::NAN);
        let size =
            |values: &[f64]| values.iter().fold(0.0, |most: f64, value| most.max(value.abs()));
        own.retain(|(_, values)| size(values) > 1e-9 * level.abs());
        own.order_by(|left, right| size(right.1).total_cmp(&size(left.1)));
        let plot =
            Self::new(format!("{id}: level {}, plus", rounded(level))).clock(forecast.clock());
        own.into_iter().take(MOST_PARTS).fold(plot, |plot, (name, values)| {
            plot.line(name, ticks.iter().map(|&tick| tick as f64).zip(values.iter().copied()))
        })
    }

    /// A series' actual values, and its forecasts in up to eight of a backtest's last folds.
    /// Folds that overlap a later one are left out.
    pub fn backtest(actual: Series<'_>, model: &Evaluation) -> Self {
        let mut start = i64::MAX;
        let folds = model.folds().iter().rev().filter_map(|fold| fold.forecast().get(actual.id()));
        let is_clear = |rows: &SeriesForecast<'_>| match (rows.ticks.first(), rows.ticks.last()) {
            (Some(&first), Some(&last)) if last < start => {
                start = first;
                true
            }
            _ => false,
        };
        let folds: Vec<_> = folds.filter(is_clear).take(MOST_FOLDS).collect();
        let tested = actual.len().saturating_sub(actual.steps_until(start)) + 1;
        let plot = Self::history(actual, "actual", 2 * tested).0;
        folds.into_iter().fold(plot, |plot, rows| plot.fan(rows, model.levels()))
    }

    /// Each model's score, as bars.
    pub fn scores(comparison: &Comparison, metric: Metric) -> Self {
        let scores =
            comparison.models().iter().map(|model| (model.name(), value(model.score(metric))));
        Self::ranking(format!("{metric} by model"), scores)
    }

    /// Each model's score at each step.
    pub fn scores_by_step(comparison: &Comparison, metric: Metric) -> Self {
        let plot = Self::by_step(format!("{metric} by step"));
        comparison
            .models()
            .iter()
            .fold(plot, |plot, model| plot.line(model.name(), steps(model, metric, 1.0)))
    }

    /// The percentage of actual values inside each of a model's central intervals, at each step.
    pub fn coverage(model: &Evaluation) -> Self {
        let plot = Self::by_step(format!("Coverage of {} by step, in %", model.name()));
        Metric::intervals(model.levels()).take(MOST_BANDS).fold(plot, |plot, size| {
            let covered = steps(model, Metric::Coverage(size), 100.0);
            plot.reference("aim", covered.iter().map(|&(step, _)| (step, 100.0 * size)))
                .line(&format!("{}% interval", percentage(size)), covered)
        })
    }

    /// The fifteen most important features, as bars.
    pub fn importance(explanation: &Explanation) -> Self {
        let features = explanation.importance.iter().take(MOST_FEATURES);
        Self::ranking(
            "Feature importance, in %".into(),
            features.map(|(name, share)| (&**name, 100.0 * share)),
        )
    }

    fn ranking<'a>(title: String, bars: impl Iterator<Item = (&'a str, f64)>) -> Self {
        let (names, values): (Vec<&str>, Vec<f64>) = bars.unzip();
        Self::new(title).categories(names).bars("", values).horizontal()
    }

    fn by_step(title: String) -> Self {
        Self::new(title).clock(&Clock::steps()).labels("steps ahead", "")
    }

    /// At least the last `steps` steps, and enough to show the seasons, with the first position shown.
    fn history(series: Series<'_>, name: &str, steps: usize) -> (Self, usize) {
        let longest_season = series.panel().seasons().last().copied().unwrap_or(0);
        let start =
            series.len().saturating_sub(steps.max(longest_season.saturating_mul(2)).max(48));
        let points = (start..series.len()).map(|at| (series.tick(at) as f64, series.values()[at]));
        (Self::new(series.id()).clock(series.panel().clock()).reference(name, points), start)
    }

    /// Levels are paired from the outside in. One that is left over is a line, unless it is the median.
    fn fan(self, rows: SeriesForecast<'_>, levels: &[f64]) -> Self {
        let times = || rows.ticks.iter().map(|&tick| tick as f64);
        let quantile =
            |level: usize| (0..rows.ticks.len()).map(move |row| rows.quantiles_at(row)[level]);
        let mut plot = self.line("forecast", times().zip(rows.point.iter().copied()));
        let pairs = levels.len() / 2;
        for lower in (0..pairs).step_by(pairs.div_ceil(MOST_BANDS).max(1)) {
            let upper = levels.len() - 1 - lower;
            let name = format!("{}–{}%", percentage(levels[lower]), percentage(levels[upper]));
            let edges = times().zip(quantile(lower).zip(quantile(upper)));
            plot = plot.band(&name, edges.map(|(time, (lower, upper))| (time, lower, upper)));
        }
        if levels.len() % 2 == 1 && levels[pairs] != 0.5 {
            plot = plot.line(&format!("quantile {}", levels[pairs]), times().zip(quantile(pairs)));
        }
        plot
    }
}

/// The kind and the rising positions of an intervention in the history.
fn intervention(series: Series<'_>, note: &Note) -> Option<(&'static str, Vec<usize>)> {
    let position = |&time| series.position(series.panel().clock().tick(time).ok()?);
    let mut positions: Vec<usize> =
        note.times.iter().filter_map(position).filter(|&at| at < series.len()).collect();
    positions.order();
    let (&first, &last) = positions.first().zip(positions.last())?;
    match note.kind {
        NoteKind::Spike => Some(("spike", positions)),
        NoteKind::Shock => {
            Some(("shock", (first..=last).step_by(1 + (last - first) / 100).collect()))
        }
        NoteKind::Shift => Some(("shift", positions)),
        _ => None,
    }
}

fn value(score: Score) -> f64 {
    score.value.unwrap_or(f64::NAN)
}

fn steps(model: &Evaluation, metric: Metric, factor: f64) -> Vec<(f64, f64)> {
    let scores = model.by_step(metric).into_iter();
    scores.map(|(step, score)| (step as f64, factor * value(score))).collect()
}
