//! Taking the interventions out of one series.

use std::ops::Range;

use lagwise_core::internal::Sort;
use lagwise_core::{Note, NoteKind, Series};

use super::Effect;
use super::case::Case;
use super::ruling::{Ruling, Verdict};
use super::search::{self, COMPARED, Jump, Outcomes, SPIKE, Stretch};
use crate::course::{Course, Link};
use crate::effect::{rounded, times};
use crate::robust::{mean, median};

/// Shorter series show too little of what is usual.
const FEWEST_VALUES: usize = 20;
/// A launch follows at least so many zeros, and has as many values.
const LAUNCH: usize = 12;
/// A shock that is still under way is judged against a history so many times as long.
const SHOCK_HISTORY: usize = 8;
/// With more jumps than this, jumping is what the series does.
const MOST_SHIFTS: usize = 3;
/// The most spikes of one series that get a note each.
const NOTED_SPIKES: usize = 5;

/// One series with its interventions taken out.
#[derive(Default)]
pub(super) struct Repair {
    /// The new values, if any changed.
    pub(super) values: Option<Vec<f64>>,
    pub(super) notes: Vec<Note>,
    pub(super) outcomes: Outcomes,
    pub(super) effects: Vec<Effect>,
    /// What each spike held above the course, in the series' units, and how much a unit adds to its mean.
    excesses: Vec<f64>,
    unit_share: f64,
}

impl Repair {
    pub(super) fn of(series: Series<'_>, rulings: &[Ruling], panel: &Outcomes) -> Self {
        let mut repair = Self::default();
        // The jumps of a running total are its data.
        if rulings.is_empty() && series.values().iter().filter(|value| !value.is_nan()).is_sorted()
        {
            return repair;
        }
        if let Some(launch) = launch(series.values()).filter(|_| rulings.is_empty()) {
            repair.values_of(series)[..launch].fill(f64::NAN);
            let level = median(series.values()[launch..].iter().take(COMPARED).copied());
            repair.effects.push((NoteKind::Shift, [launch; 2], level));
            repair.note(
                series,
                NoteKind::Shift,
                [launch],
                f64::NAN,
                "it is taken to begin, after zeros,",
            );
        }
        let values = repair.values.as_deref().unwrap_or(series.values());
        let (link, is_dense) = match Link::of(values) {
            Some(link) => (link, true),
            None if rulings.is_empty() => return repair,
            None => (Link::Linear { unit: 1.0 }, false),
        };
        let course = Course::of(values, link, series.panel().seasons());
        let ruled =
            rulings.iter().map(|ruling| (ruling.verdict, ruling.covers(series, &course.positions)));
        let case =
            Case { series, ruled: ruled.filter(|(_, span)| !span.is_empty()).collect(), course };
        let mut levels = case.course.values.clone();
        repair.unit_share = link.unit() / levels.len() as f64;

        case.spans(Verdict::Shock).for_each(|span| repair.fill(&case, &mut levels, span, false));
        let mut shifts: Vec<usize> =
            case.spans(Verdict::Shift).map(|span| span.start).filter(|&at| at > 0).collect();
        if levels.len() >= FEWEST_VALUES && is_dense {
            search::stretches(&mut levels, |levels, stretch| {
                repair.outcomes.add_return(stretch.span.len());
                if case.is_one_off(&stretch) {
                    repair.fill(&case, levels, stretch.span, true);
                }
            });
            shifts.extend(repair.judge_jumps(&case, &mut levels, panel));
        }
        shifts.order();
        shifts.dedup();
        shifts.into_iter().for_each(|at| repair.shift(&case, &levels, at));
        repair
    }

    pub(super) fn spike_sizes(&self) -> impl Iterator<Item = f64> {
        self.excesses.iter().map(|excess| excess.abs())
    }

    /// What the spikes add to the series' mean, if none counts for more than `largest` units.
    pub(super) fn spike_rate(&self, largest: f64) -> f64 {
        self.excesses.iter().map(|excess| excess.min(largest).max(-largest) * self.unit_share).sum()
    }

    fn values_of(&mut self, series: Series<'_>) -> &mut [f64] {
        self.values.get_or_insert_with(|| series.values().to_vec())
    }

