//! Maximum likelihood for one form of exponential smoothing.

use multiversion::multiversion;

use super::form::{Gains, Noise, Seasonality, Trend};
use super::model::{EtsParameters, count_parameters, smooth};
use crate::decompose::{seasonal_indices, seasonally_adjusted};
use crate::math::lanes::{GeometricMean, Lanes, Real};
use crate::math::optimise::{Unknown, add_priors, aicc_penalty, minimise, to_errors};
use crate::math::statistics::{Line, mean, normalised, observed};

/// Keeps every gain off 0 and 1.
const MARGIN: f64 = 1e-4;
const ALPHA_STARTS: Lanes = Lanes([0.03, 0.12, 0.25, 0.25, 0.5, 0.5, 0.9, 0.9]);
const BETA_STARTS: Lanes = Lanes([0.02, 0.02, 0.02, 0.2, 0.02, 0.2, 0.02, 0.2]);

/// The scales of the priors on (1 − α) ÷ α and on β ÷ α. Short series often look as if their level
/// never moved or their slope turned sharply, and forecasts that believe it do badly.
const USUAL_MEMORY: f64 = 5.0;
const USUAL_BETA_SHARE: f64 = 0.06;
/// The initial states of a longer season, or of one seen more often, stay as a decomposition gives
/// them.
const LONGEST_REFINED_SEASON: usize = 24;
const MOST_REFINED_CYCLES: usize = 200;

#[derive(Clone, Copy)]
pub(super) struct Form {
    pub(super) noise: Noise,
    pub(super) trend: Trend,
    pub(super) seasonality: Seasonality,
}

/// The parameters and initial states that are not to be estimated.
#[derive(Clone, Copy, Default)]
pub(super) struct Given<'a> {
    pub(super) alpha: Option<f64>,
    pub(super) beta: Option<f64>,
    pub(super) gamma: Option<f64>,
    pub(super) phi: Option<f64>,
    pub(super) level: Option<f64>,
    pub(super) slope: Option<f64>,
    pub(super) seasons: Option<&'a [f64]>,
}

pub(super) struct Candidate {
    pub(super) parameters: EtsParameters,
    pub(super) aicc: f64,
}

/// Fits forms to one series.
pub(super) struct Estimator<'a> {
    values: Vec<f64>,
    scale: f64,
    observed: usize,
    period: usize,
    /// `None` when forms compete: the gains then have priors, and the seasons stay as a
    /// decomposition gives them.
    given: Option<Given<'a>>,
    /// For each kind of seasonality, once it is needed.
    starts: [Option<Start>; 3],
}

/// First guesses at the initial states.
struct Start {
    seasons: Vec<f64>,
    mean: f64,
    line: Line,
}

impl<'a> Estimator<'a> {
    pub(super) fn new(values: &[f64], period: usize, given: Option<Given<'a>>) -> Self {
        let (values, scale) = normalised(values);
        let observed = observed(&values).count();
        Self { values, scale, observed, period, given, starts: [None, None, None] }
    }

    /// What AICc charges for the form; infinite if the series is too short for it.
    pub(super) fn penalty(&self, form: Form) -> f64 {
        let period = if form.seasonality == Seasonality::None { 1 } else { self.period };
        aicc_penalty(count_parameters(form.trend, period), self.observed)
    }

    pub(super) fn fit(&mut self, form: Form) -> Option<Candidate> {
        let Form { noise, seasonality, .. } = form;
        let unknowns = self.unknowns(form);
        let (values, given) = (&self.values, &self.given.unwrap_or_default());
        let mut seasons = vec![Lanes::default(); unknowns.len() - 6];

        let sizes = (values.len() + 2, self.observed);
        let optimum = minimise(&unknowns, sizes, &mut |point, residuals| {
            let errors = &mut residuals[..values.len()];
            seasons.copy_from_slice(&point[6..]);
            let state = [point[4], point[5]];
            smooth(gains(point, given), state, &mut seasons, seasonality, values, errors);
            match noise {
                Noise::Additive => to_errors(values, errors),
                Noise::Multiplicative => to_relative_errors(values, errors),
            }
            if self.given.is_none() {
                let memory = Lanes::from(1.0) / point[0] - 1.0.into();
                let scores = [memory / USUAL_MEMORY.into(), point[1] / USUAL_BETA_SHARE.into()];
                add_priors(residuals, self.observed, scores);
            }
        })?;
        let mut point = optimum.point;
        if given.level.is_none() && given.slope.is_none() && given.seasons.is_none() {
            centre_seasons(&mut point[4..], seasonality);
        }
        let Gains { alpha, beta, gamma, phi } = gains(&point, given);
        let unit = self.season_unit(seasonality);
        let parameters = EtsParameters {
            noise,
            seasonality,
            alpha,
            beta,
            gamma,
            phi,
            level: point[4] * self.scale,
            slope: point[5] * self.scale,
            seasons: point[6..].iter().map(|season| season * unit).collect(),
        };
        Some(Candidate { parameters, aicc: optimum.deviance + self.penalty(form) })
    }

