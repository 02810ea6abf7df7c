//! What a series' own history says of its coming errors, whichever model forecasts it.

use super::phases::ByPhase;
use crate::Series;

/// The noise, as a share of the level, that is assumed before a series shows any.
const ASSUMED_NOISE: f64 = 0.1;
/// Its weight in a series of `k` values is this over `k²`: a quarter for three, and next to nothing for twenty.
const ASSUMED_WORTH: f64 = 2.5;
/// The most differences that one measure of noise reads.
const MOST_PAIRS: usize = 256;
/// Between zeros, fewer differences than this say less than the values' deviation does.
const FEWEST_SPARSE_PAIRS: usize = 8;
/// The mean absolute value of normal noise, over its squared mean root.
const ROOT_TO_MEAN: f64 = 1.18;

/// The end of one series' history. Sizes are shares of its `level`.
///
/// In a series that has zeros and nothing below them, the zeros are a matter of their own, and
/// every size is that of the other values.
pub(super) struct Profile {
    /// The mean absolute value; 0 if there is nothing to go by.
    pub(super) level: f64,
    /// The step between the values that it can take, in its own units; 0 if it takes any.
    pub(super) unit: f64,
    pub(super) is_signed: bool,
    /// The values, with gaps for those zeros.
    pub(super) values: Vec<f64>,
    pub(super) count: usize,
    pub(super) zeros: Option<Zeros>,
    /// The lag at which the series changes least: 1 or a season.
    pub(super) lag: usize,
    /// The logarithm of the noise 1, 2, 4, ... steps ahead, as far as it was measured.
    noise: Vec<f64>,
    /// The logarithms of the latest changes' size over the usual one, by two memories.
    pub(super) unrest: [f64; 2],
    /// The logarithm of the mean change over the typical one, which spikes raise.
    pub(super) spikiness: f64,
    /// The logarithm of the mean change at that lag, trend and spikes included.
    pub(super) log_change: f64,
    /// The root of each phase's change, over the mean root.
    pub(super) phases: ByPhase,
}

/// How often a series is zero.
pub(super) struct Zeros {
    pub(super) share: f64,
    pub(super) recent_share: f64,
    /// The steps since its last other value.
    pub(super) run: usize,
    pub(super) phases: ByPhase,
}

impl Profile {
    /// The profile of a series' first `len` values, for so many `steps` after them. A value counts
    /// half at the age `memory`, and `unit` is that of the panel's counts.
    pub(super) fn new(
        series: Series<'_>,
        len: usize,
        steps: usize,
        memory: usize,
        unit: f64,
    ) -> Self {
        let past = &series.values()[..len];
        // A series that has lain at zero is remembered for longer, since it may well wake.
        let idle = past.iter().rev().position(|value| value.abs() > 0.0).unwrap_or(0);
        let memory = memory.max(idle).max(1);
        let window = &past[len.saturating_sub(memory.saturating_mul(4))..];
        let seasons = series.panel().seasons();
        let is_signed = window.iter().any(|&value| value < 0.0);
        let has_zeros = !is_signed && window.contains(&0.0);
        let is_count = unit > 0.0 && window.iter().all(|&value| is_multiple(value, unit));
        let unit = if is_count { unit } else { 0.0 };

        let gap = |&value: &f64| if has_zeros && value == 0.0 { f64::NAN } else { value };
        let mut values: Vec<f64> = window.iter().map(gap).collect();
        let (level, count) = fading_mean(values.iter().map(|value| value.abs()), memory as f64);
        let level = if count == 0 && has_zeros { unit } else { level };
        values.iter_mut().for_each(|value| *value /= level);

        let changes = Changes { values: &values, seasons, memory, is_sparse: has_zeros };
        let lag = changes.calmest(changes.periods()).unwrap_or(1);
        let (roots, root) = changes.roots(lag);
        // From step to step, a phase's change is mostly the season's own slope, which is no error.
        let phases = match changes.calmest(seasons.iter().copied()).filter(|&season| season != lag)
        {
            Some(season) => ByPhase::new(&changes.roots(season).0, seasons, 1.0),
            None => ByPhase::new(&roots, seasons, 1.0),
        };
        let mean = |half_life: f64, power: i32| {
            let latest = &roots[roots.len().saturating_sub((6.0 * half_life) as usize)..];
            let (mean, count) = fading_mean(latest.iter().map(|root| root.powi(power)), half_life);
            if count == 0 { 1.0 } else { mean }
        };
        let unrest =
            [3.0, memory as f64 / 6.0].map(|half_life| 2.0 * (0.2 + 0.8 * mean(half_life, 1)).ln());

        // Rounding to whole numbers is itself a noise of a quarter of a unit.
        let least = if level > 0.0 { 0.25 * unit / level } else { 0.0 };
        let (noise, squares) = (changes.by_lead(steps, count, least), mean(memory as f64, 2));
        Self {
            level,
            unit,
            is_signed,
            count,
            zeros: has_zeros.then(|| Zeros::new(window, seasons, memory, idle)),
            lag,
            log_change: (root * root * squares).ln().max(noise[0]),
            noise,
            unrest,
            spikiness: (squares / ROOT_TO_MEAN).ln(),
            phases,
            values,
        }
    }

