//! What each pass does with panels and models.

use lagwise::eval::{Backtest, Evaluation, Metric, Tally};
use lagwise::io::{ClosedTimes, Frame};
use lagwise::prepare::Stages;
use lagwise::strategies::Tabular;
use lagwise::strategies::internal::{Plan, TrainingSet};
use lagwise::window::internal::Survey;
use lagwise::workflow::ModelSpec;
use lagwise::workflow::internal::score_table;
use lagwise::{
    Alignment, AnyForecaster, AnyModel, Error, Forecast, Forecaster, Panel, Ragged, Result, Task,
};

use super::{Buckets, refusals};
use crate::arrow::Source;
use crate::run::Stop;

/// For each model, a tally of each metric.
type Tallies = Vec<Vec<Tally>>;

pub(super) struct Passes<'a> {
    job: &'a Buckets,
    pub(super) task: Task,
    backtest: Option<Backtest>,
    /// The models in the order of the results, each with its learner if it is a global one.
    models: Vec<(AnyForecaster, Option<Tabular>)>,
}

impl<'a> Passes<'a> {
    pub(super) fn new(job: &'a Buckets, stop: &Stop) -> Result<Self> {
        let Buckets { options, whole, is_backtest, .. } = job;
        let task = options.task(stop);
        let model = |spec: &ModelSpec| -> Result<_> {
            Ok((spec.forecaster()?, spec.name().has_table().then(|| spec.tabular()).transpose()?))
        };
        let mut models = options.job.specs()?.iter().map(model).collect::<Result<Vec<_>>>()?;
        let backtest = is_backtest.then(|| options.job.folds(whole.longest, &task));
        if let Some(backtest) = &backtest {
            refusals::check_origins(options, whole, backtest.steps_back(&task, 0))?;
            for benchmark in Backtest::benchmarks() {
                if models.iter().all(|(model, _)| model.benchmark() != benchmark.benchmark()) {
                    models.push((benchmark, None));
                }
            }
        }
        Ok(Self { job, task, backtest, models })
    }

    pub(super) fn is_global(&self) -> bool {
        self.globals().next().is_some()
    }

    pub(super) fn read(&self, bucket: Source) -> Result<Panel> {
        let Buckets { options, whole, zero_gaps, .. } = self.job;
        let panel = options.job.declare(whole.read(bucket.into_input()?)?);
        refusals::check_bucket(&panel, zero_gaps.then_some(whole.last_end))?;
        if self.backtest.is_none() || options.job.origins == Some(Alignment::FromEnd) {
            return Ok(panel);
        }
        // Shared origins count back from a panel's end. One value at the frame's last time makes
        // that the bucket's end too, and is in no fold's history. No real id is empty.
        let (ids, values) = (vec![String::new()], Ragged::from_iter([[0.0]]));
        let end =
            Panel::from_parts(panel.clock().clone(), ids, vec![whole.last_end], values, vec![])?;
        Ok(panel.merge(&end)?.with_alignment(Alignment::Shared))
    }

    /// For each origin, the series that stages learn from.
    pub(super) fn samples(&self, bucket: &Panel) -> Vec<Panel> {
        self.histories(bucket).map(|history| Stages::sample(&history)).collect()
    }

    pub(super) fn stages(&self, samples: &[Panel]) -> Result<Vec<Stages>> {
        let stages =
            |sample| self.globals().map(move |model| model.learn_stages(sample, &self.fit_task()));
        samples.iter().flat_map(stages).collect()
    }

    pub(super) fn survey(&self, bucket: &Panel, stages: &[Stages]) -> Result<Vec<Survey>> {
        let origins = self.histories(bucket).zip(stages.chunks(self.globals().count().max(1)));
        let survey = |stages: &Stages, history: &Panel| {
            Ok(Survey::of(&stages.prepare(history, &self.fit_task())?.history))
        };
        origins
            .flat_map(|(history, chains)| chains.iter().map(move |stages| survey(stages, &history)))
            .collect()
    }

    pub(super) fn plan(&self, stages: Vec<Stages>, surveys: &[Survey]) -> Result<Vec<Plan>> {
        let each = stages.into_iter().zip(surveys).zip(self.globals().cycle());
        each.map(|((stages, survey), model)| model.plan(stages, survey, &self.fit_task())).collect()
    }

