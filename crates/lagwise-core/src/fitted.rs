//! A model together with the history that it forecasts from.

mod joint;
mod part;

use std::cell::LazyCell;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

pub use part::Whole;

use crate::calibration::Holdout;
use crate::live::{History, Retention, usual_max_gap};
use crate::{
    Alignment, AnyModel, Calibration, Error, Forecast, Forecaster, Future, Learning, Model, Panel,
    Result, Series, Task,
};

/// What [`Forecaster::fit`] returns: a model, its task and its history.
///
/// If the task has quantiles and the model gives none, they come from a [`Calibration`].
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Fitted<M = AnyModel> {
    name: String,
    model: Arc<M>,
    task: Task,
    history: History,
    calibration: Option<Calibration>,
    #[serde(default)]
    growth: Growth,
    /// What the totals of a model with quantiles of its own are drawn from, if that was settled beforehand.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    replayed: Option<Calibration>,
    #[serde(skip)]
    whole: Whole,
}

/// How the history may grow.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
struct Growth {
    kept_steps: Option<usize>,
    max_gap: Option<usize>,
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
        let history = &history.settled().without_checkpoints();
        let sample = LazyCell::new(|| forecaster.learning().sample(history));
        let source = if forecaster.learning() == Learning::Local { history } else { &*sample };
        let (model, calibration) = if !task.is_probabilistic() || forecaster.gives_quantiles() {
            (forecaster.learn(source, task)?, None)
        } else {
            let model = forecaster.learn(source, &task.point_only())?;
            let history = &model.completed(sample.clone())?;
            let backtests = Holdout::default().run(forecaster, history, task)?;
            (model, Some(Calibration::new(history, &backtests, &task.levels)))
        };
        let (name, task, mut history) = (forecaster.name(), task.clone(), history.clone());
        Retention { model: &model, task: &task, most: None }.tend(&mut history);
        let (model, history) = (Arc::new(model), history.into());
        let (growth, replayed, whole) = Default::default();
        Ok(Self { name, model, task, history, calibration, growth, replayed, whole })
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

    /// The history that it forecasts from. The first call after an update copies it; see [`series`](Self::series).
    pub fn history(&self) -> &Panel {
        self.history.whole()
    }

