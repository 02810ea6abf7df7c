//! A seasonal profile with a long autoregression on the departures from it.

use std::collections::BTreeMap;

use lagwise_core::internal::{Sort, parallel};
use lagwise_core::{
    Error, Forecast, Forecaster, Learning, Model, Panel, Point, Result, Series, Task,
};
use lagwise_window::Stat;
use lagwise_window::internal::steps_a_year;
use serde::{Deserialize, Serialize};

/// The least weights of the latest cycle that are tried. With 0, all cycles count alike.
const RATES: [f64; 3] = [0.0, 0.15, 0.5];
/// The half-widths of the smoothing that are tried, as shares of the period, and the greatest in steps.
const SMOOTHING: [f64; 2] = [1.0 / 40.0, 1.0 / 14.0];
const WIDEST: usize = 24;
/// It reads so many cycles, within these numbers of steps, but never under four cycles.
const CYCLES: usize = 40;
const STEPS: (usize, usize) = (2000, 20_000);
/// The autoregression spans two of the shortest season, within these orders, and a fifth of the values at most.
const ORDERS: (usize, usize) = (8, 400);

/// Each series as a slowly changing seasonal profile, plus departures from it that decay.
///
/// With `z` the series, or its square root for the median of one that was never negative, the profile
/// is `c[t] = c[t − p] + γ (s[t − p] − c[t − p])`, where `s` is `z` smoothed over neighbouring steps. The
/// period `p`, the rate `γ` and the smoothing are those that forecast best half a horizon ahead. The
/// departures `z − c` follow a long autoregression, fitted by Burg's method with shrinkage.
///
/// It needs only a cycle and a quarter, and costs next to nothing. It reads no covariate.
#[derive(Debug, Clone, Copy)]
pub struct ProfileAr;

/// What [`ProfileAr`] learns.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct ProfileArModel {
    horizon: usize,
    series: BTreeMap<String, Parameters>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
struct Parameters {
    is_rooted: bool,
    steps: usize,
    period: usize,
    rate: f64,
    half_width: usize,
    coefficients: Vec<f64>,
}

impl Forecaster for ProfileAr {
    type Model = ProfileArModel;

    fn name(&self) -> String {
        "profile-ar".into()
    }

    fn learning(&self) -> Learning {
        Learning::Local
    }

    fn learn(&self, history: &Panel, task: &Task) -> Result<ProfileArModel> {
        let begun = Vec::from_iter(history.iter().filter(|series| series.last_present().is_some()));
        let fit = |series: Series<'_>| {
            (series.id().to_owned(), Parameters::fit(series, task.horizon, task.point))
        };
        Ok(ProfileArModel {
            horizon: task.horizon,
            series: parallel::map(begun, fit).into_iter().collect(),
        })
    }
}

impl Model for ProfileArModel {
    fn forecast(&self, history: &Panel, task: &Task) -> Result<Forecast> {
        Forecast::per_series(history, task, |series, slots| {
            if series.last_present().is_none() {
                return Err(Error::series(series.id(), "it has no value"));
            }
            match self.series.get(series.id()) {
                Some(parameters) => parameters.forecast(series.values(), slots.point),
                None => Parameters::fit(series, self.horizon, task.point)
                    .forecast(series.values(), slots.point),
            }
            Ok(())
        })
    }

    fn memory(&self, _: &Task) -> Option<usize> {
        // It averages over the cycles that there are, and needs the last few.
        Some(
            self.series
                .values()
                .map(|own| own.period.saturating_mul(8).max(3 * own.coefficients.len()))
                .max()
                .unwrap_or(1),
        )
    }

    fn is_separable(&self) -> bool {
        true
    }
}

