//! Holidays, events, and days that prove special without being declared.

mod declared;
mod grid;
mod holidays;
mod pattern;
mod residuals;
mod search;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::OnceLock;

use lagwise_core::{Error, Note, NoteKind, Panel, Result, Series, Task};
use lagwise_window::Event;
use serde::{Deserialize, Serialize};

use self::declared::{Declared, Diary};
use self::grid::Grid;
use self::pattern::Anchor;
use self::residuals::Residuals;
use self::search::{Found, Search, Seeds};
use crate::course::sample;
use crate::effect::{Effect, rounded, take_off, times};
use crate::robust::mean;
use crate::{AnyStage, LearnRest, Prepared, Stage};

/// So many series are a crowd: none of them can make a day special alone.
const CROWD: usize = 8;
/// The mean of many series shows effects that are too small to matter to any of them.
const LEAST_SHARED: f64 = 0.03;
/// A day under this share of the usual says too little of the level, and counts as missing.
const LEAST_FACTOR: f64 = 0.25;

/// Takes the effects of special days off a history, and puts them back on the forecast.
///
/// A series that was never negative is `regular × (1 + Σ β x)`, and any other `regular + Σ β x`,
/// where `x` is the share of a step's days that fall in a set of special days. The sets are declared
/// events and holidays with the days around them, rare values of known covariates, and dates or days
/// of the month that the history shows to be special.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "kebab-case", deny_unknown_fields)]
#[must_use]
pub struct SpecialDays {
    holidays: Option<String>,
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    events: BTreeSet<Event>,
    #[serde(skip_serializing_if = "Option::is_none")]
    fit: Option<Fit>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
struct Fit {
    /// The effects of the panel's mean.
    shared: Vec<Found>,
    /// Those of each series that was there at the fit. Any other is searched when it comes.
    own: BTreeMap<String, Vec<Found>>,
}

/// A panel's dates, and what was declared of them.
struct Calendar<'a> {
    grids: BTreeMap<i64, (Grid, OnceLock<Seeds>)>,
    diary: Diary<'a>,
}

impl SpecialDays {
    /// Declares the public holidays of a country or region, such as `"US"` or `"DE-BY"`, or of each
    /// series' own if this names a static covariate of such codes.
    pub fn holidays(self, code: &str) -> Self {
        Self { holidays: Some(code.to_owned()), ..self }
    }

    /// Declares events, past and future.
    pub fn events(mut self, events: impl IntoIterator<Item = Event>) -> Self {
        self.events.extend(events);
        self
    }

    /// Nothing on a clock of bare step numbers or of years.
    fn calendar<'a>(&'a self, history: &'a Panel, task: &Task) -> Result<Option<Calendar<'a>>> {
        let grids = Grid::all(history, task.horizon);
        let dates = grids
            .values()
            .map(|grid| grid.dates)
            .reduce(|all, one| (all.0.min(one.0), all.1.max(one.1)));
        let Some(dates) = dates else {
            let rule = "absent unless times are dates, with steps of a quarter or less";
            self.holidays
                .iter()
                .try_for_each(|code| Error::require(false, "holidays", code, rule))?;
            return Ok(None);
        };
        let diary = Diary::new(&self.events, self.holidays.as_deref(), history, dates)?;
        let grids =
            grids.into_iter().map(|(class, grid)| (class, (grid, OnceLock::new()))).collect();
        Ok(Some(Calendar { grids, diary }))
    }
}

impl<'a> Calendar<'a> {
    fn search(&self, series: Series<'a>, shared: &[Found]) -> Vec<Found> {
        let Some((grid, seeds)) = self.grids.get(&Grid::class(series)) else { return Vec::new() };
        let residuals =
            Residuals::new(grid, grid.cells(series, 0).start, Residuals::cell_means(series, grid));
        Search::new(residuals, &self.diary.of(series, grid, None), false)
            .run(seeds.get_or_init(|| Seeds::of(grid)), shared)
    }

    /// The effects of the mean of a sample's series that were never negative, each over its own mean.
    fn shared(&self, sample: &'a Panel) -> Vec<Found> {
        let is_of = |class: i64| move |series: &Series<'_>| Grid::class(*series) == class;
        let commonest =
            self.grids.iter().max_by_key(|(class, _)| sample.iter().filter(is_of(**class)).count());
        let Some((&class, (grid, seeds))) = commonest else { return Vec::new() };
        // Each cell's sum, count, least and greatest.
        let mut tallies = vec![(0.0, 0, f64::INFINITY, 0.0_f64); grid.days.len()];
        let mut declared = Vec::new();
        for series in sample.iter().filter(is_of(class)) {
            let values = Residuals::cell_means(series, grid);
            let level = mean(values.iter().copied());
            if level > 0.0 && !values.iter().any(|&value| value < 0.0) {
                let cells = tallies[grid.cells(series, 0).start..]
                    .iter_mut()
                    .zip(values.iter().map(|value| value / level));
                for (all, value) in cells.filter(|(_, value)| !value.is_nan()) {
                    *all = (all.0 + value, all.1 + 1, all.2.min(value), all.3.max(value));
                }
                declared.push(self.diary.of(series, grid, None));
            }
        }
        if declared.len() < 2 {
            return Vec::new();
        }
        let is_crowd = declared.len() >= CROWD;
        let centre = |&(sum, count, least, greatest): &(f64, usize, f64, f64)| match count {
            CROWD.. => (sum - least - greatest).max(0.0) / (count - 2) as f64,
            _ if is_crowd => f64::NAN,
            _ => sum / count as f64,
        };
        let seen = |tally: &(f64, usize, f64, f64)| tally.1 > 0;
        let cells = tallies.iter().position(seen).unwrap_or(0)
            ..tallies.iter().rposition(seen).map_or(0, |last| last + 1);
        let residuals =
            Residuals::new(grid, cells.start, tallies[cells].iter().map(centre).collect());
        Search::new(residuals, &Declared::common(&declared), is_crowd)
            .run(seeds.get_or_init(|| Seeds::of(grid)), &[])
    }

