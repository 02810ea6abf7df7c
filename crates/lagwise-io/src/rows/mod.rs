//! A table's rows in order of series and time.

mod steps;

use jiff::Timestamp;
use jiff::tz::TimeZone;
use lagwise_core::{Clock, Ragged, Unit, Zone};
use rayon::prelude::*;

use crate::error::quoted;
use crate::frame::times::Kind;
use crate::timeline::{self, Rounding};
use crate::{Error, ErrorKind, Frame, Reader, Result, Text};

/// The rows of each series, by rising tick.
pub(crate) struct Rows {
    pub(crate) clock: Clock,
    pub(crate) ids: Vec<String>,
    /// Positions in the frame.
    pub(crate) order: Ragged<u32>,
    pub(crate) ticks: Ragged<i64>,
    /// Whether the rows came sorted, each time once, so that a column can be taken as it stands.
    pub(crate) is_in_file_order: bool,
    time_column: usize,
}

impl Rows {
    /// Sorts the rows, and takes the time column out of the frame.
    ///
    /// With neither a `known` clock nor `every`, the clock's stride is 1 until it is inferred.
    pub(crate) fn sort(
        frame: &mut Frame,
        ids: Text,
        time_column: usize,
        reader: &Reader,
        known: Option<&Clock>,
    ) -> Result<Self> {
        if frame.is_empty() {
            return Err(frame.no_rows());
        }
        let is_grouped = ids.codes.is_sorted();
        let (ids, mut order) = group(ids);
        let every = reader.every.map(|every| every.clock());
        let stated = known.or(every.as_ref());
        let zone = match known {
            Some(clock) => clock.zone().cloned(),
            None => reader.zone.as_deref().map(Zone::named).transpose()?,
        };
        let rounding = match (&every, reader.aggregate) {
            (Some(_), Some(_)) => Rounding::Step,
            (Some(_), None) => Rounding::Month,
            (None, _) => Rounding::BusinessDay,
        };

        let cells = frame.take(time_column);
        let (mut times, date_order) = frame.to_times(cells, time_column, stated)?;
        let locate = |fault: timeline::Fault| fault.locate(frame, time_column);
        let note = timeline::prepare(&mut times, &frame.names[time_column], stated, zone.as_ref())
            .map_err(locate)?;
        let clock = match known {
            Some(clock) => timeline::with_offsets(clock, &times),
            None => timeline::clock_of(
                &times,
                zone.or_else(|| times.zone.clone()),
                every.as_ref(),
                rounding,
            ),
        };
        let may_fold =
            (clock.unit(), times.kind, reader.aggregate) == (Unit::Microsecond, Kind::Local, None);
        let unsorted = timeline::ticks(times, &clock, rounding).map_err(locate)?;
        frame.source.notes.extend(note);
        frame.source.dialect.date_order = date_order.or(reader.date_order);

        let is_rising =
            |series: usize| unsorted[order.range(series)].is_sorted_by(|old, new| old < new);
        if is_grouped && (0..order.len()).into_par_iter().all(is_rising) {
            let ticks = order.with_values(unsorted)?;
            return Ok(Self { clock, ids, order, ticks, is_in_file_order: true, time_column });
        }
        let mut ticks = Ragged::blank(order.iter().map(<[u32]>::len));
        order.par_iter_mut().zip(ticks.par_iter_mut()).for_each(|(order, ticks)| {
            sort_series(order, ticks, &unsorted);
            if may_fold
                && let Some(Zone::Named(zone)) = clock.zone()
                && first_repeat(ticks).is_some()
            {
                unfold(order, ticks, &unsorted, zone);
            }
        });
        Ok(Self { clock, ids, order, ticks, is_in_file_order: false, time_column })
    }

    /// Refuses two rows of one series and time.
    pub(crate) fn check_distinct(&self, frame: &Frame, advice: &str) -> Result<()> {
        let Some((series, at)) = self.find(first_repeat) else { return Ok(()) };
        let cause = format!(
            "series {} already has a row for the time {}, on {}{advice}",
            quoted(&self.ids[series]),
            self.clock.label(self.ticks[series][at]),
            frame.place(self.order[series][at - 1] as usize),
        );
        Err(self.fault(frame, ErrorKind::Duplicate, (series, at), cause))
    }

    /// Whether the ids seem to number the rows: there are many, with one row each, at many times.
    pub(crate) fn are_numbered(&self) -> bool {
        let ticks = self.ticks.values();
        ticks.len() == self.ids.len() && ticks.chunk_by(i64::eq).nth(9).is_some()
    }

    /// The first series in whose ticks `search` finds a position, and that position.
    fn find(&self, search: impl Fn(&[i64]) -> Option<usize> + Sync) -> Option<(usize, usize)> {
        (0..self.ids.len())
            .into_par_iter()
            .find_map_first(|series| Some((series, search(&self.ticks[series])?)))
    }

    fn fault(
        &self,
        frame: &Frame,
        kind: ErrorKind,
        (series, at): (usize, usize),
        cause: String,
    ) -> Error {
        frame.cell_fault(kind, self.order[series][at] as usize, self.time_column, cause)
    }
}

/// The distinct ids, and each one's rows in the order of the file.
pub(crate) fn group(ids: Text) -> (Vec<String>, Ragged<u32>) {
    let runs = || ids.codes.chunk_by(u32::eq).map(|run| (run[0] as usize, run.len()));
    let mut counts = vec![0; ids.levels.len()];
    runs().for_each(|(series, rows)| counts[series] += rows);
    let mut order = Ragged::blank(counts);
    let mut next: Vec<usize> = (0..order.len()).map(|series| order.range(series).start).collect();
    let mut rows = 0..;
    for (series, count) in runs() {
        order.values_mut()[next[series]..][..count].fill_with(|| rows.next().unwrap_or(0));
        next[series] += count;
    }
    (ids.levels, order)
}

fn sort_series(order: &mut [u32], ticks: &mut [i64], unsorted: &[i64]) {
    let gather = |order: &[u32], ticks: &mut [i64]| {
        ticks.iter_mut().zip(order).for_each(|(tick, &row)| *tick = unsorted[row as usize]);
    };
    gather(order, ticks);
    if !ticks.is_sorted() {
        order.par_sort_unstable_by_key(|&row| (unsorted[row as usize], row));
        gather(order, ticks);
    }
}

fn first_repeat(ticks: &[i64]) -> Option<usize> {
    ticks.windows(2).position(|pair| pair[0] == pair[1]).map(|before| before + 1)
}

/// Tells apart the two passes of a local hour that a change of the clocks repeats.
///
/// Only the order of the file can, so this does nothing unless that order is the order of time.
fn unfold(order: &mut [u32], ticks: &mut [i64], unsorted: &[i64], zone: &TimeZone) {
    let second_pass = |tick| {
        let wall = zone.to_datetime(Timestamp::from_microsecond(tick).ok()?);
        Some(zone.to_ambiguous_timestamp(wall).later().ok()?.as_microsecond())
    };
    let mut rows = order.to_vec();
    rows.sort_unstable();
    for _direction in 0..2 {
        let mut previous = i64::MIN;
        let rising = rows.iter().map(|&row| {
            let tick = unsorted[row as usize];
            previous = if tick > previous {
                tick
            } else {
                second_pass(tick).filter(|&later| later > previous)?
            };
            Some(previous)
        });
        if let Some(rising) = rising.collect::<Option<Vec<i64>>>() {
            order.copy_from_slice(&rows);
            return ticks.copy_from_slice(&rising);
        }
        rows.reverse();
    }
}
