//! How far each cell of a series lies from its local baseline, and what that says of a set of days.

use std::cell::OnceCell;
use std::ops::Range;

use lagwise_core::Series;
use lagwise_core::internal::trimmed_mean;

use super::grid::{Grain, Grid, Shares, weekday};
use crate::robust::{evidence, mean, median, noise, running_mean, running_median};

/// An effect is judged on so many of its last occurrences.
pub(super) const OCCURRENCES: usize = 36;
/// The noise counts as known from so many values, which allows for heavy tails.
const FREEDOM: f64 = 10.0;
/// A phase under this share of the level is closed, and a ratio to it would be noise.
const CLOSED: f64 = 0.05;
/// A day counts if it has this share of its steps.
const COMPLETE: f64 = 0.9;
/// With less noise than this, as a share of the level, a series is exact.
const LEAST_NOISE: f64 = 1e-6;
/// An occurrence is near the effect within this share of it, or else so many times the noise. A flood
/// that comes some time in April is a season, and no special day.
const NEAR: (f64, f64) = (0.35, 1.5);
/// The pattern of the weekdays or months is that of so many cycles around a cell. If it could not drift,
/// every Saturday of a month would come to look special.
const PATTERN_CYCLES: usize = 27;
/// The years after which a monthly series has a seasonal pattern of its own.
const SEASONAL_YEARS: usize = 3;

/// A series by cells, with its effects so far taken off.
pub(super) struct Residuals<'a> {
    pub(super) grid: &'a Grid,
    pub(super) cells: Range<usize>,
    /// Whether effects are shares of the regular part, as they are in a series that was never negative.
    pub(super) is_ratio: bool,
    /// Whether most values are other than zero, so that medians say something.
    pub(super) is_dense: bool,
    actual: Vec<f64>,
    /// `actual / baseline − 1 − effects`, or `actual − baseline − effects`.
    values: Vec<f64>,
    least_noise: f64,
    /// For 1, 2, 4, 8 and 16 cells, the noise of their sum over the root of their number.
    noises: [OnceCell<f64>; 5],
}

/// What a series shows of one set of days.
#[derive(Debug, Clone, Copy)]
pub(super) struct Estimate {
    pub(super) size: f64,
    pub(super) variance: f64,
    pub(super) evidence: f64,
    pub(super) occurrences: usize,
    /// Whether most occurrences lie near the size.
    pub(super) is_steady: bool,
}

impl<'a> Residuals<'a> {
    /// The mean of each cell of a series' history.
    pub(super) fn cell_means(series: Series<'_>, grid: &Grid) -> Vec<f64> {
        let (cells, values) = (grid.cells(series, series.len()), series.values());
        if cells.len() == values.len() {
            return values.to_vec();
        }
        let usual = values.len() as f64 / cells.len() as f64;
        let of_cell = |span: Range<usize>| {
            let present = || {
                values[span.start..span.end.min(values.len())]
                    .iter()
                    .filter(|value| !value.is_nan())
            };
            let wanted = if span.start == 0 { usual } else { span.len() as f64 };
            if present().count() as f64 >= COMPLETE * wanted {
                mean(present().copied())
            } else {
                f64::NAN
            }
        };
        cells.map(|cell| of_cell(grid.positions(series, cell))).collect()
    }

    /// `actual` has a value for each cell from `first`.
    pub(super) fn new(grid: &'a Grid, first: usize, actual: Vec<f64>) -> Self {
        let is_ratio = !actual.iter().any(|&value| value < 0.0);
        let least_noise =
            LEAST_NOISE * if is_ratio { 1.0 } else { mean(actual.iter().map(|value| value.abs())) };
        let (cells, noises) = (first..first + actual.len(), Default::default());
        let mut residuals = Self {
            grid,
            cells,
            is_ratio,
            is_dense: true,
            actual,
            values: Vec::new(),
            least_noise,
            noises,
        };
        residuals.rebase([]);
        residuals
    }

    /// The number of phases that the baseline tells apart.
    fn period(&self) -> usize {
        match self.grid.grain {
            Grain::Day => 7,
            Grain::Month(period) if self.cells.len() >= SEASONAL_YEARS * period => period,
            _ => 1,
        }
    }

