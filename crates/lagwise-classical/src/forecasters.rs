//! Each model's way in: `fit_series` for a slice, and `Forecaster` for a panel.

use lagwise_core::internal::Benchmark;
use lagwise_core::{Description, Forecaster, Learning, Panel, Result, Task};

use crate::arima::Arima;
use crate::catalogue::{AnyMethod, for_all_models};
use crate::checks::ensure_positive;
use crate::fit::Fit;
use crate::panel::LocalModel;

macro_rules! forecasters {
    ($($model:ident $name:literal $parameters:ident),* $(,)?) => {
        $(
            impl crate::$model {
                /// Fits to one series, in which NaN is a missing value. Seasons that the settings
                /// do not name are found in the values.
                ///
                /// Fails if a setting is out of range, or the series has an infinity or no observed
                /// value.
                pub fn fit_series(&self, values: &[f64]) -> Result<Fit> {
                    Fit::estimate(&AnyMethod::$model(self.clone()), values, &[])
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

                fn learning(&self) -> Learning {
                    Learning::Local
                }

                fn gives_quantiles(&self) -> bool {
                    AnyMethod::$model(self.clone()).has_sound_quantiles()
                }

                fn describe(&self, _: &Panel, _: &Task) -> Result<Description> {
                    AnyMethod::$model(self.clone()).describe()
                }

                fn benchmark(&self) -> Option<Benchmark> {
                    AnyMethod::$model(self.clone()).benchmark()
                }
            }
        )*
    };
}

for_all_models!(forecasters);

impl Arima {
    /// Fits to one series with regressors. Each starts where `values` does and goes on through the
    /// steps to be forecast. A NaN in one stands for its previous value.
    pub fn fit_regression(&self, values: &[f64], regressors: &[&[f64]]) -> Result<Fit> {
        Fit::estimate(&AnyMethod::Arima(self.clone()), values, regressors)
    }
}

/// A classical model that is fitted to the end of each series, as [`Ets::recent`](crate::Ets::recent) makes it.
///
/// The steps count back from the last value at the fit. Later updates add to them.
#[derive(Clone, Debug)]
#[must_use]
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

    fn learning(&self) -> Learning {
        Learning::Local
    }

    fn gives_quantiles(&self) -> bool {
        self.method.has_sound_quantiles()
    }

    fn describe(&self, _: &Panel, _: &Task) -> Result<Description> {
        self.method.describe()?.with("recent", self.steps)
    }

    fn benchmark(&self) -> Option<Benchmark> {
        self.method.benchmark()
    }
}
