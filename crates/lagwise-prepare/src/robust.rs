//! Robust statistics, and the one score by which every effect is kept or dropped.

use lagwise_core::internal::Sort;
pub(crate) use lagwise_core::internal::mean;

/// The 90th percentile of the absolute value of a standard normal variable.
const NORMAL_Q90: f64 = 1.645;

/// The evidence for an effect: the log-likelihood ratio of a normal model
/// whose variance is itself uncertain.
///
/// `count` residuals, in units of the noise, have the sum of squares `before` without the effect and
/// `after` with it. The noise is known as well as `freedom` observations would tell it; so heavy
/// tails, and occurrences that disagree with each other, both lower the score.
pub(crate) fn evidence(before: f64, after: f64, count: f64, freedom: f64) -> f64 {
    (freedom + count) / 2.0 * ((freedom + before) / (freedom + after)).ln()
}

/// The evidence that the best of so many candidates must have: a Bonferroni bound, which pure noise
/// passes about one time in 20 or less.
pub(crate) fn penalty(candidates: usize) -> f64 {
    (candidates.max(1) as f64).ln() + 3.0
}

/// The value at this share of the way through the finite values; NaN if there is none.
pub(crate) fn quantile(values: impl IntoIterator<Item = f64>, share: f64) -> f64 {
    let mut values: Vec<f64> = values.into_iter().filter(|value| value.is_finite()).collect();
    let Some(last) = values.len().checked_sub(1) else { return f64::NAN };
    let rank = share * last as f64;
    let (_, &mut below, above) = values.select(rank as usize);
    match rank.fract() {
        0.0 => below,
        part => below + part * (above.iter().copied().fold(f64::INFINITY, f64::min) - below),
    }
}

/// The lowest and the highest; NaN if there is none.
pub(crate) fn range(values: impl IntoIterator<Item = f64>) -> [f64; 2] {
    values
        .into_iter()
        .fold([f64::NAN; 2], |[lowest, highest], value| [lowest.min(value), highest.max(value)])
}

pub(crate) fn median(values: impl IntoIterator<Item = f64>) -> f64 {
    quantile(values, 0.5)
}

/// The standard deviation that normal noise with the same 90th percentile of sizes would have.
pub(crate) fn noise(residuals: impl IntoIterator<Item = f64>) -> f64 {
    quantile(residuals.into_iter().map(f64::abs), 0.9) / NORMAL_Q90
}

/// The mean of the `2 half + 1` values around each, less any NaN. Near the ends the window stays whole.
pub(crate) fn running_mean(values: &[f64], half: usize) -> Vec<f64> {
    let mut sums = vec![(0.0, 0.0)];
    sums.extend(values.iter().scan((0.0, 0.0), |total, &value| {
        *total = if value.is_nan() { *total } else { (total.0 + value, total.1 + 1.0) };
        Some(*total)
    }));
    let width = (2 * half + 1).min(values.len());
    let starts = (0..values.len()).map(|at| at.saturating_sub(half).min(values.len() - width));
    starts.map(|at| (sums[at + width].0 - sums[at].0) / (sums[at + width].1 - sums[at].1)).collect()
}

/// The median of the `2 half + 1` nearest values that are not NaN.
pub(crate) fn running_median(values: &[f64], half: usize) -> Vec<f64> {
    let present: Vec<f64> = values.iter().copied().filter(|value| !value.is_nan()).collect();
    let width = (2 * half + 1).min(present.len());
    let (mut window, mut at) = (present[..width].to_vec(), 0);
    window.order();
    let median_at = |value: &f64| {
        if !value.is_nan() && at > half && at + half < present.len() {
            // Counting has no branch to mispredict, and the windows are short.
            let rank = |value: f64| window.iter().filter(|&&other| other < value).count();
            let (old, new) = (rank(present[at - half - 1]), rank(present[at + half]));
            let (moved, to, slot) =
                if new > old { (old + 1..new, old, new - 1) } else { (new..old, new + 1, new) };
            window.copy_within(moved, to);
            window[slot] = present[at + half];
        }
        at += usize::from(!value.is_nan());
        window.get(width / 2).copied().unwrap_or(f64::NAN)
    };
    values.iter().map(median_at).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_running_median_equals_the_median_of_each_window() {
        let values: Vec<f64> = (0..60_u32).map(|at| f64::from(at * at * 7 % 23)).collect();
        let plain =
            (0..60_usize).map(|at| median(values[at.saturating_sub(3).min(53)..][..7].to_vec()));
        assert_eq!(running_median(&values, 3), plain.collect::<Vec<_>>());
        assert_eq!(quantile([4.0, f64::NAN, 1.0, 2.0, 3.0], 0.5), 2.5);
    }
}
