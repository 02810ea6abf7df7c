//! Values so wild that they can only be mistakes or one-offs.

use lagwise_core::{Note, Panel, Role, Series};

use super::Repair;
use super::moves::Moves;
use crate::defaults::steps_a_year;

/// A value is wild if it stands out by this many times the usual move.
const WILDNESS: f64 = 12.0;

/// The panel with its wild values missing, and a note for each series that had any.
///
/// A wild value stands out from both its neighbours by 12 times the series' large moves, and does
/// not recur with a season or the year. A panel with known or issued covariates is left as it is,
/// since they could be the cause.
pub fn without_outliers(panel: &Panel) -> (Panel, Vec<Note>) {
    let mut roles = panel.covariates().iter().map(|covariate| covariate.role());
    if roles.any(|role| matches!(role, Role::Known | Role::Issued)) {
        return (panel.clone(), Vec::new());
    }
    Outliers::throughout(panel)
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

    fn describe(&self, time: impl Fn(usize) -> String) -> String {
        let times: Vec<String> = self.0.iter().copied().take(3).map(time).collect();
        let more = if self.0.len() > times.len() { " and others" } else { "" };
        format!("extreme values were left out, at {}{more}", times.join(", "))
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
