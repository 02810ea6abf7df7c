//! From a table to a panel.

mod across;
mod advice;
mod covariates;
mod grid;
mod guess;
pub(crate) mod ids;
pub(crate) mod issued;
mod layout;
pub(crate) mod outline;
mod parts;
pub(crate) mod points;

use lagwise_core::{Clock, Panel, Ragged, Role};

use self::across::Across;
use self::grid::Grid;
#[cfg(feature = "xlsx")]
pub(crate) use self::guess::TIME_OF_DAY_NAMES;
use self::layout::Layout;
use self::outline::Outline;
use crate::csv::Want;
use crate::error::quoted;
use crate::rows::{Rows, Unfinished};
use crate::{Aggregate, ErrorKind, Frame, Gaps, Input, Reader, Result, Summary};

/// What a table is read for. All but a history and a partition of one follow its clock and covariates.
#[derive(Clone, Copy)]
pub(crate) enum Purpose<'a> {
    History,
    Part(&'a Outline),
    Newer(&'a Panel),
    Actuals(&'a Panel),
    Future(&'a Panel),
}

impl<'a> Purpose<'a> {
    fn history(self) -> Option<&'a Panel> {
        match self {
            Self::History | Self::Part(_) => None,
            Self::Newer(history) | Self::Actuals(history) | Self::Future(history) => Some(history),
        }
    }

    fn outline(self) -> Option<&'a Outline> {
        if let Self::Part(outline) = self { Some(outline) } else { None }
    }

    /// The clock, unless it is to be inferred.
    fn clock(self) -> Option<&'a Clock> {
        self.history().map(Panel::clock).or(self.outline().map(|outline| &outline.clock))
    }
}

/// A table as a panel.
pub(crate) struct Parsed {
    pub(crate) panel: Panel,
    /// The ticks of each series' rows.
    pub(crate) ticks: Ragged<i64>,
    pub(crate) summary: Summary,
    /// The table's own unfinished steps, if rows are summed.
    unfinished: Option<Unfinished>,
    /// The columns that are left out for what they hold.
    left_out: Vec<String>,
}

/// How a table's columns are laid out.
enum Shape {
    Long(Layout),
    Across(Across),
}

pub(crate) fn read(input: Input, reader: &Reader, purpose: Purpose<'_>) -> Result<Parsed> {
    let choose = |sample: &Frame| match Across::find(sample, reader, purpose) {
        _ if sample.is_empty() => Err(sample.no_rows()),
        Some(across) => Ok((across.wants(sample.names.len()), Shape::Across(across))),
        None => {
            Layout::choose(sample, reader, purpose).map(|(wants, long)| (wants, Shape::Long(long)))
        }
    };
    input.read(reader, choose, |frame, shape| match shape {
        Shape::Long(layout) => assemble(frame, layout, reader, purpose),
        Shape::Across(across) => {
            let (frame, reader) = across.lengthen(frame, reader)?;
            let (_, layout) = Layout::choose(&frame, &reader, purpose)?;
            assemble(frame, layout, &reader, purpose)
        }
    })
}

/// What is needed of each column of a history that is to be split by series, and the columns of its ids.
pub(crate) fn choose_ids(sample: &Frame, reader: &Reader) -> Result<(Vec<Want>, Vec<usize>)> {
    outline::check_reader(reader)?;
    if sample.is_empty() {
        return Err(sample.no_rows());
    }
    if Across::find(sample, reader, Purpose::History).is_some() {
        let cause =
            "its times are columns, but in partitions a table needs a row for each series and time";
        return Err(sample.fault(ErrorKind::Format, cause));
    }
    Layout::choose(sample, reader, Purpose::History).map(|(wants, layout)| (wants, layout.id))
}

