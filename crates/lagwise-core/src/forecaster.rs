//! The traits that every forecasting method implements.

use std::any::Any;

use crate::internal::{Checkpoint, Cut};
use crate::limits::SAMPLE_SERIES;
use crate::{
    AnyForecaster, AnyModel, Calibration, Description, Fitted, Forecast, Panel, Result, Series,
    Task,
};

/// The settings of a forecasting method.
pub trait Forecaster: Send + Sync + 'static {
    /// What it learns.
    type Model: Model;

    /// A short name for tables and messages.
    fn name(&self) -> String;

    /// Learns the parameters. Implement this, and call [`fit`](Self::fit).
    ///
    /// The task has quantile levels only if [`gives_quantiles`](Self::gives_quantiles).
    fn learn(&self, history: &Panel, task: &Task) -> Result<Self::Model>;

    /// Whether its model forecasts quantiles itself. If not, [`fit`](Self::fit) calibrates them on
    /// backtests inside the history, for about the cost of a second fit.
    fn gives_quantiles(&self) -> bool {
        false
    }

    /// Which series [`fit`](Self::fit) has it learn from. By default, all.
    fn learning(&self) -> Learning {
        Learning::Whole
    }

    /// Every stage, member and setting that a fit to `history` would use.
    fn describe(&self, _history: &Panel, _task: &Task) -> Result<Description> {
        Ok(Description::of(&self.name()))
    }

    /// This forecaster with its defaults fixed as `history` settles them, if any depend on the
    /// data. Calibration tests that one on shorter histories, since it is the one that is used.
    #[doc(hidden)]
    fn resolved(&self, _history: &Panel, _task: &Task) -> Result<Option<AnyForecaster>> {
        Ok(None)
    }

    /// The benchmark that it is, whatever it is named.
    #[doc(hidden)]
    fn benchmark(&self) -> Option<Benchmark> {
        None
    }

    /// Fits to a panel, ready to predict what follows it.
    fn fit(&self, history: &Panel, task: &Task) -> Result<Fitted<Self::Model>>
    where
        Self: Sized,
    {
        Fitted::new(self, history, task)
    }

    /// Gives it another name, for tables and messages.
    fn named(self, name: impl Into<String>) -> AnyForecaster
    where
        Self: Sized,
    {
        self.boxed().renamed(name.into())
    }

    /// Hides the type, so that different forecasters fit in one list.
    fn boxed(self) -> AnyForecaster
    where
        Self: Sized,
    {
        AnyForecaster::new(self)
    }
}

/// Which of a panel's series a forecaster learns from. Unless it needs the whole panel, its model must
/// forecast each series on its own, one that it has not seen too, and can then work in partitions.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Learning {
    /// Each series is fitted on its own, to the same result whether at the fit or when it is forecast.
    Local,
    /// At most so many series, those whose ids hash lowest. They hold about
    /// [`SAMPLE_VALUES`](crate::limits::SAMPLE_VALUES) at most, or as many more as they are more than the usual number.
    Sample(usize),
    /// All of them together.
    Whole,
}

impl Learning {
    /// The usual sample.
    pub const SAMPLE: Self = Self::Sample(SAMPLE_SERIES);

    /// The most series that anything shared is learned from, unless that takes the whole panel.
    #[doc(hidden)]
    pub fn sample_size(self) -> Option<usize> {
        match self {
            Self::Local => Some(SAMPLE_SERIES),
            Self::Sample(most) => Some(most.max(1)),
            Self::Whole => None,
        }
    }

    /// Those series of a panel.
    #[doc(hidden)]
    pub fn sample(self, panel: &Panel) -> Panel {
        self.sample_size().map_or_else(|| panel.clone(), |most| panel.sample(most))
    }
}

/// The forecasters that others are measured against.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Benchmark {
    /// The last value.
    Naive,
    /// The last value at the same phase of the season.
    SeasonalNaive,
}

/// The range that one step's forecast must lie in.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Bounds {
    /// The least value.
    pub min: f64,
    /// The greatest value.
    pub max: f64,
}

impl Bounds {
    /// No bound on either side.
    pub const NONE: Self = Self { min: f64::NEG_INFINITY, max: f64::INFINITY };

    /// The nearest value in the range. NaN stays NaN.
    #[inline]
    pub fn clamp(self, value: f64) -> f64 {
        if value < self.min {
            self.min
        } else if value > self.max {
            self.max
        } else {
            value
        }
    }

