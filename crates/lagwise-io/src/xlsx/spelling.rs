//! A column's stored values as text that reads back as what the sheet shows.

use jiff::SignedDuration;
use jiff::civil::{DateTime, date};

use super::sheet::Value;
use crate::Decimal;
use crate::frame::simplified;
use crate::panel::TIME_OF_DAY_NAMES;

/// Milliseconds in a day.
const DAY: i64 = 86_400_000;
/// Times that are all within so many milliseconds of a whole second have drifted from it, as they
/// do when a step is added over and over.
const DRIFT: i64 = 200;

/// How one column's values are spelled.
pub(super) struct Spelling {
    decimal: Decimal,
    is_1904: bool,
    /// The milliseconds that times are rounded to.
    precision: i64,
    /// Whether no time passes 24:00, so that none has a date.
    are_times_of_day: bool,
    /// Whether durations are times of day too, as their column's name says.
    are_durations_times: bool,
}

impl Spelling {
    pub(super) fn of(values: &[&Value], declared: Option<Decimal>, is_1904: bool) -> Self {
        let texts = || {
            values.iter().filter_map(|value| match value {
                Value::Text(text) => Some(text.as_str()),
                _ => None,
            })
        };
        let times = values.iter().filter_map(|value| match value {
            Value::Time(days) | Value::Duration(days) => Some(rounded(*days, 1)),
            _ => None,
        });
        let mut times: Vec<i64> = times.collect();
        times.sort_unstable();
        times.dedup();
        let is_near_a_second = |time: &i64| (time.rem_euclid(1000) + DRIFT) % 1000 <= 2 * DRIFT;
        // Readings that all fall in one second are a fast series, and have not drifted.
        let have_drifted = times.iter().all(is_near_a_second)
            && times
                .last()
                .zip(times.first())
                .is_none_or(|(last, first)| last.abs_diff(*first) > 2 * DRIFT as u64);
        let are_times_of_day = times.iter().all(|time| (0..=DAY + DRIFT).contains(time));
        let is_named = |text: &str| TIME_OF_DAY_NAMES.contains(&simplified(text).as_str());
        Self {
            // A stored 1.234 beside the text `1,5` would be read as over a thousand.
            decimal: declared.or_else(|| Decimal::shown_by(texts())).unwrap_or(Decimal::Point),
            is_1904,
            precision: if have_drifted { 1000 } else { 1 },
            are_times_of_day,
            are_durations_times: are_times_of_day && texts().any(is_named),
        }
    }

    pub(super) fn spell(&self, value: &Value) -> String {
        match *value {
            Value::Text(ref text) => text.clone(),
            Value::Time(days) => self.time(days),
            Value::Duration(days) if self.are_durations_times => self.time(days),
            Value::Number(number) | Value::Duration(number) => match self.decimal {
                Decimal::Point => number.to_string(),
                Decimal::Comma => number.to_string().replace('.', ","),
            },
            // It holds the column's place until that is known to be wanted or not.
            Value::Uncomputed => "0".into(),
        }
    }

    fn time(&self, days: f64) -> String {
        let milliseconds = rounded(days, self.precision);
        let epoch = match milliseconds / DAY {
            _ if self.is_1904 => date(1904, 1, 1),
            // Spreadsheets count a 29th of February in 1900.
            ..60 => date(1899, 12, 31),
            _ => date(1899, 12, 30),
        };
        let wall = DateTime::from(epoch).saturating_add(SignedDuration::from_millis(milliseconds));
        match milliseconds {
            ..DAY => wall.time().to_string(),
            DAY if self.are_times_of_day => "24:00".into(),
            _ if milliseconds % DAY == 0 => wall.date().to_string(),
            _ => wall.to_string(),
        }
    }
}

/// Days in milliseconds, to the nearest multiple of `precision`.
fn rounded(days: f64, precision: i64) -> i64 {
    ((days * (DAY / precision) as f64).round() as i64).saturating_mul(precision)
}
