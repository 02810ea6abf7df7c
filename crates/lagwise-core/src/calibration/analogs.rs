//! A series' past values at the same phase, as a second opinion on a step's quantiles.
//!
//! Where a series keeps returning to one distribution, as a river's flow or a server's load does,
//! those values show its ceiling, its modes and its skew better than pooled errors can.

use super::profile::Profile;
use crate::internal::Sort;

/// The levels at which the two opinions are blended. Past the outermost, the tails keep their shape.
pub(super) const LEVELS: [f64; 5] = [0.1, 0.3, 0.5, 0.7, 0.9];
/// The fewest values that have such quantiles, and the most that are read with a season and with none.
const FEWEST: usize = 6;
const MOST_CYCLES: usize = 24;
const MOST_VALUES: usize = 100;
/// The weight that is assumed, the heaviest, and the independent errors at which backtests count half.
const USUAL_WEIGHT: f64 = 0.4;
const HEAVIEST: f64 = 0.8;
const WEIGHT_WORTH: f64 = 300.0;

/// A value for each of [`LEVELS`].
pub(super) type Knots = [f32; 5];

/// The quantiles at each phase that so many steps meet, in the longest season that has enough cycles.
pub(super) struct Analogs(Vec<Option<Knots>>);

impl Analogs {
    pub(super) fn new(profile: &Profile, seasons: &[usize], steps: usize) -> Self {
        let values = &profile.values;
        let period = seasons
            .iter()
            .copied()
            .rev()
            .find(|period| values.len() / period >= FEWEST)
            .unwrap_or(1);
        let (most, mut sorted) = (if period == 1 { MOST_VALUES } else { MOST_CYCLES }, Vec::new());
        let at_phase = |phase: usize| {
            let past = values.iter().rev().skip(period - 1 - phase).step_by(period).take(most);
            sorted.clear();
            sorted.extend(past.filter(|value| !value.is_nan()));
            sorted.order();
            (sorted.len() >= FEWEST)
                .then(|| LEVELS.map(|level| crate::shape::order_statistic(&sorted, level) as f32))
        };
        Self((0..period.min(steps.max(1))).map(at_phase).collect())
    }

    pub(super) fn at(&self, step: usize) -> Option<Knots> {
        self.0[step % self.0.len()]
    }
}

/// How far the analogs would move a step's `own` quantiles at full weight. They count as far as they
/// agree on the width and the middle, since a forecast that differs knows something that they do not.
pub(super) fn pull(analogs: Knots, own: [f64; 5]) -> [f64; 5] {
    let (analogs, width) = (analogs.map(f64::from), own[4] - own[0]);
    let ratio = width / (analogs[4] - analogs[0]);
    // A wider forecast is let off more lightly, since its width may be mere caution.
    let likeness = ratio.powi(4).min((2.0 / ratio).powi(2)).min(1.0);
    let share = likeness / (1.0 + (2.0 * (own[2] - analogs[2]) / width).powi(2));
    std::array::from_fn(|knot| if share > 0.0 { share * (analogs[knot] - own[knot]) } else { 0.0 })
}

/// The weight with the least pinball loss, drawn towards the usual one. Each case is the actual
/// value's distance from each own quantile and the pull on it, and they are worth `evidence` in all.
pub(super) fn weight(cases: &[([f64; 5], [f64; 5])], evidence: f64) -> f64 {
    let slope = |weight: f64| -> f64 {
        let terms = cases.iter().flat_map(|(errors, pulls)| errors.iter().zip(pulls).zip(LEVELS));
        terms.map(|((error, pull), level)| pull * (f64::from(*error < weight * pull) - level)).sum()
    };
    // The loss is convex, so its slope changes sign once.
    let (mut least, mut most) = (0.0, HEAVIEST);
    for _ in 0..6 {
        let middle = 0.5 * (least + most);
        *if slope(middle) > 0.0 { &mut most } else { &mut least } = middle;
    }
    let worth = WEIGHT_WORTH;
    (evidence * 0.5 * (least + most) + worth * USUAL_WEIGHT) / (evidence + worth)
}
