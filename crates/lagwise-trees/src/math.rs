//! Arithmetic that gives the same bits on every platform, which the system's `exp` and `ln` do not.

use std::f64::consts::{LN_2, LOG2_E};

/// Adding this to a float below 2^51 in size leaves the nearest integer in the sum's low bits.
const ROUNDER: f64 = (3u64 << 51) as f64;

/// The nearest integer to `value`, in two's complement. Unlike a cast, this vectorises everywhere.
#[inline(always)]
pub(crate) fn round_to_bits(value: f64) -> u64 {
    (value + ROUNDER).to_bits().wrapping_sub(ROUNDER.to_bits())
}

/// The inverse of [`round_to_bits`].
#[inline(always)]
pub(crate) fn integer_to_float(bits: u64) -> f64 {
    f64::from_bits(bits.wrapping_add(ROUNDER.to_bits())) - ROUNDER
}

/// Maps a float's bits to an integer of the same order, and back.
#[inline]
pub(crate) fn sortable(bits: i64) -> i64 {
    bits ^ ((bits >> 63) as u64 >> 1) as i64
}

/// The whole part of the base-2 logarithm of a positive `value`.
pub(crate) fn exponent(value: f64) -> i32 {
    (value.to_bits() >> 52 & 0x7ff) as i32 - 1023
}

/// Two to the `power`, kept within the normal floats.
pub(crate) fn power_of_two(power: i32) -> f64 {
    f64::from_bits(((power.clamp(-1022, 1023) + 1023) as u64) << 52)
}

/// The power of two that brings `size` just under 2^`bits`. Scaling by it loses nothing.
pub(crate) fn scale_to_bits(size: f64, bits: u32) -> f64 {
    power_of_two(bits as i32 - 1 - exponent(size))
}

/// e to the `power`, to about 14 digits, saturating within the normal floats.
#[inline(always)]
pub(crate) fn exp(power: f64) -> f64 {
    const TAYLOR: [f64; 12] = {
        let mut terms = [1.0; 12];
        let mut order = 1;
        while order < terms.len() {
            terms[order] = terms[order - 1] / order as f64;
            order += 1;
        }
        terms
    };
    let power = power.clamp(-708.0, 709.0);
    let doublings = round_to_bits(power * LOG2_E);
    let rest = power - integer_to_float(doublings) * LN_2;
    let square = rest * rest;
    let pair = |at: usize| TAYLOR[at] + TAYLOR[at + 1] * rest;
    let high = pair(6) + square * (pair(8) + square * pair(10));
    let series = pair(0) + square * (pair(2) + square * (pair(4) + square * high));
    f64::from_bits(series.to_bits().wrapping_add(doublings << 52))
}

/// The probability whose log-odds is `score`.
#[inline(always)]
pub(crate) fn logistic(score: f64) -> f64 {
    1.0 / (1.0 + exp(-score))
}

/// The natural logarithm of a positive `value`.
pub(crate) fn ln(value: f64) -> f64 {
    let doublings = exponent(value);
    let mantissa = value / power_of_two(doublings);
    let ratio = (mantissa - 1.0) / (mantissa + 1.0);
    let odd_orders = (0..18).rev().map(|term| f64::from(2 * term + 1));
    let series = odd_orders.fold(0.0, |sum, order| sum * ratio * ratio + 1.0 / order);
    f64::from(doublings) * LN_2 + 2.0 * ratio * series
}

/// The mean of `values`, weighted if there are `weights`. That of equal values is exact.
pub(crate) fn mean(values: &[f64], weights: Option<&[f64]>) -> f64 {
    let (mut sum, mut total) = (0.0, 0.0);
    for (row, value) in values.iter().enumerate() {
        let weight = weights.map_or(1.0, |weights| weights[row]);
        sum += weight * (value - values[0]);
        total += weight;
    }
    values[0] + sum / total
}

#[cfg(test)]
mod tests {
    #[test]
    fn exp_and_ln_agree_with_the_system() {
        for power in (-7000..7000).map(|step| f64::from(step) * 0.0997) {
            assert!((super::exp(power) / power.exp() - 1.0).abs() < 2e-13, "{power}");
            assert!((super::ln(power.exp()) - power).abs() < 2e-13, "{power}");
        }
    }
}
