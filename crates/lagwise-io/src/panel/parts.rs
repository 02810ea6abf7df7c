//! A time in several columns: year, month, day and hour, or a date and a time of day.

use foldhash::HashSet;

use super::guess::{Free, is_time_of_day_column};
use crate::cell::time::{full_year, is_time_of_day};
use crate::error::quoted;
use crate::frame::simplified;
use crate::timeline::numbered_date;
use crate::{ErrorKind, Frame, Result, Text};

/// What a column says of the time. An hour may be a whole number or a time of day.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Part {
    Date,
    Year,
    Quarter,
    Month,
    Week,
    Day,
    Hour,
    Minute,
    Second,
}

use Part::{Date, Day, Hour, Minute, Month, Quarter, Second, Week, Year};

const NAMES: [(Part, &[&str]); 8] = [
    (Year, &["year", "yr", "yyyy", "yy"]),
    (Quarter, &["quarter", "qtr"]),
    (Month, &["month", "mon", "mo", "mnth", "mm"]),
    (Week, &["week", "wk", "isoweek", "weekofyear"]),
    (Day, &["day", "dy", "dd", "dayofmonth"]),
    (Hour, &["hour", "hr", "hh", "hourofday", "hourending"]),
    (Minute, &["minute"]),
    (Second, &["second"]),
];

/// The ways to name a day or a longer period, finest first.
const DAYS: [&[Part]; 5] =
    [&[Date], &[Year, Month, Day], &[Year, Week], &[Year, Month], &[Year, Quarter]];
const TIME_OF_DAY: [Part; 3] = [Hour, Minute, Second];

fn part_named(name: &str) -> Option<Part> {
    let name = simplified(name);
    NAMES.iter().find(|(_, names)| names.contains(&name.as_str())).map(|found| found.0)
}

/// Whether a name is one such as `month` or `hr`.
pub(super) fn is_named_like_part(name: &str) -> bool {
    part_named(name).is_some()
}

/// The columns that make up the time, longest period first.
pub(super) struct Parts(Vec<(Part, usize)>);

impl Parts {
    /// One column that has the date, and perhaps all of the time.
    pub(super) fn whole(column: usize) -> Self {
        Self(vec![(Date, column)])
    }

    /// The column with this name, or else those that it lists. One whose name does not say which
    /// part it is has the next after the one before it.
    pub(super) fn named(free: &mut Free<'_>, names: &str) -> Result<Self> {
        let frame = free.frame;
        if frame.find(names).is_some() || !names.contains(',') {
            return free.take_named(names).map(Self::whole);
        }
        let mut parts: Vec<(Part, usize)> = Vec::new();
        for name in names.split(',') {
            let column = free.take_named(name.trim())?;
            let is_year =
                || frame.columns[column].to_text().levels.iter().all(|cell| cell.len() <= 4);
            let part = match (part_named(name), parts.last().map(|last| last.0)) {
                _ if frame.holds_dates(column) => Date,
                (Some(part), _) => part,
                (None, None) if is_year() => Year,
                (None, None) => Date,
                (None, Some(Year)) => Month,
                (None, Some(Month)) => Day,
                (None, Some(Hour)) => Minute,
                (None, Some(Minute)) => Second,
                (None, Some(_)) => Hour,
            };
            parts.push((part, column));
        }
        parts.sort_unstable();
        let kinds: Vec<Part> = parts.iter().map(|part| part.0).collect();
        let begins = |day: &&[Part]| match kinds.strip_prefix(*day) {
            Some(rest) => rest.is_empty() || (is_day(day) && TIME_OF_DAY.starts_with(rest)),
            None => false,
        };
        if !DAYS.iter().any(begins) {
            let cause = format!(
                "the columns {} do not make up a time; list a year and a month, quarter or week, or a day and perhaps its hour, minute and second",
                quoted(names)
            );
            return Err(frame.fault(ErrorKind::Column, cause));
        }
        Ok(Self(parts))
    }

    /// The columns that are named as the parts of a date, if the table has no column of dates.
    pub(super) fn of_date(free: &mut Free<'_>) -> Option<Self> {
        if free.columns.iter().any(|&column| free.frame.holds_dates(column)) {
            return None;
        }
        let all =
            |parts: &&[Part]| parts.iter().map(|&part| Some((part, find(free, part)?))).collect();
        let parts: Vec<(Part, usize)> = DAYS.iter().find_map(all)?;
        free.columns.retain(|column| parts.iter().all(|part| part.1 != *column));
        Some(Self(parts))
    }

    /// Adds a column of times of day.
    pub(super) fn add_time_of_day(&mut self, column: usize) {
        if self.0.iter().all(|part| part.0 < Hour) {
            self.0.push((Hour, column));
        }
    }

    /// How later tables are to name these columns. A column of times of day is found by itself.
    pub(super) fn name(&self, frame: &Frame) -> String {
        let is_found = |&&(part, column): &&(Part, usize)| {
            part == Hour && is_time_of_day_column(frame, column)
        };
        let named = self.0.iter().filter(|part| !is_found(part));
        named.map(|part| frame.names[part.1].as_str()).collect::<Vec<_>>().join(",")
    }

