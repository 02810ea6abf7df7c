//! The normal equations of a weighted fit, and their solution.
//!
//! The columns' block is dense and is factorised. That of the levels can have thousands of rows,
//! so it is never formed: the levels are found by conjugate gradients with the columns eliminated.

use std::ops::Range;

use ndarray::linalg::general_mat_mul;
use ndarray::{
    Array1, Array2, ArrayView1, ArrayView2, ArrayViewMut2, Axis, aview1, concatenate, s,
};

use super::columns::Columns;
use super::design::Design;
use crate::Result;

use crate::sample::{BLOCK, SHARD, reduce};
use crate::standardise::fill_rows;

/// Levels overlap with the intercept and with each other. This much ridge, in rows, settles how.
const LEAST_LEVEL_PENALTY: f64 = 1e-8;

const MAX_GRADIENT_STEPS: usize = 500;

/// The products of so many columns cost little to factorise, however few the rows.
const FEW_COLUMNS: usize = 256;

/// What is added to the diagonal, in rows of average weight.
#[derive(Clone, Copy, Default)]
pub(super) struct Penalty {
    pub(super) column: f64,
    pub(super) level: f64,
}

impl Penalty {
    /// Its value for each row of a solution.
    pub(super) fn diagonal(self, design: &Design<'_>) -> Array1<f64> {
        let columns = std::iter::repeat_n(self.column, design.intercept());
        let levels = std::iter::repeat_n(self.level.max(LEAST_LEVEL_PENALTY), design.levels.len());
        columns.chain([0.0]).chain(levels).collect()
    }
}

/// The weighted sums of products of a design's rows.
pub(super) struct Normal<'a> {
    design: &'a Design<'a>,
    weights: &'a [f64],
    columns: Columns,
    /// Each level, against the columns and the intercept.
    cross: Array2<f64>,
    /// Every row of a solution, against the targets.
    pub(super) right: Array2<f64>,
}

