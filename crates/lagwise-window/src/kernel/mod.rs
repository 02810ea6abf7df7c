//! Statistics of a window that slides along one slice. Nothing here knows about horizons.
//!
//! A kernel is asked about ever longer prefixes of the same values, and keeps only what saves
//! work: its answer for a prefix does not depend on which others it was asked about.

mod quantile;
mod slice;
mod slider;
mod summary;

use quantile::Ranks;
pub(crate) use quantile::SELECTED;
pub(crate) use slider::{SHORT, Slider};
use summary::Highest;
pub(crate) use summary::{Latest, Pairs, Summary, Total};

use crate::Stat;

/// The window of an expanding statistic.
pub(crate) const EXPANDING: usize = usize::MAX;

/// The state of one [`Stat`] over one window.
#[derive(Clone)]
pub(crate) enum Kernel {
    Total(Slider<Total>),
    Highest(Slider<Highest>),
    Pairs(Slider<Pairs>),
    Ranks(Ranks),
}

impl Kernel {
    pub(crate) fn new(stat: Stat, window: usize) -> Self {
        match stat {
            Stat::Mean | Stat::Sum | Stat::ZeroShare => Self::Total(Slider::new(window)),
            Stat::Min | Stat::Max => Self::Highest(Slider::new(window)),
            Stat::Std | Stat::Slope => Self::Pairs(Slider::new(window)),
            Stat::Autocorrelation(lag) => Self::Pairs(Slider::new(window.saturating_sub(lag))),
            Stat::Median => Self::Ranks(Ranks::new(window, 0.5)),
            Stat::Quantile(level) => Self::Ranks(Ranks::new(window, level)),
        }
    }

    /// `stat` over the window that ends with the first `count` values.
    #[inline]
    pub(crate) fn at(&mut self, stat: Stat, count: usize, value: impl Fn(usize) -> f64) -> f64 {
        match (self, stat) {
            (Self::Total(slider), Stat::Sum) => slider.at(count, |at| Total::of(value(at))).sum(),
            (Self::Total(slider), Stat::ZeroShare) => {
                slider.at(count, |at| Total::of_zero(value(at))).mean()
            }
            (Self::Total(slider), _) => slider.at(count, |at| Total::of(value(at))).mean(),
            (Self::Highest(slider), Stat::Min) => -slider.at(count, |at| Highest(-value(at))).0,
            (Self::Highest(slider), _) => slider.at(count, |at| Highest(value(at))).0,
            (Self::Pairs(slider), Stat::Autocorrelation(lag)) => slider
                .at(count.saturating_sub(lag), |at| Pairs::of(value(at), value(at + lag)))
                .correlation(),
            (Self::Pairs(slider), Stat::Slope) => {
                slider.at(count, |at| Pairs::of(at as f64, value(at))).slope()
            }
            (Self::Pairs(slider), _) => slider.at(count, |at| Pairs::of(0.0, value(at))).std(),
            (Self::Ranks(ranks), _) => ranks.at(count, value),
        }
    }
}
