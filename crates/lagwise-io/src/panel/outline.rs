//! What is settled once for a whole table, so that each partition of it is read as the whole would be.

use std::collections::{BTreeMap, BTreeSet};

use lagwise_core::{Clock, Covariate, Panel, Ragged, Role, Zone};
use serde::{Deserialize, Serialize};

use super::layout::Planned;
use super::{Parsed, Purpose};
use crate::rows::Unfinished;
use crate::{Error, ErrorKind, Frame, Input, Reader, Result, Summary};

/// How a table is read, and how far it reaches. Those of its partitions [merge](Self::merge) to that of the whole.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Outline {
    reader: Reader,
    pub(super) clock: Clock,
    pub(super) unfinished: Option<Unfinished>,
    /// The covariates, once partitions have shown them.
    columns: Option<BTreeMap<String, Column>>,
    /// The ticks of the first and the last step of any history.
    span: Option<(i64, i64)>,
    /// As in a [`Summary`]: the rows, the series, and the steps that are absent and empty.
    counts: [usize; 4],
}

#[derive(Debug, Clone, Serialize, Deserialize)]
struct Column {
    /// Nothing if it is left out.
    role: Option<Role>,
    /// For categories, those whose codes every partition must share: all, unless it is static.
    levels: Option<BTreeSet<String>>,
}

impl Column {
    fn of(covariate: &Covariate) -> Self {
        // A column of empty cells cannot show whether it holds numbers or categories.
        let levels = covariate.levels().filter(|levels| !levels.is_empty());
        let is_shared = |_: &&String| covariate.role() != Role::Static;
        let levels = levels.map(|levels| levels.iter().filter(is_shared).cloned().collect());
        Self { role: Some(covariate.role()), levels }
    }

    /// A column is static only if it is so in every partition, and numeric likewise.
    fn merge(&mut self, other: Self) {
        if self.role == Some(Role::Static) {
            self.role = other.role;
        }
        if let Some(levels) = other.levels {
            self.levels.get_or_insert_default().extend(levels);
        }
    }
}

impl Outline {
    /// Reads some whole series of a table, which settle the names of its columns and its clock.
    pub fn probe(reader: &Reader, input: Input) -> Result<(Self, Panel, Summary)> {
        check_reader(reader)?;
        let Parsed { panel, summary, unfinished, .. } =
            super::read(input, reader, Purpose::History)?;
        Ok((Self { unfinished, ..Self::new(&summary.reader, panel.clock()) }, panel, summary))
    }

    /// That of a table with the clock and the covariates of a model's history.
    pub fn like(reader: &Reader, history: &Panel) -> Result<Self> {
        check_reader(reader)?;
        Ok(Self { columns: Some(columns(history).collect()), ..Self::new(reader, history.clock()) })
    }

    fn new(reader: &Reader, clock: &Clock) -> Self {
        let (reader, clock) = (reader.clone(), clock.clone());
        Self { reader, clock, unfinished: None, columns: None, span: None, counts: [0; 4] }
    }

    /// Reads a partition, and gives its own outline too.
    pub fn read(&self, input: Input) -> Result<(Panel, Self)> {
        let Parsed { mut panel, summary, left_out, .. } =
            super::read(input, &self.reader, Purpose::Part(self))?;
        let left_out = left_out.into_iter().map(|name| (name, Column { role: None, levels: None }));
        let own = Self {
            clock: panel.clock().clone(),
            columns: Some(columns(&panel).chain(left_out).collect()),
            span: summary.span,
            counts: [summary.rows, summary.series, summary.absent, summary.empty],
            ..Self::new(&self.reader, &self.clock)
        };
        let mut levels =
            self.columns.iter().flatten().filter_map(|(_, column)| column.levels.as_ref());
        let has_offsets = matches!(self.clock.zone(), Some(Zone::Offsets(_)));
        if self.span.is_some() && (has_offsets || levels.any(|levels| !levels.is_empty())) {
            panel = self.join(&[])?.merge(&panel)?;
        }
        Ok((panel, own))
    }

