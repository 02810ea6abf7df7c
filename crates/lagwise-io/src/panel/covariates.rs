//! A column's kind and role, and the covariate that it becomes.

use std::borrow::Cow;

use lagwise_core::internal::parallel;
use lagwise_core::{Covariate, Ragged, Role};

use super::grid::{self, Grid, Span};
use super::layout::Planned;
use crate::cell::is_missing;
use crate::error::quoted;
use crate::{ErrorKind, Frame, Reader, Result};

pub(super) const EMPTY: &str = "it is empty";

/// The covariate of a column, or why an undeclared one is left out.
pub(super) fn read(
    frame: &mut Frame,
    grid: &Grid,
    plan: &Planned,
    reader: &Reader,
) -> Result<Result<Covariate, &'static str>> {
    let (numbers, words) = frame.census(plan.column);
    if plan.role.is_none() && numbers + words == 0 {
        return Ok(Err(EMPTY));
    }
    if plan.role.is_none() && plan.is_categorical.is_none() && frame.holds_dates(plan.column) {
        return Ok(Err("it holds dates"));
    }
    let (values, levels) = match plan.is_categorical.unwrap_or(!frame.holds_numbers(plan.column)) {
        true => codes(frame, plan),
        false => (frame.finite_or_missing(plan.column)?, None),
    };
    let role = match plan.role {
        Some(role) => role,
        None if is_constant(grid, &values) => Role::Static,
        None if reader.aggregate.is_some() => return Ok(Err("it varies, and is not declared")),
        None if reader.assume_observed => Role::Observed,
        None => check_no_future(frame, grid, plan, &values).map(|()| Role::Observed)?,
    };
    if role != Role::Static && plan.is_categorical.is_none() {
        frame.check_categorical(&frame.names[plan.column])?;
    }
    let combine = if levels.is_some() { grid::commonest } else { grid::mean };
    let steps: fn(&Span) -> usize =
        if role == Role::Known { |span| span.extent } else { |span| span.history };
    let values = match values {
        _ if role == Role::Static => one_each(frame, grid, plan, &values)?,
        Cow::Owned(values) => grid.covariate(values, combine, steps)?,
        Cow::Borrowed(_) => grid.covariate(frame.take_numbers(plan.column)?, combine, steps)?,
    };
    let covariate = match levels {
        Some(levels) => Covariate::categorical(&plan.name, role, values, &levels),
        None => Covariate::numeric(&plan.name, role, values),
    };
    Ok(Ok(if plan.role.is_none() { covariate.inferred() } else { covariate }))
}

/// Each row's position among the column's categories, and those.
fn codes(frame: &Frame, plan: &Planned) -> (Cow<'static, [f64]>, Option<Vec<String>>) {
    let text = frame.columns[plan.column].to_text();
    let mut levels = Vec::new();
    let code = |level: &String| {
        if level.is_empty() || (!plan.is_literal && is_missing(level)) {
            return f64::NAN;
        }
        levels.push(level.clone());
        (levels.len() - 1) as f64
    };
    let codes: Vec<f64> = text.levels.iter().map(code).collect();
    (text.spread(&codes).into(), Some(levels))
}

/// Whether each series has one value throughout. An empty cell differs, except in a future row:
/// a flag that is filled in only on some days says nothing about the series as a whole.
fn is_constant(grid: &Grid, values: &[f64]) -> bool {
    let is_constant = |series| {
        let (past, future) = grid.past_and_future(series);
        let value = |&row: &u32| Some(values[row as usize]).filter(|value| !value.is_nan());
        let mut cells =
            past.iter().map(value).chain(future.iter().map(value).filter(Option::is_some));
        cells.next().is_none_or(|first| cells.all(|cell| cell == first))
    };
    // Most columns vary in the first series already.
    (0..grid.spans.len().min(1)).all(is_constant)
        && !parallel::map(1..grid.spans.len(), is_constant).contains(&false)
}

fn check_no_future(frame: &Frame, grid: &Grid, plan: &Planned, values: &[f64]) -> Result<()> {
    let mut future = (0..grid.spans.len()).flat_map(|series| grid.past_and_future(series).1);
    let Some(&row) = future.find(|&&row| !values[row as usize].is_nan()) else { return Ok(()) };
    let cause = "it has a value after its series' last target value; name it in `Reader::known` if it is known in advance, or in `Reader::observed` if not";
    Err(frame.cell_fault(ErrorKind::Ambiguous, row as usize, plan.column, cause))
}

/// The one value of each series; an error if it has two.
fn one_each(frame: &Frame, grid: &Grid, plan: &Planned, values: &[f64]) -> Result<Ragged<f64>> {
    let only = |(rows, id): (&[u32], &String)| {
        let mut filled = rows.iter().map(|&row| row as usize).filter(|&row| !values[row].is_nan());
        let Some(first) = filled.next() else { return Ok([f64::NAN]) };
        let Some(other) = filled.find(|&row| values[row] != values[first]) else {
            return Ok([values[first]]);
        };
        let [here, there] = [other, first].map(|row| quoted(&frame.columns[plan.column].cell(row)));
        let cause = format!(
            "it is static, but series {} has {here} here and {there} on {}",
            quoted(id),
            frame.place(first)
        );
        Err(frame.cell_fault(ErrorKind::Value, other, plan.column, cause))
    };
    grid.rows.order.iter().zip(&grid.rows.ids).map(only).collect()
}
