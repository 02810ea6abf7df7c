//! A job on a table that comes in partitions of whole series: learn once, then forecast each partition.

mod findings;
mod scores;
mod spilled;

use serde::{Deserialize, Serialize};

pub use self::findings::Findings;
pub use self::scores::Scores;
pub use self::spilled::{Spilled, memory_size};
use super::dataset::read_like;
use super::{Dataset, Job, Pipeline, Request};
use crate::eval::{Backtest, Evaluation};
use crate::internal::{Draw, Whole};
use crate::io::{Input, Outline, Reader};
use crate::{
    Alignment, AnyForecaster, Clock, Error, Fitted, Forecast, Forecaster, Future, Learning, Model,
    Panel, Result, Role, Task,
};

/// What a job in partitions is for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Goal {
    /// A forecast of so many steps.
    Steps(usize),
    /// A forecast of each partition's [future rows](Partition::future).
    Rows,
    /// A backtest with this horizon.
    Backtest(usize),
}

/// All the rows of some series. No series may be in two partitions.
#[derive(Debug, Clone, Default)]
pub struct Partition {
    /// Their history, unless they have no row of it.
    pub history: Option<Input>,
    /// The rows to forecast, if the goal is [those](Goal::Rows) and they have any.
    pub future: Option<Input>,
}

/// A job on a table in partitions. It gives the same bits as the job on the whole table.
///
/// It first looks over all partitions twice: for how the table is to be read, and for the
/// [sample](Learning::Sample) that it learns from. Each partition is then forecast on its own. With
/// [`Save`](super::Save) and [`Load`](super::Load), it and its findings can go to other machines.
///
/// ```
/// use lagwise::io::{Input, Reader};
/// use lagwise::workflow::{Findings, Goal, Job, ModelName, Partition, Partitioned};
///
/// let tables = ["id,time,y\na,1,3\na,2,5\n", "id,time,y\nb,1,9\nb,2,8\n"].map(|rows| Input::bytes("part", rows));
/// let parts = || tables.iter().map(|rows| Partition { history: Some(rows.clone()), future: None });
/// let mut job = Job::default();
/// job.model = vec![ModelName::Drift];
///
/// let (mut run, _) = Partitioned::new(&job, Goal::Steps(1), &Reader::default(), tables[0].clone())?;
/// while !run.is_ready() {
///     let findings = parts().try_fold(Findings::default(), |all, part| all.merge(run.survey(part)?))?;
///     run.learn(findings, &job.task(1))?;
/// }
/// let forecasts: Vec<_> = parts().map(|part| run.forecast(part)).collect::<Result<_, _>>()?;
/// assert_eq!(forecasts[1].as_ref().unwrap().points(), [7.0]);
/// # Ok::<(), lagwise::Error>(())
/// ```
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Partitioned {
    job: Job,
    goal: Goal,
    outline: Outline,
    sample_size: usize,
    /// The highest hash in the sample, once the first pass has found it.
    highest: Option<u64>,
    /// For each model, each of its fits, with no history. A saved model is there from the start.
    fits: Vec<Vec<Fitted>>,
    settled: Option<Settled>,
}

/// What the second pass found.
#[derive(Debug, Clone, Serialize, Deserialize)]
struct Settled {
    whole: Whole,
    longest: usize,
    /// The sample, whose series are kept only if some other has no history and borrows from them.
    lenders: Panel,
}

impl Partitioned {
    /// Starts a job. `probe` holds the whole of some series, which settle the columns' names and the clock.
    /// What was understood of them comes back too.
    pub fn new(job: &Job, goal: Goal, reader: &Reader, probe: Input) -> Result<(Self, Dataset)> {
        let sample_size = Self::check(job, goal)?;
        let (outline, panel, summary) = Outline::probe(reader, probe)?;
        Ok((Self::start(job.clone(), goal, outline, sample_size), Dataset { panel, summary }))
    }

