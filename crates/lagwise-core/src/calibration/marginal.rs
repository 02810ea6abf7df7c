//! The distribution of one series at one step.

use serde::{Deserialize, Serialize};

use super::analogs::LEVELS;
use crate::Bounds;
use crate::shape::Shape;

/// The shapes of the errors' sizes below and above the centre. Each is symmetric, and only its
/// upper half is read.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Sides(pub(super) [Shape; 2]);

/// Zero with some chance, and else a centre plus an error that has a scale and a shape on each side.
#[derive(Debug, Clone, Copy)]
pub(super) struct Marginal {
    pub(super) zero: f64,
    pub(super) centre: f64,
    /// The chance that a value other than that zero lies below the centre.
    pub(super) below: f64,
    /// The scales below and above the centre.
    pub(super) scales: [f64; 2],
    /// What is added at the [`LEVELS`] of those values, and in proportion between them.
    pub(super) shifts: [f64; 5],
    /// What values are rounded to, unless it is 0.
    pub(super) unit: f64,
    pub(super) bounds: Bounds,
}

impl Marginal {
    /// A value that is certain.
    pub(super) fn exactly(value: f64) -> Self {
        Self {
            zero: 0.0,
            centre: value,
            below: 0.5,
            scales: [0.0; 2],
            shifts: [0.0; 5],
            unit: 0.0,
            bounds: Bounds::NONE,
        }
    }

    #[inline]
    pub(super) fn quantile(&self, sides: &Sides, level: f64) -> f64 {
        if level <= self.zero {
            return self.bounds.clamp(0.0);
        }
        let level = (level - self.zero) / (1.0 - self.zero);
        let place = ((level - LEVELS[0]) / (LEVELS[1] - LEVELS[0])).clamp(0.0, 4.0);
        let knot = (place as usize).min(3);
        let shift =
            self.shifts[knot] + (place - knot as f64) * (self.shifts[knot + 1] - self.shifts[knot]);
        let mut value = self.unshifted(sides, level) + shift;
        if self.unit > 0.0 {
            // Adding zero makes a negative zero plain.
            value = (value / self.unit).round() * self.unit + 0.0;
        }
        self.bounds.clamp(if self.zero > 0.0 { value.max(self.unit) } else { value })
    }

    /// The quantiles at the [`LEVELS`] of the values other than zero, before any shift.
    pub(super) fn knots(&self, sides: &Sides) -> [f64; 5] {
        LEVELS.map(|level| self.unshifted(sides, level))
    }

    #[inline]
    fn unshifted(&self, sides: &Sides, level: f64) -> f64 {
        let (side, size) = self.size_at(sides, level);
        self.centre + [-1.0, 1.0][side] * self.scales[side] * size
    }

    /// The side of the centre that a level of those values falls on, and its distance in scales.
    #[inline]
    fn size_at(&self, sides: &Sides, level: f64) -> (usize, f64) {
        let (side, beyond) = match level < self.below {
            true => (0, level / self.below),
            false => (1, (1.0 - level) / (1.0 - self.below)),
        };
        (side, sides.0[side].quantile(1.0 - 0.5 * beyond))
    }

    /// The chance of a value under this one, shifts, bounds and rounding aside.
    pub(super) fn level(&self, sides: &Sides, value: f64) -> f64 {
        let side = usize::from(value >= self.centre);
        let beyond =
            2.0 * (1.0 - sides.0[side].level((value - self.centre).abs() / self.scales[side]));
        let level = if side == 0 { self.below * beyond } else { 1.0 - (1.0 - self.below) * beyond };
        self.zero + (1.0 - self.zero) * level
    }

    /// This distribution, stretched to pass through the outermost of a model's own quantiles.
    pub(super) fn through(
        self,
        sides: &Sides,
        point: f64,
        levels: &[f64],
        quantiles: &[f64],
    ) -> Self {
        // Where a value may be zero, the model's formula knows less than the errors do.
        if self.zero > 0.0 || levels.is_empty() {
            return self;
        }
        let mut stretched = Self { centre: point, below: 0.5, shifts: [0.0; 5], ..self };
        let mut scales = [None; 2];
        for place in [0, levels.len() - 1] {
            let (side, size) = stretched.size_at(sides, levels[place]);
            let scale = [-1.0, 1.0][side] * (quantiles[place] - point) / size;
            if levels[place] != 0.5
                && scale >= 0.0
                && scale.is_finite()
                && (place == 0 || side == 1)
            {
                scales[side] = Some(scale);
            }
        }
        stretched.scales =
            [0, 1].map(|side| scales[side].or(scales[1 - side]).unwrap_or(self.scales[side]));
        stretched
    }
}
