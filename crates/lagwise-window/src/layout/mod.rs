//! From features to the cells of a table.
//!
//! A [`Layout`] fixes the columns once, at fit. A [`Binding`] ties them to one panel, and a
//! [`Walker`] computes them along one of its series.

mod binding;
mod columns;
mod operation;
mod seasonal;
mod state;
mod track;
mod walker;

use std::collections::{BTreeMap, BTreeSet};

use lagwise_core::{Error, Result, Role};
use serde::{Deserialize, Serialize};

pub use binding::Binding;
use columns::{Columns, Source};
use operation::Operation;
pub use walker::{Cell, Walker};

use crate::feature::Kind;
use crate::{Feature, Scale, Survey, Variable};

/// A row of a table, within its series.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct RowId {
    /// The steps of history that are known at its origin.
    pub seen: usize,
    /// The steps from the origin to its target, from 1.
    pub step: usize,
}

impl RowId {
    /// The position of its target in the series.
    #[inline]
    pub fn target(self) -> usize {
        (self.seen + self.step).saturating_sub(1)
    }

    /// The part of a column that this row may read. Every feature gets its values from here.
    #[inline]
    pub(crate) fn visible(self, values: &[f64], role: Role) -> &[f64] {
        let end = if role == Role::Known { self.target() + 1 } else { self.seen };
        &values[..end.min(values.len())]
    }
}

/// The columns that a list of features gives, checked against a panel's covariates and a horizon.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(try_from = "Definition", into = "Definition")]
pub struct Layout {
    definition: Definition,
    columns: Columns,
}

/// What a layout is made from, and all of it that is saved.
#[derive(Debug, Clone, Serialize, Deserialize)]
struct Definition {
    features: Vec<Feature>,
    scale: Scale,
    horizon: usize,
    has_dates: bool,
    variables: BTreeMap<String, Variable>,
    ids: Option<BTreeSet<String>>,
}

impl TryFrom<Definition> for Layout {
    type Error = Error;

    fn try_from(definition: Definition) -> Result<Self> {
        Ok(Self { columns: Columns::of(&definition)?, definition })
    }
}

impl From<Layout> for Definition {
    fn from(layout: Layout) -> Self {
        layout.definition
    }
}

impl Layout {
    /// Lays out `features` for rows that look up to `horizon` steps ahead; an [`Error::Leak`] for a
    /// feature that would not be known so early.
    pub fn new(
        features: Vec<Feature>,
        scale: Scale,
        horizon: usize,
        survey: &Survey,
    ) -> Result<Self> {
        let needs_ids = features.iter().any(|feature| matches!(feature.kind, Kind::SeriesId {}));
        let ids = survey.ids.as_ref().filter(|_| needs_ids).cloned();
        let has_dates = survey.clock.unit() != lagwise_core::Unit::Step;
        Definition { features, scale, horizon, has_dates, variables: survey.variables.clone(), ids }
            .try_into()
    }

    /// The number of columns.
    pub fn width(&self) -> usize {
        self.columns.list.len()
    }

    /// The columns' names.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.columns.list.iter().map(|column| column.name.as_str())
    }

    /// The columns that hold category codes.
    pub fn categorical(&self) -> Vec<usize> {
        self.positions(|column| column.levels.is_some())
    }

    /// The categories that a column's codes stand for, if it has such.
    pub fn levels(&self, column: usize) -> Option<&[String]> {
        self.columns.list.get(column)?.levels.as_deref()
    }

    /// The columns that read a known or issued covariate, whose values differ from one step ahead
    /// to the next.
    pub fn foresight(&self) -> Vec<usize> {
        self.positions(|column| {
            matches!(self.columns.sources[column.source].role(), Role::Known | Role::Issued)
        })
    }

    /// Whether any column could tell that a rare, large value is coming: a covariate's, an event's
    /// or one of the user's own.
    pub fn foresees_events(&self) -> bool {
        let is_special =
            |feature: &Feature| matches!(feature.kind, Kind::Events { .. } | Kind::Custom { .. });
        let has_covariate = self
            .columns
            .sources
            .iter()
            .any(|source| matches!(source, Source::Covariate(_, Role::Known | Role::Issued)));
        has_covariate || self.definition.features.iter().any(is_special)
    }

    /// Whether any column differs between rows of one origin.
    pub fn depends_on_step(&self) -> bool {
        !self.foresight().is_empty()
            || self.columns.list.iter().any(|column| column.operation.depends_on_step())
    }

    /// The known covariates whose future values are read.
    pub fn known_covariates(&self) -> Vec<String> {
        let known = self.columns.sources.iter().filter_map(|source| match source {
            Source::Covariate(name, Role::Known) => Some(name.clone()),
            _ => None,
        });
        known.collect()
    }

    /// Whether a series' rows depend on no other series.
    pub fn is_separable(&self) -> bool {
        !self.columns.sources.iter().any(|source| matches!(source, Source::Group(_)))
    }

    /// The steps of history that fill every window of a row `step` steps ahead.
    pub fn reach(&self, step: usize) -> usize {
        let reach = |column: &columns::Column| {
            let is_known = self.columns.sources[column.source].role() == Role::Known;
            column.operation.reach(step, is_known)
        };
        self.columns.list.iter().map(reach).max().unwrap_or(0)
    }

    /// The steps of history that fill every window, the scalings' too, up to `horizon` steps ahead;
    /// nothing if a column is the series' age or a feature of the user's own.
    pub fn memory(&self, horizon: usize) -> Option<usize> {
        let mut operations = self.columns.list.iter().map(|column| &column.operation);
        let is_open = operations.any(|one| matches!(one, Operation::Age | Operation::Custom(_)));
        let scalings = self.columns.references.iter().map(|(_, reference)| reference.reach());
        let windows = [1, horizon].map(|step| self.reach(step).saturating_add(step));
        scalings.chain(windows).max().filter(|_| !is_open)
    }

    /// Whether the first column is a [baseline](Feature::baseline).
    pub fn has_baseline(&self) -> bool {
        self.definition.features.first().is_some_and(|feature| feature.baseline)
    }

    /// The scaling at each origin.
    pub fn scale(&self) -> Scale {
        self.definition.scale
    }

    fn positions(&self, holds: impl Fn(&columns::Column) -> bool) -> Vec<usize> {
        (0..self.width()).filter(|&column| holds(&self.columns.list[column])).collect()
    }
}
