//! What to do about two rows for one series and time. Adding them up comes last, since it makes
//! any table readable and few right.

use super::guess::is_named_like_id;
use super::layout::Layout;
use super::parts::is_named_like_part;
use crate::Frame;
use crate::error::listed;
use crate::rows::Rows;

pub(super) fn for_repeat(frame: &Frame, layout: &Layout, rows: &Rows, pair: [usize; 2]) -> String {
    let differs = |&column: &usize| {
        frame.columns[column].cell(pair[0]) != frame.columns[column].cell(pair[1])
    };
    let others: Vec<usize> =
        layout.covariates.iter().map(|plan| plan.column).filter(differs).collect();
    let names = |columns: Vec<usize>, column: usize| {
        listed(columns.iter().chain([&column]).map(|&at| &frame.names[at]))
    };
    let tells_apart = |&&column: &&usize| {
        let (name, text) = (&frame.names[column], frame.columns[column].to_text());
        let is_label =
            is_named_like_id(name) || is_named_like_part(name) || !frame.holds_numbers(column);
        is_label && rows.are_told_apart_by(&text.codes)
    };
    let last = "set `Reader::aggregate` to sum or mean if such rows are parts of one value, with `Reader::every` for a log of events";
    match others.iter().find(tells_apart) {
        Some(&column) if is_named_like_part(&frame.names[column]) => {
            format!(
                "name {} in `Reader::time`, with commas between, if they make up the time",
                names(layout.time.columns(), column)
            )
        }
        Some(&column) => format!(
            "name {} in `Reader::id` if they are two series, or {last}",
            names(layout.id.clone(), column)
        ),
        None if others.is_empty() => format!("remove one, or {last}"),
        None => {
            format!(
                "name all the columns that tell series apart with `Reader::id`, remove one, or {last}"
            )
        }
    }
}
