//! A fitted table-based model, and how it forecasts.

use std::collections::BTreeMap;

use lagwise_core::{Error, Explanation, Forecast, Model, Panel, Result, Series, Task};
use lagwise_regress::Predictor;
use lagwise_window::{Binding, Frame, Row, Survey, Walker};
use ndarray::ArrayView2;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::guard::with_fallback;
use crate::job::Job;
use crate::rows::Block;
use crate::train::{Head, Trainer};
use crate::{AnyPredictor, Plan, Rows, Scope, Strategy, Tabular};

/// Series are forecast together until their rows number about this many.
const ROWS_A_BATCH: usize = 4096;
/// The most series in a batch, each of which holds the state of all its windows.
const SERIES_A_BATCH: usize = 128;

/// The fitted learners of a [`Tabular`] forecaster, in the units of its transformed target.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct TabularModel {
    pub(crate) plan: Plan,
    pub(crate) scope: Scope,
    /// For each group of series that shares a model, the learners of each table.
    pub(crate) heads: BTreeMap<String, Vec<Head>>,
}

impl TabularModel {
    pub(crate) fn learn(forecaster: &Tabular, history: &Panel, task: &Task) -> Result<Self> {
        let survey = Survey::of(history);
        let plan = Plan::new(forecaster, &survey, task)?;
        let (binding, jobs, scope) =
            (plan.layout.bind(history)?, plan.jobs(), &forecaster.recipe.scope);
        let held_out = |share: f64| {
            history.lengths_before((share * survey.typical_length() as f64).round() as usize)
        };
        let starts = forecaster.recipe.early_stopping.map(held_out);
        let parts = scope.partition(history)?;

        let trainer = Trainer { learner: &forecaster.learner, plan: &plan, task };
        let tables = parts.len() * jobs.len();
        let heads = task.in_batches("tables", tables, |table| {
            let (job, series) = (jobs[table % jobs.len()], &parts[table / jobs.len()].1);
            let rows = |block| Rows::build(&plan, job, &binding, series, block);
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

    pub(crate) fn from_rows(
        forecaster: &Tabular,
        plan: Plan,
        rows: &Rows,
        task: &Task,
    ) -> Result<Self> {
        let head = Trainer { learner: &forecaster.learner, plan: &plan, task }.fit(
            plan.jobs()[0],
            rows,
            None,
        )?;
        Ok(Self { plan, scope: Scope::Global, heads: [(String::new(), vec![head])].into() })
    }

    /// The fitted learners, by group and then by step.
    ///
    /// ```
    /// # use lagwise_core::{Forecaster, Panel, Task};
    /// # use lagwise_regress::{Linear, LinearModel};
    /// # use lagwise_strategies::{Recursive, TabularModel};
    /// # use lagwise_window::{Scale, features::lookback};
    /// let model = Recursive::new(Linear::least_squares()).features([lookback(1)]).transform(Scale::None);
    /// let fitted = model.fit(&Panel::from_values([1.0, 2.0, 4.0, 8.0, 16.0])?, &Task::horizon(1))?;
    /// let table = fitted.model().downcast_ref::<TabularModel>().unwrap();
    /// let line = table.predictors().find_map(|learner| learner.downcast_ref::<LinearModel>()).unwrap();
    /// assert!((line.coefficients(0)[0] - 2.0).abs() < 1e-6);
    /// # Ok::<(), lagwise_core::Error>(())
    /// ```
    pub fn predictors(&self) -> impl Iterator<Item = &AnyPredictor> {
        self.heads.values().flatten().flat_map(|head| head.predictors.iter().flatten())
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
        let mut rows: Vec<Row> = job
            .steps()
            .take_while(|&step| step <= steps)
            .map(|step| Row { seen: 0, step })
            .collect();
        let (width, outputs) = (job.width(layout), job.outputs());
        let (cells_each, values_each) = (rows.len() * width, rows.len() * outputs);
        let (mut cells, mut frames) =
            (vec![0.0; batch.len() * cells_each], vec![Frame::IDENTITY; batch.len() * values_each]);
        let slots = cells.chunks_mut(cells_each).zip(frames.chunks_mut(values_each));
        for ((walker, (cells, frames)), earlier) in
            walkers.iter_mut().zip(slots).zip(points.chunks(steps))
        {
            let seen = walker.seen();
            rows.iter_mut().for_each(|row| row.seen = seen);
            job.fill(layout, walker, &rows, |position| earlier[position - seen], cells, frames);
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
            for (at, (&scaled, frame)) in
                predicted.iter().zip(&frames[start * values_each..]).enumerate()
            {
                let step = job.steps().start() - 1 + at % values_each;
                if step < steps {
                    points[(start + at / values_each) * steps + step] = frame.invert(scaled);
                }
            }
        }
        Ok(())
    }
}

impl Model for TabularModel {
    fn forecast(&self, history: &Panel, task: &Task) -> Result<Forecast> {
        let (plan, steps) = (&self.plan, task.horizon);
        task.check(history.len())?;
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
        let batches = members
            .par_chunks(batch.max(1))
            .map(|batch| self.forecast_batch(&binding, batch, steps));
        let batches = batches.collect::<Vec<_>>().into_iter().collect::<Result<Vec<_>>>()?;
        let mut points = vec![f64::NAN; history.len() * steps];
        for ((series, _), forecast) in
            members.iter().zip(batches.iter().flat_map(|points| points.chunks(steps)))
        {
            points[series.index() * steps..][..steps].copy_from_slice(forecast);
        }
        with_fallback(history, task, &plan.seasons, points)
    }

    fn known_covariates(&self) -> Vec<String> {
        self.plan.layout.known_covariates()
    }

    fn is_separable(&self) -> bool {
        self.plan.layout.is_separable()
    }

    fn explain(&self) -> Explanation {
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
        Explanation {
            importance: crate::importance::pooled_shares(shares),
            ..Explanation::default()
        }
    }
}