    /// Starts a forecast with a model that is already fitted. The table takes the place of its history.
    pub fn of_model(
        Pipeline { fitted, reader }: &Pipeline,
        goal: Goal,
        cumulative: bool,
    ) -> Result<Self> {
        if !fitted.model().is_separable() || matches!(goal, Goal::Backtest(_)) {
            return Err(needs_whole(fitted.name()));
        }
        let job = Job { cumulative, ..Job::default() };
        Self::check(&job, goal)?;
        let outline = Outline::like(&reader.clone().assume_observed(true), fitted.history())?;
        let run = Self::start(job, goal, outline, crate::limits::SAMPLE_SERIES);
        // Its totals are settled on its history, once the steps are known.
        let kept = if cumulative {
            Learning::SAMPLE.sample(fitted.history()).ids().to_vec()
        } else {
            Vec::new()
        };
        Ok(Self { fits: vec![vec![fitted.select(kept)?]], ..run })
    }

    fn start(job: Job, goal: Goal, outline: Outline, sample_size: usize) -> Self {
        Self { job, goal, outline, sample_size, highest: None, fits: Vec::new(), settled: None }
    }

    /// Refuses a job that needs the whole table, and gives the most series that it learns from.
    fn check(job: &Job, goal: Goal) -> Result<usize> {
        if let Goal::Steps(steps) | Goal::Backtest(steps) = goal {
            job.task(steps).check(0)?;
        }
        let size = |model: &AnyForecaster| {
            model.learning().sample_size().ok_or_else(|| needs_whole(&model.name()))
        };
        job.forecasters()?.iter().try_fold(0, |most, model| Ok(size(model)?.max(most)))
    }

    /// About how many bytes of memory a partition takes for each row, if it is like the probe.
    pub fn bytes_a_row(&self, probe: &Dataset) -> usize {
        /// A cell is held as it was read, in its sorted place, and in the panel.
        const CELL: usize = 32;
        /// The stages, the members and a backtest's cuts each copy the target.
        const STEP: usize = 56;
        /// Ids, notes and parameters.
        const SERIES: usize = 2048;
        /// A forecast row has a value from each member, its bounds, and its place in the result.
        const FORECAST: usize = 256;
        let Dataset { panel, summary } = probe;
        let (steps, levels) = (panel.target().values().len(), self.job.config.quantiles.len());
        let ahead = match self.goal {
            Goal::Steps(horizon) => horizon,
            Goal::Rows => steps / panel.len().max(1),
            Goal::Backtest(horizon) => {
                horizon
                    .saturating_mul(self.job.windows.map_or(3, usize::from))
                    .saturating_mul(self.job.model.len() + 2)
                    / 2
            }
        };
        let cells = summary.rows * (3 + panel.covariates().len()) + steps * (panel.width() - 1);
        let series = ahead.saturating_mul(FORECAST + CELL * levels).saturating_add(SERIES);
        (CELL * cells + STEP * steps)
            .saturating_add(series.saturating_mul(panel.len()))
            .div_ceil(summary.rows.max(1))
    }

    /// Whether it has learned all that it needs, and can forecast.
    pub fn is_ready(&self) -> bool {
        self.settled.is_some()
    }

    /// Looks over one partition.
    pub fn survey(&self, partition: Partition) -> Result<Findings> {
        let mut findings = Findings::new(self.sample_size);
        let part = partition.history.map(|rows| self.outline.read(rows)).transpose()?;
        let (part, outline) = part.unzip();
        findings.outline = outline;
        let Some(highest) = self.highest else {
            findings.draw = part.as_ref().map(Draw::of).unwrap_or_default();
            findings.draw.narrow(self.sample_size, 1);
            return Ok(findings);
        };
        let part = part.map_or_else(|| self.outline.join(&[]), Ok)?;
        let future = self.future(partition.future, &part)?;
        if let Some(future) = &future {
            let steps = |end| Ok::<_, Error>(future.extend_part(&part, end)?.1);
            findings.steps = [steps(self.outline.end())?, steps(None)?];
        }
        let known = part.covariates().iter().filter(|column| column.role() == Role::Known);
        findings.with_gaps = known
            .filter(|column| column.has_gaps(&part))
            .map(|column| column.name().into())
            .collect();
        findings.longest = part.longest();
        findings.has_new = has_new(&part, future.as_ref());
        findings.has_events = self.job.config.has_events_for(&part);
        findings
            .samples
            .extend(Some(Draw::up_to(&part, highest)).filter(|sample| !sample.is_empty()));
        Ok(findings)
    }

