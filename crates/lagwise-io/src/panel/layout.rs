//! Which column is the id, the time, the target or a covariate.

use lagwise_core::{Panel, Role};

use super::Purpose;
use crate::cell::time::is_time_of_day;
use crate::csv::Want;
use crate::error::listed;
use crate::frame::simplified;
use crate::{ErrorKind, Frame, Reader, Result};

const ID_NAMES: [&str; 2] = ["unique_id", "id"];
const TIME_NAMES: [&str; 2] = ["time", "ds"];
const TIME_OF_DAY_NAMES: [&str; 3] = ["time", "timeofday", "hour"];
const LIKELY_ID_NAMES: [&str; 8] =
    ["series", "seriesname", "item", "sku", "product", "store", "name", "key"];
const LIKELY_TIME_NAMES: [&str; 11] = [
    "date",
    "datetime",
    "timestamp",
    "period",
    "year",
    "quarter",
    "month",
    "week",
    "day",
    "step",
    "t",
];
const LIKELY_TARGET_NAMES: [&str; 2] = ["target", "value"];

/// The part that each column of a table plays, by position.
pub(super) struct Layout {
    pub(super) id: Vec<usize>,
    /// Whether the id column is only the likeliest, and stands or falls by the rows.
    pub(super) is_id_guessed: bool,
    pub(super) time: usize,
    /// A column of times of day that goes with the dates.
    pub(super) time_of_day: Option<usize>,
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

/// The columns of a table that have no part yet.
struct Free<'a> {
    frame: &'a Frame,
    columns: Vec<usize>,
}

impl Free<'_> {
    fn take(&mut self, column: usize) -> usize {
        self.columns.retain(|&other| other != column);
        column
    }

    fn take_named(&mut self, name: &str) -> Result<usize> {
        let column = self.frame.position(name)?;
        if !self.columns.contains(&column) {
            return Err(self
                .frame
                .fault(ErrorKind::Column, "it is given two parts to play")
                .in_column(name));
        }
        Ok(self.take(column))
    }

    /// The column of the given name, or else the first that has one of the usual names.
    fn take_usual(&mut self, given: Option<&str>, usual: &[&str]) -> Result<Option<usize>> {
        let found = || {
            usual
                .iter()
                .filter_map(|name| self.frame.find(name))
                .find(|column| self.columns.contains(column))
        };
        match given {
            Some(name) => self.take_named(name).map(Some),
            None => Ok(found().map(|column| self.take(column))),
        }
    }

    fn filter(&self, accept: impl Fn(usize) -> bool) -> Vec<usize> {
        self.columns.iter().copied().filter(|&column| accept(column)).collect()
    }

    fn named(&self, column: usize, names: &[&str]) -> bool {
        names.contains(&simplified(&self.frame.names[column]).as_str())
    }

    /// The only column of the first list that has any.
    fn take_only(&mut self, choices: &[Vec<usize>], part: &str, advice: &str) -> Result<usize> {
        let names =
            |columns: &[usize]| listed(columns.iter().map(|&column| &self.frame.names[column]));
        let (kind, cause) =
            match choices.iter().find(|columns| !columns.is_empty()).map(Vec::as_slice) {
                Some(&[only]) => return Ok(self.take(only)),
                Some(many) => {
                    (ErrorKind::Ambiguous, format!("the {part} could be any of {}", names(many)))
                }
                None => (
                    ErrorKind::Column,
                    format!("there is no {part} column among {}", listed(&self.frame.names)),
                ),
            };
        Err(self.frame.fault(kind, format!("{cause}; name it with --{part}{advice}")))
    }

    fn take_time_of_day(&mut self) -> Option<usize> {
        let named = self.filter(|column| self.named(column, &TIME_OF_DAY_NAMES));
        let found = named.into_iter().find(|&column| self.frame.holds_text(column, is_time_of_day));
        found.map(|column| self.take(column))
    }

    fn guess_time(&mut self) -> Result<usize> {
        let dates = self.filter(|column| self.frame.holds_dates(column));
        let named = self.filter(|column| self.named(column, &LIKELY_TIME_NAMES));
        let both = self.filter(|column| dates.contains(&column) && named.contains(&column));
        self.take_only(&[both, dates, named], "time", "")
    }

    fn guess_target(&mut self) -> Result<usize> {
        let numeric = self.filter(|column| self.is_numeric(column));
        let named = numeric
            .iter()
            .copied()
            .filter(|&column| self.named(column, &LIKELY_TARGET_NAMES))
            .collect();
        self.take_only(&[named, numeric], "target", ", or set --wide if each column is a series")
    }

    fn guess_id_by_name(&self) -> Vec<usize> {
        self.filter(|column| {
            let name = &self.frame.names[column];
            let ends_as_id =
                ["_id", " id", "-id"].iter().any(|end| name.to_lowercase().ends_with(end));
            let is_camel_id = name
                .strip_suffix("Id")
                .or(name.strip_suffix("ID"))
                .is_some_and(|stem| stem.ends_with(char::is_lowercase));
            ends_as_id || is_camel_id || self.named(column, &LIKELY_ID_NAMES)
        })
    }

    fn is_numeric(&self, column: usize) -> bool {
        let (numbers, words) = self.frame.census(column);
        numbers > 0 && numbers >= words
    }
}

