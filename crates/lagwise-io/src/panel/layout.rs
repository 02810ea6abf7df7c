//! Which column is the id, the time, the target or a covariate.

use lagwise_core::{Panel, Role};

use super::Purpose;
use super::guess::{Free, is_named_like_id};
use super::parts::{Parts, distinct_rows};
use crate::cell::is_missing;
use crate::csv::Want;
use crate::frame::{is_index, simplified};
use crate::{ErrorKind, Frame, Reader, Result};

pub(super) const ID_NAMES: [&str; 2] = ["unique_id", "id"];
pub(super) const TIME_NAMES: [&str; 2] = ["time", "ds"];

/// The part that each column of a table plays, by position.
pub(super) struct Layout {
    pub(super) id: Vec<usize>,
    /// Whether the id column is only the likeliest, and stands or falls by the rows.
    pub(super) is_id_guessed: bool,
    pub(super) time: Parts,
    /// One column, or one a series in a wide table; none for future rows.
    pub(super) targets: Vec<usize>,
    pub(super) covariates: Vec<Planned>,
}

/// A covariate, with what is known of it before its cells are seen.
pub(super) struct Planned {
    pub(super) column: usize,
    pub(super) name: String,
    pub(super) role: Option<Role>,
    pub(super) is_categorical: Option<bool>,
    /// Whether `NA` and the like are categories, as Namibia's code is.
    pub(super) is_literal: bool,
}

impl Planned {
    pub(super) fn undeclared(frame: &Frame, column: usize) -> Self {
        Self {
            column,
            name: frame.names[column].clone(),
            role: None,
            is_categorical: None,
            is_literal: false,
        }
    }
}

impl Layout {
    /// Gives each column its part, from the options, the names and the first rows.
    pub(super) fn choose(
        frame: &Frame,
        reader: &Reader,
        purpose: Purpose<'_>,
    ) -> Result<(Vec<Want>, Self)> {
        let is_ignored =
            |unread| reader.ignore.iter().any(|name| frame.unread(name) == Some(unread));
        let unread = frame.source.unread.iter().filter(|&unread| !is_ignored(unread)).collect();
        let mut free = Free { frame, columns: (0..frame.names.len()).collect(), unread };
        let is_future = matches!(purpose, Purpose::Future(_));

        // What the options name comes first, so that no guess takes it.
        let mut id: Vec<usize> =
            reader.id.iter().flatten().map(|name| free.take_named(name)).collect::<Result<_>>()?;
        let time =
            reader.time.as_deref().map(|names| Parts::named(&mut free, names)).transpose()?;
        let target = reader.target.as_deref().filter(|_| !reader.wide && !is_future);
        let target = target.map(|name| free.take_named(name)).transpose()?;
        let mut covariates = match purpose.history() {
            Some(history) => inherited(&mut free, history, reader, purpose)?,
            None => declared(&mut free, reader, &id)?,
        };
        let ignored: Vec<usize> =
            reader.ignore.iter().filter_map(|name| frame.find(name)).collect();
        // An unnamed index is no data, unless it holds the dates.
        let is_idle = |column: usize| is_index(&frame.names[column]) && !frame.holds_dates(column);
        free.columns.retain(|&column| !ignored.contains(&column) && !is_idle(column));

        let needs_id = reader.id.is_none() && !reader.wide;
        free.check_unread("id", |name| needs_id && is_among(name, &ID_NAMES))?;
        id.extend(needs_id.then(|| free.take_usual(&ID_NAMES)).flatten());
        let time = choose_time(&mut free, time, &id, reader, purpose)?;
        let needs_target = target.is_none() && !is_future;
        free.check_unread("target", |name| {
            needs_target && (reader.wide || is_among(name, &["y"]))
        })?;
        let target = target.or_else(|| (!reader.wide).then(|| free.take_usual(&["y"])).flatten());
        let targets = match target {
            _ if is_future => Vec::new(),
            _ if reader.wide => std::mem::take(&mut free.columns),
            Some(target) => vec![target],
            None => vec![free.guess_target(!id.is_empty())?],
        };
        let is_id_guessed = needs_id && id.is_empty();
        free.check_unread("id", |name| is_id_guessed && is_named_like_id(name))?;
        id.extend(is_id_guessed.then(|| free.guess_id(&time)).flatten());

        if purpose.history().is_none() {
            let others = free.columns.iter().filter(|_| !reader.only_declared);
            covariates.extend(others.map(|&column| Planned::undeclared(frame, column)));
            let mut ignored = reader.ignore.iter().filter(|name| frame.unread(name).is_none());
            ignored.try_for_each(|name| frame.position(name).map(drop))?;
            for name in &reader.categorical {
                let column = frame.position(name)?;
                for plan in covariates.iter_mut().filter(|plan| plan.column == column) {
                    (plan.is_categorical, plan.is_literal) = (Some(true), true);
                }
            }
        }
        if let Some(outline) = purpose.outline() {
            outline.impose(frame, &mut covariates)?;
        }
        let layout = Self { id, is_id_guessed, time, targets, covariates };
        Ok((layout.wants(frame.names.len()), layout))
    }

