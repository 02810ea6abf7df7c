//! Reading a column as numbers, text or times, with each doubt settled by the whole column.

use std::borrow::Cow;

use lagwise_core::{Clock, Time};
use rayon::prelude::*;

use super::times::{Kind, MISSING};
use super::{Column, Frame, Text, Times};
use crate::cell::{is_missing, number, time};
use crate::error::quoted;
use crate::timeline::{self, Rounding};
use crate::{DateOrder, Decimal, ErrorKind, Result};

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

    /// A column as times.
    pub fn times(&self, name: &str) -> Result<Times> {
        let column = self.position(name)?;
        Ok(self.to_times(self.columns[column].clone(), column, None)?.0)
    }

    /// A column as ticks of a clock; an error that names the first cell that is empty or not on it.
    pub fn ticks(&self, name: &str, clock: &Clock) -> Result<Vec<i64>> {
        let column = self.position(name)?;
        let (mut times, _) = self.to_times(self.columns[column].clone(), column, Some(clock))?;
        timeline::prepare(&mut times, name, Some(clock), clock.zone())
            .and_then(|_| timeline::ticks(times, clock, Rounding::None))
            .map_err(|fault| fault.locate(self, column))
    }

    /// Refuses a column of mostly numbers with a stray word, which would silently become thousands of categories.
    pub fn check_categorical(&self, name: &str) -> Result<()> {
        let column = self.position(name)?;
        let (numbers, words) = self.census(column);
        if words > 0 && numbers > 2 * words {
            self.numbers_at(column).map_err(|error| crate::Error {
                cause: error.cause
                    + "; correct it, or name the column in --categorical or --ignore",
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
        let numbers: Vec<_> =
            text.levels.par_iter().map(|cell| number::parse(cell, decimal)).collect();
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
                "{} may have a decimal mark or a thousands separator; set --decimal to point or comma",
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

    /// Adds the times of day in one column to the dates in another.
    pub(crate) fn join_times(&mut self, dates: usize, times_of_day: usize) {
        let [left, right] = [dates, times_of_day].map(|column| self.take(column));
        let (left, right) = (left.to_text(), right.to_text());
        let cells = left
            .iter()
            .zip(right.iter())
            .map(|(date, time)| format!("{} {time}", date.trim_end_matches("T00:00:00")));
        self.columns[dates] = Column::Text(cells.collect());
    }

    /// The cells of a column as times, and the order of their dates' parts if that mattered.
    pub(crate) fn to_times(
        &self,
        cells: Column,
        column: usize,
        clock: Option<&Clock>,
    ) -> Result<(Times, Option<DateOrder>)> {
        let is_whole = |number: &f64| number.is_nan() || *number == (*number as i64) as f64;
        match cells {
            Column::Times(times) => Ok((times, None)),
            Column::Numbers(numbers) if numbers.iter().all(is_whole) => {
                let step = |number: f64| if number.is_nan() { MISSING } else { number as i64 };
                let values = numbers.into_iter().map(step).collect();
                Ok((Times { kind: Kind::Step, values, ..Times::default() }, None))
            }
            _ => self.parse_times(&cells.to_text(), column, clock),
        }
    }

    fn parse_times(
        &self,
        text: &Text,
        column: usize,
        clock: Option<&Clock>,
    ) -> Result<(Times, Option<DateOrder>)> {
        let mut readings = readings(text, self.source.dialect.date_order);
        let is_bad = |times: &[Option<Time>], level: usize| {
            times[level].is_none() && !is_missing(&text.levels[level])
        };
        let faults =
            |times: &[Option<Time>]| (0..times.len()).filter(|&level| is_bad(times, level)).count();
        let fewest = readings.iter().map(|(_, times)| faults(times)).min();
        let order_matters = readings.iter().any(|(_, times)| *times != readings[0].1);
        readings.retain(|(_, times)| Some(faults(times)) == fewest);
        if let Some(row) = text.find(|level| is_bad(&readings[0].1, level)) {
            let cause = match time::is_date(text.get(row)) {
                true => format!(
                    "{} is not a {} date, as the others are",
                    quoted(text.get(row)),
                    readings[0].0
                ),
                false => {
                    format!("{} is not a date, a time or a whole number", quoted(text.get(row)))
                }
            };
            return Err(self.cell_fault(ErrorKind::Value, row, column, cause));
        }

        let could_be_either = readings.iter().any(|(_, times)| *times != readings[0].1);
        if could_be_either {
            let fits: Vec<f64> =
                readings.iter().map(|(_, times)| timeline::regularity(times, clock)).collect();
            let best = fits.iter().copied().fold(0.0, f64::max);
            let mut fits = fits.into_iter();
            readings.retain(|_| fits.next().is_some_and(|fit| 2.0 * fit >= best));
        }
        let (order, levels) = &readings[0];
        for (rival, other) in &readings[1..] {
            if let Some(row) = text.find(|level| levels[level] != other[level]) {
                let cause = format!(
                    "{} is ambiguous: the column fits {order} and {rival} dates equally well; set --date-order",
                    quoted(text.get(row))
                );
                return Err(self.cell_fault(ErrorKind::Ambiguous, row, column, cause));
            }
        }

        let mut times = Times::default();
        for (row, time) in text.spread(levels).into_iter().enumerate() {
            times.push(time).ok_or_else(|| {
                let cause = format!(
                    "{} is another kind of time than those above it: whole numbers, local times and times with offsets cannot be mixed",
                    quoted(text.get(row))
                );
                self.cell_fault(ErrorKind::Value, row, column, cause)
            })?;
        }
        Ok((times, (order_matters && (could_be_either || readings.len() == 1)).then_some(*order)))
    }
}

/// The column's levels as times, under each order of parts that they may be in.
fn readings(text: &Text, declared: Option<DateOrder>) -> Vec<(DateOrder, Vec<Option<Time>>)> {
    use DateOrder::{DayFirst, MonthFirst, YearFirst};
    // Dates with points are not written month first.
    let has_points =
        text.levels.iter().any(|cell| cell.get(..3).is_some_and(|start| start.contains('.')));
    let usual = if has_points { vec![DayFirst] } else { vec![DayFirst, MonthFirst, YearFirst] };
    let read =
        |order| (order, text.levels.par_iter().map(|cell| time::parse(cell, order)).collect());
    declared.map_or(usual, |order| vec![order]).into_iter().map(read).collect()
}
