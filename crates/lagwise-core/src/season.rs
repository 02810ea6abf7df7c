//! Finding seasonal periods in the values themselves.
//!
//! A series has the period `p` if, when its changes are cut into cycles of `p` steps, the cycles
//! agree on the size and phase of some harmonic. Each harmonic is judged against its own scatter
//! from cycle to cycle, so trends, random walks and coloured noise are not mistaken for seasons.
//! The clearest period is removed, and the search goes on in what is left.
//!
//! ```
//! let week = [3.0, 2.0, 2.0, 4.0, 6.0, 9.0, 8.0];
//! let sales: Vec<f64> = (0..42).map(|day| week[day % 7] + 0.1 * day as f64).collect();
//! assert_eq!(lagwise_core::season::of_values(&sales), [7]);
//! ```

use std::collections::BTreeMap;
use std::f64::consts::TAU;

use crate::Panel;
use crate::internal::{Sort, parallel};

/// Periods of the calendar, which need less evidence than others, and two cycles in place of four.
const USUAL_PERIODS: [usize; 17] =
    [4, 5, 7, 12, 24, 48, 52, 96, 144, 168, 288, 336, 365, 672, 1008, 1440, 2016];
const LONGEST_OTHER_PERIOD: usize = 400;
/// Only so many of a series' latest values are read.
const TAIL: usize = 4096;
const HARMONICS: usize = 8;
const MOST_ROUNDS: usize = 5;

/// The seasonal periods that are found in at least `0.1 n + 0.5 √n` of a sample of `n` series,
/// shortest first.
///
/// It reads an even sample of 16 to 200 series, so a large panel takes no longer than a small one.
pub fn of_panel(panel: &Panel) -> Vec<usize> {
    merged(elected(panel, |tail, leniency| merged(search(tail, leniency, &[], usize::MAX))))
}

/// The periods of up to `longest` steps that a fair share of a panel's series have beside its own seasons.
#[doc(hidden)]
pub fn beside_known(panel: &Panel, longest: usize) -> Vec<usize> {
    // With seasons already known, another needs as much evidence as an unusual period does.
    const STRICTNESS: f64 = 5.0;
    let known = panel.seasons();
    elected(panel, |tail, _| search(tail, -STRICTNESS, known, longest).split_off(known.len()))
}

/// The periods that `find` gives for enough of a sample's tails, with the leniency that their number allows.
fn elected(panel: &Panel, find: impl Fn(&[f64], f64) -> Vec<usize> + Sync) -> Vec<usize> {
    const VALUES_READ: usize = 40_000;
    let tails: Vec<_> = panel.sampled().map(|series| tail(series.values())).collect();
    let tails: Vec<_> = tails.into_iter().filter(|tail| tail.len() > 8).collect();
    let values: usize = tails.iter().map(|tail| tail.len()).sum();
    let count = (VALUES_READ * tails.len() / values.max(1)).clamp(16, 200).min(tails.len());
    let sample = (0..count).map(|rank| tails[rank * tails.len() / count]);
    // Chance findings scatter over the periods, so a vote needs less evidence than a lone series.
    let leniency = (count as f64).ln().min(3.0);
    let quorum = 0.1 * count as f64 + 0.5 * (count as f64).sqrt();
    let mut votes = BTreeMap::new();
    for period in parallel::map(sample, |tail| find(tail, leniency)).concat() {
        *votes.entry(period).or_insert(0.0) += 1.0;
    }
    votes.into_iter().filter(|&(_, votes)| votes >= quorum).map(|(period, _)| period).collect()
}

/// The seasonal periods of one series, shortest first; empty for none. NaN is a gap.
///
/// It finds periods up to 400 steps, and days or weeks of minutes up to 2,016. One that is within
/// a sixtieth of a period of the calendar is taken for that.
pub fn of_values(values: &[f64]) -> Vec<usize> {
    merged(search(tail(values), 0.0, &[], usize::MAX))
}

