//! The distribution around any point forecast, from its errors in backtests.
//!
//! 1. A series' own history gives a [`profile`] of its noise, and with the forecast, each step's [`predictors`].
//! 2. Regressions on those give the step's [`spread`], skew and chance of zero, and the errors so
//!    standardised give the shape. Together they are its [`marginal`] distribution.
//! 3. [`paths`] join the steps by their [`dependence`], and the series by their [`ranks`].

mod analogs;
mod by_value;
mod dependence;
mod holdout;
mod marginal;
mod normal;
mod paths;
mod phases;
mod predictors;
mod profile;
mod ranks;
mod regression;
mod residuals;
mod spread;

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

pub use holdout::Holdout;
pub(crate) use paths::Joint;
pub use paths::Paths;

use crate::internal::{Sort, parallel};
use crate::{Bounds, Error, Forecast, Model, Note, NoteKind, Panel, Result, Series, Task};
use dependence::{Dependence, PERSISTENCE_LEAD, Score};
use marginal::Marginal;
use normal::NORMAL;
use predictors::Outlook;
use profile::Profile;
use ranks::Common;
use regression::Linear;
use residuals::{Residual, Tested};
use spread::Spread;

/// Series are sampled so that there are about this many errors at most.
const MOST_ERRORS: usize = 300_000;
/// Series share their shocks, so the errors at one time are worth at most this many independent ones.
const MOST_AT_ONE_TIME: f64 = 200.0;

