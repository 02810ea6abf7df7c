//! The clock of a table, without the times at which all its series are closed.

use jiff::civil::Weekday;
use lagwise_core::{Clock, Unit};

use super::Rows;
use crate::closed::{FEWEST_CYCLES, Tally};
use crate::frame::times::{DAY, SECOND, wall_at};
use crate::timeline::{FIRST_MONDAY, distinct};

/// How seldom random gaps may close a time of a whole table.
const CHANCE: f64 = 0.005;
/// So many days miss every weekend by chance one time in a thousand.
const SURE_WEEKDAYS: usize = 20;

/// Whether a row has a target value.
pub(crate) type HasValue<'a> = &'a (dyn Fn(u32) -> bool + Sync);

impl Rows {
    /// The clock without its closed times, if it has any.
    ///
    /// With `must_recur`, the rows keep no plain step, and are taken for a pattern only if they fill it.
    pub(super) fn open_clock(&self, has_value: HasValue<'_>, must_recur: bool) -> Option<Clock> {
        let (step, a_day, monday) = match (self.clock.unit(), self.clock.stride()) {
            (Unit::Day, 1) => (1, 1, 0),
            (Unit::Microsecond, step @ SECOND..DAY) if DAY % step == 0 => {
                (step, (DAY / step) as usize, FIRST_MONDAY * DAY)
            }
            _ => return None,
        };
        let (order, ticks) = (self.order.values(), self.ticks.values());
        let since_monday = |tick: i64| self.clock.wall_tick(tick) - monday;
        let lead = since_monday(*ticks.first()?).rem_euclid(step);
        let valued = |(&row, &tick): (&u32, &i64)| has_value(row).then_some(tick);

        // Most tables fill a whole week in their first rows.
        let mut is_seen = vec![false; 7 * a_day];
        for tick in order.iter().zip(ticks).take(28 * a_day).filter_map(valued) {
            is_seen[since_monday(tick).div_euclid(step).rem_euclid(7 * a_day as i64) as usize] =
                true;
        }
        if !is_seen.contains(&false) {
            return None;
        }
        let filled = distinct(order.len(), |at| valued((&order[at], &ticks[at])));
        let walls = distinct(filled.len(), |at| Some(since_monday(filled[at])));
        if walls.is_empty() || walls.iter().any(|wall| wall.rem_euclid(step) != lead) {
            return None;
        }
        let steps: Vec<i64> = walls.iter().map(|wall| wall.div_euclid(step)).collect();
        let open = open_phases(&steps, a_day, must_recur)?;

        let weekday = |phase: usize| Weekday::Monday.wrapping_add((phase / a_day) as i64);
        let time = |phase: usize| wall_at(phase as i64 * step + lead).unwrap_or_default().time();
        let (clock, open) = (self.clock.clone(), open.into_iter());
        match a_day {
            1 => clock.open_on(open.map(weekday)).ok(),
            _ => clock.open_at(open.map(|phase| (weekday(phase), time(phase)))).ok(),
        }
    }
}

/// The open steps of a week, if any is closed. `steps` rise, and count from a Monday's first.
fn open_phases(steps: &[i64], a_day: usize, must_recur: bool) -> Option<Vec<usize>> {
    let (by_day, by_week) = (Tally::new(steps, a_day), Tally::new(steps, 7 * a_day));
    let (closed_daily, closed_weekly) =
        (by_day.closed(CHANCE, a_day), by_week.closed(CHANCE, a_day));
    let mut days: Vec<i64> = steps.iter().map(|step| step.div_euclid(a_day as i64)).collect();
    days.dedup();
    // What runs round the clock is as likely to have lost one weekend as to rest on it.
    let runs_all_day = a_day > 1 && !closed_daily.contains(&true);
    let rests = skips_weekends(&days, if runs_all_day { 2 } else { 1 });
    let is_closed = |phase: usize| {
        closed_weekly[phase] || closed_daily[phase % a_day] || (rests && phase / a_day >= 5)
    };
    let open: Vec<usize> = (0..7 * a_day).filter(|&phase| !is_closed(phase)).collect();

    let chances: usize = open.iter().map(|&phase| by_week.chances[phase]).sum();
    let finest = if a_day > 1 { &by_day } else { &by_week };
    let recurs = 4 * steps.len() >= 3 * chances
        && finest.values.iter().all(|&values| values == 0 || values >= FEWEST_CYCLES);
    (open.len() < 7 * a_day && (recurs || !must_recur)).then_some(open)
}

/// Whether rising days pass over some weekends and fall on none. That is so usual that it needs
/// less evidence than any other closure.
fn skips_weekends(days: &[i64], fewest: i64) -> bool {
    let (first, last) = (days[0], days[days.len() - 1]);
    let weekends = last.div_euclid(7) - first.div_euclid(7);
    let weekdays = last - first + 1 - 2 * weekends;
    weekends >= fewest
        && days.iter().all(|day| day.rem_euclid(7) < 5)
        && (days.len() >= SURE_WEEKDAYS || 3 * days.len() as i64 > 2 * weekdays)
}