    /// The mean size of a change, spikes included, in the series' own units.
    pub(super) fn mean_change(&self) -> f64 {
        self.level * self.log_change.exp()
    }

    /// The logarithm of the noise at a lead, in steps from 1. Past those measured, it grows as a
    /// power of the lead: as it last did, or halfway to a random walk's if that is faster.
    pub(super) fn log_noise(&self, lead: usize) -> f64 {
        let (place, last) = ((lead as f64).log2(), self.noise.len() - 1);
        let below = (place as usize).min(last);
        let rise = match self.noise.get(below + 1) {
            Some(next) => next - self.noise[below],
            None => {
                let walk = 0.5 * std::f64::consts::LN_2;
                let span = last.min(2);
                let lately = (self.noise[last] - self.noise[last - span]) / span.max(1) as f64;
                if span == 0 { walk } else { lately.max(0.5 * (lately + walk)).min(3.0 * walk) }
            }
        };
        self.noise[below] + rise * (place - below as f64)
    }
}

impl Zeros {
    fn new(window: &[f64], seasons: &[usize], memory: usize, run: usize) -> Self {
        let flag = |&value: &f64| if value.is_nan() { value } else { f64::from(value == 0.0) };
        let flags: Vec<f64> = window.iter().map(flag).collect();
        let (share, count) = fading_mean(flags.iter().copied(), memory as f64);
        // Jeffreys' half an observation keeps a series of zeros from certainty.
        let share = (share * count as f64 + 0.5) / (count + 1) as f64;
        let recent_share = fading_mean(flags.iter().copied(), memory as f64 / 8.0).0;
        Self { share, recent_share, run, phases: ByPhase::new(&flags, seasons, share) }
    }
}

/// The errors that simple benchmarks made on a series.
struct Changes<'a> {
    values: &'a [f64],
    seasons: &'a [usize],
    memory: usize,
    is_sparse: bool,
}

