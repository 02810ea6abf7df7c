//! Finding the column for a part, by its name or by what it holds.

use super::layout::TIME_NAMES;
use super::parts::Parts;
use crate::cell::time::is_time_of_day;
use crate::error::{listed, quoted};
use crate::frame::simplified;
use crate::{ErrorKind, Frame, Result, Text};

pub(crate) const TIME_OF_DAY_NAMES: [&str; 5] = ["time", "timeofday", "hour", "hr", "hourending"];
const LIKELY_ID_NAMES: [&str; 8] =
    ["series", "seriesname", "item", "sku", "product", "store", "name", "key"];
const LIKELY_TIME_NAMES: [&str; 11] = [
    "date",
    "datetime",
    "timestamp",
    "period",
    "year",
    "quarter",
    "month",
    "week",
    "day",
    "step",
    "t",
];
const LIKELY_TARGET_NAMES: [&str; 2] = ["target", "value"];

/// The columns of a table that have no part yet.
pub(super) struct Free<'a> {
    pub(super) frame: &'a Frame,
    pub(super) columns: Vec<usize>,
    /// The name and type of each column that could not be read, and is not to be ignored.
    pub(super) unread: Vec<&'a (String, String)>,
}

impl Free<'_> {
    pub(super) fn take(&mut self, column: usize) -> usize {
        self.columns.retain(|&other| other != column);
        column
    }

    pub(super) fn take_named(&mut self, name: &str) -> Result<usize> {
        let column = self.frame.position(name)?;
        if !self.columns.contains(&column) {
            return Err(self
                .frame
                .fault(ErrorKind::Column, "it is given two parts to play")
                .in_column(name));
        }
        Ok(self.take(column))
    }

    /// The first free column that has one of the usual names.
    pub(super) fn take_usual(&mut self, names: &[&str]) -> Option<usize> {
        let mut named = names.iter().filter_map(|name| self.frame.find(name));
        let column = named.find(|column| self.columns.contains(column))?;
        Some(self.take(column))
    }

    /// Refuses to find the column for a part, if one that could not be read `may_be` it.
    pub(super) fn check_unread(&self, part: &str, may_be: impl Fn(&str) -> bool) -> Result<()> {
        let Some((name, kind)) = self.unread.iter().find(|(name, _)| may_be(name)) else {
            return Ok(());
        };
        let cause = format!(
            "the {part} could be the column {}, whose type, {kind}, cannot be read; name the {part} with `Reader::{part}`, or that column in `Reader::ignore`",
            quoted(name)
        );
        Err(self.frame.fault(ErrorKind::Ambiguous, cause))
    }

    /// The columns that may tell series apart.
    pub(super) fn labels(&self) -> Vec<usize> {
        self.filter(|column| is_named_like_id(&self.frame.names[column]) || self.is_words(column))
    }

    fn filter(&self, accept: impl Fn(usize) -> bool) -> Vec<usize> {
        self.columns.iter().copied().filter(|&column| accept(column)).collect()
    }

    fn named(&self, column: usize, names: &[&str]) -> bool {
        names.contains(&simplified(&self.frame.names[column]).as_str())
    }

    /// The only column of the first list that has any.
    fn take_only(&mut self, choices: &[Vec<usize>], part: &str, advice: &str) -> Result<usize> {
        let names =
            |columns: &[usize]| listed(columns.iter().map(|&column| &self.frame.names[column]));
        let (kind, cause) =
            match choices.iter().find(|columns| !columns.is_empty()).map(Vec::as_slice) {
                Some(&[only]) => return Ok(self.take(only)),
                Some(many) => {
                    (ErrorKind::Ambiguous, format!("the {part} could be any of {}", names(many)))
                }
                None => (
                    ErrorKind::Column,
                    format!("there is no {part} column among {}", listed(&self.frame.names)),
                ),
            };
        Err(self.frame.fault(kind, format!("{cause}; name it with `Reader::{part}`{advice}")))
    }

    pub(super) fn take_time_of_day(&mut self) -> Option<usize> {
        let found = self.columns.iter().copied().find(|&at| is_time_of_day_column(self.frame, at));
        found.map(|column| self.take(column))
    }

    pub(super) fn guess_time(&mut self) -> Result<usize> {
        let dates = self.filter(|column| self.frame.holds_dates(column));
        let named = self.filter(|column| self.named(column, &LIKELY_TIME_NAMES));
        let both = self.filter(|column| dates.contains(&column) && named.contains(&column));
        self.check_unread("time", |name| named.is_empty() || is_named_like_time(name))?;
        self.take_only(&[both, dates, named], "time", "")
    }

    pub(super) fn guess_target(&mut self, has_id: bool) -> Result<usize> {
        let numeric = self.filter(|column| {
            self.is_numeric(column) && !is_named_like_id(&self.frame.names[column])
        });
        let named: Vec<usize> = numeric
            .iter()
            .copied()
            .filter(|&column| self.named(column, &LIKELY_TARGET_NAMES))
            .collect();
        let is_likely = |name: &str| LIKELY_TARGET_NAMES.contains(&simplified(name).as_str());
        self.check_unread("target", |name| named.is_empty() || is_likely(name))?;
        // Beside a column of labels, the numbers are measures of each label and not series.
        let advice = if has_id || !self.labels().is_empty() {
            ""
        } else {
            ", or set `Reader::wide` if each column is a series"
        };
        self.take_only(&[named, numeric], "target", advice)
    }

    /// The only column that is named like an id or, failing any, the only one of words. Of several,
    /// it is the only one that tells apart the rows of each time, as a shop does and its region does not.
    pub(super) fn guess_id(&mut self, time: &Parts) -> Option<usize> {
        let frame = self.frame;
        let named = self.filter(|column| is_named_like_id(&frame.names[column]));
        let words = self.filter(|column| self.is_words(column));
        let mut likely = if named.is_empty() { words } else { named };
        if likely.len() > 1 {
            likely.retain(|&column| frame.columns[column].to_text().levels.len() > 1);
        }
        if likely.len() > 1 {
            let times = time.joined(frame, false);
            likely.retain(|&column| tells_apart(&frame.columns[column].to_text(), &times));
            // A label of each row, or nearly, is no series.
            likely
                .retain(|&column| 4 * frame.columns[column].to_text().levels.len() <= frame.len());
        }
        let [only] = likely[..] else { return None };
        Some(self.take(only))
    }

    fn is_words(&self, column: usize) -> bool {
        self.frame.census(column).1 > 0
            && !self.is_numeric(column)
            && !self.frame.holds_dates(column)
    }

    fn is_numeric(&self, column: usize) -> bool {
        let (numbers, words) = self.frame.census(column);
        numbers > 0 && numbers >= words
    }
}

fn tells_apart(ids: &Text, times: &Text) -> bool {
    let mut seen = foldhash::HashSet::default();
    ids.codes.iter().zip(&times.codes).all(|pair| seen.insert(pair))
}

/// Whether a name is one such as `store`, `shop_id` or `ShopID`.
pub(super) fn is_named_like_id(name: &str) -> bool {
    let stem = name.strip_suffix("Id").or(name.strip_suffix("ID"));
    stem.is_some_and(|stem| stem.ends_with(char::is_lowercase))
        || ["_id", " id", "-id"].iter().any(|end| name.to_lowercase().ends_with(end))
        || LIKELY_ID_NAMES.contains(&simplified(name).as_str())
}

/// Whether a name is one such as `time`, `date` or `month`.
pub(super) fn is_named_like_time(name: &str) -> bool {
    let name = simplified(name);
    TIME_NAMES.iter().chain(&LIKELY_TIME_NAMES).any(|likely| *likely == name)
}

/// Whether a column is named for times of day, and holds some.
pub(super) fn is_time_of_day_column(frame: &Frame, column: usize) -> bool {
    TIME_OF_DAY_NAMES.contains(&simplified(&frame.names[column]).as_str())
        && frame.holds_text(column, is_time_of_day)
}
