//! The default model: seasonal smoothing that is refitted, now and then, to a window of recent values.

mod fit;
mod recursion;
mod search;
mod warm_up;

use std::borrow::Cow;
use std::collections::VecDeque;

use lagwise_core::season;
use serde::{Deserialize, Serialize};

use self::fit::Fit;
use crate::judge::{Outlook, Trial};
use crate::settings::{FEWEST_VALUES, Rules};

/// The window is so many of the longest season, and at least so many steps.
const WINDOW_CYCLES: usize = 4;
const SHORTEST_WINDOW: usize = 672;
/// A series that must find its own seasons looks again after so many windows, or as its age doubles.
const WINDOWS_A_SEARCH: u64 = 8;
/// The most spikes that are remembered.
const HELD: usize = 16;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Smoother {
    /// The last values, with NaN for gaps and spikes.
    window: VecDeque<f64>,
    /// The steps since the first value.
    age: u64,
    fit: Option<Fit>,
    next_fit: u64,
    /// The seasons that it found, if it is told none, and when it looks again.
    found: Vec<usize>,
    next_search: u64,
    held: Vec<Held>,
}

/// A spike that was kept out of the window.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
struct Held {
    age: u64,
    value: f64,
    excess: f64,
}

impl Smoother {
    /// The steps that a series is fitted to.
    pub(crate) fn window(rules: &Rules) -> usize {
        (WINDOW_CYCLES * rules.warm_up / 2).max(SHORTEST_WINDOW)
    }

    pub(crate) fn is_sound(&self) -> bool {
        let are_seasons = self.found.is_sorted()
            && self.found.iter().all(|period| (2..=SHORTEST_WINDOW).contains(period));
        are_seasons && self.age < 1 << 62 && self.fit.as_ref().is_none_or(Fit::is_sound)
    }

    pub(crate) fn was_negative(&self) -> bool {
        self.window.iter().any(|&value| value < 0.0)
    }

    pub(crate) fn seasons<'a>(&'a self, rules: &'a Rules) -> &'a [usize] {
        rules.seasons.as_deref().unwrap_or(&self.found)
    }

    /// Its forecast of the next step, once it has warmed up.
    #[inline]
    pub(crate) fn outlook(&self) -> Option<Outlook> {
        self.fit.as_ref().map(Fit::outlook)
    }

    /// Takes the next step's value, which is NaN for a gap.
    #[inline]
    pub(crate) fn push(&mut self, value: f64, rules: &Rules) {
        /// A series takes its whole window's room only once it has shown that it lasts.
        const FIRST_ROOM: usize = 8;
        let (length, most) = (self.window.len(), Self::window(rules));
        if length >= most {
            self.window.pop_front();
        } else if length == self.window.capacity() {
            self.window.reserve_exact(if length < FIRST_ROOM { FIRST_ROOM } else { most } - length);
        }
        self.window.push_back(value);
        self.age += 1;
        self.fit.iter_mut().for_each(|fit| fit.push(value));
    }

    /// Takes a spike as a gap. One that has come at the same phase in three cycles running becomes
    /// part of that season, in the whole window.
    pub(crate) fn hold(&mut self, value: f64, expected: f64, rules: &Rules) {
        let (age, excess) = (self.age, value - expected);
        self.push(f64::NAN, rules);
        let earlier = |lag: usize| {
            self.held.iter().find(|held| Some(held.age) == age.checked_sub(lag as u64))
        };
        let is_alike = |lag: usize| {
            earlier(lag).is_some_and(|held| (0.5..2.0).contains(&(held.excess / excess)))
        };
        let recurs = |period: &&usize| is_alike(**period) && is_alike(2 * **period);
        let period = self.seasons(rules).iter().find(recurs).copied();
        if self.held.len() >= HELD {
            self.held.remove(0);
        }
        self.held.push(Held { age, value, excess });
        if let Some(period) = period {
            self.window.iter_mut().rev().step_by(period).for_each(|value| *value += excess);
            self.release(|held| age.abs_diff(held.age) % period as u64 == 0);
            self.next_fit = self.next_fit.min(age + period as u64 / 2);
        }
    }

