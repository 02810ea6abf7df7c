//! Judging a value against any model's forecast of it.

mod band;
mod frame;
mod link;
mod run;

use serde::{Deserialize, Serialize};

pub(crate) use self::band::Band;
use self::frame::Frames;
use self::run::Run;
use crate::settings::Rules;
use crate::{Status, Verdict};

/// Spikes are counted over a short span and a long one. Each is its steps, and how many more spikes
/// than the rate explains are unrest.
const UNREST: [[f64; 2]; 2] = [[24.0, 3.5], [300.0, 9.0]];
/// An error this many times as far out as the band's edge is gross.
const GROSS: f64 = 2.0;
/// So many gross errors, and one more every so many steps, say nothing about ordinary values.
const PARDONS: f64 = 6.0;
const STEPS_A_PARDON: f64 = 300.0;
/// Only a model that has lost all touch with its series gets this far.
const OVERFLOWING: f64 = 1e200;

/// A model's forecast of one step, in its own units.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Outlook {
    pub(crate) expected: f64,
    /// The size of its error over the usual, as after a gap.
    pub(crate) width: f64,
    /// How far the step is through the shortest season, from 0 to under 1.
    pub(crate) phase: f32,
}

/// A forecast of a past value.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Trial {
    pub(crate) outlook: Outlook,
    pub(crate) value: f64,
}

impl Trial {
    /// Its absolute error, had it been of the usual width.
    pub(crate) fn error(&self) -> f64 {
        (self.value - self.outlook.expected).abs() / self.outlook.width
    }
}

/// What the model is to make of a value, which is given in its own units.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Use {
    Take(f64),
    /// It is one of many spikes, which show that the fit is out of date.
    Doubt(f64),
    /// It is a spike, and counts as a gap.
    Hold(f64),
    /// It says nothing about the model.
    Skip,
    /// The series no longer behaves as the model has it.
    Restart,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Judge {
    pub(crate) band: Band,
    frames: Frames,
    run: Run,
    /// The one value that the series has shifted to, as zero in an outage.
    stuck: Option<f64>,
    /// The fading counts of spikes, and the last one's absolute error.
    unrest: [f64; 2],
    last_spike: f64,
    pardons_used: f64,
    was_negative: bool,
}

impl Judge {
    pub(crate) fn new(trials: &[Trial], was_negative: bool, rules: &Rules) -> Self {
        let mut judge = Self { was_negative, ..Self::default() };
        judge.band.learn(trials, rules);
        judge
    }

    /// A point or a quantile of the model's, at the series' present level.
    pub(crate) fn present(&self, inner: f64) -> f64 {
        self.stuck.unwrap_or_else(|| {
            self.floored(self.frames.best().outer(inner).clamp(-OVERFLOWING, OVERFLOWING))
        })
    }

    /// Whether the series' level is no longer the model's.
    pub(crate) fn has_shifted(&self) -> bool {
        self.stuck.is_some() || self.frames.best() != Frames::default().best()
    }

    /// A value of the series at the model's level.
    fn inner(&self, value: f64) -> f64 {
        self.frames.best().inner(value)
    }