    /// Adds what other partitions showed.
    pub fn merge(&mut self, other: Self) -> Result<()> {
        self.clock = self.clock.merged(&other.clock)?;
        let columns = self.columns.get_or_insert_default();
        for (name, column) in other.columns.into_iter().flatten() {
            match columns.get_mut(&name) {
                Some(known) => known.merge(column),
                None => drop(columns.insert(name, column)),
            }
        }
        let spans = self.span.into_iter().chain(other.span);
        self.span = spans.reduce(|one, other| (one.0.min(other.0), one.1.max(other.1)));
        self.counts.iter_mut().zip(other.counts).for_each(|(count, more)| *count += more);
        Ok(())
    }

    /// Takes on the outline of all partitions.
    pub fn settle(&mut self, whole: Self) -> Result<()> {
        self.counts = [0; 4];
        self.merge(whole)
    }

    /// One panel of the series of some that were [read](Self::read); with none, just its clock and covariates.
    pub fn join(&self, parts: &[Panel]) -> Result<Panel> {
        let covariate = |(name, Column { role, levels }): (&String, &Column)| {
            let levels = levels.as_ref().map(|levels| Vec::from_iter(levels.iter().cloned()));
            let covariate = match levels {
                Some(levels) => Covariate::categorical(name, (*role)?, Ragged::default(), &levels),
                None => Covariate::numeric(name, (*role)?, Ragged::default()),
            };
            Some(if self.reader.observed.contains(name) { covariate } else { covariate.inferred() })
        };
        let covariates = self.columns.iter().flatten().filter_map(covariate).collect();
        let none =
            Panel::from_parts(self.clock.clone(), vec![], vec![], Ragged::default(), covariates)?;
        Ok(none.joined(parts))
    }

    /// The options, with all that was inferred filled in.
    pub fn reader(&self) -> &Reader {
        &self.reader
    }

    /// The tick of the last step of any history.
    pub fn end(&self) -> Option<i64> {
        self.span.map(|(_, end)| end)
    }

    /// The [probe](Self::probe)'s summary, with the sizes and the covariates of the whole table.
    pub fn summary(&self, probe: Summary) -> Result<Summary> {
        let [rows, series, absent, empty] = self.counts;
        let covariates = crate::summary::covariates(&self.join(&[])?);
        Ok(Summary { rows, series, absent, empty, span: self.span, covariates, ..probe })
    }

    /// Gives a partition's covariates the roles and kinds of the whole table's, if those are known.
    pub(super) fn impose(&self, frame: &Frame, plans: &mut Vec<Planned>) -> Result<()> {
        let Some(columns) = &self.columns else { return Ok(()) };
        let mut planned: BTreeMap<String, Planned> =
            plans.drain(..).map(|plan| (plan.name.clone(), plan)).collect();
        for (name, Column { role, levels }) in
            columns.iter().filter(|(_, column)| column.role.is_some())
        {
            let by_name = || frame.position(name).map(|column| Planned::undeclared(frame, column));
            let plan = planned.remove(name).map_or_else(by_name, Ok)?;
            plans.push(Planned {
                name: name.clone(),
                role: *role,
                is_categorical: Some(levels.is_some()),
                ..plan
            });
        }
        Ok(())
    }
}

fn columns(panel: &Panel) -> impl Iterator<Item = (String, Column)> {
    panel.covariates().iter().map(|covariate| (covariate.name().to_owned(), Column::of(covariate)))
}

/// Refuses the options under which a series' rows cannot be told from the others'.
pub(super) fn check_reader(reader: &Reader) -> Result<()> {
    let cause = "in partitions there is no `Reader::wide` or `Reader::issued`; give one table with a row for each series and time";
    match reader.wide || reader.issued.is_some() {
        true => Err(Error::new(ErrorKind::Setting, cause)),
        false => Ok(()),
    }
}
