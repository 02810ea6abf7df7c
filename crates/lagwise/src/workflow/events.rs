//! A table of holidays and events.

use crate::io::{Column, Input, Reader};
use crate::window::Event;
use crate::{Result, Time};

/// Reads events from the columns `date` and `name`. The first may also be called `time`, `ds` or
/// `day`, and the second `event` or `holiday`, or be the only other column, or be absent.
///
/// `length`, `before` and `after` are numbers of days; `id` is a series, and `group` such as `city=Munich`.
pub fn read_events(reader: &Reader, input: impl Into<Input>) -> Result<Vec<Event>> {
    let frame = reader.read_frame(input)?;
    let named = |names: &[&str]| names.iter().find_map(|name| frame.find(name));
    let dated = || frame.columns().iter().position(|column| matches!(column, Column::Times(_)));
    let date = named(&["date", "time", "ds", "day"]).or_else(dated);
    let date = date.map_or_else(|| frame.position("date"), Ok)?;
    let details =
        [&["length"][..], &["before"], &["after"], &["id", "series"], &["group"]].map(named);
    let others: Vec<usize> =
        (0..frame.names().len()).filter(|&at| at != date && !details.contains(&Some(at))).collect();
    let name = match (named(&["name", "event", "holiday"]), &others[..]) {
        (None, []) => None,
        (None, &[only]) => Some(only),
        (name, _) => Some(name.map_or_else(|| frame.position("name"), Ok)?),
    };
    let texts = details.into_iter().chain([name]).map(|column| {
        let column = column.map(|column| &frame.names()[column]);
        column.map(|column| frame.text(column).map(|text| (column, text))).transpose()
    });
    let texts = texts.collect::<Result<Vec<_>, _>>()?;
    let column = &frame.names()[date];
    let event = |(row, time): (usize, Option<Time>)| {
        let wall = time.and_then(Time::wall);
        let wall = wall.ok_or_else(|| frame.error(row, column, "an event needs a date"))?;
        let [length, before, after, id, group, name] = std::array::from_fn(|index| {
            let cell = texts[index].as_ref().map(|(column, text)| (column.as_str(), text.get(row)));
            cell.filter(|(_, cell)| !cell.is_empty())
        });
        let days = |cell: Option<(&str, &str)>, usual: u16| match cell {
            Some((column, cell)) => cell
                .parse()
                .map_err(|_| frame.error(row, column, "it must be a whole number of days")),
            None => Ok(usual),
        };
        let mut event = Event::new(wall.date(), name.map_or("event", |(_, name)| name));
        event = event.lasting(days(length, 1)?).around(days(before, 0)?, days(after, 0)?);
        event.series = id.map(|(_, id)| id.to_owned());
        if let Some((column, cell)) = group {
            let fault = || {
                frame.error(
                    row,
                    column,
                    "it must be a static covariate and its value, such as city=Munich",
                )
            };
            let (covariate, value) = cell.split_once('=').ok_or_else(fault)?;
            event = event.for_group(covariate.trim(), value.trim());
        }
        Ok(event)
    };
    frame.times(column)?.iter().enumerate().map(event).collect()
}
