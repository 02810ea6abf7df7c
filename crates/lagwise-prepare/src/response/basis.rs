//! The terms that the curves are made of. They mean the same in every series, so series can share coefficients.

use std::f64::consts::TAU;
use std::ops::Range;

use lagwise_core::{Covariate, Panel, Series};
use serde::{Deserialize, Serialize};

use crate::covariates::numeric_known;
use crate::robust::{median, quantile, range};

/// The last steps that the curves are estimated on: on hours, over two years of weather.
const STEPS: usize = 20_000;
const MOST_COVARIATES: usize = 16;
const MOST_TERMS: usize = 128;
/// The steps of the typical series from which curves may bend.
const STEPS_TO_BEND: usize = 300;
/// The shares of a covariate's range at which its curve bends.
const KNOTS: [f64; 3] = [0.25, 0.5, 0.75];
/// The rates of the moving averages, times the season: on hours, memories of 3 and 16 hours.
const RATES: [f64; 2] = [8.0, 1.5];
/// Averages and phases need a season of so many steps, and so many cycles of it.
const LEAST_SEASON: usize = 12;
const LEAST_CYCLES: usize = 20;
/// The share of a covariate's values at each end that does not count to its range, as they may be typos.
const OUTER: f64 = 0.01;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Basis {
    inputs: Vec<Input>,
    /// The lag of the differences.
    pub(super) lag: usize,
    bends: bool,
    rates: Vec<f64>,
    /// The season over which the effects vary.
    period: Option<usize>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
struct Input {
    name: String,
    is_flag: bool,
    /// Whether it is always positive, like a price, and so is measured over each series' median.
    is_relative: bool,
    /// Its typical range within a series, so measured.
    width: f64,
}

/// A covariate's usual range in one series.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub(super) struct Span {
    median: f64,
    low: f64,
    high: f64,
}

impl Span {
    fn of(cells: &[f64]) -> Self {
        let [low, median, high] =
            [OUTER, 0.5, 1.0 - OUTER].map(|share| quantile(cells.iter().copied(), share));
        let [low, high] = if low < high { [low, high] } else { range(cells.iter().copied()) };
        Self { median, low, high }
    }

    fn unit(self, is_relative: bool) -> f64 {
        if is_relative && self.median > 0.0 { self.median } else { 1.0 }
    }
}

/// The positions that the curves are estimated on.
pub(super) fn window(series: Series<'_>) -> Range<usize> {
    series.len().saturating_sub(STEPS)..series.len()
}

fn past<'a>(series: Series<'a>, column: &'a Covariate) -> &'a [f64] {
    series.covariate(column).get(window(series)).unwrap_or_default()
}

impl Input {
    /// Nothing if it never changes within a series.
    fn of(sample: &Panel, column: &Covariate) -> Option<Self> {
        let cells = || sample.iter().map(|series| past(series, column));
        let is_flag = cells().all(|cells| column.is_flag(cells));
        let is_relative = !cells().flatten().any(|&cell| cell <= 0.0);
        let widths =
            cells().map(Span::of).map(|span| (span.high - span.low) / span.unit(is_relative));
        let width = median(widths.filter(|&width| width > 0.0));
        (width > 0.0).then(|| Self { name: column.name().to_owned(), is_flag, is_relative, width })
    }
}

impl Basis {
    /// The richest that the sample can bear; nothing if no covariate, or too many, can be used.
    pub(super) fn of(sample: &Panel) -> Option<Self> {
        let inputs = numeric_known(sample).filter_map(|column| Input::of(sample, column));
        let inputs: Vec<Input> = inputs.take(MOST_COVARIATES + 1).collect();
        if !(1..=MOST_COVARIATES).contains(&inputs.len()) {
            return None;
        }
        let steps = median(sample.iter().map(|series| window(series).len() as f64)) as usize;
        let season = sample.season();
        let is_rich = season >= LEAST_SEASON && steps / season >= LEAST_CYCLES;
        let rates = RATES.iter().filter(|_| is_rich).map(|rate| rate / season as f64).collect();
        let mut basis = Self {
            inputs,
            lag: if steps / season >= 4 { season } else { 1 },
            bends: steps >= STEPS_TO_BEND,
            rates,
            period: is_rich.then_some(season),
        };
        while basis.terms() > MOST_TERMS {
            if basis.period.take().is_none() {
                basis.rates.pop()?;
            }
        }
        Some(basis)
    }

    pub(super) fn names(&self) -> impl Iterator<Item = &str> {
        self.inputs.iter().map(|input| input.name.as_str())
    }

    /// The number of terms of each covariate.
    pub(super) fn widths(&self) -> impl Iterator<Item = usize> {
        let waves = if self.period.is_some() { 3 } else { 1 };
        let each =
            move |input| waves * self.rates_of(input).count() * (1 + self.knots_of(input).len());
        self.inputs.iter().map(each)
    }

