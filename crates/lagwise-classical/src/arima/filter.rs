//! The exact one-step forecasts of an ARIMA process.
//!
//! This is the Kalman filter in the form of Morf, Sidhu and Kailath (1974). It carries the change
//! in the state's covariance, a single vector, in place of the matrix, so a step costs the longest
//! lag and not its square. The state is the forecasts of the next values. A gap is filled with its
//! forecast, and does not widen what follows.

use multiversion::multiversion;

use crate::math::lanes::Real;
use crate::math::polynomial::{multiply, raise_order, to_partial};
use crate::recursion::value_at;

/// A lag polynomial, and the positions at which its coefficients can be other than zero.
pub(super) struct Sparse<R> {
    pub(super) coefficients: Vec<R>,
    used: Vec<usize>,
}

impl<R: Real> Sparse<R> {
    fn new() -> Self {
        Self { coefficients: Vec::new(), used: Vec::new() }
    }

    pub(super) fn set(&mut self, plain: &[R], seasonal: &[R], period: usize) {
        multiply(plain, seasonal, period, &mut self.coefficients);
        self.used.clear();
        self.used
            .extend((0..self.coefficients.len()).filter(|at| (at + 1) % period <= plain.len()));
    }

    /// The sum of each coefficient times the value that many steps before the end of `earlier`.
    #[inline(always)]
    fn apply(&self, earlier: &[R]) -> R {
        let mut sum = R::from(0.0);
        for &at in &self.used {
            sum = sum + self.coefficients[at] * earlier[earlier.len() - 1 - at];
        }
        sum
    }
}

/// The polynomials of a process, and room to work in.
pub(super) struct Filter<R> {
    pub(super) ar: Sparse<R>,
    pub(super) ma: Sparse<R>,
    pub(super) differences: Sparse<R>,
    /// The variance of each one-step error, as a multiple of that of a shock.
    pub(super) variances: Vec<R>,
    partials: Vec<R>,
    pure_covariances: Vec<R>,
    /// The state, its covariance with the next error, and the change in that.
    vectors: [Vec<R>; 3],
}

impl<R: Real> Filter<R> {
    pub(super) fn new(period: usize, differences: [usize; 2]) -> Self {
        let power =
            |times: usize| [&[][..], &[1.0], &[2.0, -1.0]][times].iter().map(|&term| R::from(term));
        let mut polynomial = Sparse::new();
        polynomial.set(
            &Vec::from_iter(power(differences[0])),
            &Vec::from_iter(power(differences[1])),
            period,
        );
        Self {
            ar: Sparse::new(),
            ma: Sparse::new(),
            differences: polynomial,
            variances: Vec::new(),
            partials: Vec::new(),
            pure_covariances: Vec::new(),
            vectors: Default::default(),
        }
    }

    /// How many values differencing uses up.
    pub(super) fn lead_in(&self) -> usize {
        self.differences.coefficients.len()
    }

    /// Writes the one-step forecast of each of `series` after the lead-in. Where `values` has a gap
    /// or has ended, that forecast is also written to `series`.
    pub(super) fn run(&mut self, constant: R, values: &[f64], series: &mut [R], means: &mut [R]) {
        run(self, constant, values, series, means);
    }

    /// Leaves the autocovariances at lags 0 to `size` in the first vector.
    #[inline(always)]
    fn autocovariances(&mut self, size: usize) {
        let (one, pure) = (R::from(1.0), &mut self.pure_covariances);
        // First those of the autoregression alone, by running Durbin and Levinson's recursion down
        // and up again.
        self.partials.clone_from(&self.ar.coefficients);
        to_partial(&mut self.partials);
        let mut unexplained = one;
        for &partial in &self.partials {
            unexplained = unexplained * (one - partial * partial);
        }
        pure.clear();
        pure.push(one / unexplained);
        for lag in 1..=size + self.ma.coefficients.len() {
            let mut next = R::from(0.0);
            if lag <= self.partials.len() {
                raise_order(&mut self.partials[..lag]);
                for (&term, &earlier) in self.partials.iter().zip(pure.iter().rev()) {
                    next = next + term * earlier;
                }
            } else {
                next = self.ar.apply(pure);
            }
            pure.push(next);
        }
        // Then the moving average is applied to one side, and to the other.
        let (reach, [mixed, half, _]) = (self.ma.coefficients.len(), &mut self.vectors);
        half.clear();
        for lag in 0..=size + reach {
            let mut sum = pure[lag];
            for &at in &self.ma.used {
                sum = sum - self.ma.coefficients[at] * pure[lag.abs_diff(at + 1)];
            }
            half.push(sum);
        }
        mixed.clear();
        for lag in 0..=size {
            let mut sum = half[lag];
            for &at in &self.ma.used {
                sum = sum - self.ma.coefficients[at] * half[lag + at + 1];
            }
            mixed.push(sum);
        }
    }
}

#[multiversion(targets("x86_64+avx2"))]
fn run<R: Real>(
    filter: &mut Filter<R>,
    constant: R,
    values: &[f64],
    series: &mut [R],
    means: &mut [R],
) {
    /// Once the gain changes by less than this, it is left as it is.
    const SETTLED: f64 = 1e-10;
    let (size, lead_in) =
        (filter.ar.coefficients.len().max(filter.ma.coefficients.len()).max(1), filter.lead_in());
    filter.autocovariances(size);
    let [state, gain, change] = &mut filter.vectors;
    let (zero, mut variance) = (R::from(0.0), state[0]);
    for vector in [&mut *gain, &mut *change] {
        vector.clear();
        vector.extend_from_slice(&state[1..]);
        vector.push(zero);
    }
    state.fill(zero);
    let (state, gain, change) = (&mut state[..=size], &mut gain[..=size], &mut change[..=size]);
    filter.variances.resize(series.len(), 1.0.into());
    let mut settled = false;
    for time in lead_in..series.len() {
        let mean = filter.differences.apply(&series[..time]) + constant + state[0];
        (means[time], filter.variances[time]) = (mean, variance);
        if value_at(values, time).is_none() {
            series[time] = mean;
        }
        let precision = R::from(1.0) / variance;
        let error = (series[time] - mean) * precision;
        state[size] = filter.ar.apply(&state[..size]);
        if settled {
            for at in 0..size {
                state[at] = state[at + 1] + gain[at] * error;
            }
            continue;
        }
        let reflection = change[0] * precision;
        variance = variance - reflection * change[0];
        change[size] = filter.ar.apply(&change[..size]);
        for at in 0..size {
            let (old_gain, old_change) = (gain[at], change[at + 1]);
            state[at] = state[at + 1] + old_gain * error;
            gain[at] = old_gain - reflection * old_change;
            change[at] = old_change - reflection * old_gain;
        }
        settled = time % 8 == 0 && change[..size].iter().all(|change| change.is_within(SETTLED));
    }
}
