//! Tables with one row a series, and the times across the header.

use super::guess::{is_named_like_id, is_named_like_time};
use super::layout::ID_NAMES;
use super::parts::distinct_rows;
use super::{Purpose, ids};
use crate::cell::time::is_date;
use crate::csv::Want;
use crate::error::{listed, quoted};
use crate::frame::{is_index, simplified};
use crate::timeline::spells_a_date;
use crate::{Column, ErrorKind, Frame, Reader, Result};

/// So many names must be times, unless the table adds to a history.
const FEWEST_TIMES: usize = 3;

/// What may stand before a year in a name, as in `FY2021`,
const BEFORE_YEARS: [&str; 5] = ["fy", "cy", "y", "yr", "x"];
/// and before a step number, as in `d_1`, beside the names of times.
const BEFORE_STEPS: [&str; 4] = ["d", "w", "wk", "m"];

/// The columns of such a table that are named by a time.
pub(super) struct Across {
    times: Vec<usize>,
    /// The part of the time that the names give, and the column with the rest: years down and
    /// months across, or the reverse.
    split: Option<(&'static str, usize)>,
}

/// A name without the code that may follow it, as in `2010 [YR2010]`, as what stands before its
/// time and that time.
fn time_in(name: &str) -> (String, &str) {
    let name = name.split_once(" [").map_or(name, |(time, _)| time);
    let before = name.trim_end_matches(|sign: char| sign.is_ascii_digit());
    let word = simplified(before);
    let is_known = BEFORE_YEARS.iter().chain(&BEFORE_STEPS).any(|known| *known == word);
    match is_known || is_named_like_time(before) {
        true => (word, &name[before.len()..]),
        false => (String::new(), name),
    }
}

fn names_a_date(name: &str) -> bool {
    let (_, time) = time_in(name);
    is_date(time) || time.parse().is_ok_and(spells_a_date)
}

impl Across {
    /// Those columns, if the table has no other that could be its time or its target.
    pub(super) fn find(frame: &Frame, reader: &Reader, purpose: Purpose<'_>) -> Option<Self> {
        let fewest = match purpose {
            _ if reader.wide => return None,
            Purpose::History => FEWEST_TIMES,
            Purpose::Newer(_) | Purpose::Actuals(_) => 1,
            Purpose::Future(_) | Purpose::Part(_) => return None,
        };
        let columns = || 0..frame.names.len();
        let named = |accept: &dyn Fn(&str) -> bool| {
            let times: Vec<usize> = columns().filter(|&at| accept(&frame.names[at])).collect();
            (times.len() >= fewest).then_some(times)
        };
        let part = |names: &[&str]| {
            names.iter().find_map(|name| frame.find(name)).filter(|&at| !frame.holds_dates(at))
        };
        let dates = || {
            let split = part(&["month", "quarter"]).map(|column| ("year", column));
            Some(Self { times: named(&names_a_date)?, split })
        };
        let months = || {
            let is_month = |name: &str| {
                name.starts_with(char::is_alphabetic)
                    && is_date(&format!("2000 {name}"))
                    && !is_date(name)
            };
            Some(Self { times: named(&is_month)?, split: Some(("month", part(&["year"])?)) })
        };
        // Numbered columns are more often series or covariates, so nothing else may be the time.
        let steps = || {
            let is_step = |name: &str| {
                let (before, number) = time_in(name);
                !BEFORE_YEARS.contains(&&*before) && number.parse::<u32>().is_ok()
            };
            let times = named(&is_step)?;
            let is_labelled = !frame.holds_numbers(0)
                || is_named_like_id(&frame.names[0])
                || part(&ID_NAMES).is_some();
            (is_labelled && !columns().any(|at| frame.holds_dates(at)))
                .then_some(Self { times, split: None })
        };
        let found = dates().or_else(months).or_else(steps)?;

        let is_other = |at: &usize| {
            found.times.binary_search(at).is_err() && found.split.is_none_or(|split| split.1 != *at)
        };
        let declared = reader.time.iter().flat_map(|names| names.split(','));
        let declared = declared.chain(reader.target.as_deref()).chain(["y"]);
        let is_long = declared
            .filter_map(|name| frame.find(name))
            .any(|at| found.split.is_none_or(|split| split.1 != at))
            || columns().filter(is_other).any(|at| is_named_like_time(&frame.names[at]))
            || columns().find(is_other).is_some_and(|at| frame.holds_dates(at));
        (!is_long).then_some(found)
    }

    pub(super) fn wants(&self, columns: usize) -> Vec<Want> {
        let mut wants = vec![Want::Text; columns];
        self.times.iter().for_each(|&column| wants[column] = Want::Numbers);
        wants
    }

