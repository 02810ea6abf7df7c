//! Tables of scores as text.

use std::fmt;

use lagwise_core::internal::parallel;

use crate::{Metric, Score};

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
    /// One row a model, with the main metrics of a forecast with these levels, and a note of any undefined terms.
    #[doc(hidden)]
    pub fn of_models(
        names: &[String],
        levels: &[f64],
        score: impl Fn(usize, Metric) -> Score + Sync,
    ) -> Self {
        let mut metrics = vec![
            Metric::Mase,
            Metric::Rmsse,
            Metric::Smape,
            Metric::Mae,
            Metric::Rmse,
            Metric::Bias,
        ];
        metrics.extend((!levels.is_empty()).then_some(Metric::ScaledPinball));
        metrics.extend(Metric::intervals(levels).take(1).map(Metric::Coverage));
        let mut table = Self { header: vec!["model".into()], ..Self::default() };
        table.rows = names.iter().map(|name| vec![name.clone()]).collect();
        let mut left_out = Vec::new();
        for metric in metrics {
            let scores: Vec<Score> = parallel::map(0..names.len(), |model| score(model, metric));
            table.push_column(metric.to_string(), scores.iter().map(|score| figure(score.value)));
            let counts = || scores.iter().map(|score| score.undefined);
            match (counts().min().unwrap_or(0), counts().max().unwrap_or(0)) {
                (_, 0) => {}
                (least, most) if least == most => left_out.push(format!("{most} in {metric}")),
                (least, most) => left_out.push(format!("{least} to {most} in {metric}")),
            }
        }
        if !left_out.is_empty() {
            table.notes.push(format!("Undefined terms left out: {}.", left_out.join(", ")));
        }
        table
    }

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