    /// Fills in the verdict on its value. `season` is the longest, or 1.
    #[inline]
    pub(crate) fn judge(
        &mut self,
        verdict: &mut Verdict,
        outlook: &Outlook,
        season: usize,
        rules: &Rules,
    ) -> Use {
        self.unrest = std::array::from_fn(|span| self.unrest[span] * (1.0 - 1.0 / UNREST[span][0]));
        self.pardons_used = (self.pardons_used - 1.0 / STEPS_A_PARDON).max(0.0);
        let (value, scale) = (verdict.value, self.band.scale(outlook) * self.frames.width());
        if let Some(level) = self.stuck {
            return self.judge_stuck(
                verdict,
                level,
                outlook,
                scale * self.band.link.slope(outlook.expected),
                rules,
            );
        }
        let (link, [below, above]) = (self.band.link, self.band.edges(outlook.expected, scale));
        let [lowest, highest] =
            [-below, above].map(|edge| link.value(outlook.expected, edge * scale));
        let usual_error = scale * link.slope(outlook.expected);
        let expected = self.frames.best().outer(outlook.expected);
        let (low, high) = self.frames.iter().fold((expected, expected), |(low, high), frame| {
            (low.min(frame.outer(lowest)), high.max(frame.outer(highest)))
        });
        if ![low, high, lowest, highest, self.inner(value)]
            .iter()
            .all(|one| one.abs() < OVERFLOWING)
        {
            verdict.take_unjudged();
            return Use::Restart;
        }
        let is_outside = value < low || value > high;
        self.was_negative |= value < 0.0 && !is_outside;
        let reach = if value < expected { expected - low } else { high - expected };
        verdict.score = if value == expected {
            0.0
        } else {
            ((value - expected) / reach).clamp(f64::MIN, f64::MAX)
        };
        [verdict.expected, verdict.low, verdict.high] =
            [expected, low, high].map(|one| self.floored(one));

        if !is_outside {
            self.frames.weigh(outlook.expected, value, usual_error, season);
        }
        let inner = self.inner(value);
        let error = link.error(outlook.expected, inner);
        let score = self.band.score(error / scale, rules);
        self.record(error / scale, [below, above], is_outside, rules);
        if self.run.add([outlook.expected, value], error, score, is_outside, rules.shift_evidence) {
            return self.shift(verdict, usual_error);
        }
        if !is_outside {
            verdict.status = Status::Ordinary;
            self.band.follow(error.abs(), outlook);
            return Use::Take(inner);
        }
        verdict.status = Status::Spike;
        let earlier = std::mem::replace(&mut self.last_spike, error.abs());
        if !self.add_unrest(rules) {
            return Use::Hold(inner);
        }
        // Spikes this common are the series' new noise. No lone one sets its size.
        self.band.doubt(1.0);
        let size = error.abs().min(earlier);
        self.band.follow(size, outlook);
        Use::Doubt(link.value(outlook.expected, size.copysign(error)))
    }

    /// While a series is stuck, any other value is a spike, and a few in a row are a shift.
    fn judge_stuck(
        &mut self,
        verdict: &mut Verdict,
        level: f64,
        outlook: &Outlook,
        scale: f64,
        rules: &Rules,
    ) -> Use {
        [verdict.expected, verdict.low, verdict.high] = [level; 3];
        if verdict.value == level {
            (verdict.status, verdict.score, self.run) = (Status::Ordinary, 0.0, Run::default());
            return Use::Skip;
        }
        (verdict.status, verdict.score) = (Status::Spike, f64::MAX.copysign(verdict.value - level));
        self.run.remember([outlook.expected, verdict.value]);
        if self.run.pairs().len() >= run::SHORTEST {
            return self.shift(verdict, scale);
        }
        if self.add_unrest(rules) { Use::Restart } else { Use::Skip }
    }

    fn shift(&mut self, verdict: &mut Verdict, scale: f64) -> Use {
        let run = std::mem::take(&mut self.run);
        let (pairs, value) = (run.pairs(), verdict.value);
        // The spikes that led up to it are explained.
        (verdict.status, self.unrest) =
            (Status::Shift, [0.0, (self.unrest[1] - (run::SHORTEST - 1) as f64).max(0.0)]);
        self.was_negative |= value < 0.0;
        let was_moving = pairs.iter().any(|pair| pair[0] != pairs[0][0]);
        self.stuck = (was_moving && pairs.iter().all(|pair| pair[1] == value)).then_some(value);
        if self.stuck.is_some() {
            return Use::Skip;
        }
        self.frames.shift(pairs, scale);
        Use::Take(self.inner(value))
    }

    /// Counts a spike, and tells whether there have lately been too many.
    fn add_unrest(&mut self, rules: &Rules) -> bool {
        self.unrest = self.unrest.map(|count| count + 1.0);
        let mut spans = self.unrest.iter().zip(UNREST);
        spans.any(|(&count, [steps, excess])| count > excess + 3.0 * steps * rules.settings.rate)
    }

    /// Keeps an error for the band's edges. Gross ones are left out while they are rare, and else
    /// count only as gross.
    #[inline]
    fn record(&mut self, error: f64, edges: [f64; 2], is_outside: bool, rules: &Rules) {
        let [below, above] = edges.map(|edge| GROSS * edge);
        let clipped = error.max(-below).min(above);
        if clipped != error && self.pardons_used + 1.0 <= PARDONS {
            self.pardons_used += 1.0;
        } else {
            self.band.record(clipped);
            // A lone alarm may show the edge to be too near. Within a run of them, it must hold still.
            if is_outside && self.unrest[0] < 0.5 {
                self.band.fit_edges(rules);
            }
        }
    }

    #[inline]
    fn floored(&self, value: f64) -> f64 {
        if self.was_negative { value } else { value.max(0.0) }
    }
}