    /// The table with one row for each series and time, and the options that read it.
    pub(super) fn lengthen(self, mut frame: Frame, reader: &Reader) -> Result<(Frame, Reader)> {
        let values = self.times.iter().map(|&column| frame.finite_or_missing(column));
        let values = values.collect::<Result<Vec<_>>>()?;
        let (rows, bare): (Vec<usize>, Vec<usize>) =
            (0..frame.rows).partition(|&row| values.iter().any(|values| !values[row].is_nan()));
        if rows.is_empty() {
            return Err(frame.fault(ErrorKind::Empty, "no row has a value under any time"));
        }
        let values: Vec<f64> =
            values.iter().flat_map(|values| rows.iter().map(|&row| values[row])).collect();
        let rest = self.split.map(|(_, column)| frame.names[column].clone());
        let mut notes = vec![match &rest {
            Some(rest) => {
                format!("the header and the column {} were read as the times", quoted(rest))
            }
            None => "each row was read as a series, and the header as its times".into(),
        }];
        notes.extend(bare.first().map(|&row| {
            format!("rows with no value are left out: {}, from {}", bare.len(), frame.place(row))
        }));

        let mut labels = Frame { rows: rows.len(), ..Frame::default() };
        let declared = [&reader.known, &reader.observed, &reader.statics, &reader.ignore];
        let declared: Vec<usize> = declared
            .into_iter()
            .flatten()
            .chain(&rest)
            .filter_map(|name| frame.find(name))
            .collect();
        for column in (0..frame.names.len()).filter(|at| self.times.binary_search(at).is_err()) {
            let name = frame.names[column].clone();
            // A total would tell a backtest of the future.
            if column > self.times[0] && frame.holds_numbers(column) && !declared.contains(&column)
            {
                notes.push(format!("the column {} is left out: it is no time", quoted(&name)));
                continue;
            }
            // Series that are labelled in a column with no name are as pandas writes its index.
            let is_label = column == 0 && is_index(&name) && !frame.holds_numbers(column);
            labels.names.push(if is_label { "id".into() } else { name });
            labels.columns.push(frame.take(column).select(&rows));
        }
        let id = reader.id.clone().unwrap_or_else(|| id_columns(&labels, reader));
        crate::limits::check_shape(values.len(), labels.names.len() + 2)?;

        let header = self.split.map(|split| split.0).or(reader.time.as_deref()).unwrap_or("time");
        let time = rest.map_or_else(|| header.to_owned(), |rest| format!("{header},{rest}"));
        let target = reader.target.clone().unwrap_or_else(|| "value".into());
        if let Some(taken) = labels.find(&target) {
            let cause = format!(
                "it cannot be the target, since the values are under the times {}; give those another name with `Reader::target`",
                listed(self.times.iter().take(FEWEST_TIMES).map(|&column| &frame.names[column]))
            );
            return Err(frame.fault(ErrorKind::Column, cause).in_column(&labels.names[taken]));
        }
        let times = self.times.iter().map(|&column| time_in(&frame.names[column]).1);
        let first: [Column; 2] = [ids::repeated(times, rows.len()).into(), values.into()];
        let labelled = labels.columns.iter().map(|column| column.repeat(self.times.len()));
        let mut long = Frame {
            names: [header.to_owned(), target.clone()].into_iter().chain(labels.names).collect(),
            columns: first.into_iter().chain(labelled).collect(),
            rows: rows.len() * self.times.len(),
            source: frame.source,
        };
        long.source.repeated = Some(rows);
        long.source.notes.extend(notes);
        Ok((long, reader.clone().id(id).time(time).target(target)))
    }
}

/// The first column that names each row, or else the fewest from the left that do so together.
fn id_columns(labels: &Frame, reader: &Reader) -> Vec<String> {
    let is_label = |&column: &usize| {
        let name = &labels.names[column];
        !is_index(name)
            && !is_named_like_time(name)
            && !reader.ignore.iter().any(|ignored| labels.find(ignored) == Some(column))
            && (column == 0 || is_named_like_id(name) || !labels.holds_numbers(column))
    };
    let usual = ID_NAMES.iter().filter_map(|name| labels.find(name));
    let mut columns: Vec<usize> = (0..labels.names.len()).filter(is_label).collect();
    let count = |columns: &[usize]| distinct_rows(labels, columns.iter().copied());
    let names_each = |&column: &usize| {
        count(&[column]) == labels.rows
            && !labels.columns[column].to_text().levels.iter().any(String::is_empty)
    };
    if let Some(only) = usual.chain(columns.iter().copied()).find(names_each) {
        return vec![labels.names[only].clone()];
    }
    if columns.iter().any(|&column| count(&[column]) > 1) {
        columns.retain(|&column| count(&[column]) > 1);
    }
    let all = count(&columns);
    let fewest = (1..columns.len()).find(|&len| len > 1 && count(&columns[..len]) == all);
    columns.truncate(fewest.unwrap_or(columns.len()));
    columns.into_iter().map(|column| labels.names[column].clone()).collect()
}