    /// Takes in the merged findings of all partitions. Of `watched`, only the monitor is used.
    ///
    /// If that makes it ready for a forecast, this gives the model, with the sample as its history.
    pub fn learn(&mut self, mut findings: Findings, watched: &Task) -> Result<Option<Pipeline>> {
        let outline =
            findings.outline.ok_or_else(|| Error::Data("the table has no rows".into()))?;
        self.outline.settle(outline)?;
        if self.highest.is_none() {
            self.highest =
                Some(findings.draw.narrow(self.sample_size, self.outline.join(&[])?.width()));
            return Ok(None);
        }
        let sample = self.job.declare(self.outline.join(&std::mem::take(&mut findings.samples))?);
        let alignment = self.fits.first().map_or(&sample, |fits| fits[0].history()).alignment();
        let steps = match self.goal {
            Goal::Steps(steps) | Goal::Backtest(steps) => steps,
            Goal::Rows => findings.steps[usize::from(alignment == Alignment::FromEnd)],
        };
        if steps == 0 {
            return Err(Error::Data("there are no future rows".into()));
        }
        let task = self.job.task(steps).monitored_like(watched);
        let whole = Whole { end: self.outline.end(), steps, with_gaps: findings.with_gaps };
        let is_backtest = matches!(self.goal, Goal::Backtest(_));
        let lenders = sample.settled().filter(|_| findings.has_new && !is_backtest);
        let settled = Settled { whole, longest: findings.longest, lenders };
        let mut model = None;
        if is_backtest {
            let (backtest, end) = self.folds(&settled);
            self.fits = self
                .models()?
                .iter()
                .map(|model| backtest.fits(model, &sample, end, &task))
                .collect::<Result<_>>()?;
        } else {
            self.job.config.check_events(findings.has_events)?;
            let saved = self.fits.pop().and_then(|mut fits| fits.pop());
            let fitted =
                saved.map_or_else(|| self.job.forecasters()?[0].fit(&sample, &task), Ok)?;
            let used = if self.job.cumulative {
                fitted.clone().for_totals(steps)?
            } else {
                fitted.clone()
            };
            self.fits = vec![vec![used.select([""; 0])?]];
            model = Some(Pipeline { fitted, reader: self.outline.reader().clone() });
        }
        self.settled = Some(settled);
        Ok(model)
    }

    /// Forecasts one partition, unless it has no row to forecast.
    pub fn forecast(&self, partition: Partition) -> Result<Option<Forecast>> {
        let Settled { whole, lenders, .. } = self.ready(false)?;
        if self.goal == Goal::Rows && partition.future.is_none() {
            return Ok(None);
        }
        let part = self.read(partition.history)?;
        let future = self.future(partition.future, &part)?;
        let borrows = has_new(&part, future.as_ref());
        let history = if borrows { part.merge(lenders)? } else { part.clone() };
        let fitted = self.fits[0][0].of_part(history, whole);
        let pipeline = Pipeline { fitted, reader: self.outline.reader().clone() };
        let request = future.map_or(Request::Steps(whole.steps), Request::from);
        let forecast = if self.job.cumulative {
            pipeline.predict_totals(&request)
        } else {
            pipeline.predict(&request)
        }?;
        let forecast = match request {
            Request::Steps(_) if borrows => forecast.filter(|id, _| part.get(id).is_some()),
            _ => forecast,
        };
        Ok(Some(forecast).filter(|forecast| !forecast.points().is_empty()))
    }

