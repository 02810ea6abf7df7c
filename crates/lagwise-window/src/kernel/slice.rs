//! The window statistics, for a plain slice.

use super::{EXPANDING, Kernel};
use crate::Stat;

impl Stat {
    /// This statistic of a whole slice, exactly as an [expanding](crate::features::expanding)
    /// feature gives it. It is NaN if too few values are present, or for a level outside 0 to 1.
    ///
    /// ```
    /// use lagwise_window::Stat;
    ///
    /// assert_eq!(Stat::Median.of(&[9.0, 1.0, f64::NAN, 4.0]), 4.0);
    /// ```
    pub fn of(self, values: &[f64]) -> f64 {
        self.rolling(EXPANDING, values)(values.len())
    }

    /// A function from `end` to this statistic of the last `window` of `values[..end]`. It reuses
    /// its work, so ask for rising ends. It panics if `end` is past the slice.
    pub fn rolling(self, window: usize, values: &[f64]) -> impl FnMut(usize) -> f64 {
        let is_invalid = matches!(self, Self::Quantile(level) if !(0.0..=1.0).contains(&level));
        let mut kernel = (window > 0 && !is_invalid).then(|| Kernel::new(self, window));
        move |end| kernel.as_mut().map_or(f64::NAN, |kernel| kernel.at(self, end, |at| values[at]))
    }

    /// This statistic of the last `window` values, or of all if there are fewer.
    pub fn of_last(self, window: usize, values: &[f64]) -> f64 {
        self.of(&values[values.len().saturating_sub(window)..])
    }
}

#[cfg(test)]
mod tests {
    use crate::Stat::*;

    #[test]
    fn statistics_of_a_slice_match_worked_values() {
        let values = [1.0, 3.0, f64::NAN, 7.0, 9.0];
        let worked = [
            (Mean, 5.0),
            (Min, 1.0),
            (Max, 9.0),
            (Quantile(0.25), 2.5),
            (Slope, 2.0),
            (Std, (40.0_f64 / 3.0).sqrt()),
            (Autocorrelation(1), 1.0),
        ];
        for (stat, expected) in worked {
            assert!((stat.of(&values) - expected).abs() < 1e-12, "{stat}");
            assert!(stat.of(&[]).is_nan(), "{stat}");
        }
        assert_eq!([2, 99].map(|window| Sum.of_last(window, &values)), [16.0, 20.0]);
        assert!(Quantile(1.5).of(&values).is_nan());
    }
}
