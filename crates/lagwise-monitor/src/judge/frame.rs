//! Following a shift. The model goes on at the old level, and a frame maps that to the new one.
//!
//! A few values cannot tell whether a shift adds to a series or multiplies it, and the two differ at
//! other phases of the season. So each is a rival frame, and the band holds all until one has won.

use lagwise_core::internal::Sort;
use serde::{Deserialize, Serialize};

/// A rival that is less likely than the best by this many nats is dropped.
const DECISIVE: f64 = 8.0;
/// So many values fix the size of a shift. What is left of it is the model's to follow.
const MEASURED: u32 = 24;

/// A value is `offset + factor ×` the model's.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) struct Frame {
    offset: f64,
    pub(crate) factor: f64,
}

impl Frame {
    const IDENTITY: Self = Self { offset: 0.0, factor: 1.0 };

    #[inline]
    pub(crate) fn outer(self, inner: f64) -> f64 {
        self.offset + self.factor * inner
    }

    #[inline]
    pub(crate) fn inner(self, outer: f64) -> f64 {
        (outer - self.offset) / self.factor
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
struct Rival {
    frame: Frame,
    is_ratio: bool,
    /// The values that it rests on: their number, or for a ratio the sum of their forecasts.
    mass: f64,
    loss: f64,
}

impl Rival {
    /// Moves it so that it is right on average, over one more value whose forecast was `expected`.
    fn measure(&mut self, expected: f64, value: f64) {
        let (Frame { offset, factor }, forecast) = (self.frame, self.frame.outer(expected));
        self.mass += if self.is_ratio { forecast } else { 1.0 };
        let step = (value - forecast) / self.mass;
        if !self.is_ratio {
            self.frame.offset += step;
        } else if step > -1.0 && (factor * (1.0 + step)).is_normal() {
            self.frame = Frame { offset: offset * (1.0 + step), factor: factor * (1.0 + step) };
            self.mass *= 1.0 + step;
        }
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Frames {
    best: Frame,
    /// With the best among them, while a shift is recent.
    rivals: Vec<Rival>,
    /// The values since the shift.
    seen: u32,
}

impl Default for Frames {
    fn default() -> Self {
        Self { best: Frame::IDENTITY, rivals: Vec::new(), seen: 0 }
    }
}

impl Frames {
    #[inline]
    pub(crate) fn best(&self) -> Frame {
        self.best
    }

    /// Every frame that may be right.
    #[inline]
    pub(crate) fn iter(&self) -> impl Iterator<Item = Frame> {
        self.rivals.iter().map(|rival| rival.frame).chain([self.best])
    }

    /// How much wider the band is while the size of a shift is uncertain.
    #[inline]
    pub(crate) fn width(&self) -> f64 {
        if self.rivals.is_empty() { 1.0 } else { 1.0 + 1.0 / f64::from(self.seen.max(1)) }
    }

    /// Starts on a new level, from the model's forecasts of its first values, and those values.
    pub(crate) fn shift(&mut self, pairs: &[[f64; 2]], scale: f64) {
        let count = pairs.len() as f64;
        let [expected, value] =
            [0, 1].map(|at| pairs.iter().map(|pair| pair[at] / count).sum::<f64>());
        let offset = self.best.offset + value - self.best.outer(expected);
        let sum =
            Rival { frame: Frame { offset, ..self.best }, is_ratio: false, mass: count, loss: 0.0 };
        let scaled = |Frame { offset, factor }: Frame| {
            let ratio = value / (offset + factor * expected);
            let frame = Frame { offset: offset * ratio, factor: factor * ratio };
            let is_sound = ratio > 0.0 && value > 0.0 && frame.factor.is_normal();
            is_sound.then_some(Rival { frame, is_ratio: true, mass: value * count, loss: 0.0 })
        };
        // An earlier sum may have ended, or been a ratio after all.
        let afresh = scaled(Frame::IDENTITY).filter(|_| self.best.offset != 0.0);
        self.rivals = [Some(sum), scaled(self.best), afresh].into_iter().flatten().collect();
        self.seen = pairs.len() as u32;
        pairs.iter().for_each(|&[expected, value]| self.compare(expected, value, scale));
    }

    /// Weighs the rivals by an ordinary value. They are given up after `patience` values.
    #[inline]
    pub(crate) fn weigh(&mut self, expected: f64, value: f64, scale: f64, patience: usize) {
        if self.rivals.is_empty() {
            return;
        }
        self.seen = self.seen.saturating_add(1);
        self.compare(expected, value, scale);
        if self.seen <= MEASURED {
            self.rivals.iter_mut().for_each(|rival| rival.measure(expected, value));
            self.best = self.rivals.first().map_or(self.best, |rival| rival.frame);
        } else if self.rivals.len() == 1 || self.seen as usize > patience {
            self.rivals = Vec::new();
        }
    }

    /// Adds to each rival's loss under Laplace errors, in which no one value is decisive.
    fn compare(&mut self, expected: f64, value: f64, scale: f64) {
        for Rival { frame, loss, .. } in &mut self.rivals {
            let error = (frame.inner(value) - expected).abs() / scale;
            *loss += error.min(DECISIVE / 2.0 + error.ln_1p()) + frame.factor.ln();
        }
        self.rivals.order_by(|left, right| left.loss.total_cmp(&right.loss));
        let Some(&Rival { frame, loss, .. }) = self.rivals.first() else { return };
        self.best = frame;
        // Rivals that nearly agree so far may part at another phase, so a ratio's noise alone drops none early.
        let lead = DECISIVE * if self.seen <= MEASURED { 2.0 } else { 1.0 };
        self.rivals.retain(|rival| rival.loss <= loss + lead);
    }
}
