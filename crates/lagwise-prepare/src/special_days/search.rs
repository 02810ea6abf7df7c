//! Choosing a series' special days by forward selection: the best candidate first, for as long as
//! one passes its test.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use lagwise_core::internal::Sort;
use serde::{Deserialize, Serialize};

use super::declared::Declared;
use super::grid::{Grain, Grid, Run, Shares};
use super::pattern::{Anchor, Months, Pattern};
use super::residuals::{Estimate, Residuals};
use crate::robust::penalty;

const MOST_EFFECTS: usize = 96;
/// About how many sets of days a search compares, on daily or weekly cells and on monthly ones.
const CANDIDATES: (usize, usize) = (1500, 30);
/// The evidence that a declared day needs: about two standard errors.
const DECLARED: f64 = 1.5;
/// The days on each side of an event that are tried, on daily cells and on longer ones.
const REACH: (i32, i32) = (3, 7);
/// A window that widens to so many days is the peak of a season, which a running median cuts off.
const LONGEST_WINDOW: i32 = 19;
/// An undeclared day is looked at if its score passes this, with no value counting for over [`SPIKE`] noises.
const PROMISING: f64 = 3.5;
const SPIKE: f64 = 4.0;
/// A change to a window must raise its squared score by this much.
const WORTH_A_DAY: f64 = 4.0;
/// A day that adds this share of what each of the others does belongs with them.
const ALIKE: f64 = 0.6;
/// So many of the best candidates are compared after widening.
const RIVALS: usize = 16;
/// A series' effect is expected within this share of the panel's.
const SPREAD: f64 = 0.5;
/// Overlapping effects and the baseline are fitted in turn so many times.
const ROUNDS: usize = 3;
/// A day that was seen once is taken to be yearly only after so many days, since a recent one would
/// be forecast on no more evidence for all of a year.
const DAYS_BEFORE_YEARLY: i32 = 180;

/// A set of days, and its effect on each of them.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Found {
    pub(super) pattern: Pattern,
    pub(super) size: f64,
}

/// The undeclared days of a grid.
pub(super) struct Seeds(Vec<(Pattern, Shares)>);

impl Seeds {
    pub(super) fn of(grid: &Grid) -> Self {
        let none = Declared::common(&[]);
        let seed = |pattern: Pattern| {
            let shares = grid.shares(pattern.runs(&pattern.anchor.runs(grid, &none)));
            (!shares.is_empty()).then_some((pattern, shares))
        };
        Self(Pattern::seeds(grid.grain).into_iter().filter_map(seed).collect())
    }
}

/// An effect while it is fitted.
struct Term {
    pattern: Pattern,
    anchors: Vec<Run>,
    shares: Shares,
    regressor: Shares,
    size: f64,
    /// Its size in the panel, if it is shared.
    prior: Option<f64>,
}

pub(super) struct Search<'a> {
    residuals: Residuals<'a>,
    declared: &'a Declared<'a>,
    /// Whether the series is the mean of many, so that one occurrence is many pieces of evidence.
    is_crowd: bool,
    terms: Vec<Term>,
}

impl<'a> Search<'a> {
    pub(super) fn new(
        residuals: Residuals<'a>,
        declared: &'a Declared<'a>,
        is_crowd: bool,
    ) -> Self {
        Self { residuals, declared, is_crowd, terms: Vec::new() }
    }

    /// The panel's `shared` effects at this series' own sizes, and any others that it shows.
    pub(super) fn run(mut self, seeds: &Seeds, shared: &[Found]) -> Vec<Found> {
        for found in shared.iter().filter(|_| self.residuals.is_ratio) {
            let term = Term {
                prior: Some(found.size),
                size: found.size,
                ..self.term(found.pattern.clone())
            };
            self.terms.push(term);
        }
        if !self.terms.is_empty() {
            self.refit(false);
        }
        let known = self.terms.len();
        self.add_declared();
        if self.residuals.is_dense {
            self.add_undeclared(seeds);
        }
        if self.terms.len() > known {
            (0..ROUNDS).for_each(|_| self.refit(true));
        }
        self.terms.into_iter().map(|Term { pattern, size, .. }| Found { pattern, size }).collect()
    }

    fn term(&self, pattern: Pattern) -> Term {
        let anchors = pattern.anchor.runs(self.residuals.grid, self.declared);
        self.term_about(pattern, anchors)
    }

    fn term_about(&self, pattern: Pattern, anchors: Vec<Run>) -> Term {
        let shares = self.residuals.grid.shares(pattern.runs(&anchors));
        Term {
            regressor: self.residuals.regressor(&shares),
            pattern,
            anchors,
            shares,
            size: 0.0,
            prior: None,
        }
    }

