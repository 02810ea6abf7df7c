//! A table's rows in order of series and time.

mod closed;
pub(crate) mod jitter;
mod periods;
mod repeats;
mod steps;
mod unfinished;

use jiff::Timestamp;
use jiff::tz::TimeZone;
use lagwise_core::internal::parallel;
use lagwise_core::{Clock, Ragged, Unit, Zone};
use rayon::prelude::*;

use self::closed::HasValue;
pub(crate) use self::unfinished::Unfinished;
use crate::ROWS_A_TASK;
use crate::frame::times::Kind;
use crate::timeline::{self, Rounding};
use crate::{Aggregate, Error, ErrorKind, Frame, Reader, Result, Text};

/// The rows of each series, by rising tick.
pub(crate) struct Rows {
    pub(crate) clock: Clock,
    pub(crate) ids: Vec<String>,
    /// Positions in the frame.
    pub(crate) order: Ragged<u32>,
    pub(crate) ticks: Ragged<i64>,
    /// Whether the rows came sorted, each time once, so that a column can be taken as it stands.
    pub(crate) is_in_file_order: bool,
    /// The one distance between all neighbouring rows, if they came sorted and have one.
    distance: Option<i64>,
    time_column: usize,
    /// A stated clock with a pattern, while the ticks are still those of all its steps.
    pattern: Option<Clock>,
    /// Each row's own time on the wall clock, if rows are summed into longer steps.
    walls: Option<Vec<i64>>,
}

impl Rows {
    /// Sorts the rows, and takes the time column out of the frame.
    ///
    /// With neither a `known` clock nor `every`, the clock's stride is 1 until it is inferred. A
    /// stated clock keeps all its steps until [`keep_open`](Self::keep_open).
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
        let pattern = (clock.unit() == Unit::Open).then(|| clock.clone());
        let clock = clock.with_all_steps();
        let is_summed = rounding == Rounding::Step && reader.aggregate == Some(Aggregate::Sum);
        let walls = is_summed.then(|| (0..frame.rows).map(|row| times.wall(row)).collect());
        let counts_durations = clock.unit() == Unit::Microsecond;
        let zone_that_folds = match clock.zone() {
            Some(Zone::Named(zone)) if counts_durations && times.kind == Kind::Local => Some(zone),
            _ => None,
        };
        let unsorted = timeline::ticks(times, &clock, rounding).map_err(locate)?;
        frame.source.notes.extend(note);
        frame.source.dialect.date_order = date_order.or(reader.date_order);

