//! What each stage does with panels and models.

use lagwise::eval::{Backtest, Evaluation, Metric, Tally};
use lagwise::io::{Column, Frame, Text};
use lagwise::strategies::{Plan, Rows, Tabular};
use lagwise::window::Survey;
use lagwise::workflow::{ModelName, ModelSpec};
use lagwise::{
    Alignment, AnyForecaster, AnyModel, Error, Forecast, Forecaster, Panel, Ragged, Result, Task,
};

use super::{Buckets, refusals};
use crate::arrow::Source;
use crate::run::Stop;

/// For each model, a tally of each metric.
type Tallies = Vec<Vec<Tally>>;

pub(super) struct Stages<'a> {
    job: &'a Buckets,
    pub(super) task: Task,
    backtest: Option<Backtest>,
    /// The models in the order of the results, each with its learner if it is a global one.
    models: Vec<(AnyForecaster, Option<Tabular>)>,
}

impl<'a> Stages<'a> {
    pub(super) fn new(job: &'a Buckets, stop: &Stop) -> Result<Self> {
        let Buckets { options, whole, is_backtest, .. } = job;
        let task = options.task(stop);
        let model = |spec: &ModelSpec| -> Result<_> {
            Ok((spec.forecaster()?, spec.name().has_table().then(|| spec.tabular()).transpose()?))
        };
        let mut models = options.specs()?.iter().map(model).collect::<Result<Vec<_>>>()?;
        let backtest = is_backtest.then(|| options.backtest(whole.longest, &task));
        if let Some(backtest) = &backtest {
            refusals::check_origins(options, whole, backtest.steps_back(&task, 0))?;
            let benchmarks = [ModelName::Naive, ModelName::SeasonalNaive];
            for benchmark in ModelSpec::default().forecasters(&benchmarks)? {
                if models.iter().all(|(model, _)| model.name() != benchmark.name()) {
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
        let panel = options.declare(whole.read(bucket.into_input()?)?);
        refusals::check_bucket(&panel, zero_gaps.then_some(whole.last_end))?;
        if self.backtest.is_none() || options.origins == Some(Alignment::FromEnd) {
            return Ok(panel);
        }
        // Shared origins count back from a panel's end. One value at the frame's last time makes
        // that the bucket's end too, and is in no fold's history. No real id is empty.
        let (ids, values) = (vec![String::new()], Ragged::from_iter([[0.0]]));
        let end =
            Panel::from_parts(panel.clock().clone(), ids, vec![whole.last_end], values, vec![])?;
        Ok(panel.merge(&end)?.with_alignment(Alignment::Shared))
    }

    pub(super) fn survey(&self, bucket: &Panel) -> Vec<Survey> {
        let surveys = |history| self.globals().map(move |model| model.survey(&history));
        self.histories(bucket).flat_map(surveys).collect()
    }

    pub(super) fn plan(&self, surveys: &[Survey]) -> Result<Vec<Plan>> {
        let pairs = surveys.iter().zip(self.globals().cycle());
        pairs.map(|(survey, model)| model.plan(survey, &self.fit_task())).collect()
    }

    pub(super) fn rows(&self, bucket: &Panel, plans: &[Plan]) -> Result<Vec<Rows>> {
        let origins = self.histories(bucket).zip(plans.chunks(self.globals().count().max(1)));
        origins
            .flat_map(|(history, plans)| plans.iter().map(move |plan| plan.rows(&history)))
            .collect()
    }

    pub(super) fn learn(&self, plans: Vec<Plan>, buckets: Vec<Vec<Rows>>) -> Result<Vec<AnyModel>> {
        let mut buckets: Vec<_> = buckets.into_iter().map(Vec::into_iter).collect();
        let learn = |(plan, model): (Plan, &Tabular)| {
            let rows =
                Rows::merge(&buckets.iter_mut().filter_map(Iterator::next).collect::<Vec<_>>())?;
            model.learn_from_rows(plan, &rows, &self.fit_task())
        };
        plans.into_iter().zip(self.globals().cycle()).map(learn).collect()
    }

    pub(super) fn forecast(&self, bucket: &Panel, learned: Vec<AnyModel>) -> Result<Forecast> {
        self.forecasters(&mut learned.into_iter())?[0].fit(bucket, &self.task)?.predict()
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
        let column = |(place, metric): (usize, Metric)| {
            let total = |model: usize| buckets.iter().map(|bucket| bucket[model][place]).sum();
            let score = |model| metric.finish(total(model)).value.unwrap_or(f64::NAN);
            (metric.key(), Column::Numbers((0..names.len()).map(score).collect()))
        };
        let scores = Metric::all(&self.task.levels).into_iter().enumerate().map(column);
        let models = ("model".to_owned(), names.iter().collect::<Text>().into());
        Ok(Frame::new([models].into_iter().chain(scores))?)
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