/// The `known` periods, and then those of up to `longest` steps in the order found.
fn search(values: &[f64], leniency: f64, known: &[usize], longest: usize) -> Vec<usize> {
    let mut changes = changes(values);
    // A harmonic this weak is rounding, or the trace of a period that was removed.
    let floor = 1e-4 * changes.iter().map(|change| change * change).sum::<f64>();
    let others = (2..=LONGEST_OTHER_PERIOD.min(changes.len() / 4))
        .filter(|&period| USUAL_PERIODS.iter().all(|usual| 60 * usual.abs_diff(period) > period));
    let usual = USUAL_PERIODS.into_iter().filter(|period| 2 * period <= changes.len());
    // Noise passes these hurdles, at some period or other, in about one series in thirty.
    let hurdles: Vec<_> = usual
        .map(|period| (period, if period <= 24 { 5.0 } else { 6.0 } - leniency))
        .chain(others.map(|period| (period, 7.0 + (period as f64).ln())))
        .filter(|&(period, _)| period <= longest)
        .collect();
    let (mut found, steps) = (known.to_vec(), changes.len());
    for &period in known.iter().filter(|&&period| period <= steps / 4) {
        remove_pattern(&mut changes, period);
    }
    while found.len() < MOST_ROUNDS && floor > 0.0 {
        let margins = hurdles
            .iter()
            .map(|&(period, hurdle)| (period, evidence(&changes, period, &found, floor) - hurdle));
        let mut passed: Vec<_> = margins.filter(|&(_, margin)| margin > 0.0).collect();
        passed.order_by(|left, right| right.1.total_cmp(&left.1));
        let Some(&(clearest, _)) = passed.first() else { break };
        // Two years of months share one year's harmonics, and must earn their place with their own.
        let divides = |&period: &usize| {
            period >= 7
                && USUAL_PERIODS.contains(&period)
                && [2, 3, 4].map(|times| times * period).contains(&clearest)
        };
        let period = passed.iter().map(|&(period, _)| period).find(divides).unwrap_or(clearest);
        remove_pattern(&mut changes, period);
        found.push(period);
    }
    found
}

/// The latest values, from one that is observed to the last that is.
fn tail(values: &[f64]) -> &[f64] {
    let end = values.iter().rposition(|value| value.is_finite()).map_or(0, |last| last + 1);
    let values = &values[end.saturating_sub(TAIL)..end];
    &values[values.iter().position(|value| value.is_finite()).unwrap_or(0)..]
}

/// The changes from step to step, of order one, with outliers clipped and their own trend removed.
fn changes(values: &[f64]) -> Vec<f64> {
    let Some((&first, later)) = values.split_first() else { return Vec::new() };
    let since_last = |last: &mut f64, &value: &f64| {
        Some(if value.is_finite() { value - std::mem::replace(last, value) } else { 0.0 })
    };
    let mut changes: Vec<_> = later.iter().scan(first, since_last).collect();
    let mut sizes: Vec<_> =
        changes.iter().map(|change| change.abs()).filter(|&size| size > 0.0).collect();
    if sizes.is_empty() {
        return Vec::new();
    }
    let rank = (sizes.len() - 1) * 9 / 10;
    let large = *sizes.select(rank).1;
    changes.iter_mut().for_each(|change| *change = (*change / large).clamp(-4.0, 4.0));
    remove_pattern(&mut changes, 1);
    // What is left of a straight line is only rounding.
    if changes.iter().all(|change| change.abs() < 1e-6) { Vec::new() } else { changes }
}