        let of_series = |series: usize| &unsorted[order.range(series)];
        let all = |holds: &(dyn Fn(&[i64]) -> bool + Sync)| {
            is_grouped
                && !parallel::map(0..order.len(), |series| holds(of_series(series)))
                    .contains(&false)
        };
        let first = (0..order.len())
            .find_map(|series| of_series(series).first_chunk().map(|[old, new]| new - old));
        let distance =
            first.filter(|&distance| distance > 0 && all(&|ticks| is_even(ticks, distance)));
        let mut is_in_file_order =
            distance.is_some() || all(&|ticks| ticks.is_sorted_by(|old, new| old < new));
        let mut ticks = if is_in_file_order {
            order.with_values(unsorted)?
        } else {
            let mut ticks = Ragged::blank(order.iter().map(<[u32]>::len));
            parallel::map(order.iter_mut().zip(ticks.iter_mut()), |(order, ticks)| {
                sort_series(order, ticks, &unsorted);
                if let Some(zone) = zone_that_folds.filter(|_| first_repeat(ticks).is_some()) {
                    unfold(order, ticks, &unsorted, zone);
                }
            });
            ticks
        };
        // Only now, since the two passes of a repeated hour are told apart by their exact times.
        if counts_durations && rounding == Rounding::Step {
            let round = |tick: &mut i64| *tick -= clock.wall_tick(*tick).rem_euclid(clock.stride());
            parallel::map(ticks.values_mut().chunks_mut(ROWS_A_TASK), |ticks| {
                ticks.iter_mut().for_each(round)
            });
            is_in_file_order = false;
        }
        Ok(Self {
            clock,
            ids,
            order,
            ticks,
            is_in_file_order,
            distance,
            time_column,
            pattern,
            walls,
        })
    }

    /// The one distance between all neighbouring rows, which spares every further check of them.
    fn even_distance(&self) -> Option<i64> {
        self.distance.filter(|_| self.is_in_file_order)
    }

    /// Moves the rows onto the open steps of the clock's pattern, if it has one. A row at any other
    /// time is an error if it `is_needed`, and is else left out.
    pub(crate) fn keep_open(
        &mut self,
        frame: &Frame,
        is_needed: HasValue<'_>,
        advice: &str,
    ) -> Result<()> {
        const CLOSED: i64 = i64::MIN;
        let Some(clock) = self.pattern.take() else { return Ok(()) };
        self.distance = None;
        let reopen = |(tick, &row): (&mut i64, &u32)| {
            let open = clock.open_tick(*tick);
            let time = std::mem::replace(tick, open.unwrap_or(CLOSED));
            open.is_none().then(|| (!is_needed(row), row, time))
        };
        let chunks = self
            .ticks
            .values_mut()
            .chunks_mut(ROWS_A_TASK)
            .zip(self.order.values().chunks(ROWS_A_TASK));
        let closed = parallel::map(chunks, |(ticks, rows)| {
            ticks.iter_mut().zip(rows).filter_map(reopen).min()
        });
        if let Some((is_spare, row, time)) = closed.into_iter().flatten().min() {
            if !is_spare || self.ticks.values().iter().all(|&tick| tick == CLOSED) {
                let cause =
                    format!("{} is not on the clock ({clock}); {advice}", self.clock.label(time));
                return Err(frame.cell_fault(
                    ErrorKind::Clock,
                    row as usize,
                    self.time_column,
                    cause,
                ));
            }
            let open = |series: usize| {
                let rows = self.order[series].iter().zip(&self.ticks[series]);
                rows.filter(|&(_, &tick)| tick != CLOSED)
            };
            let series = 0..self.ids.len();
            let order = series.clone().map(|series| open(series).map(|(&row, _)| row)).collect();
            let ticks = series.map(|series| open(series).map(|(_, &tick)| tick)).collect();
            (self.order, self.ticks, self.is_in_file_order) = (order, ticks, false);
        }
        self.clock = clock;
        Ok(())
    }

    /// Moves each row to the start of its step, where a step is several open ones.
    pub(crate) fn round_to_stride(&mut self) {
        let stride = self.clock.stride();
        if self.clock.unit() == Unit::Open && stride > 1 {
            self.ticks.values_mut().iter_mut().for_each(|tick| *tick -= tick.rem_euclid(stride));
            self.is_in_file_order = false;
        }
    }

    /// Whether the ids seem to number the rows: there are many, with one row each, at many times.
    pub(crate) fn are_numbered(&self) -> bool {
        let ticks = self.ticks.values();
        ticks.len() == self.ids.len() && ticks.chunk_by(i64::eq).nth(9).is_some()
    }

    /// The first series in whose ticks `search` finds a position, and that position.
    fn find(&self, search: impl Fn(&[i64]) -> Option<usize> + Sync) -> Option<(usize, usize)> {
        self.map_ticks(search)
            .into_iter()
            .enumerate()
            .find_map(|(series, found)| Some((series, found?)))
    }

    /// The result of `work` for the ticks of each series.
    fn map_ticks<T: Send>(&self, work: impl Fn(&[i64]) -> T + Sync) -> Vec<T> {
        parallel::map(self.ticks.iter(), work)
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

fn is_even(ticks: &[i64], distance: i64) -> bool {
    // With no early exit, the loop is vectorised.
    let pairs = ticks.iter().zip(ticks.iter().skip(1));
    pairs.fold(0, |misses, (old, new)| misses | (new - old - distance)) == 0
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
