//! How often a series must be differenced, and its regression once it is.

use lagwise_regress::linalg::least_squares;
use ndarray::{Array2, aview1};

use crate::decompose::{Stl, fill_gaps};
use crate::math::statistics::{difference, dot, mean, normalised, observed, subtract, variance};

/// The share of the detrended variance above which a season is differenced away (Wang, Smith and
/// Hyndman, 2006).
const STRONG_SEASON: f64 = 0.64;
/// The KPSS statistic's critical values: at 5% for a first difference, and at 0.1% for a second,
/// which carries the latest slope on for ever and so needs stronger evidence.
const KPSS_CRITICAL: [f64; 2] = [0.463, 1.168];
/// A variance, relative to the series' size, that is no more than rounding.
const ROUNDING: f64 = 1e-22;

/// The numbers of plain and seasonal differences, where they are not given.
pub(super) fn choose(
    values: &[f64],
    regressors: &[Vec<f64>],
    period: usize,
    plain: Option<usize>,
    seasonal: Option<usize>,
) -> [usize; 2] {
    let mut rest = normalised(values).0;
    for (column, coefficient) in regressors.iter().zip(regress(&rest, regressors)) {
        rest.iter_mut()
            .zip(column)
            .for_each(|(value, regressor)| *value -= coefficient * regressor);
    }
    let seasonal =
        seasonal.unwrap_or_else(|| usize::from(seasonal_strength(&rest, period) > STRONG_SEASON));
    let rest = fill_gaps(&rest, &[period]);
    let settles = |&plain: &usize| {
        is_stationary(&differenced(&rest, period, [plain, seasonal]), KPSS_CRITICAL[plain])
    };
    [plain.or_else(|| (0..2).find(settles)).unwrap_or(2), seasonal]
}

pub(super) fn differenced(values: &[f64], period: usize, differences: [usize; 2]) -> Vec<f64> {
    let lags =
        std::iter::repeat_n(1, differences[0]).chain(std::iter::repeat_n(period, differences[1]));
    lags.fold(values.to_vec(), |values, lag| difference(&values, lag))
}

/// The least-squares coefficients of the regressors, in a regression that also has an intercept.
pub(super) fn regress(values: &[f64], regressors: &[Vec<f64>]) -> Vec<f64> {
    if regressors.is_empty() {
        return Vec::new();
    }
    let rows: Vec<_> = (0..values.len()).filter(|&time| !values[time].is_nan()).collect();
    let centres: Vec<_> =
        regressors.iter().map(|column| mean(rows.iter().map(|&time| column[time]))).collect();
    let centred = |(row, column): (usize, usize)| regressors[column][rows[row]] - centres[column];
    let design = Array2::from_shape_fn((rows.len(), regressors.len()), centred);
    let target: Vec<_> = observed(values).collect();
    least_squares(design.view(), aview1(&target))
        .map_or_else(|_| vec![0.0; regressors.len()], |found| found.to_vec())
}

fn seasonal_strength(values: &[f64], period: usize) -> f64 {
    let Ok(parts) = Stl::new([period]).decompose(values) else { return 0.0 };
    let detrended = variance(&subtract(values, &parts.trend));
    if detrended > ROUNDING { 1.0 - variance(&parts.remainder) / detrended } else { 0.0 }
}

/// The test of Kwiatkowski, Phillips, Schmidt and Shin (1992).
fn is_stationary(values: &[f64], critical: f64) -> bool {
    let (len, centre) = (values.len() as f64, mean(values.iter().copied()));
    let centred: Vec<_> = values.iter().map(|value| value - centre).collect();
    let lags = (3.0 * len.sqrt() / 13.0) as usize;
    let weighted =
        |lag: usize| (1.0 - lag as f64 / (lags + 1) as f64) * dot(&centred[lag..], &centred);
    let long_run_variance = (weighted(0) + 2.0 * (1..=lags).map(weighted).sum::<f64>()) / len;
    let (_, squared_sums) = centred.iter().fold((0.0, 0.0), |(sum, squares), value| {
        let sum: f64 = sum + value;
        (sum, squares + sum * sum)
    });
    len < 4.0
        || long_run_variance < ROUNDING
        || squared_sums / (len * len) < critical * long_run_variance
}
