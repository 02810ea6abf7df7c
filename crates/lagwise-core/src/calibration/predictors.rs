//! What is known of a step at its origin, as numbers that mean the same in every series.

use std::f64::consts::TAU;

use super::analogs::Analogs;
use super::by_value::ByValue;
use super::profile::Profile;
use super::regression::{Prior, log_odds};
use crate::internal::Sort;
use crate::{Covariate, Role, Series};

/// The most known covariates that are read.
const MOST_COVARIATES: usize = 12;
/// The past values at a step's phase that the forecast is set against.
const CYCLES: usize = 12;
/// The quantiles of all past values that it is set against.
const QUANTILES: usize = 12;
/// Distances, in units of noise, say nothing more under the first or over the second.
const NEAREST: f64 = 0.3;
const FARTHEST: f64 = 5.0;
/// The share of the series' level by which even a forecast of nothing may be off.
const LEAST_LEVEL: f64 = 0.1;
/// Past the steps that were tested, the noise grows at least as this power of the step.
const LEAST_GROWTH: f64 = 0.25;
/// Past this standard score, a model has met few values of a covariate to learn from.
const USUAL_SCORE: f64 = 1.5;

/// The priors of one predictor's coefficients in the errors' size, their skew and the odds of zero.
/// They are about the mean and the scatter of what forty public data sets learned.
type Priors = [Prior; 3];

const NONE: Prior = (0.0, 0.0);

/// The intercept, then each predictor in the order of [`Outlook::row`].
#[rustfmt::skip]
const PRIORS: [(&str, Priors); 25] = [
    ("intercept",            [(-0.2, 0.4),   (0.0, 0.04),  (0.0, 0.3)]),
    ("own errors",           [(0.6, 0.0),    NONE,         NONE]),
    ("step",                 [(0.03, 0.1),   (0.0, 0.01),  (0.0, 0.05)]),
    ("growth past a walk's", [(0.3, 0.15),   NONE,         NONE]),
    ("noise's growth",       [(-0.2, 0.15),  (0.0, 0.02),  (0.0, 0.05)]),
    ("noise",                [(-0.03, 0.1),  (0.0, 0.02),  (0.0, 0.1)]),
    ("forecast's level",     [(0.5, 0.25),   (0.0, 0.05),  (0.0, 0.8)]),
    ("phase's noise",        [(0.6, 0.2),    (0.0, 0.03),  (0.0, 0.05)]),
    ("noise at like values", [(0.4, 0.15),   NONE,         NONE]),
    ("covariates' novelty",  [(0.2, 0.15),   NONE,         NONE]),
    ("latest unrest",        [(0.15, 0.15),  (0.0, 0.02),  (0.0, 0.05)]),
    ("recent unrest",        [(0.25, 0.15),  (0.0, 0.02),  (0.0, 0.05)]),
    ("spikiness",            [(0.1, 0.15),   (0.0, 0.05),  (0.0, 0.05)]),
    ("plain change",         [(0.02, 0.05),  NONE,         NONE]),
    ("shortness",            [(1.0, 0.7),    NONE,         (0.0, 0.5)]),
    ("disagreement",         [(0.2, 0.15),   (0.0, 0.02),  (0.0, 0.05)]),
    ("forecast's change",    [(0.1, 0.1),    (0.0, 0.02),  (0.0, 0.05)]),
    ("room at the phase",    [(0.2, 0.15),   (0.0, 0.02),  (0.0, 0.05)]),
    ("tilt at the phase",    [(0.0, 0.05),   (0.07, 0.05), (0.0, 0.1)]),
    ("room",                 [(0.02, 0.1),   (0.0, 0.02),  (0.0, 0.05)]),
    ("tilt",                 [(0.0, 0.03),   (0.07, 0.05), (0.0, 0.1)]),
    ("share of zeros",       [(0.0, 0.3),    (0.0, 0.15),  (0.0, 0.3)]),
    ("odds of zero",         [NONE,          NONE,         (1.0, 0.15)]),
    ("zeros lately",         [(0.0, 0.05),   NONE,         (0.4, 0.2)]),
    ("run of zeros",         [(0.0, 0.05),   NONE,         (0.25, 0.2)]),
];
/// The place in a row of the predictor that a series' other backtest errors fill in.
pub(super) const OWN: usize = 0;

const HARMONICS: usize = 6;
const HARMONIC: Priors = [(0.0, 0.07), NONE, (0.0, 0.05)];
const COVARIATE: Priors = [(0.0, 0.08), (0.0, 0.02), (0.0, 0.2)];

/// The names of the known covariates that are read.
pub(super) fn covariates(columns: &[Covariate]) -> Vec<String> {
    let known = columns.iter().filter(|column| column.role() == Role::Known);
    known.take(MOST_COVARIATES).map(|column| column.name().to_owned()).collect()
}

/// The priors of one of the three linear predictors, with so many covariates.
pub(super) fn priors(which: usize, covariates: usize) -> Vec<Prior> {
    let rest = [HARMONIC; HARMONICS].into_iter().chain(vec![COVARIATE; 2 * covariates]);

    PRIORS.iter().map(|(_, priors)| *priors).chain(rest).map(|priors| priors[which]).collect()
}

