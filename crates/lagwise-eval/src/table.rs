//! Tables of scores as text.

use std::fmt;

/// Cells of text under a header, with notes below. It displays with its columns aligned.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct ScoreTable {
    /// The names of the columns.
    pub header: Vec<String>,
    /// The rows, each led by its name.
    pub rows: Vec<Vec<String>>,
    /// What a reader should know about the figures.
    pub notes: Vec<String>,
}

impl ScoreTable {
    pub(crate) fn push_column(&mut self, name: String, cells: impl Iterator<Item = String>) {
        self.header.push(name);
        self.rows.iter_mut().zip(cells).for_each(|(row, cell)| row.push(cell));
    }
}

impl fmt::Display for ScoreTable {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let lines = || [&self.header].into_iter().chain(&self.rows);
        let width = |column: usize| {
            lines().filter_map(|cells| cells.get(column)).map(|cell| cell.chars().count()).max()
        };
        let widths: Vec<usize> = (0..self.header.len()).filter_map(width).collect();
        for cells in lines() {
            for (column, (cell, &width)) in cells.iter().zip(&widths).enumerate() {
                match column {
                    0 => write!(formatter, "{cell:width$}")?,
                    _ => write!(formatter, "  {cell:>width$}")?,
                }
            }
            writeln!(formatter)?;
        }
        self.notes.iter().try_for_each(|note| writeln!(formatter, "{note}"))
    }
}

/// A number with three decimals, or fewer if it is large; a dash for none.
pub(crate) fn figure(value: Option<f64>) -> String {
    let Some(value) = value else { return "-".into() };
    match value.abs() {
        0.0 => "0.000".into(),
        0.001..100.0 => format!("{value:.3}"),
        100.0..1e4 => format!("{value:.1}"),
        1e4..1e9 => format!("{value:.0}"),
        _ => format!("{value:.2e}"),
    }
}
