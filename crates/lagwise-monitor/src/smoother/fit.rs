//! The default model between two fits.

use serde::{Deserialize, Serialize};

use super::recursion::{Gains, Lanes, Learning, Periods, advance, gains_at, opening};
use super::search::{Scale, search};
use crate::judge::{Outlook, Trial};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Fit {
    gains: Gains,
    scale: Scale,
    periods: Periods,
    level: f32,
    surprise: f32,
    patterns: Vec<f32>,
    /// The steps since the first value that it was fitted to.
    steps: u32,
    gap: Gap,
}

/// What steps with no value add to the next error.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
struct Gap {
    /// The sum of the unseen surprises' squared effects.
    variance: f32,
    /// The share of the oldest that has left the autoregression, and its effect through the level.
    faded: f32,
    in_level: f32,
}

impl Gap {
    #[inline]
    fn after(self, gains: &Gains, is_gap: bool) -> Self {
        if !is_gap {
            return Self::default();
        }
        let in_level = self.in_level + gains.alpha * (1.0 - self.faded);
        let left = gains.rho * (1.0 - self.faded);
        Self { variance: self.variance + (in_level + left).powi(2), faded: 1.0 - left, in_level }
    }
}

impl Fit {
    /// Fits to `values`, whose first is observed, with the two longest of `seasons` that they hold
    /// twice. Also gives its forecast of each value from those before it. Nothing if they are too few.
    pub(super) fn of(
        values: &[f64],
        seasons: &[usize],
        earlier: Option<&Self>,
    ) -> Option<(Self, Vec<Trial>)> {
        let periods = match seasons[..seasons.partition_point(|period| 2 * period <= values.len())]
        {
            [] => [1; 3],
            [only] => [1, only, 1],
            [.., short, long] => [1, short, long],
        };
        let later = values.get(opening(periods)..)?;
        later.iter().filter(|value| !value.is_nan()).nth(1)?;
        let earlier = earlier.filter(|fit| fit.periods == periods).map(|fit| fit.gains);
        let (gains, scale, sample) = search(values, periods, earlier);
        let (steps, gap) = (opening(periods) as u32, Gap::default());
        let mut fit = Self {
            gains,
            scale,
            periods,
            level: 0.0,
            surprise: 0.0,
            patterns: Vec::new(),
            steps,
            gap,
        };
        let mut trials = Vec::with_capacity(later.len());
        let end = Lanes::replay(&[gains], &sample, |step, [expected]| {
            let value = values[step];
            if !value.is_nan() {
                trials.push(Trial { outlook: fit.outlook_of(expected), value });
            }
            (fit.steps, fit.gap) = (fit.steps + 1, fit.gap.after(&gains, value.is_nan()));
        });
        ([fit.level], [fit.surprise], fit.patterns) =
            (end.level, end.surprise, end.patterns.into_flattened());
        Some((fit, trials))
    }

    /// Whether a saved one can be run.
    pub(super) fn is_sound(&self) -> bool {
        let length = self.periods.iter().try_fold(0, |sum: usize, &period| sum.checked_add(period));
        self.periods[0] == 1 && !self.periods.contains(&0) && length == Some(self.patterns.len())
    }

    /// Its forecast of the next step.
    #[inline]
    pub(crate) fn outlook(&self) -> Outlook {
        let (mut state, mut parts) =
            ([self.level, self.surprise], self.places().map(|at| self.patterns[at]));
        self.outlook_of(advance(
            state.each_mut(),
            &mut parts,
            [0.0, self.gains.rho],
            [0.0; 3],
            f32::NAN,
        ))
    }

    /// Takes the next step's value, which is NaN for a gap.
    #[inline]
    pub(crate) fn push(&mut self, value: f64) {
        let (places, value) = (self.places(), self.scale.apply(value));
        let mut parts = places.map(|at| self.patterns[at]);
        let gains = gains_at(&self.gains, self.periods, self.steps as usize);
        let state = [&mut self.level, &mut self.surprise];
        advance(state, &mut parts, [self.gains.alpha, self.gains.rho], gains, value);
        places.into_iter().zip(parts).for_each(|(at, part)| self.patterns[at] = part);
        (self.steps, self.gap) =
            (self.steps.wrapping_add(1), self.gap.after(&self.gains, value.is_nan()));
    }

    /// Where the next step's drift and patterns are.
    #[inline]
    fn places(&self) -> [usize; 3] {
        [0, 1 + self.phase(1), 1 + self.periods[1] + self.phase(2)]
    }

    #[inline]
    fn phase(&self, part: usize) -> usize {
        (self.steps % self.periods[part] as u32) as usize
    }

    #[inline]
    fn outlook_of(&self, expected: f32) -> Outlook {
        // A pattern that rests on n cycles adds 1/n to the variance. The longest's is by far the most.
        let longest = if self.gains.parts[2] == Learning::NEVER { 1 } else { 2 };
        let cycles = (self.steps / self.periods[longest] as u32) as f32;
        let learning = 1.0 / (cycles + self.gains.parts[longest].prior).max(1.0);
        Outlook {
            expected: self.scale.invert(expected),
            width: f64::from(((1.0 + learning) * (1.0 + self.gap.variance)).sqrt()),
            phase: self.phase(1) as f32 / self.periods[1] as f32,
        }
    }
}
