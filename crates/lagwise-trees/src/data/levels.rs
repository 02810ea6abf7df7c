//! The levels of a categorical column.

use lagwise_regress::{Error, Matrix, Result};
use serde::{Deserialize, Serialize};

/// The codes seen in training, numbered from 1 in rising order. Level 0 is missing or unseen.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Vec<f64>", into = "Vec<f64>")]
pub(crate) struct Levels {
    codes: Vec<f64>,
    /// The level of each small code from zero up, which saves most columns a search.
    direct: Vec<u16>,
}

impl Levels {
    const MAX: usize = u16::MAX as usize;

    /// The levels in `rows` of `column`. If they do not fit a byte, those with fewer
    /// than `min_rows` rows count as unseen, as do the rarest beyond the limit.
    pub(crate) fn learn(
        matrix: Matrix<'_>,
        column: usize,
        rows: &[u32],
        min_rows: usize,
    ) -> Result<Self> {
        let mut values = vec![0.0; rows.len()];
        super::read_column(matrix, column, rows.iter().map(|&row| row as usize), &mut values);
        let is_bad =
            |value: f64| !value.is_nan() && value != value as i64 as f64 && value.fract() != 0.0;
        let bad = rows.iter().zip(&values).filter(|pair| is_bad(*pair.1)).min_by_key(|pair| pair.0);
        if let Some((&row, &value)) = bad {
            let (what, rule) = ("category code", "a whole number");
            return Err(Error::Value { what, row: row as usize, value, rule });
        }
        values.retain(|value| !value.is_nan());
        values.sort_unstable_by(f64::total_cmp);
        let mut runs: Vec<&[f64]> = values.chunk_by(|a, b| a == b).collect();
        if runs.len() > u8::MAX.into() {
            runs.retain(|run| run.len() >= min_rows);
            runs.sort_by_key(|run| std::cmp::Reverse(run.len()));
            runs.truncate(Self::MAX);
        }
        let mut codes: Vec<f64> = runs.iter().map(|run| run[0]).collect();
        codes.sort_unstable_by(f64::total_cmp);
        Self::try_from(codes).map_err(Error::Learner)
    }

    /// The number of levels, with level 0.
    pub(crate) fn count(&self) -> usize {
        self.codes.len() + 1
    }

    /// The codes of the levels from 1 up.
    pub(crate) fn codes(&self) -> &[f64] {
        &self.codes
    }

    #[inline]
    pub(crate) fn level(&self, code: f64) -> u16 {
        let index = code as u32;
        match self.direct.get(index as usize) {
            Some(&level) if f64::from(index) == code => level,
            _ => {
                let index = self.codes.partition_point(|&known| known < code);
                if self.codes.get(index) == Some(&code) { index as u16 + 1 } else { 0 }
            }
        }
    }
}

impl TryFrom<Vec<f64>> for Levels {
    type Error = String;

    fn try_from(codes: Vec<f64>) -> Result<Self, String> {
        if codes.len() > Self::MAX || !codes.is_sorted_by(|a, b| a < b) {
            return Err(format!(
                "a column's categories must be at most {} rising codes",
                Self::MAX
            ));
        }
        let mut direct = Vec::new();
        for (&code, level) in codes.iter().zip(1..=u16::MAX) {
            if (0.0..(256 + 16 * codes.len()) as f64).contains(&code) && code.fract() == 0.0 {
                direct.resize(code as usize, 0);
                direct.push(level);
            }
        }
        Ok(Self { codes, direct })
    }
}

impl From<Levels> for Vec<f64> {
    fn from(levels: Levels) -> Self {
        levels.codes
    }
}