    fn fit(&self, history: &'a Panel, shared: Vec<Found>) -> Fit {
        let own = history.par_map(|series| {
            series.last_present().map(|_| (series.id().to_owned(), self.search(series, &shared)))
        });
        Fit { own: own.into_iter().flatten().collect(), shared }
    }

    fn take_off(&self, fit: &Fit, history: &'a Panel, task: &Task) -> Prepared<'static> {
        take_off(history, task, LEAST_FACTOR, |series| match fit.own.get(series.id()) {
            Some(found) => self.effects(series, found, task),
            None => self.effects(series, &self.search(series, &fit.shared), task),
        })
    }

    /// The effects by position, with a note for each that reaches the horizon and one for the others.
    fn effects(
        &self,
        series: Series<'a>,
        found: &[Found],
        task: &Task,
    ) -> (Vec<Effect>, Vec<Note>) {
        let (mut effects, mut notes) = (Vec::new(), Vec::new());
        let Some((grid, _)) = self.grids.get(&Grid::class(series)).filter(|_| !found.is_empty())
        else {
            return (effects, notes);
        };
        let anchors: Vec<&Anchor> = found.iter().map(|found| &found.pattern.anchor).collect();
        let (declared, end) =
            (self.diary.of(series, grid, Some(&anchors)), series.len() + task.horizon);
        let is_ratio = !series.values().iter().any(|&value| value < 0.0);
        for Found { pattern, size } in found {
            let shares = grid.shares(pattern.runs(&pattern.anchor.runs(grid, &declared)));
            let steps = shares.into_iter().flat_map(|(cell, share)| {
                grid.positions(series, cell).map(move |at| (at, size * share))
            });
            let sizes: Vec<(usize, f64)> = steps.take_while(|&(at, _)| at < end).collect();
            let ahead = &sizes[sizes.partition_point(|&(at, _)| at < series.len())..];
            let name = (!ahead.is_empty()).then(|| pattern.anchor.to_string());
            if let Some(name) = name.as_ref().filter(|_| task.wants_notes()) {
                let effect = if is_ratio {
                    format!("{:+.0}%", 100.0 * size.max(-1.0))
                } else {
                    format!("{:+}", rounded(*size))
                };
                let note = Note::new(
                    NoteKind::SpecialDay,
                    series.id(),
                    format!("a special day is forecast: {pattern} ({effect} a day)"),
                );
                notes.push(
                    note.at(times(series, ahead.iter().map(|&(at, _)| at)))
                        .of_size(*size)
                        .caused_by(name),
                );
            }
            effects.push(Effect { name, is_ratio, sizes });
        }
        if notes.len() < effects.len() && task.wants_notes() {
            let message = format!(
                "special days that are not in the horizon were taken out of its history ({})",
                effects.len() - notes.len()
            );
            notes.push(Note::new(NoteKind::SpecialDay, series.id(), message));
        }
        (effects, notes)
    }
}

impl Stage for SpecialDays {
    fn learn(
        &self,
        history: &Panel,
        task: &Task,
        _: LearnRest<'_>,
    ) -> Result<(Option<AnyStage>, Panel)> {
        let Some(calendar) = self.calendar(history, task)? else {
            return Ok((None, history.clone()));
        };
        let sample = sample(history);
        let shared = self.calendar(&sample, task)?.map(|calendar| calendar.shared(&sample));
        let shared = shared.into_iter().flatten().filter(|found| found.size.abs() >= LEAST_SHARED);
        let fit = calendar.fit(history, shared.collect());
        let regular = calendar.take_off(&fit, history, task).history;
        Ok((Some(Self { fit: Some(fit), ..self.clone() }.into()), regular))
    }

    fn prepare(&self, history: &Panel, task: &Task) -> Result<Prepared<'_>> {
        let has_none =
            |fit: &Fit| history.ids().iter().all(|id| fit.own.get(id).is_some_and(Vec::is_empty));
        if self.holidays.is_none() && self.fit.as_ref().is_some_and(has_none) {
            return Ok(Prepared::new(history.clone()));
        }
        let Some(calendar) = self.calendar(history, task)? else {
            return Ok(Prepared::new(history.clone()));
        };
        Ok(calendar.take_off(self.fit.as_ref().unwrap_or(&Fit::default()), history, task))
    }

    fn known_covariates(&self) -> Vec<String> {
        let found = self.fit.iter().flat_map(|fit| fit.own.values().flatten());
        let names = found.filter_map(|found| match &found.pattern.anchor {
            Anchor::Flag { covariate, .. } => Some(covariate),
            _ => None,
        });
        names.collect::<BTreeSet<_>>().into_iter().cloned().collect()
    }
}
