//! Generated tables, and helpers that the tests share.

use lagwise_trees::{Predictor, Regressor, Table, Targets};
use ndarray::Array2;
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

/// The categorical columns of [`Sample::mixed`]: one of 12 levels, and one of 400.
pub(crate) const CATEGORICAL: [usize; 2] = [9, 10];

pub(crate) struct Sample {
    pub(crate) table: Array2<f64>,
    /// All positive.
    pub(crate) targets: Vec<f64>,
    pub(crate) weights: Vec<f64>,
}

impl Sample {
    /// Columns on a grid of `steps` from 0 to 1. Only the first four matter; the second has gaps.
    pub(crate) fn numeric(rows: usize, columns: usize, steps: u32) -> Self {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(rows as u64);
        let mut table = Array2::from_shape_simple_fn((rows, columns), || {
            f64::from(random.random_range(0..steps)) / f64::from(steps)
        });
        let (mut targets, mut weights) = (Vec::new(), Vec::new());
        for mut row in table.rows_mut() {
            targets.push(
                2.0 + (6.0 * row[0]).sin()
                    + 3.0 * row[1] * row[2]
                    + row[3]
                    + 0.3 * random.random::<f64>(),
            );
            weights.push(0.1 + 3.0 * random.random::<f64>());
            if row[1] > 0.3 && random.random_bool(0.2) {
                row[1] = f64::NAN;
            }
        }
        Self { table, targets, weights }
    }

    /// Nine numeric columns and two categorical ones.
    pub(crate) fn mixed(rows: usize) -> Self {
        let mut sample = Self::numeric(rows, 11, 4000);
        for (mut row, target) in sample.table.rows_mut().into_iter().zip(&mut sample.targets) {
            (row[9], row[10]) = ((row[9] * 12.0).floor() - 3.0, (row[10] * 400.0).floor() * 1e6);
            *target += (row[9] * 7.0).rem_euclid(3.0) + (row[10] / 1e6) % 2.0;
        }
        sample
    }

    /// With the targets cut into classes of equal size.
    pub(crate) fn classed(mut self, classes: usize) -> Self {
        let mut rows: Vec<usize> = (0..self.targets.len()).collect();
        rows.sort_by(|&a, &b| self.targets[a].total_cmp(&self.targets[b]));
        for (rank, &row) in rows.iter().enumerate() {
            self.targets[row] = (rank * classes / rows.len()) as f64;
        }
        self
    }

    pub(crate) fn table(&self) -> Table<'_> {
        Table::new(&self.table).categorical(if self.table.ncols() == 11 {
            &CATEGORICAL
        } else {
            &[]
        })
    }

    pub(crate) fn fit<R: Regressor>(&self, learner: &R) -> R::Model {
        learner.fit(self.table(), &Targets::new(&self.targets)).unwrap()
    }

    /// Every output for the training rows, row by row.
    pub(crate) fn predict(&self, model: &impl Predictor) -> Vec<f64> {
        model.predict_outputs(self.table().matrix).unwrap().into_iter().collect()
    }

    /// The root mean squared error of `model` on these rows.
    pub(crate) fn error(&self, model: &impl Predictor) -> f64 {
        let squares =
            self.predict(model).into_iter().zip(&self.targets).map(|(a, b)| (a - b).powi(2));
        (squares.sum::<f64>() / self.targets.len() as f64).sqrt()
    }
}

/// A table of one column.
pub(crate) fn column(values: &[f64]) -> Array2<f64> {
    Array2::from_shape_vec((values.len(), 1), values.to_vec()).unwrap()
}

pub(crate) fn save(model: &impl serde::Serialize) -> Vec<u8> {
    let mut bytes = Vec::new();
    ciborium::into_writer(model, &mut bytes).unwrap();
    bytes
}

pub(crate) fn reload<M: serde::Serialize + serde::de::DeserializeOwned>(model: &M) -> M {
    ciborium::from_reader(save(model).as_slice()).unwrap()
}

#[track_caller]
pub(crate) fn assert_close(found: &[f64], expected: &[f64], tolerance: f64) {
    assert_eq!(found.len(), expected.len());
    for (index, (found, expected)) in found.iter().zip(expected).enumerate() {
        assert!((found - expected).abs() <= tolerance, "at {index}: {found} is not {expected}");
    }
}
