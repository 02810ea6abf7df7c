//! Numbers as programs, spreadsheets and accountants write them.

use std::fmt;

use serde::{Deserialize, Serialize};

/// The mark before a number's fraction. The other one may group thousands.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Decimal {
    /// `1,234.5`
    Point,
    /// `1.234,5`
    Comma,
}

impl Decimal {
    pub(crate) fn other(self) -> Self {
        match self {
            Self::Point => Self::Comma,
            Self::Comma => Self::Point,
        }
    }

    fn mark(self) -> char {
        match self {
            Self::Point => '.',
            Self::Comma => ',',
        }
    }

    /// The mark that more of these cells need in order to be numbers, if either.
    pub(crate) fn shown_by<'a>(cells: impl Iterator<Item = &'a str>) -> Option<Self> {
        let reads = |cell, decimal| i64::from(parse(cell, decimal).is_some());
        let lead: i64 = cells
            .filter(|cell| cell.contains(['.', ',']))
            .map(|cell| reads(cell, Self::Point) - reads(cell, Self::Comma))
            .sum();
        (lead != 0).then_some(if lead > 0 { Self::Point } else { Self::Comma })
    }
}

impl fmt::Display for Decimal {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(if *self == Self::Point { "decimal point" } else { "decimal comma" })
    }
}

/// A number with no grouping or decoration, or NaN for a missing one.
#[inline]
pub(crate) fn parse_plain(cell: &str, decimal: Decimal) -> Option<f64> {
    let number = match decimal {
        Decimal::Point => fast_float2::parse(cell).ok(),
        Decimal::Comma if cell.contains('.') => None,
        Decimal::Comma => fast_float2::parse(cell.replace(',', ".")).ok(),
    };
    number.or_else(|| super::is_missing(cell).then_some(f64::NAN))
}

/// Any number: also with grouped digits, a currency sign or an accountant's minus, or a boolean.
pub(crate) fn parse(cell: &str, decimal: Decimal) -> Option<f64> {
    let cell = cell.trim();
    parse_plain(cell, decimal).or_else(|| match cell.to_ascii_lowercase().as_str() {
        "true" => Some(1.0),
        "false" => Some(0.0),
        // Statistical offices' marks. A dash is not among them, since it often means zero.
        "none" | "." | ".." | "..." | "\u{2026}" | ":" | "n.a." => Some(f64::NAN),
        _ => parse_decorated(cell, decimal),
    })
}

fn parse_decorated(cell: &str, decimal: Decimal) -> Option<f64> {
    let is_padding = |sign: char| sign.is_whitespace() || "$€£¥₹".contains(sign);
    let cell = cell.trim_matches(is_padding);
    let negated = (cell.strip_prefix(['-', '\u{2212}']).or_else(|| cell.strip_suffix('-')))
        .or_else(|| cell.strip_prefix('(')?.strip_suffix(')'));
    let size = negated.unwrap_or(cell).trim_matches(is_padding);
    let (whole, fraction) = size.split_at(size.find(decimal.mark()).unwrap_or(size.len()));
    let separators = [decimal.other().mark(), ' ', '\u{a0}', '\u{202f}', '\'', '\u{2019}'];
    let groups: Vec<&str> = whole.split(separators).collect();
    let is_grouped_well = match groups[..] {
        // Indian numbers have pairs of digits in the middle.
        [first, ref middle @ .., last] => {
            let fits = |group: &&str| group.len() == 3 || (group.len() == 2 && whole.contains(','));
            (1..=3).contains(&first.len())
                && !first.starts_with('0')
                && middle.iter().all(fits)
                && last.len() == 3
        }
        _ => true,
    };
    if !is_grouped_well || !size.starts_with(|first: char| first.is_ascii_digit()) {
        return None;
    }
    let size = parse_plain(&(groups.concat() + fraction), decimal)?;
    Some(if negated.is_some() { -size } else { size })
}

/// The shortest text that reads back as exactly this number; empty for NaN.
pub(crate) fn format(buffer: &mut zmij::Buffer, number: f64) -> &str {
    let text = if number.is_nan() { "" } else { buffer.format(number) };
    text.strip_suffix(".0").unwrap_or(text)
}
