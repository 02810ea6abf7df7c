//! The LDLᵀ factorisation of a sparse positive semi-definite matrix.

use lagwise_core::{Ragged, Result, limits};
use ndarray::Array2;

/// The most entries of the factor, which then takes 1.6 GB.
const MAX_ENTRIES: usize = 50_000_000;

/// A pivot that is no more than this share of its diagonal entry is rounding, and its row is dropped.
const DEPENDENT: f64 = 1e-14;

/// A column that is being summed, stored densely with a list of the rows in use.
pub(crate) struct Column {
    values: Vec<f64>,
    is_used: Vec<bool>,
    rows: Vec<usize>,
}

impl Column {
    #[inline]
    pub(crate) fn add(&mut self, row: usize, value: f64) {
        if !std::mem::replace(&mut self.is_used[row], true) {
            self.rows.push(row);
        }
        self.values[row] += value;
    }

    /// Empties it, giving its entries by rising row.
    fn take(&mut self) -> Vec<(usize, f64)> {
        self.rows.sort_unstable();
        let take = |row: usize| {
            self.is_used[row] = false;
            (row, std::mem::take(&mut self.values[row]))
        };
        self.rows.drain(..).map(take).collect()
    }
}

pub(crate) struct Factor {
    /// The (row, value) entries below the unit diagonal of each column of L.
    columns: Ragged<(usize, f64)>,
    /// D; 0 for a row that depends on earlier ones.
    pivots: Vec<f64>,
}

impl Factor {
    /// Factorises in the given order. `fill` adds a column's entries on and below the diagonal.
    pub(crate) fn new(size: usize, fill: impl Fn(usize, &mut Column)) -> Result<Self> {
        let mut column =
            Column { values: vec![0.0; size], is_used: vec![false; size], rows: Vec::new() };
        let (mut columns, mut pivots) = (Ragged::<(usize, f64)>::default(), Vec::new());
        // For each row, the earlier columns with an entry in it, and where in them it stands.
        let mut updates: Vec<Vec<(usize, usize)>> = vec![Vec::new(); size];
        for index in 0..size {
            column.add(index, 0.0);
            fill(index, &mut column);
            let diagonal = column.values[index];
            for (earlier, from) in std::mem::take(&mut updates[index]) {
                let entries = &columns[earlier][from..];
                let multiple: f64 = entries[0].1 * pivots[earlier];
                entries.iter().for_each(|&(row, value)| column.add(row, -multiple * value));
            }
            let entries = column.take();
            let (pivot, below) = match entries[0].1 {
                pivot if pivot > DEPENDENT * diagonal => (pivot, &entries[1..]),
                _ => (0.0, &[][..]),
            };
            below.iter().enumerate().for_each(|(at, &(row, _))| updates[row].push((index, at)));
            columns.push(below.iter().map(|&(row, value)| (row, value / pivot)));
            pivots.push(pivot);
            let what = "the number of pairs of aggregates that overlap, directly or not,";
            limits::check(what, columns.values().len(), MAX_ENTRIES)?;
        }
        Ok(Self { columns, pivots })
    }

    /// Turns a right-hand side into the solution.
    pub(crate) fn solve(&self, mut values: Vec<f64>) -> Vec<f64> {
        for (index, entries) in self.columns.iter().enumerate() {
            let known = values[index];
            entries.iter().for_each(|&(row, value)| values[row] -= value * known);
        }
        for (index, &pivot) in self.pivots.iter().enumerate().rev() {
            let later: f64 =
                self.columns[index].iter().map(|&(row, value)| value * values[row]).sum();
            values[index] = if pivot > 0.0 { values[index] / pivot - later } else { 0.0 };
        }
        values
    }

    /// The dense `R` for which `R Rᵀ` is the matrix.
    pub(crate) fn root(&self) -> Array2<f64> {
        let mut root = Array2::zeros((self.pivots.len(), self.pivots.len()));
        for (index, (entries, pivot)) in self.columns.iter().zip(&self.pivots).enumerate() {
            for &(row, value) in entries.iter().chain(&[(index, 1.0)]) {
                root[[row, index]] = value * pivot.sqrt();
            }
        }
        root
    }
}