/// Narrows the bounds of the steps after a series' origin.
pub(crate) type Narrow<'a> = &'a (dyn Fn(Series<'_>, &mut [Bounds]) + Sync);

/// What turns a model's point forecasts into quantiles, totals and paths.
///
/// [`Forecaster::fit`](crate::Forecaster::fit) makes one for every model that has no quantiles of
/// its own. A forecaster that runs backtests anyway can make its own from them.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Calibration {
    levels: Vec<f64>,
    scope: Scope,
    spread: Spread,
    /// For each class of persistence.
    dependence: [Dependence; 3],
    common: Common,
    /// By the id of each series that was tested.
    records: Arc<BTreeMap<String, Record>>,
}

/// How every series is read.
#[derive(Debug, Clone, Serialize, Deserialize)]
struct Scope {
    /// The steps that backtests reached; 0 if there were none.
    reach: usize,
    /// The age in steps at which a value counts half.
    memory: usize,
    /// The step between the values of the panel's counts; 0 if it has none.
    unit: f64,
    covariates: Vec<String>,
}

/// What is kept of one series' backtest errors.
#[derive(Debug, Clone, Serialize, Deserialize)]
struct Record {
    own: f64,
    #[serde(with = "serde_bytes")]
    ranks: Vec<u8>,
}

impl Calibration {
    /// Calibrates `levels` on `backtests`: point forecasts of consecutive steps, made from earlier
    /// cuts of `history` by models that had not seen what followed. With none, the quantiles follow
    /// from each series' own changes, and forecasts carry a note that says so.
    pub fn new(history: &Panel, backtests: &[Forecast], levels: &[f64]) -> Self {
        let steps = backtests.iter().flat_map(Forecast::iter).map(|rows| rows.point.len()).max();
        let steps = steps.unwrap_or(1);
        let history =
            &history.settled().sample((MOST_ERRORS / (steps * backtests.len()).max(1)).max(1));
        let longest = history.seasons().last().copied().unwrap_or(1);
        let mut scope = Scope {
            reach: steps,
            memory: longest.max(steps).max(6).saturating_mul(4),
            unit: unit(history),
            covariates: predictors::covariates(history.covariates()),
        };
        let mut tested = residuals::gather(&scope, history, backtests);
        let all = || tested.iter().flat_map(|series| &series.residuals);
        scope.reach = all().map(|residual| residual.step + 1).max().unwrap_or(0);

        let evidence = evidence(&tested, scope.reach);
        let worth = evidence / all().count().max(1) as f64;
        let spread = Spread::learn(&mut tested, evidence, scope.covariates.len());

        let scores =
            |series: &Tested<'_>| series.residuals.iter().map(|one| score(&spread, one)).collect();
        let scores: Vec<Vec<Score>> = parallel::map(&tested, scores);
        let ids: Vec<&str> = tested.iter().map(|series| series.id).collect();
        let (dependence, (common, ranks)) =
            parallel::join(|| Dependence::learn(&scores, worth), || Common::learn(&scores, &ids));
        let record = |(series, ranks): (&Tested<'_>, _)| {
            (series.id.to_owned(), Record { own: series.own, ranks })
        };
        let records = Arc::new(tested.iter().zip(ranks).map(record).collect());
        Self { levels: levels.to_vec(), scope, spread, dependence, common, records }
    }

    /// Adds the quantiles to a point forecast of the steps after each origin of `history`. A series
    /// that was never negative gets no negative quantile, unless the point forecast is negative.
    pub fn apply(&self, history: &Panel, forecast: Forecast) -> Result<Forecast> {
        self.within(&Bounds::keep_sign, history, forecast)
    }

    /// The same for a forecast of `model`, whose [bounds](Model::bounds) the quantiles keep to.
    #[doc(hidden)]
    pub fn apply_to(
        &self,
        model: &dyn Model,
        history: &Panel,
        forecast: Forecast,
    ) -> Result<Forecast> {
        self.within(&|series, steps| model.bounds(series, steps), history, forecast)
    }

    /// The running totals of a point forecast of `model`, with the quantiles of `task`.
    #[doc(hidden)]
    pub fn totals(
        &self,
        model: &dyn Model,
        history: &Panel,
        forecast: Forecast,
        task: &Task,
    ) -> Result<Forecast> {
        forecast.check(history, &task.point_only())?;
        let narrow = &|series: Series<'_>, steps: &mut [Bounds]| model.bounds(series, steps);
        Joint { calibration: self, narrow, history, forecast, task }.totals()
    }

    /// A calibration from a summary of backtests that reached so many steps. If `size` is
    /// `(first, power)`, their mean absolute error at step `h` was `first · h^power` times a series' mean change.
    #[doc(hidden)]
    pub fn from_summary(
        levels: Vec<f64>,
        (reach, memory): (usize, usize),
        size: Option<(f64, f64)>,
    ) -> Self {
        let mut spread = Spread::assumed(0);
        if let Some((first, power)) = size {
            spread.size = Linear::assumed(&predictors::power_law(first, power));
        }
        let scope = Scope { reach, memory, unit: 0.0, covariates: Vec::new() };
        let (dependence, common, records) =
            (Dependence::learn(&[], 0.0), Common::default(), Arc::default());
        Self { levels, scope, spread, dependence, common, records }
    }

    fn within(&self, narrow: Narrow<'_>, history: &Panel, forecast: Forecast) -> Result<Forecast> {
        if forecast.ids() != history.ids() {
            return Err(Error::Data("the forecast is not of the history's series".into()));
        }
        // Found once, and not by each thread at once.
        history.seasons();
        let of_series = |series: Series<'_>| {
            self.marginals(narrow, series, &forecast).0.into_iter().flat_map(|marginal| {
                self.levels.iter().map(move |&level| marginal.quantile(&self.spread.sides, level))
            })
        };
        let quantiles = history.par_map(|series| Vec::from_iter(of_series(series))).concat();
        Ok(forecast.with_quantiles(&self.levels, quantiles)?.with_notes(self.notes(history)))
    }

    /// The distribution of each step of one series' forecast, and the series' class of persistence.
    fn marginals(
        &self,
        narrow: Narrow<'_>,
        series: Series<'_>,
        forecast: &Forecast,
    ) -> (Vec<Marginal>, usize) {
        let (points, disagreement) =
            (forecast.series(series.index()).point, forecast.disagreement(series.index()));
        let outlook = self.scope.outlook(series, series.len(), points.len());
        let own = self.records.get(series.id()).map_or(0.0, |record| record.own);
        let mut bounds = vec![Bounds::NONE; points.len()];
        narrow(series, &mut bounds);
        let (profile, mut row) = (&outlook.profile, Vec::new());
        let marginal = |(step, (&point, bounds)): (usize, (&f64, Bounds))| {
            // With no value to go by, the forecast is the only measure of the series' size.
            let level = if profile.level > 0.0 { profile.level } else { point.abs() };
            if level == 0.0 || !(point / level).is_finite() {
                return Marginal::exactly(point);
            }
            row.clear();
            let gap = disagreement.get(step).map(|gap| gap / level);
            let log_noise = outlook.row(step, point / level, gap, own, &mut row);
            let may_be_zero =
                profile.zeros.is_some() && profile.level > 0.0 && point >= bounds.min.min(0.0);
            let found = self.spread.marginal(&row, point / level, log_noise, may_be_zero);
            let pulls = outlook.analogs.at(step).map_or([0.0; 5], |analogs| {
                analogs::pull(analogs, found.knots(&self.spread.sides))
            });
            let min = if point < bounds.min { f64::MIN } else { bounds.min.max(f64::MIN) };
            Marginal {
                centre: found.centre * level,
                scales: found.scales.map(|scale| scale * level),
                shifts: pulls.map(|pull| self.spread.analog_weight * pull * level),
                unit: profile.unit,
                bounds: Bounds { min, max: bounds.max.min(f64::MAX) },
                ..found
            }
        };
        (
            points.iter().zip(bounds).enumerate().map(marginal).collect(),
            dependence::persistence(profile),
        )
    }

    fn ranks(&self, id: &str) -> Vec<u8> {
        self.records.get(id).map_or_else(|| self.common.ranks(id), |record| record.ranks.clone())
    }

    fn notes<'a>(&self, history: &'a Panel) -> impl Iterator<Item = Note> + use<'a> {
        let message = "too short to backtest, so its intervals follow from its own changes alone";
        let untested = if self.scope.reach == 0 { history.ids() } else { &[] };
        untested.iter().map(move |id| Note::new(NoteKind::NoBacktest, id, message))
    }
}