    /// Measures the baseline anew, from the series without these effects: a running median, times or
    /// plus a pattern of the weekdays or the months.
    pub(super) fn rebase<'b>(&mut self, effects: impl IntoIterator<Item = (&'b Shares, f64)>) {
        let (is_ratio, period) = (self.is_ratio, self.period());
        let mut totals = vec![0.0; self.actual.len()];
        for (shares, size) in effects {
            self.own(shares)
                .iter()
                .for_each(|&(cell, share)| totals[cell - self.cells.start] += size * share);
        }
        let without = |value: f64, part: f64| match is_ratio {
            true if part > CLOSED => value / part,
            true => f64::NAN,
            false => value - part,
        };
        let neutral = f64::from(is_ratio);
        let regular: Vec<f64> = self
            .actual
            .iter()
            .zip(&totals)
            .map(|(&value, total)| without(value, neutral + total))
            .collect();
        // A fortnight of special days must not move the median.
        let half = match self.grid.grain {
            Grain::Day => 14,
            Grain::Week => 4,
            Grain::Month(year) => year.div_ceil(2),
        };
        let phase = |at: usize| match self.grid.grain {
            Grain::Day => weekday(self.grid.days[self.cells.start + at].0) as usize,
            _ => at % period,
        };
        // A mean over part of a week would differ from weekday to weekday.
        let whole = if self.grid.grain == Grain::Day { half + 3 } else { half };
        let mut by_phase = vec![Vec::with_capacity(regular.len() / period + 1); period];
        for (at, (&value, level)) in regular.iter().zip(running_mean(&regular, whole)).enumerate() {
            by_phase[phase(at)].push(if is_ratio { value / level } else { value - level });
        }
        let centres = |values: Vec<f64>| {
            let zeros = values.iter().filter(|&&value| value == 0.0).count();
            match period {
                1 => vec![neutral; values.len()],
                _ if 4 * zeros < values.len() => running_median(&values, PATTERN_CYCLES / 2),
                _ => running_mean(&values, 2 * PATTERN_CYCLES),
            }
            .into_iter()
        };
        let mut centres: Vec<_> = by_phase.into_iter().map(centres).collect();
        let pattern: Vec<f64> =
            (0..regular.len()).filter_map(|at| centres[phase(at)].next()).collect();
        let adjusted: Vec<f64> =
            regular.iter().enumerate().map(|(at, &value)| without(value, pattern[at])).collect();
        let present = adjusted.iter().filter(|value| !value.is_nan());
        self.is_dense =
            4 * present.clone().filter(|&&value| value == 0.0).count() < present.count();
        let levels = if self.is_dense {
            running_median(&adjusted, half)
        } else {
            running_mean(&adjusted, 2 * half)
        };
        let residual = |(at, level): (usize, f64)| {
            let value = without(self.actual[at], pattern[at]);
            Some(if is_ratio { value / level - 1.0 } else { value - level } - totals[at])
                .filter(|value| value.is_finite())
        };
        self.values =
            levels.into_iter().enumerate().map(|cell| residual(cell).unwrap_or(f64::NAN)).collect();
        self.noises = Default::default();
    }

    /// The shares that fall in the history.
    pub(super) fn own<'b>(&self, shares: &'b [(usize, f64)]) -> &'b [(usize, f64)] {
        let index = |end: usize| shares.partition_point(|&(cell, _)| cell < end);
        &shares[index(self.cells.start)..index(self.cells.end)]
    }

    /// What a set of days adds to the baseline. A monthly pattern already holds each month's usual share.
    pub(super) fn regressor(&self, shares: &[(usize, f64)]) -> Shares {
        let (own, period) = (self.own(shares), self.period());
        if self.grid.grain == Grain::Day || period == 1 {
            return own.to_vec();
        }
        let mut all = vec![0.0; self.cells.len()];
        own.iter().for_each(|&(cell, share)| all[cell - self.cells.start] = share);
        let usual: Vec<f64> =
            (0..period).map(|phase| median(all[phase..].iter().step_by(period).copied())).collect();
        let centred = self
            .cells
            .clone()
            .zip(all.iter().zip(usual.iter().cycle()).map(|(share, usual)| share - usual));
        centred.filter(|(_, share)| share.abs() > 1e-9).collect()
    }

    /// Takes an effect off, or with a negative size puts it back.
    pub(super) fn subtract(&mut self, regressor: &Shares, size: f64) {
        regressor
            .iter()
            .for_each(|&(cell, share)| self.values[cell - self.cells.start] -= size * share);
    }

    fn noise(&self, length: usize) -> f64 {
        let class = (length.next_power_of_two().ilog2() as usize).min(self.noises.len() - 1);
        *self.noises[class].get_or_init(|| {
            let width = 1 << class;
            let sums =
                self.values.windows(width).step_by(width.div_ceil(2).max(self.values.len() / 1000));
            let sums = sums.map(|cells| cells.iter().sum::<f64>() / (width as f64).sqrt());
            let own =
                if self.is_dense { noise(sums) } else { mean(sums.map(|sum| sum * sum)).sqrt() };
            own.max(if class == 0 { self.least_noise } else { self.noise(1) })
        })
    }

    /// The t-statistic of a regressor's last cells, with no residual counting for over `most` times the noise.
    pub(super) fn score(&self, regressor: &[(usize, f64)], most: f64) -> f64 {
        let (noise, mut sum, mut squares) = (self.noise(1), 0.0, 0.0);
        let cells = if most.is_finite() { OCCURRENCES } else { usize::MAX };
        for &(cell, share) in regressor.iter().rev().take(cells) {
            let value = self.values[cell - self.cells.start];
            if !value.is_nan() {
                sum += share * value.min(most * noise).max(-most * noise);
                squares += share * share;
            }
        }
        if squares > 0.0 { sum.abs() / squares.sqrt() / noise } else { 0.0 }
    }

    /// A run of cells is one occurrence, since neighbours move together. The size is the occurrences'
    /// median, and the evidence may set one of them aside, as a year of crisis.
    pub(super) fn estimate(&self, regressor: &Shares) -> Option<Estimate> {
        let is_joined = !matches!(self.grid.grain, Grain::Month(_));
        let runs = regressor.chunk_by(|left, right| is_joined && left.0 + 1 == right.0).rev();
        // Each one's own size, and the precision of that.
        let measure = |run: &[(usize, f64)]| {
            let cells =
                run.iter().map(|&(cell, share)| (share, self.values[cell - self.cells.start]));
            let present = cells.filter(|(_, value)| !value.is_nan());
            let (sum, squares) = present.fold((0.0, 0.0), |all, (share, value)| {
                (all.0 + share * value, all.1 + share * share)
            });
            (squares > 0.0).then(|| (sum / squares, squares / self.noise(run.len()).powi(2)))
        };
        let mut seen: Vec<(f64, f64)> = runs.filter_map(measure).take(OCCURRENCES).collect();
        let precision: f64 = seen.iter().map(|seen| seen.1).sum();
        if !(precision > 0.0 && precision.is_finite()) {
            return None;
        }
        seen.sort_unstable_by(|left, right| left.0.total_cmp(&right.0));
        let size = match self.is_dense {
            true => trimmed_mean(&seen, 1.0 / 3.0),
            false => seen.iter().map(|(size, weight)| size * weight).sum::<f64>() / precision,
        };
        let squares =
            |(own, weight): &(f64, f64)| (weight * own * own, weight * (own - size).powi(2));
        let (before, after) =
            seen.iter().map(squares).fold((0.0, 0.0), |all, one| (all.0 + one.0, all.1 + one.1));
        let worst = seen.iter().map(squares).max_by(|left, right| left.1.total_cmp(&right.1))?;
        let (occurrences, count) = (seen.len(), seen.len() as f64);
        let without_worst =
            evidence(before - worst.0, (after - worst.1).max(0.0), count - 1.0, FREEDOM)
                - count.ln()
                - 1.0;
        let evidence = evidence(before, after, count, FREEDOM).max(if occurrences > 3 {
            without_worst
        } else {
            0.0
        });
        let is_near = |&&(own, weight): &&(f64, f64)| {
            (own - size).abs() < (NEAR.0 * size.abs()).max(NEAR.1 / weight.sqrt())
        };
        let is_steady = 3 * seen.iter().filter(is_near).count() >= 2 * occurrences;
        Some(Estimate { size, variance: 1.0 / precision, evidence, occurrences, is_steady })
    }
}
