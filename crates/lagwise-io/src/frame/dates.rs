//! Reading a column as times, with the order of their dates' parts settled by the whole column.

use lagwise_core::internal::parallel;
use lagwise_core::{Clock, Time};

use super::times::{Kind, MISSING};
use super::{Column, Frame, Text, Times};
use crate::cell::{is_missing, time};
use crate::error::quoted;
use crate::timeline::{self, Rounding};
use crate::{DateOrder, ErrorKind, Result};

/// A column's levels as times, under one order of parts.
struct Reading {
    order: DateOrder,
    times: Vec<Option<Time>>,
}

impl Frame {
    /// A column as times.
    pub fn times(&self, name: &str) -> Result<Times> {
        let column = self.position(name)?;
        Ok(self.to_times(self.columns[column].clone(), column, None)?.0)
    }

    /// A column as ticks of a clock; an error that names the first cell that is empty or not on it.
    pub fn ticks(&self, name: &str, clock: &Clock) -> Result<Vec<i64>> {
        let column = self.position(name)?;
        let (mut times, _) = self.to_times(self.columns[column].clone(), column, Some(clock))?;
        let all_steps = clock.with_all_steps();
        let ticks = timeline::prepare(&mut times, name, Some(clock), clock.zone())
            .and_then(|_| timeline::ticks(times, &all_steps, Rounding::None))
            .map_err(|fault| fault.locate(self, column))?;
        let open = |(row, tick): (usize, i64)| {
            clock.open_tick(tick).ok_or_else(|| {
                let cause = format!("{} is not on the clock ({clock})", all_steps.label(tick));
                self.cell_fault(ErrorKind::Clock, row, column, cause)
            })
        };
        ticks.into_iter().enumerate().map(open).collect()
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
        let fault = |kind, row: usize, cause: &str| {
            self.cell_fault(kind, row, column, format!("{} is {cause}", quoted(text.get(row))))
        };
        let mut readings = Reading::all(text, self.source.dialect.date_order);
        let order_matters = differ(&readings);
        let fewest = readings.iter().map(|reading| reading.failures(text)).min();
        readings.retain(|reading| Some(reading.failures(text)) == fewest);
        if let Some(row) = text.find(|level| readings[0].fails(text, level)) {
            let cause = match time::is_date(text.get(row)) {
                true => &format!("not a {} date, as the others are", readings[0].order),
                false => "not a date, a time or a whole number",
            };
            return Err(fault(ErrorKind::Value, row, cause));
        }

        let could_be_either = differ(&readings);
        if could_be_either {
            keep_most_regular(&mut readings, clock);
        }
        let Reading { order, times: levels } = &readings[0];
        for Reading { order: rival, times: others } in &readings[1..] {
            if let Some(row) = text.find(|level| levels[level] != others[level]) {
                let cause = format!(
                    "ambiguous: the column fits {order} and {rival} dates equally well; set `Reader::date_order`"
                );
                return Err(fault(ErrorKind::Ambiguous, row, &cause));
            }
        }

        let mixed = "another kind of time than those above it: whole numbers, local times and times with offsets cannot be mixed";
        let mut times = Times::default();
        for (row, &code) in text.codes.iter().enumerate() {
            times.push(levels[code as usize]).ok_or_else(|| fault(ErrorKind::Value, row, mixed))?;
        }
        Ok((times, (order_matters && (could_be_either || readings.len() == 1)).then_some(*order)))
    }
}

impl Reading {
    /// One for each order that the dates may be in.
    fn all(text: &Text, declared: Option<DateOrder>) -> Vec<Self> {
        use DateOrder::{DayFirst, MonthFirst, YearFirst};
        // Dates with points are not written month first.
        let has_points =
            text.levels.iter().any(|cell| cell.get(..3).is_some_and(|start| start.contains('.')));
        let usual = if has_points { vec![DayFirst] } else { vec![DayFirst, MonthFirst, YearFirst] };
        let read = |order| {
            let times = parallel::map(&text.levels, |cell| time::parse(cell, order));
            Self { order, times }
        };
        declared.map_or(usual, |order| vec![order]).into_iter().map(read).collect()
    }

    fn fails(&self, text: &Text, level: usize) -> bool {
        self.times[level].is_none() && !is_missing(&text.levels[level])
    }

    fn failures(&self, text: &Text) -> usize {
        (0..self.times.len()).filter(|&level| self.fails(text, level)).count()
    }
}

fn differ(readings: &[Reading]) -> bool {
    readings.iter().any(|reading| reading.times != readings[0].times)
}

/// Drops the readings that leave far more gaps than the best.
fn keep_most_regular(readings: &mut Vec<Reading>, clock: Option<&Clock>) {
    let fit = |reading: &Reading| timeline::regularity(&reading.times, clock);
    let best = readings.iter().map(fit).fold(0.0, f64::max);
    readings.retain(|reading| 2.0 * fit(reading) >= best);
}