    pub(super) fn rows(&self, bucket: &Panel, plans: &[Plan]) -> Result<Vec<TrainingSet>> {
        let origins = self.histories(bucket).zip(plans.chunks(self.globals().count().max(1)));
        origins
            .flat_map(|(history, plans)| {
                plans.iter().map(move |plan| plan.rows(&history, &self.fit_task()))
            })
            .collect()
    }

    pub(super) fn learn(
        &self,
        plans: Vec<Plan>,
        buckets: Vec<Vec<TrainingSet>>,
    ) -> Result<Vec<AnyModel>> {
        let mut buckets: Vec<_> = buckets.into_iter().map(Vec::into_iter).collect();
        let learn = |(plan, model): (Plan, &Tabular)| {
            let rows = TrainingSet::merge(
                &buckets.iter_mut().filter_map(Iterator::next).collect::<Vec<_>>(),
            )?;
            model.learn_from_rows(plan, &rows, &self.fit_task())
        };
        plans.into_iter().zip(self.globals().cycle()).map(learn).collect()
    }

    pub(super) fn forecast(&self, bucket: &Panel, learned: Vec<AnyModel>) -> Result<Forecast> {
        let fitted = self.forecasters(&mut learned.into_iter())?[0].fit(bucket, &self.task)?;
        Ok(ClosedTimes::find(bucket, &self.job.whole.reader).remove_from(fitted.predict()?))
    }

    pub(super) fn backtest(
        &self,
        bucket: &Panel,
        learned: Vec<AnyModel>,
    ) -> Result<(Vec<Evaluation>, Tallies)> {
        let (mut learned, metrics) = (learned.into_iter(), Metric::all(&self.task.levels));
        let mut tallies = vec![vec![Tally::default(); metrics.len()]; self.models.len()];
        let mut evaluations = Vec::new();
        for (backtest, fold) in self.folds() {
            for (model, tallies) in self.forecasters(&mut learned)?.iter().zip(&mut tallies) {
                if let Some(evaluation) = backtest.evaluate_fold(model, bucket, &self.task, fold)? {
                    let pairs = tallies.iter_mut().zip(&metrics);
                    pairs.for_each(|(tally, &metric)| *tally += evaluation.tally(metric));
                    evaluations.push(evaluation);
                }
            }
        }
        Ok((evaluations, tallies))
    }

    pub(super) fn scores(&self, buckets: &[Tallies]) -> Result<Frame> {
        let names: Vec<String> = self.models.iter().map(|(model, _)| model.name()).collect();
        score_table(names.iter().map(String::as_str), &self.task.levels, |model, place, metric| {
            metric.finish(buckets.iter().map(|bucket| bucket[model][place]).sum())
        })
    }

    fn globals(&self) -> impl Iterator<Item = &Tabular> + Clone {
        self.models.iter().filter_map(|(_, tabular)| tabular.as_ref())
    }

    fn folds(&self) -> impl Iterator<Item = (&Backtest, usize)> {
        self.backtest.iter().flat_map(|plan| (0..plan.folds()).map(move |fold| (plan, fold)))
    }

    /// The bucket as it stood at each origin.
    fn histories(&self, bucket: &Panel) -> impl Iterator<Item = Panel> {
        let past = self.folds().map(|(backtest, fold)| backtest.history(bucket, &self.task, fold));
        past.chain(self.backtest.is_none().then(|| bucket.clone()))
    }

    /// The task that reaches over a backtest's gap.
    fn fit_task(&self) -> Task {
        let reach = self.backtest.as_ref().map(|backtest| backtest.reach(&self.task));
        self.task.with_horizon(reach.unwrap_or(self.task.horizon))
    }

    /// The models for one origin, with the next of `learned` in place of each global one.
    fn forecasters(
        &self,
        learned: &mut impl Iterator<Item = AnyModel>,
    ) -> Result<Vec<AnyForecaster>> {
        let forecaster = |(model, tabular): &(AnyForecaster, Option<Tabular>)| {
            if tabular.is_none() {
                return Ok(model.clone());
            }
            let name = model.name();
            let model =
                learned.next().ok_or_else(|| Error::other(format!("{name} is not fitted")))?;
            Ok(Learned { name, model }.boxed())
        };
        self.models.iter().map(forecaster).collect()
    }
}

/// A model that was learned from all buckets, as the forecaster of one.
struct Learned {
    name: String,
    model: AnyModel,
}

impl Forecaster for Learned {
    type Model = AnyModel;

    fn name(&self) -> String {
        self.name.clone()
    }

    fn learn(&self, _: &Panel, _: &Task) -> Result<AnyModel> {
        Ok(self.model.clone())
    }
}
