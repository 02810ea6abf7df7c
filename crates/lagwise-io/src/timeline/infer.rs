//! Which unit and zone a column of times is in. The stride needs each series' order, and comes later.

use std::ops::Range;

use foldhash::{HashMap, HashSet};
use jiff::civil::Date;
use jiff::{SignedDuration, Timestamp};
use lagwise_core::internal::{Sort, parallel};
use lagwise_core::{Clock, Time, Unit, Zone};

use super::{Rounding, months};
use crate::ROWS_A_TASK;
use crate::Times;
use crate::frame::times::{DAY, Kind, wall_at};

/// The clock of these times: with the steps of `every` if given, and else with a stride of 1.
pub(crate) fn clock_of(
    times: &Times,
    zone: Option<Zone>,
    every: Option<&Clock>,
    rounding: Rounding,
) -> Clock {
    if times.kind == Kind::Step {
        return every.cloned().unwrap_or_else(Clock::steps);
    }

    let first = times.wall(0).rem_euclid(DAY);
    let are_alike =
        |mut rows: Range<usize>| rows.all(|row| times.wall(row).rem_euclid(DAY) == first);
    let is_calendar = rounding != Rounding::Step
        && !parallel::map(parallel::spans(times.values.len(), ROWS_A_TASK), are_alike)
            .contains(&false);
    let day_of_month = is_calendar.then(|| months::usual_day(&distinct_dates(times))).flatten();
    let mut clock = match (every, day_of_month) {
        (Some(every), Some(day)) if every.unit() == (Unit::Month { day: 1 }) => {
            Clock::new(Unit::Month { day }, every.stride())
        }
        (Some(every), _) => every.clone(),
        (None, Some(day)) => Clock::new(Unit::Month { day }, 1),
        (None, None) => Clock::new(if is_calendar { Unit::Day } else { Unit::Microsecond }, 1),
    };
    let is_sub_daily = clock.unit() == Unit::Microsecond;
    let has_time_of_day =
        !is_sub_daily && is_calendar && (first != 0 || times.kind == Kind::Instant);
    if has_time_of_day {
        clock = clock.at(wall_at(first).unwrap_or_default().time());
    }
    let offsets = || match times.kind {
        Kind::Instant if is_sub_daily => Some(zone_of(times).unwrap_or_else(utc)),
        Kind::Instant if has_time_of_day => zone_of(times),
        _ => None,
    };
    match zone.or_else(offsets) {
        Some(zone) => clock.in_zone(zone),
        None => clock,
    }
}

/// A history's clock, with the offsets that newer times have.
pub(crate) fn with_offsets(clock: &Clock, times: &Times) -> Clock {
    let Some(Zone::Offsets(known)) = clock.zone() else { return clock.clone() };
    match zone_of(times) {
        // The ticks of open steps depend on all the changes before them.
        Some(Zone::Offsets(newer)) if clock.unit() == Unit::Open => {
            clock.clone().in_zone(Zone::from_offsets([&known[..], &newer].concat()))
        }
        Some(zone) => clock.clone().in_zone(zone),
        None => clock.clone(),
    }
}

fn utc() -> Zone {
    Zone::from_offsets(vec![(Timestamp::UNIX_EPOCH, 0)])
}

/// The zone that the offsets describe; nothing if there are none, or they change too often for one place.
fn zone_of(times: &Times) -> Option<Zone> {
    let mut earliest: HashMap<(i64, i32), i64> = HashMap::default();
    for (&instant, &offset) in times.values.iter().zip(&times.offsets) {
        let known = earliest.entry((instant.div_euclid(DAY), offset)).or_insert(instant);
        *known = instant.min(*known);
    }
    let seen = earliest
        .into_iter()
        .filter_map(|((_, offset), at)| Some((Timestamp::from_microsecond(at).ok()?, offset)));
    let zone = Zone::from_offsets(seen.collect());
    let Zone::Offsets(changes) = &zone else { return None };
    let is_sudden = |pair: &[(Timestamp, i32)]| {
        pair[1].0.duration_since(pair[0].0) < SignedDuration::from_hours(24)
    };
    let changes_at_once = changes.get(1).is_some_and(|second| second.0 == changes[0].0);
    (!changes.is_empty() && !changes_at_once && !changes[1..].windows(2).any(is_sudden))
        .then_some(zone)
}

fn distinct_dates(times: &Times) -> Vec<Date> {
    let days = distinct(times.values.len(), |row| Some(times.wall(row).div_euclid(DAY)));
    days.into_iter().filter_map(|day| Some(wall_at(day * DAY)?.date())).collect()
}

/// The distinct values of the rows below `count`, rising.
pub(crate) fn distinct(count: usize, value: impl Fn(usize) -> Option<i64> + Sync) -> Vec<i64> {
    // Few sets, since each may hold nearly all the values.
    let size = count.div_ceil(rayon::current_num_threads()).max(4 * ROWS_A_TASK);
    let mut values = parallel::map(parallel::spans(count, size), |rows| {
        let mut set = HashSet::default();
        for value in rows.filter_map(&value) {
            set.insert(value);
        }
        Vec::from_iter(set)
    })
    .concat();
    values.order();
    values.dedup();
    values
}

/// Whether some rising wall-clock times each stand for a month.
pub(crate) fn are_months(walls: &[i64]) -> bool {
    let dates: Vec<Date> = walls.iter().filter_map(|&wall| Some(wall_at(wall)?.date())).collect();
    months::usual_day(&dates).is_some()
}

/// The share of a regular grid's steps that some times fill, to choose between readings of their dates.
pub(crate) fn regularity(times: &[Option<Time>], clock: Option<&Clock>) -> f64 {
    let mut dates: Vec<Date> =
        times.iter().flatten().filter_map(|time| Some(time.wall()?.date())).collect();
    dates.sort_unstable();
    dates.dedup();
    let time_of_day = |time: &Time| time.wall().map(|wall| wall.time());
    let mut times_of_day = times.iter().flatten().map(time_of_day);
    let is_sub_daily =
        times_of_day.next().is_some_and(|first| times_of_day.any(|other| other != first));
    let grid = match (clock, months::usual_day(&dates)) {
        (Some(clock), _) if clock.unit() != Unit::Step && !clock.counts_durations() => {
            clock.clone()
        }
        (None, Some(day)) if !is_sub_daily => Clock::new(Unit::Month { day }, 1),
        _ => Clock::daily(),
    };
    let tick = |&date: &Date| grid.tick(months::on_clock(date, &grid)).ok();
    let mut ticks: Vec<i64> = dates.iter().filter_map(tick).collect();
    ticks.dedup();
    let (Some(first), Some(last)) = (ticks.first(), ticks.last()) else { return 0.0 };
    let shortest = ticks.windows(2).map(|pair| pair[1] - pair[0]).min();
    let stride = shortest.filter(|_| clock.is_none() && !is_sub_daily).unwrap_or(grid.stride());
    let on_grid = ticks.iter().filter(|&tick| (tick - first) % stride == 0).count();
    on_grid as f64 / ((last - first) / stride + 1) as f64
}
