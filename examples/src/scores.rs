//! A table of approaches and their scores.

use std::fmt;
use std::ops::Index;

use lagwise::eval::ScoreTable;

/// Named scores, where lower is better. Index it by name.
#[derive(Debug)]
pub struct Scores {
    metric: &'static str,
    rows: Vec<(&'static str, f64)>,
}

impl Scores {
    /// An empty table, with this heading over its scores.
    pub fn new(metric: &'static str) -> Self {
        Self { metric, rows: Vec::new() }
    }

    /// Adds a row, and reports it as progress.
    pub fn add(&mut self, approach: &'static str, score: f64) {
        eprintln!("scored {approach}");
        self.rows.push((approach, score));
    }

    /// Whether each of these approaches scored better than the one before it.
    pub fn improve_in_order(&self, approaches: &[&str]) -> bool {
        approaches.is_sorted_by(|worse, better| self[worse] > self[better])
    }
}

impl Index<&str> for Scores {
    type Output = f64;

    fn index(&self, approach: &str) -> &f64 {
        let row = self.rows.iter().find(|(name, _)| *name == approach);
        &row.unwrap_or_else(|| panic!("{approach:?} has not been scored")).1
    }
}

impl fmt::Display for Scores {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let rows = self.rows.iter().map(|&(name, score)| vec![name.into(), format!("{score:.3}")]);
        let header = vec!["approach".into(), self.metric.into()];
        ScoreTable { header, rows: rows.collect(), notes: Vec::new() }.fmt(formatter)
    }
}
