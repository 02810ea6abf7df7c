//! The calendar of a panel, in the cells on which special days are measured.

use std::collections::BTreeMap;
use std::ops::Range;

use lagwise_core::jiff::civil::Date;
use lagwise_core::{Clock, Panel, Role, Series};
use lagwise_window::Calendar;

/// Days since 1970-01-01.
pub(super) type Day = i32;
/// A first and a last day.
pub(super) type Run = (Day, Day);
/// Cells in rising order, each with a share of its days.
pub(super) type Shares = Vec<(usize, f64)>;

/// Steps longer than a quarter hold the same days in every year.
const LONGEST_STEP: f64 = 92.0;

pub(super) fn day_of(date: Date) -> Day {
    Calendar::DayIndex.of(date.into())
}

/// From 0 for Monday.
pub(super) fn weekday(day: Day) -> i32 {
    (day + 3).rem_euclid(7)
}

/// How long a cell is.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Grain {
    /// A day, with all its steps.
    Day,
    /// A step of several days.
    Week,
    /// A month or a quarter, of which a year has so many.
    Month(usize),
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Month {
    pub(super) year: i16,
    pub(super) number: i32,
    pub(super) first: Day,
    pub(super) last: Day,
}

/// Cells in order: days on a clock with shorter steps, and otherwise steps.
pub(super) struct Grid {
    pub(super) grain: Grain,
    /// The first tick of each cell, and then the tick after the last cell.
    ticks: Vec<i64>,
    pub(super) days: Vec<Run>,
    /// The months of the cells, with a few more on each side.
    pub(super) months: Vec<Month>,
    pub(super) dates: (Date, Date),
}

impl Grid {
    /// One grid for each [`class`](Self::class) of the panel's series, up to the end of the horizon
    /// or of their known covariates.
    pub(super) fn all(panel: &Panel, horizon: usize) -> BTreeMap<i64, Self> {
        let known: Vec<_> =
            panel.covariates().iter().filter(|column| column.role() == Role::Known).collect();
        let mut spans = BTreeMap::new();
        for series in panel.iter() {
            // A flag just past the horizon has days before it, which must not depend on the other series' ends.
            let planned = known.iter().map(|column| series.covariate(column).len());
            let steps = series.len() + horizon;
            let own = series.tick(0)..series.tick(planned.fold(steps, usize::max));
            let span = spans.entry(Self::class(series)).or_insert(own.clone());
            *span = span.start.min(own.start)..span.end.max(own.end);
        }
        let grid = |(class, span)| Some((class, Self::new(panel.clock(), span)?));
        spans.into_iter().filter_map(grid).collect()
    }

    /// Weekly series that fall on different weekdays have different cells.
    pub(super) fn class(series: Series<'_>) -> i64 {
        let clock = series.panel().clock();
        if has_short_steps(clock) { 0 } else { series.tick(0).rem_euclid(clock.stride()) }
    }

    fn new(clock: &Clock, span: Range<i64>) -> Option<Self> {
        let (mut ticks, mut days) = (Vec::new(), Vec::new());
        let (is_short, mut tick) = (has_short_steps(clock), span.start);
        let mut dates = clock.days(tick)?;
        while tick < span.end {
            let Some((first, last)) = clock.days(tick) else { break };
            dates.1 = if is_short { first } else { last };
            ticks.push(tick);
            days.push((day_of(first), day_of(dates.1)));
            tick = if is_short { next_day(clock, tick) } else { tick + clock.stride() };
        }
        ticks.push(tick);
        let first_year = &days[..days.len().min(12)];
        let length = first_year.iter().map(|(first, last)| last + 1 - first).sum::<i32>();
        let grain = match f64::from(length) / first_year.len() as f64 {
            1.0 => Grain::Day,
            ..28.0 => Grain::Week,
            length @ ..=LONGEST_STEP => Grain::Month((365.25 / length).round() as usize),
            _ => return None,
        };
        let index = |date: Date| i32::from(date.year()) * 12 + i32::from(date.month()) - 1;
        let months = (index(dates.0) - 3..=index(dates.1) + 3).filter_map(|index| {
            let (year, number) = (index.div_euclid(12) as i16, index.rem_euclid(12) + 1);
            let date = Date::new(year, number as i8, 1).ok()?;
            Some(Month { year, number, first: day_of(date), last: day_of(date.last_of_month()) })
        });
        Some(Self { grain, ticks, days, months: months.collect(), dates })
    }

    /// The cells in which a series has its first `steps` steps.
    pub(super) fn cells(&self, series: Series<'_>, steps: usize) -> Range<usize> {
        let starts = &self.ticks[..self.days.len()];
        let first = starts.partition_point(|&tick| tick <= series.tick(0)).saturating_sub(1);
        first..starts.partition_point(|&tick| tick < series.tick(steps)).max(first)
    }

    /// A series' positions in a cell, which may lie past its origin.
    pub(super) fn positions(&self, series: Series<'_>, cell: usize) -> Range<usize> {
        series.steps_until(self.ticks[cell] - 1)..series.steps_until(self.ticks[cell + 1] - 1)
    }

    /// The share of each cell's days that these rising runs cover.
    pub(super) fn shares(&self, runs: impl IntoIterator<Item = Run>) -> Shares {
        let (mut shares, mut covered): (Shares, _) = (Vec::new(), Day::MIN);
        for (first, last) in runs {
            let first = first.max(covered.saturating_add(1));
            covered = covered.max(last);
            let start = self.days.partition_point(|days| days.1 < first);
            let met = (start..)
                .zip(&self.days[start..])
                .take_while(|(_, days)| first.max(days.0) <= last);
            for (cell, &(from, to)) in met {
                let share =
                    f64::from(last.min(to) + 1 - first.max(from)) / f64::from(to + 1 - from);
                match shares.last_mut() {
                    Some((latest, total)) if *latest == cell => *total += share,
                    _ => shares.push((cell, share)),
                }
            }
        }
        shares
    }
}

fn has_short_steps(clock: &Clock) -> bool {
    clock.counts_durations() && clock.stride() < 86_400_000_000
}

/// The first tick on a later date.
fn next_day(clock: &Clock, tick: i64) -> i64 {
    let date = |ticks: i64| clock.wall(tick.saturating_add(ticks)).map(|wall| wall.date());
    let (today, mut low, mut high) = (date(0), 0, clock.stride());
    while date(high) == today {
        (low, high) = (high, 2 * high);
    }
    while low + 1 < high {
        let middle = low.midpoint(high);
        *(if date(middle) == today { &mut low } else { &mut high }) = middle;
    }
    tick + high
}
