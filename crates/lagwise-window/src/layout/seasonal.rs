//! Operations on the values at the target's own phase of a season.

use std::collections::BTreeMap;

use super::operation::Seasonal;
use crate::Stat;
use crate::kernel::{Kernel, SHORT, Slider, Total};

/// What a seasonal column remembers of one series.
#[derive(Default)]
pub(super) struct SeasonalState {
    /// One kernel a phase, for windows long enough to keep state.
    kernels: BTreeMap<usize, Kernel>,
    means: Option<Means>,
}

impl SeasonalState {
    /// `part` for the position `target`, from `values` that end before it.
    #[inline]
    pub(super) fn at(
        &mut self,
        part: Seasonal,
        period: usize,
        cycles: usize,
        values: &[f64],
        target: usize,
    ) -> f64 {
        // How far back the latest known value at the target's phase lies.
        let nearest = (target + 1 - values.len()).div_ceil(period) * period;
        let Some(latest) = target.checked_sub(nearest) else { return f64::NAN };
        let recent = || (0..cycles).map_while(|cycle| latest.checked_sub(cycle * period));
        match part {
            Seasonal::Lag => {
                latest.checked_sub((cycles - 1) * period).map_or(f64::NAN, |at| values[at])
            }
            Seasonal::Stat(stat) => self.stat(stat, period, cycles, values, latest),
            Seasonal::Index | Seasonal::Profile => {
                // Each value is set against the season centred on it, or else the latest whole one.
                let means = self
                    .means
                    .get_or_insert_with(|| Means::new(period, period))
                    .reaching(values, cycles * period);
                let season_end = |at: usize| (at + 1 + period / 2).max(period).min(values.len());
                let index = trimmed_mean(recent().map(|at| values[at] - means.of(season_end(at))));
                if let Seasonal::Profile = part { means.of(values.len()) + index } else { index }
            }
            Seasonal::Walk(anchor) => {
                let ahead = target + 1 - values.len();
                let means = self
                    .means
                    .get_or_insert_with(|| Means::new(anchor, period))
                    .reaching(values, cycles * period + ahead);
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
        let kernel = self.kernels.entry(if cycles <= SHORT { 0 } else { phase });
        kernel.or_insert_with(|| Kernel::new(stat, cycles)).at(stat, count, value)
    }
}

/// The mean of the last few values of each prefix of a series, for the prefixes that were lately needed.
struct Means {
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
            let mut same_phase =
                (0..4).map_while(|cycle| at.checked_sub(cycle * period)).map(|at| values[at]);
            Total::of(same_phase.find(|value| !value.is_nan()).unwrap_or(f64::NAN))
        };
        for count in self.first + self.cached.len()..=values.len() {
            self.cached.push(self.slider.at(count, filled).mean());
        }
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
