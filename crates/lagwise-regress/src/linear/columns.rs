//! The block of the normal equations that the columns and the intercept make, factorised.

use ndarray::{Array1, Array2, ArrayView1, Axis, s};

use crate::Result;
use crate::linalg::Symmetric;

/// With `A` the rows times the roots of their weights, and the intercept as its last column:
pub(super) enum Columns {
    /// `AᵀA`.
    Products(Array2<f64>),
    /// `A` itself, where it has fewer rows than columns. The cost then grows only as the columns do.
    Rows(Array2<f64>),
}

/// The block with a penalty on each column but the intercept.
pub(super) enum Factorised {
    Products(Symmetric),
    Rows(Box<Dual>),
}

/// With `C` the centred rows and `K = CCᵀ`, a right side `b` is `Cᵀu`, and `(CᵀC + λ)⁻¹ b = Cᵀ (K + λ)⁻¹ u`.
pub(super) struct Dual {
    centred: Array2<f64>,
    means: Array1<f64>,
    weight: f64,
    kernel: Symmetric,
    penalised: Symmetric,
}

impl Columns {
    pub(super) fn factorise(&self, penalty: f64) -> Result<Factorised> {
        let penalised = |matrix: &Array2<f64>, count: usize| {
            let mut matrix = matrix.clone();
            matrix.diag_mut().iter_mut().take(count).for_each(|cell| *cell += penalty);
            Symmetric::new(matrix.view())
        };
        let rows = match self {
            Self::Products(gram) => {
                return penalised(gram, gram.nrows() - 1).map(Factorised::Products);
            }
            Self::Rows(rows) => rows,
        };
        let (columns, roots) = (rows.slice(s![.., ..-1]), rows.column(rows.ncols() - 1));
        let weight = roots.dot(&roots);
        let means = roots.dot(&columns) / weight;
        let centred = &columns - &roots.insert_axis(Axis(1)) * &means;
        // Centring leaves `K` singular along the roots. `Cᵀ` removes that direction, so it can be filled in.
        let kernel = centred.dot(&centred.t()) + &roots.insert_axis(Axis(1)) * &roots;
        let (penalised, kernel) =
            (penalised(&kernel, kernel.nrows())?, Symmetric::new(kernel.view())?);
        Ok(Factorised::Rows(Box::new(Dual { centred, means, weight, kernel, penalised })))
    }
}

impl Factorised {
    /// The number of independent columns, with the intercept. It holds where there is no penalty.
    pub(super) fn rank(&self) -> usize {
        match self {
            Self::Products(gram) => gram.rank(),
            Self::Rows(dual) => dual.kernel.rank(),
        }
    }

    /// Solves for a right side that is a sum of multiples of the rows.
    pub(super) fn solve(&self, right: ArrayView1<'_, f64>) -> Result<Array1<f64>> {
        let Dual { centred, means, weight, kernel, penalised } = match self {
            Self::Products(gram) => return gram.solve(right),
            Self::Rows(dual) => &**dual,
        };
        let total = right[means.len()];
        let multiples =
            kernel.solve(centred.dot(&(&right.slice(s![..-1]) - means * total)).view())?;
        let slopes = penalised.solve(multiples.view())?.dot(centred);
        Ok(slopes.iter().copied().chain([total / weight - means.dot(&slopes)]).collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::hash::mix;

    #[test]
    fn few_rows_give_the_solution_of_their_products() {
        let cell = |(row, column): (usize, usize)| match column {
            20 => 1.0 + row as f64,
            _ => (mix((row * 100 + column) as u64) % 1000) as f64 / 300.0,
        };
        let rows = Array2::from_shape_fn((8, 21), cell);
        let right = Array1::from_shape_fn(8, |row| (row as f64).sin()).dot(&rows);
        let blocks = [Columns::Products(rows.t().dot(&rows)), Columns::Rows(rows.clone())];
        for penalty in [0.0, 0.01, 30.0] {
            let [plain, dual] = blocks.each_ref().map(|block| block.factorise(penalty).unwrap());
            let gap = plain.solve(right.view()).unwrap() - dual.solve(right.view()).unwrap();
            // With no penalty, only the fitted values are determined.
            let gap = if penalty == 0.0 { rows.dot(&gap) } else { gap };
            assert!(gap.iter().all(|gap| gap.abs() < 1e-7), "{penalty}: {gap}");
            assert!(penalty > 0.0 || (plain.rank(), dual.rank()) == (8, 8));
        }
    }
}
