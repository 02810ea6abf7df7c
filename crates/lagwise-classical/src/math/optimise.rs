//! Least squares within bounds, by Levenberg and Marquardt's method.
//!
//! Every likelihood in this crate is written as a sum of squares. Lane 0 of a pass holds the
//! current point and each other lane perturbs one unknown, so a single pass gives the residuals and
//! seven columns of their Jacobian.

use multiversion::multiversion;

use super::lanes::{Lanes, WIDTH};
use super::statistics::dot;

/// Unknowns and data are of order one, and this leaves digits for a series that varies little about
/// a high level.
const DIFFERENCE_STEP: f64 = 1.0 / 131_072.0;
/// The search ends when a step promises less than this in deviance, which is what AIC counts in.
const TOLERANCE: f64 = 0.002;
const MOST_STEPS: usize = 40;
/// A mean squared residual that is no more than rounding.
const PERFECT_FIT: f64 = 1e-26;
const COLUMNS: usize = WIDTH - 1;

/// One number to be found. The search begins from the best of the eight sets of starts.
#[derive(Clone, Copy)]
pub(crate) struct Unknown {
    starts: Lanes,
    lower: f64,
    upper: f64,
}

impl Unknown {
    pub(crate) fn within(starts: impl Into<Lanes>, lower: f64, upper: f64) -> Self {
        Self { starts: starts.into().map(|start| start.max(lower).min(upper)), lower, upper }
    }

    pub(crate) fn free(starts: impl Into<Lanes>) -> Self {
        Self::within(starts, f64::NEG_INFINITY, f64::INFINITY)
    }

    pub(crate) fn fixed(value: f64) -> Self {
        Self::within(value, value, value)
    }

    pub(crate) fn is_free(&self) -> bool {
        self.lower < self.upper
    }

    /// This unknown, unless its value is given.
    pub(crate) fn unless(self, given: Option<f64>) -> Self {
        given.map_or(self, Self::fixed)
    }
}

pub(crate) struct Optimum {
    pub(crate) point: Vec<f64>,
    /// Minus twice the Gaussian log-likelihood, up to a constant.
    pub(crate) deviance: f64,
}

/// Finds the point at which the `len` residuals, of which `observed` are not gaps, have the least
/// sum of squares. Returns `None` if no start has a finite sum.
pub(crate) fn minimise(
    unknowns: &[Unknown],
    (len, observed): (usize, usize),
    residuals: &mut dyn FnMut(&[Lanes], &mut [Lanes]),
) -> Option<Optimum> {
    let observed = observed as f64;
    let mut search = Search::new(unknowns, len, residuals);
    let mut point = search.best_start();
    let mut sum = Some(search.sum_of_squares(&point)).filter(|sum| sum.is_finite())?;
    search.linearise(&point);
    let (mut trial, mut damping) = (point.clone(), 0.01);
    for _ in 0..MOST_STEPS {
        let promised = search.step(&point, damping, &mut trial);
        if sum <= PERFECT_FIT * observed || (0.0..TOLERANCE * sum / observed).contains(&promised) {
            break;
        }
        let gained = if promised > 0.0 { sum - search.sum_of_squares(&trial) } else { f64::NAN };
        if gained > 0.0 {
            point.copy_from_slice(&trial);
            sum = search.latest_sum;
            search.linearise(&point);
        }
        damping = match gained / promised {
            0.7.. => (damping * 0.2).max(1e-8),
            0.25.. => damping,
            _ => (damping * 5.0).max(0.1),
        };
    }
    Some(Optimum { point, deviance: observed * (sum / observed).max(PERFECT_FIT).ln() })
}

/// What AICc adds to the deviance of a model with `estimated` parameters besides its variance.
pub(crate) fn aicc_penalty(estimated: usize, observed: usize) -> f64 {
    let parameters = estimated as f64 + 1.0;
    2.0 * parameters * observed as f64 / (observed as f64 - parameters - 1.0).max(0.0)
}

/// Turns predictions into errors, which are zero at gaps.
#[multiversion(targets("x86_64+avx2"))]
pub(crate) fn to_errors(values: &[f64], predictions: &mut [Lanes]) {
    for (&value, prediction) in values.iter().zip(predictions) {
        *prediction =
            if value.is_nan() { Lanes::default() } else { Lanes::from(value) - *prediction };
    }
}

