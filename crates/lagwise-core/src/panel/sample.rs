//! The one sample of a panel: the series whose ids hash lowest.
//!
//! The samples of a panel's parts hold that of the whole, so it can be found without gathering the panel.

use lagwise_regress::hash;
use serde::{Deserialize, Serialize};

use super::{Panel, Role, Series};
use crate::limits::{SAMPLE_SERIES, SAMPLE_VALUES};

/// The hash and the length of each series that may be in a sample.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Draw(Vec<(u64, usize)>);

impl Draw {
    /// Of all series that have a value.
    pub fn of(panel: &Panel) -> Self {
        let entry = |series: Series<'_>| Some((key(series), series.last_present()? + 1));
        Self(panel.iter().filter_map(entry).collect())
    }

    /// Adds the series of another part.
    pub fn merge(&mut self, other: Self) {
        self.0.extend(other.0);
    }

    /// Keeps the sample of `most` series with `width` values a step, and gives its highest hash.
    pub fn narrow(&mut self, most: usize, width: usize) -> u64 {
        if self.0.len() > most {
            self.0.select_nth_unstable(most);
            self.0.truncate(most);
        }
        self.0.sort_unstable();
        // The series that fills the room is kept, or else a part's sample would not show that it is full.
        let mut room = room(most);
        self.0.retain(|&(_, steps)| {
            let left = room.saturating_sub(steps.saturating_mul(width));
            std::mem::replace(&mut room, left) > 0
        });
        self.0.last().map_or(0, |&(key, _)| key)
    }

    /// The series of a panel that have a value, and hash to `highest` at most.
    pub fn up_to(panel: &Panel, highest: u64) -> Panel {
        panel.filter(|series| is_drawn(series, highest))
    }
}

fn key(series: Series<'_>) -> u64 {
    hash::of_text(series.id(), 0)
}

fn is_drawn(series: Series<'_>, highest: u64) -> bool {
    (highest == u64::MAX || key(series) <= highest) && series.last_present().is_some()
}

/// The values that a sample of `most` series may have. A smaller sample has as many, so it lies within a larger one.
fn room(most: usize) -> usize {
    most.max(SAMPLE_SERIES).saturating_mul(SAMPLE_VALUES / SAMPLE_SERIES)
}

impl Panel {
    /// The series that have a value and whose ids hash lowest: `most` of them at most, and no more once
    /// they hold [`SAMPLE_VALUES`], or as many more as `most` is above [`SAMPLE_SERIES`].
    #[doc(hidden)]
    pub fn sample(&self, most: usize) -> Self {
        let highest = self.highest_hash(most);
        match self.iter().all(|series| is_drawn(series, highest)) {
            true => self.clone(),
            false => Draw::up_to(self, highest),
        }
    }

    /// The values at each step: the target's, and those of the covariates that change.
    #[doc(hidden)]
    pub fn width(&self) -> usize {
        let changes = |role| matches!(role, Role::Known | Role::Observed);
        1 + self.covariates.iter().filter(|column| changes(column.role)).count()
    }

    /// The series of the usual sample, with no copy.
    #[doc(hidden)]
    pub fn sampled(&self) -> impl Iterator<Item = Series<'_>> {
        let highest = self.highest_hash(SAMPLE_SERIES);
        self.iter().filter(move |&series| is_drawn(series, highest))
    }

    fn highest_hash(&self, most: usize) -> u64 {
        let values = self.target.values().len().saturating_mul(self.width());
        match self.len() <= most && values <= room(most) {
            true => u64::MAX,
            false => Draw::of(self).narrow(most, self.width()),
        }
    }
}
