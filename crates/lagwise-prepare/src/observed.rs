//! Limits that are found in the history.

use std::sync::OnceLock;

use lagwise_core::internal::closed_phases;
use lagwise_core::{Bounds, Forecast, Note, NoteKind, Panel, Result, Role, Series, Task};

use crate::bounds::bounded;
use crate::robust::{median, noise, range};
use crate::{Prepared, Stage};

/// The separate times that a series must have come up to the same extreme.
const VISITS: usize = 4;
/// It is judged on so many last values.
const VALUES: usize = 2000;
/// The changes, all one way, that show a running total: by chance, one series in a million has them.
const MOVES: usize = 20;
/// The years in which a month must have been all zeros.
const CLOSED_YEARS: usize = 2;

/// An off-season is judged on at most so many cycles.
const CYCLES: usize = 12;
/// An off-season fills at least the first share of a cycle. Its phases lie within the second share
/// of the seasonal range from the lowest.
const OFF_SEASON: (f64, f64) = (0.2, 0.05);

/// Keeps a forecast within limits that are found in its history:
///
/// - a ceiling or floor that the series has reached again and again, such as a capacity;
/// - a phase of a season, or a month, that is always zero, such as a closed Sunday;
/// - the low level at which the series lies in every off-season;
/// - the direction of a series that only rises or only falls, such as a running total.
#[derive(Debug, Clone, Copy)]
pub struct ObservedLimits;

impl Stage for ObservedLimits {
    fn prepare(&self, history: &Panel, task: &Task) -> Result<Prepared<'_>> {
        let own =
            bounded(self, history, task, "its forecast keeps to a limit that its history keeps");
        let (outer, levels) = (history.clone(), vec![OnceLock::new(); history.len()]);
        Ok(Prepared::new(history.clone())
            .restoring(move |forecast| Ok(kept_in_course(&outer, &levels, forecast)))
            .then(own))
    }

    fn bounds(&self, series: Series<'_>, steps: &mut [Bounds]) {
        let values = &series.values()[series.len().saturating_sub(VALUES)..];
        let last = series.last_present().map_or(f64::NAN, |at| series.values()[at]);
        let limit = |sign: f64| match direction(values) {
            Some(direction) if direction == -sign => last,
            _ => sat_on(values, sign).unwrap_or(sign * f64::INFINITY),
        };
        let limits = Bounds { min: limit(-1.0), max: limit(1.0) };
        for (step, is_closed) in closed_steps(series, steps.len()).into_iter().enumerate() {
            steps[step] =
                steps[step].within(if is_closed { Bounds { min: 0.0, max: 0.0 } } else { limits });
        }
    }
}

/// The highest value, or with a `sign` of -1 the lowest, if values pile up on it: the series came back
/// to it often, and more than twice as often as to the value next to it. A mere record has no pile.
fn sat_on(values: &[f64], sign: f64) -> Option<f64> {
    let signed = || values.iter().map(|value| sign * value);
    let extreme = signed().fold(f64::NEG_INFINITY, f64::max);
    let next = signed().filter(|&value| value < extreme).fold(f64::NEG_INFINITY, f64::max);
    let count = |level: f64| signed().filter(|&value| value == level).count() as f64;
    let visits = signed()
        .zip(signed().skip(1))
        .filter(|&(old, new)| new == extreme && old < extreme)
        .count();
    // Zero is the floor stage's to keep, so that removing that stage lifts it.
    ((visits >= VISITS || (visits > 1 && count(extreme) >= 2.0 * VISITS as f64))
        && extreme != 0.0
        && count(extreme) > 2.0 * count(next) + 2.0 * count(next).sqrt() - 1.0)
        .then_some(sign * extreme)
}

/// 1 for a series that has often risen and never fallen, and -1 for the opposite.
fn direction(values: &[f64]) -> Option<f64> {
    let present = values.iter().filter(|value| !value.is_nan());
    let mut moves = present
        .clone()
        .zip(present.skip(1))
        .filter(|(old, new)| old != new)
        .map(|(old, new)| (new - old).signum());
    let first = moves.next()?;
    let count = moves.try_fold(1, |count, sign| (sign == first).then_some(count + 1))?;
    (count >= MOVES).then_some(first)
}

/// The level at which the series has rested in every cycle of its longest season, whatever the height
/// of the peaks. After a weak peak, a model would carry the usual decline on below it.
fn resting_level(series: Series<'_>) -> Option<f64> {
    let period =
        series.panel().seasons().iter().copied().rfind(|period| series.len() / period >= VISITS)?;
    let values = &series.values()[series.len() - period * CYCLES.min(series.len() / period)..];
    let pattern: Vec<f64> =
        (0..period).map(|phase| median(values[phase..].iter().step_by(period).copied())).collect();
    let [lowest, highest] = range(pattern.iter().copied());
    let resting: Vec<usize> = (0..period)
        .filter(|&phase| pattern[phase] - lowest < OFF_SEASON.1 * (highest - lowest))
        .collect();
    if resting.len() < VISITS || (resting.len() as f64) < OFF_SEASON.0 * period as f64 {
        return None;
    }
    let pattern = &pattern;
    let distances = |cycle: usize| {
        resting.iter().map(move |&phase| values[cycle * period + phase] - pattern[phase])
    };
    let cycles = 0..values.len() / period;
    let (noise, offsets) =
        (noise(cycles.clone().flat_map(distances)), cycles.map(|cycle| median(distances(cycle))));
    let [low, high] = range(offsets);
    let is_still_kept =
        !values[values.len() - period..].iter().any(|&value| value < lowest - 4.0 * noise);
    // The cycles' medians may differ by what the noise explains, and by no drift.
    (is_still_kept && high - low < 7.0 * noise / (resting.len() as f64).sqrt())
        .then_some(lowest + low)
}