impl Parameters {
    fn fit(series: Series<'_>, horizon: usize, point: Point) -> Self {
        let panel = series.panel();
        // On days, the weather comes round after 365 of them. On shorter steps a year has too many phases.
        let year = steps_a_year(panel.clock(), panel.seasons()).filter(|&year| year <= 364);
        let periods =
            panel.seasons().iter().copied().chain(year.map(|year| year + usize::from(year == 364)));
        let mut periods: Vec<usize> =
            periods.filter(|&period| series.len() / 5 * 4 >= period).chain([1]).collect();
        periods.order();
        periods.dedup();
        let longest = periods[periods.len() - 1];
        let mut best = Self {
            is_rooted: point == Point::Median && !series.values().iter().any(|&value| value < 0.0),
            steps: (CYCLES * longest).clamp(STEPS.0, STEPS.1).max(4 * longest),
            period: 1,
            rate: 0.0,
            half_width: 0,
            coefficients: Vec::new(),
        };
        let values = best.read(series.values());
        let lag = horizon.div_ceil(2).min(values.len() / 4).max(1);
        let (first, mut least) =
            ((longest + lag).min(values.len() * 3 / 4).max(lag), f64::INFINITY);
        for period in periods {
            let widths = SMOOTHING.map(|share| (share * period as f64) as usize);
            let mut widths = [[0, usize::from(period >= 12)], widths].concat();
            widths.retain(|&width| width <= WIDEST);
            widths.order();
            widths.dedup();
            for half_width in widths {
                let smooth = smoothed(&values, half_width);
                for &rate in &RATES[..if period == 1 { 1 } else { RATES.len() }] {
                    let error = error_ahead(
                        &departures(&values, &profile(&smooth, period, rate, 0)),
                        first,
                        lag,
                    );
                    if error < least {
                        (least, best.period, best.rate, best.half_width) =
                            (error, period, rate, half_width);
                    }
                }
            }
        }
        let rest = departures(&values, &best.profile(&values, 0));
        let rest: Vec<f64> = rest
            .into_iter()
            .skip(best.period)
            .map(|value| if value.is_nan() { 0.0 } else { value })
            .collect();
        let order = panel.season().saturating_mul(2).saturating_add(2).clamp(ORDERS.0, ORDERS.1);
        Self { coefficients: burg(&rest, order.min(rest.len() / 5)), ..best }
    }

    /// The last steps, reaching back from the last value if a gap ends the series.
    fn read(&self, values: &[f64]) -> Vec<f64> {
        let end = values.iter().rposition(|value| !value.is_nan()).map_or(0, |last| last + 1);
        let root = |&value: &f64| {
            if !self.is_rooted {
                value
            } else if value < 0.0 {
                0.0
            } else {
                value.sqrt()
            }
        };
        values[end.saturating_sub(self.steps.max(1))..].iter().map(root).collect()
    }

    fn profile(&self, values: &[f64], ahead: usize) -> Vec<f64> {
        profile(
            &smoothed(values, self.half_width.min(WIDEST)),
            self.period.max(1),
            self.rate,
            ahead,
        )
    }

    fn forecast(&self, history: &[f64], points: &mut [f64]) {
        let values = self.read(history);
        let (profile, mean) = (self.profile(&values, points.len()), Stat::Mean.of(&values));
        let last = values.iter().rposition(|value| !value.is_nan()).unwrap_or(0);
        let mut rest: Vec<f64> = Vec::new();
        for (at, &usual) in
            profile.iter().enumerate().skip(last.saturating_sub(3 * self.coefficients.len()))
        {
            let usual = if usual.is_nan() { mean } else { usual };
            let expected = || {
                self.coefficients
                    .iter()
                    .zip(rest.iter().rev())
                    .map(|(weight, past)| weight * past)
                    .sum()
            };
            let departure = values
                .get(at)
                .filter(|value| !value.is_nan())
                .map_or_else(expected, |value| value - usual);
            rest.push(departure);
            if let Some(step) = at.checked_sub(values.len()) {
                points[step] = if self.is_rooted {
                    (usual + departure).max(0.0).powi(2)
                } else {
                    usual + departure
                };
            }
        }
    }
}