/// Ends `residuals` with terms that add about the square of each of `scores` to the deviance, as a
/// prior would.
#[multiversion(targets("x86_64+avx512f", "x86_64+avx2"))]
pub(crate) fn add_priors(residuals: &mut [Lanes], observed: usize, scores: [Lanes; 2]) {
    let Some((errors, priors)) = residuals.split_last_chunk_mut::<2>() else { return };
    let deviation = (sum_of_squares(errors) / (observed as f64).into()).map(f64::sqrt);
    *priors = [scores[0] * deviation, scores[1] * deviation];
}

#[inline(always)]
fn sum_of_squares(errors: &[Lanes]) -> Lanes {
    let mut sum = Lanes::default();
    for &error in errors {
        sum = sum + error * error;
    }
    sum
}

/// The buffers of one search. Slopes are measured per difference step, and so are the steps.
struct Search<'a> {
    unknowns: &'a [Unknown],
    residuals: &'a mut dyn FnMut(&[Lanes], &mut [Lanes]),
    /// The unknowns that can move.
    free: Vec<usize>,
    lanes: Vec<Lanes>,
    /// The residuals of each group of [`COLUMNS`] free unknowns.
    passes: Vec<Vec<Lanes>>,
    first_products: [Lanes; WIDTH],
    latest_sum: f64,
    gradient: Vec<f64>,
    curvature: Vec<f64>,
    system: Vec<f64>,
    moves: Vec<f64>,
    pinned: Vec<Option<f64>>,
}

impl<'a> Search<'a> {
    fn new(
        unknowns: &'a [Unknown],
        len: usize,
        residuals: &'a mut dyn FnMut(&[Lanes], &mut [Lanes]),
    ) -> Self {
        let free: Vec<_> = (0..unknowns.len()).filter(|&at| unknowns[at].is_free()).collect();
        let size = free.len();
        Self {
            unknowns,
            residuals,
            free,
            lanes: unknowns.iter().map(|unknown| unknown.starts).collect(),
            passes: vec![vec![Lanes::default(); len]; size.div_ceil(COLUMNS).max(1)],
            first_products: Default::default(),
            latest_sum: f64::NAN,
            gradient: vec![0.0; size],
            curvature: vec![0.0; size * size],
            system: vec![0.0; size * size],
            moves: vec![0.0; size],
            pinned: vec![None; size],
        }
    }

    fn best_start(&mut self) -> Vec<f64> {
        let mut best = 0;
        if self.lanes.iter().any(|starts| *starts != starts.0[0].into()) {
            (self.residuals)(&self.lanes, &mut self.passes[0]);
            best = sum_of_squares(&self.passes[0]).least();
        }
        self.lanes.iter().map(|starts| starts.0[best]).collect()
    }

    fn run_pass(&mut self, point: &[f64], pass: usize) {
        self.lanes.iter_mut().zip(point).for_each(|(lanes, &value)| *lanes = value.into());
        for (column, &at) in self.free.iter().skip(pass * COLUMNS).take(COLUMNS).enumerate() {
            self.lanes[at].0[column + 1] += DIFFERENCE_STEP;
        }
        (self.residuals)(&self.lanes, &mut self.passes[pass]);
    }

    fn sum_of_squares(&mut self, point: &[f64]) -> f64 {
        self.run_pass(point, 0);
        self.first_products = cross_products(&self.passes[0], &self.passes[0]);
        self.latest_sum = self.first_products[0].0[0];
        self.latest_sum
    }

    /// Builds the normal equations at the point whose sum of squares was taken last.
    fn linearise(&mut self, point: &[f64]) {
        let size = self.free.len();
        let group = |pass: usize| (pass * COLUMNS..size).zip(1..WIDTH);
        for pass in 0..self.passes.len() {
            if pass > 0 {
                self.run_pass(point, pass);
            }
            for earlier in 0..=pass {
                let products = match pass {
                    0 => self.first_products,
                    _ => cross_products(&self.passes[pass], &self.passes[earlier]),
                };
                for (row, row_lane) in group(pass) {
                    self.gradient[row] = products[row_lane].0[0];
                    for (column, column_lane) in group(earlier) {
                        self.curvature[row * size + column] = products[row_lane].0[column_lane];
                        self.curvature[column * size + row] = products[row_lane].0[column_lane];
                    }
                }
            }
        }
    }