    /// Adds the columns named as hour, minute and second, as long as `is_needed` holds for each,
    /// given the parts before it.
    pub(super) fn add_whole_hours(
        &mut self,
        free: &mut Free<'_>,
        is_needed: impl Fn(&[usize], usize) -> bool,
    ) {
        let kinds: Vec<Part> = self.0.iter().map(|part| part.0).collect();
        let has_time = |cell: &String| cell.contains(':') && !cell.ends_with("00:00:00");
        let dates = || free.frame.columns[self.first()].to_text();
        if !is_day(&kinds) || find(free, Hour).is_none() || dates().levels.iter().any(has_time) {
            return;
        }
        for part in TIME_OF_DAY {
            let needed = |&column: &usize| is_needed(&self.columns(), column);
            let Some(column) = find(free, part).filter(needed) else { return };
            self.0.push((part, free.take(column)));
        }
    }

    /// The column that stands for them all once they are joined.
    pub(super) fn first(&self) -> usize {
        self.0[0].1
    }

    pub(super) fn columns(&self) -> Vec<usize> {
        self.0.iter().map(|part| part.1).collect()
    }

    /// Each row's time, as one cell. Where rows are combined `by_day`, the hour 24 ends its own day.
    pub(super) fn joined(&self, frame: &Frame, by_day: bool) -> Text {
        if let [(_, only)] = self.0[..] {
            return frame.columns[only].to_text().into_owned();
        }
        let columns: Vec<_> =
            self.0.iter().map(|&(part, column)| (part, frame.columns[column].to_text())).collect();
        let pieces: Vec<Vec<String>> = columns
            .iter()
            .map(|(part, text)| {
                let is_last = Some(*part) == self.0.last().map(|last| last.0);
                let spell = |cell: &String| match piece(*part, cell, is_last) {
                    end if by_day && matches!(&*end, " 24:00" | " 24:00:00") => " 23:59:59".into(),
                    other => other,
                };
                // Loggers write 9:30 as 930.
                let has_minutes = *part == Hour
                    && is_last
                    && 2 * text.levels.iter().filter(|cell| whole(cell) >= Some(100)).count()
                        > text.levels.len();
                let with_minutes = |cell: &String| match whole(cell).filter(|_| has_minutes) {
                    Some(time) => spell(&format!("{}:{:02}", time / 100, time % 100)),
                    None => spell(cell),
                };
                text.levels.iter().map(with_minutes).collect()
            })
            .collect();
        let time = |row: usize| -> String {
            let codes = columns.iter().map(|(_, text)| text.codes[row] as usize);
            pieces.iter().zip(codes).map(|(pieces, code)| pieces[code].as_str()).collect()
        };
        (0..frame.rows).map(time).collect()
    }
}

fn is_day(parts: &[Part]) -> bool {
    matches!(parts.last(), Some(Date | Day))
}

fn find(free: &Free<'_>, part: Part) -> Option<usize> {
    free.columns.iter().copied().find(|&column| part_named(&free.frame.names[column]) == Some(part))
}

/// The whole number in a cell, however it is spelled.
fn whole(cell: &str) -> Option<i64> {
    let number: f64 = cell.parse().ok()?;
    (number >= 0.0 && number.fract() == 0.0).then_some(number as i64)
}

/// A cell as it stands within the whole time.
fn piece(part: Part, cell: &str, is_last: bool) -> String {
    let number = whole(cell);
    let cell = &*number.map_or_else(|| cell.to_owned(), |number| number.to_string());
    match (part, number) {
        (Date, _) => match number.and_then(numbered_date) {
            Some(date) => date.to_string(),
            None => cell.trim_end_matches("00:00:00").trim_end_matches('T').to_owned(),
        },
        (Year, Some(year @ ..100)) => full_year(year).to_string(),
        (Year, _) => cell.to_owned(),
        (Quarter, Some(_)) => format!("-Q{cell}"),
        (Week, Some(_)) => format!("-W{cell}"),
        // An empty day must not leave a month, nor an empty hour a day.
        _ if cell.is_empty() => " (empty)".into(),
        (Quarter | Month | Week | Day, _) => format!("-{cell}"),
        (Hour, _) if is_last && !is_time_of_day(cell) => format!(" {cell}:00"),
        (Hour, _) => format!(" {cell}"),
        (Minute | Second, _) => format!(":{cell:0>2}"),
    }
}

/// The number of different rows in some columns.
pub(super) fn distinct_rows(frame: &Frame, columns: impl Iterator<Item = usize>) -> usize {
    let columns: Vec<_> = columns.map(|column| frame.columns[column].to_text()).collect();
    let key = |row: usize| columns.iter().map(|text| text.codes[row]).collect::<Vec<u32>>();
    (0..frame.rows).map(key).collect::<HashSet<_>>().len()
}
