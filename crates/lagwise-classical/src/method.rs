//! What every model's settings provide, and the series that they are estimated on.

use std::fmt;

use lagwise_core::Result;
use lagwise_core::internal::Sort;

use crate::math::statistics::observed;

/// The settings of a model whose parameters are a `P`.
pub(crate) trait Method<P> {
    /// Refuses settings that are out of range.
    fn check(&self) -> Result<()> {
        Ok(())
    }

    /// The seasonal periods, where the settings name them.
    fn seasons(&self) -> Option<&[usize]> {
        Some(&[])
    }

    /// The known covariates to regress on, where the settings name them.
    fn covariates(&self) -> Option<&[String]> {
        Some(&[])
    }

    fn estimate(&self, sample: &mut Sample) -> Result<P, Unfit>;
}

/// Why a series gets the naive model.
#[derive(Debug)]
pub(crate) enum Unfit {
    TooShort { observed: usize, needed: usize },
    Constant,
    NotFinite,
}

impl fmt::Display for Unfit {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("fell back to naive: ")?;
        match self {
            Self::TooShort { observed, needed } => {
                write!(formatter, "the model needs {needed} values, and the series has {observed}")
            }
            Self::Constant => formatter.write_str("the series is constant"),
            Self::NotFinite => {
                formatter.write_str("the model gives no finite forecast for the series")
            }
        }
    }
}

/// A series that is being fitted. Its first and last values are observed.
pub(crate) struct Sample<'a> {
    pub(crate) values: &'a [f64],
    pub(crate) regressors: &'a [&'a [f64]],
    /// How many values are not gaps.
    pub(crate) observed: usize,
    /// Periods of two steps or more, shortest first.
    pub(crate) seasons: Vec<usize>,
    pub(crate) notes: Vec<String>,
}

impl<'a> Sample<'a> {
    pub(crate) fn new(values: &'a [f64], regressors: &'a [&'a [f64]], seasons: &[usize]) -> Self {
        Self {
            values,
            regressors,
            observed: observed(values).count(),
            seasons: in_order(seasons),
            notes: Vec::new(),
        }
    }

    pub(crate) fn require(&self, needed: usize) -> Result<(), Unfit> {
        if self.observed < needed {
            Err(Unfit::TooShort { observed: self.observed, needed })
        } else {
            Ok(())
        }
    }

    /// Requires `needed` values that are not all the same.
    pub(crate) fn require_varied(&self, needed: usize) -> Result<(), Unfit> {
        self.require(needed)?;
        if observed(self.values).all(|value| value == self.values[0]) {
            Err(Unfit::Constant)
        } else {
            Ok(())
        }
    }

    /// Whether the series has two cycles of `period`. If not, a note says so.
    pub(crate) fn admits(&mut self, period: usize) -> bool {
        let enough = self.observed / 2 >= period;
        if !enough {
            self.notes.push(format!(
                "left out the season of {period}: {} values are under two cycles",
                self.observed
            ));
        }
        enough
    }

    /// The shortest season, if the series has two cycles of it.
    pub(crate) fn season(&mut self) -> Option<usize> {
        self.seasons.first().copied().filter(|&period| self.admits(period))
    }

    pub(crate) fn is_positive(&self) -> bool {
        observed(self.values).all(|value| value > 0.0)
    }
}

/// The distinct periods of two steps or more, shortest first.
pub(crate) fn in_order(periods: &[usize]) -> Vec<usize> {
    let mut periods: Vec<_> = periods.iter().copied().filter(|&period| period > 1).collect();
    periods.order();
    periods.dedup();
    periods
}

/// Writes builder methods, each of which stores its argument in the field of the same name.
macro_rules! setters {
    ($($(#[$doc:meta])* $name:ident: $kind:ty),* $(,)?) => {$(
        $(#[$doc])*
        pub fn $name(mut self, $name: $kind) -> Self {
            self.$name = $name.into();
            self
        }
    )*};
}
pub(crate) use setters;

/// The period of a model with one season, as [`Method::seasons`] wants it.
pub(crate) fn one_season(season: &Option<usize>) -> Option<&[usize]> {
    season.as_ref().map(std::slice::from_ref)
}