impl Changes<'_> {
    fn periods(&self) -> impl Iterator<Item = usize> {
        [1].into_iter().chain(self.seasons.iter().copied())
    }

    /// The lag over which the series changes least.
    fn calmest(&self, lags: impl Iterator<Item = usize>) -> Option<usize> {
        let sizes = lags.filter_map(|lag| Some((lag, self.size(lag, 0)?)));
        sizes.min_by(|left, right| left.1.total_cmp(&right.1)).map(|(lag, _)| lag)
    }

    /// The root of each change over `lag` steps as a share of their mean, and that mean.
    fn roots(&self, lag: usize) -> (Vec<f64>, f64) {
        let root = |at: usize| match at.checked_sub(lag) {
            Some(before) => (self.values[at] - self.values[before]).abs().sqrt(),
            None => f64::NAN,
        };
        let mut roots: Vec<f64> = (0..self.values.len()).map(root).collect();
        let (mean, _) = fading_mean(roots.iter().copied(), self.memory as f64);
        // Where nothing changes these are all NaN, and every time is like any other.
        roots.iter_mut().for_each(|root| *root /= mean);
        (roots, mean)
    }

    /// The logarithm of the best benchmark's error 1, 2, 4, ... steps ahead, which never falls. The
    /// benchmarks repeat the last value or season, with or without the last change.
    fn by_lead(&self, steps: usize, count: usize, least: f64) -> Vec<f64> {
        let best = |lead: usize| {
            let lags = self.periods().map(|period| lead.next_multiple_of(period));
            let sizes = lags.flat_map(|lag| [self.size(lag, 0), self.size(lag, lead)]);
            sizes.flatten().reduce(f64::min)
        };
        let leads = std::iter::successors(Some(1), |&lead| (lead < steps).then_some(2 * lead));
        let mut sizes: Vec<f64> =
            leads.take_while(|lead| 3 * lead <= self.values.len().max(3)).map_while(best).collect();
        if sizes.is_empty() {
            let (mean, _) = fading_mean(self.values.iter().copied(), self.memory as f64);
            let deviations = self.values.iter().map(|value| (value - mean).abs());
            let size = std::f64::consts::SQRT_2 * fading_mean(deviations, self.memory as f64).0;
            sizes.resize(self.values.len().max(1).ilog2().max(1) as usize, size);
        }
        // A few values can lie close together by luck.
        let assumed = (ASSUMED_WORTH / (count as f64).powi(2)).min(1.0);
        let shrunk = sizes.iter().map(|&size| match size > 0.0 {
            true => size * (ASSUMED_NOISE / sizes[0]).clamp(1.0, 1e6).powf(assumed),
            false => ASSUMED_NOISE / count.max(1) as f64,
        });
        let rising = shrunk.scan(least, |highest, size| {
            *highest = size.max(*highest);
            Some(highest.ln())
        });
        rising.collect()
    }

    /// The typical size of the change over `lag` steps, less the same change `earlier` steps before
    /// unless that is 0. It is a mean of roots, which a spike does not sway.
    fn size(&self, lag: usize, earlier: usize) -> Option<f64> {
        let (values, first) = (self.values, lag.checked_add(earlier)?);
        let pairs = values.len().checked_sub(first)?;
        // A stride that shared a factor with a season would see only some of its phases.
        let is_prime_to_seasons = |stride: &usize| {
            (2..=*stride).all(|factor| {
                !stride.is_multiple_of(factor)
                    || self.seasons.iter().all(|period| !period.is_multiple_of(factor))
            })
        };
        let least = if self.is_sparse { pairs / (4 * MOST_PAIRS) } else { pairs / MOST_PAIRS };
        let stride = (least.max(1)..).find(is_prime_to_seasons)?;
        let change = |at: usize| values[at] - values[at - lag];
        let root = |at: usize| {
            (change(at) - if earlier > 0 { change(at - earlier) } else { 0.0 }).abs().sqrt()
        };
        let roots = (first..values.len()).rev().step_by(stride).rev().map(root);
        let (root, count) = fading_mean(roots, self.memory as f64 / stride as f64);
        let fewest = if self.is_sparse {
            FEWEST_SPARSE_PAIRS
        } else {
            (first / 2 / stride).max(4).min(4 * first - 3)
        };
        (count >= fewest).then_some(ROOT_TO_MEAN * root * root)
    }
}

fn is_multiple(value: f64, unit: f64) -> bool {
    let units = value / unit;
    value.is_nan() || units == units as i64 as f64
}

/// The mean of the values that are not NaN, in which one counts half as much as that `half_life`
/// values later, and their number. The mean of none is 0.
pub(super) fn fading_mean(
    values: impl DoubleEndedIterator<Item = f64>,
    half_life: f64,
) -> (f64, usize) {
    let decay = 0.5f64.powf(1.0 / half_life);
    let (mut sum, mut total, mut weight, mut count) = (0.0, 0.0, 1.0, 0);
    for value in values.rev() {
        if !value.is_nan() {
            (sum, total, count) = (sum + weight * value, total + weight, count + 1);
        }
        weight *= if count > 0 { decay } else { 1.0 };
    }
    (if count == 0 { 0.0 } else { sum / total }, count)
}
