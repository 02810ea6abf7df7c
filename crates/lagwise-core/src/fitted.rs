//! A model together with the history that it forecasts from.

use std::cell::LazyCell;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::calibration::Holdout;
use crate::{
    AnyModel, Calibration, Error, Forecast, Forecaster, Future, Model, Panel, Result, Series, Task,
};

/// What [`Forecaster::fit`] returns: a model, its task and its history.
///
/// If the task has quantiles and the model gives none, they come from a [`Calibration`].
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Fitted<M = AnyModel> {
    name: String,
    model: Arc<M>,
    task: Task,
    history: Panel,
    calibration: Option<Calibration>,
}

impl<M: Model> Fitted<M> {
    pub(crate) fn new(
        forecaster: &impl Forecaster<Model = M>,
        history: &Panel,
        task: &Task,
    ) -> Result<Self> {
        task.check(history.len())?;
        if history.target().values().iter().all(|value| value.is_nan()) {
            return Err(Error::too_short("the panel has no value to fit on"));
        }
        let history = &history.settled();
        let (model, calibration) = if task.levels.is_empty() || forecaster.gives_quantiles() {
            (forecaster.learn(history, task)?, None)
        } else {
            let model = forecaster.learn(history, &task.point_only())?;
            let backtests = Holdout::default().run(forecaster, history, task)?;
            (model, Some(Calibration::new(history, &backtests, &task.levels)))
        };
        let (name, task, history) = (forecaster.name(), task.clone(), history.clone());
        Ok(Self { name, model: Arc::new(model), task, history, calibration })
    }

    /// The forecaster's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The learned parameters.
    pub fn model(&self) -> &M {
        &self.model
    }

    /// The task that it was fitted for.
    pub fn task(&self) -> &Task {
        &self.task
    }

    /// The history that it forecasts from.
    pub fn history(&self) -> &Panel {
        &self.history
    }

    /// Forecasts the task's steps for every series.
    pub fn predict(&self) -> Result<Forecast> {
        self.predict_steps(self.task.horizon)
    }

    /// Forecasts another number of steps. A direct model refuses more than it was fitted for.
    pub fn predict_steps(&self, steps: usize) -> Result<Forecast> {
        self.task.with_horizon(steps).check(self.history.len())?;
        self.check_known(self.history.iter(), |series| series.len()..series.len() + steps)?;
        self.forecast_from(&self.history, steps)
    }

    /// Forecasts these series alone. If the model [is separable](Model::is_separable), the others cost nothing.
    pub fn predict_series(
        &self,
        ids: impl IntoIterator<Item: AsRef<str>>,
        steps: usize,
    ) -> Result<Forecast> {
        let chosen = self.history.select(ids)?;
        self.task.with_horizon(steps).check(chosen.len())?;
        self.check_known(chosen.iter(), |series| series.len()..series.len() + steps)?;
        let history = if self.stand_alone(chosen.iter()) { &chosen } else { &self.history };
        Ok(self.forecast_from(history, steps)?.filter(|id, _| chosen.get(id).is_some()))
    }

    /// Forecasts exactly the rows of `future`, with the covariates that they carry.
    pub fn predict_at(&self, future: &Future) -> Result<Forecast> {
        let asked =
            self.history.select(future.ids()).ok().filter(|asked| self.stand_alone(asked.iter()));
        let (history, steps) =
            future.extend_part(&self.history, asked.as_ref().unwrap_or(&self.history))?;
        self.check_known(history.iter(), |series| {
            future.ticks(series.id()).iter().filter_map(move |&tick| series.position(tick))
        })?;
        Ok(self
            .forecast_from(&history, steps)?
            .filter(|id, tick| future.ticks(id).binary_search(&tick).is_ok()))
    }

    /// Forecasts with each planned value of a known covariate changed, as in
    /// `fitted.what_if("price", |price| price * 0.9)`. The history stays as it was.
    pub fn what_if(&self, covariate: &str, change: impl Fn(f64) -> f64) -> Result<Forecast> {
        let column = self.history.covariate(covariate)?;
        let is_planned = column.role() == crate::Role::Known && column.levels().is_none();
        Error::require(is_planned, "covariate", covariate, "numbers that are known in advance")?;
        let steps = self.task.horizon;
        let history = self.history.map_covariate(covariate, |series, cells| {
            cells[series.len()..].iter_mut().for_each(|cell| *cell = change(*cell));
        })?;
        self.check_known(history.iter(), |series| series.len()..series.len() + steps)?;
        self.forecast_from(&history, steps)
    }

    /// Runs the same parameters over another history, as a backtest does between refits. Here a
    /// known covariate with no future value counts as missing, and is no error.
    pub fn forecast_from(&self, history: &Panel, steps: usize) -> Result<Forecast> {
        let task = self.task.with_horizon(steps);
        task.check(history.len())?;
        let history = &history.clone().with_seasons(self.history.seasons().to_vec());
        let Some(calibration) = &self.calibration else {
            return checked_forecast(self.model(), history, &task);
        };
        let points = checked_forecast(self.model(), history, &task.point_only())?;
        let forecast = calibration.apply_to(self.model(), history, points)?;
        forecast.check(history, &task)?;
        Ok(forecast)
    }

    /// Adds new rows, corrections, new series or future covariates to the history, with no refit.
    /// On an error nothing changes. See [`Panel::merge`].
    pub fn update(&mut self, newer: &Panel) -> Result<()> {
        self.history = self.history.settled().merge(newer)?;
        Ok(())
    }

    /// The same with the model's type hidden, as a model file gives it. The two share their data.
    pub fn boxed(&self) -> Fitted {
        Fitted {
            name: self.name.clone(),
            model: Arc::new(AnyModel::sharing(self.model.clone())),
            task: self.task.clone(),
            history: self.history.clone(),
            calibration: self.calibration.clone(),
        }
    }

    /// Whether these series can be forecast without the others. One with no history borrows from them.
    fn stand_alone<'a>(&self, mut series: impl Iterator<Item = Series<'a>>) -> bool {
        self.model.is_separable()
            && series.all(|series| series.values().iter().any(|value| !value.is_nan()))
    }

    /// Checks that the known covariates which the model reads reach the positions to forecast.
    /// An empty cell there is accepted only in a column that has them in the history too.
    fn check_known<'a, P: Iterator<Item = usize>>(
        &self,
        series: impl Iterator<Item = Series<'a>> + Clone,
        positions: impl Fn(Series<'a>) -> P,
    ) -> Result<()> {
        for column in self.model.known_covariates() {
            let past = self.history.covariate(&column)?;
            let may_be_empty = LazyCell::new(|| {
                self.history.iter().any(|series| {
                    let mut cells = series.values().iter().zip(series.covariate(past));
                    cells.any(|(target, cell)| cell.is_nan() && !target.is_nan())
                })
            });
            for series in series.clone() {
                let cells = series.covariate(series.panel().covariate(&column)?);
                let lacks = |&position: &usize| {
                    cells.get(position).is_none_or(|cell| cell.is_nan() && !*may_be_empty)
                };
                if let Some(position) = positions(series).find(lacks) {
                    let time = series.panel().clock().label(series.tick(position));
                    return Err(Error::MissingFuture { id: series.id().to_owned(), time, column });
                }
            }
        }
        Ok(())
    }
}

/// A model's forecast, if it is finite and what the task asks for.
pub(crate) fn checked_forecast(
    model: &impl Model,
    history: &Panel,
    task: &Task,
) -> Result<Forecast> {
    let forecast = model.forecast(history, task)?;
    forecast.check(history, task)?;
    Ok(forecast)
}