/// Whether a coefficient, by its place among the priors, is of something known about the step itself,
/// such as a covariate. The others are of the history, and a few shocks can seem to prove much of them.
pub(super) fn is_about_the_step(place: usize) -> bool {
    match PRIORS.get(place) {
        Some((name, _)) => ["intercept", "forecast's level", "phase's noise"].contains(name),
        // A few days' weather can seem to prove as much of the harmonics.
        None => place >= PRIORS.len() + HARMONICS,
    }
}

/// The coefficients of a spread that is `first · step^power` times the mean change, and the
/// root of the forecast's level.
pub(super) fn power_law(first: f64, power: f64) -> [Prior; PRIORS.len()] {
    PRIORS.map(|(name, _)| match name {
        "intercept" => (first.ln(), 0.0),
        "step" => (power, 0.0),
        "noise's growth" => (-1.0, 0.0),
        "forecast's level" => (0.5, 0.0),
        "plain change" => (1.0, 0.0),
        _ => NONE,
    })
}

/// One series at one origin.
pub(super) struct Outlook<'a> {
    series: Series<'a>,
    len: usize,
    pub(super) profile: Profile,
    pub(super) analogs: Analogs,
    changes: ByValue,
    /// The steps that backtests reached.
    reach: usize,
    /// The longest season that the history holds three times, or else 1.
    period: usize,
    quantiles: Vec<f64>,
    columns: Vec<Column<'a>>,
}

impl<'a> Outlook<'a> {
    pub(super) fn new(
        series: Series<'a>,
        len: usize,
        steps: usize,
        profile: Profile,
        reach: usize,
        covariates: &[String],
    ) -> Self {
        let values = &profile.values;
        let seasons = series.panel().seasons().iter().copied();
        let period = seasons.rev().find(|period| values.len() / period >= 3).unwrap_or(1);
        // Evenly in time, but in step with no season.
        let spread = (0..4 * QUANTILES).filter_map(|index| {
            values.get(
                ((index as f64 * 0.618_033_988_749_895).fract() * values.len() as f64) as usize,
            )
        });
        let mut quantiles: Vec<f64> = match profile.count <= 4 * QUANTILES {
            true => values.iter().copied().filter(|value| !value.is_nan()).collect(),
            false => spread.copied().filter(|value| !value.is_nan()).collect(),
        };
        quantiles.order();
        let group = quantiles.len().div_ceil(QUANTILES).max(1);
        let quantiles = quantiles
            .chunks(group)
            .map(|group| group.iter().sum::<f64>() / group.len() as f64)
            .collect();
        let column = |name: &String| Column::new(series, name, len - values.len()..len);
        let columns = covariates.iter().map(column).collect();
        let analogs = Analogs::new(&profile, series.panel().seasons(), steps);
        let changes =
            ByValue::new(&series.values()[..len], profile.level, series.panel().season(), steps);
        Self { series, len, profile, analogs, changes, reach, period, quantiles, columns }
    }

