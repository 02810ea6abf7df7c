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
    /// The variance of the next error, and whether the gain has stopped changing.
    next: (R, bool),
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
            next: (1.0.into(), false),
        }
    }

    /// How many values differencing uses up.
    pub(super) fn lead_in(&self) -> usize {
        self.differences.coefficients.len()
    }

    /// Writes the one-step forecast of each of `series` after the lead-in. Where `values` has a gap
    /// or has ended, that forecast is also written to `series`.
    pub(super) fn run(&mut self, constant: R, values: &[f64], series: &mut [R], means: &mut [R]) {
        run(self, None, constant, values, series, means);
    }

    /// The length of the state.
    #[inline(always)]
    fn size(&self) -> usize {
        self.ar.coefficients.len().max(self.ma.coefficients.len()).max(1)
    }

    /// Sets the vectors to those of the stationary process.
    #[inline(always)]
    fn start(&mut self) {
        self.autocovariances(self.size());
        let ([state, gain, change], zero) = (&mut self.vectors, R::from(0.0));
        self.next = (state[0], false);
        for vector in [gain, change] {
            vector.clear();
            vector.extend_from_slice(&state[1..]);
            vector.push(zero);
        }
        state.fill(zero);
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

impl Filter<f64> {
    /// All that [`restore`](Self::restore) needs, after a run that filled `series`.
    pub(super) fn save(&self, series: &[f64]) -> Vec<f64> {
        let Some(start) = series.len().checked_sub(self.lead_in()) else { return Vec::new() };
        let [state, gain, change] = self.vectors.each_ref().map(|vector| &vector[..=self.size()]);
        [&[self.next.0, f64::from(self.next.1)], state, gain, change, &series[start..]].concat()
    }

    /// Takes up a saved state, if it is one of this process, and gives the lead-in that goes with it.
    pub(super) fn restore<'a>(&mut self, saved: &'a [f64]) -> Option<&'a [f64]> {
        let (&[variance, settled], rest) = saved.split_first_chunk()?;
        let length = self.size() + 1;
        let (vectors, lead_in) = rest.split_at_checked(3 * length)?;
        self.vectors = std::array::from_fn(|index| vectors[index * length..][..length].to_vec());
        self.next = (variance, settled != 0.0);
        (lead_in.len() == self.lead_in()).then_some(lead_in)
    }

    /// As [`run`](Self::run), or from the restored state if `series` starts so many steps in.
    pub(super) fn run_after(
        &mut self,
        earlier: Option<usize>,
        constant: f64,
        values: &[f64],
        series: &mut [f64],
        means: &mut [f64],
    ) {
        run(self, earlier, constant, values, series, means);
    }
}

#[multiversion(targets("x86_64+avx2"))]
fn run<R: Real>(
    filter: &mut Filter<R>,
    earlier: Option<usize>,
    constant: R,
    values: &[f64],
    series: &mut [R],
    means: &mut [R],
) {
    /// Once the gain changes by less than this, it is left as it is.
    const SETTLED: f64 = 1e-10;
    let (size, lead_in) = (filter.size(), filter.lead_in());
    if earlier.is_none() {
        filter.start();
    }
    let ([state, gain, change], (mut variance, mut settled)) = (&mut filter.vectors, filter.next);
    let (state, gain, change) = (&mut state[..=size], &mut gain[..=size], &mut change[..=size]);
    filter.variances.resize(series.len(), 1.0.into());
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
        settled = (earlier.unwrap_or(0) + time).is_multiple_of(8)
            && change[..size].iter().all(|change| change.is_within(SETTLED));
    }
    filter.next = (variance, settled);
}
