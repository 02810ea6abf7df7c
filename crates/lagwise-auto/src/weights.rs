//! Blend weights from backtest errors.

use std::collections::BTreeMap;

use lagwise_core::internal::Sort;
use lagwise_core::{Forecast, Panel, Point, Series};

/// How strongly the weights are held to their priors by any evidence, and more so by little.
const PULL: f64 = 0.05;
const THIN_PULL: f64 = 0.3;
/// Before that, a member's prior is divided by its own error to at most this power.
const TILT: f64 = 4.0;
/// A member with a smaller share than this is not worth fitting.
const LEAST_WEIGHT: f64 = 0.025;
const ROUNDS: usize = 50;
/// Added to each error, so that rounding does not rank members that are all but exact.
const SLACK: f64 = 1e-6;
/// In one series, a member's weight is divided by its error, beside its error in the panel, to at most this
/// power. Half of the power is reached at so many independent errors.
const OWN_TILT: (f64, f64) = (3.0, 10.0);

/// The members' backtest errors, each over the size of its series' changes.
pub(crate) struct Errors {
    members: usize,
    point: Point,
    by_series: Vec<OfSeries>,
    /// About how many independent errors they are worth.
    evidence: f64,
}

struct OfSeries {
    id: String,
    /// The steps of all its origins, by members.
    rows: Vec<f64>,
    /// The number of whole forecasts that they make up.
    forecasts: f64,
    evidence: f64,
    /// Whether it is a mean of mostly zeros. By the size of its own errors, the lowest forecast would
    /// nearly always look best, so it counts by their square, and has no weights of its own.
    is_rare: bool,
}

impl OfSeries {
    /// Its loss at errors of this size, and the slope of that.
    fn loss(&self, size: f64) -> (f64, f64) {
        let (loss, slope) = if self.is_rare { (size * size, 2.0 * size) } else { (size, 1.0) };
        (self.forecasts * loss, self.forecasts * slope)
    }
}

impl Errors {
    /// `backtests` holds, for each origin, each member's forecast.
    pub(crate) fn new(
        history: &Panel,
        members: usize,
        backtests: &[Vec<Forecast>],
        point: Point,
    ) -> Self {
        let mut errors = Self { members, point, by_series: Vec::new(), evidence: 0.0 };
        let horizon = backtests
            .iter()
            .flatten()
            .flat_map(Forecast::iter)
            .next()
            .map_or(1, |rows| rows.point.len());
        for series in history.iter() {
            let (usual, mut times, mut all) = (errors.usual_change(series), Vec::new(), Vec::new());
            for origin in backtests {
                let forecasts = origin.iter().map(|member| member.get(series.id()));
                let Some(forecasts) = forecasts.collect::<Option<Vec<_>>>() else { continue };
                let mut rows = Vec::new();
                for (step, &tick) in forecasts[0].ticks.iter().enumerate() {
                    let actual = series.value_at(tick);
                    if !actual.is_nan() {
                        rows.extend(forecasts.iter().map(|forecast| actual - forecast.point[step]));
                        times.push(tick);
                    }
                }
                // A shock that no member saw coming must not choose the weights.
                let best = (0..errors.members).map(|member| errors.size_alone(&rows, member));
                let scale = usual.max(best.fold(f64::NAN, f64::min) / 3.0);
                if scale > 0.0 && scale.is_finite() {
                    all.extend(rows.iter().map(|error| error / scale));
                }
            }
            times.order();
            times.dedup();
            let evidence =
                if usual > 0.0 { times.len() as f64 / (horizon as f64).sqrt() } else { 0.0 };
            errors.evidence += evidence;
            if !all.is_empty() {
                let zeros = series.values().iter().filter(|&&value| value == 0.0).count();
                let is_rare = point == Point::Mean && 2 * zeros > series.len();
                let (id, forecasts) =
                    (series.id().to_owned(), (all.len() / members) as f64 / horizon as f64);
                errors.by_series.push(OfSeries { id, rows: all, forecasts, evidence, is_rare });
            }
        }
        errors
    }

    /// A member's error relative to the benchmark's, unless there were no backtests.
    pub(crate) fn score(&self, member: usize, benchmark: usize) -> Option<f64> {
        let ratio = self.loss_alone(member) / self.loss_alone(benchmark);
        ratio.is_finite().then_some(ratio)
    }

    fn loss_alone(&self, member: usize) -> f64 {
        self.by_series
            .iter()
            .map(|series| series.loss(self.size_alone(&series.rows, member)).0)
            .sum()
    }

