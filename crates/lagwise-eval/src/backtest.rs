//! Rolling-origin backtests.

use std::ops::Range;

use lagwise_classical::{Naive, SeasonalNaive};
use lagwise_core::internal::{Benchmark, parallel};
use lagwise_core::{AnyForecaster, Error, Forecast, Forecaster, Panel, Result, Task, limits};
use serde::{Deserialize, Serialize};

use crate::{Comparison, Evaluation, Fold};

/// Fits run side by side only while their copies of the panel hold fewer values than this in all.
/// A larger fit keeps every thread busy by itself.
const VALUES_AT_ONCE: usize = 4_000_000;

/// Forecasts from earlier origins, each made with only what was known then.
///
/// The last fold ends where the panel does. An origin is a [cut](Panel::cut) through the panel.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
#[must_use]
pub struct Backtest {
    folds: usize,
    step: Option<usize>,
    gap: usize,
    window: Option<usize>,
    refit_every: usize,
    cumulative: bool,
}

impl Default for Backtest {
    fn default() -> Self {
        Self::rolling(3)
    }
}

impl Backtest {
    /// So many origins a horizon apart, with a refit on the whole history at each.
    pub fn rolling(folds: usize) -> Self {
        Self { folds, step: None, gap: 0, window: None, refit_every: 1, cumulative: false }
    }

    /// Sets the number of steps between origins.
    pub fn step(self, steps: usize) -> Self {
        Self { step: Some(steps), ..self }
    }

    /// Leaves so many steps unscored after each origin, as when data arrives late.
    pub fn gap(self, steps: usize) -> Self {
        Self { gap: steps, ..self }
    }

    /// Fits on only the last `steps` steps before an origin.
    pub fn sliding(self, steps: usize) -> Self {
        Self { window: Some(steps), ..self }
    }

    /// Refits at every `folds`th origin. At those between, the model is only updated with the new rows.
    pub fn refit_every(self, folds: usize) -> Self {
        Self { refit_every: folds, ..self }
    }

    /// Scores [running totals](lagwise_core::Fitted::predict_totals) in place of single steps.
    pub fn cumulative(self) -> Self {
        Self { cumulative: true, ..self }
    }

    /// Drops the earliest folds, but never the last, until half of the longest history is left to fit on.
    pub fn shortened_for(self, panel: &Panel, task: &Task) -> Self {
        self.shortened_to(panel.longest(), task)
    }

    /// As [`shortened_for`](Self::shortened_for), given the length of the longest history.
    #[doc(hidden)]
    pub fn shortened_to(self, longest: usize, task: &Task) -> Self {
        let spare = (longest / 2).saturating_sub(self.reach(task));
        let most = 1 + spare / self.stride(task).max(1);
        Self { folds: self.folds.min(most), ..self }
    }

    /// Backtests a model beside naive and seasonal naive.
    pub fn run(&self, model: &impl Forecaster, panel: &Panel, task: &Task) -> Result<Comparison> {
        self.beside_benchmarks(
            vec![self.evaluate(model, panel, task)?],
            vec![model.benchmark()],
            panel,
            task,
        )
    }

    /// Backtests several models beside naive and seasonal naive.
    pub fn compare(
        &self,
        models: &[AnyForecaster],
        panel: &Panel,
        task: &Task,
    ) -> Result<Comparison> {
        let evaluations = models.iter().map(|model| self.evaluate(model, panel, task));
        let roles = models.iter().map(Forecaster::benchmark).collect();
        self.beside_benchmarks(evaluations.collect::<Result<_>>()?, roles, panel, task)
    }