impl Layout {
    /// Gives each column its part, from the options, the names and the first rows.
    pub(super) fn choose(
        frame: &Frame,
        reader: &Reader,
        purpose: Purpose<'_>,
    ) -> Result<(Vec<Want>, Self)> {
        let is_index = |name: &str| {
            name.is_empty() || name.starts_with("Unnamed: ") || name.starts_with("__index_level_")
        };
        let mut free = Free { frame, columns: (0..frame.names.len()).collect() };
        let mut id: Vec<usize> =
            reader.id.iter().flatten().map(|name| free.take_named(name)).collect::<Result<_>>()?;
        let given_time = free.take_usual(reader.time.as_deref(), &[])?;
        let has_target = !reader.wide && !matches!(purpose, Purpose::Future(_));
        let given_target = free.take_usual(reader.target.as_deref().filter(|_| has_target), &[])?;
        let mut covariates = match purpose.history() {
            Some(history) => inherited(&mut free, history, purpose),
            None => declared(&mut free, reader, &id)?,
        };
        for name in &reader.ignore {
            let found = if purpose.history().is_some() {
                frame.find(name)
            } else {
                Some(frame.position(name)?)
            };
            free.columns.retain(|&column| Some(column) != found);
        }

        if reader.id.is_none() && !reader.wide {
            id.extend(free.take_usual(None, &ID_NAMES)?);
        }
        // An unnamed index is no data, unless it holds the dates.
        free.columns.retain(|&column| !is_index(&frame.names[column]) || frame.holds_dates(column));
        let time_of_day = free.take_time_of_day();
        let time = match given_time {
            Some(time) => time,
            None => free.take_usual(None, &TIME_NAMES)?.map_or_else(|| free.guess_time(), Ok)?,
        };
        let mut likely_ids = Vec::new();
        if id.is_empty() && reader.id.is_none() && !reader.wide {
            likely_ids = free.guess_id_by_name();
            free.columns.retain(|column| !likely_ids.contains(column));
        }
        let targets = match given_target {
            Some(target) => vec![target],
            None if has_target => {
                vec![free.take_usual(None, &["y"])?.map_or_else(|| free.guess_target(), Ok)?]
            }
            None if matches!(purpose, Purpose::Future(_)) => Vec::new(),
            None => std::mem::take(&mut free.columns),
        };
        let is_id_guessed = id.is_empty() && reader.id.is_none() && !reader.wide;
        if is_id_guessed {
            free.columns.extend(&likely_ids);
            let is_target =
                |column| frame.find(reader.target.as_deref().unwrap_or("y")) == Some(column);
            let words = free.filter(|column| {
                frame.census(column).1 > 0
                    && !free.is_numeric(column)
                    && !frame.holds_dates(column)
                    && !is_target(column)
            });
            if let [only] = if likely_ids.is_empty() { words } else { likely_ids }[..] {
                id.push(free.take(only));
            }
        }

        if purpose.history().is_none() {
            let others = free.columns.iter().filter(|_| !reader.only_declared);
            covariates.extend(others.map(|&column| Planned::undeclared(frame, column)));
            for name in &reader.categorical {
                let column = frame.position(name)?;
                for plan in covariates.iter_mut().filter(|plan| plan.column == column) {
                    (plan.is_categorical, plan.is_literal) = (Some(true), true);
                }
            }
        }
        let layout = Self { id, is_id_guessed, time, time_of_day, targets, covariates };
        Ok((layout.wants(frame.names.len()), layout))
    }

    fn wants(&self, columns: usize) -> Vec<Want> {
        let mut wants = vec![Want::Nothing; columns];
        for plan in &self.covariates {
            wants[plan.column] =
                if plan.is_categorical == Some(true) { Want::Text } else { Want::Any };
        }
        self.targets.iter().for_each(|&column| wants[column] = Want::Numbers);
        self.id.iter().chain(&self.time_of_day).for_each(|&column| wants[column] = Want::Text);
        wants[self.time] = Want::Times;
        wants
    }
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
fn inherited(free: &mut Free<'_>, history: &Panel, purpose: Purpose<'_>) -> Vec<Planned> {
    let mut plans = Vec::new();
    for covariate in history.covariates() {
        let Some(column) = free.frame.find(covariate.name()).map(|column| free.take(column)) else {
            continue;
        };
        let is_needed = matches!(
            (purpose, covariate.role()),
            (Purpose::Newer(_), Role::Observed)
                | (Purpose::Newer(_) | Purpose::Future(_), Role::Known | Role::Static)
        );
        plans.extend(is_needed.then(|| {
            Planned {
                column,
                name: covariate.name().to_owned(),
                role: Some(covariate.role()),
                is_categorical: Some(covariate.levels().is_some()),
                is_literal: covariate
                    .levels()
                    .unwrap_or_default()
                    .iter()
                    .any(|level| crate::cell::is_missing(level)),
            }
        }));
    }
    plans
}
