//! A fixed seasonal pattern about a moving average, and the filling of gaps by it.

use crate::math::statistics::{mean, observed};

/// The mean of each phase. A phase that was never observed takes the mean of the others.
pub(crate) fn phase_means(values: &[f64], period: usize) -> Vec<f64> {
    let of_phase = |phase| mean(values.iter().skip(phase).step_by(period).copied());
    let mut means: Vec<_> = (0..period).map(of_phase).collect();
    let overall = mean(observed(&means));
    means.iter_mut().filter(|mean| mean.is_nan()).for_each(|mean| *mean = overall);
    means
}

/// The mean of each `window` consecutive values, none of which is a gap.
pub(super) fn moving_average(values: &[f64], window: usize) -> Vec<f64> {
    let (mut sum, weight) = (values[..window - 1].iter().sum::<f64>(), 1.0 / window as f64);
    let slide = |(newest, oldest): (&f64, &f64)| {
        let average = (sum + newest) * weight;
        sum += newest - oldest;
        average
    };
    values[window - 1..].iter().zip(values).map(slide).collect()
}

/// The usual ratio to, or distance from, a centred moving average at each phase. Needs two cycles.
pub(crate) fn seasonal_indices(values: &[f64], period: usize, multiplicative: bool) -> Vec<f64> {
    let mut trend = moving_average(&interpolate(values), period);
    if period.is_multiple_of(2) {
        trend = moving_average(&trend, 2);
    }
    let remove = |value: f64, part: f64| if multiplicative { value / part } else { value - part };
    let detrended: Vec<_> = values[period / 2..]
        .iter()
        .zip(trend)
        .map(|(&value, trend)| remove(value, trend))
        .collect();
    let mut indices = phase_means(&detrended, period);
    indices.rotate_right(period / 2);
    let centre = mean(observed(&indices));
    let neutral = if multiplicative { 1.0 } else { 0.0 };
    indices
        .iter()
        .map(|&index| if centre.is_finite() { remove(index, centre) } else { neutral })
        .collect()
}

/// The values with the indices, if there are any, divided or subtracted out.
pub(crate) fn seasonally_adjusted(
    values: &[f64],
    indices: &[f64],
    multiplicative: bool,
) -> Vec<f64> {
    let mut adjusted = values.to_vec();
    for (value, index) in adjusted.iter_mut().zip(indices.iter().cycle()) {
        if multiplicative { *value /= index } else { *value -= index }
    }
    adjusted
}

/// Fills gaps with the seasonal pattern of each period that has two cycles, plus a line between
/// what is left.
pub(crate) fn fill_gaps(values: &[f64], periods: &[usize]) -> Vec<f64> {
    let mut filled = values.to_vec();
    if values.iter().any(|value| value.is_nan()) {
        let (mut rest, mut patterns) = (values.to_vec(), Vec::new());
        for &period in periods.iter().filter(|&&period| period > 1 && values.len() / 2 >= period) {
            let indices = seasonal_indices(&rest, period, false);
            rest = seasonally_adjusted(&rest, &indices, false);
            patterns.push(indices);
        }
        for (time, rest) in
            interpolate(&rest).into_iter().enumerate().filter(|&(time, _)| values[time].is_nan())
        {
            filled[time] =
                rest + patterns.iter().map(|indices| indices[time % indices.len()]).sum::<f64>();
        }
    }
    filled
}

/// Fills inner gaps with straight lines, and those at the ends with the nearest value.
fn interpolate(values: &[f64]) -> Vec<f64> {
    let mut filled = values.to_vec();
    let mut previous: Option<usize> = None;
    for (time, &value) in values.iter().enumerate().filter(|(_, value)| !value.is_nan()) {
        match previous {
            None => filled[..time].fill(value),
            Some(start) => join(&mut filled[start..=time]),
        }
        previous = Some(time);
    }
    if let Some(last) = previous {
        filled[last..].fill(values[last]);
    }
    filled
}

/// Overwrites the inside of `span` with the line between its ends.
#[inline]
pub(super) fn join(span: &mut [f64]) {
    if let [first, inside @ .., last] = span
        && !inside.is_empty()
    {
        let slope = (*last - *first) / (inside.len() + 1) as f64;
        inside
            .iter_mut()
            .zip(1..)
            .for_each(|(value, step)| *value = *first + slope * f64::from(step));
    }
}