    /// One series of the history, at no cost.
    pub fn series(&self, id: &str) -> Option<Series<'_>> {
        self.history.get(id)
    }

    /// Forecasts the task's steps for every series.
    pub fn predict(&self) -> Result<Forecast> {
        self.predict_steps(self.task.horizon)
    }

    /// Forecasts another number of steps. A direct model refuses more than it was fitted for.
    pub fn predict_steps(&self, steps: usize) -> Result<Forecast> {
        let history = self.history.resumed();
        self.task.with_horizon(steps).check(history.len())?;
        self.check_known(history.iter(), |series| series.len()..series.len() + steps)?;
        self.forecast_from(&history, steps)
    }

    /// Forecasts these series alone. If the model [is separable](Model::is_separable), the others cost nothing.
    pub fn predict_series(
        &self,
        ids: impl IntoIterator<Item: AsRef<str>>,
        steps: usize,
    ) -> Result<Forecast> {
        let chosen = self.history.select(ids, true)?;
        self.task.with_horizon(steps).check(chosen.len())?;
        self.check_known(chosen.iter(), |series| series.len()..series.len() + steps)?;
        if self.stand_alone(chosen.iter()) {
            return self.forecast_from(&chosen, steps);
        }
        Ok(self
            .forecast_from(&self.history.resumed(), steps)?
            .filter(|id, _| chosen.get(id).is_some()))
    }

    /// Forecasts exactly the rows of `future`, with the covariates that they carry.
    pub fn predict_at(&self, future: &Future) -> Result<Forecast> {
        let asked = self.history.select(future.ids(), true).ok();
        let asked = asked.filter(|asked| self.stand_alone(asked.iter()));
        let part = asked.unwrap_or_else(|| self.history.resumed());
        let (history, steps) = self.extended(future, &part)?;
        Ok(self.forecast_from(&history, steps)?.filter(future.asks_of(&history)))
    }

    /// Forecasts with each planned value of a known covariate changed, as in
    /// `fitted.what_if("price", |price| price * 0.9)`. The history stays as it was.
    pub fn what_if(&self, covariate: &str, change: impl Fn(f64) -> f64) -> Result<Forecast> {
        let history = self.history.resumed();
        let column = history.covariate(covariate)?;
        let is_planned = column.role() == crate::Role::Known && column.levels().is_none();
        Error::require(is_planned, "covariate", covariate, "numbers that are known in advance")?;
        let steps = self.task.horizon;
        let history = history.map_covariate(covariate, |series, cells| {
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
        let history = &self.as_read(history)?;
        let Some(calibration) = &self.calibration else {
            return checked_forecast(self.model(), history, &task);
        };
        let points = checked_forecast(self.model(), history, &task.point_only())?;
        let forecast = calibration.apply_to(self.model(), history, points)?;
        forecast.check(history, &task)?;
        Ok(forecast)
    }

    /// Adds new rows, corrections, new series or future covariates to the history, with no refit.
    /// It costs about what it adds, however large the history. See [`Panel::merge`].
    ///
    /// A time more than [`max_gap`](Self::max_gap) steps from all others is an error, and on any
    /// error nothing changes.
    pub fn update(&mut self, newer: &Panel) -> Result<()> {
        let Growth { kept_steps: most, max_gap } = self.growth;
        let schema = self.history.schema();
        schema.clock().merged(newer.clock())?;
        let recent = |series| {
            let old = self.history.get(Series::id(&series));
            let dropped = old.map_or(0, |old| series.steps_until(old.tick(0) - 1));
            (series, dropped..series.len().max(dropped))
        };
        let kept = most.map(|_| newer.gather(&newer.iter().map(recent).collect::<Vec<_>>()));
        let newer = kept.as_ref().unwrap_or(newer);
        let usual = || usual_max_gap(schema.seasons()).max(self.task.horizon);
        self.history.check_gaps(newer, max_gap.unwrap_or_else(usual))?;
        self.history.merge(newer, &Retention { model: &*self.model, task: &self.task, most })
    }

    /// Removes series from the history. An id that it lacks is an error, and then nothing changes.
    pub fn remove(&mut self, ids: impl IntoIterator<Item: AsRef<str>>) -> Result<()> {
        self.history.remove(&ids.into_iter().map(|id| id.as_ref().to_owned()).collect::<Vec<_>>())
    }

    /// Sets the longest run of steps with no value that an [`update`](Self::update) may open. By
    /// default it is the largest of 100, the horizon and two of the longest season.
    pub fn max_gap(&mut self, steps: usize) {
        self.growth.max_gap = Some(steps);
    }

    /// The steps of each series to [`keep`](Self::keep), if the model [can say](Model::memory):
    /// enough for its windows, and for stages and intervals to see eight of the longest season.
    pub fn memory(&self) -> Option<usize> {
        const FEWEST: usize = 400;
        let longest = self.history.schema().seasons().last().copied().unwrap_or(1);
        let windows = self.model.memory(&self.task)?.saturating_add(longest);
        Some(Retention::limit_for(windows.max(longest.saturating_mul(8)).max(FEWEST)))
    }

    /// Bounds the history from now on: each series is trimmed to between 80% and 100% of `steps`
    /// steps.
    ///
    /// Classical models carry their state past the steps that are dropped. Rows from before a
    /// series' first kept step are ignored, and its last value is never dropped.
    pub fn keep(&mut self, steps: usize) -> Result<()> {
        Error::require(steps > 0, "keep", steps, "at least 1")?;
        let mut history = self.history.whole().clone();
        Retention { model: &*self.model, task: &self.task, most: Some(steps) }.tend(&mut history);
        (self.history, self.growth.kept_steps) = (history.into(), Some(steps));
        Ok(())
    }

    /// The limit that [`keep`](Self::keep) set.
    pub fn kept_steps(&self) -> Option<usize> {
        self.growth.kept_steps
    }

    /// The same model and settings with these of its series alone.
    #[doc(hidden)]
    pub fn select(&self, ids: impl IntoIterator<Item: AsRef<str>>) -> Result<Self> {
        Ok(self.with_history(self.history.select(ids, false)?))
    }

    /// The same with the series of `parts`, which [`select`](Self::select) made of it.
    #[doc(hidden)]
    pub fn joined(&self, parts: &[&Self]) -> Self {
        let panels: Vec<_> = parts.iter().map(|part| part.history().clone()).collect();
        self.with_history(self.history.schema().joined(&panels))
    }

    fn with_history(&self, history: Panel) -> Self {
        Self {
            name: self.name.clone(),
            model: self.model.clone(),
            task: self.task.clone(),
            history: history.into(),
            calibration: self.calibration.clone(),
            growth: self.growth,
            replayed: self.replayed.clone(),
            whole: self.whole.clone(),
        }
    }

    /// The same with the model's type hidden, as a model file gives it. The two share their data.
    pub fn boxed(&self) -> Fitted {
        Fitted {
            name: self.name.clone(),
            model: Arc::new(AnyModel::sharing(self.model.clone())),
            task: self.task.clone(),
            history: self.history.clone(),
            calibration: self.calibration.clone(),
            growth: self.growth,
            replayed: self.replayed.clone(),
            whole: self.whole.clone(),
        }
    }

    /// A history with the fit's seasons, and any series that the model adds.
    fn as_read(&self, history: &Panel) -> Result<Panel> {
        self.model.completed(history.clone().with_seasons(self.history.schema().seasons().to_vec()))
    }

    /// Some of the history's series with the covariates of `future`, and the steps that reach its rows.
    fn extended(&self, future: &Future, part: &Panel) -> Result<(Panel, usize)> {
        let is_shared = self.history.schema().alignment() == Alignment::Shared;
        let end = self.whole.end.max(self.history.end()).filter(|_| is_shared);
        let (history, steps) = future.extend_part(part, end)?;
        self.check_known(history.iter(), |series| {
            future.ticks(series.id()).iter().filter_map(move |&tick| series.position(tick))
        })?;
        Ok((history, steps.max(self.whole.steps)))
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
            let may_be_empty = LazyCell::new(|| {
                self.whole.with_gaps.contains(&column)
                    || self
                        .history()
                        .covariate(&column)
                        .is_ok_and(|past| past.has_gaps(self.history()))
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
