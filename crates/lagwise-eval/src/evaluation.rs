//! One model's forecasts, scored.

use std::collections::{BTreeMap, HashMap};
use std::{fmt, iter};

use lagwise_core::internal::Sort;
use lagwise_core::{Error, Forecast, Panel, Result};

use crate::metric::Tally;
use crate::{Fold, Metric, Row, Score, ScoreTable};

/// One model's forecasts from one or more origins, beside the values that came.
/// It displays as a table of every metric.
#[derive(Debug, Clone)]
pub struct Evaluation {
    pub(crate) name: String,
    /// At least one.
    pub(crate) folds: Vec<Fold>,
}

impl Evaluation {
    /// Scores a forecast against the values that came.
    ///
    /// Scaled metrics use the differences over [`Panel::season`] steps in the part of `history`
    /// before the forecast. One panel may thus serve as both `actual` and `history`.
    pub fn new(forecast: Forecast, actual: &Panel, history: &Panel) -> Result<Self> {
        Self::of_folds("forecast".into(), vec![Fold::new(forecast, actual, history, 0)?])
    }

    pub(crate) fn of_folds(name: String, folds: Vec<Fold>) -> Result<Self> {
        if folds.iter().flat_map(Fold::rows).all(|row| row.actual.is_nan()) {
            return Err(Error::Data("no time that was forecast has an actual value".into()));
        }
        Ok(Self { name, folds })
    }

    /// The model's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The forecast from each origin, earliest first.
    pub fn folds(&self) -> &[Fold] {
        &self.folds
    }

    /// The quantile levels.
    pub fn levels(&self) -> &[f64] {
        self.folds[0].forecast().levels()
    }

    /// Every forecast made, by fold, series and time.
    pub fn rows(&self) -> impl Iterator<Item = Row<'_>> {
        self.folds.iter().flat_map(Fold::rows)
    }

    /// The score over all folds and series.
    pub fn score(&self, metric: Metric) -> Score {
        metric.finish(self.tally(metric))
    }

    /// That score before it is finished, to add to those of other series.
    #[doc(hidden)]
    pub fn tally(&self, metric: Metric) -> Tally {
        self.folds.iter().map(|fold| tally(fold, metric)).sum()
    }

    /// Each fold's score.
    pub fn by_fold(&self, metric: Metric) -> Vec<Score> {
        self.folds.iter().map(|fold| metric.finish(tally(fold, metric))).collect()
    }

    /// Each series' id and score, in a panel's order.
    pub fn by_series(&self, metric: Metric) -> Vec<(&str, Score)> {
        let mut tallies: HashMap<&str, Tally> = HashMap::new();
        for (id, rows) in self.folds.iter().flat_map(Fold::series) {
            *tallies.entry(id).or_default() += metric.tally(rows);
        }
        let mut scores: Vec<_> =
            tallies.into_iter().map(|(id, tally)| (id, metric.finish(tally))).collect();
        scores.order_by(|left, right| Panel::compare_ids(left.0, right.0));
        scores
    }

    /// Each step, counted from 1 after the origin, and the score of that step's rows alone.
    pub fn by_step(&self, metric: Metric) -> Vec<(usize, Score)> {
        let mut tallies: BTreeMap<usize, Tally> = BTreeMap::new();
        for row in self.rows() {
            *tallies.entry(row.step).or_default() += metric.tally(iter::once(row));
        }
        tallies.into_iter().map(|(step, tally)| (step, metric.finish(tally))).collect()
    }
}

fn tally(fold: &Fold, metric: Metric) -> Tally {
    fold.series().map(|(_, rows)| metric.tally(rows)).sum()
}

impl fmt::Display for Evaluation {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let row = |metric: Metric| {
            let Score { value, undefined } = self.score(metric);
            vec![metric.to_string(), crate::table::figure(value), undefined.to_string()]
        };
        let header = ["metric", "value", "undefined"].map(String::from).into();
        let rows = Metric::all(self.levels()).into_iter().map(row).collect();
        ScoreTable { header, rows, notes: Vec::new() }.fmt(formatter)
    }
}
