//! Times of the day or week that never had a value, and are therefore closed.

use lagwise_core::internal::{Sort, parallel};
use lagwise_core::{Clock, Forecast, Panel, Series, Unit};

use crate::{Gaps, Reader};

/// A time must have come round this often without a value,
pub(crate) const FEWEST_CYCLES: usize = 3;
/// and the times that have values must have one this often, which sparse sales do not.
const LEAST_FILL: f64 = 0.5;
/// How seldom random gaps may close a time of one series, of which a table may have a million.
const CHANCE_IN_A_SERIES: f64 = 1e-6;

/// The times of the week at which single series never had a value, though the clock has them.
///
/// ```
/// use lagwise_core::{Clock, NewSeries, Panel, jiff::civil::date};
/// use lagwise_io::{ClosedTimes, Reader};
///
/// let sold: Vec<f64> = (0..70).map(|day| if day % 7 == 6 { f64::NAN } else { 5.0 }).collect();
/// let history = Panel::new(Clock::daily(), [NewSeries::new("bakery", date(2024, 1, 1), sold)])?;
/// assert!(ClosedTimes::find(&history, &Reader::default()).ids().eq(["bakery"]));
/// # Ok::<(), lagwise_core::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct ClosedTimes<'a> {
    history: &'a Panel,
    /// The index of each series that has some, rising, and whether each step of its week is closed.
    weeks: Vec<(usize, Vec<bool>)>,
}

impl<'a> ClosedTimes<'a> {
    /// Those of a history that `reader` read. There are none if it states the step, or takes gaps as zeros.
    pub fn find(history: &'a Panel, reader: &Reader) -> Self {
        let is_inferred = reader.every.is_none() && reader.gaps != Some(Gaps::Zero);
        let weeks = steps_a_week(history.clock())
            .filter(|week| is_inferred && FEWEST_CYCLES * week <= history.longest())
            .map(|week| {
                let a_day =
                    history.clock().seasons().and_then(|all| all.first().copied()).unwrap_or(week);
                let own = |index| Some((index, closed_in(history.series(index), week, a_day)?));
                parallel::map(0..history.len(), own).into_iter().flatten().collect()
            });
        Self { history, weeks: weeks.unwrap_or_default() }
    }

    /// The series that have closed times of their own.
    pub fn ids(&self) -> impl Iterator<Item = &str> {
        self.weeks.iter().map(|&(index, _)| self.history.series(index).id())
    }

    /// A forecast from the history, without its rows for those times.
    pub fn remove_from(&self, forecast: Forecast) -> Forecast {
        let is_closed = |id: &str, tick: i64| {
            let index = self.history.get(id)?.index();
            let (_, week) =
                &self.weeks[self.weeks.binary_search_by_key(&index, |own| own.0).ok()?];
            Some(week[wall_step(self.history.clock(), tick).rem_euclid(week.len() as i64) as usize])
        };
        match self.weeks.is_empty() {
            true => forecast,
            false => forecast.filter(|id, tick| is_closed(id, tick) != Some(true)),
        }
    }
}

fn steps_a_week(clock: &Clock) -> Option<usize> {
    let has_weeks =
        clock.has_closed_times() || matches!(clock.unit(), Unit::Day | Unit::Microsecond);
    clock.steps_a_year().filter(|steps| has_weeks && steps % 52 == 0).map(|steps| steps / 52)
}

/// A tick as a number of steps on the wall clock.
fn wall_step(clock: &Clock, tick: i64) -> i64 {
    clock.wall_tick(tick).div_euclid(clock.stride())
}

/// Whether each step of a series' week is closed, if any is.
fn closed_in(series: Series<'_>, week: usize, a_day: usize) -> Option<Vec<bool>> {
    let values = series.values();
    if values.len() < FEWEST_CYCLES * week || !values.iter().any(|value| value.is_nan()) {
        return None;
    }
    let filled = (0..values.len()).filter(|&at| !values[at].is_nan());
    let (mut steps, mut is_seen, mut unseen) = (Vec::new(), vec![false; week], week);
    for at in filled {
        let step = wall_step(series.panel().clock(), series.tick(at));
        let was_seen = std::mem::replace(&mut is_seen[step.rem_euclid(week as i64) as usize], true);
        unseen -= usize::from(!was_seen);
        // Most series fill a whole week in their first values.
        if unseen == 0 {
            return None;
        }
        steps.push(step);
    }
    steps.order();
    steps.dedup();
    steps.first()?;
    let closed = Tally::new(&steps, week).closed(CHANCE_IN_A_SERIES, a_day);
    closed.contains(&true).then_some(closed)
}

/// How often each phase of a cycle had a value, and could have had one. A cycle with no value at
/// all, such as a week of holidays, says nothing about its phases.
pub(crate) struct Tally {
    pub(crate) values: Vec<usize>,
    pub(crate) chances: Vec<usize>,
    cycles: usize,
}

impl Tally {
    /// `steps` rise, and there is at least one.
    pub(crate) fn new(steps: &[i64], length: usize) -> Self {
        let phase = |step: i64| step.rem_euclid(length as i64) as usize;
        let cycle = |step: &i64| step.div_euclid(length as i64);
        let cycles = steps.chunk_by(|one, next| cycle(one) == cycle(next)).count();
        let mut values = vec![0; length];
        steps.iter().for_each(|&step| values[phase(step)] += 1);
        let (first, last) = (phase(steps[0]), phase(steps[steps.len() - 1]));
        let chances = |at| cycles.saturating_sub(usize::from(at < first) + usize::from(at > last));
        Self { values, chances: (0..length).map(chances).collect(), cycles }
    }

    /// For each phase, whether it lies in a run of empty ones that random gaps leave less often than `chance`.
    /// Phases that are `a_day` apart are taken to be alike, if they have values.
    pub(crate) fn closed(&self, chance: f64, a_day: usize) -> Vec<bool> {
        let length = self.values.len();
        let seen: Vec<usize> = (0..length).filter(|&phase| self.values[phase] > 0).collect();
        // A cycle counts because it has a value, so its first one is no evidence.
        let beyond_first = |counts: &[usize]| {
            (seen.iter().map(|&phase| counts[phase]).sum::<usize>() - self.cycles) as f64
        };
        let fill = beyond_first(&self.values) / (beyond_first(&self.chances) + 1.0);
        let mut closed = vec![false; length];
        if fill < LEAST_FILL {
            return closed;
        }
        let mut alike = vec![(0.0, 0.0); a_day];
        for &phase in &seen {
            alike[phase % a_day].0 += self.values[phase] as f64;
            alike[phase % a_day].1 += self.chances[phase] as f64;
        }
        let fill_at = |phase: usize| alike[phase % a_day].0 / alike[phase % a_day].1;
        for (&before, &after) in seen.iter().zip(seen.iter().cycle().skip(1)) {
            let run =
                (before + 1..).map(|phase| phase % length).take_while(|&phase| phase != after);
            let run = run.filter(|&phase| self.chances[phase] >= FEWEST_CYCLES);
            // Where values thin out towards the run, as sales do at night, they go on thinning within it.
            let edge = fill_at(before).max(fill_at(after));
            let rate = if edge < LEAST_FILL { edge * edge } else { edge.min(fill) };
            let misses: usize = run.clone().map(|phase| self.chances[phase]).sum();
            if length as f64 * (1.0 - rate).powf(misses as f64) < chance {
                run.for_each(|phase| closed[phase] = true);
            }
        }
        closed
    }
}
