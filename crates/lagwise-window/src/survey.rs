//! The facts about a panel on which defaults are chosen.

use std::collections::{BTreeMap, BTreeSet};

use lagwise_core::{Alignment, Clock, Covariate, Panel, Role, Unit};
use serde::{Deserialize, Serialize};

/// Past this many series, their ids are of no use as a category.
pub(crate) const MAX_IDS: usize = 65_000;

/// Counts and names that describe a panel's history.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Survey {
    /// The clock.
    pub clock: Clock,
    /// The seasonal periods.
    pub seasons: Vec<usize>,
    /// The last time of any series, if the series share dated times.
    pub end: Option<i64>,
    /// How many series have each length.
    pub lengths: BTreeMap<usize, usize>,
    /// The number of values that are not missing.
    pub values: usize,
    /// How many of them are zero.
    pub zeros: usize,
    /// How many of them are negative.
    pub negatives: usize,
    /// The covariates, by name.
    pub variables: BTreeMap<String, Variable>,
    /// The series' ids, unless there are more than 65,000.
    pub ids: Option<BTreeSet<String>>,
}

/// A covariate, as a [`Survey`] sees it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Variable {
    /// When it becomes known.
    pub role: Role,
    /// The categories that occur up to the origin; nothing for numbers.
    pub levels: Option<BTreeSet<String>>,
}

impl Survey {
    /// Surveys a panel.
    pub fn of(panel: &Panel) -> Self {
        let mut lengths = BTreeMap::new();
        panel.iter().for_each(|series| *lengths.entry(series.len()).or_default() += 1);
        let count = |holds: fn(f64) -> bool| {
            panel.target().values().iter().filter(|&&value| holds(value)).count()
        };
        let variable = |covariate: &Covariate| Variable {
            role: covariate.role(),
            levels: levels_seen(panel, covariate),
        };
        Self {
            clock: panel.clock().clone(),
            seasons: panel.seasons().to_vec(),
            end: panel.end().filter(|_| {
                panel.clock().unit() != Unit::Step && panel.alignment() == Alignment::Shared
            }),
            lengths,
            values: count(|value| !value.is_nan()),
            zeros: count(|value| value == 0.0),
            negatives: count(|value| value < 0.0),
            variables: panel
                .covariates()
                .iter()
                .map(|covariate| (covariate.name().to_owned(), variable(covariate)))
                .collect(),
            ids: (panel.len() <= MAX_IDS).then(|| panel.ids().iter().cloned().collect()),
        }
    }

    /// The number of series.
    pub fn series(&self) -> usize {
        self.lengths.values().sum()
    }

    /// The median length of the series that have a history.
    pub fn typical_length(&self) -> usize {
        let begun = || self.lengths.range(1..);
        let half = begun().map(|(_, count)| count).sum::<usize>().div_ceil(2);
        let mut passed = 0;
        let middle = begun().find(|(_, count)| {
            passed += *count;
            passed >= half
        });
        middle.map_or(0, |(&length, _)| length)
    }

    /// The seasonal periods of which the typical series has at least 1.25 cycles.
    pub fn repeated_seasons(&self) -> impl Iterator<Item = usize> {
        let length = self.typical_length();
        self.seasons
            .iter()
            .copied()
            .filter(move |&period| period.saturating_add(period / 4) < length)
    }

    /// The shortest of those, or 1 if there is none.
    pub fn season(&self) -> usize {
        self.repeated_seasons().next().unwrap_or(1)
    }

    /// The longest of those, or 1 if there is none.
    pub fn longest_season(&self) -> usize {
        self.repeated_seasons().last().unwrap_or(1)
    }

    /// Whether the values look like sparse counts: none negative, and at least one in five zero.
    pub fn is_intermittent(&self) -> bool {
        self.negatives == 0 && 5 * self.zeros >= self.values
    }
}

/// A level that first occurs after the origin must not shift the codes of the others.
fn levels_seen(panel: &Panel, covariate: &Covariate) -> Option<BTreeSet<String>> {
    let levels = covariate.levels()?;
    let mut is_seen = vec![false; levels.len()];
    for series in panel.iter() {
        let codes = series.covariate(covariate).iter().take(series.len());
        codes.filter(|code| !code.is_nan()).for_each(|&code| is_seen[code as usize] = true);
    }
    Some(
        levels
            .iter()
            .zip(is_seen)
            .filter(|(_, is_seen)| *is_seen)
            .map(|(level, _)| level.clone())
            .collect(),
    )
}

/// The steps in 52 weeks, or in 12 months; for bare step numbers, what their seasons imply.
pub fn steps_a_year(clock: &Clock, seasons: &[usize]) -> Option<usize> {
    match (clock.unit(), seasons) {
        (Unit::Step, [7, ..]) => Some(364),
        (Unit::Step, &[day, week, ..]) if week / 7 == day => day.checked_mul(364),
        _ => clock.steps_a_year(),
    }
}
