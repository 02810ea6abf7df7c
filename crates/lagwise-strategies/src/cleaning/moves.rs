//! What is usual and what recurs in the changes of one series.

use lagwise_core::Series;

use crate::defaults::steps_a_year;

/// Shorter series show too little of what is usual.
const LEAST_VALUES: usize = 12;
/// What is usual is judged on this many last moves.
const MOST_MOVES: usize = 50_000;

pub(super) struct Moves<'a> {
    pub(super) series: Series<'a>,
    /// The positions that have a value.
    pub(super) present: Vec<usize>,
    /// The size that nine in ten moves from one value to the next stay within.
    pub(super) usual: f64,
}

impl<'a> Moves<'a> {
    /// Nothing unless some move is over `times` the usual, as in most series none is.
    pub(super) fn with_jump(series: Series<'a>, times: f64) -> Option<Self> {
        let values = series.values();
        let backwards = || values.iter().rev().filter(|value| !value.is_nan());
        let sizes = || backwards().zip(backwards().skip(1)).map(|(new, old)| (new - old).abs());
        let mut recent: Vec<f64> = sizes().take(MOST_MOVES).collect();
        if recent.len() + 1 < LEAST_VALUES {
            return None;
        }
        // One wild value makes two large moves, which must not set the standard in a short series.
        let rank = (recent.len() * 9 / 10).min(recent.len() - 3);
        let usual = *recent.select_nth_unstable_by(rank, f64::total_cmp).1;
        sizes().any(|size| size > times * usual).then(|| {
            let present = (0..values.len()).filter(|&at| !values[at].is_nan()).collect();
            Self { series, present, usual }
        })
    }

    /// Whether one of the rising `positions` lies a season or about a year away from `at`.
    pub(super) fn recurs(&self, at: usize, positions: &[usize]) -> bool {
        let panel = self.series.panel();
        let year = steps_a_year(panel.clock(), panel.seasons());
        let seasons = panel.seasons().iter().map(|&period| (period, period));
        let has_one = |from: usize, to: usize| {
            let first = positions.get(positions.partition_point(|&position| position < from));
            first.is_some_and(|&position| position <= to)
        };
        seasons.chain(year.map(|year| (year - year / 50, year + year / 40))).any(|(least, most)| {
            has_one(at.saturating_add(least), at.saturating_add(most))
                || (at >= least && has_one(at.saturating_sub(most), at - least))
        })
    }
}
