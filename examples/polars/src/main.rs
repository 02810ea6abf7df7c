//! A Polars frame in, and its forecast out as another.
//!
//! Polars has Arrow types of its own, so the tables cross in Arrow's IPC stream format, in memory.

use std::error::Error;
use std::io::Cursor;

use lagwise::classical::Drift;
use lagwise::io::{Frame, Input, read_panel};
use lagwise::{Forecaster, Task};
use polars::prelude::*;

fn from_polars(table: &mut DataFrame) -> PolarsResult<Input> {
    let mut stream = Vec::new();
    IpcStreamWriter::new(&mut stream).finish(table)?;
    Ok(Input::bytes("the Polars frame", stream))
}

fn to_polars(table: &Frame) -> Result<DataFrame, Box<dyn Error>> {
    Ok(IpcStreamReader::new(Cursor::new(table.to_ipc()?)).finish()?)
}

/// A column of dates, from days since 1970.
fn dates(days: &[i32]) -> PolarsResult<Series> {
    Series::new("time".into(), days).cast(&DataType::Date)
}

fn main() -> Result<(), Box<dyn Error>> {
    let mut sales = df!(
        "id" => ["north", "north", "north", "south", "south"],
        "time" => dates(&[20_000, 20_001, 20_002, 20_001, 20_002])?,
        "y" => [Some(10_i64), None, Some(14), Some(7), Some(6)],
    )?;

    let panel = read_panel(from_polars(&mut sales)?)?;
    let forecast = Drift.fit(&panel, &Task::horizon(1))?.predict()?;
    let forecast = to_polars(&Frame::from_forecast(&forecast)?)?;

    let expected = df!(
        "id" => ["north", "south"],
        "time" => dates(&[20_003, 20_003])?,
        "forecast" => [16.0, 5.0],
    )?;
    assert!(forecast.equals(&expected) && forecast.schema() == expected.schema());
    println!("{} rows came back to Polars", forecast.height());
    Ok(())
}
