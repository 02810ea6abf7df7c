//! Tests of reading and writing, through the public API.

mod advice;
#[cfg(feature = "arrow")]
mod arrow;
mod closed;
mod columns;
mod damage;
mod dialects;
#[cfg(all(feature = "parquet", feature = "xlsx"))]
mod formats;
mod later_files;
mod output;
mod real;
mod rust_types;
mod shapes;
mod times;

use lagwise_core::{Panel, Role};
use lagwise_io::{Error, ErrorKind, Input, Reader};

fn file(content: impl Into<Vec<u8>>) -> Input {
    Input::bytes("data.csv", content)
}

/// One series at these times, with the values 1, 2, 3 and so on.
fn series_at(times: impl IntoIterator<Item: std::fmt::Display>) -> String {
    let rows = times.into_iter().zip(1..).map(|(time, value)| format!("\"{time}\",{value}\n"));
    format!("time,y\n{}", rows.collect::<String>())
}

fn every(step: &str) -> Reader {
    Reader::default().every(step.parse().unwrap())
}

fn read(text: &str) -> Panel {
    read_with(&Reader::default(), text)
}

#[track_caller]
fn read_with(reader: &Reader, text: &str) -> Panel {
    reader.read(file(text)).unwrap().0
}

/// Asserts the kind of an error, and that its message has each of `parts`.
#[track_caller]
fn assert_fails<T>(outcome: Result<T, Error>, kind: ErrorKind, parts: &[&str]) {
    let error = outcome.map(drop).unwrap_err();
    assert_eq!(error.kind, kind, "{error}");
    for part in parts {
        assert!(error.to_string().contains(part), "{part:?} is not in: {error}");
    }
}

#[track_caller]
fn assert_refused(text: &str, kind: ErrorKind, parts: &[&str]) {
    assert_fails(Reader::default().read(file(text)), kind, parts);
}

/// Each series' id, start and values.
fn histories(panel: &Panel) -> Vec<String> {
    let start = |tick| panel.clock().label(tick);
    panel
        .iter()
        .map(|one| format!("{} {} {:?}", one.id(), start(one.tick(0)), one.values()))
        .collect()
}

/// A covariate's role, and its values in each series.
fn covariate(panel: &Panel, name: &str) -> (Role, String) {
    let covariate = panel.covariate(name).unwrap();
    let values: Vec<&[f64]> = panel.iter().map(|series| series.covariate(covariate)).collect();
    (covariate.role(), format!("{values:?}"))
}

/// Everything in a panel, for comparing two.
fn contents(panel: &Panel) -> String {
    format!("{panel:?}")
}
