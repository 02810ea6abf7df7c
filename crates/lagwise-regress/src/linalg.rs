//! Solving small dense systems, soundly when they are singular.
//!
//! This is the only module that names a linear algebra library: `linfa-linalg`, which is pure Rust,
//! or with the `lapack` feature `ndarray-linalg` on the system's OpenBLAS.
//!
//! Every system is first scaled to a unit diagonal, so no result depends on the units of a column.
//! Directions that the scaled system leaves undetermined, to about 11 digits, get zero: equal
//! columns share a coefficient equally, and a column of zeros has none.

use ndarray::{Array1, Array2, ArrayView1, ArrayView2, Axis};

use crate::{Error, Result};

/// What may be added to the unit diagonal, for each of its rows, to outweigh rounding errors.
const SHIFTS: [f64; 3] = [1e-13, 1e-11, 1e-9];

/// Solves `matrix · x = right` for a symmetric positive semi-definite matrix. If that is singular,
/// the system must have a solution, as normal equations always do.
///
/// ```
/// use lagwise_regress::linalg::solve_symmetric;
/// use ndarray::array;
///
/// let singular = array![[1.0, 1.0], [1.0, 1.0]];
/// let x = solve_symmetric(singular.view(), array![6.0, 6.0].view())?;
/// assert!(x.iter().all(|x| (x - 3.0).abs() < 1e-4) && (x.sum() - 6.0).abs() < 1e-12);
/// # Ok::<(), lagwise_regress::Error>(())
/// ```
pub fn solve_symmetric(
    matrix: ArrayView2<'_, f64>,
    right: ArrayView1<'_, f64>,
) -> Result<Array1<f64>> {
    Symmetric::new(matrix)?.solve(right)
}

/// The `x` that minimises the length of `design · x − target`. No intercept is added.
pub fn least_squares(
    design: ArrayView2<'_, f64>,
    target: ArrayView1<'_, f64>,
) -> Result<Array1<f64>> {
    Error::same_size("targets", design.nrows(), target.len())?;
    let system = Symmetric::new(design.t().dot(&design).view())?;
    let rough = system.solve(design.t().dot(&target).view())?;
    // Solving again for the residuals wins back the digits that the normal equations lose.
    let residuals = &target - &design.dot(&rough);
    Ok(rough + system.solve(design.t().dot(&residuals).view())?)
}

/// A symmetric positive semi-definite matrix, factorised once for any number of right-hand sides.
#[derive(Debug, Clone)]
pub struct Symmetric {
    /// The Cholesky factor of the scaled matrix with `shift` added to its diagonal.
    lower: Array2<f64>,
    scales: Array1<f64>,
    shift: f64,
}

impl Symmetric {
    /// Factorises `matrix`; an error unless it is square, finite and positive semi-definite.
    pub fn new(matrix: ArrayView2<'_, f64>) -> Result<Self> {
        let size = matrix.nrows();
        Error::same_size("columns of a square matrix", size, matrix.ncols())?;
        check_finite(matrix)?;
        let scales = matrix.diag().mapv(|cell| if cell > 0.0 { cell.sqrt().recip() } else { 0.0 });
        let factorise = |shift: f64| {
            let scaled = Array2::from_shape_fn((size, size), |(row, column)| {
                let cell = matrix[[row, column]] * scales[row] * scales[column];
                if row == column { 1.0 + shift } else { cell }
            });
            let lower = if size == 0 { scaled } else { backend::cholesky(scaled)? };
            Some(Self { lower, scales: scales.clone(), shift })
        };
        SHIFTS
            .into_iter()
            .find_map(|shift| factorise(shift * size as f64))
            .ok_or_else(|| Error::Learner("the matrix is not positive semi-definite".into()))
    }

    /// The number of independent rows.
    pub fn rank(&self) -> usize {
        let pivots = self.lower.diag().into_iter().zip(&self.scales);
        pivots.filter(|&(root, &scale)| scale > 0.0 && root * root > 1e3 * self.shift).count()
    }

    /// Solves for one right-hand side.
    pub fn solve(&self, right: ArrayView1<'_, f64>) -> Result<Array1<f64>> {
        Ok(self.solve_columns(right.insert_axis(Axis(1)))?.remove_axis(Axis(1)))
    }

    /// Solves for each column of `right`.
    pub fn solve_columns(&self, right: ArrayView2<'_, f64>) -> Result<Array2<f64>> {
        Error::same_size("rows of the right-hand side", self.scales.len(), right.nrows())?;
        check_finite(right)?;
        if right.is_empty() {
            return Ok(right.to_owned());
        }
        let scales = self.scales.view().insert_axis(Axis(1));
        // `leak` keeps the undetermined directions, and all but removes the others. Adding it
        // takes away the shift's bias, and subtracting its square takes away those directions.
        let leak = |x: &Array2<f64>| backend::solve(&self.lower, x * self.shift);
        let mut solution = backend::solve(&self.lower, &right * &scales)?;
        solution += &leak(&solution)?;
        solution -= &leak(&leak(&solution)?)?;
        Ok(solution * scales)
    }
}

fn check_finite(matrix: ArrayView2<'_, f64>) -> Result<()> {
    match matrix.indexed_iter().find(|(_, value)| !value.is_finite()) {
        Some(((row, _), &value)) => {
            Err(Error::Value { what: "linear system's entry", row, value, rule: "finite" })
        }
        None => Ok(()),
    }
}

fn failed(cause: impl ToString) -> Error {
    Error::Learner(cause.to_string())
}

#[cfg(not(feature = "lapack"))]
mod backend {
    use linfa_linalg::cholesky::CholeskyInplace;
    use linfa_linalg::triangular::{SolveTriangularInplace, UPLO};
    use ndarray::Array2;

    pub(super) fn cholesky(matrix: Array2<f64>) -> Option<Array2<f64>> {
        matrix.cholesky_into().ok()
    }

    pub(super) fn solve(lower: &Array2<f64>, right: Array2<f64>) -> crate::Result<Array2<f64>> {
        let half = lower.solve_triangular_into(right, UPLO::Lower);
        half.and_then(|half| lower.t().solve_triangular_into(half, UPLO::Upper))
            .map_err(super::failed)
    }
}

#[cfg(feature = "lapack")]
mod backend {
    use ndarray::Array2;
    use ndarray_linalg::{CholeskyInto, Diag, SolveTriangular, UPLO};

    pub(super) fn cholesky(matrix: Array2<f64>) -> Option<Array2<f64>> {
        matrix.cholesky_into(UPLO::Lower).ok()
    }

    pub(super) fn solve(lower: &Array2<f64>, right: Array2<f64>) -> crate::Result<Array2<f64>> {
        let half = lower.solve_triangular(UPLO::Lower, Diag::NonUnit, &right);
        half.and_then(|half| lower.t().solve_triangular(UPLO::Upper, Diag::NonUnit, &half))
            .map_err(super::failed)
    }
}
