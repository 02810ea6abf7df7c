//! Tests that drive the `lagwise` binary on files.

mod backtest;
mod cases;
mod describe;
mod detect;
mod failures;
mod files;
mod forecast;
mod hierarchies;
mod joint;
mod partitions;
mod real_data;
mod saved;
mod tables;
mod trees;

use std::fmt::Write;
use std::fs;
use std::path::PathBuf;
use std::process::{Command, Output};

use lagwise::jiff::ToSpan;
use lagwise::jiff::civil::date;
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use tempfile::TempDir;

/// A folder in which the command is run.
struct Folder(TempDir);

impl Folder {
    /// A folder whose `data.csv` has this content.
    fn new(data: impl AsRef<[u8]>) -> Self {
        Self(TempDir::new().unwrap()).with("data.csv", data)
    }

    fn with(self, name: &str, content: impl AsRef<[u8]>) -> Self {
        fs::write(self.path(name), content).unwrap();
        self
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_lagwise"));
        command.current_dir(self.0.path()).args(line.split_whitespace());
        command
    }

    /// The standard output and standard error of a run that must exit with `code`.
    #[track_caller]
    fn exits(&self, code: i32, line: &str) -> (String, String) {
        let Output { status, stdout, stderr } = self.command(line).output().unwrap();
        let [stdout, stderr] = [stdout, stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        assert_eq!(status.code(), Some(code), "{line}\n{stdout}{stderr}");
        (stdout, stderr)
    }

    #[track_caller]
    fn run(&self, line: &str) -> String {
        self.exits(0, line).0
    }

    /// Checks that a run fails, with no output and a message that holds each of `parts`.
    #[track_caller]
    fn refuses(&self, line: &str, parts: &[&str]) {
        let (stdout, stderr) = self.exits(2, line);
        let message = &stderr[stderr.find("error:").unwrap()..];
        assert!(stdout.is_empty(), "{line}\n{stdout}");
        assert!(parts.iter().all(|part| message.contains(part)), "{line}\n{stderr}");
    }
}

/// The cells of one column of CSV that has no quotes.
#[track_caller]
fn cells<'a>(table: &'a str, name: &str) -> Vec<&'a str> {
    let mut rows = table.lines().map(|line| line.split(','));
    let column = rows.next().unwrap().position(|cell| cell == name);
    let column = column.unwrap_or_else(|| panic!("no column {name} in\n{table}"));
    rows.map(|mut row| row.nth(column).unwrap()).collect()
}

#[track_caller]
fn numbers(table: &str, name: &str) -> Vec<f64> {
    cells(table, name).iter().map(|cell| cell.parse().unwrap()).collect()
}

fn header(table: &str) -> &str {
    table.lines().next().unwrap()
}

#[track_caller]
fn assert_near(found: &[f64], expected: &[f64], tolerance: f64) {
    let is_near = |(found, expected): (&f64, &f64)| (found - expected).abs() <= tolerance;
    assert!(found.len() == expected.len() && found.iter().zip(expected).all(is_near), "{found:?}");
}

/// A metric from the output of `score`.
#[track_caller]
fn metric(scores: &str, key: &str) -> f64 {
    let mut words = scores.split_whitespace().skip_while(|&word| word != key);
    words.nth(1).unwrap_or_else(|| panic!("no {key} in\n{scores}")).parse().unwrap()
}

/// One series at the times 1, 2, 3 and so on.
fn series(values: impl IntoIterator<Item: std::fmt::Display>) -> String {
    let rows = values.into_iter().zip(1..).map(|(value, time)| format!("{time},{value}\n"));
    "time,y\n".to_owned() + &rows.collect::<String>()
}

/// Three noisy weekly patterns of different sizes, from 2024-01-01.
fn shops(days: i64) -> String {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(1);
    let mut table = "id,time,y\n".to_owned();
    for (id, size) in [("a", 1), ("b", 4), ("c", 20)] {
        for day in 0..days {
            let sales = size * (20 + day % 7 * 3 + random.random_range(0..4));
            writeln!(table, "{id},{},{sales}", date(2024, 1, 1) + day.days()).unwrap();
        }
    }
    table
}
