//! Cycles that the calendar does not suggest, such as a fortnight's payroll or a job that runs every 25 minutes.

use lagwise_core::{Note, NoteKind, Panel, Result, Task, season};
use serde::{Deserialize, Serialize};

use crate::{AnyStage, LearnRest, Prepared, Stage};

/// The longest period that is tried. The search costs in proportion.
const LONGEST: usize = 60;
/// The shortest season of a year that is likely to show is the month, and special days see to that.
const CYCLES_A_YEAR: usize = 13;

/// Adds to the seasons of the clock one period that the values plainly have, and that divides none of them.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ExtraSeason {
    /// What the fit found.
    #[serde(skip_serializing_if = "Option::is_none")]
    period: Option<usize>,
}

fn find(history: &Panel) -> Option<usize> {
    let (clock, known) = (history.clock(), history.seasons());
    let longest = clock.steps_a_year().map_or(LONGEST, |year| LONGEST.min(year / CYCLES_A_YEAR));
    if clock.seasons()? != known || longest < 7 {
        return None;
    }
    let is_new = |period: &usize| known.iter().all(|season| season % period != 0);
    season::beside_known(history, longest).into_iter().filter(is_new).max()
}

impl Stage for ExtraSeason {
    fn learn(
        &self,
        history: &Panel,
        task: &Task,
        _: LearnRest<'_>,
    ) -> Result<(Option<AnyStage>, Panel)> {
        let fitted = Self { period: find(history) };
        let history = fitted.prepare(history, task)?.history;
        Ok((Some(fitted.into()), history))
    }

    fn prepare(&self, history: &Panel, _: &Task) -> Result<Prepared<'_>> {
        let Some(period) = self.period else { return Ok(Prepared::new(history.clone())) };
        let seasons = history.seasons().iter().copied().chain([period]);
        let message = format!("a season of {period} steps was found beside the calendar's");
        let notes =
            history.ids().iter().map(|id| Note::new(NoteKind::Season, id, message.as_str()));
        Ok(Prepared::new(history.clone().with_seasons(seasons)).with_notes(notes))
    }
}
