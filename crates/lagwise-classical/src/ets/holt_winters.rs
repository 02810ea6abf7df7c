//! Exponential smoothing of a form that the user chooses.

use lagwise_core::{Error, Result};
use serde::{Deserialize, Serialize};

use super::estimate::{Estimator, Form, Given};
use super::form::{Noise, Seasonality, Trend, check_gains};
use super::model::EtsParameters;
use crate::checks::{ensure_finite, ensure_positive};
use crate::method::{Method, Sample, Unfit, one_season, setters};

/// Holt-Winters smoothing: by default a damped trend, and an additive season if the data has one.
///
/// The gains are those of [`EtsParameters`]. Whatever is not given is
/// estimated: by least squares, or with a multiplicative season by the likelihood of relative
/// errors.
///
/// ```
/// use lagwise_classical::{HoltWinters, Seasonality};
///
/// let model = HoltWinters::simple().seasonality(Seasonality::Additive).alpha(0.5).gamma(0.5);
/// let fit = model.initial_level(10.0).initial_seasons(vec![-1.0, 1.0]).fit_series(&[9.0, 15.0])?;
/// assert_eq!(fit.forecast(4)?.mean(), [11.0, 15.0, 11.0, 15.0]);
/// # Ok::<(), lagwise_core::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[must_use]
pub struct HoltWinters {
    season: Option<usize>,
    trend: Trend,
    seasonality: Seasonality,
    alpha: Option<f64>,
    beta: Option<f64>,
    gamma: Option<f64>,
    phi: Option<f64>,
    initial_level: Option<f64>,
    initial_slope: Option<f64>,
    initial_seasons: Option<Vec<f64>>,
}

impl HoltWinters {
    /// Simple exponential smoothing: no trend and no season.
    pub fn simple() -> Self {
        Self::holt().trend(Trend::None)
    }

    /// Holt's method: an undamped trend and no season.
    pub fn holt() -> Self {
        Self::default().trend(Trend::Additive).seasonality(Seasonality::None)
    }

    setters! {
        /// The seasonal period in steps, 1 for none. By default the data's shortest.
        season: usize,
        /// The kind of trend.
        trend: Trend,
        /// The kind of seasonality.
        seasonality: Seasonality,
        /// The share of an error that goes to the level.
        alpha: f64,
        /// The share of an error that goes to the slope: α times the β* of the component form.
        beta: f64,
        /// The share of an error that goes to the season.
        gamma: f64,
        /// What a damped slope is multiplied by at each step. Estimates lie between 0.8 and 0.98.
        phi: f64,
        /// The level one step before the first value.
        initial_level: f64,
        /// The slope one step before the first value.
        initial_slope: f64,
        /// The season at the first value, the second, and so on. Their number sets the period.
        initial_seasons: Vec<f64>,
    }

    /// How many gains and states, other than the seasons, are left to estimate with this trend.
    fn unknowns(&self, trend: Trend, seasonal: bool) -> usize {
        let sloped = trend != Trend::None;
        let parts = [
            (true, self.alpha),
            (true, self.initial_level),
            (sloped, self.beta),
            (sloped, self.initial_slope),
            (trend == Trend::Damped, self.phi),
            (seasonal, self.gamma),
        ];
        parts.iter().filter(|(needed, given)| *needed && given.is_none()).count()
    }
}

impl Method<EtsParameters> for HoltWinters {
    fn check(&self) -> Result<()> {
        ensure_positive("season", self.season)?;
        let (sloped, seasonal) = (self.trend != Trend::None, self.seasonality != Seasonality::None);
        check_gains([self.alpha, self.beta, self.gamma, self.phi])?;
        for (name, value, used, allowed) in [
            ("beta", self.beta, sloped, "left out when there is no trend"),
            ("initial_slope", self.initial_slope, sloped, "left out when there is no trend"),
            ("phi", self.phi, self.trend == Trend::Damped, "left out unless the trend is damped"),
            ("gamma", self.gamma, seasonal, "left out when there is no seasonality"),
        ] {
            value.map_or(Ok(()), |value| Error::require(used, name, value, allowed))?;
        }
        ensure_finite("initial_level", &self.initial_level)?;
        ensure_finite("initial_slope", &self.initial_slope)?;
        let Some(seasons) = &self.initial_seasons else { return Ok(()) };
        ensure_finite("initial_seasons", seasons)?;
        let whole = seasonal
            && seasons.len() > 1
            && self.season.is_none_or(|period| period == seasons.len());
        Error::require(
            whole,
            "initial_seasons",
            format_args!("{seasons:?}"),
            "one value for each phase of a seasonal model",
        )?;
        let usable =
            self.seasonality == Seasonality::Additive || seasons.iter().all(|&season| season > 0.0);
        Error::require(
            usable,
            "initial_seasons",
            format_args!("{seasons:?}"),
            "positive when the seasonality is multiplicative",
        )
    }

    fn seasons(&self) -> Option<&[usize]> {
        let needs_period = self.seasonality != Seasonality::None && self.initial_seasons.is_none();
        if needs_period { one_season(&self.season) } else { Some(&[]) }
    }

    fn estimate(&self, sample: &mut Sample) -> Result<EtsParameters, Unfit> {
        let mut seasons = self.initial_seasons.as_deref();
        let mut seasonality = self.seasonality;
        let mut period = seasons.map(<[f64]>::len).or_else(|| sample.season());
        if period.is_some() && seasonality == Seasonality::Multiplicative && !sample.is_positive() {
            sample.notes.push(
                "made the season additive: a multiplicative one needs positive values".into(),
            );
            (seasonality, seasons) = (Seasonality::Additive, None);
            period = period.filter(|&period| sample.admits(period));
        }
        let mut trend = self.trend;
        let unknowns = |trend| self.unknowns(trend, period.is_some());
        if unknowns(trend) > unknowns(Trend::None) && sample.observed <= unknowns(trend) {
            sample
                .notes
                .push(format!("left out the trend: {} values are too few", sample.observed));
            trend = Trend::None;
        }
        if self.alpha.is_none() {
            sample.require_varied(unknowns(trend) + 1)?;
        }
        let seasonality = if period.is_some() { seasonality } else { Seasonality::None };
        let noise = if seasonality == Seasonality::Multiplicative {
            Noise::Multiplicative
        } else {
            Noise::Additive
        };
        let Self { alpha, beta, gamma, phi, initial_level: level, initial_slope: slope, .. } =
            *self;
        let given = Given { alpha, beta, gamma, phi, level, slope, seasons };
        let mut estimator = Estimator::new(sample.values, period.unwrap_or(1), Some(given));
        let fitted = estimator.fit(Form { noise, trend, seasonality });
        fitted.map(|fitted| fitted.parameters).ok_or(Unfit::NotFinite)
    }
}
