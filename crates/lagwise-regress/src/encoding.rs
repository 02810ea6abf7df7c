//! Target encoding for tables of independent rows.

use std::collections::HashMap;
use std::hash::Hash;

use crate::{Error, Result};

/// The target's mean under each key, drawn towards the overall mean where a key has few rows.
///
/// A row's own target is part of its key's mean, so encode training rows with
/// [`out_of_fold`](Self::out_of_fold). Rows in time need `lagwise-window`'s encoding instead.
///
/// ```
/// let means = lagwise_regress::GroupMeans::fit(&["a", "a", "b"], &[1.0, 3.0, 8.0], 1.0)?;
/// assert_eq!([means.get(&"b"), means.get(&"unseen")], [6.0, 4.0]);
/// # Ok::<(), lagwise_regress::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct GroupMeans<K> {
    means: HashMap<K, f64>,
    overall: f64,
}

impl<K: Hash + Eq + Clone> GroupMeans<K> {
    /// Learns the means as if each key had `smoothing` more rows at the overall mean.
    pub fn fit(keys: &[K], targets: &[f64], smoothing: f64) -> Result<Self> {
        check_targets(keys.len(), targets)?;
        Self::from_rows(keys.iter().zip(targets), smoothing)
    }

    /// Each row's mean, learned from the other folds. Rows are dealt into the folds in turn.
    pub fn out_of_fold(
        keys: &[K],
        targets: &[f64],
        smoothing: f64,
        folds: usize,
    ) -> Result<Vec<f64>> {
        check_targets(keys.len(), targets)?;
        let rule = "from 2 to the number of rows";
        Error::require((2..=keys.len()).contains(&folds), "folds", folds, rule)?;
        let mut encoded = vec![0.0; keys.len()];
        for fold in 0..folds {
            let others = (0..keys.len()).filter(|row| row % folds != fold);
            let means = Self::from_rows(others.map(|row| (&keys[row], &targets[row])), smoothing)?;
            for row in (fold..keys.len()).step_by(folds) {
                encoded[row] = means.get(&keys[row]);
            }
        }
        Ok(encoded)
    }

    /// The mean under a key; the overall mean for one that was not seen.
    pub fn get(&self, key: &K) -> f64 {
        self.means.get(key).copied().unwrap_or(self.overall)
    }

    fn from_rows<'a>(rows: impl Iterator<Item = (&'a K, &'a f64)>, smoothing: f64) -> Result<Self>
    where
        K: 'a,
    {
        let is_usable = (0.0..f64::INFINITY).contains(&smoothing);
        Error::require(is_usable, "smoothing", smoothing, "finite and not negative")?;
        let mut groups: HashMap<&K, (f64, f64)> = HashMap::new();
        let (mut total, mut count) = (0.0, 0.0);
        for (key, target) in rows {
            let (sum, size) = groups.entry(key).or_default();
            (*sum, *size) = (*sum + target, *size + 1.0);
            (total, count) = (total + target, count + 1.0);
        }
        let overall = total / count;
        let means = groups.into_iter().map(|(key, (sum, size))| {
            (key.clone(), (sum + smoothing * overall) / (size + smoothing))
        });
        Ok(Self { means: means.collect(), overall })
    }
}

/// Requires one finite target for each of at least one row.
pub(crate) fn check_targets(rows: usize, targets: &[f64]) -> Result<()> {
    Error::same_size("targets", rows, targets.len())?;
    match targets.iter().position(|target| !target.is_finite()) {
        Some(row) => Err(Error::Value { what: "target", row, value: targets[row], rule: "finite" }),
        None if rows == 0 => Err(Error::NoRows),
        None => Ok(()),
    }
}
