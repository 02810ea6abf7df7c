//! How a model reads a table's columns.

use std::ops::Deref;

use serde::{Deserialize, Serialize};

use crate::data::Levels;

/// LightGBM takes a number of at most this size for zero.
pub(crate) const LIGHTGBM_ZERO: f64 = 1e-35_f32 as f64;

/// How a model reads a column.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Reading {
    Number,
    Category(Levels),
    /// LightGBM's `zero_as_missing`.
    NonZeroNumber,
    /// LightGBM's categories, which drop a code's fraction.
    TruncatedCategory(Levels),
}

impl Reading {
    /// The value as tests see it: a number, NaN or a level.
    #[inline]
    pub(crate) fn read(&self, value: f64) -> f64 {
        match self {
            Self::NonZeroNumber if value.abs() <= LIGHTGBM_ZERO => f64::NAN,
            Self::Number | Self::NonZeroNumber => value,
            Self::Category(levels) => levels.level(value).into(),
            Self::TruncatedCategory(levels) => levels.level(value.trunc()).into(),
        }
    }

    pub(crate) fn levels(&self) -> Option<&Levels> {
        match self {
            Self::Number | Self::NonZeroNumber => None,
            Self::Category(levels) | Self::TruncatedCategory(levels) => Some(levels),
        }
    }
}

/// What splits refer to: a reading of each of the table's columns, and then any further ones. Trees
/// from different fits may know different categories, or disagree on what is missing.
#[derive(Debug, Clone)]
pub(crate) struct Readings {
    pub(super) all: Vec<Reading>,
    /// The table's column behind each of the further readings.
    pub(super) further: Vec<u32>,
}

impl Readings {
    pub(crate) fn new(all: Vec<Reading>) -> Self {
        Self { all, further: Vec::new() }
    }

    /// The number of columns in the table.
    #[inline(always)]
    pub(crate) fn columns(&self) -> usize {
        self.all.len() - self.further.len()
    }

    /// The table's column behind the reading at `index`.
    #[inline(always)]
    pub(crate) fn column(&self, index: usize) -> usize {
        index.checked_sub(self.columns()).map_or(index, |at| self.further[at] as usize)
    }

    /// The index of this `reading` of `column`, which is added if it is new.
    pub(crate) fn include(&mut self, column: usize, reading: Reading) -> u32 {
        let is_same = |&index: &usize| self.column(index) == column && self.all[index] == reading;
        let known = [column].into_iter().chain(self.columns()..self.len()).find(is_same);
        known.unwrap_or_else(|| {
            self.all.push(reading);
            self.further.push(column as u32);
            self.len() - 1
        }) as u32
    }
}

impl Deref for Readings {
    type Target = [Reading];

    fn deref(&self) -> &[Reading] {
        &self.all
    }
}
