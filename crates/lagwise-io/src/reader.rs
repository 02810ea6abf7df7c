//! The options for reading, and the ways to read.

use std::path::PathBuf;

use lagwise_core::{Clock, Forecast, Future, Panel};
use serde::{Deserialize, Serialize};

use crate::csv::Want;
use crate::panel::{self, Parsed, Purpose, issued};
use crate::{Column, DateOrder, Decimal, Every, Frame, Input, Result, Summary};

/// What a step with no row means.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Gaps {
    /// The value is not known.
    Missing,
    /// The value is zero, from a series' first row to the end of the table.
    Zero,
}

/// How the target values of the rows in one step become one.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Aggregate {
    /// Their total. A step with no row is then zero, unless [`Reader::gaps`] says otherwise. With
    /// [`Reader::every`], a first or last step that the rows cover only in part is left out.
    Sum,
    /// Their mean.
    Mean,
}

/// How to read tables. What is not set is inferred, or is an error if it is ambiguous.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[must_use]
pub struct Reader {
    pub(crate) id: Option<Vec<String>>,
    pub(crate) time: Option<String>,
    pub(crate) target: Option<String>,
    pub(crate) known: Vec<String>,
    pub(crate) observed: Vec<String>,
    #[serde(rename = "static")]
    pub(crate) statics: Vec<String>,
    pub(crate) categorical: Vec<String>,
    pub(crate) ignore: Vec<String>,
    pub(crate) only_declared: bool,
    pub(crate) assume_observed: bool,
    pub(crate) issued: Option<PathBuf>,
    pub(crate) wide: bool,
    pub(crate) zone: Option<String>,
    pub(crate) every: Option<Every>,
    pub(crate) aggregate: Option<Aggregate>,
    pub(crate) gaps: Option<Gaps>,
    pub(crate) encoding: Option<String>,
    pub(crate) decimal: Option<Decimal>,
    pub(crate) date_order: Option<DateOrder>,
    pub(crate) keep_empty_rows: bool,
}

fn owned(names: impl IntoIterator<Item: Into<String>>) -> Vec<String> {
    names.into_iter().map(Into::into).collect()
}

impl Reader {
    /// The columns that name a series; none for a table of one. Several are joined by `/`, and each
    /// is also a static covariate.
    pub fn id(self, columns: impl IntoIterator<Item: Into<String>>) -> Self {
        Self { id: Some(owned(columns)), ..self }
    }

    /// The column of times, or several with commas between them, such as `year,month,day`.
    pub fn time(self, column: impl Into<String>) -> Self {
        Self { time: Some(column.into()), ..self }
    }

    /// The column to forecast.
    pub fn target(self, column: impl Into<String>) -> Self {
        Self { target: Some(column.into()), ..self }
    }

    /// The covariates that are known in advance.
    pub fn known(self, columns: impl IntoIterator<Item: Into<String>>) -> Self {
        Self { known: owned(columns), ..self }
    }

    /// The covariates that are known only up to the origin.
    pub fn observed(self, columns: impl IntoIterator<Item: Into<String>>) -> Self {
        Self { observed: owned(columns), ..self }
    }

    /// The covariates that have one value a series.
    pub fn statics(self, columns: impl IntoIterator<Item: Into<String>>) -> Self {
        Self { statics: owned(columns), ..self }
    }

    /// The columns that are text exactly as spelled, even if they look like numbers or `NA`.
    pub fn categorical(self, columns: impl IntoIterator<Item: Into<String>>) -> Self {
        Self { categorical: owned(columns), ..self }
    }

    /// Columns to leave out of a panel.
    pub fn ignore(self, columns: impl IntoIterator<Item: Into<String>>) -> Self {
        Self { ignore: owned(columns), ..self }
    }

    /// Leaves out of a panel every covariate that has not been given a role.
    pub fn only_declared(self, only_declared: bool) -> Self {
        Self { only_declared, ..self }
    }

    /// Takes a column with no role as observed even if it has future values, which is otherwise an error.
    #[doc(hidden)]
    pub fn assume_observed(self, assume_observed: bool) -> Self {
        Self { assume_observed, ..self }
    }

    /// A table of [issued](lagwise_core::Role::Issued) covariates: `time`, `issued`, a column for
    /// each, and `id` unless they are the same for all series.
    pub fn issued(self, path: impl Into<PathBuf>) -> Self {
        Self { issued: Some(path.into()), ..self }
    }

    /// Reads each column, other than the time and declared covariates, as a series.
    pub fn wide(self, wide: bool) -> Self {
        Self { wide, ..self }
    }

    /// The time zone, by its IANA name, such as `Europe/Oslo`.
    pub fn zone(self, name: impl Into<String>) -> Self {
        Self { zone: Some(name.into()), ..self }
    }

    /// The length of a step, in place of the inferred one.
    pub fn every(self, every: Every) -> Self {
        Self { every: Some(every), ..self }
    }

    /// Allows several rows in one step. With [`every`](Self::every), times may fall anywhere in it.
    pub fn aggregate(self, aggregate: Aggregate) -> Self {
        Self { aggregate: Some(aggregate), ..self }
    }

