//! Users' text and numbers as they are written into a page.

use std::fmt::{self, Write};

/// Displays as text in HTML and SVG, in an element or a quoted attribute.
pub(crate) struct Escaped<'a> {
    text: &'a str,
    most: usize,
}

/// The text, cut at a length that no real id or message has.
pub(crate) fn escaped(text: &str) -> Escaped<'_> {
    clipped(text, 1000)
}

/// The text, with an ellipsis for its middle if it has over `most` characters. Ids often differ
/// only at their ends.
pub(crate) fn clipped(text: &str, most: usize) -> Escaped<'_> {
    Escaped { text, most }
}

impl fmt::Display for Escaped<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let excess = self.text.chars().count().saturating_sub(self.most);
        let middle = self.most / 2;
        for (at, character) in self.text.chars().enumerate() {
            match character {
                _ if excess > 0 && at == middle => formatter.write_char('…'),
                _ if (middle..=middle + excess).contains(&at) && excess > 0 => Ok(()),
                '&' => formatter.write_str("&amp;"),
                '<' => formatter.write_str("&lt;"),
                '>' => formatter.write_str("&gt;"),
                '"' => formatter.write_str("&quot;"),
                // XML allows few of these, even as references.
                '\0'..' ' | '\u{fffe}' | '\u{ffff}' => formatter.write_char(' '),
                _ => formatter.write_char(character),
            }?;
        }
        Ok(())
    }
}

/// A number with the digits needed to tell it from one that is `precision` away.
pub(crate) fn number(value: f64, precision: f64) -> String {
    let power = |value: f64| (value.abs().log10() + 1e-9).floor() as i32;
    if value == 0.0 {
        return "0".into();
    }
    let (size, last_digit) = (power(value), power(precision));
    let (unit, suffix) = match size {
        ..-4 | 12.. => {
            return format!("{value:.0$e}", size.saturating_sub(last_digit).clamp(0, 15) as usize);
        }
        9.. if last_digit >= 7 => (9, "B"),
        6.. if last_digit >= 4 => (6, "M"),
        3.. if last_digit >= 3 => (3, "k"),
        _ => (0, ""),
    };
    let decimals = unit - last_digit.clamp(unit - 17, unit);
    format!("{:.1$}{suffix}", value / 10f64.powi(unit), decimals as usize)
}

/// A number with three significant digits.
pub(crate) fn rounded(value: f64) -> String {
    number(value, value / 100.0)
}

/// A share as a whole percentage.
pub(crate) fn percent(share: f64) -> String {
    format!("{:.0}%", 100.0 * share)
}

/// A level as a percentage, without the digits that floats add.
pub(crate) fn percentage(level: f64) -> f64 {
    (level * 1e10).round() / 1e8
}

/// A count with its thousands set off.
pub(crate) fn count(count: usize) -> String {
    match count {
        ..1000 => count.to_string(),
        _ => format!("{},{:03}", self::count(count / 1000), count % 1000),
    }
}