    /// Backtests the models and the benchmarks on one partition. There is no evaluation if none of
    /// its series had begun. The scores of all partitions add up to those of the table.
    pub fn backtest(&self, partition: Partition) -> Result<(Vec<Evaluation>, Scores)> {
        let settled = self.ready(true)?;
        let part = self.read(partition.history)?.with_seasons(settled.lenders.seasons().to_vec());
        let ((backtest, end), task) = (self.folds(settled), self.job.task(settled.whole.steps));
        let models = self.models()?;
        let evaluate = |(model, fits): (_, &Vec<Fitted>)| {
            backtest.evaluate_part((model, fits), &part, end, &task).transpose()
        };
        let evaluations: Vec<_> =
            models.iter().zip(&self.fits).filter_map(evaluate).collect::<Result<_>>()?;
        let names = models.iter().map(Forecaster::name).collect();
        let scores = Scores::new(
            names,
            &task.levels,
            backtest.describe(settled.lenders.alignment(), &task),
            &evaluations,
        );
        Ok((evaluations, scores))
    }

    /// The table's clock, and the tick of its last value once that is known.
    #[doc(hidden)]
    pub fn end(&self) -> Result<(Clock, Option<i64>)> {
        Ok((self.outline.join(&[])?.clock().clone(), self.outline.end()))
    }

    /// The quantile levels of its forecasts.
    #[doc(hidden)]
    pub fn levels(&self) -> Vec<f64> {
        self.fits
            .first()
            .map_or_else(|| self.job.task(1).levels, |fits| fits[0].task().levels.clone())
    }

    /// How the table is read.
    pub fn reader(&self) -> &Reader {
        self.outline.reader()
    }

    fn ready(&self, for_backtest: bool) -> Result<&Settled> {
        let settled = self
            .settled
            .as_ref()
            .filter(|_| matches!(self.goal, Goal::Backtest(_)) == for_backtest);
        settled.ok_or_else(|| {
            Error::Config(
                "the job has another goal, or has not yet learned from its partitions".into(),
            )
        })
    }

    fn read(&self, history: Option<Input>) -> Result<Panel> {
        Ok(history.map_or_else(|| self.outline.join(&[]), |rows| Ok(self.outline.read(rows)?.0))?)
    }

    fn future(&self, rows: Option<Input>, part: &Panel) -> Result<Option<Future>> {
        let read = |rows| {
            read_like(self.outline.reader(), rows, |reader, rows| reader.read_future(rows, part))
        };
        rows.filter(|_| self.goal == Goal::Rows).map(read).transpose()
    }

    /// The backtest, and the end that its origins share if they do.
    fn folds(&self, Settled { whole, longest, lenders }: &Settled) -> (Backtest, Option<i64>) {
        let end = whole.end.filter(|_| lenders.alignment() == Alignment::Shared);
        (self.job.folds(*longest, &self.job.task(whole.steps)), end)
    }

    /// The models of a backtest, and then the benchmarks that are not among them.
    fn models(&self) -> Result<Vec<AnyForecaster>> {
        let mut models = self.job.forecasters()?;
        for benchmark in Backtest::benchmarks() {
            if models.iter().all(|model| model.benchmark() != benchmark.benchmark()) {
                models.push(benchmark);
            }
        }
        Ok(models)
    }
}

/// Whether a series that is to be forecast has no history.
fn has_new(part: &Panel, future: Option<&Future>) -> bool {
    let ids = future.map_or(part.ids(), Future::ids);
    ids.iter().any(|id| part.get(id).is_none_or(|series| series.last_present().is_none()))
}

fn needs_whole(name: &str) -> Error {
    Error::Config(format!(
        "{name} needs all series at once, and so cannot work in partitions; leave out any `hierarchy`, \
         `scope`, and feature over a group or of the series' id"
    ))
}
