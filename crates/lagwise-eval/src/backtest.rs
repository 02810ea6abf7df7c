//! Rolling-origin backtests.

use std::ops::Range;

use lagwise_classical::{Naive, SeasonalNaive};
use lagwise_core::internal::{Benchmark, parallel};
use lagwise_core::{
    Alignment, AnyForecaster, Error, Fitted, Forecast, Forecaster, Learning, Panel, Result, Task,
    limits,
};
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
        let sample = model.learning().sample(panel);
        let end = panel.shared_end();
        self.check(panel, end, task)?;
        let fits: Vec<Range<usize>> = self.runs().collect();
        let fit_once = |folds: &Range<usize>| {
            let fitted = self.fit(model, &sample, end, task, folds.start)?;
            let first = (sample.len() == panel.len()).then(|| fitted.history());
            self.score((model, &fitted), (panel, first), end, task, folds.clone())
        };
        let values = panel.target().values().len() * (1 + panel.covariates().len());
        // In waves, since a thread that waits inside one fit would otherwise start yet another.
        let at_once = (VALUES_AT_ONCE / values).clamp(1, rayon::current_num_threads());
        let mut folds = Vec::with_capacity(self.folds);
        for wave in fits.chunks(at_once) {
            task.report("folds", folds.len(), self.folds)?;
            for outcome in parallel::map(wave, fit_once) {
                folds.extend(outcome?);
            }
        }
        task.report("folds", self.folds, self.folds)?;
        Evaluation::of_folds(model.name(), folds)
    }

    /// The fits of a backtest in partitions, from the sample of a panel with this [shared end](Panel::shared_end).
    /// They hold no history.
    #[doc(hidden)]
    pub fn fits(
        &self,
        model: &AnyForecaster,
        sample: &Panel,
        end: Option<i64>,
        task: &Task,
    ) -> Result<Vec<Fitted>> {
        let sample = model.learning().sample(sample);
        self.check(&sample, end, task)?;
        let fit = |folds: Range<usize>| {
            task.report("folds", folds.start, self.folds)?;
            self.fit(model, &sample, end, task, folds.start)?.select([""; 0])
        };
        self.runs().map(fit).collect()
    }

    /// Scores those fits on some of the panel's series. There is no result if none of them had begun.
    #[doc(hidden)]
    pub fn evaluate_part(
        &self,
        (model, fits): (&AnyForecaster, &[Fitted]),
        part: &Panel,
        end: Option<i64>,
        task: &Task,
    ) -> Result<Option<Evaluation>> {
        let mut folds = Vec::new();
        for (run, fitted) in self.runs().zip(fits) {
            folds.extend(self.score((model, fitted), (part, None), end, task, run)?);
        }
        Ok((!folds.is_empty()).then(|| Evaluation { name: model.name(), folds }))
    }

    /// The folds that share each fit.
    fn runs(&self) -> impl Iterator<Item = Range<usize>> {
        let starts = (0..self.folds).step_by(self.refit_every);
        starts.map(|start| start..start.saturating_add(self.refit_every).min(self.folds))
    }

    /// The history that a fold, counted from 0, is forecast from, with the roles that `settle` gives its covariates.
    fn history(
        &self,
        panel: &Panel,
        end: Option<i64>,
        task: &Task,
        fold: usize,
        settle: impl Fn(&Panel) -> Panel,
    ) -> Panel {
        let history = settle(&panel.cut_back_from(end, self.steps_back(task, fold)));
        let Some(window) = self.window else { return history };
        let since_fit = fold % self.refit_every * self.stride(task);
        // Truncating drops a series whose window holds no value.
        history.tail(window.saturating_add(since_fit)).truncate(|series| series.len())
    }

    /// How many steps before the panel's end a fold's origin lies.
    pub(crate) fn steps_back(&self, task: &Task, fold: usize) -> usize {
        (self.folds - 1 - fold).saturating_mul(self.stride(task)).saturating_add(self.reach(task))
    }

    /// The steps from an origin to the end of its fold.
    pub(crate) fn reach(&self, task: &Task) -> usize {
        task.horizon.saturating_add(self.gap)
    }

    /// The folds, in words.
    #[doc(hidden)]
    pub fn describe(&self, alignment: Alignment, task: &Task) -> String {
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
        format!("{}. Each origin is {alignment}.", parts.join(", "))
    }

    fn stride(&self, task: &Task) -> usize {
        self.step.unwrap_or(task.horizon)
    }

    fn check(&self, panel: &Panel, end: Option<i64>, task: &Task) -> Result<()> {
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
        if panel.lengths_back_from(end, held_out).iter().all(|&length| length == 0) {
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

    /// Fits to the sample as it stood at a fold's origin.
    fn fit<F: Forecaster>(
        &self,
        model: &F,
        sample: &Panel,
        end: Option<i64>,
        task: &Task,
        fold: usize,
    ) -> Result<Fitted<F::Model>> {
        let history = self.history(sample, end, task, fold, Panel::with_roles_shown);
        let task = task.with_horizon(self.reach(task));
        let fitted = match self.cumulative {
            true => model
                .fit(&history, &task.clone().with_totals())
                .and_then(|fitted| fitted.for_totals(task.horizon)),
            false => model.fit(&history, &task),
        };
        fitted.map_err(|error| self.located(model, fold, error))
    }

    /// Forecasts from each of the folds that share a fit, unless no series had begun. `first` is the
    /// history of the first of them, if that is at hand.
    fn score<F: Forecaster>(
        &self,
        (model, fitted): (&F, &Fitted<F::Model>),
        (panel, first): (&Panel, Option<&Panel>),
        end: Option<i64>,
        task: &Task,
        folds: Range<usize>,
    ) -> Result<Vec<Fold>> {
        let history_at = |fold: usize| match first.filter(|_| fold == folds.start) {
            Some(history) => history.clone(),
            None => self.history(panel, end, task, fold, |cut| cut.with_roles_of(fitted.history())),
        };
        // A local model would else refit the series outside the sample at every origin.
        let must_relearn =
            model.learning() == Learning::Local && first.is_none() && self.refit_every > 1;
        let relearned = must_relearn.then(|| fitted.relearned(model, &history_at(folds.start)));
        let relearned =
            relearned.transpose().map_err(|error| self.located(model, folds.start, error))?;
        let (fitted, reach) = (relearned.as_ref().unwrap_or(fitted), self.reach(task));
        let score = |(fold, history): (usize, Panel)| {
            let forecast = match self.cumulative {
                true => fitted.totals_from(&history, reach),
                false => fitted.forecast_from(&history, reach),
            };
            let forecast = forecast.map_err(|error| self.located(model, fold, error))?;
            let scored = Fold::new(self.scored_rows(forecast, panel), panel, panel, self.gap)?;
            if self.cumulative { scored.of_totals(panel) } else { Ok(scored) }
        };
        let histories = folds.clone().map(|fold| (fold, history_at(fold)));
        histories.filter(|(_, history)| !history.is_empty()).map(score).collect()
    }

    /// An error with the model and the fold that it is about.
    fn located(&self, model: &impl Forecaster, fold: usize, error: Error) -> Error {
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
