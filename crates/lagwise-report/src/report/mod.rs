//! The HTML report.

mod alarms;
mod backtest;
mod html;
mod notes;

use std::fmt;

use lagwise_core::internal::Sort;
use lagwise_core::{Explanation, Forecast, Member, Panel, Parts, Series};
use lagwise_eval::{Comparison, ScoreTable};

use crate::Plot;
use crate::text::{count, percent, rounded};
pub use alarms::{AlarmReport, Judged};
use html::Page;

/// The most series that are plotted for their size.
const MOST_SERIES: usize = 12;

/// A report on a forecast, a backtest or both, which displays as one HTML page with no scripts or links.
///
/// It plots at most 18 series, so its size does not grow with the panel's.
#[derive(Debug, Clone)]
#[must_use]
pub struct Report<'a> {
    history: &'a Panel,
    forecast: Option<&'a Forecast>,
    parts: Option<&'a Parts>,
    backtest: Option<&'a Comparison>,
    model: Option<(String, Explanation)>,
    assumptions: Vec<String>,
}

impl<'a> Report<'a> {
    /// A report on the panel that was forecast from or backtested.
    pub fn new(history: &'a Panel) -> Self {
        Self {
            history,
            forecast: None,
            parts: None,
            backtest: None,
            model: None,
            assumptions: Vec::new(),
        }
    }

    /// Shows a forecast, and its notes.
    pub fn forecast(self, forecast: &'a Forecast) -> Self {
        Self { forecast: Some(forecast), ..self }
    }

    /// Shows the parts of each plotted series' forecast.
    pub fn parts(self, parts: &'a Parts) -> Self {
        Self { parts: Some(parts), ..self }
    }

    /// Shows a backtest's scores, and its first model's coverage and worst series.
    pub fn backtest(self, comparison: &'a Comparison) -> Self {
        Self { backtest: Some(comparison), ..self }
    }

    /// Names the model, and shows its members and feature importance.
    pub fn model(self, name: impl Into<String>, explanation: Explanation) -> Self {
        Self { model: Some((name.into(), explanation)), ..self }
    }

    /// Lists what was assumed about the data.
    pub fn assumptions(self, lines: impl IntoIterator<Item: Into<String>>) -> Self {
        Self { assumptions: lines.into_iter().map(Into::into).collect(), ..self }
    }

    fn summary(&self, page: &mut Page<'_, '_>) -> fmt::Result {
        let (history, clock) = (self.history, self.history.clock());
        let start = history.iter().map(|series| series.tick(0)).min();
        if let Some((start, end)) = start.zip(history.end()) {
            page.paragraph(&format!(
                "History from {} to {}, {clock}.",
                clock.label(start),
                clock.label(end)
            ))?;
        }
        let mut tiles = vec![("Series".into(), count(history.len()))];
        let tested = self.backtest.map(|comparison| comparison.models()[0].name());
        let name = self.model.as_ref().map(|(name, _)| name.as_str()).or(tested);
        tiles.extend(name.map(|name| ("Model".into(), name.into())));
        let steps =
            self.forecast.and_then(|forecast| forecast.iter().map(|rows| rows.ticks.len()).max());
        tiles.extend(steps.map(|steps| ("Steps forecast".into(), count(steps))));
        tiles.extend(self.backtest.into_iter().flat_map(backtest::tiles));
        page.tiles(&tiles)
    }

    /// Plots the largest of the series that `has` accepts, and some of every other size.
    fn series(
        &self,
        page: &mut Page<'_, '_>,
        has: impl Fn(&str) -> bool,
        plot: impl Fn(Series<'_>) -> Plot,
    ) -> fmt::Result {
        let mut shown: Vec<Series<'_>> =
            self.history.iter().filter(|series| has(series.id())).collect();
        if shown.len() > MOST_SERIES {
            let (total, half) = (shown.len(), MOST_SERIES / 2);
            let mut sized: Vec<_> =
                shown.iter().map(|&series| (mean_size(series), series)).collect();
            sized.order_by(|left, right| right.0.total_cmp(&left.0));
            let spread = (0..half).map(|part| half + (2 * part + 1) * (total - half) / (2 * half));
            shown = (0..half).chain(spread).map(|rank| sized[rank].1).collect();
            page.paragraph(&format!(
                "{MOST_SERIES} of {} series are shown: the {half} largest by mean absolute value, then \
                 {half} spread evenly over the rest by size.",
                count(total)
            ))?;
        }
        page.plots(shown.into_iter().map(plot).collect())
    }
}

impl fmt::Display for Report<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kind = if self.forecast.is_some() { "Forecast report" } else { "Backtest report" };
        let mut page = Page::open(out, kind)?;
        self.summary(&mut page)?;
        if let Some(forecast) = self.forecast {
            page.heading("Forecast")?;
            let has = |id: &str| forecast.get(id).is_some();
            self.series(&mut page, has, |series| Plot::forecast(series, forecast))?;
        }
        if let Some(parts) = self.parts {
            page.heading("Why this forecast")?;
            let has = |id: &str| parts.forecast().get(id).is_some();
            self.series(&mut page, has, |series| Plot::parts(series.id(), parts))?;
        }
        if let Some(comparison) = self.backtest {
            backtest::scores(&mut page, comparison)?;
            let model = &comparison.models()[0];
            if self.forecast.is_none() || self.history.len() == 1 {
                page.heading(&format!("Past forecasts by {}, and what came", model.name()))?;
                let has =
                    |id: &str| model.folds().iter().any(|fold| fold.forecast().get(id).is_some());
                self.series(&mut page, has, |series| Plot::backtest(series, model))?;
            }
            backtest::worst_series(&mut page, comparison, self.history)?;
        }
        if let Some((_, explanation)) = &self.model {
            model_section(&mut page, explanation)?;
        }
        if !self.assumptions.is_empty() {
            page.heading("What was assumed about the data")?;
            page.list(&self.assumptions)?;
        }
        let folds = self.backtest.into_iter().flat_map(|comparison| comparison.models()[0].folds());
        match self.forecast {
            Some(forecast) => notes::section(&mut page, forecast.notes().iter()),
            None => notes::section(&mut page, folds.flat_map(|fold| fold.forecast().notes())),
        }?;
        page.close()
    }
}

fn model_section(page: &mut Page<'_, '_>, explanation: &Explanation) -> fmt::Result {
    if *explanation != Explanation::default() {
        page.heading("Inside the model")?;
    }
    if !explanation.members.is_empty() {
        let row = |member: &Member| {
            let score = member.score.map_or("-".into(), rounded);
            vec![member.name.clone(), percent(member.weight), score]
        };
        page.table(&ScoreTable {
            header: ["member", "weight", "error"].map(String::from).into(),
            rows: explanation.members.iter().map(row).collect(),
            notes: vec![
                "The error is from backtests on the training data, where seasonal naive's is 1."
                    .into(),
            ],
        })?;
    }
    if !explanation.importance.is_empty() {
        page.plots(vec![Plot::importance(explanation)])?;
    }
    Ok(())
}

fn mean_size(series: Series<'_>) -> f64 {
    let present = series.values().iter().filter(|value| !value.is_nan());
    present.clone().map(|value| value.abs()).sum::<f64>() / present.count().max(1) as f64
}
