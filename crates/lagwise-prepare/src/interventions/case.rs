//! Which stretches and jumps are one-offs: those that no covariate, season or user explains.

use std::ops::Range;

use lagwise_core::{Covariate, Role, Series};
use lagwise_window::internal::steps_a_year;

use super::ruling::Verdict;
use super::search::{self, COMPARED, Jump, SPIKE, Stretch};
use crate::course::Course;
use crate::robust::{mean, median, quantile};

/// An event recurs where another cycle shows this share of it.
const ECHO: f64 = 1.0 / 3.0;

/// A series, and what is known of it before any repair.
pub(super) struct Case<'a> {
    pub(super) series: Series<'a>,
    pub(super) course: Course,
    /// The stretches that the user has ruled on.
    pub(super) ruled: Vec<(Verdict, Range<usize>)>,
}

impl Case<'_> {
    pub(super) fn spans(&self, wanted: Verdict) -> impl Iterator<Item = Range<usize>> {
        self.ruled
            .iter()
            .filter(move |(verdict, _)| *verdict == wanted)
            .map(|(_, span)| span.clone())
    }

    fn is_ruled(&self, span: &Range<usize>) -> bool {
        self.ruled.iter().any(|(_, ruled)| ruled.start < span.end && span.start < ruled.end)
    }

    pub(super) fn is_one_off(&self, Stretch { span, depth, block }: &Stretch) -> bool {
        let values = &self.course.values;
        let echo = |start: usize| {
            let other = start..(start + span.len()).min(values.len());
            search::prominence(values, &other, *block, depth.signum()) / depth.abs()
        };
        let around = [
            span.start.saturating_sub(COMPARED)..span.start,
            span.end..(span.end + COMPARED).min(values.len()),
        ];
        !self.is_ruled(span) && !self.has_cause(span, around) && !self.recurs(span, false, echo)
    }

    /// Whether a jump led to a level that the series never had before, and has kept.
    pub(super) fn is_shift(&self, levels: &[f64], Jump { at, size }: Jump) -> bool {
        let before = median(levels[at.saturating_sub(COMPARED)..at].iter().copied());
        let way = |level: &f64| (level - before) / size;
        let is_new = quantile(levels[..at].iter().map(way), 0.98) < 0.75;
        let is_kept =
            median(levels[at.max(levels.len().saturating_sub(COMPARED))..].iter().map(way)) > 0.5;
        let after = at..(at + COMPARED).min(levels.len());
        let echo = |start: usize| search::step(&self.course.values, start, SPIKE) / size;
        is_new
            && is_kept
            && self.is_conclusive(at)
            && !self.is_ruled(&(at..at + 1))
            && !self.has_cause(&after, [at.saturating_sub(COMPARED)..at, 0..0])
            && !self.recurs(&(at..at + 1), true, echo)
    }

    /// Whether the values from one on can be judged against the seasonal pattern. Until they have gone
    /// round it, they may only have come early or late, unless the series was hardly ever at their level.
    pub(super) fn is_conclusive(&self, from: usize) -> bool {
        let (before, after) = self.series.values().split_at(self.course.positions[from]);
        let level = median(after.iter().copied());
        let count = |side: fn(&f64, &f64) -> bool| {
            before.iter().filter(|value| side(value, &level)).count()
        };
        after.len() >= self.course.period()
            || 50 * count(f64::le).min(count(f64::ge)) <= before.len()
    }

    /// Whether a covariate was out of the ordinary in `span`, beside the values `around` it.
    fn has_cause(&self, span: &Range<usize>, around: [Range<usize>; 2]) -> bool {
        let is_unusual = |column: &Covariate| {
            let cells = self.series.covariate(column);
            let read =
                |indices: Range<usize>| self.course.positions[indices].iter().map(|&at| cells[at]);
            let usual = || around.clone().into_iter().flat_map(read);
            let (centre, inside) = (median(usual()), mean(read(span.clone())));
            let spread = quantile(usual().map(|cell| (cell - centre).abs()), 0.5);
            // The means of equal values can differ by rounding.
            (inside - centre).abs() > (3.0 * spread).max(1e-9 * centre.abs())
                || (inside.is_nan() != centre.is_nan())
                || (!inside.is_nan()
                    && 2 * usual().filter(|cell| cell.is_nan()).count() > usual().count())
        };
        self.series.panel().covariates().iter().any(|column| match column.role() {
            Role::Known | Role::Observed => is_unusual(column),
            role => role == Role::Issued,
        })
    }

    /// Whether half of the other cycles of a season, or of the year, echo the event that starts `span`;
    /// or whether it may yet prove seasonal, as no other cycle shows that phase.
    fn recurs(&self, span: &Range<usize>, is_jump: bool, echo: impl Fn(usize) -> f64) -> bool {
        let (panel, positions) = (self.series.panel(), &self.course.positions);
        let start = positions[span.start];
        let year = steps_a_year(panel.clock(), panel.seasons()).filter(|&year| year > 1);
        let cycles = panel
            .seasons()
            .iter()
            .copied()
            .filter(|&period| Some(period) != year)
            .map(|period| (period, 2, 0));
        // A date comes round after 364 to 366 days, and what the weather brings is less punctual still.
        let years = year.map(|year| (year, 5, year / 40 + usize::from(year == 52)));
        cycles.chain(years).filter(|&(period, ..)| period > span.len()).any(
            |(period, most, slack)| {
                let echoes_at = |centre: usize| {
                    let near = positions.partition_point(|&at| at + slack < centre)
                        ..positions.partition_point(|&at| at <= centre + slack);
                    let stride = (span.len() / 2).max(near.len() / 400).max(1);
                    (!near.is_empty()).then(|| near.step_by(stride).any(|start| echo(start) > ECHO))
                };
                let others = (1..=most).flat_map(|times: usize| {
                    [
                        start.checked_sub(times.saturating_mul(period)),
                        start.checked_add(times.saturating_mul(period)),
                    ]
                });
                let seen: Vec<bool> = others
                    .flatten()
                    .filter(|&at| at < self.series.len())
                    .filter_map(echoes_at)
                    .collect();
                if seen.is_empty() {
                    let is_due =
                        self.series.len() >= period && 2 * (self.series.len() - start) > period;
                    return is_due
                        && !is_jump
                        && (span.len() > SPIKE || panel.seasons().contains(&period));
                }
                2 * seen.iter().filter(|&&echoes| echoes).count() >= seen.len()
            },
        )
    }
}