    /// Writes the damped step's end to `trial`, and returns the fall in the sum of squares that it
    /// promises.
    fn step(&mut self, point: &[f64], damping: f64, trial: &mut [f64]) -> f64 {
        let size = self.free.len();
        for (row, &at) in self.free.iter().enumerate() {
            let Unknown { lower, upper, .. } = self.unknowns[at];
            let blocked = point[at] == if self.gradient[row] > 0.0 { lower } else { upper };
            self.pinned[row] = (blocked || self.curvature[row * size + row] == 0.0).then_some(0.0);
        }
        loop {
            if !self.solve(damping) {
                return f64::NAN;
            }
            // The unknown that meets its bound first stays there, and the others are solved for
            // again.
            let mut first = (1.0, None);
            for (row, &at) in self.free.iter().enumerate() {
                let wanted = point[at] + self.moves[row] * DIFFERENCE_STEP;
                trial[at] = wanted.clamp(self.unknowns[at].lower, self.unknowns[at].upper);
                let allowed = (trial[at] - point[at]) / DIFFERENCE_STEP;
                if self.pinned[row].is_none()
                    && trial[at] != wanted
                    && allowed / self.moves[row] < first.0
                {
                    first = (allowed / self.moves[row], Some((row, allowed)));
                }
            }
            let Some((row, allowed)) = first.1 else { break };
            self.pinned[row] = Some(allowed);
        }
        let bend = |row: usize| dot(&self.curvature[row * size..][..size], &self.moves);
        -(0..size).map(|row| self.moves[row] * (2.0 * self.gradient[row] + bend(row))).sum::<f64>()
    }

    fn solve(&mut self, damping: f64) -> bool {
        let size = self.free.len();
        self.system.copy_from_slice(&self.curvature);
        for row in 0..size {
            self.moves[row] = -self.gradient[row];
            self.system[row * size + row] *= 1.0 + damping;
        }
        for (row, pinned) in self.pinned.iter().enumerate() {
            let Some(distance) = *pinned else { continue };
            for other in 0..size {
                self.moves[other] -= self.system[other * size + row] * distance;
                self.system[other * size + row] = 0.0;
                self.system[row * size + other] = 0.0;
            }
            (self.system[row * size + row], self.moves[row]) = (1.0, distance);
        }
        eliminate(&mut self.system, &mut self.moves)
    }
}

/// Solves a positive definite system in place, since this runs thousands of times a series and must
/// not allocate.
fn eliminate(matrix: &mut [f64], right: &mut [f64]) -> bool {
    let size = right.len();
    for pivot in 0..size {
        let (done, rest) = matrix.split_at_mut((pivot + 1) * size);
        let pivot_row = &done[pivot * size + pivot..];
        if pivot_row[0].is_nan() || pivot_row[0] <= 0.0 {
            return false;
        }
        for (offset, row) in (1..).zip(rest.chunks_exact_mut(size)) {
            let factor = pivot_row[offset] / pivot_row[0];
            row[pivot + offset..]
                .iter_mut()
                .zip(&pivot_row[offset..])
                .for_each(|(cell, above)| *cell -= factor * above);
            right[pivot + offset] -= factor * right[pivot];
        }
    }
    for row in (0..size).rev() {
        let known: f64 =
            (row + 1..size).map(|column| matrix[row * size + column] * right[column]).sum();
        right[row] = (right[row] - known) / matrix[row * size + row];
    }
    true
}

/// Sums of products between the residual (lane 0) and slopes (other lanes) of two passes.
#[multiversion(targets("x86_64+avx512f", "x86_64+avx2"))]
fn cross_products(rows: &[Lanes], columns: &[Lanes]) -> [Lanes; WIDTH] {
    const PERTURBED: Lanes = Lanes([0.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0]);
    let mut sums = [Lanes::default(); WIDTH];
    for (&row, &column) in rows.iter().zip(columns) {
        let base = PERTURBED * row.0[0].into();
        let (row, column) = (row - base, column - base);
        for (sum, factor) in sums.iter_mut().zip(row.0) {
            *sum = *sum + column * factor.into();
        }
    }
    sums
}