    pub(super) fn terms(&self) -> usize {
        self.widths().sum()
    }

    /// At the rate 1, a moving average is the covariate itself.
    fn rates_of(&self, input: &Input) -> impl Iterator<Item = f64> {
        let averages = if input.is_flag { &[][..] } else { &self.rates };
        [1.0].into_iter().chain(averages.iter().copied())
    }

    fn knots_of(&self, input: &Input) -> &'static [f64] {
        if self.bends && !input.is_flag { &KNOTS } else { &[] }
    }

    pub(super) fn spans(&self, series: Series<'_>) -> Vec<Span> {
        let column = |input: &Input| series.panel().covariate(&input.name).ok();
        let cells = |input| column(input).map_or(&[][..], |column| past(series, column));
        self.inputs.iter().map(|input| Span::of(cells(input))).collect()
    }

    /// The sum of the terms times their coefficients, at each position up to `end`.
    pub(super) fn sum(
        &self,
        series: Series<'_>,
        spans: &[Span],
        coefficients: &[f64],
        end: usize,
    ) -> Vec<f64> {
        let waves = self.waves(series, 0..end);
        let (mut sums, mut coefficients) =
            (vec![vec![0.0; end]; 1 + waves.len()], coefficients.iter());
        self.each_shape(series, spans, 0..end, |shape| {
            for (sums, coefficient) in sums.iter_mut().zip(coefficients.by_ref()) {
                sums.iter_mut().zip(shape).for_each(|(sum, value)| *sum += coefficient * value);
            }
        });
        let mut total = sums.remove(0);
        for (sums, wave) in sums.iter().zip(&waves) {
            total
                .iter_mut()
                .zip(sums)
                .zip(wave)
                .for_each(|((total, sum), wave)| *total += sum * wave);
        }
        total
    }

    /// Visits each term's values at the positions: each shape, and then that shape times each wave.
    pub(super) fn each_term(
        &self,
        series: Series<'_>,
        spans: &[Span],
        positions: Range<usize>,
        mut visit: impl FnMut(&[f64]),
    ) {
        let (waves, mut waved) = (self.waves(series, positions.clone()), Vec::new());
        self.each_shape(series, spans, positions, |shape| {
            visit(shape);
            for wave in &waves {
                waved.clear();
                waved.extend(shape.iter().zip(wave).map(|(value, wave)| value * wave));
                visit(&waved);
            }
        });
    }

    /// Visits each covariate and moving average, and its hinges. None depends on a later cell.
    fn each_shape(
        &self,
        series: Series<'_>,
        spans: &[Span],
        positions: Range<usize>,
        mut visit: impl FnMut(&[f64]),
    ) {
        let (mut line, mut bent) = (vec![0.0; positions.len()], vec![0.0; positions.len()]);
        for (input, span) in self.inputs.iter().zip(spans) {
            let column = series.panel().covariate(&input.name).ok();
            let cells = column.map_or(&[][..], |column| series.covariate(column));
            let scale = span.unit(input.is_relative) * input.width;
            let [low, high] = [span.low, span.high].map(|end| (end - span.median) / scale);
            // A curve goes on past the range by one range, and is flat from there.
            let margin = (high - low).max(1.0);
            let scaled =
                |at: usize| cells.get(at).map_or(f64::NAN, |cell| (cell - span.median) / scale);
            let scaled: Vec<f64> = positions.clone().map(scaled).collect();
            for rate in self.rates_of(input) {
                let mut average = 0.0;
                for (slot, value) in line.iter_mut().zip(&scaled) {
                    if !value.is_nan() {
                        average = (1.0 - rate) * average
                            + rate * value.max(low - margin).min(high + margin);
                    }
                    *slot = average;
                }
                visit(&line);
                for &share in self.knots_of(input) {
                    // Each hinge opens away from the middle, where the usual values are.
                    let (knot, side) =
                        (low + share * (high - low), if share < 0.5 { -1.0 } else { 1.0 });
                    let hinge = |value: f64| (side * (value - knot)).max(0.0);
                    bent.iter_mut().zip(&line).for_each(|(slot, &value)| *slot = hinge(value));
                    visit(&bent);
                }
            }
        }
    }

    /// The sine and the cosine of the phase by the wall clock.
    fn waves(&self, series: Series<'_>, positions: Range<usize>) -> Vec<Vec<f64>> {
        let Some(period) = self.period.filter(|&period| (1..=STEPS).contains(&period)) else {
            return Vec::new();
        };
        let clock = series.panel().clock();
        let turn = |phase: usize| (TAU * phase as f64 / period as f64).sin_cos();
        let table: Vec<(f64, f64)> = (0..period).map(turn).collect();
        let steps = positions.map(|at| clock.wall_tick(series.tick(at)).div_euclid(clock.stride()));
        let (sines, cosines) =
            steps.map(|step| table[step.rem_euclid(period as i64) as usize]).unzip();
        vec![sines, cosines]
    }
}
