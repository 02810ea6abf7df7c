//! From a column of labels to classes and their weights.

use std::collections::{BTreeMap, BTreeSet};
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::columns::category;
use crate::io::Frame;
use crate::trees::classes::{MAX_CLASSES, balanced_weights};
use crate::{Error, Result, regress};

/// The distinct labels of `column`, sorted: by value if all are numbers, and else as text.
pub(super) fn labels(frame: &Frame, column: &str) -> Result<Vec<String>> {
    let text = frame.text(column)?;
    let distinct: BTreeSet<&str> = text.levels().iter().filter_map(|cell| category(cell)).collect();
    if !(2..=MAX_CLASSES).contains(&distinct.len()) {
        let count = distinct.len();
        return Err(Error::Data(format!(
            "the number of classes in the column {column:?} is {count}, but must be from 2 to {MAX_CLASSES}"
        )));
    }
    let mut labels: Vec<String> = distinct.into_iter().map(String::from).collect();
    if labels.iter().all(|label| label.parse::<f64>().is_ok()) {
        let value = |label: &str| label.parse().unwrap_or(f64::NAN);
        labels.sort_by(|a, b| value(a).total_cmp(&value(b)));
    }
    Ok(labels)
}

/// Each row's place in `labels`.
pub(super) fn classes(frame: &Frame, column: &str, labels: &[String]) -> Result<Vec<f64>> {
    let text = frame.text(column)?;
    let places: Vec<_> = text.levels().iter().map(|cell| place(labels, cell)).collect();
    let class = |(row, &level): (usize, &u32)| {
        places[level as usize].map(|place| place as f64).ok_or_else(|| {
            let cause = category(text.get(row)).map_or("the class is missing".into(), |label| {
                format!("{label:?} is not one of the classes that the model is fitted to")
            });
            frame.error(row, column, cause).into()
        })
    };
    text.codes().iter().enumerate().map(class).collect()
}

fn place(labels: &[String], cell: &str) -> Option<usize> {
    let cell = category(cell)?;
    labels.iter().position(|label| label == cell)
}

/// What each row's weight is multiplied by. As text, it is `balanced` or such as `yes=5,no=1`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum ClassWeights {
    /// Whatever gives every class the same total weight.
    Balanced,
    /// A factor for each of these labels, and 1 for any other.
    Given(BTreeMap<String, f64>),
}

impl ClassWeights {
    pub(super) fn apply(
        &self,
        labels: &[String],
        classes: &[f64],
        weights: Option<&[f64]>,
    ) -> regress::Result<Vec<f64>> {
        let Self::Given(given) = self else { return balanced_weights(classes, weights) };
        let mut factors = vec![1.0; labels.len()];
        for (label, &factor) in given {
            let (place, rule) = (place(labels, label), "one of the target's classes");
            regress::Error::require(place.is_some(), "class_weight", label, rule)?;
            let is_usable = (0.0..f64::INFINITY).contains(&factor);
            regress::Error::require(is_usable, "class_weight", factor, "finite and not negative")?;
            factors[place.unwrap_or_default()] = factor;
        }
        let weight = |row: usize| weights.map_or(1.0, |weights| weights[row]);
        Ok(classes
            .iter()
            .enumerate()
            .map(|(row, &class)| weight(row) * factors[class as usize])
            .collect())
    }
}

impl FromStr for ClassWeights {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        if text.eq_ignore_ascii_case("balanced") {
            return Ok(Self::Balanced);
        }
        let pair = |pair: &str| {
            let (label, factor) = pair.rsplit_once('=')?;
            Some((label.trim().to_owned(), factor.trim().parse().ok()?))
        };
        let given: Option<_> = text.split(',').map(pair).collect();
        Error::require(given.is_some(), "class_weight", text, "balanced, or such as yes=5,no=1")?;
        Ok(Self::Given(given.unwrap_or_default()))
    }
}
