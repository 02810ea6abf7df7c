//! Lag polynomials, held as the coefficients φ of 1 − φ₁B − φ₂B² − …

use super::lanes::Real;

/// Turns partial autocorrelations into coefficients. Those within ±1 give every stationary
/// polynomial and no other.
#[inline(always)]
pub(crate) fn from_partial<R: Real>(terms: &mut [R]) {
    for order in 1..=terms.len() {
        raise_order(&mut terms[..order]);
    }
}

/// One step of Durbin and Levinson's recursion: the last term is a partial autocorrelation, the
/// rest coefficients.
#[inline(always)]
pub(crate) fn raise_order<R: Real>(terms: &mut [R]) {
    if let [lower @ .., partial] = terms {
        mix_with_reverse(lower, R::from(0.0) - *partial, 1.0.into());
    }
}

/// The inverse of [`from_partial`].
#[inline(always)]
pub(crate) fn to_partial<R: Real>(mut terms: &mut [R]) {
    let one = R::from(1.0);
    while let [lower @ .., partial] = terms {
        mix_with_reverse(lower, *partial, one / (one - *partial * *partial));
        terms = lower;
    }
}

#[inline(always)]
fn mix_with_reverse<R: Real>(terms: &mut [R], weight: R, scale: R) {
    for front in 0..terms.len().div_ceil(2) {
        let back = terms.len() - 1 - front;
        let (first, second) = (terms[front], terms[back]);
        terms[front] = (first + weight * second) * scale;
        terms[back] = (second + weight * first) * scale;
    }
}

/// The polynomial whose inverse roots are these times `factor`.
pub(crate) fn scale_roots(coefficients: &[f64], factor: f64) -> Vec<f64> {
    coefficients.iter().zip(1..).map(|(coefficient, lag)| coefficient * factor.powi(lag)).collect()
}

/// Whether every inverse root is nearer to zero than `radius`.
pub(crate) fn roots_within(coefficients: &[f64], radius: f64) -> bool {
    let mut terms = scale_roots(coefficients, radius.recip());
    to_partial(&mut terms);
    terms.iter().all(|partial| partial.abs() < 1.0)
}

/// Writes the product of a polynomial in B and one in B^`period`.
#[inline(always)]
pub(crate) fn multiply<R: Real>(plain: &[R], seasonal: &[R], period: usize, product: &mut Vec<R>) {
    product.clear();
    product.extend_from_slice(plain);
    product.resize(plain.len() + seasonal.len() * period, 0.0.into());
    for (cycle, &outer) in seasonal.iter().enumerate() {
        let terms = &mut product[(cycle + 1) * period - 1..];
        terms[0] = terms[0] + outer;
        for (term, &inner) in terms[1..].iter_mut().zip(plain) {
            *term = *term - outer * inner;
        }
    }
}

/// The first `count` weights ψ₀, ψ₁, … of past shocks in a process with these two polynomials.
pub(crate) fn shock_weights(
    autoregressive: &[f64],
    moving_average: &[f64],
    count: usize,
) -> Vec<f64> {
    let mut weights: Vec<f64> = Vec::with_capacity(count);
    for lag in 0..count {
        let direct =
            if lag == 0 { 1.0 } else { moving_average.get(lag - 1).map_or(0.0, |term| -term) };
        let indirect: f64 = autoregressive
            .iter()
            .zip(weights.iter().rev())
            .map(|(term, weight)| term * weight)
            .sum();
        weights.push(direct + indirect);
    }
    weights
}
