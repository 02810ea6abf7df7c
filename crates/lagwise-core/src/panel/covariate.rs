//! The columns of a panel other than its target.

use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Panel, Series};
use crate::{Error, Ragged, Result};

/// When a covariate's values become known.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Role {
    /// One value for a whole series, such as its store.
    Static,
    /// Known in advance, such as a planned price.
    Known,
    /// Known only up to the origin, such as the weather.
    Observed,
    /// Known in [versions](Version), each from its issue time, such as a weather forecast.
    Issued,
}

impl fmt::Display for Role {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Static => "static",
            Self::Known => "known",
            Self::Observed => "observed",
            Self::Issued => "issued",
        })
    }
}

/// One version of an issued covariate's value.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Version {
    /// The tick that the value is about.
    pub tick: i64,
    /// The first tick at which it was known.
    pub issued: i64,
    /// The value.
    pub value: f64,
}

/// A named column with one slice a series. Read it through [`Series::covariate`].
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Covariate {
    pub(super) name: String,
    pub(super) role: Role,
    pub(super) levels: Option<Arc<[String]>>,
    pub(super) values: Arc<Ragged<f64>>,
    pub(super) versions: Option<Arc<Ragged<Version>>>,
    #[serde(skip)]
    pub(super) is_inferred: bool,
}

impl Covariate {
    /// A column of numbers, laid out as [`Series::covariate`] describes.
    pub fn numeric(name: impl Into<String>, role: Role, values: Ragged<f64>) -> Self {
        Self {
            name: name.into(),
            role,
            levels: None,
            values: values.into(),
            versions: None,
            is_inferred: false,
        }
    }

    /// A column of categories: each code is a position in `levels`, which may be in any order, or NaN.
    pub fn categorical(
        name: impl Into<String>,
        role: Role,
        mut codes: Ragged<f64>,
        levels: &[String],
    ) -> Self {
        let sorted = sorted_levels(levels.iter());
        let recode = recoder(levels, &sorted);
        codes.values_mut().iter_mut().for_each(|code| *code = recode(*code));
        Self { levels: Some(sorted.clone()), ..Self::numeric(name, role, codes) }
    }

    /// A column of numbers that come in versions, in any order.
    pub fn issued(name: impl Into<String>, mut versions: Ragged<Version>) -> Self {
        versions
            .iter_mut()
            .for_each(|slice| slice.sort_by_key(|version| (version.tick, version.issued)));
        let values = versions.iter().map(|_| []).collect();
        Self { versions: Some(versions.into()), ..Self::numeric(name, Role::Issued, values) }
    }

    /// Its name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// When its values become known.
    pub fn role(&self) -> Role {
        self.role
    }

    /// Its categories in sorted order, indexed by code; nothing for a numeric column.
    pub fn levels(&self) -> Option<&[String]> {
        self.levels.as_deref()
    }

    /// Whether these cells of it say yes or no, or name a category, and so measure nothing.
    #[doc(hidden)]
    pub fn is_flag(&self, cells: &[f64]) -> bool {
        self.levels.is_some()
            || cells.iter().all(|&cell| cell == 0.0 || cell == 1.0 || cell.is_nan())
    }

    /// Whether it lacks a value at a step of `history` that has a target.
    #[doc(hidden)]
    pub fn has_gaps(&self, history: &Panel) -> bool {
        history.iter().any(|series| {
            let mut cells = series.values().iter().zip(series.covariate(self));
            cells.any(|(target, cell)| cell.is_nan() && !target.is_nan())
        })
    }

    pub(super) fn check_count(&self, series: usize) -> Result<()> {
        if self.values.len() == series
            && self.versions.as_ref().is_none_or(|versions| versions.len() == series)
        {
            return Ok(());
        }
        Err(Error::Data(format!(
            "the covariate {:?} needs one slice for each of {series} series",
            self.name
        )))
    }

    pub(super) fn check(&self, panel: &Panel) -> Result<()> {
        panel.iter().try_for_each(|series| match self.fault(series) {
            Some(fault) => Err(Error::series(
                series.id(),
                format!("the {} covariate {:?} {fault}", self.role, self.name),
            )),
            None => Ok(()),
        })
    }

    fn fault(&self, series: Series<'_>) -> Option<String> {
        let values = series.covariate(self);
        let needed = match self.role {
            Role::Static => 1,
            Role::Known => values.len().max(series.len()),
            Role::Observed => series.len(),
            Role::Issued => 0,
        };
        if values.len() != needed {
            return Some(format!("has {} values, but needs {needed}", values.len()));
        }
        let allowed = |value: f64| match &self.levels {
            Some(levels) => value.is_nan() || (0.0..levels.len() as f64).contains(&value),
            None => !value.is_infinite(),
        };
        if let Some(position) = values.iter().position(|&value| !allowed(value)) {
            let time = series.panel().clock().label(series.tick(position));
            return Some(format!("is {} at {time}", values[position]));
        }
        let late = series.versions(self).iter().find(|version| version.issued > series.origin())?;
        Some(format!(
            "has a version issued at {}, after the origin",
            series.panel().clock().label(late.issued)
        ))
    }
}

pub(super) fn sorted_levels<'a>(levels: impl Iterator<Item = &'a String>) -> Arc<[String]> {
    let mut levels: Vec<&String> = levels.collect();
    levels.sort_unstable();
    levels.dedup();
    levels.into_iter().cloned().collect()
}

/// Maps a code into `from` to the code of the same level in `sorted`.
pub(super) fn recoder(from: &[String], sorted: &[String]) -> impl Fn(f64) -> f64 + use<> {
    let codes: Vec<f64> =
        from.iter().map(|level| sorted.partition_point(|other| other < level) as f64).collect();
    // A code with no level becomes infinite, which the panel's check then names.
    move |code| {
        if code.is_nan() {
            code
        } else {
            codes.get(code as usize).copied().unwrap_or(f64::INFINITY)
        }
    }
}