    /// Backtests a model alone.
    pub fn evaluate(
        &self,
        model: &impl Forecaster,
        panel: &Panel,
        task: &Task,
    ) -> Result<Evaluation> {
        self.check(panel, task)?;
        let starts = (0..self.folds).step_by(self.refit_every);
        let fits: Vec<Range<usize>> = starts
            .map(|start| start..start.saturating_add(self.refit_every).min(self.folds))
            .collect();
        let values = panel.target().values().len() * (1 + panel.covariates().len());
        // In waves, since a thread that waits inside one fit would otherwise start yet another.
        let at_once = (VALUES_AT_ONCE / values).clamp(1, rayon::current_num_threads());
        let mut folds = Vec::with_capacity(self.folds);
        for wave in fits.chunks(at_once) {
            task.report("folds", folds.len(), self.folds)?;
            let outcomes =
                parallel::map(wave, |folds| self.fit_once(model, panel, task, folds.clone()));
            for outcome in outcomes {
                folds.extend(outcome?);
            }
        }
        task.report("folds", self.folds, self.folds)?;
        Evaluation::of_folds(model.name(), folds)
    }

    /// The number of origins.
    #[doc(hidden)]
    pub fn folds(&self) -> usize {
        self.folds
    }

    /// The history that a fold, counted from 0, is forecast from.
    #[doc(hidden)]
    pub fn history(&self, panel: &Panel, task: &Task, fold: usize) -> Panel {
        let history = panel.cut(self.steps_back(task, fold));
        let since_fit = fold % self.refit_every.max(1) * self.stride(task);
        let history = match since_fit {
            0 => history.with_roles_as_in(&history),
            _ => history.with_roles_as_in(&panel.cut(self.steps_back(task, fold) + since_fit)),
        };
        let Some(window) = self.window else { return history };
        // Truncating drops a series whose window holds no value.
        history.tail(window.saturating_add(since_fit)).truncate(|series| series.len())
    }

    /// Fits and scores one fold, for a backtest across machines. `part` holds some of a panel's
    /// series and ends where it does. There is no result if none of them had begun.
    #[doc(hidden)]
    pub fn evaluate_fold(
        &self,
        model: &impl Forecaster,
        part: &Panel,
        task: &Task,
        fold: usize,
    ) -> Result<Option<Evaluation>> {
        if self.history(part, task, fold).is_empty() {
            return Ok(None);
        }
        let folds = self.fit_once(model, part, task, fold..fold + 1)?;
        Ok(Some(Evaluation { name: model.name(), folds }))
    }

    /// How many steps before the panel's end a fold's origin lies.
    #[doc(hidden)]
    pub fn steps_back(&self, task: &Task, fold: usize) -> usize {
        (self.folds - 1 - fold).saturating_mul(self.stride(task)).saturating_add(self.reach(task))
    }

    /// The steps from an origin to the end of its fold.
    #[doc(hidden)]
    pub fn reach(&self, task: &Task) -> usize {
        task.horizon.saturating_add(self.gap)
    }

    /// The folds, in words.
    pub(crate) fn describe(&self, panel: &Panel, task: &Task) -> String {
        let counted = |count: usize, noun: &str| {
            format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
        };
        let parts = [
            Some(format!("{} of {}", counted(self.folds, "fold"), counted(task.horizon, "step"))),
            (self.folds > 1).then(|| format!("{} apart", counted(self.stride(task), "step"))),
            self.cumulative.then(|| "as running totals".into()),
            (self.gap > 0).then(|| format!("after a gap of {}", self.gap)),
            self.window.map(|steps| format!("fitted on the last {}", counted(steps, "step"))),
            (self.refit_every > 1).then(|| format!("refitted every {} folds", self.refit_every)),
        ];
        let parts: Vec<String> = parts.into_iter().flatten().collect();
        format!("{}. Each origin is {}.", parts.join(", "), panel.alignment())
    }

    fn stride(&self, task: &Task) -> usize {
        self.step.unwrap_or(task.horizon)
    }

