//! What is settled once for a whole frame, so that every bucket of it is read alike.

use std::collections::{BTreeMap, BTreeSet};

use lagwise::io::{Every, Input, Reader, is_missing};
use lagwise::workflow::Dataset;
use lagwise::{Clock, Covariate, Panel, Ragged, Result, Role};
use serde::{Deserialize, Serialize};

/// How a frame is read, and how far it reaches. Those of its buckets merge to that of the whole.
#[derive(Serialize, Deserialize)]
pub(super) struct Outline {
    pub(super) reader: Reader,
    pub(super) clock: Clock,
    columns: BTreeMap<String, Column>,
    /// The last ticks of the series that end first and last.
    pub(super) first_end: i64,
    pub(super) last_end: i64,
    /// The length of the longest history.
    pub(super) longest: usize,
}

#[derive(Serialize, Deserialize)]
struct Column {
    role: Role,
    /// For categories, those that every bucket must know of: all of a known covariate's, which a
    /// classical model makes columns of, and any such as `NA` that is meant literally.
    levels: Option<BTreeSet<String>>,
}

impl Outline {
    /// The outline of a sample of the series, which settles the columns' names and the clock.
    pub(super) fn of_sample(Dataset { panel, summary }: &Dataset) -> Self {
        Self::new(summary.reader.clone(), panel, panel)
    }

    /// The outline of a bucket, on this one's clock.
    pub(super) fn of_bucket(&self, input: Input, has_covariates: bool) -> Result<Self> {
        let targets = self.read_with(Vec::new(), input.clone())?;
        if !has_covariates {
            return Ok(Self::new(self.reader.clone(), &targets, &targets));
        }
        // Only a table that is read on its own has its roles inferred.
        let all_steps = self.clock.with_all_steps();
        let every: Every = all_steps.without_zone().to_string().parse()?;
        let (inferred, _) = self.reader.clone().every(every).read(input)?;
        Ok(Self::new(self.reader.clone(), &targets, &inferred))
    }

    fn new(reader: Reader, targets: &Panel, covariates: &Panel) -> Self {
        let column = |covariate: &Covariate| {
            let is_shared = |level: &&String| covariate.role() == Role::Known || is_missing(level);
            let levels =
                covariate.levels().map(|all| all.iter().filter(is_shared).cloned().collect());
            (covariate.name().to_owned(), Column { role: covariate.role(), levels })
        };
        let ends = || targets.iter().map(|series| series.origin());
        Self {
            reader,
            clock: targets.clock().clone(),
            columns: covariates.covariates().iter().map(column).collect(),
            first_end: ends().fold(i64::MAX, i64::min),
            last_end: ends().fold(i64::MIN, i64::max),
            longest: targets.longest(),
        }
    }

    /// A column is static only if it is so in every bucket, and numeric likewise.
    pub(super) fn merge(mut self, other: Self) -> Self {
        for (name, mut column) in other.columns {
            if let Some(known) = self.columns.remove(&name) {
                column.role = if column.role == Role::Static { known.role } else { column.role };
                let both = column.levels.into_iter().chain(known.levels);
                column.levels = both.reduce(|left, right| &left | &right);
            }
            self.columns.insert(name, column);
        }
        Self {
            first_end: self.first_end.min(other.first_end),
            last_end: self.last_end.max(other.last_end),
            longest: self.longest.max(other.longest),
            ..self
        }
    }

    /// Reads a bucket.
    pub(super) fn read(&self, input: Input) -> Result<Panel> {
        let covariate = |(name, Column { role, levels }): (&String, &Column)| match levels {
            Some(levels) => {
                let levels: Vec<String> = levels.iter().cloned().collect();
                Covariate::categorical(name, *role, Ragged::default(), &levels)
            }
            None => Covariate::numeric(name, *role, Ragged::default()),
        };
        self.read_with(self.columns.iter().map(covariate).collect(), input)
    }

    fn read_with(&self, covariates: Vec<Covariate>, input: Input) -> Result<Panel> {
        let clock = self.clock.clone();
        let pattern = Panel::from_parts(clock, vec![], vec![], Ragged::default(), covariates)?;
        let bucket = self.reader.read_newer(input, &pattern)?;
        let has_levels = |one: &Covariate| one.levels().is_some_and(|levels| !levels.is_empty());
        if pattern.covariates().iter().any(has_levels) {
            pattern.merge(&bucket)
        } else {
            Ok(bucket)
        }
    }
}
