//! The default model's recursion, for one set of gains or for several side by side.
//!
//! A value is forecast as its smoothed level `l`, plus the usual distance from that level, which is
//! a drift and a pattern for each of two seasons, plus a share of the last surprise `r`:
//!
//! ```text
//! r = x − (l + drift + short[t] + long[t])     forecast error = r − ρ r₋₁
//! l += α (x − l)                               drift, short[t], long[t] += gain × r
//! ```
//!
//! With α = 1 the patterns are those of the differences, as in the airline model. Each pattern's
//! gain starts as that of a running mean, and falls to a floor.

use std::array::from_fn;

use serde::{Deserialize, Serialize};

/// How one of the drift and the two patterns learns.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(super) struct Learning {
    /// The cycles of zeros that it starts as if it had seen. [`NEVER`](Self::NEVER) has no end of them.
    pub(super) prior: f32,
    pub(super) floor: f32,
}

impl Learning {
    pub(super) const NEVER: Self = Self { prior: 1e20, floor: 0.0 };

    /// The gain in the cycle that follows so many.
    #[inline]
    fn gain(self, cycles: f32) -> f32 {
        (1.0 / (cycles + 1.0 + self.prior)).max(self.floor)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(super) struct Gains {
    pub(super) alpha: f32,
    pub(super) rho: f32,
    /// Of the drift, the short season and the long one.
    pub(super) parts: [Learning; 3],
}

/// The periods of the drift and the two seasons. One that is lacking has the period 1.
pub(super) type Periods = [usize; 3];

/// The steps that the patterns start from: a cycle of the longest.
pub(super) fn opening(periods: Periods) -> usize {
    const FEWEST: usize = 4;
    periods[1].max(periods[2]).max(FEWEST)
}

/// The state of `N` recursions over the same values.
pub(super) struct Lanes<const N: usize> {
    pub(super) level: [f32; N],
    pub(super) surprise: [f32; N],
    /// The drift, then the short pattern, then the long one.
    pub(super) patterns: Vec<[f32; N]>,
}

/// One step of one recursion. `parts` are the drift and the patterns at that step. Gives the forecast
/// of `value`, for which that forecast stands if it is NaN.
#[inline(always)]
pub(super) fn advance(
    [level, surprise]: [&mut f32; 2],
    parts: &mut [f32; 3],
    [alpha, rho]: [f32; 2],
    gains: [f32; 3],
    value: f32,
) -> f32 {
    let usual = *level + (parts[0] + parts[1] + parts[2]);
    let expected = usual + rho * *surprise;
    let is_gap = value.is_nan();
    let value = if is_gap { expected } else { value };
    *surprise = value - usual;
    *level += alpha * (value - *level);
    let lesson = if is_gap { 0.0 } else { *surprise };
    *parts = from_fn(|part| parts[part] + gains[part] * lesson);
    expected
}

/// The gains of the drift and the patterns, so many steps after the first.
#[inline]
pub(super) fn gains_at(gains: &Gains, periods: Periods, steps: usize) -> [f32; 3] {
    from_fn(|part| gains.parts[part].gain(steps as f32 / periods[part] as f32))
}

impl<const N: usize> Lanes<N> {
    /// The state after `first`, the opening with no gap. `drift` is how far the values one cycle later
    /// are from its own first few.
    fn after_opening(gains: &[Gains; N], periods: Periods, first: &[f32], drift: &[f32]) -> Self {
        let alpha = gains.map(|gains| gains.alpha);
        let smooth = |level: &mut [f32; N], value: f32| {
            let distance: [f32; N] = from_fn(|lane| value - level[lane]);
            *level = from_fn(|lane| level[lane] + alpha[lane] * distance[lane]);
            distance
        };
        // The level before the opening is taken for that after it, less the drift in between.
        let mean = |values: &[f32]| values.iter().sum::<f32>() / values.len().max(1) as f32;
        let (mut level, mut moved) = ([mean(first); N], [mean(drift); N]);
        first.iter().for_each(|&value| _ = smooth(&mut level, value));
        drift.iter().rev().for_each(|&value| _ = smooth(&mut moved, value));
        level = from_fn(|lane| level[lane] - moved[lane]);
        let mut rest: Vec<_> = first.iter().map(|&value| smooth(&mut level, value)).collect();

        let mut patterns = Vec::with_capacity(periods.iter().sum());
        for (part, period) in periods.into_iter().enumerate() {
            for phase in 0..period {
                let (mut sum, mut count) = ([0.0; N], 0.0);
                for distance in rest[phase..].iter().step_by(period) {
                    (sum, count) = (from_fn(|lane| sum[lane] + distance[lane]), count + 1.0);
                }
                let usual: [f32; N] =
                    from_fn(|lane| sum[lane] / (count + gains[lane].parts[part].prior));
                for distance in rest[phase..].iter_mut().step_by(period) {
                    *distance = from_fn(|lane| distance[lane] - usual[lane]);
                }
                patterns.push(usual);
            }
        }
        Self { level, surprise: [0.0; N], patterns }
    }

    /// Runs over a sample, and tells `see` each step after the opening with its forecasts.
    #[inline(always)]
    pub(super) fn replay(
        gains: &[Gains; N],
        sample: &Sample,
        mut see: impl FnMut(usize, [f32; N]),
    ) -> Self {
        /// The gains are worked out anew every so many steps.
        const STRIDE: usize = 8;
        let Sample { periods, ref values, ref first, ref drift } = *sample;
        let Self { mut level, mut surprise, mut patterns } =
            Self::after_opening(gains, periods, first, drift);
        let (alpha, rho) = (gains.map(|gains| gains.alpha), gains.map(|gains| gains.rho));
        let (mut usual_drift, (short, long)) =
            (patterns[0], patterns[1..].split_at_mut(periods[1]));
        let mut phases = [first.len() % periods[1], first.len() % periods[2]];
        for start in (first.len()..values.len()).step_by(STRIDE) {
            let by_lane = gains.each_ref().map(|gains| gains_at(gains, periods, start));
            let by_part: [[f32; N]; 3] = from_fn(|part| from_fn(|lane| by_lane[lane][part]));
            for (step, &value) in values.iter().enumerate().skip(start).take(STRIDE) {
                let (mut near, mut far, mut expected) =
                    (short[phases[0]], long[phases[1]], [0.0; N]);
                for lane in 0..N {
                    let mut parts = [usual_drift[lane], near[lane], far[lane]];
                    let state = [&mut level[lane], &mut surprise[lane]];
                    let gains = [by_part[0][lane], by_part[1][lane], by_part[2][lane]];
                    expected[lane] =
                        advance(state, &mut parts, [alpha[lane], rho[lane]], gains, value);
                    [usual_drift[lane], near[lane], far[lane]] = parts;
                }
                (short[phases[0]], long[phases[1]]) = (near, far);
                see(step, expected);
                phases =
                    from_fn(|at| if phases[at] + 1 < periods[at + 1] { phases[at] + 1 } else { 0 });
            }
        }
        patterns[0] = usual_drift;
        Self { level, surprise, patterns }
    }
}

/// Values to fit to, of order one, with NaN for a gap. They reach past the opening.
pub(super) struct Sample {
    pub(super) periods: Periods,
    pub(super) values: Vec<f32>,
    first: Vec<f32>,
    drift: Vec<f32>,
}

impl Sample {
    pub(super) fn new(periods: Periods, values: Vec<f32>) -> Self {
        let cycle = opening(periods);
        // A gap in the opening takes the step that the series took at that phase in a later cycle.
        let mut last = values.iter().copied().find(|value| !value.is_nan()).unwrap_or(0.0);
        let fill = |at: usize| {
            let lags = [periods[2], periods[1]].into_iter().filter(|&period| period > 1);
            let mut later = lags.flat_map(|period| (at + period..values.len()).step_by(period));
            let step = |later: usize| {
                Some(values[later] - values[later - 1]).filter(|step| !step.is_nan())
            };
            last = if values[at].is_nan() {
                last + later.find_map(step).unwrap_or(0.0)
            } else {
                values[at]
            };
            last
        };
        let first: Vec<f32> = (0..cycle).map(fill).collect();
        let moves = values[cycle..].iter().zip(&first).map(|(later, first)| later - first);
        let drift = moves.filter(|moved| !moved.is_nan()).collect();
        Self { periods, values, first, drift }
    }
}
