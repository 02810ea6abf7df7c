//! The monitor, and the command's `detect`.

use std::path::PathBuf;

use lagwise::io::{Column, Frame, Reader};
use lagwise::monitor::{self, Settings, Verdict};
use lagwise::workflow::internal::{alarm_rows, change_rows};
use lagwise::workflow::{Detector, Event, Load, Save};
use lagwise::{Clock, Error, Result, Time};
use pyo3::prelude::*;

use crate::arrow::{Source, Table};
use crate::model::Model;
use crate::options::{Options, parse};
use crate::run::{exception, run};

/// A verdict's status and time, and its value, expected value, low, high and score.
type Fields = (String, String, [f64; 5]);

/// A step number, or a time as text.
#[derive(FromPyObject)]
enum Moment {
    Step(i64),
    Text(String),
}

impl Moment {
    fn time(&self) -> Result<Time> {
        let text = match self {
            Self::Step(step) => return Ok(Time::Step(*step)),
            Self::Text(text) => text,
        };
        let time = Frame::new([("time", Column::text([text]))])?.times("time")?.get(0);
        time.ok_or_else(|| Error::Data("the time is missing".into()))
    }
}

/// Series that arrive point by point.
#[pyclass(frozen, module = "lagwise._native")]
pub(crate) struct Monitor(monitor::Monitor);

#[pymethods]
impl Monitor {
    /// From the content of a model file.
    #[new]
    fn new(py: Python<'_>, bytes: &[u8]) -> PyResult<Self> {
        run(py, Some(1), |_| Ok(Self(monitor::Monitor::from_bytes(bytes)?)))
    }

    fn __getnewargs__(&self, py: Python<'_>) -> PyResult<(Vec<u8>,)> {
        run(py, Some(1), |_| Ok((self.0.to_bytes()?,)))
    }

    /// One that follows `model`, or else has the clock that `reader` states.
    #[staticmethod]
    fn start(
        py: Python<'_>,
        settings: &str,
        reader: &str,
        model: Option<&Model>,
    ) -> PyResult<Self> {
        let (settings, reader): (Settings, Reader) = (parse(settings)?, parse(reader)?);
        run(py, None, |_| match model {
            Some(model) => settings.follow(&model.0.fitted).map(Self),
            None => settings.build(reader.stated_clock()?.unwrap_or_else(Clock::steps)).map(Self),
        })
    }

    #[staticmethod]
    fn load(py: Python<'_>, path: PathBuf) -> PyResult<Self> {
        run(py, Some(1), |_| Ok(Self(monitor::Monitor::load(path)?)))
    }

    fn save(&self, py: Python<'_>, path: PathBuf) -> PyResult<()> {
        run(py, Some(1), |_| self.0.save(path))
    }

    fn push(
        &self,
        py: Python<'_>,
        id: &str,
        time: Moment,
        value: f64,
        resume: bool,
    ) -> PyResult<Fields> {
        let push = |time| {
            if resume { self.0.resume(id, time, value) } else { self.0.push(id, time, value) }
        };
        let verdict = py.detach(|| time.time().and_then(push)).map_err(exception)?;
        let Verdict { status, time, value, expected, low, high, score, .. } = verdict;
        Ok((status.to_string(), time.to_string(), [value, expected, low, high, score]))
    }

    fn forecast(&self, py: Python<'_>, id: &str, steps: usize) -> PyResult<Table> {
        run(py, Some(1), |_| Table::of_forecast(&self.0.forecast(id, steps)?))
    }

    fn remove(&self, py: Python<'_>, id: &str) -> bool {
        py.detach(|| self.0.remove(id))
    }

    fn expire(&self, py: Python<'_>, steps: usize) -> Vec<String> {
        py.detach(|| self.0.expire(steps))
    }

    fn ids(&self, py: Python<'_>) -> Vec<String> {
        py.detach(|| self.0.ids())
    }

    fn __len__(&self) -> usize {
        self.0.len()
    }

    fn __str__(&self) -> String {
        self.0.to_string()
    }
}

/// The alarms of a table, and why any rows were refused. `given` are settings that stand in place of the state's.
#[pyfunction]
pub(crate) fn detect(
    py: Python<'_>,
    table: Source,
    given: &str,
    reader: &str,
    state: Option<PathBuf>,
    model: Option<&Model>,
) -> PyResult<(Table, Vec<String>)> {
    let (settings, reader): (Settings, Reader) = (parse(given)?, parse(reader)?);
    let given: serde_json::Map<_, _> = parse(given)?;
    run(py, None, |stop| {
        let mut detector = match (state.as_ref().filter(|path| path.exists()), model) {
            (Some(path), _) => {
                let mut monitor = monitor::Monitor::load(path)?;
                let mut kept = serde_json::to_value(monitor.settings()).map_err(Error::other)?;
                given.into_iter().for_each(|(name, value)| kept[name] = value);
                monitor.configure(serde_json::from_value(kept).map_err(Error::other)?)?;
                Detector::resuming(monitor, reader)?
            }
            (None, Some(model)) => Detector::resuming(settings.follow(&model.0.fitted)?, reader)?,
            (None, None) => Detector::new(settings, reader)?,
        };
        let (mut alarms, mut refusals) = (Vec::new(), Vec::new());
        detector.read(table.into_input(), |event| {
            match event {
                Event::Verdict(id, verdict) if verdict.is_alarm() => {
                    alarms.push((id.to_owned(), verdict))
                }
                Event::Refused(error) => refusals.push(error.to_string()),
                _ => {}
            }
            stop.flow().continue_value().ok_or(Error::Cancelled)
        })?;
        let alarms = Table::new(alarm_rows(&alarms)?, [])?;
        state.iter().zip(detector.monitor()).try_for_each(|(path, monitor)| monitor.save(path))?;
        Ok((alarms, refusals))
    })
}

/// The outliers and change points of a table's whole histories.
#[pyfunction]
pub(crate) fn changes(py: Python<'_>, table: Source, options: &str) -> PyResult<Table> {
    let options: Options = parse(options)?;
    run(py, options.threads, |_| {
        Table::new(change_rows(&monitor::changes(&options.read(table)?.panel)?)?, [])
    })
}
