//! Which features a model relies on.

use std::collections::BTreeMap;

use lagwise_core::internal::Sort;
use lagwise_core::{Error, Panel, Point, Result, Task};
use lagwise_prepare::Stages;
use lagwise_regress::hash::mix;
use lagwise_window::internal::Survey;
use ndarray::ArrayView2;

use crate::train::Head;
use crate::training_set::Block;
use crate::{Tabular, TrainingSet};

/// Permutation importance: how much a model's error grows, on a later block of time than it was
/// fitted to, when a feature's values are shuffled between rows.
#[derive(Debug, Clone)]
#[must_use]
pub struct Importance {
    share: f64,
    repeats: u64,
    groups: Vec<(String, Vec<String>)>,
}

impl Default for Importance {
    fn default() -> Self {
        Self { share: 0.2, repeats: 3, groups: Vec::new() }
    }
}

impl Importance {
    /// Scores on this last share of time. The default is 0.2.
    pub fn held_out(self, share: f64) -> Self {
        Self { share, ..self }
    }

    /// Averages this many shuffles. The default is 3.
    pub fn repeats(self, repeats: u64) -> Self {
        Self { repeats, ..self }
    }

    /// Shuffles together, under `name`, the columns whose names start with one of `prefixes`.
    /// Columns that stand in for each other look unimportant one at a time.
    pub fn group(mut self, name: &str, prefixes: &[&str]) -> Self {
        self.groups
            .push((name.to_owned(), prefixes.iter().map(|&prefix| prefix.to_owned()).collect()));
        self
    }

    /// Each feature or group with the share by which it raises the error, largest first. The error
    /// is that of the scaled target: squared for a mean, and absolute for a median.
    pub fn run<P>(
        &self,
        forecaster: &Tabular<P>,
        panel: &Panel,
        task: &Task,
    ) -> Result<Vec<(String, f64)>> {
        Error::require(
            self.share > 0.0 && self.share < 1.0,
            "held-out",
            self.share,
            "between 0 and 1",
        )?;
        Error::require(self.repeats > 0, "repeats", 0, "at least 1")?;
        let panel = panel.settled();
        let steps = (self.share * Survey::of(&panel).typical_length() as f64).ceil() as usize;
        let no_model = |_: &Panel| Err(Error::too_short("no model is fitted"));
        let (stages, _) = forecaster.recipe.chain().learn(&panel.cut(steps), task, &no_model)?;
        let later = stages.prepare(&panel, task)?.history;
        let model = forecaster.learn_tables(Stages::default(), &later.cut(steps), task)?;

        let (plan, starts) = (&model.plan, later.lengths_before(steps));
        let labels = self.labels(plan.layout.names())?;
        let binding = plan.layout.bind(&later)?;
        let (mut base, mut shuffled) = (0.0, BTreeMap::<&str, f64>::new());
        for (name, series) in model.scope.partition(&later)? {
            for (job, head) in
                plan.jobs().into_iter().zip(model.heads.get(&name).into_iter().flatten())
            {
                let rows =
                    TrainingSet::build(plan, job, &binding, &series, Block::HeldOut(&starts))?;
                let (inputs, columns) = (rows.inputs()?, job.columns(&plan.layout));
                base += loss(head, inputs, &rows, task.point)?;
                let mut changed = inputs.to_owned();
                for label in labels.iter().collect::<std::collections::BTreeSet<_>>() {
                    let chosen = || {
                        (0..columns.len()).filter(|&at| {
                            columns[at].is_some_and(|column| labels[column] == *label)
                        })
                    };
                    for repeat in 0..self.repeats {
                        let mut order: Vec<usize> = (0..rows.len()).collect();
                        order.sort_by_cached_key(|&row| {
                            mix(mix(task.seed ^ mix(repeat)).wrapping_add(row as u64))
                        });
                        chosen().for_each(|at| {
                            changed
                                .column_mut(at)
                                .assign(&inputs.column(at).select(ndarray::Axis(0), &order))
                        });
                        *shuffled.entry(label).or_default() +=
                            loss(head, changed.view(), &rows, task.point)? / self.repeats as f64;
                    }
                    chosen().for_each(|at| changed.column_mut(at).assign(&inputs.column(at)));
                }
            }
        }
        if base <= 0.0 {
            return Err(Error::Data(
                "the held-out block has no forecast error to compare with".into(),
            ));
        }
        Ok(largest_first(
            shuffled.into_iter().map(|(label, loss)| (label.to_owned(), loss / base - 1.0)),
        ))
    }

    /// The name under which each column is shuffled.
    fn labels<'a>(&self, columns: impl Iterator<Item = &'a str>) -> Result<Vec<String>> {
        let label = |column: &'a str| {
            let group = self
                .groups
                .iter()
                .find(|(_, prefixes)| prefixes.iter().any(|prefix| column.starts_with(prefix)));
            group.map_or(column, |(name, _)| name).to_owned()
        };
        let labels: Vec<String> = columns.map(label).collect();
        for (name, _) in &self.groups {
            Error::require(labels.contains(name), "group", name, "matched by at least one column")?;
        }
        Ok(labels)
    }
}

fn loss(head: &Head, inputs: ArrayView2<'_, f32>, rows: &TrainingSet, point: Point) -> Result<f64> {
    let actual = rows.outputs()?;
    let errors = head.predict(inputs, actual.ncols())? - actual;
    let size = |error: f64| if point == Point::Median { error.abs() } else { error * error };
    let weighted = errors.indexed_iter().map(|((row, _), &error)| rows.weights[row] * size(error));
    Ok(weighted.filter(|loss| loss.is_finite()).sum())
}

/// Adds up the amounts of each name, as shares of their total, largest first.
pub fn pooled_shares(amounts: impl IntoIterator<Item = (String, f64)>) -> Vec<(String, f64)> {
    let mut totals = BTreeMap::<String, f64>::new();
    amounts
        .into_iter()
        .filter(|(_, amount)| *amount > 0.0)
        .for_each(|(name, amount)| *totals.entry(name).or_default() += amount);
    let total: f64 = totals.values().sum();
    largest_first(totals.into_iter().map(|(name, amount)| (name, amount / total)))
}

fn largest_first(amounts: impl Iterator<Item = (String, f64)>) -> Vec<(String, f64)> {
    let mut amounts: Vec<_> = amounts.collect();
    amounts.order_by(|left, right| right.1.total_cmp(&left.1));
    amounts
}
