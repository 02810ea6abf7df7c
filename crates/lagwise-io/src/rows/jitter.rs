//! Times that miss their steps by a little, as a sensor's do.

use lagwise_core::internal::{Sort, parallel};
use lagwise_core::{Clock, Panel, Unit};

use super::Rows;
use super::steps::distances;
use crate::frame::times::{DAY, SECOND, wall_at};
use crate::timeline::FIRST_MONDAY;

const MINUTE: i64 = 60 * SECOND;
const HOUR: i64 = 60 * MINUTE;
/// Random events all fall within a tenth of a step of so many steps one time in three thousand.
const FEWEST_DISTANCES: usize = 5;
/// Up to one time in so many may be far from its step. It is left there, to be refused by name.
const STRAYS: usize = 20;

/// How far a time may be from its step: a tenth of one, but never as far as a clock change moves it.
pub(crate) fn tolerance(step: i64) -> i64 {
    (step / 10).min(HOUR / 2 - 1)
}

/// How far a time is past the nearest multiple of a step.
pub(crate) fn miss(time: i64, step: i64) -> i64 {
    (time + step / 2).rem_euclid(step) - step / 2
}

impl Rows {
    /// Finds a round step that nearly every time is near, and moves them onto it; whether there is one.
    pub(super) fn snap_to_usual_step(&mut self, notes: &mut Vec<String>) -> bool {
        if self.clock.unit() != Unit::Microsecond {
            return false;
        }
        let mut distances = self.map_ticks(|ticks| Vec::from_iter(distances(ticks))).concat();
        if distances.len() < FEWEST_DISTANCES {
            return false;
        }
        let middle = (distances.len() - 1) / 2;
        let usual = *distances.select(middle).1;
        let units =
            [DAY, HOUR, 5 * MINUTE, MINUTE, 5 * SECOND, SECOND, SECOND / 100, SECOND / 1000];
        let rounded = units.map(|unit| usual - miss(usual, unit)).into_iter();
        let mut steps = rounded.filter(|&step| step > 0 && (usual - step).abs() <= tolerance(step));
        let Some(step) = steps.find(|&step| self.snap(step, |_| None, notes)) else { return false };
        self.clock = self.clock.clone().with_steps(Unit::Microsecond, step);
        if step % DAY == 0 {
            self.count_days();
        }
        true
    }

    /// Moves times that are near the steps of a stated clock onto them: for a series of `history`,
    /// onto its own.
    pub(crate) fn snap_to_clock(&mut self, history: Option<&Panel>, notes: &mut Vec<String>) {
        let (clock, step) = (self.clock.clone(), self.clock.stride());
        if clock.unit() != Unit::Microsecond {
            return;
        }
        let start = |id: &str| {
            let tick = history?.get(id)?.tick(0);
            clock.tick(history?.clock().time(tick).ok()?).ok()
        };
        let is_off = |ticks: &[i64], id: &str| {
            let start = start(id).or(ticks.first().copied()).unwrap_or(0);
            ticks.iter().any(|tick| (tick - start) % step != 0)
        };
        if parallel::map(0..self.ids.len(), |at| is_off(&self.ticks[at], &self.ids[at]))
            .contains(&true)
        {
            self.snap(step, |id| start(id).map(|tick| clock.wall_tick(tick)), notes);
        }
    }

    /// Moves the times of all series onto steps, or of none. `phase` gives a wall time on a series' steps, if one is known.
    fn snap(
        &mut self,
        step: i64,
        phase: impl Fn(&str) -> Option<i64> + Sync,
        notes: &mut Vec<String>,
    ) -> bool {
        let snapped = parallel::map(0..self.ids.len(), |at| {
            snapped(&self.ticks[at], &self.clock, step, phase(&self.ids[at]))
        });
        let Some(snapped) = snapped.into_iter().collect::<Option<Vec<_>>>() else { return false };
        self.distance = None;
        let moves = self.ticks.values_mut().iter_mut().zip(snapped.into_iter().flatten());
        let most = moves.map(|(tick, new)| (std::mem::replace(tick, new) - new).abs()).max();
        let seconds = most.unwrap_or(0) as f64 / SECOND as f64;
        notes.push(format!("the times were moved onto their steps, by {seconds} s at most"));
        true
    }

    /// Makes the clock one of days, if all rows have one time of day.
    fn count_days(&mut self) {
        let clock = self.clock.clone();
        let time_of_day = |&tick: &i64| clock.wall_tick(tick).rem_euclid(DAY);
        let first = time_of_day(&self.ticks.values()[0]);
        if self.ticks.values().iter().all(|tick| time_of_day(tick) == first) {
            self.distance = None;
            for tick in self.ticks.values_mut() {
                *tick = clock.wall_tick(*tick).div_euclid(DAY) - FIRST_MONDAY;
            }
            let days = clock.stride() / DAY;
            self.clock =
                clock.with_steps(Unit::Day, days).at(wall_at(first).unwrap_or_default().time());
        }
    }
}

/// One series' ticks on the roundest steps that most are near, unless two would share a step.
fn snapped(ticks: &[i64], clock: &Clock, step: i64, phase: Option<i64>) -> Option<Vec<i64>> {
    let walls: Vec<i64> = ticks.iter().map(|&tick| clock.wall_tick(tick)).collect();
    let Some(&first) = walls.first() else { return Some(Vec::new()) };
    let mut misses: Vec<i64> = walls.iter().map(|wall| miss(wall - first, step)).collect();
    let centre = first + *misses.select(walls.len() / 2).1;
    let round = [step, HOUR, HOUR / 2, MINUTE, SECOND, 1].map(|unit| centre - miss(centre, unit));
    let near = |wall: i64| Some(miss(wall, step)).filter(|miss| miss.abs() <= tolerance(step));
    let strays = |phase: &i64| walls.iter().filter(|&wall| near(wall - phase).is_none()).count();
    let phase = phase.or_else(|| round.into_iter().min_by_key(strays));
    let phase = phase.filter(|phase| strays(phase) <= walls.len() / STRAYS)?;
    let moved = ticks.iter().zip(&walls).map(|(tick, wall)| tick - near(wall - phase).unwrap_or(0));
    let moved: Vec<i64> = moved.collect();
    let count = |ticks: &[i64]| ticks.chunk_by(i64::eq).count();
    (count(&moved) == count(ticks)).then_some(moved)
}
