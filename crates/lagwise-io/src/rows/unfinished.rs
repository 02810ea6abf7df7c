//! First and last steps that the rows cover only in part, whose sums would be too low.

use std::ops::Range;

use jiff::civil::Date;
use lagwise_core::internal::{Sort, parallel};
use lagwise_core::{Clock, Unit};

use super::Rows;
use crate::error::listed;
use crate::frame::times::{DAY, microseconds, wall_at};
use crate::timeline::{are_months, distinct};

/// A stretch with no row is compared with the same stretch of so many weeks beside it.
const COMPARISONS: i64 = 8;
/// A stretch in which so many random events are expected has none one time in 150.
const SURE_EVENTS: usize = 5;
/// A step that lacks less than one part in so many of its length counts as whole.
const NEGLIGIBLE: i64 = 100;

/// The ticks of a table's first and last step, where those are unfinished.
pub(crate) type Unfinished = [Option<i64>; 2];

#[derive(Clone, Copy)]
enum End {
    First,
    Last,
}

impl Rows {
    /// Empties the values of a first or last step that is unfinished: the table's, or a series' own.
    /// Where absent rows are zeros, a series that stops before the table does has finished.
    /// The table's are put in `shared`, unless it has them already. Returns whether any was emptied.
    pub(crate) fn blank_unfinished(
        &mut self,
        values: &mut [f64],
        absent_is_zero: bool,
        shared: &mut Option<Unfinished>,
        notes: &mut Vec<String>,
    ) -> bool {
        let Some(walls) = self.walls.take() else { return false };
        let valued = |series: usize| {
            let rows = self.order[series].iter().zip(&self.ticks[series]);
            let rows = rows.filter(|&(&row, _)| !values[row as usize].is_nan());
            rows.map(|(&row, &tick)| (walls[row as usize], tick))
        };
        let shared = *shared.get_or_insert_with(|| {
            let order = self.order.values();
            let wall = |at: usize| {
                Some(order[at] as usize).filter(|&row| !values[row].is_nan()).map(|row| walls[row])
            };
            let table = Coverage::new(distinct(order.len(), wall), &self.clock);
            let (firsts, lasts): (Vec<_>, Vec<_>) = parallel::map(0..self.ids.len(), |series| {
                (valued(series).min(), valued(series).max())
            })
            .into_iter()
            .unzip();
            let ends = [
                (End::First, firsts.into_iter().flatten().min()),
                (End::Last, lasts.into_iter().flatten().max()),
            ];
            ends.map(|(end, row)| row.map(|row| row.1).filter(|&at| table.lacks(end, at)))
        });
        let own = |series: usize| {
            let coverage =
                Coverage::new(valued(series).map(|(wall, _)| wall).collect(), &self.clock);
            let last = valued(series).next_back().filter(|_| !absent_is_zero);
            [(End::First, valued(series).next()), (End::Last, last)].map(|(end, row)| {
                let tick = row.map(|row| row.1).filter(|&tick| !shared.contains(&Some(tick)));
                tick.filter(|&tick| coverage.lacks(end, tick))
            })
        };
        let own = parallel::map(0..self.ids.len(), own);

        for (series, own) in own.iter().enumerate() {
            for (&row, &tick) in self.order[series].iter().zip(&self.ticks[series]) {
                if shared.contains(&Some(tick)) || own.contains(&Some(tick)) {
                    values[row as usize] = f64::NAN;
                }
            }
        }
        for (end, name) in ["first", "last"].into_iter().enumerate() {
            let why = "is left out, since the rows cover only a part of it";
            let label = shared[end].map(|tick| self.clock.label(tick));
            notes.extend(label.map(|label| format!("the {name} step, {label}, {why}")));
            let ids = self.ids.iter().zip(&own).filter(|(_, own)| own[end].is_some());
            let ids = listed(ids.map(|(id, _)| id));
            notes.extend(
                (!ids.is_empty()).then(|| format!("the {name} step of series {ids} {why}")),
            );
        }
        own.iter().chain([&shared]).flatten().any(Option::is_some)
    }
}

