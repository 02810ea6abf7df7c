//! The list of models.

use lagwise_core::internal::Benchmark;
use lagwise_core::{Description, Result};
use serde::{Deserialize, Serialize};

use crate::method::{Method, Sample, Unfit};
use crate::parameters::Parameters;
use crate::series::Series;

/// Calls a macro with each model's type, its name, and its variant of [`Parameters`].
macro_rules! for_all_models {
    ($callback:ident) => {
        $callback! {
            Naive "naive" Baseline,
            SeasonalNaive "seasonal-naive" Baseline,
            Mean "mean" Baseline,
            WindowMean "window-mean" Baseline,
            Drift "drift" Baseline,
            LinearTrend "linear-trend" Baseline,
            HoltWinters "holt-winters" Ets,
            Ar "ar" Ar,
            SeasonalAr "seasonal-ar" Ar,
            Ets "ets" Ets,
            Theta "theta" Theta,
            Ces "ces" Ces,
            Arima "arima" Arima,
            Mstl "mstl" Mstl,
            Croston "croston" Intermittent,
            Tsb "tsb" Intermittent,
            Adida "adida" Intermittent,
            Imapa "imapa" Intermittent,
        }
    };
}
pub(crate) use for_all_models;

macro_rules! any_method {
    ($($model:ident $name:literal $parameters:ident),* $(,)?) => {
        /// The settings of any model, as a model file keeps them.
        #[derive(Clone, Debug, Serialize, Deserialize)]
        pub(crate) enum AnyMethod {
            $(#[serde(rename = $name)] $model(crate::$model),)*
        }

        impl AnyMethod {
            pub(crate) fn name(&self) -> &'static str {
                match self { $(Self::$model(_) => $name,)* }
            }

            pub(crate) fn describe(&self) -> Result<Description> {
                match self { $(Self::$model(method) => Description::of($name).with("learner", method),)* }
            }
        }

        impl Method<Parameters> for AnyMethod {
            fn check(&self) -> Result<()> {
                match self { $(Self::$model(method) => method.check(),)* }
            }

            fn seasons(&self) -> Option<&[usize]> {
                match self { $(Self::$model(method) => Method::seasons(method),)* }
            }

            fn covariates(&self) -> Option<&[String]> {
                match self { $(Self::$model(method) => method.covariates(),)* }
            }

            fn estimate(&self, sample: &mut Sample) -> Result<Parameters, Unfit> {
                match self {
                    $(Self::$model(method) => method.estimate(sample).map(Parameters::$parameters),)*
                }
            }
        }
    };
}

for_all_models!(any_method);

impl AnyMethod {
    pub(crate) fn benchmark(&self) -> Option<Benchmark> {
        match self {
            Self::Naive(_) => Some(Benchmark::Naive),
            Self::SeasonalNaive(model) if *model == Default::default() => {
                Some(Benchmark::SeasonalNaive)
            }
            _ => None,
        }
    }

    /// Whether its formula's intervals cover. MSTL's leave out the error of its seasons, which take
    /// up much of the noise, so it is calibrated on backtests instead.
    pub(crate) fn has_sound_quantiles(&self) -> bool {
        !matches!(self, Self::Mstl(_))
    }

    /// Estimates the model, or else the naive one. The notes say what was simplified, and why.
    pub(crate) fn estimate_or_simplify(
        &self,
        series: &Series,
        seasons: &[usize],
    ) -> (Parameters, Vec<String>) {
        let mut sample = Sample::new(series.values, &series.regressors, seasons);
        match self.estimate(&mut sample) {
            Ok(parameters) => (parameters, sample.notes),
            Err(cause) => (Parameters::NAIVE, vec![cause.to_string()]),
        }
    }
}
