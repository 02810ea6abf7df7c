//! The categories that a table's columns held in training.

use std::collections::BTreeSet;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::{Error, Matrix, Result, Table};

/// The code of a missing category, which is a level like any other.
const MISSING: i64 = i64::MIN;

/// The levels of every categorical column, numbered in one sequence.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Levels {
    /// Each column, with its rising codes.
    columns: Vec<(usize, Vec<i64>)>,
}

impl Levels {
    pub(crate) fn new(table: &Table<'_>, rows: &[usize]) -> Result<Self> {
        let levels_of = |&column: &usize| {
            let mut codes = BTreeSet::new();
            for &row in rows {
                let value = table.matrix.get(row, column);
                let refusal = Error::Value { what: "category", row, value, rule: "a whole number" };
                codes.insert(code(value).ok_or(refusal)?);
            }
            Ok((column, codes.into_iter().collect()))
        };
        let columns: BTreeSet<usize> = table.categorical.iter().copied().collect();
        Ok(Self { columns: columns.iter().map(levels_of).collect::<Result<_>>()? })
    }

    /// The number of levels in all columns together.
    pub(crate) fn len(&self) -> usize {
        self.columns.iter().map(|(_, codes)| codes.len()).sum()
    }

    /// Each categorical column, with the numbers of its levels.
    pub(crate) fn columns(&self) -> impl Iterator<Item = (usize, Range<usize>)> {
        self.columns.iter().scan(0, |end, (column, codes)| {
            *end += codes.len();
            Some((*column, *end - codes.len()..*end))
        })
    }

    /// The numbers of a row's levels, leaving out any that was not seen in training.
    pub(crate) fn of_row(&self, matrix: Matrix<'_>, row: usize) -> impl Iterator<Item = usize> {
        self.columns().zip(&self.columns).filter_map(move |((column, numbers), (_, codes))| {
            Some(numbers.start + codes.binary_search(&code(matrix.get(row, column))?).ok()?)
        })
    }

    /// Whether they can be read from a table of this many columns.
    pub(crate) fn fit_in(&self, columns: usize) -> bool {
        self.columns.iter().all(|(column, _)| *column < columns)
    }
}

fn code(value: f64) -> Option<i64> {
    if value.is_finite() {
        Some(value as i64).filter(|&code| code as f64 == value)
    } else {
        Some(MISSING)
    }
}