impl Scope {
    /// A series as it stood with `len` values, for so many steps.
    fn outlook<'a>(&self, series: Series<'a>, len: usize, steps: usize) -> Outlook<'a> {
        let profile =
            Profile::new(series, len, steps.max(PERSISTENCE_LEAD), self.memory, self.unit);
        Outlook::new(series, len, steps, profile, self.reach, &self.covariates)
    }
}

/// The number of independent errors that the residuals are worth. Those of one forecast move
/// together, the more so where changes last, and so do those of one time.
fn evidence(tested: &[Tested<'_>], reach: usize) -> f64 {
    let of_series = |series: &Tested<'_>| {
        let classes = series.residuals.iter().map(|residual| residual.persistence as f64);
        let power = 0.5 + 0.125 * classes.sum::<f64>() / series.residuals.len() as f64;
        series.times as f64 / (reach as f64).powf(power)
    };
    let each = || tested.iter().map(of_series);
    each().sum::<f64>().min(MOST_AT_ONE_TIME * each().fold(0.0, f64::max))
}

/// Where a residual fell in its distribution, as a normal value.
fn score(spread: &Spread, residual: &Residual) -> Score {
    let Residual { origin, step, persistence, point, log_noise, may_be_zero, .. } = *residual;
    let marginal = spread.marginal(&residual.row, point, log_noise, may_be_zero);
    let level = match residual.is_zero {
        true => marginal.zero * residual.lot,
        false => marginal.level(&spread.sides, residual.actual),
    };
    let (value, reliability) = (NORMAL.quantile(level), normal::reliability(marginal.zero));
    Score { origin, step, persistence, value, reliability }
}

/// The step between the values of a panel's counts: 1 for whole numbers, and 0 if it has no counts.
///
/// It is the largest power of two that divides a series' values, so that it scales with the panel.
fn unit(history: &Panel) -> f64 {
    /// A series that spans more units than this may be whole only because its digits ran out.
    const MOST_UNITS: f64 = (1 << 22) as f64;
    let lowest_bit = |value: f64| {
        let cleared = value.to_bits() & (value.to_bits() - 1);
        if cleared >> 52 == value.to_bits() >> 52 { value - f64::from_bits(cleared) } else { value }
    };
    let of_series = |series: Series<'_>| {
        let present = || series.values().iter().rev().take(10_000).filter(|value| !value.is_nan());
        let first = present().next()?;
        let sizes = || present().map(|value| value.abs()).filter(|&size| size > 0.0);
        let (unit, most) = (sizes().map(lowest_bit).reduce(f64::min)?, sizes().fold(0.0, f64::max));
        (most / unit < MOST_UNITS && present().any(|value| value != first)).then_some(unit)
    };
    let mut units: Vec<f64> = history.par_map(of_series).into_iter().flatten().collect();
    units.order();
    units.get(units.len() / 4).copied().unwrap_or(0.0)
}
