//! The training rows as a linear model sees them.

use ndarray::{Array2, ArrayView2, aview1, s};

use crate::levels::Levels;
use crate::parallel;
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
        let shards = || sample.rows.chunks(SHARD);
        let numbers = |&row: &usize| levels.of_row(matrix, row).map(|level| level as u32);
        let row_levels =
            parallel::map(shards(), |rows| Vec::from_iter(rows.iter().flat_map(numbers))).concat();
        let are_complete = |rows: &[usize]| {
            let mut cells = vec![0.0; matrix.columns()];
            Vec::from_iter(rows.iter().map(|&row| standardiser.read_row(matrix, row, &mut cells)))
        };
        let is_complete = parallel::map(shards(), are_complete).concat();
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
        for_each_row(&mut predicted, outputs, width, |index, cells, predicted| {
            self.read_row(index, cells);
            for (output, predicted) in predicted.iter_mut().enumerate() {
                let effects = self.levels_at(index).map(|level| solution[[width + level, output]]);
                *predicted = slopes.row(output).dot(&aview1(cells)) + effects.sum::<f64>();
            }
        });
        Array2::from_shape_vec((self.sample.len(), outputs), predicted)
            .expect("the shape was allocated")
    }
}

/// Calls `predict` with each row's number, a buffer of `width` cells, and the row's `outputs`.
pub(super) fn for_each_row(
    predicted: &mut [f64],
    outputs: usize,
    width: usize,
    predict: impl Fn(usize, &mut [f64], &mut [f64]) + Sync,
) {
    parallel::map(predicted.chunks_mut(SHARD * outputs).enumerate(), |(shard, rows)| {
        let mut cells = vec![0.0; width];
        for (row, predicted) in (shard * SHARD..).zip(rows.chunks_mut(outputs)) {
            predict(row, &mut cells, predicted);
        }
    });
}
