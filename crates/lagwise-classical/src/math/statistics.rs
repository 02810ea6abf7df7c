//! Summaries of a slice in which NaN is a gap.

pub(crate) fn observed(values: &[f64]) -> impl DoubleEndedIterator<Item = f64> + Clone {
    values.iter().copied().filter(|value| !value.is_nan())
}

/// The mean of what is not NaN; NaN if nothing is.
pub(crate) fn mean(values: impl IntoIterator<Item = f64>) -> f64 {
    let present = values.into_iter().filter(|value| !value.is_nan());
    let (sum, count) = present.fold((0.0, 0_usize), |(sum, count), value| (sum + value, count + 1));
    sum / count as f64
}

pub(crate) fn variance(values: &[f64]) -> f64 {
    let centre = mean(observed(values));
    mean(values.iter().map(|value| (value - centre).powi(2)))
}

/// The mean absolute value, or 1 if that is zero.
pub(crate) fn magnitude(values: &[f64]) -> f64 {
    Some(mean(values.iter().map(|value| value.abs())))
        .filter(|size| size.is_normal())
        .unwrap_or(1.0)
}

/// The values divided by their magnitude, and that magnitude.
pub(crate) fn normalised(values: &[f64]) -> (Vec<f64>, f64) {
    let scale = magnitude(values);
    (values.iter().map(|value| value / scale).collect(), scale)
}

/// The standard deviation about zero of errors left after estimating `estimated` parameters.
pub(crate) fn deviation(errors: &[f64], estimated: usize) -> f64 {
    let scale = magnitude(errors);
    let (sum, count) = observed(errors)
        .fold((0.0, 0_usize), |(sum, count), error| (sum + (error / scale).powi(2), count + 1));
    scale * (sum / count.saturating_sub(estimated).max(1) as f64).sqrt()
}

pub(crate) fn subtract(values: &[f64], others: &[f64]) -> Vec<f64> {
    values.iter().zip(others).map(|(value, other)| value - other).collect()
}

/// Each value less the one `lag` steps before it.
pub(crate) fn difference(values: &[f64], lag: usize) -> Vec<f64> {
    subtract(values.get(lag..).unwrap_or_default(), values)
}

#[inline]
pub(crate) fn dot(left: &[f64], right: &[f64]) -> f64 {
    // Four running sums, since one would make each addition wait for the last.
    let len = left.len().min(right.len());
    let ((left_fours, left_rest), (right_fours, right_rest)) =
        (left[..len].as_chunks::<4>(), right[..len].as_chunks::<4>());
    let mut sums = [0.0; 4];
    for (left, right) in left_fours.iter().zip(right_fours) {
        for lane in 0..4 {
            sums[lane] += left[lane] * right[lane];
        }
    }
    let rest: f64 = left_rest.iter().zip(right_rest).map(|(left, right)| left * right).sum();
    (sums[0] + sums[2]) + (sums[1] + sums[3]) + rest
}

/// The least-squares line through a series whose first value is at time 0.
pub(crate) struct Line {
    pub(crate) intercept: f64,
    pub(crate) slope: f64,
    pub(crate) mean_time: f64,
    /// The sum of squared distances from `mean_time`.
    pub(crate) time_spread: f64,
}

impl Line {
    pub(crate) fn through(values: &[f64]) -> Self {
        let points = || values.iter().enumerate().filter(|(_, value)| !value.is_nan());
        let (mean_time, mean_value) =
            (mean(points().map(|(time, _)| time as f64)), mean(observed(values)));
        let (mut time_spread, mut covariation) = (0.0, 0.0);
        for (time, value) in points() {
            time_spread += (time as f64 - mean_time).powi(2);
            covariation += (time as f64 - mean_time) * (value - mean_value);
        }
        let slope = if time_spread > 0.0 { covariation / time_spread } else { 0.0 };
        Self { intercept: mean_value - slope * mean_time, slope, mean_time, time_spread }
    }
}