    fn add_declared(&mut self) {
        let is_daily = self.residuals.grid.grain == Grain::Day;
        let (mut expected, mut nearby) = (Vec::new(), Vec::new());
        for (anchor, days) in self.declared.entries() {
            let reach = match anchor {
                Anchor::Flag { .. } if !is_daily => 0,
                _ if !self.residuals.is_dense => 0,
                _ => {
                    if is_daily {
                        REACH.0
                    } else {
                        REACH.1
                    }
                }
            };
            let anchors = self.declared.runs(anchor);
            for offset in -reach.max(days.before)..=reach.max(days.after) {
                let list = if (-days.before..=days.after).contains(&offset) {
                    &mut expected
                } else {
                    &mut nearby
                };
                list.push(self.term_about(anchor.clone().at(offset), anchors.clone()));
            }
        }
        // Only days that this series has met count, since the others depend on its company.
        let bar = penalty(nearby.iter().filter(|term| !term.regressor.is_empty()).count());
        self.add_best(expected, 0.0, DECLARED, |_, _| 1);
        self.add_best(nearby, PROMISING, bar, |_, _| 2);
    }

    fn add_undeclared(&mut self, seeds: &Seeds) {
        let is_monthly = matches!(self.residuals.grid.grain, Grain::Month(_));
        let is_promising = |(_, shares): &&(Pattern, Shares)| {
            is_monthly || self.residuals.score(self.residuals.own(shares), SPIKE) > PROMISING
        };
        let promising =
            seeds.0.iter().filter(is_promising).map(|(pattern, _)| self.term(pattern.clone()));
        let bar = penalty(if is_monthly { CANDIDATES.1 } else { CANDIDATES.0 });
        self.add_best(promising.collect(), PROMISING, bar, Self::fewest_occurrences);
    }

    fn fewest_occurrences(&self, term: &Term) -> usize {
        let (days, cells) = (&self.residuals.grid.days, &self.residuals.cells);
        let is_old = term
            .regressor
            .first()
            .is_some_and(|&(cell, _)| days[cell].1 + DAYS_BEFORE_YEARLY < days[cells.end - 1].1);
        match (&term.pattern.anchor, self.residuals.grid.grain) {
            (Anchor::Date(Months::Only(_), _), Grain::Day | Grain::Week)
            | (Anchor::Month(_), _)
                if self.is_crowd && is_old =>
            {
                1
            }
            (Anchor::Month(_), _) => 2,
            // A moving day shows twice on a monthly clock: where it came, and where it did not.
            (_, Grain::Month(_)) => 4,
            (anchor, _) => {
                if anchor.is_yearly() {
                    2
                } else {
                    3
                }
            }
        }
    }

    /// Takes the candidates in order of their evidence, each measured with the earlier ones taken off.
    /// One is kept if its score passes `least`, its evidence `bar`, and it occurred often enough.
    fn add_best(
        &mut self,
        mut candidates: Vec<Term>,
        least: f64,
        bar: f64,
        fewest: impl Fn(&Self, &Term) -> usize,
    ) {
        let mut refused = BTreeSet::new();
        while self.terms.len() < MOST_EFFECTS {
            candidates.retain(|term| self.residuals.score(&term.regressor, SPIKE) > least);
            let mut ranked: Vec<_> =
                candidates.drain(..).map(|term| (self.strength(&term), term)).collect();
            ranked.order_by(|left, right| right.0.total_cmp(&left.0));
            // Several rules may pick days within one window, and only one of them widens to all of it.
            if self.residuals.grid.grain == Grain::Day && least > 0.0 {
                let sure = ranked.partition_point(|(strength, _)| *strength > bar).min(RIVALS);
                ranked[..sure].sort_by_cached_key(|(_, term)| {
                    let widest = self.widened(self.term(term.pattern.clone()));
                    Reverse(self.residuals.score(&widest.regressor, f64::INFINITY).to_bits())
                });
            }
            let mut ranked = ranked
                .into_iter()
                .filter(|(strength, _)| *strength > bar / 2.0)
                .map(|(_, term)| term);
            let accepted = ranked.by_ref().find_map(|term| {
                // The days of one week would all widen to the same window.
                let place =
                    term.regressor.last().map(|&(cell, _)| (cell, term.pattern.anchor.is_yearly()));
                if self.residuals.grid.grain == Grain::Week
                    && least > 0.0
                    && refused.contains(&place)
                {
                    return None;
                }
                let term = self.widened(term);
                let estimate = self.residuals.estimate(&term.regressor)?;
                let is_new = self.terms.iter().all(|other| other.pattern != term.pattern);
                let is_sharp =
                    estimate.is_steady && term.pattern.to - term.pattern.from + 1 < LONGEST_WINDOW;
                let is_regular = is_sharp || term.pattern.anchor.is_declared();
                if is_new
                    && is_regular
                    && estimate.evidence > bar
                    && estimate.occurrences >= fewest(self, &term)
                {
                    return Some(Term { size: term.shrunk(estimate), ..term });
                }
                refused.insert(place);
                None
            });
            let Some(term) = accepted else { return };
            self.residuals.subtract(&term.regressor, term.size);
            self.terms.push(term);
            candidates = ranked.collect();
        }
    }

