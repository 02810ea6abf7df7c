//! Complex exponential smoothing (Svetunkov, Kourentzes and Ord, 2022).

use lagwise_core::{Error, Result};
use multiversion::multiversion;
use serde::{Deserialize, Serialize};

use crate::checks::{ensure_finite, ensure_positive};
use crate::decompose::{seasonal_indices, seasonally_adjusted};
use crate::math::lanes::{Lanes, Real};
use crate::math::optimise::{Unknown, add_priors, aicc_penalty, minimise, to_errors};
use crate::math::statistics::{mean, normalised, observed, subtract};
use crate::method::{Method, Sample, Unfit, one_season, setters};
use crate::past::End;
use crate::prediction::Spread;
use crate::recursion::{Recursion, Run, value_at};
use crate::series::Series;

/// How a season enters complex exponential smoothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum CesSeasonality {
    /// A level alone.
    None,
    /// No common level: each phase is smoothed by itself.
    Simple,
    /// A level, and a season that is smoothed as in Holt-Winters.
    Partial,
    /// A level, and a season that can grow or fade.
    Full,
}

/// Smoothing with a complex weight, which passes smoothly between level, growth and decay.
/// The kind of seasonality is chosen by AICc.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[must_use]
pub struct Ces {
    season: Option<usize>,
    seasonality: Option<CesSeasonality>,
}

impl Ces {
    setters! {
        /// The seasonal period in steps, 1 for none. By default the data's shortest.
        season: usize,
        /// Fixes the kind of seasonality.
        seasonality: CesSeasonality,
    }
}

impl Method<CesParameters> for Ces {
    fn check(&self) -> Result<()> {
        ensure_positive("season", self.season)
    }

    fn seasons(&self) -> Option<&[usize]> {
        one_season(&self.season)
    }

    fn estimate(&self, sample: &mut Sample) -> Result<CesParameters, Unfit> {
        use CesSeasonality::{Full, Partial, Simple};
        sample.require_varied(6)?;
        let period =
            if self.seasonality == Some(CesSeasonality::None) { None } else { sample.season() };
        let kinds = match (period, self.seasonality) {
            (None, _) => vec![CesSeasonality::None],
            (_, Some(kind)) => vec![kind],
            (_, None) => vec![CesSeasonality::None, Simple, Partial, Full],
        };
        let (values, scale) = normalised(sample.values);
        let indices =
            period.map_or_else(Vec::new, |period| seasonal_indices(&values, period, false));
        let fits =
            kinds.into_iter().filter_map(|kind| fit(&values, sample.observed, kind, &indices));
        let (_, mut best) =
            fits.min_by(|left, right| left.0.total_cmp(&right.0)).ok_or(Unfit::NotFinite)?;
        for part in best.level.iter_mut().chain(&mut best.season) {
            part.states.as_flattened_mut().iter_mut().for_each(|state| *state *= scale);
        }
        Ok(best)
    }
}

/// The AICc and the parameters of one kind of model.
fn fit(
    values: &[f64],
    count: usize,
    kind: CesSeasonality,
    indices: &[f64],
) -> Option<(f64, CesParameters)> {
    /// The scale of the prior on α₁ − 1, times the number of steps that it has acted for.
    const USUAL_GROWTH: f64 = 0.5;
    const REAL_STARTS: Lanes = Lanes([1.02, 1.07, 1.15, 1.25, 1.4, 1.55, 1.75, 1.95]);
    let indices = if kind == CesSeasonality::None { &[] } else { indices };
    let (simple, period) = (kind == CesSeasonality::Simple, indices.len());
    let real = |starts: Lanes| Unknown::within(starts, 1.0, 1.95);
    // Growth is about (α₁ − 1) ÷ α₀ a step, so these bounds keep a forecast as long as the history
    // from exploding.
    let per_history = |lag: usize| lag as f64 / values.len() as f64;
    let imaginary = |lag: usize| {
        let room = 3.0 * per_history(lag);
        Unknown::within(1.0, 1.0 - room.min(0.5), 1.0 + room.min(0.1))
    };
    let unused = Unknown::fixed(1.0);
    let opening = seasonally_adjusted(&values[..values.len().min(period.max(5))], indices, false);
    let start = Unknown::free(mean(observed(&opening)));
    let (unknowns, estimated) = match kind {
        CesSeasonality::None => ([real(REAL_STARTS), imaginary(1), unused, unused, start], 3),
        CesSeasonality::Simple => {
            ([unused, unused, real(REAL_STARTS), imaginary(period), start], 2 + period)
        }
        CesSeasonality::Partial => {
            ([real(REAL_STARTS), imaginary(1), real(1.1.into()), unused, start], 3 + period)
        }
        CesSeasonality::Full => (
            [real(REAL_STARTS), imaginary(1), real(1.1.into()), imaginary(period), start],
            4 + period,
        ),
    };

    let mut seasons = vec![[Lanes::default(); 2]; period];
    let optimum = minimise(&unknowns, (values.len() + 2, count), &mut |point, residuals| {
        let errors = &mut residuals[..values.len()];
        let level = initial_states(point, simple, indices, &mut seasons);
        smooth([point[0], point[1]], [point[2], point[3]], level, &mut seasons, values, errors);
        to_errors(values, errors);
        let prior_score = |weight: Lanes, lag: usize| {
            (weight - 1.0.into()) / (USUAL_GROWTH * per_history(lag.max(1))).into()
        };
        add_priors(residuals, count, [prior_score(point[1], 1), prior_score(point[3], period)]);
    })?;
    let (point, mut seasons) = (&optimum.point, vec![[0.0; 2]; period]);
    let level = initial_states(point, simple, indices, &mut seasons);
    let parameters = CesParameters {
        level: level
            .map(|state| CesComponent { weight: [point[0], point[1]], states: vec![state] }),
        season: (period > 0)
            .then(|| CesComponent { weight: [point[2], point[3]], states: seasons }),
    };
    Some((optimum.deviance + aicc_penalty(estimated, count), parameters))
}

