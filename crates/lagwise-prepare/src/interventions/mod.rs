//! Spikes, shocks and level shifts (Box and Tiao, 1975; Chen and Liu, 1993).

mod case;
mod repair;
mod ruling;
mod search;

use lagwise_core::internal::Sort;
use lagwise_core::{Note, NoteKind, Panel, Point, Result, Series, Task, Time};
use serde::{Deserialize, Serialize};

use self::repair::Repair;
use self::ruling::Ruling;
pub use self::ruling::Verdict;
use self::search::Outcomes;
use crate::course::sample;
use crate::{AnyStage, LearnRest, Prepared, Stage};

/// So many spikes make a habit. No spike counts in a mean for more than the least of the largest
/// so many, since one or two may be typing errors of any size.
const HABIT: usize = 3;

/// Takes one-off events out of a history, so that a model does not expect them again.
///
/// A *spike* (an additive outlier, of up to 3 values) or a longer *shock* departs from the series'
/// level and returns. Its values are interpolated from both sides, with the season. A level *shift*
/// is a lasting jump, and the history before it is moved to the new level. An event that a
/// covariate or a season explains is left in. See Box and Tiao (1975), and Chen and Liu (1993).
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[must_use]
pub struct Interventions {
    #[serde(skip_serializing_if = "Vec::is_empty")]
    rulings: Vec<Ruling>,
    #[serde(skip_serializing_if = "Option::is_none")]
    shared: Option<Shared>,
}

/// An effect's kind, its first and last position, and its size.
type Effect = (NoteKind, [usize; 2], f64);

/// What a sample of the panel shows.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
struct Shared {
    outcomes: Outcomes,
    /// The size of a habitual spike, in its series' units; zero if spikes are no habit.
    largest_spike: f64,
}

impl Interventions {
    /// Declares the times `from` to `to` regular, a shock or a shift, whatever the search finds. It
    /// holds for one series, or for all if `series` is `None`.
    pub fn overrule(
        mut self,
        verdict: Verdict,
        series: Option<&str>,
        from: impl Into<Time>,
        to: impl Into<Time>,
    ) -> Self {
        self.rulings.push(Ruling::new(verdict, series, from.into(), to.into()));
        self
    }

    /// Every series' effects, however many they are, in no order.
    #[doc(hidden)]
    pub fn effects(&self, history: &Panel) -> Vec<Vec<Effect>> {
        let shared = self.survey(history);
        history.par_map(|series| self.repair(series, &shared).effects)
    }

    fn survey(&self, history: &Panel) -> Shared {
        let sample = sample(history);
        // A lone series has no other to learn from.
        let repairs = match sample.len() {
            1 => Vec::new(),
            _ => sample.par_map(|series| self.repair(series, &Shared::default())),
        };
        Shared {
            outcomes: repairs.iter().map(|repair| &repair.outcomes).sum(),
            largest_spike: habitual(repairs.iter().flat_map(Repair::spike_sizes).collect()),
        }
    }

    fn repair(&self, series: Series<'_>, shared: &Shared) -> Repair {
        Repair::of(series, &self.rulings, &shared.outcomes)
    }
}

/// The least of the [`HABIT`] largest sizes.
fn habitual(mut sizes: Vec<f64>) -> f64 {
    sizes.order_by(|left, right| right.total_cmp(left));
    sizes.get(HABIT - 1).copied().unwrap_or(0.0)
}

impl Stage for Interventions {
    fn learn(
        &self,
        history: &Panel,
        task: &Task,
        _: LearnRest<'_>,
    ) -> Result<(Option<AnyStage>, Panel)> {
        let fitted = Self { shared: Some(self.survey(history)), ..self.clone() };
        let regular = fitted.prepare(history, task)?.history;
        Ok((Some(fitted.into()), regular))
    }

    fn prepare(&self, history: &Panel, task: &Task) -> Result<Prepared<'_>> {
        self.rulings.iter().try_for_each(|ruling| ruling.check(history.clock()))?;
        let shared = self.shared.clone().unwrap_or_default();
        let mut repairs = history.par_map(|series| self.repair(series, &shared));
        let notes: Vec<Note> =
            repairs.iter_mut().flat_map(|repair| std::mem::take(&mut repair.notes)).collect();
        if notes.is_empty() {
            return Ok(Prepared::new(history.clone()));
        }
        let regular = history.map_target(|series, values| {
            repairs[series.index()]
                .values
                .iter()
                .for_each(|repaired| values.copy_from_slice(repaired));
        });
        let rate = |repair: &Repair| {
            repair.spike_rate(habitual(repair.spike_sizes().collect()).max(shared.largest_spike))
        };
        let rates: Vec<f64> = repairs.iter().map(rate).collect();
        let prepared = Prepared::new(regular).with_notes(notes);
        if task.point == Point::Median || rates.iter().all(|&rate| rate == 0.0) {
            return Ok(prepared);
        }
        Ok(prepared.restoring(move |forecast| {
            Ok(forecast.map_points(|series, _, point| match rates[series] {
                0.0 => point,
                rate => point + rate,
            }))
        }))
    }
}