    fn strength(&self, term: &Term) -> f64 {
        self.residuals.estimate(&term.regressor).map_or(0.0, |estimate| estimate.evidence)
    }

    /// Moves the edges of a window, and leaves out its weekends, for as long as that fits better.
    fn widened(&self, mut term: Term) -> Term {
        let fit = |term: &Term| self.residuals.score(&term.regressor, f64::INFINITY).powi(2);
        // On days, an event's neighbours each get an effect of their own.
        let is_daily = self.residuals.grid.grain == Grain::Day;
        let is_fixed = match term.pattern.anchor {
            Anchor::Weekend | Anchor::Month(_) | Anchor::Flag { .. } => true,
            Anchor::Date(_, 29) if matches!(self.residuals.grid.grain, Grain::Month(_)) => true,
            ref anchor => is_daily && anchor.is_declared(),
        };
        if !self.residuals.is_dense {
            return term;
        }
        let mut best = fit(&term);
        loop {
            let Pattern { from, to, is_on_workdays, .. } = term.pattern;
            // Within a longer cell, a day more may change nothing that several days more would.
            let reach = if is_daily { -1..=1 } else { -4..=4 };
            let moves =
                reach.clone().flat_map(|left| reach.clone().map(move |right| (left, right)));
            let moves = moves.filter(|&step| step != (0, 0) && !is_fixed);
            let windows = moves.map(|(left, right)| (from + left, to + right, is_on_workdays));
            let windows = windows.chain((is_daily && !is_on_workdays).then_some((from, to, true)));
            let is_allowed =
                |&(from, to, _): &(i32, i32, bool)| (0..LONGEST_WINDOW).contains(&(to - from));
            let neighbour = |(from, to, is_on_workdays)| {
                let pattern =
                    Pattern { from, to, is_on_workdays, anchor: term.pattern.anchor.clone() };
                let term = self.term_about(pattern, term.anchors.clone());
                (fit(&term), term)
            };
            let alike = 1.0 + ALIKE / f64::from(to - from + 1);
            // Days that wander together fit better in a wider window, but are no more evidence.
            let is_as_sure =
                |other: &Term| !is_daily || self.strength(other) >= self.strength(&term) - 1.0;
            match windows
                .filter(is_allowed)
                .map(neighbour)
                .max_by(|left, right| left.0.total_cmp(&right.0))
            {
                Some((fit, other))
                    if fit > best + WORTH_A_DAY && (fit > best * alike || is_as_sure(&other)) =>
                {
                    (best, term) = (fit, other)
                }
                _ => break,
            }
        }
        term
    }

    /// Measures the baseline again, and then each effect with the others held.
    fn refit(&mut self, may_widen: bool) {
        self.residuals.rebase(self.terms.iter().map(|term| (&term.shares, term.size)));
        for mut term in std::mem::take(&mut self.terms) {
            self.residuals.subtract(&term.regressor, -term.size);
            if may_widen && term.prior.is_none() && self.residuals.grid.grain != Grain::Day {
                term = Term { size: term.size, ..self.widened(term) };
            }
            term.size = self
                .residuals
                .estimate(&term.regressor)
                .map_or(term.size, |estimate| term.shrunk(estimate));
            self.residuals.subtract(&term.regressor, term.size);
            self.terms.push(term);
        }
    }
}

impl Term {
    /// A size drawn towards the panel's, or for a declared day towards zero, by its uncertainty.
    fn shrunk(&self, Estimate { size, variance, .. }: Estimate) -> f64 {
        let (centre, spread) = match self.prior {
            Some(prior) => (prior, (SPREAD * prior).powi(2)),
            None if self.pattern.anchor.is_declared() => (0.0, (size * size - variance).max(0.0)),
            None => return size,
        };
        centre + (size - centre) * spread / (spread + variance)
    }
}