    /// The part of this range that lies in `outer`, or else the nearest end of `outer`.
    #[must_use]
    pub fn within(self, outer: Self) -> Self {
        Self { min: outer.clamp(self.min), max: outer.clamp(self.max) }
    }

    /// Raises each minimum to zero if the series was never negative.
    pub fn keep_sign(series: Series<'_>, steps: &mut [Self]) {
        if !series.values().iter().any(|&value| value < 0.0) {
            steps.iter_mut().for_each(|step| *step = step.within(Self { min: 0.0, ..Self::NONE }));
        }
    }
}

/// Learned parameters. A model holds no history: it is run over the one that it is given.
pub trait Model: Any + Send + Sync {
    /// Forecasts `task.horizon` steps after the origin of every series of `history`.
    ///
    /// The history may be the one that the model learned from, or a longer or corrected one, with
    /// other series, even ones with no value yet. A known covariate may end early, and is missing
    /// from there on. The task is the one that it learned with, perhaps for another horizon.
    fn forecast(&self, history: &Panel, task: &Task) -> Result<Forecast>;

    /// The model that this one only adjusts, series by series. By default it then answers the
    /// questions below as that model does.
    fn wrapped(&self) -> Option<&dyn Model> {
        None
    }

    /// The known covariates whose future values it reads.
    fn known_covariates(&self) -> Vec<String> {
        self.wrapped().map(Model::known_covariates).unwrap_or_default()
    }

    /// Whether each series' forecast depends on that series' history alone, so that a few
    /// series can be forecast without the rest. Unless this says so, every request forecasts them all.
    fn is_separable(&self) -> bool {
        self.wrapped().is_some_and(Model::is_separable)
    }

    /// How many of a series' last steps fill every window that it reads, if it can say. A statistic
    /// of the whole history, such as an expanding mean, is taken over the steps that there are.
    fn memory(&self, task: &Task) -> Option<usize> {
        self.wrapped()?.memory(task)
    }

    /// Its state after a series' first steps, with which it can forecast from the later ones alone.
    /// A wrapper passes this on only if it knows what its inner model sees.
    #[doc(hidden)]
    fn carry(&self, _series: Series<'_>, _cut: Cut<'_>) -> Vec<Checkpoint> {
        Vec::new()
    }

    /// Narrows the bounds of the steps after a series' origin. Calibrated quantiles stay within
    /// them. By default, a series that was never negative stays so.
    fn bounds(&self, series: Series<'_>, steps: &mut [Bounds]) {
        match self.wrapped() {
            Some(model) => model.bounds(series, steps),
            None => Bounds::keep_sign(series, steps),
        }
    }

    /// The calibration that its quantiles come from, if it holds one for exactly its own points.
    #[doc(hidden)]
    fn calibration(&self) -> Option<&Calibration> {
        None
    }

    /// The history with any further series that it forecasts, such as a hierarchy's totals.
    #[doc(hidden)]
    fn completed(&self, history: Panel) -> Result<Panel> {
        match self.wrapped() {
            Some(model) => model.completed(history),
            None => Ok(history),
        }
    }

    /// The places of the series that are sums of others, each with those of its leaves. Paths add up likewise.
    #[doc(hidden)]
    fn sums(&self, history: &Panel) -> Vec<(usize, Vec<usize>)> {
        self.wrapped().map(|model| model.sums(history)).unwrap_or_default()
    }

    /// For a generic type, the one registered type that it is saved as.
    #[doc(hidden)]
    fn erased(&self) -> Option<AnyModel> {
        None
    }

    /// What it can tell about its workings.
    fn explain(&self) -> Explanation {
        self.wrapped().map(Model::explain).unwrap_or_default()
    }
}

/// What a model can tell about its workings.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Explanation {
    /// The members of a blend.
    pub members: Vec<Member>,
    /// Features with their share of the model's importance, largest first.
    pub importance: Vec<(String, f64)>,
}

/// One member of a blend.
#[derive(Debug, Clone, PartialEq)]
pub struct Member {
    /// Its name.
    pub name: String,
    /// Its share of the blend.
    pub weight: f64,
    /// Its error in backtests on the training data, relative to seasonal naive's, if it was tested.
    pub score: Option<f64>,
}
