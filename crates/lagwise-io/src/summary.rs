//! What was understood of a table.

use std::fmt;

use lagwise_core::{Clock, Panel, Role, Unit};

use crate::error::{joined, listed, quoted};
use crate::frame::Source;
use crate::{Aggregate, ClosedTimes, Dialect, Gaps, Reader};

/// What was understood of a table. It displays as a few lines for the user to check.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Summary {
    /// The file, if the table came from one.
    pub(crate) file: Option<String>,
    /// The rows of data.
    pub rows: usize,
    /// The number of series.
    pub(crate) series: usize,
    /// The clock.
    pub(crate) clock: Clock,
    /// The ticks of the first and the last step of any history.
    pub(crate) span: Option<(i64, i64)>,
    /// The steps within histories that have no row.
    pub absent: usize,
    /// The steps within histories whose row has no target value.
    pub empty: usize,
    /// Each covariate's name, role, and number of categories if it is categorical.
    pub(crate) covariates: Vec<(String, Role, Option<usize>)>,
    /// The series that have closed times of their own, as a list.
    pub(crate) with_closed_times: String,
    /// How the table was written.
    pub(crate) dialect: Dialect,
    /// What was assumed or left out.
    pub notes: Vec<String>,
    /// The options, with all that was inferred filled in. Read later files of the same kind with these.
    pub reader: Reader,
}

impl Summary {
    pub(crate) fn new(
        panel: &Panel,
        reader: Reader,
        source: Source,
        rows: usize,
        absent: usize,
    ) -> Self {
        let start =
            panel.iter().filter(|series| !series.is_empty()).map(|series| series.tick(0)).min();
        let missing = panel.target().values().iter().filter(|value| value.is_nan()).count();
        let mut notes = source.notes;
        let new: Vec<&str> =
            panel.iter().filter(|series| series.is_empty()).map(|series| series.id()).collect();
        notes.extend((!new.is_empty()).then(|| format!("no history in series {}", listed(new))));
        notes.extend(crate::panel::ids::look_alikes(panel.ids()));
        Self {
            file: source.file,
            rows,
            series: panel.len(),
            clock: panel.clock().clone(),
            span: start.zip(panel.end()),
            absent,
            empty: if reader.gaps == Some(Gaps::Zero) { missing } else { missing - absent },
            covariates: covariates(panel),
            with_closed_times: listed(ClosedTimes::find(panel, &reader).ids()),
            dialect: source.dialect,
            notes,
            reader,
        }
    }

    fn columns(&self) -> String {
        let Reader { id, time, target, wide, aggregate, .. } = &self.reader;
        joined([
            id.as_ref().filter(|id| !id.is_empty()).map(|id| format!("id {}", listed(id))),
            time.as_deref().map(|time| format!("time {}", quoted(time))),
            target.as_deref().map(|target| format!("target {}", quoted(target))),
            wide.then(|| "one column a series".into()),
            aggregate.map(|how| match how {
                Aggregate::Sum => "summed within each step".into(),
                Aggregate::Mean => "averaged within each step".into(),
            }),
        ])
    }

    fn covariates_of(&self, role: Role) -> String {
        let of_role = || self.covariates.iter().filter(|covariate| covariate.1 == role);
        let names = listed(of_role().map(|(name, ..)| name));
        match of_role().filter(|(.., categories)| categories.is_some()).count() {
            0 => names,
            categorical => format!("{names} ({categorical} categorical)"),
        }
    }

    fn closed(&self) -> String {
        if !self.clock.has_closed_times() {
            return String::new();
        }
        let step = self.clock.with_all_steps().without_zone().to_string().replace(' ', "");
        let step = step.trim_start_matches("every");
        let remedy = match (self.reader.every, self.reader.aggregate) {
            (None, _) => format!("; `Reader::every({step})` keeps them"),
            (Some(every), Some(_)) if every.clock().unit() != Unit::Open => {
                "; `Reader::gaps(zero)` keeps them, as zeros".into()
            }
            _ => String::new(),
        };
        format!("all other times, which never had a value, and get no forecast{remedy}")
    }

    fn gaps(&self) -> String {
        let Self { absent, empty, reader, .. } = self;
        let meaning = if reader.gaps == Some(Gaps::Zero) { "zero" } else { "missing" };
        joined([
            (*absent > 0).then(|| format!("{absent} without a row (taken as {meaning})")),
            (*empty > 0).then(|| format!("{empty} with an empty target")),
        ])
    }
}

pub(crate) fn covariates(panel: &Panel) -> Vec<(String, Role, Option<usize>)> {
    let covariates = panel.covariates().iter();
    covariates
        .map(|one| (one.name().to_owned(), one.role(), one.levels().map(<[String]>::len)))
        .collect()
}

impl fmt::Display for Summary {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { rows, series, clock, .. } = self;
        let file = self.file.as_deref().unwrap_or("the table");
        write!(formatter, "{file}: {rows} rows, {series} series, {clock}")?;
        if let Some((first, last)) = self.span {
            write!(formatter, ", from {} to {}", clock.label(first), clock.label(last))?;
        }
        let mut line = |label: &str, text: &str| match text {
            "" => Ok(()),
            _ => write!(formatter, "\n  {label}: {text}"),
        };
        line("format", &self.dialect.to_string())?;
        line("columns", &self.columns())?;
        for role in [Role::Known, Role::Issued, Role::Observed, Role::Static] {
            line(&role.to_string(), &self.covariates_of(role))?;
        }
        line("closed", &self.closed())?;
        if !self.with_closed_times.is_empty() {
            let series = &self.with_closed_times;
            line("closed", &format!("series {series}, at times of the week when others are open"))?;
        }
        line("gaps", &self.gaps())?;
        self.notes.iter().try_for_each(|note| line("note", note))
    }
}
