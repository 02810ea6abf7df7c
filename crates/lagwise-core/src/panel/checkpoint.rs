//! What models have made of a series' earlier steps, so that they need not read those again.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Panel, Series};
use crate::Ragged;

/// One model's state of one series, just before a tick.
///
/// It travels with the panel, through stages and blends, to the model that made it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Checkpoint {
    /// Tells apart the models that read one history.
    pub owner: u64,
    /// The first tick that it does not cover.
    pub tick: i64,
    /// Whatever its owner needs.
    pub state: Vec<f64>,
}

impl<'a> Series<'a> {
    /// Its checkpoints. A model may use one of its own whose tick is the series' first.
    #[doc(hidden)]
    pub fn checkpoints(&self) -> &'a [Checkpoint] {
        self.panel.checkpoints.as_ref().map_or(&[], |all| &all[self.index])
    }

    /// The position from which its checkpoints let it be read.
    pub(crate) fn resumes_at(&self) -> usize {
        let position = self.checkpoints().first().and_then(|first| self.position(first.tick));
        position.unwrap_or(0).min(self.len())
    }
}

impl Panel {
    /// This panel with these checkpoints, one list a series, in place of any that it had.
    #[doc(hidden)]
    pub fn with_checkpoints(
        self,
        lists: impl IntoIterator<Item: IntoIterator<Item = Checkpoint>>,
    ) -> Self {
        let all: Ragged<Checkpoint> = lists.into_iter().collect();
        let has_any = all.len() == self.len() && !all.values().is_empty();
        Self { checkpoints: has_any.then(|| Arc::new(all)), ..self }
    }

    pub(crate) fn without_checkpoints(self) -> Self {
        Self { checkpoints: None, ..self }
    }

    pub(crate) fn has_checkpoints(&self) -> bool {
        self.checkpoints.is_some()
    }

    /// This panel, whose series each have the checkpoints that `kept` gives, if `source` has any.
    pub(super) fn inheriting<I: IntoIterator<Item = Checkpoint>>(
        self,
        source: &Panel,
        kept: impl Iterator<Item = I>,
    ) -> Self {
        if source.has_checkpoints() { self.with_checkpoints(kept) } else { self }
    }
}
