//! Backtest errors, each with what was known at its origin.

use std::cell::LazyCell;

use lagwise_regress::hash;

use super::Scope;
use super::analogs::Knots;
use super::predictors::OWN;
use super::profile::Profile;
use super::regression::Linear;
use crate::internal::{Sort, parallel};
use crate::{Forecast, Panel, Series};

/// The number of times at which a series' own errors count half.
const OWN_WORTH: f64 = 12.0;

/// One backtest forecast whose outcome is known. Values are shares of the series' level.
pub(super) struct Residual {
    pub(super) origin: usize,
    pub(super) step: usize,
    pub(super) position: usize,
    pub(super) point: f64,
    /// For a count, it is spread evenly over the values that round to it.
    pub(super) actual: f64,
    pub(super) log_noise: f64,
    pub(super) may_be_zero: bool,
    pub(super) is_zero: bool,
    pub(super) persistence: usize,
    /// A seeded number from 0 to 1, which breaks ties and thins the rows.
    pub(super) lot: f64,
    pub(super) row: Vec<f32>,
    pub(super) analogs: Option<Knots>,
}

/// One series' residuals, by origin and step.
pub(super) struct Tested<'a> {
    pub(super) id: &'a str,
    pub(super) residuals: Vec<Residual>,
    /// The number of different times that they are about.
    pub(super) times: usize,
    /// The logarithm of its errors' size, over the other series'.
    pub(super) own: f64,
}

/// A number from 0 to 1, both left out, from a hash.
#[inline]
pub(super) fn uniform(hash: u64) -> f64 {
    ((hash >> 12) as f64 + 0.5) / (1u64 << 52) as f64
}

/// The series of `history` that `backtests` forecast.
pub(super) fn gather<'a>(
    scope: &Scope,
    history: &'a Panel,
    backtests: &[Forecast],
) -> Vec<Tested<'a>> {
    let mut tested = history.par_map(|series| Tested::new(scope, series, backtests));
    tested.retain(|tested| tested.times > 0);
    tested
}

impl<'a> Tested<'a> {
    fn new(scope: &Scope, series: Series<'a>, backtests: &[Forecast]) -> Self {
        let (mut residuals, seed) = (Vec::new(), hash::of_text(series.id(), 0));
        let latest = LazyCell::new(|| {
            Profile::new(series, series.len(), 1, scope.memory, scope.unit).mean_change()
        });
        for (origin, forecast) in backtests.iter().enumerate() {
            let Some(index) = crate::panel::position(forecast.ids(), series.id()) else { continue };
            let rows = forecast.series(index);
            let start = rows.ticks.first().and_then(|&tick| series.position(tick));
            let Some(start) = start.filter(|&start| start < series.len()) else { continue };
            let outlook = scope.outlook(series, start, rows.point.len());
            let (profile, disagreement) = (&outlook.profile, forecast.disagreement(index));
            // A shock that has since more than tripled the series' changes must not count twice.
            let counted = (*latest / profile.mean_change() - 2.0).max(1.0).ln();
            for (step, (point, &actual)) in
                rows.point.iter().zip(&series.values()[start..]).enumerate()
            {
                let (point, position) = (point / profile.level, start + step);
                let jitter = profile.unit * (uniform(hash::mix(seed ^ position as u64)) - 0.5);
                let (is_zero, actual) = (actual == 0.0, (actual + jitter) / profile.level);
                // With no value, or nothing but zeros before, there is nothing to measure.
                if !(actual - point).is_finite() {
                    continue;
                }
                let (mut row, gap) =
                    (Vec::new(), disagreement.get(step).map(|gap| gap / profile.level));
                let log_noise = outlook.row(step, point, gap, 0.0, &mut row) + counted;
                let may_be_zero = profile.zeros.is_some();
                residuals.push(Residual {
                    origin,
                    step,
                    position,
                    point,
                    actual,
                    log_noise,
                    may_be_zero,
                    is_zero: is_zero && may_be_zero,
                    persistence: super::dependence::persistence(profile),
                    lot: uniform(hash::mix(hash::mix(seed ^ origin as u64) ^ step as u64)),
                    row,
                    analogs: outlook.analogs.at(step),
                });
            }
        }
        let mut positions: Vec<usize> =
            residuals.iter().map(|residual| residual.position).collect();
        positions.order();
        positions.dedup();
        Self { id: series.id(), residuals, times: positions.len(), own: 0.0 }
    }

    /// The position that parts the earlier half of its times from the later.
    fn middle(&self) -> usize {
        let positions = || self.residuals.iter().map(|residual| residual.position);
        (positions().min().unwrap_or(0) + positions().max().unwrap_or(0)).div_ceil(2)
    }
}

/// Sets how large each series' errors were, beside the others'. A residual is told only of the other
/// half of the series' times, as a forecast is told only of the past.
pub(super) fn compare_series(
    tested: &mut [Tested<'_>],
    size: &Linear,
    error: impl Fn(&Residual) -> f64 + Sync,
) {
    // For each half, the logarithm of its typical error, and its number of times.
    let halves = |series: &Tested<'_>| {
        let (mut sums, middle) = ([(0.0, 0.0); 2], series.middle());
        for residual in series.residuals.iter().filter(|residual| !residual.is_zero) {
            let root = (error(residual) / size.at(&residual.row).exp()).abs().sqrt();
            let (roots, count) = &mut sums[usize::from(residual.position >= middle)];
            (*roots, *count) = (*roots + root.min(4.0), *count + 1.0);
        }
        let times = series.times as f64 / series.residuals.len() as f64;
        sums.map(|(roots, count)| (2.0 * (0.05 + roots / f64::max(count, 1.0)).ln(), count * times))
    };
    let mut found: Vec<[(f64, f64); 2]> = parallel::map(tested.iter(), halves);
    let shrunk = |halves: &mut dyn Iterator<Item = (f64, f64)>, prior_times: f64| {
        let (sum, times) = halves
            .fold((0.0, prior_times), |sum, (size, times)| (sum.0 + size * times, sum.1 + times));
        sum / times
    };
    for half in 0..2 {
        let mean = shrunk(&mut found.iter().map(|halves| halves[half]), f64::MIN_POSITIVE);
        found.iter_mut().for_each(|halves| halves[half].0 -= mean);
    }
    for (series, halves) in tested.iter_mut().zip(found) {
        let others = [1, 0].map(|half| shrunk(&mut [halves[half]].into_iter(), OWN_WORTH) as f32);
        let middle = series.middle();
        series.own = shrunk(&mut halves.into_iter(), OWN_WORTH);
        for residual in &mut series.residuals {
            residual.row[OWN] = others[usize::from(residual.position >= middle)];
        }
    }
}