    fn wants(&self, columns: usize) -> Vec<Want> {
        let mut wants = vec![Want::Nothing; columns];
        for plan in &self.covariates {
            wants[plan.column] =
                if plan.is_categorical == Some(true) { Want::Text } else { Want::Any };
        }
        self.targets.iter().for_each(|&column| wants[column] = Want::Numbers);
        let time = self.time.columns();
        self.id.iter().chain(&time).for_each(|&column| wants[column] = Want::Text);
        if let [whole] = time[..] {
            wants[whole] = Want::Times;
        }
        wants
    }
}

fn is_among(name: &str, names: &[&str]) -> bool {
    names.iter().any(|other| simplified(other) == simplified(name))
}

/// The columns of the time: those that were `named` or are found, and any that give their time of day.
fn choose_time(
    free: &mut Free<'_>,
    named: Option<Parts>,
    id: &[usize],
    reader: &Reader,
    purpose: Purpose<'_>,
) -> Result<Parts> {
    let frame = free.frame;
    free.check_unread("time", |name| named.is_none() && is_among(name, &TIME_NAMES))?;
    let time_of_day = free.take_time_of_day();
    let found = named
        .or_else(|| free.take_usual(&TIME_NAMES).map(Parts::whole))
        .or_else(|| Parts::of_date(free));
    let mut time = found.map_or_else(|| free.guess_time().map(Parts::whole), Ok)?;
    time_of_day.into_iter().for_each(|column| time.add_time_of_day(column));

    // Beside one row a day, an hour is a covariate, such as that of the day's peak.
    let labels = if reader.id.is_some() || !id.is_empty() { id.to_vec() } else { free.labels() };
    let is_needed = |before: &[usize], part: usize| match purpose.clock() {
        Some(clock) => clock.counts_durations(),
        None if reader.aggregate.is_some() && reader.every.is_none() => false,
        None => {
            let key = || labels.iter().chain(before).copied();
            distinct_rows(frame, key().chain([part])) > distinct_rows(frame, key())
        }
    };
    time.add_whole_hours(free, is_needed);
    Ok(time)
}

/// The covariates that the options name, and the parts of an id of several columns.
fn declared(free: &mut Free<'_>, reader: &Reader, id: &[usize]) -> Result<Vec<Planned>> {
    let frame = free.frame;
    let part = |&column: &usize| Planned {
        role: Some(Role::Static),
        is_categorical: Some(true),
        is_literal: true,
        ..Planned::undeclared(frame, column)
    };
    let mut plans: Vec<Planned> = id.iter().filter(|_| id.len() > 1).map(part).collect();
    for (role, names) in [
        (Role::Known, &reader.known),
        (Role::Observed, &reader.observed),
        (Role::Static, &reader.statics),
    ] {
        for name in names {
            let column = frame.position(name)?;
            let mut plan = if role == Role::Static && id.contains(&column) {
                plans.retain(|plan| plan.column != column);
                part(&column)
            } else {
                Planned::undeclared(frame, free.take_named(name)?)
            };
            (plan.name, plan.role) = (name.clone(), Some(role));
            plans.push(plan);
        }
    }
    Ok(plans)
}

/// Those of a history's covariates that the table has and that its purpose needs.
fn inherited(
    free: &mut Free<'_>,
    history: &Panel,
    reader: &Reader,
    purpose: Purpose<'_>,
) -> Result<Vec<Planned>> {
    let (frame, mut plans) = (free.frame, Vec::new());
    for covariate in history.covariates() {
        let (name, role, levels) = (covariate.name(), covariate.role(), covariate.levels());
        let Some(column) = frame.find(name).map(|column| free.take(column)) else { continue };
        let is_declared = reader.assume_observed || reader.observed.iter().any(|one| one == name);
        match (purpose, role) {
            (Purpose::Future(_), Role::Observed)
                if !is_declared && frame.census(column) != (0, 0) =>
            {
                let cause = "it has future values, but no role; name it in `Reader::known` if it is known in advance, or in `Reader::observed` if not";
                return Err(frame
                    .fault(ErrorKind::Ambiguous, cause)
                    .in_column(&frame.names[column]));
            }
            (Purpose::Newer(_), Role::Observed)
            | (Purpose::Newer(_) | Purpose::Future(_), Role::Known | Role::Static) => {
                plans.push(Planned {
                    column,
                    name: name.to_owned(),
                    role: Some(role),
                    is_categorical: Some(levels.is_some()),
                    is_literal: levels.unwrap_or_default().iter().any(|level| is_missing(level)),
                });
            }
            _ => {}
        }
    }
    Ok(plans)
}
