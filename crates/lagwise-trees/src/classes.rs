//! Classes, which are numbered from 0: their weights, and scores of their probabilities.
//!
//! ```
//! use lagwise_trees::classes::{auc, log_loss};
//!
//! let probabilities = ndarray::array![[0.9, 0.1], [0.6, 0.4], [0.65, 0.35], [0.2, 0.8]];
//! let actual = [0.0, 0.0, 1.0, 1.0];
//! assert_eq!(auc(&actual, probabilities.view(), None)?, 0.75);
//! assert!((log_loss(&actual, probabilities.view(), None)? - 0.4723).abs() < 1e-4);
//! # Ok::<(), lagwise_trees::Error>(())
//! ```

use lagwise_regress::{Error, Result, Table, Targets};
use ndarray::{Array2, ArrayView1, ArrayView2};

use crate::{Loss, math};

/// Boosting grows a tree a round for each class, so more is surely a quantity taken for classes.
pub const MAX_CLASSES: usize = 1000;
pub(crate) const CLASS_RULE: &str = "a class: a whole number from 0 to 999";
/// Stands in for a probability of 0, whose logarithm is infinite. It is LightGBM's.
const LEAST_PROBABILITY: f64 = 1e-15;

pub(crate) fn is_class(value: f64) -> bool {
    (0.0..MAX_CLASSES as f64).contains(&value) && value == f64::from(value as u32)
}

/// One more than the highest class in a fit's targets, and at least 2. A row of weight zero has a
/// say if it holds a class, so that fits on parts of one table agree in their outputs.
pub(crate) fn count(targets: &Targets<'_>) -> usize {
    let held_out = targets.validation.iter().flat_map(|block| block.values);
    let classes = targets.values.into_iter().chain(held_out).filter(|&&value| is_class(value));
    classes.fold(2, |count, &class| count.max(class as usize + 1))
}

/// The log loss of an outcome that had this `probability`.
pub(crate) fn surprise(probability: f64) -> f64 {
    -math::ln(probability.max(LEAST_PROBABILITY))
}

/// Rows by classes, from a model's outputs. A single output is the probability of class 1.
pub(crate) fn probabilities(outputs: Array2<f64>) -> Array2<f64> {
    if outputs.ncols() > 1 {
        return outputs;
    }
    let of = |(row, class)| if class == 1 { outputs[[row, 0]] } else { 1.0 - outputs[[row, 0]] };
    Array2::from_shape_fn((outputs.nrows(), 2), of)
}

/// The class of the highest probability in each row; the first, if several tie.
pub fn likeliest(probabilities: ArrayView2<'_, f64>) -> Vec<usize> {
    let best = |row: ArrayView1<'_, f64>| {
        (1..row.len()).fold(0, |best, class| if row[class] > row[best] { class } else { best })
    };
    probabilities.rows().into_iter().map(best).collect()
}

/// `weights`, or ones, rescaled so that every class in `actual` has the same total, and the sum of
/// all stays as it was.
pub fn balanced_weights(actual: &[f64], weights: Option<&[f64]>) -> Result<Vec<f64>> {
    let rows = checked(actual, Array2::zeros((actual.len(), 0)).view(), weights)?;
    let mut totals = vec![0.0; MAX_CLASSES];
    rows.iter().for_each(|row| totals[row.class] += row.weight);
    let each =
        totals.iter().sum::<f64>() / totals.iter().filter(|&&total| total > 0.0).count() as f64;
    let mut balanced = vec![0.0; actual.len()];
    rows.iter().for_each(|row| balanced[row.at] = row.weight / totals[row.class] * each);
    Ok(balanced)
}

/// The mean of −ln p, where p is the probability given to a row's `actual` class, and at least
/// 10⁻¹⁵. `probabilities` is rows by classes.
pub fn log_loss(
    actual: &[f64],
    probabilities: ArrayView2<'_, f64>,
    weights: Option<&[f64]>,
) -> Result<f64> {
    let rows = scored(actual, probabilities, weights)?;
    let losses = rows.iter().map(|row| row.weight * surprise(probabilities[[row.at, row.class]]));
    Ok(losses.sum::<f64>() / rows.iter().map(|row| row.weight).sum::<f64>())
}

/// The area under the ROC curve: the chance that a row of a class gets a higher probability of it
/// than a row of another, with ties counting half. It is the mean over the classes in `actual`, and
/// NaN if there is only one.
pub fn auc(
    actual: &[f64],
    probabilities: ArrayView2<'_, f64>,
    weights: Option<&[f64]>,
) -> Result<f64> {
    let mut rows = scored(actual, probabilities, weights)?;
    let mut areas = Vec::new();
    // Of two classes, the second decides: taking its small probabilities from 1 would make ties.
    for class in usize::from(probabilities.ncols() == 2)..probabilities.ncols() {
        let probability = |row: &Row| probabilities[[row.at, class]];
        rows.sort_by(|a, b| probability(a).total_cmp(&probability(b)));
        let (mut own, mut others, mut area) = (0.0, 0.0, 0.0);
        for tied in rows.chunk_by(|a, b| probability(a) == probability(b)) {
            let mut weights = [0.0; 2];
            tied.iter().for_each(|row| weights[usize::from(row.class == class)] += row.weight);
            area += weights[1] * (others + weights[0] / 2.0);
            (others, own) = (others + weights[0], own + weights[1]);
        }
        areas.extend((own > 0.0).then(|| area / own / others));
    }
    Ok(areas.iter().sum::<f64>() / areas.len() as f64)
}

/// A row of positive weight.
struct Row {
    at: usize,
    class: usize,
    weight: f64,
}

fn checked(
    actual: &[f64],
    table: ArrayView2<'_, f64>,
    weights: Option<&[f64]>,
) -> Result<Vec<Row>> {
    let mut targets = Targets::new(actual);
    targets.weights = weights;
    targets.check(&Table::new(table))?;
    Loss::Softmax.check_targets(targets.values, weights)?;
    let row = |at: usize| Row {
        at,
        class: actual[at] as usize,
        weight: weights.map_or(1.0, |weights| weights[at]),
    };
    Ok((0..actual.len()).map(row).filter(|row| row.weight > 0.0).collect())
}

fn scored(
    actual: &[f64],
    probabilities: ArrayView2<'_, f64>,
    weights: Option<&[f64]>,
) -> Result<Vec<Row>> {
    let rows = checked(actual, probabilities, weights)?;
    if let Some(((row, _), &value)) =
        probabilities.indexed_iter().find(|cell| !(0.0..=1.0).contains(cell.1))
    {
        return Err(Error::Value { what: "probability", row, value, rule: "from 0 to 1" });
    }
    if let Some(row) = rows.iter().find(|row| row.class >= probabilities.ncols()) {
        let (value, rule) = (actual[row.at], "a class that has a column of probabilities");
        return Err(Error::Value { what: "target", row: row.at, value, rule });
    }
    Ok(rows)
}
