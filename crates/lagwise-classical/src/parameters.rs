//! What a model has learned about one series.

use lagwise_core::{Error, Result};
use serde::{Deserialize, Serialize};

use crate::ar::ArParameters;
use crate::arima::ArimaParameters;
use crate::baseline::Baseline;
use crate::ces::CesParameters;
use crate::ets::EtsParameters;
use crate::intermittent::Intermittent;
use crate::mstl::MstlParameters;
use crate::prediction::{Prediction, Spread};
use crate::recursion::{Recursion, Run};
use crate::series::Series;
use crate::theta::ThetaParameters;

/// The parameters of one series. Initial states and seasonal phases refer to its first observed
/// value.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Parameters {
    /// Of the simple models, and of a series that could bear no other.
    Baseline(Baseline),
    /// Of [`Ar`](crate::Ar) and [`SeasonalAr`](crate::SeasonalAr).
    Ar(ArParameters),
    /// Of [`Ets`](crate::Ets) and [`HoltWinters`](crate::HoltWinters).
    Ets(EtsParameters),
    /// Of [`Theta`](crate::Theta).
    Theta(ThetaParameters),
    /// Of [`Ces`](crate::Ces).
    Ces(CesParameters),
    /// Of [`Arima`](crate::Arima).
    Arima(ArimaParameters),
    /// Of [`Mstl`](crate::Mstl).
    Mstl(MstlParameters),
    /// Of the models for intermittent demand.
    Intermittent(Intermittent),
}

impl Parameters {
    pub(crate) const NAIVE: Self = Self::Baseline(Baseline::NAIVE);

    /// The recursion, once its parameters are checked.
    pub(crate) fn checked(&self) -> Result<&dyn Recursion> {
        let recursion: &dyn Recursion = match self {
            Self::Baseline(parameters) => parameters,
            Self::Ar(parameters) => parameters,
            Self::Ets(parameters) => parameters,
            Self::Theta(parameters) => parameters,
            Self::Ces(parameters) => parameters,
            Self::Arima(parameters) => parameters,
            Self::Mstl(parameters) => parameters,
            Self::Intermittent(parameters) => parameters,
        };
        recursion.check().map(|()| recursion)
    }

    /// Whether a carried state gives the very points and quantiles that the whole history would.
    pub(crate) fn carries_exactly(&self) -> bool {
        match self {
            Self::Ar(_) | Self::Ets(_) | Self::Theta(_) | Self::Ces(_) => true,
            Self::Arima(parameters) => parameters.coefficients.is_empty(),
            Self::Baseline(_) | Self::Mstl(_) | Self::Intermittent(_) => false,
        }
    }

    /// Forecasts the `horizon` steps that follow the series and the gaps at its end. Unless
    /// `with_spread`, every quantile is the mean.
    pub(crate) fn forecast(
        &self,
        series: &Series,
        horizon: usize,
        with_spread: bool,
    ) -> Result<Prediction> {
        let (recursion, steps) = (self.checked()?, series.trailing + horizon);
        let mut prediction = if with_spread {
            let Run { means, spread, .. } = recursion.run(series, steps)?;
            Prediction { mean: means[means.len() - steps..].to_vec(), spread }
        } else {
            Prediction {
                mean: recursion.means(series, steps)?,
                spread: Spread::Normal(vec![0.0; steps]),
            }
        };
        prediction.skip(series.trailing);
        prediction.is_finite().then_some(prediction).ok_or_else(|| {
            Error::Data("the model gives no finite forecast from this history".into())
        })
    }
}
