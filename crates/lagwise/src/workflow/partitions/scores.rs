//! The scores of a backtest in partitions.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::Result;
use crate::eval::{Evaluation, Metric, Score, ScoreTable, Tally};
use crate::io::Frame;
use crate::workflow::scores::score_table;

/// Every metric of each model, on some partitions. It displays as a table of the main ones.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Scores {
    names: Vec<String>,
    levels: Vec<f64>,
    description: String,
    /// For each model, a tally of each of [`Metric::all`].
    tallies: Vec<Vec<Tally>>,
}

impl Scores {
    /// `evaluations` has one for each name, or else none.
    pub(super) fn new(
        names: Vec<String>,
        levels: &[f64],
        description: String,
        evaluations: &[Evaluation],
    ) -> Self {
        let of_model = |model: usize| {
            let tally =
                |metric| evaluations.get(model).map(|own| own.tally(metric)).unwrap_or_default();
            Metric::all(levels).into_iter().map(tally).collect()
        };
        Self {
            tallies: (0..names.len()).map(of_model).collect(),
            names,
            levels: levels.to_vec(),
            description,
        }
    }

    /// Adds those of other partitions.
    pub fn add(&mut self, other: Self) {
        let pairs = self.tallies.iter_mut().flatten().zip(other.tallies.into_iter().flatten());
        pairs.for_each(|(tally, more)| *tally += more);
    }

    /// One row a model, with a column for each metric.
    pub fn frame(&self) -> Result<Frame> {
        score_table(self.names.iter().map(String::as_str), &self.levels, |model, metric| {
            self.score(model, metric)
        })
    }

    fn score(&self, model: usize, metric: Metric) -> Score {
        let mut tallies = Metric::all(&self.levels).into_iter().zip(&self.tallies[model]);
        metric.finish(
            tallies.find(|(own, _)| *own == metric).map(|(_, tally)| *tally).unwrap_or_default(),
        )
    }
}

impl fmt::Display for Scores {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut table = ScoreTable::of_models(&self.names, &self.levels, |model, metric| {
            self.score(model, metric)
        });
        table.notes.insert(0, self.description.clone());
        table.fmt(formatter)
    }
}
