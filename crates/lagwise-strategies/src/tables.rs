//! The fitted learners of a table-based model, and how they forecast.

use std::collections::BTreeMap;

use lagwise_classical::SeasonalNaive;
use lagwise_core::internal::parallel;
use lagwise_core::{
    Error, Forecast, Forecaster, Model, Note, NoteKind, Panel, Result, Series, Task,
};
use lagwise_regress::Predictor;
use lagwise_window::internal::{Binding, RowId, Scaling, Walker};
use ndarray::ArrayView2;
use serde::{Deserialize, Serialize};

use crate::job::Job;
use crate::learner::AnyRegressor;
use crate::recipe::Recipe;
use crate::train::{Head, Trainer};
use crate::training_set::Block;
use crate::{Plan, Scope, Strategy, TrainingSet};

/// Series are forecast together until their rows number about this many.
const ROWS_A_BATCH: usize = 4096;
/// The most series in a batch, each of which holds the state of all its windows.
const SERIES_A_BATCH: usize = 128;

/// The fitted learners, which work on a history that the plan's stages have prepared.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Tables {
    pub(crate) plan: Plan,
    pub(crate) scope: Scope,
    /// For each group of series that shares a model, the learners of each table.
    pub(crate) heads: BTreeMap<String, Vec<Head>>,
}

impl Tables {
    pub(crate) fn learn(
        learner: &AnyRegressor,
        recipe: &Recipe,
        plan: Plan,
        history: &Panel,
        typical_length: usize,
        task: &Task,
    ) -> Result<Self> {
        let (binding, jobs, scope) = (plan.layout.bind(history)?, plan.jobs(), &recipe.scope);
        let held_out =
            |share: f64| history.lengths_before((share * typical_length as f64).round() as usize);
        let starts = recipe.early_stopping.map(held_out);
        let parts = scope.partition(history)?;

        let trainer = Trainer { learner, plan: &plan, task };
        let tables = parts.len() * jobs.len();
        let heads = task.in_batches("tables", tables, |table| {
            let (job, series) = (jobs[table % jobs.len()], &parts[table / jobs.len()].1);
            let rows = |block| TrainingSet::build(&plan, job, &binding, series, block);
            match &starts {
                Some(starts) => trainer.fit(
                    job,
                    &rows(Block::Training(starts))?,
                    Some(&rows(Block::HeldOut(starts))?),
                ),
                None => trainer.fit(job, &rows(Block::All)?, None),
            }
        })?;
        let heads = parts
            .into_iter()
            .zip(heads.chunks(jobs.len()))
            .map(|((name, _), heads)| (name, heads.to_vec()))
            .collect();
        Ok(Self { plan, scope: scope.clone(), heads })
    }

