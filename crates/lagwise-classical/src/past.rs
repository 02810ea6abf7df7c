//! What a recursion has made of the steps before a series' first.

use crate::math::statistics::{deviation, observed};

/// The steps since the fit's first value that are no longer at hand. By default there are none.
#[derive(Clone, Copy, Default)]
pub(crate) struct Past<'a> {
    pub(crate) steps: usize,
    /// The number of their one-step errors, and the root of the sum of those errors' squares.
    pub(crate) errors: usize,
    norm: f64,
    pub(crate) state: &'a [f64],
}

/// Where a recursion stands after a series.
#[derive(Default)]
pub(crate) struct End {
    /// The errors that the spread is estimated from.
    pub(crate) errors: Vec<f64>,
    pub(crate) state: Vec<f64>,
}

impl<'a> Past<'a> {
    /// Reads what [`then`](Self::then) wrote.
    pub(crate) fn read(numbers: &'a [f64]) -> Option<Self> {
        let (&[steps, errors, norm], state) = numbers.split_first_chunk()?;
        Some(Self { steps: steps as usize, errors: errors as usize, norm, state })
    }

    /// This past followed by so many steps, as numbers.
    pub(crate) fn then(self, steps: usize, end: &End) -> Vec<f64> {
        let (errors, norm) = self.with(&end.errors);
        [&[(self.steps + steps) as f64, errors as f64, norm], &end.state[..]].concat()
    }

    /// The state to start from, which is `initial` if none of its length was carried.
    pub(crate) fn state_or(self, initial: impl Into<Vec<f64>>) -> Vec<f64> {
        let mut state = initial.into();
        if state.len() == self.state.len() {
            state.copy_from_slice(self.state);
        }
        state
    }

    /// A seasonal pattern from the phase of the series' first step.
    pub(crate) fn in_phase(self, pattern: &[f64]) -> Vec<f64> {
        let phase = self.steps.checked_rem(pattern.len()).unwrap_or(0);
        [&pattern[phase..], &pattern[..phase]].concat()
    }

    /// The [`deviation`] of the past errors and these together.
    pub(crate) fn deviation(self, errors: &[f64], estimated: usize) -> f64 {
        if self.errors == 0 {
            return deviation(errors, estimated);
        }
        let (count, norm) = self.with(errors);
        norm / (count.saturating_sub(estimated).max(1) as f64).sqrt()
    }

    fn with(self, errors: &[f64]) -> (usize, f64) {
        let norm = deviation(errors, usize::MAX);
        (self.errors + observed(errors).count(), self.norm.hypot(norm))
    }
}