/// Makes the points of a series that only moves one way do the same, and keeps those of a seasonal one
/// at or above its resting level, which `levels` remembers.
fn kept_in_course(
    history: &Panel,
    levels: &[OnceLock<Option<f64>>],
    forecast: Forecast,
) -> Forecast {
    let of_series = |series: Series<'_>| {
        let (values, old) = (
            &series.values()[series.len().saturating_sub(VALUES)..],
            forecast.series(series.index()).point,
        );
        let (new, message): (Vec<f64>, _) = if let Some(sign) = direction(values) {
            let furthest = |so_far: &mut f64, point: &f64| {
                *so_far = so_far.max(sign * point);
                Some(sign * *so_far)
            };
            (
                old.iter().scan(f64::NAN, furthest).collect(),
                "it only ever moved one way, and so does its forecast",
            )
        } else {
            let least = range(old.iter().copied())[0];
            let is_low = 4 * values.iter().filter(|&&value| value < least).count() < values.len();
            let level =
                is_low.then(|| *levels[series.index()].get_or_init(|| resting_level(series)))??;
            (
                old.iter().map(|point| point.max(level)).collect(),
                "its forecast was raised to the level at which it rests in every off-season",
            )
        };
        (new != old).then(|| (new, Note::new(NoteKind::Bounded, series.id(), message)))
    };
    let changes: Vec<Option<(Vec<f64>, Note)>> = history.par_map(of_series);
    let changed = forecast.map_points(|series, step, point| {
        changes[series].as_ref().map_or(point, |(new, _)| new[step])
    });
    changed.with_notes(changes.into_iter().flatten().map(|(_, note)| note))
}

/// Whether each step ahead falls on a phase of a season, or in a month, that has always been zero.
fn closed_steps(series: Series<'_>, steps: usize) -> Vec<bool> {
    let (values, mut closed) = (series.values(), vec![false; steps]);
    if !values.contains(&0.0) {
        return closed;
    }
    for &period in series.panel().seasons() {
        let Some(phases) = closed_phases(values, period) else { continue };
        for (step, is_closed) in closed.iter_mut().enumerate() {
            // Past a clock change, a phase keeps its wall-clock time.
            let ahead = series
                .wall_position(series.len() + step)
                .saturating_sub(series.wall_position(series.len() - 1) + 1);
            let like = series.len() + ahead % period - period;
            *is_closed |=
                phases[ahead % period] && !is_reopened(series, like, series.len() + step, period);
        }
    }
    let month = |at: usize| {
        series
            .panel()
            .clock()
            .wall(series.tick(at))
            .map(|wall| (wall.year(), wall.month() as usize))
    };
    let months = closed_months(values, month);
    if months.contains(&true) {
        (series.len()..).zip(&mut closed).for_each(|(at, is_closed)| {
            *is_closed |= month(at).is_some_and(|(_, month)| months[month])
        });
    }
    closed
}

/// Whether a known covariate that marked the closure, such as a flag for opening, differs at `ahead`.
fn is_reopened(series: Series<'_>, past: usize, ahead: usize, period: usize) -> bool {
    series.panel().covariates().iter().filter(|column| column.role() == Role::Known).any(|column| {
        let cells = series.covariate(column);
        let is_like = |at: usize| cells[at].total_cmp(&cells[past]).is_eq();
        ahead < cells.len()
            && column.is_flag(cells)
            && !is_like(ahead)
            && (0..=past).rev().step_by(period).take(3).all(is_like)
            && !(series.len() - period..series.len()).all(is_like)
    })
}

/// By month from 1, whether it was all zeros in every year, while other months seldom were.
fn closed_months(values: &[f64], month: impl Fn(usize) -> Option<(i16, usize)>) -> [bool; 13] {
    // Dates are costly, and an off-season needs long runs of zeros.
    let longest = values.split(|value| value.abs() > 0.0).map(<[f64]>::len).max().unwrap_or(0);
    let is_long = month(0).is_some()
        && month(0) != month(longest + 1)
        && month(longest + 1) != month(2 * longest + 2);
    let mut seen = [(0, 0); 13];
    let dated: Vec<_> = (0..values.len())
        .filter(|&at| is_long && !values[at].is_nan())
        .map(|at| (month(at), values[at]))
        .collect();
    for run in dated.chunk_by(|left, right| left.0 == right.0).filter(|run| run.len() > 1) {
        let tally = &mut seen[run[0].0.map_or(0, |(_, month)| month)];
        *tally = (tally.0 + usize::from(run.iter().all(|(_, value)| *value == 0.0)), tally.1 + 1);
    }
    let open = seen.iter().filter(|(zeros, years)| zeros < years);
    let (strays, months) = open.fold((0, 0), |all, one| (all.0 + one.0, all.1 + one.1));
    seen.map(|(zeros, years)| zeros == years && years >= CLOSED_YEARS && 20 * strays < months)
}
