//! Jobs in partitions: Spark's buckets, and a table that is sorted on disk.

use lagwise::eval::Evaluation;
use lagwise::io::{Column, Frame, Times, quantile_name};
use lagwise::workflow::internal::{Interface, backtest_notes, backtest_rows, memory_size};
use lagwise::workflow::{
    Dataset, Findings, Goal, Load, Partition, Partitioned, Save, Scores, Spilled,
};
use lagwise::{Result, Task};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;

use crate::arrow::{Notes, Source, Table};
use crate::model::Model;
use crate::options::{Options, parse};
use crate::run::{Stop, run};

/// A history and future rows, either of which may be absent.
#[derive(FromPyObject)]
pub(crate) struct Bucket(Option<Source>, Option<Source>);

impl From<Bucket> for Partition {
    fn from(Bucket(history, future): Bucket) -> Self {
        Self { history: history.map(Source::into_input), future: future.map(Source::into_input) }
    }
}

/// With no horizon, the goal is future rows.
fn goal(horizon: Option<usize>) -> Goal {
    horizon.map_or(Goal::Rows, Goal::Steps)
}

fn watched(stop: &Stop) -> Task {
    Options::default().task(stop)
}

fn merged(parts: &[PyBackedBytes]) -> Result<Findings> {
    parts.iter().try_fold(Findings::default(), |all, part| all.merge(Findings::from_bytes(part)?))
}

/// Every forecast of a partition's backtest, unless it has none.
fn rows(job: &Partitioned, models: &[Evaluation]) -> Result<Option<Frame>> {
    Ok(Some(backtest_rows(models, &job.end()?.0)?).filter(|rows| !rows.is_empty()))
}

/// A job in partitions. It pickles, so that it can go to Spark's executors.
#[pyclass(frozen, module = "lagwise._native")]
pub(crate) struct Partitions(Partitioned);

#[pymethods]
impl Partitions {
    #[new]
    fn new(py: Python<'_>, bytes: &[u8]) -> PyResult<Self> {
        run(py, Some(1), |_| Ok(Self(Partitioned::from_bytes(bytes)?)))
    }

    fn __getnewargs__(&self, py: Python<'_>) -> PyResult<(Vec<u8>,)> {
        run(py, Some(1), |_| Ok((self.0.to_bytes()?,)))
    }

    #[staticmethod]
    fn start(
        py: Python<'_>,
        options: &str,
        probe: Source,
        has_future: bool,
        is_backtest: bool,
    ) -> PyResult<Self> {
        let Options { job, reader, horizon, threads } = parse(options)?;
        let goal = if is_backtest {
            Goal::Backtest(horizon)
        } else {
            goal((!has_future).then_some(horizon))
        };
        run(py, threads, |_| Ok(Self(Partitioned::new(&job, goal, &reader, probe.into_input())?.0)))
    }

    #[staticmethod]
    fn of_model(
        py: Python<'_>,
        model: &Model,
        horizon: Option<usize>,
        has_future: bool,
        cumulative: bool,
    ) -> PyResult<Self> {
        let horizon = (!has_future).then(|| horizon.unwrap_or(model.0.fitted.task().horizon));
        run(py, Some(1), |_| Partitioned::of_model(&model.0, goal(horizon), cumulative).map(Self))
    }

    fn id_names(&self) -> Vec<String> {
        self.0.reader().id_names().to_vec()
    }

    fn bytes_a_row(&self, py: Python<'_>, probe: Source) -> PyResult<usize> {
        run(py, Some(1), |_| {
            Ok(self.0.bytes_a_row(&Dataset::read(self.0.reader(), probe.into_input())?))
        })
    }

    fn is_ready(&self) -> bool {
        self.0.is_ready()
    }

    fn survey(&self, py: Python<'_>, bucket: Bucket, threads: Option<usize>) -> PyResult<Vec<u8>> {
        run(py, threads, |_| Ok(self.0.survey(bucket.into())?.to_bytes()?))
    }

    #[staticmethod]
    fn merge(py: Python<'_>, findings: Vec<PyBackedBytes>) -> PyResult<Vec<u8>> {
        run(py, Some(1), |_| Ok(merged(&findings)?.to_bytes()?))
    }

    /// The job after a pass, and the model if that fitted one.
    fn learn(
        &self,
        py: Python<'_>,
        findings: Vec<PyBackedBytes>,
        threads: Option<usize>,
    ) -> PyResult<(Self, Option<Model>)> {
        run(py, threads, |stop| {
            let mut job = self.0.clone();
            let model = job.learn(merged(&findings)?, &watched(stop))?;
            Ok((Self(job), model.map(Model)))
        })
    }

