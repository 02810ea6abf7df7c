//! Dropping old steps, and having models carry their state past them.

use crate::panel::Checkpoint;
use crate::{Model, Panel, Series, Task};

/// A shorter series costs so little to read that it gets no checkpoint.
const LONG: usize = 512;
/// The fewest steps after a checkpoint. Corrections to them need no pass over the whole series.
const RECENT: usize = 64;
/// A full series loses one step in this many at a time, so that few updates pay for a trim.
const TRIMMED_SHARE: usize = 5;

/// Where a model is asked for [checkpoints](Model::carry).
#[derive(Debug, Clone, Copy)]
pub struct Cut<'a> {
    /// The steps that they are to cover. A value follows them.
    pub steps: usize,
    /// Whether they are wanted only if points and quantiles stay as they would be without them.
    pub is_exact: bool,
    /// The task that the model learned with.
    pub task: &'a Task,
}

/// What is done to a series once it has grown.
pub(crate) struct Retention<'a> {
    pub(crate) model: &'a dyn Model,
    pub(crate) task: &'a Task,
    /// The most steps to keep.
    pub(crate) most: Option<usize>,
}

impl Retention<'_> {
    /// The limit under which a series never falls short of `steps`.
    pub(crate) fn limit_for(steps: usize) -> usize {
        steps.saturating_add(steps.div_ceil(TRIMMED_SHARE - 1))
    }

    /// Trims the series that are over the limit or, with none, moves their checkpoints up.
    pub(crate) fn tend(&self, panel: &mut Panel) {
        if panel.iter().all(|series| self.cut(series).is_none()) {
            return;
        }
        let carried = |series: Series<'_>| {
            self.cut(series)
                .map_or_else(|| series.checkpoints().to_vec(), |at| self.carry(series, at))
        };
        let checkpoints = panel.par_map(carried);
        let kept = match self.most {
            Some(_) => panel.skip(|series| self.cut(series).unwrap_or(0)),
            None => panel.clone(),
        };
        *panel = kept.with_checkpoints(checkpoints);
    }

    /// The position to carry a series' state to, if it is due.
    fn cut(&self, series: Series<'_>) -> Option<usize> {
        let len = series.len();
        let (from, kept) = match self.most {
            Some(most) => (len > most).then_some((0, most - most / TRIMMED_SHARE))?,
            None => {
                let from = series.resumes_at();
                (len > LONG && len - from > 2 * RECENT).then_some((from, RECENT))?
            }
        };
        Some((len - kept).min(series.last_present()?)).filter(|&cut| cut > from)
    }

    fn carry(&self, series: Series<'_>, position: usize) -> Vec<Checkpoint> {
        let is_exact = self.most.is_none();
        let from = if is_exact { series.resumes_at() } else { 0 };
        let cut = Cut { steps: position - from, is_exact, task: self.task };
        if from == 0 {
            return self.model.carry(series, cut);
        }
        self.model.carry(series.panel().gather(&[(series, from..series.len())]).series(0), cut)
    }
}
