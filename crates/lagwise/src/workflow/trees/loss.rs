//! Losses by name.

use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::trees::Loss;
use crate::{Error, Result};

/// The last three take a parameter.
const NAMES: [&str; 8] =
    ["l2", "l1", "logistic", "softmax", "poisson", "tweedie", "quantile", "huber"];

/// A loss as text, with any parameter after a colon: `l2`, `l1`, `logistic`, `softmax`, `poisson`, `tweedie:1.5`,
/// `quantile:0.5` or `huber:2`. The first two parameters shown are the defaults; Huber's default
/// follows the spread of the target.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct LossName {
    #[serde(skip)]
    name: &'static str,
    parameter: Option<f64>,
}

impl LossName {
    pub(super) fn is_for_classes(self) -> bool {
        matches!(self.name, "logistic" | "softmax")
    }

    pub(super) fn for_targets(self, targets: &[f64]) -> Loss {
        match self.name {
            "l1" => Loss::L1,
            "logistic" => Loss::Logistic,
            "softmax" => Loss::Softmax,
            "poisson" => Loss::Poisson,
            "tweedie" => Loss::Tweedie(self.parameter.unwrap_or(1.5)),
            "quantile" => Loss::Quantile(self.parameter.unwrap_or(0.5)),
            "huber" => Loss::Huber(self.parameter.unwrap_or_else(|| typical_deviation(targets))),
            _ => Loss::L2,
        }
    }
}

/// The median distance from the median, of the values that differ from it; 1 if none does.
fn typical_deviation(targets: &[f64]) -> f64 {
    let median = |mut values: Vec<f64>| {
        let middle = values.len() / 2;
        (!values.is_empty()).then(|| *values.select_nth_unstable_by(middle, f64::total_cmp).1)
    };
    let centre = median(targets.to_vec()).unwrap_or(0.0);
    let distances = targets.iter().map(|target| (target - centre).abs());
    median(distances.filter(|distance| distance.is_normal()).collect()).unwrap_or(1.0)
}

impl FromStr for LossName {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let parsed = || {
            let (given, parameter, names) = match text.split_once([':', '=']) {
                Some((name, number)) => (name, Some(number.parse().ok()?), &NAMES[5..]),
                None => (text, None, &NAMES[..]),
            };
            let name = names.iter().find(|name| name.eq_ignore_ascii_case(given))?;
            Some(Self { name, parameter })
        };
        parsed().ok_or_else(|| Error::Setting {
            name: "loss",
            value: text.to_owned(),
            rule: "l2, l1, poisson, tweedie[:POWER], quantile[:LEVEL], huber[:DISTANCE], logistic or softmax".into(),
        })
    }
}

impl TryFrom<String> for LossName {
    type Error = Error;

    fn try_from(text: String) -> Result<Self> {
        text.parse()
    }
}

impl From<LossName> for String {
    fn from(LossName { name, parameter }: LossName) -> Self {
        parameter.map_or_else(|| name.to_owned(), |parameter| format!("{name}:{parameter}"))
    }
}