/// A triangular mean of each value's neighbours, narrower near the ends.
fn smoothed(values: &[f64], half_width: usize) -> Vec<f64> {
    let at = |centre: usize| {
        let reach = half_width.min(centre).min(values.len() - 1 - centre);
        let near = (centre - reach..=centre + reach).filter(|&at| !values[at].is_nan());
        let weighted = near.map(|at| ((reach + 1 - at.abs_diff(centre)) as f64, values[at]));
        let (sum, total) = weighted
            .fold((0.0, 0.0), |all, (weight, value)| (all.0 + weight * value, all.1 + weight));
        sum / total
    };
    if half_width == 0 { values.to_vec() } else { (0..values.len()).map(at).collect() }
}

/// The profile at each step and at so many `ahead`, each from earlier cycles alone.
fn profile(smooth: &[f64], period: usize, rate: f64, ahead: usize) -> Vec<f64> {
    let mut profile = vec![f64::NAN; smooth.len() + ahead];
    let mut counts = vec![0.0; period.min(profile.len())];
    for (earlier, phase) in (0..profile.len().saturating_sub(period)).zip((0..period).cycle()) {
        let old = profile[earlier];
        profile[earlier + period] =
            smooth.get(earlier).filter(|value| !value.is_nan()).map_or(old, |&value| {
                counts[phase] += 1.0;
                if old.is_nan() {
                    value
                } else {
                    old + rate.max(1.0 / counts[phase]) * (value - old)
                }
            });
    }
    profile
}

fn departures(values: &[f64], profile: &[f64]) -> Vec<f64> {
    values.iter().zip(profile).map(|(value, usual)| value - usual).collect()
}

/// The mean absolute error, from `first` on, of each departure as a share of the one `lag` steps before.
fn error_ahead(departures: &[f64], first: usize, lag: usize) -> f64 {
    let later = departures.get(first..).unwrap_or_default();
    let pairs =
        || departures[first - lag..].iter().zip(later).filter(|(old, new)| !(*old + *new).is_nan());
    let (cross, squares) =
        pairs().fold((0.0, 0.0), |all, (old, new)| (all.0 + old * new, all.1 + old * old));
    let share = if squares > 0.0 { (cross / squares).clamp(0.0, 1.0) } else { 0.0 };
    let (sum, count) = pairs()
        .fold((0.0, 0.0), |all, (old, new)| (all.0 + (new - share * old).abs(), all.1 + 1.0));
    sum / count
}

/// An autoregression's coefficients, the latest lag first (Burg, 1967). The `m`th partial
/// autocorrelation is shrunk by `t² / (t² + 2 ln m)`, where `t` is its t-statistic.
fn burg(values: &[f64], order: usize) -> Vec<f64> {
    let (mut forward, mut backward) = (values.to_vec(), values.to_vec());
    let mut coefficients: Vec<f64> = Vec::new();
    for lag in 1..=order {
        let (forward, backward) = (&mut forward[lag..], &mut backward[..values.len() - lag]);
        let [ahead, behind] = [&*forward, &*backward].map(ndarray::aview1);
        let partial = 2.0 * ahead.dot(&behind) / (ahead.dot(&ahead) + behind.dot(&behind));
        let signal = partial * partial * forward.len() as f64;
        let partial = partial * signal
            / (signal + 2.0 * (1.0 - partial * partial) * (lag as f64).ln().max(0.3));
        if !partial.is_finite() {
            break;
        }
        for (ahead, behind) in forward.iter_mut().zip(backward) {
            (*ahead, *behind) = (*ahead - partial * *behind, *behind - partial * *ahead);
        }
        let mirrored = coefficients.iter().zip(coefficients.iter().rev());
        coefficients =
            mirrored.map(|(own, other)| own - partial * other).chain([partial]).collect();
    }
    coefficients
}
