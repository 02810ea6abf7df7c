//! The names by which models are chosen.

use std::fmt;

use serde::{Deserialize, Serialize};

macro_rules! model_names {
    ($($variant:ident $name:literal),* $(,)?) => {
        /// A forecaster, by the name that the command and configuration files give it.
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
        #[non_exhaustive]
        pub enum ModelName {
            $(#[doc = concat!("`", $name, "`")] #[serde(rename = $name)] $variant,)*
        }

        impl ModelName {
            /// Every name.
            pub const NAMES: &[&str] = &[$($name),*];
        }
    };
}

model_names! {
    Auto "auto",
    Naive "naive",
    SeasonalNaive "seasonal-naive",
    Mean "mean",
    Drift "drift",
    Ar1 "ar1",
    SeasonalAr "seasonal-ar",
    HoltWinters "holt-winters",
    Ets "ets",
    Theta "theta",
    Ces "ces",
    Arima "arima",
    Mstl "mstl",
    Croston "croston",
    Tsb "tsb",
    Imapa "imapa",
    ProfileAr "profile-ar",
    Linear "linear",
    Gbm "gbm",
    ExtraTrees "extra-trees",
}

impl ModelName {
    /// Whether it is a learner on a lag table, and so has a strategy and features.
    pub fn has_table(self) -> bool {
        matches!(self, Self::Linear | Self::Gbm | Self::ExtraTrees)
    }
}

impl fmt::Display for ModelName {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(Self::NAMES[*self as usize])
    }
}
