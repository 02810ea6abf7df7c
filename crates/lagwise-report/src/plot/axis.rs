//! The range of an axis, and the round values that label it.

use lagwise_core::Clock;

use super::calendar;
use crate::text::number;

/// How values are spread along an axis, and how they are named.
#[derive(Debug, Clone)]
pub(super) enum Scale {
    Linear,
    Log,
    Time(Clock),
    Categories(Vec<String>),
}

impl Scale {
    /// A value's place on a line along which the axis is even.
    pub(super) fn transform(&self, value: f64) -> f64 {
        if matches!(self, Self::Log) { value.log10() } else { value }
    }

    pub(super) fn invert(&self, place: f64) -> f64 {
        if matches!(self, Self::Log) { 10f64.powf(place) } else { place }
    }
}

/// The least and the greatest of the finite values, moved apart if they are equal.
pub(super) fn extent(values: impl Iterator<Item = f64>) -> (f64, f64) {
    let widen = |(low, high): (f64, f64), value: f64| (low.min(value), high.max(value));
    // Far enough inside the range of floats for a margin and a difference to fit.
    let finite = values.filter(|value| value.is_finite()).map(|value| value.clamp(-1e307, 1e307));
    match finite.fold((f64::INFINITY, f64::NEG_INFINITY), widen) {
        (low, high) if low > high || (low == 0.0 && high == 0.0) => (0.0, 1.0),
        (low, high) if high - low <= 1e-12 * high.abs() => {
            (low - 0.1 * low.abs(), high + 0.1 * high.abs())
        }
        extent => extent,
    }
}

/// A scale with a range, between two pixels.
pub(super) struct Axis<'a> {
    scale: &'a Scale,
    low: f64,
    high: f64,
    /// Where `low` and `high` are drawn.
    pub(super) pixels: (f64, f64),
}

impl<'a> Axis<'a> {
    /// An axis that reaches `values`, with a `margin` share more at each end that is not zero.
    pub(super) fn new(scale: &'a Scale, values: impl Iterator<Item = f64>, margin: f64) -> Self {
        let mut places: Vec<f64> = values.map(|value| scale.transform(value)).collect();
        match scale {
            Scale::Categories(names) => places.extend([-0.5, names.len() as f64 - 0.5]),
            Scale::Time(clock) if places.iter().all(|&place| place == places[0]) => {
                places.extend(places.first().map(|place| place + clock.stride() as f64));
            }
            _ => {}
        }
        let (low, high) = extent(places.into_iter());
        let is_pinned = |end: f64| end == 0.0 && !matches!(scale, Scale::Log);
        let spare = |end: f64| if is_pinned(end) { 0.0 } else { margin * (high - low) };
        Self { scale, low: low - spare(low), high: high + spare(high), pixels: (0.0, 1.0) }
    }

    /// Where a value is drawn; not finite if it cannot be.
    pub(super) fn pixel(&self, value: f64) -> f64 {
        let share = (self.scale.transform(value) - self.low) / (self.high - self.low);
        self.pixels.0 + share * (self.pixels.1 - self.pixels.0)
    }

    /// Where bars rise from.
    pub(super) fn foot(&self) -> f64 {
        Some(self.pixel(0.0)).filter(|pixel| pixel.is_finite()).unwrap_or(self.pixels.0)
    }

    /// Up to about `most` values to label, with their labels.
    pub(super) fn ticks(&self, most: usize) -> Vec<(f64, String)> {
        let (low, high, most) = (self.low, self.high, most.max(2));
        match self.scale {
            Scale::Linear => round_values(low, high, most, 0.0),
            Scale::Log => powers(low, high, most),
            Scale::Time(clock) => {
                calendar::ticks(clock, low.ceil() as i64, high.floor() as i64, most)
                    .unwrap_or_else(|| round_values(low, high, most, 1.0))
            }
            Scale::Categories(names) => {
                let shown = names.iter().enumerate().step_by(names.len().div_ceil(most).max(1));
                shown.map(|(at, name)| (at as f64, name.clone())).collect()
            }
        }
    }
}

/// Multiples of 1, 2 or 5 times a power of ten, at least `least_step` apart.
fn round_values(low: f64, high: f64, most: usize, least_step: f64) -> Vec<(f64, String)> {
    let rough = ((high - low) / most as f64).max(least_step);
    let power = 10f64.powf(rough.log10().floor());
    let step = [1.0, 2.0, 5.0].map(|digit| digit * power).into_iter().find(|&step| step >= rough);
    let step = step.unwrap_or(10.0 * power);
    let multiples = (0..=most).map(|index| ((low / step).ceil() + index as f64) * step);
    // Whole steps may be years, which are not written as 2k.
    let precision = if least_step > 0.0 { least_step } else { step };
    multiples
        .filter(|&value| value <= high)
        .map(|value| (value, number(value, precision)))
        .collect()
}

/// Round values between two powers of ten.
fn powers(low: f64, high: f64, most: usize) -> Vec<(f64, String)> {
    let decades = high - low;
    if decades < 1.0 {
        return round_values(10f64.powf(low), 10f64.powf(high), most, 0.0);
    }
    let digits: &[f64] =
        if 3.0 * decades <= most as f64 || decades < 2.0 { &[1.0, 2.0, 5.0] } else { &[1.0] };
    let stride = (decades / most as f64).ceil() as i32;
    let exponents =
        (low.floor() as i32..=high.floor() as i32).filter(|exponent| exponent % stride == 0);
    let values =
        exponents.flat_map(|exponent| digits.iter().map(move |digit| digit * 10f64.powi(exponent)));
    values
        .filter(|value| (low..=high).contains(&value.log10()))
        .map(|value| (value, number(value, value)))
        .collect()
}
