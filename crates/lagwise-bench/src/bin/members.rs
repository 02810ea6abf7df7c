//! Prints the default forecaster's members for one data set as JSON, for `suites/members.py`.
//!
//! `members FILE HORIZON mean|median SEASONS KNOWN`, where the last two are lists split by spaces.

use std::error::Error;

use lagwise_auto::Auto;
use lagwise_core::{Forecaster, Model, Task};
use lagwise_io::Reader;
use serde_json::{Map, json};

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [file, horizon, point, seasons, known] = &arguments[..] else {
        return Err("usage: members FILE HORIZON mean|median SEASONS KNOWN".into());
    };
    let seasons = seasons.split_whitespace().map(str::parse).collect::<Result<Vec<_>, _>>()?;
    let (panel, _) = Reader::default().known(known.split_whitespace()).read(file.as_str())?;
    let task = Task::horizon(horizon.parse()?).point(serde_json::from_value(json!(point))?);
    let members = Auto::default().learn(&panel.with_seasons(seasons), &task)?.explain().members;
    let by_name: Map<_, _> = members
        .into_iter()
        .map(|member| (member.name, json!([member.weight, member.score])))
        .collect();
    println!("{}", json!({ "members": by_name }));
    Ok(())
}
