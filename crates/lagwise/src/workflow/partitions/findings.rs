//! What a pass over partitions finds.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::internal::Draw;
use crate::io::Outline;
use crate::{Panel, Result};

/// What [`Partitioned::survey`](super::Partitioned::survey) found in some partitions. However many they are, it
/// holds no more than the sample and the covariates' categories. By default it is of none.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Findings {
    sample_size: usize,
    pub(super) outline: Option<Outline>,
    pub(super) draw: Draw,
    pub(super) samples: Vec<Panel>,
    /// The horizon that reaches every future row, if origins are shared and if they are not.
    pub(super) steps: [usize; 2],
    pub(super) longest: usize,
    /// The known covariates that lack values in the history.
    pub(super) with_gaps: BTreeSet<String>,
    /// Whether a series has no history, and whether an event names one.
    pub(super) has_new: bool,
    pub(super) has_events: bool,
}

impl Findings {
    pub(super) fn new(sample_size: usize) -> Self {
        Self { sample_size, ..Self::default() }
    }

    /// These together with those of other partitions. The order and the grouping do not matter.
    pub fn merge(mut self, other: Self) -> Result<Self> {
        match (&mut self.outline, other.outline) {
            (Some(own), Some(outline)) => own.merge(outline)?,
            (own, outline) => *own = own.take().or(outline),
        }
        self.sample_size = self.sample_size.max(other.sample_size);
        self.draw.merge(other.draw);
        // Which covariates count towards the sample's size is not yet known, so none does.
        self.draw.narrow(self.sample_size, 1);
        self.samples.extend(other.samples);
        self.steps = [0, 1].map(|alignment| self.steps[alignment].max(other.steps[alignment]));
        self.longest = self.longest.max(other.longest);
        self.with_gaps.extend(other.with_gaps);
        self.has_new |= other.has_new;
        self.has_events |= other.has_events;
        Ok(self)
    }
}