    /// For each member, the weights that it has in single series: the panel's, tilted towards the
    /// members that did better in that series than they do in the others.
    pub(crate) fn own_weights(&self, weights: &[f64]) -> Vec<BTreeMap<String, f32>> {
        let mut own = vec![BTreeMap::new(); self.members];
        let usual: Vec<f64> = (0..self.members).map(|member| self.loss_alone(member)).collect();
        for series in
            self.by_series.iter().filter(|series| self.by_series.len() > 1 && !series.is_rare)
        {
            let power = OWN_TILT.0 * series.evidence / (series.evidence + OWN_TILT.1);
            let error = |member: usize| {
                (self.size_alone(&series.rows, member) + SLACK) / (usual[member] + SLACK)
            };
            let tilted = normalised(
                (0..self.members)
                    .map(|member| weights[member] * error(member).powf(-power))
                    .collect(),
            );
            for member in (0..self.members).filter(|&member| weights[member] > 0.0) {
                own[member].insert(series.id.clone(), tilted[member] as f32);
            }
        }
        own
    }

    fn size_alone(&self, rows: &[f64], member: usize) -> f64 {
        self.size(rows.iter().copied().skip(member).step_by(self.members))
    }

    /// The weights that minimise the logarithm of the blend's error plus a multiple of their
    /// relative entropy to `priors`, by mirror descent.
    pub(crate) fn weights(&self, priors: &[f64]) -> Vec<f64> {
        let tilt = TILT * self.evidence / (self.evidence + 10.0);
        let losses: Vec<f64> = (0..self.members).map(|member| self.loss_alone(member)).collect();
        let slack =
            SLACK * self.by_series.iter().map(|series| series.forecasts).sum::<f64>().max(1.0);
        let least = losses.iter().copied().fold(f64::INFINITY, f64::min) + slack;
        let tilted = priors
            .iter()
            .zip(&losses)
            .map(|(prior, loss)| prior * (least / (loss + slack)).powf(tilt).max(1e-30));
        let priors = normalised(tilted.collect());
        let pull = PULL + THIN_PULL / self.evidence.sqrt();
        let mut weights = priors.clone();
        for round in 0..ROUNDS {
            let (loss, slopes) = self.loss_and_slopes(&weights);
            if loss <= slack {
                break;
            }
            // The step is capped, so that one wild member cannot throw the others about.
            let rate = (1.0 / pull).min(40.0 / (4 + round) as f64 + 2.0);
            let step = |((weight, prior), slope): ((&f64, &f64), f64)| {
                weight
                    * (-rate * (slope / loss - 1.0 + pull * (weight / prior).ln()))
                        .clamp(-1.0, 1.0)
                        .exp()
            };
            weights = normalised(weights.iter().zip(&priors).zip(slopes).map(step).collect());
        }
        normalised(
            weights
                .into_iter()
                .map(|weight| if weight < LEAST_WEIGHT { 0.0 } else { weight })
                .collect(),
        )
    }

    /// The sum over series of the blend's error, and its slope in each weight.
    fn loss_and_slopes(&self, weights: &[f64]) -> (f64, Vec<f64>) {
        let (mut loss, mut slopes) = (0.0, vec![0.0; self.members]);
        let mut blended = Vec::new();
        for series @ OfSeries { rows, .. } in &self.by_series {
            blended.clear();
            blended.extend(rows.chunks(self.members).map(|row| {
                row.iter().zip(weights).map(|(error, weight)| error * weight).sum::<f64>()
            }));
            let size = self.size(blended.iter().copied());
            let (own, slope) = series.loss(size);
            loss += own;
            for (row, &error) in
                rows.chunks(self.members).zip(&blended).filter(|(_, error)| **error != 0.0)
            {
                let push = if self.point == Point::Median { error.signum() } else { error / size }
                    * slope
                    / blended.len() as f64;
                slopes.iter_mut().zip(row).for_each(|(slope, error)| *slope += push * error);
            }
        }
        (loss, slopes)
    }

    /// The mean absolute value for a median, and the root mean square for a mean.
    fn size(&self, values: impl Iterator<Item = f64>) -> f64 {
        let is_median = self.point == Point::Median;
        let add = |(sum, count): (f64, f64), value: f64| {
            (sum + if is_median { value.abs() } else { value * value }, count + 1.0)
        };
        let (sum, count) = values.fold((0.0, 0.0), add);
        if is_median { sum / count } else { (sum / count).sqrt() }
    }

    /// The size of a series' seasonal changes, which are all zero where it repeats itself exactly.
    fn usual_change(&self, series: Series<'_>) -> f64 {
        let values = series.values();
        let at_lag = |lag: usize| {
            let changes = values.iter().zip(values.iter().skip(lag)).map(|(old, new)| new - old);
            self.size(changes.filter(|change| !change.is_nan()))
        };
        let season = series.panel().season();
        at_lag(if season < values.len() / 2 { season } else { 1 }).max(at_lag(1) / 50.0)
    }
}

fn normalised(mut weights: Vec<f64>) -> Vec<f64> {
    let total: f64 = weights.iter().sum();
    weights.iter_mut().for_each(|weight| *weight /= total);
    weights
}
