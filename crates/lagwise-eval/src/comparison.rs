//! The result of a backtest: models beside the benchmarks.

use std::collections::BTreeMap;
use std::fmt;

use lagwise_core::internal::parallel;
use lagwise_core::{Alignment, Panel, Point, Task};

use crate::table::figure;
use crate::{Backtest, DieboldMariano, Evaluation, Metric, Row, Score, ScoreTable};

/// The fewest unrelated series that are tested as independent samples.
const ENOUGH_SERIES: usize = 10;

/// Models and benchmarks, backtested on the same folds. It displays as its [`table`](Self::table),
/// and the first model's [coverage](Evaluation::coverage).
#[derive(Debug, Clone)]
pub struct Comparison {
    models: Vec<Evaluation>,
    benchmarks: [usize; 2],
    point: Point,
    alignment: Alignment,
    /// For each fold, the steps from the first origin to its own.
    offsets: Vec<usize>,
    reach: usize,
    description: String,
}

impl Comparison {
    pub(crate) fn new(
        mut models: Vec<Evaluation>,
        benchmarks: [usize; 2],
        backtest: &Backtest,
        panel: &Panel,
        task: &Task,
    ) -> Self {
        // Benchmarks come first, so that they keep their names.
        let mut counts = BTreeMap::new();
        for index in benchmarks
            .into_iter()
            .chain((0..models.len()).filter(|index| !benchmarks.contains(index)))
        {
            let count = counts
                .entry(models[index].name.clone())
                .and_modify(|count| *count += 1)
                .or_insert(1);
            if *count > 1 {
                models[index].name += &format!(" ({count})");
            }
        }
        let offset = |fold| backtest.steps_back(task, 0) - backtest.steps_back(task, fold);
        Self {
            offsets: (0..models[0].folds().len()).map(offset).collect(),
            models,
            benchmarks,
            point: task.point,
            alignment: panel.alignment(),
            reach: backtest.reach(task),
            description: backtest.describe(panel.alignment(), task),
        }
    }

    /// The models in the order given, then the benchmarks that were not among them.
    pub fn models(&self) -> &[Evaluation] {
        &self.models
    }

    /// The model or benchmark with this [name](lagwise_core::Forecaster::named).
    pub fn get(&self, name: &str) -> Option<&Evaluation> {
        self.models.iter().find(|model| model.name == name)
    }

    /// The first model's score.
    pub fn score(&self, metric: Metric) -> Score {
        self.models[0].score(metric)
    }

    /// Naive and seasonal naive.
    pub fn benchmarks(&self) -> [&Evaluation; 2] {
        self.benchmarks.map(|place| &self.models[place])
    }

    /// The metric that suits the task: RMSSE for means, and MASE for medians.
    pub fn metric(&self) -> Metric {
        Metric::for_point(self.point)
    }

    /// How the origins cut the panel.
    pub fn alignment(&self) -> Alignment {
        self.alignment
    }

    /// The folds and origins, in words.
    pub fn description(&self) -> &str {
        &self.description
    }

    /// Tests two of [`models`](Self::models) for equal scaled error: squared for means, absolute for medians.
    ///
    /// Series on shared times move together, so their differences are averaged at each time, and
    /// the test needs more than one fold. Ten or more series on unrelated times are each one sample.
    pub fn test(&self, model: &Evaluation, against: &Evaluation) -> Option<DieboldMariano> {
        let loss = |row: &Row<'_>| match self.point {
            Point::Mean => row.residual().powi(2) / row.scale.squared,
            Point::Median => row.residual().abs() / row.scale.absolute,
        };
        let series = model.folds().last()?.forecast().ids().len();
        let is_by_series = self.alignment == Alignment::FromEnd && series >= ENOUGH_SERIES;
        let mut samples: BTreeMap<(usize, Option<&str>), (f64, f64)> = BTreeMap::new();
        for ((ours, theirs), offset) in model.folds().iter().zip(against.folds()).zip(&self.offsets)
        {
            for (ours, theirs) in ours.rows().zip(theirs.rows()) {
                let difference = loss(&ours) - loss(&theirs);
                if difference.is_finite() {
                    let key =
                        if is_by_series { (0, Some(ours.id)) } else { (offset + ours.step, None) };
                    let (sum, count) = samples.entry(key).or_default();
                    (*sum, *count) = (*sum + difference, *count + 1.0);
                }
            }
        }
        let means: Vec<f64> = samples.values().map(|(sum, count)| sum / count).collect();
        DieboldMariano::new(&means, if is_by_series { 1 } else { self.reach })
    }

    /// One row a model: the main metrics, and the p-value of its difference from each benchmark.
    pub fn table(&self) -> ScoreTable {
        let names: Vec<String> = self.models.iter().map(|model| model.name.clone()).collect();
        let score = |model: usize, metric| self.models[model].score(metric);
        let mut table = ScoreTable::of_models(&names, self.models[0].levels(), score);
        let left_out = std::mem::replace(&mut table.notes, vec![self.description.clone()]);
        for benchmark in self.benchmarks() {
            let p_value = |model| match self.test(model, benchmark).map(|test| test.p_value) {
                Some(..0.001) => "<0.001".into(),
                p_value => figure(p_value),
            };
            let p_values: Vec<String> = parallel::map(&self.models, p_value);
            table.push_column(format!("p vs {}", benchmark.name), p_values.into_iter());
        }
        table.notes.push("p is from a Diebold-Mariano test: under 0.05, the difference is unlikely to be chance.".into());
        table.notes.extend(left_out);
        table
    }
}

impl fmt::Display for Comparison {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.table().fmt(formatter)?;
        let (name, tables) = (self.models[0].name(), self.models[0].coverage());
        if !tables.is_empty() {
            writeln!(formatter, "\nThe share of values within the bounds of {name}:")?;
        }
        tables.iter().try_for_each(|table| write!(formatter, "\n{table}"))
    }
}
