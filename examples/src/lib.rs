//! What the example programs share: their options and files, a table of scores, and generated data.

mod competition;
pub mod generate;
mod output;
mod scores;

pub use competition::{Competition, Method, Options};
pub use output::Output;
pub use scores::Scores;

/// The rows to train on and the rows to test on.
pub fn divide<T: Clone>(rows: &[T], split: &lagwise::eval::Split) -> [Vec<T>; 2] {
    [&split.train, &split.test].map(|part| part.iter().map(|&row| rows[row].clone()).collect())
}