    /// Brings the next fit forward, to an eighth of a window from now.
    pub(crate) fn hasten(&mut self, rules: &Rules) {
        self.next_fit = self.next_fit.min(self.age + Self::window(rules) as u64 / 8);
    }

    /// Fits if that is due, and then gives the fit's forecasts of the window's values.
    #[inline]
    pub(crate) fn refit(&mut self, rules: &Rules) -> Option<Vec<Trial>> {
        (self.age >= self.next_fit.max(rules.warm_up as u64)).then(|| self.fit_now(rules))?
    }

    fn fit_now(&mut self, rules: &Rules) -> Option<Vec<Trial>> {
        /// So many departures from one constant value are the series' noise.
        const HABIT: usize = 4;
        let window = Self::window(rules) as u64;
        // The wait grows with the window's content, so the cost a point is bounded from the start.
        self.next_fit = self.age + (self.age / 2).min(window);
        let present = || self.window.iter().filter(|value| !value.is_nan());
        if present().count() < FEWEST_VALUES {
            self.next_fit = self.age + (self.age / 8).min(window);
            return None;
        }
        let recent = self.held.iter().filter(|held| self.age.abs_diff(held.age) < window).count();
        if recent >= HABIT && present().all(|value| Some(value) == present().next()) {
            self.release(|_| true);
        }
        if rules.seasons.is_none() && self.age >= self.next_search {
            self.found = season::of_values(self.window.make_contiguous());
            self.next_search = self.age + self.age.min(WINDOWS_A_SEARCH * window) * 3 / 4;
        }
        if self.fit.is_none() {
            let cleaned = warm_up::regular(Vec::from(self.window.clone()), self.seasons(rules));
            self.window.iter_mut().zip(cleaned).for_each(|(value, cleaned)| *value = cleaned);
        }
        let (fit, trials) = self.fitted(self.seasons(rules))?;
        self.fit = Some(fit);
        Some(trials)
    }

    /// Its forecasts of the next steps and, while it warms up, the trials of a fit for the occasion.
    pub(crate) fn forecast(&self, steps: usize, rules: &Rules) -> (Vec<Outlook>, Vec<Trial>) {
        let passing = || {
            let own = || season::of_values(&Vec::from(self.window.clone())).into();
            self.fitted(&rules.seasons.as_deref().map_or_else(own, Cow::from))
        };
        let Some((mut fit, trials)) =
            self.fit.clone().map(|fit| (fit, Vec::new())).or_else(passing)
        else {
            return self.naive(steps);
        };
        let next = |_| {
            let outlook = fit.outlook();
            fit.push(f64::NAN);
            outlook
        };
        ((0..steps).map(next).collect(), trials)
    }

    /// The forecasts of a random walk, for a series of a few values.
    fn naive(&self, steps: usize) -> (Vec<Outlook>, Vec<Trial>) {
        let values: Vec<f64> =
            self.window.iter().copied().filter(|value| !value.is_nan()).collect();
        let outlook = |expected: f64, step: usize| Outlook {
            expected,
            width: (step as f64).sqrt(),
            phase: 0.0,
        };
        let trials =
            values.windows(2).map(|pair| Trial { outlook: outlook(pair[0], 1), value: pair[1] });
        let ahead = values
            .last()
            .into_iter()
            .flat_map(|&last| (1..=steps).map(move |step| outlook(last, step)));
        (ahead.collect(), trials.collect())
    }

    fn fitted(&self, seasons: &[usize]) -> Option<(Fit, Vec<Trial>)> {
        let values: Vec<f64> = self.window.iter().copied().collect();
        let leading = values.iter().take_while(|value| value.is_nan()).count();
        // A season is not given up for a gap at the window's start.
        let spare = values.len().saturating_sub(2 * seasons.last().unwrap_or(&0));
        Fit::of(&values[leading.min(spare)..], seasons, self.fit.as_ref())
    }

    /// Puts some of the spikes into the window after all.
    fn release(&mut self, chosen: impl Fn(&Held) -> bool) {
        for held in self.held.extract_if(.., |held| chosen(held)) {
            let back = usize::try_from(self.age.abs_diff(held.age)).unwrap_or(usize::MAX);
            if let Some(value) =
                self.window.len().checked_sub(back).and_then(|at| self.window.get_mut(at))
            {
                *value = held.value;
            }
        }
    }
}
