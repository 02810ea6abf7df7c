//! The settings that a search tries.

use std::fmt::Debug;
use std::ops::RangeInclusive;

use lagwise_core::{Error, Result, limits};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

/// The most candidates in one search.
const MOST_CANDIDATES: usize = 10_000;

/// The number of evenly spaced values that a grid takes from a range.
const GRID_POINTS: usize = 3;

/// Picks the settings of one candidate for [`Tuned`](crate::Tuned).
#[derive(Debug)]
pub struct Pick {
    /// Nothing in a grid search.
    random: Option<Xoshiro256PlusPlus>,
    /// The grid's place: for each pick, the option taken and the number of options.
    path: Vec<(usize, usize)>,
    settings: Vec<String>,
}

impl Pick {
    /// One of the options.
    ///
    /// # Panics
    /// If there is none.
    pub fn one_of<T: Debug>(&mut self, name: &str, options: impl IntoIterator<Item = T>) -> T {
        let mut options: Vec<T> = options.into_iter().collect();
        assert!(!options.is_empty(), "the setting {name:?} has no options");
        let index = self.index(options.len());
        self.record(name, options.swap_remove(index))
    }

    /// A number in a range. A grid takes the ends and the middle.
    pub fn uniform(&mut self, name: &str, range: RangeInclusive<f64>) -> f64 {
        let share = self.share();
        self.record(name, range.start() * (1.0 - share) + range.end() * share)
    }

    /// As [`uniform`](Self::uniform), on a logarithmic scale. Both ends must be above zero.
    pub fn log_uniform(&mut self, name: &str, range: RangeInclusive<f64>) -> f64 {
        let share = self.share();
        self.record(name, range.start().powf(1.0 - share) * range.end().powf(share))
    }

    fn share(&mut self) -> f64 {
        match &mut self.random {
            Some(random) => random.random(),
            None => self.index(GRID_POINTS) as f64 / (GRID_POINTS - 1) as f64,
        }
    }

    fn index(&mut self, options: usize) -> usize {
        if let Some(random) = &mut self.random {
            return random.random_range(0..options);
        }
        if self.path.len() == self.settings.len() {
            self.path.push((0, options));
        }
        self.path[self.settings.len()].0
    }

    fn record<T: Debug>(&mut self, name: &str, value: T) -> T {
        self.settings.push(format!("{name} = {value:?}"));
        value
    }

    /// Moves to the grid's next place, as an odometer does; false after the last.
    fn advance(&mut self) -> bool {
        while self.path.pop_if(|(taken, options)| *taken + 1 == *options).is_some() {}
        self.path.last_mut().map(|(taken, _)| *taken += 1).is_some()
    }
}

/// Which candidates are tried.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Search {
    Grid,
    Random(usize),
}

impl Search {
    /// At least one candidate, each once, with its settings in words.
    pub(crate) fn candidates<F>(
        self,
        seed: u64,
        build: impl Fn(&mut Pick) -> F,
    ) -> Result<Vec<(String, F)>> {
        let (random, most) = match self {
            Self::Grid => (None, usize::MAX),
            Self::Random(trials) => (Some(Xoshiro256PlusPlus::seed_from_u64(seed)), trials),
        };
        Error::require(most > 0, "trials", most, "at least 1")?;
        let mut pick = Pick { random, path: Vec::new(), settings: Vec::new() };
        let mut candidates: Vec<(String, F)> = Vec::new();
        for count in 1..=most {
            limits::check("the number of candidates", count, MOST_CANDIDATES)?;
            let candidate = build(&mut pick);
            let settings = std::mem::take(&mut pick.settings).join(", ");
            if pick.random.is_none() || candidates.iter().all(|(earlier, _)| *earlier != settings) {
                candidates.push((settings, candidate));
            }
            if pick.random.is_none() && !pick.advance() {
                break;
            }
        }
        Ok(candidates)
    }
}
