//! Exponential smoothing in state-space form (Hyndman, Koehler, Ord and Snyder, 2008).

mod estimate;
mod form;
mod holt_winters;
mod model;
mod variance;

use lagwise_core::Result;
use serde::{Deserialize, Serialize};

use self::estimate::{Candidate, Estimator, Form};
use self::form::check_family;
pub use self::form::{Noise, Seasonality, Trend};
pub use self::holt_winters::HoltWinters;
pub use self::model::EtsParameters;
use crate::checks::ensure_positive;
use crate::method::{Method, Sample, Unfit, one_season, setters};

/// By how much deviance another trend may beat a damped one of the same family.
const DEVIANCE_MARGIN: f64 = 3.0;

/// Exponential smoothing whose noise, trend and seasonality are chosen by AICc, among 15 models.
///
/// The likelihood has weak normal priors on `(1 − α) / α` and `β / α`, since short series often
/// seem to have a level that never moves or a slope that turns sharply. For plain least squares,
/// use [`HoltWinters`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[must_use]
pub struct Ets {
    season: Option<usize>,
    noise: Option<Noise>,
    trend: Option<Trend>,
    seasonality: Option<Seasonality>,
}

impl Ets {
    /// What AICc needs for the simplest model.
    pub(crate) const FEWEST_VALUES: usize = 5;

    setters! {
        /// The seasonal period in steps, 1 for none. By default the data's shortest.
        season: usize,
        /// Fixes the kind of noise. A multiplicative season always has multiplicative noise.
        noise: Noise,
        /// Fixes the kind of trend.
        trend: Trend,
        /// Fixes the kind of seasonality.
        seasonality: Seasonality,
    }

    pub(crate) fn choose(&self, sample: &mut Sample) -> Result<EtsParameters, Unfit> {
        let period =
            if self.seasonality == Some(Seasonality::None) { None } else { sample.season() };
        let families = self.families(sample, period.is_some());

        let mut estimator = Estimator::new(sample.values, period.unwrap_or(1), None);
        let trends = self
            .trend
            .map_or(vec![Trend::Damped, Trend::None, Trend::Additive], |trend| vec![trend]);
        let mut best: Option<Candidate> = None;
        // A damped trend all but contains the others, so its fit shows which families can still
        // win.
        let mut deviance_bounds = vec![f64::NEG_INFINITY; families.len()];
        for trend in trends {
            for (&(noise, seasonality), bound) in families.iter().zip(&mut deviance_bounds) {
                let form = Form { noise, trend, seasonality };
                let penalty = estimator.penalty(form);
                let to_beat = best.as_ref().map_or(f64::INFINITY, |best| best.aicc);
                if penalty.is_finite()
                    && *bound + penalty < to_beat
                    && let Some(candidate) = estimator.fit(form)
                {
                    if trend == Trend::Damped {
                        *bound = candidate.aicc - penalty - DEVIANCE_MARGIN;
                    }
                    if candidate.aicc < to_beat
                        && !candidate.parameters.has_explosive_intervals(sample.values)
                    {
                        best = Some(candidate);
                    }
                }
            }
        }
        match best {
            Some(best) => Ok(best.parameters),
            None if *self == Self::default() => Err(Unfit::NotFinite),
            None => {
                sample.notes.push(
                    "chose the form by AICc: the series cannot bear the one asked for".into(),
                );
                sample.seasons.retain(|&season| Some(season) == period);
                Self::default().choose(sample)
            }
        }
    }

    /// The kinds of noise and seasonality that the settings and the series allow.
    fn families(&self, sample: &Sample, seasonal: bool) -> Vec<(Noise, Seasonality)> {
        let positive = sample.is_positive();
        let allowed = |&(noise, seasonality): &(Noise, Seasonality)| {
            let wanted = if seasonal { self.seasonality } else { Some(Seasonality::None) };
            wanted.is_none_or(|wanted| wanted == seasonality)
                && self.noise.is_none_or(|wanted| wanted == noise)
                && (positive || noise == Noise::Additive)
        };
        let all = [
            (Noise::Additive, Seasonality::None),
            (Noise::Additive, Seasonality::Additive),
            (Noise::Multiplicative, Seasonality::None),
            (Noise::Multiplicative, Seasonality::Additive),
            (Noise::Multiplicative, Seasonality::Multiplicative),
        ];
        all.into_iter().filter(allowed).collect()
    }
}

impl Method<EtsParameters> for Ets {
    fn check(&self) -> Result<()> {
        ensure_positive("season", self.season)?;
        self.noise
            .zip(self.seasonality)
            .map_or(Ok(()), |(noise, seasonality)| check_family(noise, seasonality))
    }

    fn seasons(&self) -> Option<&[usize]> {
        one_season(&self.season)
    }

    fn estimate(&self, sample: &mut Sample) -> Result<EtsParameters, Unfit> {
        sample.require_varied(Self::FEWEST_VALUES)?;
        self.choose(sample)
    }
}
