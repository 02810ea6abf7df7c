//! What a forecaster is asked for.

use std::fmt;
use std::ops::ControlFlow;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::internal::{Sort, parallel};
use crate::{Error, Result, limits};

/// What the point forecast estimates.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Point {
    /// The mean, which minimises squared error and adds up over series and steps.
    #[default]
    Mean,
    /// The median, which minimises absolute error.
    Median,
}

/// How far one stage of the work has come.
#[derive(Debug, Clone, Copy)]
pub struct Progress<'a> {
    /// The part of the work, such as `"trees"`.
    pub stage: &'a str,
    /// Its units of work that are done.
    pub done: usize,
    /// Its units of work in all.
    pub total: usize,
}

#[derive(Clone)]
struct Monitor(Arc<dyn Fn(Progress<'_>) -> ControlFlow<()> + Send + Sync>);

impl fmt::Debug for Monitor {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("Monitor")
    }
}

/// The steps to forecast, the quantiles, and whether the point is a mean or a median.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[must_use]
pub struct Task {
    /// The number of steps after the origin.
    pub horizon: usize,
    /// The quantile levels, rising, each strictly between 0 and 1.
    pub levels: Vec<f64>,
    /// What the point forecast estimates.
    pub point: Point,
    /// The seed of every random choice.
    pub seed: u64,
    #[serde(default)]
    has_paths: bool,
    #[serde(skip)]
    monitor: Option<Monitor>,
    #[serde(skip)]
    omitted: Vec<String>,
    #[serde(skip)]
    is_quiet: bool,
}

impl Task {
    /// The mean of each of the next `steps` steps.
    pub fn horizon(steps: usize) -> Self {
        Self {
            horizon: steps,
            levels: Vec::new(),
            point: Point::Mean,
            seed: 0,
            has_paths: false,
            monitor: None,
            omitted: Vec::new(),
            is_quiet: false,
        }
    }

    /// Asks for these quantiles too, given in any order.
    pub fn quantiles(self, levels: impl IntoIterator<Item = f64>) -> Self {
        let mut levels: Vec<f64> = levels.into_iter().collect();
        levels.order();
        levels.dedup();
        Self { levels, ..self }
    }

    /// Makes a fit learn the distribution of its errors even with no quantiles.
    /// [Paths](crate::Fitted::predict_paths) need it, and so does the median of a
    /// [total](crate::Fitted::predict_totals).
    pub fn with_paths(self) -> Self {
        Self { has_paths: true, ..self }
    }

    /// This task with what its totals need: medians do not add up, so theirs come from paths.
    #[doc(hidden)]
    pub fn with_totals(self) -> Self {
        if self.point == Point::Median { self.with_paths() } else { self }
    }

    /// Whether it asks for more than points: for quantiles or [paths](Self::with_paths).
    pub fn is_probabilistic(&self) -> bool {
        self.has_paths || !self.levels.is_empty()
    }

    /// Sets what the point forecast estimates.
    pub fn point(self, point: Point) -> Self {
        Self { point, ..self }
    }

    /// Sets the seed.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Has `monitor` called as the work goes on, from any thread. `Break` cancels the work.
    pub fn monitor(
        self,
        monitor: impl Fn(Progress<'_>) -> ControlFlow<()> + Send + Sync + 'static,
    ) -> Self {
        Self { monitor: Some(Monitor(Arc::new(monitor))), ..self }
    }

    /// This task with the monitor of another.
    #[doc(hidden)]
    pub fn monitored_like(self, other: &Self) -> Self {
        Self { monitor: other.monitor.clone(), ..self }
    }

    /// This task for another number of steps.
    pub fn with_horizon(&self, steps: usize) -> Self {
        Self { horizon: steps, ..self.clone() }
    }

    /// This task with no quantiles or paths.
    pub fn point_only(&self) -> Self {
        Self { has_paths: false, ..self.clone().quantiles([]) }
    }

    /// This task where nobody reads the notes, so that a stage may spare itself them.
    #[doc(hidden)]
    pub fn quiet(&self) -> Self {
        Self { is_quiet: true, ..self.clone() }
    }

    /// Whether it is not [quiet](Self::quiet).
    #[doc(hidden)]
    pub fn wants_notes(&self) -> bool {
        !self.is_quiet
    }

    /// Leaves an event out of the forecast, to measure its part.
    pub(crate) fn omit(&mut self, event: &str) {
        self.omitted.push(event.to_owned());
    }

    /// Whether the forecast is to be as if this event did not happen.
    #[doc(hidden)]
    pub fn omits(&self, event: &str) -> bool {
        self.omitted.iter().any(|omitted| omitted == event)
    }

    /// Tells the monitor how far a stage has come; [`Error::Cancelled`] if it says to stop.
    pub fn report(&self, stage: &str, done: usize, total: usize) -> Result<()> {
        match &self.monitor {
            Some(monitor) if monitor.0(Progress { stage, done, total }).is_break() => {
                Err(Error::Cancelled)
            }
            _ => Ok(()),
        }
    }

    /// Maps `0..count` in parallel, a thread's worth at a time, and reports the progress as `stage`.
    ///
    /// This is for pieces that each hold much memory. Under a plain parallel iterator, a thread that
    /// waits inside one would start any number of others.
    #[doc(hidden)]
    pub fn in_batches<T: Send>(
        &self,
        stage: &str,
        count: usize,
        work: impl Fn(usize) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let threads = rayon::current_num_threads();
        let piece = |index| self.report(stage, index, count).and_then(|()| work(index));
        parallel::spans(count, threads).flat_map(|batch| parallel::map(batch, piece)).collect()
    }

    /// Checks the horizon and the levels, and that a forecast of so many series is within the limits.
    #[doc(hidden)]
    pub fn check(&self, series: usize) -> Result<()> {
        Error::require(self.horizon > 0, "horizon", self.horizon, "at least 1")?;
        limits::check("the horizon", self.horizon, limits::HORIZON)?;
        for &level in &self.levels {
            Error::require(level > 0.0 && level < 1.0, "quantiles", level, "between 0 and 1")?;
        }
        let is_rising = self.levels.is_sorted_by(|lower, upper| lower < upper);
        Error::require(is_rising, "quantiles", format_args!("{:?}", self.levels), "rising")?;
        let cells = series.saturating_mul(self.horizon).saturating_mul(1 + self.levels.len());
        limits::check("the number of forecast values", cells, limits::CELLS)
    }
}
