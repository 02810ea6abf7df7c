//! The passes of a job on a frame that is split into buckets of whole series.
//!
//! Passes run in different processes, so what passes between them is CBOR. A list of stages, surveys,
//! plans, rows or learned models has an entry for each origin and, within that, each global model.

mod outline;
mod passes;
mod refusals;

use lagwise::io::{Column, Frame, Times, quantile_name};
use lagwise::prepare::Stages;
use lagwise::window::internal::Survey;
use lagwise::workflow::internal::backtest_rows;
use lagwise::workflow::register_models;
use lagwise::{Error, Panel, Result};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use serde::Serialize;
use serde::de::DeserializeOwned;

use self::outline::Outline;
use self::passes::Passes;
use crate::arrow::{Source, Table};
use crate::options::{Options, parse};
use crate::run::{exception, run};

fn encode(value: &impl Serialize) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    ciborium::into_writer(value, &mut bytes).map_err(Error::other)?;
    Ok(bytes)
}

fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T> {
    ciborium::from_reader(bytes).map_err(Error::other)
}

fn merge<T: DeserializeOwned>(
    parts: &[PyBackedBytes],
    join: impl Fn(T, T) -> Result<T>,
) -> Result<T> {
    let merged = parts.iter().map(|part| decode(part)).reduce(|all, one| join(all?, one?));
    merged.unwrap_or_else(|| Err(Error::Data("the frame has no rows".into())))
}

/// A job, and the outline of its whole frame.
#[pyclass(frozen, module = "lagwise._native")]
pub(crate) struct Buckets {
    options: Options,
    whole: Outline,
    is_backtest: bool,
    zero_gaps: bool,
    threads: Option<usize>,
}

impl Buckets {
    fn pass<T: Send>(
        &self,
        py: Python<'_>,
        work: impl FnOnce(&Passes<'_>) -> Result<T> + Send,
    ) -> PyResult<T> {
        run(py, self.threads, |stop| work(&Passes::new(self, stop)?))
    }
}

#[pymethods]
impl Buckets {
    /// Checks a job on a sample of the frame's series, and gives the sample's outline.
    #[staticmethod]
    fn settle(py: Python<'_>, options: &str, sample: Source) -> PyResult<Vec<u8>> {
        let options: Options = parse(options)?;
        run(py, options.threads, |stop| {
            let (sample, task) = (options.read(sample)?, options.task(stop));
            task.check(0)?;
            refusals::check_options(&options, &sample.panel)?;
            for spec in options.job.specs()? {
                refusals::check_model(&spec, &sample.panel, &task)?;
            }
            encode(&Outline::of_sample(&sample))
        })
    }

    #[new]
    fn new(
        options: &str,
        outline: &[u8],
        is_backtest: bool,
        zero_gaps: bool,
        threads: Option<usize>,
    ) -> PyResult<Self> {
        register_models();
        let whole = decode(outline).map_err(exception)?;
        Ok(Self { options: parse(options)?, whole, is_backtest, zero_gaps, threads })
    }

    fn outline(&self, py: Python<'_>, bucket: Source, has_covariates: bool) -> PyResult<Vec<u8>> {
        run(py, self.threads, |_| {
            encode(&self.whole.of_bucket(bucket.into_input()?, has_covariates)?)
        })
    }

    fn merge_outlines(&self, py: Python<'_>, parts: Vec<PyBackedBytes>) -> PyResult<Vec<u8>> {
        run(py, Some(1), |_| encode(&merge(&parts, |all, one| Ok(Outline::merge(all, one)))?))
    }

    /// Whether a model must be fitted on rows from all buckets.
    fn is_global(&self, py: Python<'_>) -> PyResult<bool> {
        self.pass(py, |passes| Ok(passes.is_global()))
    }

    fn samples(&self, py: Python<'_>, bucket: Source) -> PyResult<Vec<u8>> {
        self.pass(py, |passes| encode(&passes.samples(&passes.read(bucket)?)))
    }

