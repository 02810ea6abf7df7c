//! Operations on the values at the target's own phase of a season.

use std::collections::BTreeMap;

use super::operation::Seasonal;
use crate::Stat;
use crate::kernel::{Kernel, SELECTED, SHORT, Slider, Total};

/// What a seasonal column remembers of one series.
#[derive(Default)]
pub(super) struct SeasonalState {
    /// One kernel a phase, for windows long enough to keep state.
    kernels: BTreeMap<usize, Kernel>,
}

/// The [`Means`] of one series by source, window and period. Several columns read the same ones.
#[derive(Default)]
pub(super) struct SharedMeans(Vec<([usize; 3], Means)>);

impl SharedMeans {
    /// Those that `part` reads, if it reads any.
    pub(super) fn for_part(
        &mut self,
        source: usize,
        part: Seasonal,
        period: usize,
    ) -> Option<&mut Means> {
        let window = match part {
            Seasonal::Index | Seasonal::Profile => period,
            Seasonal::Walk(anchor) => anchor,
            Seasonal::Lag | Seasonal::Stat(_) => return None,
        };
        let key = [source, window, period];
        let place = self.0.iter().position(|(other, _)| *other == key).unwrap_or_else(|| {
            self.0.push((key, Means::new(window, period)));
            self.0.len() - 1
        });
        Some(&mut self.0[place].1)
    }
}

impl SeasonalState {
    /// `part` for the position `target`, from `values` that end before it.
    #[inline]
    pub(super) fn at(
        &mut self,
        part: Seasonal,
        period: usize,
        cycles: usize,
        means: Option<&mut Means>,
        values: &[f64],
        target: usize,
    ) -> f64 {
        // How far back the latest known value at the target's phase lies.
        let nearest = (target + 1 - values.len()).div_ceil(period) * period;
        let Some(latest) = target.checked_sub(nearest) else { return f64::NAN };
        let recent = || (0..cycles).map_while(|cycle| latest.checked_sub(cycle * period));
        match (part, means) {
            (Seasonal::Stat(stat), _) => self.stat(stat, period, cycles, values, latest),
            (Seasonal::Lag, _) | (_, None) => {
                latest.checked_sub((cycles - 1) * period).map_or(f64::NAN, |at| values[at])
            }
            (Seasonal::Index | Seasonal::Profile, Some(means)) => {
                // Each value is set against the season centred on it, or else the latest whole one.
                let means = means.reaching(values, cycles * period);
                let season_end = |at: usize| (at + 1 + period / 2).max(period).min(values.len());
                let index = trimmed_mean(recent().map(|at| values[at] - means.of(season_end(at))));
                if let Seasonal::Profile = part { means.of(values.len()) + index } else { index }
            }
            (Seasonal::Walk(_), Some(means)) => {
                let ahead = target + 1 - values.len();
                let means = means.reaching(values, cycles * period + ahead);
                let changes = recent()
                    .filter_map(|at| Some(values[at] - means.of((at + 1).checked_sub(ahead)?)));
                means.of(values.len()) + trimmed_mean(changes)
            }
        }
    }

    #[inline]
    fn stat(
        &mut self,
        stat: Stat,
        period: usize,
        cycles: usize,
        values: &[f64],
        latest: usize,
    ) -> f64 {
        let (phase, count) = (latest % period, latest / period + 1);
        let value = |cycle: usize| values[phase + cycle * period];
        if cycles <= if matches!(stat, Stat::Median | Stat::Quantile(_)) { SELECTED } else { SHORT }
        {
            return Kernel::new(stat, cycles).at(stat, count, value);
        }
        self.kernels
            .entry(phase)
            .or_insert_with(|| Kernel::new(stat, cycles))
            .at(stat, count, value)
    }
}

/// The mean of the last few values of each prefix of a series, for the prefixes that were lately needed.
pub(super) struct Means {
    slider: Slider<Total>,
    period: usize,
    /// The length of the prefix that `cached` starts with.
    first: usize,
    cached: Vec<f64>,
}

impl Means {
    fn new(window: usize, period: usize) -> Self {
        Self { slider: Slider::new(window), period, first: 0, cached: Vec::new() }
    }

    /// Covers `values` and its prefixes that are up to `back` shorter.
    #[inline]
    fn reaching(&mut self, values: &[f64], back: usize) -> &Self {
        // Twice as far is kept, since the next row may look further back.
        let (needed, kept) =
            (values.len().saturating_sub(back), values.len().saturating_sub(2 * back));
        if needed < self.first || kept > self.first + self.cached.len() {
            self.first = kept;
            self.cached.clear();
        }
        // Leaving out a gap at a seasonal peak or trough would shift the mean, so an earlier cycle fills it.
        let period = self.period;
        let filled = |at: usize| {
            if !values[at].is_nan() {
                return Total::of(values[at]);
            }
            let mut same_phase =
                (0..4).map_while(|cycle| at.checked_sub(cycle * period)).map(|at| values[at]);
            Total::of(same_phase.find(|value| !value.is_nan()).unwrap_or(f64::NAN))
        };
        let counts = self.first + self.cached.len()..values.len() + 1;
        self.cached.extend(counts.map(|count| self.slider.at(count, filled).mean()));
        self
    }

    #[inline]
    fn of(&self, prefix: usize) -> f64 {
        self.cached[prefix - self.first]
    }
}

/// The mean without the lowest and highest of three or more values, so that one level shift or
/// outlier is not taken to recur.
#[inline]
fn trimmed_mean(values: impl Iterator<Item = f64>) -> f64 {
    let (mut inner, mut count) = (0.0, 0.0);
    let (mut lowest, mut highest) = (f64::INFINITY, f64::NEG_INFINITY);
    for value in values.filter(|value| !value.is_nan()) {
        // Of the two extremes and the new value, the middle one joins the sum.
        if count >= 2.0 {
            inner += value.max(lowest).min(highest);
        }
        (lowest, highest, count) = (lowest.min(value), highest.max(value), count + 1.0);
    }
    if count > 2.0 { inner / (count - 2.0) } else { (lowest + highest) / 2.0 }
}