fn assemble(
    mut frame: Frame,
    mut layout: Layout,
    reader: &Reader,
    purpose: Purpose<'_>,
) -> Result<Parsed> {
    let time = layout.time.name(&frame);
    let row_count = frame.source.repeated.as_ref().map_or(frame.rows, Vec::len);
    let gaps = reader.gaps.unwrap_or(if reader.aggregate == Some(Aggregate::Sum) {
        Gaps::Zero
    } else {
        Gaps::Missing
    });
    let mut rows = sorted_rows(&mut frame, &mut layout, reader, purpose, gaps)?;
    let mut values =
        layout.targets.first().map(|&column| frame.take_numbers(column)).transpose()?;
    settle_clock(&mut rows, &mut frame, values.as_deref(), reader, purpose, gaps)?;
    let mut unfinished = purpose.outline().and_then(|outline| outline.unfinished);
    if let Some(values) = &mut values {
        let notes = &mut frame.source.notes;
        let blanked = rows.blank_unfinished(values, gaps == Gaps::Zero, &mut unfinished, notes);
        if blanked && purpose.clock().is_none() && values.iter().all(|value| value.is_nan()) {
            let cause = format!(
                "the rows cover no whole step ({}); set a shorter `Reader::every`",
                rows.clock
            );
            return Err(frame.fault(ErrorKind::Empty, cause));
        }
    }

    let varying = layout.covariates.iter().filter(|plan| plan.role != Some(Role::Static)).count();
    let grid = Grid::new(rows, values.as_deref(), gaps, purpose, varying + 1)?;
    let combine = if reader.aggregate == Some(Aggregate::Sum) { grid::sum } else { grid::mean };
    let target = match values {
        Some(values) => grid.target(values, combine)?,
        None => Ragged::blank(grid.spans.iter().map(|_| 0)),
    };

    let (mut covariates, mut left_out) = (Vec::new(), Vec::new());
    for plan in &layout.covariates {
        match covariates::read(&mut frame, &grid, plan, reader)? {
            Ok(covariate) => covariates.push(covariate),
            Err(why) => {
                left_out.extend((why != covariates::EMPTY).then(|| plan.name.clone()));
                frame
                    .source
                    .notes
                    .push(format!("the column {} is left out: {why}", quoted(&plan.name)));
            }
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
        time: Some(time).filter(|name| !name.is_empty()),
        target: layout.targets.first().filter(|_| !reader.wide).map(name),
        gaps: Some(gaps),
        date_order: frame.source.dialect.date_order,
        issued: None,
        ..reader.clone()
    };
    let summary = Summary::new(&panel, settled, frame.source, row_count, absent);
    Ok(Parsed { panel, ticks, summary, unfinished, left_out })
}

/// The rows by series and time, with no time twice unless they are aggregated.
fn sorted_rows(
    frame: &mut Frame,
    layout: &mut Layout,
    reader: &Reader,
    purpose: Purpose<'_>,
    gaps: Gaps,
) -> Result<Rows> {
    let (history, is_future) = (purpose.history(), matches!(purpose, Purpose::Future(_)));
    let time = layout.time.first();
    if layout.time.columns().len() > 1 {
        let by_day = reader
            .aggregate
            .and(reader.every)
            .is_some_and(|every| !every.clock().counts_durations());
        frame.columns[time] = layout.time.joined(frame, by_day).into();
    }
    let mut ids = match reader.wide {
        true => ids::lengthen(frame, layout, history.filter(|_| is_future))?,
        false => ids::of_rows(frame, layout, reader, history)?,
    };
    if let Some(history) = history.filter(|_| gaps == Gaps::Zero && !is_future) {
        ids = ids::with_series_of(&ids, history);
    }
    let rows = Rows::sort(frame, ids, time, reader, purpose.clock())?;
    if reader.aggregate.is_none() {
        rows.check_distinct(frame, |pair| advice::for_repeat(frame, layout, &rows, pair))?;
    }
    if let (None, None, &[column]) = (history, &reader.id, &layout.id[..])
        && rows.are_numbered()
    {
        let cause = "each row has an id of its own, so no series has two rows; leave the column out with `Reader::ignore`, or confirm it with `Reader::id`";
        return Err(frame.fault(ErrorKind::Ambiguous, cause).in_column(&frame.names[column]));
    }
    Ok(rows)
}

/// Gives the rows their clock's steps, and checks that they lie on them.
fn settle_clock(
    rows: &mut Rows,
    frame: &mut Frame,
    values: Option<&[f64]>,
    reader: &Reader,
    purpose: Purpose<'_>,
    gaps: Gaps,
) -> Result<()> {
    let history = purpose.history();
    let has_value = |row: u32| values.is_some_and(|values| !values[row as usize].is_nan());
    let is_rounded = reader.every.is_some() && reader.aggregate.is_some();
    match (purpose.clock(), reader.every) {
        (None, None) => rows.infer_steps(frame, &has_value, gaps)?,
        (None, Some(_)) if is_rounded && gaps == Gaps::Missing => {
            rows.infer_closed_times(&has_value, gaps);
        }
        _ if is_rounded => {}
        _ => rows.snap_to_clock(history, &mut frame.source.notes),
    }
    // A closed time has no forecast, so it needs no plan and no actual value.
    let is_closed = history.is_some_and(|history| history.clock().has_closed_times());
    let is_needed = |row: u32| match purpose {
        Purpose::Future(_) | Purpose::Actuals(_) => !is_closed,
        Purpose::History | Purpose::Part(_) | Purpose::Newer(_) => has_value(row),
    };
    let advice = match purpose.clock() {
        Some(_) => "correct it, or fit anew with `Reader::every`, which closes no time",
        None => "correct it, or leave out `Reader::every`",
    };
    rows.keep_open(frame, &is_needed, advice)?;
    if is_rounded {
        rows.round_to_stride();
    }
    rows.check_strays(frame, history)?;
    rows.check_steps(frame, history.is_some())
}