    /// Replaces a span by the course between its two sides.
    fn fill(&mut self, case: &Case<'_>, levels: &mut [f64], span: Range<usize>, may_recur: bool) {
        let [before, after] = search::sides(levels, &span);
        let (before, after) = (
            if before.is_nan() { after } else { before },
            if after.is_nan() { before } else { after },
        );
        let (values, mut excess) = (self.values_of(case.series), 0.0);
        for index in span.clone() {
            levels[index] = before
                + (after - before) * (index + 1 - span.start) as f64 / (span.len() + 1) as f64;
            let position = case.course.positions[index];
            let regular = case.course.value_at(position, levels[index]);
            excess += std::mem::replace(&mut values[position], regular) - regular;
        }
        let is_spike = span.len() <= SPIKE;
        if is_spike && may_recur {
            self.excesses.push(excess / case.course.link.unit());
        }
        let (positions, size) = (&case.course.positions[span.clone()], excess / span.len() as f64);
        let kind = if is_spike { NoteKind::Spike } else { NoteKind::Shock };
        self.effects.push((kind, [positions[0], positions[span.len() - 1]], size));
        match is_spike {
            true if self.excesses.len() > NOTED_SPIKES => {
                self.add_to_last_spike(case.series, positions)
            }
            true => self.note(
                case.series,
                NoteKind::Spike,
                positions.to_vec(),
                size,
                "a spike was left out",
            ),
            false => self.note(
                case.series,
                NoteKind::Shock,
                [positions[0], positions[span.len() - 1]],
                size,
                "a shock was left out",
            ),
        }
    }

    /// The places of the shifts. A jump at the very end that is likelier to return is filled in instead.
    fn judge_jumps(&mut self, case: &Case<'_>, levels: &mut [f64], panel: &Outcomes) -> Vec<usize> {
        let mut jumps = search::jumps(levels);
        // Just after a large jump the seasonal pattern fits badly, which looks like smaller ones.
        jumps.dedup_by(|next, jump| {
            next.at - jump.at < COMPARED
                && 2.0 * (levels[next.at] - levels[next.at - 1]).abs() < jump.size.abs()
        });
        let age = |jump: &Jump| case.course.positions.len() - jump.at;
        jumps.iter().for_each(|jump| self.outcomes.add_unreturned(age(jump)));
        if let Some(jump) = jumps.pop_if(|jump| age(jump) < COMPARED) {
            // A series whose ordinary changes are undone by the next is noise about a level, where a brief jump is a spike.
            let prior = if age(&jump) < SPIKE && changes_revert(levels) { 0.75 } else { 0.25 };
            let prior = panel.chance_of_return(age(&jump), prior, 1.0);
            if self.outcomes.chance_of_return(age(&jump), prior, 2.0) > 0.5 {
                let stretch = Stretch { span: jump.at..levels.len(), depth: jump.size, block: 1 };
                if case.is_one_off(&stretch)
                    && (age(&jump) <= SPIKE
                        || (SHOCK_HISTORY * age(&jump) <= jump.at && case.is_conclusive(jump.at)))
                {
                    self.fill(case, levels, stretch.span, true);
                }
            } else if age(&jump) > SPIKE {
                jumps.push(jump);
            } else {
                return Vec::new();
            }
        }
        // An earlier jump can be closed only if the later ones are, or the series may have come back.
        let shifts = jumps
            .iter()
            .rev()
            .take_while(|&&jump| jumps.len() <= MOST_SHIFTS && case.is_shift(levels, jump));
        shifts.map(|jump| jump.at).collect()
    }

