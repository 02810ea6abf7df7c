//! A series' *course*: its seasonally adjusted, detrended level, from which outliers are measured.

use lagwise_core::Panel;

use crate::robust::{median, quantile};

/// A pattern is judged on at least so many cycles, and on the last so many at most.
const FEWEST_CYCLES: usize = 3;
const MOST_CYCLES: usize = 40;
/// The share of a low value of the series that is added before a logarithm, so that zero has one.
const OFFSET: f64 = 0.25;
/// It grows by this times the share of zeros, since where they are common a fall to zero is no great event.
const OFFSET_FOR_ZEROS: f64 = 20.0;
/// Evidence that series share is learned from so many of them.
const SAMPLED_SERIES: usize = 256;

/// The scale on which a series' season and noise are taken to be constant.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Link {
    /// `y / unit`, for a series with negative values.
    Linear { unit: f64 },
    /// `ln(y / unit + offset)`, for one without.
    Log { unit: f64, offset: f64 },
}

impl Link {
    /// Nothing for a series in which half of the values or more are zero: there, the spikes are the data.
    pub(crate) fn of(values: &[f64]) -> Option<Self> {
        let zeros = values.iter().filter(|&&value| value == 0.0).count();
        let count = values.iter().filter(|value| !value.is_nan()).count();
        if 2 * zeros >= count {
            return None;
        }
        let sizes = values.iter().step_by(1 + values.len() / 500).map(|value| value.abs());
        let unit = Some(quantile(sizes.filter(|&size| size > 0.0), 0.25))
            .filter(|unit| unit.is_normal())?;
        let offset = OFFSET + OFFSET_FOR_ZEROS * zeros as f64 / count as f64;
        let is_signed = values.iter().any(|&value| value < 0.0);
        Some(if is_signed { Self::Linear { unit } } else { Self::Log { unit, offset } })
    }

    /// A low value of the series.
    pub(crate) fn unit(self) -> f64 {
        let (Self::Linear { unit } | Self::Log { unit, .. }) = self;
        unit
    }

    #[inline]
    fn apply(self, value: f64) -> f64 {
        match self {
            Self::Linear { unit } => value / unit,
            Self::Log { unit, offset } => (value / unit + offset).ln(),
        }
    }

    fn invert(self, linked: f64) -> f64 {
        match self {
            Self::Linear { unit } => linked * unit,
            Self::Log { unit, offset } => (linked.exp() - offset).max(0.0) * unit,
        }
    }
}

/// A series on its link's scale, less its seasonal pattern and its median slope, with its gaps closed up.
pub(crate) struct Course {
    pub(crate) link: Link,
    /// The position of each of `values`.
    pub(crate) positions: Vec<usize>,
    /// What is left: a level that wanders, noise, and effects.
    pub(crate) values: Vec<f64>,
    pattern: Vec<f64>,
    slope: f64,
}

impl Course {
    /// Uses the longest of `seasons` that has come round often enough.
    pub(crate) fn of(values: &[f64], link: Link, seasons: &[usize]) -> Self {
        let linked: Vec<f64> = values.iter().map(|&value| link.apply(value)).collect();
        let pattern = Self::season(values.len(), seasons)
            .map_or(vec![0.0], |period| pattern(&linked, period));
        let rest = linked.iter().zip(pattern.iter().cycle()).map(|(value, part)| value - part);
        let (positions, mut values): (Vec<usize>, Vec<f64>) =
            rest.enumerate().filter(|(_, value)| value.is_finite()).unzip();
        // Over a tenth of the series, a trend outweighs the noise, and most pairs still span no shift.
        let lag = (values.len() / 10).max(1);
        let pairs = (lag..values.len()).step_by(1 + values.len() / 200);
        let slope = median(pairs.map(|at| {
            (values[at] - values[at - lag]) / (positions[at] - positions[at - lag]) as f64
        }));
        let slope = if slope.is_finite() { slope } else { 0.0 };
        values.iter_mut().zip(&positions).for_each(|(value, &at)| *value -= slope * at as f64);
        Self { link, positions, values, pattern, slope }
    }

    pub(crate) fn season(length: usize, seasons: &[usize]) -> Option<usize> {
        seasons.iter().copied().rfind(|&period| period > 1 && length / period >= FEWEST_CYCLES)
    }

    /// The value, in the series' own units, that a level of [`values`](Self::values) stands for at a position.
    pub(crate) fn value_at(&self, position: usize, level: f64) -> f64 {
        self.link.invert(level + self.seasonal(position) + self.slope * position as f64)
    }

    pub(crate) fn seasonal(&self, position: usize) -> f64 {
        self.pattern[position % self.pattern.len()]
    }

    pub(crate) fn period(&self) -> usize {
        self.pattern.len()
    }

    pub(crate) fn slope(&self) -> f64 {
        self.slope
    }
}

/// Each phase's median distance from the centred mean of one cycle, as in a classical decomposition.
fn pattern(values: &[f64], period: usize) -> Vec<f64> {
    let skipped = (values.len() / period).saturating_sub(MOST_CYCLES) * period;
    // A gap takes the value of a cycle earlier, so that each mean is of every phase.
    let (values, mut filled) = (&values[skipped..], values[skipped..].to_vec());
    for at in period..filled.len() {
        if !filled[at].is_finite() {
            filled[at] = filled[at - period];
        }
    }
    let mut sums = vec![(0.0, 0.0)];
    sums.extend(filled.iter().scan((0.0, 0.0), |total, &value| {
        *total = if value.is_finite() { (total.0 + value, total.1 + 1.0) } else { *total };
        Some(*total)
    }));
    let cycle = |start: usize| {
        (sums[start + period].0 - sums[start].0) / (sums[start + period].1 - sums[start].1)
    };
    let centres = period / 2..values.len() - period / 2;
    let distance =
        |at: usize| values[at] - (cycle(at - period / 2) + cycle(at - (period - 1) / 2)) / 2.0;
    let of_phase = |phase| {
        median(
            (phase..values.len()).step_by(period).filter(|at| centres.contains(at)).map(distance),
        )
    };
    (0..period).map(of_phase).map(|part| if part.is_nan() { 0.0 } else { part }).collect()
}

/// The series from which stages learn what series share.
pub(crate) fn sample(panel: &Panel) -> Panel {
    panel.sample(SAMPLED_SERIES)
}
