//! A forecaster that chooses its own settings by backtests.

use std::sync::Arc;

use lagwise_core::internal::{Checkpoint, Cut};
use lagwise_core::{
    AnyModel, Error, Forecast, Forecaster, Model, Note, NoteKind, Panel, Result, Task,
};
use serde::{Deserialize, Serialize};

use crate::search::Search;
use crate::{Backtest, Conformal, Metric, Pick};

/// Backtests candidates inside the history that it is fitted to, and fits the best to all of it.
/// A backtest of it thus tunes inside each fold's training part.
///
/// ```
/// use lagwise_classical::SeasonalNaive;
/// use lagwise_core::{Forecaster, Panel, Task};
/// use lagwise_eval::Tuned;
///
/// let panel = Panel::from_values([1.0, 5.0, 2.0].repeat(10))?.with_seasons([]);
/// let tuned = Tuned::grid(|pick| SeasonalNaive::default().season(pick.one_of("season", 2..=5)));
/// assert_eq!(tuned.fit(&panel, &Task::horizon(3))?.model().settings(), "season = 3");
/// # Ok::<(), lagwise_core::Error>(())
/// ```
#[derive(Clone)]
#[must_use]
pub struct Tuned<F> {
    build: Arc<dyn Fn(&mut Pick) -> F + Send + Sync>,
    search: Search,
    backtest: Backtest,
    metric: Option<Metric>,
}

impl<F: Forecaster> Tuned<F> {
    /// Tries every combination of what `build` picks. A pick may depend on earlier ones.
    pub fn grid(build: impl Fn(&mut Pick) -> F + Send + Sync + 'static) -> Self {
        Self {
            build: Arc::new(build),
            search: Search::Grid,
            backtest: Backtest::default(),
            metric: None,
        }
    }

    /// Tries so many random combinations, drawn from the task's seed.
    pub fn random(trials: usize, build: impl Fn(&mut Pick) -> F + Send + Sync + 'static) -> Self {
        Self { search: Search::Random(trials), ..Self::grid(build) }
    }

    /// Sets the backtest; three folds by default. It is [shortened](Backtest::shortened_for) to fit.
    pub fn backtest(self, backtest: Backtest) -> Self {
        Self { backtest, ..self }
    }

    /// Sets the metric; by default RMSSE for a mean, and MASE for a median.
    pub fn metric(self, metric: Metric) -> Self {
        Self { metric: Some(metric), ..self }
    }

    /// Each candidate's score. One that the data does not suit has none, but a bad setting is an error.
    fn trials(
        &self,
        candidates: &[(String, F)],
        metric: Metric,
        history: &Panel,
        task: &Task,
    ) -> Result<Vec<Trial>> {
        let backtest = self.backtest.clone().shortened_for(history, task);
        let task = if metric.needs_quantiles() { task.clone() } else { task.point_only() };
        let trial = |(index, (settings, candidate)): (usize, &(String, F))| {
            task.report("tuning", index, candidates.len())?;
            let score = match backtest.evaluate(candidate, history, &task) {
                Err(Error::Data(_) | Error::Series { .. } | Error::TooShort { .. }) => None,
                evaluation => evaluation?.score(metric).value,
            };
            Ok(Trial { settings: settings.clone(), score })
        };
        candidates.iter().enumerate().map(trial).collect()
    }
}

impl<F: Forecaster> Forecaster for Tuned<F> {
    type Model = TunedModel;

    fn name(&self) -> String {
        let sample = Search::Random(1).candidates(0, &*self.build).unwrap_or_default();
        sample.iter().fold("tuned".into(), |name, (_, sample)| name + " " + &sample.name())
    }

    fn learn(&self, history: &Panel, task: &Task) -> Result<TunedModel> {
        let metric = self.metric.unwrap_or(Metric::for_point(task.point));
        let is_scorable =
            matches!(metric, Metric::Custom(_)) || Metric::all(&task.levels).contains(&metric);
        Error::require(is_scorable, "metric", metric, "one that the task's quantiles allow")?;
        let mut candidates = self.search.candidates(task.seed, &*self.build)?;
        let trials = self.trials(&candidates, metric, history, task)?;
        let badness = |index: &usize| {
            trials[*index].score.map_or(f64::INFINITY, |score| metric.badness(score))
        };
        let best = (0..trials.len()).min_by(|left, right| badness(left).total_cmp(&badness(right)));
        let (settings, best) = candidates.swap_remove(best.unwrap_or(0));
        // Calibrating the winner alone spares the second search that `fit` would make.
        let model = if !task.is_probabilistic() || best.gives_quantiles() {
            AnyModel::new(best.learn(history, task)?)
        } else {
            AnyModel::new(Conformal::new(best).learn(history, task)?)
        };
        Ok(TunedModel { model, settings, trials })
    }

    fn gives_quantiles(&self) -> bool {
        true
    }
}

/// One candidate of a search.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Trial {
    /// What was picked, such as `leaves = 31, rate = 0.1`.
    pub settings: String,
    /// Its score, unless it could not be backtested on this data.
    pub score: Option<f64>,
}

/// The best candidate of a search, fitted.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct TunedModel {
    model: AnyModel,
    settings: String,
    trials: Vec<Trial>,
}

impl TunedModel {
    /// The settings that were chosen: the first candidate's if none could be scored.
    pub fn settings(&self) -> &str {
        &self.settings
    }

    /// Every candidate, in the order tried.
    pub fn trials(&self) -> &[Trial] {
        &self.trials
    }
}

impl Model for TunedModel {
    fn forecast(&self, history: &Panel, task: &Task) -> Result<Forecast> {
        let is_untuned = self.trials.iter().all(|trial| trial.score.is_none());
        let message =
            format!("no candidate could be scored, so the first is used ({})", self.settings);
        let notes = history
            .ids()
            .iter()
            .filter(|_| is_untuned)
            .map(|id| Note::new(NoteKind::NoBacktest, id, &message));
        Ok(self.model.forecast(history, task)?.with_notes(notes))
    }

    fn wrapped(&self) -> Option<&dyn Model> {
        Some(&self.model)
    }

    fn carry(&self, series: lagwise_core::Series<'_>, cut: Cut<'_>) -> Vec<Checkpoint> {
        self.model.carry(series, cut)
    }

    fn calibration(&self) -> Option<&lagwise_core::Calibration> {
        self.model.calibration()
    }
}
