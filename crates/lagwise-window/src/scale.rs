//! Scaling by the level at each origin.

use lagwise_core::internal::Sort;
use lagwise_core::{Error, Result};
use serde::{Deserialize, Serialize};

use crate::kernel::{EXPANDING, Latest, Slider, Summary, Total};

/// How a row's target and features are normalised: as `(y − centre) / spread`, with both taken from
/// the history at the row's origin.
///
/// This is what lets trees follow a trend, and one model serve series of very different sizes.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
#[non_exhaustive]
pub enum Scale {
    /// Leaves values as they are.
    None,
    /// Divides by the mean absolute value of this many last steps, or of all steps if that is zero.
    /// It keeps the sign, as a Poisson or Tweedie loss needs.
    RecentMean(usize),
    /// Subtracts a recent mean, and divides by the mean of `|y[t] − y[t − lag]|` over a window. The
    /// divisor is capped at three times that mean in the window's second calmest quarter, so that
    /// one outlier or level shift cannot set it.
    RecentChange {
        /// The steps in the mean that is subtracted.
        level: usize,
        /// The steps that a change spans, such as a season.
        lag: usize,
        /// The number of changes that are averaged, rounded up to a multiple of four. If all are
        /// zero, every one-step change is used.
        window: usize,
    },
}

impl Scale {
    /// [`Scale::RecentMean`] of `window` steps.
    pub fn recent_mean(window: usize) -> Self {
        Self::RecentMean(window)
    }

    /// Subtracts the mean of the last `level` steps, and divides by the mean absolute one-step
    /// change in the last `window`.
    pub fn recent_level(level: usize, window: usize) -> Self {
        Self::RecentChange { level, lag: 1, window }
    }

    pub(crate) fn check(self) -> Result<()> {
        let least = match self {
            Self::None => 1,
            Self::RecentMean(window) => window,
            Self::RecentChange { level, lag, window } => level.min(lag).min(window),
        };
        Error::require(least > 0, "scale", format_args!("{self:?}"), "over at least 1 step")
    }
}

/// The centre and spread that a [`Scale`] found at one origin.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Scaling {
    /// What is subtracted.
    pub centre: f64,
    /// What the rest is divided by; NaN if the history is too short or never moved.
    pub spread: f64,
}

impl Scaling {
    /// The scaling that changes nothing.
    pub const IDENTITY: Self = Self { centre: 0.0, spread: 1.0 };

    /// A value in this scaling.
    #[inline]
    pub fn apply(self, value: f64) -> f64 {
        (value - self.centre) / self.spread
    }

    /// A value of this scaling in the original units.
    #[inline]
    pub fn invert(self, scaled: f64) -> f64 {
        scaled * self.spread + self.centre
    }
}

/// What a row's values are measured against.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Reference {
    Scale(Scale),
    /// The share above the mean of this many last values.
    Relative(usize),
}

impl Reference {
    /// The steps of history that fill its windows.
    pub(crate) fn reach(self) -> usize {
        match self {
            Self::Scale(Scale::None) => 0,
            Self::Scale(Scale::RecentMean(window)) | Self::Relative(window) => window,
            Self::Scale(Scale::RecentChange { level, lag, window }) => {
                level.max(window.div_ceil(4).saturating_mul(4).saturating_add(lag))
            }
        }
    }
}

/// Follows one reference along one series.
pub(crate) struct Scaler {
    reference: Reference,
    centre: Slider<Total>,
    latest: Slider<Latest>,
    size: Slider<Total>,
    /// The changes in each quarter of the window, the latest first.
    quarters: [Slider<Total>; 4],
    lifetime: Slider<Total>,
}

impl Scaler {
    pub(crate) fn new(reference: Reference) -> Self {
        let (centre, window) = match reference {
            Reference::Scale(Scale::None) => (0, 0),
            Reference::Scale(Scale::RecentMean(window)) => (0, window),
            Reference::Scale(Scale::RecentChange { level, window, .. }) => (level, window),
            Reference::Relative(window) => (window, window),
        };
        Self {
            reference,
            centre: Slider::new(centre),
            latest: Slider::new(EXPANDING),
            size: Slider::new(window),
            quarters: std::array::from_fn(|_| Slider::new(window.div_ceil(4))),
            lifetime: Slider::new(EXPANDING),
        }
    }

    /// The scaling at the end of `history`, whose first `actual` values are not forecasts.
    pub(crate) fn at(&mut self, history: &[f64], actual: usize) -> Scaling {
        match self.reference {
            Reference::Scale(Scale::None) => Scaling::IDENTITY,
            Reference::Scale(Scale::RecentMean(_)) => {
                Scaling { centre: 0.0, spread: self.size(history) }
            }
            Reference::Relative(_) => {
                Scaling { centre: self.centre(history), spread: self.size(history) }
            }
            Reference::Scale(Scale::RecentChange { lag, window, .. }) => {
                // Forecasts are smoother than data, so they would shrink the spread step by step.
                let spread = self.change(&history[..history.len().min(actual)], lag, window);
                Scaling { centre: self.centre(history), spread }
            }
        }
    }

    fn centre(&mut self, history: &[f64]) -> f64 {
        let mean = self.centre.at(history.len(), |at| Total::of(history[at])).mean();
        if mean.is_nan() { self.latest.at(history.len(), |at| Latest(history[at])).0 } else { mean }
    }

    fn size(&mut self, history: &[f64]) -> f64 {
        let size = |at: usize| Total::of(history[at].abs());
        let recent = self.size.at(history.len(), size).mean();
        self.or_lifetime(recent, history.len(), size)
    }

    fn change(&mut self, history: &[f64], lag: usize, window: usize) -> f64 {
        let change = |lag: usize| {
            move |at: usize| {
                Total::of(
                    at.checked_sub(lag)
                        .map_or(f64::NAN, |back| (history[at] - history[back]).abs()),
                )
            }
        };
        let quarters: [Total; 4] = std::array::from_fn(|back| {
            self.quarters[back]
                .at(history.len().saturating_sub(back * window.div_ceil(4)), change(lag))
        });
        let mean = quarters.into_iter().fold(Total::EMPTY, Total::then).mean();
        // One spike or level shift reaches at most two quarters, and must not set the scale.
        let mut means = quarters.map(|quarter| quarter.mean().max(0.0));
        means.order();
        let recent = if means[1] > 0.0 { mean.min(3.0 * means[1]) } else { mean };
        self.or_lifetime(recent, history.len(), change(1))
    }

    fn or_lifetime(&mut self, recent: f64, count: usize, item: impl Fn(usize) -> Total) -> f64 {
        let spread = if recent > 0.0 { recent } else { self.lifetime.at(count, item).mean() };
        if spread > 0.0 { spread } else { f64::NAN }
    }
}
