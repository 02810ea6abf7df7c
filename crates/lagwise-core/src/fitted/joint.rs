//! Totals and sample paths of a fitted model.

use std::borrow::Cow;

use super::checked_forecast;
use crate::calibration::{Holdout, Joint};
use crate::{
    Calibration, Error, Fitted, Forecast, Future, Model, Panel, Paths, Point, Result, Task, limits,
};

impl<M: Model> Fitted<M> {
    /// Forecasts running totals: row `k` of a series is about the sum of its next `k` steps.
    ///
    /// The quantiles are those of summed [paths](Self::predict_paths), so they allow for errors that
    /// last. Adding up each step's quantiles would not give them.
    pub fn predict_totals(&self, steps: usize) -> Result<Forecast> {
        self.check_steps(steps)?;
        self.totals_from(self.history(), steps)
    }

    /// The running totals at the rows of `future`. Each starts at the step after its series' origin.
    pub fn predict_totals_at(&self, future: &Future) -> Result<Forecast> {
        let (history, steps) = self.extended(future, self.history())?;
        Ok(self.totals_from(&history, steps)?.filter(future.asks_of(&history)))
    }

    /// The running totals after another history, as [`forecast_from`](Self::forecast_from) takes it.
    pub fn totals_from(&self, history: &Panel, steps: usize) -> Result<Forecast> {
        // Means add up, whatever their errors do.
        if self.task.levels.is_empty() && self.task.point == Point::Mean {
            return Ok(self.forecast_from(history, steps)?.running_totals());
        }
        self.jointly(history, steps, "the median of a total needs", |joint| {
            let (history, task) = (joint.history, joint.task);
            let totals = joint.totals()?;
            totals.check(history, task).map(|()| totals)
        })
    }

    /// Draws `count` possible futures of so many steps. The task must have quantiles, or ask
    /// [for paths](Task::with_paths). More than [`limits::CELLS`] values in all are refused.
    pub fn predict_paths(&self, steps: usize, count: usize) -> Result<Paths> {
        self.check_steps(steps)?;
        self.paths_from(self.history(), steps, count)
    }

    /// Draws `count` possible futures of the rows of `future`.
    pub fn predict_paths_at(&self, future: &Future, count: usize) -> Result<Paths> {
        let (history, steps) = self.extended(future, self.history())?;
        Ok(self.paths_from(&history, steps, count)?.filter(future.asks_of(&history)))
    }

    fn paths_from(&self, history: &Panel, steps: usize, count: usize) -> Result<Paths> {
        limits::check_paths(history.len(), steps, count)?;
        self.jointly(history, steps, "paths need", |joint| {
            limits::check_paths(joint.history.len(), steps, count)?;
            let sums = self.model.sums(joint.history);
            joint.paths(count, sums)
        })
    }

    fn jointly<T>(
        &self,
        history: &Panel,
        steps: usize,
        purpose: &str,
        work: impl FnOnce(Joint<'_>) -> Result<T>,
    ) -> Result<T> {
        if !self.task.is_probabilistic() {
            return Err(Error::Config(format!("{purpose} a model that was fitted with quantiles")));
        }
        let (model, task) = (self.model(), &self.task.with_horizon(steps));
        task.check(history.len())?;
        let history = &self.as_read(history)?;
        let (calibration, asked): (Cow<'_, Calibration>, Task) =
            match self.calibration.as_ref().or(model.calibration()) {
                Some(calibration) => (Cow::Borrowed(calibration), task.point_only()),
                None => match &self.replayed {
                    Some(replayed) => (Cow::Borrowed(replayed), task.clone()),
                    None => (Cow::Owned(self.replay(task)?), task.clone()),
                },
            };
        let forecast = checked_forecast(model, history, &asked)?;
        let narrow = &|series: crate::Series<'_>, steps: &mut [_]| model.bounds(series, steps);
        work(Joint { calibration: &calibration, narrow, history, forecast, task })
    }

    fn check_steps(&self, steps: usize) -> Result<()> {
        self.task.with_horizon(steps).check(self.history().len())?;
        self.check_known(self.history().iter(), |series| series.len()..series.len() + steps)
    }

    /// A calibration on the model's forecasts of a history that it has seen. Its own quantiles set the width.
    pub(super) fn replay(&self, task: &Task) -> Result<Calibration> {
        let mut history = self.as_read(self.history())?;
        if self.model.is_separable() {
            history = history.sample(limits::SAMPLE_SERIES);
        }
        let replays = Holdout::replay(self.model(), &history, &task.point_only())?;
        Ok(Calibration::new(&history, &replays, &task.levels))
    }
}
