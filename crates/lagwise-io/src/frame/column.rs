//! The cells of one column.

use std::borrow::Cow;

use lagwise_core::{Number, TimeLike};

use super::times::{Kind, MISSING};
use super::{Text, Times};
use crate::{Error, ErrorKind, Result};

/// Whole numbers from here on would lose their last digits as floats, and are kept as text.
pub(crate) const INEXACT: f64 = (1u64 << f64::MANTISSA_DIGITS) as f64;

/// The cells of one column of a [`Frame`](crate::Frame).
#[derive(Debug, Clone, PartialEq)]
pub enum Column {
    /// Numbers, with NaN for a missing one.
    Numbers(Vec<f64>),
    /// Text.
    Text(Text),
    /// Times.
    Times(Times),
}

impl Column {
    /// A column of floats, integers or options of them, in which NaN and `None` are missing.
    /// Integers that are too long for a float, such as ids, are kept as text.
    pub fn numbers(cells: impl IntoIterator<Item: Number>) -> Self {
        let cells: Vec<_> = cells.into_iter().collect();
        let integers = cells.iter().map(Number::into_integer);
        if integers.clone().flatten().any(|whole| (whole as f64).abs() >= INEXACT) {
            return Self::text(
                integers.map(|cell| cell.map_or_else(String::new, |whole| whole.to_string())),
            );
        }
        Self::Numbers(cells.into_iter().map(Number::into_f64).collect())
    }

    /// A column of text. Times may be given so too, in any spelling that a file may have.
    pub fn text(cells: impl IntoIterator<Item: AsRef<str>>) -> Self {
        Self::Text(cells.into_iter().collect())
    }

    /// A column of dates, times or step numbers; an error if it mixes them. A zone that all share is kept.
    pub fn times(cells: impl IntoIterator<Item: TimeLike>) -> Result<Self> {
        let mut times = Times::default();
        for cell in cells {
            let is_shared = |zone: &_| times.values.is_empty() || times.zone.as_ref() == Some(zone);
            times.zone = cell.zone().filter(is_shared);
            let time = cell.into();
            let mixed = || {
                Error::new(
                    ErrorKind::Value,
                    format!("{time} is another kind of time than those before it"),
                )
            };
            times.push(Some(time)).ok_or_else(mixed)?;
        }
        Ok(Self::Times(times))
    }

    pub(crate) fn len(&self) -> usize {
        match self {
            Self::Numbers(numbers) => numbers.len(),
            Self::Text(text) => text.codes.len(),
            Self::Times(times) => times.values.len(),
        }
    }

    /// The cells of these rows, and a missing one for a row past the end.
    pub(crate) fn select(&self, rows: &[usize]) -> Self {
        fn select<T: Copy>(cells: &[T], rows: &[usize], missing: T) -> Vec<T> {
            rows.iter().map(|&row| cells.get(row).copied().unwrap_or(missing)).collect()
        }
        match self {
            Self::Numbers(numbers) => select(numbers, rows, f64::NAN).into(),
            Self::Text(text) => {
                // Each distinct value is looked up once, and one that no row has is dropped.
                let codes = select(&text.codes, rows, text.levels.len() as u32);
                let mut is_used = vec![false; text.levels.len() + 1];
                codes.iter().for_each(|&code| is_used[code as usize] = true);
                let levels = || text.levels.iter().map(String::as_str).chain([""]).zip(&is_used);
                let used: Text = levels().filter(|level| *level.1).map(|level| level.0).collect();
                let mut next = used.codes.iter().copied();
                let recoded: Vec<u32> = is_used
                    .iter()
                    .map(|&used| if used { next.next().unwrap_or(0) } else { 0 })
                    .collect();
                let codes = codes.into_iter().map(|code| recoded[code as usize]).collect();
                Text { codes, levels: used.levels }.into()
            }
            Self::Times(times) => Self::Times(Times {
                kind: times.kind,
                values: select(&times.values, rows, MISSING),
                offsets: select(
                    &times.offsets,
                    if times.kind == Kind::Instant { rows } else { &[] },
                    0,
                ),
                zone: times.zone.clone(),
            }),
        }
    }

    /// All the cells, so many times over.
    pub(crate) fn repeat(&self, count: usize) -> Self {
        match self {
            Self::Numbers(numbers) => numbers.repeat(count).into(),
            Self::Text(Text { codes, levels }) => {
                Text { codes: codes.repeat(count), levels: levels.clone() }.into()
            }
            Self::Times(times) => Self::Times(Times {
                kind: times.kind,
                values: times.values.repeat(count),
                offsets: times.offsets.repeat(count),
                zone: times.zone.clone(),
            }),
        }
    }

    /// One column of these pieces: of their kind if they share one, and else of text.
    pub(crate) fn concat(mut pieces: Vec<Self>) -> Self {
        if pieces.len() == 1 {
            return pieces.remove(0);
        }
        let numbers = pieces.iter().map(|piece| match piece {
            Self::Numbers(numbers) => Some(&numbers[..]),
            _ => None,
        });
        if let Some(numbers) = numbers.collect::<Option<Vec<_>>>() {
            return numbers.concat().into();
        }
        let times = pieces.iter().try_fold(Times::default(), |mut all, piece| {
            let Self::Times(times) = piece else { return None };
            let is_shared = all.values.is_empty() || all.zone == times.zone;
            all.zone = times.zone.clone().filter(|_| is_shared);
            all.append(times).map(|()| all)
        });
        times.map_or_else(|| Text::concat(pieces.iter().map(Self::to_text)).into(), Self::Times)
    }

    /// The cells as text.
    pub(crate) fn to_text(&self) -> Cow<'_, Text> {
        match self {
            Self::Text(text) => Cow::Borrowed(text),
            Self::Numbers(numbers) => Cow::Owned(Text::of_numbers(numbers)),
            Self::Times(_) => Cow::Owned((0..self.len()).map(|row| self.cell(row)).collect()),
        }
    }

    /// One cell as text.
    pub(crate) fn cell(&self, row: usize) -> String {
        match self {
            Self::Numbers(numbers) => {
                crate::cell::number::format(&mut zmij::Buffer::new(), numbers[row]).to_owned()
            }
            Self::Text(text) => text.get(row).to_owned(),
            Self::Times(times) => times.get(row).map(|time| time.to_string()).unwrap_or_default(),
        }
    }
}

impl From<Vec<f64>> for Column {
    fn from(numbers: Vec<f64>) -> Self {
        Self::Numbers(numbers)
    }
}

impl From<Text> for Column {
    fn from(text: Text) -> Self {
        Self::Text(text)
    }
}

impl From<Times> for Column {
    fn from(times: Times) -> Self {
        Self::Times(times)
    }
}
