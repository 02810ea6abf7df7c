//! What one column computes, and the facts about it that a layout needs.

use std::sync::Arc;

use crate::feature::Custom;
use crate::kernel::EXPANDING;
use crate::{Calendar, Stat};

#[derive(Debug, Clone)]
pub(super) enum Operation {
    /// The value this far from the end of what is visible; 1 is the last.
    Last(usize),
    Lag(usize),
    Difference(usize),
    Window(Stat, usize),
    Ewm(f64),
    Drift(usize),
    SinceNonZero,
    Seasonal {
        part: Seasonal,
        period: usize,
        cycles: usize,
    },
    /// The mean so far under the row's value of this other source.
    Encoding(usize),
    Static,
    Issued,
    Calendar(Calendar),
    CalendarIs(Calendar, i32),
    /// A wave of the part times this angle.
    CalendarWave(Calendar, f64, Wave),
    /// A wave with this period in steps.
    Fourier(f64, Wave),
    Phase(usize),
    /// The events' day indices and codes, in order.
    Event(EventPart, Arc<[(i32, usize)]>),
    Zero,
    Step,
    Age,
    SeriesId,
    Custom(Custom),
}

#[derive(Debug, Clone, Copy)]
pub(super) enum Seasonal {
    Lag,
    Stat(Stat),
    Index,
    Profile,
    Walk(usize),
}

#[derive(Debug, Clone, Copy)]
pub(super) enum EventPart {
    Which,
    DaysTo,
    DaysSince,
}

#[derive(Debug, Clone, Copy)]
pub(super) enum Wave {
    Sine,
    Cosine,
}

impl Wave {
    pub(super) const BOTH: [(&str, Self); 2] = [("sin", Self::Sine), ("cos", Self::Cosine)];

    pub(super) fn at(self, angle: f64) -> f64 {
        match self {
            Self::Sine => angle.sin(),
            Self::Cosine => angle.cos(),
        }
    }
}

impl Operation {
    /// How many centres to take off the result when its source is rescaled: one for a level, none
    /// for a spread or a change, and nothing at all for a result that is not in the source's units.
    pub(super) fn centres(&self) -> Option<f64> {
        match *self {
            Self::Window(stat, count)
            | Self::Seasonal { part: Seasonal::Stat(stat), cycles: count, .. } => match stat {
                Stat::Sum if count != EXPANDING => Some(count as f64),
                Stat::Sum | Stat::Std | Stat::Slope => Some(0.0),
                Stat::Autocorrelation(_) | Stat::ZeroShare => None,
                Stat::Mean | Stat::Min | Stat::Max | Stat::Median | Stat::Quantile(_) => Some(1.0),
            },
            Self::Difference(_) | Self::Drift(_) | Self::Seasonal { part: Seasonal::Index, .. } => {
                Some(0.0)
            }
            Self::Last(_)
            | Self::Lag(_)
            | Self::Ewm(_)
            | Self::Seasonal { .. }
            | Self::Encoding(_)
            | Self::Zero
            | Self::Custom(_) => Some(1.0),
            _ => None,
        }
    }

    /// Whether it gives a category when its feature has any.
    pub(super) fn is_category(&self) -> bool {
        !matches!(self, Self::Event(EventPart::DaysTo | EventPart::DaysSince, _))
    }

    /// Whether it differs between the rows of one origin, on a source that ends at the origin.
    pub(super) fn depends_on_step(&self) -> bool {
        use Operation::{Age, Difference, Ewm, Last, SeriesId, SinceNonZero, Static, Window, Zero};
        !matches!(
            self,
            Last(_)
                | Difference(_)
                | Window(..)
                | Ewm(_)
                | SinceNonZero
                | Static
                | Zero
                | Age
                | SeriesId
        )
    }

    /// Whether it keeps state from row to row.
    pub(super) fn has_memory(&self) -> bool {
        use Operation::{Drift, Encoding, Ewm, Seasonal, SinceNonZero, Window};
        matches!(
            self,
            Window(..) | Ewm(_) | Drift(_) | SinceNonZero | Seasonal { .. } | Encoding(_)
        )
    }

    pub(super) fn needs_wall_time(&self) -> bool {
        matches!(
            self,
            Self::Calendar(_) | Self::CalendarIs(..) | Self::CalendarWave(..) | Self::Event(..)
        )
    }

    /// The steps of history that fill its window, `step` steps ahead.
    pub(super) fn reach(&self, step: usize, is_known: bool) -> usize {
        let ahead = if is_known { step } else { 0 };
        match *self {
            Self::Window(_, EXPANDING) | Self::Ewm(_) | Self::SinceNonZero => {
                1_usize.saturating_sub(ahead)
            }
            Self::Last(count) | Self::Window(_, count) | Self::Drift(count) => {
                count.saturating_sub(ahead)
            }
            Self::Difference(lag) => lag.saturating_add(1).saturating_sub(ahead),
            Self::Lag(lag) => lag.saturating_add(1).saturating_sub(step),
            Self::Seasonal { period, cycles, .. } => {
                let nearest = if is_known { 1 } else { step.div_ceil(period) };
                ((nearest + cycles - 1) * period + 1).saturating_sub(step)
            }
            _ => 0,
        }
    }
}
