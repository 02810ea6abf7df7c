//! From a column of times to ticks of a clock.

mod infer;
mod months;
mod numbered;

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::AmbiguousOffset;
use lagwise_core::internal::parallel;
use lagwise_core::{Clock, Time, Unit, Zone};

pub(crate) use infer::{are_months, clock_of, distinct, regularity, with_offsets};
pub(crate) use numbered::{numbered_date, spells_a_date};

use crate::ROWS_A_TASK;
use crate::frame::times::{DAY, Kind, MISSING, SECOND, microseconds, wall_at};
use crate::rows::jitter::{miss, tolerance};
use crate::{Error, ErrorKind, Frame, Times};

/// Step numbers and strides stay below this, so that their sums and differences cannot overflow.
pub(crate) const MAX_STEP: i64 = 1 << 61;

/// Days from 1970-01-01 to the Monday that a clock's days count from.
pub(crate) const FIRST_MONDAY: i64 = 4;

/// What is wrong with the time in a row.
pub(crate) struct Fault {
    kind: ErrorKind,
    row: usize,
    cause: String,
}

impl Fault {
    pub(crate) fn locate(self, frame: &Frame, column: usize) -> Error {
        frame.cell_fault(self.kind, self.row, column, self.cause)
    }
}

/// How far a time may be moved to get it onto a clock.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Rounding {
    None,
    /// A month's first or last business day stands for its first or last day.
    BusinessDay,
    /// Any day stands for its month.
    Month,
    /// Any time stands for the step that it falls in.
    Step,
}

/// Checks that every row has a time, turns numbers such as 20240131 into dates, and gives instants
/// the offsets of a named zone. Returns what was assumed.
pub(crate) fn prepare(
    times: &mut Times,
    column: &str,
    clock: Option<&Clock>,
    zone: Option<&Zone>,
) -> Result<Option<String>, Fault> {
    let range = match times.kind {
        Kind::Unknown | Kind::Step => 1 - MAX_STEP..=MAX_STEP - 1,
        _ => Timestamp::MIN.as_microsecond()..=Timestamp::MAX.as_microsecond(),
    };
    if let Some(row) = times.values.iter().position(|value| !range.contains(value)) {
        let cause = match (times.values[row], times.kind) {
            (MISSING, _) => "the time is missing",
            (_, Kind::Step) => "the time is too large",
            _ => "the time is outside the years -9999 to 9999, or on their very edge",
        };
        return Err(Fault { kind: ErrorKind::Value, row, cause: cause.into() });
    }
    if let Some(zone @ Zone::Named(_)) = zone {
        times.move_to(zone);
    }
    Ok(numbered::to_dates(times, column, clock))
}

/// The ticks of [prepared](prepare) times, in their own buffer. Fixed durations are not rounded.
pub(crate) fn ticks(
    mut times: Times,
    clock: &Clock,
    rounding: Rounding,
) -> Result<Vec<i64>, Fault> {
    if (times.kind, clock.unit()) == (Kind::Step, Unit::Step) && rounding != Rounding::Step {
        return Ok(times.values);
    }
    let (kind, offsets) = (times.kind, &times.offsets);
    let time_of_day = match clock.time(0) {
        Ok(Time::Date(_)) | Err(_) => None,
        Ok(time) => time.wall().filter(|_| rounding != Rounding::Step && clock.unit() == Unit::Day),
    };
    let time_of_day = time_of_day.map(microseconds);
    // A time with no tick is left as it is, for the message.
    let to_tick = |(row, value): (usize, &mut i64)| {
        let offset = offsets.get(row).map_or(0, |&offset| i64::from(offset) * SECOND);
        // A reading that is due at midnight may come a moment before it.
        let early = time_of_day.map_or(0, |due| miss(*value + offset - due, DAY));
        let early = if early.abs() <= tolerance(DAY) { early } else { 0 };
        tick(kind, *value, *value + offset - early, clock, rounding)
            .map(|tick| *value = tick)
            .is_none()
            .then_some(row)
    };
    let first_without =
        parallel::map(times.values.chunks_mut(ROWS_A_TASK).enumerate(), |(chunk, values)| {
            (chunk * ROWS_A_TASK..).zip(values).filter_map(to_tick).min()
        });
    let Some(row) = first_without.into_iter().flatten().min() else { return Ok(times.values) };
    let time = times.get(row).map(|time| time.to_string()).unwrap_or_default();
    let cause = match (kind, clock.unit(), clock.zone()) {
        (Kind::Instant, Unit::Microsecond, None) => {
            format!("{time} has an offset, but the history's times have none")
        }
        (Kind::Local | Kind::Date, Unit::Microsecond, _) => {
            format!("{time} does not exist on the clock ({clock}): the clocks went forward")
        }
        (_, Unit::Month { .. }, _) if kind != Kind::Step => format!(
            "{time} is not on the clock ({clock}); correct it or, if each row stands for its month, read the history with `Reader::every(month)`"
        ),
        _ => format!("{time} is not on the clock ({clock}); correct it"),
    };
    Err(Fault { kind: ErrorKind::Clock, row, cause })
}

#[inline]
fn tick(kind: Kind, value: i64, wall: i64, clock: &Clock, rounding: Rounding) -> Option<i64> {
    let excess =
        |ticks: i64| if rounding == Rounding::Step { ticks.rem_euclid(clock.stride()) } else { 0 };
    match (clock.unit(), kind, clock.zone()) {
        (Unit::Step, Kind::Step, _) => Some(value - excess(value)),
        (Unit::Step, ..) | (_, Kind::Step, _) | (Unit::Microsecond, Kind::Instant, None) => None,
        (Unit::Microsecond, Kind::Instant, _) | (Unit::Microsecond, _, None) => Some(value),
        (Unit::Microsecond, _, Some(zone)) => {
            let local = wall_at(wall)?;
            Some(zone.instant(local).filter(|_| !is_skipped(local, zone))?.as_microsecond())
        }
        (Unit::Day, ..) => {
            let day = wall.div_euclid(DAY) - FIRST_MONDAY;
            Some(day - excess(day))
        }
        (Unit::Month { .. }, ..) if rounding == Rounding::BusinessDay => {
            clock.tick(months::on_clock(wall_at(wall)?.date(), clock)).ok()
        }
        (Unit::Month { day }, ..) if rounding != Rounding::None => {
            let date = wall_at(wall)?.date();
            let month = i64::from(date.year()) * 12 + i64::from(date.month()) - 1;
            // A quarter or year that is named by its end takes its last month.
            let to_end =
                if day == 31 && rounding == Rounding::Step { clock.stride() - 1 } else { 0 };
            Some(month - excess(month) + to_end)
        }
        _ => clock.tick(wall_at(wall)?.date()).ok(),
    }
}

/// Whether the clocks went forward over a local time.
fn is_skipped(local: DateTime, zone: &Zone) -> bool {
    let Zone::Named(zone) = zone else { return false };
    matches!(zone.to_ambiguous_timestamp(local).offset(), AmbiguousOffset::Gap { .. })
}
