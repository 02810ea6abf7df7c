//! What a monitor is told.

use lagwise_core::internal::usual_max_gap;
use lagwise_core::{Clock, Error, Fitted, Model, Result, Task, limits};
use serde::{Deserialize, Serialize};
use statrs::distribution::{ContinuousCDF, Normal};

use crate::Monitor;

/// The settings of a [`Monitor`].
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[must_use]
pub struct Settings {
    pub(crate) rate: f64,
    pub(crate) seasons: Option<Vec<usize>>,
    pub(crate) counters: bool,
    pub(crate) quantiles: Vec<f64>,
    pub(crate) max_series: usize,
    pub(crate) max_gap: Option<usize>,
    pub(crate) expire_after: Option<usize>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            rate: 0.001,
            seasons: None,
            counters: false,
            quantiles: Vec::new(),
            max_series: 1_000_000,
            max_gap: None,
            expire_after: None,
        }
    }
}

impl Settings {
    /// The share of ordinary values that may raise a false alarm, from 0.00001 to 0.2. By default 0.001.
    pub fn rate(self, rate: f64) -> Self {
        Self { rate, ..self }
    }

    /// The seasonal periods in steps; those under 2 mean none. By default they are the fitted
    /// model's or the clock's, and for step numbers each series finds its own.
    pub fn seasons(self, periods: impl IntoIterator<Item = usize>) -> Self {
        Self { seasons: Some(periods.into_iter().collect()), ..self }
    }

    /// Takes values as readings of counters, and judges and forecasts their increase over each step.
    pub fn counters(self, counters: bool) -> Self {
        Self { counters, ..self }
    }

    /// Gives forecasts these quantiles. A fitted model gives those of its task instead.
    pub fn quantiles(self, levels: impl IntoIterator<Item = f64>) -> Self {
        Self { quantiles: levels.into_iter().collect(), ..self }
    }

    /// The most series; a point of one more is refused. By default a million.
    pub fn max_series(self, max_series: usize) -> Self {
        Self { max_series, ..self }
    }

    /// The most steps that a series may skip, unless it resumes where the others are. By default two
    /// of the longest season, and at least 100.
    pub fn max_gap(self, steps: usize) -> Self {
        Self { max_gap: Some(steps), ..self }
    }

    /// Forgets a series that falls more than so many steps behind the latest. By default none is forgotten.
    pub fn expire_after(self, steps: usize) -> Self {
        Self { expire_after: Some(steps), ..self }
    }

    /// A monitor with no series yet, which learns each from its own points.
    pub fn build(self, clock: Clock) -> Result<Monitor> {
        Monitor::assemble(Rules::new(self, clock, None)?, None, Vec::new(), None)
    }

    /// A monitor whose expected values and forecasts are those of a fitted forecaster, from the end
    /// of its history on. Unless that history is bounded already, it is held to [`Fitted::memory`].
    pub fn follow<M: Model>(self, fitted: &Fitted<M>) -> Result<Monitor> {
        let mut fitted = fitted.boxed();
        let rules = Rules::new(self, fitted.history().clock().clone(), Some(&fitted))?;
        if let (None, Some(steps)) = (fitted.kept_steps(), fitted.memory()) {
            fitted.keep(steps.max(2 * rules.warm_up))?;
        }
        // The monitor checks times itself, against all its series.
        fitted.max_gap(usize::MAX);
        let tracks = crate::follower::tracks(&fitted, &rules)?;
        let latest = fitted.history().end();
        Monitor::assemble(rules, Some(fitted), tracks, latest)
    }
}

/// The fewest values that a band is learned from.
pub(crate) const FEWEST_VALUES: usize = 32;
/// The warm-up of a series whose seasons are not known.
const FIRST_SEARCH: usize = 100;

/// Checked settings, and what follows from them.
#[derive(Debug, Clone)]
pub(crate) struct Rules {
    pub(crate) settings: Settings,
    pub(crate) clock: Clock,
    /// Rising, unless each series is to find its own.
    pub(crate) seasons: Option<Vec<usize>>,
    /// The steps before a series is judged.
    pub(crate) warm_up: usize,
    pub(crate) max_gap: usize,
    /// The forecast's quantiles, rising.
    pub(crate) levels: Vec<f64>,
    /// The standard normal score of a band's edge.
    pub(crate) edge_score: f64,
    /// The sum of scores that shows a shift. Noise reaches it far more seldom than a band's edge.
    pub(crate) shift_evidence: f64,
}

impl Rules {
    pub(crate) fn new(settings: Settings, clock: Clock, fitted: Option<&Fitted>) -> Result<Self> {
        let Settings { rate, max_series, .. } = settings;
        Error::require((1e-5..=0.2).contains(&rate), "rate", rate, "from 0.00001 to 0.2")?;
        Error::require(max_series > 0, "max_series", max_series, "at least 1")?;
        Error::require(settings.expire_after != Some(0), "expire_after", 0, "at least 1")?;
        let task = Task::horizon(1).quantiles(settings.quantiles.iter().copied());
        task.check(1)?;
        // A panel checks the clock, and puts the seasons in order.
        let empty = lagwise_core::Panel::new(clock.clone(), [])?;
        let of_model = fitted.map(|fitted| fitted.history().seasons().to_vec());
        let seasons = settings.seasons.clone().or(of_model).or_else(|| clock.seasons());
        let seasons = seasons.map(|periods| empty.with_seasons(periods).seasons().to_vec());
        let longest = seasons.as_ref().map(|periods| periods.last().copied().unwrap_or(1));
        limits::check("the longest season", longest.unwrap_or(1), limits::HORIZON)?;
        let usual_gap = usual_max_gap(seasons.as_deref().unwrap_or_default());
        Ok(Self {
            warm_up: longest.map_or(FIRST_SEARCH, |longest| (2 * longest).max(FEWEST_VALUES)),
            max_gap: settings.max_gap.unwrap_or(usual_gap),
            levels: task.levels,
            edge_score: Normal::standard().inverse_cdf(1.0 - rate / 2.0),
            shift_evidence: 2.0 - rate.ln(),
            settings,
            clock,
            seasons,
        })
    }

    /// The length of so many steps, in ticks.
    pub(crate) fn ticks(&self, steps: usize) -> i64 {
        i64::try_from(steps).unwrap_or(i64::MAX).saturating_mul(self.clock.stride())
    }
}
