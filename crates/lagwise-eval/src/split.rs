//! Random splits of a table whose rows are independent.

use lagwise_core::{Error, Result};
use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::SliceRandom;

/// The row numbers to train on and to test on, each rising.
///
/// Rows in time are not independent: use a [`Backtest`](crate::Backtest) for them.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Split {
    /// The rows to train on.
    pub train: Vec<usize>,
    /// The rows to test on.
    pub test: Vec<usize>,
}

impl Split {
    /// Holds out a random `share` of so many rows.
    pub fn hold_out(rows: usize, share: f64, seed: u64) -> Result<Self> {
        let tested = (share * rows as f64).round() as usize;
        let rule = format!("such that both parts of {rows} rows get one");
        Error::require((1..rows).contains(&tested), "share", share, &rule)?;
        Ok(Self::by_rank(&random_ranks(rows, seed), |rank| rank < tested))
    }

    /// Deals so many rows into `folds` random parts, and tests on each in turn.
    pub fn k_fold(rows: usize, folds: usize, seed: u64) -> Result<impl Iterator<Item = Self>> {
        let rule = format!("from 2 to the number of rows, {rows}");
        Error::require((2..=rows).contains(&folds), "folds", folds, &rule)?;
        let ranks = random_ranks(rows, seed);
        Ok((0..folds).map(move |fold| Self::by_rank(&ranks, |rank| rank % folds == fold)))
    }

    fn by_rank(ranks: &[usize], is_tested: impl Fn(usize) -> bool) -> Self {
        let (test, train) = (0..ranks.len()).partition(|&row| is_tested(ranks[row]));
        Self { train, test }
    }
}

fn random_ranks(rows: usize, seed: u64) -> Vec<usize> {
    let mut ranks: Vec<usize> = (0..rows).collect();
    ranks.shuffle(&mut Xoshiro256PlusPlus::seed_from_u64(seed));
    ranks
}
