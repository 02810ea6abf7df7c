//! The training rows as a linear model sees them.

use ndarray::{Array2, ArrayView2, aview1, s};
use rayon::prelude::*;

use crate::levels::Levels;
use crate::sample::{SHARD, Sample};
use crate::standardise::Standardiser;
use crate::{Matrix, Result, Table};

/// Rows of standardised columns, a 1 for the intercept, and levels. They are made as they are read,
/// so the table is never copied. A *solution* has a row for each of those, and a column an output.
pub(super) struct Design<'a> {
    matrix: Matrix<'a>,
    pub(super) sample: Sample,
    pub(super) standardiser: Standardiser,
    pub(super) levels: Levels,
    /// The number of categorical columns.
    pub(super) categorical: usize,
    /// For each row in turn, the number of its level in each of them.
    row_levels: Vec<u32>,
    /// Whether each row has all its numbers.
    pub(super) is_complete: Vec<bool>,
}

impl<'a> Design<'a> {
    pub(super) fn new(table: Table<'a>, sample: Sample) -> Result<Self> {
        let matrix = table.matrix;
        let standardiser = Standardiser::new(&table, &sample)?;
        let levels = Levels::new(&table, &sample.rows)?;
        let rows = || sample.rows.par_iter().with_min_len(SHARD);
        let numbers = |&row: &usize| levels.of_row(matrix, row).map(|level| level as u32);
        let row_levels = rows().flat_map_iter(numbers).collect();
        let buffer = || vec![0.0; matrix.columns()];
        let is_complete = rows()
            .map_init(buffer, |cells, &row| standardiser.read_row(matrix, row, cells))
            .collect();
        let categorical = levels.columns().count();
        Ok(Self { matrix, sample, standardiser, levels, categorical, row_levels, is_complete })
    }

    /// The place of the intercept, which follows the columns and precedes the levels.
    pub(super) fn intercept(&self) -> usize {
        self.matrix.columns()
    }

    /// Writes the columns and the 1 of the sample's row at `index`.
    #[inline]
    pub(super) fn read_row(&self, index: usize, cells: &mut [f64]) {
        self.standardiser.read_row(self.matrix, self.sample.rows[index], cells);
        cells[self.intercept()] = 1.0;
    }

    /// The numbers of the levels of the sample's row at `index`.
    #[inline]
    pub(super) fn levels_at(&self, index: usize) -> impl Iterator<Item = usize> {
        let numbers = &self.row_levels[index * self.categorical..][..self.categorical];
        numbers.iter().map(|&level| level as usize)
    }

    /// What a solution predicts for the sample, as rows by outputs.
    pub(super) fn predict(&self, solution: ArrayView2<'_, f64>) -> Array2<f64> {
        let (width, outputs) = (self.intercept() + 1, solution.ncols());
        let slopes = solution.slice(s![..width, ..]).t().as_standard_layout().into_owned();
        let mut predicted = vec![0.0; self.sample.len() * outputs];
        let rows = predicted.par_chunks_mut(outputs).enumerate().with_min_len(SHARD);
        rows.for_each_init(
            || vec![0.0; width],
            |cells, (index, predicted)| {
                self.read_row(index, cells);
                for (output, predicted) in predicted.iter_mut().enumerate() {
                    let effects =
                        self.levels_at(index).map(|level| solution[[width + level, output]]);
                    *predicted = slopes.row(output).dot(&aview1(cells)) + effects.sum::<f64>();
                }
            },
        );
        Array2::from_shape_vec((self.sample.len(), outputs), predicted)
            .expect("the shape was allocated")
    }
}
