//! The covariance of the base forecasts' errors, as MinT's methods estimate it.

use lagwise_core::Result;
use lagwise_core::internal::Sort;
use ndarray::{Array2, ArrayView1, Axis};

use crate::Hierarchy;
use crate::sparse::Factor;

/// The variance given to a series that never erred, as a share of the least other one.
const LEAST_VARIANCE: f64 = 1e-9;

/// Some shrinkage is always kept, since the diagonal is what makes the covariance invertible.
const LEAST_SHRINKAGE: f64 = 1e-6;

/// `diag(own) + shared · sharedᵀ`, up to a factor. It is never formed, so it scales to any number of series.
pub(crate) struct Covariance {
    pub(crate) own: Vec<f64>,
    /// Series by factors, of which there are no more than series or occasions.
    pub(crate) shared: Array2<f64>,
}

impl Covariance {
    fn diagonal(own: Vec<f64>) -> Self {
        Self { shared: Array2::zeros((own.len(), 0)), own }
    }

    pub(crate) fn identity(hierarchy: &Hierarchy) -> Self {
        Self::diagonal(vec![1.0; hierarchy.len()])
    }

    /// Each series' number of leaves.
    pub(crate) fn structural(hierarchy: &Hierarchy) -> Self {
        let sizes = (0..hierarchy.len()).map(|node| hierarchy.leaves(node).len() as f64);
        Self::diagonal(sizes.collect())
    }

    /// Each series' mean squared error.
    pub(crate) fn variance(hierarchy: &Hierarchy, errors: Array2<f64>) -> Self {
        let unit = largest(&errors);
        let squares = errors.outer_iter().map(|row| mean(row, |error| (error / unit).powi(2)));
        Self::diagonal(completed(hierarchy, squares.collect()))
    }

    /// The sample covariance, shrunk towards its diagonal as Schäfer and Strimmer (2005) estimate.
    pub(crate) fn shrunk(hierarchy: &Hierarchy, errors: Array2<f64>) -> Result<Self> {
        let occasions = errors.ncols() as f64;
        // On two occasions every correlation is 1 or -1, and looks certain.
        if occasions < 3.0 {
            return Ok(Self::variance(hierarchy, errors));
        }
        // Each row becomes a direction of length 1, so that their products are the correlations.
        let unit = largest(&errors);
        let (mut directions, mut variances) = (errors / unit, Vec::new());
        for mut row in directions.outer_iter_mut() {
            let count = row.iter().filter(|error| !error.is_nan()).count() as f64;
            let centre = mean(row.view(), |error| error);
            row.mapv_inplace(|error| if error.is_nan() { 0.0 } else { error - centre });
            let squares = row.dot(&row);
            variances.push(if count > 1.0 { squares / (count - 1.0) } else { centre * centre });
            if squares > 0.0 {
                row /= squares.sqrt();
            }
        }
        // Either way round, the products have the same sum of squares.
        let is_wide = directions.ncols() > directions.nrows();
        let thin = if is_wide { directions.t() } else { directions.view() };
        let products = thin.t().dot(&thin);
        let shrinkage = shrinkage(&directions, products.pow2().sum());
        let mut shared = if is_wide { square_root(&products)? } else { directions };

        let mut own = completed(hierarchy, variances);
        for (mut row, own) in shared.outer_iter_mut().zip(&mut own) {
            if row.iter().any(|&cell| cell != 0.0) {
                row *= (*own * (1.0 - shrinkage)).sqrt();
                *own *= shrinkage;
            }
        }
        Ok(Self { own, shared })
    }
}

/// The correlations' summed sampling variance over their summed squares, both off the diagonal.
fn shrinkage(directions: &Array2<f64>, all_squared_correlations: f64) -> f64 {
    let (occasions, squares) = (directions.ncols() as f64, directions.pow2());
    let signal = all_squared_correlations - squares.sum_axis(Axis(1)).pow2().sum();
    let squared_terms =
        squares.sum_axis(Axis(0)).pow2().sum() - squares.fold(0.0, |sum, x| sum + x * x);
    let noise = (occasions * squared_terms - signal) / (occasions - 1.0);
    if signal > noise.max(0.0) { (noise / signal).max(LEAST_SHRINKAGE) } else { 1.0 }
}

fn square_root(matrix: &Array2<f64>) -> Result<Array2<f64>> {
    let size = matrix.nrows();
    let factor = Factor::new(size, |index, column| {
        (index..size).for_each(|row| column.add(row, matrix[[index, row]]));
    });
    Ok(factor?.root())
}

/// The largest error. In units of it, squares neither overflow nor vanish.
fn largest(errors: &Array2<f64>) -> f64 {
    // This skips NaN as `f64::max` does, in one instruction.
    let larger =
        |largest: f64, error: f64| if error.abs() > largest { error.abs() } else { largest };
    let of_row = |row: ArrayView1<'_, f64>| row.iter().copied().fold(0.0, larger);
    errors.outer_iter().map(of_row).fold(f64::MIN_POSITIVE, larger)
}

/// The mean of a function of the known errors; NaN if there is none.
fn mean(errors: ArrayView1<'_, f64>, term: impl Fn(f64) -> f64) -> f64 {
    let known = errors.iter().filter(|error| !error.is_nan());
    let (sum, count) =
        known.fold((0.0, 0.0), |(sum, count), &error| (sum + term(error), count + 1.0));
    sum / count
}

/// Makes every variance positive. An unknown one is taken to be typical for its number of leaves.
fn completed(hierarchy: &Hierarchy, variances: Vec<f64>) -> Vec<f64> {
    let sizes = Covariance::structural(hierarchy).own;
    let known = variances.iter().zip(&sizes).filter(|(variance, _)| **variance > 0.0);
    let mut per_leaf: Vec<f64> = known.map(|(variance, size)| variance / size).collect();
    per_leaf.order();
    let Some((&least, &typical)) = per_leaf.first().zip(per_leaf.get(per_leaf.len() / 2)) else {
        return sizes;
    };
    let complete = |(variance, size): (f64, f64)| {
        if variance.is_nan() { typical * size } else { variance.max(least * LEAST_VARIANCE) }
    };
    variances.into_iter().zip(sizes).map(complete).collect()
}
