//! The days that a user has named: events, public holidays, and rare values of known covariates.

use std::collections::{BTreeMap, BTreeSet};

use lagwise_core::jiff::civil::Date;
use lagwise_core::{Covariate, Error, Panel, Result, Role, Series};
use lagwise_window::Event;

use super::grid::{Grid, Run, day_of};
use super::holidays::holidays;
use super::pattern::Anchor;

/// A value of a covariate marks an event if it has at most this share of the history. A commoner
/// one is part of the ordinary course, and is left to the model.
const RARE: f64 = 0.15;
/// With more flags than this, they are left to the model too.
const MOST_FLAGS: usize = 64;

/// The days of one name.
#[derive(Debug, Clone, Default)]
pub(super) struct Days {
    pub(super) runs: Vec<Run>,
    /// The days before and after them that are declared to feel them.
    pub(super) before: i32,
    pub(super) after: i32,
}

pub(super) type Layer = BTreeMap<Anchor, Days>;

/// The events and holidays of a panel, by whom they are for.
#[derive(Default)]
pub(super) struct Diary<'a> {
    common: Layer,
    by_series: BTreeMap<&'a str, Layer>,
    by_group: Vec<(&'a Covariate, BTreeMap<String, Layer>)>,
    flags: Vec<&'a Covariate>,
}

/// The declared days of one series.
pub(super) struct Declared<'a> {
    layers: Vec<&'a Layer>,
    own: Layer,
}

impl<'a> Diary<'a> {
    /// `dates` are the first day of the history and the last of the horizon.
    pub(super) fn new(
        events: &'a BTreeSet<Event>,
        code: Option<&str>,
        panel: &'a Panel,
        dates: (Date, Date),
    ) -> Result<Self> {
        let flags = panel.covariates().iter().filter(|column| column.role() == Role::Known);
        let mut diary = Self { flags: flags.take(MOST_FLAGS).collect(), ..Self::default() };
        for event in events {
            event.check()?;
            let layer = match (&event.series, &event.group) {
                (Some(id), _) => diary.by_series.entry(id).or_default(),
                (None, Some((column, label))) => {
                    diary.groups(panel, column)?.entry(label.clone()).or_default()
                }
                (None, None) => &mut diary.common,
            };
            let (days, first) =
                (layer.entry(Anchor::Event(event.name.clone())).or_default(), day_of(event.date));
            days.runs.push((first, first + i32::from(event.length) - 1));
            days.before = days.before.max(event.before.into());
            days.after = days.after.max(event.after.into());
        }
        match code.map(|code| (code, panel.covariate(code))) {
            Some((name, Ok(column))) => {
                let codes: BTreeSet<String> =
                    panel.iter().filter_map(|series| series.label(column)).collect();
                for code in codes {
                    holidays(
                        &code,
                        dates,
                        diary.groups(panel, name)?.entry(code.clone()).or_default(),
                    )?;
                }
            }
            Some((code, Err(_))) => holidays(code, dates, &mut diary.common)?,
            None => {}
        }
        Ok(diary)
    }

    fn groups(&mut self, panel: &'a Panel, name: &str) -> Result<&mut BTreeMap<String, Layer>> {
        let column = panel.covariate(name)?;
        Error::require(column.role() == Role::Static, "group", name, "a static covariate")?;
        let index =
            self.by_group.iter().position(|(other, _)| other.name() == name).unwrap_or_else(|| {
                self.by_group.push((column, BTreeMap::new()));
                self.by_group.len() - 1
            });
        Ok(&mut self.by_group[index].1)
    }

    /// With the flags that are `wanted`, or else with those that are rare in the history.
    pub(super) fn of(
        &self,
        series: Series<'a>,
        grid: &Grid,
        wanted: Option<&[&Anchor]>,
    ) -> Declared<'_> {
        let groups =
            self.by_group.iter().filter_map(|(column, layers)| layers.get(&series.label(column)?));
        let layers =
            [&self.common].into_iter().chain(self.by_series.get(series.id())).chain(groups);
        let is_read = |column: &&&Covariate| {
            let is_named = |anchor: &&Anchor| matches!(anchor, Anchor::Flag { covariate, .. } if covariate == column.name());
            wanted.is_none_or(|wanted| wanted.iter().any(is_named))
        };
        let flags = self
            .flags
            .iter()
            .filter(is_read)
            .flat_map(|column| flagged(series, column, grid, wanted.is_none()));
        Declared { layers: layers.collect(), own: flags.collect() }
    }
}

/// The days of each value of a category, or of a column of 0 and 1, that holds for whole cells.
fn flagged<'a>(series: Series<'a>, column: &'a Covariate, grid: &Grid, only_rare: bool) -> Layer {
    let cells = series.covariate(column);
    if only_rare && !column.is_flag(&cells[..series.len()]) {
        return Layer::new();
    }
    let (past, mut by_code) =
        (grid.cells(series, series.len()), BTreeMap::<usize, (Vec<Run>, usize)>::new());
    for cell in grid.cells(series, cells.len()) {
        let span = grid.positions(series, cell);
        let Some(&[code, ref rest @ ..]) = cells.get(span.start..span.end.min(cells.len())) else {
            continue;
        };
        if code >= 0.0 && code.fract() == 0.0 && rest.iter().all(|&other| other == code) {
            let (runs, count) = by_code.entry(code as usize).or_default();
            runs.push(grid.days[cell]);
            *count += usize::from(past.contains(&cell));
        }
    }
    by_code.retain(|_, (_, count)| !only_rare || *count as f64 <= RARE * past.len() as f64);
    let entry = |(code, (runs, _)): (usize, (Vec<Run>, usize))| {
        let label = column.levels().map_or_else(|| code.to_string(), |levels| levels[code].clone());
        (Anchor::Flag { covariate: column.name().into(), label }, Days { runs, ..Days::default() })
    };
    by_code.into_iter().map(entry).collect()
}

impl Declared<'_> {
    /// The days on which most of these series have each name.
    pub(super) fn common(all: &[Self]) -> Declared<'static> {
        let (mut votes, mut own) =
            (BTreeMap::<(&Anchor, Run), (usize, &Days)>::new(), Layer::new());
        for (anchor, days) in all.iter().flat_map(Self::entries) {
            days.runs
                .iter()
                .for_each(|&run| votes.entry((anchor, run)).or_insert((0, days)).0 += 1);
        }
        for ((anchor, run), (_, days)) in
            votes.into_iter().filter(|(_, (count, _))| 2 * count > all.len())
        {
            let Days { before, after, .. } = *days;
            own.entry(anchor.clone())
                .or_insert(Days { runs: Vec::new(), before, after })
                .runs
                .push(run);
        }
        Declared { layers: Vec::new(), own }
    }

    pub(super) fn entries(&self) -> impl Iterator<Item = (&Anchor, &Days)> {
        self.layers.iter().copied().chain([&self.own]).flatten()
    }

    /// The days of a name, in order, with neighbouring days joined in one run.
    pub(super) fn runs(&self, anchor: &Anchor) -> Vec<Run> {
        let layers = self.layers.iter().copied().chain([&self.own]);
        let mut runs: Vec<Run> = layers
            .filter_map(|layer| layer.get(anchor))
            .flat_map(|days| days.runs.iter().copied())
            .collect();
        runs.sort_unstable();
        runs.dedup_by(|next, run| {
            let is_joined = next.0 <= run.1 + 1;
            run.1 = if is_joined { run.1.max(next.1) } else { run.1 };
            is_joined
        });
        runs
    }
}