    /// Each output of a multi-output model reads the known covariates of every step, so a shorter
    /// forecast needs them all too.
    fn check_all_steps_known(&self, history: &Panel) -> Result<()> {
        for column in self.plan.layout.known_covariates() {
            let covariate = history.covariate(&column)?;
            let is_short = |series: &Series<'_>| {
                series.covariate(covariate).len() < series.len() + self.plan.horizon
            };
            if let Some(series) = history.iter().find(is_short) {
                let time = history.clock().label(series.tick(series.covariate(covariate).len()));
                return Err(Error::MissingFuture { id: series.id().to_owned(), time, column });
            }
        }
        Ok(())
    }

    /// Forecasts a batch of series, each with the heads that serve it.
    fn forecast_batch<'a>(
        &self,
        binding: &Binding<'a>,
        batch: &[(Series<'a>, &[Head])],
        steps: usize,
    ) -> Result<Vec<f64>> {
        let mut walkers: Vec<Walker<'a>> =
            batch.iter().map(|&(series, _)| binding.walker(series)).collect();
        let mut points = vec![f64::NAN; batch.len() * steps];
        if self.plan.strategy == Strategy::Recursive {
            let mut next = vec![f64::NAN; batch.len()];
            for step in 0..steps {
                self.run(0, Job::Step(1), batch, &mut walkers, &mut next)?;
                points
                    .iter_mut()
                    .skip(step)
                    .step_by(steps)
                    .zip(&next)
                    .for_each(|(point, value)| *point = *value);
                binding.advance(&mut walkers, &next);
            }
        } else {
            for (index, job) in self.plan.jobs().into_iter().enumerate().take(steps) {
                self.run(index, job, batch, &mut walkers, &mut points)?;
            }
        }
        Ok(points)
    }

    /// Predicts one table's rows at each walker's end into its series' equal share of `points`.
    fn run(
        &self,
        index: usize,
        job: Job,
        batch: &[(Series<'_>, &[Head])],
        walkers: &mut [Walker<'_>],
        points: &mut [f64],
    ) -> Result<()> {
        let (layout, steps) = (&self.plan.layout, points.len() / batch.len());
        let mut rows: Vec<RowId> = job
            .steps()
            .take_while(|&step| step <= steps)
            .map(|step| RowId { seen: 0, step })
            .collect();
        let (width, outputs) = (job.width(layout), job.outputs());
        let (cells_each, values_each) = (rows.len() * width, rows.len() * outputs);
        let (mut cells, mut scalings) = (
            vec![0.0; batch.len() * cells_each],
            vec![Scaling::IDENTITY; batch.len() * values_each],
        );
        let slots = cells.chunks_mut(cells_each).zip(scalings.chunks_mut(values_each));
        for ((walker, (cells, scalings)), earlier) in
            walkers.iter_mut().zip(slots).zip(points.chunks(steps))
        {
            let seen = walker.seen();
            rows.iter_mut().for_each(|row| row.seen = seen);
            job.fill(layout, walker, &rows, |position| earlier[position - seen], cells, scalings);
        }

        let mut first = 0;
        for sharing in batch.chunk_by(|left, right| std::ptr::eq(left.1, right.1)) {
            let start = first;
            first += sharing.len();
            let Some(head) = sharing[0].1.get(index) else { continue };
            let inputs = ArrayView2::from_shape(
                (sharing.len() * rows.len(), width),
                &cells[start * cells_each..first * cells_each],
            );
            let predicted = head.predict(inputs.map_err(Error::other)?, outputs)?;
            for (at, (&scaled, scaling)) in
                predicted.iter().zip(&scalings[start * values_each..]).enumerate()
            {
                let step = job.steps().start() - 1 + at % values_each;
                if step < steps {
                    points[(start + at / values_each) * steps + step] = scaling.invert(scaled);
                }
            }
        }
        Ok(())
    }

    pub(crate) fn forecast(&self, history: &Panel, task: &Task) -> Result<Forecast> {
        let (plan, steps) = (&self.plan, task.horizon);
        task.with_horizon(plan.horizon).check(0)?;
        if steps > plan.horizon && plan.strategy != Strategy::Recursive {
            return Err(Error::Horizon { asked: steps, fitted: plan.horizon });
        }
        if plan.strategy == Strategy::MultiOutput && steps < plan.horizon {
            self.check_all_steps_known(history)?;
        }
        let binding = plan.layout.bind(history)?;
        let members = self.scope.partition(history)?.into_iter().flat_map(|(name, series)| {
            let heads = self.heads.get(&name).map_or(&[][..], Vec::as_slice);
            series.into_iter().map(move |series| (series, heads))
        });
        let members: Vec<(Series<'_>, &[Head])> = members.collect();
        let batch = match plan.strategy {
            // A group's forecasts feed every member's next step.
            Strategy::Recursive if !plan.layout.is_separable() => members.len(),
            Strategy::Pooled => (ROWS_A_BATCH / steps).min(SERIES_A_BATCH),
            _ => SERIES_A_BATCH.min(members.len().div_ceil(rayon::current_num_threads())),
        };
        let batches = parallel::map(members.chunks(batch.max(1)), |batch| {
            self.forecast_batch(&binding, batch, steps)
        });
        let batches = batches.into_iter().collect::<Result<Vec<_>>>()?;
        let mut points = vec![f64::NAN; history.len() * steps];
        for ((series, _), forecast) in
            members.iter().zip(batches.iter().flat_map(|points| points.chunks(steps)))
        {
            points[series.index() * steps..][..steps].copy_from_slice(forecast);
        }
        with_fallback(history, task, points)
    }

    pub(crate) fn importance(&self) -> Vec<(String, f64)> {
        let layout = &self.plan.layout;
        let names: Vec<&str> = layout.names().collect();
        let mut shares = Vec::new();
        for (job, head) in
            self.heads.values().flat_map(|heads| self.plan.jobs().into_iter().zip(heads))
        {
            for importance in head.predictors.iter().flatten().filter_map(Predictor::importance) {
                let total: f64 = importance.iter().sum();
                let name = |column: Option<usize>| {
                    column.map_or("earlier steps", |column| names[column]).to_owned()
                };
                shares.extend(
                    job.columns(layout)
                        .into_iter()
                        .zip(importance)
                        .map(|(column, value)| (name(column), value / total)),
                );
            }
        }
        crate::importance::pooled_shares(shares)
    }
}

/// Fills the steps that a model left as NaN with seasonal naive forecasts, and says so.
fn with_fallback(history: &Panel, task: &Task, mut points: Vec<f64>) -> Result<Forecast> {
    let steps =
        |series: Series<'_>| series.index() * task.horizon..(series.index() + 1) * task.horizon;
    let unfinished =
        history.filter(|series| points[steps(series)].iter().any(|value| !value.is_finite()));
    let mut notes = Vec::new();
    if !unfinished.is_empty() {
        let simple =
            SeasonalNaive::default().learn(&unfinished, task)?.forecast(&unfinished, task)?;
        for (series, simple) in
            simple.iter().filter_map(|simple| Some((history.get(simple.id)?, simple)))
        {
            let pairs = points[steps(series)].iter_mut().zip(simple.point);
            pairs
                .filter(|(point, _)| !point.is_finite())
                .for_each(|(point, simple)| *point = *simple);
            let message = "too short or too flat for the model at some steps, so its last values are repeated";
            notes.push(Note::new(NoteKind::Fallback, series.id(), message));
        }
    }
    Ok(Forecast::from_points(history, task.horizon, points)?.with_notes(notes))
}