impl<'a> Normal<'a> {
    pub(super) fn new(
        design: &'a Design<'a>,
        weights: &'a [f64],
        targets: ArrayView2<'_, f64>,
    ) -> Self {
        let (width, levels) = (design.intercept() + 1, design.levels.len());
        let counted = |span: Range<usize>| -> Vec<usize> {
            span.filter(|&index| weights[index] > 0.0).collect()
        };
        // These rows and their targets times the roots of their weights. Each is added to its levels' sums too.
        let weighted = |rows: &[usize], mut of_levels: ArrayViewMut2<'_, f64>| {
            fill_rows(rows, of_levels.ncols(), |index, cells| {
                design.read_row(index, cells);
                cells[width..]
                    .iter_mut()
                    .zip(targets.row(index))
                    .for_each(|(to, from)| *to = *from);
                for level in design.levels_at(index) {
                    of_levels.row_mut(level).scaled_add(weights[index], &aview1(cells));
                }
                let root = weights[index].sqrt();
                cells.iter_mut().for_each(|cell| *cell *= root);
            })
        };
        if width > FEW_COLUMNS && weights.iter().filter(|&&weight| weight > 0.0).count() < width {
            let mut sums = Array2::zeros((levels, width + targets.ncols()));
            let block = weighted(&counted(0..weights.len()), sums.view_mut());
            let (rows, targets) = block.view().split_at(Axis(1), width);
            let (cross, of_levels) = sums.view().split_at(Axis(1), width);
            let right = concatenate![Axis(0), rows.t().dot(&targets), of_levels];
            return Self {
                design,
                weights,
                columns: Columns::Rows(rows.to_owned()),
                cross: cross.to_owned(),
                right,
            };
        }
        let sum_shard = |span: Range<usize>| {
            let mut sums = Array2::zeros((width + levels, width + targets.ncols()));
            for rows in counted(span).chunks(BLOCK) {
                let block = weighted(rows, sums.slice_mut(s![width.., ..]));
                let columns = block.slice(s![.., ..width]);
                general_mat_mul(
                    1.0,
                    &columns.t(),
                    &block,
                    1.0,
                    &mut sums.slice_mut(s![..width, ..]),
                );
            }
            sums
        };
        // A shard must outweigh the cost of merging its sums.
        let sums = reduce(0..weights.len(), SHARD.max(4 * levels), &sum_shard, &|left, right| {
            left + right
        });
        let [gram, cross, right] = [s![..width, ..width], s![width.., ..width], s![.., width..]]
            .map(|part| sums.slice(part).to_owned());
        Self { design, weights, columns: Columns::Products(gram), cross, right }
    }

    /// The solution, and how many independent parameters it has. The levels' equations are met
    /// to a relative `tolerance`.
    pub(super) fn solve(&self, penalty: Penalty, tolerance: f64) -> Result<(Array2<f64>, usize)> {
        let (width, diagonal) = (self.cross.ncols(), penalty.diagonal(self.design));
        let (columns, cross) = (self.columns.factorise(penalty.column)?, self.cross.view());
        let level_weights = cross.column(self.design.intercept());

        let mut solution = Array2::zeros(self.right.dim());
        for (right, mut solution) in self.right.columns().into_iter().zip(solution.columns_mut()) {
            let (column_right, level_right) = (right.slice(s![..width]), right.slice(s![width..]));
            let through_columns =
                |right: ArrayView1<'_, f64>| Ok(cross.dot(&columns.solve(right)?));
            let apply = |effects: &Array1<f64>| {
                let direct = self.among_levels(effects) + effects * &diagonal.slice(s![width..]);
                Ok(direct - through_columns(weighted_rows(cross, effects).view())?)
            };
            let remaining = &level_right - through_columns(column_right)?;
            let own = &level_weights + &diagonal.slice(s![width..]);
            let enough = tolerance.powi(2) * (level_right.pow2() / &own).sum();
            let effects = conjugate_gradients(apply, remaining, &own, enough)?;
            let slopes = columns.solve((&column_right - weighted_rows(cross, &effects)).view())?;
            solution.slice_mut(s![..width]).assign(&slopes);
            solution.slice_mut(s![width..]).assign(&effects);
        }
        let levels = level_weights.iter().filter(|&&weight| weight > 0.0).count();
        Ok((solution, columns.rank() + levels.saturating_sub(self.design.categorical)))
    }

    /// The levels' block of the equations, times `effects`.
    fn among_levels(&self, effects: &Array1<f64>) -> Array1<f64> {
        if self.design.categorical == 1 {
            return effects * &self.cross.column(self.design.intercept());
        }
        let mut product = Array1::zeros(effects.len());
        for (index, weight) in self.weights.iter().enumerate() {
            let row =
                weight * self.design.levels_at(index).map(|level| effects[level]).sum::<f64>();
            self.design.levels_at(index).for_each(|level| product[level] += row);
        }
        product
    }
}

/// The sum of the rows of `matrix`, each times its factor.
fn weighted_rows(matrix: ArrayView2<'_, f64>, factors: &Array1<f64>) -> Array1<f64> {
    let mut sum = Array1::zeros(matrix.ncols());
    matrix.outer_iter().zip(factors).for_each(|(row, &factor)| sum.scaled_add(factor, &row));
    sum
}

/// Solves `apply(x) = residual`, until the squared residual over `diagonal` sums to `enough`.
fn conjugate_gradients(
    apply: impl Fn(&Array1<f64>) -> Result<Array1<f64>>,
    mut residual: Array1<f64>,
    diagonal: &Array1<f64>,
    enough: f64,
) -> Result<Array1<f64>> {
    let mut solution = Array1::zeros(residual.len());
    let mut direction = &residual / diagonal;
    let mut size = residual.dot(&direction);
    for _ in 0..MAX_GRADIENT_STEPS {
        if size <= enough {
            break;
        }
        let image = apply(&direction)?;
        let curvature = direction.dot(&image);
        // Along so flat a direction, what is left of the residual is rounding.
        if curvature <= 1e-12 * (direction.pow2() * diagonal).sum() {
            break;
        }
        solution.scaled_add(size / curvature, &direction);
        residual.scaled_add(-size / curvature, &image);
        let scaled = &residual / diagonal;
        let next_size = residual.dot(&scaled);
        direction = scaled + direction * (next_size / size);
        size = next_size;
    }
    Ok(solution)
}
