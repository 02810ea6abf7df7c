//! Choosing the gains and the scale, by the absolute errors of replays over the recent values.

use std::array::from_fn;

use serde::{Deserialize, Serialize};

use super::recursion::{Gains, Lanes, Learning, Periods, Sample, opening};

const LANES: usize = 8;

/// Pairs of α and ρ, from noise about a level through a random walk to a smooth curve.
const DYNAMICS: [[f32; 2]; LANES] = [
    [0.02, 0.0],
    [0.08, 0.0],
    [0.25, 0.0],
    [0.55, 0.0],
    [1.0, 0.0],
    [1.0, 0.6],
    [0.03, 0.5],
    [0.03, 0.85],
];

const STEADY: Learning = Learning { prior: 0.0, floor: 0.03 };
const CHANGING: Learning = Learning { prior: 0.0, floor: 0.2 };
const FAINT: Learning = Learning { prior: 2.0, floor: 0.1 };
/// How the short season and the long one learn, the simplest first.
const SEASONS: [[Learning; 2]; LANES] = [
    [Learning::NEVER, Learning::NEVER],
    [Learning { prior: 8.0, floor: 0.03 }, Learning::NEVER],
    [STEADY, Learning::NEVER],
    [CHANGING, Learning::NEVER],
    [Learning { prior: 0.0, floor: 0.5 }, Learning::NEVER],
    [STEADY, FAINT],
    [CHANGING, FAINT],
    [STEADY, Learning { prior: 0.0, floor: 0.1 }],
];
/// A drift that is the mean of all steps so far, and one that follows the latest.
const STEADY_DRIFT: Learning = Learning { prior: 0.0, floor: 0.001 };
const CHANGING_DRIFT: Learning = Learning { prior: 0.0, floor: 0.03 };

/// The map from values to numbers of order one, which 24 bits can hold.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub(super) struct Scale {
    /// If it takes logarithms, the value that lower ones count as.
    least: Option<f64>,
    centre: f64,
    unit: f64,
}

impl Scale {
    /// The scale, the values on it, and the mean logarithm of its slope at those that are scored.
    fn fit(values: &[f64], least: Option<f64>, scored_from: usize) -> (Self, Vec<f32>, f64) {
        let linked: Vec<f64> = values.iter().map(|&value| link(least, value)).collect();
        let present = |from: usize| linked[from..].iter().copied().filter(|value| !value.is_nan());
        let centre = present(0).next_back().unwrap_or(0.0);
        let reach = present(0).map(|value| (value - centre).abs()).fold(0.0, f64::max);
        let unit = [reach, centre.abs()].into_iter().find(|unit| unit.is_normal()).unwrap_or(1.0);
        let mean = || present(scored_from).sum::<f64>() / present(scored_from).count() as f64;
        let slope = -unit.ln() - least.map_or(0.0, |_| mean());
        let scaled = linked.iter().map(|value| ((value - centre) / unit) as f32).collect();
        (Self { least, centre, unit }, scaled, slope)
    }

    #[inline]
    pub(super) fn apply(self, value: f64) -> f32 {
        /// Keeps every sum of the recursion finite.
        const LARGEST: f32 = 1e12;
        (((link(self.least, value) - self.centre) / self.unit) as f32).clamp(-LARGEST, LARGEST)
    }

    #[inline]
    pub(super) fn invert(self, scaled: f32) -> f64 {
        let linked = self.centre + self.unit * f64::from(scaled);
        self.least.map_or(linked, |_| linked.exp()).clamp(f64::MIN, f64::MAX)
    }
}

#[inline]
fn link(least: Option<f64>, value: f64) -> f64 {
    least.map_or(value, |least| if value < least { least.ln() } else { value.ln() })
}

/// The best of some gains, the first of equals, with the sum of its absolute errors.
fn best(mut gains: [Gains; LANES], sample: &Sample) -> (Gains, f32) {
    for (part, _) in sample.periods.iter().enumerate().skip(1).filter(|&(_, &period)| period == 1) {
        gains.iter_mut().for_each(|gains| gains.parts[part] = Learning::NEVER);
    }
    let mut losses = [0.0; LANES];
    Lanes::replay(&gains, sample, |step, expected| {
        let value = sample.values[step];
        if !value.is_nan() {
            losses = from_fn(|lane| losses[lane] + (value - expected[lane]).abs());
        }
    });
    let lane =
        (1..LANES).fold(0, |best, lane| if losses[lane] < losses[best] { lane } else { best });
    (gains[lane], losses[lane])
}

/// The gains and the scale for `values`, which reach past the opening, and the values on that scale.
/// The search goes along one kind of setting at a time, from the seasons of an `earlier` fit.
pub(super) fn search(
    values: &[f64],
    periods: Periods,
    earlier: Option<Gains>,
) -> (Gains, Scale, Sample) {
    let dynamics = |from: Gains| DYNAMICS.map(|[alpha, rho]| Gains { alpha, rho, ..from });
    let [short, long] =
        earlier.map_or(SEASONS[LANES - 1], |gains| [gains.parts[1], gains.parts[2]]);
    let start = Gains { alpha: 1.0, rho: 0.0, parts: [STEADY_DRIFT, short, long] };
    let on_scale = |least: Option<f64>| {
        let (scale, scaled, slope) = Scale::fit(values, least, opening(periods));
        let sample = Sample::new(periods, scaled);
        let (gains, loss) = best(dynamics(start), &sample);
        (f64::from(loss).ln() - slope, gains, scale, sample)
    };
    let lowest = values.iter().copied().fold(f64::INFINITY, f64::min);
    let plain = on_scale(None);
    let logged = (lowest > 0.0).then(|| on_scale(Some(lowest / 2.0)));
    let (_, gains, scale, sample) = logged.filter(|logged| logged.0 < plain.0).unwrap_or(plain);

    let seasons =
        SEASONS.map(|[short, long]| Gains { parts: [STEADY_DRIFT, short, long], ..gains });
    let mut chosen = if periods[1] > 1 { best(seasons, &sample).0 } else { gains };
    if chosen != gains {
        chosen = best(dynamics(chosen), &sample).0;
    }
    let Gains { alpha, rho, parts: [_, short, long] } = chosen;
    let nearby = [
        chosen,
        Gains { parts: [Learning::NEVER, short, long], ..chosen },
        Gains { parts: [CHANGING_DRIFT, short, long], ..chosen },
        Gains { alpha: alpha * 0.6, ..chosen },
        Gains { alpha: (alpha * 1.5).min(1.0), ..chosen },
        Gains { rho: rho - 0.2, ..chosen },
        Gains { rho: f32::midpoint(rho, 0.95).min(rho + 0.25), ..chosen },
        Gains { alpha: alpha * 0.5, rho: f32::midpoint(rho, 0.8), ..chosen },
    ];
    (best(nearby, &sample).0, scale, sample)
}
