//! Reading a column as numbers or text, and telling what it holds.

use std::borrow::Cow;

use super::times::Kind;
use super::{Column, Frame, Text};
use crate::cell::{is_missing, number, time};
use crate::error::quoted;
use crate::{Decimal, Error, ErrorKind, Result};
use lagwise_core::internal::parallel;

impl Frame {
    /// A column as numbers, with NaN for a missing one; an error that names the first cell that is none.
    pub fn numbers(&self, name: &str) -> Result<Cow<'_, [f64]>> {
        self.numbers_at(self.position(name)?)
    }

    /// A column as numbers; an error that names the first cell that is missing, infinite or none.
    pub fn finite_numbers(&self, name: &str) -> Result<Cow<'_, [f64]>> {
        self.finite_numbers_at(self.position(name)?)
    }

    /// A column as text. To keep a spelling such as `007`, read it as [categorical](crate::Reader::categorical).
    pub fn text(&self, name: &str) -> Result<Cow<'_, Text>> {
        Ok(self.column(name)?.to_text())
    }

    /// Each row's id, as a panel whose ids have all of these columns spells it.
    #[doc(hidden)]
    pub fn ids(&self) -> Result<Text> {
        crate::panel::ids::joined(self, &Vec::from_iter(0..self.names.len()))
    }

    /// Refuses a column of mostly numbers with a stray word, which would silently become thousands of categories.
    #[doc(hidden)]
    pub fn check_categorical(&self, name: &str) -> Result<()> {
        let column = self.position(name)?;
        let (numbers, words) = self.census(column);
        if words > 0 && numbers > 2 * words {
            self.numbers_at(column).map_err(|error| Error {
                cause: error.cause
                    + "; correct it or empty it, or name the column in `Reader::ignore`, or in `Reader::categorical` if its numbers are only codes",
                ..error
            })?;
        }
        Ok(())
    }

    pub(crate) fn numbers_at(&self, column: usize) -> Result<Cow<'_, [f64]>> {
        if let Column::Numbers(numbers) = &self.columns[column] {
            return Ok(Cow::Borrowed(numbers));
        }
        let text = self.columns[column].to_text();
        let shown = Decimal::shown_by(text.levels.iter().map(String::as_str));
        let dialect = &self.source.dialect;
        let decimal = shown.filter(|_| !dialect.is_decimal_declared).unwrap_or(dialect.decimal);
        let numbers = parallel::map(&text.levels, |cell| number::parse(cell, decimal));
        if let Some(row) = text.find(|level| numbers[level].is_none()) {
            let mut cause = format!("{} is not a number", quoted(text.get(row)));
            if number::parse(text.get(row), decimal.other()).is_some() {
                cause += &format!(" in a column with a {decimal}");
            }
            return Err(self.cell_fault(ErrorKind::Value, row, column, cause));
        }
        // Only a mark read as grouping is in doubt: the likelier one is taken as it stands.
        let differs = |level: usize| {
            let cell = &text.levels[level];
            number::parse(cell, decimal.other())
                .is_some_and(|other| Some(other.abs()) < numbers[level].map(f64::abs))
        };
        if shown.is_none()
            && dialect.is_decimal_guessed
            && let Some(row) = text.find(differs)
        {
            let cause = format!(
                "{} may have a decimal mark or a thousands separator; set `Reader::decimal` to point or comma",
                quoted(text.get(row))
            );
            return Err(self.cell_fault(ErrorKind::Ambiguous, row, column, cause));
        }
        Ok(text.spread(&numbers.into_iter().flatten().collect::<Vec<_>>()).into())
    }

    /// A column's numbers, which may be missing but not infinite.
    pub(crate) fn finite_or_missing(&self, column: usize) -> Result<Cow<'_, [f64]>> {
        self.numbers_without(column, f64::is_infinite)
    }

    /// Moves those numbers out of the frame.
    pub(crate) fn take_numbers(&mut self, column: usize) -> Result<Vec<f64>> {
        let parsed = match self.finite_or_missing(column)? {
            Cow::Owned(numbers) => numbers,
            Cow::Borrowed(_) => Vec::new(),
        };
        Ok(match self.take(column) {
            Column::Numbers(numbers) => numbers,
            _ => parsed,
        })
    }

    pub(crate) fn finite_numbers_at(&self, column: usize) -> Result<Cow<'_, [f64]>> {
        self.numbers_without(column, |number| !number.is_finite())
    }

    fn numbers_without(
        &self,
        column: usize,
        is_bad: impl Fn(f64) -> bool,
    ) -> Result<Cow<'_, [f64]>> {
        let numbers = self.numbers_at(column)?;
        let Some(row) = numbers.iter().copied().position(is_bad) else { return Ok(numbers) };
        let cause =
            if numbers[row].is_nan() { "the value is missing" } else { "the value is infinite" };
        Err(self.cell_fault(ErrorKind::Value, row, column, cause))
    }

    /// How many of a column's distinct cells are numbers, and how many are other text.
    pub(crate) fn census(&self, column: usize) -> (usize, usize) {
        match &self.columns[column] {
            Column::Numbers(numbers) => (numbers.iter().any(|value| !value.is_nan()).into(), 0),
            Column::Times(_) => (0, 1),
            Column::Text(text) => {
                let read = |cell| {
                    number::parse(cell, Decimal::Point)
                        .or_else(|| number::parse(cell, Decimal::Comma))
                };
                text.levels.iter().fold((0, 0), |(numbers, words), cell| match read(cell) {
                    Some(value) => (numbers + usize::from(!value.is_nan()), words),
                    None => (numbers, words + 1),
                })
            }
        }
    }

    /// Whether a column is numbers, or text that has some and nothing else.
    pub(crate) fn holds_numbers(&self, column: usize) -> bool {
        matches!(self.columns[column], Column::Numbers(_))
            || matches!(self.census(column), (1.., 0))
    }

    /// Whether most of a column's cells are dates.
    pub(crate) fn holds_dates(&self, column: usize) -> bool {
        match &self.columns[column] {
            Column::Times(times) => !matches!(times.kind, Kind::Unknown | Kind::Step),
            _ => self.holds_text(column, time::is_date),
        }
    }

    /// Whether a column is text, most of which `accept` holds for.
    pub(crate) fn holds_text(&self, column: usize, accept: fn(&str) -> bool) -> bool {
        let Column::Text(text) = &self.columns[column] else { return false };
        let some = text.levels.iter().step_by(text.levels.len() / 100 + 1);
        let filled = some.filter(|cell| !is_missing(cell));
        filled.map(|cell| if accept(cell) { 1 } else { -1 }).sum::<i32>() > 0
    }
}