/// How unlikely, in nats, the agreement between cycles of `period` would be by chance.
fn evidence(changes: &[f64], period: usize, found: &[usize], floor: f64) -> f64 {
    /// What one harmonic of noise passes one time in twelve.
    const CHANCE: f64 = 2.5;
    let turns: [_; HARMONICS] =
        std::array::from_fn(|index| (TAU * (index + 1) as f64 / period as f64).sin_cos());
    let doubled_cosines = turns.map(|(_, cosine)| 2.0 * cosine);
    let (mut sums, mut powers) = ([[0.0; 2]; HARMONICS], [floor; HARMONICS]);
    for cycle in changes.rchunks_exact(period) {
        // Goertzel's recursion gives a Fourier coefficient for one multiplication a value.
        let (mut last, mut before) = ([0.0; HARMONICS], [0.0; HARMONICS]);
        for &change in cycle {
            for at in 0..HARMONICS {
                let next = (change - before[at]) + doubled_cosines[at] * last[at];
                (before[at], last[at]) = (last[at], next);
            }
        }
        for (at, (sine, cosine)) in turns.into_iter().enumerate() {
            let (real, imaginary) = (last[at] - cosine * before[at], sine * before[at]);
            sums[at] = [sums[at][0] + real, sums[at][1] + imaginary];
            powers[at] += real * real + imaginary * imaginary;
        }
    }
    let cycles = (changes.len() / period) as f64;
    // A pattern that drifts leaves power beside its own harmonics when it is removed.
    let is_new = |harmonic: &usize| {
        found.iter().all(|&known| {
            let in_known = (harmonic * known) as f64 / period as f64;
            let reach = (1.5 * known as f64 / changes.len() as f64).max(0.06);
            in_known < 0.5 || (in_known - in_known.round()).abs() > reach
        })
    };
    let surprise = |harmonic: usize| {
        let [real, imaginary] = sums[harmonic - 1];
        let coherence = (real * real + imaginary * imaginary) / (cycles * powers[harmonic - 1]);
        // The highest harmonic of an even period has no imaginary part.
        let freedom = if 2 * harmonic == period { 0.5 } else { 1.0 } * (cycles - 1.0);
        (-freedom * (1.0 - coherence).ln() - CHANCE).max(0.0)
    };
    (1..=HARMONICS.min(period / 2)).filter(is_new).map(surprise).sum()
}

/// Subtracts each phase's mean and, given four cycles, its trend, since patterns grow and fade.
fn remove_pattern(changes: &mut [f64], period: usize) {
    let has_trend = changes.len() >= 4 * period;
    for phase in 0..period {
        let same_phase = changes[phase..].iter().step_by(period);
        let count = same_phase.len() as f64;
        let times = || (0..).map(|cycle| f64::from(cycle) - (count - 1.0) / 2.0);
        let mean = same_phase.clone().sum::<f64>() / count;
        let moment: f64 = same_phase.zip(times()).map(|(change, time)| change * time).sum();
        let slope = if has_trend { 12.0 * moment / (count * (count * count - 1.0)) } else { 0.0 };
        for (change, time) in changes[phase..].iter_mut().step_by(period).zip(times()) {
            *change -= mean + slope * time;
        }
    }
}

/// Joins periods that are harmonics of one season, as 4 and 6 are of 12, but keeps a day apart
/// from its week.
fn merged(mut periods: Vec<usize>) -> Vec<usize> {
    periods.order();
    for longer in 1..periods.len() {
        for shorter in 0..longer {
            let (short, long) = (periods[shorter], periods[longer]);
            let most = if short < 5 { long.max(4 * short) } else { 4 * short };
            if let Some(common) = (long..=most).step_by(long).find(|common| common % short == 0) {
                periods[longer] = common;
                periods.remove(shorter);
                return merged(periods);
            }
        }
    }
    // Beside a day, a period that divides its week is a harmonic of that week.
    if let Some(&day) = periods.iter().find(|&day| *day >= 24 && USUAL_PERIODS.contains(&(7 * day)))
    {
        let is_harmonic = |period: &usize| *period != day && (7 * day).is_multiple_of(*period);
        if periods.extract_if(.., |period| is_harmonic(period)).count() > 0 {
            periods.insert(periods.partition_point(|&period| period < 7 * day), 7 * day);
        }
    }
    periods
}
