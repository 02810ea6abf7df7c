//! The strategy of a linear model for which none was named.

use crate::strategies::Tabular;
use crate::{AnyModel, Forecaster, Panel, Result, Task};

/// The most values times steps for which a table is built for each step.
const MOST_ROWS: usize = 1_000_000;
/// So many covariates make a row cost as much again.
const COVARIATES_A_ROW: usize = 32;

/// Direct, which is the more accurate, unless its table for each step would take far longer than
/// one recursive model does.
pub(super) struct DirectIfSmall {
    pub(super) direct: Tabular,
    pub(super) recursive: Tabular,
}

impl Forecaster for DirectIfSmall {
    type Model = AnyModel;

    fn name(&self) -> String {
        self.direct.name()
    }

    fn learn(&self, history: &Panel, task: &Task) -> Result<AnyModel> {
        let width = 1 + history.covariates().len() / COVARIATES_A_ROW;
        let rows = (history.target().values().len() * width).saturating_mul(task.horizon);
        if rows <= MOST_ROWS { &self.direct } else { &self.recursive }.learn(history, task)
    }
}
