//! From a table to a panel.

mod covariates;
mod grid;
mod guess;
pub(crate) mod ids;
pub(crate) mod issued;
mod layout;

use lagwise_core::{Panel, Ragged, Role, Unit};

use self::grid::Grid;
use self::layout::Layout;
use crate::error::quoted;
use crate::rows::Rows;
use crate::{Aggregate, ErrorKind, Frame, Gaps, Input, Reader, Result, Summary};

/// What a table is read for. All but a history follow the clock and covariates of one.
#[derive(Clone, Copy)]
pub(crate) enum Purpose<'a> {
    History,
    Newer(&'a Panel),
    Actuals(&'a Panel),
    Future(&'a Panel),
}

impl<'a> Purpose<'a> {
    fn history(self) -> Option<&'a Panel> {
        match self {
            Self::History => None,
            Self::Newer(history) | Self::Actuals(history) | Self::Future(history) => Some(history),
        }
    }
}

/// A table as a panel.
pub(crate) struct Parsed {
    pub(crate) panel: Panel,
    /// The ticks of each series' rows.
    pub(crate) ticks: Ragged<i64>,
    pub(crate) summary: Summary,
}

pub(crate) fn read(input: Input, reader: &Reader, purpose: Purpose<'_>) -> Result<Parsed> {
    let choose = |sample: &Frame| match sample.is_empty() {
        true => Err(sample.no_rows()),
        false => Layout::choose(sample, reader, purpose),
    };
    input.read(reader, choose, |frame, layout| assemble(frame, layout, reader, purpose))
}

fn assemble(
    mut frame: Frame,
    mut layout: Layout,
    reader: &Reader,
    purpose: Purpose<'_>,
) -> Result<Parsed> {
    let (history, row_count) = (purpose.history(), frame.rows);
    let gaps = reader.gaps.unwrap_or(if reader.aggregate == Some(Aggregate::Sum) {
        Gaps::Zero
    } else {
        Gaps::Missing
    });
    let rows = sorted_rows(&mut frame, &mut layout, reader, purpose, gaps)?;

    let values = layout.targets.first().map(|&column| frame.take_numbers(column)).transpose()?;
    let varying = layout.covariates.iter().filter(|plan| plan.role != Some(Role::Static)).count();
    let grid = Grid::new(rows, values.as_deref(), gaps, history, varying + 1)?;
    let combine = if reader.aggregate == Some(Aggregate::Sum) { grid::sum } else { grid::mean };
    let target = match values {
        Some(values) => grid.target(values, combine)?,
        None => Ragged::blank(grid.spans.iter().map(|_| 0)),
    };

    let mut covariates = Vec::new();
    for plan in &layout.covariates {
        match covariates::read(&mut frame, &grid, plan, reader)? {
            Ok(covariate) => covariates.push(covariate),
            Err(why) => frame
                .source
                .notes
                .push(format!("the column {} is left out: {why}", quoted(&plan.name))),
        }
        frame.take(plan.column);
    }

    let absent = grid.absent_steps();
    let starts = grid.spans.iter().map(|span| span.start).collect();
    let Rows { clock, ids, ticks, .. } = grid.rows;
    let panel = Panel::from_parts(clock, ids, starts, target, covariates)?;
    let name = |&column: &usize| frame.names[column].clone();
    let settled = Reader {
        id: Some(layout.id.iter().map(name).collect()),
        time: Some(name(&layout.time)).filter(|name| !name.is_empty()),
        target: layout.targets.first().filter(|_| !reader.wide).map(name),
        gaps: Some(gaps),
        date_order: frame.source.dialect.date_order,
        issued: None,
        ..reader.clone()
    };
    let summary = Summary::new(&panel, settled, frame.source, row_count, absent);
    Ok(Parsed { panel, ticks, summary })
}

/// The rows by series and time, checked to lie on one clock.
fn sorted_rows(
    frame: &mut Frame,
    layout: &mut Layout,
    reader: &Reader,
    purpose: Purpose<'_>,
    gaps: Gaps,
) -> Result<Rows> {
    let (history, is_future) = (purpose.history(), matches!(purpose, Purpose::Future(_)));
    if let Some(time_of_day) = layout.time_of_day {
        frame.join_times(layout.time, time_of_day);
    }
    let mut ids = match reader.wide {
        true => ids::lengthen(frame, layout, history.filter(|_| is_future))?,
        false => ids::of_rows(frame, layout, reader, history)?,
    };
    if let Some(history) = history.filter(|_| gaps == Gaps::Zero && !is_future) {
        ids = ids::with_series_of(&ids, history);
    }
    let mut rows = Rows::sort(frame, ids, layout.time, reader, history.map(Panel::clock))?;
    if reader.aggregate.is_none() {
        let is_local = rows.clock.unit() == Unit::Microsecond && rows.clock.zone().is_none();
        let advice = [
            "; remove one, or set --aggregate to sum or mean",
            if layout.id.is_empty() || layout.is_id_guessed {
                ", or name the columns that tell series apart with --id"
            } else {
                ""
            },
            if is_local { ", or set --zone if the clocks went back" } else { "" },
        ];
        rows.check_distinct(frame, &advice.concat())?;
    }
    if let (None, None, &[column]) = (history, &reader.id, &layout.id[..])
        && rows.are_numbered()
    {
        let cause = "each row has an id of its own, so no series has two rows; leave the column out with --ignore, or confirm it with --id";
        return Err(frame.fault(ErrorKind::Ambiguous, cause).in_column(&frame.names[column]));
    }
    if history.is_none() && reader.every.is_none() {
        rows.infer_stride(frame)?;
    }
    rows.check_strays(frame, history)?;
    rows.check_steps(frame)?;
    Ok(rows)
}