    /// Moves the history before a value to the level from there on: by an amount, or in proportion if
    /// the season and the noise changed with the level.
    fn shift(&mut self, case: &Case<'_>, levels: &[f64], at: usize) {
        let (positions, season) = (&case.course.positions, case.series.panel().season());
        let (width, values) = (COMPARED.max(2 * season), self.values_of(case.series));
        let sides = [at.saturating_sub(width)..at, at..(at + width).min(levels.len())];
        // The first cycle at the new level is set beside the last one at the old, carried on by its slope.
        let count = sides[1].len().min(season.max(2 * SPIKE + 1));
        let lag = count.next_multiple_of(season);
        let pairs = positions[at..at + count]
            .iter()
            .filter_map(|&now| Some((values[now.checked_sub(lag)?], values[now])));
        let pairs: Vec<(f64, f64)> = pairs.filter(|(old, _)| !old.is_nan()).collect();
        let drifts = positions[sides[0].clone()]
            .iter()
            .filter_map(|&now| Some(values[now] - values[now.checked_sub(lag)?]));
        let drift = Some(median(drifts)).filter(|drift| drift.is_finite()).unwrap_or(0.0);
        let (mut old, mut new) =
            (mean(pairs.iter().map(|pair| pair.0)) + drift, mean(pairs.iter().map(|pair| pair.1)));
        if pairs.len() < count {
            [old, new] = search::sides(levels, &(at..at))
                .map(|level| case.course.value_at(positions[at], level));
        }
        let [old_moves, new_moves] = sides.map(|side| {
            mean(
                positions[side]
                    .array_windows()
                    .map(|&[old, new]| (values[new] - values[old]).abs()),
            )
        });
        let (growth, lowest) = (
            (new_moves / old_moves).ln(),
            values[..positions[at]].iter().copied().fold(f64::NAN, f64::min),
        );
        let is_ratio = matches!(case.course.link, Link::Log { .. })
            && old > 0.0
            && (lowest + new - old < 0.0 || (growth - (new / old).ln()).abs() < growth.abs());
        let moved = |value: f64| if is_ratio { value * (new / old) } else { value + (new - old) };
        values[..positions[at]].iter_mut().for_each(|value| *value = moved(*value));
        self.effects.push((NoteKind::Shift, [positions[at]; 2], new - old));
        self.note(
            case.series,
            NoteKind::Shift,
            [positions[at]],
            new - old,
            "its level shifted for good",
        );
    }

    fn note(
        &mut self,
        series: Series<'_>,
        kind: NoteKind,
        positions: impl Into<Vec<usize>>,
        size: f64,
        what: &str,
    ) {
        let times = times(series, positions.into());
        let when = match &times[..] {
            [first, .., last] => format!("from {first} to {last}"),
            times => times.iter().map(|time| format!("at {time}")).collect(),
        };
        let note = match size.is_finite() {
            true => Note::new(kind, series.id(), format!("{what} {when} (by {:+})", rounded(size)))
                .of_size(size),
            false => Note::new(kind, series.id(), format!("{what} {when}")),
        };
        self.notes.push(note.at(times));
    }

    /// Gathers a series' many spikes in one note, so that notes do not outnumber values.
    fn add_to_last_spike(&mut self, series: Series<'_>, positions: &[usize]) {
        if self.excesses.len() == NOTED_SPIKES + 1 {
            self.notes.push(Note::new(
                NoteKind::Spike,
                series.id(),
                "further spikes were left out",
            ));
        }
        if let Some(note) = self.notes.iter_mut().rfind(|note| note.kind == NoteKind::Spike) {
            note.times.extend(times(series, positions.iter().copied()));
        }
    }
}

/// Whether the signs of successive changes differ more often than in a random walk.
fn changes_revert(levels: &[f64]) -> bool {
    let recent = &levels[levels.len().saturating_sub(20 * COMPARED)..];
    let turns = recent
        .array_windows()
        .map(|[first, second, third]| f64::from((second - first) * (third - second) <= 0.0));
    // Independent noise turns two times in three, and a random walk one time in two.
    mean(turns) > 0.56
}

/// The position at which a series starts at full strength, after nothing but zeros.
fn launch(values: &[f64]) -> Option<usize> {
    let start = values.iter().position(|value| value.abs() > 0.0)?;
    let (zeros, later) =
        (values[..start].iter().filter(|&&value| value == 0.0).count(), &values[start..]);
    if zeros < LAUNCH || later.len() < LAUNCH {
        return None;
    }
    let level = |count: usize| median(later.iter().take(count).copied());
    let longest_pause = later.split(|value| value.abs() > 0.0).map(<[f64]>::len).max().unwrap_or(0);
    (4 * longest_pause < zeros && level(COMPARED) > 0.0 && 2.0 * level(SPIKE) > level(COMPARED))
        .then_some(start)
}
