//! Values so wild that they can only be mistakes or one-offs.

use lagwise_core::{Note, NoteKind, Panel, Result, Role, Series, Task};
use lagwise_window::internal::steps_a_year;

use super::Repair;
use super::moves::Moves;
use crate::{Prepared, Stage};

/// A value is wild if it stands out by this many times the usual move.
const WILDNESS: f64 = 12.0;

/// Leaves wild values out of the history.
///
/// A wild value stands out from both its neighbours by 12 times the series' large moves, and does
/// not recur with a season or the year. A panel with known or issued covariates is left as it is,
/// since they could be the cause.
#[derive(Debug, Clone, Copy)]
pub struct Spikes;

impl Stage for Spikes {
    fn prepare(&self, history: &Panel, _: &Task) -> Result<Prepared<'_>> {
        let mut roles = history.covariates().iter().map(|covariate| covariate.role());
        if roles.any(|role| matches!(role, Role::Known | Role::Issued)) {
            return Ok(Prepared::new(history.clone()));
        }
        Ok(Outliers::throughout(history))
    }
}

/// The positions of a series' wild values.
struct Outliers(Vec<usize>);

impl Repair for Outliers {
    fn find(series: Series<'_>) -> Option<Self> {
        let values = series.values();
        let moves = Moves::of(series, values.into())?;
        if moves.usual == 0.0 || moves.largest <= WILDNESS * moves.usual {
            return None;
        }
        let present = moves.present();
        // In sparse counts the spikes are the data.
        if 5 * values.iter().filter(|&&value| value == 0.0).count() >= present.len() {
            return None;
        }
        let standing_out = |times: f64| {
            present.array_windows().filter_map(move |trio: &[usize; 3]| {
                let [before, value, after] = trio.map(|position| values[position]);
                let prominence = (value - before.max(after)).max(before.min(after) - value);
                (prominence > times * moves.usual).then_some(trio[1])
            })
        };
        let peaks: Vec<usize> = standing_out(WILDNESS / 3.0).collect();
        let wild: Vec<usize> =
            standing_out(WILDNESS).filter(|&at| !recurs(series.panel(), at, &peaks)).collect();
        // Many wild values are a habit of the series, and belong in its mean and its intervals.
        (1..=2 + present.len() / 100).contains(&wild.len()).then_some(Self(wild))
    }

    fn apply(&self, values: &mut [f64]) {
        self.0.iter().for_each(|&position| values[position] = f64::NAN);
    }

    fn note(&self, series: Series<'_>) -> Note {
        let times =
            self.0.iter().filter_map(|&at| series.panel().clock().time(series.tick(at)).ok());
        let first: Vec<String> = times.clone().take(3).map(|time| time.to_string()).collect();
        let more = if self.0.len() > first.len() { " and others" } else { "" };
        let message = format!("extreme values were left out, at {}{more}", first.join(", "));
        Note::new(NoteKind::Spike, series.id(), message).at(times)
    }
}

/// Whether one of the rising `peaks` lies a season or about a year away from `at`.
fn recurs(panel: &Panel, at: usize, peaks: &[usize]) -> bool {
    let year = steps_a_year(panel.clock(), panel.seasons());
    let seasons = panel.seasons().iter().map(|&period| (period, period));
    let has_peak = |from: usize, to: usize| {
        peaks.get(peaks.partition_point(|&peak| peak < from)).is_some_and(|&peak| peak <= to)
    };
    seasons.chain(year.map(|year| (year - year / 50, year + year / 40))).any(|(least, most)| {
        has_peak(at.saturating_add(least), at.saturating_add(most))
            || (at >= least && has_peak(at.saturating_sub(most), at - least))
    })
}
