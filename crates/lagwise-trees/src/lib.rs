//! Gradient boosting, extremely randomised trees and random forests, for regression and
//! classification on a table.
//!
//! ```
//! use lagwise_trees::{Gbm, Predictor, Regressor, Table, Targets};
//! use ndarray::{Array2, array};
//!
//! let table = Array2::from_shape_fn((500, 2), |(row, column)| (row % (7 + column)) as f64);
//! let targets: Vec<f64> = table.rows().into_iter().map(|row| row[0] * row[1]).collect();
//!
//! let model = Gbm::default().trees(300).min_leaf(5).fit(Table::new(&table), &Targets::new(&targets))?;
//! let predictions = model.predict(&array![[3.0, 4.0]])?;
//! assert!((predictions[0] - 12.0).abs() < 0.1);
//! # Ok::<(), lagwise_trees::Error>(())
//! ```
//!
//! A model is the same, bit for bit, on any number of threads and with any instruction set.

pub mod classes;
mod data;
mod forest;
mod gbm;
mod lightgbm;
mod loss;
mod math;
mod model;
mod parallel;
mod quantile;
mod random;
mod settings;
mod simd;
mod vocabulary;

pub use forest::{ExtraTrees, ForestModel, RandomForest};
pub use gbm::{CategoryRules, Gbm, GbmModel, Monotone};
pub use lagwise_regress::{
    Error, Goal, Matrix, Predictor, Regressor, Result, Table, Targets, Validation,
};
pub use loss::{Loss, Objective};
pub use vocabulary::Vocabulary;
