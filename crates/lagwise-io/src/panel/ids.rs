//! Each row's series: from one column, several, none, or the header of a wide table.

use foldhash::{HashMap, HashSet};
use indexmap::IndexSet;
use lagwise_core::Panel;

use super::guess::is_named_like_id;
use super::layout::{Layout, Planned};
use crate::error::{listed, quoted};
use crate::{Column, ErrorKind, Frame, Reader, Result, Text};

/// The id of the one series of a table that has no id column.
pub(crate) const LONE_ID: &str = "y";

/// Each row's id. A guessed id column that the rows do not bear out becomes a covariate.
pub(super) fn of_rows(
    frame: &mut Frame,
    layout: &mut Layout,
    reader: &Reader,
    history: Option<&Panel>,
) -> Result<Text> {
    if let (true, &[column]) = (layout.is_id_guessed, &layout.id[..]) {
        let is_id = match history {
            Some(history) => history.ids() != [LONE_ID],
            None => tells_series_apart(frame, column, layout.time.first(), reader),
        };
        if !is_id {
            layout.id.clear();
            let is_wanted = history.is_none() && !reader.only_declared;
            layout.covariates.extend(is_wanted.then(|| Planned::undeclared(frame, column)));
        }
    }
    match (&layout.id[..], history.map(Panel::ids)) {
        ([], None) => Ok(repeated([LONE_ID], frame.rows)),
        ([], Some([only])) => Ok(repeated([only], frame.rows)),
        ([], Some(_)) => {
            let cause = format!(
                "there is no id column among {}; name it with `Reader::id`",
                listed(&frame.names)
            );
            Err(frame.fault(ErrorKind::Column, cause))
        }
        (&[column], _) => {
            let is_covariate = layout.covariates.iter().any(|plan| plan.column == column);
            let cells =
                if is_covariate { frame.columns[column].clone() } else { frame.take(column) };
            of_column(frame, cells, column)
        }
        (columns, _) => joined(frame, columns),
    }
}

/// The cells of one id column, none of which may be empty.
pub(crate) fn of_column(frame: &Frame, cells: Column, column: usize) -> Result<Text> {
    let ids = match cells {
        Column::Text(text) => text,
        other => other.to_text().into_owned(),
    };
    let empty = ids.levels.iter().position(String::is_empty);
    match empty.and_then(|empty| ids.find(|level| level == empty)) {
        Some(row) => Err(frame.cell_fault(ErrorKind::Value, row, column, "the id is missing")),
        None => Ok(ids),
    }
}

/// A warning of the first two ids that differ only in case or in a last full stop.
pub(crate) fn look_alikes(ids: &[String]) -> Option<String> {
    let mut seen = HashMap::default();
    ids.iter().find_map(|id| {
        let other = seen.insert(id.trim().trim_end_matches('.').to_lowercase(), id)?;
        Some(format!("the ids {} and {} look alike, but are two series", quoted(other), quoted(id)))
    })
}

/// Each of some ids for `rows` rows in turn.
pub(crate) fn repeated(ids: impl IntoIterator<Item: AsRef<str>>, rows: usize) -> Text {
    let Text { codes, levels } = ids.into_iter().collect();
    Text {
        codes: codes.into_iter().flat_map(|code| std::iter::repeat_n(code, rows)).collect(),
        levels,
    }
}

/// The same rows' ids, among which those of a history have levels too.
pub(super) fn with_series_of(ids: &Text, history: &Panel) -> Text {
    let all: Text = ids.levels.iter().chain(history.ids()).collect();
    Text { codes: ids.spread(&all.codes), levels: all.levels }
}

/// Whether a column looks like the id: times repeat without it or, in a log of events, its values do.
fn tells_series_apart(frame: &Frame, column: usize, time: usize, reader: &Reader) -> bool {
    fn repeats<T: Eq + std::hash::Hash>(values: impl IntoIterator<Item = T>) -> bool {
        let mut seen = HashSet::default();
        values.into_iter().any(|value| !seen.insert(value))
    }
    let distinct = frame.columns[column].to_text().levels.len();
    match &frame.columns[time] {
        _ if distinct == 1 => is_named_like_id(&frame.names[column]),
        _ if reader.aggregate.is_some() => 2 * distinct <= frame.rows,
        Column::Times(times) => repeats(&times.values),
        Column::Text(text) => text.levels.len() < frame.rows,
        Column::Numbers(numbers) => repeats(numbers.iter().map(|number| number.to_bits())),
    }
}

/// The cells of several columns, joined by slashes.
pub(crate) fn joined(frame: &Frame, columns: &[usize]) -> Result<Text> {
    let parts: Vec<_> = columns.iter().map(|&column| frame.columns[column].to_text()).collect();
    let mut seen: IndexSet<Vec<u32>, foldhash::fast::RandomState> = IndexSet::default();
    let (mut key, mut first_rows) = (Vec::new(), Vec::new());
    let combination = |row: usize| {
        key.clear();
        key.extend(parts.iter().map(|part| part.codes[row]));
        seen.get_index_of(&key).unwrap_or_else(|| {
            first_rows.push(row);
            seen.insert_full(key.clone()).0
        }) as u32
    };
    let mut codes: Vec<u32> = (0..frame.rows).map(combination).collect();
    let join = |&row: &usize| parts.iter().map(|part| part.get(row)).collect::<Vec<_>>().join("/");
    let ids: Text = first_rows.iter().map(join).collect();
    let mut distinct = HashSet::default();
    if let Some(clash) = ids.codes.iter().position(|code| !distinct.insert(code)) {
        let cause = format!("two different series both join to the id {}", quoted(ids.get(clash)));
        return Err(frame.cell_fault(ErrorKind::Duplicate, first_rows[clash], columns[0], cause));
    }
    codes.iter_mut().for_each(|code| *code = ids.codes[*code as usize]);
    Ok(Text { codes, levels: ids.levels })
}

/// Makes a wide table long, with all its rows once for each series, and returns their ids.
/// Future rows have no series of their own, and are for those of the history.
pub(super) fn lengthen(
    frame: &mut Frame,
    layout: &mut Layout,
    history: Option<&Panel>,
) -> Result<Text> {
    let names: Vec<String> = match (&layout.targets[..], history) {
        ([], Some(history)) => history.ids().to_vec(),
        ([], None) => {
            return Err(frame.fault(ErrorKind::Column, "the wide table has no column of values"));
        }
        (targets, _) => targets.iter().map(|&column| frame.names[column].clone()).collect(),
    };
    crate::limits::check_shape(
        frame.rows.saturating_mul(names.len()),
        layout.covariates.len() + 1,
    )?;
    let mut values = Vec::new();
    for &column in &layout.targets {
        values.extend(frame.finite_or_missing(column)?.iter());
        frame.take(column);
    }
    layout.targets.truncate(1);
    if let [target] = layout.targets[..] {
        frame.columns[target] = values.into();
    }
    for column in layout.covariates.iter().map(|plan| plan.column).chain([layout.time.first()]) {
        frame.columns[column] = frame.columns[column].repeat(names.len());
    }
    let ids = repeated(&names, frame.rows);
    frame.source.repeated = Some((0..frame.rows.max(1)).collect());
    frame.rows *= names.len();
    Ok(ids)
}
