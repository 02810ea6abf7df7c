//! Descriptions of features: what to compute, and from which values.

mod calendar;
mod custom;
mod event;
pub mod features;

use std::fmt;

use serde::{Deserialize, Serialize};

pub use calendar::{Calendar, Encoding};
pub(crate) use custom::Custom;
pub use custom::{History, register_feature};
pub use event::Event;

/// One or more columns of a lag table. The functions in [`features`] make them.
///
/// A feature reads the target unless [`of`](Self::of) or [`over`](Self::over) says otherwise.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[must_use]
pub struct Feature {
    #[serde(flatten)]
    pub(crate) kind: Kind,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) of: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) over: Option<Group>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) relative: Option<usize>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) scaled: bool,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) baseline: bool,
}

impl Feature {
    /// Reads this covariate in place of the target: up to the origin if it is observed, and up to
    /// the target time if it is known.
    pub fn of(self, covariate: &str) -> Self {
        Self { of: Some(covariate.to_owned()), ..self }
    }

    /// Reads the target's sum or mean over all series that share these static covariates, such as
    /// a store's total; over the whole panel if none is named.
    pub fn over(self, pool: Pool, by: &[&str]) -> Self {
        Self {
            over: Some(Group { pool, by: by.iter().map(|&name| name.to_owned()).collect() }),
            ..self
        }
    }

    /// Gives the feature's relative difference from the mean of its last `window` values at the
    /// origin: −0.2 for a price that is 20% lower than usual.
    pub fn relative(self, window: usize) -> Self {
        Self { relative: Some(window), ..self }
    }

    /// Puts a covariate's feature, or your own, through the model's [`Scale`](crate::Scale), as the
    /// target's features always are. A covariate is scaled by its own level.
    pub fn scaled(self) -> Self {
        Self { scaled: true, ..self }
    }

    /// Makes this feature of the target an offset, so that a model learns the target less the
    /// feature. The target's other seasonal features and lags are then measured from it too. It
    /// must come first in the list.
    pub fn baseline(self) -> Self {
        Self { baseline: true, ..self }
    }

    /// Whether a model with it must learn from every series: it reads a group of them, or tells them apart.
    #[doc(hidden)]
    pub fn needs_all_series(&self) -> bool {
        self.over.is_some() || matches!(self.kind, Kind::SeriesId {})
    }

    /// The events that it was made of, if it is [`features::events`].
    #[doc(hidden)]
    pub fn events(&self) -> &[Event] {
        if let Kind::Events { events, .. } = &self.kind { events } else { &[] }
    }
}

impl From<Kind> for Feature {
    fn from(kind: Kind) -> Self {
        Self { kind, of: None, over: None, relative: None, scaled: false, baseline: false }
    }
}

/// A statistic of the values in a window. Missing values are left out.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Stat {
    /// The mean.
    Mean,
    /// The sum.
    Sum,
    /// The sample standard deviation.
    Std,
    /// The smallest value.
    Min,
    /// The largest value.
    Max,
    /// The median.
    Median,
    /// The quantile at this level, interpolated linearly.
    Quantile(f64),
    /// The slope of the least-squares line.
    Slope,
    /// The correlation of each value with the one this many places before it.
    Autocorrelation(usize),
    /// The share of values that are zero.
    ZeroShare,
}

impl fmt::Display for Stat {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Quantile(level) => write!(formatter, "q{level}"),
            Self::Autocorrelation(lag) => write!(formatter, "acf{lag}"),
            Self::ZeroShare => formatter.write_str("zeros"),
            plain => formatter.write_str(&format!("{plain:?}").to_lowercase()),
        }
    }
}

/// How the series of a group are combined at each time.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Pool {
    /// The sum of those that have a value.
    Sum,
    /// Their mean.
    Mean,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Group {
    pub(crate) pool: Pool,
    #[serde(default)]
    pub(crate) by: Vec<String>,
}

/// Variants with no settings have braces so that a misspelt key beside them is still refused.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "kebab-case", deny_unknown_fields)]
pub(crate) enum Kind {
    Value {},
    Lookback {
        steps: usize,
    },
    Lag {
        steps: usize,
    },
    Difference {
        steps: usize,
    },
    Rolling {
        stat: Stat,
        window: usize,
    },
    Expanding {
        stat: Stat,
    },
    Ewm {
        alpha: f64,
    },
    Drift {
        window: usize,
    },
    SinceNonZero {},
    SeasonalLag {
        period: usize,
        cycle: usize,
    },
    Seasonal {
        stat: Stat,
        period: usize,
        cycles: usize,
    },
    SeasonalIndex {
        period: usize,
        cycles: usize,
    },
    SeasonalProfile {
        period: usize,
        cycles: usize,
    },
    SeasonalWalk {
        period: usize,
        cycles: usize,
        anchor: usize,
    },
    TargetEncoding {
        by: String,
    },
    Calendar {
        part: Calendar,
        #[serde(default)]
        encoding: Encoding,
    },
    Fourier {
        period: f64,
        order: usize,
    },
    Phase {
        period: usize,
    },
    Events {
        name: String,
        events: Vec<Event>,
    },
    Zero {},
    Step {},
    Age {},
    SeriesId {},
    Custom {
        name: Custom,
    },
}
