//! Which column is the id, the time, the target or a covariate.

use lagwise_core::{Panel, Role};

use super::Purpose;
use crate::cell::time::is_time_of_day;
use crate::csv::Want;
use crate::error::listed;
use crate::frame::{is_index, simplified};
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

    /// The first free column that has one of the usual names.
    fn take_usual(&mut self, names: &[&str]) -> Option<usize> {
        let mut named = names.iter().filter_map(|name| self.frame.find(name));
        let column = named.find(|column| self.columns.contains(column))?;
        Some(self.take(column))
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
        let numeric = self.filter(|column| {
            self.is_numeric(column) && !is_named_like_id(&self.frame.names[column])
        });
        let named = numeric
            .iter()
            .copied()
            .filter(|&column| self.named(column, &LIKELY_TARGET_NAMES))
            .collect();
        self.take_only(&[named, numeric], "target", ", or set --wide if each column is a series")
    }

    /// The only column that is named like an id or, failing any, the only one of words.
    fn guess_id(&mut self) -> Option<usize> {
        let frame = self.frame;
        let named = self.filter(|column| is_named_like_id(&frame.names[column]));
        let words = self.filter(|column| {
            frame.census(column).1 > 0 && !self.is_numeric(column) && !frame.holds_dates(column)
        });
        let mut likely = if named.is_empty() { words } else { named };
        if likely.len() > 1 {
            likely.retain(|&column| frame.columns[column].to_text().levels.len() > 1);
        }
        let [only] = likely[..] else { return None };
        Some(self.take(only))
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
        let mut free = Free { frame, columns: (0..frame.names.len()).collect() };
        let is_future = matches!(purpose, Purpose::Future(_));

        // What the options name comes first, so that no guess takes it.
        let mut id: Vec<usize> =
            reader.id.iter().flatten().map(|name| free.take_named(name)).collect::<Result<_>>()?;
        let time = reader.time.as_deref().map(|name| free.take_named(name)).transpose()?;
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
        id.extend(needs_id.then(|| free.take_usual(&ID_NAMES)).flatten());
        let time_of_day = free.take_time_of_day();
        let time =
            time.or_else(|| free.take_usual(&TIME_NAMES)).map_or_else(|| free.guess_time(), Ok)?;
        let target = target.or_else(|| (!reader.wide).then(|| free.take_usual(&["y"])).flatten());
        let targets = match target {
            _ if is_future => Vec::new(),
            _ if reader.wide => std::mem::take(&mut free.columns),
            Some(target) => vec![target],
            None => vec![free.guess_target()?],
        };
        let is_id_guessed = needs_id && id.is_empty();
        id.extend(is_id_guessed.then(|| free.guess_id()).flatten());

        if purpose.history().is_none() {
            let others = free.columns.iter().filter(|_| !reader.only_declared);
            covariates.extend(others.map(|&column| Planned::undeclared(frame, column)));
            reader.ignore.iter().try_for_each(|name| frame.position(name).map(drop))?;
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

/// Whether a name is one such as `store`, `shop_id` or `ShopID`.
pub(super) fn is_named_like_id(name: &str) -> bool {
    let stem = name.strip_suffix("Id").or(name.strip_suffix("ID"));
    stem.is_some_and(|stem| stem.ends_with(char::is_lowercase))
        || ["_id", " id", "-id"].iter().any(|end| name.to_lowercase().ends_with(end))
        || LIKELY_ID_NAMES.contains(&simplified(name).as_str())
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
    let mut plans = Vec::new();
    for covariate in history.covariates() {
        let Some(column) = free.frame.find(covariate.name()).map(|column| free.take(column)) else {
            continue;
        };
        if matches!((purpose, covariate.role()), (Purpose::Future(_), Role::Observed))
            && !reader.assume_observed
            && !reader.observed.iter().any(|name| name == covariate.name())
            && free.frame.census(column) != (0, 0)
        {
            let cause = "it has future values, but no role; name it in --known if it is known in advance, or in --observed if not";
            return Err(free
                .frame
                .fault(ErrorKind::Ambiguous, cause)
                .in_column(&free.frame.names[column]));
        }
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
    Ok(plans)
}
