//! A statistic of a window of the target: what a column is suspected to be, and how to say so.

use lagwise_window::Stat;

use crate::finding::steps;
use crate::view::{Rows, View};

/// The length of an expanding window.
pub(crate) const EXPANDING: usize = usize::MAX;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Statistic {
    Mean,
    Sum,
    Min,
    Max,
    Median,
    Deviation,
    Range,
    InterquartileRange,
}

impl Statistic {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Mean => "mean",
            Self::Sum => "sum",
            Self::Min => "minimum",
            Self::Max => "maximum",
            Self::Median => "median",
            Self::Deviation => "standard deviation",
            Self::Range => "range",
            Self::InterquartileRange => "interquartile range",
        }
    }

    /// Whether it is a level of the target, in the target's units.
    pub(crate) fn is_level(self) -> bool {
        matches!(self, Self::Mean | Self::Min | Self::Max | Self::Median)
    }

    /// Whether a transform of the statistic is the statistic of the transformed values.
    pub(crate) fn commutes(self) -> bool {
        matches!(self, Self::Min | Self::Max)
    }

    /// Its value over the window that ends with the first so many of `values`, for rising counts.
    pub(crate) fn slide(self, values: &[f64], window: usize) -> impl FnMut(usize) -> f64 {
        let (stat, less) = match self {
            Self::Mean => (Stat::Mean, None),
            Self::Sum => (Stat::Sum, None),
            Self::Min => (Stat::Min, None),
            Self::Max => (Stat::Max, None),
            Self::Median => (Stat::Median, None),
            Self::Deviation => (Stat::Std, None),
            Self::Range => (Stat::Max, Some(Stat::Min)),
            Self::InterquartileRange => (Stat::Quantile(0.75), Some(Stat::Quantile(0.25))),
        };
        let slide = move |stat: Stat| stat.rolling(window, values);
        let (mut whole, mut less) = (slide(stat), less.map(slide));
        move |count| whole(count) - less.as_mut().map_or(0.0, |less| less(count))
    }
}

/// So many rows of a run, the latest of which lies `shift` before the column's own.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Window {
    pub(crate) length: usize,
    pub(crate) shift: isize,
}

impl Window {
    /// A statistic of this window, in words.
    pub(crate) fn describe(self, statistic: &str, view: &View<'_>) -> String {
        let Self { length, shift } = self;
        match (length, view.rows) {
            (1, _) if shift == 0 => "the target itself".into(),
            (1, Rows::All | Rows::Present) if shift > 0 => {
                format!("lag {shift} of the target, less than the horizon of {}", view.horizon)
            }
            (1, _) => describe("a single value", shift, view),
            (EXPANDING, _) => describe(&format!("expanding {statistic}"), shift, view),
            _ if shift < 0 && (length - 1).abs_diff(2 * shift.unsigned_abs()) <= 1 => {
                describe(&format!("centred rolling {statistic} of {length}"), shift, view)
            }
            _ => describe(&format!("rolling {statistic} of {length}"), shift, view),
        }
    }
}

/// Says how something whose latest row lies `shift` back along a view's runs sees the future.
pub(crate) fn describe(subject: &str, shift: isize, view: &View<'_>) -> String {
    let (subject, shift) = match view.rows {
        Rows::All | Rows::Present => (subject.to_owned(), shift as i64),
        Rows::Period(period) => {
            (format!("{subject} at a period of {period}"), shift as i64 * period as i64)
        }
        Rows::Alike(column) => (format!("{subject} by {:?}", column.name()), shift as i64),
    };
    match shift {
        0 => format!("{subject} that includes the target"),
        1.. => format!("{subject} shifted by {shift}, less than the horizon of {}", view.horizon),
        _ => format!("{subject} that reaches {} past the target", steps(-shift)),
    }
}
