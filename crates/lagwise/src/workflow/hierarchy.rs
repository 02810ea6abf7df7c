//! The tables that a reconciliation reads.

use crate::io::{Frame, Input, Reader, Text};
use crate::reconcile::{Hierarchy, Residual};
use crate::{Error, Result};

/// Reads a table of `id,parent`.
pub fn read_hierarchy(reader: &Reader, input: impl Into<Input>) -> Result<Hierarchy> {
    let frame = reader.clone().categorical(["id", "parent"]).read_frame(input)?;
    let (ids, parents) = (frame.text("id")?, frame.text("parent")?);
    if let Some(row) = ids.iter().position(str::is_empty) {
        return Err(frame.error(row, "id", "the id is missing").into());
    }
    Hierarchy::from_parents(ids.iter().zip(parents.iter()))
}

/// The past errors in a table of backtest rows.
#[derive(Debug, Clone)]
pub struct Residuals {
    frame: Frame,
    ids: Text,
}

impl Residuals {
    /// Reads the columns `id`, `time`, `forecast` and `actual`, and `model` and `origin` if they are there.
    pub fn read(reader: &Reader, input: impl Into<Input>) -> Result<Self> {
        let frame = reader.clone().categorical(["id", "time"]).read_frame(input)?;
        Ok(Self { ids: frame.text("id")?.into_owned(), frame })
    }

    /// The model of the first row, if the table names models.
    pub fn first_model(&self) -> Option<String> {
        self.frame.text("model").ok()?.iter().next().map(str::to_owned)
    }

    /// The errors of one model, or of every row.
    pub fn of_model(&self, model: Option<&str>) -> Result<Vec<Residual<'_>>> {
        let Self { frame, ids } = self;
        let (forecasts, actuals) = (frame.numbers("forecast")?, frame.numbers("actual")?);
        let models = model.map(|_| frame.text("model")).transpose()?;
        // Errors are matched by equal times alone, so a time's place among the others serves as its tick.
        let times = frame.text("time")?;
        let origins = frame.find("origin").map(|_| frame.text("origin")).transpose()?;
        let residual = |row: usize| Residual {
            id: ids.get(row),
            origin: origins.as_ref().map_or(0, |origins| origins.codes()[row].into()),
            time: times.codes()[row].into(),
            error: actuals[row] - forecasts[row],
        };
        let is_chosen = |&row: &usize| models.as_ref().map(|models| models.get(row)) == model;
        let residuals: Vec<_> = (0..frame.len()).filter(is_chosen).map(residual).collect();
        if let (Some(model), Some(models)) = (model, &models) {
            let rule = format!("one in the residuals: {}", models.levels().join(", "));
            Error::require(!residuals.is_empty(), "model", model, &rule)?;
        }
        Ok(residuals)
    }
}