    /// What a step with no row means.
    pub fn gaps(self, gaps: Gaps) -> Self {
        Self { gaps: Some(gaps), ..self }
    }

    /// The encoding of a text file that has no byte-order mark, such as `windows-1252`. The default is UTF-8.
    pub fn encoding(self, name: impl Into<String>) -> Self {
        Self { encoding: Some(name.into()), ..self }
    }

    /// The decimal mark of all numbers.
    pub fn decimal(self, decimal: Decimal) -> Self {
        Self { decimal: Some(decimal), ..self }
    }

    /// The order of the parts of dates such as `03/04/2024`.
    pub fn date_order(self, order: DateOrder) -> Self {
        Self { date_order: Some(order), ..self }
    }

    /// Keeps rows of bare delimiters, for a result that must line up with the file row by row.
    #[doc(hidden)]
    pub fn keep_empty_rows(self, keep_empty_rows: bool) -> Self {
        Self { keep_empty_rows, ..self }
    }

    /// The column to forecast, if it has been named.
    #[doc(hidden)]
    pub fn target_name(&self) -> Option<&str> {
        self.target.as_deref()
    }

    /// The columns that name a series, if they have been named.
    #[doc(hidden)]
    pub fn id_names(&self) -> &[String] {
        self.id.as_deref().unwrap_or_default()
    }

    /// Reads a panel, and says what was understood.
    pub fn read(&self, input: impl Into<Input>) -> Result<(Panel, Summary)> {
        let Parsed { panel, mut summary, .. } = panel::read(input.into(), self, Purpose::History)?;
        let panel = self.with_issued(panel)?;
        summary.covariates = crate::summary::covariates(&panel);
        Ok((panel, summary))
    }

    /// Reads rows for [`Fitted::update`](lagwise_core::Fitted::update), with the clock and the
    /// covariates' roles and kinds of `history`. Other columns are ignored.
    pub fn read_newer(&self, input: impl Into<Input>, history: &Panel) -> Result<Panel> {
        self.with_issued(panel::read(input.into(), self, Purpose::Newer(history))?.panel)
    }

    /// Reads target values alone, on the clock of `history`, to score a forecast against.
    pub fn read_actuals(&self, input: impl Into<Input>, history: &Panel) -> Result<Panel> {
        Ok(panel::read(input.into(), self, Purpose::Actuals(history))?.panel)
    }

    /// Reads the rows to forecast, with whichever known and static covariates of `history` they
    /// carry. No other column is read, least of all a target. Values of an observed covariate are
    /// an error unless it is [declared](Self::observed), since it may be meant as known.
    pub fn read_future(&self, input: impl Into<Input>, history: &Panel) -> Result<Future> {
        let Parsed { panel, ticks, .. } =
            panel::read(input.into(), self, Purpose::Future(history))?;
        let distinct = ticks.iter().map(|ticks| ticks.chunk_by(i64::eq).map(|same| same[0]));
        Ok(Future::new(panel, distinct.collect())?)
    }

    /// Reads a forecast file, on a given clock or on the one that its times suggest.
    pub fn read_forecast(
        &self,
        input: impl Into<Input>,
        clock: Option<&Clock>,
    ) -> Result<Forecast> {
        crate::forecast::read(input.into(), self, clock)
    }

    /// Reads any table. A column holds numbers if all its cells are numbers or missing, times if all
    /// are in ISO 8601, and else text. Id and [categorical](Self::categorical) columns are text.
    pub fn read_frame(&self, input: impl Into<Input>) -> Result<Frame> {
        let choose = |sample: &Frame| {
            let mut wants = vec![Want::Any; sample.names.len()];
            for name in self.categorical.iter().chain(self.id.iter().flatten()) {
                wants[sample.position(name)?] = Want::Text;
            }
            Ok((wants.clone(), wants))
        };
        input.into().read(self, choose, |mut frame, wants| {
            if frame.is_empty() {
                return Err(frame.no_rows());
            }
            for (column, want) in wants.into_iter().enumerate() {
                frame.columns[column] = match (want, &frame.columns[column]) {
                    (Want::Text, other @ (Column::Numbers(_) | Column::Times(_))) => {
                        other.to_text().into_owned().into()
                    }
                    (Want::Any, Column::Text(_)) if frame.holds_numbers(column) => {
                        frame.numbers_at(column)?.into_owned().into()
                    }
                    _ => continue,
                };
            }
            Ok(frame)
        })
    }

    fn with_issued(&self, panel: Panel) -> Result<Panel> {
        match &self.issued {
            Some(path) => issued::attach(&panel, path, self),
            None => Ok(panel),
        }
    }
}

/// Reads a panel with the default [`Reader`].
pub fn read_panel(input: impl Into<Input>) -> Result<Panel> {
    Ok(Reader::default().read(input)?.0)
}

/// Reads any table with the default [`Reader`].
pub fn read_frame(input: impl Into<Input>) -> Result<Frame> {
    Reader::default().read_frame(input)
}
