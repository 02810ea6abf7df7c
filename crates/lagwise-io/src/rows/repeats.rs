//! Two rows for one series and time, and what would tell them apart.

use foldhash::HashSet;
use lagwise_core::Unit;

use super::{Rows, first_repeat};
use crate::error::quoted;
use crate::{ErrorKind, Frame, Result};

/// Clocks go back at night, before this hour.
const LATEST_CLOCK_CHANGE: i8 = 4;

impl Rows {
    /// Refuses two rows of one series and time. `advise` is given the two.
    pub(crate) fn check_distinct(
        &self,
        frame: &Frame,
        advise: impl FnOnce([usize; 2]) -> String,
    ) -> Result<()> {
        if self.is_in_file_order {
            return Ok(());
        }
        let Some((series, at)) = self.find(first_repeat) else { return Ok(()) };
        let rows = [at - 1, at].map(|at| self.order[series][at] as usize);
        let advice = if self.may_repeat_an_hour() {
            "set `Reader::zone` if the clocks went back, or else remove one".into()
        } else {
            advise(rows)
        };
        let cause = format!(
            "series {} already has a row for the time {}, on {}; {advice}",
            quoted(&self.ids[series]),
            self.clock.label(self.ticks[series][at]),
            frame.place(rows[0]),
        );
        Err(self.fault(frame, ErrorKind::Duplicate, (series, at), cause))
    }

    /// Whether a column's cells differ among all rows that share a series and a time.
    pub(crate) fn are_told_apart_by(&self, codes: &[u32]) -> bool {
        self.order.iter().zip(self.ticks.iter()).all(|(order, ticks)| {
            let mut seen = HashSet::default();
            order.iter().zip(ticks).all(|(&row, tick)| seen.insert((tick, codes[row as usize])))
        })
    }

    /// Whether local times with no zone repeat only at night, or in the hour before midnight.
    fn may_repeat_an_hour(&self) -> bool {
        let is_at_night = |same: &[i64]| {
            let hour = self.clock.wall(same[0]).map_or(12, |wall| wall.hour());
            same.len() == 2 && !(LATEST_CLOCK_CHANGE..23).contains(&hour)
        };
        let repeats = self.ticks.iter().flat_map(|ticks| ticks.chunk_by(i64::eq));
        (self.clock.unit(), self.clock.zone()) == (Unit::Microsecond, None)
            && repeats.filter(|same| same.len() > 1).all(is_at_night)
    }
}
