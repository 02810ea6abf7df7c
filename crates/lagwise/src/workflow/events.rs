//! A table of holidays and events.

use crate::io::{Column, Input, Reader};
use crate::window::Event;
use crate::{Result, Time};

/// Reads events from the columns `date` and `name`. The first may also be called `time`, `ds` or
/// `day`, and the second `event` or `holiday`, or be the only other column, or be absent.
pub fn read_events(reader: &Reader, input: impl Into<Input>) -> Result<Vec<Event>> {
    let frame = reader.read_frame(input)?;
    let named = |names: &[&str]| names.iter().find_map(|name| frame.find(name));
    let dated = || frame.columns().iter().position(|column| matches!(column, Column::Times(_)));
    let date = named(&["date", "time", "ds", "day"]).or_else(dated);
    let date = date.map_or_else(|| frame.position("date"), Ok)?;
    let name = match (named(&["name", "event", "holiday"]), frame.names().len()) {
        (None, 1) => None,
        (None, 2) => Some(1 - date),
        (name, _) => Some(name.map_or_else(|| frame.position("name"), Ok)?),
    };
    let names = name.map(|column| frame.text(&frame.names()[column])).transpose()?;
    let column = &frame.names()[date];
    let event = |(row, time): (usize, Option<Time>)| {
        let wall = time.and_then(Time::wall);
        let wall = wall.ok_or_else(|| frame.error(row, column, "an event needs a date"))?;
        let name = names.as_ref().map(|names| names.get(row)).filter(|name| !name.is_empty());
        Ok(Event::new(wall.date(), name.unwrap_or("event")))
    };
    frame.times(column)?.iter().enumerate().map(event).collect()
}