    /// Adds the predictors of a step, counted from 0, to `row`, and gives the logarithm of its
    /// noise. `point` and the members' `disagreement` are shares of the series' level.
    pub(super) fn row(
        &self,
        step: usize,
        point: f64,
        disagreement: Option<f64>,
        own: f64,
        row: &mut Vec<f32>,
    ) -> f64 {
        let (profile, lead) = (&self.profile, (step + 1) as f64);
        let mut log_noise = profile.log_noise(step + 1);
        if step >= self.reach {
            let least = LEAST_GROWTH * (lead / self.reach.max(1) as f64).ln();
            log_noise = log_noise.max(profile.log_noise(self.reach.max(1)) + least);
        }
        let noise = log_noise.exp();
        let distance = |gap: f64| (NEAREST + (gap / noise).min(FARTHEST)).ln();
        let zeros = profile.zeros.as_ref();
        let zero = zeros.map_or(0.0, |zeros| {
            let least = 0.1 * zeros.share.min(1.0 - zeros.share).min(0.02);
            zeros.phases.at(step).clamp(least, 1.0 - least)
        });
        // About what a value other than zero will be.
        let centre = point + zero * (1.0 - point).max(0.0);
        let room = |values: &mut dyn Iterator<Item = f64>| {
            let (mut above, mut below, mut count) = (0.0, 0.0, 0.0);
            for value in values.filter(|value| !value.is_nan()) {
                above += (value - centre).max(0.0);
                below += (centre - value).max(0.0);
                count += 1.0;
            }
            let [above, below] =
                [above, below].map(|sum| if count > 0.0 { distance(sum / count) } else { 0.0 });
            [0.5 * (above + below), 0.5 * (above - below)]
        };
        let at_phase = |period: usize| {
            profile.values.iter().rev().skip(period - 1 - step % period).step_by(period).copied()
        };
        let [room_at_phase, tilt_at_phase] = room(&mut at_phase(self.period).take(CYCLES));
        let [room, tilt] = room(&mut self.quantiles.iter().copied());
        let last = at_phase(profile.lag).take(CYCLES).find(|value| !value.is_nan());
        let nearness = 1.0 / lead.sqrt();
        let named: [f64; PRIORS.len() - 1] = [
            own,
            lead.ln(),
            (log_noise - profile.log_noise(1) - 0.5 * lead.ln()).max(0.0),
            log_noise - profile.log_noise(1),
            log_noise.clamp(-5.0, 1.0) + 2.0,
            if profile.is_signed {
                0.0
            } else {
                ((centre.abs() + LEAST_LEVEL) / (1.0 + LEAST_LEVEL)).ln().min(5.0)
            },
            2.0 * profile.phases.at(step).max(0.2).ln(),
            self.changes.at(step, point),
            self.columns.iter().map(|column| column.novelty(self.len + step)).fold(0.0, f64::max),
            profile.unrest[0] * nearness,
            profile.unrest[1],
            profile.spikiness,
            profile.log_change - profile.log_noise(1),
            1.0 / (1.0 + profile.count as f64).sqrt(),
            disagreement.map_or(0.0, |gap| distance(2.0 * gap)),
            last.map_or(0.0, |last| distance((centre - last).abs())),
            room_at_phase,
            tilt_at_phase,
            room,
            tilt,
            zero,
            zeros.map_or(0.0, |_| log_odds(zero)),
            zeros.map_or(0.0, |zeros| {
                log_odds(0.25 * zeros.share + 0.75 * zeros.recent_share) - log_odds(zeros.share)
            }),
            zeros.map_or(0.0, |zeros| {
                (zeros.run as f64 * (1.0 - zeros.share)).ln_1p() * nearness.sqrt()
            }),
        ];
        row.extend(named.into_iter().chain(self.harmonics(step)).map(|value| value as f32));
        let cells = self.columns.iter().flat_map(|column| column.at(self.len + step));
        row.extend(cells.map(|value| value as f32));
        log_noise
    }

    /// Two harmonics of the shortest season, and one of the longest.
    fn harmonics(&self, step: usize) -> [f64; HARMONICS] {
        let (clock, seasons) = (self.series.panel().clock(), self.series.panel().seasons());
        let Some((&shortest, longer)) = seasons.split_first() else { return [0.0; HARMONICS] };
        let position =
            clock.wall_tick(self.series.tick(self.len + step)).div_euclid(clock.stride());
        let turn = |period: usize| {
            let period = i64::try_from(period).unwrap_or(i64::MAX);
            (TAU * position.rem_euclid(period) as f64 / period as f64).sin_cos()
        };
        let ((sine, cosine), long) =
            (turn(shortest), longer.last().map_or((0.0, 0.0), |&period| turn(period)));
        [sine, cosine, 2.0 * sine * cosine, cosine * cosine - sine * sine, long.0, long.1]
    }
}

/// One series' values of a known covariate, and what was usual for them.
struct Column<'a> {
    cells: &'a [f64],
    usual: Usual,
}

enum Usual {
    Number {
        mean: f64,
        deviation: f64,
    },
    /// The share of each category.
    Category(Vec<f64>),
}

impl<'a> Column<'a> {
    fn new(series: Series<'a>, name: &str, window: std::ops::Range<usize>) -> Self {
        let column =
            series.panel().covariate(name).ok().filter(|column| column.role() == Role::Known);
        let cells = column.map_or(&[][..], |column| series.covariate(column));
        let past = || cells.get(window.clone()).into_iter().flatten().filter(|cell| !cell.is_nan());
        let count = past().count() as f64;
        let usual = match column.and_then(Covariate::levels) {
            Some(levels) => {
                let mut shares = vec![0.0; levels.len()];
                past().for_each(|&code| shares[code as usize] += 1.0 / count);
                Usual::Category(shares)
            }
            None => {
                let mean = past().sum::<f64>() / count;
                let variance = past().map(|cell| (cell - mean).powi(2)).sum::<f64>() / count;
                // A constant's deviation is rounding, against which any change would be vast.
                Usual::Number { mean, deviation: variance.sqrt().max(1e-9 * mean.abs()) }
            }
        };
        Self { cells, usual }
    }

    fn novelty(&self, position: usize) -> f64 {
        (self.at(position)[1] - USUAL_SCORE).max(0.0)
    }

    /// A number's standard score and its size, or how rare a category is.
    fn at(&self, position: usize) -> [f64; 2] {
        let Some(&cell) = self.cells.get(position).filter(|cell| !cell.is_nan()) else {
            return [0.0; 2];
        };
        match &self.usual {
            Usual::Category(shares) => [-(shares[cell as usize] + 0.02).ln(), 0.0],
            Usual::Number { mean, deviation } => match ((cell - mean) / deviation).clamp(-4.0, 4.0)
            {
                score if score.is_nan() => [0.0; 2],
                score => [score, score.abs()],
            },
        }
    }
}
