//! A fitted forecaster that reads its own tables.

use super::dataset::read_like;
use crate::io::{ClosedTimes, Input, Reader};
use crate::{Fitted, Forecast, Future, Panel, Parts, Paths, Result};

/// What to forecast.
#[derive(Debug, Clone)]
pub enum Request {
    /// So many steps after each series' last value.
    Steps(usize),
    /// Exactly these rows.
    Rows(Box<Future>),
}

impl Request {
    /// The horizon that a model of `history` must be fitted for.
    pub fn horizon(&self, history: &Panel) -> Result<usize> {
        match self {
            Self::Steps(steps) => Ok(*steps),
            Self::Rows(future) => Ok(future.extend(history)?.1),
        }
    }
}

impl From<Future> for Request {
    fn from(future: Future) -> Self {
        Self::Rows(Box::new(future))
    }
}

/// A fitted forecaster, with the options that its table was read with. It can be [saved](super::Save).
#[derive(Debug, Clone)]
pub struct Pipeline {
    /// The model and its history.
    pub fitted: Fitted,
    /// How newer rows and future rows are read.
    pub reader: Reader,
}

impl Pipeline {
    /// Adds a table of newer or corrected rows to the history, with no refit.
    pub fn update(&mut self, input: impl Into<Input>) -> Result<()> {
        let history = self.fitted.history();
        let newer =
            read_like(&self.reader, input, |reader, input| reader.read_newer(input, history))?;
        self.fitted.update(&newer)
    }

    /// Reads the rows to forecast.
    pub fn read_future(&self, input: impl Into<Input>) -> Result<Future> {
        // The fit settled every role, so an observed column's future values raise no question.
        read_like(&self.reader.clone().assume_observed(true), input, |reader, input| {
            reader.read_future(input, self.fitted.history())
        })
    }

    /// Forecasts. Steps at which a series is [closed](ClosedTimes) get no row.
    pub fn predict(&self, request: &Request) -> Result<Forecast> {
        match request {
            Request::Steps(steps) => {
                let closed = ClosedTimes::find(self.fitted.history(), &self.reader);
                Ok(closed.remove_from(self.fitted.predict_steps(*steps)?))
            }
            Request::Rows(future) => self.fitted.predict_at(future),
        }
    }

    /// Explains the forecast.
    pub fn parts(&self, request: &Request) -> Result<Parts> {
        match request {
            Request::Steps(steps) => {
                let parts = self.fitted.parts_of_steps(*steps)?;
                let open = ClosedTimes::find(self.fitted.history(), &self.reader)
                    .remove_from(parts.forecast().clone());
                Ok(parts.only(open))
            }
            Request::Rows(future) => self.fitted.parts_at(future),
        }
    }

    /// Forecasts running totals, as [`Fitted::predict_totals`] does.
    pub fn predict_totals(&self, request: &Request) -> Result<Forecast> {
        match request {
            Request::Steps(steps) => self.fitted.predict_totals(*steps),
            Request::Rows(future) => self.fitted.predict_totals_at(future),
        }
    }

    /// Draws sample paths, as [`Fitted::predict_paths`] does.
    pub fn predict_paths(&self, request: &Request, count: usize) -> Result<Paths> {
        match request {
            Request::Steps(steps) => self.fitted.predict_paths(*steps, count),
            Request::Rows(future) => self.fitted.predict_paths_at(future, count),
        }
    }
}
