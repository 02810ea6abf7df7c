//! Text categories as numbers.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

/// Gives each text of a categorical column a code. Keep it with the model, to code new rows alike.
///
/// ```
/// let origins: lagwise_trees::Vocabulary = ["LGA", "EWR", "LGA"].into_iter().collect();
/// assert_eq!(origins.code("LGA"), 1.0);
/// assert!(origins.code("JFK").is_nan());
/// ```
#[derive(Debug, Clone, PartialEq, Default, Serialize, Deserialize)]
pub struct Vocabulary {
    codes: BTreeMap<String, u32>,
}

impl Vocabulary {
    /// The code of `text`; NaN, which is a missing value, if it was never seen.
    pub fn code(&self, text: &str) -> f64 {
        self.codes.get(text).map_or(f64::NAN, |&code| code.into())
    }

    /// Every text, in the order of the codes.
    pub(crate) fn texts(&self) -> Vec<&str> {
        let mut texts: Vec<&str> = self.codes.keys().map(String::as_str).collect();
        texts.sort_by_key(|&text| self.codes[text]);
        texts
    }
}

/// Numbers the distinct texts in sorted order, so the order of the rows does not matter.
impl<'a> FromIterator<&'a str> for Vocabulary {
    fn from_iter<I: IntoIterator<Item = &'a str>>(texts: I) -> Self {
        let mut vocabulary = Self::default();
        vocabulary.extend(texts);
        vocabulary
    }
}

/// Gives new texts the next codes, in sorted order. Known ones keep theirs.
impl<'a> Extend<&'a str> for Vocabulary {
    fn extend<I: IntoIterator<Item = &'a str>>(&mut self, texts: I) {
        for text in BTreeSet::from_iter(texts) {
            let next = self.codes.len() as u32;
            self.codes.entry(text.to_owned()).or_insert(next);
        }
    }
}
