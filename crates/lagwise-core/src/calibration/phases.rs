//! How a quantity varies with the phases of a series' seasons.

/// With fewer cycles, a phase cannot be told from chance.
const FEWEST_CYCLES: usize = 3;
const MOST_CYCLES: usize = 32;
/// A season of up to so many steps keeps every phase apart. In a longer one, neighbours are pooled
/// until each part has about `PART_VALUES` values.
const SHORT_SEASON: usize = 24;
const PART_VALUES: usize = 12;

/// A mean, and for each season what its phases add to it.
pub(super) struct ByPhase {
    mean: f64,
    /// Each season's period, and the effects of its parts from the first step after the values.
    seasons: Vec<(usize, Vec<f64>)>,
}

impl ByPhase {
    /// Takes the seasons' effects off `values` in turn. Each phase's mean is shrunk by the share of
    /// its variance that chance explains, so noise gives no effects and a schedule full ones.
    pub(super) fn new(values: &[f64], periods: &[usize], mean: f64) -> Self {
        let mut found = Self { mean, seasons: Vec::new() };
        let mut rest: Vec<f64> = Vec::new();
        for &period in periods.iter().filter(|&&period| values.len() / period >= FEWEST_CYCLES) {
            if rest.is_empty() {
                rest.extend(values.iter().rev().map(|value| value - mean));
            }
            let used = rest.len().min(MOST_CYCLES.saturating_mul(period));
            let parts = (used / PART_VALUES).max(SHORT_SEASON / 2);
            let parts = if period <= SHORT_SEASON { period } else { parts.min(period) };
            let backwards: Vec<usize> =
                (0..period).rev().map(|phase| phase * parts / period).collect();
            let effects = shrunk_means(backwards.iter().copied().cycle().zip(&rest[..used]), parts);
            rest.iter_mut()
                .zip(backwards.iter().cycle())
                .for_each(|(value, &part)| *value -= effects[part]);
            found.seasons.push((period, effects));
        }
        found
    }

    /// The value expected at a step after the values, counted from 0.
    pub(super) fn at(&self, step: usize) -> f64 {
        let effect =
            |(period, effects): &(usize, Vec<f64>)| effects[step % period * effects.len() / period];
        self.mean + self.seasons.iter().map(effect).sum::<f64>()
    }
}

/// Each group's distance from the mean of all, as a one-way random effects model estimates it.
fn shrunk_means<'a>(values: impl Iterator<Item = (usize, &'a f64)>, groups: usize) -> Vec<f64> {
    let (mut tallies, mut squares) = (vec![(0.0, 0.0); groups], 0.0);
    for (group, value) in values.filter(|(_, value)| !value.is_nan()) {
        tallies[group] = (tallies[group].0 + value, tallies[group].1 + 1.0);
        squares += value * value;
    }
    let (mut total, mut count, mut explained, mut seen) = (0.0, 0.0, 0.0, 0.0);
    for &(sum, size) in tallies.iter().filter(|tally| tally.1 > 0.0) {
        (total, count, explained, seen) =
            (total + sum, count + size, explained + sum * sum / size, seen + 1.0);
    }
    let within = (squares - explained).max(0.0) / (count - seen);
    let between = (explained - total * total / count - (seen + 1.0) * within) / count;
    let effect = |&(sum, size): &(f64, f64)| match between > 0.0 && size > 0.0 {
        true => (sum / size - total / count) * between / (between + within / size),
        false => 0.0,
    };
    tallies.iter().map(effect).collect()
}
