//! Telling a shift from a few spikes, by cumulative sums (Page, 1954).

use serde::{Deserialize, Serialize};

/// So many values make a shift. Fewer are a spike.
pub(super) const SHORTEST: usize = 4;
/// The most values that a shift is first measured on.
const MEASURED: usize = 6;
/// Each score is lessened by this, which suits shifts of two deviations and more.
const ALLOWANCE: f64 = 1.0;

/// The latest values that lean to one side of their forecasts.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(super) struct Run {
    /// The sum of their normal scores beyond the allowance, with the sign of their side.
    evidence: f64,
    /// The sum of their errors, and their number.
    errors: f64,
    length: u32,
    /// How many of the last were all outside the band.
    outside: u32,
    /// The model's last forecasts, each with its value, oldest first.
    pairs: [[f64; 2]; MEASURED],
}

impl Run {
    /// Adds a value. Tells whether the run now shows a shift, for which `enough` evidence suffices.
    #[inline]
    pub(super) fn add(
        &mut self,
        pair: [f64; 2],
        error: f64,
        score: f64,
        is_outside: bool,
        enough: f64,
    ) -> bool {
        let side = self.evidence.signum();
        let evidence = side * (self.evidence + score) - ALLOWANCE;
        // Spikes that end leave no evidence behind.
        let has_returned = !is_outside
            && 3.0 * side * error * f64::from(self.length) < side * self.errors
            && self.outside > 0;
        if self.length == 0 || evidence <= 0.0 || has_returned || side * score < -ALLOWANCE {
            (self.evidence, self.errors, self.length, self.outside) = (0.0, 0.0, 0, 0);
            if score.abs() <= ALLOWANCE {
                return false;
            }
            self.evidence = score - ALLOWANCE.copysign(score);
        } else {
            self.evidence = side * evidence;
        }
        self.remember(pair);
        self.errors += error;
        self.outside = if is_outside { self.outside.saturating_add(1) } else { 0 };
        let is_plain = self.evidence.abs() > enough && score.abs() > ALLOWANCE;
        self.length as usize >= SHORTEST && (is_plain || self.outside as usize >= SHORTEST)
    }

    /// Adds a value that is known to belong to the run.
    #[inline]
    pub(super) fn remember(&mut self, pair: [f64; 2]) {
        self.pairs.copy_within(1.., 0);
        self.pairs[MEASURED - 1] = pair;
        self.length = self.length.saturating_add(1);
    }

    /// The forecasts and values to measure the shift on. The run's first may be from before it.
    pub(super) fn pairs(&self) -> &[[f64; 2]] {
        let count = if self.outside as usize >= SHORTEST - 1 { self.outside } else { self.length };
        &self.pairs[MEASURED.saturating_sub(count as usize)..]
    }
}
