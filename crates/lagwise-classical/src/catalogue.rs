//! The list of models, and what each gets by being on it.

use lagwise_core::{Forecaster, Panel, Result, Task};
use serde::{Deserialize, Serialize};

use crate::checks::ensure_positive;
use crate::fit::Fit;
use crate::method::Method;
use crate::panel::LocalModel;

macro_rules! catalogue {
    ($($model:ident $name:literal),* $(,)?) => {
        /// The settings of any model, as a model file keeps them.
        #[derive(Clone, Debug, Serialize, Deserialize)]
        pub(crate) enum AnyMethod {
            $(#[serde(rename = $name)] $model(crate::$model),)*
        }

        impl AnyMethod {
            pub(crate) fn get(&self) -> &dyn Method {
                match self {
                    $(Self::$model(method) => method,)*
                }
            }

            pub(crate) fn name(&self) -> &'static str {
                match self {
                    $(Self::$model(_) => $name,)*
                }
            }
        }

        $(
            impl crate::$model {
                /// Fits to one series, in which NaN is a missing value. Seasons that the settings
                /// do not name are found in the values.
                ///
                /// Fails if a setting is out of range, or the series has an infinity or no observed
                /// value.
                pub fn fit_series(&self, values: &[f64]) -> Result<Fit> {
                    Fit::estimate(self, values, &[])
                }

                /// This model on the last `steps` steps of each series of a panel.
                pub fn recent(self, steps: usize) -> Recent {
                    Recent { method: AnyMethod::$model(self), steps }
                }
            }

            impl Forecaster for crate::$model {
                type Model = LocalModel;

                fn name(&self) -> String {
                    $name.into()
                }

                fn learn(&self, history: &Panel, task: &Task) -> Result<LocalModel> {
                    LocalModel::learn(AnyMethod::$model(self.clone()), None, history, task)
                }

                fn gives_quantiles(&self) -> bool {
                    true
                }
            }
        )*
    };
}

/// A classical model that is fitted to the end of each series, as [`Ets::recent`](crate::Ets::recent) makes it.
///
/// The steps count back from the last value at the fit. Later updates add to them.
#[derive(Clone, Debug)]
pub struct Recent {
    method: AnyMethod,
    steps: usize,
}

impl Forecaster for Recent {
    type Model = LocalModel;

    fn name(&self) -> String {
        self.method.name().into()
    }

    fn learn(&self, history: &Panel, task: &Task) -> Result<LocalModel> {
        ensure_positive("recent", self.steps)?;
        LocalModel::learn(self.method.clone(), Some(self.steps), history, task)
    }

    fn gives_quantiles(&self) -> bool {
        true
    }
}

catalogue! {
    Naive "naive",
    SeasonalNaive "seasonal-naive",
    Mean "mean",
    WindowMean "window-mean",
    Drift "drift",
    LinearTrend "linear-trend",
    HoltWinters "holt-winters",
    Ar "ar",
    SeasonalAr "seasonal-ar",
    Ets "ets",
    Theta "theta",
    Ces "ces",
    Arima "arima",
    Mstl "mstl",
    Croston "croston",
    Tsb "tsb",
    Adida "adida",
    Imapa "imapa",
}
