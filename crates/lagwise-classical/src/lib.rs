//! Forecasters that are fitted to one series at a time: exponential smoothing, Theta, ARIMA,
//! decomposition, models for intermittent demand, and the simple ones that they are measured
//! against.
//!
//! Each works on a slice through `fit_series`, and on a whole panel, in parallel, as a
//! [`Forecaster`](lagwise_core::Forecaster). NaN is a missing value.
//!
//! ```
//! use lagwise_classical::{Ets, Theta};
//! use lagwise_core::{Forecaster, Panel, Task};
//!
//! let sales = [12.0, 20.0, 15.0, 9.0, 13.0, 22.0, f64::NAN, 10.0, 15.0, 24.0, 18.0, 11.0, 16.0, 26.0, 19.0, 12.0];
//!
//! let forecast = Ets::default().season(4).fit_series(&sales)?.forecast(4)?;
//! let (mean, upper) = (forecast.mean(), forecast.quantile(0.9)?);
//! assert!(mean[1] > mean[3] && upper[1] > mean[1]);
//!
//! let panel = Panel::from_values(sales)?.with_seasons([4]);
//! let forecast = Theta::default().fit(&panel, &Task::horizon(4).quantiles([0.1, 0.9]))?.predict()?;
//! assert_eq!(forecast.points().len(), 4);
//! # Ok::<(), lagwise_core::Error>(())
//! ```
//!
//! A series that cannot bear a model gets the nearest simpler one, and a note says so: first a
//! season or a trend is left out, and in the end the last value is repeated.

mod ar;
mod arima;
mod baseline;
mod catalogue;
mod ces;
mod checks;
mod covariates;
mod decompose;
mod ets;
mod fit;
mod forecasters;
mod intermittent;
mod math;
mod method;
mod mstl;
mod panel;
mod parameters;
mod past;
mod prediction;
mod recursion;
mod series;
mod theta;
mod wall_clock;

pub use ar::{Ar, ArParameters, SeasonalAr};
pub use arima::{Arima, ArimaParameters};
pub use baseline::{Baseline, Drift, LinearTrend, Mean, Naive, SeasonalNaive, WindowMean};
pub use ces::{Ces, CesComponent, CesParameters, CesSeasonality};
pub use decompose::{Decomposition, Stl};
pub use ets::{Ets, EtsParameters, HoltWinters, Noise, Seasonality, Trend};
pub use fit::Fit;
pub use forecasters::Recent;
pub use intermittent::{Adida, Block, Croston, Imapa, Intermittent, Tsb};
pub use mstl::{Mstl, MstlParameters};
pub use panel::LocalModel;
pub use parameters::Parameters;
pub use prediction::Prediction;
pub use theta::{Theta, ThetaParameters};

/// Names this crate's fitted models, so that they can be saved and loaded with their type hidden.
#[inline] // so that only the crate that calls it compiles the decoders
pub fn register_models() {
    lagwise_core::register_model::<LocalModel>("classical");
}