/// The times that have values: as step numbers, months or microseconds of the wall clock.
struct Coverage<'a> {
    times: Vec<i64>,
    are_months: bool,
    clock: &'a Clock,
}

impl<'a> Coverage<'a> {
    fn new(mut times: Vec<i64>, clock: &'a Clock) -> Self {
        times.order();
        times.dedup();
        let are_months = matches!(clock.unit(), Unit::Month { .. })
            && times.is_sorted_by(|earlier, later| later - earlier >= 7 * DAY)
            && are_months(&times);
        if are_months {
            times
                .iter_mut()
                .for_each(|time| *time = month(wall_at(*time).unwrap_or_default().date()));
        }
        Self { times, are_months, clock }
    }

    /// The times that a step spans.
    fn span(&self, tick: i64) -> Option<Range<i64>> {
        if self.clock.unit() == Unit::Step {
            return Some(tick..tick + self.clock.stride());
        }
        if self.clock.counts_durations() {
            let start = microseconds(self.clock.wall(tick)?);
            return Some(start..start + self.clock.with_all_steps().stride());
        }
        let (first, last) = self.clock.days(tick)?;
        Some(match self.are_months {
            true => month(first)..month(last) + 1,
            false => microseconds(first.into())..microseconds(last.into()) + DAY,
        })
    }

    fn count(&self, span: Range<i64>) -> usize {
        let before = |end: i64| self.times.partition_point(|&time| time < end);
        before(span.end).saturating_sub(before(span.start))
    }

    /// Whether the step at one end has no row in a stretch that elsewhere nearly always has some.
    fn lacks(&self, end: End, tick: i64) -> bool {
        let (Some(span), &[first, .., last]) = (self.span(tick), &self.times[..]) else {
            return false;
        };
        let (bare, inwards) = match end {
            End::First => (span.start..first, 1),
            End::Last => (last + 1..span.end, -1),
        };
        let length = span.end - span.start;
        // Rows twice a month, say, keep no weekly rhythm, but fill each step alike.
        let count_at =
            |steps| Some(self.count(self.span(tick + inwards * steps * self.clock.stride())?));
        if (bare.end - bare.start) < length / NEGLIGIBLE
            || (1..=2).all(|steps| count_at(steps) == count_at(0))
        {
            return false;
        }
        let distances = || self.times.windows(2).map(|pair| pair[1] - pair[0]);
        let shortest = distances().min().unwrap_or(1);
        let regular = distances().filter(|&distance| distance == shortest).count();
        let is_regular = regular >= 2 && 2 * regular >= distances().count();

        let rhythms = match (self.clock.unit(), self.are_months) {
            (Unit::Step, _) | (_, true) => [length, shortest, shortest],
            _ => [7 * DAY, DAY, if is_regular { shortest } else { length }],
        };
        let shift = rhythms.into_iter().find(|&rhythm| rhythm <= last - first).unwrap_or(length);
        // As much of the stretch as can be moved onto the rows.
        let reach = (bare.end - bare.start).min(last - first);
        let bare =
            if inwards > 0 { bare.end - reach..bare.end } else { bare.start..bare.start + reach };
        let moved =
            (1..=COMPARISONS.min((last - first) / shift)).map(|times| inwards * times * shift);
        let counts: Vec<usize> =
            moved.map(|by| self.count(bare.start + by..bare.end + by)).collect();
        let with_rows = counts.iter().filter(|&&count| count > 0).count();
        with_rows > 0
            && 4 * with_rows >= 3 * counts.len()
            && (is_regular || counts.iter().sum::<usize>() >= SURE_EVENTS * counts.len())
    }
}

fn month(date: Date) -> i64 {
    i64::from(date.year()) * 12 + i64::from(date.month()) - 1
}
