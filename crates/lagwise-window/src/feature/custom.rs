//! Features that users write themselves.

use std::any::{Any, TypeId};
use std::fmt;
use std::sync::Arc;

use lagwise_core::internal::Registry;
use lagwise_core::jiff::civil::DateTime;
use lagwise_core::{Role, Series};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::{Feature, Kind};
use crate::RowId;

/// All that a [`custom`](super::features::custom) feature can see: nothing after its row's origin,
/// other than known covariates.
pub struct History<'a> {
    pub(crate) values: &'a [f64],
    pub(crate) series: Series<'a>,
    pub(crate) row: RowId,
}

impl<'a> History<'a> {
    /// The target up to the origin, or what [`of`](Feature::of) or [`over`](Feature::over) chose.
    /// In a recursion it ends with the forecasts made so far. It may be as short as one value, and
    /// have NaN in it, so prefer [`back`](Self::back) to indexing.
    pub fn values(&self) -> &'a [f64] {
        self.values
    }

    /// The `steps`th last of the [values](Self::values), where 1 is the last; NaN if there are fewer.
    pub fn back(&self, steps: usize) -> f64 {
        let at = self.values.len().checked_sub(steps);
        at.and_then(|at| self.values.get(at)).copied().unwrap_or(f64::NAN)
    }

    /// A covariate from the series' start: one value if static, up to the origin if observed, and
    /// up to the target time if known. Nothing for a name that is absent or holds categories.
    pub fn covariate(&self, name: &str) -> Option<&'a [f64]> {
        let covariate =
            self.series.panel().covariate(name).ok().filter(|found| found.levels().is_none())?;
        let values = self.series.covariate(covariate);
        Some(if covariate.role() == Role::Static {
            values
        } else {
            self.row.visible(values, covariate.role())
        })
    }

    /// The series' id.
    pub fn id(&self) -> &'a str {
        self.series.id()
    }

    /// The steps from the origin to the target time.
    pub fn step(&self) -> usize {
        self.row.step
    }

    /// The target time on the wall clock; nothing for step numbers.
    pub fn target_time(&self) -> Option<DateTime> {
        self.series.panel().clock().wall(self.series.tick(self.row.target()))
    }
}

type Compute = Arc<dyn Fn(&History<'_>) -> f64 + Send + Sync>;

static REGISTERED: Registry<Custom> = Registry::new("register_feature");

/// Lets models that use this [`custom`](super::features::custom) feature be saved and loaded. A model
/// file holds only its name, so a program calls this before either. Other features need no name.
///
/// The file cannot tell if the function has changed since the fit, so give a changed one a new name.
///
/// # Panics
/// If another closure has this name.
pub fn register_feature(feature: &Feature) {
    if let Kind::Custom { name: custom } = &feature.kind {
        REGISTERED.insert(&custom.name, custom.closure, custom.clone());
    }
}

#[derive(Clone)]
pub(crate) struct Custom {
    pub(crate) name: String,
    pub(crate) compute: Compute,
    closure: TypeId,
}

impl Custom {
    pub(crate) fn new(
        name: &str,
        compute: impl Fn(&History<'_>) -> f64 + Send + Sync + 'static,
    ) -> Self {
        Self { name: name.to_owned(), closure: compute.type_id(), compute: Arc::new(compute) }
    }
}

impl fmt::Debug for Custom {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.name.fmt(formatter)
    }
}

impl Serialize for Custom {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        REGISTERED.get(&self.name).map_err(serde::ser::Error::custom)?;
        self.name.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Custom {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let name = String::deserialize(deserializer)?;
        REGISTERED.get(&name).map(|custom| Self::clone(&custom)).map_err(serde::de::Error::custom)
    }
}