    fn check(&self, panel: &Panel, task: &Task) -> Result<()> {
        task.check(panel.len())?;
        let counts = [
            ("folds", self.folds),
            ("step", self.stride(task)),
            ("window", self.window.unwrap_or(1)),
            ("refit-every", self.refit_every),
        ];
        for (name, count) in counts {
            Error::require(count > 0, name, count, "at least 1")?;
        }
        let held_out = self.steps_back(task, 0);
        if panel.lengths_before(held_out).iter().all(|&length| length == 0) {
            return Err(Error::too_short(format!(
                "the backtest does not fit in the history: {} folds with a horizon of {} hold out \
                 {held_out} steps, and the longest series has {}",
                self.folds,
                task.horizon,
                panel.longest()
            )));
        }
        let cells = task.horizon * (2 + task.levels.len()) * panel.len();
        limits::check(
            "the number of backtest values",
            cells.saturating_mul(self.folds),
            limits::CELLS,
        )
    }

    /// Fits at the first of these folds, and forecasts from each.
    fn fit_once(
        &self,
        model: &impl Forecaster,
        panel: &Panel,
        task: &Task,
        folds: Range<usize>,
    ) -> Result<Vec<Fold>> {
        let first = folds.start;
        let history_at = |fold: usize| self.history(panel, task, fold);
        let located = |fold: usize, error: Error| {
            let place = format!("{} in fold {} of {}", model.name(), fold + 1, self.folds);
            match error {
                Error::Data(cause) => Error::Data(format!("{cause} ({place})")),
                Error::Series { id, cause } => {
                    Error::Series { id, cause: format!("{cause} ({place})") }
                }
                Error::TooShort { id, cause } => {
                    Error::TooShort { id, cause: format!("{cause} ({place})") }
                }
                other => other,
            }
        };
        let reach = self.reach(task);
        let task = task.with_horizon(reach);
        let fitted =
            model.fit(&history_at(first), &if self.cumulative { task.with_totals() } else { task });
        let fitted = fitted.map_err(|error| located(first, error))?;
        let score = |fold: usize| {
            let history = if fold == first { fitted.history().clone() } else { history_at(fold) };
            let forecast = match self.cumulative {
                true => fitted.totals_from(&history, reach),
                false => fitted.forecast_from(&history, reach),
            };
            let forecast = forecast.map_err(|error| located(fold, error))?;
            let scored = Fold::new(self.scored_rows(forecast, panel), panel, panel, self.gap)?;
            if self.cumulative { scored.of_totals(panel) } else { Ok(scored) }
        };
        folds.map(score).collect()
    }

    /// The rows after the gap, up to where each series ends.
    fn scored_rows(&self, forecast: Forecast, panel: &Panel) -> Forecast {
        let span = |id: &str| Some(forecast.get(id)?.ticks[self.gap]..=panel.get(id)?.origin());
        let is_scored = |id: &str, tick: i64| span(id).is_some_and(|span| span.contains(&tick));
        let is_whole = self.gap == 0
            && forecast.iter().all(|rows| is_scored(rows.id, rows.ticks[rows.ticks.len() - 1]));
        if is_whole { forecast } else { forecast.filter(is_scored) }
    }

    /// The forecasters that every model is compared with.
    #[doc(hidden)]
    pub fn benchmarks() -> [AnyForecaster; 2] {
        [Naive.boxed(), SeasonalNaive::default().boxed()]
    }

    /// `roles` says which of `models` are benchmarks already.
    fn beside_benchmarks(
        &self,
        mut models: Vec<Evaluation>,
        roles: Vec<Option<Benchmark>>,
        panel: &Panel,
        task: &Task,
    ) -> Result<Comparison> {
        let mut places = [0; 2];
        for (place, benchmark) in places.iter_mut().zip(Self::benchmarks()) {
            *place = roles
                .iter()
                .position(|&role| role == benchmark.benchmark())
                .unwrap_or(models.len());
            if *place == models.len() {
                models.push(self.evaluate(&benchmark, panel, task)?);
            }
        }
        Ok(Comparison::new(models, places, self, panel, task))
    }
}