    fn merge_samples(&self, py: Python<'_>, parts: Vec<PyBackedBytes>) -> PyResult<Vec<u8>> {
        let join = |all: Vec<Panel>, one: Vec<Panel>| {
            all.iter().zip(&one).map(|(all, one)| Ok(Stages::sample(&all.merge(one)?))).collect()
        };
        run(py, Some(1), |_| encode(&merge(&parts, join)?))
    }

    fn stages(&self, py: Python<'_>, samples: &[u8]) -> PyResult<Vec<u8>> {
        self.pass(py, |passes| encode(&passes.stages(&decode::<Vec<_>>(samples)?)?))
    }

    fn survey(&self, py: Python<'_>, bucket: Source, stages: &[u8]) -> PyResult<Vec<u8>> {
        self.pass(py, |passes| {
            encode(&passes.survey(&passes.read(bucket)?, &decode::<Vec<_>>(stages)?)?)
        })
    }

    fn merge_surveys(&self, py: Python<'_>, parts: Vec<PyBackedBytes>) -> PyResult<Vec<u8>> {
        let join = |mut all: Vec<Survey>, one: Vec<Survey>| {
            all.iter_mut().zip(one).for_each(|(all, one)| all.merge(one));
            Ok(all)
        };
        run(py, Some(1), |_| encode(&merge(&parts, join)?))
    }

    fn plan(&self, py: Python<'_>, stages: &[u8], surveys: &[u8]) -> PyResult<Vec<u8>> {
        self.pass(py, |passes| encode(&passes.plan(decode(stages)?, &decode::<Vec<_>>(surveys)?)?))
    }

    fn rows(&self, py: Python<'_>, bucket: Source, plans: &[u8]) -> PyResult<Vec<u8>> {
        self.pass(py, |passes| {
            encode(&passes.rows(&passes.read(bucket)?, &decode::<Vec<_>>(plans)?)?)
        })
    }

    fn learn(&self, py: Python<'_>, plans: &[u8], rows: Vec<PyBackedBytes>) -> PyResult<Vec<u8>> {
        self.pass(py, |passes| {
            let rows = rows.iter().map(|part| decode(part)).collect::<Result<_>>()?;
            encode(&passes.learn(decode(plans)?, rows)?)
        })
    }

    fn forecast(&self, py: Python<'_>, bucket: Source, learned: Option<&[u8]>) -> PyResult<Table> {
        self.pass(py, |passes| {
            let learned = learned.map(decode).transpose()?.unwrap_or_default();
            Table::of_forecast(&passes.forecast(&passes.read(bucket)?, learned)?)
        })
    }

    /// Every forecast that a backtest makes in a bucket, and the tallies of its scores.
    fn backtest(
        &self,
        py: Python<'_>,
        bucket: Source,
        learned: Option<&[u8]>,
    ) -> PyResult<(Table, Vec<u8>)> {
        self.pass(py, |passes| {
            let learned = learned.map(decode).transpose()?.unwrap_or_default();
            let (folds, tallies) = passes.backtest(&passes.read(bucket)?, learned)?;
            Ok((Table::new(backtest_rows(&folds, &self.whole.clock)?, [])?, encode(&tallies)?))
        })
    }

    fn scores(&self, py: Python<'_>, tallies: Vec<PyBackedBytes>) -> PyResult<Table> {
        self.pass(py, |passes| {
            let tallies = tallies.iter().map(|part| decode(part)).collect::<Result<Vec<_>>>()?;
            Table::new(passes.scores(&tallies)?, [])
        })
    }

    /// A row with the columns `time` and one for each quantile, from which Spark gets their types.
    fn example(&self, py: Python<'_>) -> PyResult<Table> {
        self.pass(py, |passes| {
            let time = Times::from_ticks(&self.whole.clock, [self.whole.last_end])?;
            let levels = passes.task.levels.iter();
            let quantiles = levels.map(|&level| (quantile_name(level), Column::from(vec![level])));
            let time = ("time".to_owned(), Column::from(time));
            Table::new(Frame::new([time].into_iter().chain(quantiles))?, [])
        })
    }
}