/// Writes the seasonal states and returns the level's, each with its hidden half at rest.
fn initial_states<R: Real>(
    point: &[R],
    simple: bool,
    indices: &[f64],
    seasons: &mut [[R; 2]],
) -> Option<[R; 2]> {
    let (base, at_rest) = (if simple { point[4] } else { 0.0.into() }, R::from(1.0) / point[2]);
    for (states, &index) in seasons.iter_mut().zip(indices) {
        let season = base + index.into();
        *states = [season, season * at_rest];
    }
    (!simple).then(|| [point[4], point[4] / point[0]])
}

/// A complex exponential smoothing model, whose forecast is the sum of its components.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CesParameters {
    /// The level, with one state; `None` for [`CesSeasonality::Simple`].
    pub level: Option<CesComponent>,
    /// The season, with one state for each phase. For [`CesSeasonality::Partial`] its weight is (1
    /// + γ) + i.
    pub season: Option<CesComponent>,
}

/// The level or the season of [`CesParameters`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CesComponent {
    /// The real and imaginary parts of the smoothing weight.
    pub weight: [f64; 2],
    /// The initial states: the part that is forecast, and the hidden one.
    pub states: Vec<[f64; 2]>,
}

impl CesParameters {
    /// `len` one-step forecasts from `state`, the level's and then the seasons', which they move on.
    fn means(&self, state: &mut [f64], values: &[f64], len: usize) -> Vec<f64> {
        let [level_weight, season_weight] = [&self.level, &self.season]
            .map(|part| part.as_ref().map_or([1.0; 2], |part| part.weight));
        let (level, seasons) = state.as_chunks_mut().0.split_at_mut(self.level.iter().count());
        let mut means = vec![0.0; len];
        let start = level.first().copied();
        level.fill(smooth(level_weight, season_weight, start, seasons, values, &mut means));
        seasons.rotate_left(len.checked_rem(seasons.len()).unwrap_or(0));
        means
    }
}

impl Recursion for CesParameters {
    fn check(&self) -> Result<()> {
        let states = self.level.as_ref().map_or(1, |level| level.states.len());
        Error::require(states == 1, "the level's number of states", states, "1")?;
        let mut parts = self.level.iter().chain(&self.season);
        parts.try_for_each(|part| {
            ensure_finite("parameters", part.states.as_flattened().iter().chain(&part.weight))
        })
    }

    fn run(&self, &Series { values, past, .. }: &Series, horizon: usize) -> Result<Run> {
        let initial = self.level.iter().chain(&self.season).flat_map(|part| &part.states);
        let mut state = past.state_or(Vec::from_iter(initial.flatten().copied()));
        let means = self.means(&mut state, values, values.len() + horizon);
        let estimated =
            self.level.iter().chain(&self.season).map(|part| 1 + part.states.len()).sum();
        // The model is linear, so its response to a single error of 1 gives the weights of past
        // errors.
        let response = self.means(&mut vec![0.0; state.len()], &[1.0], horizon);
        let weights = std::iter::once(1.0).chain(response.into_iter().skip(1)).take(horizon);
        let errors = subtract(values, &means);
        let spread = Spread::of_shocks(past.deviation(&errors, estimated), weights);
        Ok(Run { means, spread, end: End { errors, state } })
    }
}

/// Fills `means` with one-step forecasts, and returns the last level.
#[multiversion(targets("x86_64+avx512f", "x86_64+avx2"))]
fn smooth<R: Real>(
    level_weight: [R; 2],
    season_weight: [R; 2],
    level: Option<[R; 2]>,
    seasons: &mut [[R; 2]],
    values: &[f64],
    means: &mut [R],
) -> [R; 2] {
    let zero = R::from(0.0);
    let (has_level, mut level, mut phase) = (level.is_some(), level.unwrap_or([zero; 2]), 0);
    for (time, mean) in means.iter_mut().enumerate() {
        *mean = if seasons.is_empty() { level[0] } else { level[0] + seasons[phase][0] };
        let error =
            if let Some(value) = value_at(values, time) { R::from(value) - *mean } else { zero };
        if has_level {
            level = advance(level, level_weight, error);
        }
        if let Some(season) = seasons.get_mut(phase) {
            *season = advance(*season, season_weight, error);
        }
        phase = if phase + 1 < seasons.len() { phase + 1 } else { 0 };
    }
    level
}

#[inline(always)]
fn advance<R: Real>([level, potential]: [R; 2], [real, imaginary]: [R; 2], error: R) -> [R; 2] {
    let one = R::from(1.0);
    [
        level - (one - imaginary) * potential + (real - imaginary) * error,
        level + (one - real) * potential + (real + imaginary) * error,
    ]
}