    fn forecast(
        &self,
        py: Python<'_>,
        bucket: Bucket,
        threads: Option<usize>,
    ) -> PyResult<Option<Table>> {
        run(py, threads, |_| {
            self.0.forecast(bucket.into())?.as_ref().map(Table::of_forecast).transpose()
        })
    }

    /// Every forecast that a backtest makes in a bucket, and its scores.
    fn backtest(
        &self,
        py: Python<'_>,
        bucket: Bucket,
        threads: Option<usize>,
    ) -> PyResult<(Option<Table>, Vec<u8>)> {
        run(py, threads, |_| {
            let (models, scores) = self.0.backtest(bucket.into())?;
            let rows = rows(&self.0, &models)?.map(|rows| Table::new(rows, [])).transpose()?;
            Ok((rows, scores.to_bytes()?))
        })
    }

    /// The table of those scores together.
    fn scores(&self, py: Python<'_>, parts: Vec<PyBackedBytes>) -> PyResult<Table> {
        run(py, Some(1), |_| {
            let (_, mut scores) = self.0.backtest(Partition::default())?;
            for part in &parts {
                scores.add(Scores::from_bytes(part)?);
            }
            Table::new(scores.frame()?, [])
        })
    }

    /// A row with the columns `time` and one for each quantile, from which Spark gets their types.
    fn example(&self, py: Python<'_>) -> PyResult<Table> {
        run(py, Some(1), |_| {
            let (clock, end) = self.0.end()?;
            let time = ("time".to_owned(), Column::from(Times::from_ticks(&clock, end)?));
            let quantile = |level| (quantile_name(level), Column::from(vec![level]));
            Table::new(
                Frame::new([time].into_iter().chain(self.0.levels().into_iter().map(quantile)))?,
                [],
            )
        })
    }
}

/// A result, with what was understood of the table and the names of its id columns.
type Understood<T> = (T, String, Vec<String>);

fn within<T: Send>(
    py: Python<'_>,
    (options, goal): (&Options, Goal),
    (history, future): (Source, Option<Source>),
    memory: &str,
    work: impl FnOnce(&Spilled) -> Result<T> + Send,
) -> PyResult<Understood<T>> {
    run(py, options.threads, |stop| {
        let tables = (history.into_input(), future.map(Source::into_input));
        let table = Spilled::new(
            &options.job,
            goal,
            &options.reader,
            tables,
            memory_size(memory)?,
            &watched(stop),
        )?;
        Ok((
            work(&table)?,
            Interface::Python.spell(&table),
            table.job().reader().id_names().to_vec(),
        ))
    })
}

/// A forecast within a budget of memory, which the result itself is not counted against.
#[pyfunction]
pub(crate) fn forecast_within(
    py: Python<'_>,
    options: &str,
    history: Source,
    future: Option<Source>,
    memory: &str,
) -> PyResult<Understood<Table>> {
    let options: Options = parse(options)?;
    let goal = goal(future.is_none().then_some(options.horizon));
    within(py, (&options, goal), (history, future), memory, |table| {
        let (mut batches, mut notes) = (Vec::new(), Notes::default());
        for part in table.partitions("forecasts") {
            if let Some(forecast) = table.job().forecast(part?)? {
                notes.add(forecast.notes());
                batches.push(Frame::from_forecast(&forecast)?.to_arrow()?);
            }
        }
        Table::of_batches(batches, &notes)
    })
}

/// The same for a backtest's scores and forecasts.
#[pyfunction]
pub(crate) fn backtest_within(
    py: Python<'_>,
    options: &str,
    history: Source,
    memory: &str,
) -> PyResult<Understood<(Table, Table)>> {
    let options: Options = parse(options)?;
    within(py, (&options, Goal::Backtest(options.horizon)), (history, None), memory, |table| {
        let (job, asked_for) = (table.job(), options.job.specs()?.len());
        let (mut batches, mut notes, mut scores) =
            (Vec::new(), Notes::default(), job.backtest(Partition::default())?.1);
        for part in table.partitions("backtests") {
            let (models, own) = job.backtest(part?)?;
            scores.add(own);
            notes.add(backtest_notes(&models, asked_for));
            batches.extend(rows(job, &models)?.map(|rows| rows.to_arrow()).transpose()?);
        }
        Ok((
            Table::of_batches(vec![scores.frame()?.to_arrow()?], &notes)?,
            Table::of_batches(batches, &Notes::default())?,
        ))
    })
}
