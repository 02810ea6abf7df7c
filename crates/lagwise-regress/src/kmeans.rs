//! k-means on standardised columns.

use ndarray::{Array2, Axis};
use serde::{Deserialize, Serialize};
use smartcore::cluster::kmeans::{self, KMeansParameters};

use crate::foreign::{dense, failed};
use crate::sample::Sample;
use crate::standardise::{Standardiser, fill_rows};
use crate::{Error, Matrix, Result, Table};

/// smartcore's k-means, on standardised columns with their missing cells filled in.
///
/// ```
/// let rows = ndarray::array![[0.1, 900.0], [0.2, 950.0], [0.9, 100.0], [0.8, 150.0]];
/// let clusters = lagwise_regress::KMeans::new(2).fit(&rows)?;
/// assert_eq!(clusters.assign(&rows)?, [0, 0, 1, 1]);
/// # Ok::<(), lagwise_regress::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[must_use]
pub struct KMeans {
    clusters: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    columns: Option<Vec<usize>>,
    /// The random starts tried, of which the tightest is kept.
    starts: u64,
    seed: u64,
}

impl Default for KMeans {
    fn default() -> Self {
        Self::new(4)
    }
}

impl KMeans {
    /// At most this many clusters, on every numeric column.
    pub fn new(clusters: usize) -> Self {
        Self { clusters, columns: None, starts: 10, seed: 0 }
    }

    /// Measures distance on these columns alone.
    pub fn columns(self, columns: impl IntoIterator<Item = usize>) -> Self {
        Self { columns: Some(columns.into_iter().collect()), ..self }
    }

    /// Sets the seed.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Finds the clusters of a matrix's rows.
    pub fn fit<'a>(&self, matrix: impl Into<Matrix<'a>>) -> Result<Clusters> {
        let table = Table::new(matrix);
        self.fit_sample(table, &Sample::new(table.matrix.rows(), None))
    }

    pub(crate) fn fit_sample(&self, table: Table<'_>, sample: &Sample) -> Result<Clusters> {
        Error::require(self.clusters > 0, "clusters", self.clusters, "at least 1")?;
        Error::require(self.starts > 0, "starts", self.starts, "at least 1")?;
        let columns = table.matrix.columns();
        for &column in self.columns.iter().flatten() {
            Error::require(column < columns, "columns", column, "a column of the table")?;
        }
        if sample.rows.is_empty() {
            return Err(Error::NoRows);
        }
        let is_ignored = |column: &usize| {
            table.categorical.contains(column)
                || self.columns.as_ref().is_some_and(|chosen| !chosen.contains(column))
        };
        let ignored: Vec<usize> = (0..columns).filter(is_ignored).collect();
        let standardiser =
            Standardiser::new(&Table::new(table.matrix).categorical(&ignored), sample)?;
        let block = fill_rows(&sample.rows, columns, |row, cells| {
            standardiser.read_row(table.matrix, row, cells);
        });
        let varying: Vec<usize> =
            (0..columns).filter(|&column| standardiser.scaling.factors[column] > 0.0).collect();
        let k = self.clusters.min(sample.len());
        let mut best = centres(&block, &vec![0; sample.len()]);
        if k > 1 && !varying.is_empty() {
            let points = dense(&block.select(Axis(1), &varying))?;
            for start in 0..self.starts {
                let seed = Some(self.seed.wrapping_mul(self.starts).wrapping_add(start));
                let parameters = KMeansParameters { k, seed, ..KMeansParameters::default() };
                let labels = kmeans::KMeans::fit(&points, parameters)
                    .and_then(|fitted| fitted.predict(&points));
                let labels: Vec<u32> = labels.map_err(failed)?;
                let found = centres(&block, &labels);
                if found.0 < best.0 {
                    best = found;
                }
            }
        }
        Ok(Clusters(Parts { standardiser, centres: best.1 }))
    }
}

/// The sum of squares within the labels' groups, and their means in the order that they first occur.
fn centres(block: &Array2<f64>, labels: &[u32]) -> (f64, Vec<Vec<f64>>) {
    let mut rows: Vec<usize> = (0..labels.len()).collect();
    rows.sort_by_key(|&row| labels[row]);
    let mut groups: Vec<&[usize]> = rows.chunk_by(|&a, &b| labels[a] == labels[b]).collect();
    groups.sort_unstable();
    let summarise = |rows: &[usize]| {
        let members = block.select(Axis(0), rows);
        let centre = members.sum_axis(Axis(0)) / rows.len() as f64;
        ((members - &centre).pow2().sum(), centre.to_vec())
    };
    let (squares, centres): (Vec<f64>, _) = groups.into_iter().map(summarise).unzip();
    (squares.iter().sum(), centres)
}

/// What [`KMeans`] learns. Clusters are numbered in the order that the training rows first show them.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Parts")]
pub struct Clusters(Parts);

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
struct Parts {
    standardiser: Standardiser,
    centres: Vec<Vec<f64>>,
}

impl TryFrom<Parts> for Clusters {
    type Error = &'static str;

    fn try_from(parts: Parts) -> Result<Self, Self::Error> {
        let is_valid = parts.standardiser.is_valid()
            && !parts.centres.is_empty()
            && parts.centres.iter().all(|centre| centre.len() == parts.standardiser.columns());
        if is_valid { Ok(Self(parts)) } else { Err("the saved clusters are damaged") }
    }
}

impl Clusters {
    /// The number of clusters, which is less than was asked for if there were fewer distinct rows.
    pub fn count(&self) -> usize {
        self.0.centres.len()
    }

    /// The number of each row's nearest cluster. The matrix has all the training table's columns.
    pub fn assign<'a>(&self, matrix: impl Into<Matrix<'a>>) -> Result<Vec<usize>> {
        let (matrix, Parts { standardiser, centres }) = (matrix.into(), &self.0);
        Error::same_size("columns", standardiser.columns(), matrix.columns())?;
        let mut cells = vec![0.0; matrix.columns()];
        let nearest = |row: usize| {
            standardiser.read_row(matrix, row, &mut cells);
            let distances = centres.iter().map(|centre| {
                centre.iter().zip(&cells).map(|(centre, cell)| (centre - cell).powi(2)).sum::<f64>()
            });
            distances.enumerate().min_by(|a, b| a.1.total_cmp(&b.1)).map_or(0, |least| least.0)
        };
        Ok((0..matrix.rows()).map(nearest).collect())
    }
}