    fn season_unit(&self, seasonality: Seasonality) -> f64 {
        if seasonality == Seasonality::Multiplicative { 1.0 } else { self.scale }
    }

    /// α, β and γ as shares of their room, φ, level, slope and seasons.
    fn unknowns(&mut self, Form { trend, seasonality, .. }: Form) -> Vec<Unknown> {
        let (given, scale) = (self.given.unwrap_or_default(), self.scale);
        let start =
            self.starts[seasonality as usize].take().unwrap_or_else(|| self.start(seasonality));
        let share = |starts: Lanes| Unknown::within(starts, MARGIN, 1.0 - MARGIN);
        let absent = Unknown::fixed(0.0);
        let (lowest, highest) = (given.beta.unwrap_or(MARGIN), 1.0 - given.gamma.unwrap_or(MARGIN));
        let alpha = Unknown::within(ALPHA_STARTS, lowest.min(highest), highest).unless(given.alpha);
        let gamma =
            if start.seasons.is_empty() { absent } else { share(0.1.into()).unless(given.gamma) };
        let phi = match trend {
            Trend::None => absent,
            Trend::Additive => Unknown::fixed(1.0),
            Trend::Damped => Unknown::within(0.95, 0.8, 0.98).unless(given.phi),
        };
        let Line { intercept, slope, .. } = start.line;
        let (beta, level, slope) = if trend == Trend::None {
            (absent, Unknown::free(start.mean), absent)
        } else {
            // One start is flat, for a series whose opening slope would carry it below zero.
            let or_flat = |sloped: f64, flat: f64| {
                Lanes(std::array::from_fn(|lane| if lane == 4 { flat } else { sloped }))
            };
            let level = Unknown::free(or_flat(intercept - slope, start.mean));
            let slope =
                Unknown::free(or_flat(slope, 0.0)).unless(given.slope.map(|slope| slope / scale));
            (share(BETA_STARTS).unless(given.beta), level, slope)
        };
        let level = level.unless(given.level.map(|level| level / scale));
        let mut unknowns = vec![alpha, beta, gamma, phi, level, slope];
        let refined = self.given.is_some()
            && given.seasons.is_none()
            && self.period <= LONGEST_REFINED_SEASON
            && self.values.len() <= MOST_REFINED_CYCLES * self.period;
        let season =
            |&start: &f64| if refined { Unknown::free(start) } else { Unknown::fixed(start) };
        unknowns.extend(start.seasons.iter().map(season));
        self.starts[seasonality as usize] = Some(start);
        unknowns
    }

    fn start(&self, seasonality: Seasonality) -> Start {
        let multiplicative = seasonality == Seasonality::Multiplicative;
        let seasons = match (seasonality, self.given.and_then(|given| given.seasons)) {
            (Seasonality::None, _) => Vec::new(),
            (_, Some(seasons)) => {
                seasons.iter().map(|season| season / self.season_unit(seasonality)).collect()
            }
            (_, None) => seasonal_indices(&self.values, self.period, multiplicative),
        };
        let opening = &self.values[..self.values.len().min(10.max(seasons.len()))];
        let opening = seasonally_adjusted(opening, &seasons, multiplicative);
        Start { mean: mean(observed(&opening).take(5)), line: Line::through(&opening), seasons }
    }
}

/// Moves the seasons' mean into the level and slope that come before them, which changes no
/// forecast.
fn centre_seasons(states: &mut [f64], seasonality: Seasonality) {
    let [level, slope, seasons @ ..] = states else { return };
    let centre = mean(observed(seasons));
    match seasonality {
        Seasonality::None => return,
        Seasonality::Additive => *level += centre,
        Seasonality::Multiplicative => (*level, *slope) = (*level * centre, *slope * centre),
    }
    let centred =
        seasonally_adjusted(seasons, &[centre], seasonality == Seasonality::Multiplicative);
    seasons.copy_from_slice(&centred);
}

/// Estimated gains obey β ≤ α and γ ≤ 1 − α, which become plain bounds when β and γ are sought as
/// shares.
fn gains<R: Real>(point: &[R], given: &Given) -> Gains<R> {
    let alpha = point[0];
    let beta = if given.beta.is_some() { point[1] } else { point[1] * alpha };
    let gamma = if given.gamma.is_some() { point[2] } else { point[2] * (R::from(1.0) - alpha) };
    Gains { alpha, beta, gamma, phi: point[3] }
}

/// Turns means into relative errors times the means' geometric mean, whose least squares is maximum
/// likelihood.
#[multiversion(targets("x86_64+avx2"))]
fn to_relative_errors(values: &[f64], means: &mut [Lanes]) {
    let mut typical = GeometricMean::new();
    for (&value, mean) in values.iter().zip(means.iter_mut()) {
        if value.is_nan() {
            *mean = Lanes::default();
        } else {
            // A forecast of zero or less is impossible under this noise.
            let positive = mean.map(|mean| if mean > 0.0 { mean } else { 0.0 });
            typical.include(positive);
            *mean = (Lanes::from(value) - positive) / positive;
        }
    }
    let typical = typical.value();
    for error in means {
        *error = *error * typical;
    }
}
